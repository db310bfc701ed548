"""Read a table's cells as a user means them: as numbers, dates or categories."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmlib import formats, formulas
from tmlib.cli import responses
from tmlib.formats.columns import MISSING, are_versions
from tmlib.formats.dates import column_as_dates, column_as_times
from tmlib.formats.files import naming
from tmlib.report.groups import as_text

_COMPARISONS = "Lt", "LtE", "Gt", "GtE", "Eq", "NotEq"
_QUOTED = r"""`[^`]*`|"[^"]*"|'[^']*'"""


def with_backticks(formula: str, names: Iterable[Any]) -> str:
    """Quote columns' names that hold spaces or signs, since a shell takes backticks for its own."""
    names = [name for name in map(str, names) if re.search(r"[^\W\d]", name)]
    odd = [name for name in names if not name.isidentifier()]
    spelt = "|".join(map(re.escape, sorted(odd, key=len, reverse=True))) or "(?!)"
    pattern = rf"(?i)(?<![\w.])({spelt})(?![\w.(])|{_QUOTED}"
    return re.sub(pattern, lambda match: f"`{match[1]}`" if match[1] else match[0], formula)


def filled_cells(column: pd.Series) -> pd.Series:
    """Give the cells that have a value, as text."""
    cells = as_text(column)
    return cells[~cells.str.lower().isin(MISSING)]


def kind_of(column: pd.Series) -> str:
    """Say what most of a column's cells are. Codes such as 007, ids and versions are categories."""
    filled, dates = filled_cells(column), column_as_dates(column)
    if dates is not None and dates.count() >= len(filled) / 2:
        return "dates"
    is_code = filled.str.fullmatch(r"0\d+").any() or are_versions(filled.unique())
    is_code = is_code or responses.is_id_name(column.name)
    return "numbers" if responses.are_numbers(filled) and not is_code else "categories"


def read(column: pd.Series, kind: str, decimal: str | None = None) -> pd.Series:
    """Read a column as one of the kinds that `kind_of` names. An empty cell is a missing value."""
    if kind == "dates":
        return column_as_times(column)
    if kind == "numbers":
        numbers = formats.column_as_numbers(column.to_frame(), column.name, decimal=decimal)
        return pd.Series(numbers, column.index)
    if column.dtype.kind in "iuf":  # so that 2 comes before 10
        return column.astype("category")
    return responses.as_labels(column, as_text(column).value_counts().index).astype("category")


def meet(table: pd.DataFrame, condition: str) -> NDArray[np.bool_]:
    """Mark the rows that meet a comparison, which is read as a formula's is and never run."""
    with naming(f"--where {condition!r}"):
        try:
            (tree,) = formulas.parse(f"I({with_backticks(condition, table)})")[0].values()
        except ValueError:
            tree = {}
        if tree.get("of", [{}])[0].get("op") not in _COMPARISONS:
            raise ValueError(
                """Write one comparison, such as "year >= 1901" or 'party != "Whig"'. """
                "For several, repeat the option."
            )
        typed = pd.DataFrame(index=table.index)
        for name in formulas.variables(tree):
            column = table[formats.find_column(table, name)]
            typed[name] = read(column, kind := kind_of(column))
            if kind == "categories":
                typed[name] = as_text(typed[name])
        return np.asarray(formulas.evaluate(tree, typed), bool)
