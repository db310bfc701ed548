"""Exact posteriors of tiny models, found by listing every assignment."""

import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

MAX_STATES = 1_000_000


def count_states(n_tokens: int, n_topics: int) -> int:
    """Return the number of assignments, refusing more than `MAX_STATES`.

    Parameters
    ----------
    n_tokens, n_topics : int
        N and K.

    Returns
    -------
    int
    """
    if n_tokens < 1 or n_topics < 1:
        raise ValueError(f"n_tokens and n_topics must be positive; got {n_tokens} and {n_topics}.")
    # Compare logarithms: for a real corpus the power itself has millions of digits.
    if n_tokens * math.log10(n_topics) > math.log10(MAX_STATES):
        raise ValueError(
            f"{n_tokens} tokens and {n_topics} topics make {n_topics}^{n_tokens} states, "
            f"too many to enumerate: the limit is {MAX_STATES:,}."
        )
    return n_topics**n_tokens


def enumerate_posterior(
    log_joint: Callable[[NDArray[np.integer]], float], n_tokens: int, n_topics: int
) -> tuple[NDArray[np.integer], NDArray[np.floating]]:
    """Return every assignment z, one a row in `itertools.product` order, and its probability.

    `log_joint` takes z alone, and may be wrong by a constant.

    Parameters
    ----------
    log_joint : callable
        Takes the N assignments and gives a float.
    n_tokens, n_topics : int
        N and K.

    Returns
    -------
    states : ndarray of shape (K**N, N)
    probabilities : ndarray of shape (K**N,)

    Examples
    --------
    >>> from tmlib.reference.exact import enumerate_posterior
    >>> states, probabilities = enumerate_posterior(lambda z: z.sum(), n_tokens=2, n_topics=2)
    >>> states.tolist()
    [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> probabilities.round(2)
    array([0.07, 0.2 , 0.2 , 0.53])
    """
    count_states(n_tokens, n_topics)
    states = np.array(list(itertools.product(range(n_topics), repeat=n_tokens)))
    return states, softmax([log_joint(z) for z in states])


def count_visits(samples: ArrayLike, n_topics: int) -> NDArray[np.integer]:
    """Count how often each state is a row of `samples`, in the order of `enumerate_posterior`.

    Parameters
    ----------
    samples : array-like of shape (n_samples, N)
        The assignments that a chain visited.
    n_topics : int
        The number of topics, K.

    Returns
    -------
    ndarray of shape (K**N,)
    """
    samples = np.asarray(samples)
    n_tokens = samples.shape[1]
    n_states = count_states(n_tokens, n_topics)
    positions = np.ravel_multi_index(tuple(samples.T), (n_topics,) * n_tokens)
    return np.bincount(positions, minlength=n_states)
