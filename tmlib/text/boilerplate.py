"""Find the sentences that many documents repeat, such as footers, and the copies of documents.

A sentence is known by a 64-bit digest of its words, so a recipe can hold it without quoting it.
"""

from collections.abc import Sequence
from hashlib import blake2b
from math import sqrt

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmlib.text.cleaning import Removed
from tmlib.text.scanning import PUNCTUATION, SENTENCE_ENDS
from tmlib.text.stream import Block, Stream

MIN_DOCUMENTS, MIN_WORDS = 5, 3
# Short sentences recur in any prose, so they count only near a document's start or end, and must
# be in twice as many documents, or in half of all.
MIN_WORDS_WITHIN, EDGE = 8, 3
# A sentence that is all that a document says, more often than this, is an answer.
MAX_ALONE_IF_SHORT, MAX_ALONE = 0.1, 0.5


class Sentences:
    """The sentences of a stream. `table` has a row for each, with its `digest` and `document`."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        digests = b"".join(
            blake2b(w.lower().encode(), digest_size=8).digest() for w in stream.terms
        )
        self._digests = np.frombuffer(digests, "<u8") | np.uint64(1)
        self._is_word = np.array([w not in PUNCTUATION for w in stream.terms], bool)
        self._is_end = np.array([w in SENTENCE_ENDS for w in stream.terms], bool)
        self._starts = list(map(self._find_starts, stream.blocks))
        n_docs, columns = 0, []
        for (words, offsets), starts in zip(stream.blocks, self._starts, strict=True):
            documents = n_docs + np.searchsorted(offsets, starts, "right") - 1
            columns.append((*self._describe(words, starts), documents.astype(np.int32)))
            n_docs += offsets.size - 1
        names = "digest", "n_words", "document"
        self.table = pd.DataFrame(
            dict(zip(names, map(np.concatenate, zip(*columns, strict=True)), strict=True))
        )

    def _find_starts(self, block: Block) -> NDArray[np.int32]:
        words, offsets = block
        is_start = np.append(True, self._is_end.take(words))
        is_start[offsets] = True
        return np.flatnonzero(is_start[:-1]).astype(np.int32)

    def _describe(
        self, words: NDArray[np.int32], starts: NDArray[np.int32]
    ) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
        """Weigh each word's digest by its place in its sentence, and add them up."""
        is_word = self._is_word.take(words)
        n_words = np.add.reduceat(is_word, starts, dtype=np.int32)
        ends = n_words.cumsum()
        places = np.arange(1, n_words.sum() + 1) - np.repeat(ends - n_words, n_words)
        weighted = self._digests.take(words[is_word]) * places.astype(np.uint64)
        return np.diff(np.append(np.uint64(0), weighted.cumsum())[np.append(0, ends)]), n_words

    def copies(self) -> NDArray[np.int32]:
        """List the documents that have the same sentences as an earlier one."""
        table = self.table[self.table["n_words"] > 0]
        mixed = pd.Series(pd.util.hash_array(table["digest"].to_numpy()))
        digests = mixed.groupby(table["document"].to_numpy()).sum()
        return digests.index[digests.duplicated()].to_numpy()

    def repeated(self, copies: NDArray[np.int32]) -> list[int]:
        """Give the digests of the sentences that are boilerplate."""
        table = self.table[self.table["n_words"] >= MIN_WORDS]
        distinct = table[~table["document"].isin(copies)]
        n_distinct = distinct["document"].nunique()
        least = max(MIN_DOCUMENTS, sqrt(n_distinct) / 2)
        times = distinct["digest"].value_counts(sort=False)
        if not (times >= least).any() or (times >= least).all():
            return []
        # Where the ordinary sentence recurs too, as in texts made from templates, ask for more.
        ordinary = times[times < least].to_numpy()
        least *= np.median(np.repeat(ordinary, ordinary))
        by_document = distinct.groupby("document")
        from_edge = np.minimum(by_document.cumcount(), by_document.cumcount(ascending=False))
        counted = distinct["digest"].isin(times.index[times >= least]) & (
            (from_edge < EDGE) | (distinct["n_words"] >= MIN_WORDS_WITHIN)
        )
        by_digest = distinct[counted].groupby("digest")
        n_docs = by_digest["document"].nunique()
        is_short = by_digest["n_words"].first() < MIN_WORDS_WITHIN
        needed = np.where(is_short, np.clip(n_distinct / 2, least, 2 * least), least)
        is_found = self.table["digest"].isin(n_docs.index[n_docs >= needed])
        saying_more = self.table["document"][~is_found & (self.table["n_words"] > 0)].unique()
        found = self.table[is_found]
        share_alone = (~found["document"].isin(saying_more)).groupby(found["digest"]).mean()
        most = np.where(is_short[share_alone.index], MAX_ALONE_IF_SHORT, MAX_ALONE)
        return share_alone.index[share_alone <= most].tolist()

    def drop(self, digests: Sequence[int], removed: Removed) -> None:
        """Take these sentences out of the stream, and count them in `removed`."""
        all_digests, first = self.table["digest"].to_numpy(), 0
        is_dropped = np.isin(all_digests, np.array(digests, np.uint64))
        quotations: dict[int, str] = {}
        for index, starts in enumerate(self._starts):
            rows = slice(first, first := first + starts.size)
            if not is_dropped[rows].any():
                continue
            words, offsets = self._stream.blocks[index]
            bounds = np.append(starts, words.size)
            for row in np.flatnonzero(is_dropped[rows]):
                if (digest := all_digests[rows][row]) not in quotations:
                    quotations[digest] = self._quote(words[bounds[row] : bounds[row + 1]])
                removed[quotations[digest], "boilerplate"] += 1
            is_kept = np.repeat(~is_dropped[rows], np.diff(bounds))
            self._stream.blocks[index] = words[is_kept], np.append(0, is_kept.cumsum())[offsets]

    def _quote(self, words: NDArray[np.int32]) -> str:
        return " ".join(self._stream.terms[word] for word in words if self._is_word[word])
