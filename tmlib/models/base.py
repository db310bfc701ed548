"""The base class of every model. It validates, runs, checkpoints, saves, resumes and registers.

A family declares its settings as annotated defaults under `@family`, and its arrays as `Fitted` or
`Averaged`. The manual's page "Adding a model" works through one.
"""

import os
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from tmlib import checks
from tmlib.defaults import N_ITER
from tmlib.dirichlet import Floats
from tmlib.models import archive, saving
from tmlib.models.chain import Chain, Schedule
from tmlib.models.registry import Registered
from tmlib.models.sampler import State
from tmlib.models.turns import fits, turns

File = str | os.PathLike[str]

# Where learning starts. A document's total prior weight does not grow with the number of topics.
INITIAL_ALPHA_TOTAL, INITIAL_BETA = 5.0, 0.05
MANY_TOPICS = 150  # from here on, the sparse sampler is the faster


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
def family[Kind](cls: type[Kind]) -> type[Kind]:
    """Write a constructor that only stores the settings, as scikit-learn requires."""
    return dataclass(eq=False, repr=False, kw_only=True)(cls)


class Fitted:
    """A fitted attribute, with a letter for each axis. A small file holds it if `small`."""

    is_averaged = False

    def __init__(self, *axes: str, small: bool = True, doc: str | None = None) -> None:
        self.axes, self.small, self.__doc__ = axes, small, doc

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, model: Any, owner: type) -> Any:
        """Python comes here only if the model has no value of its own."""
        if model is None:
            return self
        check_is_fitted(model)
        if not self.is_averaged:
            reason = "it was saved small, or its documents stayed on a cluster"
            raise NotFittedError(f"This model has no {self.name}: {reason}.")
        with turns(model).looking():
            return model._live_chain().estimate(self.name)


class Averaged(Fitted):
    """One that the chain works out on demand. A small file holds a plain array."""

    is_averaged = True


@family
class Model(BaseEstimator, Registered):
    """A model that is fitted sweep by sweep, and can be saved between two.

    A file holds the declared attributes, any others that end in an underscore, and the chain.
    """

    n_iter: int = N_ITER
    n_jobs: int | None = -1
    random_state: Any = None
    progress: bool | str = "auto"

    # What a family can do. Whether it classifies or regresses is in scikit-learn's tags.
    has_topics: ClassVar[bool] = False
    has_coefficients: ClassVar[bool] = False
    has_labels: ClassVar[bool] = False  # that say which topics a document may use
    reads_text: ClassVar[bool] = False
    is_sampled: ClassVar[bool] = False

    _last_sweep = 0  # the one that the latest `resume(n_iter)` was to reach
    _declared: ClassVar[dict[str, Fitted]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        members = {name: value for base in cls.__mro__[::-1] for name, value in vars(base).items()}
        cls._declared = {name: each for name, each in members.items() if isinstance(each, Fitted)}

    @fits
    def resume(
        self,
        n_iter: int | None = None,
        *,
        checkpoint: File | None = None,
        checkpoint_every: int = 100,
        client: Any = None,
        X: Any = None,
    ) -> Self:
        """Continue the same fit.

        The result is that of one longer fit with the same burn-in. The priors and the schedule
        stay as `fit` set them.

        Parameters
        ----------
        n_iter : int, optional
            The number of further sweeps. By default, those still to run.
        checkpoint : str or path, optional
            The model is saved there at the start, on the way, and at the end or on Ctrl-C.
        checkpoint_every : int
            The sweeps between checkpoints.
        client : dask.distributed.Client, optional
            `LDA` and `SLDA` can go on here or on its workers, wherever they began.
        X : optional
            The training documents again, only for a model that does not hold them because Dask's
            workers read them.

        Returns
        -------
        self
            The fitted model.
        """
        self._live_chain()
        return self._run(n_iter, checkpoint, checkpoint_every, self._wake(client, X))

    def save(self, path: File, small: bool = False) -> None:
        """Write one .npz file that `tmlib.load` opens, replacing any old one in a single step.

        It holds the training data, their metadata and the chain, so that `resume` is exact.
        During a fit in another thread, it saves the state after the current sweep.

        Parameters
        ----------
        path : str or path
            The file to write.
        small : bool
            Keep only what new data need: no document, and no text beyond the vocabulary and any
            labels or names. Such a model cannot `resume`.
        """
        with turns(self).looking():
            check_is_fitted(self)
            self._check_edits()
            archive.write(path, self._describe(small))

    @property
    def n_iter_(self) -> int:
        """The number of sweeps so far."""
        return self._live_chain().n_sweeps

    def __sklearn_is_fitted__(self) -> bool:
        return "_chain" in vars(self)

    def __getstate__(self) -> dict[str, Any]:
        if "_turns" not in vars(self):
            return super().__getstate__()
        with turns(self).looking():  # a copy, since another thread may go on to change the arrays
            return deepcopy(super().__getstate__())

    # Running

    def _check_settings(self) -> None:
        """Check the settings of the run, before anything of an old fit is replaced."""
        checks.whole_number("n_iter", self.n_iter, 0)
        checks.threads(self.n_jobs)
        checks.progress(self.progress)

    def _begin(self, chain: Any) -> None:
        """Take a new chain, in place of any old fit."""
        self._chain, self._last_sweep = chain, 0

    def _live_chain(self) -> Any:
        check_is_fitted(self)
        if self._chain is None:
            raise NotFittedError("This model was saved small, without its documents or its chain.")
        return self._chain

    @property
    def _sweeps_left(self) -> int:
        return max(self.n_iter, self._last_sweep, self.n_iter_) - self.n_iter_

    def _wake(self, client: Any, X: Any) -> Any:
        """Make the chain ready to go on, and give the cluster that will run it, if any."""
        if client is not None or X is not None:
            raise ValueError(f"{type(self).__name__} runs on one machine: it takes no client or X.")

    def _run(
        self, n_iter: int | None, checkpoint: File | None, every: int, cluster: Any = None
    ) -> Self:
        """Run the chain on, and keep the fitted attributes and any checkpoint up with it."""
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
                self._chain.run(n_iter, n_jobs, progress, on_sweep)
            else:
                cluster.run(self, done + n_iter, every, progress, publish)
        except KeyboardInterrupt as interrupt:
            publish()
            interrupt.add_note(f"Stopped after {self.n_iter_} sweeps; resume() continues.")
            raise
        publish()
        return self

    def _publish(self) -> None:
        """Set those fitted attributes that are not worked out on demand."""

    def _forget_edits(self) -> None:
        """Drop any arrays that stand in for those worked out on demand."""
        for name, attribute in self._declared.items():
            if attribute.is_averaged:
                self.__dict__.pop(name, None)

    # Saving

    def _check_edits(self, **worked_out: Any) -> None:
        """Refuse fitted attributes that do not fit together, whether a caller's or a file's."""
        values, sizes = vars(self) | worked_out, dict[str, tuple[int, str]]()
        for name, attribute in self._declared.items():
            if attribute.axes and name in values:
                value, axes = values[name], attribute.axes
                shape = (len(value),) if isinstance(value, list) else np.shape(value)
                if len(shape) != len(axes):
                    raise ValueError(f"{name} must be {' x '.join(axes)}, not of shape {shape}.")
                for axis, size in zip(axes, shape, strict=True):
                    known, other = sizes.setdefault(axis, (size, name))
                    if size != known:
                        raise ValueError(f"{axis} is {known} in {other}, but {size} in {name}.")

    def _check_chain(self) -> None:
        """Refuse fitted attributes that do not fit the chain, which a full file holds as well."""

    def _describe(self, small: bool) -> dict[str, Any]:
        """Turn the fitted model into values that an archive can hold."""
        fitted = self._saved(self.__dict__)
        tree = saving.header(self) | {"fitted": fitted, "last_sweep": self._last_sweep}
        if not small and self._chain is not None:
            self._check_chain()
            return tree | {"chain": self._chain.state()}
        for name, attribute in self._declared.items():
            if not attribute.small:
                fitted.pop(name, None)
            elif attribute.is_averaged:
                fitted[name] = getattr(self, name)
        return tree

    def _restore(self, tree: dict[str, Any]) -> None:
        """Undo `_describe`, checking every shape and index that a kernel will rely on."""
        self.__dict__.update(self._saved(tree["fitted"]), _chain=None)
        self._last_sweep = checks.whole_number("last_sweep", tree["last_sweep"], 0)
        self._check_edits()
        if "chain" in tree:
            self._chain = self._restore_chain(tree["chain"])
            self._check_chain()

    def _restore_chain(self, state: dict[str, Any]) -> Any:
        """Undo the chain's `state`, given the restored attributes."""
        raise NotImplementedError

    def _saved(self, attributes: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in attributes.items()
            if name in self._declared or (name.endswith("_") and not name.startswith("_"))
        }


@family
class Sampled:
    """What a `Model` gains if its fit is a Markov chain. It comes first among the bases."""

    burn_in: int | str = "auto"
    thin: int = 5
    trace_every: int = 10

    is_sampled: ClassVar[bool] = True

    @property
    def log_joint_(self: Any) -> pd.Series:
        """The log joint at the start, after every `trace_every` sweeps, and after the last."""
        with turns(self).looking():
            trace = pd.Series(self._live_chain().full_trace(), name="log_joint")
        return trace.rename_axis("sweep")

    @property
    def assignments_(self) -> NDArray[np.int32]:
        """The chain's current topic for each token, in the corpus's order; a copy."""
        with turns(self).looking():
            return self._sampler.assignments()

    @property
    def _sampler(self: Any) -> Any:
        return self._live_chain().sampler

    def _schedule(self: Any, warm_up: bool = False) -> Schedule:
        """Check the settings of the run, and say what happens after which sweep."""
        self._check_settings()
        return Schedule(
            burn_in=checks.burn_in(self.burn_in, self.n_iter),
            thin=checks.whole_number("thin", self.thin, 1),
            trace_every=checks.whole_number("trace_every", self.trace_every, 1),
            warm_up=checks.flag("warm_up", warm_up),
        )

    def _begin_chain(self: Any, sampler: State, schedule: Schedule) -> None:
        self._begin(Chain(sampler, schedule))
        self.burn_in_ = schedule.burn_in

    def _restore_chain(self, state: dict[str, Any]) -> Any:
        return Chain.from_state(state, self._restore_sampler(state["sampler"]))

    def _restore_sampler(self, state: dict[str, Any]) -> State:
        """Undo the sampler's `state`, given the restored attributes."""
        raise NotImplementedError


def first_prior(name: str, setting: Any, auto: float, size: int, unit: str) -> Floats:
    """Check the setting of a Dirichlet prior, and give the values that a fit starts from."""
    return checks.prior(name, auto if checks.is_auto(setting) else setting, size, unit)


def given(**options: Any) -> dict[str, Any]:
    """Keep the options that are not None, for a method that only some families give them to."""
    return {name: value for name, value in options.items() if value is not None}
