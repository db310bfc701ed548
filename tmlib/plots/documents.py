"""Pictures of the documents' topic proportions."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from tmlib.plots.effects import MAX_LINES, Topics, curves
from tmlib.plots.fonts import with_glyphs
from tmlib.plots.inputs import as_proportions, choose_topics
from tmlib.plots.style import COLOURS, GREY
from tmlib.prevalence import as_column
from tmlib.prevalence import table as prevalence_table
from tmlib.report.groups import group, top_of_scale


def mixtures(doc_topic: ArrayLike, *, topics: Topics = None, ax: Axes | None = None) -> Axes:
    """Draw each document as a column of stacked topic proportions, in the order given.

    Parameters
    ----------
    doc_topic : array-like of shape (D, K)
        The documents' proportions.
    topics : list or dict, optional
        Up to 14 topic numbers, or a dict from numbers to names; the default is the 14 largest in
        these documents. The rest are pooled in grey as "other".
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes
    """
    theta = as_proportions(doc_topic, "doc_topic")
    n_docs, n_topics = theta.shape
    if topics is None:
        topics = sorted(np.argsort(-theta.sum(axis=0), kind="stable")[:MAX_LINES])
    chosen = choose_topics(topics, n_topics, MAX_LINES)
    layers, labels = list(theta.T[chosen]), _labels(chosen, topics)
    colours = list(2 * COLOURS)[: len(chosen)]
    hatches = ["" if layer < len(COLOURS) else "////" for layer in range(len(chosen))]
    if len(chosen) < n_topics:
        layers.append(np.delete(theta, chosen, axis=1).sum(axis=1))
        labels, colours, hatches = [*labels, "other"], [*colours, GREY], [*hatches, ""]

    ax = ax or plt.subplots()[1]
    edges = np.arange(n_docs + 1) - 0.5
    heights = np.pad(layers, ((0, 0), (0, 1)), mode="edge")  # a step needs its right-hand end
    areas = ax.stackplot(
        edges, heights, colors=colours, hatch=hatches, step="post", edgecolor="white", linewidth=0
    )
    if n_docs <= 100:  # with more, the gaps would hide the columns
        ax.vlines(edges, 0, 1, color="white", linewidth=1)
    ax.set(xlabel="document", ylabel="proportion", xlim=(edges[0], edges[-1]), ylim=(0, 1))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _legend(ax, areas[::-1], labels[::-1])
    return with_glyphs(ax)


def prevalence(doc_topic: Any, by: Any, *, topics: Topics = None, ax: Axes | None = None) -> Axes:
    """Plot topics' mean proportion in groups of documents, with 90% intervals.

    Dates are merged into periods that suit them, and so are numbers if over 60 different ones have
    few documents each. Lines join neighbours and stop at gaps. Other values are drawn apart. A
    group of fewer than five documents is a faint cross, which sets neither a line nor the scale.

    A column of a model's formula is drawn as `model.prevalence` gives it: adjusted for the other
    covariates, and as a smooth curve with a band if it is a number or a date.

    Parameters
    ----------
    doc_topic : estimator or array-like of shape (D, K)
        A fitted model's intervals are those of its own `prevalence` method. An array's proportions
        are taken as known, so its intervals do not allow for the prior's pull on short documents.
    by : array-like of shape (D,) or str
        A value for each document, such as its year, or a column of a model's metadata.
    topics : list or dict, optional
        Up to 14 topic numbers, or a dict from numbers to names; the default is all. A model's
        `topic_names_` serve if no names are given.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from tmlib import plots, synthetic
    >>> theta, party = synthetic.bars(100).doc_topic, ["left", "right"] * 50
    >>> ax = plots.prevalence(theta, party, topics={0: "top row", 5: "first column"})
    """
    is_model = isinstance(doc_topic, BaseEstimator)
    theta = as_proportions(doc_topic.doc_topic_ if is_model else doc_topic, "doc_topic")
    chosen = choose_topics(topics, theta.shape[1], MAX_LINES)
    if is_model and not isinstance(topics, Mapping):
        topics = {k: doc_topic.topic_names_[k] for k in chosen}
    if is_model and doc_topic._is_in_formula(by):
        return _adjusted(doc_topic.prevalence(by), chosen, topics, ax or plt.subplots()[1])
    column = doc_topic._column(by) if is_model else as_column(by, len(theta))
    codes, groups, unit = group(column, keep_numbers=True)
    rows = doc_topic.prevalence(codes) if is_model else prevalence_table(theta, pd.Series(codes))

    ax = ax or plt.subplots()[1]
    if has_axis := groups["place"].notna().any():
        groups = groups.dropna(subset="place")
    else:  # labels have nothing between them, so each is a run of its own
        groups = groups.assign(place=groups.index, run=groups.index.where(~groups["is_tiny"]))
        labels = groups["label"] + groups["n_docs"].map(" ({:,})".format)
        ax.set_xticks(groups.index, labels, parse_math=False, rotation=30, ha="right")
    rows = rows.join(groups[["place", "run"]], on="group", how="inner")
    lines = []
    for line, k in enumerate(chosen):
        points = rows[rows["topic"] == k]
        if not has_axis:  # side by side, so that the intervals do not hide each other
            points = points.assign(place=points["place"] + 0.6 * ((line + 0.5) / len(chosen) - 0.5))
        lines.append(_draw_topic(ax, points, line, has_axis))

    large = rows[rows["topic"].isin(chosen) & (rows["run"].notna() | rows["run"].isna().all())]
    first, last = large["place"].min(), large["place"].max()
    if has_axis and first < last:
        ax.set_xlim(first - (last - first) / 25, last + (last - first) / 25)
    if large["place"].dtype.kind == "M":
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set(ylabel="prevalence", ylim=(0, 1.05 * top_of_scale(large) or 1))
    ax.set_xlabel(_caption(column, groups, unit, has_axis), parse_math=False)
    _legend(ax, lines, _labels(chosen, topics))
    return with_glyphs(ax)


def _adjusted(rows: pd.DataFrame, chosen: list[int], topics: Topics, ax: Axes) -> Axes:
    if len(by := rows.columns[1:-4]) > 1:
        raise ValueError("this plot takes one column: for two, use plots.prevalence_by_group")
    lines = curves(ax, [rows[rows["topic"] == k] for k in chosen], by[0])
    ax.set_xlabel(by[0], parse_math=False)
    ax.set_ylabel("adjusted prevalence")
    _legend(ax, lines, _labels(chosen, topics))
    return with_glyphs(ax)


def _draw_topic(ax: Axes, points: pd.DataFrame, line: int, has_axis: bool) -> Artist:
    """Draw a topic's groups. Tiny ones belong to no run, and are faint unless all are tiny."""
    lap, colour = line // len(COLOURS), COLOURS[line % len(COLOURS)]
    large, tiny = points.dropna(subset="run"), points[points["run"].isna()]
    if large.empty:
        return ax.plot(tiny["place"], tiny["estimate"], "x+"[lap], color=colour)[0]
    # A row with no estimate at the end of each run but the last lifts the pen.
    ends = large.drop_duplicates("run", keep="last")[:-1].assign(estimate=np.nan, low=np.nan)
    path = pd.concat([large, ends]).sort_index(kind="stable") if has_axis else large
    style = ("o-", "s--")[lap] if has_axis else "os"[lap]
    size = 2.5 if has_axis else 4
    (drawn,) = ax.plot(path["place"], path["estimate"], style, color=colour, markersize=size)
    if has_axis:
        ax.fill_between(path["place"], path["low"], path["high"], color=colour, alpha=0.2, lw=0)
    alone = large.drop_duplicates("run", keep=False)
    ax.vlines(alone["place"], alone["low"], alone["high"], color=colour, linewidth=1)
    ax.scatter(tiny["place"], tiny["estimate"], 12, marker="x+"[lap], color=colour, alpha=0.4)
    return drawn


def _caption(column: pd.Series, groups: pd.DataFrame, unit: str, has_axis: bool) -> str:
    """Name the column, and say how many documents are behind the points and how many are not."""
    name = "" if column.name is None else str(column.name)
    if not has_axis:
        return name
    sizes = groups["n_docs"][~groups["is_tiny"] | groups["is_tiny"].all()]
    extremes = " to ".join(f"{size:,}" for size in sorted({sizes.min(), sizes.max()}))
    n_rest = len(column) - sizes.sum()
    rest = f"; {n_rest:,} more in tiny groups or with no value" if n_rest else ""
    return f"{name}\n(documents in each {unit or 'group'}: {extremes}{rest})".strip()


def _labels(chosen: list[int], topics: Topics) -> list[str]:
    names = topics if isinstance(topics, Mapping) else dict.fromkeys(chosen, "")
    return [str(k) if names[k] == "" else f"{k}: {names[k]}" for k in chosen]


def _legend(ax: Axes, artists: Sequence[Artist], labels: list[str]) -> None:
    legend = ax.legend(
        artists, labels, title="topic", loc="center left", bbox_to_anchor=(1, 0.5), labelspacing=0.3
    )
    plt.setp(legend.get_texts(), parse_math=False)
