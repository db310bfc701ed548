"""The bar plot of individuals' ancestry."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from tmlib.plots.documents import mixtures
from tmlib.plots.fonts import with_glyphs
from tmlib.plots.inputs import as_proportions
from tmlib.plots.style import WIDTH


def ancestry(
    proportions: ArrayLike,
    by: ArrayLike | None = None,
    *,
    sort: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each individual as a thin bar, divided according to its ancestry.

    Parameters
    ----------
    proportions : array-like of shape (n_individuals, K)
        Each individual's ancestry, such as an `Admixture`'s `ancestry_`.
    by : array-like of shape (n_individuals,), optional
        A label for each individual, such as its breed. Those who share one stand together, with the
        labels in order of first appearance.
    sort : bool
        Whether individuals under one label are ordered by their main population and their share of
        it. Otherwise they keep their order.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes
    """
    shares = as_proportions(proportions, "proportions")
    labels = pd.Series([""] * len(shares) if by is None else by)
    if len(labels) != len(shares):
        raise ValueError(f"by has {len(labels)} values for {len(shares)} individuals")
    which, names = pd.factorize(labels, use_na_sentinel=False)
    within = (-shares.max(axis=1), shares.argmax(axis=1)) if sort else ()

    ax = mixtures(
        shares[np.lexsort((*within, which))], ax=ax or plt.subplots(figsize=(WIDTH, 2.4))[1]
    )
    sizes = np.bincount(which)
    ends = sizes.cumsum() - 0.5
    ax.vlines(ends[:-1], 0, 1, color="black", linewidth=0.8)
    ax.set_xticks(ends - sizes / 2, list(map(str, names)), rotation=90, parse_math=False)
    ax.tick_params(axis="x", length=0)
    ax.set(xlabel="individual" if by is None else "", ylabel="ancestry")
    if legend := ax.get_legend():
        legend.set_title("population")
    return with_glyphs(ax)
