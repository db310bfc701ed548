"""The picture for choosing the number of topics."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

from tmlib.plots.style import COLOURS, GREY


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
    if sizes[-1] >= 16 * sizes[0] and sizes.size <= 12:  # candidates that grow by multiples
        ax.set_xscale("log")
        ax.set_xticks(sizes, map(str, sizes))
        ax.set_xticks([], minor=True)
    else:
        ax.locator_params(axis="x", integer=True)
    return ax
