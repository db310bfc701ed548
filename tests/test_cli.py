"""The `tmlib` command, as its user meets it."""

import csv
import errno
import html
import io
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from pathlib import Path
from signal import SIGINT, SIGTERM
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import tmlib
from tmlib.cli import main
from tmlib.models.chain import Chain

THEMES = {"food": "bread cheese soup onion butter", "sea": "ship anchor harbour sail tide"}
QUICK = "--topics 2 --iterations 60 --out m.npz"


def reviews(n=40, seed=0):
    rng = np.random.default_rng(seed)
    kinds = np.resize(list(THEMES), n)
    texts = [f"The {' '.join(rng.choice(THEMES[kind].split(), 20))} in 1999" for kind in kinds]
    rating = np.where(kinds == "food", 2, -2) + rng.normal(0, 0.1, n).round(2)
    ids = [f"{d:03}" for d in range(n)]
    return pd.DataFrame({"id": ids, "text": texts, "kind": kinds, "rating": rating})


def rows(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_bytes().decode("utf-8-sig"), "")))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)  # nbval's; this is no notebook
    reviews().to_csv("train.csv", index=False)
    reviews(10, seed=1).to_csv("new.csv", index=False)

    def run(command, code=0):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        out, err = capsys.readouterr()
        assert stop.value.code == code, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def start(run, pytestconfig):
    @contextmanager
    def start(command):
        environment = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)}
        arguments = [sys.executable, "-m", "tmlib", *command.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(arguments, env=environment, text=True, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    return start


def test_fit_says_what_it_removed_and_prints_the_topics(run):
    fit = run(f"fit train.csv {QUICK}")
    assert "--language english --min-df 1 --max-df 1." in fit.err
    assert "function word (80): " in fit.err and "number (40): 1999" in fit.err
    assert {"what": "the", "why": "function word", "count": "40"} in rows("m.removed.csv")
    assert fit.out == run("topics m.npz").out
    listed = [line.split()[2:] for line in run("topics m.npz --words 5").out.splitlines()[1:]]
    assert listed == tmlib.load("m.npz").top_words(5)
    assert sorted(map(sorted, listed)) == sorted(sorted(t.split()) for t in THEMES.values())


@pytest.mark.parametrize(
    ("lines", "options", "vocabulary"),
    [
        ("Der Hund und die Katze\nEin Hund ist nicht der Wolf", "", "hund katze wolf"),
        ("Le chien et la souris\nUn loup est dans les bois", "", "bois chien loup souris"),
        ("cat dog\nship sea", "", "cat dog sea ship"),
        ("猫 狗 经济\n中国 猫", "", "中国 狗 猫 经济"),
        ("the cat 42\nthe x", "--stop-words none --keep-numbers", "42 cat the x"),
        ("the cat dog\nthe Wolf", "--stop-words english --stop-words stop.txt", "cat"),
        ("the cat dog\nthe Wolf", "--stop-words stop.txt", "cat"),
        ("the cat dog\nthe Wolf", "--stop-words stop.txt --stop-words none", "cat the"),
        ("the cat\nder Hund", "--stop-words none --stop-words German", "cat hund the"),
        ("the cat\nder Hund", "--language english,german", "cat hund"),
        ("the cat of us\nthe dog", "--keep the,us", "cat dog the us"),
        ("the cat dog\nwolf", "--stop-words stop.txt --keep stop.txt", "cat dog wolf"),
        ("the @cat 42\n@dog fox", "--skip handles --skip numbers", "42 cat dog fox"),
        ("the cats\nthe mice", "--lemmas", "cat mouse"),
        ("cat dog\ncat wolf\ncat dog", "--min-df 2 --max-df 0.9", "dog"),
    ],
)
def test_vocabulary_of_a_tiny_file(run, lines, options, vocabulary):
    Path("tiny.txt").write_text(lines, encoding="utf-8")
    Path("stop.txt").write_text("# not the cat\nDOG\n\nwolf\n")
    run(f"fit tiny.txt {QUICK} {options}")
    model = tmlib.load("m.npz")
    assert model.vocabulary_ == vocabulary.split()
    assert len(model.doc_topic_) == len(lines.splitlines())


def test_the_command_makes_the_corpus_that_prepare_makes(run):
    texts = tmlib.datasets.state_of_the_union()["text"][::40].tolist()
    pd.DataFrame({"text": texts + texts[:3]}).to_csv("a.csv", index=False)
    said = run("fit a.csv --iterations 1 --phrases --out m.npz --keep zebra").err
    model = tmlib.load("m.npz")
    corpus = tmlib.prepare(texts + texts[:3], phrases=True, keep=["zebra"])
    assert "united_states" in model.vocabulary_ and model.recipe_ == corpus.recipe
    np.testing.assert_array_equal(model.corpus_.words, corpus.words)
    assert corpus.summary() in said and corpus.n_copies == 3 and "of 'zebra'" in said
    assert [row["what"] for row in rows("m.removed.csv")] == corpus.removed["what"].tolist()
    run("report m.npz --out r.html")
    page = Path("r.html").read_text("utf-8")
    assert corpus.recipe.describe() in html.unescape(page) and "were kept: 3." in page


def test_a_small_fit_leaves_no_list_of_removed_words(run):
    run(f"fit train.csv {QUICK} --small")
    assert {path.name for path in Path().iterdir()} == {"train.csv", "new.csv", "m.npz"}


def test_the_list_of_removed_words_replaces_no_input(run):
    Path("train.csv").rename("m.removed.csv")
    assert "one of the input files" in run(f"fit m.removed.csv {QUICK}", 1).err


@pytest.mark.parametrize("response", ["", "--response rating", "--response kind"])
def test_split_texts_are_passages_in_every_output(run, response):
    said = run(f"fit train.csv {QUICK} --split 8 {response}").err
    model, table = tmlib.load("m.npz"), inferred(run, "train.csv")
    assert ("too narrow" in said) == bool(response)
    assert table["source_row"].tolist() == np.repeat(range(40), 3).tolist()
    assert table["passage"].tolist() == [0, 1, 2] * 40
    whole = table.groupby("source_row").agg({"passage_text": " ".join, "kind": "first"})
    assert whole.values.tolist() == reviews()[["text", "kind"]].values.tolist()
    np.testing.assert_allclose(table.filter(like="topic_"), model.doc_topic_)
    assert "fitted to these documents" in run("evaluate m.npz train.csv", 1).err
    scores = run("evaluate m.npz new.csv").out.split()
    assert scores[:2] == ["passages", "30"] and (not response or float(scores[-1]) > 0.8)
    run("report m.npz --out r.html --by kind")
    row, page = table.iloc[model.typical_documents(1)[0, 0]], Path("r.html").read_text("utf-8")
    assert f"passage {row.passage} of document {row.source_row}<" in page
    assert row.passage_text in page and "and not their passages" in page


def test_split_needs_no_number_and_names_a_folders_files(run):
    Path("books").mkdir()
    for name, group in reviews().groupby("kind"):
        Path(f"books/{name}.txt").write_text(" ".join(group["text"]))
    run(f"fit --split books {QUICK}")
    assert tmlib.load("m.npz").recipe_.split == 200
    assert inferred(run, "books")["id"].tolist() == ["food.txt"] * 2 + ["sea.txt"] * 2
    run("report m.npz --out r.html")
    assert "passage 1 of sea.txt" in Path("r.html").read_text("utf-8")


def test_a_real_corpus_is_pruned_and_keeps_every_document(run):
    tmlib.datasets.film_reviews()[:200].to_csv("films.csv", index=False)
    run("fit films.csv --iterations 1 --out m.npz")
    corpus = tmlib.load("m.npz").corpus_
    frequency = (corpus.to_counts() > 0).sum(axis=0)
    assert frequency.min() > 1 and frequency.max() <= 100
    assert np.count_nonzero(corpus.doc_lengths) == 200
    assert corpus.metadata["text"].str.len().max() <= 400


@pytest.mark.parametrize("small", ["", "--small"])
def test_infer_and_evaluate_match_the_library(run, small):
    train = reviews().rename(columns={"text": "Story"}).assign(note="some other long prose here")
    train.loc[:3, "rating"] = np.nan
    train.to_csv("train.csv", index=False)
    fit = run(f"fit train.csv {QUICK} --text-column story --response RATING {small}")
    assert "Unlabelled documents: 4." in fit.err
    new = reviews(10, seed=1).rename(columns={"text": "story"}).assign(text="a decoy column")
    new.loc[2:3, "story"] = "", "zebra zebra yak"
    new.drop(columns="rating").to_csv("new.csv", index=False)
    warnings = run("infer m.npz new.csv --out out.csv").err
    dropped = "Warning: Dropped 3 of 163 tokens (1.8%) that are not in the vocabulary. "
    assert f"{dropped}The commonest: zebra, yak." in warnings and ".py" not in warnings
    assert dropped in run("evaluate m.npz new.csv").err
    assert "R squared" not in run("evaluate m.npz new.csv").out

    model, table = tmlib.load("m.npz"), pd.read_csv("out.csv", dtype={"id": str})
    assert table["id"].tolist() == new["id"].tolist()
    with pytest.warns(UserWarning):
        expected = np.column_stack([model.transform(new.story), *model.predict(new.story, True)])
        r_squared, perplexity = model.score(new.story, new.rating), model.perplexity(new.story)
    np.testing.assert_allclose(table[["topic_0", "topic_1", "predicted", "predicted_sd"]], expected)
    new.to_csv("new.csv", index=False)
    scores = dict(line.rsplit(None, 1) for line in run("evaluate m.npz new.csv").out.splitlines())
    assert (scores["tokens scored"], scores["tokens dropped"]) == ("160", "3")
    assert float(scores["perplexity"]) == pytest.approx(perplexity, abs=0.005)
    assert float(scores["R squared"]) == pytest.approx(r_squared, abs=0.0005)
    assert "coefficient" in run("topics m.npz --rank frex").out
    run("report m.npz --out report.html")


def inferred(run, file):
    return pd.read_csv(io.StringIO(run(f"infer m.npz {file}").out))


@pytest.mark.parametrize("options", ["", "--response rating", "--response kind"])
def test_infer_gives_training_documents_their_own_rows(run, options):
    train, copies = reviews(), [4, 7, 9]
    train.loc[copies, "text"] = "bread ship soup sail " * 5
    train.loc[[10, 11], "text"] = [f"{'soup tide ' * 10}{number}" for number in (1, 2)]
    train.to_csv("train.csv", index=False)
    run(f"fit train.csv {QUICK} --topics 6 --alpha 1 --beta 5 {options}")  # vague, so rows differ
    model = tmlib.load("m.npz")
    assert len(np.unique(model.doc_topic_[[*copies, 10, 11]], axis=0)) == 5
    np.testing.assert_allclose(inferred(run, "train.csv").filter(like="topic_"), model.doc_topic_)

    rows, new = [30, 11, 4, 2, 7, 10, 9, 4], ["soup tide " * 10 + "3", "ship sail anchor"]
    texts = [new[0], *train["text"][rows].str.upper(), new[1]]
    pd.DataFrame({"text": texts}).to_csv("mixed.csv", index=False)
    table = inferred(run, "mixed.csv")
    found = table.filter(like="topic_").to_numpy()
    np.testing.assert_allclose(found[1:-1], model.doc_topic_[rows])
    with warnings.catch_warnings(action="ignore"):
        np.testing.assert_allclose(found[[0, -1]], model.transform(new))
        if options:
            assert table["predicted"].tolist() == pytest.approx(model.predict(texts).tolist())


def test_evaluate_scores_only_new_documents(run):
    run(f"fit train.csv {QUICK} --response rating")
    pd.concat([reviews()[:5], reviews(10, seed=1), reviews()[5:7]]).to_csv("mix.csv", index=False)
    mixed = run("evaluate m.npz mix.csv")
    assert mixed.out == run("evaluate m.npz new.csv").out and "Left out 7 documents" in mixed.err
    reviews()[30:10:-1].to_csv("part.csv", index=False)
    assert "fitted to these documents" in run("evaluate m.npz part.csv", 1).err


def test_a_small_model_knows_its_whole_training_file(run):
    run(f"fit train.csv {QUICK} --small")
    reviews()[::-1].to_csv("train.csv", index=False)
    assert "fitted to these documents" in run("evaluate m.npz train.csv", 1).err
    assert "cannot check" in run("evaluate m.npz new.csv").err
    assert "without --small" in run("infer m.npz train.csv").err
    assert "Warning" not in run("infer m.npz new.csv").err


@pytest.mark.parametrize(("labels", "option"), [(["food", "sea"], ""), (["1", "2"], "--classes")])
def test_labels_fit_a_classifier(run, labels, option):
    reviews().assign(kind=["NA", " ", *labels * 19]).to_csv("train.csv", index=False)
    shouted = [label.upper() for label in labels]
    reviews(10, seed=1).assign(kind=shouted * 4 + labels[::-1]).to_csv("new.csv", index=False)
    run(f"fit train.csv {QUICK} --response kind {option}")
    table = pd.read_csv(io.StringIO(run("infer m.npz new.csv").out), dtype={"predicted": str})
    assert table["predicted"].tolist() == labels * 5
    assert (table[f"probability_{labels[0]}"] > 0.5).tolist() == [True, False] * 5
    assert run("evaluate m.npz new.csv").out.split()[-2:] == ["accuracy", "0.800"]


@pytest.mark.parametrize(
    ("cells", "reading"),
    [
        (["-$1.50", "$2.25", "-$3.00"], "numbers from -3 to 2.25"),
        (["(1.50)", "(2.50)", "1.00"], "numbers from -2.5 to 1"),
        (["1,50 EUR", "2 EUR"], "numbers from 1.5 to 2"),
        (["12%", "7.5%"], "numbers from 7.5 to 12"),
        ([1999, 2024], "numbers from 1999 to 2024"),
        ([1_600_000_000, 1_700_000_000], "numbers from 1.6e+09 to 1.7e+09"),
        (["Yes", "Yes", "yes", "no", "NA"], "classes 'Yes', 'no'. Unlabelled documents: 8."),
        (["YES", "NO", "NA", "NO"], "classes 'NO', 'YES'. Unlabelled documents: 10."),
        (["EU", "NA"], "classes 'EU', 'NA'. Unlabelled documents: 0."),
        (["1 star", "2 stars"], "classes '1 star', '2 stars'."),
        ([f"topic {k}" for k in range(20)], "classes 'topic 0', 'topic 1', 'topic 10'"),
    ],
)
def test_a_response_is_read_as_it_was_meant(run, cells, reading):
    reviews().assign(y=np.resize(cells, 40)).to_csv("train.csv", index=False)
    said = run(f"fit train.csv {QUICK} --response y").err
    assert reading in said and "Warning" not in said


@pytest.mark.parametrize(
    ("name", "cell", "cause"),
    [
        ("y", "2021-03-{:02}", "dates"),
        ("y", "{:02}/03/2021", "dates"),
        ("y", "03.04.20{:02}", "dates"),
        ("y", "March {}, 2021 10:15", "dates"),
        ("y", "202103{:02}", "dates"),
        ("y", "11.20{:02}", "dates"),
        ("y", "{}.5 kg", "numbers with a unit"),
        ("y", "{:04}", "ids"),
        ("userId", "{}", "ids"),
        ("y", "user{}@example.org", "ids or free text"),
        ("y", "I had to wait for {} minutes", "ids or free text"),
    ],
)
def test_a_response_that_is_nothing_to_predict_is_refused(run, name, cell, cause):
    reviews(25).assign(**{name: list(map(cell.format, range(1, 26)))}).to_csv("a.csv", index=False)
    assert f"holds {cause}" in run(f"fit a.csv {QUICK} --response {name}", 1).err
    run(f"fit a.csv {QUICK} --response {name} --classes --iterations 1")
    assert len(tmlib.load("m.npz").classes_) == 25


def test_a_decimal_mark_says_that_a_response_is_plain_numbers(run):
    reviews().assign(rate=[1.1834, 1.2011] * 20).to_csv("train.csv", index=False)
    assert 'give --decimal "."' in run(f"fit train.csv {QUICK} --response rate", 1).err
    assert "from 1.1834 to" in run(f"fit train.csv {QUICK} --response rate --decimal .").err


def test_csv_is_safe_in_a_spreadsheet(run):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", "-1+1"]
    reviews().assign(kind=["=a", "-b"] * 20).to_csv("train.csv", index=False)
    columns = {"=head": [*formulas, "-1.5", "café"], "rating": -3, "topic_0": "mine"}
    reviews(7).assign(**columns).to_csv("new.csv", index=False)
    run(f"fit train.csv {QUICK} --response kind")
    run("infer m.npz new.csv --out out.csv")
    table = pd.DataFrame(rows("out.csv"))
    assert table["'=head"].tolist() == [f"'{cell}" for cell in formulas] + ["-1.5", "café"]
    assert set(table["predicted"]) == {"'=a", "'-b"}
    assert set(table["rating"]) == {"-3"} and set(table["input_topic_0"]) == {"mine"}
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize("small", ["", "--small"])
def test_names_reach_every_output(run, small):
    run(f"fit train.csv {QUICK} --topics 3 --response rating {small}")
    run("name m.npz 0=first 1=second")
    assert "=1+1" in run("name m.npz 1= 2==1+1").out
    run("topics m.npz --out t.csv --words 2")
    model, table = tmlib.load("m.npz"), pd.read_csv("t.csv", index_col="topic")
    assert model.topic_names_ == ["first", "", "=1+1"] and hasattr(model, "corpus_") != bool(small)
    assert table.pop("name").fillna("").tolist() == ["first", "", "'=1+1"]
    expected = model.topic_table(2).drop(columns="name").assign(coefficient=model.coef_)
    pd.testing.assert_frame_equal(table, expected)
    assert "topic_0_first,topic_1,topic_2_=1+1" in run("infer m.npz new.csv").out
    run("report m.npz --out r.html")
    assert "<bdi>first</bdi>:" in Path("r.html").read_text("utf-8")


def test_counts_lose_only_what_is_asked(run):
    counts = {
        "the": [3, 2, 4],
        "and": [1, 2, 1],
        "ship": [2, 2, 0],
        "7": [1, 0, 1],
        "yak": [0, 0, 5],
    }
    pd.DataFrame(counts).to_csv("a.csv", index=False)
    run(f"fit a.csv {QUICK} --format dtm")
    assert tmlib.load("m.npz").vocabulary_ == list(counts)
    run(f"fit a.csv {QUICK} --format dtm --stop-words auto --min-df 2")
    assert tmlib.load("m.npz").vocabulary_ == ["ship", "7"]
    run("report m.npz --out r.html")
    assert "rare (5); stop word (13). min_df was 2." in Path("r.html").read_text("utf-8")


def test_counts_without_words(run):
    Path("train.ldac").write_text("2 0:5 1:4\n2 2:5 3:4\n" * 5)
    Path("short.ldac").write_text("1 0:9\n0\n")
    Path("long.ldac").write_text("2 2:5 7:3\n")
    run(f"fit train.ldac {QUICK}")
    run("infer m.npz short.ldac --out out.csv")
    assert [row["document"] for row in rows("out.csv")] == ["0", "1"]
    found = inferred(run, "train.ldac").filter(like="topic_")
    np.testing.assert_allclose(found, tmlib.load("m.npz").doc_topic_)
    assert "tokens dropped      3" in run("evaluate m.npz long.ldac").out
    assert "cannot read text" in run("infer m.npz new.csv", 1).err
    run("report m.npz --out report.html")
    assert "--phrases needs texts" in run(f"fit train.ldac {QUICK} --phrases", 1).err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"fit absent.csv {QUICK}", "absent.csv: No such file"),
        ("fit absent.csv --out nowhere/m.npz", "--out nowhere/m.npz cannot be written"),
        ("fit train.csv --out ./train.csv", "one of the input files"),
        ("fit train.csv --out .", "is a folder"),
        (f"fit train.csv {QUICK} --text-column min_df", "no column 'min_df'"),
        (f"fit train.csv {QUICK} --response stars", "--response: There is no column 'stars'"),
        (f"fit train.csv {QUICK} --min-df 100", "Lower min_df (--min-df)"),
        (f"fit train.csv {QUICK} --alpha 0", "--alpha must"),
        (f"fit train.csv {QUICK} --format doc", "(--format) must"),
        (f"fit train.csv {QUICK} --encoding none", "--encoding"),
        (f"fit train.csv {QUICK} --stop-words elvish", "--stop-words 'elvish'"),
        (f"fit slips.csv {QUICK} --response rating", "line 7: 'good'"),
        (f"fit slips.csv {QUICK} --response kind", "--response has 1 class"),
        (f"fit slips.csv {QUICK} --response price", "(--decimal)"),
        (f"fit train.csv {QUICK} --language elvish", "(--language) cannot be 'elvish'"),
        (f"fit train.csv {QUICK} --skip all", "(--skip) cannot be 'all'"),
        ("name m.npz 0=foreign trade", "'trade' is not NUMBER=NAME"),
        ("name m.npz 0=sea 2=food", "no topic '2'"),
        ("topics m.npz --out m.npz", "one of the input files"),
        ("topics train.csv", "not a tmlib model file"),
        ("infer m.npz new.csv --out m.npz", "one of the input files"),
        ("evaluate m.npz new.csv --response rating", "without --response"),
        ("report m.npz --out r.html --by year", "no column 'year'"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(run, command, cause):
    slips = reviews().astype(str).assign(kind="same", price="1,234")
    slips.loc[5, "rating"] = "good"
    slips.to_csv("slips.csv", index=False)
    run(f"fit train.csv {QUICK}")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(command, 1)
    assert result.out == "" and cause in result.err.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.fixture
def stop(run, monkeypatch):
    """Run a command, send it a signal after some sweep, and give the command that it advises."""
    after_sweep = Chain._after_sweep

    def stop(command, sweep, number=SIGINT):
        def interrupt(chain):
            after_sweep(chain)
            if chain.n_sweeps == sweep:
                if number is None:  # like kill -9, this gives the command no say
                    sys.exit(137)
                signal.raise_signal(number)

        with monkeypatch.context() as patch:
            patch.setattr(Chain, "_after_sweep", interrupt)
            return advice(run(command, 128 + (number or 9)))

    return stop


def advice(result):
    return "".join(re.findall("To continue: tmlib (.*)", result.err))


def models():
    """The files that the commands have left, hidden ones too, and whether each is full."""
    paths = (path for path in Path().iterdir() if path.suffix != ".csv")
    return {path.name: hasattr(tmlib.load(path), "corpus_") for path in paths}


def assert_same_topics(path, model):
    np.testing.assert_array_equal(tmlib.load(path).topic_word_, model.topic_word_)


@pytest.mark.parametrize("number", [SIGINT, SIGTERM])
def test_an_interrupted_fit_spares_the_old_model_and_resumes_exactly(run, stop, number):
    run(f"fit train.csv {QUICK}")
    whole, old_file = tmlib.load("m.npz"), Path("m.npz").read_bytes()
    command = stop(stop(f"fit train.csv {QUICK}", 10, number), 20, number)
    assert Path("m.npz").read_bytes() == old_file
    assert "stopped after 20 of 60" in run("topics m.partial.npz").err
    Path("m.npz").unlink()
    run(command)
    assert_same_topics("m.npz", whole)
    assert models() == {"m.npz": True}


def test_a_background_job_ignores_ctrl_c_but_saves_when_told_to_end(run, stop):
    before = signal.signal(SIGINT, signal.SIG_IGN)
    try:
        command = stop(f"fit train.csv {QUICK}", 10, SIGTERM)
        with pytest.raises(AssertionError, match="Replaced m.npz"):
            stop(command, 20)
    finally:
        assert signal.signal(SIGINT, before) == signal.SIG_IGN


def test_a_second_ctrl_c_does_not_spoil_the_saving(stop, monkeypatch):
    save = tmlib.LDA.save

    def save_under_ctrl_c(*arguments, **options):
        monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(SIGINT))
        save(*arguments, **options)

    monkeypatch.setattr(tmlib.LDA, "save", save_under_ctrl_c)
    assert stop(f"fit train.csv {QUICK}", 10) == "resume m.npz"
    assert tmlib.load("m.npz").n_iter_ == 10


@pytest.mark.parametrize("checkpoint", ["", "--checkpoint c.npz", "--checkpoint m.npz"])
def test_a_small_fit_ends_small_however_often_it_stops(run, stop, checkpoint):
    run(f"fit train.csv {QUICK} --small {checkpoint}")
    assert models() == {"m.npz": False}
    whole = tmlib.load("m.npz")
    Path("m.npz").unlink()
    command = stop(stop(f"fit train.csv {QUICK} --small {checkpoint}", 10), 20)
    assert models() == {checkpoint[-5:] or "m.partial.npz": True}
    run(command)
    assert models() == {"m.npz": False}
    assert_same_topics("m.npz", whole)


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("resume c.npz --out m.npz", {"m.npz": False}),
        ("resume c.npz", {"c.npz": False}),
        ("resume c.npz --out m.npz --no-small", {"m.npz": True}),
        ("resume copy.npz --out m.npz --small", {"m.npz": False, "copy.npz": True}),
    ],
)
def test_the_checkpoint_of_a_killed_small_fit_knows_what_was_asked(run, stop, command, left):
    stop(f"fit train.csv {QUICK} --iterations 120 --small --checkpoint c.npz", 110, None)
    Path("c.npz").rename(command.split()[1])
    run(command)
    assert models() == left


def test_a_full_model_is_never_removed_as_a_checkpoint(run):
    run(f"fit train.csv {QUICK}")
    assert "input files" in run("resume m.npz --small --out s.npz --checkpoint m.npz", 1).err
    run("resume m.npz --small --out s.npz")
    assert models() == {"m.npz": True, "s.npz": False}


@pytest.mark.parametrize(
    "options", ["", "--out b.npz", "--out old.npz", "--out b.npz --checkpoint c.npz"]
)
def test_an_interrupted_resume_goes_on_for_the_remaining_sweeps(run, stop, options):
    run(f"fit train.csv {QUICK}")
    Path("old.npz").write_bytes(before := Path("m.npz").read_bytes())
    longer = tmlib.load("m.npz").resume(40)
    command = stop(stop(f"resume m.npz --iterations 40 {options}", 70), 80)
    assert Path("old.npz").read_bytes() == before and ("c.npz" in command) == ("c.npz" in options)
    run(command)
    assert (Path("m.npz").read_bytes() == before) == bool(options)
    out = options.split()[1] if options else "m.npz"
    assert tmlib.load(out).n_iter_ == 100
    assert_same_topics(out, longer)


def test_a_killed_resume_goes_on_from_its_checkpoint(run, stop):
    run(f"fit train.csv {QUICK}")
    stop("resume m.npz --iterations 70 --out b.npz --checkpoint c.npz", 110, None)
    assert "stopped after 100 of 130" in run("topics c.npz").err
    run("resume c.npz --out b.npz")
    assert_same_topics("b.npz", tmlib.load("m.npz").resume(70))


def test_resume_clears_the_folder_of_its_checkpoint(run):
    Path("far").mkdir()
    run(f"fit train.csv {QUICK} --checkpoint far/c.npz")
    (draft := Path("far/.tmlib-0123456789abcdef.tmp")).touch()
    os.utime(draft, (10**9, 10**9))
    run("resume far/c.npz --out m.npz")
    assert not draft.exists()


def test_a_resume_that_is_to_stop_short_of_the_fit_does(run, stop):
    stop(f"fit train.csv {QUICK}", 10)
    run(stop("resume m.npz --iterations 20", 15))
    assert tmlib.load("m.npz").n_iter_ == 30
    run("resume m.npz")
    assert tmlib.load("m.npz").n_iter_ == 60


def test_a_resume_with_nothing_to_do_says_so(run):
    run(f"fit train.csv {QUICK}")
    os.utime("m.npz", (10**9, 10**9))
    assert "give --iterations" in run("resume m.npz").err
    assert os.path.getmtime("m.npz") == 10**9


@pytest.mark.parametrize("options", ["", "--small", "--small --checkpoint c.npz"])
def test_a_fit_outlives_a_full_disk(run, monkeypatch, tmp_path_factory, options):
    run(f"fit train.csv {QUICK}")
    whole, elsewhere, replace = tmlib.load("m.npz"), tmp_path_factory.mktemp("other"), os.replace

    def refuse_here(draft, path):
        if Path(path).suffix == ".npz" and Path(path).parent.samefile("."):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(elsewhere))
        patch.setattr(os, "replace", refuse_here)
        result = run(f"fit train.csv {QUICK} --out b.npz {options}", 1)
    assert ".npz: No space left" in result.err
    run(advice(result))
    assert models() == {"m.npz": True, "b.npz": not options} and not list(elsewhere.iterdir())
    assert_same_topics("b.npz", whole)


SECRETS = "4111111111111111", "alice", "clinic", "zygote", "patients", "names"


@pytest.mark.parametrize(
    "options",
    ["--response y", "--response y --classes", "--header-line 1"],
)
def test_a_small_file_quotes_nothing(run, options):
    table = reviews()[["text"]].assign(y=[1, 2] * 20, to="alice@clinic.org")
    table["text"] += " Alice paid with 4111111111111111"
    table.loc[[0, 5], "text"] += " zygote"
    header = "--response" in options  # without one, the first document is taken for a heading
    table.to_csv("patients.csv", index=False, header=header)
    Path("names.txt").write_text("alice")
    options += " --stop-words english --stop-words names.txt --min-df 3"
    run(f"fit patients.csv {QUICK} {options}")
    assert all(secret.encode() in Path("m.npz").read_bytes() for secret in SECRETS[:-1])
    run(f"fit patients.csv {QUICK} {options} --small")
    assert [secret for secret in SECRETS if secret.encode() in Path("m.npz").read_bytes()] == []
    Path("new.txt").write_text("The 5500000000000004 soup x\n")
    assert "Dropped" not in run("infer m.npz new.txt").err


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_exits_with_130(start):
    with start("fit train.csv --iterations 100000000 --out m.npz --checkpoint c.npz") as process:
        while process.poll() is None and not (
            os.path.exists("c.npz") and tmlib.load("c.npz").n_iter_
        ):
            time.sleep(0.05)
        process.send_signal(SIGINT)
        assert "tmlib resume m.npz" in process.communicate(timeout=20)[1]
    assert process.returncode == 130 and tmlib.load("m.npz").n_iter_ >= 100


@pytest.mark.skipif(os.name == "nt", reason="there a closed pipe is an ordinary error")
@pytest.mark.parametrize("command", ["topics m.npz", "infer m.npz new.csv"])
def test_a_broken_pipe_is_quiet(run, start, command):
    run(f"fit train.csv {QUICK}")
    with start(command) as process:
        process.stdout.close()
        assert all(line.startswith("Read 10") for line in process.stderr)


def saved_in_python(kind, small=False):
    """Fit a model that `tmlib fit` does not offer, and save it as m.npz."""
    table, model = reviews(), getattr(tmlib, kind)(n_iter=20, random_state=0, progress=False)
    data = {
        "Admixture": np.random.default_rng(0).integers(3, size=(12, 5, 2)),
        "MMSB": tmlib.synthetic.network(12).adjacency,
    }
    model.fit(data.get(kind, tmlib.Corpus.from_texts(table["text"])), table["kind"])
    model.save("m.npz", small=small)
    return model


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize("kind", ["LabeledLDA", "VariationalLDA", "HDP"])
def test_other_models_of_documents_serve_every_command(run, kind, small):
    model, texts = saved_in_python(kind, small), reviews(10, seed=1)["text"]
    lines = run("topics m.npz --words 1").out.splitlines()[1:]
    assert [line.split()[-1:] for line in lines] == model.top_words(1)
    run("infer m.npz new.csv --out o.csv")
    found = pd.read_csv("o.csv").filter(like="topic_").to_numpy()
    assert found == pytest.approx(model.transform(texts))
    assert f"{model.perplexity(texts):.2f}" in run("evaluate m.npz new.csv").out
    if not small:
        assert inferred(run, "train.csv").filter(like="topic_").values == pytest.approx(
            model.doc_topic_, rel=1e-12
        )
    run("report m.npz --out r.html")
    assert ("Gibbs" in Path("r.html").read_text("utf-8")) == (kind != "VariationalLDA")
    result = run("resume m.npz --iterations 5", code=int(small))
    assert "saved small" in result.err if small else tmlib.load("m.npz").n_iter_ == 25


def test_labels_stand_beside_the_topics_numbers(run):
    saved_in_python("LabeledLDA")
    lines = run("topics m.npz").out.splitlines()
    assert [line.split()[:2] for line in lines] == [["topic", "name"], ["0", "food"], ["1", "sea"]]
    assert "topic_0_food,topic_1_sea" in run("infer m.npz new.csv").out
    assert "lists of labels" in run("evaluate m.npz new.csv --response kind", code=1).err


def test_a_model_fitted_in_parts_is_not_called_unfinished(run):
    corpus = tmlib.Corpus.from_texts(reviews()["text"])
    tmlib.VariationalLDA(2, random_state=0).partial_fit(corpus).save("m.npz")
    said = run("report m.npz --out r.html").err, Path("r.html").read_text("utf-8")
    assert all("latest part" in text and "stopped" not in text for text in said)
    assert "partial_fit" in run("resume m.npz", code=1).err


@pytest.mark.parametrize("kind", ["Admixture", "MMSB"])
def test_models_of_other_data_can_only_resume(run, kind, monkeypatch):
    model = saved_in_python(kind)
    for command in "topics {}", "infer {} new.csv", "evaluate {} new.csv", "report {} --out r.html":
        assert f"holds an {kind} model" in run(command.format("m.npz"), code=1).err
    assert run("resume m.npz --iterations 5").out == ""
    np.testing.assert_array_equal(tmlib.load("m.npz").assignments_, model.resume(5).assignments_)

    def interrupt(chain):
        raise KeyboardInterrupt

    monkeypatch.setattr(Chain, "_after_sweep", interrupt)
    run("resume m.npz --iterations 5", code=130)
    assert tmlib.load("m.npz").n_iter_ == 26


@pytest.mark.parametrize("more", ["", "--response rating", "--response kind", "--small"])
def test_seed_words_are_kept_and_name_the_first_topics(run, more):
    Path("seeds.txt").write_text("boats: Ship, yacht\n<i>meals: soup, the\n")
    result = run(f"fit train.csv {QUICK} --seed-words seeds.txt {more}")
    assert "not in the corpus: yacht (boats)" in result.err
    n_ships = reviews()["text"].str.count("ship").sum()
    assert f"0 boats: Ship ({n_ships} times, rank 1), yacht (missing)" in result.out
    assert "the (40 times" in run("topics m.npz").out
    model = tmlib.load("m.npz")
    assert model.topic_names_ == ["boats", "<i>meals"]
    assert "anchor" in model.top_words(5)[0]
    run("report m.npz --out r.html")
    assert "<li>1 &lt;i&gt;meals: soup (" in Path("r.html").read_text(encoding="utf-8")


def test_seed_words_that_cannot_be_used_are_refused(run):
    Path("seeds.txt").write_text("a: ship\nb: soup\nc: sail\n")
    assert "(--topics)" in run(f"fit train.csv {QUICK} --seed-words seeds.txt", 1).err
    assert "other.txt" in run(f"fit train.csv {QUICK} --seed-words other.txt", 1).err
    run("fit train.csv --seed-words seeds.txt --out seeds.txt", 1)
    assert Path("seeds.txt").read_text().startswith("a: ship")
