"""The part of a regression that goes by document.

Sums over documents are taken tile by tile, and then added in the tiles' order. So they are rounded
in the same way however the tiles are shared among machines.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib.dirichlet import Floats
from tmlib.kernels.response import Responses
from tmlib.kernels.simd import LANES, padded_table
from tmlib.models.dense import DenseSampler


def observed(y: Floats, doc_lengths: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Mark the responses (D x F) that count. An empty document has no frequencies."""
    if len(y) != len(doc_lengths):  # the kernel checks no bounds
        raise ValueError(f"{len(y)} responses for {len(doc_lengths)} documents")
    return ~np.isnan(y) & (doc_lengths > 0)[:, None]


def new_responses(sampler: DenseSampler, y: Floats) -> Responses:
    """Make what the kernel needs, as yet with no coefficients or residuals."""
    lengths, token_share = sampler.grid.doc_lengths, np.zeros(y.shape[::-1])
    token_share.T[sampler.grid.doc_row] = observed(y, lengths) / np.maximum(lengths, 1)[:, None]
    coef = padded_table(y.shape[1], sampler.n_topics, np.float32)
    return Responses(coef, np.zeros_like(token_share), token_share)


def add_up(tiles: Iterable[tuple[Any, ...]]) -> Any:
    """Add the tiles' sums, in order."""
    return reduce(lambda total, tile: tuple(map(np.add, total, tile, strict=True)), tiles)


class Responded:
    """The documents in which the responses `fs` are observed, with their current frequencies."""

    def __init__(self, sampler: DenseSampler, y: Floats, fs: list[int]) -> None:
        assert sampler.responses is not None
        grid, self.fs, self.residual = sampler.grid, fs, sampler.responses.residual
        self.rows = np.flatnonzero(observed(y[:, fs[:1]], grid.doc_lengths)[grid.doc_of_row, 0])
        self.docs = grid.doc_of_row[self.rows]
        n_dk = sampler.tables.n_dk.take(self.rows, axis=0)[:, : sampler.n_topics]
        self.zbar = n_dk * (1 / grid.doc_lengths[self.docs, None])
        self.y = y[self.docs[:, None], fs]
        edges = np.searchsorted(grid.doc_block[self.docs] // LANES, range(grid.n_rounds + 1))
        self.tiles = [slice(first, stop) for first, stop in pairwise(edges) if first < stop]

    def moments(self) -> Iterator[tuple[int, Floats, Floats, Floats]]:
        """Give each tile's number of documents, total of y, zbar'zbar and y'zbar."""
        for tile in self.tiles:
            y, zbar = self.y[tile], self.zbar[tile]
            yield len(y), y.sum(axis=0), zbar.T @ zbar, y.T @ zbar

    def misfit(self, coef: Floats) -> Iterator[tuple[int, Floats]]:
        """Give each tile's number of documents and sums of squared residuals."""
        for tile in self.tiles:
            yield len(self.y[tile]), (self._residuals(tile, coef) ** 2).sum(axis=0)

    def store_residuals(self, coef: Floats, noise_sd: Floats) -> None:
        """Hand the kernel the residuals, in units of the noise."""
        for tile in self.tiles:
            self.residual.T[self.rows[tile, None], self.fs] = self._residuals(tile, coef) / noise_sd

    def _residuals(self, tile: slice, coef: Floats) -> Floats:
        return self.y[tile] - self.zbar[tile] @ coef.T
