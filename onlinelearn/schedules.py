"""Factors on the learning rate that depend on time, for the ``schedule`` of solve and simulate.

Any function of time will do as a schedule. These also say where they jump or bend, and are
recorded in a result exactly. Time is the model's own: α for the committee, P for the RBF.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._base import checks
from ._base.errors import InputError
from ._run.rates.schedule import Schedule

__all__ = ["exponential", "inverse_time", "power_law", "steps", "table"]


def inverse_time(start: float) -> Callable[[Any], Any]:
    """1 until ``start``, then start / time.

    Examples
    --------
    >>> model = ol.SCM(ol.Teacher.isotropic(1), noise_variance=0.1)
    >>> falling = ol.schedules.inverse_time(start=10)
    >>> ds = ol.solve(model, ol.Student([[0.5]], [[0.0]]), 1.0, times=[1e2, 1e3], schedule=falling)
    >>> print(ds.eps_g.values.round(4))
    [[0.0011 0.0001]]
    """
    start = checks.number("start", start, positive=True)
    return Schedule(f"inverse_time(start={start})", partial(_power, start, 1), [start])


def power_law(start: float, exponent: float) -> Callable[[Any], Any]:
    """1 until ``start``, then (start / time) ** exponent."""
    start = checks.number("start", start, positive=True)
    exponent = checks.number("exponent", exponent)
    name = f"power_law(start={start}, exponent={exponent})"
    return Schedule(name, partial(_power, start, exponent), [start])


def exponential(start: float, timescale: float) -> Callable[[Any], Any]:
    """1 until ``start``, then exp(−(time − start) / timescale)."""
    start = checks.number("start", start)
    timescale = checks.number("timescale", timescale, positive=True)
    name = f"exponential(start={start}, timescale={timescale})"
    return Schedule(name, partial(_decay, start, timescale), [start])


def steps(times: ArrayLike, factors: ArrayLike) -> Callable[[Any], Any]:
    """1 until ``times[0]``, then ``factors[0]`` until ``times[1]``, and so on."""
    jumps, levels = _times_and_factors(times, factors, "the one that holds from then on")
    name = f"steps(times={jumps.tolist()}, factors={levels.tolist()})"
    return Schedule(name, partial(_level, jumps, np.append(1.0, levels)), jumps.tolist())


def table(times: ArrayLike, factors: ArrayLike) -> Callable[[Any], Any]:
    """Straight lines through ``factors`` at ``times``. It is level before and after them.

    With ``eta=1``, ``table(best.time, best.rate)`` replays a result of `optimal_schedule`.
    """
    knots, values = _times_and_factors(times, factors, "the one at that time")
    name = f"table(times={knots.tolist()}, factors={values.tolist()})"
    return Schedule(name, partial(np.interp, xp=knots, fp=values), knots.tolist())


def _times_and_factors(
    times: ArrayLike, factors: ArrayLike, meaning: str
) -> tuple[checks.Array, checks.Array]:
    knots, values = checks.rising("times", times), checks.array("factors", factors, ndim=1)
    checks.number(f"factors[{values.argmin()}]", values.min())
    if len(knots) != len(values):
        raise InputError(
            f"There are {len(knots)} times but {len(values)} factors. "
            f"Give one factor for each time: {meaning}."
        )
    return knots, values


def _power(start: float, exponent: float, time: Any) -> Any:
    return (start / np.maximum(time, start)) ** exponent


def _decay(start: float, timescale: float, time: Any) -> Any:
    return np.exp((start - np.maximum(time, start)) / timescale)


def _level(jumps: checks.Array, levels: checks.Array, time: Any) -> Any:
    return levels[np.searchsorted(jumps, time, side="right")]
