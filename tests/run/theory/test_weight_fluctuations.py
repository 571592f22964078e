"""The RBF theory with Cov(w) in its state, against Monte Carlo and against whole simulated runs."""

import dataclasses

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import onlinelearn as ol
from tests.plain_sgd import assert_mean_is, outputs, random_task, step
from tests.scenarios import EVERY_OPTION, GRADED, RBF_START, model_named

WITH, PAPERS = {"weight_fluctuations": True}, {"weight_fluctuations": False}
FIGURE_1 = ol.RBF(GRADED, N=8)
NOISY = dataclasses.replace(FIGURE_1, noise_variance=1e-3)
SAMPLES = 400_000


def scattered(K, M, eta):
    """Many students that differ in w alone, and the theory's step for them."""
    task, rng = random_task(K, M, 6), np.random.default_rng(1)
    model = model_named("rbf", task.teacher, 6, **EVERY_OPTION)
    root = 0.5 * rng.standard_normal((K, K))
    w = task.student.w + rng.standard_normal((SAMPLES, K)) @ root.T
    eq = ol.equations(model, K, **WITH)
    start = eq.unpack(eq.pack(task.student))
    x = eq.pack(start.assign(w_cov=start.w_cov.copy(data=root @ root.T)))
    return task, model, w, eq.error(x), eq.unpack(x + eq.rhs(x, eta)), rng


@pytest.mark.parametrize(("K", "M"), [(1, 1), (3, 2), (2, 3)])
def test_the_error_and_the_steps_of_R_w_and_its_covariance_are_exact(K, M):
    task, model, w, error, after, rng = scattered(K, M, 3.0)
    responses = outputs(model, np.vstack([task.J, task.B]), SAMPLES)
    delta = responses[:, K:] @ task.teacher.w - (responses[:, :K] * w).sum(1)
    assert_mean_is(delta**2 / 2, error)

    J, moved = step(model, task.B, np.tile(task.J, (SAMPLES, 1, 1)), w, 3.0, rng)
    assert_mean_is(J @ task.B.T, after.R.values)
    assert_mean_is(moved - w, after.w.values - task.student.w)
    # Changes and not new values, so that the sample's own scatter cancels.
    new, old = moved - after.w.values, w - task.student.w
    change = new[:, :, None] * new[:, None] - old[:, :, None] * old[:, None]
    start = np.random.default_rng(1).standard_normal((K, K))
    assert_mean_is(change, after.w_cov.values - 0.25 * start @ start.T)


def test_the_step_of_Q_takes_the_weights_apart_from_the_squared_error():
    eta, N = 6.0, 6
    task, model, w, _, after, rng = scattered(3, 2, eta)
    xi = np.sqrt(model.input_variance) * rng.standard_normal((SAMPLES, 1, N))
    s, targets = (np.exp(-((xi - V) ** 2).sum(-1) / 2 / 2.5) for V in (task.J, task.B))
    delta = (targets @ task.teacher.w - (w * s).sum(1))[:, None]
    direction, kept = eta / (N * 2.5) * s[..., None] * (xi - task.J), 1 - model.weight_decay / N

    def squared(factors):
        steps = factors[..., None] * direction
        return steps @ steps.mT

    drift = kept * ((w * delta)[..., None] * direction) @ task.J.T
    closure = squared(task.student.w * delta) + model.noise_variance * squared(w)
    assert_mean_is(kept**2 * task.student.Q + drift + drift.mT + closure, after.Q.values)


def test_it_reproduces_an_independent_programs_values():
    signed = ol.RBF(ol.Teacher.isotropic(2, w=[1, -1]), N=10, basis_variance=2)
    limits = [ol.convergence(model, **WITH).eta_max for model in (FIGURE_1, signed)]
    assert_allclose(limits, [17.9, 17.1], atol=0.05)
    rest = ol.fixed_point(NOISY, ol.Student(GRADED.T, GRADED.T), [2, 7.2, 10], **WITH)
    assert_allclose(rest.eps_g, [1.0207e-5, 5.3994e-5, 1.0081e-4], rtol=5e-5)
    run = ol.solve(NOISY, ol.Student.from_result(rest.sel(eta=2)), 10, times=[200_000], **WITH)
    assert_allclose(run.w_cov.squeeze(), rest.w_cov.sel(eta=10), rtol=1e-6)


TASKS = {
    "graded": (FIGURE_1, 3),
    "signed and wide": (ol.RBF(ol.Teacher.isotropic(2, w=[1, -1]), N=10, basis_variance=2), 2),
    "slow output layer": (ol.RBF(ol.Teacher.isotropic(2), N=6, eta_w_ratio=0.4), 2),
    "four units": (ol.RBF(ol.Teacher.isotropic(4, w=[1, -1, 0.7, 1.3]), N=6), 4),
    "one narrow unit": (ol.RBF(ol.Teacher.graded([0.7]), N=4, basis_variance=0.6), 1),
    "a spare unit": (ol.RBF(ol.Teacher.isotropic(2, w=[1, -1]), N=6), 3),
    "a unit too few": (ol.RBF(ol.Teacher.graded([1, 1, 0.5], w=[1, -1, 0.1]), N=6), 2),
}


def at_the_teacher(model, K):
    """Spare units share the first teacher unit's work."""
    units = np.append(np.arange(model.teacher.M), np.zeros(K, int))[:K]
    T, w = model.teacher.T, model.teacher.w[units] / np.bincount(units)[units]
    return ol.Student(T[np.ix_(units, units)], T[units], w)


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.2, 0.45])
@pytest.mark.parametrize("name", TASKS)
def test_the_error_at_rest_is_that_of_simulated_runs(name, share):
    model, K = TASKS[name]
    eta = share * ol.convergence(model, **WITH).eta_max.item()
    noisy, times = dataclasses.replace(model, noise_variance=1e-3), np.arange(20_000, 40_001, 200)
    arguments = noisy, at_the_teacher(model, K), eta
    measured = ol.simulate(*arguments, times=times, trials=60).eps_g.mean()
    ours, papers = (ol.solve(*arguments, times=times, **one).eps_g.mean() for one in (WITH, PAPERS))
    assert measured / ours == pytest.approx(1, abs=0.1)
    assert papers < 0.9 * measured


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*runs.*diverged")
@pytest.mark.parametrize("name", list(TASKS)[:5])
def test_simulated_runs_leave_the_solution_a_little_above_the_limit(name):
    model, _ = TASKS[name]
    limit = ol.convergence(model, **WITH).eta_max.item()
    near = ol.Student(model.teacher.T, model.teacher.T, 1.01 * model.teacher.w)
    runs = ol.simulate(model, near, [0.9 * limit, 1.5 * limit], times=[0, 30_000], trials=40)
    growth = (runs.eps_g.isel(time=1).fillna(np.inf) / runs.eps_g.isel(time=0)).median("trial")
    assert growth[0] < 0.01 < 10 < growth[1]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(K=st.integers(1, 4), M=st.integers(1, 3), seed=st.integers(0, 99), eta=st.floats(0.1, 2))
def test_the_covariance_stays_a_covariance_and_vanishes_with_fixed_weights(K, M, seed, eta):
    task = random_task(K, M, 8, seed)
    model = model_named("rbf", task.teacher, 8, **EVERY_OPTION)
    W = ol.solve(model, task.student, eta, until=400, **WITH).w_cov.values
    assert np.linalg.eigvalsh(W).min() > -1e-12 and W[0, -1].trace() > 0
    fixed = dataclasses.replace(model, eta_w_ratio=0)
    ours, papers = (ol.solve(fixed, task.student, eta, until=400, **one) for one in (WITH, PAPERS))
    assert not ours.w_cov.any()
    assert_allclose(ours.eps_g, papers.eps_g, rtol=1e-10)


def test_the_eigenvalues_are_those_of_the_whole_jacobian():
    eq = ol.equations(FIGURE_1, 3, **WITH)
    direct = np.linalg.eigvals(eq.jacobian(eq.pack(ol.Student(GRADED.T, GRADED.T)), 12))
    found = ol.convergence(FIGURE_1, 12, **WITH).eigenvalue.squeeze()
    assert_allclose(np.sort(direct.real), np.sort(found), atol=1e-8)


def test_a_saved_run_is_continued_exactly(tmp_path):
    whole = ol.solve(NOISY, RBF_START, 7.2, times=[3000, 6000], **WITH)
    ol.save(whole, tmp_path / "run.nc")
    loaded = ol.load(tmp_path / "run.nc")
    xr.testing.assert_identical(loaded, whole)
    assert ol.model_of(loaded) == NOISY
    student = ol.Student.from_result(loaded.sel(time=3000))
    rest = ol.solve(NOISY, student, 7.2, start=3000, times=[6000], **WITH)
    for name in ("eps_g", "w_cov"):
        assert_allclose(rest[name], whole[name].sel(time=[6000]), rtol=1e-12)


@pytest.mark.slow
def test_it_is_swept_and_analysed_like_any_result():
    def run(weight_fluctuations, K):
        student = NOISY.sample_student(K, seed=0)
        return ol.solve(NOISY, student, 7.2, until=30_000, weight_fluctuations=weight_fluctuations)

    ds = ol.sweep(run, {"weight_fluctuations": [False, True], "K": [2, 3]}, executor=None)
    one = ds.sel(weight_fluctuations=True, K=3)
    assert_allclose(one.w_cov, run(True, 3).w_cov)
    assert "w_cov_0_1" in ol.table(ds) and ol.phases(ds).plateaus.max() >= 1
    aligned = ol.align_units(one).isel(eta=0, time=-1)
    order = aligned.original_student.values
    assert_allclose(aligned.w_cov, one.w_cov.values[0, -1][np.ix_(order, order)])
    papers = ol.Student.from_result(ds.sel(weight_fluctuations=False, K=2))
    assert not ol.solve(NOISY, papers, 1, times=[0], **WITH).w_cov.any()


def test_it_is_refused_where_it_has_no_meaning():
    model = ol.SCM(ol.Teacher.isotropic(2), eta_w_ratio=1)
    student = model.random_student(2, seed=0)
    for call in (
        lambda: ol.solve(model, student, 1, until=1, **WITH),
        lambda: ol.convergence(model, **WITH),
        lambda: ol.fixed_point(model, student, 1, **WITH),
        lambda: ol.equations(model, 2, **WITH),
    ):
        with pytest.raises(ol.InputError, match="do not fluctuate as N → ∞"):
            call()


@pytest.mark.parametrize("ratio", [0, 0.5])
def test_it_is_the_default_wherever_the_weights_are_trained(ratio):
    model, theory = dataclasses.replace(FIGURE_1, eta_w_ratio=ratio), WITH if ratio else PAPERS
    solution = ol.Student(GRADED.T, GRADED.T)
    for call in (
        lambda **one: ol.solve(model, RBF_START, 2, until=10, **one),
        lambda **one: ol.convergence(model, **one),
        lambda **one: ol.fixed_point(model, solution, 2, **one),
        lambda **one: (eq := ol.equations(model, 3, **one)).unpack(eq.pack(solution)),
    ):
        xr.testing.assert_identical(call(), call(**theory))
        assert call().weight_fluctuations == (ratio > 0)


@pytest.mark.slow
def test_the_predicted_deviations_are_those_of_simulated_runs():
    near, times = ol.Student(GRADED.T + 0.01 * np.eye(3), GRADED.T), [100, 1000, 5000]
    measured = ol.simulate(NOISY, near, 7.2, times=times, trials=600).std("trial")
    ours, papers = (
        ol.solve(NOISY, near, 7.2, times=times, variance=True, **one) for one in ({}, PAPERS)
    )
    for name in "QRw":
        units = measured[name].dims[2:]
        assert_allclose((ours[f"{name}_std"] / measured[name]).mean(units), 1, atol=0.06)
        assert ((papers[f"{name}_std"] / measured[name]).mean(units) < 0.92).all()
    assert_allclose(ours.eps_g, ol.solve(NOISY, near, 7.2, times=times).eps_g, rtol=1e-12)
