"""The Dirichlet process mixture and the hierarchical Dirichlet process, by direct assignment.

The K topics in use are numbered from 0, and the numbers mean nothing: z stands for a partition.
Where a vector has K + 1 entries, the last is for all the topics not in use.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln, logsumexp

from tmlib.reference import lda, mixture
from tmlib.reference.exact import count_states
from tmlib.reference.lda import Floats, Ints, draw


class State(NamedTuple):
    """What the sampler draws.

    Attributes
    ----------
    z : ndarray of shape (N,)
        Each token's topic.
    pi : ndarray of shape (K + 1,)
        The corpus's weights.
    alpha_0, gamma : float
        The documents' concentration and the corpus's.
    """

    z: Ints
    pi: Floats
    alpha_0: float
    gamma: float


def relabel(z: Ints) -> Ints:
    """Number the topics in order of first appearance, so that equal partitions look equal.

    Parameters
    ----------
    z : ndarray of shape (N,)
        Each token's topic.

    Returns
    -------
    ndarray of shape (N,)
    """
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(k, len(numbers)) for k in z], dtype=int)


def partitions(n: int) -> Ints:
    """List every partition of up to seven things, one a row, numbered as by `relabel`.

    Parameters
    ----------
    n : int
        The number of things.

    Returns
    -------
    ndarray of shape (n_partitions, n)
    """
    count_states(n, n)
    rows = [[0]]
    for _ in range(n - 1):
        rows = [[*row, k] for row in rows for k in range(max(row) + 2)]
    return np.array(rows)


def restaurant(n: int, gamma: float, rng: Generator) -> Ints:
    """Seat n customers by the Chinese restaurant process, and return their tables.

    Parameters
    ----------
    n : int
        The number of customers.
    gamma : float
        The concentration over topics.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (n,)
    """
    tables = np.zeros(n, dtype=int)
    for i in range(n):
        tables[i] = draw(np.append(np.bincount(tables[:i]), gamma), rng)
    return tables


def log_p_partition(sizes: Ints, gamma: float) -> float:
    """Return the log probability that the restaurant gives one partition, of these sizes.

    Parameters
    ----------
    sizes : ndarray of shape (K,)
        The customers at each table.
    gamma : float
        The concentration over topics.

    Returns
    -------
    float
    """
    above = len(sizes) * np.log(gamma) + gammaln(sizes).sum()
    return float(above + gammaln(gamma) - gammaln(gamma + sizes.sum()))


def break_stick(gamma: float, rng: Generator) -> Floats:
    """Draw a Dirichlet process's weights, until less than 1e-12 is left for the last.

    Parameters
    ----------
    gamma : float
        The concentration over topics.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (n_pieces,)
    """
    weights, rest = [], 1.0
    while rest > 1e-12:
        weights.append(rest * rng.beta(1, gamma))
        rest -= weights[-1]
    return np.append(weights, rest)


def mixture_sweep(z: Ints, counts: Ints, gamma: float, beta: Floats, rng: Generator) -> Ints:
    """Redraw each document's topic in a Dirichlet process mixture of unigrams.

    Parameters
    ----------
    z : ndarray of shape (D,)
        Each document's topic.
    counts : ndarray of shape (D, V)
        Each document's count of each term.
    gamma : float
        The concentration over topics.
    beta : ndarray of shape (V,)
        The prior on the topics.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (D,)
        The new assignments.
    """
    for d, document in enumerate(counts):
        others = relabel(np.delete(z, d))  # a topic that d had to itself is gone
        n_topics = len(set(others))
        d_k, n_kv = mixture.count_tables(others, np.delete(counts, d, 0), n_topics + 1)
        alpha = np.append(np.zeros(n_topics), gamma)
        k = draw(mixture.topic_probabilities(document, d_k, n_kv, alpha, beta), rng)
        z = np.insert(others, d, k)
    return z


def stirling(n: int) -> Floats:
    """Return s(n, 0) to s(n, n), the coefficients of x (x + 1) ... (x + n - 1).

    Parameters
    ----------
    n : int
        The number of customers.

    Returns
    -------
    ndarray of shape (n + 1,)
    """
    return np.atleast_1d(np.poly(-np.arange(n)))[::-1]


def log_p_topics(n_dk: Ints, alpha_0: float, gamma: float) -> float:
    """Return log p(z), by summing over every possible number of tables in every cell.

    Parameters
    ----------
    n_dk : ndarray of shape (D, K)
        The counts of tokens by document and topic.
    alpha_0, gamma : float
        The documents' concentration and the corpus's.

    Returns
    -------
    float
    """
    n, topic = n_dk[n_dk > 0], np.nonzero(n_dk)[1]
    ways = [stirling(count) for count in n]
    terms = [
        sum(np.log(s[tables] * alpha_0**tables) for s, tables in zip(ways, m, strict=True))
        + log_p_partition(np.bincount(topic, m).astype(int), gamma)
        for m in itertools.product(*(range(1, count + 1) for count in n))
    ]
    below = gammaln(alpha_0 + n_dk.sum(axis=1)) - gammaln(alpha_0)
    return float(logsumexp(terms) - below.sum())


def log_joint(
    z: Ints, docs: Ints, words: Ints, alpha_0: float, gamma: float, beta: Floats
) -> float:
    """Return log p(w, z) for a tiny corpus, with pi, theta and phi integrated out.

    Parameters
    ----------
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    alpha_0, gamma : float
        The documents' concentration and the corpus's.
    beta : ndarray of shape (V,)
        The prior on the topics.

    Returns
    -------
    float
    """
    n_dk, n_kv = lda.count_tables(z, docs, words, z.max() + 1, len(beta))
    return lda.log_p_words(n_kv, beta) + log_p_topics(n_dk, alpha_0, gamma)


def conditional(i: int, state: State, docs: Ints, words: Ints, beta: Floats) -> Floats:
    """Return token i's probability of each topic in use and, last, of a new one.

    Parameters
    ----------
    i : int
        The token.
    state : State
        The assignments, weights and concentrations.
    docs, words : ndarray of shape (N,)
        Each token's document and term.
    beta : ndarray of shape (V,)
        The prior on the topics.

    Returns
    -------
    ndarray of shape (K + 1,)
    """
    return lda.conditional(i, state.z, docs, words, state.alpha_0 * state.pi, beta)


def resample_tokens(state: State, docs: Ints, words: Ints, beta: Floats, rng: Generator) -> State:
    """Redraw each token's topic in turn. Topics die and are born on the way.

    Parameters
    ----------
    state : State
        The assignments, weights and concentrations.
    docs, words : ndarray of shape (N,)
        Each token's document and term.
    beta : ndarray of shape (V,)
        The prior on the topics.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    State
    """
    z, pi = state.z.copy(), state.pi.copy()
    for i in range(len(z)):
        if np.sum(z == z[i]) == 1:  # its topic dies, and the weight returns to the stick
            pi[-1] += pi[z[i]]
            pi, z = np.delete(pi, z[i]), z - (z > z[i])
            z[i] = len(pi) - 1
        z[i] = draw(conditional(i, state._replace(z=z, pi=pi), docs, words, beta), rng)
        if z[i] == len(pi) - 1:  # a topic is born, and breaks its weight off the stick
            share = rng.beta(1, state.gamma)
            pi = np.append(pi[:-1], pi[-1] * np.array([share, 1 - share]))
    return state._replace(z=z, pi=pi)


def draw_tables(n_dk: Ints, alpha: Floats, rng: Generator) -> Ints:
    """Draw m_dk, the number of tables at which each document's tokens of each topic sit.

    Parameters
    ----------
    n_dk : ndarray of shape (D, K)
        The counts of tokens by document and topic.
    alpha : ndarray of shape (K,)
        The documents' concentration times the weights. Any further entry is ignored.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (D, K)
    """
    m_dk = np.zeros_like(n_dk)
    for (d, k), n in np.ndenumerate(n_dk):
        m_dk[d, k] = np.sum(rng.random(n) < alpha[k] / (alpha[k] + np.arange(n)))
    return m_dk


def draw_concentration(
    old: float, n_tables: int, customers: Ints, prior: tuple[float, float], rng: Generator
) -> float:
    """Update the concentration of some restaurants, under a Gamma(shape, rate) prior.

    Parameters
    ----------
    old : float
        The current concentration.
    n_tables : int
        The tables in all the restaurants together.
    customers : ndarray of shape (n_restaurants,)
        The customers in each.
    prior : tuple of float
        The shape and the rate.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    float
    """
    shape, rate = prior
    n = customers[customers > 0]
    x = rng.beta(old + 1, n)
    y = rng.random(len(n)) < n / (old + n)
    return rng.gamma(shape + n_tables - y.sum(), 1 / (rate - np.log(x).sum()))


def sweep(
    state: State,
    docs: Ints,
    words: Ints,
    beta: Floats,
    rng: Generator,
    prior: tuple[float, float] | None = None,
) -> State:
    """Redraw z, the tables, the concentrations if they have a prior, and last pi.

    Parameters
    ----------
    state : State
        The assignments, weights and concentrations.
    docs, words : ndarray of shape (N,)
        Each token's document and term.
    beta : ndarray of shape (V,)
        The prior on the topics.
    rng : Generator
        The source of random numbers.
    prior : tuple of float, optional
        The shape and rate of both concentrations' Gamma prior. Without it they are fixed.

    Returns
    -------
    State
    """
    z, pi, alpha_0, gamma = resample_tokens(state, docs, words, beta, rng)
    n_dk, _ = lda.count_tables(z, docs, words, len(pi) - 1, len(beta))
    m_k = draw_tables(n_dk, alpha_0 * pi, rng).sum(axis=0)
    if prior is not None:
        alpha_0 = draw_concentration(alpha_0, int(m_k.sum()), n_dk.sum(axis=1), prior, rng)
        gamma = draw_concentration(gamma, len(m_k), m_k.sum(keepdims=True), prior, rng)
    return State(z, rng.dirichlet(np.append(m_k, gamma)), alpha_0, gamma)


def draw_prior(docs: Ints, alpha_0: float, gamma: float, rng: Generator) -> State:
    """Draw a state from the model's definition: a stick, and an urn for each document.

    Parameters
    ----------
    docs : ndarray of shape (N,)
        Each token's document.
    alpha_0, gamma : float
        The documents' concentration and the corpus's.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    State
    """
    weights, topics = break_stick(gamma, rng), np.zeros_like(docs)
    for i, d in enumerate(docs):
        earlier = np.bincount(topics[:i][docs[:i] == d], minlength=len(weights))
        topics[i] = draw(earlier + alpha_0 * weights, rng)
    used, z = np.unique(topics, return_inverse=True)
    return State(z, np.append(weights[used], np.delete(weights, used).sum()), alpha_0, gamma)


def draw_words(z: Ints, beta: Floats, rng: Generator) -> Ints:
    """Draw topics from their prior, and each token's term from its topic.

    Parameters
    ----------
    z : ndarray of shape (N,)
        Each token's topic.
    beta : ndarray of shape (V,)
        The prior on the topics.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (N,)
    """
    phi = rng.dirichlet(beta, z.max() + 1)
    return np.array([draw(phi[k], rng) for k in z])
