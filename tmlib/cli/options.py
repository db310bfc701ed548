"""The arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model saved by tmlib fit or Python.")]
Decimal = Annotated[str | None, Option(help="The response's decimal mark, if it is ambiguous.")]
Checkpoint = Annotated[Path | None, Option(help="Also save here after every 100 sweeps.")]


@dataclass(frozen=True)
class Source:
    """A file of documents, and how to read it. The names are those of `tmlib.read_corpus`."""

    file: Annotated[Path, Argument(help="A table, a text file, a folder of them, or counts.")]
    text_column: Annotated[str | None, Option(help="The column that holds the documents.")] = None
    format: Annotated[
        str | None, Option(help="Such as csv, lines, document (one text) or dtm (counts).")
    ] = None
    encoding: Annotated[str | None, Option(help="Such as cp1252. By default, detected.")] = None
    header_line: Annotated[
        int | None, Option(min=0, help="The line of column names; 0 if none.")
    ] = None
    data_line: Annotated[
        int | None, Option(min=1, help="The first line of data, below any more headings.")
    ] = None
    separator: Annotated[str | None, Option(help="The character between cells, or 'tab'.")] = None
    quotes: Annotated[bool | None, Option(help="Whether quotation marks enclose cells.")] = None
    sheet: Annotated[str | None, Option(help="The sheet of a workbook, or list in JSON.")] = None
    divider: Annotated[
        str | None, Option(help="A line that parts a file into documents, or 'blank'.")
    ] = None
    vocabulary: Annotated[
        Path | None, Option(help="The words for a file of counts, one a line.")
    ] = None


def reads_documents(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Source` in place of a command's parameter `source`."""
    shared = inspect.signature(Source).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "source"]

    @wraps(command)
    def gather(**options: Any) -> None:
        command(source=Source(**{name: options.pop(name) for name in shared}), **options)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in [*own, *shared.values()]]
    gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return gather
