"""Labeled LDA on Reuters: the ranking of the test stories' labels, and the time on one thread."""

import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfTransformer
from sklearn.metrics import label_ranking_average_precision_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks import corpora
from tmlib import Corpus, LabeledLDA
from tmlib.dirichlet import Floats

N_ITER = 200
Labels = list[list[str]]
Ranker = Callable[[Corpus], Floats]  # a score for each document and label, the labels sorted
Fitted = tuple[float, Ranker]  # with the seconds taken


def fit_tmlib(train: Corpus, labels: Labels, n_background: int) -> Fitted:
    """Time the whole of `fit`, once the kernels are compiled."""
    model = LabeledLDA(n_background=n_background, n_jobs=1, random_state=1, progress=False)
    model.set_params(n_iter=2).fit(train, labels).transform(train[:1])
    start = perf_counter()
    model.set_params(n_iter=N_ITER).fit(train, labels)
    return perf_counter() - start, lambda test: model.transform(test)[:, : len(model.classes_)]


def fit_tomotopy(train: Corpus, labels: Labels, n_background: int, **priors: float) -> Fitted:
    """Time the sweeps alone. Priors that are given stay fixed."""
    import tomotopy

    with warnings.catch_warnings(action="ignore"):  # LLDAModel is deprecated
        kind = partial(tomotopy.PLDAModel, latent_topics=n_background)
        model = (kind if n_background else tomotopy.LLDAModel)(seed=1, **priors)
    if priors:
        model.optim_interval = 0
    for words, own in zip(corpora.token_lists(train), labels, strict=True):
        if words:
            model.add_doc(words, labels=own)
    model.train(0, workers=1)
    start = perf_counter()
    model.train(N_ITER, workers=1)

    def rank(test: Corpus) -> Floats:
        documents = [model.make_doc(words) for words in corpora.token_lists(test)]
        shares = np.array(model.infer(documents, workers=1)[0], float)
        return shares[:, np.argsort(list(model.topic_label_dict))]

    return perf_counter() - start, rank


def fit_svm(train: Corpus, labels: Labels) -> Fitted:
    model = make_pipeline(TfidfTransformer(), OneVsRestClassifier(LinearSVC(random_state=1)))
    start = perf_counter()
    model.fit(train.to_counts(), MultiLabelBinarizer().fit_transform(labels))
    return perf_counter() - start, lambda test: model.decision_function(test.to_counts())


def run() -> pd.DataFrame:
    stories = pd.read_csv(corpora.data_file("reuters/reuters.csv"))
    is_test, labels = stories["split"] == "test", stories["labels"].str.split()
    read = partial(Corpus.from_texts, stop_words=ENGLISH_STOP_WORDS)
    train = read(stories["text"][~is_test], min_df=3)
    with warnings.catch_warnings(action="ignore"):  # about the words that training lacks
        test = read(stories["text"][is_test], vocabulary=train.vocabulary)
    binarizer, train_labels = MultiLabelBinarizer(), labels[~is_test].tolist()
    frequencies = binarizer.fit_transform(train_labels).mean(axis=0)
    truth = binarizer.transform(labels[is_test])

    like_ours = {"alpha": 1.0, "eta": 0.05}  # near the beta that tmlib learns
    programs: dict[tuple[str, int | str], Callable[[Corpus, Labels], Fitted]] = {}
    for n, peer in (0, "tomotopy LLDAModel"), (1, "tomotopy PLDAModel"):
        programs["tmlib", n] = partial(fit_tmlib, n_background=n)
        programs[peer, n] = partial(fit_tomotopy, n_background=n)
        programs[f"{peer}, priors like tmlib's", n] = partial(programs[peer, n], **like_ours)
    programs["linear SVMs on tf-idf", ""] = fit_svm

    rows: list[dict[str, Any]] = []
    for (name, n_background), fit in programs.items():
        rows.append({"program": name, "background topics": n_background})
        if "tomotopy" in name and find_spec("tomotopy") is None:
            rows[-1]["program"] += " (missing)"
            continue
        seconds, rank = fit(train, train_labels)
        start = perf_counter()
        scores = rank(test) + 1e-9 * frequencies  # a tie goes to the commoner label
        rows[-1] |= {
            "fit, s": round(seconds, 2),
            "rank, s": round(perf_counter() - start, 2),
            "average precision": round(label_ranking_average_precision_score(truth, scores), 3),
            "first label right": truth[np.arange(len(truth)), scores.argmax(1)].mean().round(3),
            "mean AUC": round(roc_auc_score(truth, scores), 3),
        }
    return pd.DataFrame(rows)
