"""`Schedule`: the package's or a user's, named, checked, and evaluated at many times at once."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._base import checks
from ..._base.checks import Array
from ..._base.errors import InputError


class _Times(np.ndarray):
    """Times that `numpy.vectorize` cannot take, as it turns them into Python objects.

    It would cut all its answers to the type of the first, so that 0.1 after 1 became 0.
    """

    def __array_finalize__(self, _: object) -> None:
        if self.dtype == object:
            raise TypeError("These times are to be taken one by one.")


@dataclass(frozen=True, eq=False, repr=False)
class Schedule:
    """A function of time. ``breaks`` are all its jumps and bends, or None if they are unknown."""

    name: str
    function: Callable[[Any], Any]
    breaks: Sequence[float] | None

    def __call__(self, time: Any) -> Any:
        return self.function(time)

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schedule) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def factors(self, times: Array) -> Array:
        """The checked values at these times."""
        values = self._at_once(times)
        if values is None:
            values = self._one_by_one(times)
        if not (values.min() >= 0 and np.isfinite(values.max())):
            at = np.argmin(np.isfinite(values) & (values >= 0))
            checks.number(f"schedule({times[at]:g})", values[at])
        return values

    def _at_once(self, times: Array) -> Array | None:
        """The values from one call, if the function treats an array entry by entry."""
        if self.breaks is not None:
            return self.function(times)
        if len(times) < 16:
            return None
        # A function written for one number may fail on an array in any way at all.
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            values = np.asarray(self.function(times.copy().view(_Times)), dtype=float)
            some = np.linspace(0, len(times) - 1, 5).astype(int)
            expected = self._one_by_one(times[some])
            if values.shape == times.shape and np.allclose(values[some], expected, 1e-13, 0):
                return values
        return None

    def _one_by_one(self, times: Array) -> Array:
        with contextlib.suppress(Exception):
            return np.fromiter(map(self.function, times.tolist()), float, len(times))
        return np.array([self.factor(time) for time in times.tolist()])

    def factor(self, time: float) -> float:
        """The checked value at one time."""
        try:
            value = self.function(time)
        except Exception as failure:
            raise InputError(
                f"schedule({time:g}) raised {failure!r}. Give a function of one time that returns "
                "a factor at every time of the run, its start included."
            ) from failure
        return checks.number(f"schedule({time:g})", value)


def as_schedule(schedule: Callable[[Any], Any] | None) -> Schedule | None:
    """The user's ``schedule`` argument, checked."""
    if schedule is None or isinstance(schedule, Schedule):
        return schedule
    if not callable(schedule):
        raise InputError(
            f"schedule = {checks.shown(schedule)} is not a function. "
            "Give a function of time, such as schedules.inverse_time(100)."
        )
    if isinstance(schedule, np.vectorize):  # whose own function is far quicker, one time at a time
        schedule = schedule.pyfunc
    name = getattr(schedule, "__qualname__", type(schedule).__qualname__)
    return Schedule(f"function {name}", schedule, None)
