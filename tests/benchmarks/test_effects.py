"""Small versions of the calibration, with default settings. The bounds allow for their size."""

import pandas as pd
import pytest

import tmlib
from benchmarks import effects

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("length, is_clustered", [(8, False), (200, True)])
def test_intervals_cover_a_known_effect(length, is_clustered):
    trials = pd.concat(effects.trial(seed, length, is_clustered) for seed in range(8))
    table = effects.summarise(trials)
    assert table.loc[["contrast", "curve"], "all_covered"].mean() > 0.78
    assert abs(table.loc["contrast", "bias"]) < (0.2 if is_clustered else 0.08)
    if length == 8:
        assert table.loc["two steps", "bias"] < -0.12


def test_labels_given_to_whole_speeches_are_seldom_found():
    passages = tmlib.datasets.state_of_the_union().query("year >= 1961")
    found = effects.placebo(tmlib.prepare(passages["text"]), passages["speech"], 0, 10).mean()
    assert found["contrast"] <= 0.15 and found["least squares"] > 0.3


def test_correlations_of_long_documents_cover_those_of_the_true_proportions():
    assert effects.correlations(6).set_index("tokens")["covered"][200] > 0.78
