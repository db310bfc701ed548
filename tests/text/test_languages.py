import sys
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import stop_lists as treebanks
from tmlib import datasets
from tmlib.text import LANGUAGES, function_words, normalize, stop_word_set, tokenize
from tmlib.text.lemmas import lemma
from tmlib.text.segments import is_unspaced, segment
from tmlib.text.stop_lists import detect

# A sentence or two, and what must be left of them.
SAMPLES = {
    "arabic": ("كان هذا الكتاب في المدرسة التي لم تكن على الطريق", "الكتاب المدرسة الطريق"),
    "chinese": ("我们在学校和医院，但是他也不在工厂。", "学校 医院 工厂"),
    "english": ("The bill isn't of interest to us, and there's a fire.", "bill interest fire"),
    "french": ("C'est un état qui a de l'or et du pouvoir.", "état l'or pouvoir"),
    "german": ("Das Recht ist für die Zeit und nicht von dem Jahr.", "recht zeit jahr"),
    "greek": ("Αυτό είναι το ποσό για την οικονομία και όχι από τη δίκη.", "ποσό οικονομία δίκη"),
    "hebrew": ("זה לא של הממשלה אבל הוא גם על החוק", "הממשלה החוק"),
    "japanese": ("これは学校の問題ですが、政府にもあります。", "学校 問題 政府"),
    "russian": ("Это не для человека, но он был в мире и на работе.", "человека мире работе"),
    "spanish": (
        "El empleo y el trabajo son del Estado, que no es un poder.",
        "empleo trabajo estado poder",
    ),
    "thai": ("รัฐบาลและประชาชนจะไม่อยู่ในโรงเรียนสำหรับเด็ก", "รัฐบาล ประชาชน โรงเรียน เด็ก"),
    "turkish": ("Bu bir şey değil ve bazı okullar için şu kitap yok.", "okullar kitap"),
}


def tokens(text):
    return tokenize(" ".join(segment(text)))


@pytest.mark.parametrize("language", SAMPLES)
def test_a_sentence_shows_its_language_and_keeps_its_content(language):
    text, content = SAMPLES[language]
    assert detect(Counter(tokens(text))) == (language,)
    assert [t for t in tokens(text) if t not in stop_word_set(language)] == tokenize(content)


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("spanish", "estado estados trabajo empleo poder sentido tiempo valor"),
        ("french", "état pouvoir or droit travail"),
        ("italian", "stato stati governo lavoro ministro"),
        ("catalan", "estat poder"),
        ("portuguese", "estado poder trabalho sistema"),
        ("english", "bill interest fire system mine un"),
    ],
)
def test_subjects_are_no_stop_words(language, words):
    assert function_words(language).isdisjoint(words.split())


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_entry_is_one_token_in_lower_case(language):
    words = function_words(language)
    assert len(words) > 100
    assert [w for w in words if w != w.lower() or tokenize(w) != [normalize(w)]] == []


def test_lists_keep_their_spelling_and_refuse_other_names():
    assert {"außer", "für"} <= function_words("German") and "της" in function_words("greek")
    with pytest.raises(ValueError, match="no stop list for '../english'.*arabic"):
        function_words("../english")


@pytest.fixture(scope="module")
def english(prose):
    return Counter(tokenize(" ".join(prose)))


def test_words_that_happen_to_be_on_another_list_show_no_language(english):
    topical = Counter(dict.fromkeys(["die", "war", "hat", "dog", "men", "la", "de"], 3000))
    assert detect(english) == detect(english + topical) == ("english",)
    assert detect(Counter(tokenize("dog war tea coffee x y a"))) == detect({}) == ()


def test_a_second_language_is_found_in_its_order(english):
    german = Counter(dict.fromkeys(function_words("german"), 100))
    assert detect(english + german) == ("english", "german")
    assert detect(english + Counter({w: 20 * n for w, n in german.items()}))[0] == "german"


def test_a_language_without_a_list_is_not_taken_for_its_neighbour():
    croatian = Counter(
        dict.fromkeys(
            ["je", "u", "i", "na", "se", "da", "za", "su", "od", "to", "ne", "koji", "kako", "ali"],
            300,
        )
    )
    others = Counter({f"riječ{i}": 2 for i in range(3000)})
    assert detect(croatian + others + Counter({"the": 5, "of": 5})) == ()


def test_the_books_corpus_does_not_follow_the_english_list():
    corpus = datasets.state_of_the_union_corpus()
    assert (corpus.n_terms, corpus.n_tokens) == (7773, 827798)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我们喜欢well-being。", "我们 喜欢 well-being。"),
        ("总统特朗普", "总统 特朗普"),
        ("1990年10月の月", "1990年 10月 の 月"),
        (normalize("สำหรับรัฐบาล"), "สำหรับ รัฐบาล"),
    ],
)
def test_segments(text, expected):
    assert is_unspaced(text) and segment(text) == expected.split()


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("经济特朗普年𠮷のーアรัฐบาลน้ำa1 -.\n😀"))
def test_segmenting_loses_nothing_and_leaves_other_scripts_whole(text):
    pieces = segment(text)
    assert "".join(pieces) == text and all(pieces)
    assert is_unspaced(text) or len(pieces) <= 1


def test_lemmas():
    words = ["haus", "häuser", "sagte", "maßnahmen", "nurses", "US", "1990s", "xqzt"]
    found = [lemma(word, ["german", "english"]) for word in words]
    assert found == ["haus", "haus", "sagen", "maßnahme", "nurse", "US", "1990s", "xqzt"]


def test_lemmas_name_what_is_lacking(monkeypatch):
    for languages, cause in [(["english", "thai"], "for thai"), ([], "no known language")]:
        with pytest.raises(ValueError, match=cause):
            lemma("cats", languages)
    monkeypatch.setitem(sys.modules, "simplemma", None)
    with pytest.raises(ImportError, match=r"\[lemmas\]"):
        lemma("cats", ["english"])


def test_the_check_against_a_treebank_fails_a_greedy_list_and_an_idle_one(tmp_path, monkeypatch):
    rows = ["1-2 del _ _", "1 de _ ADP", "2 el _ DET", "3 Estado _ NOUN", "4 y _ CCONJ"]
    folder = tmp_path / "UD_Spanish-Toy"
    folder.mkdir()
    lines = ["\t".join([*row.split(), *"______"]) for row in rows]
    (folder / "es-test.conllu").write_text("\n".join(lines), encoding="utf-8")
    assert treebanks.check("spanish", folder)["Passes"]
    for wrong in {"del", "y", "estado"}, {"y"}:
        monkeypatch.setattr(treebanks, "stop_word_set", lambda _, words=wrong: frozenset(words))
        assert not treebanks.check("spanish", folder)["Passes"]
