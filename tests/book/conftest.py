"""The book's sources, its built site, and a browser that reads the site without the internet."""

import contextlib
import functools
import http.server
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tmlib import widgets

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(ROOT.glob("chapters/*.ipynb"))
SOURCES = NOTEBOOKS + sorted(ROOT.glob("chapters/*.md"))
CDN = b"https://cdn.jsdelivr.net/npm/"
# A window 1280 pixels wide leaves 1265 beside its scroll bar, which a headless browser lacks.
SCREENS = {"desktop": {"width": 1265, "height": 800}, "phone": {"width": 375, "height": 700}}
expect.set_options(timeout=30_000)  # milliseconds; only a failure waits so long


def unavailable(reason):
    """Skip on a reader's machine, but never in continuous integration."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(params=NOTEBOOKS, ids=lambda path: path.stem)
def notebook_path(request):
    return request.param


@pytest.fixture(params=SOURCES, ids=lambda path: path.stem)
def source_path(request):
    return request.param


@pytest.fixture(scope="session")
def site():
    folder = ROOT / "_build" / "html"
    if not (folder / "index.html").exists():
        unavailable("the book is not built: run `make site`")
    return folder


@pytest.fixture(scope="session")
def find_program():
    """Find the first of several programs that is on PATH."""
    return lambda *names: (
        next(filter(None, map(shutil.which, names)), None)
        or unavailable(f"install {' or '.join(names)}")
    )


@pytest.fixture(scope="module")
def browser(find_program):
    # The shell is Chromium without its own windows and menus, which cost more than our pages do.
    names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    program = os.environ.get("CHROMIUM") or find_program(*names)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def markup(request):
    """What a notebook displays for the test module's WIDGET."""
    shown = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(widgets, "display", shown.append)
        request.module.WIDGET()
    return shown[0].data


@pytest.fixture
def offline(browser):
    """A browser context with no network. Any error or request fails the test."""
    faults = []
    with browser.new_context(offline=True) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: faults.append(request.url))
        yield context
    assert not faults


@pytest.fixture(scope="module")
def npm(browser, find_program):
    """Find the folder of a package such as "mathjax@4.1.3". It is fetched on first use."""

    def npm(package):
        prefix = ROOT / "_build" / package
        folder = prefix / "node_modules" / package.rpartition("@")[0]
        if not folder.exists():
            draft = prefix.with_name(f"{prefix.name}.{os.getpid()}")
            command = [find_program("npm"), "install", "--no-audit", "--prefix", draft, package]
            subprocess.run(command, check=True)
            with contextlib.suppress(OSError):  # another test run has just installed it
                draft.rename(prefix)
        return folder

    return npm


@pytest.fixture(scope="module")
def mathjax(npm):
    """The folder of the MathJax that the site asks for. Its font is installed beside it."""
    return npm(re.search(r"mathjax@[\d.]+", (ROOT / "_config.yml").read_text(encoding="utf-8"))[0])


class SiteHandler(http.server.SimpleHTTPRequestHandler):
    """Serve the site, and stand in for its CDN. The browser is told to refuse any other host."""

    def do_GET(self):
        file = Path(self.translate_path(self.path))
        if package := re.fullmatch(r"/npm/(.+?)@[\d.]+/(.*)", self.path):
            self.server.cdn_open.wait()
            file = self.server.packages / package[1] / package[2]
        if not file.is_file():
            return self.send_error(204 if file.name == "favicon.ico" else 404)
        self.send_response(200)
        self.send_header("Content-Type", self.guess_type(file))
        self.send_header("Cache-Control", self.server.caching)
        policy = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
        self.send_header("Content-Security-Policy", policy)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(file.read_bytes().replace(CDN, f"{self.server.url}npm/".encode()))

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def site_server(site, mathjax):
    """The site on loopback. MathJax is held back while `cdn_open` is cleared."""
    handler = functools.partial(SiteHandler, directory=site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/"
        server.packages, server.caching = mathjax.parent, "max-age=3600"
        server.cdn_open = threading.Event()
        server.cdn_open.set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def context(browser, site_server):
    """One reader, with a mouse and a touch screen, whose tabs share a cache."""
    with browser.new_context(base_url=site_server.url, has_touch=True) as context:
        yield context


@pytest.fixture(scope="session")
def settled():
    """A script that ends when the page has typeset its formulas and stopped changing height."""
    return """(async () => {
        if (document.querySelector('script[src*=mathjax]')) await formulasReady;
        for (let height; height !== document.body.offsetHeight; ) {
            height = document.body.offsetHeight;
            for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
            await MathJax.whenReady?.(() => {});
            await document.fonts.ready;
        }
    })()"""


@pytest.fixture
def desktop(context):
    """A tab of a desktop's size. An error in its console fails the test."""
    errors = []

    def note_console(message):
        if message.type == "error":
            errors.append(f"{message.text} ({message.location['url']})")

    page = context.new_page()
    page.set_viewport_size(SCREENS["desktop"])
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("console", note_console)
    yield page
    page.close()
    # Jupyter Book declares this constant twice on every page, to no effect.
    errors = [error for error in errors if "THEBE_JS_URL" not in error]
    assert not errors, "\n".join(errors)


@pytest.fixture
def phone(desktop):
    desktop.set_viewport_size(SCREENS["phone"])
    return desktop


@pytest.fixture(params=SCREENS)
def page(request):
    """A tab of each size."""
    return request.getfixturevalue(request.param)
