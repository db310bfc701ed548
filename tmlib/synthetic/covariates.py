"""Corpora whose documents' priors depend on covariates and clusters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tmlib import checks, dirichlet
from tmlib.arrays.limits import check_limits
from tmlib.corpus import Corpus
from tmlib.synthetic.documents import (
    Lengths,
    RandomState,
    Simulation,
    draw_dirichlet,
    draw_lengths,
    draw_tokens,
)

LARGEST_LOG_ALPHA = 100


@dataclass(frozen=True, eq=False)
class CovariateSimulation(Simulation):
    """A `Simulation` in which each document has a prior of its own.

    Attributes
    ----------
    alpha : ndarray of shape (D, K)
        The priors. A row over its sum is the document's expected proportions.
    cluster_effects : ndarray of shape (C, K)
        What each cluster adds to log alpha, in the order of the sorted labels. Without clusters
        there are no rows.
    """

    alpha: NDArray[np.float64]
    cluster_effects: NDArray[np.float64]


def with_covariates(
    design: ArrayLike,
    coefficients: ArrayLike,
    *,
    n_terms: int = 1000,
    doc_length: ArrayLike = 100,
    beta: ArrayLike = 0.01,
    clusters: ArrayLike | None = None,
    cluster_sd: ArrayLike = 0.0,
    lengths: Lengths = "fixed",
    random_state: RandomState = 0,
) -> CovariateSimulation:
    """Simulate Dirichlet-multinomial regression, with a random effect for each cluster and topic.

    Log alpha is `design @ coefficients.T`, plus the effects of the document's cluster.

    Parameters
    ----------
    design : array-like of shape (D, P)
        The documents' covariates as numbers, with a column of ones for an intercept.
    coefficients : array-like of shape (K, P)
        Each topic's coefficients.
    n_terms : int
        The size of the vocabulary, V.
    doc_length : float or array-like of shape (D,)
        The length of each document, or its mean length if `lengths="poisson"`.
    beta : float or array-like of shape (V,)
        The Dirichlet prior from which the topics are drawn, per component.
    clusters : array-like of shape (D,), optional
        A label for each document, such as its author.
    cluster_sd : float or array-like of shape (K,)
        The standard deviation of the clusters' effects, which are normal with mean 0.
    lengths : "fixed" or "poisson"
        Poisson lengths can be zero, and an empty document keeps its row.
    random_state : int, Generator or None
        The seed. With None, every call gives a new result.

    Returns
    -------
    CovariateSimulation

    Examples
    --------
    >>> from tmlib import synthetic
    >>> design = [[1, 0], [1, 1]]  # an intercept, and membership of the second group
    >>> synthetic.with_covariates(design, [[0, 1], [0, 0]]).alpha.round(2)
    array([[1.  , 1.  ],
           [2.72, 1.  ]])
    """
    X, weights = np.asarray(design, float), np.asarray(coefficients, float)
    if X.ndim != 2 or weights.shape[1:] != X.shape[1:] or not weights.size:
        raise ValueError(
            f"design must be D x P and coefficients K x P, not {X.shape} and {weights.shape}."
        )
    checks.sizes(n_terms=n_terms)
    check_limits(terms=n_terms)
    rng, n_topics = np.random.default_rng(random_state), len(weights)
    doc_lengths = draw_lengths(len(X), doc_length, lengths, rng)
    phi = draw_dirichlet("beta", beta, (n_topics, n_terms), rng)

    spread = checks.numbers("cluster_sd", cluster_sd, n_topics, "topic", 0, LARGEST_LOG_ALPHA)
    log_alpha, effects = X @ weights.T, np.empty((0, n_topics))
    if clusters is not None or spread.any():
        if clusters is None or np.shape(clusters) != (len(X),):
            raise ValueError(f"clusters must have a label for each of the {len(X):,} documents.")
        codes, labels = pd.factorize(pd.Series(clusters), sort=True, use_na_sentinel=False)
        effects = rng.normal(0, spread, (len(labels), n_topics))
        log_alpha += effects[codes]
    if not np.all(np.abs(log_alpha) <= LARGEST_LOG_ALPHA):
        raise ValueError(
            f"Every log alpha must be a number within {LARGEST_LOG_ALPHA} of 0. "
            "Centre and scale the columns of design."
        )

    alpha = np.exp(log_alpha)
    theta = np.exp(dirichlet.sample_log(alpha, rng))
    words, assignments = draw_tokens(rng.multinomial(doc_lengths, theta), phi, rng)
    corpus = Corpus(words, np.append(0, np.cumsum(doc_lengths)), n_terms)
    return CovariateSimulation(corpus, phi, theta, assignments, alpha, effects)
