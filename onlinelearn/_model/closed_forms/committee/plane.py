"""The η² term for students with a continuous slope, by a rule over the plane of two of them.

The rule's axes lie along the sum and the difference of the fields xᵢ and xₖ, so that it treats the
two alike. It is polar, with a wedge for each pair of their signs. Given those two, a third field
has the mean μ and the variance 1 − ρ², in units of its σ. Its Hermite coefficients are then
Σₗ cⱼ₊ₗ √C(j + l, j) ρˡ hₗ(μ/ρ), and Mehler's formula serves again.
"""

import math
from typing import Any

from numpy import sqrt

from ...._base.checks import Array
from ...._base.compiled import formula
from ...._base.compiled.matrices import dot, weighted_dot
from ...._base.compiled.tables import look_up
from .levels import ANGLES, RADII

NEGLIGIBLE = 1e-13


@formula
def squared_error(i: int, k: int, level: int, terms: int, series: Any) -> float:
    """⟨g′(xᵢ) g′(xₖ) Δ²⟩, without the noise and the products of two kinked units."""
    a, r, loadings, lanes = series.a, series.r, series.loadings, series.scaled_h.shape[1]
    along, across = sqrt(max(1 + r[i, k], 1e-16) / 2), sqrt(max(1 - r[i, k], 1e-16) / 2)
    for p in range(len(a)):
        loadings[p, 0] = (r[i, p] + r[k, p]) / (2 * along)
        loadings[p, 1] = (r[i, p] - r[k, p]) / (2 * across)
    count, total = _lay_nodes(i, k, along, across, level, series), 0.0
    for first in range(0, count, lanes):
        end = min(first + lanes, count)
        u, v, weights = (
            series.nodes[0, first:end],
            series.nodes[1, first:end],
            series.nodes[2, first:end],
        )
        for p in range(len(a)):
            if a[p] == 0:
                series.depths[p] = 0
                continue
            _condition(p, u, v, min(terms, series.lengths[p]), series)
            for q in range(p + 1):
                if series.is_kinked[p] and series.is_kinked[q]:
                    continue
                left = r[p, q] - loadings[p, 0] * loadings[q, 0] - loadings[p, 1] * loadings[q, 1]
                power = (1 if p == q else 2) * a[p] * a[q]
                for j in range(min(series.depths[p], series.depths[q])):
                    ours, theirs = series.conditional[p, j], series.conditional[q, j]
                    total += power * weighted_dot(weights, ours, theirs)
                    power *= left
    return total


@formula
def _lay_nodes(i: int, k: int, along: float, across: float, level: int, series: Any) -> int:
    """The nodes u and v, and their weights times g′(xᵢ) g′(xₖ). Returns how many matter."""
    quadrature, nodes, table = series.quadrature, series.nodes, series.tables[0]
    radii, angles = quadrature.sizes[level, RADII], quadrature.sizes[level, ANGLES]
    ray, wedge, half = quadrature.rays[level], quadrature.wedges[level], math.atan2(along, across)
    of_i, of_k = series.of_slope[i, : series.lengths[i]], series.of_slope[k, : series.lengths[k]]
    least = NEGLIGIBLE * sqrt(dot(of_i, of_i) * dot(of_k, of_k))
    is_polar, count = i != k and angles > 0, 0
    for line in range(1 if i == k else 2 * (angles or radii)):
        cosine, sine, offset, share = 1.0, 0.0, 0.0, 1.0
        side, at = line % 2, line // 2
        if is_polar:  # Both fields are positive within ``half`` of the u axis.
            width = math.pi - 2 * half if side else 2 * half
            angle = (half if side else -half) + width * wedge[0, at]
            cosine, sine = math.cos(angle), math.sin(angle)
            share = width * wedge[1, at] / sqrt(2 * math.pi)
        elif i != k:
            offset, share = (1 - 2 * side) * ray[0, at], ray[1, at]
        for m in range(2 * radii):
            radius, weight = ray[0, m // 2], share * ray[1, m // 2]
            u, v = (1 - 2 * (m % 2)) * radius * cosine, (1 - 2 * (m % 2)) * radius * sine + offset
            _, slope_i = look_up(table, series.sigma[i] * (along * u + across * v))
            _, slope_k = look_up(table, series.sigma[k] * (along * u - across * v))
            if not abs(slope_i * slope_k) < least:
                nodes[0, count], nodes[1, count] = u, v
                nodes[2, count] = weight * (radius if is_polar else 1.0) * (slope_i * slope_k)
                count += 1
    return count


@formula
def _condition(p: int, u: Array, v: Array, terms: int, series: Any) -> None:
    """Unit p's coefficients at each node, for the part of its field that u and v leave open."""
    on_u, on_v, h = series.loadings[p, 0], series.loadings[p, 1], series.scaled_h
    known = on_u**2 + on_v**2
    for m in range(len(u)):
        h[0, m], h[1, m] = 1.0, on_u * u[m] + on_v * v[m]
    for n in range(1, terms - 1):
        rise, fall = 1 / sqrt(n + 1), sqrt(n) * known
        mean, last, now, out = h[1], h[n - 1], h[n], h[n + 1]
        for m in range(len(u)):
            out[m] = rise * (mean[m] * now[m] - fall * last[m])
    series.depths[p], open_part, rho = 0, 1.0, sqrt(known)
    for j in range(terms):
        out, size = series.conditional[p, j], open_part
        for m in range(len(u)):
            out[m] = 0.0
        for n in range(terms - j):
            factor = series.of_g[p, j + n] * series.quadrature.root_binomials[j, n]
            if not abs(factor) * size < NEGLIGIBLE:
                series.depths[p], now = j + 1, h[n]
                for m in range(len(u)):
                    out[m] += factor * now[m]
            size *= rho
        open_part *= math.sqrt(abs(1 - known))
