"""What every estimator offers, and what every one that runs a chain offers besides."""

import os
from collections.abc import Callable
from copy import deepcopy
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from tmlib import checks
from tmlib.dirichlet import Floats
from tmlib.models import archive, saving
from tmlib.models.chain import Chain, Schedule
from tmlib.models.sampler import Sampler
from tmlib.models.turns import fits, turns

File = str | os.PathLike[str]

# Where learning starts. A document's total prior weight does not grow with the number of topics.
INITIAL_ALPHA_TOTAL, INITIAL_BETA = 5.0, 0.05
MANY_TOPICS = 150  # from here on, the sparse sampler is the faster


class Estimator(BaseEstimator):
    """A model that is fitted sweep by sweep, and can be saved between two."""

    n_iter: int
    n_jobs: int | None
    random_state: Any
    progress: bool | str

    # A file holds the attributes that end in an underscore, and these others.
    _saved: tuple[str, ...] = ()
    _not_saved_small: tuple[str, ...] = ()
    _last_sweep = 0  # the one that the latest `resume(n_iter)` was to reach

    def save(self, path: File, small: bool = False) -> None:
        """Write one .npz file that `tmlib.load` opens, replacing any old one in a single step.

        It holds the training data, their metadata and the chain, so that `resume` is exact.
        With `small` it holds only what new data need: no document, and no text beyond the
        vocabulary and any class labels. During a fit in another thread, it saves the state after
        the current sweep.
        """
        with turns(self).looking():
            check_is_fitted(self)
            self._check_edits()
            archive.write(path, self._describe(small))

    def __getstate__(self) -> dict[str, Any]:
        if "_turns" not in vars(self):
            return super().__getstate__()
        with turns(self).looking():  # a copy, since another thread may go on to change the arrays
            return deepcopy(super().__getstate__())

    @property
    def n_iter_(self) -> int:
        """The number of sweeps so far."""
        raise NotImplementedError

    @property
    def _sweeps_left(self) -> int:
        return max(self.n_iter, self._last_sweep, self.n_iter_) - self.n_iter_

    def _resume(
        self, n_iter: int | None, checkpoint: File | None, every: int, cluster: Any = None
    ) -> Self:
        done = self.n_iter_
        is_given = n_iter is not None
        n_iter = checks.whole_number("n_iter", n_iter if is_given else self._sweeps_left, 0)
        if is_given and n_iter:
            self._last_sweep = done + n_iter
        every = checks.whole_number("checkpoint_every", every, 1)
        n_jobs, progress = checks.threads(self.n_jobs), checks.progress(self.progress)
        self._forget_edits()

        def publish() -> None:
            self._publish()
            if checkpoint is not None:
                self.save(checkpoint)
            turns(self).pause()

        def on_sweep() -> None:
            if checkpoint is not None and self.n_iter_ % every == 0:
                publish()
            elif turns(self).waiting:
                self._publish()
                turns(self).pause()

        if checkpoint is not None or cluster is not None:
            publish()  # a path that cannot be written should fail now, and not after hours
        try:
            if cluster is None:
                self._run(n_iter, n_jobs, progress, on_sweep)
            else:
                cluster.run(self, done + n_iter, every, progress, publish)
        except KeyboardInterrupt as interrupt:
            publish()
            interrupt.add_note(f"Stopped after {self.n_iter_} sweeps; resume() continues.")
            raise
        publish()
        return self

    def _run(
        self, n_sweeps: int, n_jobs: int | None, progress: bool | str, on_sweep: Callable[[], None]
    ) -> None:
        """Make more sweeps on this machine."""
        raise NotImplementedError

    def _publish(self) -> None:
        """Set those fitted attributes that are not worked out on demand."""

    def _check_edits(self) -> None:
        """Refuse fitted attributes that a caller has replaced by ones of the wrong size."""

    def _forget_edits(self) -> None:
        """Drop any arrays that stand in for those worked out on demand."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), Averaged):
                del self.__dict__[name]

    def _keep_settings(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments unchanged, as scikit-learn requires."""
        self.__dict__.update({name: arguments[name] for name in self._get_param_names()})

    def _describe(self, small: bool) -> dict[str, Any]:
        """Turn the fitted model into values that an archive can hold."""
        left_out = self._not_saved_small if small else ()
        fitted = {n: v for n, v in vars(self).items() if self._is_saved(n) and n not in left_out}
        return saving.header(self) | {"fitted": fitted, "last_sweep": self._last_sweep}

    def _restore(self, tree: dict[str, Any]) -> None:
        """Undo `_describe`, checking every shape and index that a kernel will rely on."""
        self.__dict__.update({n: value for n, value in tree["fitted"].items() if self._is_saved(n)})
        self._last_sweep = checks.whole_number("last_sweep", tree["last_sweep"], 0)

    def _is_saved(self, name: str) -> bool:
        return name in self._saved or (name.endswith("_") and not name.startswith("_"))


class Averaged:
    """A fitted attribute that the chain works out on demand. A small file holds a plain array."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, model: Any, owner: type) -> Floats:
        if model is None:
            return self  # type: ignore[return-value]
        check_is_fitted(model)
        with turns(model).looking():
            return model._live_chain().estimate(self.name)


class ChainEstimator(Estimator):
    """A model fitted by a Markov chain. `tmlib.LDA` describes the settings."""

    burn_in: int | str
    thin: int
    trace_every: int
    warm_up = False

    _chain: Chain | None  # None in a model that was saved small
    _averages_saved_small: tuple[str, ...] = ()

    @fits
    def resume(
        self,
        n_iter: int | None = None,
        *,
        checkpoint: File | None = None,
        checkpoint_every: int = 100,
    ) -> Self:
        """Continue the same chain for `n_iter` more sweeps; by default, those still to run.

        The result is that of one longer fit with the same burn-in. The priors and the schedule
        stay as `fit` set them. With `checkpoint`, the model is saved there at the start, after
        every `checkpoint_every` sweeps, and at the end or on Ctrl-C.
        """
        return self._resume(n_iter, checkpoint, checkpoint_every)

    @property
    def n_iter_(self) -> int:
        """The number of sweeps so far."""
        return self._live_chain().n_sweeps

    @property
    def log_joint_(self) -> pd.Series:
        """The log joint at the start, after every `trace_every` sweeps, and after the last."""
        with turns(self).looking():
            trace = pd.Series(self._live_chain().full_trace(), name="log_joint")
        return trace.rename_axis("sweep")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_chain")

    def _live_chain(self) -> Chain:
        check_is_fitted(self)
        if self._chain is None:
            raise NotFittedError("This model was saved small, without its documents or its chain.")
        return self._chain

    def _schedule(self, learn_alpha: bool = False, learn_beta: bool = False) -> Schedule:
        """Check the settings of the run."""
        checks.threads(self.n_jobs)
        checks.progress(self.progress)
        return Schedule(
            burn_in=checks.burn_in(self.burn_in, self.n_iter),
            thin=checks.whole_number("thin", self.thin, 1),
            trace_every=checks.whole_number("trace_every", self.trace_every, 1),
            learn_alpha=learn_alpha,
            learn_beta=learn_beta,
            warm_up=checks.flag("warm_up", self.warm_up),
        )

    def _begin(self, sampler: Sampler, schedule: Schedule) -> None:
        """Start a chain, in place of any old fit."""
        self._chain, self.burn_in_ = Chain(sampler, schedule), schedule.burn_in
        self._last_sweep = 0

    def _run(
        self, n_sweeps: int, n_jobs: int | None, progress: bool | str, on_sweep: Callable[[], None]
    ) -> None:
        self._live_chain().run(n_sweeps, n_jobs, progress, on_sweep)

    def _describe(self, small: bool) -> dict[str, Any]:
        tree = super()._describe(small)
        if small or self._chain is None:
            tree["fitted"] |= {name: getattr(self, name) for name in self._averages_saved_small}
            return tree
        return tree | {"chain": self._chain.state()}

    def _restore(self, tree: dict[str, Any]) -> None:
        super()._restore(tree)
        self._chain = None
        if "chain" in tree:
            self._chain = Chain.from_state(tree["chain"], self._restore_sampler(tree))
            self._publish()

    def _restore_sampler(self, tree: dict[str, Any]) -> Sampler:
        """Rebuild the sampler from `tree["chain"]["sampler"]` and the restored attributes."""
        raise NotImplementedError
