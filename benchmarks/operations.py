"""What else a user waits for, each beside its best peer, at K = 50 on one thread."""

import shutil
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomotopy
lazy from gensim.corpora import Dictionary
lazy from gensim.models import CoherenceModel

from benchmarks import corpora
from benchmarks.peers import Job
from benchmarks.peers.tomotopy import infer, supervised, trained
from tmlib import LDA, SLDA, Corpus, datasets, evaluate, load

K, JOB = 50, Job(50, (0.1, 0.01), 50)
SETTINGS: dict[str, Any] = {"n_jobs": 1, "random_state": 0, "progress": False}

Way = Callable[[], Any]
Task = tuple[str, Way, str, Way]  # its name, tmlib's way to do it, the peer, and the peer's way


def twins(train: Corpus) -> tuple[LDA, Any]:
    """Give tmlib's and tomotopy's models, with the very same assignments."""
    theirs, _ = trained(train, JOB)
    z = np.concatenate([document.topics for document in theirs.docs])
    return LDA(K, alpha=0.1, beta=0.01, n_iter=0, **SETTINGS).fit(train, assignments=z), theirs


def library_tasks(train: Corpus, test: Corpus, folder: Path) -> Iterator[Task]:
    texts, new_texts = corpora.token_lists(train), corpora.token_lists(test)
    ours, theirs = twins(train)

    def add_documents() -> None:
        model = tomotopy.LDAModel()
        for words in filter(None, texts):
            model.add_doc(words)

    yield "`Corpus.from_tokens`", partial(Corpus.from_tokens, texts), "tomotopy", add_documents
    learning = partial(LDA(K, n_iter=50, burn_in=50, **SETTINGS).fit, train)
    yield (
        "50 sweeps, learning priors",
        learning,
        "tomotopy",
        partial(trained, train, Job(K, None, 50)),
    )
    for name, n in ("one document", 1), ("a tenth of the corpus", len(test)):
        our_way = partial(ours.transform, test[:n])
        yield f"`transform`, {name}", our_way, "tomotopy", partial(infer, theirs, new_texts[:n])
    yield (
        "`perplexity`",
        partial(ours.perplexity, test),
        "tomotopy",
        partial(infer, theirs, new_texts),
    )

    y = np.log1p(train.doc_lengths)
    our_slda, their_slda = (
        SLDA(K, n_iter=10, **SETTINGS).fit(train, y),
        supervised(train, y, Job(K, None, 10))[0],
    )
    yield (
        "`predict`",
        partial(our_slda.predict, test),
        "tomotopy",
        lambda: their_slda.estimate(infer(their_slda, new_texts)[0]),
    )

    averaged = LDA(K, n_iter=50, **SETTINGS).fit(train)
    our_file, their_file = str(folder / "ours.npz"), str(folder / "theirs.bin")
    yield "`save`", lambda: averaged.save(our_file), "tomotopy", lambda: theirs.save(their_file)
    yield "`load`", lambda: load(our_file), "tomotopy", lambda: tomotopy.LDAModel.load(their_file)

    words, dictionary = ours.top_words(), Dictionary(texts)
    bags = {"corpus": list(map(dictionary.doc2bow, texts)), "dictionary": dictionary}
    yield (
        "UMass coherence",
        lambda: evaluate.coherence(words, train, measure="umass"),
        "gensim",
        lambda: CoherenceModel(topics=words, coherence="u_mass", **bags).get_coherence(),
    )
    if shutil.which("mallet"):
        yield from mallet_tasks(ours, texts, test, folder)


def mallet_tasks(ours: LDA, texts: list[list[str]], test: Corpus, folder: Path) -> Iterator[Task]:
    def call(*commands: str) -> None:
        for command in commands:
            words = [sys.executable if word == "python" else word for word in command.split()]
            subprocess.run(words, cwd=folder, check=True, capture_output=True)

    for name, documents in ("train", texts), ("test", corpora.token_lists(test)):
        lines = (" ".join(f"w{word}" for word in words) + "\n" for words in documents)
        (folder / f"{name}.txt").write_text("".join(lines))
    read = r"mallet import-file --keep-sequence --token-regex \w+ --line-regex (.*)"
    read += " --name 0 --label 0 --data 1"
    fit = f"python -m tmlib fit train.txt --topics {K} --iterations 200 --threads 1 --out model.npz"
    yield (
        "command line, 200 sweeps",
        lambda: call(fit),
        "MALLET",
        lambda: call(
            f"{read} --input train.txt --output train",
            f"mallet train-topics --input train --num-topics {K} --num-iterations 200 "
            "--evaluator-filename evaluator",
        ),
    )
    call(f"{read} --input test.txt --output test --use-pipe-from train")
    yield (
        "`left_to_right`, 32 particles",
        lambda: evaluate.left_to_right(test, ours.topic_word_, ours.alpha_, n_moves=1, n_jobs=1),
        "MALLET",
        lambda: call(
            "mallet evaluate-topics --evaluator evaluator --input test --num-particles 32"
        ),
    )


def seconds(way: Way) -> float:
    """Give the best of three, or the only time of a call that takes over three seconds."""
    first = timeit.timeit(way, number=1)
    return min([first, *timeit.repeat(way, number=1, repeat=2 if first < 3 else 0)])


def transform_quality() -> pd.DataFrame:
    """Infer proportions from half of each of 100,000 short texts, and score the other halves."""
    train, test = corpora.split(corpora.sentences())
    test = test[np.flatnonzero(test.doc_lengths > 1)]
    halves = evaluate.split_documents(test[np.arange(100_000) % len(test)])
    seen, unseen, (ours, theirs) = halves[::2], halves[1::2], twins(train)
    texts, rows = corpora.token_lists(seen), []
    ways: dict[str, Way] = {
        "tmlib, 40 sweeps (the default)": lambda: ours.transform(seen),
        "tmlib, 4 sweeps": lambda: ours.set_params(transform_iter=4).transform(seen),
        "tomotopy, 100 sweeps (the default)": lambda: infer(theirs, texts)[1],
        "tomotopy, 4 sweeps": lambda: infer(theirs, texts, iterations=4)[1],
    }
    for name, way in ways.items():
        start = timeit.default_timer()
        theta = way()
        elapsed = timeit.default_timer() - start
        chances = np.einsum("ik,ki->i", theta[unseen.docs], ours.topic_word_[:, unseen.words])
        rows.append((name, round(elapsed, 2), round(np.exp(-np.log(chances).mean()))))
    return pd.DataFrame(rows, columns=["program", "seconds", "perplexity"])


def transform_errors() -> pd.DataFrame:
    """Give the mean total variation from a run 250 times as long, on excerpts of real passages."""
    train, test = corpora.split(datasets.state_of_the_union_corpus())
    rng, rows = np.random.default_rng(0), []
    passages = [test[d].words for d in np.flatnonzero(test.doc_lengths >= 60)[:100]]
    for alpha in "auto", 0.001:
        model = LDA(20, alpha=alpha, n_iter=200, **SETTINGS).fit(train)
        row: dict[Any, Any] = {"alpha": alpha}
        for length in 12, 24, 60:
            words = np.concatenate([rng.choice(each, length, replace=False) for each in passages])
            excerpts = Corpus(words, length * np.arange(len(passages) + 1), train.n_terms)
            found = model.set_params(transform_iter=40).transform(excerpts)
            truth = model.set_params(transform_iter=10_000).transform(excerpts)
            row[length] = round(np.abs(found - truth).sum(axis=1).mean() / 2, 3)
        rows.append(row)
    return pd.DataFrame(rows)


def run(names: Any = corpora.FILES) -> list[pd.DataFrame]:
    rows: dict[str, dict[str, str]] = {}
    for name in names:
        train, test = corpora.split(corpora.load(name))
        test = test[np.flatnonzero(test.doc_lengths)]  # tomotopy aborts on an empty document
        with tempfile.TemporaryDirectory() as folder:
            for task, our_way, peer, their_way in library_tasks(train, test, Path(folder)):
                ours, theirs = seconds(our_way), seconds(their_way)
                row = rows.setdefault(task, {"task": task, "peer": peer})
                row[name] = f"{ours * 1e3:,.1f} ({theirs / ours:.1f}×)"
    return [pd.DataFrame(rows.values()), transform_quality(), transform_errors()]
