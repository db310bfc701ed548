"""Latent Dirichlet allocation."""

from dataclasses import field
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tmlib import checks
from tmlib.families.seed_words import Seeded
from tmlib.models import base
from tmlib.models.base import File, family
from tmlib.models.dense import DenseSampler
from tmlib.models.grid_sampler import GridSampler
from tmlib.models.sparse import SparseSampler
from tmlib.models.term_groups import TermGroups
from tmlib.models.term_priors import TermPrior
from tmlib.models.turns import fits


@family
class LDA(Seeded):
    """Latent Dirichlet allocation, fitted by collapsed Gibbs sampling.

    The chain targets the exact posterior over assignments, on any number of threads. Its weights
    are single precision, so each draw's probabilities are right to within about 1e-6, or 1e-5
    with a thousand topics.

    Ctrl-C during `fit` raises `KeyboardInterrupt` and leaves a fitted model that can `resume`.

    Parameters
    ----------
    n_topics : int
        The number of topics, K, from 1 to 65,535. From 150 up, a sparse sampler takes over, whose
        time follows the topics that a term is in. Its running sums for `topic_word_` are single
        precision, which serves for up to about 100,000 averaged states.
    n_iter : int
        The number of sweeps, burn-in included.
    n_jobs : int
        The most threads to use; -1 is one for each core. It never changes the result.
    random_state : int, NumPy generator or None
        The seed.
    progress : "auto" or bool
        "auto" shows a bar in a terminal or a notebook, and False is silent.
    transform_iter : int
        The sweeps over a new document of ten tokens or more; for a shorter one, `transform` is
        exact. Four chains are run, and their last three quarters averaged. The sampling error,
        about 0.04 in total variation with default settings, falls as this number grows.
    burn_in : "auto" or int
        The sweeps before averaging starts; "auto" is half of `n_iter`. Until a chain has passed
        its burn-in, the estimates come from its current state.
    thin : int
        Average the first state after burn-in, and then one in every `thin`.
    trace_every : int
        The sweeps between entries of `log_joint_`.
    alpha : "auto", float or array-like of shape (K,)
        The prior on a document's proportions, for each topic and never as a total. A number stays
        fixed, and must lie between 1e-12 and 1e8. "auto" learns a value for each topic, after
        every tenth sweep of burn-in, but is at most 0.01 if most of the topics have `seed_words`.
    beta : "auto", float or array-like of shape (V,)
        Likewise for a topic's terms. "auto" learns one value for all terms, or for each group.
    n_blocks : "auto" or int
        The side of the block grid, up to 1,024. Every four blocks keep one thread busy, and 1
        is the textbook sampler. It changes the path of the chain but not its target.
        "auto" goes by the size of the corpus alone.
    seed_words : dict of str to list of str, optional
        Names and words for the first topics, as in ``{"space": ["nasa", "orbit"]}``. A topic's
        prior favours its words, and the other topics are free. `topic_names_` gets the names, and
        `seed_table` says what became of each word. It does not combine with `term_groups`.
    seed_weight : float
        A seed word's beta in its topic is raised by this number times its count in the corpus.
    term_groups : array-like of int or str of shape (V,), optional
        A label for each term, to fit several vocabularies that share a document's proportions.
        A topic then has a separate distribution over each group, which `topics_in` gives, and
        `log_joint_` takes each token's group as given. In `topic_word_` each group is weighted by
        its share of the training tokens, the same in every topic. So rows still sum to 1, and
        `perplexity` can be compared with that of a model without groups.

    Attributes
    ----------
    topic_word_ : ndarray of shape (K, V)
        The topics, phi: their posterior mean, averaged after burn-in. Rows sum to 1.
    doc_topic_ : ndarray of shape (D, K)
        The training documents' proportions, theta, likewise.
    beta_ : float or ndarray of shape (V,)
        The prior in use, before seed words add to it: an array if `beta` is one, or is learned
        for each group.
    term_groups_ : ndarray of shape (V,), or None
        The groups in use.
    recipe_ : tmlib.text.Recipe or None
        How the training texts were read.
    n_blocks_, burn_in_ : int
        The values in use.

    Examples
    --------
    >>> from tmlib import LDA, synthetic
    >>> model = LDA(n_topics=10, random_state=0).fit(synthetic.bars().counts)
    >>> model.topic_word_.shape
    (10, 25)
    """

    n_topics: int = field(default=10, kw_only=False)
    term_groups: ArrayLike | None = None

    term_groups_ = cast(NDArray[Any] | None, None)

    @fits
    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        assignments: ArrayLike | None = None,
        checkpoint: File | None = None,
        checkpoint_every: int = 100,
        client: Any = None,
    ) -> Self:
        """Start a chain, and run it for `n_iter` sweeps.

        Parameters
        ----------
        X : Corpus or array-like of shape (D, V)
            The documents: a corpus from `prepare`, or dense, sparse or DataFrame counts.
        y : None
            Ignored.
        assignments : array-like of int of shape (N,), optional
            Each token's first topic, in place of a uniform draw or the seed words' start.
        checkpoint, checkpoint_every : optional
            A file to save the model to as it runs, and how often, as for `resume`.
        client : dask.distributed.Client, optional
            The very same chain runs on its workers, and `X` may also be a Dask collection or a
            list of files. The fitted model has no further need of the client.

        Returns
        -------
        self
            The fitted model.
        """
        corpus, cluster = self._training_data(X, client)
        self._start(
            corpus, self._doc_prior(self.n_topics), assignments=assignments, cluster=cluster
        )
        self.__dict__.pop("term_groups_", None)
        if self.term_groups is not None:
            self.term_groups_ = _group_labels(self.term_groups, corpus.n_terms)
            self._scalar_beta &= not checks.is_auto(self.beta)
        return self._run(None, checkpoint, checkpoint_every, cluster)

    def topics_in(self, group: int | str) -> pd.DataFrame:
        """Give each topic's distribution over one group of terms.

        Parameters
        ----------
        group : int or str
            One of the labels in `term_groups`.

        Returns
        -------
        DataFrame of shape (K, n_words)
            A column for each of the group's words. Rows sum to 1.
        """
        topics = pd.DataFrame(self.topic_word_, columns=self.vocabulary_)
        if self.term_groups_ is None or not (members := self.term_groups_ == group).any():
            raise ValueError(f"The model was fitted with no group {group!r} in term_groups.")
        topics = topics.loc[:, members]
        return topics.div(topics.sum(axis=1), axis=0)

    def _term_prior(self, corpus: Any, n_topics: int) -> TermPrior:
        if self.seed_words is not None and self.term_groups is not None:
            raise ValueError("seed_words and term_groups do not combine: give only one of them.")
        prior = super()._term_prior(corpus, n_topics)
        if self.term_groups is None:
            return prior
        groups = _group_labels(self.term_groups, corpus.n_terms)
        return TermGroups(prior.beta, prior.is_learned, groups=groups)

    def _sampler_class(self, n_topics: int) -> type[GridSampler]:
        is_sparse = n_topics >= base.MANY_TOPICS and self.term_groups is None
        return SparseSampler if is_sparse else DenseSampler


def _group_labels(term_groups: Any, n_terms: int) -> NDArray[Any]:
    labels = np.array(term_groups)
    if pd.isna(np.array(term_groups, dtype=object)).any():
        raise ValueError(f"term_groups must be {n_terms:,} labels, with no missing value.")
    if labels.dtype == object and all(isinstance(label, str) for label in labels.flat):
        labels = labels.astype(str)
    if labels.shape != (n_terms,) or labels.dtype.kind not in "biuU":
        raise ValueError(
            f"term_groups must be {n_terms:,} integers or strings, one a term, "
            f"not of shape {labels.shape} and type {labels.dtype}."
        )
    return labels
