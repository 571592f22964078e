import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onlinelearn as ol
from onlinelearn._base.shipped_files import shipped
from onlinelearn.explore._check import CORRECT, _verdict


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ([15, 155], "Correct"),
        (np.array([[15.0, 155.0]]), "Correct"),
        ([18, 200], "Not yet. Q is symmetric"),
        ([20, 160], "Not yet. Q is symmetric"),
        ([0, 0], "Not yet. Q is symmetric"),
        ([15 + 0j, 155], "Correct"),
        (np.array([15 + 1j, 155]), "Not yet"),
        ([15, np.nan], "NaN"),
        (15, "should have shape (2,)"),
        ("many", "made of numbers"),
        ([15, ...], "Not answered"),
        (np.array([..., ...]), "Not answered"),
        (None, "`return`"),
        ([None, None], "`return`"),
        (np.array([None, None]), "`return`"),
    ],
)
def test_the_verdict_never_gives_the_answer(answer, verdict, capsys):
    ol.explore.check("committee/count", answer)
    said = capsys.readouterr().out
    assert verdict in said
    assert "155" not in said


@pytest.mark.parametrize("name", ["committee/nothing", "nothing/count", "count"])
def test_an_unknown_exercise_is_refused(name):
    with pytest.raises(ol.InputError, match="no exercise"):
        ol.explore.check(name, 1)


ENTRIES = {
    f"{file.stem}/{name}": entry
    for file in sorted((shipped("book") / "answers").glob("*.toml"))
    for name, entry in tomllib.loads(file.read_text("utf-8")).items()
}
ANSWERS = {name: np.array(entry["value"]) for name, entry in ENTRIES.items()}


@pytest.fixture
def said(capsys):
    def check(exercise, answer):
        ol.explore.check(exercise, answer)
        return capsys.readouterr().out

    return check


@pytest.mark.parametrize(
    ("mistake", "hint"),
    [
        (lambda rate: rate / 0.5, "η is missing"),
        (lambda rate: rate.round(3), "rounded"),
        (lambda rate: rate.round(2), "rounded"),
        (lambda rate: rate.round(1), "Sum I3"),
        (lambda rate: rate * np.pi, "same factor"),
        (lambda rate: -rate, "the sign −1"),
        (lambda rate: rate[::-1], "Sum I3"),
    ],
)
def test_the_hint_fits_the_mistake(mistake, hint, said):
    assert hint in said("committee/drift", mistake(ANSWERS["committee/drift"]))


@pytest.mark.parametrize("name", sorted(set(ANSWERS) - {"committee/count"}))
def test_a_rounded_answer_is_never_blamed_on_the_formula(name, said):
    value = ANSWERS[name]
    for digits in (2, 3, 4):
        significant = np.vectorize(lambda x, digits=digits: float(f"{x:.{digits}g}"))(value)
        decimals = value.round(digits - 1 - int(np.floor(np.log10(abs(value).max()))))
        for answer in (significant, decimals):
            verdict = said(name, answer)
            assert "rounded" in verdict or "Correct" in verdict


@pytest.mark.parametrize("name", ANSWERS)
def test_a_wrong_answer_is_not_called_right_or_rounded(name, said):
    assert "Correct" in said(name, ANSWERS[name])
    assert "sign" in said(name, -ANSWERS[name])
    for factor in (0, 0.5, 1.37, 2):
        verdict = said(name, factor * ANSWERS[name])
        assert verdict.startswith("✗")
        assert "rounded" not in verdict


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("real-data/exponent", -0.9),
        ("fluctuations/exponent", -0.4),
        ("fluctuations/exponent", -0.6),
        ("fluctuations/weights", 30),
        ("plateau/delay", 6400),
    ],
)
def test_a_near_miss_is_not_called_rounded(name, answer, said):
    assert said(name, answer) == f"✗ Not yet. {ENTRIES[name]['hint']}\n"


@pytest.mark.parametrize("name", ANSWERS)
def test_each_known_slip_gets_its_own_hint(name, said):
    assert "Correct" in said(name, ANSWERS[name])
    for slip in ENTRIES[name].get("slips", []):
        assert slip["hint"] in said(name, slip["factor"] * ANSWERS[name])


@pytest.mark.parametrize("name", ANSWERS)
@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_an_answer_is_called_right_or_rounded_only_if_it_is(name, seed):
    """One entry is moved, by a little or a lot, and then written with few or many digits."""
    entry, value, random = ENTRIES[name], ANSWERS[name].astype(float), np.random.default_rng(seed)
    for digits in range(1, 9):
        answer, at = value.copy(), random.integers(value.size)
        right = value.flat[at]
        moved = right * (1 + random.choice([-1, 1]) * 10 ** random.uniform(-4, 0.3))
        answer.flat[at] = written = float(f"{moved:.{digits}g}")
        verdict = _verdict(entry, answer)
        is_right = abs(written - right) <= entry.get("rtol", 1e-3) * abs(right) + entry.get(
            "atol", 0
        )
        either_way = right * (1 - 1e-12), right * (1 + 1e-12)  # a final 5 may go up or down
        roundings = {round(float(one), n) for one in either_way for n in range(-6, 16)}
        assert (verdict == CORRECT) == is_right, answer
        assert "rounded" not in verdict or written in roundings, answer
