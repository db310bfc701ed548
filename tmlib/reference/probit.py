"""Supervised LDA for classes, by probit data augmentation.

Document d has F utilities, u_df ~ Normal(eta_f . zbar_d, 1). With two classes F is 1, and the label
is 1 where the utility is positive. With more, each class has a utility and the largest wins.
`Data` and `Prior` are those of `tmlib.reference.slda`, with classes numbered from 0 as `y`.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import integrate, linalg, stats
from scipy.special import ndtr, ndtri, softmax

from tmlib.reference import lda, slda
from tmlib.reference.lda import Floats, Ints
from tmlib.reference.slda import Data, Prior


class State(NamedTuple):
    """What the sampler draws.

    Attributes
    ----------
    z : ndarray of shape (N,)
        Each token's topic.
    eta : ndarray of shape (F, K)
        The coefficients.
    utilities : ndarray of shape (D, F)
        NaN for a document without a label or without tokens.
    """

    z: Ints
    eta: Floats
    utilities: Floats


def class_probabilities(means: Floats) -> Floats:
    """Return each class's probability, given one document's F mean utilities.

    Parameters
    ----------
    means : ndarray of shape (F,)
        The means of the utilities.

    Returns
    -------
    ndarray of shape (n_classes,)
    """
    if len(means) == 1:
        return ndtr([-means[0], means[0]])

    def wins_at(noise: float, c: int) -> float:
        rivals_below = ndtr(means[c] + noise - np.delete(means, c)).prod()
        return np.exp(-(noise**2) / 2) / np.sqrt(2 * np.pi) * rivals_below

    areas = [integrate.quad(wins_at, -12, 12, args=(c,))[0] for c in range(len(means))]
    return np.array(areas)


def label_probability(zbar: Floats, labels: Ints, n_classes: int, prior: Prior) -> float:
    """Return p(labels | z), to about 1e-5, with eta and the utilities integrated out.

    Parameters
    ----------
    zbar : ndarray of shape (D, K)
        The labelled documents' topic frequencies.
    labels : ndarray of shape (D,)
        Their classes.
    n_classes : int
        The number of classes.
    prior : slda.Prior
        The hyperparameters.

    Returns
    -------
    float
    """
    cov: Floats = prior.coef_var * zbar @ zbar.T + np.eye(len(zbar))
    # The labels say that certain margins, each linear in the utilities, are all positive.
    if n_classes == 2:
        margins = np.diag(2.0 * labels - 1)
    else:
        eye = np.eye(n_classes)
        margins = linalg.block_diag(*[eye[c] - np.delete(eye, c, axis=0) for c in labels])
        cov = np.kron(cov, eye)
    centred = stats.multivariate_normal(cov=margins @ cov @ margins.T, seed=0)
    return float(centred.cdf(prior.coef_mean * margins.sum(axis=1)))


def truncated_normal(mean: float, bound: float, above: bool, rng: Generator) -> float:
    """Draw from Normal(mean, 1), given that the draw lies above (or below) `bound`.

    Parameters
    ----------
    mean, bound : float
        The mean before truncation, and the point of truncation.
    above : bool
        Which side to keep.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    float
    """
    side = 1 if above else -1
    allowed = ndtr(side * (mean - bound))  # the probability of that side
    return mean - side * ndtri(rng.random() * allowed)


def draw_utilities(old: Floats, means: Floats, label: int, rng: Generator) -> Floats:
    """Redraw one document's F utilities in turn, so that they still imply its label.

    Parameters
    ----------
    old, means : ndarray of shape (F,)
        The current utilities, and their means.
    label : int
        The document's class.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (F,)
    """
    if len(means) == 1:
        return np.array([truncated_normal(means[0], 0, label == 1, rng)])
    u = old.copy()
    for c, mean in enumerate(means):
        bound = float(np.delete(u, c).max() if c == label else u[label])
        u[c] = truncated_normal(mean, bound, c == label, rng)
    return u


def log_responses_factor(y: Floats, others: Ints, eta: Floats, noise: Floats) -> Floats:
    """Return the log factor for each topic, given F responses and noise variances.

    Parameters
    ----------
    y : ndarray of shape (F,)
        The document's responses.
    others : ndarray of shape (K,)
        Its count of each topic, without the token.
    eta, noise : ndarray of shape (F, K) and (F,)
        Each response's coefficients and noise variance.

    Returns
    -------
    ndarray of shape (K,)
    """
    total = np.zeros(len(others))
    for f in range(len(y)):
        total += slda.log_response_factor(y[f], others, eta[f], noise[f])
    return total


def conditional(i: int, state: State, data: Data, prior: Prior) -> Floats:
    """Return p(z_i = k | everything else) for every topic k.

    Parameters
    ----------
    i : int
        The token.
    state : State
        The assignments, coefficients and utilities.
    data : slda.Data
        The tokens and the labels.
    prior : slda.Prior
        The hyperparameters.

    Returns
    -------
    ndarray of shape (K,)
    """
    (z, eta, utilities), (docs, words, _) = state, data
    others = np.bincount(z[docs == docs[i]], minlength=len(prior.alpha))
    others[z[i]] -= 1
    plain = lda.conditional(i, z, docs, words, prior.alpha, prior.beta)
    tilt = log_responses_factor(utilities[docs[i]], others, eta, np.ones(len(eta)))
    return softmax(np.log(plain) + tilt)


def sweep(state: State, data: Data, prior: Prior, rng: Generator) -> State:
    """Redraw the assignments, then the utilities, then eta.

    Parameters
    ----------
    state : State
        The assignments, coefficients and utilities.
    data : slda.Data
        The tokens and the labels.
    prior : slda.Prior
        The hyperparameters.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    State
    """
    z, eta, u = new = State(state.z.copy(), state.eta.copy(), state.utilities.copy())
    for i in range(len(z)):
        z[i] = lda.draw(conditional(i, new, data, prior), rng)

    used = np.flatnonzero(~np.isnan(u[:, 0]))
    zbar, labels = slda.design(z, data.docs, data.y, len(prior.alpha))
    for d, frequencies, label in zip(used, zbar, labels, strict=True):
        u[d] = draw_utilities(u[d], eta @ frequencies, int(label), rng)

    mu, nu_squared = prior.coef_mean, prior.coef_var
    for f, column in enumerate(u[used].T):
        mean, cov = slda.coef_conditional(zbar, column, 1, mu, nu_squared)
        eta[f] = mean + np.linalg.cholesky(cov) @ rng.standard_normal(len(mean))
    return new
