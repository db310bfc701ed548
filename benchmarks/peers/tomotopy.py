"""tomotopy. Its time leaves out adding the documents and preparing the model."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from time import perf_counter, process_time
from typing import Any

import numpy as np
import pandas as pd
import tomotopy

from benchmarks.corpora import token_lists, token_stream
from benchmarks.peers import STRIDE, Fit, Job, Point
from tmlib import Corpus


def trained(corpus: Corpus, job: Job) -> tuple[Any, float]:
    """Give tomotopy's own model, and the time that its sweeps took."""
    model = tomotopy.LDAModel(k=job.n_topics, seed=job.seed, **_priors(job))
    for words in filter(None, token_stream(corpus)):
        model.add_doc(words)
    return model, _train(model, job)


def fit(corpus: Corpus, job: Job) -> Fit:
    model, seconds = trained(corpus, job)
    return Fit(seconds, _topics(model, corpus.n_terms), np.array(model.alpha, float))


def climb(corpus: Corpus, job: Job) -> Iterator[Point]:
    stride = replace(job, n_iter=STRIDE)
    model, seconds = trained(corpus, stride)
    for sweeps in range(STRIDE, (job.n_iter or 0) + 1, STRIDE):
        yield Point(sweeps, seconds, model.ll_per_word)
        seconds += _train(model, stride)


def supervised(corpus: Corpus, y: Any, job: Job) -> tuple[Any, float]:
    """Give a model of linear supervised LDA, and the time that its sweeps took."""
    model = tomotopy.SLDAModel(k=job.n_topics, vars="l", seed=job.seed, **_priors(job))
    for words, response in zip(token_lists(corpus), y, strict=True):
        model.add_doc(words, [response])
    return model, _train(model, job)


def with_covariates(
    corpus: Corpus, posts: pd.DataFrame, job: Job, stride: int
) -> Iterator[tuple[int, float, Any]]:
    """Yield the sweeps, processor seconds and topics of a DMR on rating and a polynomial in day."""
    model = tomotopy.GDMRModel(k=job.n_topics, degrees=[10], seed=job.seed, **_priors(job))
    for words, rating, day in zip(token_stream(corpus), posts["rating"], posts["day"], strict=True):
        model.add_doc(words, metadata=rating, numeric_metadata=[day])
    model.train(0, workers=1)
    seconds = 0.0
    for sweeps in range(stride, (job.n_iter or 0) + 1, stride):
        start = process_time()
        model.train(stride, workers=1)
        seconds += process_time() - start
        yield sweeps, seconds, _topics(model, corpus.n_terms)


def infer(model: Any, texts: list[list[str]], **options: Any) -> tuple[list[Any], Any]:
    """Give tomotopy's documents, and their proportions. Apart, each would copy the whole model."""
    documents = [model.make_doc(words) for words in texts]
    return documents, np.array(model.infer(documents, workers=1, together=True, **options)[0])


def _topics(model: Any, n_terms: int) -> Any:
    topic_word = np.zeros((model.k, n_terms))
    terms = [int(word) for word in model.used_vocabs]
    topic_word[:, terms] = [model.get_topic_word_dist(k) for k in range(model.k)]
    return topic_word / topic_word.sum(axis=1, keepdims=True)


def _priors(job: Job) -> dict[str, float]:
    return {"alpha": job.priors[0], "eta": job.priors[1]} if job.priors else {}


def _train(model: Any, job: Job) -> float:
    if job.priors:
        model.optim_interval = 0
    with warnings.catch_warnings(action="ignore"):  # it warns that threads change its result
        model.train(0, workers=job.threads)
        start = perf_counter()
        model.train(job.n_iter or 1000, workers=job.threads)
    return perf_counter() - start
