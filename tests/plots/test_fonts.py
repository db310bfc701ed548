import io
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.font_manager import findfont, fontManager, get_font

from tmlib import plots


def drawn(*words):
    model = SimpleNamespace(vocabulary_=words, topic_word_=np.ones((1, len(words))))
    return plots.top_words(model)


def test_letters_that_the_usual_font_lacks_come_from_another():
    word = "\u1d81\u1d84"  # phonetic letters, which the STIX fonts that come with Matplotlib have
    assert not get_font(findfont("DejaVu Sans")).get_char_index(ord(word[0]))
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # Matplotlib warns of each glyph that it cannot draw
        drawn(word, "tea").savefig(io.BytesIO())


def test_letters_that_no_font_has_are_named_with_the_remedy(monkeypatch):
    own = [font for font in fontManager.ttflist if "mpl-data" in font.fname]
    monkeypatch.setattr(fontManager, "ttflist", own)
    with pytest.warns(UserWarning, match="letters 济 经.*fonts-noto-cjk"):
        drawn("经济")


def test_hebrew_runs_from_the_right():
    def ink(word):
        figure = drawn(word)
        figure.canvas.draw()
        return np.asarray(figure.canvas.buffer_rgba())

    left_to_right = "\u202d{}\u202c".format
    assert np.array_equal(ink("שלום"), ink(left_to_right("םולש")))
    assert not np.array_equal(ink("שלום"), ink(left_to_right("שלום")))
