"""Plate diagrams: circles for variables, arrows for dependence, boxes for repetition."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch, Rectangle
from matplotlib.transforms import Bbox

from tmlib.plots.style import GREY, INK

Nodes = Mapping[str, tuple[float, float, str, str]]  # name: (x, y, symbol, kind)

RADIUS = 0.3
INCHES_PER_UNIT = 0.8
KINDS = {  # fill and outline
    "latent": ("white", INK),
    "observed": (GREY, INK),
    "fixed": ("none", "none"),
}

_ONE_TOPIC: Nodes = {
    "w": (3.5, 0, "w_i", "observed"),
    "phi": (5, 0, r"\boldsymbol{\phi}", "latent"),
    "beta": (6.1, 0, r"\boldsymbol{\beta}", "fixed"),
}
_LDA: Nodes = {
    "alpha": (0, 0, r"\boldsymbol{\alpha}", "fixed"),
    "theta": (1.2, 0, r"\boldsymbol{\theta}_d", "latent"),
    "z": (2.35, 0, "z_i", "latent"),
    **_ONE_TOPIC,
    "phi": (5, 0, r"\boldsymbol{\phi}_k", "latent"),
}
_LDA_EDGES = "alpha>theta theta>z z>w phi>w beta>phi"
MODELS: dict[str, tuple[Nodes, str, dict[str, str]]] = {
    "unigram": (_ONE_TOPIC, "phi>w beta>phi", {"N_d": "w", "D": "w"}),
    "mixture": (
        {
            **_LDA,
            "theta": (1.2, 0, r"\boldsymbol{\theta}", "latent"),
            "z": (2.35, 0, "z_d", "latent"),
        },
        _LDA_EDGES,
        {"N_d": "w", "D": "z w", "K": "phi"},
    ),
    "lda": (_LDA, _LDA_EDGES, {"N_d": "z w", "D": "theta z w", "K": "phi"}),
    # Integrating out theta ties a document's topics together, and integrating out phi ties all
    # the tokens together. A plate claims independence, so each group is drawn as one node.
    "lda-collapsed": (
        {
            "alpha": _LDA["alpha"],
            "z": (1.2, 0, r"\mathbf{z}_d", "latent"),
            "w": (2.4, 0, r"\mathbf{w}", "observed"),
            "beta": (3.5, 0, r"\boldsymbol{\beta}", "fixed"),
        },
        "alpha>z z>w beta>w",
        {"D": "z"},
    ),
    "slda": (
        {
            **_LDA,
            "y": (3.5, -1.2, "y_d", "observed"),
            "eta": (5, -1.05, r"\boldsymbol{\eta}", "latent"),
            "noise": (5, -1.8, r"\sigma^2", "latent"),
        },
        _LDA_EDGES + " z>y eta>y noise>y",
        {"N_d": "z w", "D": "theta z w y", "K": "phi"},
    ),
}


def plate(
    nodes: str | Nodes,
    edges: str = "",
    plates: Mapping[str, str] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    r"""Draw "unigram", "mixture", "lda", "lda-collapsed" or "slda", or a model of your own.

    Parameters
    ----------
    nodes : str or dict
        One of those names, or a dict from each node's name to (x, y, symbol, kind), with neighbours
        about 1.2 apart. The symbol is LaTeX, and the kind is "latent", "observed" or "fixed".
    edges : str
        Pairs written "parent>child", with spaces between them.
    plates : dict, optional
        From a symbol to the names inside that plate, inner plates first.
    ax : Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from tmlib import plots
    >>> nodes = {"p": (0, 0, r"\pi", "latent"), "x": (1.2, 0, "x_i", "observed")}
    >>> ax = plots.plate(nodes, "p>x", {"N": "x"})
    """
    if isinstance(nodes, str):
        if nodes not in MODELS or edges or plates:
            raise ValueError(f"give one of {list(MODELS)} alone, or nodes, edges and plates")
        nodes, edges, plates = MODELS[nodes]
    arrows = [edge.partition(">")[::2] for edge in edges.split()]
    members = {symbol: set(names.split()) for symbol, names in (plates or {}).items()}
    if unknown := set().union(*arrows, *members.values()) - set(nodes):
        raise ValueError(f'unknown nodes {sorted(unknown)}; an edge is written "parent>child"')
    if unknown := {kind for *_, kind in nodes.values()} - set(KINDS):
        raise ValueError(f"unknown kinds {sorted(unknown)}; choose from {list(KINDS)}")

    centres = {name: np.array(node[:2], dtype=float) for name, node in nodes.items()}
    discs = {name: Bbox([xy - RADIUS, xy + RADIUS]) for name, xy in centres.items()}
    boxes: dict[str, Bbox] = {}
    for symbol, names in members.items():
        inner = [box for other, box in boxes.items() if members[other] <= names]
        box = Bbox.union([discs[name] for name in names] + inner).padded(0.14)
        boxes[symbol] = Bbox.from_extents(box.x0, box.y0 - 0.16, box.x1, box.y1)  # room to label
    frame = Bbox.union([*discs.values(), *boxes.values()]).padded(0.05)

    ax = ax or plt.subplots(figsize=np.multiply(frame.size, INCHES_PER_UNIT) + 0.1)[1]
    for symbol, box in boxes.items():
        ax.add_patch(Rectangle((box.x0, box.y0), box.width, box.height, fill=False, color="grey"))
        ax.text(box.x1 - 0.05, box.y0 + 0.04, f"${symbol}$", ha="right", va="bottom", size=9)
    for x, y, symbol, kind in nodes.values():
        ax.add_patch(Circle((x, y), RADIUS, facecolor=KINDS[kind][0], edgecolor=KINDS[kind][1]))
        ax.text(x, y, f"${symbol}$", ha="center", va="center", size=12)
    for parent, child in arrows:
        step = centres[child] - centres[parent]
        rim = RADIUS * step / np.hypot(*step)
        ends = tuple(centres[parent] + rim), tuple(centres[child] - rim)
        ax.add_patch(
            FancyArrowPatch(*ends, arrowstyle="-|>", mutation_scale=11, shrinkA=0, color=INK)
        )
    ax.set(aspect="equal", xlim=frame.intervalx, ylim=frame.intervaly)
    ax.set_axis_off()
    return ax
