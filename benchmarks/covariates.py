"""LDA with covariates beside stm and tomotopy, on one thread, in processor seconds.

All fit 20 topics to nine tenths of the political blogs, given each post's rating and a curve in its
day. Only their topics are scored, by one rule, on the other tenth.
"""

from time import process_time
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import corpora, scale
from benchmarks.peers import Job, Study, adapter
from tmlib import LDA, Corpus, diagnostics
from tmlib.evaluate import document_completion

N_TOPICS, SEED = 20, 1
FORMULA = "rating + bs(day, df=10)"  # the spline of stm's s(day)
RATINGS = "rating", "Conservative", "Liberal"
SCORING_ALPHAS = 0.05, 0.1, 0.2, 0.4, 0.8
TOMOTOPY_SWEEPS, STRIDE, SLACK = 500, 50, 1.01
OUR_SWEEPS = 25, 35, 50, 70, 100, 140, 200, 280, 400
NEAR = 0.5  # matched topics are alike if their total variation is under this
N_DOCS, N_COLUMNS = (500_000, 1_000_000), 50


def make(**settings: Any) -> LDA:
    return LDA(N_TOPICS, n_jobs=1, random_state=SEED, progress=False, **settings)


def perplexity(test: Corpus, topic_word: Any) -> float:
    """Score topics under the symmetric prior that suits them best."""
    scores = (document_completion(test, topic_word, alpha, n_jobs=1) for alpha in SCORING_ALPHAS)
    return min(score.perplexity for score in scores)


def study(train: Corpus, **settings: Any) -> Study:
    start = process_time()
    model = make(formula=FORMULA, **settings).fit(train)
    topic_word, fitted = model.topic_word_, process_time()
    contrast = model.contrast(*RATINGS)
    return Study(fitted - start, process_time() - fitted, topic_word, contrast)


def against_stm(train: Corpus, test: Corpus) -> list[pd.DataFrame]:
    studies = {"tmlib": study(train)}
    if stm := adapter("stm"):
        studies["stm"] = stm.study(train, train.metadata, Job(N_TOPICS, seed=SEED))
    ours = studies["tmlib"]
    rows: list[dict[str, Any]] = [
        {
            "program": name,
            "fit, s": round(each.fitting, 2),
            "effects, s": round(each.effects, 2),
            "times tmlib's": round(
                (each.fitting + each.effects) / (ours.fitting + ours.effects), 1
            ),
            "perplexity": round(perplexity(test, each.topic_word)),
        }
        for name, each in studies.items()
    ]
    if not stm:
        return [pd.DataFrame([*rows, {"program": "stm (missing)"}]).fillna("")]
    return [pd.DataFrame(rows), agreement(ours, studies["stm"])]


def agreement(ours: Study, theirs: Study) -> pd.DataFrame:
    """Match the topics one to one, and count the pairs whose contrasts have the same sign."""
    order = diagnostics.align_topics(theirs.topic_word, ours.topic_word)
    alike = diagnostics.topic_distances(theirs.topic_word, ours.topic_word[order]).diagonal() < NEAR
    both = [
        table[["estimate", "low", "high"]] for table in (ours.contrast.iloc[order], theirs.contrast)
    ]
    estimate, low, high = np.stack(both).T  # each has a row for a pair and a column for a program
    clear = (low * high > 0).all(axis=1)
    kinds = {
        "all": np.full(len(order), True),
        "alike": alike,
        "both intervals exclude zero": clear,
        "alike, and both exclude zero": alike & clear,
    }
    return pd.DataFrame(
        {
            "pairs of topics": name,
            "number": chosen.sum(),
            "same sign": (estimate[chosen].prod(axis=1) > 0).sum(),
            "correlation": np.corrcoef(estimate[chosen].T)[0, 1].round(2),
        }
        for name, chosen in kinds.items()
    )


def against_tomotopy(train: Corpus, test: Corpus) -> pd.DataFrame:
    """Time tomotopy to near its best score, and ever longer fits until one is as good."""
    if (tomotopy := adapter("tomotopy")) is None:
        return pd.DataFrame({"program": ["tomotopy (missing)"]})
    job = Job(N_TOPICS, n_iter=TOMOTOPY_SWEEPS, seed=SEED)
    curve = [
        ("tomotopy", sweeps, seconds, perplexity(test, topic_word))
        for sweeps, seconds, topic_word in tomotopy.with_covariates(
            train, train.metadata, job, STRIDE
        )
    ]
    best = min(curve, key=lambda point: point[-1])
    near_best = next(point for point in curve if point[-1] <= SLACK * best[-1])
    for n_iter in OUR_SWEEPS:
        fit = study(train, n_iter=n_iter)
        ours = "tmlib", n_iter, fit.fitting, perplexity(test, fit.topic_word)
        if ours[-1] <= near_best[-1]:
            break
    table = pd.DataFrame([ours, near_best, best], columns=["program", "sweeps", "s", "perplexity"])
    table["times tmlib's"] = table["s"] / table.loc[0, "s"]
    return table.round({"s": 2, "perplexity": 0, "times tmlib's": 1})


def sweep_costs(train: Corpus, n_sweeps: int = 40, n_rounds: int = 3) -> pd.DataFrame:
    """Time sweeps after burn-in. The models take turns, and each keeps its best round."""
    posts = train.metadata.assign(month=lambda t: t["blog"] + (t["day"] // 30).astype(str))
    models = {
        "plain LDA": make(n_iter=100).fit(train),
        "with the formula": make(n_iter=100, formula=FORMULA).fit(train),
        "and clustered by a blog's month": make(
            n_iter=100, formula=FORMULA, clustered_by="month"
        ).fit(train, covariates=posts),
    }
    seconds = np.empty((n_rounds, len(models)))
    for times in seconds:
        for column, model in enumerate(models.values()):
            start = process_time()
            model.resume(n_sweeps)
            times[column] = process_time() - start
    each = seconds.min(axis=0) / n_sweeps
    return pd.DataFrame(
        {"model": list(models), "a sweep, ms": 1000 * each, "times plain": each / each[0]}
    ).round(2)


def large_fit(n_docs: int, n_columns: int) -> tuple[float, int]:
    """Give the seconds and the growth in bytes of a few sweeps over documents of ten tokens."""
    corpus = corpora.simulated(n_docs, 10, 10_000, N_TOPICS)[0]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(n_docs, n_columns))).add_prefix("x")
    model = make(n_iter=4, formula=" + ".join(table) or None)
    model.fit(corpus[:1000], covariates=table[:1000] if n_columns else None)  # compile
    return scale.cost(lambda: model.fit(corpus, covariates=table if n_columns else None))


def memory() -> pd.DataFrame:
    rows = []
    for n_docs in N_DOCS:
        for n_columns in 0, N_COLUMNS:
            seconds, grown = scale.in_new_process(large_fit, n_docs, n_columns)
            rows.append((n_docs, n_columns, round(seconds, 1), grown // 10**6, grown // n_docs))
    return pd.DataFrame(rows, columns=["documents", "columns", "s", "MB", "bytes a document"])


def run() -> list[pd.DataFrame]:
    train, test = corpora.split(corpora.political_blogs())
    study(train, n_iter=4)  # compile, or fetch the compiled code
    return [*against_stm(train, test), against_tomotopy(train, test), sweep_costs(train), memory()]
