"""A picture of a network's block structure."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tmlib.plots.fonts import with_glyphs
from tmlib.plots.style import GREY, INK, WIDTH

MAX_NAMES = 40


def blocks(model: Any) -> Figure:
    """Draw a fitted `MMSB`'s links, memberships and block probabilities, side by side.

    Nodes are sorted by their largest group, and named if there are at most 40.
    Unobserved pairs are grey.

    Parameters
    ----------
    model : MMSB
        A fitted model, which was not saved small.

    Returns
    -------
    Figure
    """
    adjacency, theta = model.adjacency_, model.membership_
    group = theta.argmax(axis=1)
    order = np.lexsort((-theta.max(axis=1), group))
    named = len(order) <= MAX_NAMES
    size = WIDTH, max(3.6, 0.14 * len(order) * named)
    fig, (links, shares, probs) = plt.subplots(
        1, 3, figsize=size, width_ratios=[3, 1, 1.7], layout="constrained"
    )

    colours = plt.get_cmap("Greys").with_extremes(bad=GREY)
    links.imshow(adjacency[np.ix_(order, order)], cmap=colours, vmin=0, vmax=1, aspect="auto")
    shares.imshow(theta[order], cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    edges = np.flatnonzero(np.diff(group[order])) + 0.5
    for draw in links.hlines, links.vlines:
        draw(edges, -0.5, len(order) - 0.5, color=INK, linewidth=0.6)
    names = [str(name) for name in model.nodes_[order]] if named else []
    links.set_yticks(range(len(names)), names, parse_math=False, fontsize=8)
    links.set(title="links", xticks=[], xlabel="to, in the same order")
    links.spines[:].set_visible(True)
    shares.set(title="membership", yticks=[], xlabel="group")

    image = probs.imshow(model.block_probs_, cmap="Blues", vmin=0)
    scale = probs.inset_axes((0, -0.44, 1, 0.06))
    fig.colorbar(image, scale, orientation="horizontal", label="probability of a link")
    probs.set(anchor="N", title="blocks", xlabel="to group", ylabel="from group")
    for axis in shares.xaxis, probs.xaxis, probs.yaxis:
        axis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    return with_glyphs(fig)
