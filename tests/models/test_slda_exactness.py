"""The production sLDA sampler targets the exact posterior, and planted bugs do not."""

import inspect
import textwrap

import numpy as np
import pytest
from scipy import stats

from tmlib import SLDA, Corpus, regression
from tmlib.families.slda.response import SHAPE, Regression, RegressionPrior
from tmlib.kernels import sweep
from tmlib.models import dense
from tmlib.models.grid import Grid
from tmlib.reference import geweke, lda, slda
from tmlib.reference.exact import enumerate_posterior

pytestmark = pytest.mark.slow

# Document 2 is empty, though it has a response, and document 3 is unlabelled.
CORPUS = Corpus([0, 1, 1, 5, 2, 3, 4], [0, 2, 4, 4, 5, 6, 7], 6)
Y = np.array([[2.6, 1.0, 50, np.nan, 1.9, 0.7], [-1.0, np.nan, 9, 0.5, -2.0, np.nan]]).T
ALPHA, BETA = np.array([0.5, 0.9]), np.array([0.3, 0.5, 0.2, 0.7, 0.4, 0.6])
MEAN, COEF_VAR, NOISE_VAR = [2.5, -0.5], [2.0, 1.5], [0.4, 2.0]


def problem(f):
    data = slda.Data(CORPUS.docs, CORPUS.words, Y[:, f])
    return data, slda.Prior(ALPHA, BETA, MEAN[f], COEF_VAR[f])


def enumerate_states(n_responses=1):
    def log_joint(z):  # each response's marginal includes p(w, z), which must count once
        total = sum(slda.log_marginal(z, NOISE_VAR[f], *problem(f)) for f in range(n_responses))
        return total - (n_responses - 1) * lda.log_joint(z, CORPUS.docs, CORPUS.words, ALPHA, BETA)

    return enumerate_posterior(log_joint, CORPUS.n_tokens, 2)


def fit(n_responses=1, **settings):
    first = slice(n_responses)
    model = SLDA(2, alpha=ALPHA, beta=BETA, n_iter=20, random_state=0, n_jobs=1)
    model.set_params(coef_prior_mean=MEAN[first], coef_prior_var=COEF_VAR[first])
    return model.set_params(**{"noise_var": NOISE_VAR[first]} | settings).fit(CORPUS, Y[:, first])


@pytest.fixture
def p_value(visits_p_value):
    def run(n_responses=1, **settings):
        # Fixed variances have no warm-up, so an endless burn-in only spares storing the draws.
        model = fit(n_responses, burn_in=10**9, trace_every=10**9, **settings)
        return visits_p_value(model, enumerate_states(n_responses)[1], n_samples=1500, thin=9)

    return run


def plant(monkeypatch, owner, name, right, wrong):
    """Replace a function by a copy with one piece of its source changed."""
    function = getattr(owner, name)
    source = textwrap.dedent(inspect.getsource(function))
    assert right in source
    namespace = dict(function.__globals__)
    exec(source.replace(right, wrong), namespace)
    monkeypatch.setattr(owner, name, namespace[name])


@pytest.mark.parametrize(("n_responses", "n_blocks", "n_jobs"), [(1, 1, 1), (2, 4, 1), (1, 6, 2)])
def test_visits_on_several_grids_and_threads(p_value, n_responses, n_blocks, n_jobs):
    assert p_value(n_responses, n_blocks=n_blocks, n_jobs=n_jobs) > 1e-3


def test_more_threads_give_the_same_chain():
    one, three = (fit(2, n_blocks=9, n_jobs=n_jobs, n_iter=200) for n_jobs in (1, 3))
    assert np.array_equal(one.coef_samples_, three.coef_samples_)


def test_that_corpus_gives_two_threads_work_at_once():
    grid = Grid(CORPUS, 6)
    sizes = [[np.ptp(grid.tile_bounds(round_, tile)) for tile in (0, 1)] for round_ in (0, 1)]
    assert np.all(sizes, axis=1).any()


@pytest.mark.parametrize(
    "bug",
    [
        pytest.param(
            (regression, "draw_coefficients", "noise / np.sqrt(precision)", "0"),
            id="coefficients set to their mean",
        ),
        pytest.param(
            (Regression, "_draw_group", "np.sqrt(self._current_noise_var(fs))", "1"),
            id="the variance dropped from the factor",
        ),
        pytest.param(
            (Regression, "_draw_group", "prior.coef_mean[fs]", "0 * prior.coef_mean[fs]"),
            id="the prior mean dropped",
        ),
    ],
)
def test_enumeration_catches_planted_bugs(p_value, monkeypatch, bug):
    plant(monkeypatch, *bug)
    assert p_value() < 1e-6


def test_a_token_left_in_the_residual_is_caught(p_value, monkeypatch):
    source = inspect.getsource(sweep).replace("@kernel", "@njit")
    removed, late = "update_residuals(responses, d, k, change)", "tokens.z[i[lane]] = new[lane]"
    assert source.count(removed) == source.count(late) == 1
    # Take the token out of the residual only once its new topic is drawn.
    source = source.replace(removed, "update_residuals(responses, d, k, max(change, 0))")
    source = source.replace(late, f"{late}; update_residuals(responses, d[lane], old[lane], -1)")
    module = {"__name__": "planted"}
    exec(f"from numba import njit\n{source}", module)
    monkeypatch.setattr(dense, "resample_tile", module["resample_tile"])
    assert p_value() < 1e-6


def test_the_coefficients_follow_their_exact_posterior():
    # It is a mixture of Gaussians, one for each assignment.
    states, posterior = enumerate_states()
    designs = (slda.design(z, CORPUS.docs, Y[:, 0], 2) for z in states)
    gaussians = [slda.coef_conditional(*d, NOISE_VAR[0], MEAN[0], COEF_VAR[0]) for d in designs]
    means, covs = map(np.array, zip(*gaussians, strict=True))
    samples = fit(n_blocks=4).resume(15_000).coef_samples_[::10, 0]
    for direction in np.array([[1, 0], [0, 1], [1, 1], [1, -1]]):
        spread = np.sqrt(covs @ direction @ direction)
        ranks = (
            stats.norm.cdf((samples @ direction)[:, None], means @ direction, spread) @ posterior
        )
        assert stats.kstest(ranks, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("n_responses", [1, 2])
@pytest.mark.parametrize("sampled", [False, True])
def test_the_log_joint_is_the_references(n_responses, sampled):
    model = fit(n_responses, n_blocks=3, **({"noise_var": "auto"} if sampled else {}))
    z = model.assignments_
    expected = -(n_responses - 1) * lda.log_joint(z, CORPUS.docs, CORPUS.words, ALPHA, BETA)
    for f in range(n_responses):
        data, prior = problem(f)
        if sampled:  # the documented prior, from the responses of the documents with words
            prior = prior._replace(noise=(1, np.nanvar(np.delete(data.y, 2)) / 100))
        state = slda.State(z, model.coef_samples_[-1, f], model.noise_var_samples_[-1, f])
        expected += slda.log_joint(state, data, prior)
    assert model.log_joint_.iloc[-1] == pytest.approx(expected, rel=1e-10)


def geweke_scores(nu_is_sampled=False):
    """Test z, eta and sigma^2 for three responses, of which the first two are missing together.

    There is a single term, so that the words need no redrawing; enumeration tests their factor.
    """
    corpus = Corpus(np.zeros(7, int), CORPUS.offsets, 1)
    missing = np.where(np.isnan(Y[:, [0, 0, 1]]), np.nan, 0)
    mean = np.array([[2.5, 1.0], [-3.0, -3.0], [0.5, 0.5]])
    coef_var, scale = np.array([0.6, 3.0, 1.5]), np.array([0.2, 2.5, 0.7])
    prior = RegressionPrior(
        mean, coef_var, scale, scale, scale, coef_var if nu_is_sampled else None
    )
    rng, response = np.random.default_rng(0), Regression(missing, prior)
    chain = dense.DenseSampler(Grid(corpus, 1), ALPHA, np.ones(1), rng, response=response)
    tokens, tables, lengths = chain.grid.tokens, chain.tables, corpus.doc_lengths[:, None]

    def counts(z):
        return lda.count_tables(z, tokens.docs, tokens.words, 2, 1, corpus.n_docs)[0]

    def predictions(z, coef):
        return counts(z) / np.maximum(lengths, 1) @ coef.T

    def draw_prior(rng):
        z = (rng.random(7) < rng.dirichlet(ALPHA, 6)[tokens.docs, 1]).astype(int)
        nu2 = coef_var / rng.gamma(SHAPE, size=3) if nu_is_sampled else coef_var
        return z, rng.normal(mean, np.sqrt(nu2)[:, None]), scale / rng.gamma(SHAPE, size=3), nu2

    def draw_data(state, rng):
        return rng.normal(predictions(*state[:2]), np.sqrt(state[2])) + missing

    def transition(state, y, rng):
        tokens.z[:], _, response.noise_var[:], response.coef_var[:] = state
        tables.n_dk[:, :2], response.y = counts(state[0]), y
        tables.n_vk[0] = tables.n_bk[0] = tables.n_dk.sum(axis=0)
        chain._finish_sweep()  # as at the start of a fit; the sweep then ends with another
        assert chain.step(lambda work, n_tiles: [work(tile) for tile in range(n_tiles)])
        return tokens.z.astype(int), *chain.draws().values(), response.coef_var.copy()

    def statistics(state, y):
        z, coef, noise_var, nu2 = state  # sigma^2 has no finite variance, but its logarithm has
        misfit = (y - predictions(z, coef))[[0, 4]] ** 2 / noise_var
        spread = (coef - mean) / np.sqrt(nu2)[:, None]
        parts = spread, spread**2, np.log(noise_var), 1 / noise_var, misfit, z.mean()
        parts += (np.log(nu2), 1 / nu2) * nu_is_sampled
        return dict(enumerate(np.concatenate(parts, axis=None)))

    table = geweke.joint_test(draw_prior, draw_data, transition, statistics, rng, n_steps=10)
    return table["z"].abs()


@pytest.mark.parametrize("nu_is_sampled", [False, True])
def test_gewekes_test_passes(nu_is_sampled):
    assert geweke_scores(nu_is_sampled).max() < 4


def test_gewekes_test_catches_the_documents_counted_for_the_topics(monkeypatch):
    plant(monkeypatch, Regression, "draw", "errors.shape[1]", "len(self.y)")
    assert geweke_scores(nu_is_sampled=True).max() > 6


def test_log_joint_counts_a_sampled_prior_variance():
    model = SLDA(2, alpha=ALPHA, beta=BETA, coef_prior_mean=MEAN[0], noise_var=NOISE_VAR[0])
    model.set_params(n_iter=8, random_state=0).fit(CORPUS, Y[:, 0])
    (data, prior), (nu2,) = problem(0), model._sampler.response.coef_var
    state = slda.State(model.assignments_, model.coef_samples_[-1], NOISE_VAR[0])
    expected = slda.log_joint(state, data, slda.Prior(*prior[:3], nu2))
    expected += stats.invgamma.logpdf(nu2, 1, scale=np.nanvar(np.delete(data.y, 2)))
    assert model.log_joint_.iloc[-1] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    "bug",
    [
        pytest.param(("draw_coefficients", "noise / np.sqrt(precision)", "0"), id="eta's mean"),
        pytest.param(
            ("draw_coefficients", "np.sqrt(precision)", "precision"), id="variance for sd"
        ),
        pytest.param(("draw_coefficients", " / noise_var[:, None]", ""), id="variance dropped"),
        pytest.param(("draw_noise_var", "n_docs / 2", "n_docs"), id="shape"),
        pytest.param(("draw_noise_var", "squares / 2", "squares"), id="scale"),
    ],
)
def test_gewekes_test_catches_planted_bugs(monkeypatch, bug):
    plant(monkeypatch, regression, *bug)
    assert geweke_scores().max() > 6
