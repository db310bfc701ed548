"""Covariates on the command line, from a CSV file to tables, figures and the report."""

import io
import shlex
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import tmlib
from tmlib.cli import main
from tmlib.report import summary

pytestmark = pytest.mark.slow

FOOD, SEA = (
    ["bread", "cheese", "soup", "onion", "butter"],
    ["ship", "anchor", "harbour", "sail", "tide"],
)
QUICK = "--topics 2 --iterations 60 --threads 1 --out m.npz"


def speeches(n=120, seed=0):
    """Blue talks of the sea more than Red, both do so ever more, and Blue's sea has a navy."""
    rng = np.random.default_rng(seed)
    party, year = np.resize(["Blue", "Red"], n), 1900 + np.arange(n) * 60 // n
    share = 0.15 + 0.35 * (party == "Blue") + 0.3 * (year - 1900) / 60
    texts = []
    for p, n_sea in zip(party, rng.binomial(30, rng.beta(2 * share, 2 - 2 * share)), strict=True):
        sea = rng.choice(SEA + ["navy"] * (p == "Blue"), n_sea)
        texts.append(f"The {' '.join([*sea, *rng.choice(FOOD, 30 - n_sea)])}")
    speaker = [f"Speaker{d % 20}" for d in range(n)]
    return pd.DataFrame({"text": texts, "party": party, "year": year, "speaker": speaker})


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    table = speeches()
    table.loc[[10, 61], "party"] = "Lonely"
    table.to_csv(folder / "s.csv", index=False)
    options = ["--formula", "party + year", "--clustered-by", "speaker", "--topics", "2"]
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["fit", str(folder / "s.csv"), *options, "--out", str(folder / "m.npz")])
    model = tmlib.load(folder / "m.npz")
    sea = int(model.topic_word_[:, model.vocabulary_.index("ship")].argmax())
    return SimpleNamespace(path=folder / "m.npz", model=model, sea=sea)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    speeches().to_csv("s.csv", index=False)

    def run(command, code=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(command))
        out, err = capsys.readouterr()
        assert stop.value.code == code, err
        return SimpleNamespace(out=out, err=err)

    return run


def csv(result):
    return pd.read_csv(io.StringIO(result.out))


def test_effects_needs_no_options_and_finds_what_was_planted(run, fitted):
    table = csv(run(f"effects {fitted.path}"))
    assert list(table)[:7] == ["topic", "name", "words", "quantity", "party", "year", "versus"]
    sea = table[table["topic"] == fitted.sea]
    rows = sea.query("quantity == 'contrast'").set_index("party")
    assert rows.index.tolist() == ["Red", "Lonely"] and set(rows["versus"]) == {"Blue"}
    assert rows.loc["Red", "low"] < -0.35 < rows.loc["Red", "high"] < 0
    own = fitted.model.contrast("party", "Blue", "Red").loc[fitted.sea]
    for end in "estimate", "low", "high":
        assert rows.loc["Red", end] == pytest.approx(own[end])
    curve = sea.dropna(subset="year")
    assert curve["estimate"].is_monotonic_increasing and curve["n_docs"].sum() == 120
    assert len(sea.query("quantity == 'prevalence' and year.isna()")) == 3


@pytest.mark.parametrize(
    ("options", "method", "arguments", "settings"),
    [
        ("--contrast Party --between red BLUE", "contrast", ["party", "Red", "Blue"], {}),
        ("--contrast year --between 1910 1950", "contrast", ["year", 1910, 1950], {}),
        (
            "--contrast party --between Red Blue --by year",
            "contrast",
            ["party", "Red", "Blue"],
            {"by": "year"},
        ),
        ("--by party --by year --level 0.5", "prevalence", [["party", "year"], 0.5], {}),
        ("--by year", "prevalence", ["year"], {}),
    ],
)
def test_options_give_the_librarys_numbers(run, fitted, options, method, arguments, settings):
    table = csv(run(f"effects {fitted.path} {options} --topic 1 --figure f.svg"))
    own = getattr(fitted.model, method)(*arguments, **settings).query("topic == 1")
    ends = ["estimate", "low", "high"]
    assert table[ends].to_numpy() == pytest.approx(own[ends].to_numpy())
    assert "<svg" in Path("f.svg").read_text()


def test_a_column_outside_the_formula_gives_plain_means(run, fitted):
    result = run(f"effects {fitted.path} --by speaker --topic 0 --figure f.png")
    means = csv(result).set_index("speaker")["estimate"]
    assert means["Speaker13"] == pytest.approx(fitted.model.doc_topic_[13::20, 0].mean())
    assert "adjusted for nothing" in result.err


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ("--between Red Blue", 2, "needs --contrast"),
        ("--contrast year", 1, "--between"),
        ("--contrast speaker", 1, "no column 'speaker'"),
        ("--contrast party --between Red Green", 1, "Green"),
        ("--contrast year --between 1910 2050", 1, "2050"),
        ("--contrast party --by party", 1, "once"),
        ("--topic 2", 1, "no topic 2"),
        ("--level 90", 2, "between 0 and 1"),
        ("--figure f.doc", 1, ".png"),
    ],
)
def test_effects_refuses(run, fitted, options, code, message):
    assert message in run(f"effects {fitted.path} {options} --out e.csv", code).err
    assert not Path("e.csv").exists()


def test_a_file_as_people_save_it_gives_the_model_of_a_clean_one(run):
    table = speeches().assign(day=pd.date_range("2020-01-01", periods=120, freq="3D"))
    table["pay"] = np.random.default_rng(0).integers(1000, 9000, 120) + 0.5
    table.to_csv("s.csv", index=False)
    run(f"fit s.csv {QUICK} --formula 'party + day + log(pay)' --clustered-by speaker")
    clean = tmlib.load("m.npz")
    table.loc[[1, 4], "party"] = [" red", "BLUE "]
    table["day"] = table["day"].dt.strftime("%d/%m/%Y")
    table["pay"] = table["pay"].map("{:,.2f} €".format).str.translate(str.maketrans(",.", ".,"))
    names = {"party": "Party name", "pay": "pay (net)", "speaker": "Who said it"}
    table.rename(columns=names).to_csv("odd.csv", index=False, sep=";", encoding="cp1252")
    formula = "party name + DAY + log(pay (net))"
    fit = run(f"fit odd.csv {QUICK} --formula '{formula}' --clustered-by 'who said it'")
    assert "dates from 2020-01-01 to 2020-12-23" in fit.err and "'Blue', 'Red'." in fit.err
    np.testing.assert_allclose(tmlib.load("m.npz").coef_, clean.coef_)
    table = csv(run("effects m.npz --contrast day --between 2020-02-01 2020-11-01"))
    assert table["estimate"].tolist() == pytest.approx(
        clean.contrast("day", "2020-02-01", "2020-11-01")["estimate"].tolist()
    )
    assert csv(run("effects m.npz --by day"))["DAY"][0] == "2020-01-01"
    run("report m.npz --out r.html")


@pytest.mark.parametrize(
    ("cells", "formula", "levels"),
    [
        (["01", "02", "10"], "x", ["01", "02", "10"]),
        ([1, 2, 10], "x", None),
        ([1, 2, 10], "C(x, reference=2)", [2, 1, 10]),
        (["EU", "NA", "SA"], "x", ["EU", "NA", "SA"]),
        (["18-24", "25-34", "65+"], "x", ["18-24", "25-34", "65+"]),
        (["TRUE", "FALSE", "true"], "x", ["FALSE", "TRUE"]),
    ],
)
def test_what_is_a_category(run, cells, formula, levels):
    speeches().assign(x=cells * 40).to_csv("s.csv", index=False)
    run(f"fit s.csv {QUICK} --iterations 4 --formula '{formula}'")
    assert tmlib.load("m.npz").design_.levels.get("x") == levels
    speeches(3, seed=1).assign(x=cells).to_csv("new.csv", index=False)
    assert len(csv(run("infer m.npz new.csv"))) == 3


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ("--formula party --response year", 2, "cannot be combined"),
        ("--clustered-by speaker --response year", 2, "cannot be combined"),
        ("--formula partie", 1, "no column 'partie'"),
        ("--formula text", 1, "column of texts"),
        ("--formula 'party +'", 1, "cannot be read"),
        ("--formula 'print(year)'", 1, "never run as code"),
        ("--formula gap", 1, "'gap', line 7 has no value"),
        ("--clustered-by gap", 1, "'gap', line 7 has no value"),
        ("--formula slip", 1, "line 7: '19o2'"),
        ("--formula day", 1, "line 7: 'unknown' is not a date"),
        ("--formula name", 1, "ids or free text"),
        ("--formula 'party + side'", 1, "collinear"),
        ("--formula party --clustered-by Party", 1, "cannot be both"),
    ],
)
def test_fit_refuses_before_any_work(run, options, code, message):
    table = speeches().assign(name=[f"name {chr(0x4E00 + d)}" for d in range(120)])
    is_sound = table.index != 5
    table["gap"], table["side"] = table["party"].where(is_sound), table["party"].str[0]
    table["slip"] = table["year"].astype(str).where(is_sound, "19o2")
    table["day"] = (table["year"].astype(str) + "-01-31").where(is_sound, "unknown")
    table.to_csv("s.csv", index=False)
    result = run(f"fit s.csv {QUICK} {options}", code)
    assert message in result.err and "Prepared" not in result.err
    assert [path.name for path in Path().iterdir()] == ["s.csv"]


@pytest.mark.parametrize("small", [False, True])
def test_new_documents_bring_their_own_covariates(run, fitted, small):
    fitted.model.save("m.npz", small=small)
    model = tmlib.load("m.npz")
    new = speeches(4, seed=1).assign(text="ship bread soup sail")
    new.loc[3, "speaker"] = "A stranger"
    new.assign(party=new["party"].str.upper()).rename(columns=str.title).to_csv("new.csv")
    table = csv(run("infer m.npz new.csv"))
    known = new.drop(columns=["speaker"] * small)  # a small model has forgotten its clusters
    expected = model.transform(new["text"].tolist(), covariates=known)
    assert table[["topic_0", "topic_1"]].to_numpy() == pytest.approx(expected)
    assert expected[0, fitted.sea] > expected[1, fitted.sea] and table["Party"][0] == "BLUE"
    perplexity = model.perplexity(new["text"].tolist(), covariates=known)
    assert f"{perplexity:.2f}" in run("evaluate m.npz new.csv").out
    new.drop(columns="year").to_csv("new.csv")
    assert "no column 'year'" in run("infer m.npz new.csv", 1).err
    new.assign(party="Green").to_csv("new.csv")
    assert "'Green'" in run("evaluate m.npz new.csv", 1).err


def test_passages_take_their_texts_covariates_and_a_resumed_fit_goes_on(run):
    run(f"fit s.csv {QUICK} --formula party --split 10")
    model = tmlib.load("m.npz")
    assert model.clustered_by_ == ["source_row"] and len(model.corpus_) > 240
    assert model.covariates_["party"].tolist() == model.corpus_.metadata["party"].tolist()
    assert "ESS" in run("resume m.npz --iterations 20").err
    np.testing.assert_array_equal(tmlib.load("m.npz").coef_, model.resume(20).coef_)
    speeches(2, seed=1).to_csv("new.csv", index=False)
    assert set(csv(run("infer m.npz new.csv"))["source_row"]) == {0, 1}
    assert "passages" in run("evaluate m.npz new.csv").out


def test_the_verdict_sees_a_coefficient_that_drifts(run, fitted, monkeypatch):
    draws = np.random.default_rng(0).normal(size=(250, 2, 5))
    monkeypatch.setattr(tmlib.LDA, "_parameter_draws", lambda _: draws)
    assert "All 10 coefficients have settled" in summary.convergence(fitted.model)
    draws[:, 0, 1] += np.linspace(0, 10, len(draws))
    assert "Of 10 coefficients, 1 did not settle" in run(f"effects {fitted.path}").err
    soup = page(run, fitted.path)
    assert "1 did not settle" in soup.find(id="effects").b.text
    assert "did not settle" in (method := soup.find(id="paragraph").text) and "longer" not in method


def page(run, arguments):
    run(f"report {arguments} --out r.html")
    return BeautifulSoup(Path("r.html").read_bytes(), "html.parser")


def test_the_report_shows_the_effects_and_the_method(run, fitted):
    soup = page(run, fitted.path)
    (forest,) = soup.select(".forest")
    row = fitted.model.contrast("party", "Blue", "Red").loc[1 - fitted.sea]
    cells = [cell.text for cell in forest.select("tbody tr")[0].select(".number")]
    assert forest.h3.text == "party: Red against Blue"
    assert cells == [
        f"{100 * row['estimate']:+.1f}",
        f"{100 * row['low']:+.1f} to {100 * row['high']:+.1f}",
    ]
    line = soup.select(".curves polyline")[fitted.sea]["points"].split()
    assert float(line[0].split(",")[1]) > float(line[-1].split(",")[1])  # the y axis points down
    blue = soup.select(f"#topic-{fitted.sea} .voices li")[0]
    assert blue.text.startswith("party: Blue favours navy")
    assert [word.text for word in blue.select(".clear")] == ["navy"]
    method = soup.find(id="paragraph").text
    for part in "party + year", "seed 0", "version 0.", "function words", "20 clusters", "ESS":
        assert part in method
    cited = [entry.text.split(",")[0] for entry in soup.select("#references li")]
    assert cited == ["Blei", "Griffiths", "Mimno", "Papke", "Vehtari"]


def test_the_report_names_no_rare_value_and_no_cluster(run, fitted):
    text = str(page(run, fitted.path))
    assert "Lonely" not in text and "Speaker1" not in text and "effects-left-out" in text
    assert "Lonely against Blue" in page(run, f"{fitted.path} --show party").text
    fitted.model.save("m.npz", small=True)
    text = str(page(run, "m.npz"))
    assert "party + year" in text and "Lonely" not in text
    assert "--small" in run("effects m.npz", 1).err


def test_an_interaction_gives_each_group_a_curve_and_no_curve_ends_at_a_rare_value(run):
    table = speeches()
    table.assign(pay=table["year"].mask(table.index == 7, 1973.25)).to_csv("s.csv", index=False)
    run(f"fit s.csv {QUICK} --formula 'party * pay'")
    soup = page(run, "m.npz")
    assert [label.text for label in soup.select(".key span")] == ["Blue", "Red"]
    assert len(soup.select(".curves polyline")) == 4 and "1973" not in soup.text
    assert "the range of pay that both span" in soup.text


def test_a_plain_model_has_no_effects(run):
    run(f"fit s.csv {QUICK}")
    assert "without --formula" in run("effects m.npz", 1).err
    assert len(csv(run("effects m.npz --by party"))) == 4


def test_choose_gives_the_librarys_table_and_a_figure(run):
    options = "--topics 1,2,4 --iterations 30 --threads 1 --clustered-by speaker --split 15"
    result = run(f"choose s.csv {options} --out k.csv --figure k.pdf")
    table = speeches()
    corpus = tmlib.prepare(table["text"], metadata=table, split=15)
    groups = corpus.metadata["speaker"]
    own = tmlib.choose_n_topics(tmlib.LDA(n_iter=30), corpus, [1, 2, 4], groups=groups, n_chains=2)
    pd.testing.assert_frame_equal(pd.read_csv("k.csv"), own)
    assert result.out.splitlines()[2].split()[:2] == ["2", f"{own['perplexity'][1]:.1f}"]
    assert Path("k.pdf").read_bytes().startswith(b"%PDF")
    assert "whole numbers" in run("choose s.csv --topics 5-10", 2).err


def test_where_gives_the_model_of_a_file_with_only_those_rows(run):
    table = speeches().rename(columns={"year": "year said"})
    table.loc[[100, 101], "party"] = None, "Whig"
    table["day"] = pd.date_range("2020-01-01", periods=120).strftime("%d/%m/%Y")
    table.to_csv("s.csv", index=False)
    table[20:111].drop([100, 101]).to_csv("few.csv", index=False)
    run(f"fit few.csv {QUICK} --formula party --split 15")
    expected = tmlib.load("m.npz")
    tests = ["year said >= 1910", 'day <= "2020-04-20"', 'party != ""', 'Party != "Whig"']
    where = " ".join(f"--where '{test}'" for test in tests)
    assert "100 of 120" in run(f"fit s.csv {QUICK} --formula party --split 15 {where}").err
    np.testing.assert_array_equal(tmlib.load("m.npz").doc_topic_, expected.doc_topic_)
    pd.testing.assert_frame_equal(
        csv(run(f"infer m.npz s.csv {where}")), csv(run("infer m.npz few.csv"))
    )
    assert "where year said >= 1910 and" in page(run, "m.npz").find(id="paragraph").text
    for test, message in {
        "party": "one comparison",
        "party = Red": "one comparison",
        "party == Red": "no column 'Red'",
        'party == "Green"': "No document",
    }.items():
        assert message in run(f"fit s.csv {QUICK} --where '{test}'", 1).err


def test_seed_words_combine_with_a_formula_and_the_method_says_so(run):
    Path("seeds.txt").write_text("sea: ship, sail\n")
    run(f"fit s.csv {QUICK} --formula party --seed-words seeds.txt")
    first = csv(run("effects m.npz")).iloc[0]
    assert first["name"] == "sea" and first["estimate"] < -0.2
    assert "seed word's β" in page(run, "m.npz").find(id="paragraph").text


def test_a_groups_rare_words_are_not_listed(run):
    table = speeches()
    table.loc[[0, 2, 4, 6], "text"] += " secret" * 8
    table.to_csv("s.csv", index=False)
    run(f"fit s.csv {QUICK} --formula party")
    model = tmlib.load("m.npz")
    assert any("secret" in set(model.words_by("party", k)["word"]) for k in range(2))
    voices = " ".join(each.text for each in page(run, "m.npz").select(".voices"))
    assert "navy" in voices and "secret" not in voices


@pytest.mark.parametrize(
    "spell",
    [
        lambda times: times.strftime("%Y-%m-%dT%H:%M:%S.000+02:00"),
        lambda times: times.strftime("%d %B %Y %I:%M %p"),
        lambda times: times.as_unit("s").astype(int),
        lambda times: times.as_unit("ms").astype(int),
        lambda times: (times - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
    ],
)
def test_the_time_of_day_counts(run, spell):
    times = pd.date_range("2020-01-31", periods=120, freq="11min")
    speeches().assign(posted=spell(times)).to_csv("s.csv", index=False)
    run(f"fit s.csv {QUICK} --iterations 2 --formula posted")
    assert tmlib.load("m.npz").covariates_["posted"].tolist() == times.tolist()


def test_a_model_fitted_in_python_to_truth_values_and_text_dates(run):
    table = speeches().assign(day=lambda table: table["year"].astype(str) + "-01-31")
    table["class"] = table["party"] == "Red"
    table.to_csv("s.csv", index=False)
    corpus = tmlib.prepare(table["text"], metadata=table)
    tmlib.LDA(2, formula="`class` + day", n_iter=40, random_state=0).fit(corpus).save("m.npz")
    assert page(run, "m.npz").select(".forest h3")[0].text == "class: True against False"
    assert len(csv(run("effects m.npz --contrast class --between false TRUE"))) == 2
    assert len(csv(run("infer m.npz s.csv"))) == 120
    run(f"fit s.csv {QUICK} --iterations 2 --formula class")
