"""The race compares like with like."""

from contextlib import closing

import numpy as np
import pytest

from benchmarks import peers, sweeps
from benchmarks.peers import Job, Point
from tmlib import synthetic


@pytest.mark.parametrize("program", sweeps.PROGRAMS)
@pytest.mark.slow
def test_every_program_reports_the_same_log_joint(program):
    """On a small corpus, all chains settle at about one level."""
    if (adapter := peers.adapter(program)) is None:
        pytest.skip(f"{program} is not installed")
    corpus = synthetic.lda(200, 5, 30, doc_length=40, beta=1).corpus
    with closing(adapter.climb(corpus, Job(5, sweeps.priors(5), 1000))) as points:
        assert list(points)[-1].log_joint == pytest.approx(sweeps.find_target(corpus, 5), abs=0.1)


def test_the_time_to_a_target_is_interpolated():
    curve = [Point(10, 1, -9.0), Point(20, 2, -8.5), Point(30, 4, -8.3)]
    assert sweeps.time_to(-8.4, curve) == pytest.approx(3)
    assert sweeps.time_to(-9.5, curve[:1]) == 1
    assert sweeps.time_to(-8.2, curve) == np.inf


def test_a_missing_peer_is_reported(monkeypatch):
    monkeypatch.setattr(peers, "adapter", lambda name: name in ("tmlib", "MALLET"))
    results = {"tmlib": [[Point(10, 1, 0)]], "MALLET": [[Point(10, 4, 0)]]}
    row = sweeps.summarise(results, -1, 10**6)
    assert (row["tomotopy"], row["MALLET"], row["lead"]) == ("missing", "4.0 (400)", "4.0")
