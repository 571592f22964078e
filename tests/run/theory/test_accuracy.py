"""At the default tolerance, ε_g is within 0.5% or 1e-11 of its converged value at every time."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import onlinelearn as ol

ONE, TWO, THREE = map(ol.Teacher.isotropic, (1, 2, 3))
BANDS = ol.Inputs.from_spectrum([3.0] * 20 + [1.0] * 30 + [0.2] * 50)


def assert_converged(found, expected):
    misses = np.abs(found - expected) / np.maximum(0.005 * expected, 1e-11)
    assert misses.max() < 1


def by_scipy(model, student, eta, times):
    """The same equations, in steps so short that no interpolation within them is in doubt."""
    eq = ol.equations(model, student.K)
    start = eq.pack(student)
    fastest = max(eta, np.abs(np.linalg.eigvals(eq.jacobian(start, eta))).max())
    options = {"t_eval": times, "rtol": 1e-12, "atol": 1e-14, "max_step": 1.5 / fastest}
    run = solve_ivp(lambda _, x: eq.rhs(x, eta), (0, times[-1]), start, "DOP853", **options)
    return eq.error(run.y.T)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("model", "K", "eta", "until"),
    [
        (ol.SCM(TWO), 2, 1.0, 600),
        (ol.SCM(THREE), 3, 0.5, 1200),
        (ol.SCM(ONE), 2, 0.5, 1500),
        (ol.SCM(TWO), 1, 0.5, 300),
        (ol.SCM(ONE, noise_variance=1e-6), 1, 0.05, 10_000),
        (ol.SCM(ol.Teacher.isotropic(2, w=[3, -2]), eta_w_ratio=1), 2, 0.1, 600),
        (ol.SCM(ONE, spherical=True, eta_w_ratio=0.3), 1, 0.05, 10_000),
        (ol.SCM(ol.Teacher.random(1, N=100, std=0.1, seed=0), inputs=BANDS), 1, 0.05, 10_000),
        (ol.SCM(TWO, activation="linear"), 3, 0.1, 300),
        slow(ol.SCM(TWO, activation="square"), 2, 0.01, 1000),
        slow(ol.SCM(ONE, activation="tanh"), 1, 0.5, 300),
        slow(ol.SCM(TWO, activation="relu"), 2, 0.35, 500),
    ],
)
def test_the_error_is_that_of_an_independent_integrator(model, K, eta, until):
    student = model.random_student(K, seed=0)
    if model.spherical:
        student = ol.Student([[1.0]], student.R)
    times = np.union1d(np.linspace(0, until, 501), np.geomspace(0.1, 0.999 * until, 200))
    found = ol.solve(model, student, eta, times=times).eps_g.values[0]
    assert_converged(found, by_scipy(model, student, eta, times))


@pytest.mark.slow
def test_relu_has_no_spike_after_it_has_learnt():
    model = ol.SCM(TWO, activation="relu")
    ds = ol.solve(model, model.random_student(2, seed=0, asymmetry=1e-12), 0.5, until=1000)
    assert ds.eps_g.sel(time=slice(440, None)).max() < 1e-11
    learning = ds.eps_g.sel(time=slice(300, 420)).values[0]
    assert (np.diff(learning) < 0).all()


@pytest.mark.parametrize("seed", range(6))
def test_long_runs_with_implicit_steps_and_schedules_have_converged(seed):
    rng = np.random.default_rng(seed)
    K, M, eta = rng.integers(2, 4), rng.integers(1, 4), rng.choice([0.05, 0.5])
    model = ol.SCM(ol.Teacher.isotropic(M), eta_w_ratio=seed % 2, noise_variance=1e-6 * (seed > 3))
    student = model.random_student(K, seed=seed, asymmetry=1e-6)
    schedule = [None, ol.schedules.inverse_time(3e4), ol.schedules.steps([900], [0.3])][seed % 3]
    found, expected = (
        ol.solve(model, student, eta, times=np.geomspace(1, 1e6, 500), schedule=schedule, rtol=rtol)
        for rtol in (1e-9, 1e-13)
    )
    assert_converged(found.eps_g.values, expected.eps_g.values)
