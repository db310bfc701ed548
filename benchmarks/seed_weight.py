"""How the default `seed_weight` was chosen. The lists of seed words are model-written."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import corpora
from benchmarks.seeded import Task
from tmlib import prepare

WEIGHTS, SEEDS, N_ITER = (0.01, 0.1, 0.3, 1, 3), (0, 1), 200
TOP = 20  # words of a topic, among which a reader would look for its seeds

# The most telling word comes first.
REUTERS = {
    "earn": "profit dividend shr",
    "acq": "acquisition merger stake",
    "crude": "oil crude barrel",
    "trade": "trade tariffs deficit",
    "money-fx": "dollar currency intervention",
    "interest": "rate rates prime",
    "money-supply": "supply money deposits",
    "ship": "ship port vessels",
    "sugar": "sugar cane beet",
    "coffee": "coffee ico bags",
    "gold": "gold ounce mine",
    "gnp": "gnp gdp growth",
    "cpi": "inflation consumer cpi",
    "cocoa": "cocoa icco buffer",
}
STACK_OVERFLOW = {
    "linq": "linq lambda ienumerable",
    "svn": "svn subversion repository",
    "visual-studio": "visual studio solution",
    "ajax": "ajax jquery xmlhttprequest",
    "bash": "bash shell script",
    "osx": "mac osx leopard",
    "excel": "excel vba spreadsheet",
    "sharepoint": "sharepoint moss webpart",
    "apache": "apache htaccess rewrite",
    "oracle": "oracle sql procedure",
    "scala": "scala trait actors",
    "matlab": "matlab matrix plot",
    "cocoa": "cocoa objective nstableview",
    "qt": "qt widget signal",
    "magento": "magento product checkout",
    "wordpress": "wordpress blog posts",
    "haskell": "haskell monad ghc",
    "hibernate": "hibernate hql jpa",
    "drupal": "drupal node cck",
    "spring": "spring bean mvc",
}


def tasks(file: str, column: str, lists: dict[str, str]) -> dict[str, Task]:
    """Take the documents that have just one of these classes. Seed them well, and less well."""
    table = pd.read_csv(corpora.data_file(file))
    table = table[table[column].isin(lists)]
    with warnings.catch_warnings(action="ignore"):  # about empty documents
        corpus = prepare(table["text"], keep=" ".join(lists.values()).split())
    classes = pd.Index(lists).get_indexer(table[column])
    return {
        words: Task(corpus, {name: each.split()[first:] for name, each in lists.items()}, classes)
        for first, words in enumerate(["all three", "the last two"])
    }


def run() -> pd.DataFrame:
    rows: list[dict[Any, str]] = []
    for name, source in {
        "Stack Overflow": ("stackoverflow/titles.csv", "tag", STACK_OVERFLOW),
        "Reuters": ("reuters/reuters.csv", "labels", REUTERS),
    }.items():
        for words, task in tasks(*source).items():
            rows.append({"corpus": name, "seed words": words})
            for weight in WEIGHTS:
                settings = {"seed_weight": weight, "n_iter": N_ITER, "n_jobs": 1}
                models = [task.fit(**settings, random_state=seed) for seed in SEEDS]
                share = np.mean([task.share(model.doc_topic_) for model in models])
                on_top = np.mean([(model.seed_table()["rank"] <= TOP).mean() for model in models])
                rows[-1][weight] = f"{share:.3f} ({on_top:.2f})"
    return pd.DataFrame(rows)
