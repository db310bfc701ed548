"""Fit several independent chains of one model."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import Parallel, cpu_count, delayed, effective_n_jobs, parallel_config
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier, is_regressor
from tqdm import tqdm

from tmlib import checks, diagnostics
from tmlib.dirichlet import Floats
from tmlib.models.base import given
from tmlib.models.chain import progress_bar
from tmlib.models.grid_model import GridModel

SECONDS_BETWEEN_REPORTS = 0.2


@dataclass(frozen=True, eq=False, repr=False)
class Chains(diagnostics.Comparison):
    """A `tmlib.diagnostics.Comparison`, with the fitted models that it compares.

    Attributes
    ----------
    models : list of models
        Each keeps its own numbering of the topics. The comparison uses that of `models[0]`.
    """

    models: list[Any]

    @property
    def topic_words(self) -> Floats:
        """Every chain's topics (chains x K x V), in the order of chain 0's."""
        pairs = zip(self.models, self.orders, strict=True)
        return np.array([model.topic_word_[order] for model, order in pairs])

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Average the predictions of `SLDA` chains, or give a classifier's likeliest labels.

        Chains find different topics and so make different errors, which partly cancel. A standard
        deviation also covers their disagreement.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            New documents, as for `LDA.transform`.
        return_std : bool
            Whether to give standard deviations too; only for `SLDA`.

        Returns
        -------
        ndarray of shape (D,) or (D, F)
            As from one model's `predict`, and so a pair of them with `return_std`.
        """
        first = self.models[0]
        if return_std:
            self._require(is_regressor(first), "SLDA")
        self._require(is_regressor(first) or is_classifier(first), "SLDA or SLDAClassifier")
        if is_classifier(first):
            return first.classes_[self.predict_proba(X).argmax(axis=1)]
        results = np.array([model.predict(X, return_std) for model in self.models])
        if not return_std:
            return results.mean(axis=0)
        means, deviations = results.swapaxes(0, 1)
        return means.mean(axis=0), np.sqrt((deviations**2).mean(axis=0) + means.var(axis=0))

    def predict_proba(self, X: Any) -> Floats:
        """Average the class probabilities of `SLDAClassifier` chains.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            New documents, as for `LDA.transform`.

        Returns
        -------
        ndarray of shape (D, C)
            A column for each of the models' `classes_`. Rows sum to 1.
        """
        self._require(is_classifier(self.models[0]), "SLDAClassifier")
        return np.mean([each.predict_proba(X) for each in self.models], axis=0)

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Score `predict` as one of the models would its own.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            New documents, as for `LDA.transform`.
        y : array-like of shape (D,) or (D, F)
            Their responses or labels.
        sample_weight : array-like of shape (D,), optional
            A weight for each document.

        Returns
        -------
        float
            R^2, or a classifier's accuracy.
        """
        predicted = self.predict(X)
        return self.models[0]._score(predicted, y, sample_weight)

    def _require(self, is_so: bool, needed: str) -> None:
        if not is_so:
            raise TypeError(f"This needs chains of {needed}, not {type(self.models[0]).__name__}.")


def fit_chains(
    model: GridModel, X: Any, y: Any = None, n_chains: int = 4, *, covariates: Any = None
) -> Chains:
    """Fit independent copies of a model in parallel, and say whether they agree.

    The model is left as it is. Its `random_state` gives every copy a seed of its own, its
    `n_jobs` is shared among them, and its `progress` governs one bar for them all. The result
    does not depend on `n_jobs` or on the back end. That of a supervised model can `predict`.

    The chains run on threads, unless `joblib.parallel_config` names another back end, such as
    "dask"; chains in other processes reach the bar only at the end. Ctrl-C discards them all.

    Parameters
    ----------
    model : LDA, SLDA, SLDAClassifier, LabeledLDA or Admixture
        It gives every setting.
    X, y : as for the model's `fit`
        The documents, and any responses or labels.
    n_chains : int
        The number of copies, at least 2.
    covariates : DataFrame, optional
        As for `LDA.fit`.

    Returns
    -------
    Chains
        The fitted `models` and their comparison. Print it for the verdict.

    Examples
    --------
    >>> from tmlib import LDA, fit_chains, synthetic
    >>> chains = fit_chains(LDA(n_topics=10, random_state=0), synthetic.bars().counts)
    >>> len(chains.models), chains.stability.shape
    (4, (10,))
    """
    if not isinstance(model, GridModel):
        raise TypeError(
            f"model must be a tmlib estimator that samples K topics, as LDA() does, not {model!r}."
        )
    n_chains = checks.whole_number("n_chains", n_chains, 2)
    n_sweeps = n_chains * checks.whole_number("n_iter", model.n_iter, 0)
    n_jobs = checks.threads(model.n_jobs)
    seeds = checks.seed(model.random_state).integers(2**63, size=n_chains).tolist()
    copies = [clone(model).set_params(random_state=seed) for seed in seeds]

    options = given(covariates=covariates)
    with progress_bar(n_sweeps, checks.progress(model.progress)) as bar:
        monitor = _Monitor(bar)
        try:
            results = side_by_side(_fit_one, copies, n_jobs, X, y, options, monitor)
        finally:
            monitor.stopped = True  # joblib can end a process, but a thread must be asked
        bar.update(n_sweeps - bar.n)

    models, wander = zip(*results, strict=True)
    first = models[0]
    comparison = diagnostics.compare(
        [_draws(each) for each in models],
        [each.topic_word_ for each in models],
        np.array(wander),
        align=[not str(name) for name in first.topic_names_],  # a name fixes a topic's place
        same_priors=all(
            np.array_equal(each.alpha_, first.alpha_) and np.array_equal(each.beta_, first.beta_)
            for each in models
        ),
    )
    if first._parameter_names():
        pairs = zip(models, comparison.orders, strict=True)
        draws = [each._parameter_draws()[:, order] for each, order in pairs]
        table = diagnostics.summarise(draws, first._parameter_names())
        comparison = replace(comparison, coefficients=table)
    return Chains(**vars(comparison), models=list(models))


def side_by_side(
    work: Callable[..., Any], models: list[Any], n_jobs: int | None, *data: Any
) -> list[Any]:
    """Call `work(n_threads, model, *data)` for each model, in parallel.

    Parameters
    ----------
    work : callable
        The job.
    models : list
        One for each call.
    n_jobs : int or None
        The threads to share among the calls.
    *data
        Passed to every call.

    Returns
    -------
    list
        The results, in the order of `models`.
    """
    threads_each = max(1, effective_n_jobs(n_jobs) // len(models))
    jobs = (delayed(_with_threads)(threads_each, work, model, *data) for model in models)
    return Parallel(n_jobs, prefer="threads")(jobs)


def _with_threads(n_threads: int, work: Callable[..., Any], *arguments: Any) -> Any:
    """Call `work(n_threads, *arguments)` in a joblib job, within the cores of its own machine.

    Under Dask's back end any `n_jobs` would stand for all the cores of the cluster.
    """
    with parallel_config(backend="threading"):
        return work(min(n_threads, cpu_count()), *arguments)


class _Monitor:
    """Carries progress from the chains to the caller, and the order to stop the other way."""

    def __init__(self, bar: tqdm | None = None) -> None:
        self.bar, self.stopped, self.lock = bar, False, threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Monitor, ()  # a copy in another process has no bar

    def advance(self, model: GridModel, last_sweep: int) -> None:
        """Run a chain up to a sweep, in pieces that are short enough to stop between."""
        piece = 1
        while model.n_iter_ < last_sweep and not self.stopped:
            piece, started = min(piece, last_sweep - model.n_iter_), time.perf_counter()
            model.resume(piece)
            if self.bar is not None:
                with self.lock:
                    self.bar.update(piece)
            if time.perf_counter() - started < SECONDS_BETWEEN_REPORTS:
                piece *= 2


def _fit_one(
    n_jobs: int, model: GridModel, X: Any, y: Any, options: dict[str, Any], monitor: _Monitor
) -> tuple[GridModel, Floats]:
    """Do what `fit` does, and see how far each averaged topic moves in the later draws."""
    settings, n_iter = model.get_params(), model.n_iter
    burn_in = checks.burn_in(model.burn_in, n_iter)
    model.set_params(n_iter=0, burn_in=burn_in, n_jobs=n_jobs, progress=False)
    model.fit(X, y, **options)  # type: ignore[attr-defined]
    monitor.advance(model, min(n_iter, (model.burn_in_ + n_iter) // 2))
    halfway = model.topic_word_
    monitor.advance(model, n_iter)
    return model.set_params(**settings), np.abs(model.topic_word_ - halfway).sum(axis=1) / 2


def _draws(model: GridModel) -> Floats:
    """The evenly spaced log joints after burn-in."""
    trace = model.log_joint_
    return trace[(trace.index > model.burn_in_) & (trace.index % model.trace_every == 0)].to_numpy()
