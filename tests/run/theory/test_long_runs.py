"""Implicit steps: as right as explicit ones, and few however long the run."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import onlinelearn as ol
from onlinelearn._base import blas
from onlinelearn._run.theory import continuous, radau
from tests.scenarios import ASYMMETRY, GRADED, RBF_START
from tests.transcription import Committee

THREE = ol.Teacher.isotropic(3)


def start(asymmetry):
    return ol.Student(np.diag([0.1, 0.25, 0.4]), asymmetry * ASYMMETRY)


def priced(price, *arguments, **options):
    """`solve`, if an implicit step cost as much as ``price`` explicit ones."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(continuous, "_cost_of_an_implicit_step", lambda *_: price)
        return ol.solve(*arguments, **options).squeeze("eta")


@pytest.fixture
def implicit_steps(monkeypatch):
    """The time at which each implicit step was tried."""
    times, advance = [], radau.Radau.advance
    monkeypatch.setattr(
        radau.Radau, "advance", lambda s, *a: times.append(s.time) or advance(s, *a)
    )
    return times


@pytest.mark.slow
@settings(max_examples=25)
@given(
    K=st.integers(1, 4),
    M=st.integers(1, 3),
    noise=st.sampled_from([0, 0.05]),
    decay=st.sampled_from([0, 1e-3]),
    ratio=st.sampled_from([0, 0.5]),
    schedule=st.sampled_from(
        [None, ol.schedules.inverse_time(300), ol.schedules.steps([900], [2])]
    ),
    seed=st.integers(0, 99),
)
def test_implicit_steps_give_what_explicit_ones_do(K, M, noise, decay, ratio, schedule, seed):
    teacher = ol.Teacher.graded([0.5, 1.0, 1.5][:M])
    model = ol.SCM(teacher, noise_variance=noise, weight_decay=decay, eta_w_ratio=ratio)
    run = (model, model.random_student(K, seed=seed, asymmetry=1e-3), 0.3)
    implicit = priced(1, *run, until=5000, schedule=schedule)
    explicit = priced(np.inf, *run, until=5000, schedule=schedule, rtol=1e-11)
    for name in ("Q", "R", "w", "eps_g"):
        np.testing.assert_allclose(implicit[name], explicit[name], atol=1e-6)


@pytest.mark.parametrize(("asymmetry", "expected"), [(1e-6, 3391.4), (1e-9, 4944.1), (1e-12, 6484)])
def test_implicit_steps_do_not_damp_an_escape(asymmetry, expected, implicit_steps):
    ds = priced(1, ol.SCM(THREE), start(asymmetry), 0.1, times=[*range(0, 7000, 5), 1e9])
    assert sum(500 < time < expected - 1000 for time in implicit_steps) > 3
    assert float(ol.time_to(ds, 0.01)) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize(("K", "eta"), [(3, 0.002), (6, 0.05)])
def test_a_slow_escape_from_the_papers_start_comes_on_time(K, eta, implicit_steps):
    model = ol.SCM(ol.Teacher.isotropic(K))
    run, until = (model, model.random_student(K, seed=0, asymmetry=1e-12), eta), 400 * K / eta
    implicit, explicit = ol.solve(*run, until=until), priced(np.inf, *run, until=until)
    assert implicit_steps
    level = 0.8 * float(explicit.eps_g[100])
    assert ol.time_to(implicit, level).item() == pytest.approx(
        ol.time_to(explicit, level).item(), rel=0.005
    )


def test_an_exact_symmetry_lasts_for_ever():
    ds = ol.solve(ol.SCM(THREE), start(0), 0.1, until=1e12).squeeze("eta").isel(time=-1)
    assert np.ptp(ds.R.values, axis=1).max() == 0
    assert float(ds.eps_g) == pytest.approx(0.0218824, abs=1e-7)


@pytest.mark.parametrize(
    "activation", ["erf", "linear", pytest.param("relu", marks=pytest.mark.slow)]
)
def test_a_settled_run_takes_few_steps_to_any_time(activation, implicit_steps):
    model = ol.SCM(THREE, activation=activation, noise_variance=0.01)
    ds = ol.solve(model, start(1e-3), 0.2, times=[2e4, 1e12]).squeeze("eta")
    assert ds.status == 0
    assert sum(time > 2e4 for time in implicit_steps) < 20
    np.testing.assert_allclose(ds.eps_g[1], ds.eps_g[0], rtol=1e-6)
    if activation == "erf":
        end, paper = ds.isel(time=1), Committee(THREE.T, THREE.w, noise_variance=0.01)
        for change in paper.update(end.Q.values, end.R.values, end.w.values, 0.2):
            np.testing.assert_allclose(change, 0, atol=1e-12)


def test_an_annealed_error_keeps_to_one_over_time_for_decades(implicit_steps):
    model, times = ol.SCM(THREE, noise_variance=0.01), 10.0 ** np.arange(6, 13)
    ds = ol.solve(model, start(1e-3), 0.5, times=times, schedule=ol.schedules.inverse_time(1000))
    scaled = (ds.eps_g * ds.time).values[0]
    np.testing.assert_allclose(scaled, scaled[0], rtol=2e-3)
    assert len(implicit_steps) < 100


def test_a_small_error_is_right_on_a_log_axis():
    model = ol.SCM(ol.Teacher.isotropic(1))
    run = (model, model.random_student(2, seed=126, asymmetry=1e-12), 0.5)
    implicit, explicit = (
        priced(1, *run, until=60_000),
        priced(np.inf, *run, until=60_000, rtol=1e-12),
    )
    assert explicit.eps_g.min() < 1e-9
    np.testing.assert_allclose(implicit.eps_g, explicit.eps_g, rtol=0.005, atol=1e-11)


def test_a_run_too_stiff_for_explicit_steps_is_flagged_where_it_has_no_others():
    with pytest.warns(ol.RunWarning, match="failed"):
        ds = priced(np.inf, ol.SCM(GRADED), RBF_START, [0.5], until=1e13)
    assert ds.status == 2


def test_the_numbers_do_not_depend_on_lapacks_threads():
    runs = []
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            runs.append(ol.solve(ol.SCM(THREE), start(1e-12), 0.5, until=1e4))
    assert runs[0].identical(runs[1])


def test_jobs_that_overlap_leave_lapacks_threads_as_they_were():
    def threads():
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), blas.one_thread(), blas.one_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() == {1}
        assert threads() == before
