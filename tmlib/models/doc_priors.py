"""The document factor of a token's weight, n_dk + alpha_k, and all that follows from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib import checks, dirichlet, priors
from tmlib.dirichlet import Floats, Integers
from tmlib.models.grid import Blocks
from tmlib.models.sampler import Factor, Sums
lazy from tmlib.models.grid_sampler import GridSampler

USUAL_STATES = 64  # sums start wide enough for this many states, and are widened if more come


@dataclass(eq=False)
class DocumentPrior(Factor):
    """theta_d ~ Dir(alpha), with a value for each topic that is fixed, or learned in burn-in.

    A subclass that overrides `by_document` gives each document an alpha of its own. `log_prob` and
    `proportions` then follow, and `alpha` serves only for new documents.
    """

    alpha: Floats
    is_learned: bool = False

    def __post_init__(self) -> None:
        n_topics = checks.whole_number("n_topics", np.size(self.alpha), 1, checks.MAX_TOPICS)
        self.alpha = checks.prior("alpha", self.alpha, n_topics, "topic")

    def attach(self, grid: Blocks) -> None:
        """Check the fields against the documents, and prepare whatever depends on their order."""

    def start(self, grid: Blocks, given: NDArray[Any] | None, rng: np.random.Generator) -> None:
        """Give the tokens their first topics: those given, or else uniform draws."""
        grid.assign(given, self.alpha.size, rng)

    def n_bytes(self, n_draws: int) -> int:
        """Say how much memory it needs, besides LDA's tables."""
        return 0

    def by_document(self) -> Floats | None:
        """Give the kernel a D x K table of alpha, or None if all documents share `alpha`."""
        return None

    def for_new_documents(self) -> Floats:
        """Give the K values that the model shows as `alpha_`, and that `transform` uses."""
        return self.alpha.copy()

    def log_prob(self, sampler: GridSampler) -> float:
        """Compute log p(z), with theta integrated out."""
        if (table := self.by_document()) is not None:
            return float(np.sum(dirichlet.log_marginal_sequence(sampler.n_dk(), table)))
        counts, lengths = sampler.tally_docs(), sampler.lengths
        return counts.log_rising(self.alpha) - lengths.log_rising(self.alpha.sum())

    def learn(self, sampler: GridSampler) -> None:
        """Move towards the likeliest values. This is called in burn-in, if `is_learned`."""
        counts, lengths = sampler.tally_docs(), sampler.lengths
        self.alpha = priors.climb(counts, lengths, self.alpha, 1, priors.LEARN_STEPS)

    def draw(self, sampler: GridSampler) -> bool:
        """Sample the prior's own parameters after a sweep, and say whether there are any."""
        return False

    def draws(self) -> dict[str, Floats]:
        """Give those parameters, for the chain to keep."""
        return {}

    def add_to(self, sums: Sums, sampler: GridSampler, n_states: int) -> None:
        """Add up n_dk, in the narrowest type that will hold it."""
        largest = int(sampler.lengths.counts.max()) * max(n_states + 1, USUAL_STATES)
        whole = np.promote_types(np.min_scalar_type(largest), np.uint16)
        if not n_states:
            sums["docs"] = np.zeros((sampler.grid.doc_lengths.size, self.alpha.size), whole)
        sums["docs"] = sums["docs"].astype(np.promote_types(sums["docs"].dtype, whole), copy=False)
        sampler.add_docs(sums["docs"])

    def sum_shapes(self, n_docs: int) -> dict[str, tuple[int, ...]]:
        """Give the shapes of what `add_to` adds up."""
        return {"docs": (n_docs, self.alpha.size)}

    def proportions(self, sums: Sums, n_states: int, doc_lengths: Integers) -> Floats:
        """Average the states' posterior means of theta, D x K."""
        checks.tables_fit(doc_lengths.size, 0, self.alpha.size, sums["docs"].itemsize + 8)
        alpha = self.alpha if (table := self.by_document()) is None else table
        theta = sums["docs"] + n_states * alpha
        theta /= n_states * (doc_lengths[:, None] + alpha.sum(axis=-1, keepdims=True))
        return theta
