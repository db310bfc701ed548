"""Seed words: how often a document's own class leads, and the time to match tomotopy's share.

Times are processor seconds on one thread.
"""

import json
import warnings
from collections.abc import Iterator
from time import process_time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks import corpora
from tmlib import LDA, Corpus, read_corpus

N_FREE, SEEDS = 3, (0, 1, 2)
SWEEPS = 2, 3, 4, 5, 7, 10, 15, 20, 25, 30, 35, 40, 50, 60, 80
SLACK = 0.01  # below tomotopy's best share, which makes the target


class Task(NamedTuple):
    """Documents, the seed words of each class, and each document's class as a number."""

    corpus: Corpus
    seed_words: dict[str, list[str]]
    classes: NDArray[np.intp]

    def share(self, proportions: Any) -> float:
        """Give the share of documents whose largest topic, free ones included, is their class's."""
        return float(np.mean(np.argmax(proportions, axis=1) == self.classes))

    def fit(self, **settings: Any) -> LDA:
        model = LDA(len(self.seed_words) + N_FREE, seed_words=self.seed_words, progress=False)
        return model.set_params(**settings).fit(self.corpus)


def newsgroups() -> Task:
    file, words = corpora.data_file("20ng/docs.ldac"), corpora.data_file("20ng/vocab.txt")
    seed_words = json.loads(corpora.data_file("20ng/seed-words.json").read_text("utf-8"))
    labels = corpora.data_file("20ng/labels.txt").read_text("utf-8").split()
    corpus = read_corpus(file, format="ldac", vocabulary=words)
    return Task(corpus, seed_words, pd.Index(seed_words).get_indexer(labels))


def climb_tmlib(task: Task, seed: int) -> Iterator[tuple[int, float, float]]:
    """Give the sweeps, seconds and share of a whole fit of each length."""
    for n_iter in SWEEPS:
        start = process_time()
        proportions = task.fit(n_iter=n_iter, random_state=seed, n_jobs=1).doc_topic_
        yield n_iter, process_time() - start, task.share(proportions)


def climb_tomotopy(task: Task, seed: int) -> Iterator[tuple[int, float, float]]:
    """Do the same along one chain, timing only its sweeps. Its seeds get tmlib's counts."""
    import tomotopy

    n_topics = len(task.seed_words) + N_FREE
    model = tomotopy.LDAModel(k=n_topics, alpha=0.01, eta=0.05, seed=seed + 1)
    model.optim_interval = 0  # it does worse with its own priors, or with tmlib's alpha
    for words in corpora.token_stream(task.corpus):
        model.add_doc(words)
    counts = dict(zip(task.corpus.vocabulary, np.bincount(task.corpus.words), strict=True))
    for topic, words in enumerate(task.seed_words.values()):
        for word in words:
            prior = np.full(model.k, model.eta)
            prior[topic] += LDA().seed_weight * counts[word]
            model.set_word_prior(word, prior.tolist())
    seconds = 0.0
    for done, n_iter in zip((0, *SWEEPS), SWEEPS, strict=False):
        with warnings.catch_warnings(action="ignore"):  # it warns that threads change its result
            model.train(0, workers=1)
            start = process_time()
            model.train(n_iter - done, workers=1)
        seconds += process_time() - start
        yield n_iter, seconds, task.share([each.get_topic_dist() for each in model.docs])


def shares(task: Task) -> pd.DataFrame:
    """Fit with default settings, and set that against counting each class's seed words."""
    counts = task.corpus.to_counts()
    terms = map(pd.Index(task.corpus.vocabulary).get_indexer, task.seed_words.values())
    hits = np.column_stack([counts[:, each].sum(axis=1) for each in terms])
    none_wins = np.column_stack([hits, np.full(len(hits), 0.5)])  # where there is no seed word
    rows = {"counting": task.share(none_wins)}
    rows |= {f"seed {s}": task.share(task.fit(random_state=s).doc_topic_) for s in SEEDS}
    return pd.DataFrame([rows]).round(3)


def race(task: Task) -> pd.DataFrame:
    """Time each program to the first length at which it comes within SLACK of tomotopy's best."""
    task.fit(n_iter=20)  # compile
    rows = []
    for seed in SEEDS:
        peer = list(climb_tomotopy(task, seed))
        target = max(share for *_, share in peer) - SLACK
        row = {"seed": seed, "target": target}
        for name, climb in ("tmlib", climb_tmlib(task, seed)), ("tomotopy", peer):
            n_iter, seconds, _ = next((p for p in climb if p[2] >= target), (np.nan,) * 3)
            row |= {f"{name}, sweeps": n_iter, f"{name}, s": seconds}
        rows.append(row | {"lead": row["tomotopy, s"] / row["tmlib, s"]})
    return pd.DataFrame(rows).round(3)


def run() -> list[pd.DataFrame]:
    task = newsgroups()
    return [shares(task), race(task)]
