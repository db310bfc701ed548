"""How a model file begins, what a small one may say, and how an old one is brought up to date.

A change to what files hold needs a new VERSION and a migration.
"""

from collections.abc import Mapping, Set, ValuesView
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from tmlib import datasets, text

FORMAT, VERSION = "tmlib model", 4


def header(model: Any) -> dict[str, Any]:
    """Name the format, the model and its settings."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "model": model.saved_name,
        "settings": {name: _setting(value) for name, value in model.get_params().items()},
    }


def withhold_text(fitted: dict[str, Any]) -> None:
    """Take out of a small model's attributes whatever could quote its documents.

    A user's own stop words may be names. A published list is kept only whole, since a part of one
    would show which of its words were chosen. A word outside the vocabulary is dropped either way,
    and is only counted as unknown.
    """
    if (settings := fitted["recipe_"]) and settings.is_prepared:
        fitted["recipe_"] = settings._within(fitted["vocabulary_"])
    elif settings:
        given = frozenset(settings.stop_words)
        kept = given.intersection(map(text.normalize, fitted["vocabulary_"]))
        kept = kept.union(*filter(given.issuperset, _published_stop_lists()))
        fitted["recipe_"] = replace(settings, stop_words=tuple(sorted(kept)))
    if source := fitted.get("source_"):
        # A heading that the user did not type may be the first document of a file that has none.
        names = ["response"] + ["text_column", "is_column_given"] * source.get("is_column_given", 0)
        names += sorted(source.keys() & {"kinds", "version"})  # kinds are of the formula's columns
        fitted["source_"] = {name: source.get(name) for name in names}


@cache
def _published_stop_lists() -> list[frozenset[str]]:
    return [datasets.state_of_the_union_stop_words(), *map(text.stop_word_set, text.LANGUAGES)]


def upgrade(tree: dict[str, Any]) -> None:
    """Bring the contents of a file from an earlier release up to VERSION."""
    if tree["version"] == 1 and "chain" in tree:
        # Version 1 holds the averages of theta and phi, where version 2 holds sums.
        fitted, n_states = tree["fitted"], tree["chain"]["n_averaged"]
        theta, phi, alpha = fitted.pop("doc_topic_"), fitted.pop("topic_word_"), fitted["alpha_"]
        n_dk = theta * (fitted["doc_lengths_"][:, None] + alpha.sum()) - alpha
        tree["chain"]["sums"] = {
            "docs": np.rint(n_states * n_dk).astype(np.uint64),
            "terms": np.ascontiguousarray(n_states * phi.T),
            "scales": np.zeros(len(phi)),
        }
    if tree["version"] <= 2:
        tree["last_sweep"] = 0
        if tree.get("text"):  # `tmlib fit` listed the numbers that it removed, and said so here
            preparation = tree["fitted"].get("source_", {}).get("preparation", "")
            tree["text"]["keep_numbers"] = "numbers and single letters" not in preparation
    if tree["version"] <= 3 and "state" in tree:  # variational EM
        tree["chain"] = {"plan": tree.pop("plan"), "state": tree.pop("state")}
    elif tree["version"] <= 3 and "chain" in tree:
        _gather_priors(tree)


def _gather_priors(tree: dict[str, Any]) -> None:
    """Up to version 3 a sampler's state named no class, and its priors lay in several places."""
    fitted, chain = tree["fitted"], tree["chain"]
    state, schedule, sums = chain["sampler"], chain["schedule"], chain["sums"]
    learns_alpha, learns_beta = schedule.pop("learn_alpha"), schedule.pop("learn_beta")
    if "links" in tree:  # MMSB
        state |= {"links": tree.pop("links"), "learns_alpha": learns_alpha}
        return
    if "log_share" not in state:  # HDP
        state["learns_beta"] = learns_beta
        return

    def take(*names: str) -> dict[str, Any]:
        return {name: state.pop(name) for name in names if name in state}

    kind, response = "SparseSampler" if "listed_topics" in state else "DenseSampler", None
    alpha, beta = fitted["alpha_"], np.full(len(fitted["vocabulary_"]), fitted["beta_"])
    docs = {"kind": "DocumentPrior", "alpha": alpha, "is_learned": learns_alpha}
    terms = {"kind": "TermPrior", "beta": beta, "is_learned": learns_beta}
    if "alpha_moves" in state:
        docs |= {"kind": "SampledAlpha", "moves": state.pop("alpha_moves")} | take("alpha")
        terms |= {"kind": "AllelePrior"} | take("groups")
    elif "groups" in state:
        terms |= {"kind": "TermGroups"} | take("groups")
        if sums:  # they were of theta, and not of n_dk
            weights = sums.pop("doc_topic_") * (fitted["doc_lengths_"][:, None] + alpha.sum())
            sums["docs"] = np.rint(weights - chain["n_averaged"] * alpha).astype(np.uint64)
    elif "allowed" in state:
        kind, docs = "LabeledSampler", docs | {"kind": "AllowedTopics"} | take("allowed")
    elif "coef" in state:
        response = {"kind": "Probit" if "labels" in state else "Regression"}
        response |= take("y", "labels", "prior", "guide", "is_guided", "residual", "scaled_coef")
        response |= take("coef", "noise_var", "coef_var")
    state |= {"kind": kind, "doc_prior": docs, "term_prior": terms, "response": response}


def _setting(value: Any) -> Any:
    """A generator given as the seed is spent: the chain's own is saved with its state."""
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return None
    if isinstance(value, Mapping):
        return {name: _setting(entry) for name, entry in value.items()}
    if isinstance(value, Set | ValuesView):
        return list(value)
    return value if np.ndim(value) == 0 or isinstance(value, list) else np.asarray(value)
