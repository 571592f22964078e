"""The papers' tasks, and the runs and measurements that several claims share."""

from functools import cache, partial

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

import onlinelearn as ol

STARTS = 8  # seeds 0 to 7
NORMS = np.array([0.5, 1.0, 1.5])
GRADED = ol.Teacher.graded(NORMS)
SIGNED = ol.Teacher.graded(NORMS, w=[1, -1, 1])
RATE = 7.2  # for Freeman and Saad's 0.9: see rbf_phase_times
ASYMMETRY = {ol.SCM: 1e-12, ol.RBF: 1e-6}  # of each paper's start
FOUR_PHASES = ["transient", "symmetric", "symmetry-breaking", "convergence"]

papers_theory = partial(ol.solve, weight_fluctuations=False)


def committee(K: int = 3, N: int | None = None) -> ol.SCM:
    return ol.SCM(ol.Teacher.isotropic(K), N=N)


def clamped_rbf(K: int, N: int = 8, width: float = 1.0) -> ol.RBF:
    """The network of Freeman and Saad's sections 4.5 and 4.6."""
    return ol.RBF(ol.Teacher.isotropic(K), N=N, basis_variance=width, eta_w_ratio=0)


def papers_start(model: ol.SCM | ol.RBF, K: int, seed: int) -> ol.Student:
    """The nearly symmetric start of the model's paper."""
    return model.random_student(K, seed=seed, asymmetry=ASYMMETRY[type(model)])


@cache
def run(
    model: ol.SCM | ol.RBF,
    eta: float,
    until: int,
    *,
    K: int | None = None,
    seed: int = 0,
    asymmetry: float | None = None,
) -> xr.Dataset:
    """The paper's theory from its random start. K = M and its asymmetry, unless given."""
    asymmetry = ASYMMETRY[type(model)] if asymmetry is None else asymmetry
    student = model.random_student(K or model.teacher.M, seed=seed, asymmetry=asymmetry)
    return papers_theory(model, student, eta, until=until).squeeze("eta")


def runs(
    model: ol.SCM | ol.RBF, eta: float, until: int, starts: int = STARTS, **options: float
) -> list[xr.Dataset]:
    return [run(model, eta, until, seed=seed, **options) for seed in range(starts)]


def time_below(ds: xr.Dataset, error: float) -> float:
    """When the error of one run first falls through a value; infinity if it never does."""
    return ol.time_to(ds, error).fillna(np.inf).item()


def plateau_times(results: list[xr.Dataset]) -> np.ndarray:
    return np.array([ol.phases(ds).plateau_time.item() for ds in results])


def final_errors(results: list[xr.Dataset]) -> np.ndarray:
    return np.array([ds.eps_g.values[-1] for ds in results])


def diagonal(overlaps: xr.DataArray) -> np.ndarray:
    return np.diagonal(overlaps.values, axis1=-2, axis2=-1)


def exponent(x: ArrayLike, y: ArrayLike) -> float:
    """The power p in the best fit of y ∝ xᵖ."""
    return np.polyfit(np.log(x), np.log(y), 1)[0]


def near(ours: ArrayLike, theirs: ArrayLike, fraction: float) -> bool:
    return np.allclose(ours, theirs, rtol=fraction, atol=0)


def within_factor_two(ours: ArrayLike, theirs: ArrayLike) -> bool:
    """The standard for times that a paper reads off one run from a start that it does not give."""
    return bool((np.abs(np.log2(np.divide(ours, theirs))) <= 1).all())


def most(flags: ArrayLike) -> bool:
    """The standard for typical behaviour: at least three starts in four."""
    return np.mean(flags) >= 0.75
