"""Dormand and Prince's explicit method of order 8, compiled.

Called from Python, SciPy's own stepper costs ten times what a small committee's equations do.
This one also keeps its steps inside the method's region of stability. Error control alone lets
fast modes ring at the size of the tolerance, which would bury a small error or asymmetry.

Towards the edge of that region, the interpolant within a step can be thousands of times worse than
the method's estimate of its error. So once ε_g is small, a step must pass a test of that too.
"""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import sqrt

from ..._base.checks import Array
from ..._base.compiled import Kernel, formula, inline
from ..._base.workers import stop_flag
from ..._model import Dynamics
from ..._model.dynamics.sizes import Scales, write_sizes
from ..rates.pieces import Piece
from .tolerance import Tolerance, allowed_error, visible_error

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_A = np.array([row + [0.0] * (16 - len(row)) for row in _TABLE["stages"]])
_C, _ERRORS = np.array(_TABLE["times"]), np.array(_TABLE["errors"])
# The interpolant's terms as sums of slopes. The first three make it meet both ends smoothly.
_first, _whole, _last = np.eye(16)[0], _A[12], np.eye(16)[12]
_TERMS = np.array([_whole, _first - _whole, 2 * _whole - _first - _last, *_TABLE["dense"]])

_LAST_TERM = _TERMS[-1] * 4**4 * 3**3 / 7**7  # where its factor x⁴ (1 − x)³ is largest
_WORST_INTERPOLANT = 3e4  # times rtol

_STABLE, _UNSTABLE = 5.0, 6.4  # step × fastest rate: what is aimed at, and the method's limit
_LONG_STATE = 64  # from which vector instructions pay
_RECORDED = 2**20  # numbers in the record of one call

TIME, STEP, _FASTEST_RATE, _ETA, _EPS_G = range(5)  # the entries of the clock
_NOW, _SIZES = 16, 17  # the rows of the points that come after the stages


class Stepper:
    """The explicit steps of one run."""

    def __init__(
        self, dynamics: Dynamics, tolerance: Tolerance, state: Array, time: float, rate: float
    ) -> None:
        self._dynamics, self._tolerance = dynamics, tolerance
        # In the first step the state changes by about a hundredth.
        speed = np.abs(dynamics.mean_update(state, rate) / dynamics.sizes(state)).max()
        self.now, self.clock = (
            state,
            np.array([time, 0.01 / max(1e-30, speed), 0.0, 0.0, 0.0]),
        )

    def advance(self, steps: int, eta: float, piece: Piece, times: Array) -> tuple[int, "Record"]:
        """Take up to ``steps`` steps within a piece of the schedule, and record those at ``times``.

        Also returns the number taken. If the integrator cannot go on, its STEP is left at zero.
        """
        size, ahead = len(self.now), times[times.searchsorted(self.clock[TIME], side="right") :]
        room = 2 + min(steps, len(ahead), _RECORDED // (16 * size))
        record = Record(np.empty((room, 2 + size)), np.zeros((room, 16, size)))
        dynamics, clock, points = self._dynamics, self.clock, np.empty((_SIZES + 1, size))
        points[_NOW] = self.now
        control = (self._tolerance, dynamics.scales, np.empty(dynamics.K))
        arguments = (points, clock, steps, eta, piece, *control, ahead, *record, stop_flag())
        with dynamics.at_full_speed() as (update, work):
            updates = update.compile_for(points, clock, work, points)
            errors = dynamics.errors.compile_for(points, work, clock)
            taken, rows = _advance.calling(update, work)(updates, errors, work, *arguments)
        self.now = points[_NOW]
        return taken, Record(record.steps[:rows], record.slopes[:rows])


class Record(NamedTuple):
    steps: Array  # the start and the length of each, and then the state at its start
    slopes: Array  # at its stages

    def states_at(self, times: Array) -> Array:
        """The states at times within the steps."""
        # Each time takes a copy of its step's slopes, so a long state goes a few times at once.
        if len(times) > (most := 1 + _RECORDED // (16 * self.slopes.shape[-1])):
            return np.vstack([*map(self.states_at, np.array_split(times, 1 + len(times) // most))])
        at = (self.steps[:, 0].searchsorted(times) - 1).clip(0)
        x = (times - self.steps[at, 0]) / self.steps[at, 1]
        # The terms are multiplied by x and by 1 − x in turn.
        factors = np.cumprod([x, 1 - x] * 3 + [x], axis=0).T * self.steps[at, 1:2]
        # Unlike BLAS, einsum treats equal entries alike, however many times there are.
        weights = np.einsum("nt,ts->ns", factors, _TERMS)
        return self.steps[at, 2:] + np.einsum("ns,nsj->nj", weights, self.slopes[at])


@Kernel
def _advance(
    mean_updates: Callable[..., None],
    errors: Callable[..., None],
    work: Any,
    points: Array,
    clock: Array,
    steps: int,
    eta: float,
    piece: Piece,
    tolerance: Tolerance,
    scales: Scales,
    lengths: Array,
    times: Array,
    recorded: Array,
    all_slopes: Array,
    stop: Array,
) -> tuple[int, int]:
    """`Stepper.advance`. The rows of ``points`` are the stages, the state and its sizes."""
    now, taken, rows, passed, growth = points[_NOW], 0, 0, 0, 10.0
    first = 0  # Later steps have their first slope from the step before.
    while taken < steps and clock[TIME] < piece.end and rows + 1 < len(recorded) and not stop[0]:
        t, slopes = clock[TIME], all_slopes[rows]
        if not clock[STEP] > 1e-15 * t + 1e-300:
            clock[STEP] = 0.0
            break
        last = clock[STEP] >= piece.end - t
        h = piece.end - t if last else clock[STEP]
        arrival = piece.end if last else t + h
        saving = passed < len(times) and times[passed] <= arrival
        write_sizes(scales, now, lengths, points[_SIZES])
        errors(points[_NOW:_SIZES], work, clock[_EPS_G:])
        visible = visible_error(tolerance, clock[_EPS_G])
        testing = visible < _WORST_INTERPOLANT * tolerance.rtol
        accepted, error, rate = False, 0.0, 0.0
        for stage in range(first, 16):
            if stage == 13:
                error, rate = _error_and_fastest_rate(points, slopes, h, tolerance)
                if tolerance.is_angle:  # Beyond an angle of zero, the update has a kink.
                    error *= max(1.0, tolerance.rtol / visible)
                accepted = error <= 1 and h * rate < _UNSTABLE
                if not (accepted and (saving or testing)):
                    break
            _combine(now, h, _A[stage, :stage], slopes, points[stage])
            clock[_ETA] = eta * _factor(piece, t + _C[stage] * h)
            at = slice(stage, stage + 1)
            mean_updates(points[at], clock[_ETA:], work, slopes[at])
        if accepted and testing:
            error = max(_error_inside(slopes, points[_SIZES], h) / visible, error)
            accepted = error <= 1
        first, allowed = 1, 0.9 * np.float64(error) ** -0.125
        if not accepted:
            shorter = _STABLE / (h * rate) if error <= 1 else allowed
            clock[STEP], growth = h * (shorter if shorter > 0.2 else 0.2), 1.0  # also if it is NaN
            continue

        clock[_FASTEST_RATE] = max(rate, (0.9 if rate > 0 else 0.98) * clock[_FASTEST_RATE])
        # A step that was cut short to fit the piece says little about the next one.
        wanted = max(h * min(growth, allowed), clock[STEP] if last else 0.0)
        clock[STEP] = min(wanted, max(_STABLE / clock[_FASTEST_RATE], clock[STEP] / 2))
        clock[TIME], taken, growth = arrival, taken + 1, 10.0
        recorded[rows, 0], recorded[rows, 1] = t, h
        for j in range(len(now)):
            recorded[rows, 2 + j], now[j] = now[j], points[12, j]
            all_slopes[rows + saving, 0, j] = slopes[12, j]
        rows += saving
        while passed < len(times) and times[passed] <= arrival:
            passed += 1
    return taken, rows


@inline
def _combine(now: Array, h: float, weights: Array, slopes: Array, out: Array) -> None:
    """out = now + h Σ weights × slopes. Both orders of the loops give the same numbers."""
    if len(now) < _LONG_STATE:
        for j in range(len(now)):
            change = 0.0
            for before in range(len(weights)):
                change += weights[before] * slopes[before, j]
            out[j] = now[j] + h * change
        return
    for j in range(len(now)):
        out[j] = 0.0
    for before in range(len(weights)):
        weight, slope = weights[before], slopes[before]
        for j in range(len(now) if weight else 0):
            out[j] += weight * slope[j]
    for j in range(len(now)):
        out[j] = now[j] + h * out[j]


@formula
def _factor(piece: Piece, time: float) -> float:
    """The schedule's factor, by Clenshaw's recurrence."""
    x = 2 * (time - piece.begin) / (piece.end - piece.begin) - 1
    last = before = 0.0
    for k in range(len(piece.coefficients) - 1, 0, -1):
        last, before = piece.coefficients[k] + 2 * x * last - before, last
    return piece.coefficients[0] + x * last - before


@formula
def _error_inside(slopes: Array, sizes: Array, h: float) -> float:
    """The interpolant's last term, as a share of the sizes. It is about seven times its error."""
    largest = 0.0
    for j in range(len(sizes)):
        term = 0.0
        for stage in range(16):
            term += _LAST_TERM[stage] * slopes[stage, j]
        largest = max(largest, abs(term) / sizes[j] if term == term else np.inf)
    return h * largest


@formula
def _error_and_fastest_rate(
    points: Array, slopes: Array, h: float, tolerance: Tolerance
) -> tuple[float, float]:
    """The error of the step as a multiple of what is allowed, or NaN, and the largest eigenvalue.

    That is Hairer's estimate, from the two stages that are taken at the end of the step.
    """
    fifth = third = rise = run = largest = 0.0
    for j in range(points.shape[1]):
        old, new, size = points[_NOW, j], points[12, j], points[_SIZES, j]
        of_fifth = of_third = 0.0
        for stage in range(13):
            of_fifth += _ERRORS[0, stage] * slopes[stage, j]
            of_third += _ERRORS[1, stage] * slopes[stage, j]
        scale = h / allowed_error(tolerance, max(abs(old), abs(new)), size)
        fifth += (of_fifth * scale) ** 2 + 0 * new
        third += (of_third * scale) ** 2
        rise = max(rise, abs(slopes[12, j] - slopes[11, j]) / size)
        run, largest = max(run, abs(new - points[11, j]) / size), max(largest, abs(old) / size)
    error = 0.0 if fifth == 0 else fifth / sqrt((fifth + 0.01 * third) * points.shape[1])
    return error, rise / run if run > 1e-13 * largest else 0.0  # or else it is all round-off
