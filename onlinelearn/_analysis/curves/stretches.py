"""A stretch of one run of the theory, solved at times that are close enough to show its shape."""

from typing import NamedTuple

import numpy as np

from ..._base import blas, workers
from ..._base.checks import Array
from ..._model import Dynamics
from ..._run.rates.schedule import Schedule
from ..._run.runs import Runs
from ..._run.theory.solve import method_for

_SPACING = 0.02  # of the new times, over the time since the run began
_REACH = 1e-3  # the first new time over the last, in one pass towards the start of a run
_CLOSER = 32  # parts into which an interval of a stretch is cut for a closer look
_STILL = 1e-3  # a relative change of the error that hides nothing


class Stretch(NamedTuple):
    """Part of a run at finer times, with both of its ends. It is NaN once the run is lost."""

    times: Array  # (times,)
    errors: Array  # (times,)
    states: Array  # (times, size)
    solver: "Solver"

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


class Solver(NamedTuple):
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
        runs = Runs.onward(dynamics, state, self.eta, times, self.schedule)
        method, states = method_for(runs, self.rtol), np.full((len(times), dynamics.size), np.nan)
        with blas.one_thread():
            workers.run_job(lambda: method.run(self.eta, states, None), "solve again")
        with np.errstate(all="ignore"):
            errors = dynamics.error(states)
            errors[np.logical_or.accumulate(~np.isfinite(errors + states.sum(axis=1)))] = np.nan
        return Stretch(times, errors, states, self)

    def resolve(self, state: Array, start: float, end: float, began: float) -> Stretch:
        """At the schedule's breaks, and at geometric times that depend only on when the run began.

        Towards that moment they go on for as long as the error moves.
        """
        youngest = max(start - began, _REACH * (end - began))
        first, last = np.log([youngest, end - began]) / np.log1p(_SPACING)
        ages = (1 + _SPACING) ** (np.arange(np.floor(first), last) + 0.5)
        breaks = np.array(self.schedule.breaks if self.schedule else [])
        is_early = (start < breaks) & (breaks < began + youngest)
        times = np.concatenate([[start], began + ages, breaks[~is_early], [end]])
        stretch = self.solve(state, times)
        before, after = stretch.errors[:2]
        is_still = np.isclose(before, after, _STILL, self.rtol) and not is_early.any()
        if youngest == start - began or len(stretch.times) == 2 or is_still:
            return stretch
        head = self.resolve(state, start, stretch.times[1], began)
        times, errors, states = (np.concatenate([head[n][:-1], stretch[n][1:]]) for n in (0, 1, 2))
        return Stretch(times, errors, states, self)
