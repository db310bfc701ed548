import numpy as np
import pytest
from scipy.special import softmax

from tmlib import LDA, effects, synthetic

MIXING = np.array([[1, 0, 0, 0], [0.9, 0.4, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
PAIRS = np.triu_indices(4, 1)


def proportions(rng, n_clusters, size):
    logits = rng.normal(size=(n_clusters, 4)).repeat(size, axis=0)
    return softmax((logits + rng.normal(0, 0.7, logits.shape)) @ MIXING.T, axis=1)


@pytest.mark.parametrize("n_clusters, size", [(300, 1), (40, 10)])
def test_intervals_cover_the_populations_correlation(n_clusters, size):
    rng, clusters = np.random.default_rng(0), np.arange(n_clusters).repeat(size)
    truth = np.corrcoef(proportions(rng, 200_000, 1).T)[PAIRS]
    tables = (
        effects.correlations(proportions(rng, n_clusters, size), 0.9, clusters) for _ in range(100)
    )
    assert 0.85 < np.mean([(t["low"] < truth) & (truth < t["high"]) for t in tables]) < 0.95


def test_the_baseline_is_a_dirichlets_correlation():
    theta = np.random.default_rng(0).dirichlet([0.2, 0.5, 1, 2], 50_000)
    table = effects.correlations(theta)
    np.testing.assert_allclose(table["estimate"], np.corrcoef(theta.T)[PAIRS])
    np.testing.assert_allclose(table["baseline"], table["estimate"], atol=0.015)


def test_too_little_to_go_on_gives_no_false_certainty():
    theta = np.random.default_rng(0).dirichlet([1, 1, 1], 20)
    alone = effects.correlations(theta, clusters=np.zeros(20, int))
    assert (alone["low"] == -1).all() and (alone["high"] == 1).all()
    assert effects.correlations(np.full((5, 2), 0.5))["estimate"].isna().all()
    assert effects.correlations(np.ones((5, 1))).empty


def test_a_model_correlates_its_documents():
    model = LDA(4, n_iter=10, random_state=0).fit(synthetic.bars(50, 20, side=2).corpus)
    table = model.topic_correlations()
    assert list(table) == ["topic", "other", "estimate", "low", "high", "baseline"]
    np.testing.assert_allclose(table["estimate"], np.corrcoef(model.doc_topic_.T)[PAIRS])
