import itertools

import numpy as np
import pytest
from scipy.special import softmax

from tmlib.reference import prior_tables

DOCS, WORDS = np.array([0, 0, 0, 1]), np.array([0, 2, 2, 1])
ALPHA = np.array([[0.3, 1.2], [2.0, 0.6], [0.5, 0.1]])  # the last document is empty
BETA = np.array([[0.2, 3.0, 0.5], [0.9, 0.4, 1.5]])


def test_the_joint_sums_to_one():
    every = itertools.product(*(itertools.product(range(n), repeat=4) for n in (2, 3)))
    joints = [prior_tables.log_joint(z, DOCS, words, ALPHA, BETA) for z, words in every]
    assert np.exp(joints).sum() == pytest.approx(1)


def test_each_conditional_is_the_normalised_joint():
    for z, i in itertools.product(itertools.product(range(2), repeat=4), range(4)):
        changed = [(*z[:i], k, *z[i + 1 :]) for k in range(2)]
        joints = [prior_tables.log_joint(each, DOCS, WORDS, ALPHA, BETA) for each in changed]
        found = prior_tables.conditional(i, z, DOCS, WORDS, ALPHA, BETA)
        assert found == pytest.approx(softmax(joints))
