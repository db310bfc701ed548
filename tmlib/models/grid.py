"""The block grid: which tokens may be resampled at the same time.

Documents and terms are each dealt into B blocks, which cuts the corpus into B x B cells. A *tile*
is a square of LANES x LANES cells, and one thread's unit of work. The tiles of a *round* share no
document and no term block, so they can run at once. A sweep is B / LANES rounds.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from heapq import heapreplace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib.corpus import Corpus
from tmlib.kernels.layout import Tokens, find_places
from tmlib.kernels.simd import LANES

MAX_BLOCKS = 1024
SMALL_CORPUS = 10_000  # tokens; below this, speed is no reason to leave the textbook sampler
SMALLEST_CELL = 4096  # tokens; in smaller cells a document's counts are fetched for too few
LARGE_CORPUS, MANY_BLOCKS = 2**25, 32 * LANES  # so many tokens always get work for 32 threads
COARSE_GRID = 16  # blocks
BATCH = 2**15  # tokens, or documents, laid out at a time


def choose_n_blocks(corpus: Corpus) -> int:
    """Choose B from the corpus alone, so that the chain does not depend on the machine."""
    most = min(corpus.n_docs, corpus.n_terms, MAX_BLOCKS)
    if corpus.n_tokens < SMALL_CORPUS or most < LANES:
        return 1
    n_blocks = MANY_BLOCKS if corpus.n_tokens >= LARGE_CORPUS and most >= MANY_BLOCKS else LANES
    while 2 * n_blocks <= most and (2 * n_blocks) ** 2 * SMALLEST_CELL <= corpus.n_tokens:
        n_blocks *= 2
    return n_blocks


def deal(sizes: NDArray[Any], n_blocks: int) -> NDArray[np.uint32]:
    """Deal items to blocks, largest first and back and forth, so that totals come out even."""
    turn, seat = np.divmod(np.arange(sizes.size), n_blocks)
    block = np.empty(sizes.size, np.uint32)
    block[np.argsort(-sizes, kind="stable")] = np.where(turn % 2, n_blocks - 1 - seat, seat)
    return block


def deal_terms(counts: NDArray[Any], n_blocks: int) -> NDArray[np.uint32]:
    """Deal terms to blocks. In a fine grid one common term is much of a block, or all of it.

    So there each term in turn, largest first, goes to the block that has the least so far.
    """
    if n_blocks <= COARSE_GRID:
        return deal(counts, n_blocks)
    loads, order = [(0, b) for b in range(n_blocks)], np.argsort(-counts, kind="stable")
    block = np.empty(counts.size, np.uint32)
    sizes = (counts[order] + 1).tolist()  # the 1 leaves no block without a term
    block[order] = [heapreplace(loads, (loads[0][0] + size, loads[0][1]))[1] for size in sizes]
    return block


def rows_by_tile(tile: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Give each item a row of its count table, so that the rows of a tile lie together.

    Threads that write to neighbouring rows would keep taking cache lines from each other.
    """
    row = np.empty(tile.size, np.uint32)
    row[np.argsort(tile, kind="stable")] = np.arange(tile.size)
    return row


def row_type(n_rows: int) -> type:
    """Choose the narrowest type that numbers so many rows."""
    return np.uint16 if n_rows < 2**16 else np.uint32


def count_terms(corpus: Corpus) -> NDArray[np.int64]:
    """Count each term's tokens."""
    counts = np.zeros(corpus.n_terms, np.int64)
    np.add.at(counts, corpus.words, 1)  # np.bincount would copy the words as int64
    return counts


class Blocks(ABC):
    """A corpus with its terms dealt into blocks, and its tokens in a kernel's order.

    A subclass is built from `(corpus, n_blocks)`. For part of a larger corpus it also takes the
    `term_counts` of the whole, and the `doc_block` that `deal_docs` gave these documents there.
    """

    n_rounds: int
    blocks_per_tile: int

    def __init__(self, corpus: Corpus, n_term_blocks: int, term_counts: Any) -> None:
        self.corpus, self.doc_lengths = corpus, corpus.doc_lengths
        self.term_counts = count_terms(corpus) if term_counts is None else term_counts
        self.n_term_blocks = min(n_term_blocks, corpus.n_terms)  # so that none is empty
        self.term_block = deal_terms(self.term_counts, self.n_term_blocks)
        self.term_row = rows_by_tile(self.term_block // self.blocks_per_tile)

    def by_row(self, by_term: NDArray[Any]) -> NDArray[Any]:
        """Put a value for each term into the order of the rows of its count table."""
        by_row = np.empty_like(by_term)
        by_row[self.term_row] = by_term
        return by_row

    @cached_property
    def doc_of_row(self) -> NDArray[np.intp]:
        """The documents, in the kernel's order."""
        return np.arange(self.doc_lengths.size)

    @abstractmethod
    def deal_docs(self, doc_lengths: NDArray[np.int64]) -> NDArray[np.uint32]:
        """Give each document its block."""

    @property
    @abstractmethod
    def z(self) -> NDArray[np.uint16]:
        """Each token's topic, in the kernel's order."""

    def assign(self, z: NDArray[Any] | None, n_topics: int, rng: np.random.Generator) -> None:
        """Give the tokens these topics, in the corpus's order, or else draw them uniformly."""
        if z is None:
            self.z[:] = rng.integers(n_topics, size=self.z.size, dtype=np.uint16)
        else:
            for _, tokens, places in self.places():
                self.z[places] = z[tokens]

    def assignments(self, dtype: type = np.int32) -> NDArray[Any]:
        """Each token's topic, in the corpus's order."""
        z: NDArray[Any] = np.empty(self.z.size, dtype)
        for _, tokens, places in self.places():
            z[tokens] = self.z[places]
        return z

    @abstractmethod
    def places(self) -> Iterator[tuple[slice, slice, NDArray[np.intp]]]:
        """Give batches of documents, their tokens in the corpus, and those tokens' places here.

        Working the places out again is quick, and keeping them would take four bytes a token.
        """

    def _batches(self) -> Iterator[tuple[slice, slice]]:
        offsets, n_docs = self.corpus.offsets, self.corpus.n_docs
        firsts = np.searchsorted(offsets, np.arange(0, offsets[-1], BATCH)).tolist()
        for first, stop in pairwise(sorted({*firsts, *range(0, n_docs, BATCH), n_docs})):
            yield slice(first, stop), slice(offsets[first], offsets[stop])


class Grid(Blocks):
    """A corpus's tokens, stored cell by cell in the order in which a sweep visits them."""

    blocks_per_tile = LANES

    def __init__(
        self, corpus: Corpus, n_blocks: int, term_counts: Any = None, doc_block: Any = None
    ) -> None:
        super().__init__(corpus, n_blocks, term_counts)
        self.n_blocks, self.n_rounds = n_blocks, -(-n_blocks // LANES)
        self.doc_block = self.deal_docs(self.doc_lengths) if doc_block is None else doc_block
        self.doc_row = rows_by_tile(self.doc_block // LANES)
        self._lay_out()

    def deal_docs(self, doc_lengths: NDArray[np.int64]) -> NDArray[np.uint32]:
        """Deal the documents so that the blocks have about equal numbers of tokens."""
        return deal(doc_lengths, self.n_blocks)

    @cached_property
    def doc_of_row(self) -> NDArray[np.intp]:
        """The inverse of `doc_row`."""
        return np.argsort(self.doc_row)

    def deal_bundles(self, bundle: NDArray[np.intp]) -> None:
        """Deal the terms afresh, before any `assign`: those of one bundle go to one block."""
        bundle = np.unique(bundle, return_inverse=True)[1]
        sizes = np.bincount(bundle, self.term_counts)
        self.n_term_blocks = min(self.n_term_blocks, sizes.size)
        self.term_block = deal_terms(sizes, self.n_term_blocks)[bundle]
        self.term_row = rows_by_tile(self.term_block // LANES)
        self._lay_out()

    def _lay_out(self) -> None:
        corpus, side = self.corpus, self.n_rounds * LANES  # whole tiles; extra cells stay empty
        self._cell_of = self._number_cells(side)
        self.bounds = np.zeros(side * side + 1, np.uint32)
        deque(self._fill_cells(self.bounds[1:]), maxlen=0)  # a dry run counts each cell's tokens
        np.cumsum(self.bounds, out=self.bounds)

        row = row_type(max(corpus.n_docs, corpus.n_terms))
        self.tokens = Tokens(*(np.empty(corpus.n_tokens, kind) for kind in (row, row, np.uint16)))
        for docs, tokens, places in self.places():
            self.tokens.docs[places] = np.repeat(self.doc_row[docs], self.doc_lengths[docs])
            self.tokens.words[places] = self.term_row.take(corpus.words[tokens])

    @property
    def z(self) -> NDArray[np.uint16]:
        """Each token's topic, cell by cell."""
        return self.tokens.z

    def tile_bounds(self, round_: int, tile: int) -> NDArray[np.uint32]:
        """Where the cells of a tile start, and where the last one ends."""
        first = (round_ * self.n_rounds + tile) * LANES**2
        return self.bounds[first : first + LANES**2 + 1]

    def places(self) -> Iterator[tuple[slice, slice, NDArray[np.intp]]]:
        """Within a cell, tokens keep the corpus's order."""
        return self._fill_cells(self.bounds.copy())

    def _fill_cells(
        self, next_place: NDArray[np.uint32]
    ) -> Iterator[tuple[slice, slice, NDArray[np.intp]]]:
        for docs, tokens in self._batches():
            offsets = self.corpus.offsets[docs.start : docs.stop + 1]
            places = np.empty(tokens.stop - tokens.start, np.intp)
            blocks = self.doc_block[docs], self.term_block, self._cell_of
            find_places(self.corpus.words, offsets, *blocks, next_place, places)
            yield docs, tokens, places

    def _number_cells(self, side: int) -> NDArray[np.uint32]:
        """Number the cells (document block, term block) by round, tile, diagonal and lane."""
        (doc_tile, term_tile), (doc_lane, lane) = np.divmod(np.indices((side, side)), LANES)
        round_, diagonal = (doc_tile - term_tile) % self.n_rounds, (doc_lane - lane) % LANES
        shape = self.n_rounds, self.n_rounds, LANES, LANES
        return np.ravel_multi_index((round_, term_tile, diagonal, lane), shape).astype(np.uint32)
