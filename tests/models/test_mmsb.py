import json
import signal
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

from tests.models.cases import assert_same_fit
from tmlib import MMSB, datasets, load, sample_pairs, synthetic
from tmlib.families.mmsb import sampler as mmsb_sampler
from tmlib.models import archive

SMALL = synthetic.network(20).adjacency
GRID = nx.grid_2d_graph(3, 4)


def fit(adjacency=SMALL, n_groups=3, **settings):
    defaults = {"n_iter": 40, "burn_in": 20, "random_state": 0, "progress": False}
    return MMSB(n_groups, **defaults | settings).fit(adjacency)


def match(truth, model):
    return linear_sum_assignment(truth.membership.T @ model.membership_, maximize=True)[1]


@pytest.mark.parametrize(
    ("n_nodes", "blocks", "directed"),
    [
        (110, np.where(np.eye(3), 0.15, 0.005), True),
        (70, np.where(np.eye(4), 0.5, 0.02), False),
        (50, np.where(np.eye(2), 0.02, 0.4), False),
        (50, np.roll(np.where(np.eye(3), 0.5, 0.02), 1, axis=1), True),
    ],
    ids=["sparse", "undirected", "two-sided", "cycle"],
)
@pytest.mark.slow
def test_the_defaults_recover_planted_groups(n_nodes, blocks, directed):
    for seed in range(3):
        truth = synthetic.network(n_nodes, blocks, 1e-6, seed, directed=directed)
        model = MMSB(len(blocks), random_state=seed).fit(truth.adjacency)
        order = match(truth, model)
        assert (model.membership_[:, order].argmax(1) == truth.membership.argmax(1)).mean() > 0.95
        np.testing.assert_allclose(model.block_probs_[np.ix_(order, order)], blocks, atol=0.15)


def test_mixed_memberships_alpha_and_held_out_links_are_recovered():
    truth = synthetic.network(100, np.where(np.eye(3), 0.8, 0.02), alpha=0.3)
    pairs = sample_pairs(truth.adjacency, 0.2, random_state=0)
    model = MMSB(3, random_state=0).fit(truth.adjacency, held_out=pairs)
    order = match(truth, model)
    assert np.abs(model.membership_[:, order] - truth.membership).mean() < 0.07
    assert 0.2 < model.alpha_ < 0.45
    where = pairs["source"], pairs["target"]
    best = (truth.membership @ truth.block_probs @ truth.membership.T)[where]
    assert abs(model.score(pairs) - np.log(np.where(pairs["link"], best, 1 - best)).mean()) < 0.03
    np.testing.assert_allclose(model.predict_proba(pairs), model.predict_proba()[where])


def test_sampsons_factions():
    monks = datasets.monks()
    for seed in range(4):
        model = MMSB(3, random_state=seed).fit(monks.liking.any(axis=0))
        assert adjusted_rand_score(monks.factions, model.membership_.argmax(axis=1)) == 1


def test_held_out_outcomes_cannot_reach_the_fit():
    pairs, flipped = sample_pairs(SMALL, 0.3, random_state=0), SMALL.copy()
    flipped[pairs["source"], pairs["target"]] ^= 1
    first, second = (MMSB(n_iter=20, random_state=0) for _ in range(2))
    assert_same_fit(first.fit(SMALL, held_out=pairs), second.fit(flipped, held_out=pairs))


def test_groups_that_swap_numbers_are_not_averaged_away():
    model = fit(np.kron(np.eye(2), np.ones((3, 3))), 2, alpha=0.1, n_iter=0, thin=1)
    assert len({model.resume(10).assignments_[0, 0] for _ in range(60)}) == 2
    assert model.membership_.max(axis=1).min() > 0.75


@pytest.mark.parametrize(
    ("adjacency", "settings"),
    [
        (SMALL, {"n_groups": 1}),
        (np.eye(2, k=1), {"n_groups": 256, "n_iter": 2}),
        (np.zeros((5, 5)), {}),
        (np.ones((5, 5)), {}),
        (SMALL, {"alpha": 1e-12, "within": 1e-12, "between": 1e-12}),
        (SMALL, {"alpha": 1e8, "within": (1e8, 1e-12), "init": "random"}),
    ],
)
@pytest.mark.filterwarnings("error")
def test_extremes_give_probabilities(adjacency, settings):
    model = fit(adjacency, **settings)
    np.testing.assert_allclose(model.membership_.sum(axis=1), 1)
    assert np.isfinite(model.log_joint_).all()
    assert ((model.predict_proba() >= 0) & (model.predict_proba() <= 1)).all()


def test_an_unobserved_node_gets_the_prior_mean():
    adjacency = SMALL.astype(float)
    adjacency[4] = adjacency[:, 4] = np.nan
    np.testing.assert_allclose(fit(adjacency).membership_[4], 1 / 3)
    with pytest.raises(ValueError, match="no pair is observed"):
        fit(adjacency * np.nan)


def test_misuse_is_named():
    with pytest.raises(ValueError, match="source, target and link"):
        fit().score(SMALL)
    with pytest.raises(ValueError, match="assignments"):
        MMSB().fit(SMALL, assignments=np.full((380, 2), 3))
    with pytest.raises(ValueError, match="held_out="):
        MMSB().fit(SMALL, sample_pairs(SMALL, random_state=0))
    with pytest.warns(UserWarning, match="Only links are observed"):
        fit(np.where(SMALL | SMALL.T, 1, np.nan))


def test_a_small_file_predicts_alike_and_holds_no_link(tmp_path):
    model = fit(GRID)
    model.save(tmp_path / "model", small=True)
    loaded = load(tmp_path / "model")
    np.testing.assert_equal(loaded.predict_proba(GRID.edges), model.predict_proba(GRID.edges))
    assert not {"links", "chain"} & set(archive.read(tmp_path / "model"))
    assert loaded.fit(SMALL).membership_.shape == (20, 3)


def test_ctrl_c_in_mid_sweep_leaves_a_checkpoint_that_resumes_exactly(monkeypatch, tmp_path):
    monkeypatch.setattr(mmsb_sampler, "WORK_PER_ROUND", 50_000)  # three rounds
    real, calls = mmsb_sampler.move_nodes, []

    def interrupting(*arguments):
        calls.append(real(*arguments))
        if len(calls) == 1 + 3 * 25 + 1:  # the first call only compiles
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(mmsb_sampler, "move_nodes", interrupting)
    with pytest.raises(KeyboardInterrupt):
        MMSB(n_iter=40, random_state=0).fit(SMALL, checkpoint=tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.n_iter_ == 25
    assert_same_fit(loaded.resume(), fit())


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        (["chain", "sampler", "links"], np.full((20, 20), 2, np.int8)),
        (["chain", "sampler", "links"], np.zeros((30, 30), np.int8)),
        (["chain", "sampler", "roles"], np.full((20, 20, 2), 3, np.uint8)),
        (["chain", "sampler", "roles"], [0]),
        (["chain", "sampler", "block_prior"], np.ones((2, 3, 2))),
        (["chain", "sampler", "next_round"], 5),
        (["chain", "sums", "phi"], np.ones((1, 3, 3))),
        (["fitted", "alpha_"], -1),
        (["fitted", "nodes_"], ["a"]),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, keys, value):
    fit().save(tmp_path / "model")
    tree = branch = archive.read(tmp_path / "model")
    for key in keys[:-1]:
        branch = branch[key]
    branch[keys[-1]] = value
    archive.write(tmp_path / "model", tree)
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "model")


def test_files_of_version_2_open_whole():
    """Never write these files again: they stand for the files that users keep."""
    stem = Path(__file__).parents[1] / "saved" / "version-2" / "MMSB"
    expected = json.loads(stem.with_suffix(".json").read_text())
    model, small = load(stem.with_suffix(".npz")), load(stem.with_suffix(".small.npz"))
    for loaded in model, small:
        assert list(loaded.nodes_) == expected["nodes"]
        np.testing.assert_allclose(loaded.membership_, expected["membership"])
        np.testing.assert_allclose(loaded.predict_proba(), expected["probabilities"])
    assert model.assignments_.tolist() == expected["assignments"]
    assert model.resume(10).n_iter_ == 40
