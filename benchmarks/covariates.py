"""LDA with covariates beside stm and tomotopy, on one thread, in processor seconds.

All fit 20 topics to nine tenths of the political blogs, given each post's rating and a curve in its
day. Only their topics are scored, by one rule, on the other tenth.
"""

from functools import cache
from time import process_time
from typing import Any, NamedTuple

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
TOMOTOPY_SWEEPS, STRIDE, SLACK = 500, 25, 1.01
TOMOTOPY_PRIORS = 0.15, 0.13  # about what tmlib learns
OUR_SWEEPS = 35, 50, 70, 100, 140, 200, 280, 400
NEAR = 0.5  # matched topics are alike if their total variation is under this
N_DOCS, N_COLUMNS = (500_000, 1_000_000), 50


class Score(NamedTuple):
    sweeps: int
    seconds: float
    perplexity: float

    def __str__(self) -> str:
        return f"{self.perplexity:,.0f} in {self.seconds:.1f} s ({self.sweeps} sweeps)"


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
                (each.fitting + each.effects) / (ours.fitting + ours.effects), 2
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
    """Take two of tomotopy's scores, and for each find the shortest fit that is as good."""
    if (tomotopy := adapter("tomotopy")) is None:
        return pd.DataFrame({"program": ["tomotopy (missing)"]})
    job = Job(N_TOPICS, TOMOTOPY_PRIORS, TOMOTOPY_SWEEPS, seed=SEED)
    states = tomotopy.with_covariates(train, train.metadata, job, STRIDE)
    curve = [Score(sweeps, seconds, perplexity(test, topics)) for sweeps, seconds, topics in states]
    best = min(curve, key=lambda score: score.perplexity)
    near_best = next(score for score in curve if score.perplexity <= SLACK * best.perplexity)

    @cache
    def our_score(n_iter: int) -> Score:
        fit = study(train, n_iter=n_iter)
        return Score(n_iter, fit.fitting, perplexity(test, fit.topic_word))

    rows = []
    for target, theirs in ("near its best", near_best), ("its best", best):
        enough = (s for s in map(our_score, OUR_SWEEPS) if s.perplexity <= theirs.perplexity)
        ours = next(enough, None)
        lead = round(theirs.seconds / ours.seconds, 1) if ours else ""
        rows.append((target, str(theirs), str(ours or "not reached"), lead))
    return pd.DataFrame(rows, columns=["target", "tomotopy", "tmlib", "lead"])


def sweep_costs(train: Corpus, n_sweeps: int = 40, n_rounds: int = 3) -> pd.DataFrame:
    """Time sweeps after burn-in. The models take turns, and each keeps its best round."""
    posts = pd.DataFrame(train.metadata).assign(
        month=lambda t: t["blog"] + (t["day"] // 30).astype(str)
    )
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
    """Give the seconds and the growth in bytes of two sweeps over documents of ten tokens."""
    corpus = corpora.simulated(n_docs, 10, 10_000, N_TOPICS)[0]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(n_docs, n_columns))).add_prefix("x")
    model = make(n_iter=2, formula=" + ".join(table) or None)
    model.fit(corpus[:1000], covariates=table[:1000] if n_columns else None)  # compile
    make(n_iter=2).fit(corpus)  # for this size too
    return scale.cost(lambda: model.fit(corpus, covariates=table if n_columns else None))


def memory() -> pd.DataFrame:
    rows = []
    for n_docs in N_DOCS:
        for n_columns in 0, N_COLUMNS:
            seconds, grown = scale.in_new_process(large_fit, n_docs, n_columns)
            cost = round(seconds, 1), grown // 10**6, grown // n_docs
            rows.append((f"{n_docs:,}", n_columns, *cost))
    return pd.DataFrame(rows, columns=["documents", "columns", "s", "MB", "bytes a document"])


def run() -> list[pd.DataFrame]:
    train, test = corpora.split(corpora.political_blogs())
    study(train[:200])  # compile, or fetch the compiled code
    return [*against_stm(train, test), against_tomotopy(train, test), sweep_costs(train), memory()]
