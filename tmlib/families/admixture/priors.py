"""The admixture model's priors: alpha is sampled, and each locus is a group of terms."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from tmlib import checks
from tmlib.dirichlet import Floats, Integers
from tmlib.models.doc_priors import DocumentPrior
from tmlib.models.grid_sampler import GridSampler
from tmlib.models.sampler import Sums
from tmlib.models.term_groups import TermGroups

ALPHA_MAX = 10.0  # a sampled alpha has a uniform prior up to here
BETA_RANGE = 0.01, 1000.0  # of a learned beta


@dataclass(eq=False)
class AllelePrior(TermGroups):
    """A group of terms for each locus, and one learned beta for them all."""

    def learn(self, sampler: GridSampler) -> None:
        """Find the likeliest beta for all loci together: one locus says too little about it."""
        n_kv, n_kg = sampler.tally_terms(np.zeros_like(self.groups)), self._tally_groups(sampler)
        n_alleles = np.bincount(self.groups)

        def loss(log_beta: float) -> float:
            return n_kg.log_rising(n_alleles * np.exp(log_beta)) - n_kv.log_rising(np.exp(log_beta))

        best = minimize_scalar(loss, bounds=np.log(BETA_RANGE), options={"xatol": 0.01})
        self.beta = np.full_like(self.beta, np.exp(best.x))


@dataclass(eq=False)
class SampledAlpha(DocumentPrior):
    """`moves` says how alpha is sampled: "shared" by all topics, for "each", or "fixed"."""

    moves: str = "shared"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.moves not in ("shared", "each", "fixed"):
            raise ValueError(f"alpha cannot be sampled as {self.moves!r}")

    def draws(self) -> dict[str, Floats]:
        """Give the current alpha."""
        return {"alpha": self.alpha}

    def add_to(self, sums: Sums, sampler: GridSampler, n_states: int) -> None:
        """Add up the posterior mean of theta, since each state has an alpha of its own."""
        theta = sampler.n_dk() + self.alpha
        theta /= sampler.grid.doc_lengths[:, None] + self.alpha.sum()
        sums["doc_topic_"] = sums.get("doc_topic_", 0) + theta

    def sum_shapes(self, n_docs: int) -> dict[str, tuple[int, ...]]:
        """Give the shape of what `add_to` adds up."""
        return {"doc_topic_": (n_docs, self.alpha.size)}

    def proportions(self, sums: Sums, n_states: int, doc_lengths: Integers) -> Floats:
        """Divide the sum."""
        return sums["doc_topic_"] / n_states

    def draw(self, sampler: GridSampler) -> bool:
        """Let log(alpha) take steps of a random walk, with theta integrated out."""
        if self.moves == "fixed":
            return False
        n_dk, n_topics, rng = sampler.tally_docs(), sampler.n_topics, sampler.rng

        def log_p_topics(alpha: Floats) -> float:
            return n_dk.log_rising(alpha) - sampler.lengths.log_rising(alpha.sum())

        # A move names the topics to scale, the free values among them, and roughly how many
        # observations bear on it. Steps may depend on z, which stays fixed while alpha moves.
        n_users = np.bincount(n_dk.kinds, n_dk.frequencies, n_topics)
        n_further = n_users.sum() - sampler.lengths.frequencies.sum()  # past a document's first
        moves = [(slice(None), 1 if self.moves == "shared" else n_topics, n_further)]
        if self.moves == "each":
            moves += [(slice(k, k + 1), 1, n_users[k]) for k in range(n_topics)]

        current = log_p_topics(self.alpha)
        for topics, n_free, evidence in moves:
            jump = 3 / np.sqrt(2 + evidence) * rng.standard_normal()
            proposal = self.alpha.copy()
            proposal[topics] *= np.exp(jump)
            if proposal.min() >= checks.SMALLEST_PRIOR and proposal.max() <= ALPHA_MAX:
                proposed = log_p_topics(proposal)
                log_ratio = proposed - current + n_free * jump  # with Hastings's correction
                if -rng.standard_exponential() < log_ratio:
                    self.alpha, current = proposal, proposed
        return True
