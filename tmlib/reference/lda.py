"""Latent Dirichlet allocation with theta and phi integrated out.

Token i lies in document `docs[i]`, has term `words[i]` and is assigned to topic `z[i]`.
The priors are vectors: `alpha` has an entry for each topic and `beta` one for each term.
"""

import numpy as np
from numpy.typing import NDArray

from tmlib.dirichlet import log_marginal_sequence

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]


def count_tables(
    z: Ints, docs: Ints, words: Ints, n_topics: int, n_terms: int, n_docs: int | None = None
) -> tuple[Ints, Ints]:
    """Return n_dk and n_kv. Give `n_docs` if the last documents may be empty.

    Parameters
    ----------
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    n_topics, n_terms : int
        K and V.
    n_docs : int, optional
        D. By default, the last token's document is the last one.

    Returns
    -------
    n_dk : ndarray of shape (D, K)
    n_kv : ndarray of shape (K, V)
    """
    n_dk = np.zeros((n_docs or np.max(docs) + 1, n_topics), dtype=np.int64)
    n_kv = np.zeros((n_topics, n_terms), dtype=np.int64)
    np.add.at(n_dk, (docs, z), 1)
    np.add.at(n_kv, (z, words), 1)
    return n_dk, n_kv


def log_p_words(n_kv: Ints, beta: Floats) -> float:
    """Return log p(w | z): one Dirichlet-multinomial sequence for each topic.

    Parameters
    ----------
    n_kv : ndarray of shape (K, V)
        The counts of tokens by topic and term.
    beta : ndarray of shape (V,)
        The prior on the topics.

    Returns
    -------
    float
    """
    return float(np.sum(log_marginal_sequence(n_kv, beta)))


def log_p_topics(n_dk: Ints, alpha: Floats) -> float:
    """Return log p(z): one Dirichlet-multinomial sequence for each document.

    Parameters
    ----------
    n_dk : ndarray of shape (D, K)
        The counts of tokens by document and topic.
    alpha : ndarray of shape (K,)
        The prior on the proportions.

    Returns
    -------
    float
    """
    return float(np.sum(log_marginal_sequence(n_dk, alpha)))


def log_joint(z: Ints, docs: Ints, words: Ints, alpha: Floats, beta: Floats) -> float:
    """Return log p(w, z).

    Parameters
    ----------
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    float
    """
    n_dk, n_kv = count_tables(z, docs, words, len(alpha), len(beta))
    return log_p_words(n_kv, beta) + log_p_topics(n_dk, alpha)


def topic_weights(
    d: int, v: int, n_dk: Ints, n_kv: Ints, n_k: Ints, alpha: Floats, beta: Floats
) -> Floats:
    """Weigh the topics for term v in document d. The counts must omit that token.

    Parameters
    ----------
    d, v : int
        The token's document and term.
    n_dk, n_kv : ndarray of shape (D, K) and (K, V)
        The counts of tokens by document and topic, and by topic and term.
    n_k : ndarray of shape (K,)
        The tokens in each topic.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    ndarray of shape (K,)
    """
    return (n_dk[d] + alpha) * (n_kv[:, v] + beta[v]) / (n_k + beta.sum())


def conditional(i: int, z: Ints, docs: Ints, words: Ints, alpha: Floats, beta: Floats) -> Floats:
    """Return p(z_i = k | the other assignments, w) for every topic k.

    Parameters
    ----------
    i : int
        The token.
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    ndarray of shape (K,)
    """
    n_dk, n_kv = count_tables(z, docs, words, len(alpha), len(beta))
    n_dk[docs[i], z[i]] -= 1
    n_kv[z[i], words[i]] -= 1
    weights = topic_weights(docs[i], words[i], n_dk, n_kv, n_kv.sum(axis=1), alpha, beta)
    return weights / weights.sum()


def draw(weights: Floats, rng: np.random.Generator) -> int:
    """Draw an index with probability proportional to its weight.

    Parameters
    ----------
    weights : ndarray of shape (K,)
        They are not negative, and need not sum to 1.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    int
    """
    running_total = weights.cumsum()
    point = rng.random() * running_total[-1]
    return int(running_total.searchsorted(point, side="right"))


def sweep(
    z: Ints, docs: Ints, words: Ints, alpha: Floats, beta: Floats, rng: np.random.Generator
) -> Ints:
    """Redraw each token's topic in turn, and return the new assignments.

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

    Examples
    --------
    >>> import numpy as np
    >>> from tmlib.reference import lda
    >>> z, docs, words = np.array([[0, 1, 0, 1], [0, 0, 0, 1], [0, 0, 1, 2]])
    >>> alpha, beta = np.array([0.5, 1.5]), np.full(3, 0.1)
    >>> z = lda.sweep(z, docs, words, alpha, beta, np.random.default_rng(0))
    >>> n_dk, n_kv = lda.count_tables(z, docs, words, n_topics=2, n_terms=3)
    >>> n_dk.sum(axis=1)  # the documents' lengths, whatever was drawn
    array([3, 1])
    """
    z = z.copy()
    n_dk, n_kv = count_tables(z, docs, words, len(alpha), len(beta))
    n_k = n_kv.sum(axis=1)
    for i, (d, v, old) in enumerate(zip(docs, words, z, strict=True)):
        n_dk[d, old] -= 1  # take the token out of the counts,
        n_kv[old, v] -= 1
        n_k[old] -= 1
        z[i] = new = draw(topic_weights(d, v, n_dk, n_kv, n_k, alpha, beta), rng)
        n_dk[d, new] += 1  # and put it back under its new topic
        n_kv[new, v] += 1
        n_k[new] += 1
    return z


def estimates(n_dk: Ints, n_kv: Ints, alpha: Floats, beta: Floats) -> tuple[Floats, Floats]:
    """Return the posterior means of theta (D x K) and phi (K x V) in one state.

    Parameters
    ----------
    n_dk, n_kv : ndarray of shape (D, K) and (K, V)
        The counts of tokens by document and topic, and by topic and term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    theta : ndarray of shape (D, K)
    phi : ndarray of shape (K, V)
    """
    theta = (n_dk + alpha) / (n_dk.sum(axis=1, keepdims=True) + alpha.sum())
    phi = (n_kv + beta) / (n_kv.sum(axis=1, keepdims=True) + beta.sum())
    return theta, phi
