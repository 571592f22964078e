"""`Inputs`: what it reads and refuses, and what a run among them returns."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import sparse

import onlinelearn as ol
from tests.plain_sgd import random_task
from tests.scenarios import EVERY_OPTION

N = 12
PIXELS = np.random.default_rng(0).integers(0, 256, (50, N), dtype=np.uint8)
PIXELS[:, 3] = 255  # a pixel that never changes
ROWS = (PIXELS - PIXELS.mean(axis=0)) / np.sqrt(PIXELS.var(axis=0).mean())
S = ROWS.T @ ROWS / len(ROWS)
TASK = random_task(2, 2, N)
ON_DATA = ol.SCM(TASK.teacher, inputs=ol.Inputs.from_data(PIXELS))
TWO_BANDS = ol.SCM(TASK.teacher, inputs=ol.Inputs.from_spectrum([2, 0.5] * (N // 2)))


def curve(model, **options):
    return ol.solve(model, TASK.student, 0.5, times=[0, 5, 20], **options)


@pytest.mark.parametrize(
    "X",
    [
        PIXELS.tolist(),
        PIXELS.reshape(50, 3, 4),
        PIXELS.reshape(50, 2, 2, 3).astype(">i2"),
        np.asfortranarray(PIXELS / 255),
        1e-200 * PIXELS,
        PIXELS + 1e9,
        pd.DataFrame(PIXELS),
        pd.DataFrame(PIXELS).astype("Int64").astype({0: float}),
        xr.DataArray(PIXELS),
        sparse.csr_array(PIXELS),
    ],
    ids=range(10),
)
def test_data_in_any_form_give_the_run_of_their_covariance(X):
    inputs = ol.Inputs.from_data(X)
    assert inputs.eigenvalues.mean() == pytest.approx(1) and inputs.eigenvalues[-1] == 0
    ours, plain = (
        curve(replace(ON_DATA, inputs=i)) for i in (inputs, ol.Inputs.from_covariance(S))
    )
    np.testing.assert_allclose(ours.R, plain.R, atol=1e-7)


def test_overlaps_are_the_covariances_of_the_fields():
    start = curve(ON_DATA).isel(eta=0, time=0)
    np.testing.assert_allclose(start.Q, TASK.J @ S @ TASK.J.T, atol=1e-12)
    np.testing.assert_allclose(start.R, TASK.J @ S @ TASK.B.T, atol=1e-12)
    np.testing.assert_allclose(start["T"], TASK.B @ S @ TASK.B.T, atol=1e-12)


@pytest.mark.parametrize(
    "activation",
    ["erf", *(pytest.param(one, marks=pytest.mark.slow) for one in ("linear", "relu"))],
)
def test_the_identity_gives_the_isotropic_numbers(activation):
    model = ol.SCM(TASK.teacher, activation=activation, **EVERY_OPTION)
    for inputs in (ol.Inputs.from_covariance(np.eye(N)), ol.Inputs.from_spectrum(np.ones(N))):
        ours = curve(replace(model, inputs=inputs))
        for name, values in curve(model).items():
            np.testing.assert_allclose(ours[name], values, atol=1e-7)


@pytest.mark.slow
def test_one_linear_unit_forgets_each_band_at_its_own_rate():
    model = ol.SCM(teacher := ol.Teacher.from_vectors(TASK.B[:1]), activation="linear")
    model, times = replace(model, inputs=ol.Inputs.from_spectrum(np.arange(N))), np.arange(4)
    student = ol.Student.from_vectors(TASK.J[:1], teacher)
    ds = ol.solve(model, student, 0.1, times=times, first_order=True)
    left = (TASK.J[0] - TASK.B[0]) ** 2 * np.exp(-0.2 * np.outer(times, np.arange(N)))
    np.testing.assert_allclose(ds.eps_g[0], left @ np.arange(N) / 2, rtol=1e-6)


def test_bands_are_kept_at_every_time_only_if_asked_for():
    assert not any({"band", "time"} <= set(one.dims) for one in curve(ON_DATA).variables.values())
    kept = curve(ON_DATA, keep_bands=True)
    xr.testing.assert_allclose(
        (kept.R_band * kept.band_variance).sum("band").variable, kept.R.variable
    )
    rest = ol.solve(ON_DATA, ol.Student.from_result(kept.sel(time=5)), 0.5, start=5, times=[20])
    np.testing.assert_allclose(rest.R[0, 0], kept.R[0, -1], atol=1e-7)
    with pytest.raises(ol.InputError, match="keep_bands=True"):
        ol.solve(ON_DATA, ol.Student.from_result(curve(ON_DATA).sel(time=5)), 0.5, until=1)


@pytest.mark.slow
def test_a_simulation_gives_vectors_in_the_users_coordinates_and_their_error_on_the_data():
    model = replace(ON_DATA, activation="tanh")
    run = ol.simulate(model, TASK.student, 0.5, times=[0, 9], keep_vectors=True).isel(
        eta=0, trial=0
    )
    np.testing.assert_allclose(run.J[0], TASK.J, atol=1e-12)
    np.testing.assert_array_equal(run.B, TASK.B)
    J = run.J.values[1]
    np.testing.assert_allclose(J[:, 3], TASK.J[:, 3], atol=1e-12)
    delta = np.tanh(ROWS @ TASK.B.T) @ TASK.teacher.w - np.tanh(ROWS @ J.T) @ TASK.student.w
    assert run.eps_data[1].item() == pytest.approx((delta**2).mean() / 2)


@pytest.mark.slow
def test_the_analyses_work_among_bands():
    limit = ol.convergence(TWO_BANDS).eta_max.item()
    near = ol.Student.from_vectors(TASK.B + 1e-3 * TASK.J, TASK.teacher, TASK.teacher.w)
    stable, unstable = ol.solve(TWO_BANDS, near, [0.97 * limit, 1.03 * limit], until=500).eps_g
    assert stable[-1] < stable[0] / 10 and unstable[-1] > 10 * unstable[0]
    noisy = replace(TWO_BANDS, noise_variance=0.01)
    rest = ol.solve(noisy, near, 0.5, times=[1e5])
    assert ol.fixed_point(noisy, near, 0.5).eps_g.item() == pytest.approx(rest.eps_g.item(), 1e-5)
    best = ol.optimal_schedule(noisy, TASK.student, 100).eps_g[0, -1]
    assert best < ol.solve(noisy, TASK.student, np.geomspace(0.1, 3, 20), times=[100]).eps_g.min()


def test_a_sweep_over_spectra_keeps_each_points_model_and_student(monkeypatch):
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")
    models = {"none": replace(TWO_BANDS, inputs=None), "two": TWO_BANDS, "data": ON_DATA}
    ds = ol.sweep(lambda task: curve(task), {"task": models})
    for name, model in models.items():
        point = ds.sel(task=name)
        assert ol.model_of(point) == model
        again = ol.solve(model, ol.Student.from_result(point), 0.5, times=[0])
        assert again.eps_g.item() == pytest.approx(point.eps_g[0, -1].item())
    assert ol.phases(ds).plateaus.shape == (3, 1)


def spoilt(value):
    table = pd.DataFrame(PIXELS, columns=list("abcdefghijkl"), dtype=object)
    table.loc[7, "c"] = value
    return table


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ol.Inputs.from_data(spoilt(np.nan)), "row 7 and column 'c'"),
        (lambda: ol.Inputs.from_data(spoilt(pd.NA)), "row 7 and column 'c'"),
        (lambda: ol.Inputs.from_data(spoilt("n/a")), "row 7 and column 'c', is 'n/a'"),
        (lambda: ol.Inputs.from_data(spoilt(np.inf).to_numpy(float)), r"X\[7, 2\] is inf"),
        (lambda: ol.Inputs.from_data([[1, 2], [3, "x"]]), r"X\[1, 1\] is 'x'"),
        (lambda: ol.Inputs.from_data(np.ma.masked_equal([[1, 2], [3, 9]], 9)), r"X\[1, 1\]"),
        (lambda: ol.Inputs.from_data([[1, 2], [3, 4], [5]]), "Row 2"),
        (lambda: ol.Inputs.from_data(np.c_[PIXELS, :50]), r"X\[:, 12\] seems to number the rows"),
        (lambda: ol.Inputs.from_data(pd.DataFrame(ROWS).reset_index()), "'index' numbers the rows"),
        (lambda: ol.Inputs.from_data(pd.DataFrame(ROWS).assign(target=1)), "'target' is named as"),
        (lambda: ol.Inputs.from_data(pd.DataFrame(ROWS).assign(k="cat")), "'k' holds the names"),
        (lambda: ol.Inputs.from_data([1, 2, 3]), "two or more rows"),
        (lambda: ol.Inputs.from_data("digits.csv"), "Give an array"),
        (lambda: ol.Inputs.from_data(np.ones((5, 3))), "never vary"),
        (lambda: ol.Inputs.from_covariance(PIXELS), "from_data"),
        (lambda: ol.Inputs.from_covariance([[1, 0.5], [0, 1]]), "not symmetric"),
        (lambda: ol.Inputs.from_covariance([[1, 2], [2, 1]]), "negative eigenvalue"),
        (lambda: ol.Inputs.from_spectrum([1, -1]), r"eigenvalues\[1\]"),
        (lambda: ol.Inputs(S), "from_covariance"),
        (lambda: ol.SCM(TASK.teacher, inputs=PIXELS), "Inputs.from_data"),
        (lambda: replace(ON_DATA, N=5), "Leave N out"),
        (lambda: replace(ON_DATA, teacher=ol.Teacher.isotropic(2)), "from_vectors"),
        (lambda: replace(ON_DATA, teacher=random_task(1, 1, 13).teacher), "13 components"),
        (
            lambda: ol.solve(ON_DATA, ON_DATA.random_student(2, seed=0, asymmetry=0), 1, until=1),
            "sample_student",
        ),
        (lambda: ol.solve(ON_DATA, random_task(2, 2, N, 1).student, 1, until=1), "other vectors"),
        (lambda: curve(ON_DATA, variance=True), "simulate"),
        (lambda: curve(ol.SCM(TASK.teacher), keep_bands=True), "no bands"),
        (lambda: ol.simulate(ON_DATA, TASK.student, 1, until=1, method="overlaps"), "directions"),
        (lambda: ol.symmetric_point(ON_DATA, 0.5), "fixed_point"),
        (lambda: ol.convergence(replace(ON_DATA, activation="relu")), "kinked"),
        (
            lambda: ol.solve(TWO_BANDS, ol.Student.from_result(curve(ON_DATA)), 1, until=1),
            "other in",
        ),
    ],
)
def test_what_is_refused(make, message):
    with pytest.raises(ol.InputError, match=message):
        make()


def test_a_run_goes_on_from_any_time_at_which_its_vectors_were_kept():
    runs = ol.simulate(
        ON_DATA, ON_DATA.random_student(2, seed=0), 0.1, times=[0, 5, 9], keep_vectors=True
    )
    for moment in (runs.sel(time=5), ol.align_units(runs).sel(time=5)):
        student = ol.Student.from_result(moment)
        for run in (ol.solve, ol.simulate):
            rest = run(ON_DATA, student, 0.1, start=5, times=[5])
            np.testing.assert_allclose(rest.Q.squeeze(), moment.Q.squeeze(), atol=1e-12)


def test_rows_that_are_trained_on_are_no_test_set():
    with pytest.raises(ol.InputError, match="none are left for a test"):
        ol.simulate(ON_DATA, ON_DATA.random_student(2, seed=0), 0.1, until=1, test_size=5)


def test_a_seed_fixes_the_run_whichever_eigenvectors_lapack_chooses(monkeypatch):
    rng, eigh = np.random.default_rng(0), np.linalg.eigh
    u = rng.standard_normal(12)
    covariance = np.eye(12) + 5 * np.outer(u, u) / (u @ u)

    def other_eigh(matrix):
        values, axes = eigh(matrix)
        turn = np.linalg.qr(rng.standard_normal((11, 11))).Q
        return values, np.hstack([axes[:, :11] @ turn, -axes[:, 11:]])

    ours = ol.Inputs.from_covariance(covariance)
    with monkeypatch.context() as patch:
        patch.setattr(np.linalg, "eigh", other_eigh)
        theirs = ol.Inputs.from_covariance(covariance)
    runs = []
    for inputs in (ours, theirs):
        model = ol.SCM(ol.Teacher.random(2, 12, std=0.3, seed=0), inputs=inputs)
        runs.append(ol.simulate(model, model.random_student(2, seed=0), 0.1, times=[0, 5]).R)
    np.testing.assert_allclose(*runs, atol=1e-10)


def test_columns_of_very_different_sizes_keep_all_their_directions():
    X = pytest.importorskip("sklearn.datasets").load_breast_cancer().data
    exact = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    for inputs in (ol.Inputs.from_data(X), ol.Inputs.from_covariance(np.cov(X.T))):
        np.testing.assert_allclose(
            inputs.eigenvalues / inputs.eigenvalues[0], exact / exact[0], 1e-3
        )


@pytest.mark.parametrize("size", [6, 200])
def test_round_off_makes_no_direction_and_parts_no_band(size):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 3)) @ rng.standard_normal((3, size)) + 100
    for inputs in (ol.Inputs.from_data(X), ol.Inputs.from_covariance(np.cov(X.T))):
        assert np.count_nonzero(inputs.eigenvalues) == 3
    axes = np.linalg.qr(rng.standard_normal((size, size))).Q
    inputs = ol.Inputs.from_covariance(axes * np.resize([1, 1e-11, 0], size) @ axes.T)
    np.testing.assert_allclose(np.unique(inputs.eigenvalues), [0, 1e-11, 1], rtol=1e-3)


def test_coordinates_and_years_are_inputs():
    table = pd.DataFrame(ROWS[:, :2], columns=["x", "y"]).assign(year=range(1970, 2020))
    exact = np.linalg.eigvalsh(table.cov())[::-1]
    np.testing.assert_allclose(ol.Inputs.from_data(table).eigenvalues, exact / exact.mean())


def test_fewer_rows_than_columns_give_the_axes_of_their_covariance():
    inputs = ol.Inputs.from_data(np.random.default_rng(0).standard_normal((5, 12)))
    axes = inputs._to_axes(np.eye(12))
    rebuilt = (axes * inputs.eigenvalues) @ axes.T
    np.testing.assert_allclose(rebuilt, np.cov(inputs._given.T, bias=True), atol=1e-12)
    np.testing.assert_allclose(axes @ axes.T, np.eye(12), atol=1e-12)
    np.testing.assert_allclose(inputs._from_axes(axes[None]), [np.eye(12)], atol=1e-12)


def test_a_few_wide_rows_need_no_square_matrix():
    rng, width = np.random.default_rng(0), 50_000  # whose square would take 20 GB
    inputs = ol.Inputs.from_data(rng.standard_normal((6, width)))
    model = ol.SCM(ol.Teacher.random(2, width, std=width**-0.5, seed=0), inputs=inputs)
    J = rng.standard_normal((2, width)) / width**0.5
    first = ol.solve(model, ol.Student.from_vectors(J, model.teacher), 0.5, times=[0])
    fields = inputs._given @ J.T
    np.testing.assert_allclose(first.Q.squeeze(), fields.T @ fields / 6)
    np.testing.assert_allclose(first.Q_band_start.sum("band"), J @ J.T, atol=1e-12)
