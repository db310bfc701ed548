"""Latent Dirichlet allocation by variational EM."""

from collections.abc import Callable
from dataclasses import asdict, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tmlib import checks
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats
from tmlib.kernels.threads import deferred_interrupts, thread_team
from tmlib.models import variational_steps as steps
from tmlib.models.base import INITIAL_ALPHA_TOTAL, INITIAL_BETA, File, family, first_prior
from tmlib.models.chain import progress_bar
from tmlib.models.topics import Topics
from tmlib.models.turns import fits

BYTES_PER_COUNT = 64  # a sweep holds up to eight tables in double precision
MAX_DOC_ITER = 10_000  # Ctrl-C cannot stop the rounds over one document


@family
class VariationalLDA(Topics):
    """Smoothed LDA, fitted by variational EM (Blei, Ng and Jordan, 2003), in batch or online.

    The posterior is approximated by independent distributions, chosen to raise a lower bound on
    log p(w). The result is a local optimum: fit from several seeds and keep the highest `elbo_`.
    The approximation is narrower than the posterior, and `LDA` usually predicts better.
    A fit takes up to 64 (D + V) K bytes, and is refused if that exceeds the machine's memory. In
    `partial_fit`, D counts only the latest part.

    New documents are treated just as `LDA` treats them, by sampling, so the scores are comparable.
    Ctrl-C during `fit` discards the sweep in progress and leaves a model that can `resume`.

    Parameters
    ----------
    n_topics : int
        The number of topics, K, from 1 to 65,535.
    n_iter : int
        The number of sweeps over the corpus.
    n_jobs, random_state, progress, transform_iter : optional
        As in `LDA`. The number of threads never changes the result.
    alpha, beta : "auto", float or array-like of shape (K,) and (V,)
        As in `LDA`. "auto" starts from 5 / K and 0.05, and learns them by raising the bound, once
        the topics have had ten batch sweeps or ten full batches. Online updates leave beta alone.
    method : "batch" or "online"
        Whether `fit` updates the topics after each sweep, so that the bound never falls, or after
        each batch of documents (Hoffman, Blei and Bach, 2010). `partial_fit` is always online.
    doc_iter : int
        The rounds of updates that a document gets at each visit, up to 10,000. The batch method
        works up to it, with two more rounds in each sweep.
    batch_size : int
        The most documents in an online update.
    learning_offset, learning_decay : float
        After t full batches, the step size is (offset + t) ** -decay. A shorter batch takes a step
        in proportion. The offset is at least 1, and the decay lies from 0.5 to 1. In `fit`, a step
        is never less than its batch's share of the corpus, so that later sweeps still count.
    total_docs : "auto" or int
        The size of the corpus from which `partial_fit` is given parts. "auto" counts the documents
        given so far, so set a number if any are given twice.

    Attributes
    ----------
    topic_word_ : ndarray of shape (K, V)
        The topics' means under the approximation. Rows sum to 1.
    doc_topic_ : ndarray of shape (D, K)
        The training documents' proportions, likewise. After `partial_fit`, the training documents
        are those of the latest call, here and in `corpus_`.
    beta_, recipe_
        As in `LDA`.
    n_docs_seen_ : int
        The documents given to `fit` and to every `partial_fit` since.

    Examples
    --------
    >>> from tmlib import VariationalLDA, synthetic
    >>> model = VariationalLDA(10, n_iter=20, random_state=0).fit(synthetic.bars(200).counts)
    >>> model.elbo_.is_monotonic_increasing
    True
    """

    n_topics: int = field(default=10, kw_only=False)
    alpha: ArrayLike = "auto"
    beta: ArrayLike = "auto"
    method: str = "batch"
    n_iter: int = 100
    doc_iter: int = 20
    batch_size: int = 128
    learning_offset: float = 10.0
    learning_decay: float = 0.7
    total_docs: int | str = "auto"

    @fits
    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        assignments: ArrayLike | None = None,
        checkpoint: File | None = None,
        checkpoint_every: int = 100,
    ) -> Self:
        """Fit afresh, by `n_iter` sweeps.

        Parameters
        ----------
        X : Corpus or array-like of shape (D, V)
            The documents, as for `LDA.fit`.
        y : None
            Ignored.
        assignments : array-like of int of shape (N,), optional
            A topic for each token. Their counts become the starting topics.
        checkpoint, checkpoint_every : optional
            A file to save the model to as it runs, and how often, as for `resume`.

        Returns
        -------
        self
            The fitted model.
        """
        self._start(checks.training_corpus(X), assignments)
        return self._run(None, checkpoint, checkpoint_every)

    @fits
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Make one online sweep over part of a corpus. Only the latest part is kept in memory.

        The first call fixes the vocabulary and the settings, and draws the starting topics from
        its documents, so give it many more documents than topics. Later parts may be of any size,
        and are matched as in `transform`. Parts should come in random order.

        Parameters
        ----------
        X : Corpus or array-like of shape (D, V)
            The next part.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted model.
        """
        if not self.__sklearn_is_fitted__():
            self._start(checks.training_corpus(X))
            self.n_docs_seen_ = 0
        state, corpus = self._state, self._match(X)
        if corpus.n_docs == 0:
            return self
        checks.whole_number("n_features_in_", corpus.n_terms, len(state.lam), len(state.lam))
        checks.tables_fit(*corpus.shape, state.alpha.size, BYTES_PER_COUNT)
        counts, n_seen = corpus.to_counts(), self.n_docs_seen_ + corpus.n_docs
        total = self._total(n_seen, corpus.n_docs)
        with thread_team(checks.threads(self.n_jobs), corpus.n_docs) as for_each:
            state = steps.online_sweep(state, counts, self._chain.plan, for_each, total)
        with deferred_interrupts():  # the part is taken in whole or not at all
            self._forget_edits()
            self._chain, self.n_docs_seen_ = Ascent(self._chain.plan, state, corpus), n_seen
            self.corpus_, self.doc_lengths_ = corpus, corpus.doc_lengths
            self.term_counts_ = counts.sum(axis=0)
            self._publish()
        return self

    @property
    def elbo_(self) -> pd.Series:
        """The lower bound on log p(w) after each sweep. In batch it never falls, beyond rounding.

        Online, it is the bound that a sweep's responsibilities give with the best lambda for them.
        It takes the whole corpus, so after `partial_fit` it is empty: watch `perplexity` instead.
        """
        bounds = dict(enumerate(self._state.bounds, 1))
        return pd.Series(bounds, dtype=float, name="elbo").rename_axis("sweep")

    @property
    def gamma_(self) -> Floats:
        """The parameters of each training document's Dirichlet distribution, D x K; a copy."""
        state = self._state
        return state.alpha + state.n_dk

    @property
    def lambda_(self) -> Floats:
        """The parameters of each topic's Dirichlet distribution, K x V; a copy."""
        return self._state.lam.T.copy()

    @property
    def _state(self) -> steps.State:
        return self._live_chain().current

    def _total(self, n_seen: int, n_given: int) -> int:
        total = n_seen if checks.is_auto(self.total_docs) else self.total_docs
        return checks.whole_number("total_docs", total, n_given, 2**63)

    def _start(self, corpus: Corpus, assignments: Any = None) -> None:
        """Check every setting, then choose the first topics. An error leaves an old fit whole."""
        n_topics = checks.whole_number("n_topics", self.n_topics, 1, checks.MAX_TOPICS)
        checks.tables_fit(*corpus.shape, n_topics, BYTES_PER_COUNT)
        checks.either("method", self.method, "batch", "online")
        rng = checks.seed(self.random_state)
        plan = _checked(
            steps.Plan(
                online=self.method == "online",
                doc_iter=self.doc_iter,
                batch_size=self.batch_size,
                learning_offset=self.learning_offset,
                learning_decay=self.learning_decay,
                learn_alpha=checks.is_auto(self.alpha),
                learn_beta=checks.is_auto(self.beta),
                seed=int(rng.integers(2**63)),
            )
        )
        alpha = first_prior("alpha", self.alpha, INITIAL_ALPHA_TOTAL / n_topics, n_topics, "topic")
        beta = first_prior("beta", self.beta, INITIAL_BETA, corpus.n_terms, "term")
        self._check_settings()
        self._total(corpus.n_docs, corpus.n_docs)

        counts = corpus.to_counts()
        if assignments is None:
            lam = steps.first_topics(counts, n_topics, rng)
        else:
            z = checks.assignments(assignments, corpus.n_tokens, n_topics)
            lam = np.repeat(beta[:, None], n_topics, axis=1)
            np.add.at(lam, (corpus.words, z), 1)
        n_dk = np.zeros((corpus.n_docs, n_topics))
        state = steps.State(lam, n_dk, alpha, beta, steps.mean_log(alpha[None, :]))
        with deferred_interrupts():
            self._forget_edits()
            self._begin(Ascent(plan, state, corpus))
            self._remember(corpus, counts.sum(axis=0), int(rng.integers(2**63)))
            self.n_docs_seen_, self._scalar_beta = corpus.n_docs, np.ndim(self.beta) == 0
            self._publish()

    def _wake(self, client: Any, X: Any) -> None:
        super()._wake(client, X)
        if self._state.n_visits and not self.n_iter_:
            raise ValueError("After partial_fit the corpus is not kept: go on with partial_fit.")
        self._check_corpus()

    def _publish(self) -> None:
        self.alpha_ = self._state.alpha.copy()
        self._publish_beta(self._state.beta)

    def _check_corpus(self) -> None:
        if self.corpus_.shape != self._chain.corpus.shape:
            raise ValueError("corpus_ is not the corpus that the model was fitted to.")

    def _check_chain(self) -> None:
        self._check_corpus()
        checks.prior("alpha_", self.alpha_, self._state.alpha.size, "topic")

    def _restore_chain(self, state: dict[str, Any]) -> Ascent:
        saved, (n_docs, n_terms), n_topics = state["state"], self.corpus_.shape, len(self.alpha_)
        lam, n_dk = (np.ascontiguousarray(saved[name], float) for name in ("lam", "n_dk"))
        if (lam.shape, n_dk.shape) != ((n_terms, n_topics), (n_docs, n_topics)):
            raise ValueError("the tables and the corpus differ in size")
        if not (np.isfinite(lam.sum() + n_dk.sum()) and lam.min() > 0 and n_dk.min() >= 0):
            raise ValueError("the tables hold negative or non-finite numbers")
        current = steps.State(
            lam,
            n_dk,
            checks.prior("alpha", saved["alpha"], n_topics, "topic"),
            checks.prior("beta", saved["beta"], n_terms, "term"),
            checks.numbers("E log theta", saved["mean_log_theta"], n_topics, "topic", -1e13, 0),
            checks.whole_number("n_visits", saved["n_visits"], 0),
            tuple(map(float, saved["bounds"])),
        )
        return Ascent(_checked(steps.Plan(**state["plan"])), current, self.corpus_)


class Ascent:
    """The climb of the bound. The base class runs and saves it as it does a `Chain`."""

    def __init__(self, plan: steps.Plan, current: steps.State, corpus: Corpus) -> None:
        self.plan, self.current, self.corpus = plan, current, corpus
        self._estimates: dict[str, Floats] = {}

    @property
    def n_sweeps(self) -> int:
        """The number of sweeps that have a bound."""
        return len(self.current.bounds)

    def run(
        self, n_sweeps: int, n_jobs: int | None, progress: bool | str, on_sweep: Callable[[], None]
    ) -> None:
        """Make more sweeps."""
        sweep = steps.online_sweep if self.plan.online else steps.batch_sweep
        counts = self.corpus.to_counts()
        with progress_bar(n_sweeps, progress) as bar, thread_team(n_jobs, counts.nnz) as for_each:
            for _ in range(n_sweeps):
                self._estimates = {}
                self.current = sweep(self.current, counts, self.plan, for_each)
                on_sweep()
                bar.update()

    def estimate(self, name: str) -> Floats:
        """Give the mean of theta (`doc_topic_`) or of phi (`topic_word_`)."""
        if name not in self._estimates:
            state = self.current
            weights = state.alpha + state.n_dk if name == "doc_topic_" else state.lam.T
            self._estimates[name] = weights / weights.sum(axis=1, keepdims=True)
        return self._estimates[name]

    def state(self) -> dict[str, Any]:
        """Give what a file must hold to resume exactly."""
        state = vars(self.current) | {"bounds": np.array(self.current.bounds)}
        return {"plan": asdict(self.plan), "state": state}


def _checked(plan: steps.Plan) -> steps.Plan:
    """Check a plan's numbers, whether they come from the settings or from a file."""
    return replace(
        plan,
        doc_iter=checks.whole_number("doc_iter", plan.doc_iter, 1, MAX_DOC_ITER),
        batch_size=checks.whole_number("batch_size", plan.batch_size, 1, 2**31),
        learning_offset=checks.number("learning_offset", plan.learning_offset, 1, 1e12),
        learning_decay=checks.number("learning_decay", plan.learning_decay, 0.5, 1),
    )
