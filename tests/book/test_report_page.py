"""The report in Chromium, with the network refused."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import tmlib
from tmlib import report

MARKUP = "</script><img src=x onerror=alert(1)><!--{{7*7}}"
ARABIC = "مرحبا بالعالم"


@pytest.fixture(scope="module")
def model():
    tokens = [[MARKUP, "__proto__", "strasse"] * 5, [*ARABIC.split(), "long" * 60] * 5] * 10
    table = pd.DataFrame({"text": [MARKUP, ARABIC] * 10, MARKUP: [MARKUP, ARABIC] * 10})
    corpus = tmlib.Corpus.from_tokens(tokens, metadata=table)
    settings = {"alpha": 0.01, "n_iter": 60, "random_state": 0, "progress": False}
    return tmlib.SLDAClassifier(200, **settings).fit(corpus, table["text"])


@pytest.fixture(scope="module")
def path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    report.write(model, path, by=MARKUP, title=MARKUP, show=MARKUP)
    return path


@pytest.fixture(scope="module", params=[1400, 360])
def tab(request, browser, path):
    faults = []
    size = {"width": request.param, "height": 800}
    with browser.new_context(viewport=size, offline=True) as context:
        tab = context.new_page()
        tab.on("request", lambda request: faults.append(request.url))
        tab.on("pageerror", lambda error: faults.append(error.message))
        tab.on("console", lambda message: faults.append(message.text))
        tab.goto(path.as_uri())
        yield tab
    assert faults == [path.as_uri()]


def test_users_text_stays_text(tab):
    tab.fill("#search", "</script>")
    assert tab.title() == MARKUP
    for place in ["h1", "#overview", "#coefficients h2 + p", "#by h2", "#found h3", "#topics"]:
        assert MARKUP in tab.locator(place).text_content()
    assert tab.locator("img").count() == 0


def test_search_leads_to_the_words_topic(tab, model):
    for typed, word in [("STRAßE", "strasse"), ("__proto__", "__proto__"), ("مرح", "مرحبا")]:
        tab.fill("#search", typed)
        expect(tab.locator("#found h3")).to_have_text(f"{word} count 50")
    sizes = model.doc_lengths_ @ model.doc_topic_
    k = (sizes * model.topic_word_[:, model.vocabulary_.index(word)]).argmax()
    tab.locator("#found a").first.click()
    expect(tab.locator(f"#topic-{k} h3")).to_be_in_viewport()
    tab.fill("#search", "constructor")
    expect(tab.locator("#found")).to_contain_text("No word")


def test_search_takes_several_words_and_names_those_that_it_lacks(tab):
    tab.fill("#search", "Strasse, مرح zebra")
    cards = tab.locator("#found div")
    expect(cards.locator("h3")).to_contain_text(["Together", "strasse", "مرحبا"])
    expect(tab.locator("#found p").first).to_contain_text("starts with: zebra.")
    both, *each = (
        {
            item.locator("b").inner_text(): int(item.locator("small").inner_text()[:-1])
            for item in rows
        }
        for rows in (card.locator("li").all() for card in cards.all())
    )
    assert both and all(
        abs(share - sum(word.get(k, 0) for word in each) / 2) <= 0.5 for k, share in both.items()
    )


def test_right_to_left_text_runs_right_to_left(tab):
    expect(tab.locator("blockquote p", has_text=ARABIC).first).to_have_css("direction", "rtl")


@pytest.mark.parametrize("media", ["print", "screen"])
def test_all_topics_fit_the_width(tab, media):
    tab.emulate_media(media=media)
    expect(tab.locator("article:visible")).to_have_count(200)
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_all_the_numbers_fit_the_printed_page(tab):
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 670, "height": 800})  # A4, less the margins
    tab.evaluate("document.querySelector('details').open = true")
    expect(tab.locator("#by thead th:visible", has_text="Topic")).to_have_count(200)
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert tab.evaluate(
        "[...document.querySelectorAll('.scroll')].every(box => box.scrollWidth <= box.clientWidth)"
    )


@pytest.mark.parametrize("width", [1400, 360])
def test_effects_keep_users_text_as_text_and_fit_the_window(browser, tmp_path, width):
    tokens = [[MARKUP, "ship"] * 5, ["long" * 60, "ship"] * 5] * 20
    table = pd.DataFrame({MARKUP: [MARKUP, ARABIC] * 20, "year": range(1900, 1940)})
    settings = {"formula": f"`{MARKUP}` * year", "n_iter": 20, "random_state": 0}
    model = tmlib.LDA(2, **settings).fit(tmlib.Corpus.from_tokens(tokens, metadata=table))
    report.write(model, tmp_path / "report.html")
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True) as context:
        tab = context.new_page()
        tab.goto((tmp_path / "report.html").as_uri())
        for place in ".forest h3", ".key", "#topics", "#paragraph":
            assert MARKUP[:19] in tab.locator(place).text_content()
        assert tab.locator("img").count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth") == width
