"""What the chain driver asks of a sampler, whatever its model."""

from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tmlib.dirichlet import Floats
from tmlib.kernels.threads import ForEach
from tmlib.models.registry import Registered

Sums = dict[str, Any]  # of arrays


class State(ABC):
    """One state of a Markov chain, and what can be worked out from it."""

    can_step = False
    next_round = 0  # the place reached within a sweep

    @abstractmethod
    def assignments(self) -> NDArray[np.int32]:
        """Give a copy of the discrete variables, in the data's order."""

    @abstractmethod
    def log_joint(self) -> float:
        """Compute the log probability of the data and the current state."""

    @abstractmethod
    def add_to(self, sums: Sums, n_states: int) -> None:
        """Add this state to the sums over `n_states` earlier ones. With none, `sums` is empty."""

    def mean(self, name: str, sums: Sums, n_states: int) -> Floats:
        """Turn the sums into the estimate that the model calls `name`."""
        return sums[name] / n_states

    def draws(self) -> dict[str, Floats]:
        """Give the parameters that the chain keeps after each sweep past burn-in."""
        return {}

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """Give what a file must hold, besides the documents, to resume exactly."""

    def restore_sums(self, sums: Sums) -> Sums:
        """Take sums from a file, unless they do not fit this state."""
        if any(sums[name].shape != shape for name, shape in self.sum_shapes().items()):
            raise ValueError("the sums have the wrong shape")
        return sums

    def sum_shapes(self) -> dict[str, tuple[int, ...]]:
        """Give the shape of each sum."""
        fresh: Sums = {}
        self.add_to(fresh, 0)
        return {name: np.shape(values) for name, values in fresh.items()}


class Sampler(State):
    """A state, and the step that advances it."""

    can_step = True
    rng: np.random.Generator
    n_rounds = 1  # steps in a sweep; Ctrl-C takes effect between two
    n_tasks = 1  # the most threads that a step can use
    warming_up = False  # set by the chain for part of burn-in

    def compile(self) -> None:
        """Compile any kernel, or fetch it from the cache, by running it on nothing."""

    def step(self, for_each: ForEach) -> bool:
        """Run one round, and say whether that completes a sweep."""
        if self.next_round == 0:
            self._start_sweep()
        self._run_round(for_each)
        self.next_round = (self.next_round + 1) % self.n_rounds
        if self.next_round == 0:
            self._finish_sweep()
        return self.next_round == 0

    def learn_priors(self) -> None:
        """Fit any learned priors to the current state. The chain asks only during burn-in."""

    def state(self) -> dict[str, Any]:
        """Give what a file must hold, besides the documents, to resume exactly."""
        return {"generator": self.rng.bit_generator.state, "next_round": self.next_round}

    def restore(self, state: dict[str, Any]) -> None:
        """Undo `state`, checking every index that a kernel will rely on."""
        self.rng.bit_generator.state = state["generator"]
        self.next_round = range(self.n_rounds)[state["next_round"]]

    @abstractmethod
    def _run_round(self, for_each: ForEach) -> None:
        """Resample the assignments of round `next_round`."""

    def _start_sweep(self) -> None:
        """Draw whatever the rounds of a sweep hold fixed."""

    def _finish_sweep(self) -> None:
        """Draw whatever else the model samples, given the assignments."""


@dataclass(eq=False)
class Factor(Registered):
    """A document prior, a term prior or a response: one factor of a token's weight.

    A subclass is a dataclass. Its fields, arrays or plain values, are what a file holds of it.
    """

    def state(self) -> dict[str, Any]:
        """Give the fields, and the name of the class."""
        return {"kind": self.saved_name} | {
            each.name: getattr(self, each.name) for each in fields(self)
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Undo `state`. The result shares no array with it."""
        values = deepcopy(state)
        return cls.named(values.pop("kind"))(**values)
