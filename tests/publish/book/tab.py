"""A browser tab with the network cut off."""

import contextlib

LAPTOP = {"width": 1280, "height": 720}
PHONE = {"width": 360, "height": 740}
PATIENCE = {"timeout": 120_000}

# Loops over a page's figures run in the page, where a step costs far less than a call from here.
UNTIL = f"""async (holds) => {{
    for (const deadline = Date.now() + {PATIENCE["timeout"]}; !holds(); ) {{
        if (Date.now() > deadline) throw new Error(`Waited in vain for ${{holds}}`);
        await new Promise((wake) => setTimeout(wake, 10));
    }}
}}"""
_READ_THROUGH = f"""async () => {{
    for (const box of document.querySelectorAll("article details")) box.open = true;
    for (const figure of document.querySelectorAll(".ol-figure[data-frames]")) {{
        figure.scrollIntoView({{ behavior: "instant" }});
        await ({UNTIL})(() => figure.dataset.shown);
    }}
}}"""


class Tab:
    """It may reach nothing but `home`, and notes all that goes wrong in it."""

    def __init__(self, browser, home="about:", **options):
        self.page, self._home = browser.new_page(**options), home
        self.page.set_default_timeout(**PATIENCE)
        self.outside, self.missing, self.errors = [], [], []
        self.page.route(lambda url: not url.startswith((self._home, "data:", "blob:")), self._block)
        self.page.on("pageerror", self._note)
        self.page.on("response", lambda got: got.status >= 400 and self.missing.append(got.url))

    def _note(self, error):
        if "Attribute ignored" not in str(error):  # Firefox, of MathJax's copy for screen readers
            self.errors.append(str(error))

    def _block(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def prepared(self, home, viewport=LAPTOP, color_scheme="light"):
        """This tab, set up for another test."""
        if self.page.viewport_size != viewport:
            self.page.set_viewport_size(viewport)
        self.page.emulate_media(media="null", color_scheme=color_scheme)
        self._home = home
        self.outside, self.missing, self.errors = [], [], []
        return self

    def open(self, address):
        """Load a page, open its boxes, and scroll to each figure until it is drawn."""
        self.page.goto(address)
        self.page.evaluate(_READ_THROUGH)
        return self.page

    def leave(self):
        from playwright.sync_api import Error

        if self.page.url != "about:blank":
            self.page.evaluate("localStorage.clear(), sessionStorage.clear()")
            # Leave, or a playground's networks would go on training. Firefox may report the one
            # navigation twice, and Playwright then calls the first interrupted.
            with contextlib.suppress(Error):
                self.page.goto("about:blank")
            self.page.wait_for_url("about:blank")

    @property
    def problems(self):
        return self.outside + self.missing + self.errors
