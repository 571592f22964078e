"""Any function and its slope as a table of polynomials, which compiled code can look up.

There are 16 cells between 0 and 1, and 16 in each octave above, on either side of zero. A cell that
misses the function, as at a kink, is halved again and again. A table has a row for each cell: the
coefficients of the value and of the slope, and then the row of its inner half, if it is halved.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from ..checks import Array
from .decorators import inline

Function = Callable[[Array], Array]

_CELLS, _OCTAVES, _TERMS = 16, 12, 8
SHAPE = (2, _CELLS * (1 + _OCTAVES), 2, _TERMS)  # side, whole cell, value or slope, power
REACH = 2.0**_OCTAVES
_SIDE, _ZERO, _HALVES = SHAPE[1], 2 * SHAPE[1], 2 * _TERMS  # x = 0 has a row of its own
_TOLERANCE, _MOST_HALVINGS, _MOST_ROWS = 1e-6, 20, 2**13
_BITS_OF_ONE, _IN_A_CELL = 1023 * 2**52, 2**52 // _CELLS

_WITHIN = np.arange(_CELLS) / _CELLS
_EDGES = np.concatenate([_WITHIN, *((1 + _WITHIN) * 2.0**n for n in range(_OCTAVES)), [REACH]])
_INNER, _OUTER = (np.append(ends, -ends) for ends in (_EDGES[:-1], _EDGES[1:]))
_NODES, _CHECKS = chebyshev.chebpts1(_TERMS), (1 - 1e-6) * chebyshev.chebpts2(_TERMS + 1)


def tabulated(function: Function, slope: Function) -> Array:
    """The table. It is NaN where the function overflows, or is too rough for the rows allowed."""

    def both(x: Array) -> Array:
        return np.stack([function(x), slope(x)])

    sizes = np.abs(both(np.linspace(-1, 1, 200))).max(axis=1)
    whole, is_off = fitted(both, _INNER, _OUTER, sizes)
    table = np.zeros((_MOST_ROWS, _HALVES + 1))
    table[: _ZERO + 1] = from_whole_cells(whole)
    table[_ZERO, [0, _TERMS]] = both(np.zeros(1))[:, 0]
    count = _ZERO + 1
    for reach in 8 * 2.0 ** np.arange(_OCTAVES - 2):  # The cells near zero get rows first.
        rows = np.flatnonzero(is_off & (np.abs(_OUTER) <= reach))
        is_off[rows], inner, outer = False, _INNER[rows], _OUTER[rows]
        for _ in range(_MOST_HALVINGS):
            if not len(rows) or count + 2 * len(rows) > _MOST_ROWS:
                table[rows, :_HALVES] = np.nan
                break
            halves, middle = count + np.arange(2 * len(rows)), (inner + outer) / 2
            inner, outer = np.c_[inner, middle].ravel(), np.c_[middle, outer].ravel()
            cells, off = fitted(both, inner, outer, sizes)
            table[rows, _HALVES], table[halves, :_HALVES] = halves[::2], cells.reshape(-1, _HALVES)
            rows, inner, outer, count = halves[off], inner[off], outer[off], count + len(halves)
    return table[:count].copy()


def fitted(both: Function, start: Array, end: Array, sizes: Array) -> tuple[Array, Array]:
    """Polynomials for the value and the slope on each interval, and whether they miss.

    Their variable runs from −1 at ``start`` to 1 at ``end``. ``sizes`` are typical of the two.
    """
    x = start[:, None] + (end - start)[:, None] * (np.append(_NODES, _CHECKS) + 1) / 2
    with np.errstate(all="ignore"):  # A function may overflow far out, where no run goes.
        values = both(x.ravel()).reshape(2, *x.shape).swapaxes(0, 1)
        level = values[..., :1]  # fitted apart, so that its round-off is not magnified
        cells = (values[..., :_TERMS] - level) @ np.linalg.inv(np.vander(_NODES, increasing=True)).T
        cells[..., :1] += level
        missed = np.abs(polynomial.polyval(_CHECKS, cells.T).swapaxes(0, 1) - values[..., _TERMS:])
        is_off = missed.max(axis=-1) > _TOLERANCE * (sizes + np.abs(values).max(axis=-1))
    cells[~np.isfinite(missed).all(axis=(1, 2))] = np.nan
    return cells, is_off.any(axis=1)


def whole_cells(table: Array) -> Array:
    """The part of a table that has the fixed `SHAPE`: close enough to compare units by."""
    return table[:_ZERO, :_HALVES].reshape(SHAPE)


def from_whole_cells(cells: Array) -> Array:
    """A table in which no cell is halved. At zero it has the limits from below."""
    table = np.zeros((_ZERO + 1, _HALVES + 1))
    table[:_ZERO, :_HALVES] = np.reshape(cells, (_ZERO, _HALVES))
    table[_ZERO, [0, _TERMS]] = polynomial.polyval(-1, table[_SIDE, :_HALVES].reshape(2, -1).T)
    return table


class Pieces:
    """A table as NumPy reads it: call it on an array, for the values and the slopes."""

    def __init__(self, table: Array) -> None:
        rows, inner, outer, found = np.arange(_ZERO), _INNER, _OUTER, []
        while len(rows):
            halves = table[rows, _HALVES].astype(int)
            found.append(np.c_[rows, inner, outer][halves == 0])
            inner, outer, halves = (one[halves > 0] for one in (inner, outer, halves))
            rows, middle = np.append(halves, halves + 1), (inner + outer) / 2
            inner, outer = np.append(inner, middle), np.append(middle, outer)
        cells = np.vstack(found)
        rows, self._inner, self._outer = cells[np.argsort(cells[:, 1] + cells[:, 2])].T
        self._cells = table[rows.astype(int), :_HALVES].reshape(-1, 2, _TERMS).T.copy()
        self.edges = np.append(np.minimum(self._inner, self._outer), REACH)
        missing = ~np.isfinite(self._cells).all(axis=(0, 1))
        self.extent = float(np.abs(self._inner[missing]).min(initial=REACH))  # of finite values

    def __call__(self, x: Array) -> Array:
        at = (self.edges.searchsorted(x) - 1).clip(0, len(self._inner) - 1)
        t = 2 * (x - self._inner[at]) / (self._outer[at] - self._inner[at]) - 1
        with np.errstate(all="ignore"):
            values = polynomial.polyval(t, self._cells.take(at, axis=-1), tensor=False)
        return np.where(np.abs(x) < REACH, values, np.nan)


@inline
def look_up(table: Array, x: float) -> tuple[float, float]:
    """The value and the slope at x. Beyond the table they are NaN."""
    size = abs(x)
    if not size < REACH:
        return math.nan, math.nan
    if size >= 1:  # A number's bits count its octave, and then the way through that.
        bits = int(np.float64(size).view(np.int64)) - _BITS_OF_ONE
        cell, within = _CELLS + bits // _IN_A_CELL, bits % _IN_A_CELL / _IN_A_CELL
    else:
        cell = int(size * _CELLS)
        within = size * _CELLS - cell
    t, value, slope = 2 * within - 1, 0.0, 0.0
    row = table[np.uint64(_ZERO if x == 0 else cell + _SIDE * int(x < 0))]
    while row[_HALVES]:
        row, t = table[int(row[_HALVES]) + int(t > 0)], 2 * t - (1 if t > 0 else -1)
    for power in range(_TERMS - 1, -1, -1):
        value = value * t + row[power]
        slope = slope * t + row[_TERMS + power]
    return value, slope
