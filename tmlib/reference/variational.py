"""Mean-field variational inference for LDA, with the arguments of `reference.lda`.

The approximation q gives token i the topic probabilities `r[i]`, its responsibilities; document d
the distribution Dir(`gamma[d]`); and topic k the distribution Dir(`lam[k]`).
"""

import itertools

import numpy as np
from scipy.special import digamma, entr, logsumexp, softmax

from tmlib.dirichlet import log_beta
from tmlib.reference.exact import count_states
from tmlib.reference.lda import Floats, Ints, log_joint


def log_evidence(docs: Ints, words: Ints, alpha: Floats, beta: Floats) -> float:
    """Return log p(w), by adding up the joint over every assignment.

    Parameters
    ----------
    docs, words : ndarray of shape (N,)
        Each token's document and term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    float
    """
    count_states(len(words), len(alpha))
    states = itertools.product(range(len(alpha)), repeat=len(words))
    joints = [log_joint(np.array(z), docs, words, alpha, beta) for z in states]
    return float(logsumexp(joints))


def expected_log(a: Floats) -> Floats:
    """Return E[log x] when x is Dir(a), for each row of a.

    Parameters
    ----------
    a : ndarray of shape (..., K)
        A Dirichlet's parameters in each row.

    Returns
    -------
    ndarray of shape (..., K)
    """
    return digamma(a) - digamma(a.sum(axis=-1, keepdims=True))


def divergence(a: Floats, prior: Floats) -> Floats:
    """Return KL(Dir(a) || Dir(prior)), for each row of a.

    Parameters
    ----------
    a : ndarray of shape (..., K)
        A Dirichlet's parameters in each row.
    prior : ndarray of shape (K,)
        The other Dirichlet's parameters.

    Returns
    -------
    ndarray of shape (...)
    """
    return log_beta(prior) - log_beta(a) + ((a - prior) * expected_log(a)).sum(axis=-1)


def elbo(
    r: Floats, gamma: Floats, lam: Floats, docs: Ints, words: Ints, alpha: Floats, beta: Floats
) -> float:
    """Return the lower bound on log p(w).

    Parameters
    ----------
    r : ndarray of shape (N, K)
        The responsibilities.
    gamma, lam : ndarray of shape (D, K) and (K, V)
        The parameters of the documents' Dirichlets, and of the topics'.
    docs, words : ndarray of shape (N,)
        Each token's document and term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    float
    """
    scores = expected_log(gamma)[docs] + expected_log(lam).T[words]
    charges = divergence(gamma, alpha).sum() + divergence(lam, beta).sum()
    return float((r * scores).sum() + entr(r).sum() - charges)  # entr is -r log r


def responsibilities(gamma: Floats, lam: Floats, docs: Ints, words: Ints) -> Floats:
    """Return the best r for the given gamma and lambda.

    Parameters
    ----------
    gamma, lam : ndarray of shape (D, K) and (K, V)
        The parameters of the documents' Dirichlets, and of the topics'.
    docs, words : ndarray of shape (N,)
        Each token's document and term.

    Returns
    -------
    ndarray of shape (N, K)
    """
    return softmax(expected_log(gamma)[docs] + expected_log(lam).T[words], axis=1)


def dirichlets(
    r: Floats, docs: Ints, words: Ints, alpha: Floats, beta: Floats
) -> tuple[Floats, Floats]:
    """Return the best gamma and lambda for the given r: priors plus expected counts.

    Parameters
    ----------
    r : ndarray of shape (N, K)
        The responsibilities.
    docs, words : ndarray of shape (N,)
        Each token's document and term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    gamma : ndarray of shape (D, K)
    lam : ndarray of shape (K, V)
    """
    n_dk = np.zeros((np.max(docs) + 1, len(alpha)))
    n_vk = np.zeros((len(beta), len(alpha)))
    np.add.at(n_dk, docs, r)
    np.add.at(n_vk, words, r)
    return alpha + n_dk, beta + n_vk.T


def e_step(lam: Floats, docs: Ints, words: Ints, alpha: Floats, n_rounds: int) -> Floats:
    """Return r after updating r and gamma in turn, from even proportions.

    Parameters
    ----------
    lam : ndarray of shape (K, V)
        The parameters of the topics' Dirichlets.
    docs, words : ndarray of shape (N,)
        Each token's document and term.
    alpha : ndarray of shape (K,)
        The prior on the proportions.
    n_rounds : int
        The number of updates, at least 1.

    Returns
    -------
    ndarray of shape (N, K)
    """
    gamma = np.ones((np.max(docs) + 1, len(alpha)))
    for _ in range(n_rounds):
        r = responsibilities(gamma, lam, docs, words)
        gamma[:] = alpha
        np.add.at(gamma, docs, r)
    return r


def online_step(
    lam: Floats, r: Floats, words: Ints, beta: Floats, scale: float, rho: float
) -> Floats:
    """Move lambda a share rho of the way to its best for `scale` copies of a batch.

    Parameters
    ----------
    lam : ndarray of shape (K, V)
        The parameters of the topics' Dirichlets.
    r : ndarray of shape (N, K)
        The responsibilities.
    words : ndarray of shape (N,)
        Each token's term.
    beta : ndarray of shape (V,)
        The prior on the topics.
    scale, rho : float
        The corpus's size over the batch's, and the step, from 0 to 1.

    Returns
    -------
    ndarray of shape (K, V)
        The new lambda.
    """
    n_vk = np.zeros(lam.T.shape)
    np.add.at(n_vk, words, r)
    return (1 - rho) * lam + rho * (beta + scale * n_vk.T)
