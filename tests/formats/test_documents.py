"""A document a line, a document a file, and records that are wrapped over several lines."""

import gzip
import textwrap

import pandas as pd
import pytest

from tmlib import datasets, read_corpus
from tmlib.formats import detect_format, files, read_table


def test_only_line_ends_part_documents_and_blank_lines_keep_their_place(save, spelt):
    path = save("a.txt", 'One\u2028two\x0cthree\r\n\r\n"Four, five\r\n\r\n')
    with pytest.warns(UserWarning, match="line 2"):
        assert spelt(read_corpus(path)) == ["one two three", "", "four five"]
    assert detect_format(path) == "lines"


def test_a_tokenizer_and_a_file_of_words_are_passed_on(save, spelt):
    words = save("words.txt", "R\nC++\n")
    corpus = read_corpus(save("a.txt", "C++ R"), tokenizer=str.split, vocabulary=words)
    assert corpus.words.tolist() == [1, 0]


def test_a_folder_is_read_in_order_with_its_names(tmp_path, spelt):
    contents = {
        "pos/b.TXT": "Un café très chaud".encode("cp1252"),
        "pos/a.txt.gz": gzip.compress(b"good\nfilm"),
        "neg/007": "bad".encode("utf-16"),
        "neg/.DS_Store": b"\0\1",
        "neg/scan.png": b"PNG",
    }
    for name, data in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    with pytest.warns(UserWarning, match="not plain text, Word or PDF: 'neg/scan.png'.$"):
        corpus = read_corpus(tmp_path)
    assert spelt(corpus) == ["bad", "good film", "un café très chaud"]
    assert corpus.metadata.to_dict("list") == {
        "id": ["neg/007", "pos/a.txt.gz", "pos/b.TXT"],
        "folder": ["neg", "pos", "pos"],
    }


def test_texts_may_have_a_file_of_details_each(tmp_path):
    for name in "a.txt", "a.json":
        (tmp_path / name).write_text("x")
    with pytest.warns(UserWarning, match="Left out.*'a.json'"):
        assert read_table(tmp_path)[0]["id"].tolist() == ["a.txt"]


def test_an_empty_folder_and_a_missing_file(tmp_path):
    with pytest.raises(ValueError, match="no .txt files"):
        read_corpus(tmp_path)
    with pytest.raises(FileNotFoundError):
        read_corpus(tmp_path / "absent.csv")


def test_the_size_limit_is_on_the_uncompressed_file(save, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    assert read_corpus(save("a.txt.gz", gzip.compress(b"a " * 500))).n_tokens == 500
    with pytest.raises(ValueError, match="Too large"):
        read_corpus(save("a.txt.gz", gzip.compress(b"a " * 501)))


@pytest.fixture(scope="module")
def paragraphs():
    return datasets.state_of_the_union()["text"].str.split().str.join(" ").tolist()


@pytest.mark.parametrize("width", [50, 72, 120])
def test_a_wrapped_book_is_refused_and_each_remedy_works(save, paragraphs, width):
    words = " ".join(paragraphs[:50]).split()[:3000]
    passages = [" ".join(words[i : i + 100]) for i in range(0, len(words), 100)]
    book = "\n\n".join(textwrap.fill(each, width, break_on_hyphens=False) for each in passages)
    path = save("book.txt", book)
    with pytest.raises(ValueError, match="lines are wrapped.*--divider.*--format document"):
        read_table(path)
    assert read_table(path, format="document")[0]["text"].tolist() == [book]
    parts = read_table(path, divider="blank")[0]
    assert [" ".join(text.split()) for text in parts["text"]] == passages
    with pytest.warns(UserWarning, match="--divider blank"):
        assert read_table(path, format="lines")[0]["text"].tolist() == book.split("\n")


@pytest.mark.parametrize(
    "line",
    [
        "council plans new bridge over the river {}",
        "it was fine , and the staff were kind . we will be back {} .",
        "The room was clean. Staff were kind, number {}",
        "\tAn indented line, number {}",
        "Red, green, blue {}",
    ],
)
def test_short_documents_are_neither_wrapped_nor_a_table(save, line):
    assert detect_format(save("a.txt", "\n".join(map(line.format, range(50))))) == "lines"


@pytest.mark.parametrize("name", ["stackoverflow/titles.csv", "reuters/reuters.csv"])
@pytest.mark.parametrize("case", [str, str.lower])
def test_real_texts_are_read_a_line_each(data, save, name, case):
    texts = pd.read_csv(data / name, nrows=1000, dtype=str).fillna("")
    for column in {"title", "text"} & set(texts):
        lines = "\n".join(case(" ".join(text.split())) for text in texts[column])
        assert detect_format(save("a.txt", lines)) == "lines"


def test_news_articles_are_parted_at_a_line_with_any_numbers(inputs):
    with pytest.raises(ValueError, match="lines are wrapped"):
        read_table(inputs / "nexis.txt")
    table, _ = read_table(inputs / "nexis.txt", divider="1 of 50 documents")
    assert table["part"].tolist() == [1, 2, 3, 4, 5, 6]
    assert all(f"March {i}, 2019" in text for i, text in enumerate(table["text"], 1))
    with pytest.raises(ValueError, match="No line reads 'DOCUMENTS'"):
        read_table(inputs / "nexis.txt", divider="DOCUMENTS")


def test_a_divider_parts_every_file_of_a_folder(tmp_path):
    (tmp_path / "a.txt").write_text("one\n--\ntwo\n--\n")
    (tmp_path / "b.txt").write_text("three")
    rows = read_table(tmp_path, divider="--")[0].to_numpy().tolist()
    assert rows == [["a.txt", 1, "one"], ["a.txt", 2, "two"], ["b.txt", 1, "three"]]


@pytest.mark.parametrize(
    "contents",
    [
        "FN Export\nVR 1.0\nPT J\nAU Ng\nAU Li\nAB One\n   two\nER\n\nPT J\nAB Three\nER\nEF",
        "PT J\nAU Ng\nAU Li\nAB\xa0One two\nER\nEF\n\ufeffFN Export\nVR 1.0\nPT J\nAB Three\nER",
        "TY  - JOUR\nAU  - Ng\nAU  - Li\nAB  - One\ntwo\nER  - \nTY  - JOUR\nAB  - Three\nER  -",
        "\nPMID- 1\nAU  - Ng\nAU  - Li\nAB  - One\n      two\n\nPMID- 2\nAB  - Three\n",
    ],
)
def test_tagged_records_become_rows(save, contents):
    path = save("a.txt", contents)
    with pytest.raises(ValueError, match="2 records, each wrapped.*--text-column.*'AB'"):
        read_table(path)
    table, _ = read_table(path, text_column="ab")
    assert table[["AU", "AB"]].to_numpy().tolist() == [["Ng; Li", "One two"], ["", "Three"]]


def test_an_export_from_web_of_science(inputs):
    path = inputs / "savedrecs_plain.txt"
    table, _ = read_table(path, text_column="AB")
    assert len(table) == path.read_text().count("\nER") and table["PY"].iloc[0] == 2000
    assert table["AB"].iloc[0].endswith("The railway and the platform of a station.")
