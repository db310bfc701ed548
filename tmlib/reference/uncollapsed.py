"""The Gibbs sampler for LDA that draws theta and phi instead of integrating them out.

It takes the same arguments as the one in `tmlib.reference.lda`, and has the same posterior over z.
"""

import numpy as np

from tmlib.reference.lda import Floats, Ints, count_tables


def draw_parameters(
    n_dk: Ints, n_kv: Ints, alpha: Floats, beta: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draw theta (D x K) and phi (K x V) given the counts of the assignments.

    Parameters
    ----------
    n_dk, n_kv : ndarray of shape (D, K) and (K, V)
        The counts of tokens by document and topic, and by topic and term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    theta : ndarray of shape (D, K)
    phi : ndarray of shape (K, V)
    """
    theta = np.array([rng.dirichlet(counts + alpha) for counts in n_dk])
    phi = np.array([rng.dirichlet(counts + beta) for counts in n_kv])
    return theta, phi


def draw_assignments(
    theta: Floats, phi: Floats, docs: Ints, words: Ints, rng: np.random.Generator
) -> Ints:
    """Draw every token's topic at once: given theta and phi, they are independent.

    Parameters
    ----------
    theta, phi : ndarray of shape (D, K) and (K, V)
        The proportions and the topics.
    docs, words : ndarray of shape (N,)
        Each token's document and term.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (N,)
    """
    running_totals = (theta[docs] * phi.T[words]).cumsum(axis=1)  # a row for each token
    thresholds = rng.random((len(words), 1)) * running_totals[:, -1:]
    return (running_totals <= thresholds).sum(axis=1)


def sweep(
    z: Ints, docs: Ints, words: Ints, alpha: Floats, beta: Floats, rng: np.random.Generator
) -> Ints:
    """Draw theta and phi given z, and return a new z drawn given them.

    Parameters
    ----------
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (N,)
    """
    n_dk, n_kv = count_tables(z, docs, words, len(alpha), len(beta))
    theta, phi = draw_parameters(n_dk, n_kv, alpha, beta, rng)
    return draw_assignments(theta, phi, docs, words, rng)
