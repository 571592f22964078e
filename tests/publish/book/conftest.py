import os
from contextlib import ExitStack
from functools import cache

import pytest

from onlinelearn._publish.site.server import BookServer
from tests.browsers import bare_playground, launch
from tests.publish.book.playground_tab import PlaygroundTab
from tests.publish.book.tab import Tab


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def launched(downloads):
    """Gives a browser by its name. Each is started once, and stays open beside the other."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)  # its 5 s are too few on a busy machine
    with sync_playwright() as playwright, ExitStack() as closing:

        @cache
        def start(name):
            if (browser := launch(playwright, name, downloads_path=downloads)) is None:
                unavailable(f"There is no {name} on PATH.")
            closing.callback(browser.close)
            return browser

        yield start


@pytest.fixture
def browser(request, launched):
    """Chromium, or each browser in turn for a test that is marked with `IN_EACH_BROWSER`."""
    return launched(getattr(request, "param", "chromium"))


@pytest.fixture
def new_tab(browser):
    """Opens a tab in a profile of its own, for a test that leaves traces or needs options."""
    with ExitStack() as closing:

        def start(home, **options):
            tab = Tab(browser, home, **options)
            closing.callback(tab.page.context.close)
            return tab

        yield start


@pytest.fixture(scope="session")
def tab_of():
    """One tab for all of a browser's tests, since a new one costs more than most of them do."""
    return cache(Tab)


@pytest.fixture
def visit(browser, tab_of):
    """Lends that tab, blank and with no memory of the last page."""
    tab = tab_of(browser)
    yield tab.prepared
    tab.leave()


@pytest.fixture(scope="session")
def site_address(site):
    with BookServer(site) as server:
        yield server.address


@pytest.fixture(scope="session")
def playground_address(tmp_path_factory):
    return bare_playground(tmp_path_factory.mktemp("playground"))


@pytest.fixture
def playground(visit, playground_address, downloads):
    """The playground, opened from disk."""
    tab = visit("file:")
    yield PlaygroundTab(tab, playground_address, downloads)
    tab.leave()
    assert tab.problems == []
