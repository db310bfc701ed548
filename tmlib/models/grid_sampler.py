"""The collapsed Gibbs sampler on the block grid. `dense` and `sparse` give it tables and a kernel.

A token's weight is a document factor, times a term factor, times an optional response factor. The
sampler holds one object for each, and itself only keeps counts.
"""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tmlib import checks, dirichlet
from tmlib.dirichlet import Floats
from tmlib.kernels import extra_beta
from tmlib.kernels.histograms import Tally, tally
from tmlib.kernels.simd import padded
from tmlib.kernels.threads import ForEach
from tmlib.models.doc_priors import DocumentPrior
from tmlib.models.grid import Blocks
from tmlib.models.registry import Registered
from tmlib.models.sampler import Factor, Sampler, Sums
from tmlib.models.term_priors import TermPrior

ALL = np.s_[:]


class Response(Factor):
    """Something observed of each document, which depends on its topics. Only `dense` takes one."""

    def n_bytes(self, n_docs: int, n_topics: int, n_draws: int) -> int:
        """Say how much memory it needs, besides LDA's tables."""
        return 0

    def prepare_warm_up(self, corpus: Any) -> None:
        """Work out what the first sweeps hear. This is called only if there is a warm-up."""

    def attach(self, sampler: Any) -> None:
        """Set `sampler.responses`, which is the kernel's table."""
        raise NotImplementedError

    def draw(self, sampler: Any) -> None:
        """Sample the parameters after a sweep, and bring the kernel's table up to date."""
        raise NotImplementedError

    def draws(self) -> dict[str, Floats]:
        """Give the parameters that the chain keeps."""
        return {}

    def log_prob(self, sampler: Any) -> float:
        """Compute the log density of the responses and the parameters, given z."""
        raise NotImplementedError

    def state_in(self, sampler: Any) -> dict[str, Any]:
        """Give `state`, with whatever the kernel's table holds of it."""
        return self.state()


class GridSampler(Sampler, Registered):
    """Assignments and their counts, under two priors and any response.

    An array in place of a prior is a fixed alpha or beta. Without `start`, the priors choose the
    first topics. Without `rng`, the tables stay empty, for a cluster to fill.
    """

    grid_class: Any
    term_sum_type: type = np.float64
    doc_bytes = checks.BYTES_PER_COUNT  # that a fit needs for each document and topic

    def __init__(
        self,
        grid: Blocks,
        alpha: DocumentPrior | Floats,
        beta: TermPrior | Floats,
        rng: np.random.Generator | None = None,
        start: NDArray[np.integer] | None = None,
        response: Response | None = None,
    ) -> None:
        self.doc_prior = DocumentPrior(alpha) if isinstance(alpha, np.ndarray) else alpha
        self.term_prior = TermPrior(beta) if isinstance(beta, np.ndarray) else beta
        self.grid, self.response, self.n_topics = grid, response, self.doc_prior.alpha.size
        self.n_rounds = self.n_tasks = grid.n_rounds
        self.counter, self.lengths = np.uint64(0), tally(grid.doc_lengths[:, None])
        self.doc_prior.attach(grid)
        self.term_prior.attach(grid, self.n_topics)
        self.allocate()
        self.use_doc_prior()
        self.use_term_prior()
        if rng is not None:
            self.rng = rng
            self._populate(start)
            if response is not None:
                response.attach(self)

    # A sweep

    def _start_sweep(self) -> None:
        """Draw pi_k ~ Dir(n_kb + beta_b), each topic's share on each term block."""
        self.counter = self.rng.integers(2**64, dtype=np.uint64)
        for blocks in self.term_prior.wholes:
            posterior = self.n_bk[blocks] + self.block_beta[blocks, None]
            if self.extra is not None:
                posterior += self.extra.by_block[: len(posterior), : self.n_topics]
            self.set_shares(blocks, dirichlet.sample_log(posterior.T, self.rng).T)

    def _run_round(self, for_each: ForEach) -> None:
        for_each(self.resample, self.n_tasks)

    def _finish_sweep(self) -> None:
        if self.doc_prior.draw(self):
            self.use_doc_prior()
        if self.response is not None:
            self.response.draw(self)

    def learn_priors(self) -> None:
        """Let each learned prior move, and hand it to the kernel."""
        if self.doc_prior.is_learned:
            self.doc_prior.learn(self)
            self.use_doc_prior()
        if self.term_prior.is_learned:
            self.term_prior.learn(self)
            self.use_term_prior()

    # What the chain records

    def assignments(self) -> NDArray[np.int32]:
        """Give each token's topic, in the corpus's order."""
        return self.grid.assignments()

    def log_joint(self) -> float:
        """Compute the log probability of w, z and any response, with theta and phi collapsed."""
        total = self.doc_prior.log_prob(self) + self.term_prior.log_prob(self)
        return total if self.response is None else total + self.response.log_prob(self)

    def draws(self) -> dict[str, Floats]:
        """Give whatever the document prior and the response sample."""
        return self.doc_prior.draws() | ({} if self.response is None else self.response.draws())

    def add_to(self, sums: Sums, n_states: int) -> None:
        """Let each prior add up what its estimate needs."""
        self.doc_prior.add_to(sums, self, n_states)
        self.term_prior.add_to(sums, self, n_states)

    def sum_shapes(self) -> dict[str, tuple[int, ...]]:
        """Ask the priors."""
        n_docs = self.grid.doc_lengths.size
        return self.doc_prior.sum_shapes(n_docs) | self.term_prior.sum_shapes(self.n_topics)

    def mean(self, name: str, sums: Sums, n_states: int) -> Floats:
        """Estimate theta (`doc_topic_`) or phi (`topic_word_`)."""
        if name == "doc_topic_":
            return self.doc_prior.proportions(sums, n_states, self.grid.doc_lengths)
        return self.term_prior.topics(sums, n_states)

    def state(self) -> dict[str, Any]:
        """Add the factors, the assignments, and the draws that the current sweep holds fixed."""
        return super().state() | {
            "kind": self.saved_name,
            "doc_prior": self.doc_prior.state(),
            "term_prior": self.term_prior.state(),
            "response": self.response and self.response.state_in(self),
            "assignments": self.grid.assignments(np.uint16),
            "counter": int(self.counter),
            "log_share": self.log_share,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], grid: Any) -> Self:
        """Undo `state`, given the same documents on a new grid."""
        alpha = DocumentPrior.from_state(state["doc_prior"])
        beta = TermPrior.from_state(state["term_prior"])
        response = state["response"] and Response.from_state(state["response"])
        z = checks.assignments(state["assignments"], grid.term_counts.sum(), alpha.alpha.size)
        sampler = cls(grid, alpha, beta, np.random.default_rng(), z, response)
        sampler.restore(state)
        return sampler

    def restore(self, state: dict[str, Any]) -> None:
        """Take the place reached in a sweep. The constructor takes the rest."""
        super().restore(state)
        self.counter = np.uint64(state["counter"])
        self.set_shares(ALL, state["log_share"])

    # The counts, as the factors see them

    @property
    def n_k(self) -> NDArray[np.int64]:
        """The number of tokens in each topic."""
        return self.n_bk.sum(axis=0)

    @property
    @abstractmethod
    def n_bk(self) -> NDArray[np.int32]:
        """The number of tokens in each term block and topic."""

    def n_dk(self) -> Floats:
        """Count each document's tokens in each topic, D x K."""
        self.add_docs(counts := np.zeros((self.grid.doc_lengths.size, self.n_topics)))
        return counts

    def n_vk(self, terms: Any = ALL) -> Floats:
        """Count some terms' tokens in each topic, with a row for each term."""
        counts = np.zeros((self.grid.term_row[terms].size, self.n_topics))
        self.add_terms(counts, np.ones(self.n_topics), terms)
        return counts

    @abstractmethod
    def tally_docs(self) -> Tally:
        """Tally n_dk for each topic."""

    @abstractmethod
    def tally_terms(self, kind_of_term: NDArray[np.intp]) -> Tally:
        """Tally n_kv for each kind of term."""

    @abstractmethod
    def add_docs(self, sums: NDArray[Any]) -> None:
        """Add n_dk to a D x K table."""

    @abstractmethod
    def add_terms(self, sums: NDArray[Any], scale: Floats, terms: Any = ALL) -> None:
        """Add n_kv times its topic's scale to a table with a row for each of some terms."""

    # The kernel's tables

    @abstractmethod
    def allocate(self) -> None:
        """Make empty tables."""

    def _populate(self, start: NDArray[np.integer] | None) -> None:
        self.doc_prior.start(self.grid, start, self.rng)
        if start is None:
            self.term_prior.start(self.grid)
        self.count_docs()
        self.count_terms()

    def count_docs(self) -> None:
        """Add the tokens to n_dk, if there is such a table."""

    def count_terms(self) -> None:
        """Add the tokens to n_kv, and work out n_bk afresh."""
        raise NotImplementedError

    def use_doc_prior(self) -> None:
        """Hand the kernel the document prior as it now is."""
        if (table := self.doc_prior.by_document()) is not None:
            if table.shape != (shape := (self.grid.doc_lengths.size, self.n_topics)):
                raise ValueError(f"alpha by document must have the shape {shape}.")
            checks.prior("alpha by document", table.ravel(), table.size, "count")
        self.doc_alpha = None if table is None else padded(table[self.grid.doc_of_row])

    def use_term_prior(self) -> None:
        """Hand the kernel the term prior as it now is."""
        grid, extra = self.grid, self.term_prior.extra()
        self.block_beta = np.bincount(self.term_prior.piece, self.term_prior.beta)
        layout: Any = grid.term_row, grid.term_block, grid.n_rounds * grid.blocks_per_tile
        self.extra = None if extra is None else extra_beta.lay_out(*extra, *layout)

    @property
    @abstractmethod
    def log_share(self) -> NDArray[np.float32]:
        """The logarithm of pi, in the shape of n_bk."""

    def set_shares(self, blocks: Any, log_share: NDArray[Any]) -> None:
        """Set some rows of `log_share`."""
        self.log_share[blocks] = log_share

    def resample(self, tile: int) -> None:
        """Resample the tokens of one tile of the current round."""
        raise NotImplementedError

    def term_tables(self, rows: slice) -> list[NDArray[Any]]:
        """Give views of the arrays that hold these rows of n_kv, for a cluster to pass round."""
        raise NotImplementedError
