"""Find the header and the text column among a sheet's rows, and make a table of columns."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import mean
from typing import Any, NamedTuple

import pandas as pd

from tmlib.formats.columns import find_column, listing, name_key, typed_column

TEXT_NAMES = {"text", "texts", "abstract", "body", "comment", "content", "document", "review"}
SAMPLE_SIZE = 100  # rows that decide the separator, the header and the text column
PROSE_LENGTH = 20  # the least mean number of characters in a column of documents


class Row(NamedTuple):
    """A row that is not blank, and the line on which it starts."""

    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells up to the last that holds something."""
        return max((i + 1 for i, cell in enumerate(self.cells) if cell.strip()), default=1)

    def fits(self, header: Row) -> bool:
        """Whether it has a cell for each heading, and nothing beyond. Empty last cells may vary."""
        n_cells, most = len(self.cells), len(header.cells)
        return n_cells == most or (header.width <= n_cells and self.width <= most)

    def names(self, text_column: str | None) -> bool:
        """Whether a cell holds the text column's name or, if that is not given, a usual one."""
        wanted = TEXT_NAMES if text_column is None else {name_key(text_column)}
        return any(name_key(cell[:1000]) in wanted for cell in self.cells)


def find_header(rows: Sequence[Row], text_column: str | None, header_line: int | None) -> Row:
    """Return the header, which may lie below a title or the details of an export."""
    if not rows:
        raise ValueError("There are no documents: it is empty.")
    sample = rows[:SAMPLE_SIZE]
    if header_line == 0:
        return Row(0, [f"column {i + 1}" for i in range(max(row.width for row in sample))])
    if header_line is not None:
        for row in rows:
            if row.line == header_line:
                return row
        raise ValueError(
            f"header_line (--header-line) is {header_line!r}, but no row starts on that line."
        )

    # A cell of data may read "review" too, so a name alone does not make a header.
    named, widest, last_line = [], 0, 0
    for row in sample:
        starts_afresh = row.line > last_line + 1 and not any(map(str.isdigit, "".join(row.cells)))
        if (row.width > widest and row.names(text_column)) or (
            (text_column or starts_afresh) and row.names(text_column or "text")
        ):
            named.append(row)
        widest, last_line = max(widest, row.width), row.line
    if named:
        return max(named, key=lambda row: row.width)
    widths = Counter(row.width for row in sample)
    usual = max(widths, key=lambda width: (widths[width], width))
    return next(row for row in sample if row.width >= usual)


def columns_to_table(
    columns: Mapping[str, Sequence[Any]],
    index: pd.Index,
    text_column: str | None,
    point_is_decimal: bool = True,
) -> tuple[pd.DataFrame, str]:
    """Return a table with the texts as they are and plain numbers as numbers."""
    if index.empty:
        raise ValueError("There are no documents in it.")
    chosen = _guess_text(columns) if text_column is None else find_column(columns, text_column)
    for place, cell in zip(index, columns[chosen], strict=True):
        if not isinstance(cell, str):
            raise ValueError(f"Column {chosen!r}, {index.name} {place}: {cell!r:.40} is not text.")
    typed = {
        name: cells if name == chosen else typed_column(name, cells, point_is_decimal)
        for name, cells in columns.items()
    }
    return pd.DataFrame(typed, index=index), chosen


def _guess_text(columns: Mapping[str, Sequence[Any]]) -> str:
    """Choose the column called "text", or the only one that could hold the documents."""
    if "text" in map(name_key, columns):
        return find_column(columns, "text")
    prose = [name for name, cells in columns.items() if len(columns) == 1 or is_prose(cells)]
    usual = [name for name in prose or columns if name_key(name) in TEXT_NAMES]
    if len(usual) == 1:
        return usual[0]
    if len(prose) != 1:
        raise ValueError(
            "Which column holds the text? Give text_column (--text-column) as one of "
            f"{listing(sorted(columns, key=lambda name: name not in prose))}."
        )
    if not re.fullmatch(r"column \d+", prose[0]):  # an unnamed column has no heading to doubt
        warnings.warn(
            f"The column headed {prose[0]!r:.60} was taken for the text. Give text_column "
            "(--text-column) to confirm it, or to name another.",
            stacklevel=2,
        )
    return prose[0]


def is_prose(cells: Sequence[Any]) -> bool:
    """Whether cells are long enough to be documents, and have spaces."""
    texts = [cell for cell in cells[:SAMPLE_SIZE] if isinstance(cell, str) and cell.strip()]
    return any(" " in text.strip() for text in texts) and mean(map(len, texts)) >= PROSE_LENGTH
