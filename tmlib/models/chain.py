"""The chain driver: burn-in, averaging, the trace, progress and resuming."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from tmlib.dirichlet import Floats
from tmlib.kernels.threads import ForEach, deferred_interrupts, thread_team
from tmlib.models.sampler import State, Sums

# A sampler may leave its target for the first sweeps, to find a good start. At least RECOVERY exact
# sweeps follow before any is kept, so a short burn-in has no warm-up.
WARM_UP, RECOVERY = 200, 50
LEARN_EVERY = 10  # sweeps between updates of the priors


@dataclass(frozen=True)
class Schedule:
    """What happens after which sweep. It goes by sweep number alone, so resuming is exact."""

    burn_in: int
    thin: int
    trace_every: int
    warm_up: bool = False

    @property
    def n_warm(self) -> int:
        """The number of sweeps in the warm-up."""
        return max(min(WARM_UP, self.burn_in - RECOVERY), 0) if self.warm_up else 0


class Draws:
    """A list of arrays whose stack and mean are at hand, however long it has grown."""

    def __init__(self, shape: tuple[int, ...], values: Iterable[Floats] = ()) -> None:
        self._room, self.total, self._size = np.zeros((1, *shape)), np.zeros(shape), 0
        for value in values:
            self.append(value)

    def __len__(self) -> int:
        return self._size

    def append(self, value: Floats) -> None:
        """Add a value. The room doubles when it is full, so each is copied twice on average."""
        if self._size == len(self._room):
            self._room = np.concatenate([self._room, np.zeros_like(self._room)])
        self._room[self._size] = value
        self.total += value
        self._size += 1

    @property
    def values(self) -> Floats:
        """All the values, along a first axis; read-only, since every caller shares them."""
        values = self._room[: self._size]
        values.flags.writeable = False
        return values

    @property
    def mean(self) -> Floats:
        """Their mean."""
        return self.total / self._size

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)


class Chain:
    """A sampler, or a `State` that cannot step, with what has been recorded of its path."""

    def __init__(self, sampler: Any, schedule: Schedule, trace: Any = None) -> None:
        self.sampler, self.schedule = sampler, schedule
        self.n_sweeps = self.n_averaged = 0
        self.trace: dict[int, float] = dict(trace or {0: sampler.log_joint()})
        self.sums: Sums = {}
        self.draws = {name: Draws(value.shape) for name, value in sampler.draws().items()}
        self._estimates: dict[str, Floats] = {}

    def state(self) -> dict[str, Any]:
        """Give what a file must hold to resume exactly."""
        return {
            "sampler": self.sampler.state(),
            "schedule": asdict(self.schedule),
            "n_sweeps": self.n_sweeps,
            "n_averaged": self.n_averaged,
            "sums": {name: np.asarray(values) for name, values in self.sums.items()},
            "trace": list(self.trace.items()),
            "draws": {name: draws.values for name, draws in self.draws.items()},
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], sampler: State) -> Self:
        """Undo `state`."""
        chain = cls(sampler, Schedule(**state["schedule"]), state["trace"])
        chain.n_sweeps, chain.n_averaged = state["n_sweeps"], state["n_averaged"]
        for name, value in sampler.draws().items():
            chain.draws[name] = Draws(value.shape, state["draws"][name])
        if chain.n_averaged:
            chain.sums = sampler.restore_sums(state["sums"])
        return chain

    def run(
        self, n_sweeps: int, n_jobs: int | None, progress: bool | str, on_sweep: Callable[[], None]
    ) -> None:
        """Run more sweeps. Ctrl-C stops between two rounds, and the next run goes on from there."""
        self.sampler.compile()  # this may take seconds, so it comes before Ctrl-C is deferred
        with (
            progress_bar(n_sweeps, progress) as bar,
            thread_team(n_jobs, self.sampler.n_tasks) as for_each,
            deferred_interrupts() as safe_point,
        ):
            last = self.n_sweeps + n_sweeps
            while self.n_sweeps < last:
                safe_point()
                if self.step(for_each):
                    on_sweep()
                    bar.update()

    def step(self, for_each: ForEach) -> bool:
        """Run one round, and say whether that completes a sweep."""
        self._estimates = {}
        self.sampler.warming_up = self.n_sweeps < self.schedule.n_warm
        if completed := self.sampler.step(for_each):
            self.n_sweeps += 1
            self._after_sweep()
        return completed

    def estimate(self, name: str) -> Floats:
        """Give an average over the states after burn-in, or until then the current state's value.

        It is worked out when first asked for, since it may be larger than all else together.
        """
        if name not in self._estimates:
            sums = self.sums if self.n_averaged else {}
            if not sums:
                self.sampler.add_to(sums, 0)
            self._estimates[name] = self.sampler.mean(name, sums, max(self.n_averaged, 1))
        estimate = self._estimates[name].view()
        estimate.flags.writeable = False  # every caller is given the same numbers
        return estimate

    def samples(self, name: str) -> Draws:
        """Give a parameter's value after each sweep past burn-in, or until then its current one."""
        if self.draws[name]:
            return self.draws[name]
        value = self.sampler.draws()[name]
        return Draws(value.shape, [value])

    def full_trace(self) -> dict[int, float]:
        """Give the recorded log joints and the current one."""
        if self.n_sweeps in self.trace and self.sampler.next_round == 0:
            return self.trace
        return self.trace | {self.n_sweeps: self.sampler.log_joint()}

    def _after_sweep(self) -> None:
        sweep, schedule = self.n_sweeps, self.schedule
        if sweep <= schedule.burn_in:
            if sweep % LEARN_EVERY == 0:
                self.sampler.learn_priors()
        else:
            for name, value in self.sampler.draws().items():
                self.draws[name].append(value)
            if (sweep - schedule.burn_in - 1) % schedule.thin == 0:
                self.sampler.add_to(self.sums, self.n_averaged)
                self.n_averaged += 1
        if sweep % schedule.trace_every == 0:
            self.trace[sweep] = self.sampler.log_joint()


def progress_bar(n_sweeps: int, progress: bool | str) -> tqdm:
    """With "auto", show the bar in a terminal or a notebook, once a run has taken a moment."""
    in_notebook = "ipykernel" in sys.modules
    stream = sys.stdout if in_notebook else sys.stderr  # a notebook paints stderr red
    if progress == "auto":
        disable = False if in_notebook else None  # None leaves it to tqdm to find a terminal
        return tqdm(total=n_sweeps, unit="sweep", file=stream, disable=disable, delay=0.5)
    return tqdm(total=n_sweeps, unit="sweep", file=stream, disable=not progress)
