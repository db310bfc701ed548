"""Fonts for the scripts that Matplotlib's own lacks, such as Chinese, Japanese and Thai."""

import warnings
from pathlib import Path

from matplotlib import get_cachedir
from matplotlib.artist import Artist
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text


def with_glyphs[Drawing: Artist](drawing: Drawing) -> Drawing:
    """Let the texts of an Axes or Figure fall back on installed fonts that have their letters."""
    texts = [text for text in drawing.findobj(Text) if not text.get_text().isascii()]
    lacking = {
        letter for text in texts for letter in _lacking(text.get_text(), text.get_fontproperties())
    }
    families = []
    for family in _installed() if lacking else []:
        rest = _lacking("".join(lacking), FontProperties(family=[family]))
        if rest != lacking:
            families.append(family)
        if not (lacking := rest):
            break
    for text in texts:
        text.set_fontfamily([*text.get_fontfamily(), *families])
    if lacking:
        warnings.warn(
            f"No installed font has the letters {' '.join(sorted(lacking)[:5])}, so the figure "
            "shows boxes. Install the Noto fonts (on Debian, Ubuntu and Colab: apt-get install "
            f"fonts-noto-cjk fonts-noto-core), delete {Path(get_cachedir(), 'fontlist-*.json')} "
            "so that Matplotlib looks for them, and restart Python.",
            stacklevel=3,
        )
    return drawing


def _lacking(letters: str, properties: FontProperties) -> set[str]:
    font = get_font(findfont(properties))
    return {each for each in letters if each.isalpha() and not font.get_char_index(ord(each))}


def _installed() -> list[str]:
    """Name the families with a plain face, sans-serif first. Last Resort has only boxes."""
    plain = {f.name for f in fontManager.ttflist if (f.style, f.weight) == ("normal", 400)}
    names = [name for name in plain if "lastresort" not in name.lower().replace(" ", "")]
    return sorted(names, key=lambda name: ("Sans" not in name, name))
