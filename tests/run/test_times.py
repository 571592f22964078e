"""Times are the numbers that a user would type."""

from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onlinelearn as ol
from onlinelearn._experiments.toml import Experiment
from tests.scenarios import GRADED, RBF_START

MODEL = ol.SCM(GRADED, N=20)


@given(st.decimals(0, 1000, places=2), st.decimals("0.001", 3000, places=3))
def test_even_times_can_be_selected_by_their_decimals(start, span):
    ds = ol.solve(MODEL, RBF_START, 0, start=float(start), until=float(start + span))
    assert ds.time.values.tolist() == [float(start + span * i / Decimal(500)) for i in range(501)]


def test_times_that_the_user_gave_stay_as_given():
    times = np.linspace(0, 100, 501)
    assert ol.solve(MODEL, RBF_START, 0.5, times=times).time.values.tolist() == times.tolist()
    ds = ol.solve(MODEL, RBF_START, 0.5, start=0.1 + 0.2, until=np.pi)
    assert ds.time.values[[0, -1]].tolist() == [0.1 + 0.2, np.pi]


@pytest.mark.parametrize("run", [ol.solve, ol.simulate])
@pytest.mark.parametrize(("start", "first"), [(0.1 + 0.2, 0.3), (0.3, 0.1 + 0.2)])
def test_a_start_that_differs_by_round_off_is_the_first_time(run, start, first):
    ds = run(MODEL, RBF_START, 0.5, start=start, times=[first, 1])
    np.testing.assert_allclose(ds.Q.sel(time=first).squeeze(), RBF_START.Q, atol=1e-14)


def test_an_experiment_selects_a_time_that_was_saved_with_round_off(tmp_path):
    first = ol.solve(MODEL, RBF_START, 0.5, times=[0, 0.1 + 0.2, 1])
    ol.save(first, tmp_path / "first.nc")
    (tmp_path / "next.toml").write_text(
        'model = {kind = "scm"}\nteacher = {square_norms = [0.5, 1, 1.5]}\n'
        'student = {from_result = "first.nc", select = {time = 0.3}}\n'
        "solve = {eta = 0.5, until = 1}\n",
        encoding="utf-8",
    )
    np.testing.assert_array_equal(
        Experiment.read(tmp_path / "next.toml").run().Q_start, first.Q[0, 1]
    )
