import tomllib

import numpy as np
import pytest

import onlinelearn as ol
from onlinelearn._base.shipped_files import shipped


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


ANSWERS = {
    f"{file.stem}/{name}": np.array(entry["value"])
    for file in sorted((shipped("book") / "answers").glob("*.toml"))
    for name, entry in tomllib.loads(file.read_text("utf-8")).items()
}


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
        (lambda rate: rate.round(1), "rounded"),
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
