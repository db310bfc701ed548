"""With an alpha for each document and a beta for each topic, both kernels match the reference.

The kernels get their arrays from here, with no sampler between. Each block's pi is at its mean
given the other tokens: the weights are linear in pi, so that is the fully collapsed conditional.
"""

from types import SimpleNamespace

import numpy as np
import pytest
from numba import njit

from tmlib.kernels import lists, sparse, sweep
from tmlib.kernels.extra_beta import lay_out
from tmlib.kernels.lanes import consecutive, take
from tmlib.kernels.simd import LANES, WIDTH, padded, padded_table, spread
from tmlib.reference import lda, prior_tables

N_DOCS, N_TERMS, N_TOKENS = 3, 8, 400
BLOCK = np.arange(N_TERMS, dtype=np.uint32) // 2
OPTIONS = pytest.mark.parametrize("options", ["alpha", "beta", "alpha and beta"])


def make_case(options, n_topics, term, size=1):
    """Make a corpus whose first token, of this term, is the one to be resampled."""
    rng = np.random.default_rng(0)
    docs = np.sort(rng.choice(N_DOCS, N_TOKENS, p=[0.03, 0.27, 0.7]))
    words, z = rng.integers(N_TERMS, size=N_TOKENS), rng.integers(n_topics, size=N_TOKENS)
    words[docs == 0], words[0] = N_TERMS - 1, term  # it is alone in its cell
    alpha, beta = size * np.linspace(0.2, 2, n_topics), size * np.linspace(0.1, 1, N_TERMS)
    alpha_dk, beta_kv = np.tile(alpha, (N_DOCS, 1)), np.tile(beta, (n_topics, 1))
    doc_alpha = extra = None
    if "alpha" in options:
        alpha_dk *= rng.uniform(0.1, 3, alpha_dk.shape)
        doc_alpha = padded(alpha_dk)
    if "beta" in options:
        terms = np.array([5, 2, 4])
        amounts = size * rng.uniform(0, 6, (3, n_topics)) * (rng.random((3, n_topics)) < 0.6)
        beta_kv[:, terms] += amounts.T
        extra = lay_out(terms, amounts, np.arange(N_TERMS), BLOCK, LANES)
    n_dk, n_kv = lda.count_tables(z, docs, words, n_topics, N_TERMS)
    n_bk, mass = (table.T.reshape(LANES, 2, -1).sum(axis=1) for table in (n_kv, n_kv + beta_kv))
    mass[BLOCK[term], z[0]] -= 1
    share, block_beta = mass / mass.sum(axis=0), np.float32(np.bincount(BLOCK, beta))
    expected = prior_tables.conditional(0, z, docs, words, alpha_dk, beta_kv)
    return SimpleNamespace(**locals())


def padded_counts(table):
    return padded(table).astype(np.int32)


@njit
def dense_weights(tables, work, lane, token, doc_alpha, extra):
    d, v, _ = token
    sweep.open_blocks(tables, 0, work, extra)
    sweep.recount(tables, None, work, lane, token, -1)
    beta_b = spread(take(tables.block_beta, consecutive(0)))
    sweep.weigh(tables, None, work, (d, d, d, d), (v, v, v, v), beta_b, None, doc_alpha, extra)


@OPTIONS
@pytest.mark.parametrize("term", [0, 2, 3, 4])
@pytest.mark.parametrize(("n_topics", "size"), [(1, 1), (3, 1e-11), (21, 1), (70, 1e7)])
def test_dense_weights(options, n_topics, term, size):
    case = make_case(options, n_topics, term, size)
    counts = map(padded_counts, (case.n_dk, case.n_kv.T, case.n_bk))
    priors = padded(case.alpha[None]), np.float32(case.beta), case.block_beta
    tables = sweep.Tables(*counts, padded(np.log(case.share)), *priors)
    work, lane = sweep.new_work(tables.alpha.size), int(BLOCK[term])
    dense_weights(tables, work, lane, (0, term, case.z[0]), case.doc_alpha, case.extra)
    sums = work.sums.reshape(-1, LANES, WIDTH)[:, lane].astype(float)
    weights = np.diff(sums, axis=0, prepend=0).ravel()
    assert weights[:n_topics] / weights.sum() == pytest.approx(case.expected, abs=2e-6)


def sparse_state(case, is_spread):
    n_topics, block = case.n_topics, int(BLOCK[case.term])
    n_slots = N_TERMS * n_topics + sparse.GROUP
    rows = lists.Lists(
        start=np.arange(N_TERMS, dtype=np.uint32) * n_topics,
        length=np.zeros(N_TERMS, np.uint16),
        topics=np.zeros(n_slots, np.uint16),
        counts=np.zeros(n_slots, np.int32),
        too_long=np.full(N_TERMS, 0 if is_spread else n_topics, np.uint16),
    )
    docs = sparse.Documents(np.searchsorted(case.docs, [0, 1]), *np.uint16([case.words, case.z]))
    lists.fill(rows, docs.words, docs.z, np.zeros(n_topics, np.int32))
    c, n_dk, n_bk, *others = padded_table(7, 2 * sparse.GROUP, np.float32)
    counts = n_dk.view(np.int32), n_bk.view(np.int32)
    f = sparse.Factors(c, *counts, *others, case.block_beta[block], n_topics, block)
    f.n_bk[:n_topics], f.alpha[:n_topics] = case.n_bk[block], case.alpha
    f.share[:n_topics] = sparse.HEADROOM * case.share[block]
    return docs, rows, f


def sparse_draws(case, is_spread, counters):
    """Resample the first token from the same state, once for each counter."""
    docs, rows, f = sparse_state(case, is_spread)
    state = [docs.z, *rows[1:4], *f[:7]]
    before, beta, draws = [part.copy() for part in state], np.float32(case.beta), []
    for counter in counters:
        cell = 2 * f.block, 2 * f.block + 2, np.uint64(counter)
        sparse.resample_cell(docs, rows, beta, *cell, f, case.doc_alpha, case.extra)
        draws.append(docs.z[0])
        for part, copy in zip(state, before, strict=True):
            part[:] = copy
    return np.bincount(draws, minlength=case.n_topics)


@njit
def even_counters(n):
    """Find a counter whose uniform lies close to each of n evenly spaced points."""
    counters, gaps = np.zeros(n, np.int64), np.ones(n)
    for counter in range(200 * n):
        point = np.float64(sparse.uniform(np.uint64(counter))) * n
        gap = abs(point % 1 - 0.5)
        if gap < gaps[int(point)]:
            counters[int(point)], gaps[int(point)] = counter, gap
    return counters


@OPTIONS
@pytest.mark.parametrize("is_spread", [False, True])
@pytest.mark.parametrize("term", [2, 3])
@pytest.mark.parametrize(("n_topics", "size"), [(3, 1e-11), (5, 1), (70, 1), (21, 1e7)])
def test_sparse_weights(options, n_topics, term, size, is_spread):
    """The kernel never holds its weights together, so they are measured with evenly spread draws.

    A topic has a stretch of the unit interval in each of three parts, and each is out by one draw
    at most.
    """
    case, n = make_case(options, n_topics, term, size), 4000
    draws = sparse_draws(case, is_spread, even_counters(n))
    assert draws == pytest.approx(n * case.expected, abs=3.1)
