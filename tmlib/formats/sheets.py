"""Rows of cells under a header, from a CSV file or a workbook, as texts or as counts."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from tmlib.corpus import Corpus
from tmlib.formats.columns import MISSING, name_key, typed_column
from tmlib.formats.delimited import delimited_rows
from tmlib.formats.excel import workbook_rows
from tmlib.formats.header import (
    SAMPLE_SIZE,
    TEXT_NAMES,
    Row,
    columns_to_table,
    find_header,
    is_prose,
)
from tmlib.formats.options import TableOptions

# A cell in the last row of headings that Qualtrics and SurveyMonkey write.
_SURVEY_HEADING = re.compile(r"\{.ImportId.:|Open-Ended Response$")
_COUNT = re.compile(r" *(\d{1,10}(\.0*)?([eE]\+?0?\d)?)? *")  # R writes 100000 as 1e+05
_LABEL_NAME = re.compile(r"column 1|unnamed: 0|((doc|document)[\W_]?)?id|docs?|document")

Columns = dict[str, list[str]]


def read_texts(contents: str | bytes, options: TableOptions) -> tuple[pd.DataFrame, str]:
    """Return a sheet as a table, and the name of its text column."""
    columns, lines, point_is_decimal = _read_sheet(contents, options)
    if options.text_column is None and _are_counts(columns):
        raise ValueError(
            "It looks like a document-term matrix, with a column of counts for each word. If it "
            'is, give format="dtm" (--format dtm). If not, give text_column (--text-column).'
        )
    if options.text_column is None and options.header_line is None:
        _question_header(columns)
    return columns_to_table(columns, lines, options.text_column, point_is_decimal)


def read_counts(contents: str | bytes, options: TableOptions) -> Corpus:
    """Read a row for each document and a column for each term, after any column of names."""
    columns, lines, _ = _read_sheet(contents, options)
    first, metadata = next(iter(columns), ""), None
    n_counts = sum(bool(_COUNT.fullmatch(cell)) for cell in columns.get(first, []))
    if _LABEL_NAME.fullmatch(name_key(first)) or n_counts <= len(lines) / 2:
        metadata = pd.DataFrame({first: typed_column(first, columns.pop(first, []), True)})
    if lines.empty or not columns:
        raise ValueError("There are no counts in it.")
    if metadata is not None and name_key(metadata.iloc[-1, 0]) in ("total", "totals", "sum"):
        raise ValueError(f"Line {lines[-1]} holds totals, and is no document. Remove it.")
    terms = []
    for name, cells in columns.items():
        which, spellings = pd.factorize(np.array(cells, object))
        for spelling in spellings:
            if not _COUNT.fullmatch(spelling):
                raise ValueError(
                    f"Column {name!r}, line {lines[cells.index(spelling)]}: {spelling!r:.40} is "
                    "not a count. After the documents' names, every column must hold whole "
                    "numbers from 0 up, and not weights such as tf-idf."
                )
        counts = np.array([float(spelling.strip() or 0) for spelling in spellings])
        terms.append(sparse.csc_array(counts[which, None]))
    return Corpus.from_counts(sparse.hstack(terms), list(columns), metadata=metadata)


def _read_sheet(contents: str | bytes, options: TableOptions) -> tuple[Columns, pd.Index, bool]:
    """Return the columns, each row's line, and whether a point is surely a decimal mark."""
    if isinstance(contents, bytes):
        rows, separator = workbook_rows(contents, options), ""
    else:
        rows, separator = delimited_rows(contents, options)
    if options.header_line is None:
        _refuse_genalex(rows)
    header = find_header(rows, options.text_column, options.header_line)
    if options.header_line is None and header is not rows[0]:
        warnings.warn(
            f"Line {header.line} was taken for the header, and the lines above it for a title. "
            "If that is wrong, give header_line (--header-line).",
            stacklevel=2,
        )
    body = [row for row in rows if row.line > header.line]
    if options.data_line is not None:
        body = [row for row in body if row.line >= options.data_line]
    elif header.line:
        body = _below_headings(body)
    lines = pd.Index([row.line for row in body], name="line")
    # Where semicolons part the cells, 1.234 may well mean 1234.
    return _columns(header, body, options.text_column), lines, separator != ";"


def _columns(header: Row, body: Sequence[Row], text_column: str | None) -> Columns:
    for row in body:
        if not row.fits(header):
            raise ValueError(
                f"Line {row.line} has {len(row.cells)} cells, but the header has "
                f"{len(header.cells)}. A cell that holds the separator or a line break must be in "
                'double quotes. If this is no table but a document a line, give format="lines" '
                "(--format lines)."
            )
    columns: Columns = {}
    for i, name in enumerate(map(str.strip, header.cells)):
        cells = [row.cells[i] if i < len(row.cells) else "" for row in body]
        if name in columns and name_key(name) == name_key(text_column or "text"):
            raise ValueError(f"Two columns are named {name!r}. Rename one.")
        if name or any(map(str.strip, cells)):
            name = name or f"column {i + 1}"
            while name in columns:
                name += f" ({i + 1})"
            columns[name] = cells
    return columns


def _below_headings(body: list[Row]) -> list[Row]:
    """Skip the headings that survey tools add under the header, and question a row like them."""
    for i in reversed(range(min(2, len(body)))):
        if any(map(_SURVEY_HEADING.match, body[i].cells)):
            warnings.warn(
                f"The rows down to line {body[i].line} were taken for a survey's headings. If that "
                "is wrong, give data_line (--data-line).",
                stacklevel=2,
            )
            return body[i + 1 :]
    if len(body) > 3:
        # The first row's cells in the columns where every other row has a number or a date.
        first = [
            cell.strip().lower()
            for cell, *rest in zip(*(row.cells for row in body[:SAMPLE_SIZE]), strict=False)
            if all(re.fullmatch(r"[\d\s:/.,+TZ-]*\d[\sZAPM]*", other[:100]) for other in rest)
        ]
        has_figures = any(re.match(r"\W*\d(?!.*[^\W\d]{3})", cell) for cell in first)
        if not has_figures and (set(first) - MISSING or first.count("") >= 3):
            raise ValueError(
                f"Line {body[0].line} looks like a second row of headings: it has no number or "
                f"date where all other rows do. To skip it, give data_line={body[1].line} "
                f"(--data-line {body[1].line}). To keep it, give data_line={body[0].line}."
            )
    return body


def _question_header(columns: Columns) -> None:
    """In a table without a header the first document would be lost, as its column's name."""
    prose = [name for name, cells in columns.items() if len(columns) == 1 or is_prose(cells)]
    is_named = any(name_key(name) in TEXT_NAMES for name in columns)
    if not is_named and len(prose) == 1 and is_prose(prose):
        raise ValueError(
            f"The table may have no header, since its text column is headed {prose[0]!r:.60}. If "
            "that is a document, give header_line=0 (--header-line 0). If it is a heading, give "
            "its line as header_line, or give text_column (--text-column)."
        )


def _are_counts(columns: Columns) -> bool:
    """Whether there are many columns of whole numbers, often 0, and no column named as text."""
    first, *others = [cells[:SAMPLE_SIZE] for cells in columns.values()] or [[]]
    counts = [cells for cells in others if all(re.fullmatch(r" *[\d.]* *", c[:99]) for c in cells)]
    if len(counts) < max(5, 0.8 * len(others)) or any(
        name_key(name) in TEXT_NAMES - {"document"} and not _COUNT.fullmatch(max(cells[:9]))
        for name, cells in columns.items()
        if cells
    ):
        return False
    return sum(not cell.strip(" .0") for cells in counts for cell in cells) > (
        len(first) * len(counts) / 4
    )


def _refuse_genalex(rows: Sequence[Row]) -> None:
    """GenAlEx starts with its numbers of loci, samples and populations, and has three headings."""
    sizes = [cell.strip() for cell in rows[0].cells[:3]] if rows else []
    if len(sizes) == 3 and all(map(str.isdecimal, sizes)) and len(sizes[1]) < 10:
        n_samples = sum(row.line > rows[0].line + 2 for row in rows)
        if int(sizes[1]) == n_samples:
            raise ValueError(
                "It holds genotypes in GenAlEx's format, which tmlib does not read. Delete its "
                "first two lines and head each locus's columns like LocA_1 and LocA_2. Then, in "
                "Python, read it with tmlib.formats.read_genotypes, giving id_column and "
                "missing=0, and fit tmlib.Admixture."
            )
