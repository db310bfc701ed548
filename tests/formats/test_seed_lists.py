import json

import pytest

from tmlib.formats import read_seed_words

LISTS = {"école": ["élève", "white house"], "code": ["c#", "#python"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(LISTS, ensure_ascii=False, indent=1),
        "école: élève, white house\ncode: c#, #python",
        "# Mes listes\r\n\r\n école :élève ; white house, # à revoir\r\ncode:  c#  #python \r\n",
    ],
)
def test_every_form_gives_the_same_lists_in_order(tmp_path, text, encoding):
    (tmp_path / "seeds").write_bytes(text.encode(encoding))
    assert list(read_seed_words(tmp_path / "seeds").items()) == list(LISTS.items())


def test_chinese_punctuation(tmp_path):
    (tmp_path / "seeds").write_text("经济\uff1a银行\u3001市场\uff0c贸易\n", "utf-8")
    assert read_seed_words(tmp_path / "seeds") == {"经济": ["银行", "市场", "贸易"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("école: élève", "UTF-8"),
        ("", "names no topic"),
        ("sea: ship\nsky,rain", "Line 2 does not begin"),
        ("sea:\n", "'sea' has no list"),
        ("sea: ship\nsea: sail", "'sea' is named twice"),
        ('{"sea": ["ship"], "sea": ["sail"]}', "'sea' is named twice"),
        ('{"sea": "ship"}', "'sea' has no list"),
        ('{"sea": {"ship": 2}}', "'sea' has no list"),
        ('{"sea": ["ship",]}', "not valid JSON"),
        ('[["ship"]]', "no names"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, message):
    (tmp_path / "seeds.txt").write_text(text, "cp1252")
    with pytest.raises(ValueError, match=f"seeds.txt: .*{message}"):
        read_seed_words(tmp_path / "seeds.txt")
