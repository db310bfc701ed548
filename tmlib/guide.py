"""A stand-in for a response, made from the terms that clearly bear on it.

Topics settle within some tens of sweeps, and keep the shape that they took then. If a response is
heard while that happens, they take on its noise and show it later as an effect. If nothing is
heard, they may never come to bear on it. So a supervised chain first hears this stand-in, which is
constant where the words say nothing about the response.

Every sum over documents is of whole numbers, so that a cluster gets the same result in any order.
"""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.stats import rankdata

from tmlib.arrays.tokens import count_matrix
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats, Integers

MAX_TERMS = 1000
PRIOR_DOCUMENTS = 30  # a term's weight is shrunk as if it had been in so many more, to no effect
UNIT = 1000  # the feature of a term that makes up a whole document

# Calls function(words, offsets, rows) on each part of a corpus, with that part's rows of a table.
ByPart = Callable[[Callable[..., Any], NDArray[Any]], Iterable[Any]]


def stand_ins(corpus: Any, y: Floats) -> Floats:
    """Give one for each column of `y`. The documents are a Corpus, or a cluster's partitions."""

    def whole(function: Callable[..., Any], table: NDArray[Any]) -> list[Any]:
        return [function(corpus.words, corpus.offsets, table)]

    by_part = whole if isinstance(corpus, Corpus) else corpus.by_part
    sizes = corpus.doc_lengths, corpus.n_terms
    return np.column_stack([_stand_in(response, *sizes, by_part) for response in y.T])


def _stand_in(y: Floats, doc_lengths: Integers, n_terms: int, by_part: ByPart) -> Floats:
    """Predict one response from its telling terms, by ridge regression. NaN stays NaN."""
    known = ~np.isnan(y) & (doc_lengths > 0)
    n_known, centre, ranks = known.sum(), y[known].mean(), np.zeros(y.size, np.int64)
    ranks[known] = np.rint(200 * (rankdata(y[known]) - 0.5) / n_known - 100)  # they tame outliers
    table = np.column_stack([known, ranks, ranks**2])
    sums, squares = reduce(np.add, by_part(partial(_moments, n_terms), table))
    means = sums[:, 0] / n_known
    covariance = sums[:, 1] - means * ranks.sum()

    # A term is telling if not one in the whole vocabulary should stand out as far by chance. Of two
    # estimates of the variance we take the larger, since each fails for some rare terms and labels.
    rank_squares = table[:, 2].sum()
    pooled = (squares[:, 0] - n_known * means**2) * rank_squares / n_known
    own = squares[:, 2] - 2 * means * sums[:, 2] + means**2 * rank_squares
    strength = covariance**2 / np.maximum(np.maximum(pooled, own), 1)
    terms = np.argsort(-strength, kind="stable")[:MAX_TERMS]
    terms = terms[strength[terms] > 2 * np.log(2 * n_terms + 1000)]
    if terms.size == 0:
        return np.where(np.isnan(y), np.nan, centre)

    gram = reduce(np.add, by_part(partial(_gram, n_terms, terms), known))
    gram = gram - n_known * np.outer(means[terms], means[terms])
    penalty = PRIOR_DOCUMENTS * UNIT**2 / doc_lengths[known].mean()
    weights = np.linalg.solve(gram + penalty * np.eye(terms.size), covariance[terms])
    scores = np.concatenate(list(by_part(partial(_scores, n_terms, terms, weights), known)))
    scores -= scores[known].mean()
    slope = scores[known] @ (y[known] - centre) / (scores[known] @ scores[known])
    return np.where(np.isnan(y), np.nan, centre + slope * scores)


def _features(n_terms: int, words: Any, offsets: Integers) -> sparse.csr_array:
    """Give the square roots of the terms' frequencies, in which repeats count for less."""
    counts = count_matrix(words, offsets, n_terms)
    lengths = np.diff(offsets).repeat(np.diff(counts.indptr))
    counts.data = np.rint(UNIT * np.sqrt(counts.data / lengths)).astype(np.int64)
    return counts


def _moments(n_terms: int, words: Any, offsets: Integers, table: Integers) -> Integers:
    features = _features(n_terms, words, offsets).T
    return np.array([features @ table, features.power(2) @ table])


def _gram(n_terms: int, terms: Integers, words: Any, offsets: Integers, known: Any) -> Integers:
    features = _features(n_terms, words, offsets)[:, terms][known]
    return (features.T @ features).toarray()


def _scores(
    n_terms: int, terms: Integers, weights: Floats, words: Any, offsets: Integers, _: Any
) -> Floats:
    return _features(n_terms, words, offsets)[:, terms] @ weights
