"""The term prior under which each topic has a separate distribution over each group of terms.

A *piece* is the terms of one group in one block of the grid. It has the role that a whole block
has in plain LDA. A small group is a single piece, whose share is 1 and need not be drawn.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib import priors
from tmlib.dirichlet import Floats
from tmlib.kernels.histograms import Tally, tally
from tmlib.models.grid_sampler import GridSampler
from tmlib.models.sampler import Sums
from tmlib.models.term_priors import TermPrior

LARGEST_WHOLE = 0.25  # of a block's tokens; a larger group is split, to keep the blocks even


@dataclass(eq=False)
class TermGroups(TermPrior):
    """`groups` has a label for each term. A learned beta has one value for each group."""

    groups: NDArray[Any] = field(kw_only=True)

    has_groups = True

    def attach(self, grid: Any, n_topics: int) -> None:
        """Deal the dense grid's terms afresh, so that a small group stays in one block."""
        super().attach(grid, n_topics)
        if self.groups.shape != self.beta.shape:
            raise ValueError("there must be a group for each term")
        self.groups = groups = np.unique(self.groups, return_inverse=True)[1]
        sizes = np.bincount(groups, grid.term_counts)
        is_whole = sizes <= LARGEST_WHOLE * sizes.sum() / grid.n_term_blocks
        grid.deal_bundles(np.where(is_whole[groups], groups, sizes.size + np.arange(groups.size)))
        # Pieces are numbered block by block, so that those of a tile lie together.
        keys = grid.term_block.astype(np.int64) * sizes.size + groups
        keys, self.piece = np.unique(keys, return_inverse=True)
        self.piece_group = keys % sizes.size
        split = np.flatnonzero(np.bincount(self.piece_group) > 1)
        self.wholes = [np.flatnonzero(self.piece_group == group) for group in split]

    def total(self) -> NDArray[Any]:
        """Give beta's sum over each group."""
        return np.bincount(self.groups, self.beta)

    def log_prob(self, sampler: GridSampler) -> float:
        """Compute log p(w | z), given each token's group."""
        return self._log_rising(sampler) - self._tally_groups(sampler).log_rising(self.total())

    def learn(self, sampler: GridSampler) -> None:
        """Take the steps of `priors.learn_beta` for every group at once."""
        entries, totals = sampler.tally_terms(self.groups), self._tally_groups(sampler)
        n_terms = np.bincount(self.groups)
        beta = np.empty(n_terms.size)
        beta[self.groups] = self.beta
        for _ in range(priors.LEARN_STEPS):
            beta = priors.step(beta, entries, n_terms * totals.slope(n_terms * beta))
        self.beta = beta[self.groups]

    def add_to(self, sums: Sums, sampler: GridSampler, n_states: int) -> None:
        """Add up the posterior mean of phi, times its group's share of the tokens."""
        sizes = np.bincount(self.groups, sampler.grid.term_counts) + 1  # so that no share is zero
        scale = (sizes / sizes.sum())[:, None] / (self._n_gk(sampler) + self.total()[:, None])
        phi = (sampler.n_vk() + self.beta[:, None]) * scale[self.groups]
        sums["topic_word_"] = sums.get("topic_word_", 0) + phi.T

    def sum_shapes(self, n_topics: int) -> dict[str, tuple[int, ...]]:
        """Give the shape of what `add_to` adds up."""
        return {"topic_word_": (n_topics, self.beta.size)}

    def topics(self, sums: Sums, n_states: int) -> Floats:
        """Divide the sum."""
        return sums["topic_word_"] / n_states

    def _n_gk(self, sampler: GridSampler) -> Floats:
        """Count the tokens in each group and topic."""
        return np.column_stack([np.bincount(self.piece_group, column) for column in sampler.n_bk.T])

    def _tally_groups(self, sampler: GridSampler) -> Tally:
        n_gk = self._n_gk(sampler)
        return tally(n_gk, np.arange(len(n_gk)))
