"""LDA with groups of terms: the reference, the kernel, the chain and the estimator."""

import itertools
import signal

import numpy as np
import pytest
from numba import njit
from scipy.special import softmax

from tmlib import LDA, Corpus, dirichlet, load, priors
from tmlib.kernels.simd import LANES, WIDTH, splat
from tmlib.kernels.sweep import new_work, recount, weigh
from tmlib.models import archive, dense, term_groups
from tmlib.reference import admixture, lda
from tmlib.reference.exact import count_visits, enumerate_posterior

TINY = Corpus([0, 1, 1, 5, 2, 3, 4, 0], [0, 2, 4, 5, 6, 7, 8], 6)
GROUPS = np.array([0, 0, 1, 2, 1, 0])
ALPHA, BETA = np.array([0.5, 0.9]), np.array([0.3, 0.5, 0.2, 0.7, 0.4, 0.6])
DATA = TINY.docs, TINY.words, GROUPS, ALPHA, BETA
LABELS = ["word"] * 7 + ["unused", "tag", "tag", "word", "year"]  # for the fixture `counts`


@pytest.fixture(scope="module")
def exact():
    return enumerate_posterior(lambda z: admixture.log_joint(z, *DATA), 8, 2)


def tiny_model(**settings):
    fixed = {"alpha": ALPHA, "beta": BETA, "term_groups": GROUPS, "n_iter": 20, "random_state": 0}
    return LDA(2, **fixed | settings).fit(TINY)


def test_the_joint_sums_to_one_given_each_tokens_group():
    docs, choices = np.array([0, 0, 1, 1]), [np.flatnonzero(g == GROUPS) for g in (0, 1, 0, 1)]
    total = sum(
        np.exp(admixture.log_joint(np.array(z), docs, np.array(words), GROUPS, ALPHA, BETA))
        for words in itertools.product(*choices)
        for z in itertools.product(range(2), repeat=4)
    )
    assert total == pytest.approx(1)


def test_each_conditional_is_the_normalised_joint(exact):
    states, posterior = exact
    for z, i in itertools.product(states[::7], range(8)):
        rivals = posterior[np.delete(states == z, i, axis=1).all(axis=1)]
        assert admixture.conditional(i, z, *DATA) == pytest.approx(rivals / rivals.sum())


def test_the_reference_sweep_visits_the_posterior():
    data, rng = (TINY.docs[:4], TINY.words[[0, 2, 4, 3]], *DATA[2:]), np.random.default_rng(0)
    _, posterior = enumerate_posterior(lambda z: admixture.log_joint(z, *data), 4, 2)
    z = np.zeros(4, int)
    visits = count_visits([z := admixture.sweep(z, *data, rng) for _ in range(6000)], 2)
    assert visits / 6000 == pytest.approx(posterior, abs=0.025)


@njit
def weigh_one(tables, pieces, work, token):
    d, v, _ = token
    recount(tables, None, work, 0, token, -1, pieces)
    weigh(tables, None, work, (d, d, d, d), (v, v, v, v), splat(0), pieces)
    recount(tables, None, work, 0, token, 1, pieces)


@pytest.mark.parametrize("n_blocks", [1, 3, 8])
@pytest.mark.parametrize(("n_topics", "size"), [(3, 1), (21, 1), (4, 1e-11), (4, 1e7)])
def test_the_kernels_weights_and_the_log_joint(counts, n_blocks, n_topics, size):
    corpus, groups = Corpus.from_counts(counts[:6]), np.unique(LABELS, return_inverse=True)[1]
    alpha, beta = size * np.linspace(0.2, 2, n_topics), size * np.linspace(0.1, 1, 12)
    model = LDA(n_topics, alpha=alpha, beta=beta, term_groups=LABELS, n_blocks=n_blocks)
    z = model.set_params(n_iter=2, random_state=0).fit(corpus).assignments_
    data, sampler = (z, corpus.docs, corpus.words, groups, alpha, beta), model._sampler
    assert model.log_joint_[2] == pytest.approx(admixture.log_joint(*data))
    for i, v in enumerate(corpus.words):
        # The weights are linear in pi, so at its mean they are the fully collapsed conditional.
        piece = sampler.term_prior.piece[v]
        mass = sampler.n_bk + sampler.block_beta[:, None]
        mass[piece, z[i]] = sampler.n_bk[piece, z[i]] - 1
        mass[piece, z[i]] += sampler.block_beta[piece]
        rivals = sampler.term_prior.piece_group == groups[v]
        sampler.set_shares(rivals, np.log(mass[rivals] / mass[rivals].sum(axis=0)))
        work, grid = new_work(sampler.tables.alpha.size), sampler.grid
        token = grid.doc_row[corpus.docs[i]], grid.term_row[v], z[i]
        weigh_one(sampler.tables, sampler.pieces, work, token)
        sums = work.sums.reshape(-1, LANES, WIDTH)[:, 0].astype(float)
        weights = np.diff(sums, axis=0, prepend=0).ravel()
        expected = admixture.conditional(i, *data)
        assert weights[:n_topics] / weights.sum() == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize(
    ("n_blocks", "n_jobs", "largest", "n_split"),
    [(1, 1, 0.25, 0), (4, 1, 0.25, 2), (3, 1, 99, 0), (6, 2, 2, 1)],
)
@pytest.mark.slow
def test_visits_with_whole_and_split_groups(
    visits_p_value, exact, monkeypatch, n_blocks, n_jobs, largest, n_split
):
    monkeypatch.setattr(term_groups, "LARGEST_WHOLE", largest)
    model = tiny_model(n_blocks=n_blocks, n_jobs=n_jobs)
    assert len(model._sampler.term_prior.wholes) == n_split
    assert visits_p_value(model, exact[1], 2500, 3) > 1e-3


@pytest.mark.slow
def test_one_normaliser_for_all_groups_is_caught(visits_p_value, exact):
    assert visits_p_value(tiny_model(term_groups=[0] * 6), exact[1], 2500, 3) < 1e-6


def test_beta_in_place_of_its_sum_is_caught(visits_p_value, exact):
    model = tiny_model(n_blocks=1)
    model._sampler.tables.block_beta[:] = BETA.mean()
    assert visits_p_value(model, exact[1], 2500, 3) < 1e-6


@pytest.mark.slow
def test_shares_set_to_their_mean_are_caught(visits_p_value, exact, monkeypatch):
    monkeypatch.setattr(dirichlet, "sample_log", lambda alpha, _: np.log(dirichlet.mean(alpha)))
    assert visits_p_value(tiny_model(n_blocks=4), exact[1], 2500, 3) < 1e-6


def test_averages_and_transform_approach_the_exact_means(exact):
    model = tiny_model(n_blocks=2, thin=1, transform_iter=20_000).resume(6000)
    tables = [lda.count_tables(z, TINY.docs, TINY.words, 2, 6) for z in exact[0]]
    n_dk, n_kv = map(np.array, zip(*tables, strict=True))
    theta = np.average(dirichlet.predictive(n_dk, ALPHA), 0, exact[1])
    assert model.doc_topic_ == pytest.approx(theta, abs=0.02)
    for group in range(3):
        terms = group == GROUPS
        phi = np.average(dirichlet.predictive(n_kv[..., terms], BETA[terms]), 0, exact[1])
        assert model.topics_in(group).to_numpy() == pytest.approx(phi, abs=0.02)
    assert model.topic_word_.sum(axis=1) == pytest.approx(1)

    first, second = model.topics_in(0)["1"].to_numpy(), model.topics_in(1)["4"].to_numpy()
    states = np.array(list(itertools.product(range(2), repeat=2)))
    n_k = np.eye(2)[states].sum(axis=1)
    log_p = np.log(first[states[:, 0]] * second[states[:, 1]])
    theta = softmax(log_p + dirichlet.log_marginal_sequence(n_k, ALPHA)) @ (n_k + ALPHA) / 3.4
    assert model.transform([[0, 1, 0, 0, 1, 0]])[0] == pytest.approx(theta, abs=0.003)


def test_one_topic_has_the_closed_form_perplexity():
    model = LDA(1, beta=1, term_groups=["a", "a", "b", "b"], n_iter=2).fit([[3, 1, 2, 0]])
    probabilities = 5 / 8 * 2 / 6, 3 / 8 * 3 / 4  # the group's share, and the term's within it
    assert model.perplexity([[0, 1, 1, 0]]) == pytest.approx(np.prod(probabilities) ** -0.5)


def test_beta_is_learned_for_each_group(counts):
    model = LDA(3, term_groups=LABELS, n_iter=10, burn_in=10, n_blocks=8, random_state=0)
    corpus = model.fit(counts).corpus_
    _, n_kv = lda.count_tables(model.assignments_, corpus.docs, corpus.words, 3, 12)
    for label in set(LABELS):
        terms = model.term_groups_ == label
        expected = priors.learn_beta(n_kv[:, terms], 0.05, 20)
        assert model.beta_[terms] == pytest.approx(expected, rel=1e-4)


def test_ctrl_c_in_mid_sweep_then_save_load_and_resume(counts, monkeypatch, tmp_path):
    def make(n_jobs):
        return LDA(3, term_groups=LABELS, n_iter=60, n_blocks=8, n_jobs=n_jobs, random_state=0)

    whole, model, real, calls = make(2).fit(counts), make(1), dense.resample_tile, []

    def interrupting(*arguments):
        calls.append(real(*arguments))
        if len(calls) == 90:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(dense, "resample_tile", interrupting)
    with pytest.raises(KeyboardInterrupt):
        model.fit(counts, checkpoint=(path := tmp_path / "model.npz"))
    assert model._sampler.next_round == 1
    resumed = load(path).resume()
    for name in "assignments_", "topic_word_", "doc_topic_", "beta_", "log_joint_", "term_groups_":
        np.testing.assert_array_equal(getattr(resumed, name), getattr(whole, name))

    tree = archive.read(path)
    tree["chain"]["sampler"]["term_prior"]["groups"] = np.arange(5)
    archive.write(path, tree)
    with pytest.raises(ValueError, match="damaged"):
        load(path)

    whole.save(path, small=True)
    assert load(path).topics_in("tag").equals(whole.topics_in("tag"))
    assert load(path).perplexity(counts) == whole.perplexity(counts)


@pytest.mark.parametrize("bad", [[0, 1], "words", [0.5] * 12, [None] * 12, [[0] * 12]])
def test_bad_groups_are_named(counts, bad):
    with pytest.raises(ValueError, match="term_groups must be 12"):
        LDA(term_groups=bad).fit(counts)


def test_a_later_fit_forgets_the_groups(counts):
    model = LDA(2, term_groups=LABELS, n_iter=2).fit(counts)
    with pytest.raises(ValueError, match="no group 'colour'"):
        model.topics_in("colour")
    assert model.set_params(term_groups=None).fit(counts).term_groups_ is None
