"""The state of the direct-assignment sampler, whose count tables grow with its topics."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmlib import checks
from tmlib.arrays.limits import MEMORY
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats
from tmlib.kernels.counting import count
from tmlib.kernels.hdp import Slots, draw_tables, new_work, resample_tokens
from tmlib.kernels.histograms import Tally, tally
from tmlib.kernels.simd import SIZE, padded_table
from tmlib.kernels.threads import ForEach
from tmlib.models.sampler import Sampler, Sums
from tmlib.models.term_priors import TermPrior

SHAPE, RATE = 1.0, 0.1  # the Gamma prior of a concentration that is sampled
ROUND_TOKENS = 2**16
BYTES_PER_COUNT = 40  # a count, its sum, and the copies made as topics come and go


def most_topics(corpus: Corpus) -> int:
    """Give the number of topics at which the memory, or a token's 16 bits, would run out."""
    return min(MEMORY // (BYTES_PER_COUNT * (corpus.n_docs + corpus.n_terms)), checks.MAX_TOPICS)


def draw_concentration(
    old: float, n_tables: int, customers: NDArray[np.integer], rng: np.random.Generator
) -> float:
    """Update the concentration of some restaurants, by Escobar and West's auxiliary variables."""
    n = customers[customers > 0]
    shape = SHAPE + n_tables - np.count_nonzero(rng.random(n.size) * (old + n) < n)
    return float(rng.standard_gamma(shape) / (RATE - np.log(rng.beta(old + 1, n)).sum()))


class HDPSampler(Sampler):
    """Teh, Jordan, Beal and Blei's (2006) sampler, starting from `z` with equal weights.

    `sampled` says, for alpha_0 and for gamma, whether it is redrawn in each sweep.
    """

    z: NDArray[np.uint16]  # each token's slot
    slots: Slots

    def __init__(
        self,
        corpus: Corpus,
        z: NDArray[np.integer],
        concentrations: tuple[float, float],
        sampled: tuple[bool, bool],
        term_prior: TermPrior,
        rng: np.random.Generator,
    ) -> None:
        self.corpus, self.docs, self.term_prior, self.rng = corpus, corpus.docs, term_prior, rng
        (self.alpha_0, self.gamma), self.sampled = concentrations, sampled
        self.n_rounds, self.next_token = -(-corpus.n_tokens // ROUND_TOKENS), 0
        self.counter, z = rng.integers(2**64, dtype=np.uint64), z.astype(np.uint16)
        in_use = np.bincount(z) > 0
        if in_use.size > most_topics(corpus):
            raise ValueError(f"Cannot start from {in_use.size:,} topics. {self._limit()}")
        self.alpha_new = self.alpha_0 / (int(in_use.sum()) + 1)
        self._lay_out(
            z, np.where(in_use, self.alpha_new, 0), np.arange(in_use.size, dtype=np.uint64)
        )
        self.history = [self._summary()]

    def state(self) -> dict[str, Any]:
        """Add the slots, and how far the current sweep has come."""
        used = np.s_[: int(self.z.max()) + 1]
        return super().state() | {
            "assignments": self.z,
            "alpha": np.append(self.slots.alpha[used], self.alpha_new),
            "names": self.slots.names[used],
            "sampled": list(self.sampled),
            "learns_beta": self.term_prior.is_learned,
            "counter": int(self.counter),
            "next_token": self.next_token,
            "history": np.array(self.history),
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Undo `state`. The constructor takes the assignments."""
        super().restore(state)
        n_slots, first = int(self.z.max()) + 1, self.next_round * ROUND_TOKENS
        alpha = checks.numbers("alpha", state["alpha"], n_slots + 1, "slot", 0, 1e9)
        if (alpha[:-1] * (self.slots.n_k[:n_slots] == 0)).any():
            raise ValueError("a free slot has a weight")
        self.slots.alpha[:n_slots], self.alpha_new = alpha[:-1], float(alpha[-1])
        self.slots.names[:n_slots], self.counter = state["names"], np.uint64(state["counter"])
        self.next_token = checks.whole_number("next_token", state["next_token"], first, self.z.size)
        self.history = state["history"].reshape(-1, 3).tolist()

    def compile(self) -> None:
        """Compile the kernels, or fetch them from the cache, by running them on nothing."""
        self._resample(self.next_token)
        draw_tables(self.slots, self.counter, np.zeros(0, np.int64))

    def topics(self) -> NDArray[np.intp]:
        """List the slots in use, from the largest topic to the smallest."""
        n_k = self.slots.n_k
        return np.argsort(-n_k, kind="stable")[: np.count_nonzero(n_k)]

    def assignments(self) -> NDArray[np.int32]:
        """Give each token's topic, as a place in `topics`."""
        topics, place = self.topics(), np.zeros(self.slots.n_k.size, np.int32)
        place[topics] = np.arange(topics.size)
        return place[self.z]

    def log_joint(self) -> float:
        """Compute log p(w, z | pi, alpha_0), with theta and phi integrated out."""
        return (
            tally(self.slots.n_dk).log_rising(self.slots.alpha)
            - tally(self.corpus.doc_lengths[:, None]).log_rising(self.alpha_0)
            + self.term_prior.log_prob(self)
        )

    def learn_priors(self) -> None:
        """Move a learned beta towards the likeliest."""
        if self.term_prior.is_learned:
            self.term_prior.learn(self)

    @property
    def n_k(self) -> NDArray[np.int32]:
        """The number of tokens in each slot."""
        return self.slots.n_k

    def tally_terms(self, kind_of_term: NDArray[np.intp]) -> Tally:
        """Tally n_kv for each kind of term."""
        return tally(self.slots.n_vk, kind_of_term)

    def add_to(self, sums: Sums, n_states: int) -> None:
        """Keep sums for the topics now alive, a column each, and add this state to them."""
        topics = self.topics()
        sums |= {"names": self.slots.names[topics]} | {
            name: self._carried(sums, name) + values.take(topics, axis=-1)
            for name, values in self._summands().items()
        }

    def restore_sums(self, sums: Sums) -> Sums:
        """Take sums from a file, whose topics need not be those now alive."""
        (n_topics,) = np.unique(sums["names"]).shape
        for name, values in (self._summands() | {"names": self.slots.names}).items():
            if sums[name].shape != (*values.shape[:-1], n_topics) or n_topics == 0:
                raise ValueError("the sums have the wrong shape")
        return sums

    def mean(self, name: str, sums: Sums, n_states: int) -> Floats:
        """Estimate `alpha_`, `doc_topic_` or `topic_word_`, for the topics now alive."""
        topics, is_newborn = self.topics(), self._carried(sums, "lived") == 0

        def total(name: str) -> Floats:
            """A topic born since the last averaged state enters with its current counts."""
            values = self._carried(sums, name)
            values[..., is_newborn] = self._summands()[name][..., topics[is_newborn]]
            return values

        alpha = np.clip(total("alpha") / n_states, checks.SMALLEST_PRIOR, checks.LARGEST_PRIOR)
        if name == "alpha_":
            return alpha
        if name == "doc_topic_":
            weights = total("docs") / n_states + alpha
        else:
            weights = (total("terms") / total("lived")).T + self.term_prior.beta
        return weights / weights.sum(axis=1, keepdims=True)

    def _summands(self) -> dict[str, NDArray[Any]]:
        n_dk, n_vk, _, alpha, _ = self.slots
        return {"docs": n_dk, "terms": n_vk, "alpha": alpha, "lived": np.ones_like(alpha)}

    def _carried(self, sums: Sums, name: str) -> Floats:
        """Give a sum's columns for the topics now alive; zeros for those born since."""
        topics = self.topics()
        if "names" not in sums:
            return np.zeros(topics.size)
        column = pd.Index(sums["names"]).get_indexer(pd.Index(self.slots.names[topics]))
        values = sums[name].take(column, axis=-1)
        values[..., column < 0] = 0
        return values

    def _run_round(self, for_each: ForEach) -> None:
        stop = min((self.next_round + 1) * ROUND_TOKENS, self.z.size)
        while self._resample(stop) < stop:
            if (n_topics := self.topics().size) >= most_topics(self.corpus):
                raise MemoryError(
                    f"The sampler has reached {n_topics:,} topics. {self._limit()} The model is "
                    "usable as it stands. For fewer topics, fix a larger beta or a smaller gamma."
                )
            self._lay_out(self.z, self.slots.alpha, self.slots.names)

    def _resample(self, stop: int) -> int:
        """Resample tokens until `stop`, or until there is no room for another topic."""
        tokens = self.docs, self.corpus.words, self.z, self.next_token, stop
        room = min(self.slots.n_k.size, most_topics(self.corpus))
        prior = self.alpha_new, self.gamma, self.term_prior.beta, self.term_prior.total()
        self.next_token, self.alpha_new = resample_tokens(
            self.slots, *tokens, room, *prior, self.counter, new_work(self.slots.n_k.size)
        )
        return self.next_token

    def _finish_sweep(self) -> None:
        """Draw the tables, the concentrations and then pi, which gamma's draw integrates out."""
        slots, rng, in_use = self.slots, self.rng, np.flatnonzero(self.slots.n_k)
        m_k = np.zeros(in_use[-1] + 1, np.int64)
        draw_tables(slots, rng.integers(2**64, dtype=np.uint64), m_k)
        if self.sampled[0]:
            self.alpha_0 = draw_concentration(self.alpha_0, m_k.sum(), self.corpus.doc_lengths, rng)
        if self.sampled[1]:
            self.gamma = draw_concentration(self.gamma, in_use.size, m_k.sum(keepdims=True), rng)
        alpha = self.alpha_0 * rng.dirichlet(np.append(m_k[in_use], self.gamma))
        slots.alpha[in_use], self.alpha_new = alpha[:-1], float(alpha[-1])

        if m_k.size > 1.25 * in_use.size + SIZE:  # the kernel weighs free slots too: close the gaps
            topics, z = self.topics(), self.assignments().astype(np.uint16)
            self._lay_out(z, slots.alpha[topics], slots.names[topics])
        self.next_token, self.counter = 0, rng.integers(2**64, dtype=np.uint64)
        self.history.append(self._summary())

    def _lay_out(self, z: NDArray[np.uint16], alpha: Floats, names: NDArray[np.uint64]) -> None:
        """Count the tokens into new tables, with these slots and some free ones."""
        n_slots = (alpha.size * 5 // 4 // SIZE + 1) * SIZE
        n_dk = padded_table(self.corpus.n_docs, n_slots, np.int32)
        n_vk = padded_table(self.corpus.n_terms, n_slots, np.int32)
        count(self.docs, z, n_dk)
        count(self.corpus.words, z, n_vk)
        n_k, free = n_dk.sum(axis=0, dtype=np.int32), (0, n_slots - alpha.size)
        self.z, self.slots = z, Slots(n_dk, n_vk, n_k, np.pad(alpha, free), np.pad(names, free))

    def _summary(self) -> list[float]:
        return [float(np.count_nonzero(self.slots.n_k)), self.alpha_0, self.gamma]

    def _limit(self) -> str:
        return (
            f"With {self.corpus.n_docs:,} documents, {self.corpus.n_terms:,} terms and "
            f"{MEMORY / 1e9:,.1f} GB of memory, the limit is {most_topics(self.corpus):,}."
        )
