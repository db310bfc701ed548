"""Pictures of Markov chains."""

from collections.abc import Iterable, Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from tmlib.models.several import Chains
from tmlib.plots.fonts import with_glyphs
from tmlib.plots.inputs import choose_topics
from tmlib.plots.style import COLOURS, GREY, INK, WIDTH

MAX_ROWS = 200


def traces(
    series: ArrayLike | Mapping[str, ArrayLike],
    *,
    burn_in: int | None = None,
    ylabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot a quantity against the sweep, for one chain or a dict of named chains.

    Parameters
    ----------
    series : array-like of shape (n_draws,), or dict of them
        A pandas Series, such as a model's `log_joint_`, supplies the sweeps as its index.
    burn_in : int, optional
        The sweeps up to this one are shaded.
    ylabel : str, optional
        The quantity's name; by default, that of the Series.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from tmlib import LDA, plots, synthetic
    >>> model = LDA(10, n_iter=50, random_state=0).fit(synthetic.bars(100).corpus)
    >>> plots.traces(model.log_joint_, burn_in=25).get_ylabel()
    'log joint'
    """
    named = series if isinstance(series, Mapping) else {"": series}
    chains = {name: pd.Series(values, dtype=float) for name, values in named.items()}
    if not chains:
        raise ValueError("series holds no chain")
    ax = ax or plt.subplots()[1]
    for name, chain in chains.items():
        ax.plot(chain.index, chain.to_numpy(), linewidth=1.2, label=str(name))
    if burn_in is not None:
        ax.axvspan(0, burn_in, color=GREY, alpha=0.4, linewidth=0)
    if ylabel is None:
        ylabel = str(chain.name or "").replace("_", " ")
    ax.set(xlabel="sweep", ylabel=ylabel)
    ax.ticklabel_format(axis="y", useOffset=False, style="plain")
    if isinstance(series, Mapping):
        ax.legend()
    return with_glyphs(ax)


def stability(
    chains: Chains,
    *,
    n_words: int = 4,
    topics: Iterable[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot how well each topic of chain 0 recurs in the other chains of `tmlib.fit_chains`.

    A bar is a topic's stability, and a dot its similarity to its match in one other chain. The
    most stable topic comes first.

    Parameters
    ----------
    chains : Chains
        The result of `tmlib.fit_chains`.
    n_words : int
        The top words that label each topic.
    topics : list of int, optional
        Up to 200 topic numbers; the default is all.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes
    """
    scores = chains.stability
    chosen = sorted(choose_topics(topics, scores.size, MAX_ROWS), key=lambda k: -scores[k])
    words, rows = chains.models[0].top_words(n_words), np.arange(len(chosen))
    ax = ax or plt.subplots(figsize=(WIDTH, 0.8 + 0.22 * len(chosen)), layout="constrained")[1]
    ax.barh(rows, scores[chosen], color=COLOURS[5])
    for similarity in chains.similarity[1:]:
        ax.plot(similarity[chosen], rows, "o", color=INK, markersize=3, clip_on=False)
    ax.set_yticks(rows, [f"{k}: {' '.join(words[k])}" for k in chosen], parse_math=False)
    ax.set(xlim=(0, 1), ylim=(len(chosen) - 0.4, -0.6), xlabel="probability shared with its match")
    return with_glyphs(ax)
