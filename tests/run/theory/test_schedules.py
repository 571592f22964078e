import math
import pickle

import numpy as np
import pytest

import onlinelearn as ol
from onlinelearn import schedules
from onlinelearn._run.rates.pieces import pieces
from onlinelearn._run.rates.schedule import as_schedule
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


@pytest.mark.slow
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
    options = {"schedule": schedule, "weight_fluctuations": False}
    ds = ol.solve(ol.RBF(GRADED, N=8), RBF_START, 7.2, start=5, times=[60], **options)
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


def held_cosine(t):
    return (1 + math.cos(math.pi * min(t / 80, 1))) / 2


@pytest.mark.parametrize(
    ("schedule", "accuracy"),
    [
        (lambda t: max(0, 1 - t / 80), 1e-8),
        (lambda t: max(0, t / 10 - 1) / 9, 1e-8),
        (lambda t: (1 - t / 100) ** 0.9, 1e-8),
        (lambda t: math.sqrt(max(0, 1 - t / 70)), 1e-8),
        (lambda t: math.sqrt(1 - math.exp(-t / 30)), 1e-8),
        (lambda t: 1e-20 * max(0, 1 - t / 3), 1e-8),
        (held_cosine, 1e-8),
        (lambda t: 1 + 1e-5 * math.sin(3 * t), 1e-8),
        (lambda t: np.float32(1 / (1 + t)), 1e-5),
        (lambda t: 0.3 * float(np.float32(held_cosine(t))), 1e-5),
        (lambda t: np.maximum(0, 1 - np.float32(t) / np.float32(30)), 1e-5),
        (lambda t: (1 + np.cos(np.float32(np.minimum(t / 80, 1) * np.pi))) / 2, 1e-5),
    ],
)
def test_a_few_pieces_follow_a_schedule_to_zero_or_in_single_precision(schedule, accuracy):
    chain = pieces(as_schedule(schedule), 0, np.array([100.0]), 1e-9)
    times = np.random.default_rng(0).uniform(0, 100, 500)
    found = [next(one for one in chain if time < one.end).factors(time) for time in times]
    expected = np.array([schedule(time) for time in times], float)
    np.testing.assert_allclose(found, expected, rtol=0, atol=accuracy * expected.max())
    assert len(chain) < 100


def test_a_run_comes_to_rest_with_its_schedule():
    falling, table = (
        ol.solve(MODEL, STUDENT, 1.0, until=100, schedule=schedule)
        for schedule in (lambda t: max(0, 1 - t / 80), schedules.table([0, 80], [1, 0]))
    )
    np.testing.assert_allclose(falling.Q, table.Q, atol=1e-7)


def test_a_users_schedule_is_followed_over_many_decades():
    chain = pieces(as_schedule(lambda t: 1 / (1 + t)), 0, np.array([1e12]), 1e-9)
    middles = np.array([(one.begin + one.end) / 2 for one in chain])
    found = [one.factors(time) for one, time in zip(chain, middles, strict=True)]
    np.testing.assert_allclose(found, 1 / (1 + middles), rtol=1e-8)


@pytest.mark.parametrize(("begin", "length", "until"), [(3000.1, 0.2, 5000), (20, 0.2, 1e9)])
def test_a_brief_pulse_in_a_users_schedule_is_found(begin, length, until):
    found = ol.solve(
        MODEL, STUDENT, 1.0, times=[until], schedule=lambda t: 1.0 * (begin < t < begin + length)
    )
    np.testing.assert_allclose(found.Q, ol.solve(MODEL, STUDENT, 1.0, times=[length]).Q, atol=1e-8)


@pytest.mark.parametrize("model", [ol.SCM(GRADED, N=8), ol.RBF(GRADED, N=8)])
@pytest.mark.parametrize("run", [ol.solve, ol.simulate])
@pytest.mark.parametrize("level", [0.1, 1.5])
def test_vectorize_does_not_cut_a_schedule_to_whole_numbers(run, model, level):
    def plain(t):
        return level if 5 < t < 20 else 1

    vectorized, expected = (
        np.vectorize(plain),
        run(model, RBF_START, 0.5, until=100, schedule=plain),
    )
    for schedule in (vectorized, lambda t: vectorized(2 * t / 2)):
        found = run(model, RBF_START, 0.5, until=100, schedule=schedule)
        np.testing.assert_array_equal(found.Q, expected.Q)
