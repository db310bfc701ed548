"""One adapter for each program. Each times only the fitting.

`fit(corpus, job)` gives the result. A sampler's `climb(corpus, job)` yields a `Point` after every
STRIDE sweeps, until `job.n_iter` or until the caller has seen enough.
"""

import importlib
import sys
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from numpy.typing import NDArray

from tmlib import Corpus

STRIDE = 10


@dataclass(frozen=True)
class Job:
    """What to fit. Without `priors` (alpha, beta) or `n_iter`, the adapter chooses its best."""

    n_topics: int
    priors: tuple[float, float] | None = None
    n_iter: int | None = None
    threads: int = 1
    seed: int = 1


@dataclass(frozen=True)
class Fit:
    """A result."""

    seconds: float
    topic_word: NDArray[Any]
    alpha: NDArray[Any]


class Study(NamedTuple):
    """A fit with covariates, and the effect of one of them. Times are processor seconds."""

    fitting: float
    effects: float
    topic_word: NDArray[Any]
    contrast: pd.DataFrame  # a row for each topic: the estimate, and its 90% interval


class Point(NamedTuple):
    """Where a chain has got to."""

    sweeps: int
    seconds: float
    log_joint: float  # for each token


def adapter(program: str) -> Any:
    """Give a program's adapter, or None if the program is not installed."""
    try:
        return importlib.import_module(f"benchmarks.peers.{program.replace('-', '_').lower()}")
    except ModuleNotFoundError:
        return None


def fit(program: str, corpus: Corpus, job: Job) -> Fit | None:
    """Run a program, or give None if it is not installed."""
    if (module := adapter(program)) is None:
        return None
    result = module.fit(corpus, job)
    print(f"{program}: {job}: {result.seconds:.1f} s", file=sys.stderr)
    return result
