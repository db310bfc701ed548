"""Records that may be nested: JSON, JSON Lines and Parquet."""

import json
import re
from typing import Any

import pandas as pd

from tmlib.formats.columns import listing, name_key
from tmlib.formats.containers import check_cells, parquet_columns
from tmlib.formats.header import columns_to_table
from tmlib.formats.options import TableOptions

_ASSIGNMENT = r"window\.[\w.]+ = "  # how the files of a Twitter archive start
JSON_OPENING = rf'\s*(\[\s*)?\{{\s*"|{_ASSIGNMENT}'
# Half of an emoji, as when a tweet is cut short, is no character. Group 1 is what is sound.
_ESCAPE = re.compile(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][0-9a-f]{2}")
MAX_FIELDS = 200  # an object with more is a look-up table, and stays whole in its cell
MAX_DEPTH = 10

# Numbers stay as written, and are then typed as those of a CSV file are.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)

Columns = dict[str, list[Any]]


def read_json(text: str, options: TableOptions) -> tuple[pd.DataFrame, str]:
    """Read one JSON value, or one a line. A null or absent field is an empty cell."""
    text = re.sub(rf"\A{_ASSIGNMENT}", "", text)
    values = _decode(_ESCAPE.sub(lambda escape: escape[1] or "\ufffd", text))
    if len(values) > 1 and options.sheet is None:
        records, index = list(values.values()), pd.Index(list(values), name="line")
    else:
        records = [each for value in values.values() for each in _records_in(value, options)]
        index = pd.RangeIndex(1, len(records) + 1, name="record")
    if all(isinstance(record, str | None) for record in records):
        records = [{"text": record} for record in records]
    for place, record in zip(index, records, strict=True):
        if not isinstance(record, dict):
            raise ValueError(
                f'{index.name.title()} {place} is not an object such as {{"text": "..."}}.'
            )
    columns = _flatten(_fields(records))
    try:
        return columns_to_table(columns, index, options.text_column)
    except ValueError as error:
        if lists := [name for name, cells in columns.items() if any(map(_lists_objects, cells))]:
            raise ValueError(
                f"{error} If the documents are listed within a field, give sheet (--sheet) as one "
                f"of {listing(lists)}."
            ) from None
        raise


def read_parquet(data: bytes, options: TableOptions) -> tuple[pd.DataFrame, str]:
    """Read a Parquet file. A null is an empty cell."""
    columns = _flatten(parquet_columns(data))
    index = pd.RangeIndex(1, max(map(len, columns.values()), default=0) + 1, name="row")
    spelt = {name: list(map(_spell, cells)) for name, cells in columns.items()}
    return columns_to_table(spelt, index, options.text_column)


def _spell(cell: Any) -> Any:
    """Write a number or a date as a CSV file would hold it."""
    if isinstance(cell, float) and pd.isna(cell):
        return ""
    return cell if isinstance(cell, str | bytes | bool | list | dict) else str(cell)


def _decode(text: str) -> dict[int, Any]:
    """Give each value, by the line on which it starts."""
    values: dict[int, Any] = {}
    line, start, end = 1, 0, 0
    visible = re.compile(r"\S")
    while found := visible.search(text, end):
        if values and "\n" not in text[end : found.start()]:
            line += text.count("\n", start, end)
            raise ValueError(f"Line {line} is not valid JSON: more follows a complete value.")
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            values[line], end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"Line {error.lineno}, character {error.colno}"
            raise ValueError(f"{place}, is not valid JSON ({error.msg}).") from None
        except RecursionError:
            raise ValueError(f"Line {line} is nested too deeply.") from None
    return values


def _records_in(value: Any, options: TableOptions) -> list[Any]:
    """Find the records in a value: an array, a table as pandas writes one, or a page of an API."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    fields = {name: cells[0] for name, cells in _flatten(_fields([value])).items()}
    lists = [name for name, cell in fields.items() if isinstance(cell, list)]
    if options.sheet is not None:
        if options.sheet in lists:
            return list(fields[options.sheet])
        raise ValueError(f"It has no list {options.sheet!r}. Its lists are {listing(lists)}.")
    wanted, parts = name_key(options.text_column or "text"), list(value.values())
    if any(name_key(name) == wanted and isinstance(cell, str) for name, cell in fields.items()):
        return [value]
    if lists := [name for name in lists if _lists_objects(fields[name])]:
        least = min(name.count(".") for name in lists)
        outermost = [name for name in lists if name.count(".") == least]
        if len(outermost) == 1:
            return list(fields[outermost[0]])
    if all(isinstance(part, dict) for part in parts):
        rows = dict.fromkeys(key for part in parts for key in part)
        if wanted in map(name_key, value) or all(map(str.isdigit, rows)):  # column, then row
            check_cells(len(rows), len(parts))
            return [{name: part.get(row) for name, part in value.items()} for row in rows]
        return [{"key": key} | part for key, part in value.items()]  # row, then column
    if not lists and all(isinstance(part, list) for part in parts):
        is_split = {"columns", "data"} <= value.keys()
        try:
            names = list(map(str, value["columns"] if is_split else value))
            cells = value["data"] if is_split else zip(*parts, strict=True)
            return [dict(zip(names, row, strict=True)) for row in cells]
        except TypeError, ValueError:
            raise ValueError("Its lists make no table, since their lengths differ.") from None
    return [value]


def _lists_objects(cell: Any) -> bool:
    return isinstance(cell, list) and bool(cell) and isinstance(cell[0], dict)


def _fields(records: list[Any]) -> Columns:
    names = dict.fromkeys(name for record in records for name in record)
    check_cells(len(records), len(names))
    return {name: [record.get(name) for record in records] for name in names}


def _flatten(columns: Columns, depth: int = 0) -> Columns:
    """Give each field of a column of objects a column of its own, such as `tweet.full_text`."""
    flat: Columns = {}
    for name, cells in columns.items():
        inner = {name: ["" if cell is None else cell for cell in cells]}
        if depth < MAX_DEPTH and all(isinstance(cell, dict | None) for cell in cells):
            objects = [cell or {} for cell in cells]
            if 0 < len(set().union(*objects)) <= MAX_FIELDS:
                fields = {f"{name}.{key}": field for key, field in _fields(objects).items()}
                inner = _flatten(fields, depth + 1)
        if twice := [key for key in inner if key in flat]:
            raise ValueError(f"Two fields are named {twice[0]!r}. Rename one.")
        flat |= inner
    return flat
