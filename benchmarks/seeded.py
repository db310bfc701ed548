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
SWEEPS = 10, 15, 20, 30, 40, 60, 80, 100, 150, 200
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
    """Do the same along one chain, timing only its sweeps. Its seeds get tmlib's pseudo-counts."""
    import tomotopy

    model = tomotopy.LDAModel(k=len(task.seed_words) + N_FREE, seed=seed + 1)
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


def run() -> list[pd.DataFrame]:
    task = newsgroups()
    task.fit(n_iter=20)  # compile
    shares = [task.share(task.fit(random_state=seed).doc_topic_) for seed in range(5)]
    defaults = pd.DataFrame({"seed": range(5), "share with default settings": shares})

    curves = {}
    for name, climb in ("tmlib", climb_tmlib), ("tomotopy", climb_tomotopy):
        points = np.median([list(climb(task, seed)) for seed in SEEDS], axis=0)
        curves[name] = pd.DataFrame(points, columns=["sweeps", "seconds", "share"])
    target = curves["tomotopy"]["share"].max() - SLACK
    reached = pd.concat({name: c[c["share"] >= target].head(1) for name, c in curves.items()})
    reached = reached.droplevel(1).reindex(curves).assign(target=target)
    reached["lead"] = reached.loc["tomotopy", "seconds"] / reached["seconds"]
    reached = reached.reset_index(names="program")
    both = curves["tmlib"].merge(
        curves["tomotopy"], on="sweeps", suffixes=(", tmlib", ", tomotopy")
    )
    return [table.round(3) for table in (defaults, both, reached)]
