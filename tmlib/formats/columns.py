"""Find a table's columns by name, and read them as numbers."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import regex
from numpy.typing import NDArray

from tmlib.text import normalize

MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-][0-9]{1,3})?")
_POINT_OR_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_ID_NAME = re.compile(r"(^|[\W_])id$", re.IGNORECASE)
# For each decimal mark, a number whose thousands may be parted by the other mark, a space or a '.
_NUMBER = {
    mark: re.compile(
        rf"[+-]?([1-9]\d{{0,2}}([{other} ']\d{{3}})+|\d+|(?=[{mark}]\d))([{mark}]\d*)?(e[+-]?\d+)?"
    )
    for mark, other in [(".", ","), (",", ".")]
}
# A list, since any three capitals would take in labels such as "CVE 2020".
_CODES = """AED ARS AUD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR JPY KES KRW
    MXN MYR NGN NOK NZD PHP PKR PLN RON RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR kr zł Kč Rs"""
_UNIT = "|".join([r"%|[A-Z]{0,3}\p{Sc}", *_CODES.split()])
_AMOUNT = regex.compile(rf"([(+-]?) ?({_UNIT})? ?([(+-]?[\d.,].*?) ?({_UNIT})?(\)?)")


def name_key(name: object) -> str:
    """Spell a column's name without regard to letter case or the spaces around it."""
    return normalize(str(name)).strip()


def find_column(table: Iterable[str], name: str) -> str:
    """Return the table's own spelling of a column's name, given in any letter case.

    Parameters
    ----------
    table : DataFrame or iterable of str
        A table, or the names of its columns.
    name : str
        The column that is wanted.

    Returns
    -------
    str
        Its name in the table. If no column or several match, ValueError lists them.
    """
    names = list(table)
    matches = [name] if name in names else [n for n in names if name_key(n) == name_key(name)]
    if len(matches) > 1:
        raise ValueError(f"{name!r} could mean any of the columns {listing(matches)}.")
    if not matches:
        raise ValueError(f"There is no column {name!r}. The columns are {listing(names)}.")
    return matches[0]


def listing(names: Sequence[Any]) -> str:
    """Quote the first few names for a message."""
    return ", ".join(f"{name!r:.60}" for name in names[:20]) + ", ..." * (len(names) > 20)


def column_as_numbers(
    table: pd.DataFrame, name: str, *, decimal: str | None = None
) -> NDArray[np.float64]:
    """Read a column, named in any letter case, as floats. Empty cells and "NA" become NaN.

    The decimal mark is a point or a comma, whichever fits the whole column. If both fit and give
    different numbers, as with a lone "1,234", it must be given as `decimal`.

    An amount may have a currency, and be negative as in accounts: -$1.50, (1.50), 1.50- EUR.
    A percentage such as 12% is read as 12. Nothing is converted, so a column has one unit.

    Parameters
    ----------
    table : DataFrame
        A table of n rows, such as `read_table` gives.
    name : str
        The column.
    decimal : {".", ","}, optional
        The decimal mark.

    Returns
    -------
    ndarray of shape (n,)
        The numbers, with NaN where one is missing.
    """
    if decimal not in (None, *_NUMBER):
        raise ValueError(f'decimal (--decimal) must be "." or ",", not {decimal!r}.')
    column = table[find_column(table, name)]
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    cells = column.astype(object).where(column.notna(), "").map(str).tolist()
    amounts = list(map(split_unit, cells))
    readings = [
        np.array([_number(figures, mark) for figures, _ in amounts])
        for mark in decimal or _NUMBER.keys()
    ]
    readings.sort(key=lambda reading: np.isinf(reading).sum())
    best, other = readings[0], readings[-1]

    def place(is_faulty: NDArray[np.bool_]) -> str:
        row = is_faulty.argmax()
        where = f"{table.index.name or 'row'} {table.index[row]}"
        return f"Column {column.name!r}, {where}: {cells[row]!r:.40}"

    if np.isinf(best).any():
        raise ValueError(
            f"{place(np.isinf(best))} is not a finite number, or has a different decimal mark "
            "from the rest. Correct it, or leave it empty."
        )
    units = np.array([unit for _, unit in amounts], dtype=object)
    unit = next(filter(None, units), "")
    # Beside 12%, a bare 0.5 could be a half, or half of one per cent.
    is_bare = (units == "") & ((unit != "%") | (np.nan_to_num(best) == 0))
    if (is_odd := (units != unit) & ~is_bare).any():
        raise ValueError(f"{place(is_odd)} is not in {unit}, as others are. Use one unit for all.")
    if not np.isinf(other).any() and (differs := (best != other) & ~np.isnan(best)).any():
        raise ValueError(
            f"{place(differs)} could mean {best[differs][0]:g} or {other[differs][0]:g}. Remove "
            'any thousands separators, or give the decimal mark as decimal (--decimal), "." or ",".'
        )
    return best


def split_unit(cell: str) -> tuple[str, str]:
    """Part an amount's signed figures from its currency or per cent sign, if it has one."""
    if not cell.isascii():  # NFKC would read 10² as 102
        cell = "".join(c if c.isdigit() else unicodedata.normalize("NFKC", c) for c in cell)
    cell = cell.replace("\u2212", "-").replace("\u2019", "'").strip()
    if not (amount := _AMOUNT.fullmatch(cell)):
        return cell, ""
    opening, before, figures, after, closing = amount.groups("")
    return re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", opening + figures + closing), before + after


def _number(cell: str, mark: str) -> float:
    """Read one cell with this decimal mark. Infinity stands for a cell that is not a number."""
    if (cell := cell.lower()) in MISSING:
        return np.nan
    if not _NUMBER[mark].fullmatch(cell):
        return np.inf
    return float(re.sub(rf"[^\de+\-{mark}]", "", cell).replace(mark, "."))


def typed_column(name: str, cells: Sequence[Any], point_is_decimal: bool) -> Any:
    """Make numbers of a column if that loses nothing, and otherwise keep it as written."""
    cells = [cell.strip() if isinstance(cell, str) else cell for cell in cells]
    if not all(isinstance(cell, str) for cell in cells):
        return pd.Series(cells).array
    values = set(cells) - {""}
    if values and all(map(_INTEGER.fullmatch, values)):
        integers = pd.array([int(cell) if cell else None for cell in cells], "Int64")
        return integers if "" in cells else integers.to_numpy(np.int64)
    if (
        values
        and not _ID_NAME.search(name)
        and all(_DECIMAL.fullmatch(v) and Decimal(v) == Decimal(str(float(v))) for v in values)
        and len(set(map(float, values))) == len(values)
        and not are_versions(values)
        and (point_is_decimal or not any(map(_POINT_OR_THOUSANDS.fullmatch, values)))
    ):
        return np.array([float(cell or "nan") for cell in cells])
    return cells


def are_versions(cells: Iterable[str]) -> bool:
    """Whether there is a 1.10 beside a 1.9. Amounts keep all their last zeros, or none."""
    ends = {match[1] for cell in cells if (match := re.fullmatch(r"\d+\.(\d+)", cell))}
    return any(len(end) == 1 for end in ends) and any(re.fullmatch("[1-9]0", end) for end in ends)
