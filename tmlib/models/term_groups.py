"""LDA's sampler when each topic has a separate distribution over each group of terms.

A *piece* is the terms of one group in one block of the grid. It has the role that a whole block
has in plain LDA. A small group is a single piece, whose share is 1 and need not be drawn.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tmlib import dirichlet, priors
from tmlib.dirichlet import Floats
from tmlib.kernels.draw import HEADROOM
from tmlib.kernels.histograms import Tally, tally
from tmlib.kernels.sweep import Pieces
from tmlib.models.dense import DenseSampler
from tmlib.models.grid import Grid
from tmlib.models.grid_sampler import LEARN_STEPS
from tmlib.models.sampler import Sampler, Sums

LARGEST_WHOLE = 0.25  # of a block's tokens; a larger group is split, to keep the blocks even


class GroupedSampler(DenseSampler):
    """LDA's state, with a row of `n_bk` for each piece. `groups` has a label for each term."""

    pieces: Pieces

    def __init__(self, grid: Grid, *lda: Any, groups: NDArray[Any]) -> None:
        if groups.shape != grid.term_counts.shape:
            raise ValueError("there must be a group for each term")
        self.groups = groups = np.unique(groups, return_inverse=True)[1]
        sizes = np.bincount(groups, grid.term_counts)
        is_whole = sizes <= LARGEST_WHOLE * sizes.sum() / grid.n_term_blocks
        grid.deal_bundles(np.where(is_whole[groups], groups, sizes.size + np.arange(groups.size)))
        # Pieces are numbered block by block, so that those of a tile lie together.
        keys = grid.term_block.astype(np.int64) * sizes.size + groups
        keys, self._piece = np.unique(keys, return_inverse=True)
        self._piece_group = keys % sizes.size
        split = np.flatnonzero(np.bincount(self._piece_group) > 1)
        self._split_groups = [np.flatnonzero(self._piece_group == group) for group in split]

        super().__init__(grid, *lda)
        n_bk, share = self._zeros(keys.size, np.int32), self._zeros(keys.size, np.float32)
        self.tables = self.tables._replace(n_bk=n_bk, log_share=np.zeros_like(share))
        self.pieces = Pieces(self._by_row(self._piece).astype(np.uint32), share)
        self._set_shares(np.s_[:], self.log_share)
        np.add.at(n_bk, self.pieces.of_term, self.tables.n_vk)

    @classmethod
    def from_state(cls, state: dict[str, Any], *lda: Any, **data: Any) -> Self:
        """Undo `state`, given the arguments of LDA's sampler."""
        return super().from_state(state, *lda, groups=state["groups"], **data)

    def state(self) -> dict[str, Any]:
        """Add the groups."""
        return super().state() | {"groups": self.groups}

    def restore(self, state: dict[str, Any]) -> None:
        """Undo `state`, which may stop in the middle of a sweep."""
        super().restore(state)
        self._set_shares(np.s_[:], self.log_share)

    @property
    def n_bk(self) -> NDArray[np.int32]:
        """The number of tokens in each piece and topic."""
        return self.tables.n_bk[:, : self.n_topics]

    @property
    def log_share(self) -> NDArray[np.float32]:
        """The logarithm of each piece's share of its group, in the same shape."""
        return self.tables.log_share[:, : self.n_topics]

    @property
    def n_gk(self) -> Floats:
        """The number of tokens in each group and topic."""
        return np.column_stack([np.bincount(self._piece_group, column) for column in self.n_bk.T])

    def set_priors(self, alpha: Floats, beta: Floats) -> None:
        """Add up beta over each piece and each group."""
        super().set_priors(alpha, beta)
        self.block_beta = np.bincount(self._piece, beta)
        self.group_beta = np.bincount(self.groups, beta)
        self.tables = self.tables._replace(block_beta=self.block_beta.astype(np.float32))

    def add_to(self, sums: Sums, n_states: int) -> None:
        """Add up the posterior means of theta, and of phi times its group's share of the tokens."""
        grid, topics = self.grid, np.s_[: self.n_topics]
        theta = self.tables.n_dk[grid.doc_row, topics] + self.alpha
        theta /= grid.doc_lengths[:, None] + self.alpha.sum()
        sizes = np.bincount(self.groups, grid.term_counts) + 1  # so that no share is zero
        scale = (sizes / sizes.sum())[:, None] / (self.n_gk + self.group_beta[:, None])
        phi = (self.tables.n_vk[grid.term_row, topics] + self.beta[:, None]) * scale[self.groups]
        sums["doc_topic_"] = sums.get("doc_topic_", 0) + theta
        sums["topic_word_"] = sums.get("topic_word_", 0) + phi.T

    mean, check_sums = Sampler.mean, Sampler.check_sums  # these sums need only be divided

    def _log_p_words(self) -> float:
        terms = self.tally_terms(self._beta_kind).log_rising(self._distinct_beta)
        return terms - self._tally_groups().log_rising(self.group_beta)

    def _learn_beta(self) -> Floats:
        """Run the fixed point of `priors.learn_beta` on every group at once."""
        entries, totals = self.tally_terms(self._by_row(self.groups)), self._tally_groups()
        n_terms = np.bincount(self.groups)
        beta = np.empty(n_terms.size)
        beta[self.groups] = self.beta
        for _ in range(LEARN_STEPS):
            gain, cost = beta * entries.slope(beta), n_terms * totals.slope(n_terms * beta)
            beta = (gain + priors.SHAPE - 1) / (cost + priors.RATE)
        return beta[self.groups]

    def _start_sweep(self) -> None:
        """Draw each topic's shares of the pieces of each group that has several."""
        self.counter = self.rng.integers(2**64, dtype=np.uint64)
        for pieces in self._split_groups:
            posterior = self.n_bk[pieces] + self.block_beta[pieces, None]
            self._set_shares(pieces, dirichlet.sample_log(posterior.T, self.rng).T)

    def _set_shares(self, pieces: Any, log_share: NDArray[Any]) -> None:
        self.log_share[pieces] = log_share
        share = np.exp(self.log_share[pieces], dtype=np.float64)
        self.pieces.share[pieces, : self.n_topics] = HEADROOM * share

    def _tally_groups(self) -> Tally:
        return tally(self.n_gk, np.arange(self.group_beta.size))

    def _by_row(self, by_term: NDArray[np.intp]) -> NDArray[np.intp]:
        """Put a value for each term into the order of the rows of `n_vk`."""
        by_row = np.empty_like(by_term)
        by_row[self.grid.term_row] = by_term
        return by_row
