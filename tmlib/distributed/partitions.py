"""Documents that the workers read, of which the caller sees only an outline."""

import os
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import dask.array
import dask.bag
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed
from distributed import Client, Future
from numpy.typing import NDArray

from tmlib.arrays.limits import LIMITS
from tmlib.arrays.tokens import take
from tmlib.corpus import Corpus, as_corpus
from tmlib.dirichlet import Integers
from tmlib.formats import read_corpus
from tmlib.models.grid import count_terms, row_type
from tmlib.text import Recipe, tokenize

_PART = str, os.PathLike, Delayed, Future
Words = tuple[NDArray[Any], Integers]  # some documents' term ids, and their offsets


def split(X: Any) -> list[Any] | None:
    """List the partitions of a Dask collection, or of a list of files; None if X is in memory."""
    if isinstance(X, dask.array.Array):
        if X.ndim != 2:
            raise ValueError(f"A Dask array must be documents x terms, not of shape {X.shape}.")
        return list(X.rechunk({1: -1}).to_delayed()[:, 0])
    if isinstance(X, dask.bag.Bag):
        return X.map_partitions(list).to_delayed()  # a partition may be any iterable
    if isinstance(X, _PART):
        X = [X]
    if dask.is_dask_collection(X):
        return X.to_delayed()
    if not (isinstance(X, list | tuple) and X and all(isinstance(part, _PART) for part in X)):
        return None
    read = delayed(read_corpus)
    return [p if isinstance(p, Delayed | Future) else read(os.path.abspath(p)) for p in X]


def is_text(part: Any) -> bool:
    """Whether a partition holds raw texts."""
    return isinstance(part, list | tuple | pd.Series) and any(isinstance(d, str) for d in part)


def is_empty(part: Any) -> bool:
    """Whether a partition has no documents, as may happen after a filter."""
    return (part.shape[0] if hasattr(part, "shape") else len(part)) == 0


def to_corpus(part: Any) -> Corpus | None:
    """Read a Corpus, counts, raw texts or lists of words."""
    if is_empty(part):
        return None
    if not isinstance(part, list | tuple | pd.Series):
        return as_corpus(part)
    if not any(tokenize(d) if isinstance(d, str) else np.size(d) for d in part):
        return Corpus([], np.zeros(len(part) + 1, int), 1)  # every document is empty
    if is_text(part):
        return Corpus.from_texts(part)
    return Corpus.from_tokens(part) if any(map(is_text, part)) else as_corpus(part)


class Outline(NamedTuple):
    """What the caller learns of a partition."""

    doc_lengths: Integers
    term_counts: Integers
    vocabulary: list[str] | None
    recipe: Recipe | None
    checksum: int
    is_matrix: bool


class Partitions:
    """Stands in for the Corpus of all the partitions, one after another.

    Partitions with different words get the sorted union of them. Without words, ids are kept.
    """

    def __init__(self, client: Client, parts: list[Any]) -> None:
        read = [delayed(to_corpus)(part) for part in parts]
        futures = client.compute([*read, *map(delayed(_outline), read, parts, strict=True)])
        corpora, found = futures[: len(parts)], client.gather(futures[len(parts) :])
        outlines = [outline for outline in found if outline is not None]
        self.client, self.n_tokens = client, sum(int(o.doc_lengths.sum()) for o in outlines)
        if not 0 < self.n_tokens <= LIMITS["tokens"]:
            raise ValueError(
                f"X has {self.n_tokens:,} tokens, and must have 1 to {LIMITS['tokens']:,}."
            )
        self.doc_lengths = np.concatenate([o.doc_lengths for o in outlines])
        self.first_docs = np.cumsum([0] + [o.doc_lengths.size for o in outlines])

        # A partition of empty documents has no say in the terms.
        outlines = [o for o in outlines if o.term_counts.any()]
        settings = [o.recipe for o in outlines]
        self.recipe = settings[0] if settings.count(settings[0]) == len(settings) else None
        self.vocabulary, agree = _common_terms(outlines)
        self.has_words = outlines[0].vocabulary is not None
        self.n_docs, self.n_terms = self.doc_lengths.size, len(self.vocabulary)

        self.term_counts, self.parts = np.zeros(self.n_terms, np.int64), []
        index = pd.Index(self.vocabulary, dtype=object)
        for corpus, o in zip(corpora, found, strict=True):
            if o is None:
                continue
            ids = np.arange(o.term_counts.size)
            if o.term_counts.any():
                ids = ids if agree else index.get_indexer(o.vocabulary)
                self.term_counts[ids] += o.term_counts
            ids = ids.astype(row_type(self.n_terms))
            self.parts.append(client.submit(_renumber, corpus, ids, o.checksum, pure=False))

    def select(self, docs: Integers) -> list[Any]:
        """Pick some documents, in ascending order, out of each partition."""
        rows = np.split(docs, np.searchsorted(docs, self.first_docs[1:-1]))
        chosen = zip(self.parts, rows, self.first_docs[:-1], strict=True)
        return [self.client.submit(_take, p, r - first, pure=False) for p, r, first in chosen]

    def by_part(self, function: Callable[..., Any], table: NDArray[Any]) -> Iterator[Any]:
        """Give `function(words, offsets, rows)` for each partition, with its rows of a table."""
        for part, rows in zip(self.parts, np.split(table, self.first_docs[1:-1]), strict=True):
            yield self.client.submit(lambda p, r: function(*p, r), part, rows, pure=False).result()

    @staticmethod
    def join(parts: list[Words], n_terms: int) -> Corpus:
        """Make one corpus of what `select` gave."""
        offsets = np.concatenate([[0], *(np.diff(each) for _, each in parts)]).cumsum()
        return Corpus(np.concatenate([words for words, _ in parts]), offsets, n_terms)


def _common_terms(outlines: list[Outline]) -> tuple[list[str], bool]:
    """Give the vocabulary of the whole, and say whether every partition's term ids hold in it."""
    words = [o.vocabulary for o in outlines if o.vocabulary is not None]
    if len(words) == len(outlines):
        agree = words.count(words[0]) == len(words)
        return words[0] if agree else sorted(set().union(*words)), agree
    if words:
        raise ValueError("Some partitions of X have words, and others only numbered terms.")
    n_terms = max(o.term_counts.size for o in outlines)
    for o in outlines:
        if o.is_matrix and o.term_counts.size < n_terms:  # a file need not use the last terms
            raise ValueError(f"Partitions of X have {o.term_counts.size} and {n_terms} columns.")
    return list(map(str, range(n_terms))), True


def _outline(corpus: Corpus | None, part: Any) -> Outline | None:
    if corpus is None:
        return None
    words = corpus.vocabulary if corpus.has_words else None
    counts = corpus.doc_lengths, count_terms(corpus)
    return Outline(*counts, words, corpus.recipe, _checksum(corpus), not isinstance(part, Corpus))


def _checksum(corpus: Corpus) -> int:
    return zlib.crc32(corpus.words.data, zlib.crc32(corpus.offsets.data))


def _renumber(corpus: Corpus, ids: NDArray[Any], checksum: int) -> Words:
    if _checksum(corpus) != checksum:  # Dask reads a partition again if its worker is lost
        raise ValueError("A partition of X changed during the fit.")
    return ids[corpus.words], corpus.offsets


def _take(part: Words, rows: Integers) -> Words:
    return take(*part, rows)
