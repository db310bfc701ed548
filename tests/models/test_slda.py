"""SLDA's responses, predictions and intervals. test_contract.py has what all estimators share."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV

from tmlib import SLDA, diagnostics, synthetic
from tmlib.reference import exact, lda

ETA = np.array([-9.0, 0.0, 12.0, 4.0, -4.0, 7.0])
NOISE_VAR = 0.25  # far from its square root, and small beside the assignments' uncertainty
NEW = synthetic.bars(n_docs=1000, doc_length=60, side=3, alpha=0.3, random_state=1)
NEW_Y = synthetic.responses(NEW, ETA, NOISE_VAR, random_state=2)
TRAIN = synthetic.bars(n_docs=500, doc_length=60, side=3, alpha=0.3, random_state=3)
TRAIN_Y = synthetic.responses(TRAIN, ETA, NOISE_VAR, random_state=4)


def fit(X, y, **settings):
    defaults = {"n_topics": 3, "n_iter": 20, "random_state": 0, "progress": False}
    return SLDA(**defaults | settings).fit(X, y)


def fit_bars(y, **settings):
    return fit(TRAIN.corpus, y, n_topics=6, alpha=0.3, beta=0.01, n_iter=400, **settings)


def order(model):
    return diagnostics.align_topics(TRAIN.topic_word, model.topic_word_)


@pytest.fixture(scope="module")
def model():
    return fit_bars(TRAIN_Y)


@pytest.fixture
def y(counts):
    return np.random.default_rng(1).normal(counts[:, 0])


def test_topics_coefficients_and_noise_are_recovered(model):
    distances = np.abs(model.topic_word_[order(model)] - TRAIN.topic_word).sum(axis=1) / 2
    assert distances.max() < 0.05
    np.testing.assert_allclose(model.coef_[order(model)], ETA, atol=0.75)
    assert model.noise_var_ == pytest.approx(NOISE_VAR, abs=0.15)


@pytest.mark.parametrize("doc_length", [0, 3, 60])
def test_90_percent_intervals_cover_85_to_95_percent(model, doc_length):
    new = synthetic.bars(n_docs=1500, doc_length=doc_length, side=3, alpha=0.3, random_state=5)
    actual = synthetic.responses(new, ETA, NOISE_VAR, random_state=6)
    mean, std = model.predict(new.corpus, return_std=True)
    assert 0.85 < np.mean(np.abs(actual - mean) < stats.norm.ppf(0.95) * std) < 0.95


def test_predictive_moments_match_enumeration():
    # With few responses, the uncertainty in the coefficients is a large part of the variance.
    X, y = [[5, 1], [1, 4], [3, 3]], [0.0, 6.0, 2.0]
    settings = {"noise_var": 4, "n_iter": 2000, "transform_iter": 20_000}
    model = fit(X, y, n_topics=2, alpha=[0.5, 2], beta=0.5, **settings)
    words = np.array([0, 0, 1])

    def log_joint(z):
        prior = lda.log_p_topics(np.bincount(z, minlength=2)[None], model.alpha_)
        return prior + np.log(model.topic_word_[z, words]).sum()

    states, posterior = exact.enumerate_posterior(log_joint, 3, 2)
    means = np.eye(2)[states].mean(axis=1) @ model.coef_samples_.T
    expected = posterior @ means.mean(axis=1)
    variance = 4 + posterior @ ((means - expected) ** 2).mean(axis=1)
    mean, std = model.predict([[2, 1]], return_std=True)
    assert mean[0] == pytest.approx(expected, abs=0.05)
    assert std[0] ** 2 == pytest.approx(variance, rel=0.05)


def test_one_topic_gives_the_posterior_of_a_normal_mean():
    prior = {"coef_prior_mean": 10, "coef_prior_var": 0.5, "noise_var": 2}
    model = fit([[1], [2], [3], [4]], [1, 2, 3, 6], n_topics=1, n_iter=2000, **prior)
    # The precision is 1 / 0.5 + 4 / 2 = 4, and the mean is (10 / 0.5 + 12 / 2) / 4.
    assert stats.kstest(model.coef_samples_[:, 0], stats.norm(6.5, 0.5).cdf).pvalue > 1e-4
    assert np.all(model.noise_var_samples_ == 2)


@pytest.mark.parametrize(("scale", "offset"), [(1000, 5000), (1e-30, 0), (-1e30, 0), (1, 1e9)])
@pytest.mark.slow
def test_scale_and_offset_do_not_matter(model, scale, offset):
    moved = fit_bars(scale * TRAIN_Y + offset)
    score = moved.score(NEW.corpus, scale * NEW_Y + offset)
    assert score > 0.9
    assert score == pytest.approx(model.score(NEW.corpus, NEW_Y), abs=0.005)
    np.testing.assert_allclose((moved.coef_[order(moved)] - offset) / scale, ETA, atol=0.75)
    assert moved.noise_var_ / scale**2 == pytest.approx(NOISE_VAR, abs=0.15)


def test_unlabelled_documents_shape_the_topics_but_not_the_coefficients():
    model = fit_bars(np.where(np.arange(500) % 10 == 0, TRAIN_Y + 100, np.nan))
    assert np.abs(model.doc_topic_[:, order(model)] - TRAIN.zbar).mean() < 0.05
    assert model.score(NEW.corpus, NEW_Y + 100) > 0.9


def test_an_empty_documents_response_is_ignored(counts, y):
    first = fit(counts, y)
    y[4] = 1e6
    np.testing.assert_array_equal(fit(counts, y).coef_samples_, first.coef_samples_)
    assert first.predict(counts)[4] == pytest.approx(first.coef_.mean())


def test_responses_with_their_own_scales_and_missing_patterns():
    coef, noise_var = np.array([ETA, 1000 * ETA[::-1], -ETA]), [0.25, 4e6, 1]
    table = synthetic.responses(TRAIN, coef, noise_var, random_state=7)
    table[:250, 0] = table[250:, 1] = table[:250, 2] = table[::9] = np.nan
    model = fit_bars(table)
    errors = (model.coef_[:, order(model)] - coef) / [[1], [1000], [1]]
    assert np.abs(errors).max() < 2
    np.testing.assert_allclose(np.sqrt(model.noise_var_ / noise_var), 1, atol=0.35)
    actual = synthetic.responses(NEW, coef, noise_var, random_state=8)
    mean, std = model.predict(NEW.corpus, return_std=True)
    covered = np.abs(actual - mean) < stats.norm.ppf(0.95) * std
    np.testing.assert_allclose(covered.mean(axis=0), 0.9, atol=0.05)


def test_score_skips_each_responses_unlabelled_documents(counts, y):
    table, weights = np.column_stack([y, y**2]), np.arange(30)
    model = fit(counts, table)
    predicted = model.predict(counts)
    table[:10, 0] = table[20:, 1] = np.nan
    first = r2_score(table[10:, 0], predicted[10:, 0], sample_weight=weights[10:])
    second = r2_score(table[:20, 1], predicted[:20, 1], sample_weight=weights[:20])
    assert model.score(counts, table, weights) == pytest.approx((first + second) / 2)


@pytest.mark.parametrize("shape", [(), (1,), (3,), (4,)])
def test_shapes_follow_the_responses(counts, shape):
    model = fit(counts, np.random.default_rng(0).normal(size=(30, *shape)))
    assert model.coef_.shape == (*shape, 3)
    assert model.coef_samples_.shape == (10, *shape, 3)
    assert np.shape(model.noise_var_) == shape
    assert model.noise_var_samples_.shape == (10, *shape)
    for n_docs in (1, 30):
        mean, std = model.predict(counts[:n_docs], return_std=True)
        assert mean.shape == std.shape == (n_docs, *shape)
        np.testing.assert_array_equal(mean, model.predict(counts[:n_docs]))


def test_every_form_of_y_gives_one_fit_and_is_left_alone(counts):
    whole = [None, *range(29)]
    y = np.array(whole, dtype=float)
    expected = fit(counts, y).coef_
    np.testing.assert_array_equal(y, [np.nan, *range(29)])
    reversed_index = pd.Series(y, index=range(30, 0, -1))
    for form in (whole, y.astype(np.float32), reversed_index, pd.Series(whole, dtype="Int64")):
        np.testing.assert_array_equal(fit(counts, form).coef_, expected)


@pytest.mark.parametrize("constant", [0, 0.1, -3e12])
def test_a_constant_response_is_predicted(counts, constant):
    mean, std = fit(counts, np.full(30, constant)).predict(counts, return_std=True)
    np.testing.assert_allclose(mean, constant, rtol=1e-4, atol=1e-4)
    assert np.all((std > 0) & (std < 1e-4 * max(1, abs(constant))))


@pytest.mark.parametrize(("size", "noise_var"), [(1e99, "auto"), (1e6, 1e-6)])
def test_huge_responses_with_one_token_documents(size, noise_var):
    X, signs = np.tile(np.eye(2, dtype=int), (20, 1)), np.tile([-1, 1], 20)
    model = fit(X, size * signs, n_topics=2, beta=0.01, noise_var=noise_var, n_iter=100)
    mean, std = model.predict(X, return_std=True)
    np.testing.assert_allclose(mean / size, signs, atol=0.1)
    assert np.isfinite(std).all()
    assert np.isfinite(model.log_joint_).all()


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (None, "requires y"),
        ([1, 2], "y has 2 rows, but X has 3 documents"),
        ([[1, 2, 3]], "y has 1 rows, but X has 3 documents"),
        ([np.nan] * 3, "NaN"),
        ([np.nan, 1, np.nan], "every document that has words"),
        ([[1, np.nan]] * 3, "column 1"),
        ([1, 2, np.inf], "inf in row 2"),
        ([[1, 2], [3, -np.inf], [5, 6]], "-inf in row 1"),
        ([1e200, 0, 0], "row 0"),
        ([1e-120, 0, 0], "rescale"),
        (["good", "bad", "good"], "SLDAClassifier"),
        (np.zeros((3, 2, 2)), "dim 3"),
    ],
)
def test_bad_responses_are_named(bad, message):
    with pytest.raises(ValueError, match=message):
        fit([[2, 1], [0, 0], [0, 3]], bad)


@pytest.mark.parametrize("name", ["coef_prior_mean", "coef_prior_var", "noise_var"])
@pytest.mark.parametrize("bad", [np.nan, np.inf, "large", None, [1, 2]])
def test_bad_settings_are_named(counts, y, name, bad):
    with pytest.raises(ValueError, match=name):
        fit(counts, y, **{name: bad})


@pytest.mark.parametrize(
    ("name", "bad"),
    [("coef_prior_var", 0), ("coef_prior_var", -1), ("noise_var", 0), ("noise_var", 1e-40)],
)
def test_variances_too_small_are_named(counts, y, name, bad):
    with pytest.raises(ValueError, match=name):
        fit(counts, y, **{name: bad})


def test_a_prediction_depends_on_its_document_alone(model):
    together = np.array(model.predict(NEW.corpus, return_std=True))
    for rows in ([7], [7, 7, 3], np.random.default_rng(0).permutation(1000)):
        apart = model.predict(NEW.corpus[rows], return_std=True)
        np.testing.assert_array_equal(apart, together[:, rows])


def test_grid_search_finds_that_one_topic_predicts_nothing():
    y = np.where(np.arange(500) % 5 == 0, np.nan, TRAIN_Y)
    estimator = SLDA(n_iter=60, random_state=0, progress=False)
    search = GridSearchCV(estimator, {"n_topics": [1, 6]}, cv=2, error_score="raise")
    one, six = search.fit(TRAIN.counts, y).cv_results_["mean_test_score"]
    assert one <= 0
    assert six > 0.8
    assert search.predict(NEW.counts).shape == (1000,)


def test_score_refuses_responses_of_another_shape(counts):
    y = np.random.default_rng(0).normal(size=(len(counts), 2))
    model = SLDA(3, n_iter=10, random_state=0).fit(counts, y)
    for wrong in y.T, y[1:], y[:, 0]:
        with pytest.raises(ValueError, match="y has shape"):
            model.score(counts, wrong)
