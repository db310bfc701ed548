"""The caller's part of the chain: an ordinary sampler that has every term and no document.

It makes all the draws that one machine makes outside the kernel, with the same code. Whatever goes
by document it asks of the shards, and it fetches the terms' counts only when it needs them.
"""

import tempfile
from collections.abc import Iterator
from copy import deepcopy
from itertools import chain
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib.dirichlet import Floats
from tmlib.distributed.ring import PIECE, Ring
from tmlib.distributed.shard import DenseShard, Shard, SparseShard, paste
from tmlib.families.slda.residuals import new_responses, observed
from tmlib.families.slda.response import RegressionSampler
from tmlib.kernels.histograms import Tally, merge, tally
from tmlib.kernels.threads import ForEach
from tmlib.models.dense import DenseSampler
from tmlib.models.grid_sampler import GridSampler
from tmlib.models.sampler import Sums
from tmlib.models.sparse import SparseSampler

DRAWS = 2**16  # first topics drawn at a time, which then stay in the processor's cache


class OnCluster(GridSampler):
    """It takes a ring in place of a grid, and one step is a whole sweep."""

    shard_class: type[Shard]

    def __init__(self, ring: Ring, *lda: Any, **data: Any) -> None:
        self.ring, self._has_run, self._is_stale = ring, False, False
        super().__init__(ring.grid, *lda, **data)

    def tally_docs(self) -> Tally:
        """Tally n_dk for each topic."""
        return merge(self.ring.ask(methodcaller("tally_docs")), self.n_topics)

    def tally_terms(self, kind_of_row: NDArray[np.intp]) -> Tally:
        """Tally n_kv for each kind of term."""
        self._fetch_terms()
        return super().tally_terms(kind_of_row)  # type: ignore[safe-super]

    def learn_priors(self, alpha: bool, beta: bool) -> None:
        """Tell the shards too."""
        super().learn_priors(alpha, beta)
        if alpha or beta:
            priors = [(self.alpha, self.beta)] * len(self.ring.shards)
            self.ring.change(Shard.with_priors, each=priors)

    def add_to(self, sums: Sums, n_states: int) -> None:
        """Add the terms' counts here, and the documents' on the shards."""
        self.add_terms_to(sums, n_states)
        self.ring.change(Shard.accumulate, sums["docs"].dtype)

    def add_terms_to(self, sums: Sums, n_states: int) -> None:
        """Do the caller's part of `add_to`."""
        self._fetch_terms()
        super().add_to(sums, n_states)

    def state(self) -> dict[str, Any]:
        """Give one machine's state, but for the assignments."""
        self._fetch_terms()
        return super().state()

    def _populate(self, start: NDArray[np.integer] | None) -> None:
        self._lengths = tally(self.ring.doc_lengths[:, None])
        z = first_topics(self.rng, self.n_topics, self.ring.offsets[-1]) if start is None else start
        terms = self.ring.build((self.alpha, self.beta), z, is_laid_out=start is None)
        paste(self, range(self.n_rounds), terms)

    def _run_round(self, for_each: ForEach) -> None:
        arrays = [self.term_arrays(group) for group in self.ring.groups]
        if not self._has_run:  # and not sooner, since `restore` reorders the sparse lists
            self.ring.change(Shard.with_terms, each=deepcopy(arrays))
        news = [self._news() | {"group_share": each[-1].copy()} for each in arrays]
        self.n_bk[:] = self.ring.sweep(self.next_round, news)
        self._has_run, self._is_stale, self.next_round = True, True, self.n_rounds - 1

    def _news(self) -> dict[str, Any]:
        """Give what the shards must hold fixed in this sweep."""
        return {"counter": self.counter}

    def _fetch_terms(self) -> None:
        if self._is_stale:
            fetched = self.ring.ask(attrgetter("terms"))
            for group, terms in zip(self.ring.groups, fetched, strict=True):
                paste(self, group, terms)
            self._is_stale = False


class DenseOnCluster(OnCluster, DenseSampler):
    """LDA with few topics."""

    shard_class = DenseShard


class SparseOnCluster(OnCluster, SparseSampler):
    """LDA with many topics."""

    shard_class = SparseShard


class RegressionOnCluster(DenseOnCluster, RegressionSampler):
    """Supervised LDA."""

    def _observe(self) -> NDArray[np.bool_]:
        self.responses, known = (
            new_responses(self, self.y[:0]),
            observed(self.y, self.ring.doc_lengths),
        )
        self.ring.change(DenseShard.observe, each=[self.y[docs] for docs in self.ring.docs])
        return known

    def _labelled(self, fs: list[int]) -> Any:
        return LabelledOnCluster(self.ring, fs)

    def _residuals(self) -> Floats:
        residuals = np.empty(self.y.shape[::-1])
        residuals[:, np.concatenate(self.ring.docs)] = np.hstack(
            self.ring.ask(DenseShard.residuals)
        )
        return residuals

    def _set_residuals(self, residuals: Floats) -> None:
        residuals = np.broadcast_to(residuals, self.y.shape[::-1]).astype(float)
        self.ring.change(DenseShard.with_residuals, each=[residuals[:, d] for d in self.ring.docs])

    def _news(self) -> dict[str, Any]:
        assert self.responses is not None
        return super()._news() | {"scaled_coef": self.responses.coef.copy()}


class LabelledOnCluster:
    """Does what `Labelled` does, by asking the shards."""

    def __init__(self, ring: Ring, fs: list[int]) -> None:
        self.ring, self.fs = ring, fs

    def moments(self) -> Iterator[Any]:
        return chain(*self.ring.ask(DenseShard.regress, self.fs, "moments"))

    def misfit(self, coef: Floats) -> Iterator[Any]:
        return chain(*self.ring.ask(DenseShard.regress, self.fs, "misfit", coef))

    def store_residuals(self, coef: Floats, noise_sd: Floats) -> None:
        self.ring.change(DenseShard.store_residuals, self.fs, coef, noise_sd)


ON_CLUSTER: dict[type, Any] = {
    DenseSampler: DenseOnCluster,
    SparseSampler: SparseOnCluster,
    RegressionSampler: RegressionOnCluster,
}


def on_disk(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Make zeros in a nameless temporary file, which goes when the array does."""
    n_bytes = int(np.prod(shape)) * np.dtype(dtype).itemsize
    with tempfile.TemporaryFile() as file:
        # On a full disk a write raises an error, where filling the mapped array would crash.
        file.writelines(bytes(min(PIECE, n_bytes - at)) for at in range(0, n_bytes, PIECE))
        file.flush()
        return np.asarray(np.memmap(file, dtype, shape=shape))


def first_topics(rng: np.random.Generator, n_topics: int, n_tokens: int) -> NDArray[np.uint16]:
    """Draw what one call of `rng.integers(n_topics, dtype=np.uint16)` would, a piece at a time.

    NumPy applies Lemire's (2019) method to each half of a 32-bit draw. Calling it for each piece
    would not do, because a call throws away the half that it has left over.
    """
    z, done = on_disk((n_tokens,), np.uint16), 0
    while done < n_tokens and n_topics > 1:
        bits = rng.integers(2**32, size=(min(n_tokens - done, DRAWS) + 1) // 2, dtype=np.uint32)
        scaled = bits.astype("<u4", copy=False).view("<u2") * np.uint32(n_topics)
        topics = (scaled[scaled & 0xFFFF >= 2**16 % n_topics] >> 16)[: n_tokens - done]
        z[done : done + topics.size], done = topics, done + topics.size
    return z
