"""The playground within a page: on small screens, in the dark, by keyboard and after Back."""

import re

import pytest
from playwright.sync_api import expect

from tests.publish.book.playground_tab import PlaygroundTab
from tests.publish.book.tab import PATIENCE

pytestmark = pytest.mark.slow
SCREENS = {
    "site": [(320, 568), (740, 360), (1280, 600)],
    "bare": [(360, 640), (800, 720)],
    "welcome": [(320, 568), (390, 800), (568, 320)],
}


@pytest.fixture(params=SCREENS)
def opened(request, visit, playground_address, downloads):
    """Opens the playground in one of its three places."""
    address = playground_address
    if request.param != "bare":
        name = "index.html" if request.param == "welcome" else "playground.html"
        address = (request.getfixturevalue("site") / name).as_uri()

    def start(query, scheme="light"):
        playground = PlaygroundTab(visit("file:", color_scheme=scheme), address, downloads)
        playground.open(query)
        playground.page.evaluate(
            "(name) => (document.documentElement.dataset.theme = name)", scheme
        )
        playground.press("Reset")
        playground.unfold()
        return playground

    return start


FOCUS = """() => {
    const onTop = (node) => {
        const { left, width, top, bottom } = node.getBoundingClientRect();
        const shows = (y) => node.contains(document.elementFromPoint(left + width / 2, y));
        return shows(top + 3) && shows(bottom - 3);
    };
    const node = document.activeElement;
    const isClear = onTop(node) && getComputedStyle(node).outlineStyle !== "none";
    const hasChart = node.type !== "range" || onTop(document.querySelector(".pg-error"));
    return { index: controls.indexOf(node), isClear, hasChart };
}"""
CONTROLS = """() => {
    const kinds = "a, button, input, select, summary";
    window.controls = [...document.querySelectorAll(`.playground :is(${kinds})`)];
    controls[0].focus();
    return controls.length;
}"""


def test_every_control_is_reached_in_the_clear_beside_the_chart(opened, request):
    page = opened("model=rbf&M=1&until=100").page
    for width, height in SCREENS[request.node.callspec.params["opened"]]:
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function("!document.getAnimations().length")  # The contents slide away.
        count = page.evaluate(CONTROLS)
        there = [("Tab", index) for index in range(1, count)]
        back = [("Shift+Tab", index) for index in reversed(range(count - 1))]
        for key, index in there + back:
            page.keyboard.press(key)
            wanted = {"index": index, "isClear": True, "hasChart": True}
            assert page.evaluate(FOCUS) == wanted, (width, key)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator(".pg-player input").bounding_box()["width"] > 100


@pytest.mark.parametrize("query", ["w=-1,-1,1", "K=8&M=8&w=-1,-1,-1,-1,1,1,1,1"])
def test_the_table_fits_a_phone_and_keeps_still_as_signs_appear(query, playground):
    playground.page.set_viewport_size({"width": 320, "height": 568})
    playground.open(f"{query}&until=20")
    measure = """(cells) => cells.map((cell) => {
        const text = new Range();
        text.selectNodeContents(cell);
        return [cell.offsetLeft, cell.offsetWidth, cell.offsetHeight, text.getClientRects().length];
    })"""
    cells = playground.page.locator(".pg-table td")
    assert min(map(min, playground.cells)) < 0
    signed = cells.evaluate_all(measure)
    playground.press("Reset")
    assert min(map(min, playground.cells)) >= 0
    assert cells.evaluate_all(measure) == signed


# The lowest contrast of any text with what lies behind it, and that text.
CONTRAST = """() => {
    const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
    const luminance = (colors) => {
        for (const color of colors) Object.assign(pen, { fillStyle: color }).fillRect(0, 0, 1, 1);
        const linear = (x) => (x < 0.04045 ? x / 12.92 : ((x + 0.055) / 1.055) ** 2.4);
        const [r, g, b] = Array.from(pen.getImageData(0, 0, 1, 1).data, (x) => linear(x / 255));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const probe = document.body.appendChild(document.createElement("div"));
    probe.style.color = "Canvas";
    const style = (node) => getComputedStyle(node);
    const behind = (node) =>
        node ? [...behind(node.parentElement), style(node).backgroundColor] : [style(probe).color];
    const hasText = (node) => node.value || [...node.childNodes].some(({ data }) => data?.trim());
    const all = document.querySelectorAll(".playground :not(option, [type=range])");
    const ratios = [...all].filter(hasText).map((node) => {
        const pair = [behind(node), [...behind(node), style(node).color]].map(luminance);
        return [Math.max(...pair) / Math.min(...pair), node.textContent];
    });
    return ratios.sort((a, b) => a[0] - b[0])[0];
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(scheme, opened):
    playground = opened("w=1,-1,1&rho=1&K=9&until=400", scheme)
    playground.page.get_by_role("slider", name="time", exact=True).fill("400")
    ratio, text = playground.page.evaluate(CONTRAST)
    assert ratio >= 4.5, text


@pytest.mark.parametrize("link", ["#what-you-see", "reference/changelog.html"])
def test_after_back_the_page_shows_what_the_address_says(link, visit, site_address, downloads):
    playground = PlaygroundTab(visit(site_address), f"{site_address}playground.html", downloads)
    page = playground.page
    playground.open("until=5")
    playground.type("eta", "0.7")
    page.evaluate("(href) => Object.assign(document.createElement('a'), { href }).click()", link)
    page.wait_for_url(f"**{link}")
    if link.startswith("#"):
        playground.press("A signed teacher")
    page.evaluate("history.back()")
    expect(page).to_have_url(re.compile(r"\?eta=0.7&until=5$"), **PATIENCE)
    expect(page.locator(".pg-whole [type=text][name=eta]")).to_have_value("0.7", **PATIENCE)
    expect(page.get_by_role("combobox", name="model")).to_have_value("scm")
