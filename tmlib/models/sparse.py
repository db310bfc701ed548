"""LDA's sampler for many topics: lists in place of n_kv, and no table for n_dk at all."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats
from tmlib.kernels import counting, lists
from tmlib.kernels.histograms import Tally, collect
from tmlib.kernels.layout import find_places
from tmlib.kernels.simd import LANES, SIZE, padded_table
from tmlib.kernels.sparse import GROUP, HEADROOM, Documents, Factors, resample_cell
from tmlib.models.grid import Blocks, row_type
from tmlib.models.grid_sampler import ALL, GridSampler


def too_long(n_tokens: NDArray[np.int64], n_topics: int, n_rounds: int) -> NDArray[np.uint16]:
    """Give, for terms with so many tokens, the length beyond which a list is quicker spread out.

    The costs, as measured in slots of a list, are those of weighing every topic for one token, and
    of spreading the list in every round. A term without room for all topics is never spread.
    """
    weighing, spreading = 56 + n_topics / SIZE, 3 * n_topics * n_rounds
    length = np.minimum(weighing + spreading / np.maximum(n_tokens, 1), n_topics)
    return np.where(n_tokens < n_topics, n_topics, length).astype(np.uint16)


class SparseGrid(Blocks):
    """The grid with each tile merged into one cell, and the tokens kept document by document.

    The kernel counts a document's topics whenever it comes to it, so it needs them together.
    """

    blocks_per_tile = 1

    def __init__(
        self, corpus: Corpus, n_blocks: int, term_counts: Any = None, doc_block: Any = None
    ) -> None:
        super().__init__(corpus, -(-n_blocks // LANES), term_counts)
        self.n_rounds = self.n_term_blocks
        self.term_row[np.lexsort((-self.term_counts, self.term_block))] = np.arange(corpus.n_terms)
        self.first_rows = np.append(0, np.bincount(self.term_block).cumsum())
        doc_block = self.deal_docs(self.doc_lengths) if doc_block is None else doc_block
        self.first_docs = np.searchsorted(doc_block, np.arange(self.n_rounds + 1))
        words: NDArray[Any] = np.empty(corpus.n_tokens, row_type(corpus.n_terms))
        self.docs = Documents(corpus.offsets, words, np.empty(corpus.n_tokens, np.uint16))
        for _, tokens, places in self.places():
            words[places] = self.term_row.take(corpus.words[tokens])

    def deal_docs(self, doc_lengths: NDArray[np.int64]) -> NDArray[np.uint32]:
        """Cut the documents into runs with about equal numbers of tokens."""
        cuts = np.arange(1, self.n_rounds) * doc_lengths.sum() // self.n_rounds
        return np.searchsorted(cuts, doc_lengths.cumsum() - doc_lengths, "right").astype(np.uint32)

    @property
    def z(self) -> NDArray[np.uint16]:
        """Each token's topic, document by document."""
        return self.docs.z

    def places(self) -> Iterator[tuple[slice, slice, NDArray[np.intp]]]:
        """Sort each document's tokens by term block."""
        for docs, tokens in self._batches():
            offsets = self.corpus.offsets[docs.start : docs.stop + 1]
            each = np.arange(offsets.size - 1, dtype=np.uint32)
            cell_of = np.arange(each.size * self.n_rounds, dtype=np.uint32).reshape(each.size, -1)
            bounds = np.zeros(cell_of.size + 1, np.uint32)
            bounds[0], places = tokens.start, np.empty(tokens.stop - tokens.start, np.intp)
            layout = self.corpus.words, offsets, each, self.term_block, cell_of
            find_places(*layout, bounds[1:], places)  # a dry run counts each cell's tokens
            find_places(*layout, bounds.cumsum(dtype=np.uint32), places)
            yield docs, tokens, places


class SparseSampler(GridSampler):
    """Assignments, lists and priors of LDA."""

    grid: SparseGrid
    grid_class = SparseGrid
    term_sum_type = np.float32  # these sums are most of its memory
    doc_bytes = 4  # it keeps the sums of n_dk, and no table

    def allocate(self) -> None:
        """Make empty lists, with room for as many topics as each term can have."""
        grid = self.grid
        n_tokens = grid.by_row(grid.term_counts)
        room = np.minimum(n_tokens, self.n_topics).astype(np.uint32)
        n_slots = int(room.sum()) + GROUP
        self.lists = lists.Lists(
            start=room.cumsum(dtype=np.uint32) - room,
            length=np.zeros(room.size, np.uint16),
            topics=np.zeros(n_slots, np.uint16),
            counts=np.zeros(n_slots, np.int32),
            too_long=too_long(n_tokens, self.n_topics, grid.n_rounds),
        )
        self._n_bk = np.zeros((grid.n_rounds, self.n_topics), np.int32)
        self._log_share = np.zeros(self._n_bk.shape, np.float32)

    def count_terms(self) -> None:
        """Add the tokens to the lists, and work out n_bk afresh."""
        lists.fill(self.lists, self.grid.docs.words, self.grid.z, np.zeros(self.n_topics, np.int32))
        self._n_bk[:] = 0
        lists.add_blocks(self.lists, self.grid.first_rows, self._n_bk)

    def term_tables(self, rows: slice) -> list[NDArray[Any]]:
        """Give views of the lists of these rows."""
        start, length, topics, counts, _ = self.lists
        slots = slice(*np.append(start, topics.size)[[rows.start, rows.stop]])
        return [length[rows], topics[slots], counts[slots]]

    @property
    def n_bk(self) -> NDArray[np.int32]:
        """The number of tokens in each term block and topic."""
        return self._n_bk

    @property
    def log_share(self) -> NDArray[np.float32]:
        """The logarithm of pi, in the same shape."""
        return self._log_share

    def state(self) -> dict[str, Any]:
        """Add the order of the lists, on which the chain's path depends."""
        return super().state() | {"listed_topics": self.lists.topics[self._slots()[1]]}

    def restore(self, state: dict[str, Any]) -> None:
        """Undo `state`."""
        super().restore(state)
        rows, slots = self._slots()
        saved = state["listed_topics"].astype(np.uint16)
        here, there = (np.argsort(rows << 16 | k) for k in (self.lists.topics[slots], saved))
        if not np.array_equal(self.lists.topics[slots[here]], saved[there]):
            raise ValueError("the lists of topics do not match the assignments")
        for values in self.lists.topics, self.lists.counts:
            values[slots[there]] = values[slots[here]]

    def use_term_prior(self) -> None:
        """Put beta into the order of the lists."""
        super().use_term_prior()
        self._beta_by_row = self.grid.by_row(self.term_prior.beta.astype(np.float32))

    def compile(self) -> None:
        """Run the kernel on no documents."""
        self.run_kernel(0, 0, 0, self.counter)

    def tally_docs(self) -> Tally:
        """Tally n_dk for each topic."""
        (offsets, _, z), work = self.grid.docs, np.zeros(self.n_topics, np.int32)
        return collect(partial(counting.tally_documents, offsets, z, work), self.n_topics, z.size)

    def tally_terms(self, kind_of_term: NDArray[np.intp]) -> Tally:
        """Tally n_kv for each kind of term."""
        mark_all = partial(lists.tally_lists, self.lists, self.grid.by_row(kind_of_term))
        return collect(mark_all, int(kind_of_term.max()) + 1, int(self.grid.term_counts.sum()))

    def factors(self, block: int) -> Factors:
        """Make one thread's working space, for a term block and as yet no document."""
        width, used = -(-self.n_topics // GROUP) * GROUP, np.s_[: self.n_topics]
        c, n_dk, n_bk, alpha, share, ratio, sums = padded_table(7, width, np.float32)
        block_beta = np.float32(self.block_beta[block])
        f = Factors(
            c,
            n_dk.view(np.int32),
            n_bk.view(np.int32),
            alpha,
            share,
            ratio,
            sums,
            block_beta,
            self.n_topics,
            block,
        )
        f.n_bk[used], f.alpha[used] = self.n_bk[block], self.doc_prior.alpha
        f.share[used] = HEADROOM * np.exp(self.log_share[block], dtype=np.float64)
        return f

    def add_docs(self, sums: NDArray[Any]) -> None:
        """Add n_dk to a D x K table."""
        counting.add_documents(sums, self.grid.docs.offsets, self.grid.z)

    def add_terms(self, sums: NDArray[Any], scale: Floats, terms: Any = ALL) -> None:
        """Add n_kv times its topic's scale to a table with a row for each of some terms."""
        lists.add_lists(sums, self.lists, self.grid.term_row[terms], scale)

    def resample(self, tile: int) -> None:
        """Resample the tokens of one tile of the current round."""
        doc_block = (tile + self.next_round) % self.n_rounds
        first_doc, stop_doc = self.grid.first_docs[doc_block : doc_block + 2]
        self.run_kernel(first_doc, stop_doc, tile, self.counter)

    def run_kernel(self, first_doc: int, stop_doc: int, block: int, counter: np.uint64) -> None:
        """Resample some documents' tokens of one term block."""
        docs = self.grid.docs._replace(offsets=self.grid.docs.offsets[first_doc : stop_doc + 1])
        (first_row, stop_row), f = self.grid.first_rows[block : block + 2], self.factors(block)
        doc_alpha = None if self.doc_alpha is None else self.doc_alpha[first_doc:stop_doc]
        terms = self.lists, self._beta_by_row, first_row, stop_row
        resample_cell(docs, *terms, counter, f, doc_alpha, self.extra)
        self.n_bk[block] = f.n_bk[: self.n_topics]

    def _slots(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Give the row and the number of every slot in use."""
        start, length = self.lists.start, self.lists.length.astype(np.int64)
        rows = np.repeat(np.arange(length.size), length)
        return rows, np.arange(rows.size) + (start - (length.cumsum() - length))[rows]
