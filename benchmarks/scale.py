"""Time and peak memory on large corpora, beside tomotopy, each in a new process, on Linux."""

import ctypes
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
import psutil

from benchmarks import corpora, peers
from tmlib import LDA, Corpus

N_SWEEPS, THREADS = 2, 1
LONG = [(n_docs, 200, 100_000) for n_docs in (62_500, 125_000, 250_000)]
SHORT = [(n_docs, 10, 100_000) for n_docs in (250_000, 500_000, 10**6)]
# A corpus's name or (documents, length, terms); K; and whether tomotopy runs too.
WORK: list[tuple[Any, int, bool]] = [
    *(("20 Newsgroups", n_topics, True) for n_topics in (10, 100, 1000)),
    *((source, 1000, source == sizes[-1]) for sizes in (LONG, SHORT) for source in sizes),
    (SHORT[-1], 100, True),
]


def fit_tmlib(corpus: Corpus, n_topics: int, n_sweeps: int, burn_in: int) -> Any:
    model = LDA(n_topics, alpha=0.05, beta=0.01, n_iter=n_sweeps, burn_in=burn_in, n_jobs=THREADS)
    return model.set_params(random_state=0, progress=False).fit(corpus)


def fit_tomotopy(corpus: Corpus, n_topics: int, n_sweeps: int, burn_in: int) -> Any:
    job = peers.Job(n_topics, (0.05, 0.01), n_sweeps, THREADS)
    return peers.adapter("tomotopy").trained(corpus, job)


def peak_bytes() -> int:
    status = Path("/proc/self/status").read_text().split()
    return 1024 * int(status[status.index("VmHWM:") + 1])


def cost(work: Callable[[], object]) -> tuple[float, int]:
    """Give the processor seconds of some work, and the most bytes by which the process grew."""
    ctypes.CDLL(None).malloc_trim(0)  # or memory that has been freed would hide some growth
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before, start = psutil.Process().memory_info().rss, process_time()
    work()
    return process_time() - start, peak_bytes() - before


def measure(program: str, source: Any, n_topics: int, burn_in: int) -> tuple[float, float]:
    """Give processor seconds, and the megabytes by which the process grew, plus a Corpus."""
    corpus = corpora.load(source) if isinstance(source, str) else corpora.simulated(*source)[0]
    fit = fit_tmlib if program == "tmlib" else fit_tomotopy
    fit(Corpus(corpus.words[:9], np.array([0, 9]), corpus.n_terms), n_topics, 1, 0)  # compile
    seconds, grown = cost(lambda: fit(corpus, n_topics, N_SWEEPS, burn_in))
    kept = corpus.words.nbytes + corpus.offsets.nbytes if program == "tmlib" else 0
    return seconds, (grown + kept) / 1e6


def in_new_process[T](function: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def settled_sweep(corpus: Corpus, z: Any, n_blocks: Any) -> tuple[float, int]:
    """Time the sweeps of a chain that starts from the true topics. Give the grid's size too."""
    model = LDA(1000, alpha=0.05, beta=0.01, n_iter=1, burn_in=99, n_blocks=n_blocks)
    model.set_params(n_jobs=THREADS, random_state=0, progress=False).fit(corpus, assignments=z)
    start = process_time()
    model.resume(N_SWEEPS)
    return (process_time() - start) / N_SWEEPS, model.n_blocks_


def growth() -> pd.DataFrame:
    """Time a later sweep on the default grid, and on that of the largest corpus of each kind."""
    rows = []
    finest: dict[int, int] = {}
    for source in reversed([*LONG, *SHORT]):
        corpus, z = corpora.simulated(*source)
        seconds, n_blocks = settled_sweep(corpus, z, "auto")
        row = {"corpus": name_of(source), "blocks": n_blocks, "a sweep, s": round(seconds, 2)}
        if finest.setdefault(source[1], n_blocks) != n_blocks:
            seconds = settled_sweep(corpus, z, finest[source[1]])[0]
        rows.append(row | {"on the finest grid, s": round(seconds, 2)})
    return pd.DataFrame(rows[::-1])


def name_of(source: Any) -> str:
    return source if isinstance(source, str) else f"{source[0]:,} documents of {source[1]}"


def run() -> list[pd.DataFrame]:
    rows = []
    for source, n_topics, with_peer in WORK:
        row = {"corpus": name_of(source), "K": n_topics}
        seconds, megabytes = in_new_process(measure, "tmlib", source, n_topics, N_SWEEPS // 2)
        row |= {"tmlib, s": f"{seconds:.1f}", "tmlib, MB": f"{megabytes:,.0f}"}
        if with_peer:  # tomotopy keeps no averages
            megabytes = in_new_process(measure, "tmlib", source, n_topics, N_SWEEPS)[1]
            row["with no averages, MB"] = f"{megabytes:,.0f}"
            row["tomotopy, s"] = row["tomotopy, MB"] = "missing"
        if with_peer and peers.adapter("tomotopy"):
            seconds, megabytes = in_new_process(measure, "tomotopy", source, n_topics, N_SWEEPS)
            row |= {"tomotopy, s": f"{seconds:.1f}", "tomotopy, MB": f"{megabytes:,.0f}"}
        rows.append(row)
    return [pd.DataFrame(rows).fillna(""), growth()]
