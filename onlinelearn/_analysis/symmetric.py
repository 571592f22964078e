"""`symmetric_point`: the fixed point behind the plateau, and the way out of it."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.linalg import schur

from .. import _checks, _limits, _workers
from .._checks import Array
from .._errors import InputError, warn
from .._models import Dynamics, Model, state
from .._models.dynamics import check_model
from .._results import layout
from .._results.layout import Status
from .._runs import learning_rates
from . import slopes
from .alike import Alike, all_equal, pattern
from .modes import Variables, spectrum_variables
from .pacing import Work, one_blas_thread, stretch
from .settling import NoPoint, Settling


def symmetric_point(
    model: Model,
    eta: ArrayLike,
    *,
    branch: str = "generic",
    first_order: bool = False,
    reduced: bool = False,
) -> xr.Dataset:
    """The fixed point at which K = M students are all alike, with its stability.

    Parameters
    ----------
    model
        Any model. Fixed output weights equal the teacher's, which must then be all the same.
    eta
        A learning rate, or several.
    branch
        ``"generic"`` for the point that a random start settles near, or ``"identical"`` for the
        papers' point, where all students are the same vector and Q = C.
    first_order
        Drop the terms of second order in the step.
    reduced
        Give the eigenvalues of the papers' four variables (Q, C, R, S) only. This needs a teacher
        whose units are all alike and fixed output weights, and is quick at any K.

    Returns
    -------
    xarray.Dataset
        ``Q``, ``R``, ``w`` and ``eps_g`` against ``eta``. ``eigenvalue`` and ``eigenvalue_imag``
        are those of the Jacobian of the mean update per unit of time, largest first along
        ``mode``. ``Q_escape``, ``R_escape`` and ``w_escape`` are the fastest-growing direction,
        or zero if the point is stable. An η without a point gets a warning, NaN and ``status`` 2;
        if no η has one, that is an error.
    """
    check_model(model)
    rates = learning_rates(eta)
    identical = _checks.choice("branch", branch, ("generic", "identical")) == "identical"
    first_order = _checks.flag("first_order", first_order)
    reduced = _checks.flag("reduced", reduced)
    dynamics = Dynamics(model, len(model.teacher.T))
    _check_possible(dynamics, rates, identical)
    variables, K = Variables(model, reduced), dynamics.K
    _limits.memory("The result", len(rates) * 12 * K * (K + 1), "the list eta or the teacher")

    settling, equations = Settling(model, first_order), variables.new_equations(first_order)
    shapes = {"eps_g": (), "R": (K, K), "Q": (K, K), "w": (K,)}
    shapes |= {f"{name}_escape": shapes[name] for name in "RQw"}
    values = {name: np.full((len(rates), *shape), np.nan) for name, shape in shapes.items()}
    eigenvalues = np.full((len(rates), len(variables.directions)), complex(np.nan, np.nan))
    failures: dict[int, str] = {}

    def job(index: int) -> Iterator[float]:
        try:
            point = yield from settling.find(rates[index], identical)
            at = state.pack(*settling.overlaps(point, equations.K, equations.K))
            jacobian = yield from stretch(
                0.0, 0.8, _jacobian(variables, equations, at, rates[index])
            )
        except NoPoint as failure:
            failures[index] = str(failure)
            return
        eigenvalues[index] = np.linalg.eigvals(jacobian)
        escape = _escape(variables, jacobian, eigenvalues[index].real.max())
        values["eps_g"][index] = settling.alike.error(settling.state(point))
        for name, here, away in zip("QRw", settling.overlaps(point, K, K), escape, strict=True):
            values[name][index], values[f"{name}_escape"][index] = here, away

    with one_blas_thread():
        _workers.run_jobs(job, len(rates), "symmetric_point")
    values["status"] = _report(failures, rates, branch)
    found = {name: layout.variable(name, value, ("eta",)) for name, value in values.items()}
    return layout.dataset(
        "symmetric_point",
        f"{dynamics.title}, K = M = {K}: symmetric point",
        found | spectrum_variables(eigenvalues),
        dynamics.coordinates(),
        eta=rates,
        branch="identical" if identical else "generic",
        first_order=int(first_order),
        reduced=int(reduced),
    )


def _check_possible(dynamics: Dynamics, rates: Array, identical: bool) -> None:
    if dynamics.K == 1:
        raise InputError(
            "The teacher has M = 1 unit, and one student has no symmetric phase. "
            "Give a teacher of two or more units."
        )
    if rates[0] == 0:
        raise InputError("eta = 0 leaves nothing to learn from. Give rates above zero.")
    if dynamics.model.eta_w_ratio == 0 and not all_equal(dynamics.w_teacher):
        raise InputError(
            f"The teacher's weights w = {_checks.shown(dynamics.w_teacher)} differ, and students "
            "with those fixed weights cannot be alike, so there is no symmetric point. "
            "Give equal weights, or train them with eta_w_ratio above zero."
        )
    if not dynamics.smooth and identical:
        raise InputError(
            "branch = 'identical' has no eigenvalues with this activation: it has a kink, so the "
            "mean update has no Jacobian where two students coincide. Use branch='generic'."
        )
    if not dynamics.smooth and dynamics.T.diagonal().min() <= 0:
        raise InputError(
            f"T = {_checks.shown(dynamics.T)} has a zero vector. This activation has a kink, so "
            "the mean update has no Jacobian at such a unit. Leave that unit out of the teacher."
        )


def _jacobian(
    variables: Variables, equations: Dynamics | Alike, at: Array, eta: float
) -> Work[Array]:
    Q = state.unpack(at, equations.K)[0]
    if not equations.smooth and Q[0, 0] - Q[0, 1] <= 1e-6 * Q[0, 0]:
        raise NoPoint("the students merge, where the activation's kink leaves no Jacobian")
    found = yield from slopes.smooth_slopes(
        lambda states: equations.mean_update(states, eta),
        at,
        variables.directions,
        slopes.natural_sizes(equations, at),
    )
    if not (found.error < slopes.WORST_ERROR and np.isfinite(found.rows).all()):
        raise NoPoint("the mean update is lost in round-off")
    return variables.components(found.rows).T


def _escape(variables: Variables, jacobian: Array, rate: float) -> tuple[Array, Array, Array]:
    """The changes of Q, R and w that grow at ``rate``, scaled so that the largest is one.

    By symmetry many directions grow equally fast. This is the one nearest to that in which each
    student turns to the teacher unit of its own number.
    """
    K, direction = variables.equations.K, np.zeros(variables.directions.shape[1])
    noise = 1e-9 * np.abs(jacobian).max()
    if rate > noise:
        _, axes, count = schur(jacobian, sort=lambda real, _: real > (1 - 1e-5) * rate - noise)
        fastest = axes[:, :count]
        shares = variables.components(state.pack(np.eye(K), np.eye(K), np.zeros(K))) @ fastest
        chosen = fastest @ shares if np.abs(shares).max() > 1e-6 else fastest[:, 0]
        direction = chosen @ variables.directions
        direction /= np.abs(direction).max()
    Q, R, w = state.unpack(direction, K)
    if not variables.reduced:
        return Q, R, w
    K = len(variables.model.teacher.T)
    return pattern(K, *Q[0, :2]), pattern(K, *R[0, :2]), np.zeros(K)


def _report(failures: dict[int, str], rates: Array, branch: str) -> Array:
    """The status of each η, after a warning or an error for those without a point."""
    status = np.full(len(rates), Status.OK, np.int8)
    status[list(failures)] = Status.FAILED
    if failures:
        message = (
            f"There is no {branch} symmetric point at eta = {_checks.shown(rates[status > 0])}: "
            f"{'; or '.join(sorted(set(failures.values())))}."
        )
        if len(failures) == len(rates):
            raise InputError(f"{message} To see what the students do, follow them with solve.")
        warn(f"{message} Each is flagged in `status`, and holds NaN.")
    return status
