"""What weight decay does to the plateau and to the final error."""

from dataclasses import replace

import numpy as np
import pytest

import onlinelearn as ol

PERFECT = ol.Student(np.eye(3), np.eye(3))


def committee(gamma, noise=0.0):
    return ol.SCM(ol.Teacher.isotropic(3), N=100, weight_decay=gamma, noise_variance=noise)


def escape_rate(gamma):
    return ol.symmetric_point(committee(gamma), 0.5, reduced=True).eigenvalue.values[0, 0]


def final_error(model):
    return ol.solve(model, PERFECT, 0.5, times=[1000]).eps_g.item()


def test_a_linear_unit_shrinks_by_the_share_of_decay_in_the_pull():
    model = ol.SCM(ol.Teacher.isotropic(1), activation="linear", weight_decay=0.1)
    ds = ol.solve(model, ol.Student([[0.5]], [[0.0]]), 0.4, times=[100])
    assert ds.R.item() == pytest.approx(0.4 / (0.4 + 0.1))


def test_weak_decay_leaves_an_error_proportional_to_its_square():
    ratio = final_error(committee(2e-4)) / final_error(committee(1e-4))
    assert ratio == pytest.approx(4, rel=0.02)


@pytest.mark.parametrize("gamma", [0.002, 0.01])
def test_simulations_end_at_the_predicted_error(gamma):
    runs = ol.simulate(committee(gamma), PERFECT, 0.5, times=np.linspace(400, 1000, 61), trials=3)
    assert float(runs.eps_g.mean()) == pytest.approx(final_error(committee(gamma)), rel=0.05)


def test_weak_decay_spares_the_escape_and_strong_decay_ends_it():
    assert escape_rate(0.002) == pytest.approx(escape_rate(0), rel=0.05)
    assert escape_rate(0) > escape_rate(0.01) > escape_rate(0.022) > 0 > escape_rate(0.023)


@pytest.mark.parametrize("method", [ol.solve, ol.simulate])
def test_decay_prolongs_the_plateau_and_then_makes_it_permanent(method):
    def time_to_specialise(gamma, seed):
        model = committee(gamma)
        options = {"seed": seed} if method is ol.simulate else {}
        ds = method(model, model.sample_student(3, seed=seed), 0.5, until=800, **options)
        preference = (ds.R.max("teacher") - ds.R.min("teacher")).mean("student")
        return float(ds.time.where(preference > 0.4, np.inf).min())

    none, some, much = (
        [time_to_specialise(g, seed) for seed in range(5)] for g in (0, 0.015, 0.03)
    )
    assert 1.5 * np.median(none) < np.median(some) < np.inf
    assert np.isinf(much).all()


def test_decay_barely_helps_against_noise():
    floors = np.array([final_error(committee(g, noise=0.1)) for g in np.linspace(0, 0.003, 7)])
    assert 0.99 * floors[0] < floors.min() < floors[0] < floors[-1]


def test_decay_leaves_a_floor_in_the_rbf_network_too():
    free = ol.RBF(ol.Teacher.graded([0.5, 1.0, 1.5]), N=8, eta_w_ratio=0)
    copy = ol.Student(free.teacher.T, free.teacher.T)
    settings = {"eta": 7.2, "times": np.linspace(30_000, 60_000, 61)}
    floors = []
    for gamma in (1e-4, 2e-4):
        model = replace(free, weight_decay=gamma)
        floors.append(float(ol.solve(model, copy, **settings).eps_g.mean()))
        simulated = float(ol.simulate(model, copy, trials=3, **settings).eps_g.mean())
        assert simulated == pytest.approx(floors[-1], rel=0.05)
    assert floors[1] / floors[0] == pytest.approx(4, rel=0.1)
