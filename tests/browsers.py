"""The system's browsers, and the playground as a page of its own, for tests and benchmarks."""

import shutil

import pytest

from onlinelearn._publish.site.waiting import playground_page

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
IN_EACH_BROWSER = pytest.mark.parametrize("browser", PROGRAMS, indirect=True)


def all_in_chromium(argument, values, *, in_firefox):
    """Marks a long test to run with all `values` in Chromium, and a sample of them in Firefox."""
    cases = [*(("chromium", one) for one in values), *(("firefox", one) for one in in_firefox)]
    return pytest.mark.parametrize(("browser", argument), cases, indirect=["browser"])


def launch(playwright, name, **options):
    """The browser, or None if it is not installed."""
    program = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if name == "firefox":
        options["channel"] = "moz-firefox"  # as Mozilla ships it, without Playwright's patches
        # After a download its panel would open, and keep the keyboard from all later tests.
        panel = {"browser.download.alwaysOpenPanel": False, "browser.download.panel.shown": True}
        options["firefox_user_prefs"] = panel
    return program and getattr(playwright, name).launch(executable_path=program, **options)


def bare_playground(folder):
    """The address of a playground on disk, which needs no build of the book."""
    (folder / "playground.html").write_text(playground_page(), encoding="utf-8")
    return (folder / "playground.html").as_uri()
