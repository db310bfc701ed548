"""The simplex of three proportions, drawn as a triangle."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from tmlib import dirichlet
from tmlib.plots.inputs import as_proportions
from tmlib.plots.style import COLOURS, INK

CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])


def simplex(
    alpha: ArrayLike | None = None,
    *,
    points: ArrayLike | None = None,
    path: ArrayLike | None = None,
    labels: Sequence[str] = (r"$\theta_1$", r"$\theta_2$", r"$\theta_3$"),
    ax: Axes | None = None,
) -> Axes:
    """Draw any of the density of Dir(alpha), a cloud of `points` and a `path` on the triangle.

    Darker means denser, on a scale of each triangle's own.

    Parameters
    ----------
    alpha : float or array-like of shape (3,), optional
        The Dirichlet's parameters.
    points, path : array-like of shape (n, 3), optional
        Rows of three proportions, drawn as dots or joined by a line.
    labels : sequence of str
        The names of the corners: the lower left, the lower right and the top.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes
    """
    if len(labels) != 3:
        raise ValueError(f"labels must name the 3 corners, got {len(labels)}")
    if alpha is not None:
        alpha = np.asarray(alpha, dtype=float)
        if alpha.shape not in ((), (3,)) or not np.all(np.isfinite(alpha) & (alpha > 0)):
            raise ValueError(f"alpha must be one or three positive numbers, got {alpha}")
    cloud = None if points is None else _positions(points, "points")
    trail = None if path is None else _positions(path, "path")

    ax = ax or plt.subplots(figsize=(3, 2.8))[1]
    if alpha is not None:
        _shade(ax, np.broadcast_to(alpha, 3))
    ax.fill(*CORNERS.T, fill=False, edgecolor=INK, linewidth=1)
    if cloud is not None:
        size = np.clip(1500 / len(cloud), 3, 30)
        ax.scatter(cloud[:, 0], cloud[:, 1], s=size, color=COLOURS[1], linewidths=0, zorder=3)
    if trail is not None:
        ax.plot(*trail.T, marker=".", color=COLOURS[3], linewidth=1)
    for label, (x, y), shift in zip(labels, CORNERS, (-0.09, -0.09, 0.07), strict=True):
        ax.text(x, y + shift, label, ha="center", va="center")
    ax.set(aspect="equal", xlim=(-0.08, 1.08), ylim=(-0.15, 1))
    ax.set_axis_off()
    return ax


def _positions(values: ArrayLike, name: str) -> NDArray[np.float64]:
    rows = as_proportions(values, name)
    if rows.shape[1] != 3:
        raise ValueError(f"{name} must have 3 columns, got {rows.shape[1]}")
    return rows @ CORNERS


def _shade(ax: Axes, alpha: NDArray[np.float64], steps: int = 120) -> None:
    # The grid stays just inside the edges, where the density is infinite if an alpha is below 1.
    grid = np.array([(i, j, steps - i - j) for i in range(steps + 1) for j in range(steps + 1 - i)])
    theta = (grid + 0.2) / (steps + 0.6)
    density = np.exp(dirichlet.log_pdf(theta, alpha))
    if alpha.min() < 1:  # cut off the infinite peak
        darkest = max(np.quantile(density, 0.95), density.max() / 50)
    else:  # the flat density, which is 2, takes the middle shade
        darkest = max(density.max(), 4)
    levels = np.linspace(0, darkest, 12)
    x, y = (theta @ CORNERS).T
    ax.tricontourf(x, y, density, levels=levels, cmap="Blues", extend="max")
