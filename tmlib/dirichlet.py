"""Closed forms for the Dirichlet and the Dirichlet-multinomial distributions.

The last axis of every array runs over the K components. Leading axes are broadcast, so one
call handles all the documents of a corpus. `alpha` holds one value a component, never a total.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln, xlogy

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Below this, log(U) / alpha in `sample_log` could overflow.
SMALLEST_ALPHA = 1e-300


def log_beta(alpha: ArrayLike) -> Floats:
    """Log of the multivariate Beta function, the normaliser of Dir(alpha).

    Parameters
    ----------
    alpha : array-like of shape (..., K)
        The Dirichlet's parameters, all positive.

    Returns
    -------
    ndarray of shape (...)
    """
    alpha = _as_alpha(alpha)
    return gammaln(alpha).sum(axis=-1) - gammaln(alpha.sum(axis=-1))


def log_pdf(theta: ArrayLike, alpha: ArrayLike) -> Floats:
    """Log density of Dir(alpha) at the proportions `theta`.

    Parameters
    ----------
    theta : array-like of shape (..., K)
        Proportions, which sum to 1.
    alpha : array-like of shape (..., K)
        The Dirichlet's parameters, all positive.

    Returns
    -------
    ndarray of shape (...)
    """
    alpha = _as_alpha(alpha)
    theta = _as_proportions(theta, alpha)
    return xlogy(alpha - 1, theta).sum(axis=-1) - log_beta(alpha)  # xlogy(0, 0) is 0


def mean(alpha: ArrayLike) -> Floats:
    """Mean of Dir(alpha).

    Parameters
    ----------
    alpha : array-like of shape (..., K)
        The Dirichlet's parameters, all positive.

    Returns
    -------
    ndarray of shape (..., K)
    """
    alpha = _as_alpha(alpha)
    return alpha / alpha.sum(axis=-1, keepdims=True)


def covariance(alpha: ArrayLike) -> Floats:
    """Covariance of Dir(alpha): a K x K matrix on the last two axes.

    Parameters
    ----------
    alpha : array-like of shape (..., K)
        The Dirichlet's parameters, all positive.

    Returns
    -------
    ndarray of shape (..., K, K)
    """
    alpha = _as_alpha(alpha)
    m = mean(alpha)
    one_draw = m[..., :, None] * (np.eye(m.shape[-1]) - m[..., None, :])
    return one_draw / (alpha.sum(axis=-1)[..., None, None] + 1)


def posterior(counts: ArrayLike, alpha: ArrayLike) -> Floats:
    """Parameters of the posterior Dirichlet, from the prior Dir(alpha) and `counts`.

    Parameters
    ----------
    counts : array-like of shape (..., K)
        How often each component was drawn.
    alpha : array-like of shape (..., K)
        The Dirichlet's parameters, all positive.

    Returns
    -------
    ndarray of shape (..., K)
    """
    alpha = _as_alpha(alpha)
    return _as_counts(counts, alpha) + alpha


def log_marginal_sequence(counts: ArrayLike, alpha: ArrayLike) -> Floats:
    """Log probability of one sequence with these counts, theta integrated out.

    Parameters
    ----------
    counts : array-like of shape (..., K)
        How often each component was drawn.
    alpha : array-like of shape (..., K)
        The Dirichlet's parameters, all positive.

    Returns
    -------
    ndarray of shape (...)
    """
    return log_beta(posterior(counts, alpha)) - log_beta(alpha)


def log_marginal_counts(counts: ArrayLike, alpha: ArrayLike) -> Floats:
    """Log probability of these counts in any order, given their total.

    Parameters
    ----------
    counts : array-like of shape (..., K)
        How often each component was drawn.
    alpha : array-like of shape (..., K)
        The Dirichlet's parameters, all positive.

    Returns
    -------
    ndarray of shape (...)
    """
    counts = _as_counts(counts, _as_alpha(alpha))
    log_orderings = gammaln(counts.sum(axis=-1) + 1) - gammaln(counts + 1).sum(axis=-1)
    return log_orderings + log_marginal_sequence(counts, alpha)


def predictive(counts: ArrayLike, alpha: ArrayLike) -> Floats:
    """Probabilities of the next draw after seeing `counts`, theta integrated out.

    Parameters
    ----------
    counts : array-like of shape (..., K)
        How often each component was drawn.
    alpha : array-like of shape (..., K)
        The Dirichlet's parameters, all positive.

    Returns
    -------
    ndarray of shape (..., K)

    Examples
    --------
    >>> from tmlib import dirichlet
    >>> dirichlet.predictive(counts=[5, 2, 0], alpha=[1, 1, 1])
    array([0.6, 0.3, 0.1])
    """
    weights = posterior(counts, alpha)
    return weights / weights.sum(axis=-1, keepdims=True)


def polya_urn(alpha: ArrayLike, n_draws: int, rng: np.random.Generator) -> Integers:
    """Colours drawn in turn (last axis) from urns that start with weights `alpha`.

    Parameters
    ----------
    alpha : array-like of shape (..., K)
        The Dirichlet's parameters, all positive.
    n_draws : int
        The draws from each urn.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (..., n_draws)
    """
    if n_draws < 0:
        raise ValueError(f"n_draws must not be negative, got {n_draws}")
    weights = _as_alpha(alpha).copy()
    colours = np.empty((*weights.shape[:-1], n_draws), dtype=np.int64)
    for i in range(n_draws):
        ball = rng.multinomial(1, mean(weights))  # a one at the colour drawn
        colours[..., i] = ball.argmax(axis=-1)
        weights += ball  # it goes back with another of its colour
    return colours


def sample_log(alpha: ArrayLike, rng: np.random.Generator) -> Floats:
    """Logarithms of one draw from Dir(alpha), finite even where the draw would underflow.

    A Dirichlet draw is a vector of independent Gamma(alpha_k) draws divided by its sum, and
    Gamma(a) is distributed as Gamma(a + 1) * U^(1/a) for a uniform U.

    Parameters
    ----------
    alpha : array-like of shape (..., K)
        The Dirichlet's parameters, all positive.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (..., K)
    """
    alpha = _as_alpha(alpha)
    log_gamma = np.log(rng.standard_gamma(alpha + 1))
    log_gamma -= rng.standard_exponential(alpha.shape) / alpha  # -log U is exponential
    log_gamma -= log_gamma.max(axis=-1, keepdims=True)  # so that the sum below is at least 1
    return log_gamma - np.log(np.exp(log_gamma).sum(axis=-1, keepdims=True))


def _as_alpha(alpha: ArrayLike) -> Floats:
    alpha = np.asarray(alpha, dtype=np.float64)
    if alpha.ndim == 0 or alpha.shape[-1] == 0:
        raise ValueError(
            f"alpha needs one value a component, as in np.full(K, 0.1); got shape {alpha.shape}"
        )
    valid = np.isfinite(alpha) & (alpha >= SMALLEST_ALPHA)
    _require(valid, "alpha", alpha, f"finite and positive (at least {SMALLEST_ALPHA})")
    return alpha


def _as_counts(counts: ArrayLike, alpha: Floats) -> Floats:
    counts = _as_wide_as(alpha, "counts", counts)
    valid = np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))
    _require(valid, "counts", counts, "non-negative whole numbers, not weights such as tf-idf")
    return counts


def _as_proportions(theta: ArrayLike, alpha: Floats) -> Floats:
    theta = _as_wide_as(alpha, "theta", theta)
    _require(theta >= 0, "theta", theta, "non-negative")
    totals = theta.sum(axis=-1, keepdims=True)
    _require(np.isclose(totals, 1), "the sum of theta", totals, "1")
    return theta


def _as_wide_as(alpha: Floats, name: str, values: ArrayLike) -> Floats:
    """Refuse another number of components, which broadcasting might silently accept."""
    values = np.asarray(values, dtype=np.float64)
    if values.shape[-1:] != alpha.shape[-1:]:
        raise ValueError(
            f"{name} and alpha must agree on the last axis, "
            f"got shapes {values.shape} and {alpha.shape}"
        )
    return values


def _require(valid: NDArray[np.bool_], name: str, values: Floats, rule: str) -> None:
    if not valid.all():
        where = np.argwhere(~valid)[0].tolist()
        raise ValueError(f"{name} must be {rule}; got {values[tuple(where)]} at index {where}")
