"""Do the intervals of `prevalence` and `contrast` hold, in simulations and on real text?"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax
from scipy.stats import norm

import tmlib
from benchmarks import corpora
from tmlib import LDA, Corpus, synthetic
from tmlib.dirichlet import Floats

N_SIMULATIONS, N_REAL_FITS, N_LABELS = 100, 3, 8
N_DOCS = {8: 1000, 200: 200}  # by their length
N_CLUSTERS, CLUSTER_SD = 40, 0.4
# A row for each topic: the intercept, the party's effect and time's.
COEFFICIENTS = np.array(
    [[-1.6, 1, 0], [-0.8, -1, 0], [-1.2, 0, 0.6], [-1.2, 0, -0.6], [-1.2, 0, 0]]
)
TIMES = np.linspace(-1, 1, 5)
CHANGED = [0, 1]  # the topics whose bias is measured
PLANTED_TERMS = 50


def design(table: pd.DataFrame) -> Floats:
    return np.column_stack([np.ones(len(table)), table["party"], table["time"]])


def simulate(seed: int, length: int, is_clustered: bool) -> tuple[Any, pd.DataFrame]:
    """Authors, of whom some write far more than others, each belong to one of two parties."""
    rng, n_docs = np.random.default_rng(seed), N_DOCS[length]
    author = rng.choice(N_CLUSTERS, n_docs, p=rng.dirichlet(np.full(N_CLUSTERS, 4)))
    table = pd.DataFrame({"author": author, "party": author % 2})
    table["time"] = rng.choice(TIMES, n_docs)
    clusters: dict[str, Any] = {"clusters": author, "cluster_sd": CLUSTER_SD * is_clustered}
    sizes: dict[str, Any] = {"n_terms": 300, "doc_length": length, "beta": 0.05}
    truth = synthetic.with_covariates(
        design(table), COEFFICIENTS, **sizes, **clusters, random_state=rng
    )
    return truth, table


def true_prevalence(table: pd.DataFrame, sd: float, **setting: float) -> Floats:
    """Average the expected proportions over these documents, and over new authors."""
    rows = table[["party", "time"]].assign(**setting).value_counts(normalize=True).reset_index()
    authors = np.random.default_rng(0).normal(0, sd, (4000, 1, len(COEFFICIENTS)))
    log_alpha = design(rows) @ COEFFICIENTS.T + np.concatenate([authors, -authors])
    return rows["proportion"].to_numpy() @ softmax(log_alpha, axis=-1).mean(axis=0)


def matched(model: LDA, truth: Any) -> Floats:
    """Give the fitted topic that stands for each true one."""
    distances = np.abs(truth.topic_word[:, None] - model.topic_word_).sum(axis=-1)
    return linear_sum_assignment(distances)[1]


def least_squares(theta: Floats, X: Floats) -> pd.DataFrame:
    """Regress proportions on X, and give the second column's coefficients with 90% intervals."""
    coef, squares = np.linalg.lstsq(X, theta)[:2]
    margin = norm.ppf(0.95) * np.sqrt(
        squares / (len(X) - X.shape[1]) * np.linalg.inv(X.T @ X)[1, 1]
    )
    return pd.DataFrame({"estimate": coef[1], "low": coef[1] - margin, "high": coef[1] + margin})


def trial(seed: int, length: int, is_clustered: bool) -> pd.DataFrame:
    """Fit one simulation both ways, and set each estimate and interval beside its truth."""
    truth, table = simulate(seed, length, is_clustered)
    sd, settings = CLUSTER_SD * is_clustered, dict[str, Any](random_state=seed, progress=False)
    by_party = [true_prevalence(table, sd, party=party) for party in (0, 1)]
    model = LDA(5, formula="party + time", clustered_by="author" if sd else None, **settings)
    order = matched(model.fit(truth.corpus, covariates=table), truth)
    plain = LDA(5, **settings).fit(truth.corpus)
    results = {
        "contrast": (model.contrast("party", 0, 1).iloc[order], by_party[1] - by_party[0]),
        "curve": (model.prevalence("time", at=1).iloc[order], true_prevalence(table, sd, time=1)),
        "two steps": (
            least_squares(plain.doc_topic_[:, matched(plain, truth)], design(table)),
            by_party[1] - by_party[0],
        ),
    }
    return pd.concat(
        rows.assign(what=what, truth=values, topic=range(5))
        for what, (rows, values) in results.items()
    )


def summarise(trials: pd.DataFrame) -> pd.DataFrame:
    """Give the bias in the two topics that the party changes, and coverage in those and in all."""
    trials = trials.assign(
        bias=trials["estimate"] / trials["truth"] - 1,
        covered=trials["truth"].between(trials["low"], trials["high"]),
    )
    changed = trials[trials["topic"].isin(CHANGED)].groupby("what")[["bias", "covered"]].mean()
    return changed.assign(all_covered=trials.groupby("what")["covered"].mean())


def simulations() -> pd.DataFrame:
    tables = {
        (length, is_clustered): summarise(
            pd.concat(trial(seed, length, is_clustered) for seed in range(N_SIMULATIONS))
        )
        for length, is_clustered in product(N_DOCS, (False, True))
    }
    return pd.concat(tables, names=["tokens", "clustered"]).round(3).reset_index()


def real_texts() -> Iterator[tuple[str, Corpus, pd.Series]]:
    posts = pd.read_csv(corpora.data_file("poliblog/posts.csv"))
    month = (pd.Timestamp("2007-12-31") + pd.to_timedelta(posts["day"], "D")).dt.strftime("%Y-%m")
    blogs = tmlib.read_corpus(corpora.data_file("poliblog/docs.ldac"), format="ldac")
    yield "poliblog, by blog and month", blogs, posts["blog"] + month
    passages = tmlib.datasets.state_of_the_union()
    corpus = tmlib.prepare(passages["text"])
    yield "State of the Union, by speech", corpus, passages["speech"]


def placebo(corpus: Corpus, clusters: pd.Series, seed: int, n_topics: int = 20) -> pd.DataFrame:
    """Give labels at random to whole clusters, and for each the share of effects that seem real."""
    rng, codes = np.random.default_rng(seed), pd.factorize(clusters)[0]
    halves, labels = np.arange(codes.max() + 1) % 2, [f"label_{i}" for i in range(N_LABELS)]
    table, found = pd.DataFrame({label: rng.permutation(halves)[codes] for label in labels}), []
    model = LDA(n_topics, formula=" + ".join(labels), clustered_by="cluster", random_state=seed)
    model.set_params(progress=False).fit(corpus, covariates=table.assign(cluster=codes))
    for topic, label in enumerate(labels):
        naive = least_squares(model.doc_topic_, np.c_[np.ones(len(table)), table[label]])
        tables = model.contrast(label, 0, 1), naive
        has_word = (model.words_by(label, topic, corpus.n_terms)["low"] > 0).any()
        found.append([*((rows["low"] * rows["high"] > 0).mean() for rows in tables), has_word])
    return pd.DataFrame(found, columns=["contrast", "least squares", "words_by"])


def placebos() -> pd.DataFrame:
    shares = {
        name: pd.concat(placebo(corpus, clusters, seed) for seed in range(N_REAL_FITS)).mean()
        for name, corpus, clusters in real_texts()
    }
    return pd.DataFrame(shares).T.round(3).reset_index(names="corpus")


def correlations(n_simulations: int = N_SIMULATIONS // 2) -> pd.DataFrame:
    """Hide the covariates from plain LDA, so that the true proportions are not Dirichlet."""
    rng, pairs = np.random.default_rng(0), np.triu_indices(len(COEFFICIENTS), 1)
    many = pd.DataFrame({"party": np.arange(10**6) % 2, "time": rng.choice(TIMES, 10**6)})
    weights = rng.gamma(np.exp(design(many) @ COEFFICIENTS.T))
    true, rows = np.corrcoef(weights.T / weights.sum(axis=1)), []
    for length, seed in product(N_DOCS, range(n_simulations)):
        truth, _ = simulate(seed, length, is_clustered=False)
        model = LDA(5, random_state=seed, progress=False).fit(truth.corpus)
        order = matched(model, truth).argsort()
        table, values = model.topic_correlations(), true[np.ix_(order, order)][pairs]
        rows.append((length, ((table["low"] < values) & (values < table["high"])).mean()))
    return pd.DataFrame(rows, columns=["tokens", "covered"]).groupby("tokens").mean().reset_index()


def planted() -> pd.DataFrame:
    """Write a new topic into a fifth of real posts, at twice the length in one group's."""
    _, blogs, _ = next(real_texts())
    rows = list[tuple]()
    for seed in range(4 * N_REAL_FITS):
        rng = np.random.default_rng(seed)
        posts, group = blogs[rng.permutation(blogs.n_docs)[:1000]], np.arange(1000) % 2
        share = (rng.random(1000) < 0.2) * rng.uniform(0.1, 0.4, 1000) * (1 + group)
        new = blogs.n_terms + rng.integers(PLANTED_TERMS, size=posts.n_tokens)
        words = np.where(rng.random(posts.n_tokens) < share[posts.docs], new, posts.words)
        corpus = Corpus(words, posts.offsets, blogs.n_terms + PLANTED_TERMS)
        model = LDA(10, formula="group", random_state=seed, progress=False)
        model.fit(corpus, covariates={"group": group})
        k = model.topic_word_[:, -PLANTED_TERMS:].sum(axis=1).argmax()
        first, second = (softmax(model.coef_samples_ @ [1, g], axis=1)[:, k] for g in (0, 1))
        estimate, low, high = model.contrast("group", 0, 1).loc[k, ["estimate", "low", "high"]]
        rows.append(("contrast", estimate, low, high))
        rows.append(("coefficients alone", *np.quantile(second - first, [0.5, 0.05, 0.95])))
    table, truth = pd.DataFrame(rows, columns=["method", "estimate", "low", "high"]), 0.2 * 0.25
    table["covered"] = (table["low"] < truth) & (truth < table["high"])
    means = table.groupby("method")[["estimate", "covered"]].mean()
    return means.assign(truth=truth).round(3).reset_index()


def run() -> list[pd.DataFrame]:
    return [simulations(), placebos(), planted(), correlations()]
