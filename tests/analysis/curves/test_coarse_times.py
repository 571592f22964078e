"""`time_to` and `phases` do not depend on `until`: they find out, or they refuse."""

import functools

import numpy as np
import pytest
import xarray as xr
from scipy.optimize import brentq

import onlinelearn as ol
from onlinelearn._analysis.curves import stretches
from onlinelearn._analysis.curves.recorded_schedule import schedule_named
from onlinelearn._cli.outcomes import outcomes

COMMITTEE = ol.SCM(ol.Teacher.isotropic(3), N=500)
STUDENT = COMMITTEE.sample_student(3, seed=0)
PAIR = ol.Teacher.isotropic(2)
BANDS = ol.SCM(
    ol.Teacher.random(2, 40, std=40**-0.5, seed=0),
    inputs=ol.Inputs.from_spectrum([1.5] * 20 + [0.5] * 20),
)
RBF = ol.RBF(ol.Teacher.graded([0.5, 1, 1.5]), N=8)
# model, K, eta, level, a time just past the last phase's start, the longest until, options
CASES = {
    "committee": (COMMITTEE, 3, 0.5, 1e-4, 700, 1e12, {}),
    "first order": (COMMITTEE, 3, 0.5, 1e-4, 700, 1e12, {"first_order": True}),
    "too few units": (COMMITTEE, 2, 0.5, 0.025, 700, 1e12, {}),
    "noise": (ol.SCM(PAIR, N=100, noise_variance=0.01), 2, 0.5, 5e-3, 600, 1e12, {}),
    "schedule": (COMMITTEE, 3, 1, 1e-4, 900, 1e12, {"schedule": ol.schedules.steps([50], [0.5])}),
    "bands": (BANDS, 2, 0.5, 1e-4, 800, 1e12, {}),
    "batches": (ol.SCM(PAIR, N=200, batch_size=100), 2, 1, 1e-4, 300, 1e5, {}),
    "rbf": (RBF, 3, 7.2, 1e-4, 40_000, 5e5, {}),
}


@functools.cache
def solved(until):
    return ol.solve(COMMITTEE, STUDENT, 0.5, until=until).squeeze("eta")


def assert_same_phases(found, expected):
    assert found.kind.values.tolist() == expected.kind.values.tolist()
    np.testing.assert_allclose(found.start, expected.start, rtol=0.04)
    np.testing.assert_allclose(found.height[..., 1], expected.height[..., 1], rtol=0.01)


def assert_same_answers(ds, expected):
    np.testing.assert_allclose(ol.time_to(ds, 1e-4), ol.time_to(expected, 1e-4), rtol=1e-3)
    assert_same_phases(ol.phases(ds), ol.phases(expected))


@pytest.mark.parametrize("until", [400, 1e4, 1e6, 1e7, 1e12])
def test_the_time_is_the_root_of_the_solved_error(until):
    root = brentq(
        lambda t: ol.solve(COMMITTEE, STUDENT, 0.5, times=[t]).eps_g.item() - 1e-4, 1, 400
    )
    assert root == pytest.approx(332, abs=0.5)
    assert ol.time_to(solved(until), 1e-4) == pytest.approx(root, 1e-3)
    assert ol.phases(solved(until)).plateaus == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_any_until_gives_what_close_times_give(name):
    model, K, eta, level, shortest, longest, options = CASES[name]
    rng = np.random.default_rng(list(name.encode()))
    student = model.sample_student(K, seed=int(rng.integers(100)))
    solve = functools.partial(ol.solve, model, student, eta, **options)
    step = {"rbf": 1, "batches": 0.5}.get(name, 0.1)
    close = solve(times=np.arange(0, shortest + step, step))
    errors = close.eps_g.values[0]
    after = np.argmax(errors < level)
    time = np.interp(level, errors[[after, after - 1]], close.time[[after, after - 1]])
    expected = ol.phases(close)
    for until in [*np.exp(rng.uniform(*np.log([shortest, longest]), 3)).round(), longest]:
        ds = solve(until=until)
        assert ol.time_to(ds, level).item() == pytest.approx(time, 0.005)
        assert_same_phases(ol.phases(ds), expected)


def test_a_dip_between_two_saved_times_is_found():
    raised = ol.schedules.steps([600], [3.5])
    ds = ol.solve(COMMITTEE, STUDENT, 0.5, until=1e6, schedule=raised)
    assert ds.eps_g.min() > 0.01
    assert ol.time_to(ds, 1e-4).item() == pytest.approx(ol.time_to(solved(400), 1e-4).item(), 1e-3)
    assert ol.time_to(ds, 1e-12).isnull()


def test_a_dip_without_a_schedule_is_found():
    """Weight decay shrinks vectors that are too long, through the teacher's length and beyond."""
    model, student = ol.SCM(PAIR, weight_decay=0.05), ol.Student(2.25 * np.eye(2), 1.5 * np.eye(2))
    close, coarse = (ol.solve(model, student, 0.2, until=until) for until in (10, 1e6))
    level = 1e-3
    assert coarse.eps_g.min() > level
    assert ol.time_to(coarse, level).item() == pytest.approx(ol.time_to(close, level).item(), 5e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "habit",
    [
        lambda ds: ds.sel(time=slice(1e5)),
        lambda ds: ds.isel(time=slice(None, None, -1)),
        lambda ds: ds.transpose(),
        ol.align_units,
    ],
)
def test_a_rearranged_result_is_solved_again(habit):
    assert_same_answers(habit(solved(1e7)), solved(400))


@pytest.mark.slow
def test_a_loaded_result_is_solved_again(tmp_path):
    student = BANDS.sample_student(2, seed=0)
    ol.save(ol.solve(BANDS, student, 0.5, until=1e7), tmp_path / "run.nc")
    assert_same_answers(ol.load(tmp_path / "run.nc"), ol.solve(BANDS, student, 0.5, until=1000))


def test_a_continued_run_is_solved_again_alone_or_joined():
    first = solved(400).sel(time=slice(40))
    second = ol.solve(COMMITTEE, ol.Student.from_result(first), 0.5, start=40, until=1e9)
    assert ol.time_to(second, 1e-4).item() == pytest.approx(331.8, 1e-3)
    options = {"data_vars": "minimal", "coords": "different", "compat": "equals"}
    assert_same_answers(xr.concat([first, second.squeeze("eta")], "time", **options), solved(400))


def test_each_point_of_a_sweep_is_solved_again_with_its_own_settings(monkeypatch):
    def point(K, first_order, until=1e8):
        model = ol.SCM(ol.Teacher.isotropic(K), N=500)
        student = model.sample_student(K, seed=0)
        return ol.solve(model, student, [0.5, 1], until=until, first_order=first_order)

    monkeypatch.setenv("ONLINELEARN_THREADS", "1")
    swept = ol.sweep(point, {"K": [2, 3], "first_order": [False, True]}, join="outer")
    found = ol.time_to(swept, 1e-4)
    for K, first_order in [(2, False), (3, True)]:
        expected = ol.time_to(point(K, first_order, 500), 1e-4)
        np.testing.assert_allclose(found.sel(K=K, first_order=first_order), expected, rtol=1e-3)


@pytest.mark.slow
def test_a_users_activation_is_solved_again_from_its_table():
    model = ol.SCM(ol.Teacher.isotropic(1), activation=ol.Activation("own", np.sin, np.cos))
    student = ol.Student([[0.5]], [[0.1]])
    assert_same_answers(*(ol.solve(model, student, 0.5, until=until) for until in (1e5, 100)))


@pytest.mark.parametrize(
    "schedule",
    [
        ol.schedules.inverse_time(1 / 3),
        ol.schedules.power_law(1e-7, 0.7),
        ol.schedules.exponential(0, 1e22),
        ol.schedules.steps([1, 2.5], [0, np.pi]),
        ol.schedules.table([0, 9], [0.1, 2]),
    ],
)
def test_a_schedule_comes_back_from_its_name(schedule):
    times = np.linspace(0, 10, 21)
    np.testing.assert_array_equal(schedule_named(repr(schedule))(times), schedule(times))


@pytest.mark.parametrize("name", ["function f", "steps", "steps(", "inverse_time(start=1 + x)"])
def test_any_other_name_is_refused(name):
    with pytest.raises(ol.InputError, match="schedule"):
        schedule_named(name)


SMALL = ol.SCM(PAIR, N=20)
SMALL_START = SMALL.sample_student(2, seed=0)


@pytest.mark.parametrize("analyse", [ol.phases, lambda ds: ol.time_to(ds, 1e-4)])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: solved(1e6).assign(eps_g=2 * solved(1e6).eps_g), "do not give its errors"),
        (lambda: solved(1e6).assign_coords(noise_variance=0.1), "do not give its errors"),
        (lambda: solved(1e6).drop_vars("eta"), "lost its eta"),
        (
            lambda: ol.solve(
                COMMITTEE, STUDENT, 0.5, until=1e6, schedule=lambda t: 1 + 2.5 * (t > 600)
            ),
            "not one of onlinelearn.schedules",
        ),
        (
            lambda: ol.simulate(SMALL, SMALL_START, 1, times=[0, 400, 800, 1200]),
            "no result of solve",
        ),
    ],
)
def test_what_cannot_be_solved_again_is_refused(analyse, make, cause):
    with pytest.raises(ol.InputError, match=f"too far apart.*{cause}.*times=np.geomspace"):
        analyse(make())


def test_the_times_that_a_refusal_suggests_will_do():
    simulate = functools.partial(ol.simulate, SMALL, SMALL_START, 0.5)
    with pytest.raises(ol.InputError, match=r"np.geomspace\(0.1, 50000, 500\)"):
        ol.phases(simulate(until=50_000))
    ds, close = simulate(times=np.geomspace(0.1, 50_000, 500)), simulate(until=400)
    assert ol.phases(ds).kind.values.tolist() == ol.phases(close).kind.values.tolist()
    np.testing.assert_allclose(ol.time_to(ds, 1e-4), ol.time_to(close, 1e-4), rtol=0.05)


def test_show_tells_the_rest_where_the_phases_are_refused():
    told = "\n".join(outcomes(ol.simulate(SMALL, SMALL_START, 1, times=[0, 400, 800, 1200])))
    assert all(part in told for part in ("The error is", "too far apart", "is specialised"))


def test_a_crossing_that_the_saved_times_resolve_needs_no_solving(monkeypatch):
    ds = solved(400)
    own = ol.solve(COMMITTEE, STUDENT, 0.5, until=400, schedule=lambda time: 1).squeeze("eta")
    monkeypatch.delattr(stretches.Solver, "solve")
    assert ol.time_to(ds, 1e-4) == pytest.approx(ol.time_to(own, 1e-4).item(), 1e-5)
    assert ol.phases(own).plateaus == 1
