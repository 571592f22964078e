"""`solve` beside the NumPy transcription of the papers."""

from functools import partial

import numpy as np

import onlinelearn as ol
from onlinelearn._model.dynamics import Dynamics
from tests import states
from tests.benchmarks.timing import once, report, seconds
from tests.plain_sgd import random_task
from tests.scenarios import GRADED, RBF_START, peer_case
from tests.transcription import Committee, RadialBasis


def overlaps(student):
    return student.Q, student.R, student.w


def committee():
    model, student = peer_case("erf_K3_M3_eta0.1")
    paper, times = Committee(model.teacher.T, model.teacher.w), np.linspace(0, 3000, 501)
    ours = seconds(lambda: ol.solve(model, student, 0.1, until=3000), 100)
    theirs = seconds(lambda: paper.solve(*overlaps(student), 0.1, times), 3)
    report("committee, K = M = 3, to α = 3000", ours, theirs, "NumPy under DOP853")

    task = random_task(32, 32, 200)
    dynamics, at = Dynamics(ol.SCM(task.teacher), 32), states.pack(*overlaps(task.student))
    ours = seconds(lambda: dynamics.mean_update(at, 0.1), 200)
    paper = Committee(task.teacher.T, task.teacher.w)
    theirs = seconds(lambda: paper.update(*overlaps(task.student), 0.1), 3)
    report("committee, one evaluation at K = M = 32", ours, theirs, "NumPy")


def long_runs():
    model, student = peer_case("erf_K3_M3_eta0.1")
    noisy = ol.SCM(model.teacher, noise_variance=0.01)
    for name, schedule in (("settled", None), ("annealed", ol.schedules.inverse_time(1000))):
        for power in (4, 6, 8, 10, 12):
            run = partial(ol.solve, noisy, student, 0.5, until=10**power, schedule=schedule)
            report(f"committee with noise, {name}, to α = 1e{power}", seconds(run, 10))


def equations():
    model, student = peer_case("erf_K3_M3_eta0.1")
    for eq in (ol.equations(model, 3), ol.equations(ol.RBF(GRADED, N=8), 3)):
        x = eq.pack(student)
        for name, arguments in (("rhs", (x, 0.5)), ("error", (x,)), ("jacobian", (x, 0.5))):
            report(f"{eq!r}: {name}", seconds(partial(getattr(eq, name), *arguments), 2000))


def rbf():
    model, paper = ol.RBF(GRADED, N=8), RadialBasis(GRADED.T, GRADED.w, 8)
    solve_as_the_paper = partial(ol.solve, weight_fluctuations=False)
    ours = seconds(partial(solve_as_the_paper, model, RBF_START, 0.9, until=100_000))
    theirs = 100 * seconds(lambda: paper.iterate(*overlaps(RBF_START), [0.9] * 1000), 3)
    report("RBF, K = M = 3, 100,000 examples", ours, theirs, "NumPy")

    run = partial(ol.solve, model, RBF_START, 0.9, until=100_000)
    report("the same with weight fluctuations", seconds(run), ours, "without")

    for K, steps in ((10, 10_000), (32, 500)):
        task = random_task(K, K, 2 * K)
        model, paper = (
            ol.RBF(task.teacher, N=2 * K),
            RadialBasis(task.teacher.T, task.teacher.w, 2 * K),
        )
        ours = (
            seconds(partial(solve_as_the_paper, model, task.student, 0.9, times=[steps]), 3) / steps
        )
        theirs = seconds(partial(paper.update, *overlaps(task.student), 0.9))
        report(f"RBF, one step at K = M = {K}", ours, theirs, "NumPy")


def variances():
    run = partial(ol.solve, ol.RBF(GRADED, N=10), RBF_START, 0.9, until=40_000)
    ours = seconds(partial(run, variance=True), 2)
    report("RBF variances, 40,000 examples (Figure 5)", ours, seconds(run), "the mean alone")
    run = partial(ol.solve, *peer_case("erf_K3_M3_eta0.1", N=500), 0.1, until=3000, variance=True)
    report("committee variances, K = M = 3, to α = 3000", once(run))


def schedules():
    """Each schedule changes the rate by little, so that the work is the same."""
    model, student = peer_case("erf_K3_M3_eta0.1", N=100)
    runs = {
        "solve, committee": (partial(ol.solve, model, student, 0.1), 3000, 30),
        "solve, RBF": (partial(ol.solve, ol.RBF(GRADED, N=8), RBF_START, 0.9), 100_000, 5),
        "simulate, committee": (partial(ol.simulate, model, student, 0.1), 3000, 5),
    }
    for name, (run, end, repeats) in runs.items():
        constant = seconds(partial(run, until=end), repeats)
        kinds = {
            "inverse_time": ol.schedules.inverse_time(0.8 * end),
            "a Python function with a jump": lambda t, end=end: 1.0 if t < 0.77 * end else 0.9,
        }
        for kind, schedule in kinds.items():
            ours = seconds(partial(run, until=end, schedule=schedule), repeats)
            report(f"{name}, {kind}", ours, constant, "a constant rate")


def best_schedules():
    for noise in (0, 0.01):
        model = ol.SCM(ol.Teacher.isotropic(3), noise_variance=noise)
        for asymmetry in (1e-12, 1e-3) if noise else (1e-12,):
            student = model.random_student(3, seed=0, asymmetry=asymmetry)
            work = f"best schedule to α = 1000, noise {noise}, asymmetry {asymmetry}"
            report(work, seconds(partial(ol.optimal_schedule, model, student, 1000), 1))


def main():
    committee()
    long_runs()
    equations()
    rbf()
    variances()
    schedules()
    best_schedules()
