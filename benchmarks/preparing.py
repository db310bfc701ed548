"""`prepare`: time and peak memory beside scikit-learn's CountVectorizer and gensim's Phrases.

"passages" repeats the State of the Union passages, so its vocabulary does not grow. "posts" are
runs of 15 of their words, of which one in twenty is made up and most of those are rare.
"""

import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
lazy from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

from benchmarks.reading import peak_memory
from tmlib import datasets, prepare

POST_LENGTH = 15


def make_texts(kind: str, megabytes: float) -> list[str]:
    passages = datasets.state_of_the_union()["text"].tolist()
    if kind == "passages":
        n_texts = round(megabytes * 1e6 / np.mean(list(map(len, passages))))
        return list(islice(cycle(passages), n_texts))
    words, rng = " ".join(passages).split(), np.random.default_rng(0)
    letters, texts, size = str.maketrans("0123456789", "aeioubdkmr"), [], 0
    while size < megabytes * 1e6:
        start = rng.integers(len(words) - POST_LENGTH)
        post = words[start : start + POST_LENGTH]
        if rng.random() < POST_LENGTH / 20:
            post[rng.integers(POST_LENGTH)] = "z" + str(rng.zipf(1.2)).translate(letters)
        texts.append(" ".join(post))
        size += len(texts[-1])
    return texts


def gensim_phrases(texts: list[str]) -> Any:
    """Find and join pairs in one round, with the cheapest tokeniser. tmlib does two rounds."""
    documents = [text.lower().split() for text in texts]
    found = Phrases(documents, 5, 0.5, scoring="npmi", connector_words=ENGLISH_CONNECTOR_WORDS)
    return list(found.freeze()[documents])


TOOLS: dict[str, Callable[[list[str]], Any]] = {
    "prepare": prepare,
    "CountVectorizer": lambda texts: CountVectorizer().fit_transform(texts),
    "prepare, phrases=True": lambda texts: prepare(texts, phrases=True),
    "gensim Phrases": gensim_phrases,
}


def measure(kind: str, megabytes: float, tool: str) -> dict[str, Any]:
    """Run one tool once. Its peak memory means something only in a new process."""
    warnings.simplefilter("ignore")
    texts = make_texts(kind, megabytes)
    TOOLS[tool](texts[:100])
    start = time.perf_counter()
    peak = peak_memory(lambda: TOOLS[tool](texts))
    seconds = round(time.perf_counter() - start, 2)
    return {
        "texts": kind,
        "MB": megabytes,
        "tool": tool,
        "seconds": seconds,
        "peak, MB": peak // 10**6,
    }


def run(sizes: Sequence[float] = (30, 300)) -> pd.DataFrame:
    """Return times, and speeds as multiples of the peer's. Phrases run at the first size only."""
    ours, theirs = list(TOOLS)[::2], list(TOOLS)[1::2]
    cases = [(size, ours[0], theirs[0]) for size in sizes] + [(sizes[0], ours[1], theirs[1])]
    results = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for kind in "passages", "posts":
            for size, *tools in cases:
                rows = [pool.submit(measure, kind, size, tool).result() for tool in tools]
                results += [
                    r | {"speed": round(rows[1]["seconds"] / r["seconds"], 1)} for r in rows
                ]
    return pd.DataFrame(results)
