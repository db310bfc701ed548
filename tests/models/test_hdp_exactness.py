"""The HDP's chain, as `fit` and `resume` run it, against enumeration and Geweke's test."""

from collections import Counter

import numpy as np
import pytest
from scipy import integrate, stats

from tmlib import HDP, Corpus
from tmlib.families.hdp import sampler as hdp_sampler
from tmlib.reference import geweke, hdp, lda

pytestmark = pytest.mark.slow

TINY = Corpus([0, 0, 1, 1, 2], [0, 3, 3, 5], 3)
BETA, STATES = np.array([0.3, 0.6, 0.4]), hdp.partitions(5)


def joint(z, alpha_0, gamma):
    return np.exp(hdp.log_joint(z, TINY.docs, TINY.words, alpha_0, gamma, BETA))


def visits_p_value(weights, n_samples, thin=3, **settings):
    model = HDP(beta=BETA, n_iter=50, burn_in=10**9, trace_every=10**9, random_state=0, **settings)
    model.fit(TINY)
    visits = Counter(tuple(hdp.relabel(model.resume(thin).assignments_)) for _ in range(n_samples))
    expected = n_samples * np.array(weights) / np.sum(weights)
    bins = np.where(expected < 5, expected.argmin(), np.arange(len(STATES)))  # pool the rare
    found, expected = (np.bincount(bins, n) for n in ([visits[tuple(z)] for z in STATES], expected))
    return stats.chisquare(found[expected > 0], expected[expected > 0]).pvalue


def fixed_p_value(alpha_0):
    n_samples = 1000 if alpha_0 == 1 else 4000  # a large alpha_0 hides faults better
    weights = [joint(z, alpha_0, 2) for z in STATES]
    return visits_p_value(weights, n_samples, alpha_0=alpha_0, gamma=2)


@pytest.mark.parametrize(("alpha_0", "round_tokens"), [(1, 2), (50, hdp_sampler.ROUND_TOKENS)])
def test_visits_match_the_posterior_over_partitions(monkeypatch, alpha_0, round_tokens):
    monkeypatch.setattr(hdp_sampler, "ROUND_TOKENS", round_tokens)
    assert fixed_p_value(alpha_0) > 1e-3


def test_visits_match_with_gamma_integrated_out():
    def marginal(z):
        gammas = np.geomspace(1e-3, 200, 40)
        density = [joint(z, 2, gamma) * np.exp(-gamma / 10) * gamma for gamma in gammas]
        return integrate.trapezoid(density, np.log(gammas))

    assert visits_p_value([marginal(z) for z in STATES], 1000, thin=10, alpha_0=2) > 1e-3


def with_argument(place, change):
    real = hdp_sampler.resample_tokens
    return lambda *given: real(*given[:place], change(given[place]), *given[place + 1 :])


def one_table_a_cell(slots, counter, m_k):
    m_k[:] = (slots.n_dk[:, : m_k.size] > 0).sum(axis=0)


def one_table_a_token(slots, counter, m_k):
    m_k[:] = slots.n_k[: m_k.size]


@pytest.mark.parametrize(
    ("name", "bug", "alpha_0"),
    [
        ("resample_tokens", with_argument(10, lambda beta_0: beta_0 / 3), 1),  # beta for V beta
        ("resample_tokens", with_argument(8, lambda gamma: 1e-9), 1),  # a birth takes it all
        ("draw_tables", one_table_a_cell, 50),  # nearly right when alpha_0 is small
        ("draw_tables", one_table_a_token, 1),  # nearly right when it is large
    ],
)
def test_planted_bugs_fail(monkeypatch, name, bug, alpha_0):
    monkeypatch.setattr(hdp_sampler, name, bug)
    assert fixed_p_value(alpha_0) < 1e-6


def test_the_log_joint_is_ldas_with_the_weights_as_its_prior():
    model = HDP(beta=BETA, n_iter=7, burn_in=7, random_state=0).fit(TINY)
    alpha = np.append(model.alpha_, model.alpha_0_ - model.alpha_.sum())
    expected = lda.log_joint(model.assignments_, TINY.docs, TINY.words, alpha, BETA)
    assert model.log_joint_[7] == pytest.approx(expected)


def geweke_scores():
    """Thirty-six tokens, which often need more than the first vector of slots."""
    offsets = np.array([0, 3, 3, 15, 36])
    docs = np.repeat(np.arange(4), np.diff(offsets))

    def transition(state, words, rng):
        model = HDP(beta=BETA, n_iter=0, burn_in=99, random_state=rng)
        sampler = model.fit(Corpus(words, offsets, 3), assignments=state.z)._sampler
        alpha, sampler.alpha_0, sampler.gamma = state.alpha_0 * state.pi, *state[2:]
        sampler.slots.alpha[: alpha.size - 1], sampler.alpha_new = alpha[:-1], alpha[-1]
        model.resume(12)
        pi = np.append(model.alpha_, sampler.alpha_new) / model.alpha_0_
        return hdp.State(model.assignments_, pi, model.alpha_0_, model.gamma_)

    def statistics(state, words):
        z, (log_alpha, log_gamma) = state.z, np.log(state[2:])
        return {
            "topics": z.max() + 1,
            "log alpha_0": log_alpha,
            "log gamma": log_gamma,
            "spread of log alpha_0": (log_alpha - 1.7) ** 2,
            "spread of log gamma": (log_gamma - 1.7) ** 2,
            "unused weight": state.pi[-1],
            "weight of a token's topic": state.pi[z].mean(),
            "same topic and term": np.mean((z == z[:, None]) & (words == words[:, None])),
        }

    return geweke.joint_test(
        lambda rng: hdp.draw_prior(docs, *rng.exponential(10, 2), rng),
        lambda state, rng: hdp.draw_words(state.z, BETA, rng),
        transition,
        statistics,
        np.random.default_rng(0),
        n_chains=700,
        n_steps=1,
    )["z"].abs()


def test_geweke_with_both_concentrations_sampled():
    assert geweke_scores().max() < 4


def test_geweke_catches_concentrations_set_to_their_means(monkeypatch):
    def mean(old, n_tables, customers, rng):
        n = customers[customers > 0]
        return (1 + n_tables - np.sum(n / (old + n))) / (0.1 + np.log1p(n / (old + 0.5)).sum())

    monkeypatch.setattr(hdp_sampler, "draw_concentration", mean)
    assert geweke_scores().max() > 4
