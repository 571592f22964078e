"""Implicit steps, for a run that moves slowly beside its fastest modes: Radau IIA, of order 9.

A step is the polynomial whose slope is the mean update at five times. SciPy's implicit methods
fall short here in three ways. They step over a growing mode that is still below the tolerance, so
a plateau ends at the wrong time. They break exact symmetries. And they stall on round-off along a
line of fixed points, where Newton's corrections never shrink.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import legendre

from ..._base.checks import Array
from ..._base.differences import CENTRAL, FORWARD
from ..._model import Dynamics
from .newton import Banded, Dense, Newton, Unknowns, is_banded, mixed
from .tolerance import Tolerance, allowed_error, visible_error

_STAGES = 5
_NODES = np.append((legendre.legroots([0] * (_STAGES - 1) + [-1, 1]).real[:-1] + 1) / 2, 1.0)
_POWERS = np.arange(1, _STAGES + 1)
# From the changes Z at the nodes to the polynomial's coefficients, and to its slopes there.
_FIT = np.linalg.inv(_NODES[:, None] ** _POWERS)
_SLOPES = (_POWERS * _NODES[:, None] ** (_POWERS - 1)) @ _FIT

_MOST_ITERATIONS, _MANY_ITERATIONS = 14, 6  # the second calls for a new Jacobian
_PATIENCE = 6  # iterations, after which corrections must shrink
_SLOW = 0.1  # the ratio of two corrections, from which the iterates are mixed
_BOLDER = 1.5  # the growth of a step, once Newton's method has failed on a longer one
_KINK_NUDGE, _KINK_LIFT = 3e-10, 1e-9
_SLACK = 20  # times the tolerance, inside a step; its end is far better
_GROWTH_IN_A_STEP = 1.5  # e-folds of the fastest-growing mode
_GROWTH_THAT_SHOWS = 100.0  # e-folds, after which any mode with a seed has shown itself
_NO_GROWTH = 1e-6  # of the fastest rate: what may be an error of the Jacobian
_ROUND_OFF = 4 * np.finfo(float).eps


class Radau:
    """The implicit steps of one run."""

    def __init__(self, dynamics: Dynamics, tolerance: Tolerance, eta: float) -> None:
        self._dynamics, self._tolerance, self._eta = dynamics, tolerance, eta
        self._grown = self._speed = 0.0
        self._newton: Newton | None = None
        self._kind = Banded if is_banded(dynamics) else Dense

    def start(self, state: Array, time: float, step: float, rate: Callable[[Any], Any]) -> None:
        """Begin a stretch on which the learning rate, ``rate(times)``, is smooth."""
        self.time, self.step, self._rate = time, step, rate
        self._unknowns = Unknowns(self._dynamics, state, self._eta)
        self._now = self._unknowns.of(state)
        self._longest = np.inf
        self._last: tuple[float, Array] | None = None  # the length and polynomial of a step
        self._linearise()
        self._find_growth()

    @property
    def state(self) -> Array:
        return self._unknowns.states(self._now)

    def advance(self, end: float, times: Array, out: Array) -> None:
        """Try one step towards ``end``. If it succeeds, save the ``times`` that it passes."""
        if self._has_outgrown_units():
            self.start(self.state, self.time, self.step, self._rate)
        self._watch_growth()
        arrival = end if self.time + 1.05 * self.step >= end else self.time + self.step
        h = arrival - self.time
        with np.errstate(all="ignore"):
            solved = self._solve(h) if h > 1e-200 else None
        if solved is None:
            if self._is_fresh():
                self.step, self._longest, self._last = h / 2, h / 2, None
            else:
                self._linearise()
            return
        Z, error, iterations = solved
        factor = min(10.0, max(0.2, 0.85 * error ** (-1 / (_STAGES + 1)))) if error else 100.0
        if error > 1:
            self.step = h * factor
            return

        coefficients = _FIT @ Z
        rows = slice(*times.searchsorted([self.time, arrival], side="right"))
        fractions = (times[rows, None] - self.time) / h
        out[rows] = self._unknowns.states(self._now + fractions**_POWERS @ coefficients)
        self._grown = self._grown + h * self._growth if self._growth else 0.0
        self._now, self.time, self._last = self._now + Z[-1], arrival, (h, coefficients)
        self._longest = _BOLDER * float(self._longest)
        factor = min(factor, max(1.0, self._longest / h))
        # A step of the same length can use the same factors.
        self.step = max(h if 0.9 < factor < 1.4 else h * factor, self.step * (arrival == end))
        if iterations > _MANY_ITERATIONS:
            self._linearise()

    def _has_outgrown_units(self) -> bool:
        """A vector's length can change by any factor, and round-off is judged in the units."""
        return bool(np.abs(np.log2(self._unknowns.sizes(self._now))).max() > 3)

    def _linearise(self) -> None:
        """Take the Jacobian here: more finely once a step spans thousands of the fastest times."""
        rate, at, dynamics = self._rate(self.time), self._now, self._dynamics
        self._sizes = self._unknowns.sizes(at)
        if self._tolerance.is_angle:  # whose square may be tiny
            stencil, nudge = FORWARD, 1e-11
        elif not dynamics.smooth:  # Units may be nearly parallel, and no nudge must cross the kink.
            inward = dynamics.layout.pack(Q=np.eye(dynamics.K))[self._unknowns.chosen] * self._sizes
            at, stencil, nudge = at + _KINK_LIFT * inward, FORWARD, _KINK_NUDGE
        else:
            stencil, nudge = (CENTRAL, 3e-6) if self.step * self._speed > 3e3 else (FORWARD, 3e-8)
        self._jacobian = self._kind(self._unknowns, at, rate, stencil, nudge)
        self._speed = self._jacobian.speed
        self._linearised_at, self._newton = (self._now, rate), None

    def _is_fresh(self) -> bool:
        at, rate = self._linearised_at
        return bool(np.abs(self._now - at).max() < 1e-8) and rate == self._rate(self.time)

    def _find_growth(self) -> None:
        self._growth = self._jacobian.growth(_NO_GROWTH)
        self._growth_of, self._shortest = self._jacobian, self.step

    def _must_follow_growth(self) -> bool:
        return self._growth > 0 and self._grown < _GROWTH_THAT_SHOWS

    def _watch_growth(self) -> None:
        """Keep the step short beside any growing mode. It is looked for whenever steps lengthen."""
        self._shortest = min(self._shortest, self.step)
        if self.step > 3 * self._shortest:
            if not self._is_fresh():
                self._linearise()
            self._shortest = self.step
        elif self.step * self._growth <= _GROWTH_IN_A_STEP:
            return
        if self._growth_of is not self._jacobian:
            self._find_growth()
        if self._must_follow_growth():
            self.step = min(self.step, _GROWTH_IN_A_STEP / self._growth)

    def _solve(self, h: float) -> tuple[Array, float, int] | None:
        """The changes at the nodes by Newton's method, their error, and the iterations it took."""
        visible = visible_error(self._tolerance, float(self._dynamics.error(self.state)))
        allowed = allowed_error(self._tolerance, self._now, self._sizes)
        scale = np.minimum(allowed, visible / _SLACK * self._sizes)
        rates = self._rate(self.time + h * np.append(0, _NODES))
        old_rate = self._linearised_at[1]
        ratios = (rates[1:] / old_rate).clip(0.1, 10) if old_rate > 0 else np.ones(_STAGES)
        noise = _ROUND_OFF * self._jacobian.speeds * ratios.max() * np.abs(self._now).max()
        points = np.vstack([self._now, self._now + self._guess(h)])
        updates = self._unknowns.update(points, rates)
        Z, slope, updates = points[1:] - self._now, updates[0], updates[1:]
        # Two corrections are due in any case if a mode may be growing unseen.
        due, slopes = 2 * self._must_follow_growth(), _SLOPES / h
        tried, corrections, before = [], [], [np.inf] * 2
        for iteration in range(_MOST_ITERATIONS):
            residual = updates - slopes @ Z
            if iteration >= due and (np.abs(residual) <= noise).all():
                break
            correction = self._factored(h, ratios).correction(residual)
            tried.append(Z := Z + correction)
            corrections.append(correction / scale)
            size = np.abs(corrections[-1]).max()
            if iteration and size * min(1, size / before[-1]) < 0.02:
                break
            # Slow and fast modes may take turns to improve.
            if not size < (0.7 * before[-2] if iteration >= _PATIENCE else 1e100):
                return None
            if iteration > 1 and size > _SLOW * before[-1]:
                Z = mixed(np.array(tried), np.array(corrections))
            updates = self._unknowns.update(self._now + Z, rates[1:])
            before = [before[-1], size or 1.0]
        else:
            return None
        # The polynomial misses the slope at the start. That counts less for modes that are fast.
        miss = slope - _FIT[0] @ Z / h
        miss -= miss.clip(-100 * noise, 100 * noise)
        if miss.any():
            miss = self._factored(h, ratios).damped(miss) / scale
        error = float(np.sqrt(miss @ miss / len(miss))) / _SLACK
        return (Z, error, iteration) if np.isfinite(error) else None

    def _factored(self, h: float, ratios: Array) -> Newton:
        lengths = h * ratios
        if self._newton is None or np.abs(lengths / self._newton.lengths - 1).max() > 1e-6:
            self._newton = Newton(self._jacobian, _SLOPES, h, ratios)
        return self._newton

    def _guess(self, h: float) -> Array:
        """The last step's polynomial, continued, unless that would only magnify its round-off."""
        if self._last is None or h > 3 * self._last[0]:
            return np.zeros((_STAGES, len(self._now)))
        length, coefficients = self._last
        return ((1 + _NODES[:, None] * h / length) ** _POWERS - 1) @ coefficients
