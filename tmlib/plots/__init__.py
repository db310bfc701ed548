"""Figures of topics, documents, chains, responses and models.

A function that draws one panel takes `ax=` and returns the Axes; one that draws several returns
the Figure. None shows its figure. Text that comes from data (terms, topic names, column values)
is drawn as it is; other labels may use Matplotlib's `$...$` mathematics.
"""

from tmlib.plots.chains import stability, traces
from tmlib.plots.diagrams import plate
from tmlib.plots.documents import mixtures, prevalence
from tmlib.plots.effects import (
    contrast,
    contrast_along,
    correlations,
    prevalence_by_group,
    words_by,
)
from tmlib.plots.genotypes import ancestry
from tmlib.plots.hdp import topic_sizes
from tmlib.plots.labeled import credit
from tmlib.plots.mmsb import blocks
from tmlib.plots.responses import coefficients, predictions
from tmlib.plots.selection import n_topics, n_topics_panels
from tmlib.plots.style import COLOURS, GREY, use_style
from tmlib.plots.topics import bars, top_words
from tmlib.plots.triangle import simplex

__all__ = [
    "COLOURS",
    "GREY",
    "ancestry",
    "bars",
    "blocks",
    "coefficients",
    "contrast",
    "contrast_along",
    "correlations",
    "credit",
    "mixtures",
    "n_topics",
    "n_topics_panels",
    "plate",
    "predictions",
    "prevalence",
    "prevalence_by_group",
    "simplex",
    "stability",
    "top_words",
    "topic_sizes",
    "traces",
    "use_style",
    "words_by",
]
