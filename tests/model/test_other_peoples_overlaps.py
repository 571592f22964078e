"""Printed, rounded, single-precision and labelled matrices are read as their owners mean them."""

import functools
import io
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

import onlinelearn as ol
from tests.plain_sgd import random_task

FORMS = {
    **{f"{n} decimals": (functools.partial(np.round, decimals=n), 10.0**-n) for n in (3, 4, 6)},
    **{
        f"{n} digits": (np.vectorize(lambda x, n=n: float(f"{x:.{n}g}")), 10.0 ** (1 - n))
        for n in (3, 5)
    },
    "float32": (np.float32, 1e-6),
}
forms = st.sampled_from(list(FORMS))


def gram_matrix(ds):
    run = ds.isel(eta=0, time=0, trial=0, missing_dims="ignore")
    Q, R, T = (run[name].values for name in "QRT")
    return np.block([[Q, R], [R.T, T]])


def quietly(function, *arguments, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*look rounded", ol.RunWarning)
        return function(*arguments, **options)


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_every_printed_state_of_a_run_can_be_continued(form):
    printed, error = FORMS[form]
    model = ol.SCM(ol.Teacher.isotropic(3))
    student = model.random_student(3, seed=0, asymmetry=1e-2)
    ds = ol.solve(model, student, 0.5, times=np.linspace(0, 1000, 51))
    for Q, R in zip(ds.Q[0].values, ds.R[0].values, strict=True):
        rest = quietly(ol.solve, model, ol.Student(printed(Q), printed(R)), 0.5, times=[0, 1])
        assert np.linalg.eigvalsh(gram_matrix(rest))[0] > -2e-7
        np.testing.assert_allclose(rest.Q[0, 0], Q, atol=2 * error)
        np.testing.assert_allclose(rest.R[0, 0], R, atol=2 * error)


@given(forms, st.integers(1, 10), st.integers(1, 5), st.integers(2, 6), st.integers(0, 999))
def test_rounded_overlaps_of_vectors_fit_the_vectors_dimensions(form, K, M, N, seed):
    (printed, error), task = FORMS[form], random_task(K, M, N, seed)
    teacher = quietly(ol.Teacher, printed(task.teacher.T))
    student = ol.Student(printed(task.student.Q), printed(task.student.R))
    ds = quietly(ol.simulate, ol.SCM(teacher, N=N), student, 0.1, times=[0, 1])
    vectors = np.vstack([task.J, task.B])
    true = vectors @ vectors.T
    np.testing.assert_allclose(gram_matrix(ds), true, atol=4 * error * max(1, true.max()))


def test_the_move_is_to_the_nearest_possible_overlaps():
    Q, R = np.array([[1.0, 0.001], [0.001, 0.999]]), np.array([[1.0, 0.0], [0.0, 1.0]])
    with pytest.warns(ol.RunWarning, match=r"look rounded.*differ by up to \d\.\de-04"):
        ds = ol.solve(ol.SCM(ol.Teacher.isotropic(2)), ol.Student(Q, R), 0.5, times=[0])

    def distance(Q_moved, R_moved):
        return 1e6 * (((Q_moved - Q) ** 2).sum() + 2 * ((R_moved - R) ** 2).sum())

    def of_vectors(J):
        return distance(J.reshape(2, 4) @ J.reshape(2, 4).T, J.reshape(2, 4)[:, :2])

    best = minimize(of_vectors, np.eye(2, 4).ravel() + 0.01).fun
    assert distance(ds.Q_start.values, ds.R_start.values) == pytest.approx(best, rel=1e-3)


def test_single_precision_passes_without_a_word():
    J, B = np.random.default_rng(0).standard_normal((2, 10, 3)).astype(np.float32)
    model = ol.SCM(ol.Teacher(B[:2] @ B[:2].T), N=3)
    for student in (ol.Student(J @ J.T, J @ B[:2].T), ol.Student.from_vectors(J, B[:2])):
        ds = ol.simulate(model, student, 0.01, until=1)
        np.testing.assert_allclose(ds.Q[0, 0, 0], J @ J.T, atol=1e-5)
        ol.solve(model, student, 0.01, until=1)


@given(forms, st.integers(0, 999))
def test_a_rounded_teacher_is_the_same_teacher_and_a_changed_one_is_not(form, seed):
    (printed, error), task = FORMS[form], random_task(2, 3, 8, seed)
    T, w = task.teacher.T, task.teacher.w
    exact = ol.solve(ol.SCM(task.teacher), task.student, 0.1, times=[1])
    ds = quietly(ol.solve, ol.SCM(ol.Teacher(printed(T), w)), task.student, 0.1, times=[1])
    np.testing.assert_allclose(ds.eps_g, exact.eps_g, atol=5 * error)
    other = ol.Teacher(printed(T + 40 * error * T.max() * np.eye(3)), w)
    with pytest.raises(ol.InputError, match="made for a teacher"):
        ol.solve(ol.SCM(other), task.student, 0.1, times=[1])


@pytest.mark.parametrize(
    ("Q", "R"), [(1.0, 1.01), (1.0, 1.001), (0.5, 0.71), (0.123456, 0.351463), (np.pi, 1.773)]
)
def test_overlaps_that_no_rounding_explains_are_refused(Q, R):
    with pytest.raises(ol.InputError, match="No vectors have"):
        ol.solve(ol.SCM(ol.Teacher.isotropic(1)), ol.Student(Q, R), 0.5, until=1)


def test_a_short_vector_that_has_no_room_is_not_dropped_in_silence():
    model = ol.SCM(ol.Teacher.isotropic(2), N=2)
    with pytest.raises(ol.InputError, match="need 3 dimensions"):
        ol.simulate(model, ol.Student([[1e-6]], [[0, 0]]), 0.1, until=1)
    with pytest.warns(ol.RunWarning, match="nearest possible"):
        ol.simulate(model, ol.Student([[1e-8]], [[0, 0]]), 0.1, until=1)


@pytest.mark.parametrize(("K", "M"), [(1, 1), (1, 3), (3, 1), (2, 2)])
def test_what_loadtxt_returns_is_read(K, M):
    def reloaded(values):
        np.savetxt(text := io.StringIO(), values)
        return np.loadtxt(io.StringIO(text.getvalue()))

    task = random_task(K, M, 8)
    teacher, student = task.teacher, task.student
    assert ol.Teacher(*map(reloaded, (teacher.T, teacher.w))) == teacher
    assert ol.Student(*map(reloaded, (student.Q, student.R, student.w))) == student
    assert ol.Student.from_vectors(reloaded(task.J), reloaded(task.B), student.w[None]) == student


def test_pandas_nullable_numbers_are_read_and_missing_ones_are_refused():
    student = random_task(3, 2, 8).student
    Q, R = (pd.DataFrame(values).astype("Float64") for values in (student.Q, student.R))
    assert ol.Student(Q, R, pd.Series(student.w, dtype="Float64")) == student
    R.iloc[0, 0] = pd.NA
    for holed in (R, np.ma.masked_greater(student.R, 0)):
        with pytest.raises(ol.InputError, match=r"cannot be read as numbers|is not finite"):
            ol.Student(Q, holed)


@pytest.mark.parametrize("convert", [lambda values: values, xr.DataArray.to_pandas])
def test_labelled_matrices_are_read_by_name_and_label(convert):
    task = random_task(3, 3, 8)
    model = ol.SCM(task.teacher, N=8)
    ds = ol.simulate(model, task.student, 0.1, times=[1], keep_vectors=True).squeeze()
    shuffle = [2, 0, 1]
    Q, R, w = ds.Q[:, shuffle].T.sortby("student_2"), ds.R[shuffle].T, ds.w[::-1]
    assert ol.Student(*map(convert, (Q, R, w))) == ol.Student.from_result(ds)
    assert ol.Teacher(convert(ds["T"][:, shuffle]), convert(ds.w_teacher[::-1])) == task.teacher
    student = ol.Student.from_vectors(convert(ds.J.T), convert(ds.B.T), convert(w))
    np.testing.assert_allclose(student.R, ds.R)
    np.testing.assert_array_equal(student.w, ds.w)


def test_dimensions_of_length_one_are_passed_over():
    task = random_task(1, 2, 8)
    ds = ol.solve(ol.SCM(task.teacher), task.student, 0.1, times=[1])
    assert ol.Student(ds.Q, ds.R.T, ds.w) == ol.Student.from_result(ds)
