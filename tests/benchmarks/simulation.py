"""`simulate` at K = M = 3: the cost of an example on one core, and the gain from a second."""

from functools import partial

import numpy as np

import onlinelearn as ol
from tests.benchmarks.timing import report, seconds, threads
from tests.scenarios import GRADED, peer_case


def committee_run(N, method, examples, trials=1):
    model, student = peer_case("erf_K3_M3_eta0.1", N=N)
    return partial(
        ol.simulate, model, student, 0.1, until=examples / N, method=method, trials=trials
    )


def main():
    rng, inputs = np.random.default_rng(0), np.empty((100, 1000))
    drawing = seconds(lambda: rng.standard_normal(out=inputs), 50) / 100
    with threads(1):
        vectors = seconds(committee_run(1000, "vectors", 20_000)) / 20_000
        overlaps, huge = (
            seconds(committee_run(N, "overlaps", 10**6)) / 10**6 for N in (1000, 10**6)
        )
    report("vectors, N = 1000, an example", vectors, drawing, "NumPy drawing the input")
    report("overlaps, N = 1000, an example", overlaps, vectors, "vectors")
    report("overlaps, N = 1,000,000, an example", huge, overlaps, "N = 1000")

    model = ol.RBF(GRADED, N=5)
    figure_6 = partial(
        ol.simulate, model, model.sample_student(3, seed=0), 0.9, until=40_000, trials=50
    )
    runs = {
        "50 RBF runs of 40,000 examples (Figure 6)": figure_6,
        "8 runs of 500,000 examples, overlaps": committee_run(1000, "overlaps", 500_000, 8),
        "8 runs of 10,000 examples, vectors": committee_run(1000, "vectors", 10_000, 8),
    }
    for name, run in runs.items():
        with threads(1):
            one = seconds(run, 3)
        with threads(2):
            report(f"{name}, two cores", seconds(run, 3), one, "one core")
