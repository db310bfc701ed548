"""One worker's part of the chain: an ordinary sampler on the documents of some tiles.

A shard is never changed. Each task gives back a new one, which shares the arrays that it did not
write to, so Dask may run a task any number of times.
"""

from collections.abc import Iterable
from copy import copy
from itertools import groupby
from operator import itemgetter
from typing import Any, Self

import numpy as np
from dask.sizeof import sizeof
from numpy.typing import NDArray

from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats, Integers
from tmlib.families.slda.residuals import Labelled, new_responses
from tmlib.kernels.layout import Tokens
from tmlib.kernels.simd import LANES, padded
from tmlib.kernels.sweep import new_work, resample_tile
from tmlib.kernels.threads import thread_team
from tmlib.models.dense import DenseSampler
from tmlib.models.grid import Blocks
from tmlib.models.grid_sampler import GridSampler
from tmlib.models.sparse import SparseSampler

Terms = list[NDArray[Any]]  # what `term_arrays` gives for a group of tiles


class Shard(GridSampler):
    """Its tokens are *segments* of one machine's layout, which begin there at `first_places`."""

    terms: Terms  # the group of terms that it has just now
    doc_sums: Any = 0  # of n_dk, since the shard was built

    def __init__(
        self,
        grid: Blocks,
        priors: tuple[Floats, Floats],
        first_places: Integers,
        start: list[NDArray[np.uint16]],
        is_laid_out: bool,
    ) -> None:
        self.first_places, self.bounds = first_places, self.segments(grid)
        self.grid, z = grid, np.concatenate(start)
        self._set_z(z if is_laid_out else np.empty_like(z))
        super().__init__(self.grid, *priors, np.random.default_rng(0), None if is_laid_out else z)
        self._close()

    def replace(self, **attributes: Any) -> Self:
        """Give a copy with some other attributes."""
        shard = copy(self)
        vars(shard).update(attributes)
        return shard

    def with_terms(self, terms: Terms) -> Self:
        """Take a group's counts."""
        return self.replace(terms=terms)

    def with_priors(self, priors: tuple[Floats, Floats]) -> Self:
        """Take the priors that the caller has learned."""
        shard = self._open()
        shard.set_priors(*priors)
        return shard._close()

    def block_totals(self) -> NDArray[np.int32]:
        """Give the rows of n_bk for the group that it has."""
        return self.terms[-2]

    def count(self, terms: Terms | None) -> Terms:
        """Add this shard's tokens to the counts of all the terms."""
        shard, everything = self._whole()._open(), range(self.n_rounds)
        if terms is not None:
            paste(shard, everything, terms)
        shard._count_terms()
        return shard.term_arrays(everything)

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

        `terms` are that group's counts, unless it has them already. `news` has the attributes that
        the caller has drawn since the last sweep.
        """
        tiles = sorted(((d - t) % self.n_rounds, t) for d in own for t in group if d - t in lags)
        shard = self.replace(**news)._open()
        shard._copy_z(tiles)
        paste(shard, group, terms or self.terms)
        if news:
            shard.term_arrays(group)[-1][:] = news["group_share"]
        with thread_team(n_threads, len(own)) as for_each:
            for shard.next_round, same_round in groupby(tiles, itemgetter(0)):
                waiting = [tile for _, tile in same_round]
                for_each(lambda _: shard._resample_tile(waiting.pop()), len(waiting))  # noqa: B023
        shard.terms = shard.term_arrays(group)  # views; the other rows' memory was never touched
        return shard._close()

    def accumulate(self, dtype: Any) -> Self:
        """Add n_dk to the sums."""
        sums = np.empty((self.grid.doc_lengths.size, self.n_topics), dtype)
        sums[:] = self.doc_sums
        self._add_docs({"docs": sums})
        return self.replace(doc_sums=sums)

    def results(self, pieces: list[slice]) -> list[tuple[NDArray[np.uint16], Any]]:
        """Give the assignments and the sums, for each run of documents."""
        z, offsets = self._whole().grid.assignments(np.uint16), self.grid.corpus.offsets
        sums = np.broadcast_to(self.doc_sums, (offsets.size - 1, self.n_topics))
        added = [sums[docs] if np.ndim(self.doc_sums) else 0 for docs in pieces]
        return [
            (z[offsets[d.start] : offsets[d.stop]], a) for d, a in zip(pieces, added, strict=True)
        ]

    def _populate(self, start: Any) -> None:
        if start is not None:
            self.grid.assign(start, self.n_topics, self.rng)
        self._count_docs()

    def _open(self) -> Self:
        """Copy the documents' tables and the priors, and make empty ones for the terms."""
        shard = copy(self)
        shard._allocate()
        return shard

    def _counter(self, segment: int, first: int) -> np.uint64:
        """Give the counter under which a token draws what it would on one machine.

        The kernel knows the segment's first token as number `first`.
        """
        return np.uint64((int(self.counter) + int(self.first_places[segment]) - int(first)) % 2**64)

    def _whole(self) -> Self:
        """Give a shard whose grid has the current assignments."""
        return self

    @staticmethod
    def segments(grid: Any) -> Integers:
        """Say where each segment starts here. Over all shards these add up to `first_places`."""
        raise NotImplementedError

    def _set_z(self, z: NDArray[np.uint16]) -> None:
        """Take a copy of the grid, with these assignments."""
        raise NotImplementedError

    def _copy_z(self, tiles: list[tuple[int, int]]) -> None:
        """Take a copy of the assignments of these tiles, each a round and a tile of terms."""
        raise NotImplementedError

    def _close(self) -> Self:
        """Let go of the terms' tables."""
        raise NotImplementedError


class DenseShard(Shard, DenseSampler):
    """A segment is a tile. Each has its own array of assignments, so a task copies only its own."""

    y: Floats
    scaled_coef: NDArray[np.float32]

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        used, z = np.flatnonzero(np.diff(self.bounds)).tolist(), self.grid.z
        self.z = {tile: z[self.bounds[tile] : self.bounds[tile + 1]] for tile in used}
        self._set_z(np.empty(0, np.uint16))

    @staticmethod
    def segments(grid: Any) -> Integers:
        """Say where each tile starts."""
        return grid.bounds[:: LANES**2].astype(np.int64)

    def observe(self, y: Floats) -> Self:
        """Take these documents' responses."""
        return self.replace(y=y, responses=new_responses(self, y))

    def residuals(self) -> Floats:
        """Give the residuals (F x documents)."""
        assert self.responses is not None
        return self.responses.residual[:, self.grid.doc_row]

    def with_residuals(self, residuals: Floats) -> Self:
        """Undo `residuals`."""
        assert self.responses is not None
        by_row = residuals.take(self.grid.doc_of_row, axis=1)
        return self.replace(responses=self.responses._replace(residual=by_row))

    def regress(self, fs: list[int], method: str, *arguments: Any) -> list[Any]:
        """Give the sums, a tile at a time, from a method of `Labelled`."""
        return list(getattr(Labelled(self, self.y, fs), method)(*arguments))

    def store_residuals(self, fs: list[int], coef: Floats, noise_sd: Floats) -> Self:
        """Work out the residuals under new coefficients."""
        shard = self.with_residuals(self.residuals())
        Labelled(shard, self.y, fs).store_residuals(coef, noise_sd)
        return shard

    def _open(self) -> Self:
        shard = super()._open()
        for name in "n_dk", "alpha", "beta", "block_beta":
            getattr(shard.tables, name)[:] = getattr(self.tables, name)
        if self.responses is not None:
            coef, residual = padded(self.scaled_coef), self.responses.residual.copy()
            shard.responses = self.responses._replace(coef=coef, residual=residual)
        return shard

    def _copy_z(self, tiles: list[tuple[int, int]]) -> None:
        used = [segment for r, t in tiles if (segment := r * self.n_rounds + t) in self.z]
        ends = np.cumsum([self.z[segment].size for segment in used], dtype=int)
        copies = np.split(self._joined(used), ends)[:-1]  # one large array is quicker to allocate
        self.z = self.z | dict(zip(used, copies, strict=True))

    def _joined(self, segments: Iterable[int]) -> NDArray[np.uint16]:
        return np.concatenate([np.empty(0, np.uint16), *(self.z[each] for each in segments)])

    def _close(self) -> Self:
        self.tables = self.tables._replace(n_vk=self._zeros(0, np.int32))
        return self

    def _resample_tile(self, tile: int) -> None:
        if (segment := self.next_round * self.n_rounds + tile) in self.z:
            bounds = self.grid.tile_bounds(self.next_round, tile)
            docs, words = (rows[bounds[0] : bounds[-1]] for rows in self.grid.tokens[:2])
            tokens = Tokens(docs, words, self.z[segment])
            where = bounds - bounds[0], tile * LANES, self._counter(segment, 0)
            work = new_work(self.tables.alpha.size)
            resample_tile(self.tables, self.responses, tokens, *where, work, None)

    def _whole(self) -> Self:
        shard = copy(self)
        shard._set_z(self._joined(self.z))
        return shard

    def _set_z(self, z: NDArray[np.uint16]) -> None:
        self.grid = copy(self.grid)
        self.grid.tokens = self.grid.tokens._replace(z=z)


class SparseShard(Shard, SparseSampler):
    """A segment is a block of documents."""

    @staticmethod
    def segments(grid: Any) -> Integers:
        """Say where each block of documents starts."""
        return grid.docs.offsets[grid.first_docs]

    def _copy_z(self, tiles: list[tuple[int, int]]) -> None:
        self._set_z(self.grid.z.copy())  # the kernel reads them all anyway

    def _close(self) -> Self:
        del self.lists
        return self

    def _resample_tile(self, tile: int) -> None:
        segment = (tile + self.next_round) % self.n_rounds
        counter = self._counter(segment, self.bounds[segment])
        SparseSampler._resample_tile(self.replace(counter=counter), tile)

    def _set_z(self, z: NDArray[np.uint16]) -> None:
        self.grid = copy(self.grid)
        self.grid.docs = self.grid.docs._replace(z=z)


def paste(sampler: GridSampler, tiles: range, terms: Terms) -> None:
    """Write what `term_arrays` gave for some tiles into a sampler's tables."""
    for place, values in zip(sampler.term_arrays(tiles), terms, strict=True):
        place[:] = values


@sizeof.register((Corpus, Blocks))
def _size_of_documents(documents: Any) -> int:
    """Tell Dask how much it would have to move, so that it moves the terms' counts instead."""
    return getattr(documents, "corpus", documents).words.nbytes


@sizeof.register(Shard)
def _size_of_shard(shard: Shard) -> int:
    return 2 * sizeof(shard.grid) + sizeof(shard.doc_sums)
