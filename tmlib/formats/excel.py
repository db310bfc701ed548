"""Excel and OpenDocument workbooks."""

import io
import zipfile
from typing import Any

lazy from python_calamine import CalamineError, CalamineWorkbook

from tmlib.formats.columns import listing
from tmlib.formats.containers import list_zip
from tmlib.formats.header import SAMPLE_SIZE, Row
from tmlib.formats.options import TableOptions


def workbook_rows(data: bytes, options: TableOptions) -> list[Row]:
    """Read the named sheet, or else the only one that has the text column."""
    sheet = options.sheet
    if zipfile.is_zipfile(io.BytesIO(data)):
        list_zip(data)  # it is an archive, and has an archive's limits
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise ValueError(f"It has no sheet {sheet!r}, only {listing(book.sheet_names)}.")
        names = book.sheet_names if sheet is None else [sheet]
        sheets = {
            name: _rows(book.get_sheet_by_name(name, load_merged_cells=False)) for name in names
        }
    except CalamineError as error:
        raise ValueError(f"It is empty, damaged, locked or not a workbook ({error}).") from None

    def has_texts(name: str) -> bool:
        return any(row.names(options.text_column) for row in sheets[name][:SAMPLE_SIZE])

    names = list(filter(has_texts, names)) or list(filter(sheets.get, names))
    if len(names) > 1:
        raise ValueError(
            f"Which sheet holds the documents? Give sheet (--sheet) as one of {listing(names)}."
        )
    return sheets[names[0]] if names else []


def _rows(sheet: Any) -> list[Row]:
    rows: list[Any] = sheet.to_python(preserve_errors=True)
    first_line = sheet.start[0] + 1 if sheet.start else 1
    spelt = (Row(line, list(map(_spell, row))) for line, row in enumerate(rows, first_line))
    return [row for row in spelt if any(map(str.strip, row.cells))]


def _spell(value: object) -> str:
    """Write a cell as a CSV file would hold it. A workbook stores 1999 as 1999.0."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
