"""⟨g(x₁) g(x₂)⟩ for any activations, by a Gauss–Legendre rule that is split at their knots.

It gives a simulation its ε_g where Mehler's series converges too slowly. The fields are written as
σ₁ (a u + b v) and ±σ₂ (a u − b v) with a ≥ b, so the average over u is smooth in v however nearly
parallel they are, except where two kinks cross.
"""

import math

import numpy as np
from numpy import sqrt

from ..._checks import Array
from ..._compiled import formula, inline
from ..._compiled.functions import exp
from ..._compiled.tables import look_up
from .rules import legendre

RANGE = 7.5  # of u and v
_NODES, _WEIGHTS = legendre(8)
_EVEN = np.linspace(-RANGE, RANGE, 9)
_GRADED = np.outer([0, 0.04, 0.2, 0.8, 2, 3.5, 5.5, RANGE], [-1, 1]).ravel()[1:]
_CROSSINGS = 49  # More knots than this are those of smooth functions.


def cuts_shape(knots: int) -> tuple[int, int]:
    """The working matrix that `pair` needs, for functions with up to this many knots."""
    return 2, _GRADED.size + _CROSSINGS + 2 * knots


@formula
def pair(
    tables: tuple[Array, Array],
    knots: tuple[Array, Array],
    sigmas: tuple[float, float],
    r: float,
    cuts: Array,
) -> float:
    """The average for fields with the correlation r. It is NaN if they reach past the knots."""
    for p in range(2):
        if not RANGE * sigmas[p] <= min(-knots[p][0], knots[p][-1]):
            return math.nan
    a, b = sqrt((1 + min(abs(r), 1.0)) / 2), sqrt((1 - min(abs(r), 1.0)) / 2)
    scales = sigmas[0], math.copysign(sigmas[1], r)
    if b == 0:
        return _over_u(tables, knots, scales, a, 0.0, cuts[1])
    count = 0
    for cut in _GRADED:
        count = _add(cuts[0], count, cut)
    if len(knots[0]) * len(knots[1]) <= _CROSSINGS:
        for first in knots[0]:
            for second in knots[1]:
                count = _add(cuts[0], count, (first / scales[0] - second / scales[1]) / (2 * b))
    total = mass = 0.0
    for panel in range(count - 1):
        for node in range(len(_NODES)):
            v, weight = _node(cuts[0], panel, node)
            total += weight * _over_u(tables, knots, scales, a, b * v, cuts[1])
            mass += weight
    return total / mass


@formula
def _over_u(
    tables: tuple[Array, Array],
    knots: tuple[Array, Array],
    scales: tuple[float, float],
    a: float,
    shift: float,
    cuts: Array,
) -> float:
    count = 0
    for cut in _EVEN:
        count = _add(cuts, count, cut)
    for p in range(2):
        for knot in knots[p]:
            count = _add(cuts, count, (knot / scales[p] + (shift if p else -shift)) / a)
    total = mass = 0.0
    for panel in range(count - 1):
        for node in range(len(_NODES)):
            u, weight = _node(cuts, panel, node)
            first, second = a * u + shift, a * u - shift
            if max(abs(first), abs(second)) < RANGE:
                g = look_up(tables[0], scales[0] * first)[0]
                total += weight * g * look_up(tables[1], scales[1] * second)[0]
            mass += weight
    return total / mass


@formula
def _add(cuts: Array, count: int, cut: float) -> int:
    """Insert a cut among the first ``count``, which are sorted, if it is in range."""
    if not abs(cut) <= RANGE:
        return count
    at = count
    while at > 0 and cuts[at - 1] > cut:
        cuts[at], at = cuts[at - 1], at - 1
    cuts[at] = cut
    return count + 1


@inline
def _node(cuts: Array, panel: int, node: int) -> tuple[float, float]:
    width = cuts[panel + 1] - cuts[panel]
    z = cuts[panel] + width * _NODES[node]
    return z, width * _WEIGHTS[node] * exp(-z * z / 2)
