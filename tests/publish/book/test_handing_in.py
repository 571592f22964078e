"""A student's way through a chapter, in the JupyterLab that `onlinelearn notebooks` opens."""

import base64
import json
import re

import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

import onlinelearn as ol
from onlinelearn._publish.notebooks.sanitiser import clean_html
from onlinelearn.plot._pictures import picture
from tests.publish.book.lab import (
    choose,
    close_and_reopen,
    exported,
    open_notebook,
    serving,
    shown_images,
)
from tests.publish.book.tab import PATIENCE

NAME = "01-one-example.ipynb"
# JupyterLab draws only the cells near the screen, and scrolls by itself after a run.
SCROLLED_TO_EXPLORER = """() => {
    const notebook = jupyterapp.shell.currentWidget.content;
    const isExplorer = (cell) => cell.model.sharedModel.source.includes("one_example()");
    const top = notebook.node.querySelector(".widget-readout")?.getBoundingClientRect().top;
    if (top > 0 && top < innerHeight) return true;
    notebook.scrollToItem(notebook.widgets.findIndex(isExplorer), "start");
}"""


def set_rate(page, eta):
    readout = page.locator(".widget-slider", has_text="η").locator(".widget-readout")
    page.wait_for_function(SCROLLED_TO_EXPLORER, polling=300)
    readout.click(click_count=3)
    page.keyboard.type(f"{eta}\n")
    expect(page.get_by_text(re.compile(f"The explorer at .*η = {eta}"))).to_be_attached(**PATIENCE)
    expect(page.locator(".ol-figure:not(.ol-stale)")).to_be_visible()


@pytest.mark.slow
def test_a_student_reopens_a_chapter_and_hands_it_in(new_tab, tmp_path, downloads):
    with serving(tmp_path, "-m", "onlinelearn", "notebooks", ".", "--open") as lab:
        page = open_notebook(new_tab, lab, f"lab/tree/{NAME}").page
        drawing = page.locator(".jp-MarkdownCell img")
        expect(drawing).to_be_visible(**PATIENCE)
        choose(page, "Run", "Run All Cells")
        page.wait_for_function(
            """() => [...jupyterapp.shell.currentWidget.content.model.cells]
                .every((cell) => cell.type != "code" || cell.executionCount)"""
        )
        set_rate(page, 0.6)
        close_and_reopen(page, NAME)
        set_rate(page, 0.7)
        reader = exported(page, new_tab, downloads)

    text = reader.locator("body").inner_text()
    cells = json.loads((tmp_path / NAME).read_text(encoding="utf-8"))["cells"]
    captions = [c for c in cells if re.search(r"^\*\*Fig\. ", "".join(c["source"]), re.M)]
    assert shown_images(reader) == len(captions) > 3
    assert re.findall(r"</?(?:p|h\d|img|div|script|style)\b|function ?\(|display: ", text) == []
    expect(reader.get_by_role("heading", name="Handing in your work")).to_be_visible()
    mine = ol.explore.one_example(eta=0.7)
    assert f"The explorer at {mine._setting_text}." in text
    png = base64.b64encode(picture(mine.figure, "png")).decode()
    assert png in reader.content()

    # Another JupyterLab's sanitiser garbles the Markdown, and leaves out its drawing.
    reader.set_content(HTMLExporter(sanitize_html=True).from_filename(tmp_path / NAME)[0])
    assert shown_images(reader) == len(captions) - 1
    assert re.findall(r"<(?:img|script|style)\b|base64", reader.locator("body").inner_text()) == []


def test_our_sanitiser_keeps_the_text_and_drops_what_runs():
    page = '<h1 id="a">A</h1><p class="b">B<img src="data:image/png;base64,AAAA"></p>'
    assert clean_html(f"<style>p {{}}</style>{page}<script>run()</script>") == page
    assert "run" not in clean_html('<a href="javascript:run()" onclick="run()">A</a>')
