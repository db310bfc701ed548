"""Turn text into words, in any script, and choose which words to keep.

`preparation` learns a `recipe`, and `reading` applies one. The other modules are their steps.
"""

from tmlib.text.recipe import Recipe
from tmlib.text.stop_lists import LANGUAGES, function_words, stop_word_set
from tmlib.text.words import normalize, tokenize

__all__ = ["LANGUAGES", "Recipe", "function_words", "normalize", "stop_word_set", "tokenize"]
