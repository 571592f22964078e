"""Saad and Solla's results on the plateau and on convergence."""

from functools import partial

import numpy as np
import xarray as xr

import onlinelearn as ol

from .rows import Finding, claim, count, shown, span
from .runs import (
    FOUR_PHASES,
    committee,
    diagonal,
    exponent,
    final_errors,
    near,
    papers_start,
    plateau_times,
    run,
    runs,
    time_below,
)

PLATEAU, SOLUTION = "committee plateau", "committee solution"
SIZES = [2, 3, 10]


def figure_1() -> list[xr.Dataset]:
    return runs(committee(), 0.1, 12_000)


def identical_point(K: int) -> xr.Dataset:
    options = {"branch": "identical", "first_order": True, "reduced": True}
    return ol.symmetric_point(committee(K), 1, **options).squeeze("eta")


def near_solution(eta: float, until: float) -> xr.Dataset:
    """A run from a student a little off the teacher, in the paper's four variables."""
    R = 0.97 * np.eye(3) + 0.01
    student = ol.Student(R @ R.T + 1e-4 * np.eye(3), R)
    return ol.solve(committee(), student, eta, until=until, rtol=1e-12).squeeze("eta")


@claim(
    PLATEAU,
    "SS Fig. 1a, b",
    "The units first become alike, and then each takes on one teacher unit.",
    paper="At K = 3 and η = 0.1, R tends to T up to a relabelling, Q to 1 and C to 0.",
)
def committee_specialises() -> Finding:
    early = np.array([ds.R.sel(time=2400).values for ds in figure_1()])
    preference = np.ptp(early, axis=-1).max()
    ends = [ol.align_units(ds).isel(time=-1) for ds in figure_1()]
    gaps = [np.abs([end.R.values, end.Q.values] - np.eye(3)).max() for end in ends]
    text = f"From {len(ends)} starts, at α = 2,400, every R lies in the range {span(early)}, and "
    text += f"no unit prefers a teacher unit by more than {shown(preference, 1)}. At α = 12,000, "
    text += f"Q and R are within {shown(max(gaps), 1)} of T."
    return Finding(text, near(early, early.mean(), 0.1) and max(preference, *gaps) < 1e-3)


@claim(
    PLATEAU,
    "SS Fig. 1c",
    "The error rests on a plateau, and then falls steadily to zero.",
    paper="One plateau, followed by a monotonic decrease.",
)
def committee_curve() -> Finding:
    found, holds = [ol.phases(ds) for ds in figure_1()], []
    for ds, phases in zip(figure_1(), found, strict=True):
        kinds = phases.kind.values.tolist()
        after = ds.eps_g.sel(time=slice(phases.end[1], None)).values
        falls = (np.diff(after[after > 1e-8]) < 0).all() and after[-1] < 1e-8
        holds.append(falls and kinds == FOUR_PHASES)
    text = f"From {count(holds)} starts the error falls monotonically to below 10⁻⁸ after a "
    text += f"plateau, which ends at α = {span([one.end[1] for one in found])}."
    return Finding(text, all(holds))


@claim(
    PLATEAU,
    "SS Fig. 1d",
    "The plateau shrinks as η grows, and its length is inversely proportional to small η.",
    paper="Length ∝ 1/η.",
)
def committee_plateau_length() -> Finding:
    rates = [0.05, 0.1, 0.2, 0.5, 1.0]
    lengths = [plateau_times(runs(committee(), eta, round(1200 / eta), 3)).mean() for eta in rates]
    power = exponent(rates[:3], lengths[:3])
    text = f"At η = {shown(rates)} it lasts {shown(lengths, 2)} (means of 3 starts). "
    text += f"Up to η = 0.2 the power of η is {shown(power)}."
    return Finding(text, near(power, -1, 0.05) and (np.diff(lengths) < 0).all())


@claim(
    PLATEAU,
    "SS, on Fig. 1d",
    "The plateau's height depends on η, through the second-order term.",
    paper="The height increases as η decreases.",
    correction="The height increases as η increases.",
)
def committee_plateau_height() -> Finding:
    rates = [0.1, 0.2, 0.5, 1.0]
    heights = [ol.phases(run(committee(), eta, round(1200 / eta))).height[1] for eta in rates]
    flat = ol.symmetric_point(committee(), rates, first_order=True, reduced=True).eps_g.values
    text = f"At η = {shown(rates)} it is {shown(heights)}. To first order it is {span(flat, 3)}."
    second_order, steps = near(flat, flat[0], 1e-6), np.diff(heights)
    return Finding(text, second_order and (steps < 0).all(), second_order and (steps > 0).all())


@claim(
    PLATEAU,
    "SS, on the plateau's length",
    "The asymmetry of the start also sets the length of the plateau.",
    paper="No value is given.",
)
def committee_asymmetry() -> Finding:
    escapes = [
        np.median([time_below(ds, 0.01) for ds in runs(committee(), 0.1, 8000, 5, asymmetry=size)])
        for size in (1e-3, 1e-6, 1e-9, 1e-12)
    ]
    text = "With overlaps below 10⁻³, 10⁻⁶, 10⁻⁹ and 10⁻¹² the error falls through 0.01 at "
    text += f"α = {shown(escapes, 2)} (medians of 5 starts)."
    return Finding(text, (np.diff(escapes) > 0).all())


@claim(
    PLATEAU,
    "SS, on the start",
    "Tiny starting overlaps stand for a randomly initialised network.",
    paper="Overlaps of order 1/√N, taken from U[0, 10⁻¹²].",
    correction="SGD runs make their own asymmetry, of order 1/√N. To predict the length of their "
    "plateau, start the theory from the overlaps of drawn vectors.",
)
def committee_start() -> Finding:
    model, pairs = committee(N=500), []
    for make in (partial(papers_start, model), model.sample_student):
        theory, trained = [], []
        for seed in range(5):
            student = make(3, seed=seed)
            theory.append(time_below(ol.solve(model, student, 0.5, until=2000).squeeze(), 0.01))
            ds = ol.simulate(model, student, 0.5, until=700, seed=seed)
            trained.append(time_below(ds.squeeze(), 0.01))
        pairs.append([np.median(theory), np.median(trained)])
    text = "At η = 0.5 and N = 500, the theory and simulations fall through an error of 0.01 at "
    text += f"α = {shown(pairs[0], 2)} from the paper's start, and at {shown(pairs[1], 2)} from "
    text += "drawn vectors (medians of 5 starts)."
    return Finding(text, near(*pairs[0], 0.25), near(*pairs[1], 0.25))


@claim(
    PLATEAU,
    "SS, small η",
    "To first order in η there is a symmetric fixed point, in closed form.",
    paper="Q* = C* = 1/(2K − 1) and R* = 1/√(K(2K − 1)).",
)
def committee_fixed_point() -> Finding:
    points = [identical_point(K) for K in SIZES]
    ours = np.array([[p.Q.values[0, 0], p.Q.values[0, 1], p.R.values[0, 0]] for p in points]).T
    Q, R = ol.formulas.scm_symmetric_Q(SIZES), ol.formulas.scm_symmetric_R(SIZES)
    text = f"At K = {shown(SIZES)}, root finding gives Q = C = {shown(ours[0], 4)}, and "
    text += f"R = {shown(ours[2], 4)}. The formula for R gives {shown(R, 4)}."
    return Finding(text, near(ours, [Q, Q, R], 1e-6))


@claim(
    PLATEAU,
    "SS, small η",
    "The error at that point has a closed form too.",
    paper="ε* = (K/π)[π/6 − K arcsin(1/2K)], which is 0.0203 at K = 3.",
)
def committee_fixed_error() -> Finding:
    ours = [identical_point(K).eps_g.item() for K in SIZES]
    formula = ol.formulas.scm_symmetric_error(SIZES)
    text = f"At K = {shown(SIZES)} we find {shown(ours, 4)}, and the formula {shown(formula, 4)}."
    return Finding(text, near(ours, formula, 1e-6) and round(ours[1], 4) == 0.0203)


@claim(
    PLATEAU,
    "SS, the geometric picture",
    "On the plateau the students lie in the space spanned by the teachers.",
    paper="Q* = C* = K R*², for small η.",
)
def committee_geometry() -> Finding:
    rates, outside = [0.1, 0.01, 0.001], []
    for eta in rates:
        point = ol.symmetric_point(committee(), eta, reduced=True).squeeze("eta")
        outside.append(1 - 3 * point.R.values[0, 0] ** 2 / point.Q.values[0, 0])
    text = f"At K = 3 and η = {shown(rates)}, the part of a student's square norm outside that "
    return Finding(text + f"space is {shown(outside, 2)}.", near(exponent(rates, outside), 1, 0.1))


@claim(
    PLATEAU,
    "SS, on the escape; FS §4.5",
    "The symmetric point is unstable, but less so the more units there are.",
    paper="The escape is led by R, at a rate that scales as 1/K.",
)
def committee_escape() -> Finding:
    sizes = [3, 10, 20, 40]
    points = [identical_point(K) for K in sizes]
    rates = [point.eigenvalue.values[0] for point in points]
    led_by_R = all(abs(point.R_escape).max() > abs(point.Q_escape).max() for point in points)
    power = exponent(sizes[1:], rates[1:])
    text = f"At K = {shown(sizes)} the rate is η times {shown(rates)}. "
    text += f"From K = 10 on, the power of K is {shown(power)}."
    return Finding(text, led_by_R and near(power, -1, 0.1))


@claim(
    SOLUTION,
    "SS, on specialisation",
    "After relabelling, four numbers describe the overlaps as the units specialise.",
    paper="R_in = R δ_in + S (1 − δ_in), and likewise Q and C.",
    correction="This holds near the solution. From a random start the units leave the plateau "
    "at different times.",
)
def committee_four_variables() -> Finding:
    spreads = np.array([np.ptp(diagonal(ol.align_units(ds).R), axis=1) for ds in figure_1()])
    late = [one[ds.eps_g.values < 1e-6].max() for one, ds in zip(spreads, figure_1(), strict=True)]
    widest = spreads.max(axis=1)
    text = f"From {len(widest)} starts, the three overlaps R_nn come {span(widest)} apart on "
    text += f"the way, and at most {shown(max(late), 1)} once the error is below 10⁻⁶."
    return Finding(text, np.median(widest) < 0.05, max(late) < 0.05)


@claim(
    SOLUTION,
    "SS, on convergence",
    "Of four modes at the solution, two control convergence.",
    paper="A slow one, which falls steadily with η, and a faster one that turns positive.",
)
def committee_modes() -> Finding:
    rates = np.linspace(0.1, 1.8, 35)
    ds = ol.convergence(committee(), rates, reduced=True)
    top, early = ds.eigenvalue.values[:, 0], rates < ds.eta_opt.item()
    slopes = top[early] / rates[early]
    text = f"At K = 3 the largest eigenvalue is {span(slopes, 3)} η up to η = {shown(ds.eta_opt)}. "
    text += f"There another overtakes it, and crosses zero at {shown(ds.eta_max)}."
    rises = (np.diff(top[~early]) > 0).all() and top[-1] > 0
    return Finding(text, ds.mode.size == 4 and near(slopes, slopes[0], 1e-3) and rises)


@claim(
    SOLUTION,
    "SS, on convergence",
    "The largest learning rate has a closed form, to first order in 1/K.",
    paper="η_max = (π/K)(75 − 42√3)/(25√3 − 42).",
)
def committee_eta_max() -> Finding:
    sizes = [3, 10, 30, 100]
    ours = [K * ol.convergence(committee(K), reduced=True).eta_max.item() for K in sizes]
    limit = np.pi * (75 - 42 * np.sqrt(3)) / (25 * np.sqrt(3) - 42)
    text = f"At K = {shown(sizes)}, K η_max is {shown(ours, 4)}. "
    text += f"The formula gives {shown(limit, 4)}, which is π√3."
    return Finding(text, near(ours[-1], limit, 1 / sizes[-1]))


@claim(
    SOLUTION,
    "SS, on convergence",
    "Near the solution, the overlaps converge at any rate below η_max.",
    paper="Exponential convergence for all η in (0, η_max).",
)
def committee_converges() -> Finding:
    eta_max = ol.convergence(committee()).eta_max.item()
    below, above = (near_solution(f * eta_max, 600).eps_g.values[-1] for f in (0.97, 1.03))
    far = final_errors(runs(committee(), 1.5, 20_000, 4))
    text = f"By α = 600 the error is {shown(below, 1)} at 0.97 η_max, and {shown(above, 1)} at "
    text += f"1.03 η_max. The promise is local: at η = 1.5, or {shown(1.5 / eta_max, 2)} η_max, "
    text += f"{count(far > 0.01)} random starts still have an error of {span(far)} at α = 20,000."
    return Finding(text, below < 1e-9 and above > 1e-4)


@claim(
    SOLUTION,
    "SS, on convergence",
    "The error decays exponentially, at a rate that the slowest mode controls.",
    paper="No value is given.",
)
def committee_decay() -> Finding:
    slowest, second = ol.convergence(committee(), 1.0, reduced=True).eigenvalue.values[0, :2]
    ds = near_solution(1.0, 200).sel(time=slice(150, None))
    overlap, error = (
        np.polyfit(ds.time, np.log(np.abs(values)), 1)[0]
        for values in (ds.R.values[:, 0, 1], ds.eps_g.values)
    )
    text = f"At η = 1 the two slowest eigenvalues are {shown([slowest, second])}. Fits give "
    text += f"{shown(overlap)} for S, and {shown(error)} for the error, which is quadratic in the "
    text += "first mode and linear in the second."
    return Finding(text, near([overlap, error], [slowest, max(2 * slowest, second)], 0.05))
