"""LDA run forwards, a token at a time, and the joint density of all that it draws."""

import numpy as np

from tmlib.dirichlet import log_beta
from tmlib.reference.lda import Floats, Ints, count_tables, draw


def generate(
    lengths: list[int], alpha: Floats, beta: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    """Draw documents of the given lengths. Return theta, phi, z, docs and words.

    Parameters
    ----------
    lengths : list of int
        The number of tokens in each of the D documents, N in all.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    theta : ndarray of shape (D, K)
    phi : ndarray of shape (K, V)
    z, docs, words : ndarray of shape (N,)
    """
    phi = rng.dirichlet(beta, size=len(alpha))  # once a topic
    theta = rng.dirichlet(alpha, size=len(lengths))  # once a document
    docs = np.repeat(np.arange(len(lengths)), lengths)
    z, words = np.empty_like(docs), np.empty_like(docs)
    for i, d in enumerate(docs):  # once a token
        z[i] = draw(theta[d], rng)
        words[i] = draw(phi[z[i]], rng)
    return theta, phi, z, docs, words


def log_density(
    theta: Floats, phi: Floats, z: Ints, docs: Ints, words: Ints, alpha: Floats, beta: Floats
) -> float:
    """Return log p(w, z, theta, phi), for positive theta and phi.

    Parameters
    ----------
    theta, phi : ndarray of shape (D, K) and (K, V)
        The proportions and the topics.
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    float
    """
    n_dk, n_kv = count_tables(z, docs, words, len(alpha), len(beta), len(theta))
    documents = (n_dk + alpha - 1) * np.log(theta)
    topics = (n_kv + beta - 1) * np.log(phi)
    constants = len(theta) * log_beta(alpha) + len(phi) * log_beta(beta)
    return float(documents.sum() + topics.sum() - constants)
