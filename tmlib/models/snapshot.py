"""The state that a run on a cluster leaves behind. It needs neither Dask nor the documents."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib import checks
from tmlib.dirichlet import Floats, Integers
from tmlib.kernels import counting
from tmlib.models.grid_sampler import GridSampler
from tmlib.models.sampler import Sums

OTHER_DOCUMENTS = "These are not the documents that the model was fitted to, in the same order."


class Paused:
    """Stands in for a `GridSampler` and its grid: it answers for one state, but cannot step.

    `state` is the sampler's own, and under "summary" its log joint, its draws and, unless
    averaging has begun, its sums over the terms.
    """

    next_round = 0
    mean, check_sums = GridSampler.mean, GridSampler.check_sums

    def __init__(
        self,
        state: dict[str, Any],
        alpha: Floats,
        beta: Floats,
        doc_lengths: Integers,
        term_counts: Integers,
    ) -> None:
        self._state, self._summary = state, state["summary"]
        self.alpha, self.beta, self.n_topics = alpha, beta, alpha.size
        self.doc_lengths, self.term_counts = doc_lengths, term_counts
        if doc_lengths.dtype != np.int64 or not 0 <= doc_lengths.min() <= doc_lengths.max() < 2**31:
            raise ValueError("the documents' lengths are not counts")
        self._z: Any = checks.assignments(state["assignments"], doc_lengths.sum(), alpha.size)

    @property
    def grid(self) -> "Paused":
        """Itself, since it has the lengths, the terms' counts and the assignments."""
        return self

    def assignments(self) -> NDArray[np.int32]:
        """Give each token's topic, in the corpus's order."""
        return self._z.astype(np.int32)

    def state(self) -> dict[str, Any]:
        """Give what a file must hold."""
        return self._state

    def log_joint(self) -> float:
        """Give the log joint."""
        return self._summary["log_joint"]

    def draws(self) -> dict[str, Floats]:
        """Give the parameters that the chain keeps."""
        return self._summary["draws"]

    def add_to(self, sums: Sums, n_states: int) -> None:
        """Fill empty sums with this state."""
        n_dk = np.zeros((self.doc_lengths.size, self.n_topics), np.uint32)
        counting.add_documents(n_dk, np.append(0, self.doc_lengths.cumsum()), self._z)
        sums |= self._summary["sums"] | {"docs": n_dk}

    def check_documents(self, doc_lengths: Integers, term_counts: Integers) -> None:
        """Refuse documents that the assignments cannot belong to."""
        same_lengths = np.array_equal(doc_lengths, self.doc_lengths)
        if not (same_lengths and np.array_equal(term_counts, self.term_counts)):
            raise ValueError(OTHER_DOCUMENTS)

    def check_rebuilt(self, sampler: GridSampler) -> None:
        """Refuse documents with the right totals but other words, which changes the log joint."""
        if not np.isclose(sampler.log_joint(), self.log_joint(), rtol=1e-10, atol=0):
            raise ValueError(OTHER_DOCUMENTS)
