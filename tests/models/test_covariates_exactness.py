"""The covariates' sampler against the reference, enumeration and Geweke's test; planted bugs."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln, softmax
from scipy.stats import chisquare

from tmlib import LDA, Corpus, poisson, synthetic
from tmlib.diagnostics import align_topics
from tmlib.kernels import covariates
from tmlib.models import base
from tmlib.models.covariate_prior import CovariatePrior
from tmlib.reference import dmr, geweke, lda

TINY = Corpus([0, 1, 1, 2, 0], [0, 3, 3, 4, 5], 3)
TABLE = pd.DataFrame({"x": [0.0, 3, 1, 7], "author": ["a", "b", "a", "b"]})
ALPHA, BETA, SCALE = np.array([0.5, 1.4]), np.array([0.3, 0.8, 0.5]), 0.7

# Seven rows of covariates for nine documents, in four clusters within two.
ROWS = np.column_stack([np.ones(7), [-1, -1, -1, -1, 1, 1, 1], [-1, 0.3, 0.8, 0, 0.5, -0.6, 1]])
NESTED = np.array([[0, 4], [0, 4], [1, 4], [1, 4], [2, 5], [3, 5], [3, 5]])
ROW_OF, LENGTHS = np.array([0, 1, 2, 3, 4, 5, 6, 0, 4]), np.array([9, 1, 4, 0, 14, 6, 3, 2, 20])


def tiny_model(**settings):
    model = LDA(2, formula="x", clustered_by="author", alpha=ALPHA, beta=BETA, random_state=0)
    model.set_params(n_iter=0, n_jobs=1, progress=False).set_params(**settings)
    model.fit(TINY, covariates=TABLE)._prior.prior_sd = SCALE  # a vague prior mixes slowly here
    return model.resume(20)


def test_the_log_joint_and_the_kernels_alpha_are_the_references():
    model = tiny_model()
    prior, sampler = model._prior, model._sampler
    parameters = dmr.Parameters(prior.coef.T, prior.effects.T, prior.cluster_sd[0])
    X, Z = prior.rows[prior.row_of], np.eye(2)[[0, 1, 0, 1]]
    tokens = model.assignments_, TINY.docs, TINY.words, np.tile(BETA, (2, 1))
    expected = dmr.log_joint(*tokens, parameters, X, Z, prior.prior_mean.T, SCALE)
    jacobian = 2 * np.log(parameters.sd).sum()  # the trace is of u / sigma
    assert model.log_joint_.iloc[-1] == pytest.approx(expected + jacobian)

    alpha = dmr.doc_alpha(parameters, X, Z)
    assert sampler.doc_alpha[sampler.grid.doc_row, :2] == pytest.approx(alpha, rel=1e-6)
    shown = model.design_.matrix(TABLE) @ model.coef_samples_[-1].T + Z @ prior.effects
    assert np.exp(shown) == pytest.approx(alpha)


def test_the_kernels_tables_follow_stirlings_numbers():
    n, alpha = 6000, np.array([1.9, 0.4, 2.0, 3.0])
    n_dk, tables = np.tile(np.int32([6, 3, 1, 0]), (n, 1)), np.zeros((n, 4))
    covariates.count_tables(n_dk, np.arange(n), np.tile(alpha, (n, 1)), np.uint64(7), tables)
    first, second = (
        softmax(np.log(dmr.stirling(size)[1:] * a ** np.arange(size)))
        for size, a in [(6, 1.9), (3, 0.4)]
    )
    pairs = np.bincount((3 * (tables[:, 0] - 1) + tables[:, 1] - 1).astype(int), minlength=18)
    assert chisquare(pairs, n * np.outer(first, second).ravel()).pvalue > 1e-3
    assert (tables[:, 2:] == [1, 0]).all()


@pytest.mark.parametrize("n_groupings", [1, 2])
def test_the_sparse_algebra_is_the_dense(n_groupings):
    """A mistake here would leave the chain exact, but slow."""
    rng, clusters = np.random.default_rng(0), poisson.Clusters(NESTED[:, :n_groupings])
    counts, variance = rng.poisson(2.0, (7, 2)) * 1.0, rng.uniform(0.2, 2, (clusters.size, 2))
    step = poisson.Regressions(
        ROWS, clusters, counts, None, None, SCALE, np.zeros((3, 2)), None, None
    )
    root, pull = step.posterior_root(variance), rng.normal(size=variance.shape)
    solved = clusters.solver(step.cluster_counts, variance)(pull)
    both = np.column_stack([ROWS, clusters.members.T.toarray()])
    for k in range(2):
        precision = (both.T * counts[:, k]) @ both + np.diag(
            1 / np.r_[[SCALE**2] * 3, variance[:, k]]
        )
        assert root[k] @ root[k].T == pytest.approx(np.linalg.inv(precision)[:3, :3])
        assert solved[:, k] == pytest.approx(np.linalg.solve(precision[3:, 3:], pull[:, k]))


def tiny_posterior(prior):
    """Average p(z | alpha) over draws from the prior, for each of the 32 assignments."""
    rng, n = np.random.default_rng(0), 40_000
    coef = rng.normal(prior.prior_mean, SCALE, (n, 2, 2))
    effects = rng.normal(0, np.abs(rng.normal(0, SCALE, (n, 1, 2))), (n, 2, 2))
    alpha = np.exp(prior.rows[prior.row_of] @ coef + effects[:, [0, 1, 0, 1]])
    shared = (
        gammaln(alpha.sum(2)) - gammaln(alpha.sum(2) + TINY.doc_lengths) - gammaln(alpha).sum(2)
    )
    weights = []
    for z in product(range(2), repeat=TINY.n_tokens):
        n_dk, n_kv = lda.count_tables(np.array(z), TINY.docs, TINY.words, 2, 3)
        p_topics = np.exp((shared + gammaln(alpha + n_dk).sum(2)).sum(1)).mean()
        weights.append(p_topics * np.exp(lda.log_p_words(n_kv, BETA)))
    return np.array(weights) / sum(weights)


@pytest.mark.slow
@pytest.mark.parametrize(("many", "n_blocks", "n_jobs"), [(np.inf, 6, 2), (1, 2, 1)])
def test_visits_with_either_kernel(visits_p_value, monkeypatch, many, n_blocks, n_jobs):
    monkeypatch.setattr(base, "MANY_TOPICS", many)
    model = tiny_model(n_blocks=n_blocks, n_jobs=n_jobs, trace_every=10**6)
    assert visits_p_value(model, tiny_posterior(model._prior), n_samples=500) > 1e-3


@pytest.mark.slow
def test_visits_show_a_kernel_that_is_not_given_the_new_alpha(visits_p_value, monkeypatch):
    monkeypatch.setattr(CovariatePrior, "draw", lambda *_: False)
    model = tiny_model(trace_every=10**6)
    assert visits_p_value(model, tiny_posterior(model._prior), n_samples=500) < 1e-3


def geweke_scores(n_groupings, n_chains=40, n_steps=25, n_topics=6):
    """Each statistic is a mean over the topics, which makes the most of every step."""
    alpha, cluster_of = np.linspace(0.4, 1.5, n_topics), NESTED[:, :n_groupings]
    fields = {"rows": ROWS, "standardiser": np.eye(3), "row_of": ROW_OF, "prior_sd": SCALE}
    prior = CovariatePrior(alpha, cluster_of=cluster_of, **fields)
    prior.attach(SimpleNamespace(doc_lengths=LENGTHS))
    grouping_of = prior.clusters.grouping_of

    def draw_prior(rng):
        sd = np.abs(rng.normal(0, SCALE, (n_groupings, n_topics)))
        return rng.normal(prior.prior_mean, SCALE), rng.normal(0, sd[grouping_of]), sd

    def draw_counts(state, rng):
        log_alpha = ROWS @ state[0] + state[1][cluster_of].sum(axis=1)
        return dmr.draw_counts(np.exp(log_alpha[ROW_OF]), LENGTHS, rng).astype(np.int32)

    def transition(state, n_dk, rng):
        prior.coef, prior.effects, prior.cluster_sd = (values.copy() for values in state)
        prior._refresh()
        prior.move(n_dk, rng)
        return prior.coef, prior.effects, prior.cluster_sd

    def statistics(state, n_dk):
        coef, effects, sd = state[0] - prior.prior_mean, *state[1:]
        found = {"intercept": coef[0], "fit": coef[1] * (n_dk[4] / 14 - n_dk[0] / 9)}
        found |= {f"coef {j} squared": coef[j] ** 2 for j in range(3)}
        for number, rows in enumerate(prior.clusters.groupings):
            found |= {
                f"sd {number}": sd[number],
                f"effect {number}": effects[rows],
                f"standard effect {number} squared": (effects[rows] / sd[number]) ** 2,
                f"effect {number} with its covariate": effects[rows][-1] * coef[1],
            }
        return {name: values.mean() for name, values in found.items()}

    model, rng = (draw_prior, draw_counts, transition, statistics), np.random.default_rng(0)
    return geweke.joint_test(*model, rng, n_chains=n_chains, n_steps=n_steps)["z"]


@pytest.mark.slow
@pytest.mark.parametrize("n_groupings", [0, 1, 2])
def test_geweke(n_groupings):
    assert (scores := geweke_scores(n_groupings)).abs().max() < 4, scores


def to_the_mode(density, shape, rng):
    return density(np.zeros(shape))[1].clip(-1, 1) / 2


def sd_without_its_prior(effects, sd, prior_sd, rng):
    sd[:] = np.sqrt((effects**2).sum(axis=0) / rng.chisquare(len(effects) - 1, sd.size))


def effects_with_unit_variance(counts, expected, effects, sd, rng, right=poisson.move_effects):
    right(counts, expected, effects, np.ones_like(sd), rng)


def a_table_for_every_token(n_dk, row_of, alpha, counter, tables):
    np.add.at(tables, row_of, n_dk)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "name", "bug"),
    [
        (poisson, "hamiltonian_move", to_the_mode),
        (poisson, "move_sd", sd_without_its_prior),
        (poisson, "move_effects", effects_with_unit_variance),
        (covariates, "count_tables", a_table_for_every_token),
    ],
)
def test_geweke_catches_a_planted_bug(monkeypatch, module, name, bug):
    monkeypatch.setattr(module, name, bug)
    assert geweke_scores(1, n_chains=30, n_steps=8).abs().max() > 4


@pytest.mark.slow
def test_known_effects_are_recovered_and_the_chain_mixes():
    """The party is constant within authors, which is where a plain Gibbs sampler would crawl."""
    author = np.arange(1200) % 120
    X, coef = np.column_stack([np.ones(1200), author % 2]), [[-1, 1], [-0.5, -1], [-1, 0]]
    sizes = {"n_terms": 100, "doc_length": 60, "beta": 0.05}
    truth = synthetic.with_covariates(
        X, coef, clusters=author, cluster_sd=0.7, random_state=0, **sizes
    )
    model = LDA(3, formula="party", clustered_by="author", random_state=0, progress=False)
    model.fit(truth.corpus, covariates={"party": author % 2, "author": author})
    order = align_topics(truth.topic_word, model.topic_word_)
    assert (np.abs(model.coef_[order] - coef) < 3.5 * model.coef_samples_.std(axis=0)[order]).all()
    assert model.coef_samples_.std(axis=0).max() < 0.2
    assert model.cluster_sd_samples_.mean(axis=(0, 1)) == pytest.approx(0.7, abs=0.2)
    low, high = np.quantile(model.cluster_effect_samples_[..., order], [0.05, 0.95], axis=0)
    assert 0.8 < np.mean((low < truth.cluster_effects) & (truth.cluster_effects < high)) < 0.95
    assert np.mean((model.cluster_effects_[:, order] - truth.cluster_effects) ** 2) < 0.7**2 / 2
    for draws in model.coef_samples_[:, :, 1].T:
        assert np.corrcoef(draws[1:], draws[:-1])[0, 1] < 0.3
