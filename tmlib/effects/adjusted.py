"""Tidy tables of prevalence, and of its contrasts, with the other covariates as observed."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tmlib import checks
from tmlib.dirichlet import Floats
from tmlib.effects.regression import MeanRegression
from tmlib.effects.settings import chosen, settings
from tmlib.prevalence import COLUMNS


def adjusted_prevalence(
    regression: MeanRegression,
    by: pd.DataFrame,
    categories: Collection[str],
    level: float = 0.9,
    at: Any = None,
) -> pd.DataFrame:
    """Make the table that `LDA.prevalence` describes for columns of a formula.

    Parameters
    ----------
    regression : MeanRegression
        The fitted regression.
    by : DataFrame of D rows
        The columns to vary.
    categories : collection of str
        The names of the columns that are not numbers or dates.
    level : float
        The share of such intervals that should cover the truth.
    at : list or dict, optional
        The first column's values, or a dict from names to values.

    Returns
    -------
    DataFrame
        A row for each topic and combination of values, with `estimate`, `low`, `high` and `n_docs`.
    """
    values, sizes = settings(by, categories, _by_name(at, list(by)))
    table = _tidy(values, regression.means(values.to_dict("records"), checks.level(level)))
    return table.assign(n_docs=np.resize(sizes, len(table)))


def contrast(
    regression: MeanRegression,
    columns: pd.DataFrame,
    categories: Collection[str],
    a: Any,
    b: Any,
    level: float = 0.9,
    at: Any = None,
) -> pd.DataFrame:
    """Make the table that `LDA.contrast` describes.

    Parameters
    ----------
    regression : MeanRegression
        The fitted regression.
    columns : DataFrame of D rows
        The column to contrast, and then any within whose values it is contrasted.
    categories : collection of str
        The names of the columns that are not numbers or dates.
    a, b : scalar
        Two values of the first column.
    level : float
        The share of such intervals that should cover the truth.
    at : list or dict, optional
        The second column's values, or a dict from names to values.

    Returns
    -------
    DataFrame
        A row for each topic and combination of values, with `estimate`, `low` and `high`.
    """
    name, *by = columns
    if np.ndim(a) or np.ndim(b):
        raise ValueError(f"a and b must each be one value of {name!r}.")
    a, b = chosen(columns[name], [a, b], name in categories)
    cells, _ = settings(columns, categories, _by_name(at, by) | {name: [a, b]})
    first, second = (cells.loc[cells[name] == value, by] for value in (a, b))
    shared = first.merge(second) if by else first
    if not len(shared):
        raise ValueError(f"The documents at {a} and those at {b} do not overlap in {by}.")
    bases, changed = (shared.assign(**{name: value}).to_dict("records") for value in (a, b))
    return _tidy(shared, regression.means(changed, checks.level(level), bases))


def _by_name(at: Any, names: list[str]) -> dict[str, Any]:
    if at is None:
        return {}
    if not names:
        raise ValueError("at chooses values of the columns in by, and there are none.")
    at = dict(at) if isinstance(at, Mapping) else {names[0]: at}
    if unknown := [name for name in at if name not in names]:
        raise ValueError(f"at names {unknown[0]!r}, which is not in by, {names}.")
    return at


def _tidy(values: pd.DataFrame, means: Floats) -> pd.DataFrame:
    """Lay out estimates and their ends, 3 x K x n, with a row for each topic and row of values."""
    topic, row = np.indices(means.shape[1:]).reshape(2, -1)
    table = values.iloc[row].reset_index(drop=True)
    table = table.rename(columns={name: f"{name}_" for name in COLUMNS})
    table.insert(0, "topic", topic)
    return table.assign(**dict(zip(COLUMNS[1:4], means.reshape(3, -1), strict=True)))
