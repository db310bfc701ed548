"""The hierarchical Dirichlet process: LDA with no fixed number of topics."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tmlib import checks
from tmlib.families.hdp.sampler import HDPSampler
from tmlib.models.base import INITIAL_ALPHA_TOTAL, INITIAL_BETA, File, Sampled, family, first_prior
from tmlib.models.term_priors import TermPrior
from tmlib.models.topics import Topics
from tmlib.models.turns import fits

INITIAL_GAMMA = 1.0


@family
class HDP(Sampled, Topics):
    """The hierarchical Dirichlet process of Teh, Jordan, Beal and Blei (2006).

    The direct-assignment sampler targets the exact posterior, with no truncation, in weights of
    single precision. Its tables grow as topics are born. If they outgrow the memory, or the
    topics number 65,535, it raises `MemoryError` and leaves a model that can be used and saved.

    The number of topics found is not a property of the corpus alone. It depends on `beta`, it
    grows with the corpus, and on a large corpus the chain is very slow to forget
    `initial_topics`. Look at `trace_` and `topic_sizes_`, and compare several starts.

    The fitted topics are those of the last state, largest first, so `resume` may renumber them,
    and clears `topic_names_`. Each is followed from its birth. Its terms are averaged over the
    states after burn-in in which it was alive, and its proportions over all of them, as zero before
    its birth. Topics that have died or are yet unborn are left out, and proportions sum to 1 over
    the rest. New documents start no topics.

    Parameters
    ----------
    n_iter : int
        The number of sweeps, burn-in included.
    n_jobs : int
        The most threads to use on new documents; -1 is one for each core. Fitting uses one.
    random_state, progress, transform_iter, burn_in, thin, trace_every : optional
        As in `LDA`.
    alpha_0 : "auto" or float
        The documents' concentration, which is the total of LDA's alpha. A number stays fixed, and
        must lie between 1e-12 and 1e8. "auto" samples it in every sweep, under an exponential
        prior of mean 10.
    gamma : "auto" or float
        Likewise for the corpus's concentration. The larger it is, the more topics are expected.
    beta : "auto", float or array-like of shape (V,)
        As for `LDA`: "auto" learns one value during burn-in.
    initial_topics : int
        The tokens start spread at random over this many topics. It is not a limit, but a large
        topic is slow to split or merge. Too few leave distinct topics joined, which harms
        predictions. Too many leave near copies, which mostly cost time. If in doubt, raise it.

    Attributes
    ----------
    n_topics_ : int
        K, the number of topics that hold a token in the last state.
    topic_sizes_ : ndarray of int of shape (K,)
        Their tokens in that state. Many topics may have only a few.
    topic_word_, doc_topic_ : ndarray of shape (K, V) and (D, K)
        The topics and the training documents' proportions. Rows sum to 1.
    alpha_ : ndarray of shape (K,)
        The prior on a document's proportions, alpha_0 times each topic's weight, averaged.
    alpha_0_, gamma_ : float
        The concentrations in the last state.
    beta_, recipe_, burn_in_
        As for `LDA`. Its `log_joint_` is here conditional on the weights and on alpha_0.

    Examples
    --------
    >>> from tmlib import HDP, synthetic
    >>> model = HDP(n_iter=100, random_state=0).fit(synthetic.hdp(100).corpus)
    >>> model.topic_word_.shape == (model.n_topics_, 1000)
    True
    """

    alpha_0: float | str = "auto"
    gamma: float | str = "auto"
    beta: ArrayLike = "auto"
    initial_topics: int = 100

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
        """Start a chain, and run it for `n_iter` sweeps.

        Parameters
        ----------
        X : Corpus or array-like of shape (D, V)
            The documents, as for `LDA.fit`.
        y : None
            Ignored.
        assignments : array-like of int of shape (N,), optional
            Each token's first topic, such as a fitted `LDA`'s, in place of `initial_topics`.
        checkpoint, checkpoint_every : optional
            A file to save the model to as it runs, and how often, as for `resume`.

        Returns
        -------
        self
            The fitted model.
        """
        corpus = checks.training_corpus(X)
        sampled = checks.is_auto(self.alpha_0), checks.is_auto(self.gamma)
        concentrations = _concentrations(
            INITIAL_ALPHA_TOTAL if sampled[0] else self.alpha_0,
            INITIAL_GAMMA if sampled[1] else self.gamma,
        )
        schedule = self._schedule()
        beta = first_prior("beta", self.beta, INITIAL_BETA, corpus.n_terms, "term")
        prior = TermPrior(beta, checks.is_auto(self.beta))
        n_topics = checks.whole_number("initial_topics", self.initial_topics, 1, checks.MAX_TOPICS)
        rng = checks.seed(self.random_state)
        if assignments is None:
            assignments = rng.integers(n_topics, size=corpus.n_tokens, dtype=np.uint16)
        z = checks.assignments(assignments, corpus.n_tokens, checks.MAX_TOPICS)
        z = (np.cumsum(np.bincount(z.astype(np.uint16)) > 0) - 1)[z]  # leave no number unused

        self._begin_chain(HDPSampler(corpus, z, concentrations, sampled, prior, rng), schedule)
        term_counts = np.bincount(corpus.words, minlength=corpus.n_terms)
        self._remember(corpus, term_counts, int(rng.integers(2**63)))
        self._scalar_beta = np.ndim(self.beta) == 0
        return self._run(None, checkpoint, checkpoint_every)

    @property
    def trace_(self) -> pd.DataFrame:
        """The columns `n_topics`, `alpha_0` and `gamma`, at the start and after every sweep."""
        table = pd.DataFrame(self._sampler.history, columns=["n_topics", "alpha_0", "gamma"])
        return table.astype({"n_topics": int}).rename_axis("sweep")

    def _run(
        self, n_iter: int | None, checkpoint: File | None, every: int, cluster: Any = None
    ) -> Self:
        will_sweep = self._sweeps_left if n_iter is None else n_iter
        if will_sweep and any(self.__dict__.pop("topic_names_", [])):
            warnings.warn("An HDP renumbers its topics, so their names are cleared.", stacklevel=1)
        try:
            return super()._run(n_iter, checkpoint, every)
        except MemoryError:
            super()._run(0, checkpoint, every)  # describe, and save, the state reached
            raise

    def _publish(self) -> None:
        sampler = self._sampler
        self.topic_sizes_ = sampler.slots.n_k[sampler.topics()].astype(np.int64)
        self.n_topics_ = self.topic_sizes_.size
        self.alpha_ = self._live_chain().estimate("alpha_").copy()
        self.alpha_0_, self.gamma_ = sampler.alpha_0, sampler.gamma
        self._publish_beta(sampler.term_prior.beta)

    def _restore_sampler(self, state: dict[str, Any]) -> HDPSampler:
        corpus = self.corpus_
        z = checks.assignments(state["assignments"], corpus.n_tokens, checks.MAX_TOPICS)
        concentrations = _concentrations(self.alpha_0_, self.gamma_)
        beta = checks.prior("beta", self.beta_, corpus.n_terms, "term")
        sampled = bool(state["sampled"][0]), bool(state["sampled"][1])
        prior = TermPrior(beta, bool(state["learns_beta"]))
        sampler = HDPSampler(corpus, z, concentrations, sampled, prior, np.random.default_rng())
        sampler.restore(state)
        return sampler


def _concentrations(alpha_0: Any, gamma: Any) -> tuple[float, float]:
    return checks.number("alpha_0", alpha_0), checks.number("gamma", gamma)
