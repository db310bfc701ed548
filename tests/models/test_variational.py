import pickle
import signal
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy.special import digamma
from sklearn.exceptions import NotFittedError

from tests.models.cases import assert_same_fit
from tmlib import Corpus, VariationalLDA, diagnostics, dirichlet, evaluate, load, synthetic
from tmlib.models import archive
from tmlib.models import variational_steps as steps
from tmlib.reference import variational as vb

SAVED = Path(__file__).parents[1] / "saved" / "version-2"
ALPHA = np.array([0.3, 0.8, 0.5])
both_methods = pytest.mark.parametrize("method", ["batch", "online"])


def make(**settings):
    return VariationalLDA(
        **{"n_topics": 3, "n_iter": 14, "batch_size": 8, "random_state": 0} | settings
    )


def never_falls(model):
    return (model.elbo_.diff().dropna() > -1e-11 * model.elbo_.abs().max()).all()


def worst_topic(truth, model):
    found = model.topic_word_[diagnostics.align_topics(truth.topic_word, model.topic_word_)]
    return np.abs(found - truth.topic_word).sum(axis=1).max() / 2


def assert_sweeps_match_the_reference(counts):
    corpus, beta = Corpus.from_counts(counts), np.linspace(0.1, 1, 12)
    tokens = corpus.docs, corpus.words
    model = make(alpha=ALPHA, beta=beta, n_iter=0, doc_iter=4).fit(corpus)
    kept = np.zeros(corpus.n_tokens, bool)
    for sweep in range(6):
        gamma, lam = model.gamma_, model.lambda_
        r = vb.e_step(lam, *tokens, ALPHA, 4 if sweep else 2)
        if sweep:  # each document takes the better of a fresh start and one more round
            warm = vb.responsibilities(gamma, lam, *tokens)
            for d in np.unique(corpus.docs):
                own = corpus.docs == d
                alone = np.zeros(own.sum(), int), corpus.words[own], ALPHA, beta
                old, new = (
                    vb.elbo(x[own], vb.dirichlets(x[own], *alone)[0], lam, *alone)
                    for x in (warm, r)
                )
                r[own], kept[own] = (warm if old > new else r)[own], old > new
        gamma, lam = vb.dirichlets(r, *tokens, ALPHA, beta)
        model.resume(1)
        np.testing.assert_allclose(model.gamma_, gamma, rtol=1e-7)
        np.testing.assert_allclose(model.lambda_, lam, rtol=1e-7)
        bound = vb.elbo(r, gamma, lam, *tokens, ALPHA, beta)
        np.testing.assert_allclose(model.elbo_.iloc[-1], bound, rtol=1e-9)
    assert kept.any()


def test_sweeps_match_the_reference(counts):
    assert_sweeps_match_the_reference(counts)


@pytest.mark.parametrize("bug", ["log for digamma", "no old start", "no entropy"])
def test_planted_bugs_are_caught(counts, monkeypatch, bug):
    e_step, bound = steps.e_step, steps.bound
    name, planted = {
        "log for digamma": ("digamma", np.log),
        "no old start": ("e_step", lambda *a: e_step(*a[:3], None, *a[4:])),
        "no entropy": ("bound", lambda *a: bound(*a[:2], 0, *a[3:])),
    }[bug]
    monkeypatch.setattr(steps, name, planted)
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        assert_sweeps_match_the_reference(counts)


@pytest.mark.parametrize(("total_docs", "totals"), [(500, (500, 500)), ("auto", (10, 30))])
def test_online_steps_match_the_reference(counts, total_docs, totals):
    settings = {"alpha": ALPHA, "beta": 0.2, "batch_size": 20, "total_docs": total_docs}
    model, lam = make(**settings), make(**settings, n_iter=0).fit(counts[:10]).lambda_
    sizes = 0.5 * 10**-0.7, 10.5**-0.7
    for part, rho, total in zip((counts[:10], counts[10:]), sizes, totals, strict=True):
        part = Corpus.from_counts(part)
        r = vb.e_step(lam, part.docs, part.words, ALPHA, 20)
        lam = vb.online_step(lam, r, part.words, np.full(12, 0.2), total / part.n_docs, rho)
        np.testing.assert_allclose(model.partial_fit(part).lambda_, lam, rtol=1e-7)


@both_methods
@pytest.mark.parametrize("prior", ["auto", 0.01, 2.0])
def test_the_bound_is_below_the_enumerated_evidence(method, prior):
    corpus = Corpus.from_counts([[2, 1, 0], [0, 1, 2], [1, 0, 1]])
    model = make(n_topics=2, alpha=prior, beta=prior, method=method, batch_size=2).fit(corpus)
    exact = vb.log_evidence(corpus.docs, corpus.words, model.alpha_, np.full(3, model.beta_))
    assert -np.inf < model.elbo_.iloc[-1] < exact


@both_methods
def test_with_one_topic_the_bound_is_the_evidence(counts, method):
    model = make(n_topics=1, beta=0.3, method=method).fit(counts)
    exact = dirichlet.log_marginal_sequence(counts.sum(axis=0), np.full(12, 0.3))
    np.testing.assert_allclose(model.elbo_, exact)


@pytest.mark.parametrize("prior", ["auto", 1e-12, 0.02, 3.0])
@pytest.mark.parametrize("doc_iter", [1, 20])
def test_the_batch_bound_never_falls(prior, doc_iter):
    for seed in range(3):
        corpus = synthetic.lda(40, 4, 50, doc_length=20, random_state=seed).corpus
        settings = {"alpha": prior, "beta": prior, "doc_iter": doc_iter, "random_state": seed}
        model = make(n_topics=6, n_iter=50, **settings).fit(corpus)
        assert model.elbo_.index.tolist() == list(range(1, 51))
        assert never_falls(model)


@pytest.mark.parametrize("start", [1e-3, 1.0, 100.0])
def test_newtons_method_finds_the_prior_that_gave_the_logs(start):
    found = steps.learn_prior(np.full(3, start), vb.expected_log(ALPHA))
    assert found == pytest.approx(ALPHA, rel=1e-4)
    tied = steps.learn_prior(np.array([start]), digamma(0.07) - digamma(0.07 * 900), 900)
    assert tied == pytest.approx([0.07], rel=1e-4)


@both_methods
def test_the_best_of_a_few_fits_recovers_topics_and_priors(method):
    truth = synthetic.lda(400, 4, 200, alpha=0.3, beta=0.1)
    settings = {"n_topics": 4, "n_iter": 40, "batch_size": 50, "method": method}
    fits = [make(**settings, random_state=seed).fit(truth.corpus) for seed in range(3)]
    model = max(fits, key=lambda fit: fit.elbo_.iloc[-1])
    assert worst_topic(truth, model) < 0.06
    assert model.alpha_ == pytest.approx(np.full(4, 0.3), rel=0.3)
    assert model.beta_ == (pytest.approx(0.1, rel=0.3) if method == "batch" else 0.05)


@pytest.mark.slow
def test_online_fits_do_not_stall_short_of_the_bars():
    truth = synthetic.bars()
    fits = [VariationalLDA(10, method="online", random_state=seed) for seed in range(4)]
    assert min(worst_topic(truth, fit.fit(truth.corpus)) for fit in fits) < 0.08


def test_an_online_fit_in_one_batch_takes_whole_steps(counts):
    corpus = Corpus.from_counts(counts)
    model = make(alpha=ALPHA, beta=0.2, method="online", batch_size=128, n_iter=3).fit(corpus)
    r = vb.e_step(model.lambda_, corpus.docs, corpus.words, ALPHA, 20)
    lam = vb.dirichlets(r, corpus.docs, corpus.words, ALPHA, np.full(12, 0.2))[1]
    np.testing.assert_allclose(model.resume(1).lambda_, lam, rtol=1e-7)


def test_a_start_from_assignments_keeps_their_topics():
    truth = synthetic.bars(200)
    model = make(n_topics=10, n_iter=3).fit(truth.corpus, assignments=truth.assignments)
    assert np.abs(model.topic_word_ - truth.topic_word).sum(axis=1).max() < 0.15


def test_a_stream_recovers_the_topics_in_constant_memory():
    truth = synthetic.lda(6000, 4, 200, doc_length=40, alpha=0.3, beta=0.1)
    model, sizes, held = make(n_topics=4, batch_size=50), [], []
    tracemalloc.start()
    for first in range(0, 6000, 100):
        model.partial_fit(truth.corpus[first : first + 100])
        sizes.append(len(pickle.dumps(model)))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(sizes) - min(sizes) < 50
    assert min(held[-10:]) - min(held[5:15]) < 100_000  # those parts' tokens take 720,000 bytes
    assert worst_topic(truth, model) < 0.1
    assert (model.n_docs_seen_, len(model.doc_topic_), len(model.elbo_)) == (6000, 100, 0)
    with pytest.raises(ValueError, match="partial_fit"):
        model.resume(1)


def test_later_parts_are_matched_to_the_first():
    with pytest.raises(ValueError, match="every document is empty"):
        make().partial_fit(np.zeros((3, 2)))
    model = make().partial_fit(Corpus.from_texts(["ant ant bee", "cat dog"]))
    with pytest.warns(UserWarning, match="100.0%"):
        model.partial_fit(Corpus.from_texts(["eel fox"]))
    assert model.doc_topic_[0] == pytest.approx(model.alpha_ / model.alpha_.sum())
    assert model.partial_fit(["dog ant", "bee"]).term_counts_.tolist() == [1, 1, 0, 1]
    with pytest.raises(ValueError, match=r"2 features.*4 features"):
        model.partial_fit([[1, 2]])
    assert model.partial_fit(model.corpus_[:0]).n_docs_seen_ == 5


def test_scores_are_those_of_document_completion(counts):
    model = make().fit(counts)
    expected = evaluate.document_completion(counts, model.topic_word_, model.alpha_)
    assert model.perplexity(counts) == expected.perplexity
    assert model.score(counts) == expected.log_likelihood.sum()


@both_methods
@pytest.mark.parametrize(
    ("lengths", "n_terms", "settings"),
    [
        ([1, 100_000, 3], 30, {"n_topics": 500, "beta": 1e-6}),
        ([1, 50, 3], 30, {"n_topics": 1}),
        ([1, 50, 3], 1, {}),
        ([1, 2, 1], 30, {"n_topics": 2000}),
        ([1, 2, 1], 30, {"n_topics": 2000, "alpha": 1e-12, "beta": 1e-12}),
        ([1, 50, 3], 30, {"alpha": 1e8, "beta": 1e8}),
        ([1, 50, 3], 30, {"n_iter": 0}),
    ],
)
def test_extremes_give_finite_proportions(lengths, n_terms, settings, method):
    corpus = synthetic.lda(3, 4, n_terms, doc_length=lengths).corpus
    model = make(**settings, method=method, batch_size=2).fit(corpus)
    for table in model.doc_topic_, model.topic_word_:
        assert (table > 0).all()
        assert table.sum(axis=1) == pytest.approx(1)
    assert np.isfinite(model.elbo_).all()


@both_methods
def test_threads_never_change_the_fit(counts, monkeypatch, method):
    alone = make(n_jobs=1, method=method).fit(counts)
    monkeypatch.setattr(steps, "TASK_SIZE", 16)
    assert_same_fit(make(n_jobs=4, method=method).fit(counts), alone)


def test_a_saved_stream_goes_on_and_a_small_file_transforms(counts, tmp_path):
    model, path = make().fit(counts).partial_fit(counts[:9]), tmp_path / "model.npz"
    model.save(path)
    assert_same_fit(load(path).partial_fit(counts), model.partial_fit(counts))
    model.save(path, small=True)
    np.testing.assert_array_equal(load(path).transform(counts), model.transform(counts))
    with pytest.raises(NotFittedError, match="saved small"):
        load(path).partial_fit(counts)


def test_released_files_open_whole():
    full, small = (load(SAVED / f"VariationalLDA{size}.npz") for size in ("", ".small"))
    np.testing.assert_array_equal(full.transform(["dog bone"]), small.transform(["dog bone"]))
    assert sorted(small.top_words(1)) == [["dog"], ["tea"]]
    assert never_falls(full.resume(5))
    assert full.n_iter_ == 20


@pytest.mark.parametrize("name", ["lam", "n_dk", "alpha", "beta", "mean_log_theta"])
@pytest.mark.parametrize("spoil", [lambda a: a[1:], lambda a: -a - 1e-3, lambda a: a * np.nan])
def test_a_damaged_file_is_refused(tmp_path, name, spoil):
    tree = archive.read(SAVED / "VariationalLDA.npz")
    tree["state"][name] = spoil(tree["state"][name])
    archive.write(tmp_path / "model.npz", tree)
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "model.npz")


@both_methods
def test_ctrl_c_stops_at_once_and_resumes_exactly(counts, monkeypatch, method):
    real, calls = steps.update_documents, []

    def interrupting(*arguments):
        calls.append(real(*arguments))
        if len(calls) == 7:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(steps, "update_documents", interrupting)
    model = make(method=method, n_jobs=1)
    with pytest.raises(KeyboardInterrupt):
        model.fit(counts)
    assert len(calls) == 7
    model.alpha_[:] = model.gamma_[:] = model.lambda_[:] = model.topic_word_[:] = 0  # all copies
    assert_same_fit(model.resume(), make(method=method).fit(counts))
