"""Turn text into words, in any script, and choose which words to keep."""

from tmlib.text.stop_lists import LANGUAGES, stop_word_set
from tmlib.text.words import (
    TextSettings,
    Tokenizer,
    are_default_bounds,
    is_kept,
    normalize,
    tokenize,
    warn_if_unsegmented,
    within_frequency_bounds,
)

__all__ = [
    "LANGUAGES",
    "TextSettings",
    "Tokenizer",
    "are_default_bounds",
    "is_kept",
    "normalize",
    "stop_word_set",
    "tokenize",
    "warn_if_unsegmented",
    "within_frequency_bounds",
]
