"""The η² term for students with a continuous slope, by a rule over the plane of two of them.

The rule's axes lie along the sum and the difference of the fields xᵢ and xₖ, so that it treats the
two alike. It is a lattice, or else polar, with a wedge for each pair of their signs. Given those
two, a third field has the mean μ and the variance 1 − ρ², in units of its σ. Its Hermite
coefficients are then Σₗ cⱼ₊ₗ √C(j + l, j) ρˡ hₗ(μ/ρ), and Mehler's formula serves again.

Each unit is taken as an even part plus an odd part. A product of two parts is even or odd, so half
of the plane is enough. In most activations one of the parts is zero or straight, and costs little.
"""

import math
from typing import Any

from numpy import sqrt

from ...._base.checks import Array
from ...._base.compiled import formula, inline
from ...._base.compiled.matrices import dot, weighted_dot
from ...._base.compiled.tables import look_up
from .levels import ANGLES, DEPTH, IN_PLANE, RADII

NEGLIGIBLE = 1e-13
_NEGLIGIBLE_IF_SQUARED = 1e-8
_LANES = 128  # nodes that go through the vector instructions together
_BLOCK = 8  # Nodes and terms are filled up to a multiple of this.
_DEPTH, _WIDTH = range(2)  # how many j, and how many l


def scratch_shapes(units: int, terms: int, nodes: int) -> list[tuple[int, ...]]:
    """Of the `nodes`, `conditional`, `scaled_h` and `alone` of a series."""
    nodes += -nodes % _BLOCK
    rows, lanes = terms + _BLOCK, min(_LANES, nodes)
    return [(4, nodes), (units, 2, rows, lanes), (rows, lanes), (units,)]


@formula
def squared_error(i: int, k: int, level: int, terms: int, series: Any) -> float:
    """⟨g′(xᵢ) g′(xₖ) Δ²⟩, without the noise and the products of two kinked units.

    Ask for i with itself, and k with itself, before the two together. Then the plane only has to
    give ⟨(g′(xᵢ) − g′(xₖ))² Δ²⟩, so that its error cannot drive two equal units apart.
    """
    a, r, loadings, extents = series.a, series.r, series.loadings, series.extents
    h, conditional, quadrature = series.scaled_h, series.conditional, series.quadrature
    along, across = sqrt(max(1 + r[i, k], 1e-16) / 2), sqrt(max(1 - r[i, k], 1e-16) / 2)
    for p in range(len(a)):
        loadings[p, 0] = (r[i, p] + r[k, p]) / (2 * along)
        loadings[p, 1] = (r[i, p] - r[k, p]) / (2 * across)
    _find_extents(i, k, level, terms, series)
    count, total = _lay_nodes(i, k, along, across, level, series), 0.0
    for first in range(0, count, _LANES):
        nodes, end = series.nodes, min(first + _LANES, count)
        u, v = nodes[0, first:end], nodes[1, first:end]
        weights = nodes[2, first:end], nodes[3, first:end]
        for p in range(len(a)):
            if a[p] == 0:
                continue
            c = series.of_g[p, : min(terms, series.lengths[p])]
            width = max(extents[p, 0, _WIDTH], extents[p, 1, _WIDTH])
            _find_hermite(loadings[p], u, v, width, quadrature.roots, h)
            _condition(c, extents[p], quadrature.root_binomials, h, len(u), conditional[p])
            for q in range(p + 1):
                if not (series.is_kinked[p] and series.is_kinked[q]):
                    both = _product(p, q, r[p, q], loadings, extents, conditional, weights)
                    total += (1 if p == q else 2) * a[p] * a[q] * both
    if i == k:
        series.alone[i] = total
        return total
    return float(series.alone[i] + series.alone[k] - total) / 2


@inline
def _lay_nodes(i: int, k: int, along: float, across: float, level: int, series: Any) -> int:
    """The nodes u and v, and their weights times the squared slopes. Returns how many matter."""
    quadrature, nodes, table = series.quadrature, series.nodes, series.tables[0]
    sizes, rule, ray = quadrature.sizes[level], quadrature.planes[level], quadrature.rays[level]
    if i != k and sizes[ANGLES]:
        rule = nodes
        _lay_wedges(math.atan2(along, across), level, quadrature, rule)
    of_i, of_k = series.of_slope[i, : series.lengths[i]], series.of_slope[k, : series.lengths[k]]
    least, count = NEGLIGIBLE * sqrt(dot(of_i, of_i) * dot(of_k, of_k)), 0
    # If the even parts are constants, the slopes are the same at opposite nodes.
    are_alike = max(series.extents[i, 0, _WIDTH], series.extents[k, 0, _WIDTH]) <= 1
    for m in range(sizes[RADII if i == k else IN_PLANE]):
        if i == k:
            u, v, weight = ray[0, m], 0.0, ray[1, m]
        else:
            u, v, weight = rule[0, m], rule[1, m], rule[2, m]
        x = series.sigma[i] * (along * u + across * v)
        y = series.sigma[k] * (along * u - across * v)
        here = there = (look_up(table, x)[1] - (look_up(table, y)[1] if i != k else 0.0)) ** 2
        if not are_alike:
            there = (look_up(table, -x)[1] - (look_up(table, -y)[1] if i != k else 0.0)) ** 2
        if not here + there < least:
            nodes[0, count], nodes[1, count] = u, v
            nodes[2, count], nodes[3, count] = weight * (here + there), weight * (here - there)
            count += 1
    while count % _BLOCK:
        for row in range(4):
            nodes[row, count] = 0.0
        count += 1
    return count


@formula
def _lay_wedges(half: float, level: int, quadrature: Any, out: Array) -> None:
    """u, v and the weights of the polar rule. Both fields are positive within ``half`` of u."""
    sizes, ray, wedge = quadrature.sizes[level], quadrature.rays[level], quadrature.wedges[level]
    for line in range(2 * sizes[ANGLES]):
        side, at = line % 2, line // 2
        width = math.pi - 2 * half if side else 2 * half
        angle = (half if side else -half) + width * wedge[0, at]
        cosine, sine = math.cos(angle), math.sin(angle)
        share = width * wedge[1, at] / sqrt(2 * math.pi)
        for m in range(sizes[RADII]):
            node, radius = line * sizes[RADII] + m, ray[0, m]
            out[0, node], out[1, node] = radius * cosine, radius * sine
            out[2, node] = share * radius * ray[1, m]


@inline
def _find_extents(i: int, k: int, level: int, terms: int, series: Any) -> None:
    """How many j and l matter to each part of each unit."""
    extents, binomials, deepest = series.extents, series.quadrature.root_binomials, 0
    for p in range(len(extents)):
        c, known = series.of_g[p, : min(terms, series.lengths[p])], _known(series.loadings[p])
        size, rest = sqrt(dot(c[1:], c[1:])), 0.0 if p in (i, k) else abs(1 - known)
        for part in range(2):
            length = len(c) if series.a[p] else 0
            while length and (length % 2 == part or abs(c[length - 1]) <= NEGLIGIBLE * size):
                length -= 1
            ours = c[:length]
            extents[p, part, _DEPTH] = _extent(ours, rest, known, NEGLIGIBLE * size, binomials)
            extents[p, part, _WIDTH] = _extent(ours, known, rest, NEGLIGIBLE * size, binomials)
            least = _NEGLIGIBLE_IF_SQUARED * size
            deepest = max(deepest, _extent(ours, rest, known, least, binomials))
    # Where all units' terms are small, their products are tiny.
    deepest = min(deepest, series.quadrature.sizes[level, DEPTH])
    for p in range(len(extents)):
        for part in range(2):
            extents[p, part, _DEPTH] = min(extents[p, part, _DEPTH], deepest)


@formula
def _extent(c: Array, share: float, rest: float, least: float, root_binomials: Array) -> int:
    """The j from which all cⱼ₊ₗ √(C(j + l, j) shareʲ restˡ) are small, by bisection.

    Only every second c counts, back from the last. Past the binomial's peak, they fall with j.
    """
    low, high, root = int(min(share, 1.0) * len(c)) if share > 0 else 0, len(c), sqrt(share)
    while high - low > 1:
        j = (low + high) // 2
        first = (len(c) - 1 - j) % 2
        size, is_small = root**j * (sqrt(rest) if first else 1.0), True
        for n in range(first, len(c) - j, 2):
            if not abs(c[j + n]) * root_binomials[j, n] * size < least:
                is_small = False
                break
            size *= rest
        low, high = (low, j) if is_small else (j, high)
    return high


@formula
def _condition(
    c: Array, extents: Array, root_binomials: Array, h: Array, lanes: int, conditional: Array
) -> None:
    """A unit's coefficients at each node, for what u and v leave open of its field."""
    for part in range(2):
        for j in range(extents[part, _DEPTH]):
            # Two j and four l at a time, since memory is slower than arithmetic.
            if j % 4 > 1:
                continue
            out, later = conditional[part, j], conditional[part, j + 2]
            for m in range(lanes):
                out[m] = later[m] = 0.0
            for n in range((part + j) % 2, min(extents[part, _WIDTH], len(c) - j), _BLOCK):
                f0, f1, f2, f3 = _four_factors(c, root_binomials, j, n)
                g0, g1, g2, g3 = _four_factors(c, root_binomials, j + 2, n)
                h0, h1, h2, h3 = h[n], h[n + 2], h[n + 4], h[n + 6]
                for m in range(lanes):
                    x0, x1, x2, x3 = h0[m], h1[m], h2[m], h3[m]
                    out[m] = out[m] + f0 * x0 + f1 * x1 + f2 * x2 + f3 * x3
                    later[m] = later[m] + g0 * x0 + g1 * x1 + g2 * x2 + g3 * x3


@inline
def _four_factors(c: Array, root_binomials: Array, j: int, n: int) -> tuple[float, ...]:
    """cⱼ₊ₗ √C(j + l, j) for l = n and the next three of its parity."""
    ours, roots = c[j + n :], root_binomials[min(j, len(c) - 1), n:]
    return (
        ours[0] * roots[0] if len(ours) > 0 else 0.0,
        ours[2] * roots[2] if len(ours) > 2 else 0.0,
        ours[4] * roots[4] if len(ours) > 4 else 0.0,
        ours[6] * roots[6] if len(ours) > 6 else 0.0,
    )


@formula
def _find_hermite(loadings: Array, u: Array, v: Array, count: int, roots: Array, h: Array) -> None:
    """A field's first ρˡ hₗ(μ/ρ) at each node, two at a time."""
    on_u, on_v, known = loadings[0], loadings[1], _known(loadings)
    for m in range(len(u)):
        h[0, m], h[1, m] = 1.0, on_u * u[m] + on_v * v[m]
    for n in range(2, count + -count % _BLOCK, 2):
        mean, last_even, last_odd, even, odd = h[1], h[n - 2], h[n - 1], h[n], h[n + 1]
        rise, fall = roots[1, n - 1], roots[0, n - 2] * known
        next_rise, next_fall = roots[1, n], roots[0, n - 1] * known
        for m in range(len(u)):
            x, last = mean[m], last_odd[m]
            even[m] = now = rise * (x * last - fall * last_even[m])
            odd[m] = next_rise * (x * now - next_fall * last)


@formula
def _product(
    p: int,
    q: int,
    r: float,
    loadings: Array,
    extents: Array,
    conditional: Array,
    weights: tuple[Array, Array],
) -> float:
    """The weighted sum of ⟨gₚ g_q⟩, given u and v, over a batch of nodes."""
    left, total = r - loadings[p, 0] * loadings[q, 0] - loadings[p, 1] * loadings[q, 1], 0.0
    most = sqrt(abs((1 - _known(loadings[p])) * (1 - _known(loadings[q]))))  # that it can be
    for ours in range(2):
        for theirs in range(2):
            of_p, of_q, power, least = conditional[p, ours], conditional[q, theirs], 1.0, 1e-16
            for j in range(min(extents[p, ours, _DEPTH], extents[q, theirs, _DEPTH])):
                total += power * weighted_dot(weights[(ours + theirs) % 2], of_p[j], of_q[j])
                power, least = power * left, least * most
                if abs(power) <= least:
                    break
    return total


@inline
def _known(loadings: Array) -> float:
    """ρ², the share of a field's variance that lies in the plane."""
    return float(loadings[0] ** 2 + loadings[1] ** 2)
