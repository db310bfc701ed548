"""The sparse sampler has the dense one's target and keeps its promises."""

import inspect
import itertools
import signal
import warnings

import numpy as np
import pytest
from joblib import Parallel, delayed
from numba import njit
from scipy.stats import chisquare

from tmlib import LDA, Corpus, checks, load, priors, synthetic
from tmlib.kernels import sparse as kernel
from tmlib.kernels.lists import slots, spread_out
from tmlib.models import archive, base, grid, sparse
from tmlib.reference import lda

K = base.MANY_TOPICS


@pytest.fixture(scope="module")
def corpus():
    lengths = [0, 1, 2, 3, 700, *range(5, 60), 0]  # both ways of counting a document
    return synthetic.lda(len(lengths), 5, 40, doc_length=lengths).corpus


def fit(corpus, **settings):
    defaults = {"n_topics": K, "n_iter": 30, "burn_in": 20, "n_blocks": 12, "random_state": 0}
    return LDA(**defaults | settings).fit(corpus)


def results(model):
    names = "assignments_", "doc_topic_", "topic_word_", "alpha_", "beta_", "log_joint_"
    return [np.asarray(getattr(model, name)) for name in names]


def tables(model):
    corpus = model.corpus_
    shape = model.n_topics, corpus.n_terms
    n_dk, n_kv = lda.count_tables(model.assignments_, corpus.docs, corpus.words, *shape)
    return np.pad(n_dk, [(0, corpus.n_docs - len(n_dk)), (0, 0)]), n_kv


def test_that_corpus_has_lists_that_are_spread_and_lists_that_are_not(corpus):
    lists = fit(corpus, n_iter=0)._sampler.lists
    assert 0 < np.sum(lists.length > lists.too_long) < corpus.n_terms


def test_a_fit_needs_no_room_for_doc_topic_until_it_is_asked_for(monkeypatch):
    monkeypatch.setattr(checks, "MEMORY", 5 * 1000 * K)
    model = LDA(K, n_iter=2).fit(np.ones((1000, 3), int))
    assert model.topic_word_.shape == (K, 3)
    with pytest.raises(ValueError, match="GB"):
        model.doc_topic_  # noqa: B018
    with pytest.raises(ValueError, match="GB"):
        LDA(K - 1, n_iter=2).fit(np.ones((1000, 3), int))


def test_many_topics_choose_it(corpus):
    assert isinstance(fit(corpus, n_iter=0)._sampler, sparse.SparseSampler)
    assert not isinstance(fit(corpus, n_topics=K - 1, n_iter=0)._sampler, sparse.SparseSampler)


@njit
def listed_weights(f, lists, v, topics):
    for k in range(f.c.size):
        f.ratio[k] = kernel.ratio_with(f, k, 0)
    total = kernel.turn_page(f, kernel.refresh(f), topics[:0], topics)
    kernel.weigh_list(f, lists, v, 0)
    return total, [lists.topics[slot] for slot in slots(lists, v)]


@njit
def spread_weights(f, lists, v):
    spread_out(lists, v, np.zeros(f.n_topics, np.int32))
    return kernel.weigh_spread(f, lists, v, 0)[0]


@pytest.mark.parametrize("size", [1e-11, 1, 1e7])
@pytest.mark.parametrize("n_blocks", [1, 12])
def test_weights_equal_the_references(corpus, n_blocks, size):
    """Weigh a token that is not in the counts, with pi at its mean: weights are linear in pi."""
    alpha, beta = size * np.linspace(0.2, 2, K), size * np.linspace(0.1, 1, corpus.n_terms)
    model = fit(corpus, alpha=alpha, beta=beta, n_blocks=n_blocks, n_iter=0)
    sampler, z = model._sampler, model.assignments_
    mass = sampler.n_bk + sampler.block_beta[:, None]
    sampler.log_share[:] = np.log(mass / mass.sum(axis=0))
    for d, v in itertools.product(
        [0, 2, 4, 30], [*range(0, corpus.n_terms, 3), sampler.grid.term_counts.argmax()]
    ):
        f = sampler.factors(sampler.grid.term_block[v])
        topics = z[corpus.docs == d].astype(np.uint16)
        total, listed = listed_weights(f, sampler.lists, sampler.grid.term_row[v], topics)
        weights = beta[v] * f.c[:K].astype(float)
        weights[listed] += np.diff(f.sums[: len(listed)].astype(float), prepend=0)
        extended = (np.append(*pair) for pair in [(z, 0), (corpus.docs, d), (corpus.words, v)])
        expected = lda.conditional(z.size, *extended, alpha, beta)
        assert weights / weights.sum() == pytest.approx(expected, abs=2e-6)
        assert total == pytest.approx(f.c.sum(dtype=float), rel=1e-5)
        if sampler.grid.term_counts[v] >= K:
            lists = type(sampler.lists)(*map(np.copy, sampler.lists))
            total = spread_weights(f, lists, sampler.grid.term_row[v])
            assert beta[v] * f.c[:K] + f.sums[:K] == pytest.approx(
                weights, abs=2e-6 * weights.sum()
            )
            assert total == pytest.approx(f.sums.sum(dtype=float), rel=1e-5)


def first_draws_p_value(spread):
    """Resample one token again and again, with long lists and several groups of topics."""
    rng, n_topics = np.random.default_rng(0), 200
    corpus = Corpus(np.r_[0, np.ones(40, int), np.zeros(199, int)], [0, 4, 240], 2)
    z, alpha = rng.integers(0, n_topics, 240) // 3 * 3, rng.uniform(0.03, 0.1, n_topics)
    z[:2], beta = 1, np.array([0.6, 0.1])  # the token's old topic has a large share
    model = LDA(n_topics, alpha=alpha, beta=beta, n_iter=0, n_blocks=1)
    sampler = model.fit(corpus, assignments=z)._sampler
    assert sampler.lists.length.max() > 48
    sampler.lists.too_long[sampler.grid.term_row[0]] = 0 if spread else n_topics
    state = [*sampler.lists[1:], sampler.grid.z, sampler.n_bk]
    before, draws = [part.copy() for part in state], []
    for counter in range(10_000):
        sampler.run_kernel(0, 1, 0, np.uint64(1000 * counter))
        draws.append(sampler.grid.z[0])
        for part, copy in zip(state, before, strict=True):
            part[:] = copy
    expected = lda.conditional(0, z, corpus.docs, corpus.words, alpha, beta)
    return chisquare(np.bincount(draws, minlength=n_topics), len(draws) * expected).pvalue


@pytest.mark.parametrize("spread", [False, True])
@pytest.mark.slow
def test_draws_follow_the_conditional(spread):
    assert first_draws_p_value(spread) > 1e-3


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("np.float32(lists.counts[slot] - 1)", "np.float32(lists.counts[slot])"),
        ("np.float32(f.n_dk[old] - 1)", "np.float32(f.n_dk[old])"),
        ("beta[v] * np.float32(others)", "np.float32(0)"),
    ],
)
@pytest.mark.slow
def test_planted_bugs_are_caught(monkeypatch, right, wrong):
    source = inspect.getsource(kernel).replace("@kernel", "@njit(error_model='numpy')")
    assert source.count(right) == 1
    module = vars(kernel) | {"njit": njit}
    exec(source[source.index("@njit") :].replace(right, wrong), module)
    monkeypatch.setattr(sparse, "resample_cell", module["resample_cell"])
    assert first_draws_p_value(spread=False) < 1e-6
    assert first_draws_p_value(spread=True) < 1e-6


@pytest.mark.parametrize("beta", [0.1, np.linspace(0.01, 1, 40)])
def test_the_log_joint_and_the_estimates_equal_the_references(corpus, beta):
    model, states = fit(corpus, alpha=0.1, beta=beta, n_iter=20, thin=1), []
    alpha, beta = model.alpha_, np.broadcast_to(beta, 40)
    for _ in range(3):
        states.append(lda.estimates(*tables(model.resume(1)), alpha, beta))
    expected = lda.log_joint(model.assignments_, corpus.docs, corpus.words, alpha, beta)
    assert model.log_joint_.iloc[-1] == pytest.approx(expected, rel=1e-12)
    theta, phi = (np.mean(each, axis=0) for each in zip(*states, strict=True))
    np.testing.assert_allclose(model.doc_topic_, theta, rtol=1e-12)
    np.testing.assert_allclose(model.topic_word_, phi, rtol=1e-6)


def test_priors_are_learned_from_the_counts(corpus):
    model, start = fit(corpus, n_iter=10), fit(corpus, n_iter=0)
    n_dk, n_kv = tables(model)
    assert model.alpha_ == pytest.approx(priors.learn_alpha(n_dk, start.alpha_, 20))
    assert model.beta_ == pytest.approx(priors.learn_beta(n_kv, start.beta_, 20))


@pytest.mark.parametrize("n_topics", [7, K])
def test_sums_are_widened_before_they_overflow(n_topics):
    model = LDA(n_topics, alpha=1e-9, beta=1, n_iter=0, burn_in=0, thin=1, random_state=0)
    model.fit([[1000]], assignments=np.zeros(1000, int)).resume(70)
    assert model.doc_topic_[0, 0] == pytest.approx(1)


@pytest.mark.slow
def test_threads_and_worker_processes_never_change_the_chain(corpus):
    jobs = (
        delayed(LDA.fit)(fit(corpus, n_iter=0).set_params(n_iter=30, n_jobs=n), corpus)
        for n in (2, 3)
    )
    for model in Parallel(2)(jobs):
        np.testing.assert_equal(results(model), results(fit(corpus, n_jobs=1)))


@pytest.mark.parametrize("cell", [40, 230])
def test_ctrl_c_in_mid_sweep_then_save_load_and_resume(corpus, tmp_path, monkeypatch, cell):
    real, calls, path = sparse.resample_cell, [], tmp_path / "model.npz"

    def interrupting(*arguments):
        calls.append(real(*arguments))
        if len(calls) == cell:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(sparse, "resample_cell", interrupting)
    with pytest.raises(KeyboardInterrupt):
        fit(corpus, n_iter=0, n_jobs=1).resume(30, checkpoint=path)
    loaded = load(path)
    assert loaded._sampler.next_round > 0
    np.testing.assert_equal(results(loaded.resume(30 - loaded.n_iter_)), results(fit(corpus)))


def test_lists_that_do_not_match_the_assignments_are_refused(corpus, tmp_path):
    fit(corpus).save(path := tmp_path / "model.npz")
    tree = archive.read(path)
    listed = tree["chain"]["sampler"]["listed_topics"]
    for damaged in listed[1:], listed + 1, listed[::-1], listed.tolist():
        tree["chain"]["sampler"]["listed_topics"] = damaged
        archive.write(path, tree)
        with pytest.raises(ValueError, match="damaged"):
            load(path)


@pytest.mark.parametrize(("alpha", "beta"), list(itertools.product([1e-12, 1e8], repeat=2)))
@pytest.mark.parametrize(("n_topics", "n_blocks"), [(K, 40), (65_535, 1)])
def test_extreme_priors_keep_the_counts_right(alpha, beta, n_topics, n_blocks):
    corpus = synthetic.lda(4, 3, 12, doc_length=[1, 50, 1, 3]).corpus
    with warnings.catch_warnings(action="error"):
        model = fit(corpus, n_topics=n_topics, alpha=alpha, beta=beta, n_blocks=n_blocks)
    priors = model.alpha_, np.full(12, beta)
    expected = lda.log_joint(model.assignments_, corpus.docs, corpus.words, *priors)
    assert model.log_joint_.iloc[-1] == pytest.approx(expected, rel=1e-9, abs=1)


@pytest.mark.parametrize(
    ("n_tokens", "n_threads"), [(9_999, 1), (60_000, 1), (400_000, 2), (2**25, 32), (2**30, 128)]
)
def test_the_grid_grows_with_the_corpus(n_tokens, n_threads):
    sizes = type("Sizes", (), {"n_tokens": n_tokens, "n_docs": 5000, "n_terms": 5000})
    assert -(-grid.choose_n_blocks(sizes) // 4) == n_threads


def test_a_fine_grid_is_even_though_terms_follow_zipfs_law():
    counts = 10**6 // np.arange(20, 20_000)
    loads = np.bincount(grid.deal_terms(counts, 128), counts)
    assert loads.max() < 1.01 * loads.mean()
    assert set(grid.deal_terms(np.r_[5, np.zeros(39, int)], 32)) == set(range(32))
