"""The report's section on the formula: contrasts, curves, and topics' words by group.

As elsewhere on the page, a value or a word is named only if enough documents share it.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from tmlib import formulas
from tmlib.report import summary
from tmlib.report.groups import MIN_DOCS, as_text, group, top_of_scale

MAX_FORESTS, MAX_CURVES, MAX_VOICES = 3, 3, 4  # for one covariate, in one chart, and in one topic
N_WORDS = 6


def usual_pairs(model: Any, name: str) -> list[tuple[Any, Any]]:
    """Pair each of a covariate's values with a base, the commonest first. A scale has no pairs.

    The base is the formula's `reference`, or the first of two values, or the commonest of more.
    """
    design, values = model.design_, _commonest_first(model.covariates_[name]).index.tolist()
    if not summary.is_category(model, name):
        return [(min(values), max(values))] if len(values) == 2 else []
    has_reference = any(
        "reference" in node.get("options", {}) and formulas.variables(node) == [name]
        for node in design.factors.values()
    )
    base = values[0]
    if has_reference or len(values) == 2:
        base = next((x for x in values if x == design.levels.get(name, [None])[0]), base)
    return [(base, value) for value in values if value != base]


def partner(model: Any, name: str) -> str | None:
    """Find a column of groups to which the formula gives curves of different shapes."""
    return next((other for other in _interacting(model, name) if usual_pairs(model, other)), None)


def _interacting(model: Any, name: str) -> list[str]:
    factors, others = model.design_.factors, []
    for term in model.design_.terms:
        if name in (used := [x for factor in term for x in formulas.variables(factors[factor])]):
            others += [other for other in used if other != name]
    return list(dict.fromkeys(others))


def section(model: Any, shown: Collection[str]) -> dict[str, Any]:
    """Give what to draw for the formula's columns. Rare values are named for those `shown`."""

    def named(name: str) -> list[Any]:
        sizes = _commonest_first(model.covariates_[name])
        return sizes.index[(sizes >= MIN_DOCS) | (name in shown)].tolist()

    page: dict[str, Any] = {"forests": [], "curves": [], "voices": [], "left_out": []}
    page["is_settled"], page["verdict"] = summary.mixing(model)
    for name in summary.variables(model):
        pairs, values = usual_pairs(model, name), named(name)
        drawn = []
        for a, b in [pair for pair in pairs if set(pair) <= set(values)][:MAX_FORESTS]:
            with suppress(ValueError):  # the data do not tell, and the message may name a value
                drawn.append(_forest(model, name, a, b))
        page["forests"] += drawn
        if not (pairs or summary.is_category(model, name)):
            with suppress(ValueError):
                page["curves"] += (drawn := _curves(model, name, named))
        elif len(values) > 1:
            page["voices"].append(_voices(model, name, values[:MAX_VOICES]))
        if len(drawn) < max(len(pairs), 1):
            page["left_out"].append(name)
    return page


def _commonest_first(column: pd.Series) -> pd.Series:
    return column.astype(object).value_counts()


def _label(value: Any) -> str:
    return as_text(pd.Series([value])).item().removesuffix(" 00:00:00")


def _forest(model: Any, name: str, a: Any, b: Any) -> dict[str, Any]:
    rows = model.contrast(name, a, b).sort_values("estimate", ascending=False, kind="stable")
    least, most = min(rows["low"].min(), 0), max(rows["high"].max(), 0)
    sizes = _commonest_first(model.covariates_[name]).to_dict()
    return {
        "name": name,
        "a": (_label(a), sizes[a]),
        "b": (_label(b), sizes[b]),
        "rows": rows.assign(is_clear=(rows["low"] > 0) | (rows["high"] < 0)),
        "scales": [x for x in _interacting(model, name) if not summary.is_category(model, x)],
        "least": least,
        "scale": 100 / (most - least or 1),
    }


def _curves(model: Any, name: str, named: Callable[[str], list[Any]]) -> list[dict[str, Any]]:
    """Estimate at the mean of each group that `--by` would draw, and so at no rare value."""
    column = model._typed_covariates()[0][name]
    codes, groups, _ = group(column)
    groups = groups[~groups["is_tiny"]].dropna(subset="place")
    if len(groups) < 2:
        return []
    places = column.groupby(codes).mean().clip(column.min(), column.max())[groups.index]
    at = {name: places.tolist()}
    if other := partner(model, name):
        at[other] = pd.Index(named(other)[:MAX_CURVES]).sort_values().tolist()
    rows = model.prevalence(list(at), at=at)
    along, labels = rows.iloc[:, 1], dict(zip(places, groups["label"], strict=True))
    rows["x"] = 100 * (along - places.min()) / (places.max() - places.min())
    lines = at[other] if other else []
    rows["line"] = rows.iloc[:, 2].astype(object).map(lines.index) if other else 0
    charts = [
        {"points": points, "top": np.ceil(100 * top_of_scale(points)).clip(1, 100) / 100}
        for _, points in rows.groupby("topic")
    ]
    return [
        {
            "name": name,
            "partner": other,
            "lines": list(map(_label, lines)),
            "ends": (labels[places.min()], labels[places.max()]),
            "charts": charts,
        }
    ]


def _voices(model: Any, name: str, values: list[Any]) -> dict[str, Any]:
    """For each topic, list the words that each group favours, and say which it surely does."""
    spread = np.bincount(model.corpus_.to_counts().indices, minlength=model.n_features_in_)
    common = set(np.array(model.vocabulary_, object)[spread >= MIN_DOCS])
    codes = pd.Index(values, object).get_indexer(model.covariates_[name].astype(object))
    topics = []
    for k in range(len(model.topic_word_)):
        rows = model.words_by(codes, k, n=5 * N_WORDS)
        rows = rows[rows["word"].isin(common)].groupby("group").head(N_WORDS)
        rows["is_clear"] = rows["low"] > 0
        topics.append([rows[rows["group"] == g].to_dict("records") for g in range(len(values))])
    return {"name": name, "groups": list(map(_label, values)), "topics": topics}
