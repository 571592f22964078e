"""Schedules from which to start the search.

Too short a horizon leaves the student on its plateau, and is best spent on quietening it there.
A local search from such a schedule never finds the way out, even if there is just time for it. So
there is a second kind of guess: the constant rate that gets out soonest.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._base.checks import Array
from .adjoint import FinalError

_RATES = 2.0 ** np.arange(3.5, -5.1, -0.5)  # as multiples of the typical one
_ONSETS = (0.002, 0.01, 0.04, 0.1, 0.25, 0.5, 0.8, 0.95)  # as fractions of the horizon
_FALLS = (4, 40, 400)  # the factor by which the rate has fallen at the end
_LONGEST_WAIT = 1.5  # in horizons
_OVERSHOT = 1.5  # an error, over that at the next smaller rate


class Escape(NamedTuple):
    """A schedule that leaves the plateau, and when and where it does."""

    rates: Array  # at the knots
    time: float
    state: Array


def _falling(knots: Array, onset: float, fall: float) -> Array:
    return 1 / (1 + (fall - 1) * (knots / knots[-1] - onset).clip(0) / (1 - onset))


def _rising(
    error: FinalError, rates: Array, outcome: Callable[[float], float]
) -> dict[float, float]:
    """The error at each rate, up to one that overshoots. Higher ones would be worse, and slow."""
    errors, last = {}, np.inf
    for rate in np.sort(rates):
        errors[rate] = outcome(rate)
        if rate > error.typical.rate and not errors[rate] <= _OVERSHOT * (last + error.round_off):
            break
        last = errors[rate]
    return errors


def annealed(error: FinalError) -> Array:
    """A constant rate that falls as 1/time from some onset: the best that a coarse search finds."""

    def best_rate(factors: Array, rates: Array) -> float:
        errors = _rising(error, rates, lambda rate: error(rate * factors))
        return min(errors, key=errors.__getitem__)

    rate = best_rate(_falling(error.knots, 0.95, 4), error.typical.rate * _RATES)
    shapes = (_falling(error.knots, *shape) for shape in itertools.product(_ONSETS, _FALLS))
    factors = min(shapes, key=lambda factors: error(rate * factors))
    nearby = rate * 2.0 ** np.array([-0.25, 0, 0.25, 0.5, 1, 1.5, 2, 2.5, 3])
    return best_rate(factors, nearby) * factors


def earliest_escape(error: FinalError, level: float) -> Escape | None:
    """The constant rate that first takes the error below ``level``, if one does so in time."""
    # One unit has no plateau to leave, and with another rule the runs are slow.
    if error.dynamics.K == 1 and not error.dynamics.parts.descends_error:
        return None
    times = np.linspace(0.05, _LONGEST_WAIT, 146) * error.knots[-1]
    times = np.unique(np.rint(times)) if error.dynamics.clock.counts_examples else times
    escapes = []

    def lowest(rate: float) -> float:
        states = error.states(np.full(len(error.knots), rate), times)
        errors = np.nan_to_num(error.dynamics.error(states), nan=np.inf)
        if len(below := np.flatnonzero(errors < level)):
            rates = rate * _falling(error.knots, 0.97, 3)
            escapes.append(Escape(rates, float(times[below[0]]), states[below[0]]))
        return max(level, float(errors.min()))

    _rising(error, error.typical.rate * _RATES[:12], lowest)
    return min(escapes, key=lambda escape: escape.time, default=None)
