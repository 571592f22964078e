"""The slow corners of the theory, each as a multiple of one erf curve in the same run."""

from functools import partial

import numpy as np

import onlinelearn as ol
from tests.benchmarks.timing import once, report, seconds
from tests.scenarios import among_spectrum, peer_case


def isotropic(K, M, **options):
    model = ol.SCM(ol.Teacher.isotropic(M), **options)
    return model, model.random_student(K, seed=0, asymmetry=1e-6)


def among(eigenvalues, K=2, M=2, **options):
    model = among_spectrum(eigenvalues, M, **options)
    return model, model.sample_student(K, seed=0)


def power_law(count):
    return 1 / np.arange(1, count + 1)


def corners():
    erf, student = peer_case("erf_K3_M3_eta0.1")
    noisy = ol.SCM(erf.teacher, noise_variance=0.01)
    mixed = isotropic(4, 2, activation="relu", teacher_activation="erf")
    merging = among(np.repeat([1.6, 0.4], 50), 3, 1, activation="relu", eta_w_ratio=1)
    runs = {
        "10,000 eigenvalues": (*among(power_law(10_000)), 0.5, 1e4),
        "tanh, K = M = 2": (*isotropic(2, 2, activation="tanh"), 0.5, 500),
        "ReLU, K = M = 3": (*isotropic(3, 3, activation="relu"), 0.5, 500),
        "four ReLU students of two erf units": (*mixed, 0.3, 100),
        "three ReLU students of one, two bands": (*merging, 0.3, 1e6),
        "erf, K = M = 10": (*isotropic(10, 10), 0.1, 20_000),
        "erf with noise, K = M = 3": (noisy, student, 0.5, 1e6),
    }
    works = {
        f"{name}, to α = {until:g}": partial(ol.solve, *run, until=until)
        for name, (*run, until) in runs.items()
    }
    tanh = ol.SCM(ol.Teacher.isotropic(2), N=500, activation="tanh", noise_variance=0.01)
    works["optimal_schedule, tanh, K = M = 2, to α = 300"] = partial(
        ol.optimal_schedule, tanh, tanh.random_student(2, seed=0), 300
    )
    for name, work in works.items():
        ours = seconds(work, 1 if work.func is ol.optimal_schedule else 5)
        unit = seconds(partial(ol.solve, erf, student, 0.1, until=3000), 50)
        report(name, ours, unit, "one erf curve")


def spectra():
    for count in 10 ** np.arange(2, 7):
        model, student = among(power_law(count))
        for until in (1e2, 1e4, 1e6):
            run = partial(ol.solve, model, student, 0.5, until=until)
            report(f"{count:,} eigenvalues, to α = {until:g}", seconds(run, 2))
    for K in (4, 6, 10):
        run = partial(ol.solve, *among(power_law(10_000), K, K), 0.2, until=1e4)
        report(f"10,000 eigenvalues, K = M = {K}, to α = 10000", once(run))
    for count in (10**4, 10**6):
        model, _ = among(power_law(count))
        report(f"convergence, {count:,} eigenvalues", seconds(partial(ol.convergence, model), 1))
        model, student = among(power_law(count), weight_decay=1e-3)
        search = partial(ol.fixed_point, model, ol.solve(model, student, 0.5, times=[1e4]), 0.5)
        report(f"fixed_point with decay, {count:,} eigenvalues", seconds(search, 1))
    rows = np.random.default_rng(0).standard_normal((200, 5000))
    report("Inputs.from_data, 200 × 5,000", seconds(partial(ol.Inputs.from_data, rows)))


def main():
    corners()
    spectra()
