from types import SimpleNamespace

import numpy as np
import pytest

from tmlib import MMSB
from tmlib.families.mmsb import sampler as mmsb_sampler
from tmlib.reference import exact, geweke, mmsb

pytestmark = pytest.mark.slow

X = np.nan
DIRECTED = np.array([[X, 1, X], [0, X, X], [X, 1, X]])
UNDIRECTED = np.array([[X, 1, 0], [1, X, 1], [0, 1, X]])
PATH = np.array([[X, 1, X], [X, X, 0], [X, X, X]])
SETTINGS = {"alpha": 0.4, "within": (2, 0.3), "between": (0.2, 0.7), "random_state": 0}


def problem(adjacency, n_groups, directed):
    pairs = np.argwhere(~np.isnan(adjacency))
    pairs = pairs if directed else pairs[pairs[:, 0] < pairs[:, 1]]
    data = mmsb.Data(pairs, adjacency[tuple(pairs.T)].astype(int), len(adjacency), directed)
    within = np.eye(n_groups, dtype=bool)[..., None]
    blocks = np.where(within, SETTINGS["within"][::-1], SETTINGS["between"][::-1])
    return data, mmsb.Prior(np.full(n_groups, SETTINGS["alpha"]), blocks)


@pytest.fixture
def p_value(visits_p_value):
    def run(adjacency, n_groups, directed, n_samples=1500, **settings):
        data, prior = problem(adjacency, n_groups, directed)
        _, posterior = exact.enumerate_posterior(
            lambda z: mmsb.log_joint(z.reshape(-1, 2), data, prior), data.pairs.size, n_groups
        )
        settings |= SETTINGS | {"n_iter": 20, "burn_in": 10**6, "trace_every": 10**6}
        model = MMSB(n_groups, directed=directed, progress=False, **settings).fit(adjacency)
        flat = SimpleNamespace(
            n_topics=n_groups,
            resume=lambda n: SimpleNamespace(assignments_=model.resume(n).assignments_.ravel()),
        )
        return visits_p_value(flat, posterior, n_samples)

    return run


@pytest.fixture
def nodes_only(monkeypatch):
    """The pairs' updates would repair much of the damage of a wrong node move."""
    monkeypatch.setattr(mmsb_sampler, "resample_pairs", lambda *arguments: None)


@pytest.mark.parametrize("directed", [True, False])
def test_weights_joint_and_estimates_equal_the_references(directed, monkeypatch):
    rng = np.random.default_rng(0)
    adjacency = rng.choice([0, 1, X], (8, 8))
    adjacency = adjacency if directed else np.triu(adjacency) + np.triu(adjacency, 1).T
    np.fill_diagonal(adjacency, X)
    data, prior = problem(adjacency, 3, directed)
    real, sums = mmsb_sampler.resample_pairs, []

    def spy(*arguments):
        real(*arguments)
        sums[:] = arguments[-1]  # as the last pair left them

    monkeypatch.setattr(mmsb_sampler, "resample_pairs", spy)
    model = MMSB(3, n_iter=0, burn_in=99, directed=directed, **SETTINGS).fit(adjacency)
    for _ in range(10):
        z = model.resume(1).assignments_
        shares = np.diff(np.array(sums) / np.array(sums)[:, -1:], prepend=0)
        expected = mmsb.conditional(len(z) - 1, z, data, prior)
        np.testing.assert_allclose(shares[-1][:, None] * shares[:-1], expected)
        assert model.log_joint_.iloc[-1] == pytest.approx(mmsb.log_joint(z, data, prior))
        theta, phi = mmsb.estimates(z, data, prior)
        np.testing.assert_allclose(model.membership_, theta)
        np.testing.assert_allclose(model.block_probs_, phi)


CASES = [(DIRECTED, 2, True), (UNDIRECTED, 2, False), (PATH, 3, True)]


@pytest.mark.parametrize("case", CASES[:2])
def test_pair_updates_visit_the_posterior(p_value, case):
    assert p_value(*case, node_moves=False) > 1e-3


@pytest.mark.parametrize("case", CASES)
def test_node_moves_visit_the_posterior(p_value, nodes_only, case):
    assert p_value(*case) > 1e-3


def test_both_visit_the_posterior_in_rounds_of_one_row(p_value, monkeypatch):
    monkeypatch.setattr(mmsb_sampler, "WORK_PER_ROUND", 1)
    assert p_value(*CASES[0], n_samples=800) > 1e-3


@pytest.mark.parametrize(
    ("kernel", "position", "spoil"),
    [
        ("resample_pairs", 4, lambda prior: prior[::-1].copy()),
        ("resample_pairs", 3, lambda alpha: 4 * alpha),
        ("move_nodes", 3, lambda splits: np.full_like(splits, 0.5)),
        ("move_nodes", 4, lambda chance: np.roll(chance, len(chance) // 2, axis=0)),
    ],
    ids=["priors swapped", "alpha too large", "a split set to its mean", "sides swapped"],
)
def test_planted_bugs_fail(p_value, monkeypatch, request, kernel, position, spoil):
    real = getattr(mmsb_sampler, kernel)

    def wrong(*arguments):
        real(*arguments[:position], spoil(arguments[position]), *arguments[position + 1 :])

    monkeypatch.setattr(mmsb_sampler, kernel, wrong)
    if kernel == "move_nodes":
        request.getfixturevalue("nodes_only")
    assert p_value(*CASES[0], n_samples=1000, node_moves=kernel == "move_nodes") < 1e-5


def test_gewekes_test():
    i, j = pairs = np.argwhere(~np.eye(5, dtype=bool)).T
    prior = problem(PATH, 3, True)[1]

    def draw_prior(rng):
        theta = rng.dirichlet(prior.alpha, 5)
        return (rng.random((20, 2, 1)) > theta[pairs.T].cumsum(axis=2)[..., :-1]).sum(axis=2)

    def draw_data(z, rng):
        return rng.random(20) < rng.beta(prior.blocks[..., 1], prior.blocks[..., 0])[tuple(z.T)]

    def transition(z, y, rng):
        adjacency = np.zeros((5, 5))
        adjacency[i, j] = y
        model = MMSB(3, n_iter=1, directed=True, **SETTINGS | {"random_state": rng})
        return model.fit(adjacency, assignments=z).assignments_

    def statistics(z, y):
        same, own = z[:, 0] == z[:, 1], z[pairs.T == 0]
        return {
            "same": same.mean(),
            "linked within": (same & y).mean(),
            "linked between": (~same & y).mean(),
            "purity": (own[:, None] == own).mean(),
        }

    steps = draw_prior, draw_data, transition, statistics
    table = geweke.joint_test(*steps, np.random.default_rng(0), n_chains=200, n_steps=5)
    assert table["z"].abs().max() < 4


def test_predictions_are_the_exact_posterior_predictive():
    data, prior = problem(DIRECTED, 2, True)
    states, posterior = exact.enumerate_posterior(
        lambda z: mmsb.log_joint(z.reshape(-1, 2), data, prior), 6, 2
    )
    estimates = [mmsb.estimates(z.reshape(-1, 2), data, prior) for z in states]
    expected = np.average([t @ phi @ t.T for t, phi in estimates], axis=0, weights=posterior)
    np.fill_diagonal(expected, 0)
    model = MMSB(2, n_iter=2000, burn_in=10, thin=2, **SETTINGS).fit(DIRECTED)
    np.testing.assert_allclose(model.predict_proba(), expected, atol=0.02)
