"""The site as a reader meets it, in Chromium, at the widths of a desktop and of a phone."""

import re

from playwright.sync_api import expect

CHAPTER = "chapters/07-collapsed-gibbs.html"
REFERENCE = "article a[href$='#equation-eq-07-conditional']"
NOTE_STOPS = """() => {
    window.stops = [];
    addEventListener('focusin', ({target}) => {
        const {outlineStyle, outlineWidth} = getComputedStyle(target);
        const inHeader = target.matches('.bd-header-article *');
        stops.push({tag: target.tagName, inHeader, ring: `${outlineStyle} ${outlineWidth}`});
    });
}"""


def test_search_puts_the_chapter_first_and_typesets_its_quotations(page, settled):
    page.goto("chapters/index.html")
    page.locator(".search-button__button:visible").last.click()
    box = page.locator("input[type=search]:visible")
    expect(box).to_have_count(1)
    box.fill("Gibbs sampling")
    box.press("Enter")
    expect(page.locator(".search-summary")).to_contain_text("finished")
    results = page.locator("#search-results")
    expect(results.locator("li:not(:has(.context, span))")).to_have_count(0)
    page.evaluate(settled)
    assert results.locator("mjx-container").count() > 0 and "\\" not in results.inner_text()
    expect(results.locator(".context").first).to_contain_text("Gibbs sampl")
    results.locator("a").first.click()
    expect(page.locator("article h1")).to_contain_text("Collapsed Gibbs sampling")


def test_a_reference_shows_its_equation_to_the_mouse_the_keyboard_and_a_finger(phone, settled):
    phone.goto("chapters/13-supervised-lda.html")
    phone.evaluate(settled)
    link, preview = phone.locator(REFERENCE).first, phone.locator("#preview")
    last_words = preview.locator("mjx-math:visible mjx-mtext").last

    def check_preview():
        expect(last_words).to_contain_text("topic")
        expect(last_words).to_be_in_viewport(ratio=1)
        expect(preview).to_be_in_viewport(ratio=0.99)

    link.hover()
    check_preview()
    phone.mouse.move(0, 0)
    expect(preview).to_be_hidden()
    link.focus()
    phone.keyboard.press("Tab")
    phone.keyboard.press("Shift+Tab")
    check_preview()
    phone.keyboard.press("Escape")
    expect(preview).to_be_hidden()
    link.tap()
    check_preview()
    preview.get_by_role("link", name="Go to (7.6)").tap()
    expect(phone.locator(":target .eqno")).to_be_in_viewport()


def test_a_phone_enlarges_a_figure_and_closes_its_drawers_without_moving(phone, settled):
    phone.goto(CHAPTER)
    phone.evaluate(settled)
    picture = phone.locator("figure img").nth(1)
    picture.evaluate("picture => picture.scrollIntoView({block: 'center'})")
    before = picture.bounding_box()

    picture.tap()
    large = phone.get_by_role("dialog").locator("img")
    # At this size the book's smallest labels, of 9 points, are 15 pixels high.
    assert large.bounding_box()["width"] == picture.evaluate("picture => picture.naturalWidth")
    phone.get_by_role("button", name="Close").tap()
    expect(large).to_be_hidden()

    for side, beside_the_drawer in {"primary": 365, "secondary": 10}.items():
        # Playwright's own tap would scroll to the button first.
        button = phone.locator(f"button.{side}-toggle").bounding_box()
        phone.touchscreen.tap(button["x"] + 10, button["y"] + 10)
        drawer = phone.locator(f".bd-sidebar-{side}")
        expect(drawer).to_be_in_viewport(ratio=0.9)
        phone.touchscreen.tap(beside_the_drawer, 400)
        expect(drawer).not_to_be_in_viewport()
        assert picture.bounding_box() == before
        assert phone.locator(".tooltip").count() == 0

    caption, text = (phone.locator(part).first for part in ["figcaption p", "section > p"])
    for name in ["color", "font-weight"]:
        expect(caption).to_have_css(name, text.evaluate(f"p => getComputedStyle(p)['{name}']"))


def test_the_keyboard_shows_its_focus_and_passes_over_formulas(desktop, settled):
    desktop.goto(CHAPTER)
    desktop.evaluate(settled)
    desktop.evaluate(NOTE_STOPS)
    desktop.locator("button.primary-toggle").press("Shift+Tab")
    while not desktop.evaluate("document.activeElement.matches('iframe') || stops.length > 99"):
        desktop.keyboard.press("Tab")
    stops = desktop.evaluate("stops")
    assert len(stops) <= 99 and {stop["tag"] for stop in stops} <= {"A", "BUTTON", "SUMMARY"}
    assert {stop["ring"] for stop in stops if stop["inHeader"]} == {"solid 3px"}
    # A screen reader still has each formula, as MathML.
    assert desktop.locator("article span.math:not(:has(math))").count() == 0


def test_front_page_has_a_picture_and_a_map_of_every_chapter(page, site):
    page.goto("chapters/index.html")
    expect(page.locator("article img")).to_be_in_viewport(ratio=0.5)
    links = page.locator("#map-of-the-chapters li a:visible")
    addresses = "links => links.map(link => link.getAttribute('href'))"
    shown = links.evaluate_all(addresses)
    links.filter(has_text="API reference").click()  # which leads on to its own pages
    page.wait_for_url(re.compile("api.html"))
    shown += page.locator("article a[href^=api-]:visible").evaluate_all(addresses)
    assert {path.name for path in site.glob("chapters/*.html")} - set(shown) == {"index.html"}


def test_sidebar_opens_closes_and_leads_to_a_page(page):
    page.goto("index.html")
    page.wait_for_url(re.compile("chapters/index.html"))
    link = page.locator("nav.bd-links").get_by_role("link", name="Notation")
    button = page.locator("button.primary-toggle")
    # The sidebar starts open on a desktop and closed on a phone.
    if page.viewport_size["width"] > 1000:
        link.scroll_into_view_if_needed()
        expect(link).to_be_in_viewport()
        button.click()
    expect(link).not_to_be_in_viewport()
    button.click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("Notation")


def test_solution_is_hidden_until_asked_for(page, site):
    page.goto(f"chapters/{min(site.glob('chapters/[0-9]*.html')).name}")
    solution = page.locator(".solution").first
    expect(solution.locator("section")).to_be_hidden()
    solution.locator(".admonition-title").click()
    expect(solution.locator("section")).to_be_visible()
