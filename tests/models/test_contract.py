"""What every estimator promises, whatever its model. These tests use public names alone."""

import inspect
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import tmlib
from tests.models.cases import CASES, LIKE_LDA, OF_TEXT, assert_proportions, assert_same_fit, fitted
from tmlib import Corpus, load, synthetic

NAMED = pd.DataFrame(CASES["LDA"].X, columns=list("abcdefghijkl"))
SEED_WORDS = {"first": ["c", "a"], "second": ["a", "k"]}
ONLINE = {"online": CASES["VariationalLDA"].but(method="online", batch_size=1)}
ROW = np.arange(30)
TABLE = pd.DataFrame({"party": np.where(ROW % 2, "left", "right"), "year": ROW, "author": ROW % 6})
DMR = replace(CASES["LDA"], covariates=TABLE).but(formula="party + cr(year, df=3)")
COVARIATES = {
    "formula": DMR,
    "clusters, sparse": DMR.but(formula=None, clustered_by="author", n_topics=150),
    "both, with groups": DMR.but(clustered_by="author", term_groups=[0] * 9 + [1] * 3),
}
# Settings that give a model more state to save, or another sampler.
VARIANTS = COVARIATES | {
    "sparse": CASES["LDA"].but(n_topics=150),
    "groups of terms": CASES["LDA"].but(term_groups=["word"] * 9 + ["tag"] * 3),
    "seed words": replace(CASES["LDA"], X=NAMED).but(seed_words=SEED_WORDS),
    "seed words, sparse": replace(CASES["LDA"], X=NAMED).but(seed_words=SEED_WORDS, n_topics=150),
    "seed words, classes": replace(CASES["SLDAClassifier"], X=NAMED).but(seed_words=SEED_WORDS),
    "background": CASES["LabeledLDA"].but(n_background=1),
    "online": CASES["VariationalLDA"].but(method="online"),
    "growing": CASES["HDP"].but(alpha_0=50, gamma=50, beta=0.05, initial_topics=1),
    "shrinking": CASES["HDP"].but(initial_topics=300),
    "several alphas": CASES["Admixture"].but(shared_alpha=False, beta="auto"),
    "fixed alpha": CASES["Admixture"].but(alpha=0.3),
    "sparse between": CASES["MMSB"].but(between=(1, 5)),
    "named nodes": replace(CASES["MMSB"].but(between=(1, 5)), X=nx.grid_2d_graph(3, 4)),
}


def over(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=cases)


def without(cases, name):
    return {key: case for key, case in cases.items() if key != name}


every_estimator, text_estimators = over(CASES), over(OF_TEXT)
transformers = over(without(CASES, "MMSB"))


def test_no_estimator_is_left_out():
    classes = filter(inspect.isclass, (getattr(tmlib, name) for name in tmlib.__all__))
    estimators = {kind for kind in classes if issubclass(kind, BaseEstimator)}
    assert estimators == {case.kind for case in CASES.values()}


@over(without(OF_TEXT, "HDP") | ONLINE)
def test_an_empty_document_keeps_its_row_and_gets_the_given_prior_mean(case):
    X = [[2, 1], [0, 0], [0, 3]]
    model = case.fit(X, alpha=[1, 2, 5])
    for theta in model.doc_topic_, model.transform(X):
        assert theta.shape == (3, 3)
        assert theta[1] == pytest.approx([1 / 8, 2 / 8, 5 / 8])


@over(without(OF_TEXT, "LabeledLDA"))
def test_an_empty_document_gets_the_learned_prior_mean(case):
    model = case.fit()
    for theta in model.doc_topic_, model.transform(case.X):
        assert theta[4] == pytest.approx(model.alpha_ / model.alpha_.sum())


@text_estimators
def test_unseen_words_give_the_prior_mean_and_one_warning(case):
    model = case.fit(Corpus.from_texts(["red red blue", "green blue", "red"]))
    with pytest.warns(UserWarning, match="100.0%") as caught:
        theta = model.transform(Corpus.from_texts(["mauve teal"]))
    assert len(caught) == 1
    assert theta[0] == pytest.approx(model.alpha_ / model.alpha_.sum())


@text_estimators
def test_a_corpus_is_matched_by_word(case):
    model = case.fit(Corpus.from_texts(["ant ant bee", "cat dog dog", "dog cat"] * 5))
    by_word = model.transform(Corpus.from_tokens([["dog", "ant", "dog"]], ["dog", "ant"]))
    np.testing.assert_array_equal(by_word, model.transform([[1, 0, 0, 2]]))
    np.testing.assert_array_equal(by_word, model.transform(pd.DataFrame({"dog": [2], "ant": [1]})))


@text_estimators
def test_every_form_of_counts_gives_one_fit(case):
    model = case.fit()
    for form in np.asarray, sparse.csr_array, sparse.csc_matrix, sparse.coo_array:
        assert_same_fit(case.fit(form(case.X)), model)
        assert_same_fit(case.fit(form(case.X.astype(float))), model)
    assert_same_fit(case.fit(Corpus.from_counts(case.X)), model)


@text_estimators
@pytest.mark.parametrize("bad", [0.37, -1, np.nan, np.inf])
def test_bad_counts_are_located(case, bad):
    X = case.X.astype(float)
    X[2, 5] = bad
    for call in case.fit, case.fit().transform:
        with pytest.raises(ValueError, match="row 2, column 5"):
            call(X)


@text_estimators
def test_the_wrong_width_names_both(case):
    with pytest.raises(ValueError, match=r"11 features.*12 features"):
        case.fit().transform(case.X[:, 1:])


@text_estimators
def test_transform_names_the_lack_of_documents(case):
    with pytest.raises(ValueError, match="no documents"):
        case.fit().transform(Corpus.from_counts(case.X)[:0])


@text_estimators
def test_only_empty_documents_are_refused(case):
    with pytest.raises(ValueError, match="every document is empty"):
        case.fit(np.zeros((3, 2)))


# Each estimator must refuse these values of every setting that it has.
BAD_SETTINGS = {
    "n_topics": [0, -1, 2.5, "3", None, True, 10**9],
    "alpha": [0, -1, np.nan, np.inf, 1e-20, "symmetric", None, [1, 2], [1, 0, 1], [[1, 1, 1]]],
    "beta": [0, -1, np.nan, 1e30, "symmetric", [1, 1, 1]],
    "seed_words": [{}, ["a"], {"first": ["a"]}],
    "seed_weight": [0, np.nan, "auto", [1, 2]],
    "n_iter": [-1, 1.5],
    "burn_in": [-1, "half"],
    "thin": [0],
    "trace_every": [0],
    "transform_iter": [0],
    "formula": [3, ["party"]],
    "n_blocks": [0, 10**6],
    "n_jobs": [0, "all"],
    "random_state": [-1, "seed"],
    "progress": ["yes"],
    "n_background": [-1, 0.5, None, 10**9],
    "method": ["gibbs", None],
    "doc_iter": [0, 10**9],
    "batch_size": [0, 1.5],
    "learning_offset": [0.5, np.inf],
    "learning_decay": [0.2, 2, "fast"],
    "total_docs": [0, 9, 10**400],
    "alpha_0": [0, np.nan, 1e9, "learn", None, [1], True],
    "gamma": [-1, np.inf, 1e-20, [1, 2]],
    "initial_topics": [0, 2.5, "auto", 10**9],
    "n_populations": [0],
    "shared_alpha": [2],
    "start": ["pca"],
    "n_groups": [0, 257],
    "within": [(1, np.nan)],
    "between": [(1, 2, 3)],
    "directed": ["yes"],
    "init": ["best"],
    "node_moves": [None],
}


@every_estimator
def test_a_bad_setting_is_named_and_leaves_the_old_fit_whole(case):
    is_network = case.kind is tmlib.MMSB
    other = case.X[:10, :10] if is_network else case.X[:10]
    bad = case.accepted(**BAD_SETTINGS)
    if is_network:
        bad["alpha"] = [*bad["alpha"], [1, 2, 3]]  # its alpha is one number
    untouched, model = case.fit(), case.fit()
    for name, values in bad.items():
        model.set_params(**untouched.get_params())
        for value in values:
            with pytest.raises(ValueError, match=name):
                case.run(model.set_params(**{name: value}), other)
            if hasattr(model, "partial_fit"):
                with pytest.raises(ValueError, match=name):
                    case.make(**{name: value}).partial_fit(other)
        assert_same_fit(model, untouched)


@over(without(OF_TEXT, "HDP"))  # which adds topics until they fill the memory
def test_tables_beyond_memory_are_refused(case):
    many = case.accepted(n_topics=60_000, n_background=60_000)
    with pytest.raises(ValueError, match="GB"):
        case.fit(Corpus([0, 1, 2], [0, 1, 2, 3], 10**8), **many)


@every_estimator
def test_everything_needs_a_fit_first(case, tmp_path):
    model = case.make()
    calls = [model.resume, lambda: model.resume(1), lambda: model.save(tmp_path / "model.npz")]
    calls += [lambda: case.answers(model), getattr(model, "top_words", model.resume)]
    for call in calls:
        with pytest.raises(NotFittedError):
            call()
    results = "log_joint_ elbo_ membership_ ancestry_ allele_frequencies_ alpha_samples_"
    for name in set(results.split()) & set(fitted(case.fit())):
        with pytest.raises(NotFittedError):
            getattr(model, name)


@over(LIKE_LDA)  # the others have extremes of their own
@pytest.mark.parametrize(
    ("lengths", "settings"),
    [
        ([1, 100_000, 3], {"n_topics": 500, "beta": 1e-6, "n_blocks": 8}),
        ([1, 50, 3], {"n_topics": 1}),
        ([1, 2, 1], {"n_topics": 40}),
        ([1, 50, 3], {"alpha": 1e-12, "beta": 1e-12, "n_blocks": 50}),
        ([1, 50, 3], {"alpha": 1e8, "beta": 1e8, "n_blocks": 4}),
        ([1, 50, 3], {"n_iter": 0}),
    ],
)
@pytest.mark.slow
def test_extremes_give_finite_proportions(case, lengths, settings):
    corpus = synthetic.lda(3, 4, 30, doc_length=lengths).corpus
    model = case.fit(corpus, **{"n_iter": 20, "transform_iter": 4} | settings)
    assert_proportions(model.doc_topic_, model.topic_word_, model.transform(corpus))
    assert np.isfinite(model.log_joint_).all()
    assert model.assignments_.max() < model.n_topics


@over(CASES | {"covariates": DMR.but(clustered_by="author")})
@pytest.mark.slow
def test_threads_never_change_the_fit(case):
    if case.covariates is not None:
        case = replace(case, covariates=pd.concat([TABLE] * 10))
    if case.kind.__name__ in OF_TEXT:
        case = replace(case, X=synthetic.lda(300, 5, 200).corpus)
    case = case.but(**case.accepted(n_blocks=16))
    with ThreadPoolExecutor(3) as pool:
        models = list(pool.map(lambda n_jobs: case.fit(n_jobs=n_jobs), [1, 2, 4]))
    for model in models[1:]:
        assert_same_fit(model, models[0], case.answers)


@pytest.mark.slow
def test_a_fresh_process_gives_the_same_fits():
    cases = [case.but(**case.accepted(n_blocks=8)) for case in CASES.values()]
    jobs = [(case.make(), case.X, case.y(case.X)) for case in cases]
    program = (
        "import pickle, sys; jobs = pickle.load(sys.stdin.buffer);"
        "pickle.dump([model.fit(X, y) for model, X, y in jobs], sys.stdout.buffer)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(jobs))
    for model, case in zip(pickle.loads(output), cases, strict=True):
        assert_same_fit(model, case.fit())


@over(CASES | {"formula": DMR})
def test_a_clone_or_a_second_fit_gives_the_same_fit(case):
    model = case.fit()
    assert_same_fit(case.run(clone(model)), model)
    assert_same_fit(case.run(case.fit().resume(3)), model)


@every_estimator
def test_seeds_differ_and_numpys_global_generator_is_untouched(case):
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    seeds = None, None, 0, 1, np.random.default_rng(1), np.random.RandomState(2)
    name = "lambda_" if case.kind is tmlib.VariationalLDA else "assignments_"
    states = {getattr(case.fit(random_state=seed), name).tobytes() for seed in seeds}
    assert len(states) == len(seeds)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


@transformers
def test_a_documents_proportions_depend_on_it_alone(case):
    model, X = case.fit(transform_iter=40), case.X
    theta = model.transform(X)
    np.testing.assert_array_equal(model.transform(X[[9]]), theta[[9]])
    np.testing.assert_array_equal(model.transform(X[::-1]), theta[::-1])
    many = model.transform(np.concatenate([X] * 200))
    np.testing.assert_array_equal(many, np.tile(theta, (200, 1)))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).transform(X), theta)


@pytest.mark.slow
@over(CASES | VARIANTS)
def test_a_copy_resumed_on_other_threads_equals_one_longer_fit(case, tmp_path):
    case = case.but(**case.accepted(burn_in=30, n_blocks=8))
    saved, checkpoint = tmp_path / "model.npz", tmp_path / "checkpoint.npz"
    whole = case.fit(n_iter=100, n_jobs=1)
    expected = fitted(whole), case.answers(whole)
    for stop in 0, 13, 37, 50:
        first_part = case.run(case.make(n_iter=stop, n_jobs=2), checkpoint=checkpoint)
        first_part.save(saved)
        for copy in load(saved), load(checkpoint), pickle.loads(pickle.dumps(first_part)):
            assert copy.get_params() == first_part.get_params()
            assert_same_fit(copy, first_part)
            copy.resume(100 - stop)
            np.testing.assert_equal((fitted(copy), case.answers(copy)), expected, f"from {stop}")


@over(CASES | VARIANTS)
def test_a_small_file_serves_new_data_and_cannot_resume(case, tmp_path):
    model = case.fit()
    model.save(tmp_path / "model.npz", small=True)
    small = load(tmp_path / "model.npz")
    np.testing.assert_equal(case.answers(small), case.answers(model))
    with pytest.raises(NotFittedError, match="saved small"):
        small.resume(1)


@every_estimator
def test_resuming_leaves_earlier_results_alone(case):
    model, name = case.fit(), "membership_" if case.kind is tmlib.MMSB else "topic_word_"
    held, copy = getattr(model, name), getattr(model, name).copy()
    assert not np.array_equal(getattr(model.resume(20), name), copy)
    np.testing.assert_array_equal(held, copy)


@over(LIKE_LDA | {name: CASES[name] for name in ("LabeledLDA", "HDP", "Admixture")})
def test_editing_results_leaves_the_chain_alone(case):
    model = case.fit(burn_in=10)
    model.alpha_[:] = model.assignments_[:] = 0
    with pytest.raises(ValueError, match="read-only"):
        model.topic_word_[0] = 0
    assert_same_fit(model.resume(10), case.fit(n_iter=40, burn_in=10))


@over(CASES | {"formula": DMR})
def test_ctrl_c_leaves_a_checkpoint_that_resumes_exactly(case, tmp_path):
    """Each family also has a test that presses it at a chosen point in mid-sweep."""
    case, path = case.but(**case.accepted(burn_in=10)), tmp_path / "model.npz"
    model = case.fit()

    def press():
        while model.n_iter_ < 35:
            time.sleep(0.001)
        signal.raise_signal(signal.SIGINT)

    with ThreadPoolExecutor(1) as pool, pytest.raises(KeyboardInterrupt):
        pool.submit(press)
        model.resume(10**6, checkpoint=path)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    whole = case.fit(n_iter=model.n_iter_ + 5)
    for stopped in model, load(path):
        assert_same_fit(stopped.resume(5), whole)


@every_estimator
def test_progress(case, capsys):
    case.fit(progress=False)
    assert capsys.readouterr() == ("", "")
    case.fit(progress=True)
    assert "30/30" in "".join(capsys.readouterr())


@text_estimators
def test_top_words_follow_the_topics(case):
    model = case.fit(Corpus.from_counts(case.X, list("abcdefghijkl")))
    for words, topic in zip(model.top_words(99), model.topic_word_, strict=True):
        assert topic[["abcdefghijkl".index(word) for word in words]].tolist() == sorted(topic)[::-1]
    assert [len(words) for words in model.top_words(2)] == [2] * getattr(model, "n_topics_", 3)


@text_estimators
def test_in_a_pipeline(case):
    pipeline = clone(make_pipeline(CountVectorizer(), case.make()))
    texts = ["ant ant bee", "cat dog dog"] * 4
    shape = 1, getattr(pipeline.fit(texts, case.y(texts))[-1], "n_topics_", 3)
    assert pipeline.transform(["bee"]).shape == shape
    pipeline[-1].set_output(transform="pandas")
    theta = pipeline.transform(["bee"])
    assert isinstance(theta, pd.DataFrame) and theta.shape == shape


@over(OF_TEXT | {"VariationalLDA": CASES["VariationalLDA"].but(n_iter=3)})
@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_scikit_learns_estimator_checks(case, monkeypatch):
    """They run on whole numbers. Only those that need fractions may fail."""
    real = estimator_checks._enforce_estimator_tags_X

    def as_counts(estimator, X, X_test=None, **options):
        def whole(table):
            return np.round(table * 4).astype(table.dtype)

        shifted = real(estimator, X, X_test, **options)
        return whole(shifted) if X_test is None else tuple(map(whole, shifted))

    monkeypatch.setattr(estimator_checks, "_enforce_estimator_tags_X", as_counts)
    results = estimator_checks.check_estimator(case.make(), on_fail=None)
    failures = {
        result["check_name"]: result["exception"]
        for result in results
        if result["status"] == "failed"
        and "tf-idf" not in f"{result['exception']} {result['exception'].__cause__}"
    }
    assert not failures
    assert sum(result["status"] == "passed" for result in results) > 35
