"""Read the user's file of documents."""

from contextlib import suppress
from dataclasses import asdict
from typing import NamedTuple

import pandas as pd

from tmlib import formats
from tmlib.cli import cells
from tmlib.cli.messages import note
from tmlib.cli.options import Source
from tmlib.corpus import Corpus
from tmlib.report.summary import is_split

_PLACES = {"lines": "one a line", "folder": "one a file", "document": "one a file"}


class Documents(NamedTuple):
    """A file's texts or else its counts, and its other columns."""

    texts: pd.Series | None
    counts: Corpus | None
    columns: pd.DataFrame
    are_files: bool = False  # whose paths are then the column "id"


def read(source: Source, usual_column: str | None = None) -> Documents:
    """Read the file that a command's options describe. A table's `usual_column` is tried first."""
    data = _read_all(source, usual_column)
    for condition in source.where or []:
        is_kept = cells.meet(data.columns, condition)
        if not is_kept.any():
            raise ValueError(f"No document meets --where {condition!r}.")
        note(f"Kept the {is_kept.sum():,} of {is_kept.size:,} documents where {condition}.")
        data = data._replace(
            texts=None if data.texts is None else data.texts[is_kept],
            counts=None if data.counts is None else data.counts[is_kept],
            columns=data.columns[is_kept],
        )
    return data


def _read_all(source: Source, usual_column: str | None) -> Documents:
    settings = asdict(source)
    del settings["where"]
    file, column, vocabulary = map(settings.pop, ["file", "text_column", "vocabulary"])
    if settings["separator"] in ("tab", r"\t"):
        settings["separator"] = "\t"
    kind = formats.detect_format(file, text_column=column, **settings)
    if kind in formats.COUNT_FORMATS:
        counts = formats.read_corpus(file, vocabulary=vocabulary, **settings)
        note(f"Read the counts of {len(counts):,} documents.")
        return Documents(None, counts, pd.DataFrame(counts.metadata, index=range(len(counts))))
    if vocabulary:
        raise ValueError(f"--vocabulary names the terms in a file of counts, but {file} is text.")
    table = None
    if column is None and usual_column and kind not in _PLACES:
        with suppress(ValueError):
            table, column = formats.read_table(file, text_column=usual_column, **settings)
    if table is None:
        table, column = formats.read_table(file, text_column=column, **settings)
    place = "between dividing lines" if source.divider is not None else _PLACES.get(kind)
    place = f", {place}" if place else f" from the column {column!r}"
    note(f"Read {len(table):,} documents{place}.")
    return Documents(table.pop(column), None, table, are_files=kind in ("folder", "document"))


def by_passage(data: Documents, corpus: Corpus) -> Documents:
    """Give a row to each of the corpus's documents, which are passages if the texts were split."""
    if not is_split(corpus):
        return data
    assert corpus.metadata is not None
    return data._replace(texts=corpus.metadata["passage_text"], columns=corpus.metadata)
