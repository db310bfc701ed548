"""With seed words, and with an alpha for each document, chains target the exact posterior."""

import inspect

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from tmlib import LDA, SLDA, Corpus, priors, synthetic
from tmlib.kernels import extra_beta, sweep
from tmlib.models import base, dense
from tmlib.models.doc_priors import DocumentPrior
from tmlib.reference import lda, prior_tables, slda
from tmlib.reference.exact import enumerate_posterior

pytestmark = pytest.mark.slow

CORPUS = Corpus([0, 1, 1, 5, 2, 3, 4, 0], [0, 2, 4, 5, 6, 7, 8], list("abcdef"))
ALPHA, BETA = np.array([0.5, 0.9]), np.array([0.3, 0.5, 0.2, 0.7, 0.4, 0.6])
SEEDS, WEIGHT = {"first": ["a", "c", "e"], "second": ["c", "b"]}, 0.7
BETA_KV = BETA + WEIGHT * np.array([[2, 0, 1, 0, 1, 0], [0, 2, 1, 0, 0, 0]])
SHARED = np.tile(ALPHA, (6, 1))
BY_DOCUMENT = np.array([[0.3, 1.5], [2.0, 0.4], [0.2, 0.7], [1.1, 0.9], [3.0, 0.5], [0.6, 2.4]])
SETTINGS = {"alpha": ALPHA, "beta": BETA, "seed_words": SEEDS, "seed_weight": WEIGHT}
RUN = {"n_iter": 20, "random_state": 0, "n_jobs": 1}


class AlphaByDocument(DocumentPrior):
    def by_document(self):
        return BY_DOCUMENT


class WithAlphaByDocument(LDA):
    def _doc_prior(self, n_topics):
        return super()._doc_prior(n_topics, AlphaByDocument)


@pytest.fixture(params=["dense", "sparse"])
def either_kernel(request, monkeypatch):
    monkeypatch.setattr(base, "MANY_TOPICS", 1 if request.param == "sparse" else np.inf)


def fit(kind=LDA, y=None, **settings):
    return kind(2, **SETTINGS | RUN | settings).fit(CORPUS, y)


def with_words(corpus):
    return Corpus(corpus.words, corpus.offsets, [f"w{v}" for v in range(corpus.n_terms)])


def log_joint(z, alpha=SHARED, beta=BETA_KV):
    return prior_tables.log_joint(z, CORPUS.docs, CORPUS.words, alpha, beta)


def posterior(alpha=SHARED, beta=BETA_KV):
    return enumerate_posterior(lambda z: log_joint(z, alpha, beta), CORPUS.n_tokens, 2)[1]


@pytest.mark.parametrize(("n_blocks", "n_jobs"), [(1, 1), (4, 1), (9, 3)])
@pytest.mark.usefixtures("either_kernel")
def test_visits_with_seed_words(visits_p_value, n_blocks, n_jobs):
    assert visits_p_value(fit(n_blocks=n_blocks, n_jobs=n_jobs), posterior()) > 1e-3


@pytest.mark.parametrize(("seeds", "n_blocks", "n_jobs"), [(None, 1, 1), (SEEDS, 6, 2)])
@pytest.mark.usefixtures("either_kernel")
def test_visits_with_an_alpha_for_each_document(visits_p_value, seeds, n_blocks, n_jobs):
    model = fit(WithAlphaByDocument, seed_words=seeds, n_blocks=n_blocks, n_jobs=n_jobs)
    beta = BETA_KV if seeds else np.tile(BETA, (2, 1))
    assert visits_p_value(model, posterior(BY_DOCUMENT, beta)) > 1e-3
    assert visits_p_value(model, posterior(BY_DOCUMENT[::-1], beta), n_samples=500) < 1e-6


def test_visits_with_a_response(visits_p_value):
    y = np.array([2.6, 1.0, np.nan, 1.9, 0.7, 3.1])
    problem = slda.Data(CORPUS.docs, CORPUS.words, y), slda.Prior(ALPHA, BETA, 2.5, 2.0)

    def with_response(z):  # the response's part does not depend on beta
        unseeded = lda.log_joint(z, CORPUS.docs, CORPUS.words, ALPHA, BETA)
        return slda.log_marginal(z, 0.4, *problem) - unseeded + log_joint(z)

    fixed = {"coef_prior_mean": 2.5, "coef_prior_var": 2.0, "noise_var": 0.4}
    model = fit(SLDA, y, n_blocks=6, burn_in=10**9, trace_every=10**9, **fixed)
    exact = enumerate_posterior(with_response, CORPUS.n_tokens, 2)[1]
    assert visits_p_value(model, exact, n_samples=1500, thin=9) > 1e-3


@pytest.mark.parametrize("table", ["by_term", "by_block"])
@pytest.mark.parametrize("n_blocks", [1, 4])
@pytest.mark.usefixtures("either_kernel")
def test_seeds_left_out_of_a_term_or_a_total_are_caught(
    visits_p_value, monkeypatch, table, n_blocks
):
    def lay_out(*arguments, right=extra_beta.lay_out):
        getattr(extra := right(*arguments), table)[:] = 0
        return extra

    monkeypatch.setattr(extra_beta, "lay_out", lay_out)
    assert visits_p_value(fit(n_blocks=n_blocks), posterior()) < 1e-6


def test_a_token_left_in_its_terms_counts_is_caught(visits_p_value, monkeypatch):
    source = inspect.getsource(sweep).replace("@kernel", "@njit")
    removed, late = "tables.n_vk[v, k] += change", "tokens.z[i[lane]] = new[lane]"
    assert source.count(removed) == source.count(late) == 1
    source = source.replace(removed, f"{removed} > 0")
    source = source.replace(late, f"{late}; tables.n_vk[v[lane], old[lane]] -= 1")
    module = {"__name__": "planted"}
    exec(f"from numba import njit\n{source}", module)
    monkeypatch.setattr(dense, "resample_tile", module["resample_tile"])
    assert visits_p_value(fit(n_blocks=4), posterior()) < 1e-6


@pytest.mark.usefixtures("either_kernel")
def test_the_log_joint_and_the_topics_are_the_references():
    model, phis = fit(n_blocks=4, n_iter=0, burn_in=0, thin=1), []
    for _ in range(5):
        z = model.resume(1).assignments_
        assert model.log_joint_.iloc[-1] == pytest.approx(log_joint(z))
        posterior = lda.count_tables(z, CORPUS.docs, CORPUS.words, 2, 6)[1] + BETA_KV
        phis.append(posterior / posterior.sum(axis=1, keepdims=True))
    assert model.topic_word_ == pytest.approx(np.mean(phis, axis=0))


@pytest.mark.usefixtures("either_kernel")
def test_the_learned_beta_is_the_likeliest():
    corpus = with_words(synthetic.bars(100).corpus)
    seeds = {"row": corpus.vocabulary[:5], "column": corpus.vocabulary[::5]}
    model = LDA(10, seed_words=seeds, seed_weight=2, **RUN).fit(corpus)
    sampler, prior = model._sampler, model._sampler.term_prior
    n_kv = lda.count_tables(model.assignments_, corpus.docs, corpus.words, 10, 25)[1]
    added = np.zeros((10, 25))
    added[0, :5], added[1, ::5] = 2 * model.term_counts_[:5], 2 * model.term_counts_[::5]

    def cost(beta):
        hyperprior = (priors.SHAPE - 1) * np.log(beta) - priors.RATE * beta
        return -lda.log_p_words(n_kv, beta + added) - hyperprior

    for _ in range(20):
        prior.learn(sampler)
    assert prior.beta == pytest.approx(minimize_scalar(cost, bounds=(1e-3, 20)).x, rel=1e-3)


@pytest.mark.usefixtures("either_kernel")
def test_known_topics_are_found_in_the_order_of_their_seeds():
    """Four of six topics get three seeds, which are common in them and rare in the others."""
    phi = np.random.default_rng(0).dirichlet(np.full(600, 0.1), size=6)
    corpus = with_words(synthetic.lda(1000, doc_length=60, alpha=0.2, topic_word=phi).corpus)
    seeded = phi[[4, 1, 5, 0]]
    leads = seeded - (phi.sum(axis=0) - seeded)
    seeds = {f"topic {k}": [f"w{v}" for v in row.argsort()[-3:]] for k, row in enumerate(leads)}
    for seed in range(6):
        model = LDA(6, seed_words=seeds, alpha=0.2, random_state=seed).fit(corpus)
        distances = np.abs(model.topic_word_[:4] - seeded).sum(axis=1) / 2
        assert distances.max() < 0.25  # two of the topics are about 0.9 apart
