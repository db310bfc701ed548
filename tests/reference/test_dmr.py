"""The joint of Dirichlet-multinomial regression, its auxiliaries, and the plain sampler."""

from itertools import product

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import softmax
from scipy.stats import chisquare

from tmlib.reference import dmr, geweke, lda, prior_tables

X, Z = np.array([[1, -1.0], [1, 0.2], [1, 0.7]]), np.eye(2)[[0, 0, 1]]
MEAN, SCALE = np.array([[0.4, 0], [-0.3, 0]]), 0.6
DOCS, BETA = np.array([0, 0, 2]), np.array([[0.3, 0.9], [0.5, 0.2]])
N_DK = np.array([[3, 1], [0, 2], [1, 4]])


def some_parameters(seed):
    return dmr.draw_prior(MEAN, SCALE, 2, np.random.default_rng(seed))


def log_joint(z, words, parameters):
    return dmr.log_joint(np.array(z), DOCS, np.array(words), BETA, parameters, X, Z, MEAN, SCALE)


def test_the_joint_sums_over_all_texts_and_topics_to_the_prior():
    parameters, states = some_parameters(0), list(product(range(2), repeat=3))
    total = sum(np.exp(log_joint(z, w, parameters)) for z in states for w in states)
    assert np.log(total) == pytest.approx(dmr.log_prior(parameters, MEAN, SCALE).sum())


def test_a_tokens_conditional_is_the_normalised_joint():
    parameters, words = some_parameters(1), np.array([0, 1, 1])
    alpha = dmr.doc_alpha(parameters, X, Z)
    joint = softmax([log_joint([1, k, 0], words, parameters) for k in range(2)])
    z = np.array([1, 0, 0])
    assert prior_tables.conditional(1, z, DOCS, words, alpha, BETA) == pytest.approx(joint)


def test_the_auxiliaries_sum_out():
    n, alpha = np.array([[3, 2]]), np.array([[0.8, 1.7]])

    def density(q):
        tables = np.array(list(product([1, 2, 3], [1, 2])))
        return sum(np.exp(dmr.log_augmented(n, m[None], np.array([q]), alpha)) for m in tables)

    assert np.log(quad(density, 0, 1)[0]) == pytest.approx(lda.log_p_topics(n, alpha))


def test_the_poisson_likelihood_is_all_that_depends_on_the_parameters():
    m, q = np.array([[2, 1], [0, 1], [1, 3]]), np.array([0.2, 0.5, 0.7])
    alphas = [dmr.doc_alpha(some_parameters(seed), X, Z) for seed in range(3)]
    rest = [
        dmr.log_augmented(N_DK, m, q, a) - dmr.log_poisson(m, -np.log(q), a).sum() for a in alphas
    ]
    assert np.ptp(rest) < 1e-12


def test_tables_are_drawn_from_their_conditional():
    n_dk, alpha = np.tile([5, 0], (4000, 1)), np.tile([1.3, 0.4], (4000, 1))
    m_dk, _ = dmr.draw_auxiliaries(n_dk, alpha, np.random.default_rng(0))
    weights = (dmr.stirling(5) * 1.3 ** np.arange(6))[1:]
    assert chisquare(np.bincount(m_dk[:, 0])[1:], 4000 * weights / weights.sum()).pvalue > 1e-3
    assert not m_dk[:, 1].any()


@pytest.mark.slow
@pytest.mark.parametrize("has_bug", [False, True])
def test_geweke(has_bug, monkeypatch):
    if has_bug:  # every token at a table of its own
        right = dmr.draw_auxiliaries
        monkeypatch.setattr(dmr, "draw_auxiliaries", lambda n, *rest: (n, right(n, *rest)[1]))
    table = geweke.joint_test(
        lambda rng: dmr.draw_prior(MEAN, SCALE, 2, rng),
        lambda state, rng: dmr.draw_counts(dmr.doc_alpha(state, X, Z), [4, 0, 7], rng),
        lambda state, n_dk, rng: dmr.update(n_dk, state, X, Z, MEAN, SCALE, rng),
        lambda state, n_dk: {
            "intercept": state.coef[0, 0],
            "slope squared": state.coef[1, 1] ** 2,
            "effect squared": state.effects[0, 1] ** 2,
            "sd": state.sd[1],
        },
        np.random.default_rng(0),
        n_chains=50,
        n_steps=30,
    )
    assert (table["z"].abs().max() > 4) == has_bug, table
