"""Labeled LDA: one topic for each label."""

import warnings
from copy import deepcopy
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import label_ranking_average_precision_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tmlib import checks
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats, Integers
from tmlib.families.labeled import label_lists
from tmlib.families.labeled.sampler import AllowedTopics, LabeledSampler
from tmlib.fold_in import FoldIn
from tmlib.kernels.threads import thread_team
from tmlib.models.base import File, family
from tmlib.models.grid_model import GridModel
from tmlib.models.turns import fits, turns


@family
class LabeledLDA(GridModel):
    """Labeled LDA (Ramage, Hall, Nallapati and Manning, 2009), by collapsed Gibbs sampling.

    Topic k belongs to the label `classes_[k]`, and a training document uses only its own labels'
    topics and the background topics, which come last. `transform` lets a new document use every
    topic, so its columns rank the labels. They are shares of the text, not probabilities of labels.

    A sweep's time follows the number of topics that each document may use. There may be 65,535
    topics in all, if their tables fit in memory. `tmlib.LDA` describes the other attributes.
    On real text, chains may credit some words differently: compare several seeds.

    Parameters
    ----------
    n_iter, n_jobs, random_state, progress, transform_iter, burn_in, thin, trace_every : optional
        As in `LDA`.
    alpha : "auto", float or array-like of shape (K,)
        The prior on a document's proportions, for each topic that it may use. "auto" is 1, and is
        not learned. With many labels a smaller value gives sharper rows from `transform`.
    beta, n_blocks : optional
        As in `LDA`.
    n_background : int
        The number of topics that belong to no label, and that every document may use.

    Attributes
    ----------
    classes_ : ndarray of shape (L,)
        The labels seen, sorted.
    doc_topic_ : ndarray of shape (D, K)
        The training documents' proportions: zero for the topics that they may not use.

    Examples
    --------
    >>> from tmlib import Corpus, LabeledLDA
    >>> corpus = Corpus.from_texts(["river bank", "money bank", "river money"])
    >>> model = LabeledLDA(random_state=0).fit(corpus, [["water"], ["cash"], ["water", "cash"]])
    >>> model.classes_[model.transform(["river river"]).argmax()]
    'water'
    """

    n_background: int = 0

    has_labels: ClassVar[bool] = True
    _auto_alpha: ClassVar[float] = 1.0

    @fits
    def fit(
        self, X: Any, y: Any, *, checkpoint: File | None = None, checkpoint_every: int = 100
    ) -> Self:
        """Start a chain, and run it for `n_iter` sweeps.

        Parameters
        ----------
        X : Corpus or array-like of shape (D, V)
            The documents, as for `LDA.fit`.
        y : sequence of D lists, tuples or sets
            Each document's labels: all text or all whole numbers. A repeat counts once, and a lone
            string or number is one label. With None or NaN the labels are unknown, and the document
            may use any topic. An empty list says that no label applies, which leaves the background
            topics; if there are none, it is taken as unknown, with a warning.
        checkpoint, checkpoint_every : optional
            A file to save the model to as it runs, and how often, as for `resume`.

        Returns
        -------
        self
            The fitted model.
        """
        corpus = checks.training_corpus(X)
        label_sets = label_lists.read(y, corpus.n_docs)
        classes = label_lists.classes(label_sets)
        n_topics = len(classes) + checks.whole_number("n_background", self.n_background, 0)
        checks.whole_number(
            "The number of labels plus n_background", n_topics, 1, checks.MAX_TOPICS
        )
        checks.tables_fit(corpus.n_docs, corpus.n_terms, n_topics)
        allowed = _allowed(label_sets, classes, n_topics)
        self._start(corpus, self._doc_prior(n_topics, AllowedTopics, allowed=allowed))
        self.classes_ = classes
        return self._run(None, checkpoint, checkpoint_every)

    @cached_property
    def topic_names_(self) -> list[str | int]:
        """Each topic's label, and then "background 0", "background 1" and so on."""
        check_is_fitted(self)
        n_background = len(self.alpha_) - len(self.classes_)
        return [*self.classes_.tolist(), *(f"background {j}" for j in range(n_background))]

    def credit(self, X: Any = None, y: Any = None, *, n_iter: int = 200) -> pd.DataFrame:
        """Say which words earn which label: each token's posterior probability of each topic.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V), optional
            New documents, as for `transform`. By default the training documents are described, by
            running a copy of the chain.
        y : sequence of D lists, tuples or sets, optional
            The labels that the new documents are kept to, as for `fit`.
        n_iter : int
            The sweeps to average over.

        Returns
        -------
        DataFrame of shape (N, K)
            A row for each token, in order and indexed by document and word, and a column for each
            of `topic_names_`. Tokens that share a document and a term have equal rows.
        """
        n_topics, n_iter = len(self.topic_names_), checks.whole_number("n_iter", n_iter, 1)
        if X is None and y is not None:
            raise ValueError("y needs X: the training documents have their labels already.")
        corpus = self._sampler.grid.corpus if X is None else self._match(X)
        if (size := 16 * corpus.n_tokens * n_topics) > checks.MEMORY:
            raise ValueError(f"That credit needs {size / 1e9:,.1f} GB: pass fewer documents as X.")
        keys = corpus.docs * np.int64(corpus.n_terms) + corpus.words
        pairs, pair_of = np.unique(keys, return_inverse=True)  # of a document and a term
        totals = np.zeros((pairs.size, n_topics))
        if X is None:
            self._tally_training(totals, pair_of, n_iter)
        else:
            self._tally_new(totals, pair_of, n_iter, corpus, y)
        totals /= totals.sum(axis=1, keepdims=True)
        levels = range(corpus.n_docs), self.vocabulary_
        index = pd.MultiIndex(levels, [corpus.docs, corpus.words], names=["document", "word"])
        return pd.DataFrame(totals[pair_of], index, self.topic_names_, copy=False)

    def score(self, X: Any, y: Any) -> float:  # type: ignore[override]
        """Give the label ranking average precision of `transform`.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            New documents, as for `transform`.
        y : sequence of D lists, tuples or sets
            Their labels. Those that `fit` never saw are left out, and so are documents with no
            other known label.

        Returns
        -------
        float
            The best is 1.
        """
        shares = np.asarray(self.transform(X))[:, : len(self.classes_)]
        label_sets = [labels or set() for labels in label_lists.read(y, len(shares))]
        truth = label_lists.indicators(label_sets, self.classes_)
        if not (scored := truth.any(axis=1)).any():
            raise ValueError("y has none of the labels in classes_.")
        return float(label_ranking_average_precision_score(truth[scored], shares[scored]))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the columns of `transform`, for scikit-learn's `set_output`.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of shape (K,)
            `topic_names_`, as strings.
        """
        return np.array([str(name) for name in self.topic_names_], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _sampler_class(self, n_topics: int) -> type[LabeledSampler]:
        return LabeledSampler

    def _tally_training(self, totals: Floats, pair_of: Integers, n_iter: int) -> None:
        with turns(self).looking():
            sampler = deepcopy(self._sampler)
        with thread_team(checks.threads(self.n_jobs), sampler.n_tasks) as for_each:
            for _ in range(n_iter):
                while not sampler.step(for_each):
                    pass
                np.add.at(totals, (pair_of, sampler.assignments()), 1.0)

    def _tally_new(
        self, totals: Floats, pair_of: Integers, n_iter: int, corpus: Corpus, y: Any
    ) -> None:
        label_sets = label_lists.read([None] * corpus.n_docs if y is None else y, corpus.n_docs)
        if unseen := set().union(*filter(None, label_sets)) - set(self.classes_.tolist()):
            raise ValueError(f"y has the label {min(unseen, key=str)!r}, which is not in classes_.")
        allowed = _allowed(label_sets, self.classes_, totals.shape[1])
        phi, alpha = self._topics()
        for d in np.flatnonzero(corpus.doc_lengths):
            tokens = slice(*corpus.offsets[d : d + 2])
            terms, counts = np.unique(corpus.words[tokens], return_counts=True)
            rows = np.arange(terms.size).repeat(counts)  # sorted, so that word order cannot matter
            document, own = Corpus(rows, [0, rows.size], terms.size), allowed[d]
            topics = FoldIn(document, phi[np.ix_(own, terms)], alpha[own])
            credit = topics.sample(
                rows, document.offsets, np.arange(1), rows, n_iter, self._transform_seed
            )
            totals[np.ix_(np.unique(pair_of[tokens]), own)] = credit

    def _check_edits(self, **worked_out: Any) -> None:
        super()._check_edits(**worked_out)
        if self.classes_.ndim != 1 or not 1 <= len(self.classes_) <= len(self.alpha_):
            raise ValueError("the labels do not match the topics")


def _allowed(
    label_sets: label_lists.LabelSets, classes: NDArray[Any], n_topics: int
) -> NDArray[np.bool_]:
    """Mark the topics (D x K) that each document may use."""
    allowed = np.ones((len(label_sets), n_topics), bool)
    allowed[:, : len(classes)] = label_lists.indicators(label_sets, classes)
    if (stranded := ~allowed.any(axis=1)).any():
        warnings.warn(
            f"{stranded.sum():,} document(s), first row {stranded.argmax()}, have no label and no "
            "background topic, so they may use any topic. Set n_background, or give None for "
            "labels that are unknown.",
            stacklevel=4,
        )
        allowed[stranded] = True
    return allowed
