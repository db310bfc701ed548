"""One worker's part of the chain. It holds an ordinary sampler, on the documents of some tiles.

A shard is never changed. Each task gives back a new one, which shares the arrays that it did not
write to, so Dask may run a task any number of times.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy, deepcopy
from itertools import groupby
from operator import itemgetter
from typing import Any, Self

import numpy as np
from dask.sizeof import sizeof
from numpy.typing import NDArray

from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats, Integers
from tmlib.families.slda.residuals import Responded, new_responses
from tmlib.kernels.histograms import Tally
from tmlib.kernels.layout import Tokens
from tmlib.kernels.simd import LANES, padded
from tmlib.kernels.threads import thread_team
from tmlib.models.dense import DenseSampler
from tmlib.models.doc_priors import DocumentPrior
from tmlib.models.grid import Blocks
from tmlib.models.grid_sampler import GridSampler
from tmlib.models.sparse import SparseSampler
from tmlib.models.term_priors import TermPrior

Terms = list[NDArray[Any]]  # what `term_arrays` gives for a group of tiles
Priors = tuple[DocumentPrior, TermPrior]


def term_arrays(sampler: GridSampler, tiles: range) -> Terms:
    """Give views of all that belongs to the terms of some tiles; the last are n_bk and pi's."""
    edges = np.array([tiles.start, tiles.stop]) * sampler.grid.blocks_per_tile
    rows, blocks = slice(*(sampler.grid.term_block < edges[:, None]).sum(axis=1)), slice(*edges)
    return [*sampler.term_tables(rows), sampler.n_bk[blocks], sampler.log_share[blocks]]


def paste(sampler: GridSampler, tiles: range, terms: Terms) -> None:
    """Write what `term_arrays` gave for some tiles into a sampler's tables."""
    for place, values in zip(term_arrays(sampler, tiles), terms, strict=True):
        place[:] = values


class Shard(ABC):
    """Its tokens are *segments* of one machine's layout, which begin there at `first_places`."""

    sampler_class: Any
    terms: Terms  # the group of terms that it has just now
    doc_sums: Any = 0  # of n_dk, since the shard was built

    def __init__(
        self,
        grid: Blocks,
        priors: Priors,
        first_places: Integers,
        start: list[NDArray[np.uint16]],
        is_drawn: bool,
    ) -> None:
        """Topics that have just been drawn are in the kernel's order; others in the corpus's."""
        self.first_places, self.bounds = first_places, self.segments(grid)
        z = np.concatenate(start)
        grid = self._with_z(grid, z if is_drawn else np.empty_like(z))
        self.sampler = sampler = self.sampler_class(grid, *deepcopy(priors))
        if is_drawn:
            sampler.term_prior.start(grid)
        else:
            grid.assign(z, sampler.n_topics, np.random.default_rng(0))
        sampler.count_docs()
        self._close()

    def replace(self, **attributes: Any) -> Self:
        """Give a copy, with a copy of the sampler, and with some other attributes."""
        shard = copy(self)
        vars(shard).update(attributes, sampler=copy(self.sampler))
        return shard

    def with_terms(self, terms: Terms) -> Self:
        """Take a group's counts."""
        return self.replace(terms=terms)

    def with_priors(self, priors: Priors) -> Self:
        """Take the priors that the caller has learned."""
        shard = self._open()
        shard.sampler.doc_prior, shard.sampler.term_prior = priors
        shard.sampler.use_doc_prior()
        shard.sampler.use_term_prior()
        return shard._close()

    def block_totals(self) -> NDArray[np.int32]:
        """Give the rows of n_bk for the group that it has."""
        return self.terms[-2]

    def tally_docs(self) -> Tally:
        """Tally n_dk for each topic."""
        return self.sampler.tally_docs()

    def count(self, terms: Terms | None) -> Terms:
        """Add this shard's tokens to the counts of all the terms."""
        sampler, everything = self._open().sampler, range(self.sampler.n_rounds)
        sampler.grid = self._whole_grid()
        if terms is not None:
            paste(sampler, everything, terms)
        sampler.count_terms()
        return term_arrays(sampler, everything)

    def resample(
        self,
        terms: Terms | None,
        group: range,
        own: range,
        lags: range,
        n_threads: int,
        news: dict[str, Any],
    ) -> Self:
        """Run its `own` tiles d of documents with a `group`'s tiles t, where d - t is in `lags`.

        `terms` are that group's counts, unless it has them already. `news` is what the caller has
        drawn since the last sweep.
        """
        shard = self._open()
        sampler, n_rounds = shard.sampler, self.sampler.n_rounds
        tiles = sorted(((d - t) % n_rounds, t) for d in own for t in group if d - t in lags)
        shard._copy_z(tiles)
        paste(sampler, group, terms or self.terms)
        if news:
            sampler.counter, term_arrays(sampler, group)[-1][:] = news["counter"], news["shares"]
        if "coef" in news:
            sampler.responses = sampler.responses._replace(coef=padded(news["coef"]))
        with thread_team(n_threads, len(own)) as for_each:
            for round_, same_round in groupby(tiles, itemgetter(0)):
                waiting = [tile for _, tile in same_round]
                for_each(lambda _: shard._resample(round_, waiting.pop()), len(waiting))  # noqa: B023
        shard.terms = term_arrays(sampler, group)  # views; the other rows' memory was never touched
        return shard._close()

    def accumulate(self, dtype: Any) -> Self:
        """Add n_dk to the sums."""
        sums = np.empty((self.sampler.grid.doc_lengths.size, self.sampler.n_topics), dtype)
        sums[:] = self.doc_sums
        self.sampler.add_docs(sums)
        return self.replace(doc_sums=sums)

    def results(self, pieces: list[slice]) -> list[tuple[NDArray[np.uint16], Any]]:
        """Give the assignments and the sums, for each run of documents."""
        z, offsets = self._whole_grid().assignments(np.uint16), self.sampler.grid.corpus.offsets
        sums = np.broadcast_to(self.doc_sums, (offsets.size - 1, self.sampler.n_topics))
        added = [sums[docs] if np.ndim(self.doc_sums) else 0 for docs in pieces]
        return [
            (z[offsets[d.start] : offsets[d.stop]], a) for d, a in zip(pieces, added, strict=True)
        ]

    def _open(self) -> Self:
        """Copy the documents' tables and the priors, and make empty ones for the terms."""
        shard = self.replace()
        shard.sampler.allocate()
        return shard

    def _counter(self, segment: int, first: int) -> np.uint64:
        """Give the counter under which a token draws what it would on one machine.

        The kernel knows the segment's first token as number `first`.
        """
        shift = int(self.first_places[segment]) - int(first)
        return np.uint64((int(self.sampler.counter) + shift) % 2**64)

    def _whole_grid(self) -> Blocks:
        """Give the grid, with the current assignments."""
        return self.sampler.grid

    @staticmethod
    @abstractmethod
    def segments(grid: Any) -> Integers:
        """Say where each segment starts here. Over all shards these add up to `first_places`."""

    @staticmethod
    @abstractmethod
    def _with_z(grid: Any, z: NDArray[np.uint16]) -> Any:
        """Give a copy of a grid, with these assignments."""

    @abstractmethod
    def _copy_z(self, tiles: list[tuple[int, int]]) -> None:
        """Take a copy of the assignments of these tiles, each a round and a tile of terms."""

    @abstractmethod
    def _resample(self, round_: int, tile: int) -> None:
        """Resample whatever tokens of a tile are here."""

    @abstractmethod
    def _close(self) -> Self:
        """Let go of the terms' tables."""


class DenseShard(Shard):
    """A segment is a tile. Each has its own array of assignments, so a task copies only its own."""

    sampler_class = DenseSampler
    y: Floats

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        used, grid = np.flatnonzero(np.diff(self.bounds)).tolist(), self.sampler.grid
        self.z = {tile: grid.z[self.bounds[tile] : self.bounds[tile + 1]] for tile in used}
        self.sampler.grid = self._with_z(grid, np.empty(0, np.uint16))

    @staticmethod
    def segments(grid: Any) -> Integers:
        """Say where each tile starts."""
        return grid.bounds[:: LANES**2].astype(np.int64)

    def observe(self, y: Floats) -> Self:
        """Take these documents' responses."""
        shard = self.replace(y=y)
        shard.sampler.responses = new_responses(self.sampler, y)
        return shard

    def residuals(self) -> Floats:
        """Give the residuals (F x documents)."""
        return self.sampler.responses.residual[:, self.sampler.grid.doc_row]

    def with_residuals(self, residuals: Floats) -> Self:
        """Undo `residuals`."""
        shard, by_row = self.replace(), residuals.take(self.sampler.grid.doc_of_row, axis=1)
        shard.sampler.responses = self.sampler.responses._replace(residual=by_row)
        return shard

    def regress(self, fs: list[int], method: str, *arguments: Any) -> list[Any]:
        """Give the sums, a tile at a time, from a method of `Responded`."""
        return list(getattr(Responded(self.sampler, self.y, fs), method)(*arguments))

    def store_residuals(self, fs: list[int], coef: Floats, noise_sd: Floats) -> Self:
        """Work out the residuals under new coefficients."""
        shard = self.with_residuals(self.residuals())
        Responded(shard.sampler, self.y, fs).store_residuals(coef, noise_sd)
        return shard

    @staticmethod
    def _with_z(grid: Any, z: NDArray[np.uint16]) -> Any:
        grid = copy(grid)
        grid.tokens = grid.tokens._replace(z=z)
        return grid

    def _open(self) -> Self:
        shard, old = super()._open(), self.sampler
        for name in "n_dk", "alpha", "beta", "block_beta":
            getattr(shard.sampler.tables, name)[:] = getattr(old.tables, name)
        if old.responses is not None:
            shard.sampler.responses = old.responses._replace(residual=old.responses.residual.copy())
        return shard

    def _copy_z(self, tiles: list[tuple[int, int]]) -> None:
        used = [segment for r, t in tiles if (segment := r * self.sampler.n_rounds + t) in self.z]
        ends = np.cumsum([self.z[segment].size for segment in used], dtype=int)
        copies = np.split(self._joined(used), ends)[:-1]  # one large array is quicker to allocate
        self.z = self.z | dict(zip(used, copies, strict=True))

    def _joined(self, segments: Iterable[int]) -> NDArray[np.uint16]:
        return np.concatenate([np.empty(0, np.uint16), *(self.z[each] for each in segments)])

    def _whole_grid(self) -> Blocks:
        return self._with_z(self.sampler.grid, self._joined(self.z))

    def _resample(self, round_: int, tile: int) -> None:
        grid = self.sampler.grid
        if (segment := round_ * grid.n_rounds + tile) in self.z:
            bounds = grid.tile_bounds(round_, tile)
            docs, words = (rows[bounds[0] : bounds[-1]] for rows in grid.tokens[:2])
            where = bounds - bounds[0], tile * LANES, self._counter(segment, 0)
            self.sampler.run_kernel(Tokens(docs, words, self.z[segment]), *where)

    def _close(self) -> Self:
        self.sampler.tables = self.sampler.tables._replace(n_vk=self.sampler.zeros(0, np.int32))
        return self


class SparseShard(Shard):
    """A segment is a block of documents."""

    sampler_class = SparseSampler

    @staticmethod
    def segments(grid: Any) -> Integers:
        """Say where each block of documents starts."""
        return grid.docs.offsets[grid.first_docs]

    @staticmethod
    def _with_z(grid: Any, z: NDArray[np.uint16]) -> Any:
        grid = copy(grid)
        grid.docs = grid.docs._replace(z=z)
        return grid

    def _copy_z(self, tiles: list[tuple[int, int]]) -> None:
        grid = self.sampler.grid
        self.sampler.grid = self._with_z(grid, grid.z.copy())  # the kernel reads them all anyway

    def _resample(self, round_: int, tile: int) -> None:
        segment = (tile + round_) % self.sampler.n_rounds
        first_doc, stop_doc = self.sampler.grid.first_docs[segment : segment + 2]
        counter = self._counter(segment, self.bounds[segment])
        self.sampler.run_kernel(first_doc, stop_doc, tile, counter)

    def _close(self) -> Self:
        del self.sampler.lists
        return self


@sizeof.register((Corpus, Blocks))
def _size_of_documents(documents: Any) -> int:
    """Tell Dask how much it would have to move, so that it moves the terms' counts instead."""
    return getattr(documents, "corpus", documents).words.nbytes


@sizeof.register(Shard)
def _size_of_shard(shard: Shard) -> int:
    return 2 * sizeof(shard.sampler.grid) + sizeof(shard.doc_sums)
