"""A schedule as a chain of polynomials, which a compiled integrator can evaluate at any time.

The integrator ends a step at the end of every piece, so it never steps over a jump.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from ..._base.checks import Array
from ..._base.errors import InputError
from .schedule import Schedule

_TERMS = 16
_NODES = chebyshev.chebpts1(_TERMS)
_FIT = np.linalg.inv(chebyshev.chebvander(_NODES, _TERMS - 1))
_MOST_FITS = 20_000
# Samples that find what falls between the nodes of a fit: even ones, and some for each early scale.
_PER_UNIT_OF_TIME, _EVEN_PROBES, _EARLY_PROBES = 8, (2**13, 2**16), np.geomspace(1e-12, 1, 2**12)
# Five clusters of seven close times, as fractions of a piece, in which round-off shows.
_CLUSTERS = np.array([[0.07], [0.29], [0.47], [0.71], [0.93]]) + 7.7e-6 * np.arange(7)
_MOST_NOISE = 1e-4  # of the schedule's value


class Piece(NamedTuple):
    begin: float
    end: float
    coefficients: Array  # of Chebyshev polynomials on [begin, end]

    def factors(self, times: Any) -> Any:
        """The schedule's values."""
        if len(self.coefficients) == 1:
            return np.full(np.shape(times), self.coefficients[0])
        x = 2 * (times - self.begin) / (self.end - self.begin) - 1
        return chebyshev.chebval(x, self.coefficients)


def pieces(schedule: Schedule | None, start: float, times: Array, rtol: float) -> list[Piece]:
    """Pieces from ``start`` to the last of ``times``, each true to ``rtol`` of its own size.

    No piece is held to less than the round-off in the schedule's own values.
    """
    end = float(times[-1])
    if schedule is None or end == start:
        return [Piece(start, end, np.ones(1))]
    probes = np.empty(0)
    if schedule.breaks is None:
        count = int(np.clip(_PER_UNIT_OF_TIME * (end - start), *_EVEN_PROBES))
        fractions = np.append(np.linspace(0, 1, count), _EARLY_PROBES)
        probes = np.unique(np.append(start + (end - start) * fractions, times).clip(max=end))
    probed = schedule.factors(probes) if len(probes) else probes
    if len(probes) and schedule.factor(start) != schedule.factor(start):
        raise InputError(
            f"schedule = {schedule} gives two values at time {start:g}. "
            "Give a function of time alone."
        )
    edges = [start, *(t for t in schedule.breaks or () if start < t < end), end]

    done: list[Piece] = []
    negligible = 1e-21 * np.append(probed, schedule.factors(np.array(edges))).max()
    waiting = [(*ends, negligible) for ends in itertools.pairwise(edges)][::-1]
    for _ in range(_MOST_FITS + len(edges)):
        if not waiting:
            return done
        begin, stop, noise = waiting.pop()
        if schedule.breaks is None:  # Near a zero, values keep the round-off of the larger ones.
            noise = max(noise, _round_off(schedule, begin, stop))
        inside = slice(*np.searchsorted(probes, [np.nextafter(begin, stop), stop]))
        piece, cut = _fit(schedule, begin, stop, probes[inside], probed[inside], rtol, noise)
        if cut is None or stop - begin < 1e-13 * max(stop, 1e-3 * end):
            done.append(piece)
        else:
            waiting += [(cut, stop, noise), (begin, cut, noise)]
    raise InputError(
        f"schedule = {schedule} is too rough to integrate: {_MOST_FITS:,} smooth pieces do not "
        "follow it. Give a function with fewer jumps, or a shorter run."
    )


def _round_off(schedule: Schedule, begin: float, end: float) -> float:
    """Several times the noise in a schedule's values, such as single precision leaves.

    Differences of a higher order make noise larger, and a smooth function smaller.
    """
    values = schedule.factors(begin + (end - begin) * _CLUSTERS.ravel()).reshape(_CLUSTERS.shape)
    third, fifth = (np.abs(np.diff(values, order)).max(axis=1) for order in (3, 5))
    is_noise = (third <= fifth) & (fifth < _MOST_NOISE * values.max())
    return 2 * float(np.sort(fifth * is_noise)[-2])  # One cluster may lie across a kink.


def _fit(
    schedule: Schedule,
    begin: float,
    end: float,
    probes: Array,
    probed: Array,
    rtol: float,
    noise: float,
) -> tuple[Piece, float | None]:
    """A polynomial for one stretch, and where to cut the stretch if it does not fit."""
    middle, half = (begin + end) / 2, (end - begin) / 2
    # The ends are sampled from just inside, since a jump may sit exactly on one.
    ends = np.nextafter([begin, end], middle) + np.array([1, -1]) * 1e-14 * half
    times = np.concatenate([middle + half * _NODES, ends])
    values = schedule.factors(times)
    coefficients = _FIT @ values[:_TERMS]
    times, values = np.append(times, probes), np.append(values, probed)
    allowed = max(max(rtol, 1e-13) * values.max(), noise)
    kept = np.flatnonzero(np.abs(coefficients) > allowed / _TERMS)
    piece = Piece(begin, end, coefficients[: kept.max(initial=0) + 1].copy())
    if len(piece.coefficients) < _TERMS - 1:
        fitted = chebyshev.chebval((times - middle) / half, piece.coefficients)
        if np.abs(fitted - values).max() <= allowed:
            return piece, None
    if schedule.breaks is not None:
        return piece, middle
    order = np.argsort(times, kind="stable")
    rough = _roughest_time(schedule, times[order], values[order])
    return piece, rough if rough is not None and begin < rough < end else middle


def _roughest_time(schedule: Schedule, times: Array, values: Array) -> float | None:
    """The time of a jump in the largest change between two samples, if there is one."""
    at = np.abs(np.diff(values)).argmax()
    (early, late), (before, after) = times[at : at + 2].tolist(), values[at : at + 2].tolist()
    change = abs(after - before)
    while early < (middle := (early + late) / 2) < late:
        value = schedule.factor(middle)
        if abs(value - before) > abs(after - value):
            late, after = middle, value
        else:
            early, before = middle, value
        if abs(after - before) < change / 50:
            return None  # the change spreads out, so it is no jump
    return late
