"""Read a column as dates, however they are spelt."""

import re

import numpy as np
import pandas as pd

NEARLY_ALL = 0.9  # of the cells with digits; the rest are taken for slips
DAY = 86_400  # seconds
MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"

_TIME = (
    r"(?i)(?:(?<=\d)T|\b)\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?\s*(?:[ap]\.?m\b\.?)?"
    r"\s*(?:z\b|utc|gmt|[a-z]{1,3}[sde]t\b)?\s*(?:[+-]\d\d?(?::?\d\d)?)?|(?<=\d{8})T\d{6}\S*"
)
_CLOCK = r"(?i)(\d{1,2}):(\d\d)(?::(\d\d))?(?:[.,]\d+)?\s*(?:([ap])\.?m\b)?"
_FILLER = r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|of|at)\b|(?<=\d)(?:st|nd|rd|th)\b|[年月日]"
_YEAR = r"(?:1[5-9]|20)\d\d"
# From the finest unit up: the shape of a cell, and the formats that its parts may have.
_SPELLINGS = {
    "D": {
        r"\d{4}\W+\d\d?\W+\d\d?": ["%Y %m %d"],
        rf"{_YEAR}\d{{4}}": ["%Y%m%d"],
        r".*[a-z]{3}.*": ["%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"],
        r"\d{4}-?w\d\d-1": ["%G w %V %u"],
    },
    "M": {
        r".*[a-z]{3}.*": ["%b %Y", "%Y %b"],
        r"[a-z]{3}-\d\d": ["%b %y"],
        rf"\d\d?\W+{_YEAR}": ["%m %Y"],
        rf"{_YEAR}(?:[-/ ]+\d\d?|\.\d\d)": ["%Y %m"],
        rf"{_YEAR}\d\d": ["%Y%m"],
    },
    "Q": {r"\d{4}\W?q\d|q\d\W?\d{4}": ["%Y q %m", "q %m %Y"]},
    "Y": {_YEAR: ["%Y"]},
}
_DAY_AND_MONTH = r"\d\d?\W+\d\d?\W+\d{4}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d"
_DATE_NAME = re.compile(r"(?i)date|datum|fecha|day|stamp|created|published|posted")
_REMEDY = "Write them as year-month-day, such as 2024-03-31, and fit again"


def column_as_dates(column: pd.Series) -> pd.Series | None:
    """Give a column's days, months, quarters or years as periods, or None if it is not of dates.

    A cell that holds no date, such as "unknown", becomes NaT. A date is taken as it is written, in
    its own time zone. Plain years are numbers, not dates. A ValueError says if day and month
    cannot be told apart.
    """
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if pd.api.types.is_datetime64_any_dtype(column):
        return column.dt.tz_localize(None).dt.to_period("h")
    cells = _date_parts(column.reset_index(drop=True))
    if cells.empty:
        return None
    dates = _counted(cells, str(column.name))
    dates = _written(cells, column.name) if dates is None else dates
    return None if dates is None else dates.reindex(range(len(column))).set_axis(column.index)


def column_as_times(column: pd.Series) -> pd.Series:
    """Give the start of each cell's period in `column_as_dates`, with any time of day, or NaT."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return column.dt.tz_localize(None)
    if (dates := column_as_dates(column)) is None:
        return pd.Series(pd.NaT, column.index)
    cells = column.astype(str)
    hour, minute, second, half = (part for _, part in cells.str.extract(_CLOCK).items())
    hours = hour.astype(float).where(half.isna(), hour.astype(float) % 12)
    hours += 12 * half.isin(["p", "P"])
    seconds = 3600 * hours + 60 * minute.astype(float) + second.astype(float).fillna(0)
    counted = pd.to_numeric(cells, errors="coerce").astype(float)
    unix = counted.where(counted >= 1e8)  # in seconds, or in some thousandth of one
    seconds = seconds.fillna(unix / 1000 ** np.round(np.log10(unix / 1e9) / 3) % DAY)
    seconds = seconds.fillna(counted.where(counted.between(1e4, 6e4)) % 1 * DAY)
    return dates.dt.start_time + pd.to_timedelta(seconds.fillna(0).round(), unit="s")


def _date_parts(column: pd.Series) -> pd.Series:
    """Give the cells that have digits, in lower case, without times and days of the week."""
    cells = column.dropna().astype(object).map(str).astype(object)
    if pd.api.types.is_float_dtype(column) and not cells.empty:  # 10.202 was October 2020
        decimals = cells.str.removesuffix(".0").str.partition(".")[2].str.len().max()
        cells = column.dropna().map(f"{{:.{decimals}f}}".format).astype(object)
    cells = cells[cells.str.contains(r"\d")].str.replace(_TIME, " ", regex=True).str.lower()
    cells = cells.str.replace(_FILLER, " ", regex=True).str.strip(" ,.")
    return cells.str.replace(r"^(\d{4}-?w\d\d)$", r"\1-1", regex=True)  # a week's Monday


def _counted(cells: pd.Series, name: str) -> pd.Series | None:
    """Read Unix times from 1990 to 2039, and a spreadsheet's day numbers in a column so named."""
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    clocks = [(unit, 631e6 * 1000**i, 2208e6 * 1000**i) for i, unit in enumerate(["s", "ms"])]
    if _DATE_NAME.search(name):  # under other names these may be salaries or serial numbers
        clocks += [("D", 1e4, 6e4), ("s", 1e8, 4e9), ("us", 1e14, 4e15), ("ns", 1e17, 4e18)]
    for unit, least, most in clocks:
        if (fits := numbers.between(least, most)).mean() >= NEARLY_ALL:
            origin = "1899-12-30" if unit == "D" else "unix"
            return pd.to_datetime(numbers[fits], unit=unit, origin=origin).dt.to_period("D")
    return None


def _written(cells: pd.Series, name: object) -> pd.Series | None:
    """Read dates in the finest unit that nearly all of them give."""
    dates = days = _day_and_month(cells, name)
    for unit, spellings in _SPELLINGS.items():
        if unit == "Y" and dates.isna().all():
            break
        for shape, formats in spellings.items():
            found = _parse(cells[dates.isna()], shape, formats)
            if unit == "Q":  # the quarter's number was read as a month's
                found = found[found.dt.month <= 4].map(lambda d: d.replace(month=3 * d.month))
            dates = dates.fillna(found)
        if dates.notna().mean() >= NEARLY_ALL:
            return dates.dt.to_period(unit)
        days = dates if unit == "D" else days
    is_foreign = cells.str.fullmatch(rf"\d\d?\W+(?:de )?[^\W\d]{{3,}}\W+(?:de )?{_YEAR}")
    if (is_foreign := is_foreign & days.isna()).mean() > 1 - NEARLY_ALL:
        raise ValueError(
            f"Column {name!r} has dates such as {cells[is_foreign].iloc[0]!r}, but only English "
            f"names of months are understood. {_REMEDY}."
        )
    return days.dt.to_period("D") if days.notna().mean() > 0.5 else None


def _day_and_month(cells: pd.Series, name: object) -> pd.Series:
    """Read dates such as 03/01/2021 in the one order that fits them all."""
    orders = [["%d %m %Y", "%d %m %y"], ["%m %d %Y", "%m %d %y"]]
    if cells.str.fullmatch(r"\d\d-\d\d-\d\d").all():
        orders.append(["%y %m %d"])
    readings = [_parse(cells, _DAY_AND_MONTH, formats) for formats in orders]
    best, *others = sorted(readings, key=lambda reading: -reading.count())
    for other in others:
        if (only_other := other.notna() & best.isna()).any():
            first, second = cells[best.notna() & other.isna()].iloc[0], cells[only_other].iloc[0]
            raise ValueError(
                f"Column {name!r} has day and month in both orders, as in {first!r} and "
                f"{second!r}. {_REMEDY}."
            )
        if other.count() == best.count() and (differs := best.notna() & (best != other)).any():
            row = differs.idxmax()
            raise ValueError(
                f"In column {name!r}, day and month cannot be told apart: {cells[row]!r} could be "
                f"{best[row]:%d %B %Y} or {other[row]:%d %B %Y}, and no other date settles it. "
                f"{_REMEDY}; or in Python, pass pandas.to_datetime(column, format=...) as by."
            )
    return best


def _parse(cells: pd.Series, shape: str, formats: list[str]) -> pd.Series:
    """Give the cells that have this shape to pandas, as runs of digits or letters."""
    short = {month[:n]: month[:3] for month in MONTHS.split() for n in (4, None)}
    spelt = {
        cell: " ".join(short.get(part, part) for part in re.findall(r"\d+|[^\W\d_]+", cell))
        for cell in cells.unique()
        if re.fullmatch(shape, cell)
    }
    parts, dates = cells.map(spelt).dropna(), pd.Series(pd.NaT, cells.index, "datetime64[us]")
    for form in formats:
        found = pd.to_datetime(parts, format=form, errors="coerce")
        if "%y" in form:  # pandas takes 55 for 2055
            found = found.mask(found.dt.year >= 2040, found - pd.DateOffset(years=100))
        dates = dates.fillna(found)
    return dates
