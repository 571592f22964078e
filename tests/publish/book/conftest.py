import os
import threading
from pathlib import Path

import pytest

from onlinelearn import _publish
from onlinelearn._publish.site.server import loopback_server
from tests.browsers import bare_playground, launch
from tests.publish.book.playground_tab import PlaygroundTab


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def browser(request, playwright, downloads):
    """Chromium, or each browser in turn for a test that is marked with `IN_EACH_BROWSER`."""
    name = getattr(request, "param", "chromium")
    if (started := launch(playwright, name, downloads_path=downloads)) is None:
        unavailable(f"There is no {name} on PATH.")
    yield started
    started.close()


class Visit:
    """A browser tab that may reach nothing but `home`, and notes all that goes wrong in it."""

    def __init__(self, browser, home, **options):
        self.page = browser.new_page(**options)
        self.page.set_default_timeout(120_000)
        self.outside, self.missing, self.errors = [], [], []
        self.page.route(lambda url: not url.startswith((home, "data:", "blob:")), self._block)
        self.page.on("pageerror", self._note)
        self.page.on("response", lambda got: got.status >= 400 and self.missing.append(got.url))

    def _note(self, error):
        if "Attribute ignored" not in str(error):  # Firefox, of MathJax's copy for screen readers
            self.errors.append(str(error))

    def _block(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def open(self, address):
        self.page.goto(address)
        self.page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = 1)")
        for figure in self.page.locator(".ol-figure[data-frames]").all():
            figure.evaluate("figure => figure.scrollIntoView({ behavior: 'instant' })")
            self.page.wait_for_function("f => f.dataset.shown", arg=figure.element_handle())
        return self.page

    @property
    def problems(self):
        return self.outside + self.missing + self.errors


@pytest.fixture
def visit(browser):
    visits = []

    def start(home, **options):
        visits.append(Visit(browser, home, **options))
        return visits[-1]

    yield start
    for one in visits:
        one.page.context.close()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The built book: the one that ONLINELEARN_TEST_SITE names, or else a new one."""
    if built := os.environ.get("ONLINELEARN_TEST_SITE"):
        assert Path(built, "index.html").is_file(), f"{built} holds no built book"
        return Path(built).resolve()
    return _publish.build(tmp_path_factory.mktemp("book") / "mön site").parent


@pytest.fixture(scope="session")
def site_address(site):
    with loopback_server(site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="session")
def shared_playground(browser, downloads, tmp_path_factory):
    """One tab for all of a browser's tests, since a new one costs more than most of them do."""
    address = bare_playground(tmp_path_factory.mktemp("playground"))
    return PlaygroundTab(Visit(browser, "file:"), address, downloads)


@pytest.fixture
def playground(shared_playground):
    """A tab for the playground, opened from disk. The page keeps nothing between visits."""
    tab = shared_playground.tab
    known = len(tab.problems)
    yield shared_playground
    tab.page.goto("about:blank")  # or its networks would go on training
    assert len(tab.problems) == known, tab.problems
