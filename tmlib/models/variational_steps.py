"""The steps of variational EM for LDA. Each makes a new state, so Ctrl-C cannot spoil one."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammaln, polygamma
from sklearn.preprocessing import normalize
lazy from sklearn.cluster import kmeans_plusplus

from tmlib.checks import LARGEST_PRIOR, SMALLEST_PRIOR
from tmlib.dirichlet import Floats
from tmlib.kernels.threads import ForEach
from tmlib.kernels.variational import LOG_FLOOR, Guess, update_documents

TASK_SIZE = 2**18  # a thread takes about this many entries times topics at a time
POOL = 20  # candidate documents for each starting topic
BACKGROUND = 5  # average documents in each starting topic
LEARN_AFTER = 10  # updates of the topics; until they differ, alpha would grow without limit
NEWTON_STEPS, TOLERANCE = 20, 1e-6


@dataclass(frozen=True)
class Plan:
    """The settings that a fit keeps to. `VariationalLDA` describes them."""

    online: bool
    doc_iter: int
    batch_size: int
    learning_offset: float
    learning_decay: float
    learn_alpha: bool
    learn_beta: bool
    seed: int


@dataclass(frozen=True)
class State:
    """The approximation to the posterior, and the priors."""

    lam: Floats  # V x K: lambda, transposed
    n_dk: Floats  # expected counts, so that gamma is alpha + n_dk
    alpha: Floats
    beta: Floats
    mean_log_theta: Floats  # the average over documents from which alpha is learned
    n_visits: int = 0  # documents visited, which sets the online step size
    bounds: tuple[float, ...] = ()  # one for each sweep


def first_topics(counts: sparse.csr_array, n_topics: int, rng: np.random.Generator) -> Floats:
    """Give each topic a document of its own, on a noisy background that all of them share.

    The documents are chosen to differ, by k-means++ (Arthur and Vassilvitskii, 2007).
    """
    pool = counts[rng.permutation(np.flatnonzero(np.diff(counts.indptr)))[: POOL * n_topics]]
    n_seeds, seed = min(n_topics, pool.shape[0]), int(rng.integers(2**32))
    chosen = kmeans_plusplus(normalize(pool.sqrt()), n_seeds, random_state=seed)[1]
    lam = rng.gamma(100, 0.01, (counts.shape[1], n_topics))  # 1, give or take a tenth
    lam *= 1 + BACKGROUND * pool.mean(axis=0)[:, None]
    lam += pool[np.resize(chosen, n_topics)].T.toarray()
    return lam


def batch_sweep(state: State, counts: sparse.csr_array, plan: Plan, for_each: ForEach) -> State:
    """Update every document, then the priors and the topics. No step can lower the bound."""
    alpha, beta, n_sweeps = state.alpha, state.beta, len(state.bounds)
    log_phi = digamma(state.lam) - digamma(state.lam.sum(axis=0))
    old = state.n_dk if n_sweeps else None
    # Documents fitted closely to poor topics lead to poor optima, so the rounds start few.
    n_rounds = min(2 * (n_sweeps + 1), plan.doc_iter)
    n_dk, n_vk, entropy = e_step(counts, log_phi, alpha, old, n_rounds, for_each)
    mean_log_theta = mean_log(alpha + n_dk)
    if plan.learn_alpha and n_sweeps >= LEARN_AFTER:
        alpha = learn_prior(alpha, mean_log_theta)
    if plan.learn_beta and n_sweeps >= LEARN_AFTER:
        beta = np.repeat(learn_prior(beta[:1], log_phi.mean(), beta.size), beta.size)
    bounds = *state.bounds, bound(n_dk, n_vk, entropy, alpha, beta)
    return State(beta[:, None] + n_vk, n_dk, alpha, beta, mean_log_theta, len(n_dk), bounds)


def online_sweep(
    state: State,
    counts: sparse.csr_array,
    plan: Plan,
    for_each: ForEach,
    total_docs: int | None = None,
) -> State:
    """Update the topics after each batch, visiting the documents in random order.

    With `total_docs`, they are only part of a corpus of that size, and so there is no bound.
    """
    n_docs, alpha, n_visits = counts.shape[0], state.alpha, state.n_visits
    lam, mean_log_theta = state.lam.copy(), state.mean_log_theta
    n_dk, all_n_vk, all_entropy = np.empty((n_docs, alpha.size)), np.zeros(lam.shape), 0.0
    order = np.random.default_rng([plan.seed, n_visits]).permutation(n_docs)
    for rows in np.array_split(order, -(-n_docs // plan.batch_size)):
        batch = counts[rows]
        terms, columns = np.unique(batch.indices, return_inverse=True)  # only these need weights
        batch = sparse.csr_array((batch.data, columns, batch.indptr), (rows.size, terms.size))
        log_phi = digamma(lam[terms]) - digamma(lam.sum(axis=0))
        n_dk[rows], n_vk, entropy = e_step(batch, log_phi, alpha, None, plan.doc_iter, for_each)
        all_n_vk[terms] += n_vk
        all_entropy += entropy

        rho = (plan.learning_offset + n_visits / plan.batch_size) ** -plan.learning_decay
        rho *= rows.size / plan.batch_size  # a short batch takes a short step
        if not total_docs:  # a sweep's steps add up to at least 1, or a small corpus would stall
            rho = max(rho, rows.size / n_docs)
        lam *= 1 - rho
        lam += rho * state.beta[:, None]
        lam[terms] += rho * (total_docs or n_docs) / rows.size * n_vk
        mean_log_theta = (1 - rho) * mean_log_theta + rho * mean_log(alpha + n_dk[rows])
        if plan.learn_alpha and n_visits >= LEARN_AFTER * plan.batch_size:
            alpha = learn_prior(alpha, mean_log_theta)
        n_visits += rows.size
    new = State(lam, n_dk, alpha, state.beta, mean_log_theta, n_visits)
    if total_docs:
        return new
    return replace(new, bounds=(*state.bounds, bound(n_dk, all_n_vk, all_entropy, alpha, new.beta)))


def e_step(
    counts: sparse.csr_array,
    log_phi: Floats,
    alpha: Floats,
    old_n_dk: Floats | None,
    n_rounds: int,
    for_each: ForEach,
) -> tuple[Floats, Floats, float]:
    """Fit the responsibilities, given E log phi. Return their n_dk, n_vk and entropy.

    Threads write to separate documents, and all sums are taken afterwards in one order.
    """
    n_docs, n_topics, offsets = counts.shape[0], alpha.size, counts.indptr.astype(np.int64)
    log_b = np.maximum(log_phi - log_phi.max(axis=1, keepdims=True), LOG_FLOOR)
    b, fits, has_old = np.exp(log_b), np.empty(n_docs), old_n_dk is not None
    n_dk = np.empty((n_docs, n_topics)) if old_n_dk is None else old_n_dk.copy()
    batch = Guess(np.empty(n_dk.shape), n_dk, np.empty(counts.nnz))
    documents = offsets, counts.indices.astype(np.int64), counts.data.astype(float)
    load = (offsets[:-1] + np.arange(n_docs)) * n_topics // TASK_SIZE
    edges = np.append(np.unique(load, return_index=True)[1], n_docs)

    def run(task: int) -> None:
        first, stop = edges[task : task + 2]
        n_entries = offsets[stop] - offsets[first]
        spare = Guess(np.empty(n_topics), np.empty(n_topics), np.empty(n_entries))
        update_documents(first, stop, *documents, b, alpha, n_rounds, has_old, batch, fits, spare)

    for_each(run, edges.size - 1)
    ratios = sparse.csr_array((batch.ratios, counts.indices, counts.indptr), counts.shape)
    n_vk = b * (ratios.T @ batch.a)
    return n_dk, n_vk, fits.sum() - (n_vk * log_b).sum()


def bound(n_dk: Floats, n_vk: Floats, entropy: float, alpha: Floats, beta: Floats) -> float:
    """Give the bound when gamma and lambda are at their best for the responsibilities."""
    total = entropy
    for n, prior in (n_dk, alpha), (n_vk.T, beta):
        total += (gammaln(n + prior) - gammaln(prior)).sum()
        total -= (gammaln(n.sum(axis=1) + prior.sum()) - gammaln(prior.sum())).sum()
    return float(total)


def mean_log(gamma: Floats) -> Floats:
    """Average E log theta over the documents."""
    return digamma(gamma).mean(axis=0) - digamma(gamma.sum(axis=1)).mean()


def learn_prior(prior: Floats, s: Floats, n_tied: int = 1) -> Floats:
    """Maximise the bound by Newton's method. Each value serves `n_tied` components."""

    def objective(a: Floats) -> float:
        return gammaln(n_tied * a.sum()) / n_tied + np.sum(a * s - gammaln(a))

    def is_better(a: Floats) -> bool:
        in_range = a.min() >= SMALLEST_PRIOR and a.max() <= LARGEST_PRIOR
        return bool(in_range and objective(a) >= objective(prior))

    if prior.size * n_tied == 1:  # with one component, the prior has no effect
        return prior
    for _ in range(NEWTON_STEPS):
        total = n_tied * prior.sum()
        g = digamma(total) - digamma(prior) + s
        h, c = polygamma(1, prior), n_tied * polygamma(1, total)
        step = (g + np.sum(g / h) / (1 / c - np.sum(1 / h))) / h
        while not is_better(prior + step) and np.abs(step / prior).max() > TOLERANCE:
            step /= 2
        if not np.abs(step / prior).max() > TOLERANCE:
            break
        prior = prior + step
    return prior
