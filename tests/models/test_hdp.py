import signal
from pathlib import Path

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from tests.models.cases import assert_same_fit
from tmlib import HDP, LDA, Corpus, diagnostics, load, synthetic
from tmlib.families.hdp import sampler as hdp_sampler
from tmlib.models import archive
from tmlib.reference.lda import count_tables

MANY_TOPICS = {"alpha_0": 50, "gamma": 50, "beta": 0.05, "initial_topics": 1}
SAVED = Path(__file__).parents[1] / "saved" / "version-2"


def make(**settings):
    return HDP(**{"n_iter": 30, "burn_in": 15, "random_state": 0} | settings)


def assert_usable(model, X):
    assert len(model.topic_word_) == len(model.top_words()) == model.n_topics_
    np.testing.assert_array_equal(np.bincount(model.assignments_), model.topic_sizes_)
    assert (np.diff(model.topic_sizes_) <= 0).all()
    for table in model.topic_word_, model.doc_topic_, model.transform(X):
        assert (table > 0).all()
        assert table.sum(axis=1) == pytest.approx(1)
    assert np.isfinite([*model.log_joint_, model.perplexity(X)]).all()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@pytest.mark.parametrize("initial_topics", [1, 40])
@pytest.mark.slow
def test_the_bars_are_recovered_from_too_few_topics_or_too_many(initial_topics):
    bars = synthetic.bars(300, 50, alpha=0.3)
    model = make(initial_topics=initial_topics, n_iter=1500, burn_in=1200).fit(bars.corpus)
    order = diagnostics.align_topics(bars.topic_word, model.topic_word_)
    assert diagnostics.topic_distances(bars.topic_word, model.topic_word_[order]).trace() < 1
    assert model.topic_sizes_[order].sum() > 0.9 * bars.corpus.n_tokens


@pytest.mark.slow
def test_the_default_start_leaves_no_planted_topics_joined():
    truth = synthetic.lda(400, 40, 1000, doc_length=100, alpha=0.05, beta=0.02)
    model = HDP(random_state=0).fit(truth.corpus)
    assert diagnostics.topic_distances(truth.topic_word, model.topic_word_).min(axis=1).max() < 0.5


def test_the_concentrations_of_a_simulation_are_recovered():
    truth = synthetic.hdp(300, 300, 60, alpha_0=2, gamma=6, beta=0.02)
    model = make(beta=0.02, n_iter=300).fit(truth.corpus, assignments=truth.assignments)
    means = model.trace_[100:].mean()
    assert means["alpha_0"] == pytest.approx(2, rel=0.2)
    assert means["gamma"] == pytest.approx(6, rel=0.5)
    assert means["n_topics"] == pytest.approx(len(truth.topic_word), rel=0.25)


def test_a_number_fixes_a_concentration_and_auto_samples_it(counts):
    for fixed, free in ("alpha_0", "gamma"), ("gamma", "alpha_0"):
        model = make(initial_topics=20, **{fixed: 0.7}).fit(counts)
        assert set(model.trace_[fixed]) == {getattr(model, fixed + "_")} == {0.7}
        assert model.trace_[free].nunique() == 31
        assert model.trace_["n_topics"][[0, 30]].tolist() == [20, model.n_topics_]


def test_averages_follow_each_topic_from_its_birth(counts):
    model, lives = make(n_iter=15, thin=2, **MANY_TOPICS).fit(counts), {}
    corpus, sampler = model.corpus_, model._sampler
    for sweep in range(16, 26):
        z, slots = model.resume(1).assignments_, sampler.topics()
        n_dk, n_kv = count_tables(z, corpus.docs, corpus.words, model.n_topics_, 12)
        now = list(zip(n_dk.T, n_kv, sampler.slots.alpha[slots], strict=True))
        for name, state in zip(sampler.slots.names[slots], now, strict=True):
            lives.setdefault(name, []).extend([state] * (sweep % 2 == 0))
    alive = [lives[name] or [now[k]] for k, name in enumerate(sampler.slots.names[slots])]
    assert {len(lives[name]) for name in sampler.slots.names[slots]} > {0, 1, 5}
    phi = np.array([np.mean([n_kv for _, n_kv, _ in life], axis=0) + 0.05 for life in alive])
    theta = np.array([sum(n_dk + alpha for n_dk, _, alpha in life) for life in alive]).T
    assert model.topic_word_ == pytest.approx(phi / phi.sum(axis=1, keepdims=True))
    assert model.doc_topic_ == pytest.approx(theta / theta.sum(axis=1, keepdims=True))


def test_tables_grow_and_the_spare_room_never_changes_the_chain(counts, monkeypatch):
    model = make(**MANY_TOPICS).fit(counts)
    assert model.n_topics_ > 64
    real = hdp_sampler.HDPSampler._lay_out
    monkeypatch.setattr(hdp_sampler, "ROUND_TOKENS", 37)
    monkeypatch.setattr(
        hdp_sampler.HDPSampler,
        "_lay_out",
        lambda self, z, *slots: real(self, z, *(np.pad(values, (0, 400)) for values in slots)),
    )
    roomy = make(**MANY_TOPICS).fit(counts)
    np.testing.assert_array_equal(roomy.topic_word_, model.topic_word_)


def test_tables_shrink_when_topics_die(counts):
    model = make(initial_topics=300, gamma=0.1, alpha_0=0.1, n_iter=100).fit(counts)
    assert model._sampler.slots.n_k.size < 100
    assert_usable(model, counts)


def test_the_end_of_memory_is_an_error_that_leaves_a_model_to_use_and_resume(
    counts, path, monkeypatch
):
    model = make(**MANY_TOPICS)
    with monkeypatch.context() as patch:
        patch.setattr(hdp_sampler, "MEMORY", hdp_sampler.BYTES_PER_COUNT * (30 + 12) * 40)
        with pytest.raises(ValueError, match=r"41 topics.*limit is 40"):
            make().fit(counts, assignments=np.arange(counts.sum()) % 41)
        with pytest.raises(MemoryError, match="reached 40 topics"):
            model.fit(counts, checkpoint=path)
        assert model.n_topics_ == load(path).n_topics_ == 40
        assert_usable(model, counts)
    assert_same_fit(load(path).resume(), make(**MANY_TOPICS).fit(counts))


def test_a_small_file_predicts_alike_and_holds_no_document(path):
    model = make().fit(Corpus.from_texts(["ant ant bee", "cat dog dog"] * 5))
    model.save(path, small=True)
    np.testing.assert_array_equal(load(path).transform(["dog"]), model.transform(["dog"]))
    assert load(path).n_topics_ == model.n_topics_
    assert not {"corpus", "chain"} & set(archive.read(path))
    with pytest.raises(NotFittedError, match="saved small"):
        _ = load(path).trace_


def test_files_of_version_2_open_whole():
    """Never write these files again: they stand for the files that users keep."""
    model, small = load(SAVED / "HDP.npz"), load(SAVED / "HDP.small.npz")
    assert model.topic_word_ == pytest.approx(small.topic_word_, rel=1e-12)
    assert model.topic_sizes_.tolist() == small.topic_sizes_.tolist()
    assert model.vocabulary_ == small.vocabulary_ == ["ant", "bee", "cat", "dog"]
    assert len(model.resume(10).trace_) == 41
    assert_usable(model, ["dog cat"])


@pytest.mark.parametrize(
    ("keys", "damage"),
    [
        (["chain", "sampler", "assignments"], lambda z: z + 500),
        (["chain", "sampler", "assignments"], lambda z: z[1:]),
        (["chain", "sampler", "alpha"], lambda alpha: alpha * np.nan),
        (["chain", "sampler", "alpha"], lambda alpha: alpha + 1),
        (["chain", "sampler", "names"], lambda names: names[1:]),
        (["chain", "sampler", "next_token"], lambda _: -1),
        (["chain", "sampler", "next_token"], lambda _: 10**6),
        (["chain", "sums", "terms"], lambda sums: sums[1:]),
        (["chain", "sums", "names"], np.zeros_like),
        (["fitted", "gamma_"], lambda _: 0.0),
        (["fitted", "beta_"], lambda _: np.ones(2)),
    ],
)
def test_a_damaged_file_is_refused(counts, path, keys, damage):
    make(**MANY_TOPICS).fit(counts).save(path)
    tree = branch = archive.read(path)
    for key in keys[:-1]:
        branch = branch[key]
    branch[keys[-1]] = damage(branch[keys[-1]])
    archive.write(path, tree)
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def test_ctrl_c_in_mid_sweep_stops_at_once_and_resumes_exactly(counts, path, monkeypatch):
    monkeypatch.setattr(hdp_sampler, "ROUND_TOKENS", 100)
    real, model = hdp_sampler.resample_tokens, make()

    def interrupting(*arguments):
        if (model.n_iter_, arguments[4]) == (20, 100):
            signal.raise_signal(signal.SIGINT)
        return real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(hdp_sampler, "resample_tokens", interrupting)
        model.fit(counts, checkpoint=path)
    assert (model.n_iter_, model._sampler.next_token) == (20, 200)
    assert_usable(model, counts)
    assert_same_fit(load(path).resume(), make().fit(counts))


@pytest.mark.parametrize(
    ("lengths", "settings"),
    [
        ([1, 100_000, 3], {"initial_topics": 500, "beta": 1e-6, "n_iter": 3}),
        ([1, 0, 0], {}),
        ([1, 2, 1], {"initial_topics": 65_535}),
        ([1, 50, 3], {"alpha_0": 1e-12, "gamma": 1e-12, "beta": 1e-12}),
        ([1, 50, 3], {"alpha_0": 1e8, "gamma": 1e8, "beta": 1e8}),
        ([1, 50, 3], {"alpha_0": 1e-12, "gamma": 1e8, "beta": 1e-12}),
        ([1, 50, 3], {"alpha_0": 1e8, "gamma": 1e-12, "beta": 1e-12}),
        ([1, 50, 3], {"n_iter": 0}),
    ],
)
def test_extremes_give_finite_proportions(lengths, settings):
    corpus = synthetic.lda(3, 4, 30, doc_length=lengths).corpus
    assert_usable(make(transform_iter=1, **settings).fit(corpus), corpus)


def test_a_chain_can_start_from_given_assignments(counts):
    z = LDA(4, n_iter=5, random_state=0).fit(counts).assignments_
    model = make(n_iter=0).fit(counts, assignments=1000 * z)
    assert model.n_topics_ == len(set(zip(z, model.assignments_, strict=True))) == 4
    for bad in z[1:], z - 1, z / 2, z + 2**16:
        with pytest.raises(ValueError, match="assignments"):
            model.fit(counts, assignments=bad)
