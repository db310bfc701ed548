"""A cluster runs the chain of one machine, and leaves a model that does not depend on it."""

import pickle
import signal
import weakref

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.base import clone

from tmlib import LDA, SLDA, SLDAClassifier, choose_n_topics, fit_chains, load
from tmlib.distributed import ring, sampler
from tmlib.models.base import MANY_TOPICS
from tmlib.models.chain import Chain

RUN = {"n_iter": 14, "burn_in": 10, "thin": 2, "n_blocks": 18, "random_state": 0, "progress": False}
MODELS = {"dense": LDA(5, **RUN), "sparse": LDA(MANY_TOPICS, **RUN), "supervised": SLDA(4, **RUN)}


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


def test_worker_processes_give_one_machines_chain(client, model, corpus, y, assert_same):
    expected = clone(model).fit(corpus, y)
    assert_same(model.fit(corpus, y, client=client, checkpoint_every=12), expected)


@pytest.mark.parametrize(
    ("n_workers", "n_threads", "n_blocks"), [(1, 2, 12), (3, 2, 28), (2, 1, 1), (4, 1, 130)]
)
def test_so_does_any_shape_of_cluster(
    threaded, corpus, y, assert_same, monkeypatch, n_workers, n_threads, n_blocks
):
    # The last grid has more blocks than documents or terms. Small pieces make many transfers.
    monkeypatch.setattr(ring, "PIECE", 3001)
    with threaded(n_workers, n_threads) as client:
        for model in MODELS.values():
            model = clone(model).set_params(n_blocks=n_blocks, n_iter=2, burn_in=1)
            expected = clone(model).fit(corpus, y[:, 0])
            assert_same(model.fit(corpus, y[:, 0], client=client), expected)


def test_seed_words_give_one_machines_chain(client, model, corpus, y, assert_same, tmp_path):
    model.set_params(seed_words={"first": ["w03", "w40"], "second": ["w40", "w21"]})
    expected = clone(model).fit(corpus, y)
    model.set_params(n_iter=11).fit(corpus, y, client=client).save(tmp_path / "model.npz")
    model = load(tmp_path / "model.npz").resume(3, client=client)
    assert_same(model, expected)
    assert model.seed_table().equals(expected.seed_table())


def test_given_priors_and_first_topics_are_used(client, corpus, assert_same):
    rng = np.random.default_rng(2)
    model = LDA(3, alpha=[0.1, 2, 0.5], beta=rng.uniform(0.01, 3, 60), **RUN | {"n_iter": 2})
    first = rng.integers(3, size=corpus.n_tokens)
    expected = clone(model).fit(corpus.to_counts(), assignments=first)
    assert_same(model.fit(corpus.to_counts(), assignments=first, client=client), expected)


@pytest.mark.parametrize("n_topics", [1, 2, 7, 1000, 40_000])
@pytest.mark.parametrize("n_tokens", [1, 10, 1001])
def test_first_topics_are_those_of_one_call(monkeypatch, n_topics, n_tokens):
    monkeypatch.setattr(sampler, "PIECE", 7)
    monkeypatch.setattr(sampler, "DRAWS", 7)
    one, other = np.random.default_rng(3), np.random.default_rng(3)
    expected = one.integers(n_topics, size=n_tokens, dtype=np.uint16)
    assert np.array_equal(sampler.first_topics(other, n_topics, n_tokens), expected)
    assert other.bit_generator.state == one.bit_generator.state


def test_a_chain_moves_to_a_cluster_in_mid_sweep_and_back(client, model, corpus, y, assert_same):
    expected = clone(model).fit(corpus, y)
    model.set_params(n_iter=11).fit(corpus, y)
    for _ in range(2):  # where Ctrl-C might leave it
        assert not model._chain.step(lambda task, n: [task(tile) for tile in range(n)])
    assert_same(model.resume(2, client=client).resume(1), expected)


def test_the_model_outlives_its_client(threaded, model, corpus, y, assert_same, tmp_path):
    expected = clone(model).set_params(n_iter=2).fit(corpus, y)
    with threaded(2) as client:
        model.set_params(n_iter=2).fit(corpus, y, client=client)
    model.save(tmp_path / "model.npz")
    copies = [pickle.loads(pickle.dumps(model)), load(tmp_path / "model.npz"), model]
    for copy in copies:
        assert_same(copy, expected)
    expected.resume(12)
    for copy in copies:
        assert_same(copy.resume(12), expected)
    with pytest.raises(ValueError, match="closed"):
        model.resume(1, client=client)


def test_ctrl_c_keeps_every_finished_sweep(client, corpus, assert_same, monkeypatch):
    model, step = clone(MODELS["dense"]), Chain.step
    expected = clone(model).fit(corpus)

    def interrupted(chain, for_each):
        if chain.n_sweeps == 2:
            signal.raise_signal(signal.SIGINT)
        return step(chain, for_each)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Chain, "step", interrupted)
        model.fit(corpus, client=client)
    assert model.n_iter_ == 3
    assert_same(model.resume(), expected)


def test_a_second_ctrl_c_does_not_wait_and_frees_the_workers(client, corpus, monkeypatch):
    model, rings = clone(MODELS["dense"]), []

    def never_answers(stuck, *arguments):
        rings.append(weakref.ref(stuck))
        for _ in range(2):
            signal.raise_signal(signal.SIGINT)
        pytest.fail("The fit is still waiting.")

    monkeypatch.setattr(ring.Ring, "sweep", never_answers)
    with pytest.raises(KeyboardInterrupt) as kept:  # as a notebook keeps the last traceback
        model.fit(corpus, client=client)
    assert "after 0 sweeps" in kept.value.__notes__[0]
    assert rings[0]() is None


def test_the_scheduler_forgets_each_leg(client, corpus, monkeypatch):
    sweep, known = ring.Ring.sweep, []

    def counting(*arguments):
        known.append(sum("sweep" in str(key) for key in list(client.cluster.scheduler.tasks)))
        return sweep(*arguments)

    monkeypatch.setattr(ring.Ring, "sweep", counting)
    clone(MODELS["dense"]).fit(corpus, client=client, checkpoint_every=4)
    assert 0 < max(known) <= 4 * 12  # two shards take twelve tasks a sweep


def test_what_a_cluster_cannot_run_is_refused(client, corpus):
    with pytest.raises(ValueError, match="without term_groups"):
        LDA(term_groups=np.arange(60) % 2).fit(corpus, client=client)
    classifier = SLDAClassifier(2, n_iter=1).fit(corpus, np.arange(120) % 2)
    with pytest.raises(ValueError, match="runs only"):
        classifier.resume(1, client=client)
    with pytest.raises(TypeError, match="client must be"):
        LDA().fit(corpus, client="a scheduler's address")
    with pytest.raises(ValueError, match="n_topics"):
        LDA(0).fit(corpus, client=client)
    with pytest.raises(ValueError, match="y has 3 rows"):
        SLDA().fit(corpus, [1, 2, 3], client=client)


def test_several_chains_and_the_search_for_k_run_on_the_workers(client, corpus, monkeypatch):
    model = LDA(3, n_iter=20, trace_every=1, random_state=0, progress=False)
    chains, table = fit_chains(model, corpus, n_chains=2), choose_n_topics(model, corpus, [2, 3])
    monkeypatch.setattr(Chain, "run", None)  # so that nothing can be fitted in this process
    with parallel_config(backend="dask", client=client):
        assert np.array_equal(fit_chains(model, corpus, n_chains=2).topic_words, chains.topic_words)
        assert choose_n_topics(model, corpus, [2, 3]).equals(table)
