"""Pictures of a supervised model: its coefficients and its predictions."""

from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray
from scipy.stats import norm
from sklearn.exceptions import NotFittedError

from tmlib.plots.fonts import with_glyphs
from tmlib.plots.inputs import choose_topics
from tmlib.plots.style import COLOURS, GREY, INK, WIDTH

MAX_ROWS = 200


def coefficients(
    model: Any,
    response: Any = None,
    *,
    n_words: int = 4,
    level: float = 0.9,
    topics: Iterable[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the coefficients of up to 200 topics, largest first, labelled by their top words.

    A dot is a posterior mean, and a line a central interval of `coef_samples_`. Only differences
    between classes affect a label, so with three or more a class's coefficient is drawn less the
    mean over classes.

    Parameters
    ----------
    model : SLDA or SLDAClassifier
        A fitted model.
    response : int or label, optional
        If there are several rows of coefficients, the one to draw: a column number of y, or a
        class's label. With two classes, the coefficients favour `classes_[1]` by default.
    n_words : int
        The top words that label each topic.
    level : float
        The probability that an interval holds.
    topics : list of int, optional
        The topics to draw; the default is all.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes
    """
    if not hasattr(model, "coef_samples_") or getattr(model, "design_", None):
        raise NotFittedError("coefficients needs a fitted supervised model, with coef_samples_")
    samples, label = _choose_response(model, response)
    low, high = np.quantile(samples, _tails(level), axis=0)
    means, words = samples.mean(axis=0), model.top_words(n_words)
    order = sorted(choose_topics(topics, means.size, MAX_ROWS), key=lambda k: -means[k])
    if ax is None:
        ax = plt.subplots(figsize=(WIDTH, 0.8 + 0.2 * len(order)), layout="constrained")[1]
    rows = np.arange(len(order))
    ax.hlines(rows, low[order], high[order], color=COLOURS[0])
    ax.plot(means[order], rows, "o", color=COLOURS[0], markersize=3.5)
    ax.set_yticks(rows, [f"{k}: {' '.join(words[k])}" for k in order], parse_math=False)
    ax.set_ylim(len(order) - 0.5, -0.5)
    ax.set_xlabel(f"{label}, with {100 * level:g}% interval", parse_math=False)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="y", color=GREY, linewidth=0.4)
    ax.set_axisbelow(True)
    return with_glyphs(ax)


def predictions(
    actual: ArrayLike,
    predicted: ArrayLike,
    std: ArrayLike | None = None,
    *,
    level: float = 0.9,
    ax: Axes | None = None,
) -> Axes:
    """Draw one response's predictions against its actual values, and the line where they agree.

    Parameters
    ----------
    actual : array-like of shape (D,)
        The responses. A document with NaN is unlabelled and has no point.
    predicted : array-like of shape (D,)
        The predictions.
    std : array-like of shape (D,), optional
        Their standard deviations. Each point then has a normal interval, which crosses the line if
        it covers the actual value.
    level : float
        The probability that an interval holds.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes
    """
    x, tails = np.asarray(actual, dtype=float), _tails(level)
    if x.ndim != 1:
        raise ValueError(f"actual must be one response, not of shape {x.shape}: pass a column")
    known = ~np.isnan(x)
    if np.isinf(x).any() or not known.any():
        raise ValueError("actual must be finite or NaN, with at least one number")
    x, y = x[known], _one_each("predicted", predicted, known)
    spread = None if std is None else _one_each("std", std, known)
    if spread is not None and (spread < 0).any():
        raise ValueError("std must not be negative")
    if ax is None:
        ax = plt.subplots(figsize=(4.2, 3.8), layout="constrained")[1]
    opacity = float(np.clip(15 / np.sqrt(x.size), 0.1, 1))  # a crowd shows its density
    if spread is not None:
        low, high = y + np.outer(norm.ppf(tails), spread)
        ax.vlines(x, low, high, color=GREY, linewidth=0.6, zorder=1)
    ax.scatter(x, y, s=9, color=COLOURS[0], alpha=opacity, linewidths=0, zorder=2)
    ends = [min(x.min(), y.min()), max(x.max(), y.max())]
    ax.plot(ends, ends, color=INK, linewidth=0.8, zorder=3)
    interval = "" if spread is None else f", with {100 * level:g}% interval"
    ax.set(xlabel="actual", ylabel=f"predicted{interval}")
    return with_glyphs(ax)


def _choose_response(model: Any, response: Any) -> tuple[NDArray[np.float64], str]:
    """Give the S x K samples to draw, and the axis's label."""
    samples = model.coef_samples_.reshape(len(model.coef_samples_), -1, len(model.topic_word_))
    has_classes, n_rows = hasattr(model, "classes_"), samples.shape[1]
    choices = model.classes_.tolist() if has_classes else list(range(n_rows))
    if response is None and n_rows == 1:
        response = choices[-1]
    if response not in choices:
        raise ValueError(f"response must be one of {choices}, got {response!r}")
    row = choices.index(response)
    if not has_classes:
        return samples[:, row], "coefficient" if n_rows == 1 else f"coefficient for response {row}"
    if n_rows == 1:
        return samples[:, 0] * (1 if row else -1), f"coefficient for {response}"
    return samples[:, row] - samples.mean(axis=1), f"relative coefficient for {response}"


def _tails(level: float) -> list[float]:
    """Give the probabilities below the two ends of a central interval."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, got {level!r}")
    return [(1 - level) / 2, (1 + level) / 2]


def _one_each(name: str, values: ArrayLike, known: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Check that there is a number for each document, and give those of the labelled ones."""
    numbers = np.asarray(values, dtype=float)
    if numbers.shape != known.shape:
        raise ValueError(f"{name} has shape {numbers.shape}, but actual has shape {known.shape}")
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} must be finite")
    return numbers[known]
