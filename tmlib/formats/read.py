"""Read a file or a folder of any format, as a corpus or as a table."""

import os
import warnings
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from tmlib.corpus import Corpus, check_vocabulary
from tmlib.formats import bags, documents, mallet, records, sheets, tagged
from tmlib.formats.detect import Opened, open_as
from tmlib.formats.files import FilePath, naming
from tmlib.formats.options import COUNT_FORMATS, TableOptions
from tmlib.formats.vocabulary import find_vocabulary, read_vocabulary
from tmlib.text.selection import are_default_bounds
from tmlib.text.words import Tokenizer

_READERS: dict[str, Callable[[Any, TableOptions], tuple[pd.DataFrame, str]]] = {
    "folder": documents.read_folder,
    "document": documents.read_files,
    "lines": documents.read_lines,
    "csv": sheets.read_texts,
    "tsv": sheets.read_texts,
    "excel": sheets.read_texts,
    "jsonl": records.read_json,
    "parquet": records.read_parquet,
    "tagged": tagged.read_tagged,
}


def read_corpus(
    path: FilePath, *, vocabulary: Iterable[str] | FilePath | None = None, **options: Any
) -> Corpus:
    """Read a file or a folder as a corpus, removing only what is asked.

    Parameters
    ----------
    path : str or Path
        The file, which may be zipped or gzipped, or a folder of text, Word and PDF files.
    vocabulary : sequence of str, or path, optional
        The terms to use, or a file with one a line. For a file of counts, a path names its ids.
        So does a list, unless the file has words of its own, which are then matched to the list.
    **options
        The fields of `TableOptions`, such as `text_column` and `format`. Also `stop_words`,
        `keep_numbers`, `min_df`, `max_df`, `tokenizer` and `metadata`, as in `Corpus.from_texts`.

    Returns
    -------
    Corpus
        The documents, in their order. A table's other columns, or the names of a folder's files,
        are its `metadata`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tmlib import read_corpus
    >>> _ = Path("reviews.csv").write_text("stars,text\\n5,Good soup\\n1,Cold soup\\n")
    >>> corpus = read_corpus("reviews.csv")
    >>> list(corpus.vocabulary), corpus.metadata["stars"].tolist()
    (['cold', 'good', 'soup'], [5, 1])
    """
    path, words_file = Path(path), None
    if isinstance(vocabulary, str | os.PathLike):
        words_file, vocabulary = Path(vocabulary), None
    with naming(path):
        names = options.keys() & {field.name for field in fields(TableOptions)}
        layout = TableOptions(**{name: options.pop(name) for name in names})
        opened = open_as(path, layout)
        if opened.format in COUNT_FORMATS:
            corpus = _read_counts(path, opened, layout, words_file, vocabulary)
            return _apply_options(corpus, **options)
        table, column = _read_texts(opened, layout)
    del opened
    texts = table.pop(column)
    if options.get("metadata") is None and not table.columns.empty:
        options["metadata"] = table.reset_index(drop=True)
    if words_file:
        vocabulary = read_vocabulary(words_file, layout.encoding)
    return Corpus.from_texts(texts, vocabulary=vocabulary, **options)


def read_table(path: FilePath, **options: Any) -> tuple[pd.DataFrame, str]:
    """Read a file or a folder of texts as a table. A file of counts is refused.

    Parameters
    ----------
    path : str or Path
        The file, which may be zipped or gzipped, or a folder of text, Word and PDF files.
    **options
        The fields of `TableOptions`, such as `text_column` and `format`.

    Returns
    -------
    table : DataFrame
        A row for each document, in order. Where a file has lines, the index is the line on which
        each row starts.
    text_column : str
        The name of the column that holds the documents.
    """
    with naming(path):
        layout = TableOptions(**options)
        opened = open_as(Path(path), layout)
        if opened.format in COUNT_FORMATS:
            raise ValueError("It holds counts of words and no texts. read_corpus reads it.")
        return _read_texts(opened, layout)


def _read_texts(opened: Opened, layout: TableOptions) -> tuple[pd.DataFrame, str]:
    table, column = _READERS[opened.format](opened.contents, layout)
    # A row of totals or of units looks like this too.
    if empty := [row for row, cell in table[column].items() if not cell or cell.isspace()]:
        advice = (
            ' If blank lines part the documents, give divider="blank" (--divider blank). If the '
            'file is one text, give format="document" (--format document).'
        )
        warnings.warn(
            f"{len(empty):,} of {len(table):,} rows have no text and are kept as empty documents. "
            f"The first is {table.index.name or 'row'} {empty[0]}."
            + advice
            * (opened.format == "lines"),
            stacklevel=3,
        )
    return table, column


def _read_counts(
    path: Path,
    opened: Opened,
    layout: TableOptions,
    words_file: Path | None,
    wanted: Iterable[str] | None,
) -> Corpus:
    (format, text), encoding = opened, layout.encoding
    if format in ("dtm", "mallet"):  # these spell out their words
        is_table = format == "dtm"
        corpus = sheets.read_counts(text, layout) if is_table else mallet.parse_state(text).corpus
        wanted = read_vocabulary(words_file, encoding) if words_file else wanted
        return corpus if wanted is None else corpus.with_vocabulary(wanted)
    words_file = words_file or find_vocabulary(path)
    words = read_vocabulary(words_file, encoding) if words_file else []
    # The terms of a corpus without words are written as their numbers.
    has_words = any(word != str(term) for term, word in enumerate(words))
    if wanted is not None and not has_words:
        words, has_words, words_file, wanted = check_vocabulary(wanted), True, None, None
    if format == "ldac":
        corpus = bags.read_ldac(text, len(words) or None)
    else:
        corpus = bags.read_uci(text) if format == "uci" else bags.read_matrix_market(text)
    if words and len(words) != corpus.n_terms:
        raise ValueError(
            f"It has {corpus.n_docs:,} documents and {corpus.n_terms:,} terms, but "
            f"{words_file or 'the vocabulary'} has {len(words):,} words."
        )
    if has_words:
        corpus = Corpus(corpus.words, corpus.offsets, words)
    return corpus if wanted is None else corpus.with_vocabulary(wanted)


def _apply_options(
    corpus: Corpus,
    *,
    stop_words: str | Iterable[str] | None = None,
    keep_numbers: bool = True,
    min_df: float = 1,
    max_df: float = 1.0,
    tokenizer: Tokenizer | None = None,
    metadata: pd.DataFrame | None = None,
) -> Corpus:
    """Give a corpus of counts what the options of `Corpus.from_texts` ask for."""
    if tokenizer is not None:
        raise ValueError("It holds counts of words, so there is no text for a tokenizer to split.")
    if stop_words is not None or not keep_numbers or not are_default_bounds(min_df, max_df):
        corpus = corpus.pruned(
            stop_words=stop_words, keep_numbers=keep_numbers, min_df=min_df, max_df=max_df
        )
    if metadata is None:
        return corpus
    terms = corpus.vocabulary if corpus.has_words else corpus.n_terms
    return Corpus(corpus.words, corpus.offsets, terms, metadata)
