"""LDA's sampler for up to some tens of topics: whole count tables, and every topic weighed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib.dirichlet import Floats
from tmlib.kernels import counting
from tmlib.kernels.histograms import Tally, tally
from tmlib.kernels.response import Responses
from tmlib.kernels.simd import LANES, padded_table
from tmlib.kernels.sweep import Pieces, Tables, new_work, resample_tile
from tmlib.models.grid import Grid
from tmlib.models.grid_sampler import GridSampler
from tmlib.models.sampler import Sums


class DenseSampler(GridSampler):
    """Assignments, count tables and priors of LDA."""

    grid: Grid
    grid_class = Grid
    pieces: Pieces | None = None  # only with groups of terms
    responses: Responses | None = None  # only in supervised models

    def _allocate(self) -> None:
        side, n_terms = self.grid.n_rounds * LANES, self.grid.term_row.size
        is_short = self.grid.doc_lengths.max(initial=0) < 2**16
        self.tables = Tables(
            n_dk=self._zeros(self.grid.doc_lengths.size, np.uint16 if is_short else np.int32),
            n_vk=self._zeros(n_terms, np.int32),
            n_bk=self._zeros(side, np.int32),
            log_share=self._zeros(side, np.float32) - np.inf,
            alpha=self._zeros(1, np.float32),
            beta=np.empty(n_terms, np.float32),
            block_beta=np.ones(side, np.float32),
        )

    def _count_docs(self) -> None:
        counting.count(self.grid.tokens.docs, self.grid.z, self.tables.n_dk)

    def _count_terms(self) -> None:
        grid = self.grid
        counting.count(grid.tokens.words, grid.z, self.tables.n_vk)
        for block in range(grid.n_term_blocks):
            rows = grid.term_row[grid.term_block == block]
            self.tables.n_bk[block] = self.tables.n_vk[rows].sum(axis=0)

    def _term_tables(self, rows: slice) -> list[NDArray[Any]]:
        return [self.tables.n_vk[rows]]

    @property
    def n_bk(self) -> NDArray[np.int32]:
        """The table without its padding."""
        return self.tables.n_bk[: self.grid.n_term_blocks, : self.n_topics]

    @property
    def log_share(self) -> NDArray[np.float32]:
        """The table without its padding."""
        return self.tables.log_share[: self.grid.n_term_blocks, : self.n_topics]

    def set_priors(self, alpha: Floats, beta: Floats) -> None:
        """Hand the priors to the kernel too."""
        super().set_priors(alpha, beta)
        self.tables.alpha[0, : self.n_topics] = alpha
        self.tables.beta[self.grid.term_row] = beta
        self.tables.block_beta[: self.block_beta.size] = self.block_beta

    def compile(self) -> None:
        """Run the kernel on no tokens."""
        self._resample(np.zeros(LANES**2 + 1, np.uint32), 0)

    def tally_docs(self) -> Tally:
        """Tally n_dk for each topic."""
        return tally(self.tables.n_dk)

    def tally_terms(self, kind_of_row: NDArray[np.intp]) -> Tally:
        """Tally n_kv for each kind of term."""
        return tally(self.tables.n_vk, kind_of_row)

    def _add_docs(self, sums: Sums) -> None:
        counting.add_rows(sums["docs"], self.tables.n_dk, self.grid.doc_row, None)

    def _add_terms(self, sums: Sums, scale: Floats) -> None:
        counting.add_rows(sums["terms"], self.tables.n_vk, self.grid.term_row, scale)

    def _resample_tile(self, tile: int) -> None:
        self._resample(self.grid.tile_bounds(self.next_round, tile), tile * LANES)

    def _resample(self, bounds: NDArray[np.uint32], first_block: int) -> None:
        state = self.tables, self.responses, self.grid.tokens
        work = new_work(self.tables.alpha.size)
        resample_tile(*state, bounds, first_block, self.counter, work, self.pieces)

    def _zeros(self, n_rows: int, dtype: type) -> NDArray[Any]:
        return padded_table(n_rows, self.n_topics, dtype)
