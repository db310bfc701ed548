"""The built pages: nothing is left out, misnumbered or linked to in vain."""

import functools
import pkgutil
import re
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup

import tmlib
import tmlib.reference


@functools.cache
def parse(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@functools.cache
def attributes(path):
    """Each tag's attributes, without the tree, which is slow to build for highlighted source."""
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda name, pairs: found.append(dict(pairs))
    parser.feed(path.read_text(encoding="utf-8"))
    return [tag for tag in found if tag.keys() & {"id", "href", "src"}]


@functools.cache
def anchors(path):
    return {tag["id"] for tag in attributes(path) if "id" in tag}


def built(site, source_path):
    return parse(site / "chapters" / f"{source_path.stem}.html")


def test_page_is_in_the_table_of_contents(site, source_path):
    links = parse(site / "search.html").select("nav.bd-links a")
    assert f"chapters/{source_path.stem}.html" in [link["href"] for link in links]


def test_no_link_anchor_or_image_is_broken(site):
    pages = [*site.glob("*.html"), *site.glob("chapters/*.html"), *site.glob("_modules/**/*.html")]
    broken = []
    for page in pages:
        for address in {tag.get("href") or tag.get("src") or "" for tag in attributes(page)}:
            url = urlsplit(address)
            if url.scheme:
                continue
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            if not target.is_file() or (
                url.fragment and unquote(url.fragment) not in anchors(target)
            ):
                broken.append(f"{page.name}: {url.geturl()}")
    assert broken == []


def test_no_markup_is_left_unread(site, source_path):
    article = built(site, source_path).select_one("article")
    assert not article.select(".problematic, .system-message")
    for text in article.find_all(string=re.compile(r"\$\$|:::|\{(eq|ref|numref)\}|\(eq-|\\[a-z]+")):
        assert text.parent.css.closest("pre, code, .math, .sig"), text


def test_numbers_follow_the_file_name(site, notebook_path):
    article = built(site, notebook_path).select_one("article")
    chapter = int(notebook_path.name[:2])
    assert article.select_one("h1 .section-number").text.strip() == f"{chapter}."
    for kind in [
        "h2 .section-number",
        ".eqno",
        "figure .caption-number",
        ".exercise .caption-number",
    ]:
        labels = [tag.text for tag in article.select(kind)]
        numbers = [re.search(r"\d+\.\d+", label)[0] for label in labels]
        assert numbers == [f"{chapter}.{n + 1}" for n in range(len(labels))], kind


def test_chapter_offers_its_notebook(site, notebook_path):
    link = built(site, notebook_path).select_one("a.btn-download-source-button")
    assert (site / "chapters" / link["href"]).read_bytes() == notebook_path.read_bytes()


def api_anchors(site):
    return set().union(*map(anchors, site.glob("chapters/api-*.html")))


def test_api_pages_cover_the_public_names(site):
    ids = api_anchors(site)
    assert set(tmlib.__all__) - {"__version__"} <= {name.rpartition(".")[2] for name in ids}


def test_api_pages_cover_the_public_modules(site):
    # The models appear under their own names, and the rest is not for users to call.
    internal = {
        "__main__",
        "checks",
        "cli",
        "arrays",
        "defaults",
        "design",
        "families",
        "fold_in",
        "formulas",
        "guide",
        "kernels",
        "models",
        "poisson",
        "regression",
        "storage",
    }
    modules = {module.name for module in pkgutil.iter_modules(tmlib.__path__)} - internal
    modules |= {f"reference.{m.name}" for m in pkgutil.iter_modules(tmlib.reference.__path__)}
    ids = api_anchors(site)
    assert {name for name in modules if f"module-tmlib.{name}" not in ids} == set()


def described(site, page, name):
    return parse(site / "chapters" / f"{page}.html").find(id=name).find_next_sibling("dd")


def linked(tag):
    return {link.text: link["href"] for link in tag.select("a[href]")}


def test_a_model_lists_and_describes_the_methods_that_it_inherits(site):
    links = linked(described(site, "api-supervised", "tmlib.SLDA").find(class_="methods"))
    for name in "fit", "predict", "resume", "save", "top_words":
        assert links[name] == f"#tmlib.SLDA.{name}"
    assert not [name for name in api_anchors(site) if name.endswith("_request")]


def test_types_and_names_are_links_but_parameters_are_not(site):
    links = linked(described(site, "api-statistics", "tmlib.evaluate.document_completion"))
    assert links["HeldOut"] == "#tmlib.evaluate.HeldOut"
    assert links["split_documents"] == "#tmlib.evaluate.split_documents"
    assert links["tmlib.LDA"] == "api-lda.html#tmlib.LDA"
    assert links["Corpus"].startswith("api-corpora.html#")
    assert links["Generator"].startswith("https://numpy.org/")
    # This function has a parameter called `reference`, and tmlib has a module.
    assert "reference" not in linked(
        described(site, "api-statistics", "tmlib.diagnostics.align_topics")
    )
    assert "LDA" in linked(
        parse(site / "chapters" / "api.html").select_one("td code").parent.parent
    )
