"""Finding the plateaus, floors and rises of a learning curve, for `phases`.

Errors are compared by their logarithms, called *levels*. A *band* is a range of levels whose width
is the user's tolerance, or more on a noisy curve. A run's *age* is the time since it began. The
curve can be flat in two ways: at a *rest* it all but stops inside a band, and on a *shoulder* it
goes on falling, but much more slowly than before and after.

Each is found at the first point that shows it, from that point and earlier ones alone. So a curve
that is cut short has the same shapes as the whole, as far as it goes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._base.checks import Array

_SHORTEST = 0.1  # a flat's length, over the time from the start of the run to its end
_AGAIN, _MOST = 1 / 3, 2 / 3  # the same, for a rest straight after a plateau and one that drifts
_STILL = 1 / 8  # of half a band: the most that a resting curve moves in the later half of its rest
_SLOWER = 3.0  # a shoulder takes this many times as long to cross as a band before and one after
_QUICKER_SO_FAR = 1.5  # the same for the one after, if convergence comes first
_STEADY = 8  # steps in one direction, or outside a band, that are not put down to noise
_FAR = 5  # nor is a distance of this many half bands
_BETWEEN_TESTS = 1.02  # the factor by which a run ages from one test for a rest to the next
_FEWEST = 4  # steps of the grid in a rest
_SAMPLES, _STRIDES = 24, 64  # scatter is measured on 24 points, 1/64 of those so far apart
_SCATTER_PER_NEIGHBOUR, _NEIGHBOURS = 0.005, 6  # on each side, in the running median
# After n random examples, a run fluctuates by a fraction of order 1/√n. In multiples of that:
_SPAN = 10  # the shortest flat, over the run's age
_WINDOW = 3  # the reach of the running mean, over the run's age
_WIDTH = 3  # half a band
_ROUGH = 1 / 2  # the shortest flat, over the age, in a run that chance has thrown out of a band


class Flat(NamedTuple):
    """A stretch of time in which the curve stays in a band around ``level``."""

    seen: int  # the point that shows it
    start: float
    end: float
    level: float


class LearningCurve:
    """The ``levels`` log ε_g at the ``times``, and the ``half_width`` of a band at each.

    A noisy curve is smoothed and has wider bands. Its last points are left out, since their
    smoothed levels would change with the points that follow. ``pace`` is the number of random
    examples in a unit of time: the fewer a run has seen, the longer it must stay flat to count.
    No flat takes less time than ``briefest``.
    """

    def __init__(
        self,
        times: Array,
        errors: Array,
        tolerance: float,
        began: float,
        pace: float,
        briefest: float,
    ) -> None:
        logs = np.log(errors)
        strides = np.maximum(1, np.arange(len(logs)) // _STRIDES)
        scatter = _scatter(logs, strides)
        fluctuation = (
            np.zeros(len(times)) if pace == np.inf else (1 + pace * (times - began)) ** -0.5
        )
        reach = np.minimum(
            np.minimum(_WINDOW * fluctuation, 0.5) * (times - began), times - times[0]
        )
        self.levels = _averaged(_smoothed(logs, strides, scatter), times, reach)
        self.size, self.began, self._briefest = len(self.levels), began, briefest
        self.times = times[: self.size]
        noise = np.maximum(2 * scatter, _WIDTH * fluctuation)[: self.size]
        self.half_width = np.maximum(np.log1p(tolerance), np.minimum(noise, 1))
        is_rough = (fluctuation > 0) & _has_bounced(logs, np.log1p(tolerance))
        shortest = np.maximum(np.where(is_rough, _ROUGH, _SHORTEST), _SPAN * fluctuation)
        self.shortest = shortest[: self.size]  # a flat's length, over the age at its end
        trend = np.convolve(np.sign(np.diff(logs, prepend=logs[0])), np.ones(_STEADY))
        self._steady = (np.abs(trend[: self.size]) == _STEADY) & (scatter[: self.size] == 0)
        self._is_noisy = scatter > 0
        self._steady &= self.shortest == _SHORTEST

    def index(self, time: float) -> int:
        """The first point at or after a time."""
        return int(self.times.searchsorted(time))

    def first(self, condition: Array, begin: int = 0) -> int:
        """The first point from ``begin`` that meets a condition; ``size`` if none does."""
        return begin + int(np.append(condition[begin:], True).argmax())

    def crossing(self, point: int, level: float) -> float:
        """When the curve passes a level, on its way from the point before to this one."""
        before = max(point - 1, 0)
        step = self.levels[point] - self.levels[before]
        part = min(max((level - self.levels[before]) / step, 0), 1) if step else 1
        return float((1 - part) * self.times[before] + part * self.times[point])

    def spaced(self, points: Array, growth: float) -> Array:
        """The first of these points in each span of time in which the run ages by this factor."""
        ages = np.maximum(self.times[points] - self.began, np.finfo(float).tiny)
        return points[np.diff(np.log(ages) // np.log(growth), prepend=-np.inf) > 0]

    def rest(self, since: float, begin: int) -> Flat | None:
        """The first stretch after ``since`` in which the curve enters a band and all but stops."""
        times, levels, first = self.times, self.levels, self.index(since)
        if (begin := max(begin, first + 2)) >= self.size:
            return None
        # The curve is tested at ages that do not depend on its grid, so that the answer does not.
        powers = np.log(times[[begin - 1, -1]] - self.began) / np.log(_BETWEEN_TESTS)
        ages = _BETWEEN_TESTS ** np.arange(np.floor(powers[0]), powers[1] + 1)
        points = times.searchsorted(self.began + ages)
        inside = (begin <= points) & (points < self.size)
        ages, points = ages[inside], points[inside]
        tested = np.interp(self.began + ages, times, levels)

        def moved(part: float) -> Array:
            earlier = np.interp(self.began + (1 - part) * ages, times, levels)
            return np.abs(tested - earlier) / self.half_width[points]

        likely = (moved(_SHORTEST / 2) <= _STILL) | (moved(_MOST) <= 1)  # a quick first sieve
        for age, point, level in zip(ages[likely], points[likely], tested[likely], strict=True):
            time, half = self.began + age, self.half_width[point]
            outside = first + np.flatnonzero(np.abs(levels[first:point] - level) > half)
            entry = outside[-1] + 1 if len(outside) else first
            edge = level + np.copysign(half, levels[entry - 1] - level)
            start = self.crossing(entry, edge) if len(outside) else since
            part = (time - start) / age
            least = max(self.shortest[point], _AGAIN if start == since > times[0] else 0)
            if point - entry < _FEWEST or part < least or time - start < self._briefest:
                continue
            later = np.interp(np.linspace(start, time, 9)[4:], times, levels)
            if np.abs(later - level).max() <= _STILL * half or (len(outside) and part >= _MOST):
                return Flat(int(point), start, float(time), float(level))
        return None

    def followed(self, rest: Flat) -> Flat:
        """A rest, up to where the curve leaves the band around its median level, if it does."""
        points = np.arange(self.size)
        half = np.maximum.accumulate(
            np.where(points < rest.seen, self.half_width[rest.seen], self.half_width)
        )

        def leaving(level: float) -> tuple[Array, Array]:
            """Where the curve has left for good, and at which point it did."""
            away = np.abs(self.levels - level) / half
            inside = np.maximum.accumulate(np.where(away > 1, rest.seen, points.clip(rest.seen)))
            # Chance can throw the error far up, and for long, but hardly down.
            is_down = self.levels < level
            least = np.where(is_down, self.shortest / 2, self.shortest).clip(_SHORTEST)
            long = self.times - self.times[inside] >= least * (self.times - self.began)
            far = (away > _FAR) & (is_down | (self.shortest == _SHORTEST))
            sure = self._steady | far | (long & (points - inside > _STEADY))
            return sure & (points > inside), inside + 1

        point, level = rest.seen, rest.level
        while (point := self.first(leaving(level)[0], point + 1)) < self.size:
            level = self.median(rest.start, self.times[leaving(level)[1][point]])
            gone, left = (each[point] for each in leaving(level))
            if gone:
                edge = level + np.copysign(half[left], self.levels[left] - level)
                return Flat(point, rest.start, self.crossing(left, edge), level)
        end = float(self.times[-1])
        return Flat(self.size, rest.start, end, self.median(rest.start, end))

    def shoulders(self, since: float, last: int | None = None) -> Iterator[Flat]:
        """The bands that are crossed much more slowly than one before and one after.

        If they must be known by the point ``last``, the steepest fall may be still to come. A
        gentler one then does, and a band that has lasted half of the run's age needs none.
        """
        first = self.index(since)
        times, band = self.times[first:], 2 * self.half_width[first:]
        depth = 1e-12 * np.arange(len(times)) - np.minimum.accumulate(self.levels[first:])
        dwell = times - np.interp(depth - band, depth, times)
        whole = depth - band >= depth[0]
        # The first few points cannot tell the scatter, so a small fall among them may be noise.
        trusted = (self._steady | (np.arange(self.size) >= 2 * _STEADY))[first:]
        ages = times - self.began
        # The slope from one plateau to the next may have no quick band at all.
        shortest = np.maximum(self.shortest[first:] * ages, self._briefest)
        lasting = (dwell >= np.maximum(ages / 2, shortest)) & (since > self.times[0])
        quicker = _SLOWER if last is None else _QUICKER_SO_FAR
        while True:
            quickest = np.fmin.accumulate(np.where(whole, dwell, np.nan))
            slow = dwell >= np.maximum(shortest, _SLOWER * quickest)
            slow |= lasting & np.isfinite(dwell)
            slowest = np.maximum.accumulate(np.where(slow, dwell, 0))
            fallen = depth - np.maximum.accumulate(np.where(dwell == slowest, depth, -np.inf))
            is_left = (quicker * dwell < slowest) & (trusted | (fallen > 1))
            if last is not None and np.isfinite(dwell[last - first]):
                is_left[last - first] |= (slow & (dwell >= ages / 2))[: last - first].any()
            if not is_left.any():
                return
            seen = int(is_left.argmax())
            peak = slowest[:seen].argmax()
            start, end = times[peak] - dwell[peak], times[peak]
            for _ in range(2):
                level = self.median(start, end)
                edges = np.array([-0.5, 0.5]) * band[peak] - level
                start, end = np.interp(edges, depth[: seen + 1], times[: seen + 1])
            # Chance can make a band slow to cross, and the one around its median level quick.
            part = self.shortest[first + peak]
            least = max(self._briefest, (part > _SHORTEST) * part * (end - self.began))
            steps = self.index(end) - self.index(start)
            if end - start > least and (steps >= _FEWEST or not self._is_noisy[first + seen]):
                start = since if start == times[0] else start
                yield Flat(first + seen, float(start), float(end), level)
            dwell[:seen] = np.nan

    def median(self, start: float, end: float) -> float:
        """The level that the curve is below for half of this time."""
        times = start + (end - start) * (np.arange(101) + 0.5) / 101
        return float(np.median(np.interp(times, self.times, self.levels)))

    def turn(self, since: float, point: int) -> float:
        """When the curve was last within a band of its lowest between ``since`` and a point."""
        first = self.index(since)
        levels = self.levels[first : point + 1]
        low = levels <= levels.min() + self.half_width[first : point + 1]
        return float(self.times[first + np.flatnonzero(low)[-1]])


def _scatter(logs: Array, strides: Array) -> Array:
    """The upper quartile of how far recent points stick out beyond both of their neighbours.

    It is zero for a smooth curve, however steep, and even if it turns now and then.
    """
    points = np.arange(len(logs))
    recent = (points[:, None] - strides[:, None] * np.arange(_SAMPLES + 2)).clip(0)
    steps = np.diff(logs[recent])
    out, back = steps[:, :-1], steps[:, 1:]
    spikes = np.where(out * back < 0, np.minimum(np.abs(out), np.abs(back)), 0)
    return np.sort(spikes)[points, -1 - np.minimum(points, _SAMPLES) // 4]


def _has_bounced(logs: Array, rise: float) -> Array:
    """Whether, by each point, the curve has risen by this much and come down to a new low again."""
    lowest = np.minimum.accumulate(logs)
    has_risen = np.logical_or.accumulate(logs > lowest + rise)
    return np.logical_or.accumulate(has_risen & (logs == lowest))


def _smoothed(logs: Array, strides: Array, scatter: Array) -> Array:
    """A running median, as far as its windows are whole. It leaves a falling curve where it is."""
    points = np.arange(len(logs))
    reach = np.minimum(scatter // _SCATTER_PER_NEIGHBOUR, points.clip(max=_NEIGHBOURS)).astype(int)
    whole = np.logical_and.accumulate(points + reach * strides < len(logs))
    levels = logs[whole]
    for each in np.unique(reach[whole & (reach > 0)]):
        some = points[whole & (reach == each), None]
        windows = logs[some + strides[some] * np.arange(-each, each + 1)]
        levels[some] = np.median(windows, axis=1, keepdims=True)
    return levels


def _averaged(levels: Array, times: Array, reach: Array) -> Array:
    """A running mean over ``reach`` on each side, as far as its windows are whole."""
    if not reach.any():
        return levels
    times, reach = times[: len(levels)], reach[: len(levels)]
    whole = np.logical_and.accumulate(times + reach <= times[-1])
    windows = times[whole, None] + reach[whole, None] * np.linspace(-1, 1, _SAMPLES + 1)
    return np.interp(windows, times, levels).mean(axis=1)
