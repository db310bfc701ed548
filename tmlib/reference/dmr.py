"""Dirichlet-multinomial regression (Mimno and McCallum, 2008), with random effects for clusters.

    lambda_k ~ N(mean, s^2 I)     sigma_k ~ half-N(0, s^2)    u_ck ~ N(0, sigma_k^2)
    alpha_dk = exp(x_d . lambda_k + u_{c(d)k})              theta_d ~ Dir(alpha_d)

The rest is LDA, so `tmlib.reference.prior_tables` has the tokens' conditional. The parameters enter
p(z) through ratios of gamma functions, and two auxiliary variables take those apart:

    Gamma(alpha_d0) / Gamma(alpha_d0 + N_d) = int q^(alpha_d0 - 1) (1 - q)^(N_d - 1) dq / Gamma(N_d)
    Gamma(alpha_dk + n_dk) / Gamma(alpha_dk) = sum over m of s(n_dk, m) alpha_dk^m

where s is a Stirling number. With the exposure e_d = -log q_d, what is left of alpha_dk is
alpha_dk^m_dk exp(-e_d alpha_dk): the likelihood of a Poisson regression, one for each topic.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln
from scipy.stats import halfnorm, norm

from tmlib.reference import prior_tables
from tmlib.reference.lda import Floats, Ints


class Parameters(NamedTuple):
    """The model's continuous parameters.

    Attributes
    ----------
    coef : ndarray of shape (K, P)
        lambda.
    effects : ndarray of shape (K, C)
        u. Without clusters, C is 0.
    sd : ndarray of shape (K,)
        sigma.
    """

    coef: Floats
    effects: Floats
    sd: Floats


def doc_alpha(parameters: Parameters, X: Floats, Z: Floats) -> Floats:
    """Return each document's prior.

    Parameters
    ----------
    parameters : Parameters
        lambda, u and sigma.
    X, Z : ndarray of shape (D, P) and (D, C)
        The design, and a 1 in the column of each document's cluster.

    Returns
    -------
    ndarray of shape (D, K)
    """
    return np.exp(X @ parameters.coef.T + Z @ parameters.effects.T)


def draw_prior(mean: Floats, scale: float, n_clusters: int, rng: np.random.Generator) -> Parameters:
    """Draw the parameters from their prior.

    Parameters
    ----------
    mean, scale : as for `log_prior`
        The prior.
    n_clusters : int
        C.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    Parameters
    """
    sd = np.abs(rng.normal(0, scale, len(mean)))
    return Parameters(rng.normal(mean, scale), rng.normal(0, sd, (n_clusters, len(mean))).T, sd)


def draw_counts(alpha: Floats, lengths: Ints, rng: np.random.Generator) -> Ints:
    """Draw each document's proportions, and count the topics of its tokens.

    Parameters
    ----------
    alpha : ndarray of shape (D, K)
        Each document's prior.
    lengths : ndarray of shape (D,)
        N_d.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (D, K)
    """
    return rng.multinomial(lengths, [rng.dirichlet(row) for row in alpha])


def log_prior(parameters: Parameters, mean: Floats, scale: float) -> Floats:
    """Return log p(lambda_k, u_k, sigma_k) for every topic k.

    Parameters
    ----------
    parameters : Parameters
        lambda, u and sigma.
    mean : ndarray of shape (K, P)
        The prior mean of lambda.
    scale : float
        s.

    Returns
    -------
    ndarray of shape (K,)
    """
    coef, effects, sd = parameters
    of_effects = norm.logpdf(effects, 0, sd[:, None]).sum(axis=1)
    return norm.logpdf(coef, mean, scale).sum(axis=1) + of_effects + halfnorm.logpdf(sd, 0, scale)


def log_joint(
    z: Ints,
    docs: Ints,
    words: Ints,
    beta: Floats,
    parameters: Parameters,
    X: Floats,
    Z: Floats,
    mean: Floats,
    scale: float,
) -> float:
    """Return log p(w, z, lambda, u, sigma).

    Parameters
    ----------
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    beta : ndarray of shape (K, V)
        Each topic's prior.
    parameters, X, Z : as for `doc_alpha`
        The parameters, the design and the clusters.
    mean, scale : as for `log_prior`
        The prior.

    Returns
    -------
    float
    """
    of_tokens = prior_tables.log_joint(z, docs, words, doc_alpha(parameters, X, Z), beta)
    return of_tokens + float(log_prior(parameters, mean, scale).sum())


def stirling(n: int) -> Floats:
    """Return s(n, m) for m from 0 to n: the ways to seat n customers at m round tables.

    Parameters
    ----------
    n : int
        The customers.

    Returns
    -------
    ndarray of shape (n + 1,)

    Examples
    --------
    >>> from tmlib.reference import dmr
    >>> dmr.stirling(4).tolist()
    [0.0, 6.0, 11.0, 6.0, 1.0]
    """
    ways = np.ones(1)
    for seated in range(n):  # the next customer sits beside one of those, or opens a table
        ways = np.convolve(ways, [seated, 1])
    return ways


def log_augmented(n_dk: Ints, m_dk: Ints, q: Floats, alpha: Floats) -> float:
    """Return log p(z, m, q | alpha), for documents that are not empty.

    Parameters
    ----------
    n_dk, m_dk : ndarray of shape (D, K)
        The counts of tokens and of tables.
    q : ndarray of shape (D,)
        Numbers between 0 and 1.
    alpha : ndarray of shape (D, K)
        Each document's prior.

    Returns
    -------
    float
    """
    lengths = n_dk.sum(axis=1)
    of_q = (alpha.sum(axis=1) - 1) * np.log(q) + (lengths - 1) * np.log1p(-q) - gammaln(lengths)
    ways = [stirling(int(n))[m] for n, m in zip(n_dk.flat, m_dk.flat, strict=True)]
    return float(of_q.sum() + np.log(ways).sum() + (m_dk * np.log(alpha)).sum())


def draw_auxiliaries(n_dk: Ints, alpha: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Draw the tables and the exposures from their conditionals.

    Parameters
    ----------
    n_dk, alpha : ndarray of shape (D, K)
        The counts, and each document's prior.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    m_dk : ndarray of shape (D, K)
    exposure : ndarray of shape (D,)
        -log q_d, where q_d ~ Beta(alpha_d0, N_d); 0 for an empty document.
    """
    m_dk = np.zeros_like(n_dk)
    for seated in range(n_dk.max()):
        m_dk += (seated < n_dk) & (rng.random(n_dk.shape) < alpha / (alpha + seated))
    lengths = n_dk.sum(axis=1)
    q = rng.beta(alpha.sum(axis=1), np.maximum(lengths, 1))
    return m_dk, np.where(lengths > 0, -np.log(q), 0)


def log_poisson(m_dk: Ints, exposure: Floats, alpha: Floats) -> Floats:
    """Return the part of `log_augmented` that depends on alpha, for every topic.

    With `log_prior`, this is the conditional of a topic's parameters, up to a constant.

    Parameters
    ----------
    m_dk : ndarray of shape (D, K)
        The counts of tables.
    exposure : ndarray of shape (D,)
        -log q_d.
    alpha : ndarray of shape (D, K)
        Each document's prior.

    Returns
    -------
    ndarray of shape (K,)
    """
    return (m_dk * np.log(alpha) - exposure[:, None] * alpha).sum(axis=0)


def update(
    n_dk: Ints,
    parameters: Parameters,
    X: Floats,
    Z: Floats,
    mean: Floats,
    scale: float,
    rng: np.random.Generator,
    step: float = 0.3,
) -> Parameters:
    """Draw the auxiliaries, and then give each topic one step of random-walk Metropolis.

    That is exact, but slow with many columns or clusters. `tmlib.poisson` takes longer strides.

    Parameters
    ----------
    n_dk : ndarray of shape (D, K)
        The counts.
    parameters, X, Z : as for `doc_alpha`
        The parameters, the design and the clusters.
    mean, scale : as for `log_prior`
        The prior.
    rng : Generator
        The source of random numbers.
    step : float
        The standard deviation of each proposed change.

    Returns
    -------
    Parameters
    """
    m_dk, exposure = draw_auxiliaries(n_dk, doc_alpha(parameters, X, Z), rng)

    def log_conditional(values: Parameters) -> Floats:
        return log_poisson(m_dk, exposure, doc_alpha(values, X, Z)) + log_prior(values, mean, scale)

    coef, effects, sd = (rng.normal(values, step) for values in parameters)
    proposal = Parameters(coef, effects, np.abs(sd))  # a reflection keeps the proposal symmetric
    accepted = np.log(rng.random(len(coef))) < log_conditional(proposal) - log_conditional(
        parameters
    )
    pairs = zip(proposal, parameters, strict=True)
    return Parameters(*(np.where(accepted, new.T, old.T).T for new, old in pairs))
