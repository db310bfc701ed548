"""The report's figures, against sums done by hand. tests/book reads the page in a browser."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import tmlib
from tmlib import report
from tmlib.cli import main
from tmlib.report import summary

D = 120


@pytest.fixture(scope="module")
def corpus():
    counts = tmlib.synthetic.bars(n_docs=D, doc_length=20, side=3, random_state=0).counts
    counts[1] *= 9
    counts[-1] = 0
    columns = {
        "year": 1900 + np.arange(D),
        "party": ["red", "blue", "red", None] * (D // 4),
        "author": [f"author {d}" for d in range(D)],
        "blank": "",
    }
    return tmlib.Corpus.from_counts(counts, list("abcdefghi"), metadata=pd.DataFrame(columns))


@pytest.fixture(scope="module")
def model(corpus):
    return tmlib.LDA(6, n_iter=40, random_state=0, progress=False).fit(corpus)


def page(model, tmp_path, by=None, **options):
    report.write(model, tmp_path / "report.html", by=by, **options)
    return BeautifulSoup((tmp_path / "report.html").read_bytes(), "html.parser")


def test_topic_k_is_topic_k_and_documents_without_text_show_tokens(model, tmp_path):
    soup = page(model, tmp_path)
    shares = model.doc_topic_.mean(axis=0)
    for k, words in enumerate(model.top_words(10)):
        card, d = soup.find(id=f"topic-{k}"), model.typical_documents(1)[k, 0]
        assert [word.text for word in card.select(".bars bdi")] == words
        assert f"{shares[k]:.1%}" in card.h3.text
        assert card.blockquote.p.text.split() == ["abcdefghi"[v] for v in model.corpus_[d].words]


def test_documents_that_start_alike_are_quoted_once(tmp_path):
    texts = [f"{'ship ' * 100}{'sail ' * n}" for n in range(5)] + ["sail ship", "sail"]
    corpus = tmlib.Corpus.from_texts(texts, metadata=pd.DataFrame({"text": texts}))
    quotes = page(tmlib.LDA(1, n_iter=2).fit(corpus), tmp_path).select("blockquote p")
    assert [quote.text[:9] for quote in quotes] == ["ship ship", "sail ship", "sail"]


def numbers(soup):
    """Each row of the first table of all the numbers, by its label."""
    rows = soup.select_one("#by details tbody").select("tr")
    return {row.th.text: [cell.text for cell in row.select("td")] for row in rows}


def test_each_group_has_its_size_and_the_models_interval(model, tmp_path):
    soup = page(model, tmp_path, "PARTY")
    blue = model.prevalence("party").query("party == 'blue'")
    cells = [f"{r.estimate:.1%} {100 * r.low:.1f}–{100 * r.high:.1f}" for r in blue.itertuples()]
    assert list(numbers(soup)) == ["blue", "red", "(no value)"]
    assert numbers(soup)["blue"] == ["30", *cells[:5]]
    assert [row.text for row in soup.select_one("#by .bars").select("span:has(bdi)")] == [
        "blue (30)",
        "red (60)",
    ]
    assert "30 of the 120" in soup.find(id="left-out").text


def test_a_group_of_one_is_not_drawn_and_sets_no_scale(model, tmp_path):
    labels = np.array(["a", "b"] * (D // 2), object)
    outlier = model.doc_topic_[:, 0].argmax()
    charts = []
    for labels[outlier] in "lone", None:
        charts.append(page(model, tmp_path, labels).select("#by figure"))
    assert charts[0] == charts[1] and len(charts[0]) == 6


def test_stray_dates_draw_nothing_and_a_gap_breaks_the_line(model, tmp_path):
    months = ["2021-01-09", "2021-02-20", "2021-03-02", "2021-07-15", "2021-08-01", "unknown"]
    dates = ["1970-01-01", "2019-05-05", "2020-02-02", *np.repeat(months, 20)[3:]]
    soup = page(model, tmp_path, dates)
    figure = soup.select("#by figure")[1]
    lines = [line["points"].split() for line in figure.select("polyline")]
    assert list(map(len, lines)) == [3, 2] and len(figure.select("polygon")) == 2
    assert lines[0][0].startswith("0.0,") and figure.select_one(".x").text == "2021-012021-08"
    assert numbers(soup)["1970-01"][0] == "1" and numbers(soup)["unknown"][0] == "20"


def test_no_column_is_printed_unless_it_is_named(model, tmp_path):
    assert "author " not in str(page(model, tmp_path))
    with pytest.warns(UserWarning, match="shared by 5 documents"):
        soup = page(model, tmp_path, "author")
    assert "author " not in str(soup) and list(numbers(soup)) == ["(120 other values)"]
    with pytest.warns(UserWarning, match="shared by 5 documents"):
        soup = page(model, tmp_path, "author", show=["AUTHOR"])
    caption = soup.blockquote.small.text
    assert f"author: author {model.typical_documents(1)[0, 0]}" in caption and "year" not in caption
    assert "author 0" in numbers(soup)
    with pytest.raises(ValueError, match="no column 'email'"):
        page(model, tmp_path, show="email")


def test_an_outlying_number_is_not_given_away(model, tmp_path):
    assert "9876" not in str(page(model, tmp_path, [*range(D - 1), 987654321]))


@pytest.mark.parametrize("small", [False, True])
def test_the_search_holds_no_rare_word_that_the_page_does_not_print(tmp_path, small):
    common = [f"word{v}" for v in range(30)]
    corpus = tmlib.Corpus.from_tokens([common * 2] * 6 + [["smithers"]])
    tmlib.LDA(1, n_iter=2).fit(corpus).save(tmp_path / "model.npz", small=small)
    html = str(page(tmlib.load(tmp_path / "model.npz"), tmp_path).find(id="index"))
    assert "smithers" not in html and all(f'"{word}"' in html for word in common)


def test_the_command_shows_the_columns_that_it_is_given(model, tmp_path):
    model.save(file := tmp_path / "model.npz")
    out = tmp_path / "report.html"
    with pytest.raises(SystemExit):
        main(["report", str(file), "--out", str(out), "--show", "year", "--show", "author"])
    caption = BeautifulSoup(out.read_bytes(), "html.parser").blockquote.small.text
    assert "year: " in caption and "author: " in caption and "party" not in caption


def test_an_empty_column_is_refused(model, tmp_path):
    with pytest.raises(ValueError, match="'blank' is empty"):
        page(model, tmp_path, "blank")


def test_a_small_model_gets_a_reduced_report(model, tmp_path):
    model.save(tmp_path / "small.npz", small=True)
    small = tmlib.load(tmp_path / "small.npz")
    soup = page(small, tmp_path)
    assert len(soup.select("article")) == 6 and not soup.select("blockquote, #convergence")
    with pytest.raises(ValueError, match="no columns"):
        page(small, tmp_path, "year")


@pytest.mark.parametrize(
    ("kind", "y", "n_panels"),
    [
        (tmlib.SLDA, np.arange(D) / 1e4 + 5000, 1),
        (tmlib.SLDA, np.arange(2.0 * D).reshape(D, 2), 2),
        (tmlib.SLDAClassifier, np.arange(D) % 3, 3),
    ],
)
def test_coefficients_are_the_models(corpus, tmp_path, kind, y, n_panels):
    model = kind(3, n_iter=20, random_state=0, progress=False).fit(corpus, y)
    coef = np.atleast_2d(model.coef_)
    if kind is tmlib.SLDAClassifier:
        coef = coef - coef.mean(axis=0)
    panels = page(model, tmp_path).select("#coefficients tbody")
    assert len(panels) == n_panels
    for panel, expected in zip(panels, coef, strict=True):
        shown = {int(row.b.text): float(row.select("td")[1].text) for row in panel.select("tr")}
        assert shown == pytest.approx(dict(enumerate(expected)), abs=np.ptp(expected) / 20)


@pytest.mark.parametrize(
    ("means", "n_draws", "unsure"),
    [([2, 2, 2], 200, {0, 1, 2}), ([1, 2, 3], 200, {1}), ([1, 2, 3], 1, {0, 1, 2})],
)
def test_a_topic_stands_out_from_the_average_and_not_from_zero(
    corpus, tmp_path, means, n_draws, unsure
):
    model = tmlib.SLDAClassifier(3, n_iter=0, random_state=0).fit(corpus, np.arange(D) % 10 > 0)
    model.coef_samples_ = np.random.default_rng(0).normal(means, 0.1, (n_draws, 3))
    rows = page(model, tmp_path).select("#coefficients tr.unsure")
    assert {int(row.b.text) for row in rows} == unsure


@pytest.mark.parametrize(
    ("n", "slope", "verdict"),
    [(10, 0, "too short"), (200, 1, "still drifts"), (200, 0, "no drift")],
)
def test_convergence_verdict(n, slope, verdict):
    class Chain:
        burn_in_, is_sampled = 0, True
        log_joint_ = pd.Series(slope * np.arange(n) + np.random.default_rng(0).normal(size=n))

    assert verdict in summary.convergence(Chain)


def test_a_default_run_that_has_settled_is_seldom_said_to_drift():
    def share_drifting(slope):
        traces = slope * np.arange(26) + np.random.default_rng(0).normal(size=(200, 26))
        chains = [
            SimpleNamespace(burn_in_=0, is_sampled=True, log_joint_=pd.Series(trace))
            for trace in traces
        ]
        return np.mean(["still drifts" in summary.convergence(chain) for chain in chains])

    assert share_drifting(0) < 0.05 and share_drifting(0.2) > 0.95


def test_one_topic_one_word_and_no_sweeps(tmp_path):
    model = tmlib.LDA(1, n_iter=0, progress=False).fit([[3], [0]])
    assert len(page(model, tmp_path).select("blockquote")) == 1


def test_a_label_is_shown_as_text_and_with_its_own_documents_only(corpus, tmp_path):
    model = tmlib.LabeledLDA(n_iter=2).fit(corpus, ["<i>rare"] + ["usual"] * (D - 1))
    card = page(model, tmp_path).find(id="topic-0")
    assert "<i>rare:" in card.h3.text and len(card.select("blockquote")) == 1


def test_a_small_models_search_allows_for_the_topics_sizes(tmp_path):
    model = tmlib.LabeledLDA(beta=0.01, n_iter=0).fit([[10, 10, 0], [90, 0, 90]], ["a", "b"])
    model.save(tmp_path / "small.npz", small=True)
    index = summary.word_index(tmlib.load(tmp_path / "small.npz"), set())
    assert index[0] == ["0", 100, [1, 0], [90, 10]]


def test_a_model_of_a_network_is_refused(tmp_path):
    with pytest.raises(TypeError, match="not for MMSB"):
        page(tmlib.MMSB(2, n_iter=1).fit(1 - np.eye(4)), tmp_path)


@pytest.mark.filterwarnings("error")
def test_a_tiny_topic_whose_top_words_include_unused_terms_gives_no_warning(tmp_path):
    corpus = tmlib.Corpus.from_tokens([["a", "b"], ["c"]], vocabulary=["unused", "a", "b", "c"])
    model = tmlib.HDP(n_iter=10, random_state=0, progress=False).fit(corpus)
    assert "unused" in model.top_words(10)[-1]
    assert "Coherence" in page(model, tmp_path).text


def test_an_interrupted_resume_is_unfinished(corpus, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    model = tmlib.LDA(2, n_iter=4, random_state=0).fit(corpus)
    assert "unfinished" not in page(model, tmp_path).text
    monkeypatch.setattr("tmlib.models.chain.Chain.step", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.resume(5)
    assert "it stopped after 4 of 9 sweeps" in page(model, tmp_path).text
