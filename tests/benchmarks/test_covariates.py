"""The comparison with stm pairs the right topics, and reads its results in the right order."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import covariates, peers
from benchmarks.peers import Job, Study
from tmlib import diagnostics, synthetic


def with_contrasts(topic_word, estimates):
    table = pd.DataFrame({"estimate": estimates})
    return Study(0, 0, topic_word, table.assign(low=table - 0.05, high=table + 0.05))


def test_contrasts_are_compared_after_matching():
    topics, shuffled = np.eye(4), [2, 0, 3, 1]
    ours = with_contrasts(topics[shuffled], np.array([0.2, -0.3, 0.1, -0.01])[shuffled])
    theirs = with_contrasts(topics, [0.3, -0.2, 0.2, 0.2])
    table = covariates.agreement(ours, theirs).set_index("pairs of topics")
    assert table.loc["all", ["number", "same sign"]].tolist() == [4, 3]
    assert table.loc["both intervals exclude zero", ["number", "same sign"]].tolist() == [3, 3]


@pytest.mark.slow
def test_stm_gives_back_planted_topics_and_effects():
    if (stm := peers.adapter("stm")) is None:
        pytest.skip("stm is not installed")
    is_liberal = np.arange(300) % 2
    posts = pd.DataFrame(
        {"rating": np.array(covariates.RATINGS[1:])[is_liberal], "day": range(300)}
    )
    design, coefficients = np.vander(is_liberal, 2, increasing=True), [[-1, 1], [0, -1], [-1, 0]]
    truth = synthetic.with_covariates(design, coefficients, n_terms=30, beta=0.5)
    study = stm.study(truth.corpus, posts, Job(3))
    order = diagnostics.align_topics(truth.topic_word, study.topic_word)
    planted = np.diff(pd.DataFrame(truth.doc_topic).groupby(is_liberal).mean(), axis=0)[0]
    assert study.contrast["estimate"].iloc[order].to_numpy() == pytest.approx(planted, abs=0.1)
