"""LDA's sampler, with each document kept to some of the topics."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats
from tmlib.kernels.labeled import Allowed, resample_allowed
from tmlib.models.dense import DenseSampler
from tmlib.models.grid import Grid
from tmlib.models.sampler import Sums


class LabeledSampler(DenseSampler):
    """Document d may use topic k if `allowed[d, k]`. Without `start`, it draws among those."""

    def __init__(
        self,
        grid: Grid,
        alpha: Floats,
        beta: Floats,
        rng: np.random.Generator,
        start: NDArray[np.integer] | None = None,
        *,
        allowed: NDArray[np.bool_],
    ) -> None:
        shape, docs = (grid.doc_lengths.size, alpha.size), grid.corpus.docs
        if allowed.shape != shape or allowed.dtype != bool or not allowed.any(axis=1).all():
            raise ValueError(f"allowed must be a {shape} table of flags, with one in every row")
        by_row = allowed[np.argsort(grid.doc_row)]
        offsets = np.append(0, by_row.sum(axis=1).cumsum())
        self.allowed, self.lists = allowed, Allowed(by_row.nonzero()[1].astype(np.uint16), offsets)
        if start is None:
            rows = grid.doc_row[docs]
            start = self.lists.topics[rng.integers(offsets[rows], offsets[rows + 1])]
            _follow_the_labelled(start, grid.corpus, np.diff(offsets)[rows] == alpha.size, rng)
        elif not allowed[docs, start].all():
            raise ValueError("a token has a topic that its document may not use")
        super().__init__(grid, alpha, beta, rng, start)

    def state(self) -> dict[str, Any]:
        """Add the allowed topics."""
        return super().state() | {"allowed": self.allowed}

    @classmethod
    def from_state(cls, state: dict[str, Any], *lda: Any, **data: Any) -> Self:
        """Undo `state`."""
        return super().from_state(state, *lda, allowed=state["allowed"])

    def mean(self, name: str, sums: Sums, n_states: int) -> Floats:
        """Give a topic that a document may not use a proportion of zero."""
        mean = super().mean(name, sums, n_states)
        if name == "doc_topic_":
            mean *= self.allowed
            mean /= mean.sum(axis=1, keepdims=True)
        return mean

    def _log_p_topics(self) -> float:
        totals = np.add.reduceat(self.alpha[self.lists.topics], self.lists.offsets[:-1])
        totals = totals[self.grid.doc_row]  # of alpha, over each document's own topics
        normaliser = np.sum(gammaln(self.grid.doc_lengths + totals) - gammaln(totals))
        return self.tally_docs().log_rising(self.alpha) - float(normaliser)

    def _resample(self, bounds: NDArray[np.uint32], first_block: int) -> None:
        state = self.tables, self.lists, self.grid.tokens
        share, sums = np.empty(self.n_topics), np.empty(self.n_topics)
        resample_allowed(*state, bounds, first_block, self.counter, share, sums)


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
