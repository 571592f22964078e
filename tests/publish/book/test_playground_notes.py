"""The playground's axis reaches the end, and its networks follow the theory, or a note says why."""

import json
import re
from urllib.parse import urlencode

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.publish.book.tab import PATIENCE

pytestmark = pytest.mark.slow
UNSETTLED = "The axis ends before the error has settled."


@pytest.mark.parametrize(
    "query", ["T=0.2,0.2,0.2&asymmetry=0.001", "T=0.05,0.05,0.05", "model=rbf&T=0.05,0.05,0.05"]
)
def test_a_long_plateau_is_not_taken_for_the_end(query, playground):
    playground.open(query)
    errors = playground.curve().eps_g
    assert errors.iloc[-1] < 1e-5 * errors.iloc[0]
    expect(playground.notes).to_have_text("")


@pytest.mark.parametrize("query", ["noise=0.01", "K=2&M=4", "decay=0.004&asymmetry=1e-6"])
def test_an_axis_that_ends_with_no_note_leaves_nothing_to_see(query, playground):
    playground.open(query)
    expect(playground.notes).to_have_text("")
    last = playground.curve().eps_g.iloc[-1]
    playground.open(f"{query}&until=50000")
    assert playground.curve().eps_g.iloc[-1] == pytest.approx(last, rel=0.1)


@pytest.mark.parametrize(
    ("query", "note", "name", "value"),
    [
        ("model=rbf&N=24", f"{UNSETTLED} Lower N.", "N", "12"),
        ("until=100", f"{UNSETTLED} Set a later end under “Runs and time”.", "until", "1000"),
        ("model=rbf&eta=30&noise=1", "from the inputs. Lower the learning rate.", "eta", "1"),
        ("eta=6", "lengthening the vectors. Lower the learning rate.", "eta", "1"),
    ],
)
def test_a_notes_remedy_works_and_the_axis_fits_its_box(query, note, name, value, playground):
    playground.open(query)
    expect(playground.notes).to_contain_text(note)
    playground.unfold()
    end = playground.experiment()["solve"]["times"][-1]
    playground.type(name, value)
    playground.wait()
    expect(playground.notes).to_have_text("")
    playground.type("until", end)
    assert playground.messages == []


@pytest.mark.parametrize(
    ("query", "slow"),
    [("model=rbf&N=24&runs=50", True), ("N=2000&runs=50&until=100000", True), ("K=8&M=8", False)],
)
def test_play_shows_progress_at_the_heaviest_settings(query, slow, playground):
    page = playground.page
    page.goto(f"{playground.address}?{query}")
    playground.press("Play")
    expect(page.locator(".pg-source")).to_contain_text("first network", **PATIENCE)
    for _ in range(3):
        expect(playground.clock).not_to_have_text(playground.clock.inner_text(), **PATIENCE)
    if slow:
        expect(playground.notes).to_contain_text(re.compile(r"about \d+ \w+ to go"), **PATIENCE)


def test_networks_train_while_the_theory_is_still_being_solved(playground):
    playground.page.goto(f"{playground.address}?model=rbf&K=8&M=8&width=4&until=10000000")
    playground.press("Play")
    expect(playground.clock).to_have_text(re.compile(r"P = [\d,]{5,7}$"), **PATIENCE)
    expect(playground.page.locator(".pg-source")).to_contain_text("first network")
    expect(playground.notes).to_contain_text("Solving")


def test_the_chart_says_when_the_networks_leave_the_theory(playground):
    playground.open("asymmetry=1e-8&N=50&runs=1")
    playground.press("Play")
    expect(playground.notes).to_contain_text("The networks are ahead", **PATIENCE)
    playground.press("Reset")
    expect(playground.notes).to_have_text("")


# The page's own scripts, without the 12 s of a play. `restarts` are the theory's last errors if it
# sets out from each network's state at half time.
RUN = """(query) => {
    const solved = (task) => {
        for (const run = solve(task); ; ) {
            const { done, value } = run.next();
            if (done) return value;
        }
    };
    const { chosen, problems } = Settings.fromQuery(query);
    const task = Tasks.task(Settings.completed(chosen));
    const { rows: theory, ending } = solved(task);
    const [training, end] = [new Training(task), task.until];
    training.advance(end, end / 100);
    const networks = training.runs;
    const curve = (rows) => [rows.map((row) => row.time), rows.map((row) => row.error)];
    const cause = Notes.cause({ task, theory, ending, networks, end });
    const restart = (row) => solved({ ...task, start: row.state, until: end - row.time });
    const halfway = cause === "early" ? networks.map((rows) => rows[50]) : [];
    const restarts = halfway.map((row) => restart(row).rows.at(-1).error);
    const curves = { theory: curve(theory), networks: networks.map(curve) };
    return JSON.stringify({ problems, floor: task.floor, cause, restarts, ...curves });
}"""
SLIDERS = "eta", "K", "M", "asymmetry", "noise", "decay", "rho", "N", "width", "correlation"


def run(playground, query):
    made = json.loads(playground.page.evaluate(RUN, query))
    assert made["problems"] == [], query
    return made


def agrees(made):
    """Whether the networks end within a factor of 3 of the theory in its last half."""
    times, errors = np.array(made["theory"], float)
    ends = np.array(made["networks"], float)[:, 1, -20:].mean(axis=1)
    found = max(np.median(np.nan_to_num(ends, nan=np.inf)), made["floor"])
    predicted = np.maximum(errors[times >= times[-1] / 2], made["floor"])
    return predicted.min() / 3 < found < 3 * predicted.max()


def is_close(made):
    """Whether every network is within 50% of the theory at all times."""
    ratios = [
        np.array(errors, float) / np.interp(times, *made["theory"])
        for times, errors in made["networks"]
    ]
    return bool((abs(np.array(ratios) - 1) < 0.5).all())


def settings_over(fields, rng):
    """Both ends of each slider, and then mixtures of values from their whole ranges."""
    for name, field in fields.items():
        yield from ({name: field[end]} for end in ("min", "max") if field[end] != field["start"])
    for seed in range(12):
        mixture = {"seed": seed}
        for name in rng.choice(list(fields), 5, replace=False):
            field = fields[name]
            low, high, share = field.get("least", field["min"]), field["max"], rng.random()
            value = low * (high / low) ** share if field.get("log") else low + (high - low) * share
            mixture[str(name)] = round(value) if field.get("whole") else float(f"{value:.2g}")
        yield mixture


@pytest.mark.parametrize("model", ["scm", "rbf"])
def test_over_the_whole_ranges_the_networks_agree_or_have_a_note(model, playground):
    playground.open("until=1")
    field = "([name, model]) => Settings.field(name, model)"
    fields = {name: playground.page.evaluate(field, [name, model]) for name in SLIDERS}
    fields = {name: one for name, one in fields.items() if one.get("only", model) == model}
    unremarked = []
    for settings in settings_over(fields, np.random.default_rng(0)):
        K, M = settings.get("K", 3), settings.get("M", 3)
        N = max(settings.get("N", 40 if model == "scm" else 8), M + 1)
        # As far as a tenth of a second's work will take it.
        until = min(6e5 / N**2, 500) if model == "scm" else round(3e6 / (K * (K + M) + 9) ** 1.5)
        query = urlencode({"model": model, **settings, "N": N, "until": max(until, 1)})
        made = run(playground, query)
        diverged = made["theory"][0][-1] < until
        assert made["cause"] or diverged or agrees(made), query
        assert not (made["cause"] and is_close(made)), query
        unremarked.append(not made["cause"] and not diverged)
    assert np.mean(unremarked) > 0.5


@pytest.mark.parametrize(
    ("query", "cause", "remedy"),
    [
        ("eta=6&rho=2&N=4&until=100", "blown", "eta=0.2&until=1500"),
        ("model=rbf&eta=20&until=10000", "lost", "eta=2&until=100000"),
        ("model=rbf&K=1&rho=2&width=2.5&until=3000", "steps", "eta=0.5&until=24000"),
        ("eta=5&K=5&noise=0.6&rho=0.7&w=0.4,-0.2,1&N=50&until=100", "finite", "N=500"),
    ],
)
def test_the_remedy_for_a_disagreement_ends_it(query, cause, remedy, playground):
    playground.open("until=1")
    assert run(playground, query)["cause"] == cause
    settings = dict(pair.split("=") for pair in f"{query}&{remedy}".split("&"))
    mended = run(playground, urlencode(settings))
    assert mended["cause"] in (None, "early")  # Chance on a plateau is another matter.


@pytest.mark.parametrize("query", ["asymmetry=1e-8&N=100&until=500", "model=rbf&until=60000"])
def test_networks_that_are_ahead_follow_the_theory_from_where_chance_has_put_them(
    query, playground
):
    playground.open("until=1")
    made = run(playground, query)
    assert made["cause"] == "early"
    ends = np.array(made["networks"])[:, 1, -1]
    assert 0.5 < np.median(ends / made["restarts"]) < 2
