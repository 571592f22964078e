"""The playground as a reader handles it."""

import io
import time
import tomllib

import pandas as pd


class PlaygroundTab:
    def __init__(self, tab, address, downloads):
        self.tab, self.page, self.address, self._downloads = tab, tab.page, address, downloads

    def open(self, query=""):
        self.page.goto(f"{self.address}?{query}")
        self.wait()

    def wait(self):
        self.page.wait_for_selector(".pg-stage[data-state=ready]", state="attached")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def box(self, name):
        return self.page.locator(f"input[type=text][name={name}]")

    def type(self, name, text, index=0):
        self.box(name).nth(index).select_text()
        self.page.keyboard.type(f"{text}\n")

    @property
    def messages(self):
        return self.page.locator(".pg-problem:not(:empty)").all_inner_texts()

    @property
    def notes(self):
        """What is said under the error's chart."""
        return self.page.locator(".pg-status")

    @property
    def clock(self):
        return self.page.locator(".pg-clock")

    def slider(self, name):
        return self.page.locator(f"input[type=range][name={name}]")

    def unfold(self):
        for summary in self.page.locator(".pg-form summary").all():
            summary.click()

    @property
    def cells(self):
        """The table of R, ⊥ and w."""
        rows = self.page.locator(".pg-table tr").all()[1:]
        texts = (row.locator("td").all_inner_texts() for row in rows)
        return [[float(text.replace("−", "-")) for text in row] for row in texts]

    def curve(self):
        return pd.read_csv(io.StringIO(self.download("curve"))).set_index("time")

    def experiment(self):
        return tomllib.loads(self.download("experiment"))

    def download(self, what):
        """The file's text. Firefox saves it without telling Playwright, so we watch the folder."""
        self.press(f"Download {what}")
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            self.page.wait_for_timeout(50)
            files = list(self._downloads.iterdir())
            if len(files) == 1 and files[0].suffix not in (".part", ".crdownload"):
                text = files[0].read_text(encoding="utf-8")
                if text.endswith("\n"):
                    files[0].unlink()
                    return text
        raise TimeoutError(f"No {what} was downloaded.")
