"""Freeman and Saad's sections 4.5 and 4.6: the symmetric point, and convergence."""

from functools import cache

import numpy as np
import xarray as xr

import onlinelearn as ol

from .rows import Finding, claim, count, shown, span
from .runs import STARTS, clamped_rbf, diagonal, exponent, most, near, papers_start, papers_theory

PLATEAU, SOLUTION = "rbf plateau", "rbf solution"
SIZES = [3, 10, 20, 40]


@cache
def point(K: int, branch: str, width: float = 1.0) -> xr.Dataset:
    options = {"branch": branch, "first_order": True, "reduced": True}
    return ol.symmetric_point(clamped_rbf(K, width=width), 1, **options).squeeze("eta")


@cache
def limits(K: int, width: float = 1.0, reduced: bool = True) -> tuple[float, float]:
    """η_c and η_opt."""
    ds = ol.convergence(clamped_rbf(K, width=width), reduced=reduced)
    return ds.eta_max.item(), ds.eta_opt.item()


@claim(
    PLATEAU,
    "FS Eq. 4.1",
    "At the symmetric fixed point with Q = C, R has a closed form for large K.",
    paper="K R = 1 / (1 + σ_B² − σ_B² exp[(σ_B² + 1) / (2σ_B² (σ_B² + 2))]).",
)
def rbf_fixed_point() -> Finding:
    sizes, widths = [3, 10, 100], [1, 2]
    ours = np.array([[K * point(K, "identical", v).R.values[0, 0] for K in sizes] for v in widths])
    limit = [ol.formulas.rbf_symmetric_R(1, basis_variance=width) for width in widths]
    text = f"At K = {shown(sizes)}, K R is {shown(ours[0], 4)}, and the formula gives "
    text += f"{shown(limit[0], 4)}. For σ_B² = 2, K = 100 gives {shown(ours[1, -1], 4)}, and the "
    return Finding(text + f"formula {shown(limit[1], 4)}.", near(ours[:, -1], limit, 2 / sizes[-1]))


@claim(
    PLATEAU,
    "FS §4.5",
    "During the symmetric phase the centres coincide, in the teachers' span.",
    paper="Q = C = M R².",
)
def rbf_centres_coincide() -> Finding:
    model, ends = clamped_rbf(3), []
    for seed in range(8):
        start = papers_start(model, 3, seed)
        ds = ol.solve(model, ol.Student(start.Q, start.R), 4, times=[10_000], first_order=True)
        ends.append([diagonal(ds.Q).mean(), ds.Q.values[0, 0, 0, 1], 3 * ds.R.mean() ** 2])
    (Q, C, inside), generic = np.transpose(ends), point(3, "generic")
    text = f"With the paper's simplifications, {len(Q)} starts at K = 3 rest at Q = {span(Q)}, "
    text += f"C = {span(C)} and M R² = {span(inside)}. That is another symmetric point, with "
    text += f"Q and C of {shown(generic.Q.values[0, :2])}."
    return Finding(text, near(Q, C, 0.1) and near(Q, inside, 0.1))


@claim(
    PLATEAU,
    "FS §4.5",
    "The Q = C point has one unstable mode, and its eigenvalues grow in proportion to K.",
    paper="λ₁ > 0 and the others are negative. All scale with K.",
    correction="Two modes are unstable. The faster parts Q from C, and does not specialise the "
    "units. The slower parts R from S.",
)
def rbf_unstable_modes() -> Finding:
    values = np.array([point(K, "identical").eigenvalue.values for K in SIZES])
    powers = exponent(SIZES[1:], np.abs(values[1:]))
    unstable, scale = (values > 0).sum(axis=1), near(powers, 1, 0.15)
    parts_Q_from_C = np.ptp(point(3, "identical").R_escape.values) < 1e-3
    text = f"At K = 3 the eigenvalues are η times {shown(values[0], 2)}. From K = 10 to 40 they "
    text += f"grow as K to the power {span(powers)}."
    two = (unstable == 2).all() and parts_Q_from_C
    return Finding(text, scale and (unstable == 1).all(), scale and two)


def specialising_time(model: ol.RBF, students: list[ol.Student], times: np.ndarray) -> float:
    """The median time at which some R first exceeds 0.8, in the first-order theory."""
    results = (ol.solve(model, one, 40_000, times=times, first_order=True) for one in students)
    largest = (ds.R.max(["student", "teacher"]) for ds in results)
    return np.median([R.time.where(R > 0.8, np.inf).min() for R in largest])


@claim(
    PLATEAU,
    "FS §4.5, §7",
    "Unlike a committee, an RBF network leaves the plateau faster the more units it has.",
    paper="The centres are taken to lie in the teacher's span, and the symmetric phase is then "
    "negligible in large networks.",
)
def rbf_escape() -> Finding:
    sizes, inside, outside = [3, 6, 10], [], []
    for K in sizes:
        model = clamped_rbf(K, N=20)
        drawn = (np.random.default_rng(seed).normal(0, 1e-3, (K, K)) for seed in range(STARTS))
        in_span = [ol.Student.from_vectors(J, model.teacher) for J in drawn]
        inside.append(specialising_time(model, in_span, np.arange(0, 2001, 5)))
        papers = (papers_start(model, K, seed) for seed in range(3))
        held = [ol.Student(start.Q, start.R) for start in papers]
        outside.append(specialising_time(model, held, np.arange(0, 15_001, 100)))
    text = "At N = 20 and η = 40,000, from short random centres in the span, an R reaches 0.8 at "
    text += f"P = {shown(inside, 2)} for K = {shown(sizes)} (medians of {STARTS} starts). The "
    text += "assumption matters. The random overlaps of §4.1 put the centres outside the span, "
    text += f"and from them it takes {shown(outside, 2)} (medians of 3)."
    return Finding(text, (np.diff(inside) < 0).all())


@claim(
    PLATEAU,
    "FS §4.5, Fig. 4d",
    "A random, correlated teacher of ten units also gives a marked plateau.",
    paper="From P = 2,000 to 15,000, at N = 5 and η = 0.1, with centres from 𝒩[0, 0.5] and "
    "𝒩[0, 0.05].",
    correction="Read 0.5 and 0.05 as standard deviations. Our plateaus come earlier than the "
    "paper's.",
)
def rbf_random_teacher() -> Finding:
    def plateaus(teacher_std: float, student_std: float) -> list[list[float]]:
        found = []
        for seed in range(4):
            model = ol.RBF(ol.Teacher.random(10, 5, std=teacher_std, seed=seed), N=5)
            student = model.sample_student(10, seed=seed, std=student_std)
            phases = ol.phases(papers_theory(model, student, 0.1, until=10_000)).squeeze("eta")
            if phases.plateaus and phases.end[1] > 2 * phases.start[1]:
                found.append([phases.start[1].item(), phases.end[1].item()])
        return found

    variances, deviations = plateaus(0.5**0.5, 0.05**0.5), plateaus(0.5, 0.05)
    start, end = np.median(deviations, axis=0)
    marked = [np.arange(4) < len(found) for found in (variances, deviations)]
    text = f"With those as variances, {count(marked[0])} teachers give a plateau that lasts until "
    text += f"twice its starting time. With standard deviations {count(marked[1])} do, from "
    text += f"P = {shown(start, 2)} to {shown(end, 2)} (medians)."
    return Finding(text, most(marked[0]), most(marked[1]))


@claim(
    SOLUTION,
    "FS §4.6, Fig. 4a",
    "One critical eigenvalue of four sets both η_opt and the largest learning rate.",
    paper="At K = 10 it has a single minimum. Two of the others are linear in η, and one is not.",
)
def rbf_modes() -> Finding:
    eta_c, eta_opt = limits(10)
    rates = np.linspace(0.05, 1.1, 22) * eta_c
    values = ol.convergence(clamped_rbf(10), rates, reduced=True).eigenvalue.values
    slopes = values / rates[:, None]
    linear = [np.isclose(slopes, slope, 1e-4, 0).any(axis=1).all() for slope in slopes[0]]
    minima = np.sum(np.diff(np.sign(np.diff(values[:, 0]))) > 0)
    text = (
        f"{count(linear)} are linear. The largest has {minima} minimum, at η = {shown(eta_opt)}, "
    )
    text += f"and crosses zero at {shown(eta_c)}."
    return Finding(text, sum(linear) == 2 and not linear[0] and minima == 1)


@claim(
    SOLUTION,
    "FS §4.6, Fig. 4b",
    "The largest learning rate and η_opt are inversely proportional to K.",
    paper="η_c and η_opt scale as 1/K.",
)
def rbf_rates_against_K() -> Finding:
    values = np.array([limits(K) for K in SIZES])
    powers = exponent(SIZES[1:], values[1:])
    text = f"At K = {shown(SIZES)}, η_c is {shown(values[:, 0])}. From K = 10 on, the powers of K "
    return Finding(text + f"are {shown(powers, 2)}.", near(powers, -1, 0.1))


@claim(
    SOLUTION,
    "FS §4.6",
    "In the four variables (Q, C, R, S), η_opt is about two thirds of the largest rate.",
    paper="η_opt/η_c ≈ 2/3.",
)
def rbf_two_thirds() -> Finding:
    ratios = [eta_opt / eta_c for eta_c, eta_opt in map(limits, SIZES)]
    eta_c, eta_opt = limits(3, reduced=False)
    text = f"From K = 3 to 40 the ratio is {span(ratios, 3)}. It does not carry over to all the "
    text += f"overlaps, which have a slower mode: at K = 3 they give {shown(eta_opt / eta_c, 2)}."
    return Finding(text, near(ratios, 2 / 3, 0.1))


@claim(
    SOLUTION,
    "FS §4.6, Fig. 4c",
    "Narrow units allow a very large learning rate.",
    paper="η_c is very large at small σ_B².",
    correction="What is large is η_c/σ_B², the factor in the update of the centres.",
)
def rbf_narrow_units() -> Finding:
    widths = np.array([1, 0.5, 0.25, 0.125])
    eta_c = np.array([limits(3, width)[0] for width in widths])
    text = f"At K = 3 and σ_B² = {shown(widths)}, η_c is {shown(eta_c)}, and η_c/σ_B² is "
    text += f"{shown(eta_c / widths)}."
    return Finding(text, (np.diff(eta_c) > 0).all(), (np.diff(eta_c / widths) > 0).all())


@claim(
    SOLUTION,
    "FS §4.6, Fig. 4c",
    "For wide units, the largest rate is inversely proportional to σ_B².",
    paper="η_c ~ 1/σ_B² for σ_B² > σ_ξ².",
    correction="Read η_c/σ_B² for η_c.",
)
def rbf_wide_units() -> Finding:
    widths = np.array([1, 2, 4, 8, 16])
    eta_c = np.array([limits(3, width)[0] for width in widths])
    power = exponent(widths, eta_c)
    text = f"At K = 3 and σ_B² = {shown(widths)}, η_c rises: {shown(eta_c)}. "
    text += f"η_c/σ_B² does fall at first, but levels off: {shown(eta_c / widths)}."
    return Finding(text, near(power, -1, 0.25), near(power - 1, -1, 0.25))
