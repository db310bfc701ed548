"""From the user's file to a corpus and a response, with defaults that suit a first look."""

import re
import warnings
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tmlib import formats, text
from tmlib.cli.messages import note
from tmlib.cli.options import Source
from tmlib.corpus import Corpus
from tmlib.formats.files import naming, read_text
from tmlib.text.stop_lists import detect

MAX_PRUNED_SHARE, MAX_EMPTIED_SHARE = 0.2, 0.01  # of tokens and of documents, by a default bound


class Documents(NamedTuple):
    """A file's texts or else its counts, and its other columns."""

    texts: pd.Series | None
    counts: Corpus | None
    columns: pd.DataFrame


def read(source: Source, usual_column: str | None = None) -> Documents:
    """Read the file that a command's options describe. A table's `usual_column` is tried first."""
    settings = asdict(source)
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
    if column is None and usual_column and kind not in ("lines", "folder", "document"):
        with suppress(ValueError):
            table, column = formats.read_table(file, text_column=usual_column, **settings)
    if table is None:
        table, column = formats.read_table(file, text_column=column, **settings)
    place = {"lines": ", one a line", "folder": ", one a file", "document": ", one a file"}.get(
        kind
    )
    place = place if source.divider is None else ", between dividing lines"
    note(f"Read {len(table):,} documents{place or f' from the column {column!r}'}.")
    return Documents(table.pop(column), None, table)


def for_training(
    documents: Documents,
    stop_words: list[str] | None,
    keep_numbers: bool,
    min_df: float | None,
    max_df: float | None,
) -> tuple[Corpus, str]:
    """Return a corpus, and a sentence on what was removed. Counts lose only what is asked."""
    is_text = documents.texts is not None
    whole = documents.counts if documents.texts is None else Corpus.from_texts(documents.texts)
    assert whole is not None
    sources = [name for name in stop_words or ["auto"] * is_text if name.lower() != "none"]
    sources = list(filter(None, (_language(whole) if s == "auto" else s for s in sources)))
    stop = {word for source in sources for word in _stop_words(source)}
    removed = [f"stop words ({', '.join(Path(name).name for name in sources)})"] * bool(sources)
    if not is_text or all(text.selection.reasons(whole.vocabulary, stop, keep_numbers)):
        keep_numbers = True  # counts lose only what is asked, and a text may be all numbers
    removed += ["numbers and single letters"] * (not keep_numbers)
    corpus = whole.pruned(stop_words=stop, keep_numbers=keep_numbers)

    least, most = _default_bounds(corpus) if is_text else (1, 1.0)
    if min_df is not None:
        least = min_df if min_df < 1 else int(min_df)
    if max_df is not None:
        most = max_df if max_df <= 1 else int(max_df)
    corpus = corpus.pruned(min_df=least, max_df=most)
    for side, bound in [("fewer", least), ("more", most)]:
        if bound != 1:
            amount = f"{100 * bound:g}% of" if bound < 1 else bound
            removed.append(f"words in {side} than {amount} documents")
    if is_text:
        corpus.recipe = text.Recipe(tuple(sorted(stop)), False, keep_numbers)
    if n_emptied := np.count_nonzero(whole.doc_lengths) - np.count_nonzero(corpus.doc_lengths):
        warnings.warn(
            f"{n_emptied:,} of {len(corpus):,} documents have no words left. They keep their rows, "
            "with the prior's proportions.",
            stacklevel=1,
        )
    return corpus, (
        f"Removed {'; '.join(removed) or 'nothing'}. Kept {corpus.n_tokens:,} of "
        f"{whole.n_tokens:,} tokens and {corpus.n_terms:,} of {whole.n_terms:,} terms."
    )


def _language(corpus: Corpus) -> str | None:
    languages = detect(dict(zip(corpus.vocabulary, np.bincount(corpus.words), strict=False)))
    if not languages:
        note("No language's stop words fit this text. To remove some, give --stop-words.")
    return languages[0] if languages else None


def _stop_words(source: str) -> frozenset[str]:
    if source.lower() in text.LANGUAGES:
        return text.stop_word_set(source)
    if not Path(source).exists():
        raise ValueError(
            f"--stop-words {source!r} is neither a file nor one of auto, none, "
            f"{', '.join(text.LANGUAGES)}."
        )
    with naming(source):
        return frozenset(text.tokenize(re.sub("#.*", "", read_text(Path(source)))))


def _default_bounds(corpus: Corpus) -> tuple[float, float]:
    """Choose the strictest of the usual bounds that spare most tokens and nearly all documents."""
    if corpus.n_docs < 100 or corpus.n_terms < 1000:
        return 1, 1.0
    counts = corpus.to_counts()
    frequency = np.bincount(counts.indices)

    def is_gentle(keep: Any) -> bool:
        left = counts @ keep
        emptied = np.mean((left == 0) & (corpus.doc_lengths > 0))
        return left.sum() >= (1 - MAX_PRUNED_SHARE) * counts.sum() and emptied <= MAX_EMPTIED_SHARE

    return (
        next(n for n in (5, 3, 2, 1) if is_gentle(frequency >= n)),
        next(s for s in (0.5, 0.7, 0.9, 1.0) if is_gentle(frequency / corpus.n_docs <= s)),
    )


def for_model(model: Any, documents: Documents, count_unknown: bool = False) -> Corpus:
    """Treat new documents as the model's own were. `count_unknown` leaves other words in."""
    counts, settings = documents.counts, model.recipe_
    if counts is None:
        if not model._has_words:
            raise ValueError("This model knows its terms only by number, so it cannot read text.")
        if settings is None or settings.custom_tokenizer:
            warnings.warn(
                "The model's own texts were split into words in another way, so some of its "
                "words may be missed.",
                stacklevel=1,
            )
        return Corpus.from_texts(
            documents.texts,  # type: ignore[arg-type]
            stop_words=settings and settings.stop_words,
            keep_numbers=settings is None or settings.keep_numbers,
            vocabulary=None if count_unknown else model.vocabulary_,
        )
    if not model._has_words:  # LDA-C does not say how many terms there are
        numbered = Corpus(counts.words, counts.offsets, list(map(str, range(counts.n_terms))))
        return numbered.with_vocabulary(model.vocabulary_)
    if counts.has_words:
        return counts
    if counts.n_terms != model.n_features_in_:
        raise ValueError(
            f"The file numbers {counts.n_terms:,} terms and the model has "
            f"{model.n_features_in_:,} words. Name the file's terms with --vocabulary."
        )
    return Corpus(counts.words, counts.offsets, model.vocabulary_)
