"""Freeman and Saad's sections 4.1, 4.2 and 4.4: phases, rates and spare units."""

from functools import cache

import numpy as np
import xarray as xr

import onlinelearn as ol

from .equations import error_without_square
from .rows import Finding, claim, count, shown, span
from .runs import (
    FOUR_PHASES,
    GRADED,
    NORMS,
    RATE,
    SIGNED,
    STARTS,
    final_errors,
    most,
    near,
    plateau_times,
    run,
    runs,
    time_below,
    within_factor_two,
)

PHASES, SPARE = "rbf phases", "rbf spare units"
POSITIVE_TASK, SIGNED_TASK = ol.RBF(GRADED, N=8), ol.RBF(SIGNED, N=8)
LEARNT = 1e-5  # an error well below both plateaus


def figure_1() -> list[xr.Dataset]:
    return runs(POSITIVE_TASK, RATE, 80_000)


def figure_2() -> list[xr.Dataset]:
    return runs(SIGNED_TASK, RATE, 40_000)


def five_units(task: ol.RBF) -> list[xr.Dataset]:
    return runs(task, RATE, 100_000, K=5)


def median_time(results: list[xr.Dataset], error: float = LEARNT) -> float:
    return np.median([time_below(ds, error) for ds in results])


def boundaries(ds: xr.Dataset) -> np.ndarray:
    """The start and the end of the first plateau, and the start of convergence."""
    found = ol.phases(ds)
    return np.array([found.start[1], found.end[1], found.start[-1]])


@claim(
    PHASES,
    "FS §4.1, Fig. 1a",
    "Learning has four phases, of which the middle two may repeat.",
    paper="Transient, symmetric, symmetry-breaking and convergence.",
)
def rbf_four_phases() -> Finding:
    found = [ol.phases(ds) for ds in figure_1()]
    kinds = [list(dict.fromkeys(one.kind.values.tolist())) for one in found]
    holds, twice = [one == FOUR_PHASES for one in kinds], [one.plateaus > 1 for one in found]
    text = f"{count(holds)} starts pass through all four, and {count(twice)} have a second plateau."
    return Finding(text, all(holds))


@claim(
    PHASES,
    "FS §4.1, Fig. 1",
    "At η = 0.9 the phases change at the times that the text gives.",
    paper="At P = 1,000, 7,000 and 20,000.",
    correction="Multiply the stated rate by about 5. That the figure was computed with another "
    "scaling of η is our inference, and we cannot tell which. The book's factor, N = 8, fits less "
    "well.",
)
def rbf_phase_times() -> Finding:
    paper = [1000, 7000, 20_000]
    results = runs(POSITIVE_TASK, 0.9, 200_000, 3), runs(POSITIVE_TASK, 4.5, 50_000), figure_1()
    stated, five, eight = (np.median([boundaries(ds) for ds in one], axis=0) for one in results)
    text = "The first plateau starts and ends, and convergence starts, at "
    text += f"P = {shown(stated, 2)} (medians of 3 starts). At 5 times the rate they do so at "
    text += f"{shown(five, 2)}, and at 8 times at {shown(eight, 2)} ({STARTS} starts)."
    closer = (abs(np.log(five / paper)) < abs(np.log(eight / paper))).sum() >= 2
    return Finding(
        text, within_factor_two(stated, paper), closer and within_factor_two(five, paper)
    )


@claim(
    PHASES,
    "FS §4.1, Fig. 1b–d",
    "On the plateau the student units are similar, and in the end they equal the teacher's.",
    paper="Q_bb = R_bb → 0.5, 1 and 1.5, the other overlaps → 0, and w → 1.",
)
def rbf_overlaps() -> Finding:
    early = [ds.sel(time=960) for ds in figure_1()]
    alike = max(np.ptp(ds.R.values / NORMS, axis=0).max() for ds in early)
    ends = [ol.align_units(ds).isel(time=-1) for ds in figure_1()]
    gap = max(max(np.abs([e.R, e.Q] - GRADED.T).max(), np.abs(e.w.values - 1).max()) for e in ends)
    text = f"Over {STARTS} starts, R_bu/T_uu differs between students by at most {shown(alike, 1)} "
    text += f"at P = 960. At P = 80,000 all values are within {shown(gap, 1)} of the teacher's."
    return Finding(text, alike < 0.1 and gap < 0.1)


@claim(
    PHASES,
    "FS §4.1, Fig. 1b",
    "On the plateau the overlaps R differ only through the lengths of the teacher's centres.",
    paper="Normalised, they would be identical.",
)
def rbf_normalised_overlaps() -> Finding:
    R = ol.symmetric_point(POSITIVE_TASK, RATE, weight_fluctuations=False).R.values[0, 0]
    by_length, by_square = R / np.sqrt(NORMS), R / NORMS
    text = f"At the symmetric point R is {shown(R)}. Divided by the lengths that is "
    text += f"{shown(by_length)}, and by their squares {shown(by_square)}: closer, but not equal."
    return Finding(text, any(near(one, one.mean(), 0.05) for one in (by_length, by_square)))


@claim(
    PHASES,
    "FS §4.1",
    "From some starts, the dynamics may end in a local minimum.",
    paper="They may occur. The authors met none, and say that this may be due to the dimension.",
)
def rbf_local_minima() -> Finding:
    early = final_errors(runs(SIGNED_TASK, RATE, 15_000, 24))
    suspects = np.flatnonzero(early > 10 * LEARNT).tolist()
    late = [run(SIGNED_TASK, RATE, 100_000, seed=seed) for seed in suspects]
    stuck = [ds for ds in late if near(ds.eps_g[-1], ds.eps_g.sel(time=50_000), 0.01)]
    positive = final_errors(figure_1()) > LEARNT
    text = f"In Figure 1's task {count(positive)} starts stick. In Figure 2's, {len(stuck)} of "
    text += f"{len(early)} do, with an error of {span(final_errors(stuck))} from P = 50,000 "
    return Finding(text + "to 100,000.", bool(stuck) or positive.any())


@claim(
    PHASES,
    "FS §4.2, Fig. 1a",
    "There are three regimes: a long plateau, quick learning, and failure with growing norms.",
    paper="At η = 0.1, 0.9 and 5.",
    correction="The regimes appear at η = 0.8, 7.2 and 80. The first two are 8 times the stated "
    "rates, and the third 16 times. These factors are our choice.",
)
def rbf_three_regimes() -> Finding:
    def regimes(rates: list[float]) -> tuple[str, bool]:
        results = [run(POSITIVE_TASK, eta, 30_000) for eta in rates]
        last, norm = [ol.phases(ds).kind.values[-1] for ds in results], results[2].Q.max().item()
        text = f"At η = {shown(rates)} the errors at P = 30,000 are "
        text += (
            f"{shown(final_errors(results), 2)}, and the last run's Q reaches {shown(norm, 2)}. "
        )
        return text, last == ["symmetric", "convergence", "failure"] and norm > 3 * NORMS.max()

    (stated, as_stated), (mended, corrected) = regimes([0.1, 0.9, 5]), regimes([0.8, RATE, 80])
    limit = ol.convergence(POSITIVE_TASK, weight_fluctuations=False).eta_max
    right, wrong = run(POSITIVE_TASK, 40, 1500).eps_g[-1], error_without_square(40, 1500)
    text = f"{stated}{mended}The solution is stable up to η = {shown(limit)}. At η = 5N = 40 the "
    text += f"error at P = 1,500 is {shown(right, 2)}, but {shown(wrong, 2)} with our copy's A.14."
    return Finding(text, as_stated, corrected)


@claim(
    PHASES,
    "FS §4.2",
    "The plateau is always left, but the later the more symmetric the start.",
    paper="No value is given.",
)
def rbf_symmetry_of_start() -> Finding:
    model = ol.RBF(ol.Teacher.isotropic(3), N=8)
    times = [median_time(runs(model, RATE, 50_000, 3, asymmetry=a)) for a in (1e-3, 1e-6, 1e-9)]
    graded = median_time(runs(POSITIVE_TASK, RATE, 30_000, 3, asymmetry=0))
    text = "For an isotropic teacher, overlaps below 10⁻³, 10⁻⁶ and 10⁻⁹ give an error of 10⁻⁵ at "
    text += f"P = {shown(times, 2)}. A graded teacher needs no such overlaps, and gets there at "
    text += f"{shown(graded, 2)} from zero (medians of 3 starts)."
    return Finding(text, np.isfinite([*times, graded]).all() and (np.diff(times) > 0).all())


@claim(
    SPARE,
    "FS §4.4, Fig. 3a",
    "Spare units lengthen the symmetric phase.",
    paper="Significantly, with five units for three.",
)
def rbf_spare_plateau() -> Finding:
    three, five = (np.median(plateau_times(one)) for one in (figure_1(), five_units(POSITIVE_TASK)))
    text = f"Time on plateaus grows from {shown(three, 2)} examples to {shown(five, 2)} "
    return Finding(text + f"(medians of {STARTS} starts).", five > 1.1 * three)


@claim(
    SPARE,
    "FS §4.4, Fig. 3a",
    "Spare units lengthen the convergence phase, in both tasks.",
    paper="Greatly, with five units for three.",
)
def rbf_spare_convergence() -> Finding:
    three, five = (
        np.array([median_time(one, 3e-7) - median_time(one, LEARNT) for one in tasks])
        for tasks in ((figure_1(), figure_2()), map(five_units, (POSITIVE_TASK, SIGNED_TASK)))
    )
    text = f"From an error of 10⁻⁵ to 3 × 10⁻⁷ takes three units {shown(three, 2)} examples in the "
    text += f"two tasks, and five units {shown(five, 2)} (medians of {STARTS} starts)."
    return Finding(text, (five > 1.1 * three).all())


@cache
def final_roles(task: ol.RBF) -> np.ndarray:
    return np.array([ol.unit_roles(ds).role.values for ds in five_units(task)])


@claim(
    SPARE,
    "FS §4.4, Fig. 3b, c",
    "One spare unit is pruned, and two units share a teacher unit.",
    paper="In one run, a weight goes to 0, and two go to 0.5 on the shortest teacher unit.",
)
def rbf_pruning_and_sharing() -> Finding:
    roles = final_roles(SIGNED_TASK)
    pruned, shared = ((roles == role).sum(axis=1) for role in ("pruned by weight", "shared"))
    like_paper, halves = (pruned == 1) & (shared == 2), []
    for ds, role in zip(five_units(SIGNED_TASK), roles, strict=True):
        pair = ds.isel(time=-1, student=role == "shared")
        halves.append(pair.w.size == 2 and near([*pair.w.values, *pair.R.values[:, 0]], 0.5, 0.1))
    text = f"At P = 100,000, {count(like_paper)} starts have one unit pruned and two sharing. In "
    text += f"{np.sum(like_paper & halves)} the pair is the paper's, with weights and overlaps "
    text += f"within 10% of 0.5. Some units share in {count(shared > 0)}."
    return Finding(text, (like_paper & halves).any() and most(shared > 0))


@claim(
    SPARE,
    "FS §4.4",
    "Spare units do not form pairs that cancel.",
    paper="None was found in many trials.",
)
def rbf_no_cancelling() -> Finding:
    roles = np.vstack([final_roles(POSITIVE_TASK), final_roles(SIGNED_TASK)])
    cancels = (roles == "cancelling").any(axis=1)
    model = ol.SCM(ol.Teacher.isotropic(2))
    erf = [(ol.unit_roles(ds).role == "cancelling").any() for ds in runs(model, 0.5, 5000, K=4)]
    text = f"{count(cancels)} runs over both tasks end with such a pair. A committee differs: with "
    return Finding(text + f"four units for two, {count(erf)} do.", not cancels.any())
