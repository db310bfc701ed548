"""Pictures of topics: as images of the bars, and as their likeliest terms."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from tmlib import checks
from tmlib.plots.fonts import with_glyphs
from tmlib.plots.inputs import as_rows, choose_topics
from tmlib.plots.style import COLOURS, WIDTH

MAX_PANELS = 100
TITLE_WIDTH = 18  # characters


def bars(
    topic_word: ArrayLike, *, titles: Sequence[str] | None = None, n_columns: int = 10
) -> Figure:
    """Draw up to 100 topics, or documents' counts, as square images on one colour scale.

    Parameters
    ----------
    topic_word : array-like of shape (K, V)
        V must be a square. Term v is the pixel in row v // side and column v % side.
    titles : sequence of str, optional
        A title for each image; by default, its row number.
    n_columns : int
        The most panels in a row.

    Returns
    -------
    Figure
    """
    rows = as_rows(topic_word, "topic_word")
    side = math.isqrt(rows.shape[1])
    if side**2 != rows.shape[1]:
        raise ValueError(f"the number of terms must be a square, got {rows.shape[1]}")
    if len(rows) > MAX_PANELS:
        raise ValueError(f"bars draws at most {MAX_PANELS} rows, got {len(rows)}: pass a slice")
    if titles is not None and len(titles) != len(rows):
        raise ValueError(f"got {len(titles)} titles for {len(rows)} images")
    size = min(1.2, WIDTH / max(n_columns, 1))
    figure, panels = grid(len(rows), n_columns, width=size, height=size + 0.25)
    for number, (ax, row) in enumerate(zip(panels, rows, strict=True)):
        ax.imshow(row.reshape(side, side), cmap="Blues", vmin=0, vmax=rows.max() or 1)
        ax.set(xticks=[], yticks=[], title=str(number) if titles is None else titles[number])
        ax.spines[:].set_visible(True)
    return with_glyphs(figure)


def top_words(
    model: Any, n: int = 8, *, topics: Iterable[int] | None = None, n_columns: int = 4
) -> Figure:
    """Chart the probabilities of the `n` likeliest terms, a panel for each of up to 100 topics.

    Parameters
    ----------
    model : estimator
        Anything with `topic_word_` and `vocabulary_`. Any `topic_names_` join the titles.
    n : int
        The terms in each panel.
    topics : list of int, optional
        The topics to draw; the default is all.
    n_columns : int
        The most panels in a row.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from tmlib import LDA, Corpus, plots
    >>> corpus = Corpus.from_texts(["cat dog cat", "bank loan rate"] * 10)
    >>> figure = plots.top_words(LDA(2, random_state=0).fit(corpus), n=3)
    >>> figure.savefig("topics.png")
    """
    if not hasattr(model, "topic_word_"):
        raise NotFittedError("top_words needs a fitted model: this one has no topic_word_")
    checks.sizes(n=n)
    chosen = choose_topics(topics, len(model.topic_word_), MAX_PANELS)
    n = min(n, len(model.vocabulary_))
    names = {k: name for k, name in enumerate(getattr(model, "topic_names_", [])) if name != ""}
    height = (0.8 if names else 0.6) + 0.16 * n
    figure, panels = grid(len(chosen), n_columns, WIDTH / max(n_columns, 3), height)
    for ax, topic in zip(panels, chosen, strict=True):
        phi = model.topic_word_[topic]
        terms = np.argsort(-phi, kind="stable")[:n]
        ax.barh(range(n), phi[terms], color=COLOURS[0])
        ax.set_yticks(range(n), [model.vocabulary_[v] for v in terms], parse_math=False)
        title = f"{topic}: {names[topic]}" if topic in names else f"Topic {topic}"
        lines = textwrap.fill(title, TITLE_WIDTH, max_lines=2, placeholder="…")
        ax.set_title(lines, parse_math=False)
        if topic in names:  # a title wider than its panel spreads over the terms
            ax.title.set(x=1, horizontalalignment="right")
        ax.set_ylim(n - 0.5, -0.5)
        ax.tick_params(axis="y", length=0)
        ax.tick_params(axis="x", labelsize=8)
        ax.locator_params(axis="x", nbins=2)
    figure.supxlabel("probability in the topic", fontsize="medium")
    return with_glyphs(figure)


def grid(n_panels: int, n_columns: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """Lay out panels of the given size in inches, row by row."""
    checks.sizes(n_columns=n_columns)
    n_columns = min(n_columns, n_panels)
    n_rows = math.ceil(n_panels / n_columns)
    figure = plt.figure(figsize=(n_columns * width, n_rows * height), layout="constrained")
    cells = figure.add_gridspec(n_rows, n_columns)
    return figure, [figure.add_subplot(cells[panel]) for panel in range(n_panels)]
