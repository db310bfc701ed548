"""LDA's sampler for up to some tens of topics: whole count tables, and every topic weighed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tmlib.dirichlet import Floats
from tmlib.kernels import counting
from tmlib.kernels.draw import HEADROOM
from tmlib.kernels.histograms import Tally, tally
from tmlib.kernels.layout import Tokens
from tmlib.kernels.response import Responses
from tmlib.kernels.simd import LANES, padded_table
from tmlib.kernels.sweep import Pieces, Tables, new_work, resample_tile
from tmlib.models.grid import Grid
from tmlib.models.grid_sampler import ALL, GridSampler


class DenseSampler(GridSampler):
    """With groups of terms, the blocks' tables have a row for each piece of a block."""

    grid: Grid
    grid_class = Grid
    pieces: Pieces | None = None  # only with groups of terms
    responses: Responses | None = None  # only with a response

    def allocate(self) -> None:
        """Make empty tables, with whole tiles of blocks."""
        grid, self.n_pieces = self.grid, int(self.term_prior.piece.max()) + 1
        side = self.n_pieces if self.term_prior.has_groups else grid.n_rounds * LANES
        is_short = grid.doc_lengths.max(initial=0) < 2**16
        self.tables = Tables(
            n_dk=self.zeros(grid.doc_lengths.size, np.uint16 if is_short else np.int32),
            n_vk=self.zeros(grid.term_row.size, np.int32),
            n_bk=self.zeros(side, np.int32),
            log_share=self.zeros(side, np.float32) - np.inf,
            alpha=self.zeros(1, np.float32),
            beta=np.empty(grid.term_row.size, np.float32),
            block_beta=np.ones(side, np.float32),
        )
        if self.term_prior.has_groups:
            of_term = grid.by_row(self.term_prior.piece).astype(np.uint32)
            self.pieces = Pieces(of_term, self.zeros(side, np.float32))
            self.set_shares(ALL, np.zeros(1))

    def zeros(self, n_rows: int, dtype: type) -> NDArray[Any]:
        """Make a table with a column for each topic, and the kernel's padding."""
        return padded_table(n_rows, self.n_topics, dtype)

    def count_docs(self) -> None:
        """Add the tokens to n_dk."""
        counting.count(self.grid.tokens.docs, self.grid.z, self.tables.n_dk)

    def count_terms(self) -> None:
        """Add the tokens to n_kv, and work out n_bk afresh."""
        grid, n_vk = self.grid, self.tables.n_vk
        counting.count(grid.tokens.words, grid.z, n_vk)
        is_in = csr_array((np.ones(len(n_vk), np.int32), (self.term_prior.piece, grid.term_row)))
        self.tables.n_bk[: self.n_pieces] = is_in @ n_vk

    def use_doc_prior(self) -> None:
        """Copy alpha into the tables."""
        super().use_doc_prior()
        self.tables.alpha[0, : self.n_topics] = self.doc_prior.alpha

    def use_term_prior(self) -> None:
        """Copy beta into the tables."""
        super().use_term_prior()
        self.tables.beta[self.grid.term_row] = self.term_prior.beta
        self.tables.block_beta[: self.n_pieces] = self.block_beta

    def set_shares(self, blocks: Any, log_share: NDArray[Any]) -> None:
        """The kernel reads a piece's share for every token, so it is not left as a logarithm."""
        super().set_shares(blocks, log_share)
        if self.pieces is not None:
            share = np.exp(self.log_share[blocks], dtype=np.float64)
            self.pieces.share[blocks, : self.n_topics] = HEADROOM * share

    def compile(self) -> None:
        """Run the kernel on no tokens."""
        self.run_kernel(self.grid.tokens, np.zeros(LANES**2 + 1, np.uint32), 0, self.counter)

    def resample(self, tile: int) -> None:
        """Resample the tokens of one tile of the current round."""
        bounds = self.grid.tile_bounds(self.next_round, tile)
        self.run_kernel(self.grid.tokens, bounds, tile * LANES, self.counter)

    def run_kernel(self, tokens: Tokens, *where: Any) -> None:
        """Resample a tile, given its cells' bounds, its first term block and the counter."""
        work, options = new_work(self.tables.alpha.size), (self.pieces, self.doc_alpha, self.extra)
        resample_tile(self.tables, self.responses, tokens, *where, work, *options)  # type: ignore[call-arg]

    @property
    def n_bk(self) -> NDArray[np.int32]:
        """The table without its padding."""
        return self.tables.n_bk[: self.n_pieces, : self.n_topics]

    @property
    def log_share(self) -> NDArray[np.float32]:
        """The table without its padding."""
        return self.tables.log_share[: self.n_pieces, : self.n_topics]

    def tally_docs(self) -> Tally:
        """Tally n_dk for each topic."""
        return tally(self.tables.n_dk)

    def tally_terms(self, kind_of_term: NDArray[np.intp]) -> Tally:
        """Tally n_kv for each kind of term."""
        return tally(self.tables.n_vk, self.grid.by_row(kind_of_term))

    def add_docs(self, sums: NDArray[Any]) -> None:
        """Add n_dk to a D x K table."""
        counting.add_rows(sums, self.tables.n_dk, self.grid.doc_row, None)

    def add_terms(self, sums: NDArray[Any], scale: Floats, terms: Any = ALL) -> None:
        """Add n_kv times its topic's scale to a table with a row for each of some terms."""
        counting.add_rows(sums, self.tables.n_vk, self.grid.term_row[terms], scale)

    def term_tables(self, rows: slice) -> list[NDArray[Any]]:
        """Give a view of these rows of n_kv."""
        return [self.tables.n_vk[rows]]
