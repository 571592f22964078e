"""Gaussian averages for g(x) = max(x, 0), with the whole η² term.

The averages depend on the angles between the units' vectors. I₄ = ⟨θ(xᵢ) θ(xₖ) xₚ⁺ x_q⁺⟩ is the
mean of xₚ x_q where up to four distinct fields are positive. Stein's lemma, used twice, gives

    I₄ = σₚ σ_q [rₚ_q P + Σ_{a<b} c_ab e_ab / 2π]

P is the chance that they are all positive, and e_ab that the others are when a and b are zero.
Both come from `orthant`. With correlations r and sines s,

    c_ab = [rₚ_a (r_qb − r_ab r_qa) + rₚ_b (r_qa − r_ab r_qb)] / s_ab
"""

import math

from numpy import sqrt

from ...._base.checks import Array
from ...._base.compiled import inline, is_stopped, outer_loop, unfused, unfused_inline
from . import orthant
from .orthant import Geometry, geometry, prepare

SECONDS = 2e-7  # from 1e-7 for three students, where most terms repeat a unit, to 5e-7 for many


@inline
def _angle(C11: float, C22: float, C12: float) -> tuple[float, float]:
    """π − θ and σ₁ σ₂ sin θ, for the angle θ between two vectors."""
    if C11 <= 0 or C22 <= 0:
        return 0.0, 0.0
    norms = C11 if C11 == C22 else sqrt(C11) * sqrt(C22)
    r = max(-1.0, min(1.0, C12 / norms))
    return math.acos(-r), norms * sqrt((1 - r) * (1 + r))


@inline
def pair(C11: float, C22: float, C12: float) -> float:
    """⟨g(x₁) g(x₂)⟩ = [σ₁ σ₂ sin θ + C₁₂ (π − θ)] / 2π."""
    wedge, area = _angle(C11, C22, C12)
    return (area + C12 * wedge) / (2 * math.pi)


@inline
def slopes(C11: float, C22: float, C12: float) -> tuple[float, float]:
    """⟨g′(x₁) g′(x₂)⟩ = (π − θ) / 2π and ⟨g″(x₁) g(x₂)⟩ = σ₂ sin θ / 2π σ₁."""
    wedge, area = _angle(C11, C22, C12)
    return wedge / (2 * math.pi), area / (2 * math.pi * C11) if area > 0 else 0.0


def scratch_shape(K: int, n: int) -> tuple[int, int]:
    """That of `orthant`'s angles."""
    return orthant.scratch_shape(n)


@outer_loop
def squared_errors(
    C: Array, a: Array, D: Array, scratch: Array, share: int, shares: int, stop: Array
) -> None:
    """D[i, k] = Σₚ_q aₚ a_q I₄(i, k, p, q), for every ``shares``-th pair i ≤ k."""
    n = len(a)
    prepare(C, scratch)
    count = 0
    for i in range(len(D)):
        for k in range(i, len(D)):
            count += 1
            if count % shares != share or is_stopped(stop):
                continue
            total = 0.0
            for p in range(n):
                for q in range(p, n):
                    if a[p] * a[q] != 0:
                        total += (1 if p == q else 2) * a[p] * a[q] * four(C, i, k, p, q, scratch)
            D[i, k] = total


@outer_loop
def four(C: Array, i: int, k: int, p: int, q: int, scratch: Array) -> float:
    """I₄, once the scratch matrix is prepared."""
    if min(C[i, i], C[k, k], C[p, p], C[q, q]) <= 0:
        return 0.0
    return sqrt(C[p, p]) * sqrt(C[q, q]) * _four(scratch, i, k, p, q)


@unfused
def _four(scratch: Array, i: int, k: int, p: int, q: int) -> float:
    """I₄ for the unit vectors of the units i, k, p and q."""
    V = geometry(scratch)
    if i in (k, p, q):
        a, b, c = k, p, q
    elif k in (p, q):
        a, b, c = i, p, q
    elif p == q:
        a, b, c = i, k, p
    else:
        chance, edges = orthant.four_positive(scratch, i, k, p, q), 0.0
        for a, b in ((i, k), (i, p), (i, q), (k, p), (k, q), (p, q)):
            edges += _edge_factor(V, a, b, p, q) * V.edge[a, b]
        return float(V.cosine[p, q] * chance + edges / (2 * math.pi))
    # A repeated unit adds no condition, and among three fields each e is ½.
    edges = _edge_factor(V, a, b, p, q) + _edge_factor(V, a, c, p, q) + _edge_factor(V, b, c, p, q)
    return float(V.cosine[p, q] * orthant.three_positive(V, a, b, c) + edges / (4 * math.pi))


@unfused
def four_with_slopes(scratch: Array, four: tuple[int, int, int, int], slopes: Array) -> float:
    """`_four` for units whose slopes are α + β sgn x, with a row (α, β) for each unit.

    Only products of no, two or four signs have a mean, and ReLU's I₄ is a sixteenth of their sum.
    """
    V, (i, k, p, q) = geometry(scratch), four
    means = jumps = 1.0
    for unit in four:
        means, jumps = means * slopes[unit, 0], jumps * slopes[unit, 1]
    total = jumps * 16 * _four(scratch, i, k, p, q) + (means - jumps) * V.cosine[p, q]
    for w, x, y, z in ((i, k, p, q), (i, p, k, q), (i, q, k, p)):
        for a, b, c, d in ((w, x, y, z), (y, z, w, x)):
            weight = slopes[a, 1] * slopes[b, 1] * slopes[c, 0] * slopes[d, 0]
            signs = V.cosine[p, q] * (math.pi / 2 - V.angle[a, b]) + _edge_factor(V, a, b, p, q)
            total += (weight - jumps) * 2 / math.pi * signs
    return float(total)


@unfused_inline
def _edge_factor(V: Geometry, a: int, b: int, p: int, q: int) -> float:
    """c_ab, in a form that survives s_ab → 0."""
    r, s = V.cosine, V.sine[a, b]
    sign = math.copysign(1.0, r[a, b])
    across = (r[p, a] - sign * r[p, b]) * (r[q, b] - sign * r[q, a]) / max(s, 1e-16)
    return float(across + sign * s / (1 + abs(r[a, b])) * (r[p, a] * r[q, a] + r[p, b] * r[q, b]))
