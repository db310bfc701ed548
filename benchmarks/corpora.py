"""The benchmarks' corpora, which may not be redistributed, from the folder named by TMLIB_DATA."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from tmlib import Corpus, datasets, read_corpus

FILES = {"AP": "ap/ap.dat", "20 Newsgroups": "20ng/docs.ldac"}


def data_file(name: str) -> Path:
    """Find a file, or stop and say what is missing."""
    path = Path(os.environ.get("TMLIB_DATA", ""), name)
    if not path.is_file():
        raise SystemExit(f"This benchmark needs {name} in the folder named by TMLIB_DATA.")
    return path


def load(name: str) -> Corpus:
    """Read a corpus, with its terms named by number so that every peer reads the same words."""
    return Corpus.from_counts(read_corpus(data_file(FILES[name]), format="ldac").to_counts())


def political_blogs() -> Corpus:
    """Read the posts, with each one's `rating`, `day` and `blog` as metadata."""
    counts = read_corpus(data_file("poliblog/docs.ldac"), format="ldac").to_counts()
    return Corpus.from_counts(counts, metadata=pd.read_csv(data_file("poliblog/posts.csv")))


def sentences() -> Corpus:
    """Give short texts: the State of the Union, sentence by sentence."""
    passages = datasets.state_of_the_union()["text"]
    texts = [sentence for text in passages for sentence in re.split(r"(?<=[.;?!])\s+", text)]
    counts = Corpus.from_texts(texts, stop_words=ENGLISH_STOP_WORDS, min_df=3).to_counts()
    return Corpus.from_counts(counts[counts.sum(axis=1) > 0])


def simulated(
    n_docs: int, doc_length: int, n_terms: int, n_topics: int = 1000
) -> tuple[Corpus, NDArray[np.uint16]]:
    """Draw a large corpus, and its tokens' topics. Each document mixes five topics equally.

    Each topic follows Zipf's law: half of its tokens in an order of terms that all topics share,
    and half from a starting term of its own.
    """
    rng, words = np.random.default_rng(0), np.empty((n_docs, doc_length), np.int32)
    starts, z = rng.integers(n_terms, size=n_topics), np.empty(words.shape, np.uint16)
    batches = (np.array_split(each, words.size // 2**16 + 1) for each in (words, z))
    for batch, topics in zip(*batches, strict=True):  # so as to need little memory
        mixed = rng.choice(n_topics, (len(batch), 5))
        topics[:] = np.take_along_axis(mixed, rng.integers(5, size=batch.shape), axis=1)
        rank = (n_terms ** rng.random(batch.shape)).astype(int)
        batch[:] = (rank + starts[topics] * rng.integers(2, size=batch.shape)) % n_terms
    return Corpus(words.ravel(), np.arange(n_docs + 1) * doc_length, n_terms), z.ravel()


def split(corpus: Corpus, test_share: float = 0.1) -> tuple[Corpus, Corpus]:
    """Hold out documents at random, and keep only the terms that the rest contain."""
    order = np.random.default_rng(0).permutation(corpus.n_docs)
    test, train = (corpus[rows] for rows in np.split(order, [int(test_share * order.size)]))
    seen = train.to_counts().sum(axis=0) > 0
    train, test = (
        Corpus.from_counts(part.to_counts()[:, seen], metadata=part.metadata)
        for part in (train, test)
    )
    return train, test


def token_stream(corpus: Corpus) -> Iterator[list[str]]:
    """Give each document in turn, as a list of words."""
    words = np.array(corpus.vocabulary, dtype=object)
    return (words[corpus.words[start:stop]].tolist() for start, stop in pairwise(corpus.offsets))


def token_lists(corpus: Corpus) -> list[list[str]]:
    """Give the documents as lists of words."""
    return list(token_stream(corpus))
