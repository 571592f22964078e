"""The erf committee's η² term, arranged for vector instructions: the sum of `erf.four`, but fast.

The slope g′ is itself a Gaussian. A factor g′(xᵢ) g′(xₖ) therefore only narrows the distribution
of the fields, from covariance C to C − u uᵀ − v vᵀ, and I₄ is the pair average under that:

    I₄(i, k, p, q) = ⟨g′(xᵢ) g′(xₖ)⟩ (2/π) arcsin[(Cₚ_q − uₚ u_q − vₚ v_q) dₚ d_q]

    uₚ = Cᵢₚ / √(1 + Cᵢᵢ)        vₚ = (Cₖₚ − uₖ uₚ) / √(1 + Cₖₖ − uₖ²)
    dₚ = 1 / √(1 + Cₚₚ − uₚ² − vₚ²)

Eight pairs (i, k) go together, and each unit p has eight entries in a row. The units stand in a
ring, so all terms with q = p + s are one long loop, over a row and the same row shifted by s.
"""

import math

import numpy as np
from numpy import sqrt

from ...._base.checks import Array
from ...._base.compiled import formula, inline, is_stopped, outer_loop
from ...._base.compiled.functions import SMALL, arcsin, small_arcsin

_LANES = 8
# The rows of the scratch matrix. From _SHIFTS on, each s has one for Cₚ_q and one for its weight.
_D, _U, _V, _SUM, _I, _K, _SLOPES, _SHIFTS = range(8)


def scratch_shape(K: int, n: int) -> tuple[int, int]:
    """A row goes one and a half times round the ring."""
    return _SHIFTS + 2 * (n // 2 + 1), _LANES * (n + n // 2)


@outer_loop
def squared_errors(
    C: Array, a: Array, D: Array, scratch: Array, share: int, shares: int, stop: Array
) -> None:
    """D[i, k] = Σₚ_q aₚ a_q I₄(i, k, p, q) for i ≤ k, in every ``shares``-th batch of pairs."""
    K, batch, filled = len(D), 0, 0
    _lay_shifts(C, a, scratch)
    for i in range(K):
        for k in range(i, K):
            # Ordered by norm and not by label, so that equal units see equal round-off.
            first, second = (i, k) if C[i, i] <= C[k, k] else (k, i)
            scratch[_I, filled], scratch[_K, filled] = first, second
            filled += 1
            if filled == _LANES or i == K - 1:
                if batch % shares == share and not is_stopped(stop):
                    _batch(C, D, scratch, filled)
                batch, filled = batch + 1, 0


@inline
def _at(p: int, lane: int) -> np.uint64:
    return np.uint64(p * _LANES + lane)


@formula
def _lay_shifts(C: Array, a: Array, scratch: Array) -> None:
    n = len(a)
    for s in range(n // 2 + 1):
        overlaps, weights = scratch[_SHIFTS + 2 * s], scratch[_SHIFTS + 2 * s + 1]
        for p in range(n):
            q = p + s if p + s < n else p + s - n
            overlap, weight = C[p, q], a[p] * a[q] * (1 if s == 0 or 2 * s == n else 2)
            for lane in range(_LANES):
                overlaps[_at(p, lane)] = overlap
            for lane in range(_LANES):
                weights[_at(p, lane)] = weight


@formula
def _batch(C: Array, D: Array, scratch: Array, filled: int) -> None:
    """`squared_errors` for the pairs named in ``scratch``."""
    n, d, u, v, total = len(C), scratch[_D], scratch[_U], scratch[_V], scratch[_SUM]
    for lane in range(_LANES):
        i, k = int(scratch[_I, lane]), int(scratch[_K, lane])
        u_scale = 1 / sqrt(1 + C[i, i])
        u_k = C[i, k] * u_scale
        v_scale = 1 / sqrt(1 + C[k, k] - u_k**2)
        scratch[_SLOPES, lane] = 2 / math.pi * u_scale * v_scale
        for p in range(n):
            u[_at(p, lane)] = u_p = C[i, p] * u_scale
            v[_at(p, lane)] = (C[k, p] - u_k * u_p) * v_scale

    squares, weights = scratch[_SHIFTS], scratch[_SHIFTS + 1]
    for j in range(n * _LANES):  # the terms with q = p; from here on, u and v are times d
        d_squared = 1 / (1 + squares[j] - u[j] ** 2 - v[j] ** 2)
        d[j] = root = sqrt(d_squared)
        u[j], v[j], total[j] = u[j] * root, v[j] * root, weights[j] * arcsin(1 - d_squared)
    for row in (d, u, v):
        again = row[n * _LANES :]
        for j in range(len(again)):
            again[j] = row[j]
    for s in range(1, n // 2 + 1):
        _add_shift(scratch, s, n * _LANES)

    for lane in range(filled):
        i, k, whole = int(scratch[_I, lane]), int(scratch[_K, lane]), 0.0
        for p in range(n):
            whole += total[_at(p, lane)]
        D[min(i, k), max(i, k)] = scratch[_SLOPES, lane] * 2 / math.pi * whole


@inline
def _add_shift(scratch: Array, s: int, length: int) -> None:
    """Add the terms with q = p + s. Most arguments are small, and need no square root."""
    d, u, v, total, beyond = scratch[_D], scratch[_U], scratch[_V], scratch[_SUM], 0
    d_q, u_q, v_q = d[s * _LANES :], u[s * _LANES :], v[s * _LANES :]
    overlaps, weights = scratch[_SHIFTS + 2 * s], scratch[_SHIFTS + 2 * s + 1]
    for j in range(length):
        x = overlaps[j] * (d[j] * d_q[j]) - u[j] * u_q[j] - v[j] * v_q[j]
        beyond += x * x > SMALL**2
        total[j] += weights[j] * small_arcsin(x)
    for j in range(length if beyond else 0):
        x = overlaps[j] * (d[j] * d_q[j]) - u[j] * u_q[j] - v[j] * v_q[j]
        total[j] += weights[j] * (arcsin(x) - small_arcsin(x) if x * x > SMALL**2 else 0.0)
