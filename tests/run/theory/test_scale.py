"""A problem that is stated in other units is the same problem, and has the same answers."""

import dataclasses
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose

import onlinelearn as ol

N = 12
B, J = np.random.default_rng(0).standard_normal((2, 2, N)) / N**0.5


class Problem(NamedTuple):
    model: ol.SCM | ol.RBF
    student: ol.Student
    until: float
    eta: float  # this and the rest: the factor by which the units have changed it
    overlap: float = 1.0
    weight: float = 1.0
    error: float = 1.0


def networks(length=1.0, weight=1.0):
    teacher = ol.Teacher.from_vectors(length * B, weight * np.array([1.0, 0.8]))
    return teacher, ol.Student.from_vectors(0.6 * length * J, teacher, weight * np.full(2, 0.7))


def inputs(c):
    teacher, student = networks(length=c**-0.5)
    spectrum = ol.Inputs.from_spectrum(c * np.repeat([1.5, 0.5], N // 2))
    model = ol.SCM(teacher, inputs=spectrum, eta_w_ratio=0.5 * c, noise_variance=0.01)
    return Problem(model, student, 60, 1 / c)


def lengths(c, activation="linear"):
    teacher, student = networks(length=c**0.5)
    options = {"activation": activation, "eta_w_ratio": 0.5 / c * (activation == "linear")}
    model = ol.SCM(teacher, N=100, noise_variance=0.01 * c, weight_decay=1e-3, **options)
    return Problem(model, student, 60, 1, overlap=c, error=c)


def relu(c):
    return lengths(c, "relu")


def weights(c):
    teacher, student = networks(weight=c**0.5)
    model = ol.SCM(teacher, N=100, eta_w_ratio=0.5 * c, noise_variance=0.01 * c)
    return Problem(model, student, 60, 1 / c, weight=c**0.5, error=c)


def widths(c):
    teacher, student = networks(length=c**0.5)
    options = {"basis_variance": 4 * c, "input_variance": c, "eta_w_ratio": 0.1 / c}
    return Problem(ol.RBF(teacher, N=N, noise_variance=1e-3, **options), student, 300, 30 * c, c)


every_problem = pytest.mark.parametrize(
    "problem", [inputs, lengths, weights, widths, pytest.param(relu, marks=pytest.mark.slow)]
)


def assert_alike(answers, problem, rtol, scales=(1e-9, 1e9)):
    """``answers(problem)`` are in the units of c = 1."""
    expected = answers(problem(1.0))
    for c in scales:
        for found, wanted in zip(answers(problem(c)), expected, strict=True):
            assert np.isfinite(wanted).all()
            assert_allclose(found, wanted, rtol=0, atol=rtol * float(np.abs(wanted).max()))


def blocks(ds, p, suffix=""):
    return ds[f"Q{suffix}"] / p.overlap, ds[f"R{suffix}"] / p.overlap, ds[f"w{suffix}"] / p.weight


@every_problem
def test_a_long_run(problem):
    def answers(p):
        times = [10, p.until, 2000 if isinstance(p.model, ol.RBF) else 1e10]
        ds = ol.solve(p.model, p.student, 0.3 * p.eta, times=times)
        return *blocks(ds, p), np.log(ds.eps_g / p.error)

    assert_alike(answers, problem, 1e-6)


@every_problem
def test_the_jacobian(problem):
    def answers(p):
        eq = ol.equations(p.model, 2)
        x = eq.pack(p.student)
        change = eq.unpack(eq.jacobian(x, 0.3 * p.eta) @ (x * np.cos(np.arange(len(x)))))
        return blocks(change, p)

    assert_alike(answers, problem, 1e-8)


@pytest.mark.parametrize("problem", [lengths, weights, widths])
def test_the_variances(problem):
    def answers(p):
        ds = ol.solve(p.model, p.student, 0.3 * p.eta, times=[5], variance=True)
        return blocks(ds, p, "_std")

    assert_alike(answers, problem, 1e-5)


@every_problem
def test_a_fixed_point(problem):
    def answers(p):
        run = ol.solve(p.model, p.student, 0.3 * p.eta, times=[100 * p.until])
        point = ol.fixed_point(p.model, run, 0.25 * p.eta)
        return *blocks(point, p), point.eps_g / p.error, point.eigenvalue

    assert_alike(answers, problem, 1e-5)


@every_problem
def test_convergence(problem):
    def answers(p):
        quiet = dataclasses.replace(p.model, noise_variance=0, weight_decay=0)
        ds = ol.convergence(quiet, 0.3 * p.eta)
        rates = (ds[name] / p.eta for name in ("eta_max", "eta_opt", "eta_opt_error"))
        return *rates, ds.zero_modes, ds.eigenvalue

    assert_alike(answers, problem, 1e-5)


@pytest.mark.parametrize("problem", [weights, widths, pytest.param(relu, marks=pytest.mark.slow)])
def test_the_symmetric_point(problem):
    def answers(p):
        teacher = ol.Teacher(p.overlap * np.eye(2), np.full(2, p.weight))
        point = ol.symmetric_point(dataclasses.replace(p.model, teacher=teacher), 0.3 * p.eta)
        escape = point.R_escape / np.abs(point.R_escape).max()
        return *blocks(point, p), point.eigenvalue, escape

    assert_alike(answers, problem, 1e-5)


@pytest.mark.slow
def test_the_best_schedule():
    def answers(p):
        best = ol.optimal_schedule(p.model, p.student, 20)
        assert best.converged
        return best.eps_g[0, -1] / p.error, best.rate.mean() / p.eta

    assert_alike(answers, inputs, 2e-3, scales=[1e9])
