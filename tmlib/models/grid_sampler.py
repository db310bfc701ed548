"""What LDA's dense and sparse samplers share: the priors, the blocks' shares and the estimates."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tmlib import checks, dirichlet, priors
from tmlib.dirichlet import Floats
from tmlib.kernels.histograms import Tally, tally
from tmlib.kernels.threads import ForEach
from tmlib.models.grid import Blocks
from tmlib.models.sampler import Sampler, Sums

LEARN_STEPS = 20  # fixed-point steps in each update of the priors
USUAL_STATES = 64  # sums start wide enough for this many states, and are widened if more come


class GridSampler(Sampler):
    """A collapsed Gibbs sampler for LDA on the block grid.

    Without `start`, the first topics are drawn uniformly.
    """

    grid_class: Any
    term_sum_type: type = np.float64
    doc_bytes = checks.BYTES_PER_COUNT  # that a fit needs for each document and topic

    def __init__(
        self,
        grid: Blocks,
        alpha: Floats,
        beta: Floats,
        rng: np.random.Generator,
        start: NDArray[np.integer] | None = None,
    ) -> None:
        self.grid, self.n_topics, self.rng = grid, alpha.size, rng
        self.n_rounds = self.n_tasks = grid.n_rounds
        self.counter = np.uint64(0)
        self._lengths = tally(grid.doc_lengths[:, None])
        self._allocate()
        self.set_priors(alpha, beta)
        self._populate(start)

    @classmethod
    def from_state(cls, state: dict[str, Any], *lda: Any, **data: Any) -> Self:
        """Undo `state`, given the constructor's arguments."""
        sampler = cls(*lda, **data)
        sampler.restore(state)
        return sampler

    def state(self) -> dict[str, Any]:
        """Add the assignments, and the draws that the current sweep holds fixed."""
        return super().state() | {
            "assignments": self.grid.assignments(np.uint16),
            "counter": int(self.counter),
            "log_share": self.log_share,
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Undo `state`. The constructor takes the assignments."""
        super().restore(state)
        self.counter, self.log_share[:] = np.uint64(state["counter"]), state["log_share"]

    def set_priors(self, alpha: Floats, beta: Floats) -> None:
        """Use these priors, with a value for each topic and each term, from the next sweep on."""
        self.alpha, self.beta = alpha, beta
        self.block_beta = np.bincount(self.grid.term_block, weights=beta)
        self._distinct_beta, kinds = np.unique(beta, return_inverse=True)
        self._beta_kind = np.empty_like(kinds)  # each row's place among the distinct values
        self._beta_kind[self.grid.term_row] = kinds

    @property
    @abstractmethod
    def n_bk(self) -> NDArray[np.int32]:
        """The number of tokens in each term block and topic."""

    @property
    @abstractmethod
    def log_share(self) -> NDArray[np.float32]:
        """The logarithm of pi, in the same shape."""

    @property
    def n_k(self) -> NDArray[np.int64]:
        """The number of tokens in each topic."""
        return self.n_bk.sum(axis=0)

    def term_arrays(self, tiles: range) -> list[NDArray[Any]]:
        """Give views of all that belongs to the terms of some tiles; the last are n_bk and pi's."""
        blocks = np.array([tiles.start, tiles.stop]) * self.grid.blocks_per_tile
        rows = slice(*(self.grid.term_block < blocks[:, None]).sum(axis=1))
        return [*self._term_tables(rows), self.n_bk[slice(*blocks)], self.log_share[slice(*blocks)]]

    @abstractmethod
    def tally_docs(self) -> Tally:
        """Tally n_dk for each topic."""

    @abstractmethod
    def tally_terms(self, kind_of_row: NDArray[np.intp]) -> Tally:
        """Tally n_kv for each kind of term."""

    def log_joint(self) -> float:
        """Compute log p(w, z), with theta and phi integrated out."""
        return self._log_p_topics() + self._log_p_words()

    def learn_priors(self, alpha: bool, beta: bool) -> None:
        """Move alpha, or a symmetric beta, towards the likeliest."""
        if alpha or beta:
            new_alpha = self._learn_alpha() if alpha else self.alpha
            self.set_priors(new_alpha, self._learn_beta() if beta else self.beta)

    def add_to(self, sums: Sums, n_states: int) -> None:
        """Add up n_dk, n_kv / (n_k + beta_0) and 1 / (n_k + beta_0).

        A count of zero then adds nothing, so a sparse sampler need not visit it.
        """
        largest = int(self._lengths.counts.max()) * max(n_states + 1, USUAL_STATES)
        whole = np.promote_types(np.min_scalar_type(largest), np.uint16)
        if not sums:
            sums["docs"] = np.zeros((self.grid.doc_lengths.size, self.n_topics), whole)
            sums["terms"] = np.zeros((self.beta.size, self.n_topics), self.term_sum_type)
            sums["scales"] = np.zeros(self.n_topics)
        sums["docs"] = sums["docs"].astype(np.promote_types(sums["docs"].dtype, whole), copy=False)
        self._add_docs(sums)
        self._add_terms(sums, scale := 1 / (self.n_k + self.beta.sum()))
        sums["scales"] += scale

    def check_sums(self, sums: Sums) -> None:
        """Refuse sums from a file that do not fit this sampler."""
        rows = {"docs": [self.grid.doc_lengths.size], "terms": [self.beta.size], "scales": []}
        if any(sums[name].shape != (*rows[name], self.n_topics) for name in rows):
            raise ValueError("the sums have the wrong shape")

    def mean(self, name: str, sums: Sums, n_states: int) -> Floats:
        """Average the states' posterior means of theta (`doc_topic_`) or phi (`topic_word_`)."""
        if name == "doc_topic_":
            checks.tables_fit(len(sums["docs"]), 0, self.n_topics, sums["docs"].itemsize + 8)
            theta = sums["docs"] + n_states * self.alpha
            theta /= n_states * (self.grid.doc_lengths[:, None] + self.alpha.sum())
            return theta
        phi = np.multiply.outer(self.beta, sums["scales"])
        phi += sums["terms"]
        phi /= phi.sum(axis=0)
        return phi.T

    def _populate(self, start: NDArray[np.integer] | None) -> None:
        self.grid.assign(start, self.n_topics, self.rng)
        self._count_docs()
        self._count_terms()

    @abstractmethod
    def _allocate(self) -> None:
        """Make empty tables."""

    def _count_docs(self) -> None:
        """Add the tokens to n_dk, if there is such a table."""

    @abstractmethod
    def _count_terms(self) -> None:
        """Add the tokens to n_kv, and work out n_bk afresh."""

    @abstractmethod
    def _term_tables(self, rows: slice) -> list[NDArray[Any]]:
        """Give views of the arrays that hold these rows of n_kv."""

    def _log_p_topics(self) -> float:
        return self.tally_docs().log_rising(self.alpha) - self._lengths.log_rising(self.alpha.sum())

    def _log_p_words(self) -> float:
        counts, totals = self.tally_terms(self._beta_kind), tally(self.n_k[:, None])
        return counts.log_rising(self._distinct_beta) - totals.log_rising(self.beta.sum())

    def _learn_alpha(self) -> Floats:
        return priors.climb(self.tally_docs(), self._lengths, self.alpha, 1, LEARN_STEPS)

    def _learn_beta(self) -> Floats:
        counts, totals = self.tally_terms(self._beta_kind), tally(self.n_k[:, None])
        n_terms = self.beta.size
        return priors.climb(counts, totals, self.beta[:1], n_terms, LEARN_STEPS).repeat(n_terms)

    def _start_sweep(self) -> None:
        """Draw pi_k ~ Dir(n_kb + beta_b), each topic's share on each term block."""
        self.counter = self.rng.integers(2**64, dtype=np.uint64)
        posterior = self.n_bk + self.block_beta[:, None]
        self.log_share[:] = dirichlet.sample_log(posterior.T, self.rng).T

    def _run_round(self, for_each: ForEach) -> None:
        for_each(self._resample_tile, self.n_tasks)

    @abstractmethod
    def _resample_tile(self, tile: int) -> None:
        """Resample the tokens of one tile of the current round."""

    @abstractmethod
    def _add_docs(self, sums: Sums) -> None:
        """Add n_dk to `sums["docs"]`."""

    @abstractmethod
    def _add_terms(self, sums: Sums, scale: Floats) -> None:
        """Add n_kv times its topic's scale to `sums["terms"]`."""
