"""A start for the admixture chain: individuals clustered on their principal components.

From uniform assignments a chain often divides a large population and merges two small ones, and
then stays in that mode.
"""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.cluster import KMeans

from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats

POWER_STEPS, SPARE_AXES = 6, 8


def cluster_individuals(
    corpus: Corpus, term_locus: NDArray[np.int64], n_clusters: int, rng: np.random.Generator
) -> NDArray[np.uint16]:
    """Give every token the k-means cluster of its individual."""
    n_clusters = min(n_clusters, corpus.n_docs)
    scores = principal_components(corpus, term_locus, max(n_clusters - 1, 1), rng)
    means = KMeans(n_clusters, n_init=5, random_state=rng.integers(2**32))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # about twins
        return np.repeat(means.fit_predict(scores).astype(np.uint16), corpus.doc_lengths)


def principal_components(
    corpus: Corpus, term_locus: NDArray[np.int64], n_axes: int, rng: np.random.Generator
) -> Floats:
    """Place individuals on the main axes of (count - expected count) / sqrt(frequency).

    A missing allele is expected nowhere, so it pulls on no axis. The matrix is never formed.
    """
    counts, terms = corpus.to_counts(), np.arange(corpus.n_terms)
    of_locus = csr_array((np.ones(terms.size), (term_locus, terms)))
    totals = counts.sum(axis=0)
    frequency = totals / (of_locus @ totals)[term_locus]

    def similarity_times(axes: Floats) -> Floats:
        by_term = counts.T @ axes
        return counts @ (by_term / frequency[:, None] - (of_locus @ by_term)[term_locus])

    image = rng.standard_normal((corpus.n_docs, n_axes + SPARE_AXES))
    for _ in range(POWER_STEPS):
        axes = np.linalg.qr(image).Q
        image = similarity_times(axes)
    variances, turn = np.linalg.eigh(axes.T @ image)
    return (axes @ turn * np.sqrt(np.abs(variances)))[:, -n_axes:]
