"""How topics vary with covariates and with each other. A model's methods rest on these."""

from tmlib.effects.correlations import correlations
from tmlib.effects.regression import MeanRegression
from tmlib.effects.words import words_by

__all__ = ["MeanRegression", "correlations", "words_by"]
