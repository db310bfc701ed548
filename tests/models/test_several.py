import pickle
import signal
import subprocess
import sys
import threading

import joblib
import numpy as np
import pytest
from sklearn.base import clone

from tmlib import LDA, SLDA, LabeledLDA, SLDAClassifier, diagnostics, fit_chains, synthetic

BARS = synthetic.bars(n_docs=150, doc_length=40, side=4, alpha=0.2)
SCORES = BARS.doc_topic[:, 0]


def lda(n_topics=8, **settings):
    defaults = {"alpha": 0.2, "beta": 0.1, "n_iter": 40, "random_state": 0, "progress": False}
    return LDA(n_topics, **defaults | settings)


def states(chains):
    return np.array([model.assignments_ for model in chains.models])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({"n_iter": 2000}, "agree"),
        ({"n_iter": 2000, "alpha": "auto", "beta": "auto"}, "agree"),
        ({"n_iter": 2000, "n_topics": 4}, "different modes"),  # too few for the eight bars
        ({"n_iter": 30, "burn_in": 0, "trace_every": 1}, "not settled"),
        ({"n_iter": 100}, "too few draws"),
    ],
)
@pytest.mark.slow
def test_each_verdict_occurs(settings, verdict, seed):
    chains = fit_chains(lda(**settings, random_state=seed), BARS.corpus)
    assert chains.verdict == verdict
    assert chains.same_priors == ("alpha" not in settings)
    if verdict == "agree":
        for topics in chains.topic_words:
            assert np.abs(topics - chains.topic_words[0]).max() < 0.1
        assert diagnostics.topic_distances(BARS.topic_word, topics).min(axis=1).max() < 0.15


@pytest.mark.parametrize(
    ("estimator", "y"), [(LDA, None), (SLDA, SCORES), (SLDAClassifier, SCORES > 0.1)]
)
def test_each_chain_is_an_ordinary_fit_with_its_own_seed(estimator, y):
    model = estimator(3, n_iter=45, random_state=0, progress=False)
    chains = fit_chains(model, BARS.corpus, y, n_chains=2)
    assert not hasattr(model, "topic_word_")
    assert not np.array_equal(*states(chains))
    for fitted, draws in zip(chains.models, chains.draws, strict=True):
        assert fitted.get_params() | {"random_state": 0} == model.get_params()
        alone = clone(fitted).fit(BARS.corpus, y)
        assert np.array_equal(alone.topic_word_, fitted.topic_word_)
        assert draws.tolist() == alone.log_joint_[[30, 40]].tolist()


def test_the_result_depends_on_the_seed_alone():
    expected = states(fit_chains(lda(n_jobs=1), BARS.corpus))
    assert np.array_equal(states(fit_chains(lda(n_jobs=2), BARS.counts)), expected)
    assert np.array_equal(states(fit_chains(lda(), BARS.corpus, n_chains=2)), expected[:2])
    assert not np.array_equal(states(fit_chains(lda(random_state=1), BARS.corpus)), expected)


@pytest.mark.slow
def test_the_callers_back_end_is_used(monkeypatch):
    expected = states(fit_chains(lda(), BARS.corpus))
    monkeypatch.setattr(LDA, "fit", None)  # now only another process can fit
    with joblib.parallel_config(backend="loky", n_jobs=2):
        chains = fit_chains(lda(n_jobs=None), BARS.corpus)
    assert np.array_equal(states(chains), expected)
    assert chains.models[0].resume(1).n_iter_ == 41


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_every_chain(monkeypatch):
    resume, workers, first = LDA.resume, set(), threading.Lock()

    def interrupt_once(model, *arguments, **options):
        workers.add(threading.current_thread())
        if model.n_iter_ > 20 and first.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return resume(model, *arguments, **options)

    monkeypatch.setattr(LDA, "resume", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        fit_chains(lda(n_iter=10**9, n_jobs=2), BARS.corpus)
    for worker in workers:
        worker.join(timeout=60)
        assert not worker.is_alive()


def test_there_is_one_progress_bar_or_none(capsys):
    fit_chains(lda(), BARS.corpus)
    assert capsys.readouterr() == ("", "")
    fit_chains(lda(progress=True), BARS.corpus)
    shown = "".join(capsys.readouterr())
    assert "160/160" in shown
    assert shown.count("\n") == 1


@pytest.mark.filterwarnings("error")
def test_edge_cases_and_pickling():
    assert fit_chains(lda(n_iter=0), BARS.corpus).verdict == "too few draws"
    assert fit_chains(lda(burn_in=1000), BARS.corpus).verdict == "too few draws"
    one_topic = fit_chains(lda(1, n_iter=50, trace_every=1), BARS.corpus)
    assert pickle.loads(pickle.dumps(one_topic)).verdict == "agree"


@pytest.mark.parametrize("n_chains", [1, 2.5, "4", True])
def test_the_number_of_chains_is_checked(n_chains):
    with pytest.raises(ValueError, match="n_chains"):
        fit_chains(lda(), BARS.corpus, n_chains=n_chains)


@pytest.mark.parametrize("name", ["n_topics", "n_iter", "burn_in", "n_jobs", "progress"])
def test_the_models_settings_are_checked(name):
    with pytest.raises(ValueError, match=name):
        fit_chains(lda(**{name: "many"}), BARS.corpus)


def test_only_a_model_is_accepted():
    with pytest.raises(TypeError, match="tmlib estimator"):
        fit_chains(LDA, BARS.corpus)


def test_arviz_is_imported_only_when_used():
    code = "import sys, tmlib; assert 'arviz_stats' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_named_topics_are_compared_in_their_own_order():
    """Two labels that always come together can swap their words, and then chains disagree."""
    counts = np.kron(np.eye(2, dtype=int), np.full((10, 3), 5))
    model = LabeledLDA(alpha=0.1, beta=0.1, n_iter=200, random_state=0)
    chains = fit_chains(model, counts, [["a", "b"]] * 20, n_chains=8)
    assert len({each.topic_word_[0].argmax() // 3 for each in chains.models}) == 2
    assert chains.stability.max() < 0.9


def test_supervised_chains_predict_by_their_average():
    chains = fit_chains(SLDA(4, n_iter=20, random_state=0), BARS.counts, SCORES, n_chains=3)
    means, deviations = np.swapaxes([m.predict(BARS.counts, True) for m in chains.models], 0, 1)
    mean, deviation = chains.predict(BARS.counts, return_std=True)
    assert mean == pytest.approx(means.mean(axis=0))
    assert deviation**2 == pytest.approx((deviations**2 + means**2).mean(axis=0) - mean**2)
    np.testing.assert_array_equal(chains.predict(BARS.counts), mean)
    scores = [model.score(BARS.counts, SCORES) for model in chains.models]
    assert chains.score(BARS.counts, SCORES) > np.mean(scores)

    labels = np.where(SCORES > 0.05, "more", "less")
    chains = fit_chains(SLDAClassifier(4, n_iter=20, random_state=0), BARS.counts, labels, 2)
    chances = np.mean([model.predict_proba(BARS.counts) for model in chains.models], axis=0)
    assert chains.predict_proba(BARS.counts) == pytest.approx(chances)
    likeliest = np.where(chances[:, 1] > 0.5, "more", "less")
    np.testing.assert_array_equal(chains.predict(BARS.counts), likeliest)
    assert chains.score(BARS.counts, labels) == np.mean(likeliest == labels)
    with pytest.raises(TypeError, match="chains of SLDA, not SLDAClassifier"):
        chains.predict(BARS.counts, return_std=True)
    with pytest.raises(TypeError, match="SLDA or SLDAClassifier, not LDA"):
        fit_chains(lda(n_iter=2), BARS.counts, n_chains=2).predict(BARS.counts)
