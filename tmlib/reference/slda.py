"""Supervised LDA with theta and phi integrated out.

The model is LDA with eta_k ~ Normal(mu, nu^2) and y_d ~ Normal(eta . zbar_d, sigma^2). `y` has an
entry for each document, NaN if it is unlabelled. An empty document has no frequencies, so its
response is ignored. The other arguments are those of `tmlib.reference.lda`.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import softmax

from tmlib.reference import lda
from tmlib.reference.lda import Floats, Ints


class Data(NamedTuple):
    """Each token's document and term, and each document's response.

    Attributes
    ----------
    docs, words : ndarray of shape (N,)
        Each token's document and term.
    y : ndarray of shape (D,)
        The responses, NaN where unlabelled.
    """

    docs: Ints
    words: Ints
    y: Floats


class Prior(NamedTuple):
    """The hyperparameters.

    Attributes
    ----------
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.
    coef_mean, coef_var : float
        The mean and variance of each coefficient's prior, mu and nu^2.
    noise : tuple of float or None
        The shape and scale of the noise variance's inverse-gamma prior. None fixes the variance.
    """

    alpha: Floats
    beta: Floats
    coef_mean: float
    coef_var: float
    noise: tuple[float, float] | None = None


class State(NamedTuple):
    """What the sampler draws.

    Attributes
    ----------
    z : ndarray of shape (N,)
        Each token's topic.
    eta : ndarray of shape (K,)
        The coefficients.
    noise_var : float
        The noise variance, sigma^2.
    """

    z: Ints
    eta: Floats
    noise_var: float


def design(z: Ints, docs: Ints, y: Floats, n_topics: int) -> tuple[Floats, Floats]:
    """Return zbar and y for the documents that have both tokens and a response.

    Parameters
    ----------
    z, docs : ndarray of shape (N,)
        Each token's topic and document.
    y : ndarray of shape (D,)
        The responses, NaN where unlabelled.
    n_topics : int
        The number of topics, K.

    Returns
    -------
    zbar : ndarray of shape (n_used, K)
    y : ndarray of shape (n_used,)
    """
    n_dk = np.zeros((len(y), n_topics))
    np.add.at(n_dk, (docs, z), 1)
    lengths = n_dk.sum(axis=1)
    used = (lengths > 0) & ~np.isnan(y)
    return n_dk[used] / lengths[used, None], y[used]


def log_joint(state: State, data: Data, prior: Prior) -> float:
    """Return log p(w, z, y, eta), with the density of sigma^2 too unless it is fixed.

    Parameters
    ----------
    state : State
        The assignments, coefficients and noise variance.
    data : Data
        The tokens and the responses.
    prior : Prior
        The hyperparameters.

    Returns
    -------
    float
    """
    z, eta, noise_var = state
    zbar, y = design(z, data.docs, data.y, len(eta))
    total = lda.log_joint(z, data.docs, data.words, prior.alpha, prior.beta)
    total += stats.norm.logpdf(y, zbar @ eta, np.sqrt(noise_var)).sum()
    total += stats.norm.logpdf(eta, prior.coef_mean, np.sqrt(prior.coef_var)).sum()
    if prior.noise is not None:
        shape, scale = prior.noise
        total += stats.invgamma.logpdf(noise_var, shape, scale=scale)
    return float(total)


def log_marginal(z: Ints, noise_var: float, data: Data, prior: Prior) -> float:
    """Return log p(w, z, y) for a fixed sigma^2, with eta integrated out.

    Parameters
    ----------
    z : ndarray of shape (N,)
        Each token's topic.
    noise_var : float
        The noise variance, sigma^2.
    data : Data
        The tokens and the responses.
    prior : Prior
        The hyperparameters.

    Returns
    -------
    float
    """
    zbar, y = design(z, data.docs, data.y, len(prior.alpha))
    cov = prior.coef_var * zbar @ zbar.T + noise_var * np.eye(len(y))
    log_p_y = stats.multivariate_normal.logpdf(y - prior.coef_mean, cov=cov)
    return lda.log_joint(z, data.docs, data.words, prior.alpha, prior.beta) + float(log_p_y)


def log_response_factor(y: float, others: Ints, eta: Floats, noise_var: float) -> Floats:
    """Return each topic's log factor. `others` is n_dk without the token.

    Parameters
    ----------
    y : float
        The document's response, or NaN.
    others, eta : ndarray of shape (K,)
        Its count of each topic without the token, and the coefficients.
    noise_var : float
        The noise variance, sigma^2.

    Returns
    -------
    ndarray of shape (K,)
    """
    if np.isnan(y):
        return np.zeros(len(eta))
    step = eta / (others.sum() + 1)  # what the token would add to the prediction
    residual = y - step @ others
    return step * (2 * residual - step) / (2 * noise_var)


def conditional(i: int, state: State, data: Data, prior: Prior) -> Floats:
    """Return p(z_i = k | everything else) for every topic k.

    Parameters
    ----------
    i : int
        The token.
    state : State
        The assignments, coefficients and noise variance.
    data : Data
        The tokens and the responses.
    prior : Prior
        The hyperparameters.

    Returns
    -------
    ndarray of shape (K,)
    """
    (z, eta, noise_var), (docs, words, y) = state, data
    others = np.bincount(z[docs == docs[i]], minlength=len(eta))
    others[z[i]] -= 1
    plain = lda.conditional(i, z, docs, words, prior.alpha, prior.beta)
    tilt = log_response_factor(y[docs[i]], others, eta, noise_var)
    return softmax(np.log(plain) + tilt)


def coef_conditional(
    zbar: Floats, y: Floats, noise_var: float, coef_mean: float, coef_var: float
) -> tuple[Floats, Floats]:
    """Return the mean and covariance of eta's Gaussian conditional.

    Parameters
    ----------
    zbar, y : ndarray of shape (n_used, K) and (n_used,)
        The result of `design`.
    noise_var : float
        The noise variance, sigma^2.
    coef_mean, coef_var : float
        The mean and variance of each coefficient's prior.

    Returns
    -------
    mean : ndarray of shape (K,)
    cov : ndarray of shape (K, K)
    """
    precision = zbar.T @ zbar / noise_var + np.eye(zbar.shape[1]) / coef_var
    cov = np.linalg.inv(precision)
    return cov @ (zbar.T @ y / noise_var + coef_mean / coef_var), cov


def noise_conditional(
    residuals: Floats,
    shape: float,
    scale: float,
) -> tuple[float, float]:
    """Return the shape and scale of sigma^2's inverse-gamma conditional.

    Parameters
    ----------
    residuals : ndarray of shape (n_used,)
        The responses less their predictions.
    shape, scale : float
        The prior's parameters.

    Returns
    -------
    shape, scale : float
    """
    return shape + len(residuals) / 2, scale + float(residuals @ residuals) / 2


def draw_assignments(
    state: State,
    data: Data,
    prior: Prior,
    rng: np.random.Generator,
) -> Ints:
    """Redraw each token's topic in turn, and return the new assignments.

    Parameters
    ----------
    state : State
        The assignments, coefficients and noise variance.
    data : Data
        The tokens and the responses.
    prior : Prior
        The hyperparameters.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (N,)
    """
    z, (docs, words, y), (alpha, beta) = state.z.copy(), data, prior[:2]
    n_dk, n_kv = lda.count_tables(z, docs, words, len(alpha), len(beta))
    for i, (d, v) in enumerate(zip(docs, words, strict=True)):
        n_dk[d, z[i]] -= 1
        n_kv[z[i], v] -= 1
        plain = lda.topic_weights(d, v, n_dk, n_kv, n_kv.sum(axis=1), alpha, beta)
        tilt = log_response_factor(y[d], n_dk[d], state.eta, state.noise_var)
        z[i] = lda.draw(plain * np.exp(tilt - tilt.max()), rng)  # cannot overflow
        n_dk[d, z[i]] += 1
        n_kv[z[i], v] += 1
    return z


def sweep(state: State, data: Data, prior: Prior, rng: np.random.Generator) -> State:
    """Redraw the assignments, then eta, then sigma^2 unless it is fixed.

    Parameters
    ----------
    state : State
        The assignments, coefficients and noise variance.
    data : Data
        The tokens and the responses.
    prior : Prior
        The hyperparameters.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    State
    """
    z, noise_var = draw_assignments(state, data, prior, rng), state.noise_var
    zbar, y = design(z, data.docs, data.y, len(prior.alpha))
    mean, cov = coef_conditional(zbar, y, noise_var, prior.coef_mean, prior.coef_var)
    eta = mean + np.linalg.cholesky(cov) @ rng.standard_normal(len(mean))
    if prior.noise is not None:
        shape, scale = noise_conditional(y - zbar @ eta, *prior.noise)
        noise_var = scale / rng.gamma(shape)
    return State(z, eta, noise_var)
