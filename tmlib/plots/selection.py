"""The pictures for choosing the number of topics."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tmlib.plots.style import COLOURS, GREY, WIDTH

MEASURES = {"npmi": "coherence (NPMI)", "exclusivity": "exclusivity", "stability": "stability"}


def n_topics(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot held-out perplexity against the number of topics, from `choose_n_topics`'s table.

    A bar spans two standard errors of the paired difference from the lowest, each way. So the
    held-out documents do not tell a candidate from the best if its bar reaches the grey line.

    Parameters
    ----------
    table : DataFrame
        The result of `tmlib.choose_n_topics`, with a row for each candidate.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes
    """
    if table.empty or not {"n_topics", "perplexity", "excess_se"} <= set(table.columns):
        raise ValueError("table needs rows, and the columns n_topics, perplexity and excess_se")
    table = table.sort_values("n_topics")
    sizes, perplexity = table["n_topics"].to_numpy(), table["perplexity"].to_numpy()
    ax = ax or plt.subplots()[1]
    ax.axhline(perplexity.min(), color=GREY, linewidth=1)
    errors = 2 * table["excess_se"].to_numpy() * perplexity
    ax.errorbar(sizes, perplexity, errors, marker="o", markersize=3, capsize=3, color=COLOURS[0])
    ax.set(xlabel="number of topics", ylabel="held-out perplexity")
    _mark_sizes(ax, sizes)
    return ax


def n_topics_panels(table: pd.DataFrame) -> Figure:
    """Plot held-out perplexity, coherence, exclusivity and stability against the number of topics.

    Parameters
    ----------
    table : DataFrame
        The result of `tmlib.choose_n_topics` with `n_chains` of two or more.

    Returns
    -------
    Figure
        Four panels, of which the first is that of `n_topics`.
    """
    if not set(MEASURES) <= set(table.columns):
        raise ValueError(
            "table needs the columns npmi, exclusivity and stability: give choose_n_topics "
            "n_chains=2"
        )
    figure, axes = plt.subplots(2, 2, figsize=(WIDTH, 4.6), layout="constrained")
    n_topics(table, ax=axes[0, 0]).set_title("lower is better")
    table = table.sort_values("n_topics")
    sizes = table["n_topics"].to_numpy()
    for ax, (column, label) in zip(axes.flat[1:], MEASURES.items(), strict=True):
        ax.plot(sizes, table[column].to_numpy(), marker="o", markersize=3, color=COLOURS[0])
        ax.set(xlabel="number of topics", ylabel=label, title="higher is better")
        _mark_sizes(ax, sizes)
    return figure


def _mark_sizes(ax: Axes, sizes: NDArray[Any]) -> None:
    if sizes[-1] >= 16 * sizes[0] and sizes.size <= 12:  # candidates that grow by multiples
        ax.set_xscale("log")
        ax.set_xticks(sizes, map(str, sizes))
        ax.set_xticks([], minor=True)
    else:
        ax.locator_params(axis="x", integer=True)
