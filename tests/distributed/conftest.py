from functools import partial

import dask
import numpy as np
import pytest
from distributed import Client

from tmlib import Corpus

FITTED = "assignments_", "topic_word_", "doc_topic_", "log_joint_", "alpha_", "beta_"
SUPERVISED = "coef_samples_", "noise_var_samples_"


def start(n_workers, n_threads=1, **settings):
    # Even with no dashboard the scheduler serves HTTP, so it is given a free port on loopback.
    settings |= {
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    settings |= {"host": "127.0.0.1", "protocol": "tcp://", "set_as_default": False}
    return Client(n_workers=n_workers, threads_per_worker=n_threads, **settings)


@pytest.fixture(scope="package")
def cluster():
    """Two worker processes on loopback, which come back if they are killed."""
    # Dask would close a worker for good if it happened to be down 15 seconds after an earlier kill.
    with dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}), start(2) as client:
        yield client


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(2, timeout=120)
    return cluster


@pytest.fixture
def threaded():
    """Make a cluster within this process, which is quick to start and sees monkeypatches."""
    return partial(start, processes=False)


@pytest.fixture
def corpus():
    """It has empty documents, an unused term, and counts too large for a tally's table."""
    rng = np.random.default_rng(0)
    lengths = rng.poisson(25, 120)
    lengths[[0, 50, -1]], lengths[[7, 60, 100]] = 0, [4000, 3000, 3500]
    words = (59 * rng.random(lengths.sum()) ** 4).astype(int)
    return Corpus(words, np.append(0, lengths.cumsum()), [f"w{v:02}" for v in range(60)])


@pytest.fixture
def y(corpus):
    """Three responses. The second is missing here and there, and the third nearly everywhere."""
    responses = np.random.default_rng(1).normal(5, 2, (len(corpus), 3))
    responses[::7, 1] = responses[3:, 2] = np.nan
    return responses


@pytest.fixture
def assert_same():
    """Check that two models agree to the last bit."""

    def check(model, expected):
        for name in FITTED + SUPERVISED * expected.has_coefficients:
            np.testing.assert_array_equal(getattr(model, name), getattr(expected, name), name)

    return check
