"""An explorer in a real JupyterLab and Notebook, with a real kernel and no network."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

import onlinelearn as ol
from onlinelearn._publish.reading.source import code_cell, notebook
from tests.publish.book.lab import (
    choose,
    close_and_reopen,
    command,
    exported,
    open_notebook,
    serving,
    shown_images,
)
from tests.publish.book.tab import PATIENCE

pytestmark = pytest.mark.slow

# Chapter 3's explorer, which waits for the stop button while the file "hold" exists.
EXPLORER = """
import pathlib, time
import onlinelearn as ol

def solve(*arguments, **options):
    while pathlib.Path("hold").exists():
        pathlib.Path("holding").touch()
        time.sleep(0.05)
    return ol.solve(*arguments, **options)

ol.explore._committee.solve = solve
ol.explore.committee()
"""
# The error curve and the number of overlaps that are drawn, unless they are marked as out of date.
DRAWN = """() => {
    const charts = [...document.querySelectorAll(".ol-figure:not(.ol-stale) .ol-chart")];
    if (charts.length !== 2 || !charts[1].querySelector(".ol-marks path")) return null;
    const [error, overlaps] = charts.map((place) => place.chart.marks);
    const times = [...error[0].x], errors = [...error[0].y];
    return { times, errors, K: Math.sqrt(overlaps.filter((mark) => mark.x.length > 2).length) };
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def lab(folder):
    """A student's own server, for both JupyterLab and Notebook, with none of our options."""
    with serving(folder, "-m", "jupyterlab") as server:
        yield server


def open_explorer(new_tab, lab, folder, route, name):
    (folder / name).write_text(json.dumps(notebook([code_cell(EXPLORER)])), encoding="utf-8")
    tab = open_notebook(new_tab, lab, f"{route}/{name}")
    command(tab.page, "notebook:run-all-cells")
    return tab


def type_rate(page, eta):
    page.locator(".widget-readout").first.click(click_count=3)
    page.keyboard.type(f"{eta}\n")


def assert_drawn(page, eta, K):
    expect(page.locator(".widget-readout")).to_have_text([f"{eta:#.3g}", str(K)], **PATIENCE)
    drawn = page.wait_for_function(DRAWN).json_value()
    model = ol.SCM(ol.Teacher.isotropic(K))
    direct = ol.solve(model, model.random_student(K, seed=0), eta, times=drawn["times"])
    np.testing.assert_allclose(drawn["errors"], direct.eps_g[0], rtol=1e-6, atol=1e-12)
    assert drawn["K"] == K


def test_the_figure_is_that_of_the_controls_or_says_that_it_is_not(new_tab, lab, folder, downloads):
    tab = open_explorer(new_tab, lab, folder, "lab/tree", "lab.ipynb")
    page, units = tab.page, tab.page.locator(".noUi-handle").nth(1)
    assert_drawn(page, 0.5, 3)
    caption = page.get_by_text("The explorer at")
    expect(caption).to_be_hidden()
    expect(page.locator(".jp-OutputArea img")).to_be_hidden()

    for turn, eta in enumerate([1.5, 0.3, 0.75, 1.1] * 3):  # quick moves of both controls
        units.press("ArrowRight" if turn % 2 else "ArrowLeft")
        type_rate(page, eta)
        assert_drawn(page, eta, 3 if turn % 2 else 2)

    expect(caption).to_contain_text("η = 1.1, hidden units K = 3", **PATIENCE)
    close_and_reopen(page, "lab.ipynb")
    expect(page.get_by_text("Save, then reload the page")).to_be_visible(**PATIENCE)
    page.reload()
    assert_drawn(page, 1.1, 3)

    (folder / "hold").touch()
    units.press("ArrowLeft")
    expect(page.locator(".ol-notice progress")).to_be_visible(**PATIENCE)
    expect(page.locator(".ol-notice")).to_have_text("Computing…")
    while not (folder / "holding").exists():
        page.wait_for_timeout(50)
    choose(page, "Kernel", "Interrupt Kernel")
    expect(page.get_by_text("Stopped.")).to_be_visible(**PATIENCE)
    expect(page.get_by_text("Out of date: ")).to_be_visible()
    expect(page.locator(".ol-notice progress")).to_have_count(0)
    save = page.get_by_role("button", name="Save as NetCDF")
    save.click()
    expect(page.get_by_text("Nothing was saved")).to_be_visible(**PATIENCE)
    (folder / "hold").unlink()
    page.get_by_role("button", name="Compute again").click()
    assert_drawn(page, 1.1, 2)

    # The click overtakes the second move, which the browser holds back while the first is computed.
    (folder / "hold").touch()
    type_rate(page, 0.9)
    type_rate(page, 1.2)
    save.click()
    (folder / "hold").unlink()
    assert_drawn(page, 1.2, 2)
    assert not list(folder.glob("*.nc"))

    save.click()
    page.get_by_role("status").filter(has_text="committee-explorer-1.nc").wait_for()
    saved = ol.load(folder / "committee-explorer-1.nc")
    assert (saved.sizes["student"], saved.eta.item()) == (2, 1.2)
    assert [url for url in tab.outside if ".css" not in url] == []

    expect(caption).to_contain_text("η = 1.2, hidden units K = 2", **PATIENCE)
    reader = exported(page, new_tab, downloads)
    assert shown_images(reader) == 1
    assert reader.locator(".jp-OutputArea").inner_text().split("\n")[-1] == (
        "The explorer at learning rate η = 1.2, hidden units K = 2."
    )

    # With its kernel gone, the explorer says so, and the saved notebook still has a picture.
    choose(page, "Kernel", "Shut Down Kernel")
    page.get_by_role("button", name="No Kernel", exact=True).wait_for()
    units.press("ArrowRight")
    expect(page.get_by_text("Run this cell again.")).to_be_visible(**PATIENCE)
    command(page, "docmanager:save")
    page.reload()
    expect(page.get_by_text("The explorer at learning rate η = 1.2")).to_be_visible(**PATIENCE)
    expect(page.get_by_text("For its controls, run this cell.")).to_be_visible()
    assert shown_images(page) == 1


def test_it_works_in_notebook_7(new_tab, lab, folder):
    page = open_explorer(new_tab, lab, folder, "notebooks", "seven.ipynb").page
    assert_drawn(page, 0.5, 3)
    type_rate(page, 1.5)
    assert_drawn(page, 1.5, 3)
