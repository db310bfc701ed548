"""The state that a run on a cluster leaves behind. It needs neither Dask nor the documents."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib import checks
from tmlib.dirichlet import Floats, Integers
from tmlib.kernels import counting
from tmlib.models.doc_priors import DocumentPrior
from tmlib.models.sampler import State, Sums
from tmlib.models.term_priors import TermPrior

OTHER_DOCUMENTS = "These are not the documents that the model was fitted to, in the same order."


class Snapshot(State):
    """A grid sampler's saved state, from which a new sampler is built to go on.

    Under "summary" it has what only the documents could give: the log joint, the draws and, unless
    averaging has begun, the sums over the terms.
    """

    def __init__(self, state: dict[str, Any], doc_lengths: Integers) -> None:
        self._state, self._summary, self.doc_lengths = state, state["summary"], doc_lengths
        self.doc_prior = DocumentPrior.from_state(state["doc_prior"])
        self.term_prior = TermPrior.from_state(state["term_prior"])
        self.n_topics = self.doc_prior.alpha.size
        if doc_lengths.dtype != np.int64 or not 0 <= doc_lengths.min() <= doc_lengths.max() < 2**31:
            raise ValueError("the documents' lengths are not counts")
        self._z: Any = checks.assignments(state["assignments"], doc_lengths.sum(), self.n_topics)

    def state(self) -> dict[str, Any]:
        """Give what a file must hold."""
        return self._state

    def assignments(self) -> NDArray[np.int32]:
        """Give each token's topic, in the corpus's order."""
        return self._z.astype(np.int32)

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

    def sum_shapes(self) -> dict[str, tuple[int, ...]]:
        """Ask the priors."""
        n_docs = self.doc_lengths.size
        return self.doc_prior.sum_shapes(n_docs) | self.term_prior.sum_shapes(self.n_topics)

    def mean(self, name: str, sums: Sums, n_states: int) -> Floats:
        """Estimate theta (`doc_topic_`) or phi (`topic_word_`)."""
        if name == "doc_topic_":
            return self.doc_prior.proportions(sums, n_states, self.doc_lengths)
        return self.term_prior.topics(sums, n_states)


def check_rebuilt(sampler: State, before: State) -> None:
    """Refuse documents with the right totals but other words, which changes the log joint."""
    if not np.isclose(sampler.log_joint(), before.log_joint(), rtol=1e-10, atol=0):
        raise ValueError(OTHER_DOCUMENTS)
