"""Learn the Dirichlet priors from count tables, by Minka's (2000) fixed-point iteration.

Each value has a weak Gamma(SHAPE, RATE) hyperprior, and the result is the posterior mode. Without
it, a corpus of a few documents can drive a value to zero or to infinity.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma

from tmlib.dirichlet import Floats
from tmlib.kernels.histograms import Tally, tally

__all__ = ["learn_alpha", "learn_beta"]

SHAPE, RATE = 1.1, 1.0
TOLERANCE, MAX_STEPS = 1e-6, 10_000
LEARN_STEPS = 20  # that a chain takes each time it updates a prior


def learn_alpha(n_dk: NDArray[Any], alpha: Floats, max_steps: int = MAX_STEPS) -> Floats:
    """Find the likeliest alpha, with a value for each topic.

    Parameters
    ----------
    n_dk : ndarray of int of shape (D, K)
        Each document's tokens in each topic.
    alpha : ndarray of shape (K,)
        The positive values to start from.
    max_steps : int
        The most updates to make. They end sooner once no value moves by a millionth of itself.

    Returns
    -------
    ndarray of shape (K,)
        The values reached.
    """
    n_dk = _as_counts("n_dk", n_dk)
    return climb(tally(n_dk), tally(n_dk.sum(axis=1, keepdims=True)), alpha, 1, max_steps)


def learn_beta(n_kv: NDArray[Any], beta: float, max_steps: int = MAX_STEPS) -> float:
    """Find the likeliest symmetric beta.

    Parameters
    ----------
    n_kv : ndarray of int of shape (K, V)
        Each topic's tokens of each term.
    beta : float
        The positive value to start from.
    max_steps : int
        As in `learn_alpha`.

    Returns
    -------
    float
        The value reached, for each term and not as a total.
    """
    n_kv = _as_counts("n_kv", n_kv)
    counts, totals = tally(n_kv.reshape(-1, 1)), tally(n_kv.sum(axis=1, keepdims=True))
    return float(climb(counts, totals, np.array([beta]), n_kv.shape[1], max_steps)[0])


def climb(entries: Tally, row_totals: Tally, prior: Floats, n_tied: int, max_steps: int) -> Floats:
    """Iterate the update; each value of `prior` is shared by `n_tied` components."""
    _, totals, total_frequencies = row_totals
    for _ in range(max_steps):
        mass = n_tied * prior.sum()
        cost = n_tied * np.sum(total_frequencies * (digamma(totals + mass) - digamma(mass)))
        previous, prior = prior, step(prior, entries, cost)
        if np.abs(prior / previous - 1).max() < TOLERANCE:
            break
    return prior


def step(prior: Floats, entries: Tally, cost: Any) -> Floats:
    """Make one update. `cost` is its denominator, which comes from the rows' totals."""
    return (prior * entries.slope(prior) + SHAPE - 1) / (cost + RATE)


def _as_counts(name: str, table: Any) -> NDArray[Any]:
    table = np.asarray(table)
    is_counts = table.ndim == 2 and table.dtype.kind in "biu" and table.min(initial=0) >= 0
    if not is_counts or table.sum(axis=1, dtype=float).max(initial=0) >= 2**31:
        raise ValueError(f"{name} must be a table of counts, with under 2**31 in each row.")
    return table
