"""Time to the log joint that plain collapsed Gibbs reaches in 200 sweeps, with equal priors."""

import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks import corpora, curves, peers
from benchmarks.peers import Job, Point
from tmlib import LDA, Corpus
from tmlib.models.sparse import SparseSampler

N_TOPICS, THREADS, SEEDS = (10, 30, 100, 300, 1000), (1, 2), (1, 2, 3)
PLAIN_SWEEPS, MOST_SWEEPS = 200, 600
PATIENCE = 6  # no peer runs for longer than this many times tmlib's time
PROGRAMS = "tmlib", "tomotopy", "MALLET", "WarpLDA", "lda"
FOLDER = Path("_build/benchmarks")

Runs = list[list[Point]]  # a curve for each seed


class PlainGibbs(LDA):
    """With one block this is the textbook chain, which the sparse kernel runs the faster."""

    def _sampler_class(self, n_topics: int) -> type[SparseSampler]:
        return SparseSampler


def priors(n_topics: int) -> tuple[float, float]:
    return 0.1 if n_topics < 1000 else 0.05, 0.01


def find_target(corpus: Corpus, n_topics: int) -> float:
    """Give the log joint a token that plain Gibbs has reached on every one of three other seeds."""
    alpha, beta = priors(n_topics)
    settings: dict[str, Any] = {"alpha": alpha, "beta": beta, "n_blocks": 1, "progress": False}
    settings |= {"n_iter": PLAIN_SWEEPS, "burn_in": PLAIN_SWEEPS}
    models = (PlainGibbs(n_topics, random_state=100 + seed, **settings) for seed in SEEDS)
    fitted = Parallel(-1, prefer="threads")(delayed(model.fit)(corpus) for model in models)
    return min(model.log_joint_.iloc[-1] for model in fitted) / corpus.n_tokens


def climb(program: str, corpus: Corpus, job: Job, target: float, limit: float) -> list[Point]:
    """Run a chain until it reaches the target, or has taken `limit` seconds."""
    curve = []
    with closing(peers.adapter(program).climb(corpus, job)) as points:
        for point in points:
            curve.append(point)
            if point.log_joint >= target or point.seconds > limit:
                break
    print(f"{program}: {job}: {curve[-1]}, target {target:.4f}", file=sys.stderr)
    return curve


def time_to(target: float, curve: list[Point]) -> float:
    """Interpolate between the last two points. A chain that was stopped short takes for ever."""
    _, seconds, log_joint = np.transpose(curve[-2:])
    return float(np.interp(target, log_joint, seconds)) if log_joint[-1] >= target else np.inf


def median_time(target: float, runs: Runs) -> float:
    return float(np.median([time_to(target, curve) for curve in runs]))


def race(corpus: Corpus, job: Job, target: float) -> dict[str, Runs]:
    """Run tmlib and the likeliest winner among the peers on every seed, and then the challengers.

    A challenger is stopped at the fastest peer's time, and dropped if that befalls its first seed.
    """
    ours = [climb("tmlib", corpus, replace(job, seed=seed), target, np.inf) for seed in SEEDS]
    results, limit = {"tmlib": ours}, PATIENCE * np.median([curve[-1].seconds for curve in ours])
    programs = ["tomotopy", "MALLET"][:: 1 if job.n_topics < 100 * job.threads**2 else -1]
    programs += ["WarpLDA"] if job.threads == 1 else []
    for program in filter(peers.adapter, programs):
        is_challenger, runs = len(results) > 1, results.setdefault(program, [])
        for seed in SEEDS:
            runs.append(
                climb(program, corpus, replace(job, seed=seed, n_iter=10**5), target, limit)
            )
            n_stopped = sum(curve[-1].log_joint < target for curve in runs)
            if n_stopped == 2 or (is_challenger and n_stopped == len(runs)):
                break
        limit = min(limit, median_time(target, runs))
    if job.threads == 1 and corpus.n_tokens < 500_000 and peers.adapter("lda"):
        results["lda"] = [climb("lda", corpus, job, target, 0)]  # for its pace alone
    return results


def summarise(results: dict[str, Runs], target: float, n_tokens: int) -> dict[str, Any]:
    """Give each program's median seconds, its nanoseconds a token a sweep, and tmlib's lead."""
    row = {name: "not run" if peers.adapter(name) else "missing" for name in PROGRAMS}
    times = {program: median_time(target, runs) for program, runs in results.items()}
    for program, runs in results.items():
        ends = [curve[-1] for curve in runs]
        pace = np.median([end.seconds / end.sweeps for end in ends]) / n_tokens * 1e9
        seconds = f"{times[program]:.1f}" if times[program] < np.inf else "stopped"
        row[program] = f"{seconds} ({pace:.0f})"
    ours = times.pop("tmlib")
    best = min(times.values(), default=np.nan)
    return row | {"lead": f"over {PATIENCE}" if best == np.inf > ours else f"{best / ours:.1f}"}


def run(
    names: Sequence[str] = ("AP", "20 Newsgroups", "sentences"), n_topics: Sequence[int] = N_TOPICS
) -> pd.DataFrame:
    rows, points = [], []
    for name in names:
        corpus = corpora.sentences() if name == "sentences" else corpora.load(name)
        for K in n_topics:
            target = find_target(corpus, K)
            for threads in THREADS:
                results = race(corpus, Job(K, priors(K), MOST_SWEEPS, threads), target)
                cell = {"corpus": name, "K": K, "threads": threads, "target": round(target, 3)}
                rows.append(cell | summarise(results, target, corpus.n_tokens))
                print(rows[-1], file=sys.stderr)
                points += [
                    cell | {"program": program, "seed": seed} | point._asdict()
                    for program, runs in results.items()
                    for seed, curve in zip(SEEDS, runs, strict=False)
                    for point in curve
                ]
                FOLDER.mkdir(parents=True, exist_ok=True)
                pd.DataFrame(points).to_csv(FOLDER / "curves.csv", index=False)
    for threads, table in pd.DataFrame(points).groupby("threads"):
        curves.draw(table, PROGRAMS).savefig(FOLDER / f"curves-{threads}.png", dpi=110)
    return pd.DataFrame(rows)
