"""The excess error of a constant rate, and its removal by annealing."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import onlinelearn as ol

NOISE = 0.01
NOISY = ol.SCM(ol.Teacher.isotropic(3), N=50, noise_variance=NOISE)
RBF = ol.RBF(ol.Teacher.graded([0.5, 1.0, 1.5]), N=8, eta_w_ratio=0)
TASKS = {
    "noisy committee": (NOISY, 3),
    "small committee": (ol.SCM(ol.Teacher.isotropic(3, w=[1, 1, 0.5]), N=50), 2),
    "noisy RBF": (replace(RBF, noise_variance=NOISE), 3),
    "small RBF": (RBF, 2),
}
# The eigenvalues of ⟨g′(yᵢ) g′(yₖ)⟩ for three independent standard normal fields.
CURVATURES = np.linalg.eigvalsh(np.where(np.eye(3), 2 / (np.pi * np.sqrt(3)), 1 / np.pi))


@cache
def optimum(task):
    """The model, its best student, and that student's error."""
    model, K = TASKS[task]
    if K == model.teacher.M:
        return model, ol.Student(model.teacher.T, model.teacher.T), 0.0
    free, eta, until = (replace(model, eta_w_ratio=1), 20, 50_000)
    if isinstance(model, ol.SCM):
        free, eta, until = model, 1, 3000
    descent = ol.solve(free, free.sample_student(K, seed=0), eta, times=[until], first_order=True)
    return model, ol.Student.from_result(descent), descent.eps_g.item()


def errors(ds):
    """The errors by η and time, as means over any trials."""
    return (ds.eps_g.mean("trial") if "trial" in ds.dims else ds.eps_g).values


def annealing(eta, c, times):
    return {"eta": eta, "times": times, "schedule": ol.schedules.inverse_time(c / eta)}


@pytest.mark.parametrize(
    ("task", "eta", "until"),
    [
        ("noisy committee", 0.05, 2000),
        ("small committee", 0.05, 2000),
        ("noisy RBF", 1.0, 100_000),
        ("small RBF", 1.0, 100_000),
    ],
)
def test_a_constant_rate_leaves_an_excess_proportional_to_it(task, eta, until):
    model, best, least = optimum(task)
    settings = {"eta": [eta, 2 * eta], "times": np.linspace(until / 2, until, 251)}
    theory = errors(ol.solve(model, best, **settings)).mean(axis=1) - least
    simulated = errors(ol.simulate(model, best, trials=4, **settings)).mean(axis=1) - least
    assert theory[1] / theory[0] == pytest.approx(2, rel=0.05)
    assert simulated == pytest.approx(theory, rel=0.1)


def test_the_noise_floor_is_a_quarter_of_rate_times_noise_times_curvature():
    model, best, _ = optimum("noisy committee")
    floor = ol.solve(model, best, 0.005, times=[20_000]).eps_g.item()
    assert floor == pytest.approx(0.005 * NOISE * CURVATURES.sum() / 4, rel=0.005)


@pytest.mark.parametrize(
    ("task", "eta", "c", "times", "trials"),
    [
        ("noisy committee", 0.5, 30, [500, 2000], 8),
        ("small committee", 0.5, 30, [500, 2000], 8),
        ("noisy RBF", 8, 60_000, [40_000, 160_000], 16),
        ("small RBF", 4, 16_000, [16_000, 64_000], 30),
    ],
)
def test_annealing_removes_the_excess_as_one_over_time(task, eta, c, times, trials):
    model, best, least = optimum(task)
    settings = annealing(eta, c, times)
    theory = errors(ol.solve(model, best, **settings))[0] - least
    runs = ol.simulate(model, best, trials=trials, **settings).eps_g.values[0] - least
    assert theory[0] / theory[1] == pytest.approx(4, rel=0.05)
    assert (abs(runs.mean(axis=0) - theory) < 3 * runs.std(axis=0, ddof=1) / trials**0.5).all()
    assert runs[:, 0].mean() > 3 * runs[:, 1].mean()


@pytest.mark.parametrize("c", [20, 50])
def test_the_coefficient_of_the_law_is_a_sum_over_modes(c):
    model, best, _ = optimum("noisy committee")
    error = ol.solve(model, best, **annealing(0.5, c, [1e6])).eps_g.item()
    modes = (c * CURVATURES) ** 2 / (2 * c * CURVATURES - 1)
    assert error * 1e6 == pytest.approx(NOISE / 2 * modes.sum(), rel=1e-3)


def test_the_critical_prefactor_comes_from_the_slowest_mode():
    slowest = ol.convergence(replace(NOISY, noise_variance=0), 1e-5).eigenvalue.values[0, 0]
    assert 1e-5 / (-2 * slowest) == pytest.approx(11.46, abs=0.005)


def tilted():
    """A student whose error lies within the teacher's span, where the slowest mode is."""
    R = 0.85 * np.eye(3) + 0.1
    return ol.Student(R @ R.T, R)


@pytest.mark.parametrize("c", [3, 6, 9, 11])
def test_below_the_critical_prefactor_the_exponent_is_lower(c):
    early, late = errors(ol.solve(NOISY, tilted(), **annealing(0.02, c, [1e7, 1e8])))[0]
    assert np.log10(early / late) == pytest.approx(c / 11.46, abs=0.01)


def test_simulations_lose_the_law_too():
    settings = annealing(0.1, 3, [300, 3000])
    theory = errors(ol.solve(NOISY, tilted(), **settings))[0]
    simulated = errors(ol.simulate(NOISY, tilted(), trials=6, **settings))[0]
    assert simulated == pytest.approx(theory, rel=0.1)
    assert np.log10(simulated[0] / simulated[1]) < 0.35


def test_only_the_papers_rbf_theory_misses_the_jitter_of_trained_output_weights():
    fixed, best, _ = optimum("noisy RBF")
    trained = replace(fixed, eta_w_ratio=1)
    settings = {"eta": 1.0, "times": np.linspace(50_000, 100_000, 251)}
    theory = errors(ol.solve(trained, best, weight_fluctuations=False, **settings)).mean()
    simulated = errors(ol.simulate(trained, best, trials=8, **settings)).mean()
    assert simulated / theory == pytest.approx(2, rel=0.1)
    assert errors(ol.solve(trained, best, **settings)).mean() == pytest.approx(simulated, rel=0.1)

    # Weights with the step η/K add ησ² Σ⟨s²⟩ / 4K, and here ⟨s²⟩ = 3^(−N/2) exp(−‖m‖²/3).
    squares = 3.0**-4 * np.exp(-fixed.teacher.T.diagonal() / 3)
    assert simulated - theory == pytest.approx(NOISE * squares.sum() / 12, rel=0.2)
