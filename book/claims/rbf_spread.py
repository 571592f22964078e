"""Freeman and Saad's sections 5 and 6: variances, and simulations."""

from functools import cache

import numpy as np
import xarray as xr
from scipy.stats import wilcoxon

import onlinelearn as ol

from .rows import Finding, claim, count, shown, span
from .runs import GRADED, NORMS, RATE, SIGNED, diagonal, most, near, papers_start, papers_theory

VARIANCES, SIMULATIONS = "rbf variances", "rbf simulations"
STARTS = 4
MANY_STARTS = 64
SETTLED = 1000  # examples, after which the transient is over
FIGURE_6_ENDS = 20_000
FIGURE_5 = (
    "Multiply the rate by 10, which is our choice, and start from drawn vectors (components of "
    "deviation 0.1)."
)
FIGURE_6 = (
    "Start from drawn vectors (components of deviation 0.1), since no network in five dimensions "
    "has the paper's random overlaps."
)


@cache
def spread(N: int, eta: float, until: int, student: ol.Student) -> xr.Dataset:
    ds = papers_theory(ol.RBF(GRADED, N=N), student, eta, until=until, variance=True)
    return ol.align_units(ds).squeeze("eta")


def drawn(N: int, seed: int, std: float = 0.1) -> ol.Student:
    return ol.RBF(GRADED, N=N).sample_student(3, seed=seed, std=std)


def figure_5() -> list[xr.Dataset]:
    return [spread(10, 9, 25_000, drawn(10, seed)) for seed in range(STARTS)]


def figure_5_as_stated() -> xr.Dataset:
    return spread(10, 0.9, 25_000, papers_start(ol.RBF(GRADED, N=10), 3, seed=0))


def at_peaks(results: list[xr.Dataset], name: str, after: int = SETTLED) -> dict[str, np.ndarray]:
    """For each unit of each run, at the peak of the deviation of its R_bb or w_b."""
    rows = []
    for ds in (ds.sel(time=slice(after, None)) for ds in results):
        mean, std = ds[name], ds[f"{name}_std"]
        mean, std = (diagonal(one) if name == "R" else one.values for one in (mean, std))
        peak = std.argmax(axis=0), np.arange(3)
        progress = (diagonal(ds.R) / NORMS)[peak]
        rows.append([ds.time.values[peak[0]], progress, mean[peak] / std[peak], std[peak]])
    peaks = dict(zip(("time", "progress", "ratio", "std"), np.hstack(rows), strict=True))
    # On the plateau R_bb/T_bb is about 1/3.
    return peaks | {"specialising": (peaks["progress"] > 0.45) & (peaks["progress"] < 0.95)}


@claim(
    VARIANCES,
    "FS Eq. 5.1, Fig. 5a",
    "The variance of each overlap R_bb peaks as its unit specialises.",
    paper="At N = 10 and η = 0.9, near P = 2,000, 10,000 and 20,000.",
    correction=FIGURE_5,
)
def rbf_overlap_variances() -> Finding:
    stated, mended = at_peaks([figure_5_as_stated()], "R"), at_peaks(figure_5(), "R")
    text = f"As stated, {count(stated['specialising'])} peaks before P = 25,000 come while "
    text += "R_bb/T_bb is between 0.45 and 0.95. At η = 9, from "
    text += f"{STARTS} drawn starts, {count(mended['specialising'])} peaks between "
    text += "P = 1,000 and 25,000 do, "
    text += f"at P = {span(mended['time'][mended['specialising']])}."
    return Finding(text, most(stated["specialising"]), most(mended["specialising"]))


@claim(
    VARIANCES,
    "FS Fig. 5b",
    "The variances of the output weights peak as the units specialise.",
    paper="They rise until the units begin to specialise.",
    correction=FIGURE_5,
)
def rbf_weight_variances() -> Finding:
    stated = at_peaks([figure_5_as_stated()], "w", after=0)
    mended, later = at_peaks(figure_5(), "w", after=0), at_peaks(figure_5(), "w")
    text = f"They are largest in the transient, at P = {span(stated['time'])} as stated, and at "
    text += f"{span(mended['time'])} with η = 9 and {STARTS} drawn starts. After the transient, "
    text += f"{count(later['specialising'])} peak as their unit specialises."
    return Finding(text, most(stated["specialising"]), most(mended["specialising"]))


@claim(
    VARIANCES,
    "FS §5",
    "Even at its peak, the standard deviation is an order of magnitude below the mean.",
    paper="A ratio of about 10.",
    correction=FIGURE_5,
)
def rbf_size_of_variances() -> Finding:
    R, w = (at_peaks(figure_5(), name)["ratio"] for name in "Rw")
    start = papers_start(ol.RBF(GRADED, N=10), 3, seed=0)
    tiny = at_peaks([spread(10, 9, 25_000, start)], "R")["ratio"]
    text = f"At η = 9 and after the transient, the median ratio is {shown(np.median(R), 2)} for R "
    text += f"and {shown(np.median(w), 2)} for w, over {STARTS} drawn starts. From the paper's "
    text += f"overlaps of 10⁻⁶ it falls to {shown(tiny.min(), 2)}, since runs then specialise in "
    text += "different ways."
    large = np.sqrt(10)  # nearer to 10 than to 1
    return Finding(text, tiny.min() > large, min(np.median(R), np.median(w)) > large)


@claim(
    VARIANCES,
    "FS §5",
    "The ratio of mean to standard deviation grows with N.",
    paper="No value is given.",
)
def rbf_variances_against_N() -> Finding:
    small = [spread(6, 9, 4000, drawn(10, seed)) for seed in range(STARTS)]
    ratios = [
        np.median(at_peaks(results, "R", after)["ratio"])
        for results, after in ((small, SETTLED // 6), (figure_5(), SETTLED))
    ]
    text = f"At η = 9, from the same {STARTS} sets of overlaps, the median ratio for R is "
    text += f"{shown(ratios[0], 2)} at N = 6 and {shown(ratios[1], 2)} at N = 10."
    return Finding(text, ratios[1] > 1.1 * ratios[0])


@cache
def simulated_peaks(teacher: ol.Teacher, std: float = 0.1) -> np.ndarray:
    """For each drawn start, the peak of the root-mean-square deviation of R among 16 runs.

    They are simulated, because the variance equations fail where runs specialise differently.
    """
    model, peaks = ol.RBF(teacher, N=6), []
    options = {"times": range(0, 8001, 200), "trials": 16, "method": "vectors"}
    for seed in range(MANY_STARTS):
        student = model.sample_student(3, seed=seed, std=std)
        R = ol.simulate(model, student, 1.8, seed=seed, **options).R
        peaks.append(R.var("trial", ddof=1).mean(["student", "teacher"]).max() ** 0.5)
    return np.array(peaks)


def trend(less: np.ndarray, more: np.ndarray) -> tuple[str, int]:
    """Whether symmetry raises the peaks (1) or lowers them (−1); 0 if chance would explain it."""
    changes = np.log(more / less)
    chance = wilcoxon(changes).pvalue
    text = f"from {shown(np.median(less), 2)} to {shown(np.median(more), 2)} (larger for "
    text += f"{count(changes > 0)} starts, p = {shown(chance, 1)})"
    return text, int(np.sign(np.median(changes))) if chance < 0.05 else 0


@claim(
    VARIANCES,
    "FS §5",
    "The more symmetric the start, the larger the variances.",
    paper="No value is given.",
)
def rbf_variances_against_start() -> Finding:
    change, sign = trend(simulated_peaks(GRADED), simulated_peaks(GRADED, 0.01))
    text = (
        f"We simulate 16 runs from each of {MANY_STARTS} drawn starts, at N = 6 and η = 1.8, and "
    )
    text += "take the peak of the deviation of R. With the centres ten times closer together, its "
    return Finding(f"{text}median goes {change}.", sign > 0, conclusive=sign != 0)


@claim(
    VARIANCES,
    "FS §5",
    "The more symmetric the task, the larger the variances.",
    paper="No value is given.",
)
def rbf_variances_against_task() -> Finding:
    signed, graded, isotropic = map(simulated_peaks, (SIGNED, GRADED, ol.Teacher.isotropic(3)))
    (signs, by_signs), (lengths, by_lengths) = trend(signed, graded), trend(graded, isotropic)
    text = "The same, for two ways to make the teacher more symmetric. With equal signs the median "
    text += f"goes {signs}. With equal lengths too it goes {lengths}."
    return Finding(text, by_signs > 0, conclusive=by_signs == by_lengths != 0)


@claim(
    VARIANCES,
    "FS §3, §5",
    "The fluctuations are negligible in practice, so the mean equations suffice.",
    paper="Stated without a limit on η.",
    correction="With trained output weights this needs a small η and clean labels. Otherwise add "
    "the weights' covariance W to the equations, as chapter 9 derives and the engine does by "
    "default. Just below the limit that this gives, some runs from a random start still fail.",
)
def rbf_fluctuations() -> Finding:
    model, rates = ol.RBF(GRADED, N=8), [RATE, 15, 20]
    task = model, papers_start(model, 3, seed=0), rates
    learnt = ol.simulate(*task, times=[30_000], trials=20).eps_g.values[..., 0] < 1e-4
    noisy = ol.RBF(GRADED, N=8, noise_variance=0.01), ol.Student(GRADED.T, GRADED.T), RATE
    times = range(20_000, 40_000, 100)
    floor = ol.simulate(*noisy, times=times, trials=10).eps_g.mean()

    def judged(name: str, with_W: bool) -> tuple[str, bool]:
        ends = ol.solve(*task, times=[30_000], weight_fluctuations=with_W).eps_g.values[:, 0]
        limit = ol.convergence(model, weight_fluctuations=with_W).eta_max
        excess = floor / ol.solve(*noisy, times=times, weight_fluctuations=with_W).eps_g.mean()
        text = f" {name} learns at {count(ends < 1e-4)} rates, and is stable up to η = "
        text += f"{shown(limit)}. With label noise at η = 7.2, the simulated error is "
        text += f"{shown(excess, 2)} times its own."
        foreseen = (learnt == (ends < 1e-4)[:, None]).any(axis=1)  # runs may go both ways
        return text, foreseen.all() and near(excess, 1, 0.1)

    plain, as_stated = judged("The mean theory", False)
    mended, corrected = judged("The theory with W", True)
    text = f"At η = {shown(rates)}, the task is learnt in {shown(learnt.sum(axis=1))} of 20 runs."
    return Finding(text + plain + mended, as_stated, corrected)


@cache
def figure_6(seed: int, std: float, until: int) -> tuple[xr.Dataset, xr.Dataset]:
    """The theory, and the average of 50 simulated runs."""
    problem, times = (ol.RBF(GRADED, N=5), drawn(5, seed, std), 0.9), range(500, until + 1, 500)
    trained = ol.simulate(*problem, times=times, trials=50, test_size=1000, seed=seed)
    theory = papers_theory(*problem, times=times, variance=True)
    return ol.align_units(theory), ol.average(trained)


def papers_start_exists() -> bool:
    start = papers_start(ol.RBF(GRADED, N=5), 3, seed=0)
    return np.linalg.matrix_rank(np.block([[start.Q, start.R], [start.R.T, GRADED.T]])) <= 5


@claim(
    SIMULATIONS,
    "FS §6, Fig. 6a",
    "The theory's error agrees with the test error of simulated runs.",
    paper="Within one standard deviation of 50 runs at all times, at N = 5 and η = 0.9.",
    correction=FIGURE_6,
)
def rbf_simulated_error() -> Finding:
    gaps = [
        float((abs(theory.eps_g - trained.eps_test) / trained.eps_test_std).max())
        for theory, trained in (figure_6(seed, 0.1, FIGURE_6_ENDS) for seed in range(STARTS))
    ]
    text = f"From {STARTS} starts, the largest gap up to P = 20,000 is {span(gaps)} standard "
    holds = most(np.less(gaps, 1))
    return Finding(text + "deviations.", holds and papers_start_exists(), holds)


@claim(
    SIMULATIONS,
    "FS §6, Fig. 6b–d",
    "The theory's overlaps and output weights agree with those of simulated runs.",
    paper="The agreement is excellent.",
    correction=FIGURE_6,
)
def rbf_simulated_overlaps() -> Finding:
    gaps = np.array(
        [
            [float(abs(theory[name] - trained[name]).max()) for name in "RQw"]
            for theory, trained in (figure_6(seed, 0.1, FIGURE_6_ENDS) for seed in range(STARTS))
        ]
    )
    text = f"From {STARTS} starts, the largest gap to the mean of 50 runs is {span(gaps[:, 0], 1)} "
    text += f"in R, {span(gaps[:, 1], 1)} in Q and {span(gaps[:, 2], 1)} in w."
    holds = most(gaps.max(axis=1) < 0.1 * NORMS.max())
    return Finding(text, holds and papers_start_exists(), holds)


@claim(
    SIMULATIONS,
    "FS §6",
    "The calculated variances agree with those of simulated runs.",
    paper="The correlation is excellent.",
    correction="The start must be asymmetric enough for all runs to specialise in the same way.",
)
def rbf_simulated_variances() -> Finding:
    def misses(std: float, until: int) -> np.ndarray:
        found = []
        for seed in range(STARTS):
            theory, trained = figure_6(seed, std, until)
            found.append(max(abs(theory[k] / trained[k] - 1).median() for k in ("R_std", "w_std")))
        return np.sort(found)

    small, large = misses(0.1, FIGURE_6_ENDS), misses(0.3, 5000)
    text = f"From the same {STARTS} starts, the deviations of R or w are typically off by "
    text += f"{shown(100 * small, 2)} per cent. From centres three times as long, up to "
    text += f"P = 5,000, by {shown(100 * large, 2)}. Fifty runs alone leave about 10."
    return Finding(text, most(small < 0.25), most(large < 0.25))
