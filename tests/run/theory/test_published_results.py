"""Published results on other activations and on minibatches, by the theory and by simulation."""

from dataclasses import replace
from math import factorial

import numpy as np
import pytest
from numpy.polynomial import hermite_e

import onlinelearn as ol

pytestmark = pytest.mark.slow

ONE = ol.Teacher.isotropic(1)
COMMITTEE = ol.SCM(ol.Teacher.isotropic(2), N=200)
STUDENT = ol.Student(Q=0.5 * np.eye(2), R=np.diag([0.2, 0.1]))


def median_time(runs, level):
    return np.median(ol.time_to(runs, level).fillna(np.inf))


def hermite_task(p, N):
    """ε_g = 1 − Rᵖ on the sphere, at a rate at which the pull beats the noise from the start."""
    powers = hermite_e.herme2poly([0] * p + [1]) / np.sqrt(factorial(p))
    model = ol.SCM(ONE, N=N, activation=ol.Activation.polynomial(powers), spherical=True)
    R = 3 / np.sqrt(N)
    return model, ol.Student([[1.0]], [[R]]), (0.03 if p < 4 else 0.003) * R ** max(p - 2, 0)


def hermite_wait(p, N):
    """The fall is too sudden to interpolate on a coarse grid, so a second run looks closely."""
    times = np.geomspace(1, 100 * max(N ** (p - 2), 10), 501)
    rough = ol.time_to(ol.solve(*hermite_task(p, N), times=times), 0.5).item()
    times = rough * np.linspace(0.9, 1.1, 501)
    return ol.time_to(ol.solve(*hermite_task(p, N), times=times), 0.5).item()


# Ben Arous, Gheissari and Jagannath (2021): the information exponent sets the examples needed.


def test_the_wait_for_exponent_one_does_not_grow():
    assert hermite_wait(1, 10**8) == pytest.approx(hermite_wait(1, 10**6), rel=0.01)


def test_the_wait_for_exponent_two_grows_as_the_logarithm():
    growth = 2 * 0.03 - 6 * 0.03**2
    added = np.diff([hermite_wait(2, N) for N in (10**4, 10**6, 10**8)])
    assert added == pytest.approx(np.log(100) / (2 * growth), rel=0.01)


@pytest.mark.parametrize("p", [3, 4])
def test_a_higher_exponent_needs_a_power_of_N_examples(p):
    few, many = (N * hermite_wait(p, N) for N in (10**4, 10**5))
    assert np.log10(many / few) == pytest.approx(p - 1, abs=0.01)


@pytest.mark.parametrize("N", [100, 400])
@pytest.mark.parametrize("p", [1, 2, 3])
def test_simulated_units_wait_as_long_as_the_theory_says(p, N):
    """The cubic's waits scatter by 30%, so the median of 41 is good to 6%."""
    wait = hermite_wait(p, N)
    runs = ol.simulate(*hermite_task(p, N), until=1.5 * wait, trials=41)
    assert median_time(runs, 0.5) == pytest.approx(wait, rel=0.2 if p == 3 else 0.06)


# Arnaboldi, Krzakala, Loureiro and Stephan (2023): phase retrieval needs N ln N examples.


def retrieval(N):
    model = ol.SCM(ONE, N=N, activation="square", spherical=True)
    return model, ol.Student([[1.0]], [[N**-0.5]])


@pytest.mark.parametrize("N", [100, 10**4, 10**8])
@pytest.mark.parametrize("eta", [0.02, 1 / 12, 0.15, 0.2])
def test_phase_retrieval_follows_its_closed_form(N, eta):
    ds = ol.solve(*retrieval(N), eta, until=200, rtol=1e-11)
    odds = np.exp(8 * eta * (1 - 6 * eta) * ds.time.values) / (N - 1)
    np.testing.assert_allclose(ds.eps_g[0], 2 / (1 + odds), atol=1e-5)


def test_simulated_phase_retrieval_takes_three_ln_N():
    """A run's time scatters by about 6, so the median of 101 is good to 0.75."""
    for N in (300, 3000):
        runs = ol.simulate(*retrieval(N), 1 / 12, until=32, trials=101)
        assert median_time(runs, 1.0) == pytest.approx(3 * np.log(N), abs=2.25)


# Goyal and others (2017): small batches follow one curve, if their mean's rate grows with them.


@pytest.mark.parametrize("batch_size", [4, 20])
def test_linear_scaling_keeps_the_committees_curve(batch_size):
    single = ol.time_to(ol.solve(COMMITTEE, STUDENT, 1.0, until=150), 1e-4).item()
    model = replace(COMMITTEE, batch_size=batch_size)
    theory = ol.solve(model, STUDENT, 1.0, until=150)
    assert ol.time_to(theory, 1e-4).item() == pytest.approx(single, rel=0.005)
    runs = ol.simulate(model, STUDENT, 1.0, until=150, trials=31)
    assert median_time(runs, 1e-4) == pytest.approx(single, rel=0.05)


# McCandlish and others (2018): steps trade against examples, about a critical batch size.


@pytest.mark.parametrize("batch_size", [1, 50, 500, 5000])
def test_a_linear_units_best_rate_falls_once_the_batch_nears_N(batch_size):
    model = ol.SCM(ONE, N=500, activation="linear", batch_size=batch_size)
    best = 1 / (1 + (batch_size - 1) / 500)
    assert ol.convergence(model).eta_max.item() == pytest.approx(2 * best, rel=1e-5)


@pytest.mark.parametrize("batch_size", [100, 1000])
def test_simulated_committees_lose_the_solution_at_the_largest_rate(batch_size):
    model = replace(COMMITTEE, batch_size=batch_size)
    limit = ol.convergence(model).eta_max.item()
    stiff = 2 / (np.pi * np.sqrt(3)) + 1 / np.pi
    single = ol.convergence(COMMITTEE).eta_max.item()
    assert 1 / limit == pytest.approx(1 / single + stiff * batch_size / (2 * model.N), rel=0.01)
    near = ol.Student(Q=1.001 * np.eye(2), R=np.eye(2))
    times = [0, 100 * batch_size / model.N]
    runs = ol.simulate(model, near, [0.9 * limit, 1.1 * limit], times=times, trials=5)
    growth = runs.eps_g.isel(time=-1) / runs.eps_g.isel(time=0)
    assert growth.isel(eta=0).max() < 0.1 and growth.isel(eta=1).min() > 10


def examples_at_the_best_rate(model, simulated):
    limit = ol.convergence(model).eta_max.item()
    times = np.arange(160) * np.ceil(model.N / model.batch_size) * model.batch_size / model.N
    waits = ol.time_to(ol.solve(model, STUDENT, limit * np.arange(70, 95) / 100, times=times), 1e-4)
    if not simulated:
        return model.N * waits.min().item()
    times = times[times < 1.3 * waits.min().item()]
    runs = ol.simulate(model, STUDENT, waits.idxmin().item(), times=times, trials=15)
    return model.N * median_time(runs, 1e-4)


def critical_batch(N, simulated=False):
    """From a fit of P = P_min (1 + b / b_crit), which must hold at every size."""
    sizes = N * np.array([1, 5, 20, 50, 100]) // 10
    models = [replace(COMMITTEE, N=N, batch_size=size) for size in sizes]
    examples = np.array([examples_at_the_best_rate(model, simulated) for model in models])
    slope, fewest = np.polyfit(sizes, examples, 1, w=1 / examples)
    np.testing.assert_allclose(examples, fewest + slope * sizes, rtol=0.05)
    return fewest / slope


def test_the_critical_batch_is_the_simulated_one_and_grows_with_N():
    critical = critical_batch(200)
    assert critical_batch(200, simulated=True) == pytest.approx(critical, rel=0.1)
    assert critical_batch(2000) == pytest.approx(10 * critical, rel=0.02)


# Arnaboldi and others (2024): batches help up to N to the power of half the information exponent.


@pytest.mark.parametrize(("p", "small", "large"), [(2, 1, 30), (3, 0.2, 4)])
@pytest.mark.parametrize("N", [400, 6400])
def test_the_largest_useful_batch_grows_with_the_exponent(p, small, large, N):
    model, student, eta = hermite_task(p, N)
    wait = hermite_wait(p, N)
    useful, harmful = (
        ol.solve(replace(model, batch_size=round(share * N ** (p / 2))), student, eta, times=[time])
        for share, time in [(small, 1.2 * wait), (large, 2 * wait)]
    )
    assert useful.eps_g.item() < 0.5 < harmful.eps_g.item()


def test_simulated_cubic_units_can_use_batches_above_N():
    model, student, eta = hermite_task(3, 150)
    wait = hermite_wait(3, 150)
    useful, harmful = (
        ol.simulate(replace(model, batch_size=size), student, eta, until=2 * wait, trials=trials)
        for size, trials in [(370, 41), (7400, 5)]
    )
    assert median_time(useful, 0.5) == pytest.approx(wait, rel=0.2)
    assert harmful.eps_g.min() > 0.5
