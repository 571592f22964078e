"""The angles between the units' vectors, and the chance that three or four fields are positive.

Dependent and nearly parallel fields are the normal case, and there correlations lose half of an
angle's digits. So this module works with unit vectors. Some angles are still 0/0, but all that it
finds for four units is exact for one set of vectors within round-off of theirs, which is enough.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import sqrt

from ...._base.checks import Array
from ...._base.compiled import unfused, unfused_inline
from ...._base.compiled.functions import arctan2
from ...._base.quadrature import legendre

_LEAST_SQUARE = 1e-40  # of the part of a vector that the others leave: it keeps them independent

# Gauss-Legendre nodes u, used as u⁴ exp(8u − 8). They crowd towards the end near which the
# integrand is singular, at any distance, and leave an error of 1e-14.
_u, _weights = legendre(40)
_NODES = _u**4 * np.exp(8 * _u - 8)
_WEIGHTS = (4 / _u + 8) * _NODES * _weights
_WEIGHTS /= _WEIGHTS.sum()

_Four = tuple[float, float, float, float]


class Geometry(NamedTuple):
    """Square blocks of the scratch matrix, with a row for each unit."""

    cosine: Array
    sine: Array
    angle: Array
    edge: Array  # as `four_positive` leaves it
    units: Array  # vectors of length one
    rest: Array  # what `_gram_schmidt` leaves of them
    parts: Array  # and its triangle


def scratch_shape(n: int) -> tuple[int, int]:
    """For n units. It is one matrix, as for every activation, so that one integrator serves all."""
    return len(Geometry._fields) * n + math.ceil(len(_NODES) / n), n  # and the terms of `_coupling`


@unfused_inline
def geometry(scratch: Array) -> Geometry:
    """The blocks by name."""
    n = scratch.shape[1]
    return Geometry(
        scratch[:n],
        scratch[n:],
        scratch[2 * n :],
        scratch[3 * n :],
        scratch[4 * n :],
        scratch[5 * n :],
        scratch[6 * n :],
    )


@unfused
def prepare(C: Array, scratch: Array) -> None:
    """The angle between each two units, with its cosine and sine."""
    V = geometry(scratch)
    _find_vectors(C, V.units, V.rest[0])
    for p in range(len(C)):
        for q in range(p + 1):
            apart = together = 0.0
            for j in range(len(C)):
                apart += _square(V.units[p, j] - V.units[q, j])
                together += _square(V.units[p, j] + V.units[q, j])
            cosine, sine = (together - apart) / 4, sqrt(apart * together) / 2
            V.cosine[p, q] = V.cosine[q, p] = cosine
            V.sine[p, q] = V.sine[q, p] = sine
            V.angle[p, q] = V.angle[q, p] = arctan2(sine, cosine)


@unfused_inline
def _find_vectors(C: Array, units: Array, left: Array) -> None:
    """Unit vectors with the correlations of C, by Cholesky's method with pivoting."""
    n = len(C)
    for p in range(n):
        left[p] = 1.0 if C[p, p] > 0 else 0.0  # the square length that it has yet to be given
        for j in range(n):
            units[p, j] = 0.0
    for j in range(n):
        pivot = 0
        for p in range(n):
            if left[p] > left[pivot]:
                pivot = p
        if left[pivot] < 1e-15:
            break
        length = sqrt(left[pivot])
        for p in range(n):
            if left[p] > 0 and p != pivot:
                r = C[p, pivot] / (sqrt(C[p, p]) * sqrt(C[pivot, pivot]))
                units[p, j] = max(-length, min(length, (r - _dot(units, p, pivot)) / length))
                left[p] -= _square(units[p, j])
        units[pivot, j], left[pivot] = length, 0.0
    for p in range(n):
        scale = 1 / sqrt(_dot(units, p, p)) if C[p, p] > 0 else 0.0
        for j in range(n):
            units[p, j] *= scale


@unfused_inline
def three_positive(V: Geometry, a: int, b: int, c: int) -> float:
    """The chance that three fields are positive. They need not be distinct."""
    return float(0.5 - (V.angle[a, b] + V.angle[a, c] + V.angle[b, c]) / (4 * math.pi))


@unfused
def four_positive(scratch: Array, a: int, b: int, c: int, d: int) -> float:
    """The chance that four distinct fields are positive.

    Leaves in edge[a, b] the chance that the other two are positive when a and b are zero, and
    so for each pair. That is the angle over 2π between two rays, on each of which one field is
    positive and three are zero.
    """
    V = geometry(scratch)
    a, b, c, d = _gram_schmidt(V, a, b, c, d)
    # The rays are the columns of the inverse of its triangle. Their last coordinates are kept
    # without the factor 1 / (the length that is left of d).
    L = V.parts
    over_b, over_c = 1 / sqrt(L[b, b]), 1 / sqrt(L[c, c])
    on_c = L[c, b] * L[b, a] - L[c, a]
    rays = (
        (1.0, -L[b, a] * over_b, on_c * over_c, L[d, b] * L[b, a] - L[d, a] - L[d, c] * on_c),
        (0.0, over_b, -L[c, b] * over_c, L[d, c] * L[c, b] - L[d, b]),
        (0.0, 0.0, over_c, -L[d, c]),
    )
    chance, terms = three_positive(V, a, b, c) / 2, scratch[7 * scratch.shape[1] :].reshape(-1)
    for x, y, z, ray, second, third in (
        (a, b, c, rays[0], rays[1], rays[2]),
        (b, c, a, rays[1], rays[2], rays[0]),
        (c, a, b, rays[2], rays[0], rays[1]),
    ):
        with_d, others = _products(ray, (0.0, 0.0, 0.0, 1.0)), _products(second, third)
        V.edge[y, z] = V.edge[z, y] = _edge(with_d, L[d, d], 1.0)
        V.edge[x, d] = V.edge[d, x] = _edge(others, L[d, d], 1.0)
        chance += _coupling(V.cosine[x, d], V.sine[x, d], others, L[d, d], terms)
    return chance


@unfused_inline
def _gram_schmidt(V: Geometry, a: int, b: int, c: int, d: int) -> tuple[int, int, int, int]:
    """Make four vectors orthogonal, and return them in the order taken.

    The longest that is left comes next. So none holds more than a whole of an earlier one, and
    inverting the triangle of those parts magnifies no round-off.
    """
    rest, L = V.rest, V.parts
    for j in range(rest.shape[1]):
        for x in (a, b, c, d):
            rest[x, j] = V.units[x, j]
    L[a, a] = 1.0
    for x in (b, c, d):
        _project_out(rest, L, x, a)
    if L[c, c] > L[b, b]:
        b, c = c, b
    if L[d, d] > L[b, b]:
        b, d = d, b
    for x in (c, d):
        _project_out(rest, L, x, b)
    if L[d, d] > L[c, c]:
        c, d = d, c
    _project_out(rest, L, d, c)
    return a, b, c, d


@unfused_inline
def _project_out(rest: Array, L: Array, x: int, y: int) -> None:
    """Take y out of x. L[x, y] is the multiple taken, and L[x, x] the square length left."""
    part, square = _dot(rest, x, y) / L[y, y], _LEAST_SQUARE
    for j in range(rest.shape[1]):
        rest[x, j] -= part * rest[y, j]
        square += _square(rest[x, j])
    L[x, y], L[x, x] = part, square


@unfused_inline
def _products(u: _Four, v: _Four) -> _Four:
    """u·v and the square of their area, each without and with the last coordinate."""
    area = _square(u[0] * v[1] - u[1] * v[0]) + _square(u[0] * v[2] - u[2] * v[0])
    area += _square(u[1] * v[2] - u[2] * v[1])
    tilt = _square(u[0] * v[3] - u[3] * v[0]) + _square(u[1] * v[3] - u[3] * v[1])
    tilt += _square(u[2] * v[3] - u[3] * v[2])
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2], u[3] * v[3], area, tilt


@unfused_inline
def _edge(products: _Four, h2: float, t2: float) -> float:
    """The angle over 2π between two rays, once their last coordinates are multiplied by t / h."""
    dot, last, area, tilt = products
    return arctan2(sqrt(h2 * (h2 * area + t2 * tilt)), h2 * dot + t2 * last) * (0.5 / math.pi)


@unfused
def _coupling(r: float, s: float, products: _Four, left: float, terms: Array) -> float:
    """What one correlation r of field d adds to the chance, while all three grow from zero.

    By Plackett's identity that is ∫ edge dφ / 2π, where sin φ = t r and t goes from 0 to 1. The
    others then leave of d the variance h² = 1 − t² + t² ``left``. Here τ = tan(φ/2).
    """
    end = r / (1 + s)
    for node in range(len(_NODES)):
        tau = end * (1 - _NODES[node])
        # t and 1 − t, both times 1 + τ²
        t = (1 - _NODES[node]) * (1 + _square(end))
        gap = _NODES[node] * (2 * s / (1 + s) + _square(end) * _NODES[node])
        edge = _edge(products, gap * (gap + 2 * t) + _square(t) * left, _square(t))
        terms[node] = _WEIGHTS[node] * edge / (1 + _square(tau))
    # Left to the compiler, the order of this sum would differ from one kernel to the next.
    a = b = c = d = 0.0
    for first in range(len(_NODES) // 4):
        a, b = a + terms[4 * first], b + terms[4 * first + 1]
        c, d = c + terms[4 * first + 2], d + terms[4 * first + 3]
    return end * ((a + b) + (c + d)) / math.pi


@unfused_inline
def _dot(vectors: Array, x: int, y: int) -> float:
    total = 0.0
    for j in range(vectors.shape[1]):
        total += vectors[x, j] * vectors[y, j]
    return total


@unfused_inline
def _square(x: float) -> float:
    """Numba compiles ** once for all callers, so from here it would unfuse every other kernel."""
    return x * x
