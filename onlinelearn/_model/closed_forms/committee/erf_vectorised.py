"""The erf committee's η² term, arranged for vector instructions: the sum of `erf.four`, but fast.

The slope g′ is itself a Gaussian. A factor g′(xᵢ) g′(xₖ) therefore only narrows the distribution
of the fields, from covariance C to C − u uᵀ − v vᵀ, and I₄ is the pair average under that:

    I₄(i, k, p, q) = ⟨g′(xᵢ) g′(xₖ)⟩ (2/π) arcsin[(Cₚ_q − uₚ u_q − vₚ v_q) dₚ d_q]

    uₚ = Cᵢₚ / √(1 + Cᵢᵢ)        vₚ = (Cₖₚ − uₖ uₚ) / √(1 + Cₖₖ − uₖ²)
    dₚ = 1 / √(1 + Cₚₚ − uₚ² − vₚ²)
"""

import math

from numpy import sqrt

from ...._base.checks import Array
from ...._base.compiled import formula, is_stopped, outer_loop
from ...._base.compiled.functions import SMALL, TINY, arcsin, small_arcsin, tiny_arcsin

_LANES = 96  # the most pairs (i, k) that go through the vector instructions together
_SUM, _I, _K, _U_SCALE, _V_SCALE, _UNITS = range(6)  # rows of the scratch matrix


def scratch_shape(K: int, n: int) -> tuple[int, int]:
    """A column for each pair in a batch: the named rows, then d, u d and v d of each unit."""
    pairs = K * (K + 1) // 2
    batches = 1 if pairs < 78 else 2 * math.ceil(pairs / (2 * _LANES))
    return _UNITS + 3 * n, min(_LANES, 8 * math.ceil(pairs / batches / 8))


@outer_loop
def squared_errors(
    C: Array, a: Array, D: Array, scratch: Array, share: int, shares: int, stop: Array
) -> None:
    """D[i, k] = Σₚ_q aₚ a_q I₄(i, k, p, q) for i ≤ k, in every ``shares``-th batch of pairs."""
    K, lanes = len(D), scratch.shape[1]
    batch, filled = 0, 0
    for i in range(K):
        for k in range(i, K):
            if batch % shares == share:
                # Ordered by norm and not by label, so that equal units see equal round-off.
                first, second = (i, k) if C[i, i] <= C[k, k] else (k, i)
                scratch[_I, filled], scratch[_K, filled] = first, second
            filled += 1
            if filled == lanes or i == K - 1:
                if batch % shares == share and not is_stopped(stop):
                    _batch(C, a, D, scratch, filled)
                batch, filled = batch + 1, 0


@formula
def _batch(C: Array, a: Array, D: Array, scratch: Array, filled: int) -> None:
    """`squared_errors` for the pairs named in ``scratch``. Its inner loops run over the pairs."""
    n, lanes = len(a), scratch.shape[1]
    total = scratch[_SUM]
    for m in range(lanes):
        i, k = int(scratch[_I, m]), int(scratch[_K, m])
        u_scale = 1 / sqrt(1 + C[i, i])
        u_k = C[i, k] * u_scale
        v_scale = 1 / sqrt(1 + C[k, k] - u_k**2)
        scratch[_U_SCALE, m], scratch[_V_SCALE, m], total[m] = u_scale, v_scale, 0.0
        for p in range(n):
            u = C[i, p] * u_scale
            scratch[_UNITS + 3 * p + 1, m] = u
            scratch[_UNITS + 3 * p + 2, m] = (C[k, p] - u_k * u) * v_scale

    for p in range(n):
        row = _UNITS + 3 * p
        d, u, v = scratch[row], scratch[row + 1], scratch[row + 2]
        diagonal, weight = 1 + C[p, p], a[p] ** 2
        for m in range(lanes):
            d_squared = 1 / (diagonal - u[m] ** 2 - v[m] ** 2)
            d[m] = sqrt(d_squared)
            u[m] *= d[m]
            v[m] *= d[m]
            total[m] += weight * arcsin(1 - d_squared)
        for q in range(p):
            # The smaller its argument, the shorter the arcsine's series.
            tiny = C[p, q] ** 2 < (0.7 * TINY) ** 2 * diagonal * (1 + C[q, q])
            _add_term(scratch, p, q, C[p, q], 2 * a[p] * a[q], TINY if tiny else SMALL)

    for m in range(filled):
        i, k = int(scratch[_I, m]), int(scratch[_K, m])
        both_slopes = 2 / math.pi * scratch[_U_SCALE, m] * scratch[_V_SCALE, m]
        D[min(i, k), max(i, k)] = both_slopes * 2 / math.pi * total[m]


@outer_loop
def _add_term(scratch: Array, p: int, q: int, overlap: float, weight: float, reach: float) -> None:
    """Add the arcsine for (p, q) to each pair's sum, expecting arguments below ``reach``."""
    total, at_p, at_q = scratch[_SUM], _UNITS + 3 * p, _UNITS + 3 * q
    d_p, u_p, v_p = scratch[at_p], scratch[at_p + 1], scratch[at_p + 2]
    d_q, u_q, v_q = scratch[at_q], scratch[at_q + 1], scratch[at_q + 2]
    beyond = 0
    for m in range(len(total)):
        x = overlap * (d_p[m] * d_q[m]) - u_p[m] * u_q[m] - v_p[m] * v_q[m]
        beyond += x * x > reach**2
        total[m] += weight * (tiny_arcsin(x) if reach == TINY else small_arcsin(x))
    if beyond:
        for m in range(len(total)):
            x = overlap * (d_p[m] * d_q[m]) - u_p[m] * u_q[m] - v_p[m] * v_q[m]
            added = tiny_arcsin(x) if reach == TINY else small_arcsin(x)
            total[m] += weight * (arcsin(x) - added if x * x > reach**2 else 0.0)
