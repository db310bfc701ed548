"""How large a model's topics are, which says more than how many there are."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from tmlib.plots.fonts import with_glyphs
from tmlib.plots.inputs import as_rows


def topic_sizes(sizes: ArrayLike | Mapping[str, ArrayLike], *, ax: Axes | None = None) -> Axes:
    """Plot the tokens in each topic, largest first, on a logarithmic scale.

    Parameters
    ----------
    sizes : array-like of shape (K,), or dict of them
        The tokens in each topic, such as an `HDP`'s `topic_sizes_`. An empty topic has no dot.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes
    """
    named = sizes if isinstance(sizes, Mapping) else {"": sizes}
    rows = {name: as_rows(values, "sizes") for name, values in named.items()}
    if not rows or any(len(row) > 1 or not row.any() for row in rows.values()):
        raise ValueError("sizes must be a list of token counts, not all 0, or a dict of such lists")
    ax = ax or plt.subplots()[1]
    lines = [
        ax.plot(np.sort(row[row > 0])[::-1], marker="os^Dv"[i % 5], markersize=3, linewidth=0.8)[0]
        for i, row in enumerate(rows.values())
    ]
    ax.set(xlabel="topic, from the largest", ylabel="tokens", yscale="log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if isinstance(sizes, Mapping):
        for text in ax.legend(lines, map(str, rows)).get_texts():
            text.set_parse_math(False)
    return with_glyphs(ax)
