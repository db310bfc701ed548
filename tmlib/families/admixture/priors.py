"""The admixture model's sampler: LDA's with groups, and a Metropolis move for alpha."""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar

from tmlib import checks
from tmlib.dirichlet import Floats
from tmlib.models.term_groups import GroupedSampler

ALPHA_MAX = 10.0  # a sampled alpha has a uniform prior up to here
BETA_RANGE = 0.01, 1000.0  # of a learned beta


class AdmixtureSampler(GroupedSampler):
    """`alpha_moves` says how alpha is sampled: "shared" by all topics, for "each", or "fixed"."""

    def __init__(self, *lda: Any, groups: Any, alpha_moves: str) -> None:
        super().__init__(*lda, groups=groups)
        if alpha_moves not in ("shared", "each", "fixed"):
            raise ValueError(f"alpha cannot be sampled as {alpha_moves!r}")
        self.alpha_moves = alpha_moves

    @classmethod
    def from_state(cls, state: dict[str, Any], *lda: Any, **data: Any) -> Self:
        """Undo `state`, given the arguments of LDA's sampler."""
        sampler = super().from_state(state, *lda, alpha_moves=state["alpha_moves"])
        alpha = checks.prior("alpha", state["alpha"], sampler.n_topics, "population")
        sampler.set_priors(alpha, sampler.beta)
        return sampler

    def state(self) -> dict[str, Any]:
        """Add the current alpha."""
        return super().state() | {"alpha": self.alpha, "alpha_moves": self.alpha_moves}

    def draws(self) -> dict[str, Floats]:
        """Give the current alpha."""
        return {"alpha": self.alpha}

    def _learn_beta(self) -> Floats:
        """Find the likeliest beta for all loci together: one locus says too little about it."""
        n_kv, n_kg = self.tally_terms(self._beta_kind), self._tally_groups()
        n_alleles = np.bincount(self.groups)

        def loss(log_beta: float) -> float:
            return n_kg.log_rising(n_alleles * np.exp(log_beta)) - n_kv.log_rising(np.exp(log_beta))

        best = minimize_scalar(loss, bounds=np.log(BETA_RANGE), options={"xatol": 0.01})
        return np.full_like(self.beta, np.exp(best.x))

    def _finish_sweep(self) -> None:
        """Let log(alpha) take steps of a random walk, with theta integrated out."""
        if self.alpha_moves == "fixed":
            return
        n_dk, n_topics = self.tally_docs(), self.n_topics

        def log_p_topics(alpha: Floats) -> float:
            return n_dk.log_rising(alpha) - self._lengths.log_rising(alpha.sum())

        # A move names the topics to scale, the free values among them, and roughly how many
        # observations bear on it. Steps may depend on z, which stays fixed while alpha moves.
        n_users = np.bincount(n_dk.kinds, n_dk.frequencies, n_topics)
        n_further = n_users.sum() - self._lengths.frequencies.sum()  # beyond each document's first
        moves = [(slice(None), 1 if self.alpha_moves == "shared" else n_topics, n_further)]
        if self.alpha_moves == "each":
            moves += [(slice(k, k + 1), 1, n_users[k]) for k in range(n_topics)]

        current = log_p_topics(self.alpha)
        for topics, n_free, evidence in moves:
            jump = 3 / np.sqrt(2 + evidence) * self.rng.standard_normal()
            proposal = self.alpha.copy()
            proposal[topics] *= np.exp(jump)
            if proposal.min() >= checks.SMALLEST_PRIOR and proposal.max() <= ALPHA_MAX:
                proposed = log_p_topics(proposal)
                log_ratio = proposed - current + n_free * jump  # with Hastings's correction
                if -self.rng.standard_exponential() < log_ratio:
                    self.alpha, current = proposal, proposed
        self.tables.alpha[0, :n_topics] = self.alpha
