"""How probable new documents are under given topics."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tmlib import checks
from tmlib.corpus import Corpus, as_corpus
from tmlib.dirichlet import Floats, Integers
from tmlib.evaluate.inputs import in_terms
from tmlib.fold_in import BATCH_COUNTS, FoldIn, fold_in, map_batches, proportions
from tmlib.kernels.left_to_right import filter_documents, shuffle_documents
from tmlib.kernels.simd import LANES, padded_table


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Scores of new documents. Each array has an entry for each document, in order.

    Attributes
    ----------
    log_likelihood : ndarray of shape (D,)
        In nats. It is 0 for an empty document, and minus infinity for one that holds a term to
        which every topic gives probability 0: leaving such tokens out would reward the topics.
    n_scored : ndarray of shape (D,)
        The tokens that were scored, which are all those in the topics' vocabulary.
    n_dropped : ndarray of shape (D,)
        The other tokens. Perplexities can be compared only if the same tokens were dropped.
    """

    log_likelihood: Floats
    n_scored: Integers
    n_dropped: Integers

    @property
    def perplexity(self) -> float:
        """The exponential of minus the log likelihood per scored token. Lower is better."""
        if not self.n_scored.any():
            raise ValueError("There is no perplexity: no document has a token in the vocabulary.")
        return float(np.exp(-self.log_likelihood.sum() / self.n_scored.sum()))

    def __repr__(self) -> str:
        score = f"perplexity {self.perplexity:,.1f}; " if self.n_scored.any() else ""
        tokens = f"{self.n_scored.sum():,} tokens scored, {self.n_dropped.sum():,} dropped"
        return f"<HeldOut: {score}{self.n_scored.size:,} documents, {tokens}>"


def document_completion(
    X: Any,
    topic_word: ArrayLike,
    alpha: ArrayLike,
    *,
    vocabulary: Sequence[str] | None = None,
    n_iter: int = 40,
    random_state: Any = 0,
    n_jobs: int | None = -1,
) -> HeldOut:
    """Split each document in two at random, and predict each half's tokens from the other half.

    So every token is scored once, under proportions that were estimated without it; a document's
    only token is scored under the prior mean. The split is that of `split_documents` and does not
    depend on the topics. A document's score does not depend on the other documents.

    Parameters
    ----------
    X : Corpus or counts of shape (D, V)
        Documents that were not used to fit the topics. Counts may be dense, sparse or a DataFrame.
    topic_word : array-like of shape (K, V)
        The topics. Rows sum to 1.
    alpha : float, or array-like of shape (K,) or (D, K)
        The prior on a document's proportions, for each topic and never as a total.
    vocabulary : sequence of str, optional
        The word for each column of `topic_word`. If X has words too, it is matched by word, and
        other tokens are dropped with a warning. Otherwise it is matched by column.
    n_iter : int
        The sweeps over each half; `tmlib.LDA` describes them, as `transform_iter`.
    random_state : int, Generator or None
        The seed.
    n_jobs : int
        The most threads to use; -1 is one for each core. It never changes the result.

    Returns
    -------
    HeldOut
        Each document's score, and the perplexity of all.

    Examples
    --------
    Topics that spread evenly over four terms have a perplexity of 4. The right ones do better.

    >>> from tmlib import evaluate
    >>> X = [[9, 9, 0, 0], [0, 0, 9, 9]]
    >>> even, right = [[0.25] * 4] * 2, [[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5]]
    >>> evaluate.document_completion(X, even, alpha=0.1)
    <HeldOut: perplexity 4.0; 2 documents, 36 tokens scored, 0 dropped>
    >>> round(evaluate.document_completion(X, right, alpha=0.1).perplexity, 1)
    2.0
    """
    n_iter = checks.whole_number("n_iter", n_iter, 1)
    table = np.asarray(alpha) if np.ndim(alpha) == 2 else None
    shared = alpha if table is None else 1
    corpus, phi, prior, n_dropped = _prepare(X, topic_word, shared, vocabulary)
    if table is not None:
        if table.shape != (shape := (corpus.n_docs, len(phi))):
            raise ValueError(f"An alpha for each document must have the shape {shape}.")
        prior = checks.prior("alpha", table.ravel(), table.size, "count").reshape(shape)
        prior = prior.repeat(2, axis=0)  # for each half
    rng, n_jobs = checks.seed(random_state), checks.threads(n_jobs)
    halves = _split(corpus, rng)
    n_dk = fold_in(halves, phi, prior, n_iter=n_iter, seed=_seed(rng), n_jobs=n_jobs)
    scores = score_halves(halves, proportions(n_dk, prior), phi)
    return HeldOut(scores, corpus.doc_lengths, n_dropped)


def score_halves(halves: Corpus, theta: Floats, phi: Floats) -> Floats:
    """Give each document's log likelihood, with each half under the other's proportions."""
    docs, words = halves.docs, halves.words
    probability, step = np.empty(words.size), BATCH_COUNTS // len(phi)
    for start in range(0, words.size, step):
        part = slice(start, start + step)
        other_half = docs[part] ^ 1  # swaps 2d with 2d + 1
        probability[part] = (theta[other_half] * phi.T[words[part]]).sum(axis=1)
    with np.errstate(divide="ignore"):
        return np.bincount(docs // 2, np.log(probability), len(halves) // 2).astype(float)


def left_to_right(
    X: Any,
    topic_word: ArrayLike,
    alpha: ArrayLike,
    *,
    vocabulary: Sequence[str] | None = None,
    n_particles: int = 32,
    n_moves: int = 8,
    random_state: Any = 0,
    n_jobs: int | None = -1,
) -> HeldOut:
    """Estimate each whole document's probability, by predicting each token from those before it.

    The probability of a document of up to nine tokens is worked out exactly. A longer one gets a
    particle filter with weights, resampling and Gibbs moves, over the tokens in random order.
    Its estimate of the probability is unbiased for any number of particles, unlike that of
    Wallach et al. (2009), whose particles carry no weights. The logarithm is too low on average,
    by an amount that vanishes as `n_particles` grows. The number of draws is linear in a
    document's length, and a document's score does not depend on the other documents.

    Parameters
    ----------
    X : Corpus or counts of shape (D, V)
        Documents that were not used to fit the topics. Counts may be dense, sparse or a DataFrame.
    topic_word : array-like of shape (K, V)
        The topics. Rows sum to 1.
    alpha : float or array-like of shape (K,)
        The prior on a document's proportions, for each topic and never as a total.
    vocabulary : sequence of str, optional
        The word for each column of `topic_word`. If X has words too, it is matched by word, and
        other tokens are dropped with a warning. Otherwise it is matched by column.
    n_particles : int
        The assignments followed side by side, rounded up to a multiple of four.
    n_moves : int
        The earlier tokens that each particle draws again before each new token.
    random_state : int, Generator or None
        The seed.
    n_jobs : int
        The most threads to use; -1 is one for each core. It never changes the result.

    Returns
    -------
    HeldOut
        Each document's score, and the perplexity of all.
    """
    n_groups = -(-checks.whole_number("n_particles", n_particles, 1) // LANES)
    n_moves = checks.whole_number("n_moves", n_moves, 1)
    corpus, phi, prior, n_dropped = _prepare(X, topic_word, alpha, vocabulary)
    rng, n_jobs = checks.seed(random_state), checks.threads(n_jobs)
    order_seed, seed = np.uint64(_seed(rng)), np.uint64(_seed(rng))
    topics = FoldIn(corpus, phi, prior)
    model = topics.fixed.term_row, topics.fixed.phi, topics.fixed.alpha, prior.sum()

    def score_batch(words: Integers, offsets: Integers, _: slice) -> Floats:
        scores, weights = topics.exact(words, offsets)[1], np.empty(n_groups * LANES)
        shuffle_documents(words, offsets, order_seed)
        z = np.empty((n_groups, np.diff(offsets).max(), LANES), np.uint16)
        n_k = padded_table(weights.size, prior.size, np.int32).reshape(n_groups, -1)
        sums = padded_table(LANES, prior.size, np.float32).ravel()
        filter_documents(words, offsets, *model, n_moves, seed, scores, weights, z, n_k, sums)
        return scores

    scales = corpus.to_counts() @ topics.log_scale
    return HeldOut(map_batches(score_batch, corpus, n_jobs) + scales, corpus.doc_lengths, n_dropped)


def split_documents(X: Any, random_state: Any = 0) -> Corpus:
    """Deal each document's tokens at random into two halves, which become rows 2d and 2d + 1.

    The second half gets the odd token. A split depends on the seed and the document's counts alone.

    Parameters
    ----------
    X : Corpus or counts of shape (D, V)
        The documents. Counts may be dense, sparse or a DataFrame.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    Corpus
        The 2D halves.
    """
    return _split(_documents(X), checks.seed(random_state))


def _split(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    seed = np.uint64(_seed(rng))

    def shuffle(words: Integers, offsets: Integers, _: slice) -> Integers:
        shuffle_documents(words, offsets, seed)
        return words

    offsets = np.repeat(corpus.offsets, 2)[:-1]
    offsets[1::2] += corpus.doc_lengths // 2
    terms = corpus.vocabulary if corpus.has_words else corpus.n_terms
    return Corpus(map_batches(shuffle, corpus, n_jobs=1), offsets, terms)


def _prepare(
    X: Any, topic_word: ArrayLike, alpha: ArrayLike, vocabulary: Sequence[str] | None
) -> tuple[Corpus, Floats, Floats, Integers]:
    """Check the arguments. Give the matched corpus, phi, alpha and the tokens dropped."""
    phi, given = checks.distributions("topic_word", topic_word), _documents(X)
    prior = checks.prior(
        "alpha", alpha, checks.whole_number("K", len(phi), 1, checks.MAX_TOPICS), "topic"
    )
    corpus = in_terms(given, phi.shape[1], vocabulary)
    impossible = corpus.words[phi.max(axis=0)[corpus.words] == 0]
    if impossible.size:
        warnings.warn(
            f"Every topic gives probability 0 to {impossible.size:,} of the tokens, such as "
            f"{corpus.vocabulary[impossible[0]]!r}, so the perplexity is infinite. "
            "Smooth the topics.",
            stacklevel=3,
        )
    return corpus, phi, prior, given.doc_lengths - corpus.doc_lengths


def _documents(X: Any) -> Corpus:
    corpus = as_corpus(X)
    if corpus.n_docs == 0:
        raise ValueError("X holds no documents.")
    return corpus


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))
