"""Time and peak memory at ten times the usual size, and the time to compile."""

import os
import subprocess
import sys
import tempfile
import tracemalloc

import numpy as np

import onlinelearn as ol
from tests.benchmarks.timing import report, seconds

USUAL = {"K": 3, "span": 1, "rates": 2, "trials": 4}


def job(function, kind, K, span, rates, trials):
    teacher = ol.Teacher.isotropic(K)
    model = (
        ol.SCM(teacher, N=100) if kind == "committee" else ol.RBF(teacher, N=100, basis_variance=50)
    )
    options = {"until": span * (200 if kind == "committee" else 4000)}
    if function is ol.simulate:
        options["trials"] = trials
    student, eta = model.sample_student(K, seed=0), np.linspace(0.9, 1, rates) / K
    return lambda: function(model, student, eta, **options)


def cost(work):
    """Seconds, and peak bytes. Compiled code allocates nothing, so Python sees them all."""
    time = seconds(work, 2)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([time, peak])


def growth():
    for function in (ol.solve, ol.simulate):
        for kind in ("committee", "RBF"):
            usual = cost(job(function, kind, **USUAL))
            for name in list(USUAL)[: 4 if function is ol.simulate else 3]:
                time, peak = cost(job(function, kind, **USUAL | {name: 10 * USUAL[name]})) / usual
                label = f"{function.__name__}, {kind}, ten times {name}"
                print(f"{label:<48}time ×{time:<8.3g}memory ×{peak:.3g}", flush=True)


def compiling():
    for model in ("SCM(teacher)", "SCM(teacher, activation='relu')", "RBF(teacher, N=8)"):
        code = (
            "import time; from onlinelearn import RBF, SCM, Teacher, solve;"
            "teacher = Teacher.isotropic(3);"
            f"model = {model}; began = time.perf_counter();"
            "solve(model, model.random_student(3, seed=0), 0.1, until=1);"
            "print(time.perf_counter() - began)"
        )
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            for when in ("first process", "later process"):
                done = subprocess.run(
                    [sys.executable, "-c", code], env=environment, capture_output=True, check=True
                )
                report(f"first call, {when}, {model}", float(done.stdout))


def main():
    growth()
    compiling()
