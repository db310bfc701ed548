"""The joint-distribution test of Geweke (2004), for any model and any sampler.

A model is two functions, `draw_prior(rng)` for a state and `draw_data(state, rng)` for data. The
sampler is `transition(state, data, rng)`, which returns the next state. `statistics(state, data)`
returns a dict of named numbers, each of which must have a finite variance under the model.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

DrawPrior = Callable[[np.random.Generator], Any]
DrawData = Callable[[Any, np.random.Generator], Any]
Transition = Callable[[Any, Any, np.random.Generator], Any]
Statistics = Callable[[Any, Any], Mapping[str, float]]

MIN_CHAINS = 30  # with fewer, the standard errors are themselves too uncertain


def simulate(
    draw_prior: DrawPrior,
    draw_data: DrawData,
    transition: Transition,
    statistics: Statistics,
    rng: np.random.Generator,
    n_chains: int,
    n_steps: int,
) -> pd.DataFrame:
    """Return the statistics after every step of every chain, indexed by chain.

    Parameters
    ----------
    draw_prior, draw_data, transition, statistics : callable
        The model, the sampler and what to measure, as `tmlib.reference.geweke` describes them.
    rng : Generator
        The source of random numbers.
    n_chains, n_steps : int
        The number of independent chains, and the steps in each.

    Returns
    -------
    DataFrame of shape (n_chains * n_steps, n_statistics)
    """
    rows = []
    for _ in range(n_chains):
        state = draw_prior(rng)  # an exact start, so there is no burn-in
        for _ in range(n_steps):
            data = draw_data(state, rng)
            state = transition(state, data, rng)
            rows.append(dict(statistics(state, data)))
    return pd.DataFrame(rows, index=np.repeat(range(n_chains), n_steps), dtype=float)


def compare(forward: pd.DataFrame, chains: pd.DataFrame) -> pd.DataFrame:
    """Compare the means of two simulations, taking each chain as one observation.

    Parameters
    ----------
    forward, chains : DataFrame
        Two results of `simulate`, with the same statistics.

    Returns
    -------
    DataFrame of shape (n_statistics, 4)
        The columns are `forward`, `chain`, `error` and `z`, as in `joint_test`.
    """
    first, second = (table.groupby(level=0).mean() for table in (forward, chains))
    error = np.hypot(first.sem(), second.sem())
    table = pd.DataFrame({"forward": first.mean(), "chain": second.mean()})
    return table.assign(error=error, z=(table["chain"] - table["forward"]) / error)


def joint_test(
    draw_prior: DrawPrior,
    draw_data: DrawData,
    transition: Transition,
    statistics: Statistics,
    rng: np.random.Generator,
    *,
    n_chains: int = 200,
    n_steps: int = 20,
) -> pd.DataFrame:
    """Test whether `transition` leaves the model's posterior unchanged.

    Return a row for each statistic: its mean over `n_chains * n_steps` `forward` draws, its mean
    along the `chain`s, the standard `error` of the difference, and the `z` score. For a right
    sampler each score is roughly standard normal, however slowly it mixes; beyond 4 is a failure.
    A sampler that never moves passes, so test separately that it does.

    Parameters
    ----------
    draw_prior, draw_data, transition, statistics : callable
        The model, the sampler and what to measure, as `tmlib.reference.geweke` describes them.
    rng : Generator
        The source of random numbers.
    n_chains, n_steps : int
        The number of independent chains, and the steps in each.

    Returns
    -------
    DataFrame of shape (n_statistics, 4)
    """
    if n_chains < MIN_CHAINS or n_steps < 1:
        raise ValueError(
            f"The test needs n_chains >= {MIN_CHAINS} and n_steps >= 1; "
            f"got {n_chains} and {n_steps}."
        )

    def stay(state: Any, data: Any, rng: np.random.Generator) -> Any:
        return state

    forward = simulate(draw_prior, draw_data, stay, statistics, rng, n_chains * n_steps, 1)
    chains = simulate(draw_prior, draw_data, transition, statistics, rng, n_chains, n_steps)
    # Either fault would end as a NaN, which pandas skips and no threshold rejects.
    both = pd.concat([forward, chains])
    if both.empty:
        raise ValueError("statistics returned nothing to compare.")
    for name, values in both.items():
        if not np.isfinite(values).all():
            raise ValueError(f"The statistic {name!r} is not always finite.")
        if values.nunique() == 1:
            raise ValueError(f"The statistic {name!r} never varies, so it tests nothing.")
    return compare(forward, chains)
