"""Infer new documents' topics, with the fitted topics held fixed."""

from collections.abc import Callable
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats, Integers
from tmlib.kernels.draw import HEADROOM
from tmlib.kernels.fold_in import Fixed, State, sample_documents
from tmlib.kernels.partitions import SHORT, sum_partitions
from tmlib.kernels.simd import LANES, WIDTH, padded, padded_table
from tmlib.kernels.threads import thread_team

BATCH_COUNTS = 2**20  # counts held at a time by one thread
BATCH_TOKENS = 2**14
# Under a small alpha a new topic seldom enters a document, so burn-in begins under this mean.
LOOSE_ALPHA = 0.1
BURN_IN = 0.25  # of the sweeps

Summary = Callable[[Floats, NDArray[np.int32]], Floats]


class FoldIn:
    """Topics and a prior, laid out for the terms of a corpus.

    The methods take some of its documents as `words` and `offsets`.
    """

    def __init__(self, corpus: Corpus, topic_word: Floats, alpha: Floats) -> None:
        is_used = np.zeros(corpus.n_terms, bool)
        is_used[corpus.words] = True
        # Each term's row is scaled, so that single precision can hold terms however rare. One that
        # no topic produces has equal weights, and a log scale of minus infinity.
        rows = topic_word.T[is_used]
        if not (np.isfinite(rows.sum()) and rows.min(initial=0) >= 0):
            raise ValueError("The topics must be finite and non-negative.")
        fraction, exponent = np.frexp(rows.max(axis=1))
        rows[fraction == 0] = 1
        phi = padded(np.ldexp(rows, -exponent[:, None], out=rows))
        log_phi = padded_table(len(phi) + 1, alpha.size, np.float32)
        with np.errstate(divide="ignore"):
            np.log(phi, out=log_phi[:-1])
        phi *= HEADROOM
        self.log_scale = np.zeros(corpus.n_terms)
        self.log_scale[is_used] = np.where(fraction > 0, exponent * np.log(2), -np.inf)
        self.log_scale -= np.log(HEADROOM)
        self.alpha = alpha[None, :]
        self.fixed = Fixed(is_used.cumsum() - 1, phi, log_phi, *_priors(self.alpha))

    def under(self, alpha: Floats) -> Self:
        """Give the same topics with a row of alpha for each document that the methods will take."""
        other = copy(self)
        other.alpha, other.fixed = alpha, Fixed(*self.fixed[:3], *_priors(alpha))
        return other

    def exact(self, words: Integers, offsets: Integers) -> tuple[Floats, Floats]:
        """Give short documents' expected counts, and their log probabilities less `log_scale`."""
        lengths, rows = np.diff(offsets), self.fixed.term_row[words]
        counts, evidence = np.zeros((lengths.size, self.alpha.shape[1])), np.ones(lengths.size)
        work = np.empty((3, 2**SHORT))
        sum_partitions(rows, offsets, self.fixed.phi, self.alpha, counts, evidence, work)
        urn_sizes = self.alpha.sum(axis=1, keepdims=True) + np.arange(SHORT)
        urn_sizes = np.where(np.arange(SHORT) < lengths[:, None], urn_sizes, 1)
        return counts, np.log(evidence / urn_sizes.prod(axis=1))

    def sample(
        self,
        words: Integers,
        offsets: Integers,
        chosen: Integers,
        rows: Integers,
        n_iter: int,
        seed: int,
        samples: NDArray[np.int32] | None = None,
    ) -> Floats:
        """Estimate the chosen documents' expected counts, adding token i to row `rows[i]`."""
        width, n_kept = self.fixed.alpha.shape[1], kept_sweeps(n_iter)
        tally = padded_table(rows[-1] + 1, LANES * width, np.float64)
        z = np.empty((np.diff(offsets).max(), LANES), np.uint16)
        n_k, sums = padded_table(2, LANES * width, np.float32)
        group = np.empty(z.shape[::-1], np.uint32), np.empty(LANES, np.int64)
        state = State(z, n_k.view(np.int32), sums, *group)
        # A sweep starts about alpha_0 new groups by itself, so a larger prior needs fewer moves.
        move_every = 1 + (2 * self.alpha.sum(axis=1)).astype(np.int64)
        schedule = n_iter - n_kept, n_kept, move_every, np.uint64(seed)
        sample_documents(words, offsets, chosen, self.fixed, *schedule, rows, tally, samples, state)
        by_topic = sum(tally.reshape(len(tally), -1, LANES, WIDTH).transpose(2, 0, 1, 3))
        return np.reshape(by_topic, (-1, width))[:, : self.alpha.shape[1]] / (n_kept * LANES)


def _priors(alpha: Floats) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Lay out rows of alpha, and the looser ones under which burn-in begins."""
    loose = alpha + np.maximum(0, LOOSE_ALPHA - alpha.mean(axis=1, keepdims=True))
    return padded(alpha), padded(loose)


def fold_in(
    corpus: Corpus,
    topic_word: Floats,
    alpha: Floats,
    summarise: Summary | None = None,
    *,
    n_iter: int,
    seed: int,
    n_jobs: int | None,
) -> Floats:
    """Give each document's expected topic counts: exact for up to SHORT tokens, and else sampled.

    `alpha` is K values, or D x K. With `summarise`, give instead the rows that it makes from a
    batch's expected counts and its sampled ones, documents x samples x topics.
    """
    if corpus.n_docs == 0:
        raise ValueError("X holds no documents.")
    shared = FoldIn(corpus, topic_word, np.atleast_2d(alpha)[0])
    sample_shape = kept_sweeps(n_iter) if summarise else 2, LANES, len(topic_word)

    def infer(words: Integers, offsets: Integers, batch: slice) -> Floats:
        topics = shared if alpha.ndim == 1 else shared.under(alpha[batch])
        lengths, counts = np.diff(offsets), topics.exact(words, offsets)[0]
        samples = np.zeros((lengths.size, *sample_shape), np.int32) if summarise else None
        if (chosen := np.flatnonzero(lengths > (0 if summarise else SHORT))).size:
            docs = np.arange(lengths.size).repeat(lengths)
            sampled = topics.sample(words, offsets, chosen, docs, n_iter, seed, samples)
            long = np.flatnonzero(lengths > SHORT)
            counts[long] = sampled[long]
        if summarise is None or samples is None:
            return counts
        return summarise(counts, samples.reshape(lengths.size, -1, len(topic_word)))

    return map_batches(infer, corpus, n_jobs, int(np.prod(sample_shape)))


def kept_sweeps(n_iter: int) -> int:
    """Count the sweeps after burn-in."""
    return n_iter - int(BURN_IN * n_iter)


def proportions(n_dk: Floats, alpha: Floats) -> Floats:
    """Turn expected counts into the posterior mean of theta."""
    weights = n_dk + alpha
    return weights / weights.sum(axis=1, keepdims=True)


def map_batches(
    function: Callable[[Integers, Integers, slice], NDArray[Any]],
    corpus: Corpus,
    n_jobs: int | None,
    counts_per_doc: int = 1,
) -> NDArray[Any]:
    """Call `function(words, offsets, rows)` on batches of documents in threads, and join them."""
    load = np.arange(corpus.n_docs) * counts_per_doc / BATCH_COUNTS
    load += corpus.offsets[:-1] / BATCH_TOKENS
    edges = np.append(np.unique(load.astype(np.int64), return_index=True)[1], corpus.n_docs)
    results: dict[int, NDArray[Any]] = {}

    def run(batch: int) -> None:
        first, stop = edges[batch : batch + 2]
        results[batch] = function(*_sorted_words(corpus, first, stop), slice(first, stop))

    n_batches = edges.size - 1
    with thread_team(n_jobs, n_batches) as for_each:
        for_each(run, n_batches)
    return np.concatenate([results[batch] for batch in range(n_batches)])


def _sorted_words(corpus: Corpus, first: int, stop: int) -> tuple[Integers, Integers]:
    """Give some documents with their terms ascending, so that word order cannot matter."""
    offsets = corpus.offsets[first : stop + 1]
    doc_keys = np.repeat(np.arange(stop - first) * corpus.n_terms, np.diff(offsets))
    words = np.sort(doc_keys + corpus.words[offsets[0] : offsets[-1]]) - doc_keys
    return words, offsets - offsets[0]
