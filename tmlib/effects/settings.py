"""Choose the values of the covariates at which to estimate, within what the data cover."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tmlib.dirichlet import Integers
from tmlib.formats.columns import listing

GRID, COARSE_GRID = 50, 5  # values along a curve, and for any further number
MAX_SETTINGS = 10_000


def settings(
    covariates: pd.DataFrame, categories: Collection[str], at: Mapping[str, Any]
) -> tuple[pd.DataFrame, Integers]:
    """Cross the columns' values, and count the documents nearest to each combination.

    The number or date with the most values is the axis, and the other columns make groups. A group
    with no documents is left out, and so is any part of the axis beyond a group's own documents.
    """
    numbers = [name for name in covariates if name not in categories]
    axis = max(numbers, key=lambda name: covariates[name].nunique(), default=None)
    values, nearest = {}, {}
    for name, column in covariates.items():
        if name in at:
            values[name] = chosen(column, at[name], name in categories).unique().sort_values()
        else:
            most = np.inf if name in categories else GRID if name == axis else COARSE_GRID
            values[name] = _spread(column, most)
        method = None if name in categories else "nearest"
        nearest[name] = values[name].get_indexer(pd.Index(column), method=method)

    codes = pd.DataFrame(nearest)  # -1 is a category that was not chosen
    cells = codes[(codes >= 0).all(axis=1)]
    if axis is not None:
        places, line, lines = covariates[axis].reset_index(drop=True), values[axis], []
        keys = [cells[name] for name in cells if name != axis] or np.zeros(len(cells))
        groups = places[cells.index].groupby(keys)
        _check_size(groups.ngroups * len(line))
        for _, own in groups:
            is_kept = (line >= own.min()) & (line <= own.max())
            is_kept[nearest[axis][own.index]] |= axis not in at  # its ends are then moved inside
            part = codes.iloc[np.full(is_kept.sum(), own.index[0])]
            inside = pd.Series(line[is_kept]).clip(own.min(), own.max()).array
            lines.append(part.assign(**{axis: np.flatnonzero(is_kept)}).set_axis(inside))
        cells = pd.concat(lines)
        if axis in at:  # count only as far as the default grid would
            reach = (places.max() - places.min()) / (2 * GRID - 2)
            codes = codes[(places - line[nearest[axis]]).abs() <= reach]
    cells = cells.drop_duplicates().sort_values(list(values))
    _check_size(len(cells))
    sizes = codes.value_counts().reindex(pd.MultiIndex.from_frame(cells), fill_value=0)
    table = {name: cells.index if name == axis else values[name][cells[name]] for name in values}
    return pd.DataFrame(table), sizes.to_numpy()


def chosen(column: pd.Series, values: Any, is_category: bool) -> pd.Index:
    """Read a user's values as the column's own, and refuse any that lie outside it."""
    values = list(values) if pd.api.types.is_list_like(values) else [values]
    if not values:
        raise ValueError(f"at lists no value of {column.name!r}.")
    if is_category:
        levels = _spread(column, np.inf)
        places = {str(x): i for i, x in enumerate(levels)} | {x: i for i, x in enumerate(levels)}
        if unknown := [value for value in values if value not in places]:
            raise ValueError(
                f"No document has {unknown[0]!r} as its {column.name!r}. "
                f"The values are {listing([str(level) for level in levels])}."
            )
        return levels[[places[value] for value in values]]
    least, most = column.min(), column.max()
    try:
        read = pd.Index([_like(least, value) for value in values])
    except (TypeError, ValueError) as error:
        kind = "dates" if isinstance(least, pd.Timestamp) else "numbers"
        raise ValueError(f"{column.name!r} holds {kind}, unlike {listing(values)}.") from error
    if len(outside := read[~((read >= least) & (read <= most))]):
        raise ValueError(
            f"{column.name!r} runs from {least} to {most}, so the data say nothing of {outside[0]}."
        )
    return read


def _like(example: Any, value: Any) -> Any:
    if isinstance(example, pd.Timedelta):
        return pd.Timedelta(value)
    if not isinstance(example, pd.Timestamp):
        return pd.to_numeric(value)
    date = pd.Timestamp(str(value))  # so that 2008 is a year
    return date.tz_convert(example.tz) if date.tz else date.tz_localize(example.tz)


def _spread(column: pd.Series, most: float) -> pd.Index:
    """Give a column's values in order or, if they are too many, an even grid from end to end."""
    values = pd.Index(column.unique()).sort_values()
    if len(values) <= most:
        return values
    if isinstance(values, pd.TimedeltaIndex):
        return pd.timedelta_range(values[0], values[-1], int(most))
    if isinstance(values, pd.DatetimeIndex):
        grid = pd.date_range(values[0], values[-1], int(most))
        return grid.normalize().unique() if values.is_normalized else grid
    grid = np.linspace(values[0], values[-1], int(most))
    return pd.Index(grid.round().astype(values.dtype.type) if values.dtype.kind in "iu" else grid)


def _check_size(n_settings: int) -> None:
    if not n_settings:
        raise ValueError("No documents lie at these values together.")
    if n_settings > MAX_SETTINGS:
        raise ValueError(
            f"These columns make {n_settings:,} combinations, and the limit is {MAX_SETTINGS:,}. "
            "Choose some of their values with at."
        )
