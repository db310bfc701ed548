"""The Metropolis step, and whole transition matrices of chains with few states.

Row x of a transition matrix is the distribution of the next state when the current one is x.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import null_space

from tmlib.reference.lda import Floats, Ints

Conditional = Callable[[int, Ints], Floats]


def metropolis_step[State](
    state: State,
    log_weight: Callable[[State], float],
    propose: Callable[[State, np.random.Generator], State],
    rng: np.random.Generator,
) -> State:
    """Return the next state. The proposal must be symmetric.

    Parameters
    ----------
    state : object
        The current state, of any kind.
    log_weight : callable
        Takes a state and gives its log probability, which may be wrong by a constant.
    propose : callable
        Takes a state and `rng`, and gives a candidate.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    object
    """
    candidate = propose(state, rng)
    log_ratio = log_weight(candidate) - log_weight(state)
    return candidate if rng.random() < np.exp(min(log_ratio, 0)) else state


def metropolis_matrix(weights: Floats, proposal: Floats) -> Floats:
    """Return the Metropolis-Hastings transition matrix, for positive weights.

    Parameters
    ----------
    weights : ndarray of shape (n_states,)
        The target, which need not sum to 1.
    proposal : ndarray of shape (n_states, n_states)
        Row x is the distribution of the candidate in state x.

    Returns
    -------
    ndarray of shape (n_states, n_states)
    """
    offered = weights[:, None] * proposal  # the flow from x to y if all were accepted
    matrix = np.minimum(offered, offered.T) / weights[:, None]
    return matrix + np.diag(1 - matrix.sum(axis=1))  # a refusal stays where it is


def gibbs_matrix(i: int, states: Ints, conditional: Conditional) -> Floats:
    """Return the matrix that redraws component i from `conditional(i, state)`.

    `states` lists every state, as `exact.enumerate_posterior` does.

    Parameters
    ----------
    i : int
        The component.
    states : ndarray of shape (n_states, N)
        Every state, one a row.
    conditional : callable
        Takes a component's number and a state, and gives the probabilities of its values.

    Returns
    -------
    ndarray of shape (n_states, n_states)
    """
    matrix = np.zeros((len(states), len(states)))
    for row, state in enumerate(states):
        same_elsewhere = np.delete(states == state, i, axis=1).all(axis=1)
        matrix[row, same_elsewhere] = conditional(i, state)[states[same_elsewhere, i]]
    return matrix


def sweep_matrix(states: Ints, conditional: Conditional) -> Floats:
    """Return the matrix that redraws every component, from the first to the last.

    Parameters
    ----------
    states : ndarray of shape (n_states, N)
        Every state, one a row.
    conditional : callable
        Takes a component's number and a state, and gives the probabilities of its values.

    Returns
    -------
    ndarray of shape (n_states, n_states)
    """
    matrix = np.eye(len(states))
    for i in range(states.shape[1]):
        matrix = matrix @ gibbs_matrix(i, states, conditional)
    return matrix


def stationary(matrix: Floats) -> Floats:
    """Solve pi P = pi for the one distribution that the matrix leaves unchanged.

    Parameters
    ----------
    matrix : ndarray of shape (n_states, n_states)
        A transition matrix.

    Returns
    -------
    ndarray of shape (n_states,)
    """
    solutions = null_space(matrix.T - np.eye(len(matrix)), rcond=1e-12)
    if solutions.shape[1] != 1:
        raise ValueError(f"Found {solutions.shape[1]} independent solutions, not one.")
    return solutions[:, 0] / solutions.sum()
