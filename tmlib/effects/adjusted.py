"""Tidy tables of prevalence, and of its contrasts, with the other covariates as observed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tmlib import checks
from tmlib.dirichlet import Floats
from tmlib.effects.overlap import Mask, overlap
from tmlib.effects.regression import MeanRegression
from tmlib.effects.settings import chosen, settings
from tmlib.prevalence import COLUMNS


@dataclass
class Adjusted:
    """Make the tables that `LDA.prevalence` and `LDA.contrast` describe for a formula."""

    regression: MeanRegression
    names: list[str]  # the columns to vary
    categories: Collection[str]  # the covariates that are not numbers or dates
    interactions: Collection[Collection[str]] = ()  # the covariates in each term

    def prevalence(self, level: float = 0.9, at: Any = None) -> pd.DataFrame:
        """Give a row for each topic and combination of values."""
        columns = self.regression.covariates[self.names]
        values, sizes = settings(columns, self.categories, _by_name(at, self.names))
        rows, among = self._overlap(values)
        means = self.regression.means(
            values[rows].to_dict("records"), checks.level(level), among=among
        )
        table = _tidy(values[rows], means)
        return table.assign(n_docs=np.resize(sizes[rows], len(table)))

    def contrast(self, a: Any, b: Any, level: float = 0.9, at: Any = None) -> pd.DataFrame:
        """Contrast two values of the first column, at each combination of any others."""
        (name, *by), columns = self.names, self.regression.covariates[self.names]
        if np.ndim(a) or np.ndim(b):
            raise ValueError(f"a and b must each be one value of {name!r}.")
        a, b = chosen(columns[name], [a, b], name in self.categories)
        values, _ = settings(columns, self.categories, _by_name(at, by) | {name: [a, b]})
        rows, among = self._overlap(values)
        first, second = (values.loc[rows & (values[name] == value), by] for value in (a, b))
        shared = first.merge(second) if by else first[: len(second)]
        if not len(shared):
            raise ValueError(
                f"The groups of documents do not overlap enough to compare {name!r} at {a} and {b}."
            )
        bases, changed = (shared.assign(**{name: value}).to_dict("records") for value in (a, b))
        return _tidy(shared, self.regression.means(changed, checks.level(level), bases, among))

    def _overlap(self, values: pd.DataFrame) -> tuple[Mask, Mask]:
        return overlap(self.regression.covariates, self.categories, self.interactions, values)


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
