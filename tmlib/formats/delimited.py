"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from tmlib.formats.header import SAMPLE_SIZE, Row, find_header
from tmlib.formats.options import TableOptions

SEPARATORS = ",;\t|"


def delimited_rows(text: str, options: TableOptions) -> tuple[list[Row], str]:
    """Return the rows and the separator: the one given, or that best explains the first rows."""
    text_column, quotes = options.text_column, options.quotes

    def fit(candidate: str) -> tuple[bool, bool, float, int]:
        with suppress(ValueError):
            rows = list(islice(_rows(text, candidate, quotes, strict=False), SAMPLE_SIZE))
            header = find_header(rows, text_column, options.header_line)
            agreement = sum(row.fits(header) for row in rows) / len(rows)
            is_named, is_split = header.names(text_column), header.width > 1
            # Any absent character explains a file as one column, which counts only if it is named.
            agreement *= is_named or is_split
            return is_named, is_split and agreement > 0.5, agreement, header.width
        return False, False, 0, 0

    cell_limit = csv.field_size_limit(2**31 - 1)
    try:
        separator = options.separator or max(SEPARATORS, key=fit)
        rows = list(_rows(text, separator, quotes, strict=True))
    finally:
        csv.field_size_limit(cell_limit)
    if separator == "\t" and quotes is None:
        _refuse_swallowed_rows(rows, text)
    return rows, separator


def _rows(text: str, separator: str, quotes: bool | None, strict: bool) -> Iterator[Row]:
    line = ""
    reader = csv.reader(
        (line := match[0] for match in re.finditer(r".*\n|.+", text)),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if quotes is False else csv.QUOTE_MINIMAL,
        skipinitialspace=separator != " ",
        strict=strict,
    )
    start = 1
    try:
        for cells in reader:
            # A lone "" is how a table of one column spells an empty document.
            if any(map(str.strip, cells)) or (len(cells) == 1 and line.strip()):
                yield Row(start, cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"The row that starts on line {start} is badly quoted ({error} on line "
            f'{reader.line_num}). Close the quoted cell and write any " inside it as "", or give '
            "quotes=False (--no-quotes) if quotation marks are ordinary text in this file."
        ) from None


def _refuse_swallowed_rows(rows: list[Row], text: str) -> None:
    """Many programs write TSV without quoting, so two stray quotation marks can join rows."""
    all_lines = text.split("\n")
    for row in rows:
        if n_breaks := sum(cell.count("\n") for cell in row.cells if "\t" in cell):
            lines = all_lines[row.line - 1 : row.line + n_breaks]
            if all(line.count("\t") == len(row.cells) - 1 for line in lines if line):
                raise ValueError(
                    f"Lines {row.line} to {row.line + n_breaks} may be one row with a quoted cell, "
                    "or a row each. Give quotes=True (--quotes) for the first, or "
                    "quotes=False (--no-quotes) if quotation marks are ordinary text."
                )
