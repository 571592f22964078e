"""Correlated inputs, activations without closed forms, and minibatches."""

from functools import partial

import numpy as np

import onlinelearn as ol
from tests.benchmarks.timing import report, seconds, threads

TWO = ol.Teacher.isotropic(2)


def among(inputs):
    model = ol.SCM(ol.Teacher.random(2, inputs.N, std=inputs.N**-0.5, seed=0), inputs=inputs)
    return model, model.sample_student(2, seed=0), 0.5


def theory():
    for activation, K in (("erf", 2), ("tanh", 4), ("softplus", 2), ("square", 2)):
        model = ol.SCM(ol.Teacher.isotropic(K), activation=activation)
        eta, student = (
            0.02 if activation == "square" else 0.5,
            model.random_student(K, seed=0, asymmetry=1e-6),
        )
        run = partial(ol.solve, model, student, eta, until=500)
        report(f"{activation}, K = M = {K}, to α = 500", seconds(run, 2))
    for size in (2, 100):
        model = ol.SCM(TWO, N=1000, batch_size=size)
        run = partial(ol.solve, model, model.sample_student(2, seed=0), 0.5, until=500)
        report(f"batches of {size} at N = 1000, to α = 500", seconds(run, 3))


def simulation():
    rows = np.random.default_rng(0).standard_normal((5000, 784))
    report("Inputs.from_data, 5,000 × 784", seconds(partial(ol.Inputs.from_data, rows), 1))
    tasks = {
        "rows of data": among(ol.Inputs.from_data(rows)),
        "a spectrum": among(ol.Inputs.from_spectrum(np.linspace(0, 2, 784))),
    }
    for name, options in (("batches of 16", {"batch_size": 16}), ("tanh", {"activation": "tanh"})):
        model = ol.SCM(TWO, N=784, **options)
        tasks[name] = model, model.sample_student(2, seed=0), 0.5
    for name, task in tasks.items():
        with threads(1):
            whole = seconds(partial(ol.simulate, *task, times=[100]), 3)
        report(f"an example at N = 784, {name}", whole / 78_400)


def main():
    theory()
    simulation()
