"""The theory solved again between two saved times, where those are too far apart.

A result holds its model, its rate and its states. But it may have been edited, or joined to another,
so a stretch is trusted only if it reproduces the saved errors at both of its ends.
"""

from typing import NamedTuple

import numpy as np
import xarray as xr

from .. import _blas, _checks, _networks, _workers
from .._checks import Array
from .._equations import Dynamics
from .._errors import InputError
from .._models import Model, theory_of
from .._models.stored import tabulated_model_of
from .._rates.schedule import Schedule
from .._results import layout
from .._results.padding import unpad
from .._runs import Runs
from .._theory.solve import method_for
from .histories import dimensions_of_models
from .recorded_schedule import schedule_named
from .saved_curves import Curve, too_coarse

SPACING = 0.02  # of the new times, over the time since the run began
_REACH = 1e-3  # the first new time over the last, in one pass towards the start of a run
_CLOSER = 32  # parts into which an interval of a stretch is cut for a closer look
_STILL = 1e-3  # a relative change of the error that hides nothing
_ERROR_SLACK, _TIME_SLACK = 0.02, 0.005  # how far a stretch may miss a saved point


class Stretch(NamedTuple):
    """Part of a run at finer times, with both of its ends. It is NaN once the run is lost."""

    times: Array
    errors: Array
    states: Array
    solver: "_Solver"

    def closer(self, interval: int) -> "Stretch":
        """One of its intervals, at even times."""
        ends = slice(interval, interval + 2)
        start, end = self.times[ends]
        closer = self.solver.solve(self.states[interval], np.linspace(start, end, _CLOSER + 1))
        closer.errors[[0, -1]] = self.errors[ends]
        return closer

    def blocks(self) -> dict[str, Array]:
        """Q, R and w, as a result holds them."""
        return self.solver.dynamics.observe(self.states)


class _Solver(NamedTuple):
    """The equations of one run, with all that `solve` was told."""

    dynamics: Dynamics
    eta: float
    schedule: Schedule | None
    rtol: float

    def solve(self, state: Array, times: Array) -> Stretch:
        """From ``state`` at the first of the times. The inner ones move to whole steps."""
        dynamics, inner = self.dynamics, times[1:-1]
        if step := dynamics.stride:
            inner = np.rint(inner / step) * step
        inner = np.unique(inner[(times[0] + step / 2 < inner) & (inner < times[-1] - step / 2)])
        times = np.concatenate([times[:1], inner, times[-1:]])
        runs = Runs(
            *(dynamics.model, self._student(state), self.eta, None, times, times[0], self.schedule),
            first_order=dynamics.first_order,
        )
        method, states = method_for(runs, self.rtol), np.full((len(times), dynamics.size), np.nan)
        with _blas.one_thread():
            _workers.run_jobs(lambda _: method.run(self.eta, states, None), 1, "solve again")
        with np.errstate(all="ignore"):
            errors = runs.observed.error(
                runs.observed.layout.pack_shared(**dynamics.observe(states))
            )
        errors[np.logical_or.accumulate(~np.isfinite(errors + states.sum(axis=1)))] = np.nan
        return Stretch(times, errors, states, self)

    def resolve(self, state: Array, start: float, end: float, began: float) -> Stretch:
        """At geometric times, which do not depend on ``start`` and ``end``, and a schedule's own."""
        youngest = max(start - began, _REACH * (end - began))
        first, last = np.log([youngest, end - began]) / np.log1p(SPACING)
        ages = (1 + SPACING) ** (np.arange(np.floor(first), last) + 0.5)
        breaks = self.schedule.breaks or () if self.schedule else ()
        stretch = self.solve(state, np.concatenate([[start], began + ages, breaks, [end]]))
        is_still = np.isclose(*stretch.errors[:2], rtol=_STILL, atol=self.rtol)
        if youngest == start - began or len(stretch.times) == 2 or is_still:
            return stretch
        head = self.resolve(state, start, stretch.times[1], began)
        joined = (np.concatenate([a[:-1], b[1:]]) for a, b in zip(head[:3], stretch, strict=False))
        return Stretch(next(joined), next(joined), next(joined), self)

    def _student(self, state: Array) -> _networks.Student:
        dynamics, blocks = self.dynamics, self.dynamics.observe(state)
        student = _networks.student_for(dynamics.T, *(blocks.pop(name) for name in "QRw"))
        if dynamics.bands:
            blocks["band_variance"] = dynamics.bands.variances
        student._hold(**{f"_{name}": values for name, values in blocks.items()})
        return student


class Replay:
    """The run at ``index`` of a result. ``cause`` says why it cannot be solved again, once known.

    The runs of a result share the dictionary ``models``, as a model can be slow to make.
    """

    def __init__(
        self, ds: xr.Dataset, index: dict[str, int], curve: Curve, models: dict[object, Model]
    ) -> None:
        self._ds, self._index, self._curve, self._models = ds, index, curve, models
        self.cause = "" if curve.smooth else "it is no result of solve"
        self._stretches: dict[int, Stretch | None] = {}
        self._solvers: dict[float, tuple[xr.Dataset, _Solver]] = {}
        self._reached = -np.inf, np.empty(0)  # the time and the state at which a stretch ended

    def scheduled(self) -> Array:
        """The intervals inside which the run's schedule jumps or bends."""
        times, breaks = self._curve.times, np.empty(0)
        if not self.cause and self._ds.attrs.get("schedule") != "constant":
            try:
                schedule = schedule_named(str(self._run().attrs.get("schedule")))
                breaks = np.array(schedule.breaks if schedule else [])
            except InputError as refusal:
                self.cause = str(refusal)
        breaks = breaks[(times[0] < breaks) & (breaks < times[-1]) & ~np.isin(breaks, times)]
        return np.unique(times.searchsorted(breaks) - 1)

    def stretch(self, interval: int) -> Stretch | None:
        """An interval of the curve at finer times. The one after its last point ends at `lost_at`."""
        if interval not in self._stretches and not self.cause:
            try:
                self._stretches[interval] = self._checked(interval)
            except InputError as refusal:
                self.cause = str(refusal)
        return self._stretches.get(interval)

    def refusal(self, interval: int, question: str) -> InputError:
        """The error to raise if the answer lies in an interval that has no stretch."""
        labels = (f"{dim} = {self._ds[dim].values[at]}" for dim, at in self._index.items())
        run = f" in the run with {', '.join(labels)}" if self._index else ""
        return too_coarse(self._curve, interval, question, run, self.cause)

    def _checked(self, interval: int) -> Stretch:
        curve, ends = self._curve, slice(interval, interval + 2)
        start, end = np.append(curve.times, curve.lost_at or np.nan)[ends]
        labels = np.append(curve.saved, curve.lost_at or np.nan)[ends]
        run, solver = self._solver(labels[1])
        stretch = solver.resolve(self._state(run, solver, start, labels[0]), start, end, curve.began)
        self._reached = end, stretch.states[-1]

        saved, found = np.append(curve.errors, np.nan)[ends], stretch.errors
        # On a steep fall, a small shift in time is a large one in the error.
        slope = abs(found[-1] - found[-2]) / (end - stretch.times[-2])
        slack = max(solver.rtol, 1e-10) * max(1, curve.errors[0])
        slack += np.array([0, np.nan_to_num(_TIME_SLACK * (end - curve.began) * slope)])
        if not np.isclose(found[[0, -1]], saved, _ERROR_SLACK, slack, equal_nan=True).all():
            raise InputError(
                "the settings that it records do not give its errors, as happens when a result is "
                "edited, averaged or joined to another"
            )
        found[[0, -1]] = saved
        return stretch

    def _run(self) -> xr.Dataset:
        return unpad(self._ds.isel(self._index))

    def _solver(self, time: float) -> tuple[xr.Dataset, _Solver]:
        """The run that led to this saved time, of those that may have been joined along time."""
        starts, began = self._ds.variables.get("time_start"), np.nan
        if is_joined := starts is not None and "time" in starts.dims:
            began = float(_at(self._run(), time, 0)["time_start"])
        key = began if is_joined else 0.0
        if key not in self._solvers:
            run = self._run()
            self._solvers[key] = run, self._new_solver(_at(run, time, 0), key)
        return self._solvers[key]

    def _new_solver(self, moment: xr.Dataset, part: float) -> _Solver:
        needed = ("eta", "Q", "R", "w", "T", "model", "time_start", "schedule", "first_order")
        for name in (*needed, "rtol"):
            if name not in moment.variables and name not in moment.attrs:
                raise InputError(f"it has lost its {name}")
        schedule = schedule_named(str(moment.attrs["schedule"]))
        key = part, *(self._index.get(dim) for dim in dimensions_of_models(self._ds))
        try:
            if key not in self._models:
                fluctuating = bool(moment.get("weight_fluctuations", 0) == 1)
                self._models[key] = theory_of(tabulated_model_of(moment), fluctuating)
            eta = _checks.number("eta", moment["eta"].values[()])
            first_order, rtol = (_checks.number(n, moment.attrs[n]) for n in ("first_order", "rtol"))
        except InputError as refusal:
            raise InputError("it has lost some of its settings") from refusal
        K = moment.sizes.get("student", 1)
        dynamics = Dynamics(self._models[key], K, first_order=bool(first_order))
        return _Solver(dynamics, eta, schedule, rtol)

    def _state(self, run: xr.Dataset, solver: _Solver, time: float, label: float) -> Array:
        """The whole state at a saved time: as it was saved, or else solved for from the start."""
        moment = _at(run, label, -1)
        began = float(moment["time_start"])
        # Units that alignment has rescaled would learn on at another pace.
        state = None if "unit_scale" in run else _held(moment, solver.dynamics, "")
        if state is not None:
            return state
        if began < self._reached[0] <= time:
            began, state = self._reached
        elif began > time or (state := _held(moment, solver.dynamics, "_start")) is None:
            raise InputError("it holds neither its whole state there nor its start")
        return state if began == time else solver.solve(state, np.array([began, time])).states[-1]


def _at(run: xr.Dataset, time: float, which: int) -> xr.Dataset:
    """A run at a saved time, or at the first or the last of several that are equal."""
    return run.isel(time=np.flatnonzero(run["time"].values == time)[which])


def _held(moment: xr.Dataset, dynamics: Dynamics, suffix: str) -> Array | None:
    """The state whose blocks have this suffix, if the result holds them all."""
    blocks = {}
    for block, places in dynamics.layout.places.items():
        name = block + "_band" * bool(dynamics.bands and block in "QR") + suffix
        dims, variable = layout.QUANTITIES[name][0], moment.variables.get(name)
        if variable is None or variable.sizes != dict(zip(dims, places.shape, strict=True)):
            return None
        blocks[block] = variable.transpose(*dims).values
    state = dynamics.layout.pack(**blocks)
    return state if np.isfinite(state).all() else None
