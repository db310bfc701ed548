"""Labeled LDA: LDA in which document d may use topic k only if `allowed[d, k]` is true.

The other arguments are those of `tmlib.reference.lda`.
"""

import numpy as np
from numpy.typing import NDArray

from tmlib.reference import lda
from tmlib.reference.lda import Floats, Ints

Mask = NDArray[np.bool_]


def log_joint(
    z: Ints, docs: Ints, words: Ints, allowed: Mask, alpha: Floats, beta: Floats
) -> float:
    """Return log p(w, z | labels).

    Parameters
    ----------
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    allowed : ndarray of shape (D, K)
        True where a document may use a topic.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    float
    """
    if not allowed[docs, z].all():
        return -np.inf
    n_dk, n_kv = lda.count_tables(z, docs, words, len(alpha), len(beta), len(allowed))
    total = lda.log_p_words(n_kv, beta)
    for counts, own in zip(n_dk, allowed, strict=True):
        total += lda.log_p_topics(counts[own], alpha[own])
    return total


def conditional(
    i: int, z: Ints, docs: Ints, words: Ints, allowed: Mask, alpha: Floats, beta: Floats
) -> Floats:
    """Return p(z_i = k | the other assignments, w, labels) for every topic k.

    Parameters
    ----------
    i : int
        The token.
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    allowed : ndarray of shape (D, K)
        True where a document may use a topic.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    ndarray of shape (K,)
    """
    weights = allowed[docs[i]] * lda.conditional(i, z, docs, words, alpha, beta)
    return weights / weights.sum()


def sweep(
    z: Ints,
    docs: Ints,
    words: Ints,
    allowed: Mask,
    alpha: Floats,
    beta: Floats,
    rng: np.random.Generator,
) -> Ints:
    """Redraw the topic of each token that has a choice, and return the new assignments.

    Parameters
    ----------
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    allowed : ndarray of shape (D, K)
        True where a document may use a topic.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (N,)
    """
    z = z.copy()
    for i in np.flatnonzero(allowed.sum(axis=1)[docs] > 1).tolist():
        z[i] = lda.draw(conditional(i, z, docs, words, allowed, alpha, beta), rng)
    return z
