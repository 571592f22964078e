"""Freeman and Saad's section 4.3: teachers with weights of both signs."""

from functools import cache

import numpy as np
import xarray as xr

import onlinelearn as ol

from .rbf_learning import LEARNT, figure_1, figure_2, median_time
from .rows import Finding, claim, count, shown
from .runs import (
    NORMS,
    RATE,
    STARTS,
    final_errors,
    most,
    papers_start,
    papers_theory,
    plateau_times,
)

TASKS = "rbf tasks"
MANY_STARTS = 24
MEANS = 2.0**-4 * np.exp(-NORMS / 4)  # ⟨t_u⟩ at N = 8
CENTRED = ol.Teacher.graded(NORMS, w=[1, -(MEANS[0] + MEANS[2]) / MEANS[1], 1])


@claim(
    TASKS,
    "FS §4.3, Fig. 2",
    "One negative teacher weight all but removes the symmetric phase.",
    paper="The symmetry breaks at once, and the plateau is gone.",
)
def rbf_signed_teacher() -> Finding:
    tasks = (figure_1(), figure_2())
    plateau = [np.median(plateau_times(results)) for results in tasks]
    apart = [
        np.median([np.ptp(ds.R.sel(time=960).values, axis=0).max() for ds in results])
        for results in tasks
    ]
    text = f"Time on plateaus falls from {shown(plateau[0], 2)} examples to a shoulder of "
    text += f"{shown(plateau[1], 2)}. At P = 960 the students' overlaps R differ by "
    text += f"{shown(apart[1], 2)}, against {shown(apart[0], 2)} (medians of {STARTS} starts)."
    return Finding(text, plateau[1] < plateau[0] / 5 and apart[1] > 5 * apart[0])


def first_plateaus(teacher: ol.Teacher) -> tuple[np.ndarray, np.ndarray]:
    """For each start: how long its first plateau lasts, and whether both signs are on it."""
    model, found = ol.RBF(teacher, N=8), []
    for seed in range(STARTS):
        student = model.sample_student(teacher.M, seed=seed, std=0.001)
        ds = papers_theory(model, student, RATE, until=25_000).squeeze("eta")
        phases = ol.phases(ds)
        first = phases.isel(phase=(phases.kind == "symmetric").argmax("phase"))
        w = ds.w.sel(time=(first.start + first.end) / 2, method="nearest")
        found.append((float(first.end - first.start), bool(w.min() < 0 < w.max())))
    lengths, parted = zip(*found, strict=True)
    return np.array(lengths), np.array(parted)


@claim(
    TASKS,
    "FS §4.3",
    "With many units of both signs, there are partly symmetric phases, each of them shorter.",
    paper="Shorter than the one phase of the all-positive task. The teacher is not given.",
)
def rbf_subsymmetric_phases() -> Finding:
    text = f"Six units learn six, from {STARTS} starts drawn as short vectors. We compare the "
    text += "first plateau with all weights positive, and with alternating signs."
    shorter, partly_symmetric = [], []
    for name, norms in ("graded", np.linspace(0.5, 1.5, 6)), ("isotropic", np.ones(6)):
        (positive, _), (signed, parted) = (
            first_plateaus(ol.Teacher.graded(norms, w=3 * [1, sign])) for sign in (1, -1)
        )
        text += f" For the {name} teacher, their median lengths are "
        text += f"{shown(np.median([positive, signed], axis=1), 2)}, and the second is shorter "
        text += f"from {count(signed < positive)} starts."
        shorter.append(most(signed < positive))
        partly_symmetric.extend(parted)
    text += f" On {count(partly_symmetric)} of the signed tasks' plateaus, the student's weights "
    text += "already have both signs."
    return Finding(text, all(shorter) and most(partly_symmetric), conclusive=len(set(shorter)) == 1)


@cache
def centred_runs(mean_weight: float) -> list[xr.Dataset]:
    """The paper's starts on targets of mean zero, with the range of w moved to this mean."""
    model = ol.RBF(CENTRED, N=8)
    starts = (papers_start(model, 3, seed) for seed in range(MANY_STARTS))
    students = (ol.Student(s.Q, s.R, s.w - 0.05 + mean_weight) for s in starts)
    return [papers_theory(model, s, RATE, until=30_000).squeeze("eta") for s in students]


def unfinished(results: list[xr.Dataset]) -> np.ndarray:
    return final_errors(results) > LEARNT


@claim(
    TASKS,
    "FS §4.3",
    "Targets with zero mean are learnt faster.",
    paper="Subtract the mean target from each target.",
    correction="A network without a bias cannot represent the shifted targets, so signed teacher "
    "weights with a zero mean output stand in for them.",
)
def rbf_zero_mean_targets() -> Finding:
    results = centred_runs(0.05)
    centred, positive = median_time(results), median_time(figure_1())
    text = f"With teacher weights of {shown(CENTRED.w)} the error reaches 10⁻⁵ at "
    text += f"P = {shown(centred, 2)} (median of {MANY_STARTS} starts), against "
    text += f"{shown(positive, 2)} ({STARTS} starts). But {count(unfinished(results))} have not "
    text += "reached it by P = 30,000. The subtraction itself lies outside the theory."
    return Finding(text, False, centred < 0.9 * positive)


@claim(
    TASKS,
    "FS §4.3",
    "With centred targets, the output weights should start from a distribution with zero mean.",
    paper="This follows the advice on the targets. No gain is given.",
)
def rbf_zero_mean_weights() -> Finding:
    results = centred_runs(0.05), centred_runs(0)
    (plain, centred), late = map(median_time, results), [unfinished(one).sum() for one in results]
    text = f"On those targets of mean zero, the error reaches 10⁻⁵ at P = {shown(plain, 2)} from "
    text += f"U[0, 0.1], and at {shown(centred, 2)} from U[−0.05, 0.05] (medians of the same "
    text += f"{MANY_STARTS} starts), with {shown(late)} runs unfinished."
    return Finding(text, centred < 0.9 * plain or late[1] < 0.75 * late[0])
