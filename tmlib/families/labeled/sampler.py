"""A prior that keeps each document to some topics, and a sampler that weighs only those."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats, Integers
from tmlib.kernels.labeled import Allowed, resample_allowed
from tmlib.kernels.layout import Tokens
from tmlib.models.dense import DenseSampler
from tmlib.models.doc_priors import DocumentPrior
from tmlib.models.sampler import Sums


@dataclass(eq=False)
class AllowedTopics(DocumentPrior):
    """Document d may use topic k if `allowed[d, k]`."""

    allowed: NDArray[np.bool_] = field(kw_only=True)

    def attach(self, grid: Any) -> None:
        """List each document's topics, in the kernel's order."""
        allowed, shape = self.allowed, (grid.doc_lengths.size, self.alpha.size)
        if allowed.shape != shape or allowed.dtype != bool or not allowed.any(axis=1).all():
            raise ValueError(f"allowed must be a {shape} table of flags, with one in every row")
        by_row = allowed[grid.doc_of_row]
        offsets = np.append(0, by_row.sum(axis=1).cumsum())
        self.lists = Allowed(by_row.nonzero()[1].astype(np.uint16), offsets)

    def start(self, grid: Any, given: NDArray[Any] | None, rng: np.random.Generator) -> None:
        """Draw each token's first topic among its document's."""
        docs, (topics, offsets) = grid.corpus.docs, self.lists
        if given is None:
            rows = grid.doc_row[docs]
            given = topics[rng.integers(offsets[rows], offsets[rows + 1])]
            _follow_the_labelled(given, grid.corpus, np.diff(offsets)[rows] == self.alpha.size, rng)
        elif not self.allowed[docs, given].all():
            raise ValueError("a token has a topic that its document may not use")
        super().start(grid, given, rng)

    def log_prob(self, sampler: Any) -> float:
        """Compute log p(z), with each document's Dirichlet over its own topics."""
        totals = np.add.reduceat(self.alpha[self.lists.topics], self.lists.offsets[:-1])
        totals = totals[sampler.grid.doc_row]
        normaliser = np.sum(gammaln(sampler.grid.doc_lengths + totals) - gammaln(totals))
        return sampler.tally_docs().log_rising(self.alpha) - float(normaliser)

    def proportions(self, sums: Sums, n_states: int, doc_lengths: Integers) -> Floats:
        """Give a topic that a document may not use a proportion of zero."""
        theta = super().proportions(sums, n_states, doc_lengths)
        theta *= self.allowed
        theta /= theta.sum(axis=1, keepdims=True)
        return theta


class LabeledSampler(DenseSampler):
    """Its kernel's time follows the number of topics that a document may use."""

    doc_prior: AllowedTopics

    def run_kernel(self, tokens: Tokens, *where: Any) -> None:
        """Resample a tile."""
        share, sums = np.empty(self.n_topics), np.empty(self.n_topics)
        resample_allowed(self.tables, self.doc_prior.lists, tokens, *where, share, sums)  # type: ignore[call-arg]


def _follow_the_labelled(
    z: NDArray[np.integer], corpus: Corpus, is_free: NDArray[np.bool_], rng: np.random.Generator
) -> None:
    """Give each token that may take any topic that of a random labelled token of its term.

    From a uniform start such tokens can outvote the labels, and trap topics under the wrong names.
    """
    if not is_free.any():
        return
    words, leaders = corpus.words, np.flatnonzero(~is_free)
    leaders = leaders[np.argsort(words[leaders], kind="stable")]
    offsets = np.searchsorted(words[leaders], np.arange(corpus.n_terms + 1))
    followers = is_free & (np.diff(offsets) > 0)[words]
    z[followers] = z[
        leaders[rng.integers(offsets[words[followers]], offsets[words[followers] + 1])]
    ]
