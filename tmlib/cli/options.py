"""The arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from tmlib.defaults import PASSAGE_WORDS

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model saved by tmlib fit or Python.")]
Decimal = Annotated[str | None, Option(help="The columns' decimal mark, if it is ambiguous.")]
Checkpoint = Annotated[Path | None, Option(help="Also save here after every 100 sweeps.")]
Iterations = Annotated[int, Option(min=1, help="Sweeps; the first half is burn-in.")]
Threads = Annotated[int | None, Option(min=1, help="By default, one for each core.")]
ClusteredBy = Annotated[
    str | None,
    Option(
        metavar="COLUMN", help="Documents that share this, such as speaker, are not independent."
    ),
]
FigureFile = Annotated[Path | None, Option(help="Also draw it, in this .png, .pdf or .svg file.")]


@dataclass(frozen=True)
class Source:
    """A file of documents, and how to read it. Most names are those of `tmlib.read_corpus`."""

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
    where: Annotated[
        list[str] | None,
        Option(metavar="TEST", help='Use only such rows, as in "year >= 1901". May be repeated.'),
    ] = None


@dataclass(frozen=True)
class Words:
    """Which words to keep. The names are those of `tmlib.prepare`."""

    language: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Whose function words go: auto (the default), none, or such as german.",
        ),
    ] = None
    stop_words: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="A file of further words to remove; with 'none' too, the only ones.",
        ),
    ] = None
    keep: Annotated[
        list[str] | None,
        Option(metavar="WORDS", help="Words that must stay, between commas or in a file."),
    ] = None
    keep_numbers: Annotated[
        bool, Option("--keep-numbers", help="Keep numbers and single letters.")
    ] = False
    phrases: Annotated[bool, Option("--phrases", help="Join phrases, as in white_house.")] = False
    lemmas: Annotated[bool, Option("--lemmas", help="Use words' dictionary forms.")] = False
    split: Annotated[
        int | None,
        Option(
            min=1,
            metavar="[WORDS]",
            help=f"Cut texts into passages, of {PASSAGE_WORDS} words by default.",
        ),
    ] = None
    skip: Annotated[
        list[str] | None,
        Option(metavar="STEP", help="A step to turn off, such as boilerplate or handles."),
    ] = None
    min_df: Annotated[
        float | None,
        Option(min=0, max=10**8, help="Drop words in fewer documents (a count or share)."),
    ] = None
    max_df: Annotated[
        float | None, Option(min=0, max=10**8, help="Drop words in more documents; 1 keeps all.")
    ] = None


class WithBareSplit(TyperCommand):
    """A command whose --split may come without a number. Typer's options cannot."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Supply the number, and go on as usual."""
        filled = [
            f"--split={PASSAGE_WORDS}" if word == "--split" and not after.isdigit() else word
            for word, after in pairwise([*args, ""])
        ]
        return super().parse_args(ctx, filled)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each parameter that is a dataclass, as options."""
    given = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in given if is_dataclass(p.annotation)}
    parameters = [p for p in given if p.name not in groups]
    for group in reversed(groups.values()):
        parameters += inspect.signature(group).parameters.values()

    @wraps(command)
    def gather(**options: Any) -> None:
        for name, group in groups.items():
            options[name] = group(
                **{field.name: options.pop(field.name) for field in fields(group)}
            )
        command(**options)

    by_keyword = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters]
    gather.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
    return gather
