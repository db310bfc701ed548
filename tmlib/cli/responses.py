"""Read the column that --response names as numbers or as labels, or say why it is neither."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from tmlib import SLDA, SLDAClassifier, formats
from tmlib.cli.messages import note
from tmlib.formats.columns import MISSING, listing, name_key, split_unit
from tmlib.formats.dates import column_as_dates
from tmlib.formats.files import naming
from tmlib.report.groups import as_text

FEW_CLASSES = 10  # so many labels are never taken for something else
_NEARLY_A_NUMBER = re.compile(r"\W{0,2}\d[\d.,' ]*([eE][+-]?\d+)?\W?")
_WITH_A_UNIT = re.compile(r"[^\w\s]{0,2}\d[\d.,' ]*\D{1,12}|\D{1,4}\d[\d,' ]*[.,]\d\d")
_ID_NAME = re.compile(r"(?i:^|[\W_])(?i:id)$|[a-z]I[dD]$")
_SERIAL_NUMBER = re.compile(r"0\d{2,}|\d{15,}")


def find(table: pd.DataFrame, name: str) -> str:
    """Return the file's spelling of the response column."""
    if table.columns.empty:
        raise ValueError(f"--response {name!r} needs a table with that column beside the texts.")
    with naming("--response"):
        return formats.find_column(table, name)


def for_training(
    table: pd.DataFrame, name: str, classes: bool, decimal: str | None
) -> tuple[type, Any]:
    """Choose the model that suits a column, and say how the column was read."""
    cells = as_text(table[name])
    filled = cells[~cells.str.lower().isin(MISSING)]
    if filled.empty:
        raise ValueError(f"--response {name!r} is empty in every row.")
    is_numeric = are_numbers(filled)
    is_settled = classes or (is_numeric and decimal is not None)
    if not is_settled and (fault := _fault(table[name], filled, is_numeric)):
        raise ValueError(
            f"--response {name!r} holds {fault}. If these really are labels, give --classes"
            + '; if they are plain numbers, give --decimal "."' * is_numeric
            + "."
        )
    y: Any
    if classes or not is_numeric:
        spellings = cells.value_counts().index  # commonest first
        kind, y = SLDAClassifier, as_labels(cells, spellings, keep_case=classes)
        labels = sorted(y.dropna().unique())
        if len(labels) == 1:
            raise ValueError(f"--response has 1 class, {labels[0]!r:.40}, and needs two or more.")
        values = f"the classes {listing(labels)}"
    else:
        kind, y = SLDA, pd.Series(formats.column_as_numbers(table, name, decimal=decimal))  # type: ignore[assignment]
        values = f"numbers from {y.min():g} to {y.max():g} (if they are labels, give --classes)"
    note(f"{name!r} holds {values}. Unlabelled documents: {y.isna().sum():,}.")
    return kind, y


def as_labels(column: pd.Series, known: Iterable[str], keep_case: bool = False) -> pd.Series:
    """Spell each label as the first of `known` that it matches. An empty cell or NA is unlabelled.

    Among codes of two capitals, NA is North America or Namibia.
    """
    labels, known = as_text(column), list(known)
    if not keep_case:
        usual = {name_key(label): label for label in reversed(known)}
        labels = labels.map(lambda label: usual.get(name_key(label), label))
    others = [label for label in known if label.lower() not in MISSING]
    has_codes = sum(bool(re.fullmatch("[A-Z]{2}", label)) for label in others) > len(others) / 2
    return labels.where(~labels.str.lower().isin(MISSING) | ((labels == "NA") & has_codes))


def as_known(column: pd.Series, known: list[Any]) -> pd.Series:
    """Give the value in `known` that each cell spells, or else the cell's label."""
    values = dict(zip(as_text(pd.Series(known, dtype=object)), known, strict=True))
    cells = as_text(column)
    labels = cells.where(cells.isin(values), as_labels(cells, values))
    return pd.Series([values.get(label, label) for label in labels], column.index, object)


def are_numbers(filled: pd.Series) -> bool:
    """Whether half of the cells look like numbers, so that the rest are slips."""
    return _mostly(_NEARLY_A_NUMBER, [split_unit(cell)[0] for cell in filled])


def is_id_name(name: object) -> bool:
    """Whether a column has a name such as user_id."""
    return _ID_NAME.search(str(name)) is not None


def fault_of_labels(filled: pd.Series) -> str | None:
    """Say what cells that are not numbers hold, if that is not labels either."""
    if len(counts := filled.value_counts()) > FEW_CLASSES:
        if _mostly(_WITH_A_UNIT, filled):
            return f"numbers with a unit, {_example(filled)}. Remove the unit"
        if (n_lone := (counts == 1).sum()) > len(counts) / 2:
            return f"ids or free text: {n_lone:,} of its {len(counts):,} values occur only once"
    return None


def _fault(column: pd.Series, filled: pd.Series, is_numeric: bool) -> str | None:
    """Say what a column holds, if that is nothing to predict as it stands."""
    example = _example(filled)
    if _holds_dates(column, filled):
        return f"dates, {example}. To predict when, name a column of numbers, such as the year"
    if not is_numeric:
        return fault_of_labels(filled)
    is_serial = filled.nunique() > FEW_CLASSES and _mostly(_SERIAL_NUMBER, filled)
    return f"ids, {example}" if is_serial or is_id_name(column.name) else None


def _example(filled: pd.Series) -> str:
    return f"such as {sorted(filled)[len(filled) // 2]!r:.40}"  # the middle one is no stray value


def _holds_dates(column: pd.Series, filled: pd.Series) -> bool:
    if pd.to_numeric(filled, errors="coerce").median() >= 1e8:  # Unix times are numbers already
        return False
    try:
        dates = column_as_dates(column)
    except ValueError:  # dates in a doubtful order, or in another language
        return True
    return dates is not None and dates.count() >= len(filled) / 2


def _mostly(pattern: re.Pattern[str], cells: Any) -> bool:
    return sum(pattern.fullmatch(cell) is not None for cell in cells) >= len(cells) / 2
