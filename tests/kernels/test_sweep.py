"""The kernel's weights equal the reference's."""

import numpy as np
import pytest
from numba import njit
from scipy.special import softmax

from tmlib import LDA, SLDA, Corpus
from tmlib.kernels.lanes import consecutive, take
from tmlib.kernels.simd import LANES, WIDTH, spread
from tmlib.kernels.sweep import new_work, open_blocks, recount, weigh
from tmlib.reference import lda, slda


@njit
def weigh_one(tables, responses, work, block, token):
    first, lane, (d, v, _) = block - block % LANES, block % LANES, token
    open_blocks(tables, first, work)
    recount(tables, responses, work, lane, token, -1)
    beta_b = spread(take(tables.block_beta, consecutive(first)))
    weigh(tables, responses, work, (d, d, d, d), (v, v, v, v), beta_b)
    recount(tables, responses, work, lane, token, 1)


def kernel_conditional(model, corpus, i):
    """Give token i's probabilities, with pi at its mean given the other tokens.

    The weights are linear in pi, so that is the fully collapsed conditional.
    """
    sampler, n_topics = model._chain.sampler, model.n_topics
    grid, v = sampler.grid, corpus.words[i]
    token = grid.doc_row[corpus.docs[i]], grid.term_row[v], model.assignments_[i]
    block = int(grid.term_block[v])
    used = np.s_[: sampler.block_beta.size, :n_topics]
    mass = sampler.tables.n_bk[used] + sampler.block_beta[:, None]
    mass[block, token[2]] -= 1
    sampler.tables.log_share[used] = np.log(mass / mass.sum(axis=0))
    work = new_work(sampler.tables.alpha.size)
    weigh_one(sampler.tables, sampler.responses, work, block, token)
    sums = work.sums.reshape(-1, LANES, WIDTH)[:, block % LANES].astype(float)
    weights = np.diff(sums, axis=0, prepend=0).ravel()
    assert not weights[n_topics:].any()
    return weights[:n_topics] / weights.sum()


@pytest.fixture
def corpus():
    return Corpus.from_counts(np.random.default_rng(0).poisson(0.8, (9, 11)))


@pytest.mark.parametrize("n_blocks", [1, 3, 8])
@pytest.mark.parametrize("n_topics", [1, 3, 4, 21])
@pytest.mark.parametrize("size", [1e-11, 1, 1e7])
def test_lda_weights(corpus, n_blocks, n_topics, size):
    alpha, beta = size * np.linspace(0.2, 2, n_topics), size * np.linspace(0.1, 1, 11)
    model = LDA(n_topics, alpha=alpha, beta=beta, n_iter=0, n_blocks=n_blocks, random_state=0)
    z = model.fit(corpus).assignments_
    for i in range(corpus.n_tokens):
        expected = lda.conditional(i, z, corpus.docs, corpus.words, alpha, beta)
        assert kernel_conditional(model, corpus, i) == pytest.approx(expected, abs=2e-6)


def assert_slda_weights(model, corpus, y, tolerance):
    """Given z the responses are independent, so each multiplies LDA's weights by its own factor."""
    z, sampler = model.assignments_, model._chain.sampler
    alpha, beta = sampler.doc_prior.alpha, sampler.term_prior.beta
    n_dk, _ = lda.count_tables(z, corpus.docs, corpus.words, alpha.size, beta.size)
    for i, d in enumerate(corpus.docs):
        others = n_dk[d] - np.eye(alpha.size)[z[i]]
        log_weights = np.log(lda.conditional(i, z, corpus.docs, corpus.words, alpha, beta))
        for response, eta, noise_var in zip(y[d], *sampler.draws().values(), strict=True):
            log_weights += slda.log_response_factor(response, others, eta, noise_var)
        expected = softmax(log_weights)
        assert kernel_conditional(model, corpus, i) == pytest.approx(expected, abs=tolerance)


@pytest.fixture
def ragged():
    """A corpus that ends with an empty document and three of one token."""
    counts = np.random.default_rng(0).poisson(0.8, (6, 11))
    return Corpus.from_counts(np.vstack([counts, np.zeros(11, int), np.eye(3, 11, dtype=int)]))


@pytest.mark.parametrize("n_blocks", [1, 8])
@pytest.mark.parametrize("n_topics", [1, 3, 21])
@pytest.mark.parametrize("n_responses", [1, 3])
@pytest.mark.parametrize("noise_var", ["auto", 0.3])
def test_slda_weights_with_missing_responses(ragged, n_blocks, n_topics, n_responses, noise_var):
    # The offset would swamp single precision, but not the reference's double.
    y = np.random.default_rng(1).normal(1e4, 2, (10, n_responses))
    y[1], y[2:4, 0], y[7, -1] = np.nan, np.nan, np.nan
    model = SLDA(n_topics, coef_prior_var=4, noise_var=noise_var, n_iter=5, burn_in=5)
    model.set_params(n_blocks=n_blocks, random_state=0).fit(ragged, y)
    assert_slda_weights(model, ragged, y, 1e-5)


@pytest.mark.parametrize("n_topics", [3, 21])
@pytest.mark.parametrize("coef_prior_var", [1e-8, 1e-2, 1e4])
def test_slda_weights_with_huge_residuals(ragged, n_topics, coef_prior_var):
    # Responses lie hundreds of standard deviations apart, so a plain exponential would overflow.
    y = np.random.default_rng(1).normal(0, 300, (10, 2))
    model = SLDA(n_topics, coef_prior_var=coef_prior_var, noise_var=1, n_iter=0, random_state=0)
    assert_slda_weights(model.fit(ragged, y), ragged, y, 1e-3)
