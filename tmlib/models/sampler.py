"""What the chain driver asks of a sampler, whatever its model."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib.dirichlet import Floats
from tmlib.kernels.threads import ForEach

Sums = dict[str, NDArray[Any]]


class Sampler(ABC):
    """The state of a Markov chain, and the step that advances it."""

    rng: np.random.Generator
    n_rounds = 1  # steps in a sweep; Ctrl-C takes effect between two
    n_tasks = 1  # the most threads that a step can use
    next_round = 0
    warming_up = False  # set by the chain for part of burn-in

    @abstractmethod
    def compile(self) -> None:
        """Compile the kernel, or fetch it from the cache, by running it on nothing."""

    def step(self, for_each: ForEach) -> bool:
        """Run one round, and say whether that completes a sweep."""
        if self.next_round == 0:
            self._start_sweep()
        self._run_round(for_each)
        self.next_round = (self.next_round + 1) % self.n_rounds
        if self.next_round == 0:
            self._finish_sweep()
        return self.next_round == 0

    @abstractmethod
    def log_joint(self) -> float:
        """Compute the log probability of the data and the current state."""

    @abstractmethod
    def add_to(self, sums: Sums, n_states: int) -> None:
        """Add this state to the sums over `n_states` earlier ones. With none, `sums` is empty."""

    def mean(self, name: str, sums: Sums, n_states: int) -> Floats:
        """Turn the sums into the estimate that the model calls `name`."""
        return sums[name] / n_states

    def check_sums(self, sums: Sums) -> None:
        """Refuse sums from a file that do not fit this sampler."""
        fresh: Sums = {}
        self.add_to(fresh, 0)
        if any(sums[name].shape != fresh[name].shape for name in fresh):
            raise ValueError("the sums have the wrong shape")

    def draws(self) -> dict[str, Floats]:
        """Give the parameters that the chain keeps after each sweep past burn-in."""
        return {}

    def learn_priors(self, alpha: bool, beta: bool) -> None:  # noqa: B027
        """Fit these priors to the current state. The chain asks only during burn-in."""

    def state(self) -> dict[str, Any]:
        """Give what a file must hold, besides the data and the priors, to resume exactly."""
        return {"generator": self.rng.bit_generator.state, "next_round": self.next_round}

    def restore(self, state: dict[str, Any]) -> None:
        """Undo `state`, checking every index that a kernel will rely on."""
        self.rng.bit_generator.state = state["generator"]
        self.next_round = range(self.n_rounds)[state["next_round"]]

    @abstractmethod
    def _run_round(self, for_each: ForEach) -> None:
        """Resample the assignments of round `next_round`."""

    def _start_sweep(self) -> None:  # noqa: B027
        """Draw whatever the rounds of a sweep hold fixed."""

    def _finish_sweep(self) -> None:  # noqa: B027
        """Draw whatever else the model samples, given the assignments."""
