"""The best schedule against differences, a case solved by hand, its rivals and simulated runs."""

import itertools
from functools import cache

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import onlinelearn as ol
from onlinelearn._analysis.optimal import search
from onlinelearn._analysis.optimal.adjoint import FinalError, Typical
from onlinelearn._base import workers
from onlinelearn._model import theory_of
from onlinelearn._run.runs import Runs
from tests.plain_sgd import random_task
from tests.scenarios import EVERY_OPTION, GRADED, KINDS, model_named

TWO = ol.SCM(ol.Teacher.isotropic(2))
START = ol.Student(np.diag([0.2, 0.4]), 1e-3 * np.array([[0.9, 0.2], [0.1, 0.7]]))


def last(ds):
    return ds.eps_g.isel(time=-1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "until"), [*((kind, 40) for kind in KINDS), ("rbf", 5), ("fluctuating", 2000)]
)
def test_the_adjoint_gives_the_gradient(kind, until):
    task = random_task(3, 2, 8)
    model = model_named(kind.replace("fluctuating", "rbf"), task.teacher, 8, **EVERY_OPTION)
    runs = Runs(theory_of(model, kind == "fluctuating"), task.student, 1, until, None, 0, None)
    knots = np.unique(np.linspace(0, until, 21).round())
    error, rates = (
        FinalError(runs, knots, Typical(0.3, 20)),
        0.2 + 0.1 * np.cos(np.arange(len(knots))),
    )
    nudges = 1e-3 * np.eye(len(knots))
    expected = np.array([error(rates + one) - error(rates - one) for one in nudges]) / 2e-3
    assert_allclose(error.slopes(rates).gradient, expected, atol=3e-3 * abs(expected).max())


def test_the_gradient_survives_a_plateau_from_an_asymmetry_of_1e_12():
    runs = Runs(TWO, TWO.random_student(2, seed=0, asymmetry=1e-12), 1, 450, None, 0, None)
    error, rates = FinalError(runs, np.linspace(0, 450, 31), Typical(0.5, 12)), np.full(31, 1.5)
    gradient = error.slopes(rates).gradient
    for knot in (10, 20, 30):
        nudge = 0.02 * np.eye(31)[knot]
        expected = (error(rates + nudge) - error(rates - nudge)) / 0.04
        assert gradient[knot] == pytest.approx(expected, rel=0.02)


@pytest.mark.slow
def test_a_noisy_linear_unit_gets_the_schedule_that_a_pencil_gives():
    """dε/dα = −2ηε + η²(ε + σ²/2) is one equation, so the greedy η = ε/(ε + σ²/2) is the best."""
    model = ol.SCM(ol.Teacher.isotropic(1), activation="linear", noise_variance=0.1)
    best = ol.optimal_schedule(model, ol.Student([[1.0]], [[0.0]]), 50).isel(eta=0)
    assert_allclose(best.rate, best.eps_g / (best.eps_g + 0.05), rtol=0.05)
    end = last(best).item()
    assert np.log(1 / end) + 0.05 * (1 / end - 1) == pytest.approx(50, rel=1e-3)


@pytest.mark.slow
def test_it_beats_an_independent_programs_value_and_is_replayed(tmp_path):
    best = ol.optimal_schedule(TWO, START, 220)
    assert best.converged == 1 and last(best) < 2.96e-10
    converging = ol.convergence(TWO).eta_opt_error.item()
    assert_allclose(best.rate.sel(time=[44, 176]), [1.66, converging], rtol=0.01)
    ol.save(best, tmp_path / "best.nc")
    loaded = ol.load(tmp_path / "best.nc")
    xr.testing.assert_identical(loaded, best)
    tables = ol.schedules.table(loaded.time, loaded.rate), eval(best.schedule, vars(ol.schedules))
    for schedule in tables:
        xr.testing.assert_equal(ol.solve(TWO, START, 1.0, until=220, schedule=schedule).R, best.R)


def greedy(model, student, until, steps=2000):
    """At each moment, the rate at which the error falls fastest."""
    eq, h = ol.equations(model, student.K), until / steps
    x = eq.pack(student)
    for _ in range(steps):
        changes = np.array([eq.rhs(x, eta) for eta in (-1.0, 0.0, 1.0)])
        low, middle, high = eq.error(x + 1e-4 * changes) - eq.error(x - 1e-4 * changes)
        eta = float(np.clip((low - high) / 2 / (high - 2 * middle + low), 0, 3))
        x = x + h * eq.rhs(x + h / 2 * eq.rhs(x, eta), eta)
    return eq.error(x)


NOISY = ol.SCM(ol.Teacher.isotropic(2), N=1000, noise_variance=0.01, weight_decay=1e-4)
CASES = {
    **{f"α = {until}": (TWO, START, until) for until in (30, 88, 92, 100, 130)},
    "noise and decay": (NOISY, NOISY.sample_student(2, seed=0), 300),
    "a spare unit": (NOISY, NOISY.sample_student(3, seed=0), 300),
    "a unit too few": (NOISY, NOISY.sample_student(1, seed=0), 50),
}


best_schedule = cache(ol.optimal_schedule)  # several tests judge the same search


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_it_beats_constant_greedy_and_inverse_time_rates(name):
    model, student, until = CASES[name]
    best, rates = best_schedule(model, student, until), np.geomspace(0.05, 2.3, 30)
    annealed = (ol.schedules.inverse_time(start) for start in np.geomspace(0.01, 1, 15) * until)
    rivals = [
        last(ol.solve(model, student, rates, times=[until], schedule=schedule)).min()
        for schedule in (None, *annealed)
    ]
    assert last(best) < min(*rivals, greedy(model, student, until))


@pytest.mark.slow
def test_it_finds_the_way_out_when_there_is_only_just_time():
    stays, leaves = (best_schedule(TWO, START, until) for until in (88, 92))
    assert stays.rate.max() < 1 < 1.6 < leaves.rate.median()
    stretched = ol.schedules.table(stays.time * 92 / 88, stays.rate)
    assert last(leaves) < 0.95 * last(ol.solve(TWO, START, 1, until=92, schedule=stretched)).item()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "K", "until", "rates"),
    [
        (NOISY, 2, 300, [0.2, 0.3, 0.45, 0.7]),
        (ol.RBF(GRADED, N=8, noise_variance=1e-3), 3, 20_000, [2, 3, 5, 8]),
        (ol.RBF(ol.Teacher.isotropic(2, w=[1, -1]), N=6, noise_variance=1e-3), 3, 6000, [1, 2, 4]),
    ],
)
def test_simulated_runs_confirm_the_gain(model, K, until, rates):
    student = model.sample_student(K, seed=0)
    best = best_schedule(model, student, until)
    assert ("w_cov" in best) == isinstance(model, ol.RBF)
    options = {"times": [until], "trials": 60, "seed": 7}
    replay = ol.schedules.table(best.time, best.rate)
    ours = ol.simulate(model, student, 1, schedule=replay, **options).eps_g
    constant = ol.simulate(model, student, rates, **options).eps_g.mean("trial").min()
    assert ours.mean() < 0.6 * constant
    assert ours.median() / last(best).item() == pytest.approx(1, abs=0.35)


@pytest.mark.slow
@pytest.mark.parametrize(("asymmetry", "seed", "reached"), [(1e-6, 6, 2.3e-5), (1e-12, 0, 3.3e-5)])
def test_a_trial_that_diverges_or_stays_on_the_plateau_does_not_end_the_search(
    asymmetry, seed, reached
):
    """Other seeds end within 4% of 2.2e-5 and of 3.1e-5. A search that gives up ends near 1e-4."""
    model = ol.SCM(TWO.teacher, noise_variance=0.01)
    student = model.random_student(2, seed=seed, asymmetry=asymmetry)
    assert last(ol.optimal_schedule(model, student, 1000)) < reached


def test_it_says_when_it_has_not_converged(monkeypatch):
    monkeypatch.setitem(search.improved.__kwdefaults__, "rounds", 1)
    with pytest.warns(ol.RunWarning, match="has not converged"):
        assert ol.optimal_schedule(NOISY, NOISY.sample_student(1, seed=0), 50).converged == 0


def test_the_searchs_progress_never_goes_back(monkeypatch):
    bar, shown, checkpoint = [0.0], [], workers.checkpoint

    def watched(fraction=None):
        checkpoint(fraction)
        shown.append(bar[0])

    monkeypatch.setattr(workers._this_thread, "fraction", bar)
    monkeypatch.setattr(workers, "checkpoint", watched)
    runs = Runs(NOISY, NOISY.sample_student(1, seed=0), 1, 20, None, 0, None)
    search.best_rates(FinalError(runs, np.linspace(0, 20, 6), Typical(0.5, 12)))
    assert (np.diff(shown) >= 0).all() and len(set(shown)) > 5 and shown[-1] < 1


@pytest.mark.slow
def test_it_says_when_the_error_is_lost_in_round_off():
    model = ol.SCM(ol.Teacher.isotropic(1))
    with pytest.warns(ol.RunWarning, match="reaches round-off"):
        ol.optimal_schedule(model, model.random_student(1, seed=0), 300)


@pytest.mark.parametrize("until", [1, 2, 7])
def test_a_few_examples_get_the_best_rate_for_each(until):
    model = ol.RBF(ol.Teacher.isotropic(1), N=3, eta_w_ratio=0)
    student = ol.Student([[0.5]], [[0.1]])
    best = ol.optimal_schedule(model, student, until)
    for example, factor in itertools.product(range(until), (0.9, 1.1)):
        nudged = ol.schedules.table(
            best.time, best.rate.where(best.time != example, best.rate * factor)
        )
        assert last(ol.solve(model, student, 1, until=until, schedule=nudged)) > last(best)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((TWO, START, 0), "until"),
        ((TWO, None, 10), "student"),
        ((ol.RBF(TWO.teacher, N=8), START, 10.5), "whole examples"),
        ((ol.SCM(ol.Teacher.isotropic(2, w=[0, 0])), START, 10), "weights and norms of order one"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ol.InputError, match=message):
        ol.optimal_schedule(*arguments)


def test_a_table_runs_straight_between_its_times_and_level_beyond():
    assert_allclose(ol.schedules.table([1, 3], [2, 1])(np.arange(5)), [2, 2, 1.5, 1, 1])
    with pytest.raises(ol.InputError, match="2 times but 1 factors"):
        ol.schedules.table([1, 3], [2])
