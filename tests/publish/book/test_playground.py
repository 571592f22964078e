"""The playground's controls, presets and address, and its place in the site."""

import re
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browsers import IN_EACH_BROWSER
from tests.publish.book.playground_tab import PlaygroundTab
from tests.publish.book.tab import PATIENCE, PHONE

pytestmark = [pytest.mark.slow, IN_EACH_BROWSER]


def test_the_address_brings_back_every_setting(playground):
    playground.open("model=rbf&K=4&M=2&eta=5.3&until=200")
    made = playground.experiment()
    assert (made["model"]["kind"], made["solve"]["eta"]) == ("rbf", 5.3)
    assert np.shape(made["student"]["R"]) == (4, 2)
    playground.page.get_by_text("Teacher", exact=True).click()
    for typed in ("noise", " 1e-3 "), ("width", "2"), ("w", "−0.5", 1), ("correlation", ".3"):
        playground.type(*typed)
    made = playground.experiment()
    assert (made["teacher"]["w"], made["model"]["noise_variance"]) == ([1, -0.5], 0.001)
    playground.open(playground.page.evaluate("location.search")[1:])
    assert playground.experiment() == made


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("K=9", "whole number from 1 to 8"),
        ("K=2.5", "whole number"),
        ("eta=", "Give a number from"),
        ("eta=0,5", "no commas"),
        ("eta=0x1", "Give a number"),
        ("model=mlp", "Choose from scm, rbf"),
        ("preset=constructor", "Choose from plateau"),
        ("activation=relu", "Choose from erf"),
        ("width=2", "needs model=rbf"),
        ("w=1,2", "Give 3 numbers"),
        ("N=3", "more than M"),
        ("rate=1", "no setting “rate”. Did you mean eta?"),
        ("asymetry=0.1", "Did you mean asymmetry?"),
        ("nosie=0.1", "Did you mean noise?"),
        (f"K={quote('<b>x</b>')}", "“<b>x</b>”"),
    ],
)
def test_a_bad_value_in_the_address_gets_a_message_and_the_rest_counts(query, message, playground):
    playground.open(f"{query}&until=5")
    (shown,) = playground.messages
    assert message in shown
    assert playground.box("until").input_value() == "5"
    assert playground.box("K").input_value() == "3"


def test_other_peoples_keys_in_the_address_are_ignored(playground):
    keys = "utm_source=mail&utm_id=7&highlight=plateau&fbclid=Ab1&gad_source=1&ref=x&s=20&t=Zq9"
    playground.open(f"{keys}&until=5")
    assert playground.messages == []
    assert playground.box("until").input_value() == "5"


def test_a_bad_typed_value_stays_to_be_mended(playground):
    playground.open("until=5")
    playground.type("eta", "0,7")
    assert "no commas" in playground.messages[0]
    assert playground.box("eta").input_value() == "0,7"
    assert playground.experiment()["solve"]["eta"] == 0.5
    playground.type("eta", "0.5")
    assert playground.messages == []


def test_the_newest_setting_wins_over_heavy_work(playground):
    playground.open("K=2&until=100000&eta=0.02")
    playground.type("eta", "5")
    playground.type("M", "8")
    playground.type("K", "8")
    expect(playground.page.locator(".pg-stage")).to_have_attribute("data-state", "solving")
    playground.press("Too few units")
    assert np.shape(playground.experiment()["student"]["R"]) == (2, 4)
    assert np.shape(playground.cells) == (2, 6)


def test_every_slider_moves_by_keyboard(playground):
    playground.open("model=rbf&until=200&asymmetry=0.01")
    playground.page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = 1))")
    for slider in playground.page.locator(".pg-form input[type=range]").all():
        box = playground.box(slider.get_attribute("name"))
        before = float(box.input_value())
        slider.focus()
        for _ in range(5):
            playground.page.keyboard.press("ArrowRight")
        assert float(box.input_value()) > before, slider.get_attribute("name")
        if slider.get_attribute("max") == "1":
            assert float(slider.input_value()) < 1, "the keys jumped to the end"
    playground.wait()
    assert np.shape(playground.cells) == (8, 10)


def test_play_pause_step_scrub_and_reset(playground):
    playground.open("N=50&until=200")
    page, predicted = playground.page, playground.cells
    clock, source = page.locator(".pg-clock"), page.locator(".pg-source")
    playground.press("Reset")
    for time in (2, 4):
        playground.press("Step")
        expect(clock).to_have_text(f"α = {time}", **PATIENCE)
    expect(source).to_contain_text("first network")
    early = playground.cells

    playground.press("Play")
    expect(clock).not_to_have_text("α = 4", **PATIENCE)
    playground.press("Pause")
    paused = clock.inner_text()
    page.wait_for_timeout(300)
    assert clock.inner_text() == paused

    scrubber = page.get_by_role("slider", name="time", exact=True)
    scrubber.fill("8")
    assert playground.cells == early
    scrubber.fill("400")
    expect(source).to_contain_text("theory")
    assert playground.cells == predicted

    playground.press("Reset")
    expect(clock).to_have_text("α = 0")
    expect(page.locator(".pg-error .ol-legend")).to_have_text("theory")


def test_step_only_goes_forward(playground):
    playground.open("N=50&until=200")
    scrubber = playground.page.get_by_role("slider", name="time", exact=True)
    scrubber.fill("200")
    playground.press("Step")
    expect(playground.clock).to_have_text("α = 102")
    scrubber.fill("398")
    step = playground.page.get_by_role("button", name="Step")
    for _ in range(2):
        step.press("Space")
        expect(playground.clock).to_have_text("α = 200")
    expect(step).to_be_disabled()
    expect(step).to_be_focused()


def test_a_preset_shows_its_whole_run_and_its_story_only_while_that_holds(playground):
    playground.open("until=50")
    story = playground.page.locator(".pg-story")
    playground.press("Reset")
    playground.press("Pruning")
    playground.wait()
    assert playground.page.get_by_role("slider", name="time", exact=True).input_value() == "400"
    expect(story).to_contain_text("has a unit to spare")
    playground.type("K", "4")
    expect(story).to_have_text(re.compile("^With K = 4"))
    playground.type("M", "5")
    expect(story).to_have_text(re.compile("^Move a slider"))


def test_too_large_a_rate_draws_the_vectors_at_their_lengths(playground):
    playground.open("preset=rate")
    end = playground.curve().iloc[-1]
    lengths = np.sqrt([end[f"Q_{i}_{i}"] for i in range(3)])
    drawn = playground.page.locator(".pg-unit").evaluate_all(
        "units => units.map((unit) => Math.hypot(unit.getBBox().width, unit.getBBox().height))"
    )
    assert np.divide(drawn, max(drawn)) == pytest.approx(lengths / max(lengths), abs=0.03)
    assert min(lengths) < max(lengths) / 2


def test_a_run_that_blows_up_says_so(playground):
    playground.open("model=rbf&eta=200&width=8&N=4")
    expect(playground.page.locator(".pg-status")).to_contain_text("Lower the learning rate")
    playground.press("Play")
    expect(playground.page.locator(".pg-clock")).not_to_have_text("P = 0", **PATIENCE)


def test_a_run_that_throws_its_centres_away_ends_early_and_says_so(playground):
    playground.open("model=rbf&eta=50")
    expect(playground.page.locator(".pg-status")).to_contain_text("far from the inputs")
    assert playground.curve().index[-1] <= 10_000


def test_the_presets_tell_their_stories(playground):
    def after(preset):
        playground.press(preset)
        playground.wait()
        return np.array(playground.cells), playground.curve().eps_g

    playground.open()
    cells, error = after("The plateau")
    assert error.asof(100) > 0.8 * error.asof(20) and error.iloc[-1] < 1e-5
    assert sorted(cells[:, :3].argmax(1)) == [0, 1, 2]

    cells, error = after("Too large a rate")
    assert error.min() > 0.01 and cells[:, 3].max() > 1

    cells, signed = after("A signed teacher")
    assert sorted(np.sign(cells[:, -1])) == [-1, 1, 1]
    playground.page.get_by_text("Teacher", exact=True).click()
    playground.type("w", "1", 1)
    unsigned = playground.curve().eps_g
    assert signed.asof(8000) < 0.5 * signed.asof(3000)
    assert unsigned.asof(8000) > 0.8 * unsigned.asof(3000)

    cells, error = after("Pruning")
    assert sorted(abs(cells[:, :3]).max(1).round(1)) == [0, 1, 1]
    strengths = playground.page.locator(".pg-unit").evaluate_all(
        "units => units.map((unit) => Number(unit.getAttribute('opacity')))"
    )
    assert sorted(strength > 0.2 for strength in strengths) == [False, True, True]

    cells, error = after("Too few units")
    playground.type("K", "3")
    assert 0.001 < playground.curve().eps_g.iloc[-1] < 0.8 * error.iloc[-1]


def test_the_site_has_it_from_disk_on_a_phone(visit, site, downloads):
    tab = visit("file:", viewport=PHONE)
    playground = PlaygroundTab(tab, (site / "playground.html").as_uri(), downloads)
    playground.open("model=rbf&K=8&M=8&until=100")
    playground.box("width").evaluate("b => b.scrollIntoView({ behavior: 'instant', block: 'end' })")
    for part in (tab.page.locator(".pg-error"), playground.box("width")):
        expect(part).to_be_in_viewport(ratio=1)
    assert tab.page.evaluate("document.documentElement.scrollWidth - innerWidth") <= 0
    assert tab.problems == []


def test_the_books_links_to_it_are_understood(playground, site, parsed):
    pages = [site / "playground.html", *site.glob("chapters/*.html")]
    soups = (parsed(path.relative_to(site).as_posix()) for path in pages)
    links = [a["href"] for soup in soups for a in soup("a", href=re.compile(r"playground.html\?"))]
    assert sum("preset=" in link for link in links) >= 5
    for query in {urlsplit(link).query for link in links}:
        playground.open(query)
        assert playground.messages == [], query


def test_the_welcome_page_plays_by_itself_and_leads_on(visit, site_address):
    page = visit(site_address).open(site_address)
    expect(page.locator(".pg-source")).to_have_text("The units of the network", **PATIENCE)
    page.locator("input[type=text][name=eta]").select_text()
    page.keyboard.type("0.8\n")
    page.get_by_role("link", name="Open this in the playground").click()
    expect(page.locator(".pg-whole input[type=text][name=eta]")).to_have_value("0.8", **PATIENCE)


def test_the_welcome_pages_slider_always_trains_again(visit, site_address, downloads):
    playground = PlaygroundTab(visit(site_address), site_address, downloads)
    playground.open()
    page = playground.page
    for stop in "400", "100":  # as when the run has ended, and as when it is paused
        page.get_by_role("slider", name="time", exact=True).fill(stop)
        expect(page.locator(".pg-play")).to_have_text("Play")
        playground.slider("eta").press("ArrowRight")
        expect(page.locator(".pg-play")).to_have_text("Pause")
        expect(page.locator(".pg-source")).to_have_text("The units of the network", **PATIENCE)
    playground.slider("eta").press("Home")
    expect(playground.notes).to_have_text("The axis ends before the error has settled.", **PATIENCE)


def test_the_welcome_page_keeps_still_if_the_reader_prefers(new_tab, site_address):
    page = new_tab(site_address).page
    # Playwright cannot give Firefox the preference itself.
    page.add_init_script("""const asked = matchMedia;
        window.matchMedia = (query) => asked(query.includes("motion: reduce") ? "all" : query);
    """)
    page.goto(site_address)
    expect(page.locator(".pg-source")).to_contain_text("theory", **PATIENCE)
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
