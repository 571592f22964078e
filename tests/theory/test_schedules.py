import math
import pickle

import numpy as np
import pytest

import onlinelearn as ol
from onlinelearn import schedules
from tests.scenarios import GRADED, RBF_START, peer_case
from tests.transcription import Committee, RadialBasis

MODEL, STUDENT = peer_case("erf_K2_M2")


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (schedules.inverse_time(10), [1, 1, 1 / 2, 1 / 4]),
        (schedules.power_law(10, 2), [1, 1, 1 / 4, 1 / 16]),
        (schedules.exponential(10, 5), [1, 1, math.exp(-2), math.exp(-6)]),
        (schedules.steps([10, 30], [0.5, 0]), [1, 0.5, 0.5, 0]),
    ],
)
def test_values_and_pickling(schedule, expected):
    travelled = pickle.loads(pickle.dumps(schedule))
    assert travelled == schedule
    assert [travelled(time) for time in (0, 10, 20, 40)] == pytest.approx(expected)


@pytest.mark.parametrize(
    "schedule",
    [
        schedules.inverse_time(3),
        schedules.exponential(5, 2),
        lambda t: min(1, t / 7.3),
        lambda t: 1 + math.sin(t) / 2,
        lambda t: np.sqrt(t / 40),
    ],
)
def test_the_committee_follows_any_schedule(schedule):
    times = np.linspace(0, 40, 9)
    paper = Committee(MODEL.teacher.T, MODEL.teacher.w)
    expected = paper.solve(STUDENT.Q, STUDENT.R, STUDENT.w, 1.0, times, 1e-11, schedule)
    found = ol.solve(MODEL, STUDENT, 1.0, times=times, schedule=schedule).eps_g[0]
    np.testing.assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize(
    "pulse",
    [
        schedules.steps([0, 700.3, 701.3], [0, 1, 0]),
        lambda t: 1.0 if 700.3 <= t < 701.3 else 0.0,
        lambda t: 1.0 * ((t > 700.3) & (t <= 701.3)),
    ],
)
def test_a_short_pulse_in_a_long_rest_is_not_stepped_over(pulse):
    found = ol.solve(MODEL, STUDENT, 1.0, times=[1000], schedule=pulse)
    np.testing.assert_allclose(found.Q, ol.solve(MODEL, STUDENT, 1.0, times=[1]).Q, atol=1e-8)


def test_the_rbf_takes_the_factor_of_each_example():
    def schedule(P):
        return 3 if P == 17 else 1 / (1 + P)

    rates = [7.2 * schedule(P) for P in range(5, 60)]
    Q, _, _ = RadialBasis(GRADED.T, GRADED.w, 8).iterate(
        RBF_START.Q, RBF_START.R, RBF_START.w, rates
    )
    ds = ol.solve(ol.RBF(GRADED, N=8), RBF_START, 7.2, start=5, times=[60], schedule=schedule)
    np.testing.assert_allclose(ds.Q[0, 0], Q, rtol=1e-11)
    assert ds.schedule.endswith(".schedule")


@pytest.mark.parametrize("method", ["vectors", "overlaps"])
def test_simulations_read_the_schedule_in_the_models_time(method):
    model, _ = peer_case("erf_K2_M2", N=50)
    options = {"times": [700, 2000], "method": method}
    stopped = ol.simulate(model, STUDENT, 2.0, schedule=lambda t: 0.05 * (t < 700), **options)
    steady = ol.simulate(model, STUDENT, 0.1, **options)
    np.testing.assert_allclose(stopped.Q[0, 0], steady.Q[0, 0, [0, 0]], atol=1e-12)


@pytest.mark.parametrize("model", [ol.SCM(GRADED, N=8), ol.RBF(GRADED, N=8)])
@pytest.mark.parametrize("run", [ol.solve, ol.simulate])
@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        (0.5, "schedule = 0.5 is not a function"),
        (lambda t: 10 - t, "is negative"),
        (lambda t: math.nan, "is not finite"),
        (lambda t: None, "is not"),
        (lambda t: 1 / t, r"schedule\(0\) raised ZeroDivisionError"),
    ],
)
def test_a_bad_schedule_is_explained(run, model, schedule, message):
    with pytest.raises(ol.InputError, match=message):
        run(model, RBF_START, 0.1, until=50, schedule=schedule)


def test_a_schedule_that_is_no_function_of_time_is_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(ol.InputError, match="gives two values"):
        ol.solve(MODEL, STUDENT, 1.0, until=10, schedule=lambda t: rng.random())
