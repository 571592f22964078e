"""A result of the theory, solved again between two saved times that are too far apart.

A result holds its model, its rate and its states. But it may have been edited, or joined to
another, so a stretch is trusted only if it reproduces the saved errors at both of its ends.
"""

from typing import NamedTuple

import numpy as np
import xarray as xr

from ..._base import checks
from ..._base.checks import Array
from ..._base.errors import InputError
from ..._model import Dynamics, Model, theory_of
from ..._model.stored import tabulated_model_of
from ..._results import layout
from ..._results.padding import unpad
from ..histories import dimensions_of_models
from .recorded_schedule import schedule_named
from .saved_curves import Curve
from .stretches import Solver, Stretch

_ERROR_SLACK, _TIME_SLACK = 0.02, 0.005  # the fractions by which a stretch may miss a saved point
_ROUNDING = 1e-5  # the same, for the error of a state that the result holds
_MOST_UNITS = 4  # K + M, above which a stretch by quadrature can take minutes
_VARIABLES = ("eta", "Q", "R", "w", "T", "model", "time_start")
_ATTRIBUTES = ("schedule", "first_order", "rtol")


class _Part(NamedTuple):
    """What one call of `solve` gave to a run. A state that the result lacks is NaN."""

    solver: Solver
    began: float
    first_state: Array
    saved: dict[float, Array]  # the state at each saved time


class Replay:
    """The run at ``index`` of a result. ``cause`` says why it cannot be solved again, once known.

    The runs of a result share the dictionary ``models``, as a model can be slow to make.
    """

    def __init__(
        self, ds: xr.Dataset, index: dict[str, int], curve: Curve, models: dict[object, Model]
    ) -> None:
        self._ds, self._index, self._curve, self._models = ds, index, curve, models
        self.cause = "" if curve.smooth else "it is no result of solve"
        if layout.is_of_table(ds):
            self.cause = "a result holds no rows of its Data"
        self._stretches: dict[int, Stretch] = {}
        self._parts: dict[float | None, _Part] = {}
        self._reached = -np.inf, np.empty(0)  # the time and the state at which a stretch ended

    def scheduled(self) -> list[int]:
        """The intervals inside which the run's schedule jumps or bends."""
        if self.cause or self._ds.attrs.get("schedule") == "constant":
            return []
        try:
            schedule = schedule_named(str(self._run().attrs.get("schedule")))
        except InputError as refusal:
            self.cause = str(refusal)
            return []
        times, breaks = self._curve.times, np.array(schedule.breaks if schedule else [])
        breaks = breaks[(times[0] < breaks) & (breaks < times[-1]) & ~np.isin(breaks, times)]
        return np.unique(times.searchsorted(breaks) - 1).tolist()

    def is_slow(self) -> bool:
        """Whether the run's step is averaged by quadrature, so that each stretch takes a while."""
        try:
            return (
                not self.cause and self._part(self._curve.saved[-1]).solver.dynamics.precision > 0
            )
        except InputError:  # `stretch` gives the cause, if one is needed
            return False

    def stretch(self, interval: int) -> Stretch | None:
        """An interval of the curve at finer times. That after its last point ends at `lost_at`."""
        if interval not in self._stretches and not self.cause:
            try:
                self._stretches[interval] = self._checked(interval)
            except InputError as refusal:
                self.cause = str(refusal)
        return self._stretches.get(interval)

    def refusal(self, interval: int, question: str) -> InputError:
        """The error to raise if the answer lies in an interval that has no stretch."""
        curve = self._curve
        labels = (f"{dim} = {self._ds[dim].values[at]}" for dim, at in self._index.items())
        run = f" for {', '.join(labels)}" if self._index else ""
        start, end = curve.saved[interval : interval + 2]
        last = curve.saved[-1] - curve.began
        first = max(min(end - curve.began, last / 500) / 1000, curve.step)
        times = f"np.geomspace({first:.1g}, {last:g}, 500)"
        times = f"np.unique({times}.round())" if curve.step >= 1 else times
        times = f"{curve.began:g} + {times}" if curve.began else times
        return InputError(
            f"The saved times are too far apart to tell {question}{run}. There is none between "
            f"{start:g} and {end:g}, and the run cannot be solved again there, as {self.cause}. "
            f"Run it with a shorter until, or with closer times, such as times={times}."
        )

    def _checked(self, interval: int) -> Stretch:
        curve, ends = self._curve, slice(interval, interval + 2)
        start, end = np.append(curve.times, curve.lost_at or np.nan)[ends]
        labels = np.append(curve.saved, curve.lost_at or np.nan)[ends]
        part = self._part(labels[1])
        dynamics = part.solver.dynamics
        if dynamics.precision and dynamics.K + len(dynamics.T) > _MOST_UNITS:
            raise InputError(f"its step's average is too slow for that above K + M = {_MOST_UNITS}")
        stretch = part.solver.resolve(self._state(part, start, labels[0]), start, end, curve.began)
        self._reached = end, stretch.states[-1]

        saved, found = np.append(curve.errors, np.nan)[ends], stretch.errors
        # On a steep fall, a small shift in time is a large one in the error.
        slope = abs(found[-1] - found[-2]) / (end - stretch.times[-2])
        shift = np.array([0, np.nan_to_num(_TIME_SLACK * (end - curve.began) * slope)])
        slack = shift + max(part.solver.rtol, 1e-10) * max(1, curve.errors[0])
        is_held = start == part.began or np.isfinite(part.saved[labels[0]]).all()
        slack += np.nan_to_num(saved) * [_ROUNDING if is_held else _ERROR_SLACK, _ERROR_SLACK]
        if not np.isclose(found[[0, -1]], saved, 0, slack, equal_nan=True).all():
            raise InputError(
                "the settings that it records do not give its errors, as happens when a result is "
                "edited, averaged or joined to another"
            )
        found[[0, -1]] = saved
        return stretch

    def _state(self, part: _Part, time: float, label: float) -> Array:
        """The whole state at a saved time: as it was saved, or else solved for."""
        if time > part.began and np.isfinite(part.saved[label]).all():
            return part.saved[label]
        began, state = part.began, part.first_state
        if began < self._reached[0] <= time:
            began, state = self._reached
        if began > time or not np.isfinite(state).all():
            raise InputError("it holds neither its whole state there nor its start")
        if began == time:
            return state
        return part.solver.solve(state, np.array([began, time])).states[-1]

    def _run(self) -> xr.Dataset:
        return unpad(self._ds.isel(self._index))

    def _part(self, time: float) -> _Part:
        """The part that led to this saved time. A run may have been joined to its continuation."""
        key, starts = None, self._ds.variables.get("time_start")
        if starts is not None and "time" in starts.dims:
            place = int(np.argmax(self._ds["time"].values == time))
            key = float(starts.isel(self._index | {"time": place}, missing_dims="ignore"))
        if key not in self._parts:
            run = self._run()
            times = run["time"].values
            moment = run.isel(time=int(np.argmax(times == time)))
            solver = self._solver(moment, key)
            if np.isfinite(first := _states(moment, solver.dynamics, "_start", {})).all():
                dynamics, first = solver.dynamics.at_nodes(first, solver.rtol)
                solver = solver._replace(dynamics=dynamics)
            # Units that alignment has rescaled would learn on at another pace.
            held = run.drop_vars("w") if "unit_scale" in run else run
            states = _states(held, solver.dynamics, "", {"time": len(times)})
            saved = dict(zip(times.tolist(), states, strict=True))
            self._parts[key] = _Part(solver, float(moment["time_start"]), first, saved)
        return self._parts[key]

    def _solver(self, moment: xr.Dataset, part: float | None) -> Solver:
        lost = [name for name in _VARIABLES if name not in moment.variables]
        if lost := lost + [name for name in _ATTRIBUTES if name not in moment.attrs]:
            raise InputError(f"it has lost its {lost[0]}")
        for name, what in (("rule", "rule"), ("loss_function", "loss")):
            if layout.holds(moment, f"{name}_form") and moment[f"{name}_form"] == "function":
                raise InputError(f"its {what} is a user's function, which a result cannot hold")
        schedule = schedule_named(str(moment.attrs["schedule"]))
        key = part, *(self._index.get(dim) for dim in dimensions_of_models(self._ds))
        try:
            if key not in self._models:
                fluctuating = bool(moment.get("weight_fluctuations", 0) == 1)
                self._models[key] = theory_of(tabulated_model_of(moment), fluctuating)
            eta = checks.number("eta", moment["eta"].values[()])
            rtol = checks.number("rtol", moment.attrs["rtol"], positive=True)
        except InputError as refusal:
            raise InputError("some of its settings are lost or unusable") from refusal
        K, first_order = moment.sizes.get("student", 1), bool(moment.attrs["first_order"])
        return Solver(Dynamics(self._models[key], K, first_order=first_order), eta, schedule, rtol)


def _states(ds: xr.Dataset, dynamics: Dynamics, suffix: str, leading: dict[str, int]) -> Array:
    """The states whose blocks have this suffix, along the ``leading`` dimensions."""
    states = np.full((*leading.values(), dynamics.size), np.nan)
    for block, places in dynamics.layout.places.items():
        name = dynamics.inputs.names_in_results.get(block, block) + suffix
        sizes = leading | dict(zip(layout.QUANTITIES[name][0], places.shape, strict=True))
        if name in ds.variables and ds.variables[name].sizes == sizes:
            states[..., places] = ds.variables[name].transpose(*sizes).values
    return states
