"""Figures in a real JupyterLab: run twice, reloaded, and exported."""

# ruff: noqa: F401, F811 (fixtures)

import json
import re

import nbformat
import pytest
from nbconvert import HTMLExporter, LatexExporter
from playwright.sync_api import expect

from onlinelearn._publish.reading.source import code_cell, markdown_cell, notebook
from tests.publish.book.lab import choose, command, exported, open_notebook, shown_images
from tests.publish.book.tab import PATIENCE
from tests.publish.book.test_jupyterlab import folder, lab

pytestmark = pytest.mark.slow

SLOW_RUN = """
import os
from concurrent.futures import ThreadPoolExecutor
import holoviews as hv
import onlinelearn as ol

os.environ["ONLINELEARN_PROGRESS"] = "1"
executor = ThreadPoolExecutor(1)
model = ol.SCM(ol.Teacher.isotropic(2))
ds = ol.solve(model, model.random_student(2, seed=0), [0.5, 1], until=100)
ol._base.progress.QUIET_SECONDS = 0
ol.simulate(ol.SCM(model.teacher, N=100), model.random_student(2, seed=0), 0.5, until=3e4);
"""
CELLS = [
    SLOW_RUN,
    'ol.plot.error(ds).opts(title="width σ_B², $$5 and $$6")',
    'display(ol.plot.overlaps(ds, "R"))',
    "hv.BoxWhisker([1, 2, 4])",
    "display(ds, ds.eps_g, ds.eps_g[:, :2].to_pandas())",
    "import time\nol.sweep(lambda x: time.sleep(x), {'x': [600, 601]}, executor=executor)",
]


def run_cell(page, place):
    page.evaluate("at => jupyterapp.shell.currentWidget.content.activeCellIndex = at", place)
    command(page, "notebook:run-cell")


def assert_live(page, count):
    expect(page.locator(".bk-Figure:visible")).to_have_count(count, **PATIENCE)
    expect(page.locator(".jp-OutputArea img:visible")).to_have_count(0)
    expect(page.locator(".xr-wrap:visible, .dataframe:visible")).to_have_count(3)


def test_figures_outlast_a_second_run_a_reload_and_an_export(new_tab, lab, folder, downloads):
    file = folder / "figures.ipynb"
    cells = [*map(code_cell, CELLS), markdown_cell(r"Jupyter's own MathJax: $\epsilon_g$")]
    file.write_text(json.dumps(notebook(cells)), encoding="utf-8")
    tab = open_notebook(new_tab, lab, f"lab/tree/{file.name}", height=3500)
    page, bar = tab.page, tab.page.get_by_text(re.compile(r"(simulate|sweep): .*gone"))
    choose(page, "Run", "Run All Cells")
    expect(bar).to_contain_text("sweep", **PATIENCE)
    choose(page, "Kernel", "Interrupt Kernel")
    expect(page.get_by_text("KeyboardInterrupt").first).to_be_visible(**PATIENCE)
    expect(bar).to_have_count(0)
    assert_live(page, 3)
    run_cell(page, 1)
    command(page, "docmanager:save")
    page.reload()
    assert_live(page, 3)
    expect(page.get_by_text("Error displaying widget")).to_have_count(0)
    assert [url for url in tab.outside if ".css" not in url] == []

    saved = nbformat.read(file, as_version=4)
    to_latex = LatexExporter(exclude_markdown=True)  # which would need pandoc on PATH
    assert len(to_latex.from_notebook_node(saved)[1]["outputs"]) == 3
    without_scripts = new_tab(lab["url"], java_script_enabled=False).page
    without_scripts.set_content(HTMLExporter().from_notebook_node(saved)[0])
    expect(without_scripts.locator("img:visible")).to_have_count(3)

    sanitised = exported(page, new_tab, downloads)
    assert shown_images(sanitised) == 3
    text = "\n".join(sanitised.locator(".jp-OutputArea").all_inner_texts())
    assert re.findall(r"</\w+>|<img|function ?\(|display: |\d gone", text) == []
    assert "<xarray.Dataset>" in text and "<xarray.DataArray 'eps_g'" in text
