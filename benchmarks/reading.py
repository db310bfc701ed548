"""Reading files: time and peak memory beside scikit-learn and gensim, at two sizes.

The files repeat the State of the Union passages, so the vocabulary does not grow with the size.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import pandas as pd
import psutil
from sklearn.feature_extraction.text import CountVectorizer
lazy from gensim.corpora import BleiCorpus, UciCorpus

from tmlib import datasets, formats, read_corpus

CSV_BYTES = 30_000_000
WARM_UP = 0.001  # the size of a first file, which loads the code and is not counted

# Each peer's reader takes a path. gensim only streams the documents, and keeps none of them.
PEERS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "csv": (
        "pandas and CountVectorizer",
        lambda path: CountVectorizer().fit_transform(pd.read_csv(path)["text"]),
    ),
    "ldac": ("gensim BleiCorpus", lambda path: sum(map(len, BleiCorpus(path)))),
    "uci": ("gensim UciCorpus", lambda path: sum(map(len, UciCorpus(path)))),
}


def write_files(folder: Path, scale: float) -> None:
    """Write 30 MB of CSV for each unit of scale, and the same passages as counts."""
    passages, corpus = datasets.state_of_the_union(), datasets.state_of_the_union_corpus()
    copies = scale * CSV_BYTES / len(passages.to_csv(index=False).encode())
    rows = np.arange(round(copies * len(passages)))
    passages.iloc[rows % len(passages)].to_csv(folder / f"{scale}.csv", index=False)
    corpus = corpus[rows % len(corpus)]
    formats.write_ldac(corpus, folder / f"{scale}.ldac")
    formats.write_uci(corpus, folder / f"{scale}.uci")


def peak_memory(read: Callable[[], Any]) -> int:
    """Return how far the process grew, looking about once a millisecond."""
    process, done = psutil.Process(), Event()
    before = process.memory_info().rss

    def watch() -> int:
        peak = before
        while not done.wait(0.001):
            peak = max(peak, process.memory_info().rss)
        return peak

    with ThreadPoolExecutor(1) as pool:
        watcher = pool.submit(watch)
        try:
            read()
        finally:
            done.set()
    return watcher.result() - before


def measure(folder: Path, scale: float, format: str, is_peer: bool, repeats: int) -> dict[str, Any]:
    """Measure one reader. Its peak memory means something only in a new process."""
    name, read = PEERS[format] if is_peer else ("tmlib", read_corpus)
    path = folder / f"{scale}.{format}"
    read(str(folder / f"{WARM_UP}.{format}"))
    peak = peak_memory(lambda: read(str(path)))
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        read(str(path))
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = np.min(times, axis=0).tolist()
    return {
        "format": format,
        "size": f"{scale}x",
        "file, MB": round(path.stat().st_size / 1e6, 1),
        "reader": name,
        "seconds": round(wall, 3),
        "CPU seconds": round(cpu, 3),
        "peak, MB": round(peak / 1e6),
    }


def in_new_process(*arguments: Any) -> dict[str, Any]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def run(scales: Sequence[float] = (1, 10)) -> pd.DataFrame:
    """Return times, at 1x the best of three, and speeds as multiples of the peer's."""
    results = []
    with tempfile.TemporaryDirectory() as name:
        write_files(folder := Path(name), WARM_UP)
        for scale in scales:
            write_files(folder, scale)
            for format in PEERS:
                ours, peer = (
                    in_new_process(folder, scale, format, is_peer, 3 if scale <= 1 else 1)
                    for is_peer in (False, True)
                )
                for row in ours, peer:
                    results.append(row | {"speed": round(peer["seconds"] / row["seconds"], 1)})
    return pd.DataFrame(results).sort_values("format", kind="stable", ignore_index=True)
