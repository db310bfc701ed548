"""Labeled LDA's production path against enumeration and known truth, and with planted bugs."""

import inspect

import numpy as np
import pytest
from scipy.stats import chisquare

from tmlib import Corpus, LabeledLDA, dirichlet, synthetic
from tmlib.diagnostics import topic_distances
from tmlib.families.labeled import sampler as labeled_sampler
from tmlib.kernels import labeled as kernels
from tmlib.reference import labeled, lda
from tmlib.reference.exact import count_visits, enumerate_posterior

pytestmark = pytest.mark.slow

# Two labels and a background topic. Documents have one, two and three topics, and one is empty.
CORPUS = Corpus([0, 0, 1, 5, 2, 3, 1], [0, 2, 4, 4, 5, 6, 7], 6)
LABELS = [["a"], ["b"], ["a"], None, [], ["a", "b"]]
ALLOWED = np.array([[1, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1], [0, 0, 1], [1, 1, 1]], bool)
ALPHA, BETA = np.array([0.5, 0.9, 0.3]), np.array([0.3, 0.5, 0.2, 0.7, 0.4, 0.6])
MODEL = CORPUS.docs, CORPUS.words, ALLOWED, ALPHA, BETA
STATES, POSTERIOR = enumerate_posterior(lambda z: labeled.log_joint(z, *MODEL), 7, 3)


def fit(**settings):
    settings = {"n_iter": 20, "n_blocks": 4, "n_jobs": 1, "random_state": 0} | settings
    settings |= {"trace_every": 10**6, "progress": False}
    return LabeledLDA(n_background=1, alpha=ALPHA, beta=BETA, **settings).fit(CORPUS, LABELS)


def p_value(model, n_samples=2500):
    visits = count_visits([model.resume(3).assignments_ for _ in range(n_samples)], 3)
    assert not visits[POSTERIOR == 0].any()
    order = np.argsort(POSTERIOR)  # rare states are pooled
    bins = np.unique((n_samples * POSTERIOR[order]).cumsum() // 10, return_inverse=True)[1]
    return chisquare(*(np.bincount(bins, x[order]) for x in (visits, n_samples * POSTERIOR))).pvalue


@pytest.mark.parametrize(("n_blocks", "n_jobs"), [(1, 1), (4, 1), (6, 2)])
def test_visits_on_several_grids_and_threads(n_blocks, n_jobs):
    assert p_value(fit(n_blocks=n_blocks, n_jobs=n_jobs, thin=10**6)) > 1e-3


def test_the_kernels_weights_are_the_references():
    sampler = fit(n_blocks=1)._sampler
    state, sums = (sampler.tables, sampler.doc_prior.lists, sampler.grid.tokens), np.empty(3)
    for counter, i in enumerate([0, 1, 2, 3, 4, 6] * 5):
        expected = labeled.conditional(i, sampler.grid.assignments(), *MODEL)
        only_i = np.array([i] + 16 * [i + 1], np.uint32)
        kernels.resample_allowed(*state, only_i, 0, np.uint64(99 * counter), np.empty(3), sums)
        weights = np.diff(sums[: np.count_nonzero(expected)], prepend=0)
        assert weights / weights.sum() == pytest.approx(expected[expected > 0], rel=1e-6)


def test_the_trace_is_the_references_log_joint():
    model = fit(n_blocks=6)
    assert model.log_joint_[20] == pytest.approx(labeled.log_joint(model.assignments_, *MODEL))


def test_beta_in_place_of_its_sum_is_caught():
    model = fit(n_blocks=1)
    model._sampler.block_beta[:] = model._sampler.tables.block_beta[:] = BETA.mean()
    assert p_value(model, 1000) < 1e-6


def test_shares_set_to_their_mean_are_caught(monkeypatch):
    monkeypatch.setattr(dirichlet, "sample_log", lambda alpha, _: np.log(dirichlet.mean(alpha)))
    assert p_value(fit()) < 1e-6


def test_a_token_left_in_the_counts_is_caught(monkeypatch):
    source, removed = inspect.getsource(kernels), "n_dk[d, k] - own"
    assert source.count(removed) == 1
    module = {"__name__": "planted"}
    source = source.replace("@kernel", "@njit").replace(removed, "n_dk[d, k]")
    exec(f"from numba import njit\n{source}", module)
    monkeypatch.setattr(labeled_sampler, "resample_allowed", module["resample_allowed"])
    assert p_value(fit(), 6000) < 1e-6


def test_averages_and_credit_approach_the_exact_posterior_means():
    model, credit = (
        fit(n_iter=8000, burn_in=20, thin=1),
        np.tensordot(POSTERIOR, np.eye(3)[STATES], 1),
    )
    weights = ALLOWED * ALPHA + np.eye(6)[CORPUS.docs].T @ credit
    assert model.doc_topic_ == pytest.approx(weights / weights.sum(1, keepdims=True), abs=0.02)
    assert model.credit(n_iter=8000).to_numpy() == pytest.approx(credit, abs=0.025)


@pytest.mark.parametrize(("labels", "own"), [(["b"], [1, 2]), (None, [0, 1, 2])])
def test_a_new_documents_credit_approaches_the_exact_posterior(labels, own):
    model, words = fit(), np.array([5, 0, 5, 2])
    phi, n = model.topic_word_[own], len(own)

    def log_joint(z):
        return np.log(phi[z, words]).sum() + lda.log_p_topics(np.bincount(z, None, n), ALPHA[own])

    states, posterior = enumerate_posterior(log_joint, 4, n)
    expected = np.tensordot(posterior, np.eye(3)[own][states], 1)
    found = model.credit(Corpus(words, [0, 4], 6), [labels], n_iter=100_000)
    assert found.to_numpy() == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("n_background", [0, 1])
def test_topics_are_recovered_in_order_though_no_label_appears_alone(n_background):
    truth = synthetic.labeled_lda(400, 6, 300, labels_per_doc=(2, 3), n_background=n_background)
    labels = truth.label_lists[:300] + [None] * 50
    model = LabeledLDA(n_background=n_background, n_iter=200, random_state=0)
    model.fit(truth.corpus[:350], labels)
    assert topic_distances(truth.topic_word, model.topic_word_).diagonal().max() < 0.1
    assert model.score(truth.corpus[350:], truth.label_lists[350:]) > 0.95
    guesses = model.credit(truth.corpus, truth.label_lists, n_iter=20).to_numpy().argmax(axis=1)
    assert np.mean(guesses == truth.assignments) > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_many_unlabelled_documents_do_not_take_the_topics_names(seed):
    bars = synthetic.bars(1).topic_word
    truth = synthetic.labeled_lda(300, labels_per_doc=(3, 3), topic_word=bars)
    model = LabeledLDA(n_iter=100, random_state=seed)
    model.fit(truth.corpus, truth.label_lists[:20] + [None] * 280)
    assert topic_distances(bars, model.topic_word_).diagonal().max() < 0.2  # other bars: 0.8
