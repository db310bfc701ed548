"""The classifier samples its exact posterior, takes any labels, and is calibrated."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tmlib import Corpus, SLDAClassifier, regression, synthetic
from tmlib.diagnostics import align_topics
from tmlib.models import chain
from tmlib.reference import geweke, lda, probit, slda
from tmlib.reference.exact import enumerate_posterior

# Document 6 is empty, so its label must count for nothing.
CORPUS = Corpus([0, 1, 1, 5, 2, 3, 4], [0, 2, 3, 4, 5, 6, 7, 7], 6)
LABELS = {2: [1, 0, 1, np.nan, 0, np.nan, 1], 3: [2, 0, np.nan, np.nan, 1, np.nan, 0]}
PRIOR = slda.Prior(np.array([0.5, 0.9]), np.array([0.3, 0.5, 0.2, 0.7, 0.4, 0.6]), 0.4, 3.0)
N_VISITS = 800


def log_p_words_and_topics(z):
    return lda.log_joint(z, CORPUS.docs, CORPUS.words, PRIOR.alpha, PRIOR.beta)


@cache
def exact_posterior(n_classes):
    y, known = np.array(LABELS[n_classes]), {}

    def log_joint(z):
        zbar, labels = slda.design(z, CORPUS.docs, y, 2)
        if (key := zbar.tobytes()) not in known:
            known[key] = probit.label_probability(zbar, labels.astype(int), n_classes, PRIOR)
        return log_p_words_and_topics(z) + np.log(known[key])

    return enumerate_posterior(log_joint, CORPUS.n_tokens, 2)[1]


def tiny_model(n_classes, **settings):
    """Fit past burn-in, so that the chain has been through its warm-up."""
    priors = dict(zip(["alpha", "beta", "coef_prior_mean", "coef_prior_var"], PRIOR, strict=False))
    settings = priors | {"warm_up": True, "n_iter": 120, "random_state": 0} | settings
    return SLDAClassifier(2, **settings).fit(CORPUS, LABELS[n_classes])


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_blocks", [1, 6])
@pytest.mark.slow
def test_visits_match_the_enumerated_posterior(visits_p_value, n_classes, n_blocks):
    model = tiny_model(n_classes, n_blocks=n_blocks, n_jobs=1)
    # Utilities and assignments hold each other in place, so this chain needs more thinning.
    thin = 10 if n_classes == 2 else 6
    assert visits_p_value(model, exact_posterior(n_classes), N_VISITS, thin=thin) > 1e-3


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.slow
def test_two_threads_make_the_same_visits(n_classes):
    one, two = (tiny_model(n_classes, n_blocks=6, n_jobs=n_jobs) for n_jobs in (1, 2))
    for _ in range(30):
        assert np.array_equal(one.resume(10).assignments_, two.resume(10).assignments_)
    assert np.array_equal(one.coef_samples_, two.coef_samples_)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.slow
def test_visits_catch_a_sampler_that_ignores_the_labels(visits_p_value, n_classes):
    model = tiny_model(n_classes, n_blocks=4)
    model._chain.sampler.responses.token_share[:] = 0
    assert visits_p_value(model, exact_posterior(n_classes), N_VISITS, thin=3) < 1e-6


def test_visits_catch_a_warm_up_that_never_ends(visits_p_value, monkeypatch):
    monkeypatch.setattr(chain.Schedule, "n_warm", 10**9)
    assert visits_p_value(tiny_model(2), exact_posterior(2), 400, 1) < 1e-6


def classes_of(utilities):
    return utilities.argmax(axis=1) if utilities.shape[1] > 1 else 1 * (utilities[:, 0] > 0)


def load(sampler, state, labels):
    """Put a state and its labels into the production sampler."""
    grid, tables = sampler.grid, sampler.tables
    grid.assign(state.z, sampler.n_topics, sampler.rng)
    for table, rows in [
        (tables.n_dk, grid.doc_row[CORPUS.docs]),
        (tables.n_vk, grid.term_row[CORPUS.words]),
        (tables.n_bk, grid.term_block[CORPUS.words]),
    ]:
        table[:] = 0
        np.add.at(table, (rows, state.z), 1)
    probit = sampler.response
    probit.coef[:], probit.y[:6], probit.labels[:6] = state.eta, state.utilities, labels


def largest_geweke_score(n_classes):
    """Test the joint of z, eta, the utilities and the labels, with the words held fixed."""
    mean, variance = ([0.4], [3.0]) if n_classes == 2 else ([0.4, -0.5, 0], [3.0, 1.0, 2.0])
    model = SLDAClassifier(2, alpha=PRIOR.alpha, beta=PRIOR.beta, n_blocks=6, n_iter=0)
    model.set_params(coef_prior_mean=mean, coef_prior_var=variance, random_state=0)
    sampler = model.fit(CORPUS, np.arange(7) % n_classes)._chain.sampler
    states, given_words = enumerate_posterior(log_p_words_and_topics, CORPUS.n_tokens, 2)
    shares = (np.arange(6)[:, None] == CORPUS.docs) / CORPUS.doc_lengths[:6, None]

    def means(state):
        return shares @ state.eta.T[state.z]

    def draw_prior(rng):
        eta = rng.normal(mean, np.sqrt(variance), (2, len(mean))).T
        return SimpleNamespace(z=rng.choice(states, p=given_words), eta=eta)

    def draw_data(state, rng):
        state.utilities = rng.normal(means(state))
        return classes_of(state.utilities)

    def transition(state, labels, rng):
        load(sampler, state, labels)
        sampler._finish_sweep()  # this also hands the kernel its residuals
        while not sampler.step(lambda job, n_tiles: [job(tile) for tile in range(n_tiles)]):
            pass
        eta, utilities = sampler.response.coef.copy(), sampler.response.y[:6].copy()
        return SimpleNamespace(z=sampler.assignments(), eta=eta, utilities=utilities)

    def statistics(state, labels):
        return {
            "z": state.z.mean(),
            "first eta": state.eta[0].mean(),
            "first eta squared": np.mean(state.eta[0] ** 2),
            "last eta squared": np.mean(state.eta[-1] ** 2),
            "utility squared": np.mean(state.utilities**2),
            "residual squared": np.mean((state.utilities - means(state)) ** 2),
            "label is likeliest": np.mean(classes_of(means(state)) == labels),
        }

    rng = np.random.default_rng(1)
    table = geweke.joint_test(
        draw_prior, draw_data, transition, statistics, rng, n_chains=100, n_steps=10
    )
    return table["z"].abs().max()


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.slow
def test_gewekes_test_passes(n_classes):
    assert largest_geweke_score(n_classes) < 4


DRAW_COEFFICIENTS, DRAW_UTILITIES = regression.draw_coefficients, regression.draw_utilities


def coefficients_at_their_mean(*arguments):
    return DRAW_COEFFICIENTS(*arguments[:-1], SimpleNamespace(standard_normal=np.zeros))


def utilities_at_their_median(*arguments):
    median = SimpleNamespace(standard_exponential=lambda size: np.full(size, np.log(2)))
    DRAW_UTILITIES(*arguments[:-1], median)


def utilities_not_truncated(utilities, means, labels, rng):
    utilities[:] = rng.normal(means)


def each_class_against_zero(utilities, means, labels, rng):
    for c in range(utilities.shape[1]):
        DRAW_UTILITIES(utilities[:, c : c + 1], means[:, c : c + 1], 1 * (labels == c), rng)


@pytest.mark.parametrize(
    ("n_classes", "name", "bug"),
    [
        (2, "draw_coefficients", coefficients_at_their_mean),
        (2, "draw_utilities", utilities_at_their_median),
        (2, "draw_utilities", utilities_not_truncated),
        (3, "draw_utilities", each_class_against_zero),
    ],
)
@pytest.mark.slow
def test_gewekes_test_catches_a_planted_bug(monkeypatch, n_classes, name, bug):
    monkeypatch.setattr(regression, name, bug)
    assert largest_geweke_score(n_classes) > 5


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_log_joint_counts_the_utilities_and_coefficients(n_classes):
    model = tiny_model(n_classes)
    z, probit = model.assignments_, model._sampler.response
    expected = log_p_words_and_topics(z) + stats.norm.logpdf(probit.coef, 0.4, np.sqrt(3)).sum()
    for eta, column in zip(probit.coef, probit.y.T, strict=True):
        zbar, utilities = slda.design(z, CORPUS.docs, column, 2)
        expected += stats.norm.logpdf(utilities, zbar @ eta).sum()
    assert model.log_joint_.iloc[-1] == pytest.approx(expected)


# Documents that use one term each, so that their classes are plain to see.
NUMBERS = np.arange(24) % 3
OBVIOUS = 20 * np.eye(3, dtype=int)[NUMBERS]


def fit(y, X=OBVIOUS):
    return SLDAClassifier(6, alpha=0.1, n_iter=40, random_state=0).fit(X, y)


@pytest.mark.parametrize(
    ("names", "container"),
    [
        ([2, 1, 1], list),
        ([1, -1, -1], np.array),
        ([2.0, 1.0, 1.0], np.array),
        (["yes", "no", "no"], list),
        (["rock", "jazz", "folk"], tuple),
        (["rock", "jazz", "folk"], np.array),
        (["nan", "None", ""], list),
        ([True, False, True], np.array),
        (["b", "c", "a"], lambda y: pd.Categorical(y, categories=["c", "unused", "b", "a"])),
        (["b", "c", "a"], lambda y: pd.Series(y, index=range(24, 0, -1))),
        ([7, 30, 4], lambda y: pd.Series(y, dtype="Int64")),
    ],
)
def test_labels_of_any_type_are_mapped_through_classes(names, container):
    labels = [names[number] for number in NUMBERS]
    model, classes = fit(container(labels)), sorted(set(names))
    assert model.classes_.tolist() == classes
    assert list(map(type, model.classes_.tolist())) == list(map(type, classes))
    assert model.predict(OBVIOUS).tolist() == labels
    assert model.score(OBVIOUS, container(labels)) == 1
    numbered = fit([classes.index(label) for label in labels])
    assert np.array_equal(model.predict_proba(OBVIOUS), numbered.predict_proba(OBVIOUS))
    assert model.coef_.shape == ((6,) if len(classes) == 2 else (3, 6))


@pytest.mark.parametrize("dtype", [None, object, "category", "nullable"])
@pytest.mark.parametrize("names", [["no", "yes"], [1, 2], [False, True]])
@pytest.mark.parametrize("missing", [None, np.nan])
def test_a_missing_label_leaves_its_document_unlabelled(names, missing, dtype):
    y = [*names, missing] * 8
    if dtype == "nullable":
        y = pd.Series(y).convert_dtypes()
    elif dtype is not None:
        y = pd.Series(y, dtype=dtype)
    model = fit(y)
    assert model.classes_.tolist() == names
    assert np.array_equal(model.coef_samples_, fit([0, 1, np.nan] * 8).coef_samples_)
    assert model.score(OBVIOUS, y) == 1


@pytest.mark.parametrize("dtype", ["Int64", "category"])
def test_integers_stay_integers_beside_a_missing_label(dtype):
    large = [2**53, 2**53 + 1]  # one and the same as floats
    y = pd.Series([*large, None] * 8, dtype="Int64").astype(dtype)
    assert fit(y).classes_.tolist() == large


def test_score_counts_an_unseen_label_as_wrong_and_skips_a_missing_one():
    model = fit(["a", "b", "c"] * 8)
    assert model.score(OBVIOUS[:3], ["a", "new", None]) == 0.5
    assert model.score(OBVIOUS[:3], ["a", "new", None], sample_weight=[3, 1, 5]) == 0.75


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (None, "y is None"),
        ([None] * 24, "missing"),
        (["a", None] * 12, "1 class"),
        (["a", "b"], "2 rows"),
        ([0.5, 1.5] * 12, "continuous"),
        ([0, 1, np.inf] * 8, "infinite"),
        (np.eye(3)[NUMBERS], "1d array"),
    ],
)
def test_bad_labels_are_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        fit(y)


def test_too_many_classes_are_refused():
    with pytest.raises(ValueError, match="1001 class"):
        fit(np.arange(1001), np.ones((1001, 2)))


@pytest.mark.parametrize("shape", [(6,), (3, 6)])
@pytest.mark.slow
def test_on_simulated_data_coefficients_are_recovered_and_probabilities_calibrated(shape):
    coef = np.random.default_rng(0).normal(0, 3, shape)
    train, test = (synthetic.bars(n, 40, 3, 0.3, seed) for seed, n in enumerate([2000, 3000]))
    model = SLDAClassifier(6, alpha=0.3, beta=0.1, random_state=0)
    model.fit(train.corpus, synthetic.labels(train, coef, 2))

    samples = model.coef_samples_[..., align_topics(train.topic_word, model.topic_word_)]
    errors = samples - coef
    if len(shape) == 2:
        errors -= errors.mean(axis=1, keepdims=True)  # only differences between classes matter
    assert np.abs(errors.mean(axis=0) / errors.std(axis=0)).max() < 4
    # Of three classes one is all but absent from a topic, so that coefficient is barely bounded.
    *others, widest = np.sort(errors.std(axis=0), axis=None)
    assert max(others) < 1 and widest < (1 if len(shape) == 1 else 2)  # 1.3 in a long run

    probabilities = model.predict_proba(test.corpus)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    happened = synthetic.labels(test, coef, 3)[:, None] == model.classes_

    def worst_gap(forecasts):
        bins = np.digitize(forecasts, [0.1, 0.3, 0.5, 0.7, 0.9]).ravel()
        return np.abs(np.bincount(bins, (happened - forecasts).ravel()) / np.bincount(bins)).max()

    # A bin holds a few hundred forecasts, so chance alone gives gaps of about 0.03.
    too_sure = probabilities**3 / (probabilities**3).sum(axis=1, keepdims=True)
    assert worst_gap(probabilities) < 0.08 < worst_gap(too_sure)
