"""Read a file or a folder of any format, as a corpus or as a table."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from tmlib.corpus import Corpus, check_vocabulary
from tmlib.formats import bags, documents, mallet
from tmlib.formats.delimited import read_delimited
from tmlib.formats.detect import COUNT_FORMATS, open_as
from tmlib.formats.excel import read_excel
from tmlib.formats.files import FilePath, naming, read_bytes
from tmlib.formats.vocabulary import find_vocabulary, read_vocabulary
from tmlib.text.selection import are_default_bounds
from tmlib.text.words import Tokenizer


def read_corpus(
    path: FilePath,
    *,
    text_column: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    header_line: int | None = None,
    separator: str | None = None,
    quotes: bool | None = None,
    sheet: str | None = None,
    vocabulary: Iterable[str] | FilePath | None = None,
    **options: Any,
) -> Corpus:
    """Read a file, gzipped or not, or a folder of text files. Documents keep their order.

    A table's other columns, or the names of a folder's files, become the corpus's `metadata`.

    Parameters
    ----------
    path : str or Path
        The file or folder.
    text_column : str, optional
        The column that holds the documents, in any letter case. By default it is "text", or else
        the only column that could hold them.
    format : str, optional
        One of "folder", "lines", "csv", "tsv", "excel", "jsonl", "ldac", "uci", "mm" and "mallet".
        By default the file's name or first lines tell.
    encoding : str, optional
        Such as "cp1252". By default chardet detects it.
    header_line : int, optional
        The line that names the columns, counted from 1, or 0 if none does. Unnamed columns are
        called "column 1", "column 2" and so on.
    separator : str, optional
        The character between cells. By default it is whichever of , ; | and tab fits.
    quotes : bool, optional
        False if quotation marks in a CSV or TSV file are ordinary text. By default they enclose
        cells, and a TSV file that makes sense both ways is refused.
    sheet : str, optional
        The sheet of a workbook. By default it is the only one with the text column.
    vocabulary : sequence of str, or path, optional
        The terms to use, or a file with one a line. For a file of counts, a path names its ids.
        So does a list, unless the file has words of its own, which are then matched to the list.
    **options
        `stop_words`, `keep_numbers`, `min_df`, `max_df`, `tokenizer` and `metadata`, as in
        `Corpus.from_texts`.
    """
    path, words_file = Path(path), None
    if isinstance(vocabulary, str | os.PathLike):
        words_file, vocabulary = Path(vocabulary), None
    with naming(path):
        format, text = open_as(path, format, encoding, text_column)
        if format in COUNT_FORMATS:
            corpus = _read_counts(path, format, text, encoding, words_file, vocabulary)
            return _apply_options(corpus, **options)
        table, column = _read_table(
            path, format, text, text_column, encoding, header_line, separator, quotes, sheet
        )
    del text
    texts = table.pop(column)
    if options.get("metadata") is None and not table.columns.empty:
        options["metadata"] = table.reset_index(drop=True)
    if words_file:
        vocabulary = read_vocabulary(words_file, encoding)
    return Corpus.from_texts(texts, vocabulary=vocabulary, **options)


def read_table(
    path: FilePath,
    *,
    text_column: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    header_line: int | None = None,
    separator: str | None = None,
    quotes: bool | None = None,
    sheet: str | None = None,
) -> tuple[pd.DataFrame, str]:
    """Return a table with a row for each document, and the name of its text column.

    The arguments are those of `read_corpus`. For a file, the table's index is the line on which
    each row starts. A file of counts has no table of texts, and is refused.
    """
    path = Path(path)
    with naming(path):
        format, text = open_as(path, format, encoding, text_column)
        if format in COUNT_FORMATS:
            raise ValueError("It holds counts of words and no texts. read_corpus reads it.")
        return _read_table(
            path, format, text, text_column, encoding, header_line, separator, quotes, sheet
        )


def _read_table(
    path: Path,
    format: str,
    text: str,
    text_column: str | None,
    encoding: str | None,
    header_line: int | None,
    separator: str | None,
    quotes: bool | None,
    sheet: str | None,
) -> tuple[pd.DataFrame, str]:
    if format == "folder":
        table, column = documents.read_folder(path, text_column, encoding)
    elif format == "lines":
        table, column = documents.read_lines(text, text_column)
    elif format == "jsonl":
        table, column = documents.read_json_lines(text, text_column)
    elif format == "excel":
        table, column = read_excel(read_bytes(path), text_column, header_line, sheet)
    else:
        table, column = read_delimited(text, text_column, header_line, separator, quotes)
    # A row of totals or of units looks like this too.
    if empty := [row for row, cell in table[column].items() if not cell or cell.isspace()]:
        warnings.warn(
            f"{len(empty):,} of {len(table):,} rows have no text and are kept as empty documents. "
            f"The first is {table.index.name or 'row'} {empty[0]}.",
            stacklevel=3,
        )
    return table, column


def _read_counts(
    path: Path,
    format: str,
    text: str,
    encoding: str | None,
    words_file: Path | None,
    wanted: Iterable[str] | None,
) -> Corpus:
    if format == "mallet":
        corpus = mallet.parse_state(text).corpus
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
