"""Pictures of who talks about what, and in which words."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
lazy import seaborn as sns

from tmlib.plots.fonts import with_glyphs
from tmlib.plots.inputs import choose_topics
from tmlib.plots.style import COLOURS, GREY, INK, WIDTH
from tmlib.plots.topics import MAX_PANELS, grid
from tmlib.report.groups import as_text, top_of_scale

MAX_LINES = 2 * len(COLOURS)  # each colour serves twice: plain, then hatched or dashed
MAX_ROWS = 200
LABEL_WIDTH = 36  # characters
Topics = Iterable[int] | Mapping[int, str] | None


def contrast(
    model: Any,
    column: str,
    a: Any,
    b: Any,
    *,
    level: float = 0.9,
    topics: Topics = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a forest of `model.contrast`, largest first. A dot is hollow if its interval holds 0.

    Parameters
    ----------
    model : LDA
        A model fitted with a formula.
    column : str
        One of the formula's columns.
    a, b : scalar
        Two of its values. Topics that are commoner at `b` lie to the right.
    level : float
        The share of such intervals that should cover the truth.
    topics : list or dict, optional
        Up to 200 topic numbers, or a dict from numbers to names; the default is all. A topic is
        otherwise labelled by `topic_names_`, or by its top words.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes
    """
    labels = _labels(model, topics, MAX_ROWS)
    rows = model.contrast(column, a, b, level).set_index("topic").loc[list(labels)]
    rows = rows.sort_values("estimate", ascending=False, kind="stable")
    if ax is None:
        ax = plt.subplots(figsize=(WIDTH, 1 + 0.2 * len(rows)), layout="constrained")[1]
    _forest(ax, rows, [labels[k] for k in rows.index])
    caption = f"prevalence at {b} less that at {a}\n({column}; {100 * level:g}% intervals)"
    ax.set_xlabel(caption, parse_math=False)
    return with_glyphs(ax)


def prevalence_by_group(
    model: Any,
    along: str,
    group: str | None = None,
    *,
    level: float = 0.9,
    topics: Topics = None,
    n_columns: int = 3,
) -> Figure:
    """Draw `model.prevalence([along, group])`: a panel for each topic, and a curve for each group.

    A curve spans only its group's documents. Groups can have curves of different shapes only if the
    formula lets the two columns interact, as in `party * cr(year, df=4)`.

    Parameters
    ----------
    model : LDA
        A model fitted with a formula.
    along : str
        One of the formula's columns, for the horizontal axis.
    group : str, optional
        Another, with up to 14 values. Without it a panel has one curve.
    level : float
        The share of such intervals that should cover the truth.
    topics : list or dict, optional
        Up to 100 topics, as for `contrast`.
    n_columns : int
        The most panels in a row.

    Returns
    -------
    Figure
    """
    labels = _labels(model, topics, MAX_PANELS)
    rows = model.prevalence([along] if group is None else [along, group], level)
    return _panels(rows, labels, n_columns, f"prevalence\n({100 * level:g}% interval)")


def contrast_along(
    model: Any,
    column: str,
    a: Any,
    b: Any,
    along: str,
    *,
    level: float = 0.9,
    topics: Topics = None,
    n_columns: int = 3,
) -> Figure:
    """Draw `model.contrast(column, a, b, by=along)`: a panel for each topic, with a line at 0.

    Parameters
    ----------
    model : LDA
        A model fitted with a formula, in which the two columns should interact.
    column : str
        One of the formula's columns.
    a, b : scalar
        Two of its values. A curve is above 0 where its topic is commoner at `b`.
    along : str
        Another column, for the horizontal axis.
    level : float
        The share of such intervals that should cover the truth.
    topics : list or dict, optional
        Up to 100 topics, as for `contrast`.
    n_columns : int
        The most panels in a row.

    Returns
    -------
    Figure
    """
    labels = _labels(model, topics, MAX_PANELS)
    rows = model.contrast(column, a, b, level, by=along)
    figure = _panels(rows, labels, n_columns, f"difference\n({100 * level:g}% interval)")
    for ax in figure.axes:
        ax.axhline(0, color=INK, linewidth=0.6)
        ax.autoscale(axis="y")
    figure.suptitle(f"prevalence at {b} less that at {a}", fontsize="medium", parse_math=False)
    return with_glyphs(figure)


def _panels(rows: pd.DataFrame, labels: dict[int, str], n_columns: int, caption: str) -> Figure:
    """Give each topic a panel along the second column, with a curve for each value of any third."""
    along, *group = rows.columns[1 : list(rows).index("estimate")]
    codes, groups = pd.factorize(rows[group[0]] if group else np.zeros(len(rows)), sort=True)
    if len(groups) > MAX_LINES:
        raise ValueError(f"this plot holds {MAX_LINES} groups, but {group[0]!r} has {len(groups)}")
    width = WIDTH / min(max(n_columns, 1), len(labels))
    figure, panels = grid(len(labels), n_columns, width, height=1.4 + width / 5)
    figure.set_figheight(figure.get_figheight() + 0.6)
    for ax, (topic, label) in zip(panels, labels.items(), strict=True):
        is_topic = rows["topic"] == topic
        lines = curves(ax, [rows[is_topic & (codes == g)] for g in range(len(groups))], along)
        ax.set_title(textwrap.fill(label, int(11 * width)), parse_math=False)
    if group:
        names = as_text(pd.Series(groups)).tolist()
        legend = figure.legend(lines, names, loc="outside upper center", ncols=4, title=group[0])
        plt.setp([*legend.get_texts(), legend.get_title()], parse_math=False)
    figure.supxlabel(along, fontsize="medium", parse_math=False)
    figure.supylabel(caption, fontsize="medium", multialignment="center")
    return with_glyphs(figure)


def words_by(
    model: Any, by: Any, topic: int, n: int = 10, *, level: float = 0.9, n_columns: int = 3
) -> Figure:
    """Draw `model.words_by`: a panel for each group, with the words that it favours in one topic.

    A dot is hollow if its interval holds 0, so that the word may be there by chance.

    Parameters
    ----------
    model : estimator
        A fitted model that holds its documents.
    by : str or array-like of shape (D,)
        A column, or a value for each document, that makes up to 100 groups.
    topic : int
        The topic's number.
    n : int
        The most words in a panel.
    level : float
        The chance that all of a group's intervals cover the truth.
    n_columns : int
        The most panels in a row.

    Returns
    -------
    Figure
    """
    rows = model.words_by(by, topic, n, level)
    groups = rows.groupby(as_text(rows.iloc[:, 1]).replace("", "(no value)"), sort=False)
    if not 1 <= len(groups) <= MAX_PANELS:
        raise ValueError(f"this plot holds 1 to {MAX_PANELS} groups with words, not {len(groups)}")
    width = WIDTH / min(max(n_columns, 1), len(groups))
    figure, panels = grid(len(groups), n_columns, width, height=0.6 + 0.18 * groups.size().max())
    figure.set_figheight(figure.get_figheight() + 0.6)
    top = top_of_scale(rows)
    for ax, (name, words) in zip(panels, groups, strict=True):
        _forest(ax, words, words["word"].tolist())
        ax.set(xlim=(-0.15 * top, 1.05 * top), ylim=(groups.size().max() - 0.5, -0.5))
        ax.set_title(textwrap.fill(name, int(8 * width)), parse_math=False)
    figure.suptitle(_labels(model, [topic], 1)[topic], fontsize="medium", parse_math=False)
    figure.supxlabel("log2 of the word's rate in the group over that in the rest", size="medium")
    return with_glyphs(figure)


def correlations(
    model: Any, *, level: float = 0.9, topics: Topics = None, ax: Axes | None = None
) -> Axes:
    """Draw `model.topic_correlations` as a triangle of colours.

    A plus or a minus marks an interval that lies above or below the baseline of unrelated topics.
    Each pair is judged alone, so at a level of 0.9 one unrelated pair in ten is marked.

    Parameters
    ----------
    model : estimator
        A fitted model.
    level : float
        The share of such intervals that should cover the truth.
    topics : list or dict, optional
        From 2 to 100 topics, as for `contrast`.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes
    """
    labels = _labels(model, topics, MAX_PANELS)
    if len(order := sorted(labels)) < 2:
        raise ValueError("correlations need at least two topics")
    pairs = model.topic_correlations(level).query("topic in @order and other in @order")
    sides = [pairs["low"] > pairs["baseline"], pairs["high"] < pairs["baseline"]]
    cells = pairs.assign(mark=np.select(sides, ["+", "−"], "")).pivot(
        index="other", columns="topic"
    )
    if ax is None:
        ax = plt.subplots(figsize=(WIDTH, 1.5 + 0.18 * len(order)), layout="constrained")[1]
    reach = pairs["estimate"].abs().fillna(0).max() or 1
    colours = {
        "cmap": "RdBu_r",
        "vmin": -reach,
        "vmax": reach,
        "cbar_kws": {"label": "correlation"},
    }
    sns.heatmap(cells["estimate"], annot=cells["mark"], fmt="", linewidths=0.5, ax=ax, **colours)
    middles = np.arange(len(order) - 1) + 0.5
    ax.set_yticks(middles, [labels[k] for k in order[1:]], parse_math=False, rotation=0)
    ax.set_xticks(middles, map(str, order[:-1]), rotation=0 if len(order) <= 20 else 90)
    ax.set_xlabel(f"topic\n({labels[order[0]]})", parse_math=False)
    ax.set_ylabel("")
    ax.tick_params(length=0)
    return with_glyphs(ax)


def curves(ax: Axes, tables: list[pd.DataFrame], along: str) -> list[Artist]:
    """Draw each table of prevalence as a line and band or, if it is of labels, as dots and bars."""
    whole, lines = pd.concat(tables), []
    has_axis = whole[along].dtype.kind in "iufM" and whole[along].nunique() > 2
    labels = pd.Index(whole[along].unique()).sort_values()
    for line, rows in enumerate(tables):
        lap, colour, places = line // len(COLOURS), COLOURS[line % len(COLOURS)], rows[along]
        if not has_axis:  # side by side, so that the intervals do not hide each other
            places = labels.get_indexer(places) + 0.6 * ((line + 0.5) / len(tables) - 0.5)
        if is_curve := has_axis and len(rows) > 1:
            ax.fill_between(places, rows["low"], rows["high"], color=colour, alpha=0.2, lw=0)
        else:
            ax.vlines(places, rows["low"], rows["high"], color=colour, linewidth=1)
        style = ("-", "--")[lap] if is_curve else "os"[lap]
        lines += ax.plot(places, rows["estimate"], style, color=colour, markersize=4)
    if not has_axis:
        names = as_text(pd.Series(labels))
        ax.set_xticks(range(len(labels)), names, parse_math=False, rotation=30, ha="right")
    elif whole[along].dtype.kind == "M":
        ax.xaxis.set_major_locator(AutoDateLocator(minticks=2, maxticks=6))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set_ylim(0, 1.05 * top_of_scale(whole) or 1)
    return list(lines)


def _forest(ax: Axes, rows: pd.DataFrame, labels: list[str]) -> None:
    places, is_clear = np.arange(len(rows)), (rows["low"] > 0) | (rows["high"] < 0)
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.hlines(places, rows["low"], rows["high"], COLOURS[0], alpha=np.where(is_clear, 1, 0.4))
    faces = np.where(is_clear, COLOURS[0], "white")
    ax.scatter(rows["estimate"], places, 20, faces, edgecolors=COLOURS[0], zorder=3)
    ax.set_yticks(places, labels, parse_math=False)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="y", color=GREY, linewidth=0.4)
    ax.set_axisbelow(True)


def _labels(model: Any, topics: Topics, limit: int) -> dict[int, str]:
    """Label the chosen topics by number, and by the name given, their own name or their words."""
    words, labels = model.top_words(3), {}
    for k in choose_topics(topics, len(words), limit):
        name = topics[k] if isinstance(topics, Mapping) else model.topic_names_[k]
        label = f"{k}: {' '.join(words[k]) if name == '' else name}"
        labels[k] = label if len(label) <= LABEL_WIDTH else f"{label[: LABEL_WIDTH - 1]}…"
    return labels
