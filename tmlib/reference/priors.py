"""The fixed-point updates for LDA's priors, each under a Gamma(shape, rate) hyperprior."""

import numpy as np
from scipy.special import digamma

from tmlib.reference.lda import Floats, Ints


def reciprocal_sum(n: Ints, x: Floats | float) -> Floats:
    """Return s(n, x) = 1 / x + 1 / (x + 1) + ... + 1 / (x + n - 1).

    Parameters
    ----------
    n : ndarray of any shape
        Counts.
    x : float or ndarray of any shape
        Positive numbers.

    Returns
    -------
    ndarray of the shape to which both broadcast
    """
    return digamma(x + n) - digamma(x)


def update_alpha(n_dk: Ints, alpha: Floats, shape: float, rate: float) -> Floats:
    """Move alpha to the top of the lower bound that touches at `alpha`.

    Parameters
    ----------
    n_dk : ndarray of shape (D, K)
        The counts of tokens by document and topic.
    alpha : ndarray of shape (K,)
        The prior on the proportions.
    shape, rate : float
        The hyperprior's parameters.

    Returns
    -------
    ndarray of shape (K,)
    """
    gain = alpha * reciprocal_sum(n_dk, alpha).sum(axis=0)
    cost = reciprocal_sum(n_dk.sum(axis=1), float(alpha.sum())).sum()
    return (gain + shape - 1) / (cost + rate)


def update_beta(n_kv: Ints, beta: float, shape: float, rate: float) -> float:
    """Do the same for one value of beta that all terms share.

    Parameters
    ----------
    n_kv : ndarray of shape (K, V)
        The counts of tokens by topic and term.
    beta : float
        The current value.
    shape, rate : float
        The hyperprior's parameters.

    Returns
    -------
    float
    """
    n_terms = n_kv.shape[1]
    gain = beta * np.sum(reciprocal_sum(n_kv, beta))
    cost = n_terms * np.sum(reciprocal_sum(n_kv.sum(axis=1), n_terms * beta))
    return float((gain + shape - 1) / (cost + rate))
