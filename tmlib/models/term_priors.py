"""The term factor of a token's weight, n_kv + beta_v over its total, and all that follows."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tmlib import checks, priors
from tmlib.dirichlet import Floats, Integers
from tmlib.kernels.histograms import tally
from tmlib.models.grid import Blocks
from tmlib.models.sampler import Factor, Sums
lazy from tmlib.models.grid_sampler import GridSampler


@dataclass(eq=False)
class TermPrior(Factor):
    """phi_k ~ Dir(beta), with a value for each term. A learned beta has one value for all.

    A subclass that overrides `extra` gives each topic a beta of its own. It must then also
    override `total`, `log_prob`, `learn` and `topics`. Here `log_prob` and `learn` ask a sampler
    only for `n_k` and `tally_terms`, so they serve one that is not on the grid too.
    """

    beta: Floats
    is_learned: bool = False

    has_groups: ClassVar[bool] = False  # whether a topic is several distributions

    def __post_init__(self) -> None:
        self.beta = checks.prior("beta", self.beta, np.size(self.beta), "term")

    def attach(self, grid: Blocks, n_topics: int) -> None:
        """Check the fields against the terms, and say how a topic is cut into shares.

        Term v belongs to the share `piece[v]`. Each of `wholes` lists shares that add up to 1.
        """
        if self.beta.size != grid.term_counts.size:
            raise ValueError("there must be a beta for each term")
        self.piece: NDArray[Any] = grid.term_block
        self.wholes: list[Any] = [np.s_[:]]

    def start(self, grid: Blocks) -> None:
        """Change the first topics, which have been drawn at random.

        On a cluster the grid has only some documents, so each document must be treated by itself.
        """

    def extra(self) -> tuple[Integers, Floats] | None:
        """Give the kernel S terms, and what each topic adds to their beta (S x K), if any does."""
        return None

    def total(self) -> Any:
        """Give beta's sum over the terms: one number, or one for each topic."""
        return self.beta.sum()

    def names(self) -> list[Any] | None:
        """Give each topic's name, or None if the prior names none."""
        return None

    def log_prob(self, sampler: Any) -> float:
        """Compute log p(w | z), with phi integrated out."""
        return self._log_rising(sampler) - tally(sampler.n_k[:, None]).log_rising(self.total())

    def learn(self, sampler: Any) -> None:
        """Move towards the likeliest values. This is called in burn-in, if `is_learned`."""
        n_terms = self.beta.size
        tallies = sampler.tally_terms(np.zeros(n_terms, np.intp)), tally(sampler.n_k[:, None])
        beta = priors.climb(*tallies, self.beta[:1], n_terms, priors.LEARN_STEPS)
        self.beta = beta.repeat(n_terms)

    def add_to(self, sums: Sums, sampler: GridSampler, n_states: int) -> None:
        """Add up n_kv / (n_k + beta_0) and 1 / (n_k + beta_0).

        A count of zero then adds nothing, so a sparse sampler need not visit it.
        """
        if not n_states:
            sums["terms"] = np.zeros((self.beta.size, sampler.n_topics), sampler.term_sum_type)
            sums["scales"] = np.zeros(sampler.n_topics)
        sampler.add_terms(sums["terms"], scale := 1 / (sampler.n_k + self.total()))
        sums["scales"] += scale

    def sum_shapes(self, n_topics: int) -> dict[str, tuple[int, ...]]:
        """Give the shapes of what `add_to` adds up."""
        return {"terms": (self.beta.size, n_topics), "scales": (n_topics,)}

    def topics(self, sums: Sums, n_states: int) -> Floats:
        """Average the states' posterior means of phi, K x V."""
        phi = np.multiply.outer(self.beta, sums["scales"])
        phi += sums["terms"]
        phi /= phi.sum(axis=0)
        return phi.T

    def _log_rising(self, sampler: Any) -> float:
        """Add up lgamma(n_kv + beta_v) - lgamma(beta_v)."""
        distinct, kinds = np.unique(self.beta, return_inverse=True)
        return sampler.tally_terms(kinds).log_rising(distinct)
