"""The caller's part of the chain: a grid sampler whose counts are on the shards.

It makes all the draws that one machine makes outside the kernel, with the same code. Whatever goes
by document it asks of the shards, and it fetches the terms' counts only when it needs them.
"""

import tempfile
from collections.abc import Iterator
from copy import deepcopy
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib.dirichlet import Floats
from tmlib.distributed.ring import PIECE, Ring
from tmlib.distributed.shard import DenseShard, Shard, paste, term_arrays
from tmlib.families.slda.residuals import new_responses, observed
from tmlib.families.slda.response import Regression
from tmlib.kernels.histograms import Tally, merge, tally
from tmlib.kernels.threads import ForEach
from tmlib.models.grid_sampler import ALL, GridSampler

DRAWS = 2**16  # first topics drawn at a time, which then stay in the processor's cache


class ClusterSampler(GridSampler):
    """It takes a ring in place of a grid, and one step is a whole sweep.

    It keeps the terms' counts in `terms`, an ordinary sampler that has no document.
    """

    responses: Any

    def __init__(
        self, ring: Ring, alpha: Any, beta: Any, rng: Any, start: Any = None, response: Any = None
    ) -> None:
        self.ring, self._has_run, self._is_stale = ring, False, False
        self.terms = ring.kind.sampler_class(ring.grid, alpha, beta)
        self.terms.rng, self.term_sum_type = rng, self.terms.term_sum_type
        response = response and RegressionOnCluster(**vars(response))
        super().__init__(ring.grid, alpha, beta, rng, start, response)

    def allocate(self) -> None:
        """It has no tables of its own."""

    @property
    def n_bk(self) -> NDArray[np.int32]:
        """The number of tokens in each term block and topic, which every sweep brings back."""
        return self.terms.n_bk

    @property
    def log_share(self) -> NDArray[np.float32]:
        """The logarithm of pi, in the same shape."""
        return self.terms.log_share

    def tally_docs(self) -> Tally:
        """Tally n_dk for each topic."""
        return merge(self.ring.ask(Shard.tally_docs), self.n_topics)

    def tally_terms(self, kind_of_term: NDArray[np.intp]) -> Tally:
        """Tally n_kv for each kind of term."""
        return self._fetch_terms().tally_terms(kind_of_term)

    def add_docs(self, sums: NDArray[Any]) -> None:
        """Have the shards add n_dk to sums of their own, of this type."""
        self.ring.change(Shard.accumulate, sums.dtype)

    def add_terms(self, sums: NDArray[Any], scale: Floats, terms: Any = ALL) -> None:
        """Add n_kv times its topic's scale to a table with a row for each of some terms."""
        self._fetch_terms().add_terms(sums, scale, terms)

    def learn_priors(self) -> None:
        """Tell the shards too."""
        super().learn_priors()
        if self.doc_prior.is_learned or self.term_prior.is_learned:
            priors = deepcopy((self.doc_prior, self.term_prior))
            self.ring.change(Shard.with_priors, each=[priors] * len(self.ring.shards))

    def state(self) -> dict[str, Any]:
        """Give one machine's state, but for the assignments."""
        return self._fetch_terms().state() | super().state() | {"kind": self.terms.saved_name}

    def restore(self, state: dict[str, Any]) -> None:
        """Undo `state`."""
        self.terms.restore(state)
        super().restore(state)

    def _populate(self, start: NDArray[np.integer] | None) -> None:
        self.lengths = tally(self.ring.doc_lengths[:, None])
        z = first_topics(self.rng, self.n_topics, self.ring.offsets[-1]) if start is None else start
        terms = self.ring.build(deepcopy((self.doc_prior, self.term_prior)), z, start is None)
        paste(self.terms, range(self.n_rounds), terms)

    def _run_round(self, for_each: ForEach) -> None:
        arrays = [term_arrays(self.terms, group) for group in self.ring.groups]
        if not self._has_run:  # and not sooner, since `restore` reorders the sparse lists
            self.ring.change(Shard.with_terms, each=deepcopy(arrays))
        news: dict[str, Any] = {"counter": self.counter}
        if self.response is not None:
            news["coef"] = self.responses.coef.copy()
        by_shard = [news | {"shares": each[-1].copy()} for each in arrays]
        self.n_bk[:] = self.ring.sweep(self.next_round, by_shard)
        self._has_run, self._is_stale, self.next_round = True, True, self.n_rounds - 1

    def _fetch_terms(self) -> GridSampler:
        if self._is_stale:
            fetched = self.ring.ask(attrgetter("terms"))
            for group, terms in zip(self.ring.groups, fetched, strict=True):
                paste(self.terms, group, terms)
            self._is_stale = False
        return self.terms


class RegressionOnCluster(Regression):
    """Supervised LDA's response, with its work by document done on the shards."""

    def state(self) -> dict[str, Any]:
        """Give one machine's state."""
        return super().state() | {"kind": Regression.saved_name}

    def _observe(self, sampler: Any) -> NDArray[np.bool_]:
        ring, known = sampler.ring, observed(self.y, sampler.ring.doc_lengths)
        sampler.responses = new_responses(sampler, self.y[:0])
        ring.change(DenseShard.observe, each=[self.y[docs] for docs in ring.docs])
        return known

    def _responded(self, sampler: Any, fs: list[int]) -> Any:
        return RespondedOnCluster(sampler.ring, fs)

    def _residuals(self, sampler: Any) -> Floats:
        ring, residuals = sampler.ring, np.empty(self.y.shape[::-1])
        residuals[:, np.concatenate(ring.docs)] = np.hstack(ring.ask(DenseShard.residuals))
        return residuals

    def _set_residuals(self, sampler: Any, residuals: Floats) -> None:
        ring, residuals = sampler.ring, np.full(self.y.shape[::-1], residuals, float)
        ring.change(DenseShard.with_residuals, each=[residuals[:, docs] for docs in ring.docs])


class RespondedOnCluster:
    """Does what `Responded` does, by asking the shards."""

    def __init__(self, ring: Ring, fs: list[int]) -> None:
        self.ring, self.fs = ring, fs

    def moments(self) -> Iterator[Any]:
        return chain(*self.ring.ask(DenseShard.regress, self.fs, "moments"))

    def misfit(self, coef: Floats) -> Iterator[Any]:
        return chain(*self.ring.ask(DenseShard.regress, self.fs, "misfit", coef))

    def store_residuals(self, coef: Floats, noise_sd: Floats) -> None:
        self.ring.change(DenseShard.store_residuals, self.fs, coef, noise_sd)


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
