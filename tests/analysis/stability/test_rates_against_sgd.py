"""With no option given, the rates and floors of the README's RBF network are those of SGD."""

import dataclasses

import numpy as np
import pytest

import onlinelearn as ol

MODEL = ol.RBF(ol.Teacher.graded([0.5, 1.0, 1.5], w=[1, -1, 1]), N=8)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*diverged")
def test_most_networks_learn_at_the_fastest_rate_and_none_at_the_papers():
    rates = [
        ol.convergence(MODEL, **options).eta_opt_error.item()
        for options in ({}, {"weight_fluctuations": False})
    ]
    student = MODEL.random_student(5, seed=0)
    runs = ol.simulate(MODEL, student, rates, times=[30_000], trials=40)
    ours, papers = (runs.eps_g.values[..., 0] < 1e-4).sum(axis=1)
    assert ours > 20 and papers == 0


@pytest.mark.slow
def test_the_floor_under_noise_is_that_of_simulated_networks():
    noisy, teacher = dataclasses.replace(MODEL, noise_variance=1e-3), MODEL.teacher
    solution = ol.Student(teacher.T, teacher.T, teacher.w)
    runs = ol.simulate(noisy, solution, 7.2, times=np.arange(5000, 20_000, 100), trials=16)
    floor = ol.fixed_point(noisy, solution, 7.2).eps_g.item()
    assert floor == pytest.approx(runs.eps_g.mean().item(), rel=0.1)
    assert floor == pytest.approx(4.4e-5, rel=0.02)
