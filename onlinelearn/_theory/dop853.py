"""Dormand and Prince's eighth-order method, compiled, with the coefficients that SciPy ships.

Called from Python, SciPy's own stepper costs ten times what a small committee's equations do.
This one also keeps its steps inside the method's region of stability. Error control alone lets
fast modes ring at the size of the tolerance, which would bury a small error or asymmetry.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.integrate import DOP853

from .._checks import Array
from .._compiled import inline, inner, slot

mean_update = slot()
stage = slot()

# Stages 0 to 11 make a step, 12 is the slope at its end, and 13 to 15 serve to interpolate.
_A = np.zeros((16, 16))
_A[:12, :12], _A[12, :12], _A[13:] = DOP853.A, DOP853.B, DOP853.A_EXTRA
_C = np.concatenate([DOP853.C, [1.0], DOP853.C_EXTRA])
_ERRORS = np.array([DOP853.E5, DOP853.E3])
_DENSE = np.array(DOP853.D)

_STABLE, _UNSTABLE = 5.0, 6.4  # step × fastest rate: what is aimed at, and the method's limit

TIME, STEP, FASTEST_RATE = range(3)  # the entries of Stepper.clock


class Stepper(NamedTuple):
    now: Array
    clock: Array
    slopes: Array  # (16, size)
    points: Array  # (3, size): the last two stages, and one for any other
    sums: Array  # (4, size)
    rtol: float
    atol: float


def new_stepper(state: Array, time: float, rtol: float, atol: float) -> Stepper:
    """A stepper at its start. It chooses its first step when it sees the slope."""
    slopes, points, sums = (np.zeros((rows, len(state))) for rows in (16, 3, 4))
    return Stepper(state, np.array([time, 0.0, 0.0]), slopes, points, sums, rtol, atol)


def evaluate_stage(s: Stepper, index: int, h: float, eta: float, piece: Any, work: Any) -> None:
    """Work out one stage's point and its slope."""
    point = s.points[index - 11 if 11 <= index <= 12 else 2]
    _combine(_A[index], s.slopes, point)
    for j in range(len(point)):
        point[j] = s.now[j] + h * point[j]
    rate = eta * _factor(piece, s.clock[TIME] + _C[index] * h)
    mean_update(point, rate, work, s.slopes[index])


def advance(
    s: Stepper, steps: int, eta: float, piece: Any, work: Any, times: Array, row: int, out: Array
) -> tuple[int, bool]:
    """Take up to ``steps`` steps within a piece of the schedule, saving ``times`` from ``row`` on.

    Returns the number of steps taken, and whether the integrator can go on.
    """
    clock = s.clock
    stage(s, np.int64(0), 0.0, eta, piece, work)
    if clock[STEP] == 0:
        clock[STEP] = _first_step(s)
    for taken in range(steps):
        t = clock[TIME]
        if t >= piece.end:
            return taken, True
        growth = 10.0
        while True:
            if not clock[STEP] > 1e-15 * t + 1e-300:
                return taken, False
            last = clock[STEP] >= piece.end - t
            h = piece.end - t if last else clock[STEP]
            for index in range(1, 13):
                stage(s, index, h, eta, piece, work)
            error, rate = _error(s, h), _fastest_rate(s)
            if error <= 1 and h * rate < _UNSTABLE:
                break
            shorter = _STABLE / (h * rate) if error <= 1 else 0.9 * error**-0.125
            clock[STEP] = h * (shorter if shorter > 0.2 else 0.2)  # also if it is NaN
            growth = 1.0

        arrival = piece.end if last else t + h
        if row < len(times) and times[row] <= arrival:
            for index in range(13, 16):
                stage(s, index, h, eta, piece, work)
            row = _interpolate(s, h, arrival, times, row, out)
        clock[FASTEST_RATE] = max(rate, (0.9 if rate > 0 else 0.98) * clock[FASTEST_RATE])
        # A step that was cut short to fit the piece says little about the next one.
        wanted = max(h * min(growth, 0.9 * error**-0.125), clock[STEP] if last else 0.0)
        clock[STEP] = min(wanted, max(_STABLE / clock[FASTEST_RATE], clock[STEP] / 2))
        clock[TIME] = arrival
        for j in range(len(s.now)):
            s.now[j], s.slopes[0, j] = s.points[1, j], s.slopes[12, j]
    return steps, True


@inner
def _combine(weights: Array, slopes: Array, out: Array) -> None:
    """The weighted sum of the slopes. Those not yet worked out have no weight."""
    for j in range(len(out)):
        out[j] = 0.0
    for index in range(len(weights)):
        weight = weights[index]
        if weight != 0:
            for j in range(len(out)):
                out[j] += weight * slopes[index, j]


@inline
def _factor(piece: Any, time: float) -> float:
    """The schedule's factor, by Clenshaw's recurrence."""
    x = 2 * (time - piece.begin) / (piece.end - piece.begin) - 1
    last = before = 0.0
    for k in range(len(piece.coefficients) - 1, 0, -1):
        last, before = piece.coefficients[k] + 2 * x * last - before, last
    return piece.coefficients[0] + x * last - before


@inner
def _first_step(s: Stepper) -> float:
    """The time in which the state changes by about a hundredth."""
    speed = 1e-30
    for j in range(len(s.now)):
        speed = max(speed, abs(s.slopes[0, j]) / (1 + abs(s.now[j])))
    return 0.01 / speed


@inner
def _error(s: Stepper, h: float) -> float:
    """The error of the step as a multiple of what is allowed, or NaN."""
    _combine(_ERRORS[0], s.slopes, s.sums[0])
    _combine(_ERRORS[1], s.slopes, s.sums[1])
    fifth = third = 0.0
    for j in range(len(s.now)):
        scale = h / (s.atol + s.rtol * max(abs(s.now[j]), abs(s.points[1, j])))
        fifth += (s.sums[0, j] * scale) ** 2 + 0 * (s.points[1, j] + s.slopes[12, j])
        third += (s.sums[1, j] * scale) ** 2
    return 0.0 if fifth == 0 else fifth / math.sqrt((fifth + 0.01 * third) * len(s.now))


@inner
def _fastest_rate(s: Stepper) -> float:
    """Hairer's estimate of the Jacobian's largest eigenvalue, from two stages at the same time."""
    rise = run = size = 0.0
    for j in range(len(s.now)):
        rise = max(rise, abs(s.slopes[12, j] - s.slopes[11, j]))
        run = max(run, abs(s.points[1, j] - s.points[0, j]))
        size = max(size, abs(s.now[j]))
    return rise / run if run > 1e-13 * size else 0.0  # or else it is all round-off


@inner
def _interpolate(s: Stepper, h: float, arrival: float, times: Array, row: int, out: Array) -> int:
    """Save the times that this step has passed. Returns the next row to save."""
    for k in range(4):
        _combine(_DENSE[k], s.slopes, s.sums[k])
    while row < len(times) and times[row] <= arrival:
        x = (times[row] - s.clock[TIME]) / h
        y = 1 - x
        for j in range(len(s.now)):
            change = s.points[1, j] - s.now[j]
            early = h * s.slopes[0, j] - change
            late = change - h * s.slopes[12, j] - early
            rest = h * (s.sums[0, j] + x * (s.sums[1, j] + y * (s.sums[2, j] + x * s.sums[3, j])))
            out[row, j] = s.now[j] + x * (change + y * (early + x * (late + y * rest)))
        row += 1
    return row
