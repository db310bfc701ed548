"""Check a sampler by the distribution of its draws, whatever random numbers it uses.

Every test is exact and is made on independent draws. So a right sampler fails a check with
probability at most `level`, one in a million, whatever the data and the number of draws.
"""

import itertools
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from tmlib.classroom.values import as_numbers

LEVEL = 1e-6


def check_draws(
    draws: object,
    states: ArrayLike,
    probabilities: ArrayLike,
    what: str,
    *,
    mistakes: Mapping[str, ArrayLike] | None = None,
    hint: str = "",
    level: float = LEVEL,
) -> None:
    """Check that independent draws take each of `states` with its probability.

    Parameters
    ----------
    draws : array-like of shape (n_draws,) or (n_draws, N)
        The student's draws.
    states : array-like of shape (n_states,) or (n_states, N)
        The possible values. Each is a number or a row of numbers.
    probabilities : array-like of shape (n_states,)
        The right probability of each.
    what : str
        The answer's name, with which a message begins.
    mistakes : dict, optional
        From a hint to the probabilities that its mistake gives.
    hint : str
        What to say of any other failure.
    level : float
        The greatest probability with which a right sampler fails.

    Raises
    ------
    AssertionError
        If the draws have another shape or distribution.
    """
    states, numbers = np.asarray(states), as_numbers(draws, what)
    if numbers.ndim == 0 or numbers.shape[1:] != states.shape[1:] or len(numbers) == 0:
        raise AssertionError(f"{what}: each draw should have shape {states.shape[1:]}.")
    rows = states.reshape(len(states), -1)
    position = {tuple(row): index for index, row in enumerate(rows.tolist())}
    visits = np.zeros(len(rows))
    for draw in numbers.reshape(len(numbers), -1).tolist():
        if tuple(draw) not in position:
            raise AssertionError(f"{what}: {draw} is not a possible value. {hint}".strip())
        visits[position[tuple(draw)]] += 1

    if _p_value(visits, rows, probabilities) > level:
        return
    fits = {text: _p_value(visits, rows, wrong) for text, wrong in (mistakes or {}).items()}
    if fits and max(fits.values()) > level:
        hint = max(fits, key=fits.__getitem__)
    raise AssertionError(f"{what}: the draws have the wrong distribution. {hint}".strip())


def check_continuous(
    draws: object, cdf: Callable, what: str, *, hint: str = "", level: float = LEVEL
) -> None:
    """Check independent real numbers against a distribution function (Kolmogorov-Smirnov).

    Parameters
    ----------
    draws : array-like of shape (n_draws,)
        The student's draws.
    cdf : callable
        The right distribution function, which takes an array.
    what : str
        The answer's name, with which a message begins.
    hint : str
        What to say of a failure.
    level : float
        The greatest probability with which a right sampler fails.

    Raises
    ------
    AssertionError
        If the draws have another shape or distribution.
    """
    numbers = as_numbers(draws, what)
    if numbers.ndim != 1 or numbers.size == 0:
        raise AssertionError(f"{what}: each draw should be one number.")
    if not stats.ks_1samp(numbers, cdf, method="exact").pvalue > level:
        raise AssertionError(f"{what}: the draws have the wrong distribution. {hint}".strip())


def check_invariant(
    step: Callable[[NDArray, np.random.Generator], object],
    states: ArrayLike,
    probabilities: ArrayLike,
    rng: np.random.Generator,
    what: str,
    *,
    n_chains: int = 2000,
    n_steps: int = 1,
    mistakes: Mapping[str, ArrayLike] | None = None,
    hint: str = "",
    level: float = LEVEL,
) -> None:
    """Check that `step(state, rng)` moves, and leaves a distribution over rows as it is.

    Each chain starts from its own exact draw, so after any number of right steps the chains are
    still independent exact draws, however slowly they mix.

    Every entry of the state must change in some chain. If each does so with probability 2% or more,
    2,000 chains add under 1e-17 an entry to the rate of false failures.

    Parameters
    ----------
    step : callable
        It may return the new state, or change its argument and return None.
    states : array-like of shape (n_states, N)
        The possible states.
    probabilities : array-like of shape (n_states,)
        The right probability of each.
    rng : Generator
        The source of random numbers.
    what : str
        The answer's name, with which a message begins.
    n_chains, n_steps : int
        The number of chains, and the steps in each.
    mistakes : dict, optional
        From a hint to the probabilities that its mistake gives.
    hint : str
        What to say of any other failure.
    level : float
        The greatest probability with which a right sampler fails.

    Raises
    ------
    AssertionError
        If the distribution changes, or an entry never does.
    """
    states = np.asarray(states)
    starts = states[rng.choice(len(states), size=n_chains, p=np.asarray(probabilities))]
    ends = []
    for start in starts:
        state = start.copy()
        for _ in range(n_steps):
            result = step(state, rng)
            if result is not None:
                state = np.array(result)
        ends.append(state)
    check_draws(ends, states, probabilities, what, mistakes=mistakes, hint=hint, level=level)
    stuck = np.flatnonzero((starts == ends).all(axis=0))
    if stuck.size:
        raise AssertionError(
            f"{what}: entry {stuck[0]} of the state never changes. "
            "Is every entry visited, and is its new value stored?"
        )


def _p_value(visits: NDArray, rows: NDArray, probabilities: ArrayLike) -> float:
    """Test the count of each state, and of each value of each entry and pair of entries.

    Each count is binomial. Multiplying the smallest tail by the number of tails (Bonferroni)
    gives a valid p-value, however the counts depend on one another.
    """
    entries = range(rows.shape[1])
    views = {tuple(entries), *zip(entries), *itertools.combinations(entries, 2)}
    events = [np.unique(rows[:, view], axis=0, return_inverse=True)[1].ravel() for view in views]
    counts = np.concatenate([np.bincount(event, visits) for event in events])
    chances = np.concatenate(
        [np.bincount(event, np.asarray(probabilities)) for event in events]
    ).clip(0, 1)
    n = visits.sum()
    tails = np.r_[stats.binom.cdf(counts, n, chances), stats.binom.sf(counts - 1, n, chances)]
    return tails.min() * tails.size
