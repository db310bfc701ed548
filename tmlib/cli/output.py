"""Where the commands may write, and tables that are safe to open in a spreadsheet."""

import os
import re
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from tmlib.formats import atomic_write
from tmlib.report.groups import as_text

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9.,]*[0-9]([eE][+-]?[0-9]+)?%?")


def check_writable(out: Path | None, *inputs: Any, option: str = "--out") -> None:
    """Refuse, before any long work, a path that cannot be written or that is an input."""
    if out is None:
        return
    if out.is_dir():
        raise ValueError(f"{option} {out} is a folder. Name a file.")
    if out.exists():
        if any(path and os.path.exists(path) and out.samefile(path) for path in inputs):
            raise ValueError(f"{option} {out} is one of the input files. Choose another name.")
        if not os.access(out, os.W_OK):
            raise ValueError(f"{option} {out} cannot be written: it is read-only.")
        if not out.is_file():  # a pipe or a device
            return
    try:
        with suppress(InterruptedError), atomic_write(out):
            raise InterruptedError  # begin the write, and give it up
    except OSError as error:
        raise ValueError(f"{option} {out} cannot be written: {error.strerror}.") from None


def side_by_side(labels: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Put the user's columns, as text, before ours. One whose name clashes gains a prefix."""
    table = labels.reset_index(drop=True).apply(as_text)
    while clashes := set(table) & set(results):
        table = table.rename(columns={name: f"input_{name}" for name in clashes})
    return pd.concat([table, results], axis=1)


def write_csv(table: pd.DataFrame, out: Path | None) -> None:
    """Write columns of floats or of text, to a file or to standard output."""
    table = table.rename(columns=_inert)
    table = table.apply(lambda column: column if column.dtype == float else column.map(_inert))
    # Excel needs a byte-order mark to recognise UTF-8. Other programs are better off without.
    texts = [*table, *table.select_dtypes(exclude=float).to_numpy().ravel()]
    encoding = "ascii" if all(map(str.isascii, texts)) else "utf-8-sig"
    with atomic_write(out) if out else nullcontext(sys.stdout.buffer) as file:
        table.to_csv(
            file, index=False, mode="wb", encoding=encoding, errors="replace", lineterminator="\r\n"
        )
        file.flush()


def _inert(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell
