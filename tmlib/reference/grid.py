"""Parallel samplers for LDA, acted out on one thread: stale counts, and the exact block grid.

`doc_block[d]` and `term_block[v]` number the blocks from 0. A *schedule* is a list of rounds, and a
round lists the tokens of each worker. Counts are made afresh for each token, so keep corpora tiny.
"""

from functools import partial

import numpy as np

from tmlib.reference import lda
from tmlib.reference.lda import Floats, Ints
from tmlib.reference.mcmc import Conditional

Schedule = list[list[Ints]]


def by_document(docs: Ints, doc_block: Ints) -> Schedule:
    """Schedule one round, in which each worker takes a block of documents.

    Parameters
    ----------
    docs : ndarray of shape (N,)
        Each token's document.
    doc_block : ndarray of shape (D,)
        Each document's block.

    Returns
    -------
    list of lists of arrays
    """
    return [[np.flatnonzero(doc_block[docs] == a) for a in np.unique(doc_block)]]


def by_diagonal(docs: Ints, words: Ints, doc_block: Ints, term_block: Ints) -> Schedule:
    """Schedule a round for each diagonal, in which each worker takes one cell.

    Parameters
    ----------
    docs, words : ndarray of shape (N,)
        Each token's document and term.
    doc_block, term_block : ndarray of shape (D,) and (V,)
        Each document's block and each term's.

    Returns
    -------
    list of lists of arrays
    """
    size = max(doc_block.max(), term_block.max()) + 1
    a, b = doc_block[docs].astype(int), term_block[words].astype(int)
    diagonal = (a - b) % size
    return [
        [np.flatnonzero((diagonal == r) & (a == worker)) for worker in range(size)]
        for r in range(size)
    ]


def run_rounds(
    z: Ints, schedule: Schedule, conditional: Conditional, rng: np.random.Generator
) -> Ints:
    """Redraw every token. A worker sees the others' draws only when a round ends.

    Parameters
    ----------
    z : ndarray of shape (N,)
        Each token's topic.
    schedule : list of lists of arrays
        The result of `by_document` or `by_diagonal`.
    conditional : callable
        Takes a token and z, and gives the K probabilities of that token's topic.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (N,)
        The new assignments.
    """
    for round_ in schedule:
        merged = z.copy()
        for tokens in round_:  # these turns could all be taken at once
            private = z.copy()
            for i in tokens:
                merged[i] = private[i] = lda.draw(conditional(i, private), rng)
        z = merged
    return z


def stale_sweep(
    z: Ints,
    docs: Ints,
    words: Ints,
    alpha: Floats,
    beta: Floats,
    schedule: Schedule,
    rng: np.random.Generator,
) -> Ints:
    """Use the textbook conditional on private counts. This misses the posterior.

    Parameters
    ----------
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.
    schedule : list of lists of arrays
        The result of `by_document` or `by_diagonal`.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (N,)
        The new assignments.
    """
    given = partial(lda.conditional, docs=docs, words=words, alpha=alpha, beta=beta)
    return run_rounds(z, schedule, given, rng)


def share_posterior(z: Ints, words: Ints, n_topics: int, beta: Floats, term_block: Ints) -> Floats:
    """Return n_kb + beta_b: row k holds the parameters of pi_k's Dirichlet, given z.

    Parameters
    ----------
    z : ndarray of shape (N,)
        Each token's topic.
    words : ndarray of shape (N,)
        Each token's term.
    n_topics : int
        The number of topics, K.
    beta : ndarray of shape (V,)
        The prior on the topics.
    term_block : ndarray of shape (V,)
        Each term's block, from 0 to B - 1.

    Returns
    -------
    ndarray of shape (K, B)
    """
    table = np.zeros((n_topics, 1)) + np.bincount(term_block, weights=beta)
    np.add.at(table, (z, term_block[words]), 1)
    return table


def conditional(
    i: int,
    z: Ints,
    docs: Ints,
    words: Ints,
    alpha: Floats,
    beta: Floats,
    term_block: Ints,
    pi: Floats,
) -> Floats:
    """Return p(z_i = k | the other assignments, pi, w) for every topic k.

    Parameters
    ----------
    i : int
        The token.
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.
    term_block : ndarray of shape (V,)
        Each term's block, from 0 to B - 1.
    pi : ndarray of shape (K, B)
        Each topic's share of each block of terms.

    Returns
    -------
    ndarray of shape (K,)
    """
    d, v, b = docs[i], words[i], term_block[words[i]]
    n_dk, n_kv = lda.count_tables(z, docs, words, len(alpha), len(beta))
    n_dk[d, z[i]] -= 1
    n_kv[z[i], v] -= 1
    n_kb, beta_b = n_kv[:, term_block == b].sum(axis=1), beta[term_block == b].sum()
    weights = (n_dk[d] + alpha) * pi[:, b] * (n_kv[:, v] + beta[v]) / (n_kb + beta_b)
    return weights / weights.sum()


def sweep(
    z: Ints,
    docs: Ints,
    words: Ints,
    alpha: Floats,
    beta: Floats,
    doc_block: Ints,
    term_block: Ints,
    rng: np.random.Generator,
) -> Ints:
    """Draw the shares pi, and then every token, a diagonal at a time.

    Parameters
    ----------
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.
    doc_block, term_block : ndarray of shape (D,) and (V,)
        Each document's block and each term's.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (N,)
        The new assignments.
    """
    posterior = share_posterior(z, words, len(alpha), beta, term_block)
    pi = np.array([rng.dirichlet(row) for row in posterior])

    def given_pi(i: int, z: Ints) -> Floats:
        return conditional(i, z, docs, words, alpha, beta, term_block, pi)

    return run_rounds(z, by_diagonal(docs, words, doc_block, term_block), given_pi, rng)
