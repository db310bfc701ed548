import numpy as np
import pytest

from tmlib import synthetic


def test_proportions_follow_the_covariates_and_the_clusters():
    author = np.arange(8000) % 4
    design, weights = np.c_[np.ones(8000), author % 2], np.array([[0, 1], [0.5, 0], [-1, -1]])
    truth = synthetic.with_covariates(
        design, weights, doc_length=5, clusters=author, cluster_sd=[1, 0.5, 0]
    )
    log_alpha = design @ weights.T + truth.cluster_effects[author]
    np.testing.assert_allclose(np.log(truth.alpha), log_alpha, atol=1e-12)
    assert truth.cluster_effects[:, :2].all() and not truth.cluster_effects[:, 2].any()
    for a, alpha in enumerate(truth.alpha[:4]):
        assert truth.zbar[author == a].mean(axis=0) == pytest.approx(alpha / alpha.sum(), abs=0.03)


@pytest.mark.parametrize(
    "design, settings, message",
    [
        ([[1, 0]], {}, "D x P"),
        ([[1990]], {}, "Centre and scale"),
        ([[np.nan]], {}, "must be a number"),
        ([[1]], {"cluster_sd": 1}, "a label for each"),
        ([[1]], {"clusters": [0, 1]}, "a label for each"),
    ],
)
def test_bad_arguments_are_named(design, settings, message):
    with pytest.raises(ValueError, match=message):
        synthetic.with_covariates(design, [[1], [0]], **settings)
