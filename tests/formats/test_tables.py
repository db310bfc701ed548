"""CSV, TSV, workbooks and JSON Lines, as people save them."""

import csv
import gzip
import io
import json
from dataclasses import fields

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tmlib import Corpus, read_corpus
from tmlib.cli.options import Source
from tmlib.formats import TableOptions, read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

HEADER = ["id", "year", "text"]
ROWS = [
    ["007", 1999, 'Le café est très bon, c’est le "meilleur" de la rue'],
    ["NA", 2001, "Une fin naïve;\nune deuxième ligne à côté"],
    ["1e5", 2004, "NA"],
]


def written(rows=(HEADER, *ROWS), **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return file.getvalue()


def workbook(**sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def assert_clean(path, **options):
    table, column = read_table(path, **options)
    assert table.to_numpy().tolist() == ROWS
    assert column == table.columns[2]


CLEAN = written()
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED = {
    "clean.csv": CLEAN,
    "cp1252.csv": CLEAN.encode("cp1252"),
    "bom.CSV": CLEAN.encode("utf-8-sig"),
    "unicode.txt": written(delimiter="\t").encode("utf-16"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "double-spaced.csv": written(lineterminator="\r\r\n"),
    "semicolons.csv": written(delimiter=";"),
    "bars.csv": written(delimiter="|"),
    "tabs.tsv": written(delimiter="\t"),
    "quoted.csv": written(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "capitals.csv": written([["ID ", "Year", " TEXT"], *ROWS]),
    "empty-rows.csv": written([[], HEADER, ROWS[0], ["  "], *ROWS[1:], ["", "", ""]]),
    "trailing.csv": written([[*row, ""] for row in [HEADER, *ROWS]]),
    "zipped.csv.gz": gzip.compress(CLEAN.encode()),
    "book.xlsx": workbook(notes=[["See overleaf"]], data=[[], HEADER, *ROWS]),
    "book.xlsx.gz": gzip.compress(workbook(data=[[None, *row] for row in [HEADER, *ROWS]])),
    "tabs.txt": written(delimiter="\t"),
    "commas.txt": CLEAN,
    "semicolons.txt": written(delimiter=";", quoting=csv.QUOTE_ALL),
    "records.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "array.json": json.dumps(RECORDS, indent=1),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_clean_table(save, name):
    assert_clean(save(name, SAVED[name]))
    assert_clean(save(name, SAVED[name]), text_column="Text")


@pytest.mark.parametrize(
    "title",
    [
        [["Reviews, 2024"], []],
        [["Text"]],
        [["sep=;"]],
        [["By", "us", "today"], []],
        [["", "Group"]],
    ],
)
def test_a_title_is_skipped_with_a_warning(save, title):
    rows = [*title, HEADER, *ROWS]
    for path in save("a.csv", written(rows, delimiter=";")), save("a.xlsx", workbook(a=rows)):
        with pytest.warns(UserWarning, match=f"Line {len(title) + 1} was taken for the header"):
            assert_clean(path)
        assert_clean(path, header_line=len(title) + 1)


def test_the_corpus_has_the_texts_the_other_columns_and_the_options(save, spelt):
    corpus = read_corpus(save("a.csv", CLEAN), stop_words="french")
    expected = Corpus.from_texts([row[2] for row in ROWS], stop_words="french")
    assert spelt(corpus) == spelt(expected) and corpus.recipe == expected.recipe
    metadata = pd.DataFrame({"id": ["007", "NA", "1e5"], "year": [1999, 2001, 2004]})
    pd.testing.assert_frame_equal(corpus.metadata, metadata)


def test_a_usual_name_among_the_data_is_not_a_header(save):
    rows = "".join(
        f"{i},{kind},a message of several words\n\n" for i, kind in enumerate(["text"] * 3)
    )
    with pytest.warns(UserWarning, match="'message' was taken for the text"):
        table, column = read_table(save("a.csv", "n,kind,message\n\n" + rows))
    assert (column, table["n"].tolist(), table.index.tolist()) == ("message", [0, 1, 2], [3, 5, 7])


def test_no_header_and_unnamed_or_repeated_columns(save):
    table, column = read_table(save("a.csv", written(ROWS)), header_line=0)
    assert (column, table.to_numpy().tolist()) == ("column 3", ROWS)
    table, _ = read_table(save("a.csv", ",x,x,text\n0,1,2,a\n"))
    assert table.columns.tolist() == ["column 1", "x", "x (3)", "text"]


def test_one_column_may_hold_bare_commas(save):
    texts = ["a, b", "the title, abstract, and more", "c", "d"]
    assert read_table(save("a.csv", "\n".join(["text", *texts])))[0]["text"].tolist() == texts


@pytest.mark.parametrize(
    "name, contents",
    [
        ("a.csv", "id,text\n1,a\n2,\n3,b\n"),
        ("a.csv", 'text\na\n""\n\nb\n'),
        ("a.jsonl", '\n{"text": "a"}\n{"id": 2}\n{"text": "b"}'),
    ],
)
def test_a_row_without_text_keeps_its_place(save, spelt, name, contents):
    with pytest.warns(UserWarning, match="1 of 3 rows have no text.*line 3"):
        assert spelt(read_corpus(save(name, contents))) == ["a", "", "b"]


def test_a_long_cell_with_a_late_accent(save):
    limit, text = csv.field_size_limit(), "the word " * 100_000 + "café’s"
    table, _ = read_table(save("a.csv", f"id,text\n1,{text}\n", "cp1252"))
    assert table["text"].tolist() == [text] and csv.field_size_limit() == limit


def test_quotation_marks_as_ordinary_text(save):
    path = save("a.tsv", 'id\ttext\n1\t"Open\n2\tshut"\n')
    with pytest.raises(ValueError, match="Lines 2 to 3.*quotes=False"):
        read_table(path)
    assert read_table(path, quotes=True)[0]["text"].tolist() == ["Open\n2\tshut"]
    assert read_table(path, quotes=False)[0]["text"].tolist() == ['"Open', 'shut"']


def test_a_sheet_is_chosen_by_name(save):
    path = save("a.xlsx", workbook(old=[["text"], ["a"]], new=[HEADER, *ROWS]))
    assert_clean(path, sheet="new")
    for sheet in None, "newer":
        with pytest.raises(ValueError, match="'old', 'new'"):
            read_table(path, sheet=sheet)


def test_json_lists_and_long_ids_survive(save):
    record = {"id": 10**19 + 1, "labels": ["a", "b"], "text": "x\u2028y"}
    table, _ = read_table(save("a.jsonl", json.dumps(record, ensure_ascii=False)))
    assert table.to_numpy().tolist() == [[str(10**19 + 1), ["a", "b"], "x\u2028y"]]


@pytest.mark.parametrize(
    "name, contents, options, message",
    [
        ("a.csv", 'id,text\n1,"a\nb"\n2,"open\n3,c\n', {}, "starts on line 4 is badly quoted"),
        ("a.csv", 'id,text\n1,"a "b" c"\n', {}, "starts on line 2 is badly quoted"),
        ("a.csv", "id,text\n1,a\n2,b, c\n", {}, "Line 3 has 3 cells, but the header has 2"),
        ("a.csv", "id,text\n1,a\nb\n", {}, "Line 3 has 1 cells"),
        ("a.csv", "text,text\na,b\n", {}, "Two columns"),
        ("a.csv", "x,y\na,b\n", {}, "text_column .* as one of 'x', 'y'"),
        ("a.csv", "x;y\na;b\n", {"text_column": "z"}, "no column 'z'. The columns are 'x', 'y'"),
        ("a.csv", "", {}, "no documents"),
        ("a.csv", "id,text\n", {}, "no documents"),
        ("a.csv", CLEAN, {"header_line": 99}, "header_line"),
        ("a.csv", CLEAN, {"separator": "tab"}, "one character"),
        ("a.csv", CLEAN, {"encoding": "ascii"}, "Cannot decode"),
        ("a.csv", CLEAN, {"encoding": "morse"}, "unknown encoding"),
        ("a.csv", CLEAN, {"format": "word"}, "must be one of"),
        ("a.csv", SAVED["book.xlsx"], {}, "not a text file"),
        ("a.csv.gz", SAVED["zipped.csv.gz"][:-9], {}, "cut short"),
        ("a.xlsx", SAVED["book.xlsx"][:999], {}, "not a workbook"),
        ("a.html", "<p>words</p>", {}, "does not tell its format"),
        ("a.sav", b"$FL2\0\0", {}, "Export its table as CSV"),
        ("a.tar.gz", gzip.compress(b"a\0"), {}, "Unpack it first"),
        ("a.csv", CLEAN, {"divider": "blank"}, "parts running text, but this is csv"),
        ("a.ldac", "1 0:1", {}, "no texts"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', {}, "Line 2, character 10, is not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n3', {}, "Line 2 is not an object"),
        ("a.jsonl", '{"text": ["a"]}\n{"text": "b"}', {}, r"line 1: \['a'\] is not text"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_fault_is_named(save, name, contents, options, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read_table(save(name, contents), **options)


CELLS = st.text(" ,;|\t\n\"'aé1\u2028", max_size=8).map(lambda cell: f"<{cell}")


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1), st.sampled_from(",;|\t"))
def test_any_table_round_trips(save, rows, separator):
    path = save("a.csv", written([["id", "text"], *rows], delimiter=separator))
    expected = [[name.strip(), text] for name, text in rows]
    assert read_table(path, quotes=True)[0].to_numpy().tolist() == expected


@pytest.mark.parametrize("name", ["cwe/cwe.csv", "scale/reviews.csv"])
def test_real_tables_agree_with_pandas(data, name):
    expected = pd.read_csv(data / name, keep_default_na=False, converters={"name": str.strip})
    table = read_table(data / name)[0].reset_index(drop=True)
    pd.testing.assert_frame_equal(table, expected)


def test_the_command_line_has_every_option():
    names = {field.name for field in fields(TableOptions)}
    assert {field.name for field in fields(Source)} == names | {"file", "vocabulary", "where"}


def test_the_headings_of_qualtrics_are_no_respondents(inputs):
    with pytest.warns(UserWarning, match="down to line 3"):
        table, _ = read_table(inputs / "qualtrics.csv", text_column="Q2")
    assert len(table) == 60 and table["Q1"].tolist()[:3] == [1, 3, 5]


ANSWERS = [[100 + i, f"2021-01-1{i} 09:30:00", "1/2/2021 9:30 AM", f"answer {i}"] for i in range(6)]


def test_the_headings_of_surveymonkey_are_no_respondents(save):
    rows = [["Id", "Start", "End", "Why?"], ["", "", "", "Open-Ended Response"], *ANSWERS]
    with pytest.warns(UserWarning, match="down to line 2"):
        table, _ = read_table(save("a.csv", written(rows)), text_column="why?")
    assert table.to_numpy().tolist() == ANSWERS


@pytest.mark.parametrize(
    "second", [["1. Number", "Start Date", "End Date", "Why?"], ["", "", "", "Réponse ouverte"]]
)
def test_any_other_second_row_of_headings_is_named(save, second):
    rows = [["Id", "Start", "End", "text"], second, *ANSWERS]
    for path in save("a.csv", written(rows)), save("a.xlsx", workbook(a=rows)):
        with pytest.raises(ValueError, match="Line 2 looks like a second row.*--data-line 3"):
            read_table(path)
        assert read_table(path, data_line=3)[0].to_numpy().tolist() == ANSWERS
        assert len(read_table(path, data_line=2)[0]) == 7


@pytest.mark.parametrize("rating", ["", "NA", "$4", "4e0", "-.5", "none"])
def test_a_first_row_with_a_gap_is_data(save, rating):
    rows = [["n", "rating", "text"], [0, rating, "a"], *([i, 3, "b"] for i in range(1, 9))]
    assert len(read_table(save("a.csv", written(rows)))[0]) == 9
    if rating != "none":
        assert len(read_table(save("a.csv", written([row[1:] for row in rows])))[0]) == 9


def test_a_table_named_txt_asks_for_its_column(inputs):
    with pytest.raises(ValueError, match="Which column holds the text.*'AB'"):
        read_table(inputs / "savedrecs_tab.txt")
    assert read_table(inputs / "savedrecs_tab.txt", text_column="AB")[0].shape[1] == 7


def test_a_first_document_is_not_lost_as_a_heading(inputs):
    path = inputs / "mallet_import.txt"
    with pytest.raises(ValueError, match="no header.*--header-line 0"):
        read_table(path)
    table, column = read_table(path, header_line=0)
    assert column == "column 3"
    assert table.to_numpy().tolist() == [line.split("\t") for line in path.read_text().splitlines()]


def test_a_table_of_counts_is_named_and_then_read(inputs, save):
    expected = pd.read_csv(inputs / "dtm.csv", index_col=0).rename(columns={"train": "text"})
    numbered = expected.reset_index(drop=True)
    for path, names in [
        (save("a.csv", expected.to_csv()), expected.index),
        (save("a.csv", numbered.astype(float).to_csv(sep=";")), numbered.index),
        (save("a.csv", numbered.to_csv(index=False).replace(",5,", ",5e+00,", 1)), None),
        (save("a.xlsx", workbook(a=[list(expected), *expected.to_numpy().tolist()])), None),
    ]:
        with pytest.raises(ValueError, match="document-term matrix.*--format dtm"):
            read_corpus(path)
        corpus = read_corpus(path, format="dtm")
        assert list(corpus.vocabulary) == list(expected)
        assert corpus.to_counts().toarray().tolist() == expected.to_numpy().tolist()
        assert (
            corpus.metadata is None if names is None else all(corpus.metadata.iloc[:, 0] == names)
        )


@pytest.mark.parametrize(
    "rows, message",
    [
        ("x,1,0.37", "Column 'b', line 2: '0.37' is not a count.*tf-idf"),
        ("x,1,-1", "'-1' is not a count"),
        ("x,1,2\nTotal,1,2", "Line 3 holds totals"),
        ("", "no counts"),
    ],
)
def test_a_bad_table_of_counts(save, rows, message):
    with pytest.raises(ValueError, match=message):
        read_corpus(save("a.csv", f"doc,a,b\n{rows}"), format="dtm")


def test_texts_beside_many_labels_are_not_counts(save):
    rows = [["text", *"abcdefgh"], *([f"note {i}", 1, *[0] * 7] for i in range(5))]
    assert read_table(save("a.csv", written(rows)))[1] == "text"
