"""The production sampler's visits match the enumerated posterior, and planted bugs' do not."""

import inspect

import numpy as np
import pytest

from tmlib import LDA, Corpus, dirichlet, synthetic
from tmlib.diagnostics import align_topics, topic_distances
from tmlib.kernels import sweep
from tmlib.models import base, dense, sparse
from tmlib.reference import lda
from tmlib.reference.exact import enumerate_posterior

pytestmark = pytest.mark.slow

SIX_DOCUMENTS = Corpus([0, 1, 1, 5, 2, 3, 4, 0], [0, 2, 4, 5, 6, 7, 8], 6)
REPEATS = Corpus([0, 0, 1, 1, 2], [0, 3, 3, 5], 4)
TWO_TOKENS = Corpus([0, 1], [0, 2], 2)
ALPHA, BETA = np.array([0.5, 0.9]), np.array([0.3, 0.5, 0.2, 0.7, 0.4, 0.6])


@pytest.fixture(params=["dense", "sparse"])
def either_kernel(request, monkeypatch):
    monkeypatch.setattr(base, "MANY_TOPICS", 1 if request.param == "sparse" else np.inf)


def model_and_posterior(corpus, alpha, beta, **settings):
    _, posterior = enumerate_posterior(
        lambda z: lda.log_joint(z, corpus.docs, corpus.words, alpha, beta),
        corpus.n_tokens,
        alpha.size,
    )
    model = LDA(alpha.size, alpha=alpha, beta=beta, n_iter=20, random_state=0)
    return model.set_params(**{"n_jobs": 1} | settings).fit(corpus), posterior


@pytest.mark.parametrize(("n_blocks", "n_jobs"), [(1, 1), (2, 1), (4, 1), (6, 2), (9, 3)])
@pytest.mark.usefixtures("either_kernel")
def test_visits_on_several_grids_and_threads(visits_p_value, n_blocks, n_jobs):
    pair = model_and_posterior(SIX_DOCUMENTS, ALPHA, BETA, n_blocks=n_blocks, n_jobs=n_jobs)
    assert visits_p_value(*pair) > 1e-3


def test_that_corpus_gives_two_threads_work_at_once():
    grid = LDA(2, n_iter=0, n_blocks=6).fit(SIX_DOCUMENTS)._chain.sampler.grid
    sizes = [[np.ptp(grid.tile_bounds(round_, tile)) for tile in (0, 1)] for round_ in (0, 1)]
    assert np.all(sizes, axis=1).any()


@pytest.mark.parametrize("n_blocks", [1, 5])
@pytest.mark.usefixtures("either_kernel")
def test_visits_with_repeats_an_empty_document_and_an_unused_term(visits_p_value, n_blocks):
    alpha = np.array([0.6, 1.1, 0.3])
    assert visits_p_value(*model_and_posterior(REPEATS, alpha, BETA[:4], n_blocks=n_blocks)) > 1e-3


@pytest.mark.parametrize(("longest", "n_blocks"), [(0, 1), (1, 6)])
def test_visits_with_lists_that_are_spread(visits_p_value, monkeypatch, longest, n_blocks):
    """With a longest length of 1, a list is spread in some rounds and not in others."""
    monkeypatch.setattr(base, "MANY_TOPICS", 1)
    monkeypatch.setattr(sparse, "too_long", lambda n, K, _: np.uint16(np.where(n < K, K, longest)))
    pair = model_and_posterior(SIX_DOCUMENTS, ALPHA, BETA, n_blocks=n_blocks)
    assert visits_p_value(*pair) > 1e-3


@pytest.mark.parametrize("n_topics", [4, 5, 17, 40])
@pytest.mark.usefixtures("either_kernel")
def test_visits_with_topics_in_several_rows(visits_p_value, n_topics):
    alpha = np.linspace(0.02, 0.4, n_topics)
    assert visits_p_value(*model_and_posterior(TWO_TOKENS, alpha, BETA[:2], n_blocks=2)) > 1e-3


@pytest.mark.parametrize("prior", [1e-12, 1e8])
@pytest.mark.parametrize("n_blocks", [1, 5])
@pytest.mark.usefixtures("either_kernel")
def test_visits_with_extreme_priors(visits_p_value, prior, n_blocks):
    # With one token a document, alpha matters only through its ratios, however small it is.
    corpus = Corpus([0, 1, 2, 2], [0, 1, 2, 3, 4], 3)
    alpha = prior * np.array([1, 2, 3] if prior < 1 else [1, 0.5, 0.3])
    beta = np.full(3, max(prior, 0.5))
    assert visits_p_value(*model_and_posterior(corpus, alpha, beta, n_blocks=n_blocks)) > 1e-3


@pytest.mark.usefixtures("either_kernel")
def test_a_tiny_beta_keeps_each_topic_to_one_term():
    corpus = Corpus([0, 0, 1, 1, 2], [0, 2, 5], 3)
    model = LDA(20, alpha=1, beta=1e-12, n_iter=100, n_blocks=3, random_state=0).fit(corpus)
    for _ in range(200):
        z = model.resume(1).assignments_
        assert len(set(zip(z, corpus.words, strict=True))) == len(set(z))


@pytest.mark.usefixtures("either_kernel")
def test_beta_in_place_of_its_sum_is_caught(visits_p_value):
    model, posterior = model_and_posterior(SIX_DOCUMENTS, ALPHA, BETA, n_blocks=1)
    wrong = model._chain.sampler
    wrong.block_beta[:] = BETA.mean()
    if isinstance(wrong, dense.DenseSampler):
        wrong.tables.block_beta[:] = BETA.mean()
    assert visits_p_value(model, posterior) < 1e-6


@pytest.mark.usefixtures("either_kernel")
def test_shares_set_to_their_mean_are_caught(visits_p_value, monkeypatch):
    monkeypatch.setattr(dirichlet, "sample_log", lambda alpha, _: np.log(dirichlet.mean(alpha)))
    assert visits_p_value(*model_and_posterior(SIX_DOCUMENTS, ALPHA, BETA, n_blocks=8)) < 1e-6


def test_a_token_left_in_the_counts_is_caught(visits_p_value, monkeypatch):
    source = inspect.getsource(sweep).replace("@kernel", "@njit")
    removed, late = "tables.n_dk[d, k] += change", "tokens.z[i[lane]] = new[lane]"
    assert source.count(removed) == source.count(late) == 1
    # Take the token out of its document's counts only once its new topic is drawn.
    source = source.replace(removed, "tables.n_dk[d, k] += change > 0")
    source = source.replace(late, f"{late}; tables.n_dk[d[lane], old[lane]] -= 1")
    module = {"__name__": "planted"}
    exec(f"from numba import njit\n{source}", module)
    monkeypatch.setattr(dense, "resample_tile", module["resample_tile"])
    assert visits_p_value(*model_and_posterior(SIX_DOCUMENTS, ALPHA, BETA, n_blocks=4)) < 1e-6


@pytest.mark.usefixtures("either_kernel")
def test_averages_approach_the_exact_posterior_means():
    model, posterior = model_and_posterior(SIX_DOCUMENTS, ALPHA, BETA, n_blocks=4, thin=1)
    states, _ = enumerate_posterior(lambda z: 0, 8, 2)
    tables = (lda.count_tables(z, SIX_DOCUMENTS.docs, SIX_DOCUMENTS.words, 2, 6) for z in states)
    thetas, phis = zip(*(lda.estimates(*pair, ALPHA, BETA) for pair in tables), strict=True)
    model.resume(20_000)
    assert model.doc_topic_ == pytest.approx(np.average(thetas, 0, posterior), abs=0.01)
    assert model.topic_word_ == pytest.approx(np.average(phis, 0, posterior), abs=0.01)


@pytest.mark.parametrize("n_blocks", [1, "auto", 8])
@pytest.mark.usefixtures("either_kernel")
def test_most_chains_recover_the_bars(n_blocks):
    bars, worst = synthetic.bars(n_docs=500), []
    for seed in range(5):
        model = LDA(10, alpha=1, beta=0.1, n_iter=400, n_blocks=n_blocks, random_state=seed)
        found = model.fit(bars.corpus).topic_word_
        matched = found[align_topics(bars.topic_word, found)]
        worst.append(topic_distances(bars.topic_word, matched).diagonal().max())
    assert np.median(worst) < 0.1  # two bars are at least 0.8 apart


def test_transform_approaches_the_exact_posterior_mean():
    alpha = np.linspace(0.05, 0.5, 18)
    model = LDA(18, alpha=alpha, beta=0.1, n_iter=20, transform_iter=40_000, random_state=0)
    phi, words = model.fit(synthetic.bars(100).corpus).topic_word_, np.array([3, 3, 11])

    def log_joint(z):
        return np.log(phi[z, words]).sum() + lda.log_p_topics(np.bincount(z, minlength=18), alpha)

    states, posterior = enumerate_posterior(log_joint, 3, 18)
    exact = (posterior @ np.eye(18)[states].sum(axis=1) + alpha) / (3 + alpha.sum())
    assert model.transform(Corpus(words, [0, 3], 25))[0] == pytest.approx(exact, abs=0.002)


@pytest.mark.parametrize("alpha", [1e-3, 1e-9])
def test_transform_leaves_the_topic_of_the_first_token(alpha):
    """Each word is in two bars, so the first token alone chooses wrongly half of the time."""
    bars = synthetic.bars(200, alpha=1e-3)
    model = LDA(10, alpha=alpha, beta=0.01, n_iter=0, random_state=0)
    model.fit(bars.corpus, assignments=bars.assignments)
    found = model.transform(np.rint(100 * bars.topic_word).astype(int))
    assert found.diagonal().min() > 0.99
