"""A picture of which words earn which label."""

from unicodedata import east_asian_width

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tmlib.plots.fonts import with_glyphs
from tmlib.plots.inputs import as_proportions
from tmlib.plots.style import COLOURS, GREY, WIDTH

MAX_TOKENS = 500
LINE = 80  # characters


def credit(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Write out a document's tokens, each over a bar that divides its credit among the topics.

    Topics with no credit are left out, and any beyond the seven largest are pooled in grey.

    Parameters
    ----------
    table : DataFrame of shape (n_tokens, K)
        Up to 500 rows of `LabeledLDA.credit`, such as `.loc[d]` for document d.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes
    """
    shares = as_proportions(table, "table")
    if len(shares) > MAX_TOKENS:
        raise ValueError(f"credit draws at most {MAX_TOKENS} tokens, got {len(shares)}: pass fewer")
    totals = shares.sum(axis=0)
    ranked = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    chosen, pooled = np.sort(ranked[: len(COLOURS)]), ranked[len(COLOURS) :]
    layers = [(str(table.columns[k]), shares[:, k], COLOURS[j]) for j, k in enumerate(chosen)]
    if pooled.size:
        layers.append(("the rest", shares[:, pooled].sum(axis=1), GREY))

    words = [str(word) for word in table.index.get_level_values(-1)]
    widths, places, column, line = np.array([max(_columns(word), 3) for word in words]), [], 0, 0
    for width in widths:
        if column and column + width > LINE:
            column, line = 0, line + 1
        places.append((column, line))
        column += width + 1

    ax = ax or plt.subplots(figsize=(WIDTH, 0.34 * line + 0.9))[1]
    for word, (x, y) in zip(words, places, strict=True):
        ax.text(x, y, word, family="monospace", size=10, parse_math=False, clip_on=True)
    (left, lines), bars = np.array(places, float).T, []
    for _, share, colour in layers:
        bars.append(ax.barh(lines + 0.28, widths * share, 0.24, left, color=colour))
        left = left + widths * share
    ax.set(xlim=(0, LINE), ylim=(line + 0.5, -0.5))
    ax.set_axis_off()
    names = [name for name, _, _ in layers]
    legend = ax.legend(bars, names, ncols=4, loc="upper left", bbox_to_anchor=(0, 0), borderpad=0)
    plt.setp(legend.get_texts(), parse_math=False)
    return with_glyphs(ax)


def _columns(word: str) -> int:
    """A Chinese, Japanese or Korean character is as wide as two letters."""
    return sum(1 + (east_asian_width(letter) == "W") for letter in word)
