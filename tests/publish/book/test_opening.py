"""What the browser shows while `onlinelearn book` builds, and when it has ended."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

import onlinelearn as ol
from onlinelearn._base.progress import Progress
from onlinelearn._publish.reading.source import BookError
from onlinelearn._publish.site import server

pytestmark = pytest.mark.slow


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Serves in a thread, around a build that takes its orders from a queue: a share, or an end."""
    folder, ctrl_c = tmp_path / "sité", threading.Event()
    orders, opened = queue.Queue(), queue.Queue()

    def build():
        with Progress("Running 4 pages", shown=False) as progress:
            while isinstance(order := orders.get(), float):
                progress.show(order)
        if order:
            raise order
        folder.mkdir()
        (folder / "index.html").write_text("<h1>Welcome</h1>", encoding="utf-8")

    def sleep(_seconds):
        ctrl_c.wait()
        raise KeyboardInterrupt

    def stop():
        orders.put(None), ctrl_c.set()
        with suppress(KeyboardInterrupt):
            return serving.result()

    monkeypatch.setattr(server, "time", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(server.webbrowser, "open", opened.put)
    with ThreadPoolExecutor() as pool:
        serving = pool.submit(server.serve, folder, build)
        try:
            yield SimpleNamespace(address=opened.get(timeout=120), order=orders.put, stop=stop)
        finally:
            stop()
    assert opened.empty(), "the browser is opened once"


@pytest.fixture
def page(command, visit):
    assert command.address.startswith("http://127.0.0.1:")
    tab = visit(command.address.removesuffix("index.html"))
    tab.page.goto(command.address)
    expect(tab.page.get_by_role("heading", name="The book is being built")).to_be_in_viewport()
    yield tab.page
    assert tab.problems == []


def play(page):
    """Move a slider and press Play, and wait until the networks are training."""
    page.get_by_role("slider").first.press("ArrowRight")
    start = page.locator(".pg-clock").inner_text()
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator(".pg-clock")).not_to_have_text(start)


def test_the_progress_is_beside_the_playground_and_then_the_book_appears(command, page):
    command.order(0.25)
    expect(page.get_by_text("Running 4 pages: 25%")).to_be_in_viewport()
    expect(page.locator(".ol-marks").first).to_be_in_viewport()
    command.order(None)
    expect(page.get_by_role("heading", name="Welcome")).to_be_visible()
    assert command.stop() is True


def test_a_reader_who_is_playing_is_offered_the_book(command, page):
    play(page)
    command.order(None)
    page.get_by_role("link", name="Open the book").click()
    expect(page.get_by_role("heading", name="Welcome")).to_be_visible()


def test_a_failed_page_is_named_as_text_and_the_playground_stays(command, page, capsys):
    message = "chapters/04-plateau.md, line 7: the cell failed in <module> <b>η</b>"
    command.order(BookError(message))
    expect(page.get_by_text(message)).to_be_in_viewport()
    page.reload()
    expect(page.get_by_role("heading", name="could not be built")).to_be_visible()
    play(page)
    assert command.stop() is False
    assert f"Error: {message}" in capsys.readouterr().err


def test_the_page_says_that_the_build_was_stopped_and_still_plays(command, page):
    command.order(KeyboardInterrupt())
    expect(page.get_by_role("heading", name="has stopped")).to_be_visible()
    play(page)


def test_a_refusal_before_the_build_opens_no_browser(tmp_path, monkeypatch):
    def build():
        raise ol.InputError("Choose another output folder.")

    monkeypatch.setattr(server.webbrowser, "open", pytest.fail)
    with pytest.raises(ol.InputError, match="another output"):
        server.serve(tmp_path, build)
