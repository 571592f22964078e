"""`solve`: the overlaps of the average run."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..._base import blas, checks, workers
from ..._base.errors import InputError, warn
from ..._model import Model, Student, has_data, theory_of
from ..._model.averages.general import DOUBT
from ..._results import layout
from ..data_runs import DataRuns, refuse_options
from ..plan import Plan
from ..runs import Runs
from . import variances
from .continuous import Integration
from .discrete import Iteration
from .on_data import solve_on_data


def solve(
    model: Model,
    student: Student,
    eta: ArrayLike,
    *,
    until: float | None = None,
    times: ArrayLike | None = None,
    start: float = 0,
    schedule: Callable[[Any], Any] | None = None,
    first_order: bool = False,
    variance: bool = False,
    rtol: float = 1e-9,
    weight_fluctuations: bool | None = None,
    keep_bands: bool = False,
) -> xr.Dataset:
    """Follow the mean overlaps, output weights and generalisation error of a learning student.

    Parameters
    ----------
    model
        An `SCM`, whose differential equations are integrated, or an `RBF`, whose difference
        equations are iterated example by example. Minibatches are iterated too, and a time
        inside one has the state from before it.
    student
        The student at time ``start``.
    eta
        A learning rate, or several. Each gives a run, and the runs share the cores.
    until, times
        The times to save: 501 even ones from ``start`` to ``until``, or your own.
    start
        The time at which the run begins. To continue a run, give its last time and
        ``Student.from_result``.
    schedule
        A function of time whose value multiplies ``eta``; see `schedules`.
    first_order
        Drop the terms of second order in the step.
    variance
        Also predict how far single runs scatter: ``R_std``, ``Q_std`` and ``w_std``. Needs N.
    rtol
        The relative error allowed in each step of the integrator. Iteration is exact, and so
        meets any tolerance. A step without a closed form is held to 1e-7 at most, or 1e-5 if it
        jumps, since its average is less accurate than that.
    weight_fluctuations
        Whether to follow the covariance of an RBF network's output weights, returned as ``w_cov``.
        By default it is followed if they are trained. False is Freeman and Saad's theory, which
        takes them at their mean. With `Data` the same holds for a committee.
    keep_bands
        With `Inputs`: return the overlaps in each band at every time, as ``Q_band`` and ``R_band``.
        With `Data`: the mean vectors ``J``, and their scatter in each band, ``J_cov``.

    Returns
    -------
    xarray.Dataset
        ``eps_g``, ``R``, ``Q`` and ``w`` against ``eta`` and ``time``, and each run's ``status``.
        ``loss`` is the mean loss on new examples without noise, if that is not ``eps_g``.
        With `Data` there is no ``R``, and ``eps_train`` and ``loss_train`` are on the training
        rows. That theory is checked against a few runs, and is NaN where it misses them by 10%.

    Examples
    --------
    >>> model = ol.SCM(ol.Teacher.isotropic(3))
    >>> student = model.random_student(K=3, seed=0)
    >>> ds = ol.solve(model, student, eta=[0.5, 1.0], until=3000)
    >>> print(ds.eps_g.sel(eta=0.5, time=60).values.round(3))  # on the plateau
    0.032
    """
    first_order = checks.flag("first_order", first_order)
    variance = checks.flag("variance", variance)
    rtol = checks.number("rtol", rtol, positive=True)
    if not 1e-14 <= rtol <= 1e-2:
        raise InputError(f"rtol = {rtol} is out of reach. Give a value from 1e-14 to 1e-2.")
    keep_bands = checks.flag("keep_bands", keep_bands)
    if has_data(model):
        on_data = DataRuns(model, student, Plan(model, eta, until, times, start, schedule))
        refuse_options(variance="Measure the scatter with simulate." if variance else None)
        wanted = weight_fluctuations is None or checks.flag(
            "weight_fluctuations", weight_fluctuations
        )
        with_W = wanted and model._parts.rule.trains_weights
        return solve_on_data(on_data, first_order, rtol, with_W, keep_bands)
    model = theory_of(model, weight_fluctuations)
    runs = Runs(model, student, eta, until, times, start, schedule, first_order=first_order)
    in_bands = runs.dynamics.inputs.names_in_results
    if keep_bands and not in_bands:
        raise InputError("keep_bands=True, but the model has no inputs, and so no bands. Omit it.")
    followed = runs.at_nodes(rtol)
    dynamics = followed.dynamics
    held = 3 * (dynamics.size + keep_bands * runs.dynamics.size) if in_bands else 0
    runs.check_size(copies=2 if variance else 1, extra=held)
    if variance:
        variances.check_possible(runs)
    method = method_for(followed, rtol)
    if model.N is not None and (complaint := runs.student.lack_of_room(model.N)):
        warn(complaint)

    shape = (len(runs.eta), len(runs.times), dynamics.size)
    states = np.full(shape, np.nan)
    spreads = np.full(shape, np.nan) if variance else None
    status = np.zeros(len(runs.eta), np.int8)

    def job(run: int) -> None:
        spread = None if spreads is None else spreads[run]
        status[run] = method.run(float(runs.eta[run]), states[run], spread)

    with nullcontext() if variance else blas.one_thread():  # Variances multiply large matrices.
        workers.run_jobs(job, len(runs.eta), "solve")
    extras = {} if spreads is None else variances.deviations(spreads, states, runs)
    settings = {"first_order": int(first_order), "variance": int(variance), "rtol": rtol}
    ends = {}
    if in_bands:
        blocks = dynamics.layout.unpack(states if keep_bands else states[:, -1:])
        kept = dynamics.inputs.in_bands(blocks)
        states = runs.observed.layout.pack_shared(**dynamics.observe(states))
        for block, name in in_bands.items():
            last = kept[block][:, -1].copy()
            ends[f"{name}_end"] = layout.variable(f"{name}_end", last, ("eta",))
            extras |= {name: kept[block]} if keep_bands else {}
    return runs.dataset("theory", states, status, extras, ends, **settings)


def method_for(runs: Runs, rtol: float) -> Iteration | Integration:
    """What follows the mean update on the model's clock."""
    runs.dynamics.check_accuracy(runs.dynamics.observe(runs.first_state())["Q"])
    if runs.dynamics.precision and runs.dynamics.is_at_limit(runs.first_state()):
        raise InputError(f"The theory cannot start from this student. {DOUBT}.")
    return Iteration(runs) if runs.dynamics.stride else Integration(runs, rtol)
