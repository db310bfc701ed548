"""With default settings and real text, intervals find no effect in noise and cover planted ones."""

from functools import cache

import numpy as np
import pytest
from scipy.special import ndtri

from tmlib import LDA, SLDA, Corpus, SLDAClassifier, datasets
from tmlib.diagnostics import align_topics
from tmlib.families.slda import response
from tmlib.guide import stand_ins

pytestmark = pytest.mark.slow

both = pytest.mark.parametrize("kind", [SLDA, SLDAClassifier])


@cache
def reviews():
    """Give the ends of 400 film reviews, and whether each is positive."""
    table = datasets.film_reviews()[::5]
    corpus = Corpus.from_texts(table["text"].str[-800:], stop_words="english", min_df=3)
    return corpus, (table["label"] == table["label"].iloc[0]).to_numpy()


@cache
def medley():
    """Give texts dealt from three kinds of prose, whose topics chains agree on, and a state."""
    rng = np.random.default_rng(0)
    tables = datasets.state_of_the_union, datasets.film_reviews, datasets.weaknesses
    sources = [" ".join(table()["text"][:900].str[:600]).split() for table in tables]
    lengths = rng.multinomial(200, rng.dirichlet(np.full(3, 0.5), 250))
    sources = [np.array(words, object) for words in sources]
    texts = [
        " ".join(np.concatenate(list(map(rng.choice, sources, row, strict=True))))
        for row in lengths
    ]
    corpus = Corpus.from_texts(texts, stop_words="english", min_df=5)
    lda = LDA(3, alpha=1, random_state=0).fit(corpus)
    n_dk = np.zeros((len(corpus), 3))
    np.add.at(n_dk, (corpus.docs, lda.assignments_), 1)
    return corpus, lda, n_dk / corpus.doc_lengths[:, None]


def misses(model, truth):
    low, high = np.quantile(model.coef_samples_, [0.05, 0.95], axis=0)
    return (truth < low) | (high < truth)


def placebo(kind, seed, **settings):
    """Fit noise. Give the share of intervals that exclude no effect, and the noise that is left."""
    corpus = reviews()[0]
    y = np.random.default_rng(seed).normal(size=len(corpus))
    model = kind(random_state=seed, progress=False, **settings).fit(
        corpus, y if kind is SLDA else y > 0
    )
    if kind is SLDA:
        return misses(model, y.mean()).mean(), model.noise_var_ / y.var()
    return misses(model, ndtri(np.mean(y > 0))).mean(), 1


@both
@pytest.mark.parametrize("n_iter", [100, 160, 500])
def test_noise_shows_no_effects(kind, n_iter):
    rate, noise = np.mean([placebo(kind, seed, n_iter=n_iter) for seed in range(10)], axis=0)
    assert rate < 0.2  # of 100 intervals, each with a chance of 0.1: three standard errors
    assert noise == pytest.approx(1, abs=0.03)


def test_the_placebo_catches_a_warm_up_that_hears_the_responses(monkeypatch):
    monkeypatch.setattr(response, "stand_ins", lambda corpus, y: y)
    rate, noise = np.mean([placebo(SLDA, seed, n_iter=160) for seed in range(10)], axis=0)
    assert rate > 0.2 and noise < 0.97


@both
def test_planted_coefficients_are_covered(kind):
    (corpus, lda, zbar), missed = medley(), []
    for seed in range(15):
        rng = np.random.default_rng(seed)
        coef = rng.permutation([-1.5, 0, 1.5])
        y = zbar @ coef + rng.normal(size=len(corpus))
        model = kind(3, random_state=seed + 1, progress=False).fit(
            corpus, y if kind is SLDA else y > 0
        )
        assert np.ptp(stand_ins(corpus, zbar @ coef[:, None])) > 0
        order = align_topics(model.topic_word_, lda.topic_word_)
        missed.append(misses(model, coef[order]))
    assert np.mean(missed) < 0.23  # of 45 intervals: three standard errors


@pytest.mark.parametrize("noise", ["normal", "cauchy", "rare class", "constant", "mostly missing"])
def test_the_stand_in_for_noise_is_nearly_always_constant(noise):
    corpus, rng = reviews()[0], np.random.default_rng(0)
    shape = len(corpus), 30
    y = {
        "normal": rng.normal(size=shape),
        "cauchy": rng.standard_cauchy(shape),
        "rare class": 1.0 * (rng.random(shape) < 0.02),
        "constant": np.ones(shape),
        "mostly missing": np.where(rng.random(shape) < 0.1, rng.normal(size=shape), np.nan),
    }[noise]
    guide = stand_ins(corpus, y)
    np.testing.assert_array_equal(np.isnan(guide), np.isnan(y))
    assert np.mean(np.nanmax(guide, axis=0) > np.nanmin(guide, axis=0)) <= 0.1


def test_the_stand_in_follows_a_real_response_on_any_scale():
    corpus = datasets.state_of_the_union_corpus()[::5]
    years = corpus.metadata["year"].to_numpy(float)
    guide, rescaled = stand_ins(corpus, np.column_stack([years, 7 - 1e6 * years])).T
    assert np.corrcoef(guide, years)[0, 1] > 0.8
    assert rescaled == pytest.approx(7 - 1e6 * guide)
