"""Documents as numbered strings, in blocks.

Text is slow to work on and repeats itself, so each step looks at every distinct string once and
then moves only numbers. Taking a block at a time keeps the temporary arrays small.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib.arrays import tokens
from tmlib.arrays.limits import check_limits
lazy from tmlib.kernels.pieces import split  # a corpus of counts needs no numba

Block = tuple[NDArray[np.int32], NDArray[np.int64]]  # some documents' tokens, and their offsets

BATCH_SIZE = 2**21  # characters


def batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """Group the texts, in order, into lists of about BATCH_SIZE characters."""
    batch: list[str] = []
    size = 0
    for text in texts:
        if size >= BATCH_SIZE:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += len(text) + 1
    yield batch


@dataclass
class Stream:
    """Blocks of documents, whose tokens are positions in `terms`. Steps change it in place."""

    blocks: list[Block]
    terms: list[str]

    @classmethod
    def of_pieces(cls, batches: Iterable[list[str]]) -> Stream:
        """Split texts at their spaces. Each batch becomes a block."""
        ids: dict[str, int] = defaultdict(count().__next__)
        blocks, n_tokens = [], 0
        for pieces, offsets, distinct in map(split, batches):
            check_limits(tokens=(n_tokens := n_tokens + pieces.size))
            numbers = np.fromiter(map(ids.__getitem__, distinct), np.int32, len(distinct))
            blocks.append((numbers.take(pieces), offsets))
        return cls(blocks, list(ids))

    @classmethod
    def of_tokens(cls, token_lists: Iterable[Iterable[str]]) -> Stream:
        """Take each document's tokens as they are."""
        words, offsets, terms = tokens.number_tokens(tokens.check_lists(token_lists))
        return cls([(words, offsets)], terms)

    def copy(self) -> Stream:
        """Give a stream that can be changed apart from this one. It shares the arrays."""
        return Stream(list(self.blocks), list(self.terms))

    def counts(self) -> NDArray[np.int64]:
        """Count each term's tokens."""
        counts = np.zeros(len(self.terms), np.int64)
        for words, _ in self.blocks:
            np.add.at(counts, words, 1)
        return counts

    def doc_frequency(self) -> NDArray[np.int64]:
        """Count the documents that each term is in."""
        frequency = np.zeros(len(self.terms), np.int64)
        for block in self.blocks:
            np.add.at(frequency, tokens.count_matrix(*block, len(self.terms)).indices, 1)
        return frequency

    def by_document(self, combine: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """Combine the `values` of each document's tokens' terms. An empty document gets 0."""
        results = []
        for words, offsets in self.blocks:
            result, has_words = np.zeros(offsets.size - 1, values.dtype), np.diff(offsets) > 0
            result[has_words] = combine.reduceat(values.take(words), offsets[:-1][has_words])
            results.append(result)
        return np.concatenate(results)

    def doc_lengths(self) -> NDArray[np.int64]:
        """Count each document's tokens."""
        return np.concatenate([np.diff(offsets) for _, offsets in self.blocks])

    def rewrite(self, replacements: Iterable[Iterable[str]]) -> None:
        """Replace each term by any number of others."""
        table, starts, self.terms = tokens.number_tokens(replacements)
        is_one_for_one = (np.diff(starts) == 1).all()
        for index, (words, offsets) in enumerate(self.blocks):
            if is_one_for_one:
                self.blocks[index] = table.take(words), offsets
            else:
                new_words, ends = tokens.take(table, starts, words)
                self.blocks[index] = new_words, ends[offsets]

    def keep(self, is_kept: NDArray[np.bool_]) -> None:
        """Drop the other terms."""
        new_ids = np.where(is_kept, is_kept.cumsum() - 1, -1).astype(np.int32)
        self.renumber(new_ids, list(compress(self.terms, is_kept)))

    def renumber(self, new_ids: NDArray[np.int32], terms: list[str]) -> None:
        """Give each term its place in `terms`, and drop the tokens of those whose place is -1."""
        self.terms = terms
        for index, block in enumerate(self.blocks):
            self.blocks[index] = tokens.renumber(*block, new_ids)

    def take_all(self) -> Block:
        """Move the blocks into one pair of arrays."""
        offsets = np.append(0, self.doc_lengths().cumsum())
        words = np.concatenate([words for words, _ in self.blocks])
        self.blocks = []
        return words, offsets
