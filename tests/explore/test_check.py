import numpy as np
import pytest

import onlinelearn as ol


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ([15, 155], "Correct"),
        (np.array([[15.0, 155.0]]), "Correct"),
        ([18, 200], "Not yet. Q is symmetric"),
        ([15, np.nan], "Not yet"),
        (15, "should have shape (2,)"),
        ("many", "made of numbers"),
        ([15, ...], "Not answered"),
        (None, "Not answered"),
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
