"""Corpora drawn from the hierarchical Dirichlet process, with no truncation."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tmlib import checks, dirichlet
from tmlib.arrays.limits import MEMORY, check_limits
from tmlib.corpus import Corpus
from tmlib.synthetic.documents import (
    Lengths,
    RandomState,
    Simulation,
    draw_dirichlet,
    draw_lengths,
    draw_tokens,
)

BYTES_PER_ENTRY = 32  # of theta and phi, while they are drawn


def hdp(
    n_docs: int = 1000,
    n_terms: int = 1000,
    doc_length: ArrayLike = 100,
    alpha_0: float = 1.0,
    gamma: float = 3.0,
    beta: ArrayLike = 0.01,
    random_state: RandomState = 0,
    *,
    lengths: Lengths = "fixed",
) -> Simulation:
    """Simulate a corpus from the hierarchical Dirichlet process, by the restaurant franchise.

    Parameters
    ----------
    n_docs : int
        The number of documents, D.
    n_terms : int
        The number of terms, V.
    doc_length : float or array-like of shape (D,)
        The length of each document, or its mean length if `lengths="poisson"`.
    alpha_0, gamma : float
        The documents' concentration and the corpus's.
    beta : float or array-like of shape (V,)
        The Dirichlet prior from which the topics are drawn, per component.
    random_state : int, Generator or None
        The seed. With None, every call gives a new result.
    lengths : "fixed" or "poisson"
        Poisson lengths can be zero, and an empty document keeps its row.

    Returns
    -------
    Simulation
        It holds the topics that some token took, in order of first appearance, and `doc_topic` is
        theta rescaled to sum to 1 over those.
    """
    rng = np.random.default_rng(random_state)
    doc_lengths = draw_lengths(n_docs, doc_length, lengths, rng)
    checks.sizes(n_terms=n_terms)
    check_limits(terms=n_terms)
    alpha_0, gamma = checks.number("alpha_0", alpha_0), checks.number("gamma", gamma)
    if not doc_lengths.any():
        raise ValueError("doc_length gives no tokens, and so no topics")

    table_of_token = _seat(doc_lengths, alpha_0, rng)
    topic_of_table = _seat(table_of_token.max(keepdims=True) + 1, gamma, rng)
    m_k = np.bincount(topic_of_table)
    if BYTES_PER_ENTRY * m_k.size * (int(n_docs) + int(n_terms)) > MEMORY:
        raise ValueError(f"{m_k.size:,} topics were drawn, too many for the memory: lower gamma")
    cells = np.repeat(np.arange(n_docs), doc_lengths) * m_k.size + topic_of_table[table_of_token]
    n_dk = np.bincount(cells, minlength=n_docs * m_k.size).reshape(n_docs, -1)

    pi = rng.dirichlet(np.append(m_k, gamma))[:-1]  # pi and theta, given the seating
    log_weights = dirichlet.sample_log(n_dk + alpha_0 * pi, rng)
    phi = draw_dirichlet("beta", beta, (m_k.size, n_terms), rng)
    words, assignments = draw_tokens(n_dk, phi, rng)
    corpus = Corpus(words, np.append(0, np.cumsum(doc_lengths)), n_terms)
    return Simulation(corpus, phi, np.exp(log_weights), assignments)


def _seat(
    customers: NDArray[np.int64], concentration: float, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Fill one Chinese restaurant after another, and give each customer's table."""
    everyone = np.arange(customers.sum())
    first = np.repeat(np.cumsum(customers) - customers, customers)
    # Joining a table in proportion to its size is following an earlier customer at random.
    choice = rng.random(everyone.size) * (everyone - first + concentration)
    leader = np.minimum(first + choice.astype(np.int64), everyone)
    table_numbers = np.cumsum(leader == everyone) - 1
    while (leader != leader[leader]).any():
        leader = leader[leader]
    return table_numbers[leader]
