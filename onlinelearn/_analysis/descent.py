"""A learning curve read sideways: not the error at each time, but the time spent at each error.

Nothing here counts saved points or takes differences between neighbours, so neither the grid of
times nor the noise of a simulation has much say.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from .._checks import Array

_LEVELS_PER_BAND = 16
_SMOOTH = 0.01  # a curve with less scatter than this, in log ε_g, is taken as it is
_WIDEST = 0.25  # the reach of the running median, at most
_SLOWER = 3.0  # a plateau takes this many times as long to cross as a band before and one after


class Flat(NamedTuple):
    """A stretch of time in which the error stays within a band around ``height``."""

    start: float
    end: float
    height: float


class Descent:
    """The falling curve that is nearest to log ε_g, in least squares over time.

    A *band* holds the errors within a factor 1 + ``tolerance`` of its middle. A noisy curve is
    smoothed first, and its bands widened, both in proportion to its scatter.
    """

    def __init__(self, times: Array, errors: Array, tolerance: float) -> None:
        self.times, self.errors = times, errors
        edges = np.concatenate([times[:1], (times[1:] + times[:-1]) / 2, times[-1:]])
        self._spans = np.diff(edges) if len(times) > 1 else np.ones(1)
        logs = np.log(errors)
        misfit = np.abs(logs - self._falling(logs))[errors > errors.min()]  # round-off is flat
        scatter = np.median(misfit) if len(misfit) else 0.0
        self.half = max(np.log1p(tolerance), 2 * scatter)
        if scatter > _SMOOTH:
            logs = _running_median(times, logs, min(_WIDEST, 4 * scatter))
        self._levels = self._falling(logs) - 1e-12 * np.arange(len(logs))  # so it has an inverse

    def reaches(self, error: float) -> float:
        """When the curve falls to this error; the last time, if it never does."""
        return float(self._time_at(np.log(error)))

    def plateaus(self) -> list[Flat]:
        """The bands that are crossed much more slowly than one before and one after them."""
        levels = self._grid(self._levels[0] + self.half, self._levels[-1] + self.half)
        dwell = self._dwell(levels)
        inner = dwell[1:-1]
        quickest = np.maximum(np.fmin.accumulate(dwell), np.fmin.accumulate(dwell[::-1])[::-1])
        likely = (inner > dwell[:-2]) & (inner >= dwell[2:]) & (inner >= _SLOWER * quickest[1:-1])
        peaks = (1 + np.flatnonzero(likely)).tolist()
        return [self._flat(levels[peak]) for peak in peaks if _stands_out(dwell, peak)]

    def last_flat(self) -> Flat | None:
        """The band at or near the end in which the curve has come to rest, if it has."""
        levels = self._grid(self._levels[-1] + 2 * self.half, self._levels[-1] - self.half / 2)
        flat = self._flat(levels[self._dwell(levels).argmax()])
        above = self._dwell(np.log(flat.height) + 2 * self.half)
        return flat if flat.end - flat.start >= _SLOWER * above else None

    def _falling(self, logs: Array) -> Array:
        return isotonic_regression(logs, weights=self._spans, increasing=False).x

    def _grid(self, top: float, bottom: float) -> Array:
        return np.arange(top, bottom, -2 * self.half / _LEVELS_PER_BAND)

    def _time_at(self, levels: Array) -> Array:
        return np.interp(-levels, -self._levels, self.times)

    def _dwell(self, levels: Array) -> Array:
        return self._time_at(levels - self.half) - self._time_at(levels + self.half)

    def _flat(self, level: float) -> Flat:
        """The band around the median error, over time, of the band at ``level``."""
        for _ in range(2):
            start, end = self._time_at(level + np.array([self.half, -self.half]))
            inside = (self.times >= start) & (self.times <= end)
            if inside.any():
                order = self.errors[inside].argsort()
                spans = self._spans[inside][order]
                middles = spans.cumsum() - spans / 2
                level = np.interp(spans.sum() / 2, middles, np.log(self.errors[inside][order]))
        start, end = self._time_at(level + np.array([self.half, -self.half]))
        return Flat(float(start), float(end), float(np.exp(level)))


def _running_median(times: Array, values: Array, fraction: float) -> Array:
    """The median over a window that reaches, each way, this fraction of the time gone by.

    Unlike a mean, it leaves a falling curve where it is.
    """
    reach = fraction * (times - times[0])
    windows = np.linspace(times - reach, np.minimum(times + reach, times[-1]), 41)
    return np.median(np.interp(windows, times, values), axis=0)


def _stands_out(dwell: Array, peak: int) -> bool:
    """Whether the dwell time drops enough on each side of a peak before it next rises above it."""
    for side, higher in ((dwell[:peak][::-1], np.greater_equal), (dwell[peak + 1 :], np.greater)):
        before_higher = ~np.logical_or.accumulate(higher(side, dwell[peak]))
        if not (_SLOWER * side[before_higher] <= dwell[peak]).any():
            return False
    return True
