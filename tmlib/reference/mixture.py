"""The mixture of unigrams, with theta and phi integrated out.

Document d has the term counts `counts[d]`, a row of a dense D x V table, and one topic `z[d]`.
The priors are vectors: `alpha` has an entry for each topic and `beta` one for each term.
"""

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln, softmax

from tmlib.dirichlet import log_marginal_sequence
from tmlib.reference.lda import Floats, Ints, draw


def count_tables(z: Ints, counts: Ints, n_topics: int) -> tuple[Ints, Ints]:
    """Return D_k, the documents in each topic, and n_kv, the tokens of each term.

    Parameters
    ----------
    z : ndarray of shape (D,)
        Each document's topic.
    counts : ndarray of shape (D, V)
        Each document's count of each term.
    n_topics : int
        The number of topics, K.

    Returns
    -------
    d_k : ndarray of shape (K,)
    n_kv : ndarray of shape (K, V)
    """
    n_kv = np.array([counts[z == k].sum(axis=0) for k in range(n_topics)])
    return np.bincount(z, minlength=n_topics), n_kv


def log_joint(z: Ints, counts: Ints, alpha: Floats, beta: Floats) -> float:
    """Return log p(w, z): one urn for the documents' topics, and one for each topic.

    Parameters
    ----------
    z : ndarray of shape (D,)
        Each document's topic.
    counts : ndarray of shape (D, V)
        Each document's count of each term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    float
    """
    d_k, n_kv = count_tables(z, counts, len(alpha))
    log_p_words = log_marginal_sequence(n_kv, beta).sum()
    return float(log_marginal_sequence(d_k, alpha) + log_p_words)


def topic_probabilities(
    document: Ints, d_k: Ints, n_kv: Ints, alpha: Floats, beta: Floats
) -> Floats:
    """Weigh the topics for a document's counts. The tables must omit that document.

    Parameters
    ----------
    document : ndarray of shape (V,)
        Its count of each term.
    d_k, n_kv : ndarray of shape (K,) and (K, V)
        The result of `count_tables` for the other documents.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    ndarray of shape (K,)
        Probabilities, which sum to 1.
    """
    terms = np.flatnonzero(document)  # every other term contributes a factor of 1
    balls = n_kv[:, terms] + beta[terms]
    totals = n_kv.sum(axis=1) + beta.sum()
    above = (gammaln(balls + document[terms]) - gammaln(balls)).sum(axis=1)
    below = gammaln(totals + document.sum()) - gammaln(totals)
    return softmax(np.log(d_k + alpha) + above - below)  # exponentiate and normalise


def conditional(d: int, z: Ints, counts: Ints, alpha: Floats, beta: Floats) -> Floats:
    """Return p(z_d = k | the other documents' topics, w) for every topic k.

    Parameters
    ----------
    d : int
        The document.
    z : ndarray of shape (D,)
        Each document's topic.
    counts : ndarray of shape (D, V)
        Each document's count of each term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    ndarray of shape (K,)
    """
    d_k, n_kv = count_tables(np.delete(z, d), np.delete(counts, d, axis=0), len(alpha))
    return topic_probabilities(counts[d], d_k, n_kv, alpha, beta)


def sweep(z: Ints, counts: Ints, alpha: Floats, beta: Floats, rng: Generator) -> Ints:
    """Redraw each document's topic in turn, and return the new assignments.

    Parameters
    ----------
    z : ndarray of shape (D,)
        Each document's topic.
    counts : ndarray of shape (D, V)
        Each document's count of each term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (D,)
    """
    z = z.copy()
    d_k, n_kv = count_tables(z, counts, len(alpha))
    for d, document in enumerate(counts):
        d_k[z[d]] -= 1  # take the document out of the tables,
        n_kv[z[d]] -= document
        z[d] = draw(topic_probabilities(document, d_k, n_kv, alpha, beta), rng)
        d_k[z[d]] += 1  # and put it back under its new topic
        n_kv[z[d]] += document
    return z
