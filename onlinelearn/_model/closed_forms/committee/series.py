"""Gaussian averages for any activations, from their Hermite coefficients.

With the orthonormal Hermite polynomials hₙ, let g(σz) = Σ cₙ hₙ(z) for a standard normal z. Two
fields with the correlation r then have ⟨g(x₁) g(x₂)⟩ = Σ rⁿ cₙ c′ₙ, which is Mehler's formula. It
converges quickly if either unit is smooth, and two kinked units have closed forms.

A last, extra unit is always 1. In the η² term it carries the kinked units' values at zero.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import sqrt

from ...._base.checks import Array
from ...._base.compiled import formula, inline, is_stopped, outer_loop
from ...._base.compiled.matrices import aligned_zeros, dot
from ...._base.compiled.tables import look_up
from . import kinked, mixed, plane, relu, split
from .equations import CURVATURE, PAIR, SLOPES, SQUARED
from .levels import FIRST_ROW, IN_PLANE, NODES, SQUARED_TERMS, TERMS, Quadrature

_LIFT, _HARMLESS = 1e-14, 1e-11  # of the largest variance
_TO_ZERO = np.array([4.0, -6.0, 4.0, -1.0])  # a cubic through the values at 1, 2, 3 and 4


class Activations(NamedTuple):
    """Each has the student's activation first, and then the teacher's."""

    tables: tuple[Array, Array]
    knots: tuple[Array, Array]
    two_slopes: Array  # (2, 4) as in `TwoSlopes`, or zeros for a unit without a kink
    reaches: Array  # (2, 2, levels) as from `accuracy.reaches`
    extrapolation: float  # the share of a series' second half that is added to it
    quadrature: Quadrature


class Series(NamedTuple):
    """The activations, and working arrays for n units and the constant one.

    A call copies all of these fields. So a brief function is `inline`, or takes single arrays.
    """

    tables: tuple[Array, Array]
    knots: tuple[Array, Array]
    two_slopes: Array
    reaches: Array
    extrapolation: float
    quadrature: Quadrature
    a: Array  # (n + 1,) signed output weights
    sigma: Array  # (n + 1,)
    r: Array  # (n + 1, n + 1) correlations
    slopes: Array  # (n + 1, 2) α and β of a kinked unit
    samples: Array  # (2, nodes) the even and the odd part of g′
    of_g: Array  # (n + 1, terms) Hermite coefficients
    of_slope: Array  # (n + 1, terms)
    averages: Array  # (4, n, n), with the layers of `equations`
    loadings: Array  # (n + 1, 2) of each field on the plane's u and v
    nodes: Array  # (4, nodes) u, v, and the weights for an even and for an odd function
    conditional: Array  # (n + 1, 2, terms, lanes) of each unit's even and odd part
    scaled_h: Array  # (terms, lanes) ρˡ hₗ(μ/ρ)
    alone: Array  # (n + 1,) what `plane` found for each student with itself
    vectors: Array  # for `relu`
    cuts: Array  # for `split`
    is_kinked: Array  # (n + 1,)
    lengths: Array  # (n + 1,) how many coefficients of each unit matter
    extents: Array  # (n + 1, 2, 2) and how many j and l, for its even and its odd part
    mixed: mixed.Mixed


def new_series(activations: Activations, n: int) -> Series:
    most, m = activations.quadrature.sizes[-1], n + 1
    terms, inner, nodes = most[TERMS], most[SQUARED_TERMS], most[IN_PLANE]
    shapes = [m, m, (m, m), (m, 2), (2, most[NODES]), (m, terms), (m, terms), (4, n, n), (m, 2)]
    shapes += plane.scratch_shapes(m, inner, nodes)
    shapes += [relu.scratch_shape(n, m), split.cuts_shape(max(map(len, activations.knots)))]
    arrays = [*map(aligned_zeros, shapes), *np.zeros((2, m), np.int64)]
    arrays.append(np.zeros((m, 2, 2), np.int64))
    made = Series._make([*activations, *arrays, mixed.new_mixed(inner)])
    made.r[n, n] = made.of_g[n, 0] = made.lengths[n] = 1
    return made


@outer_loop
def find_averages(method: Any, work: Any) -> None:
    """The averages that the mean step needs. They are NaN where no level is accurate.

    ``method`` gives the η² term. It is `plane`, or `kinked` if either activation has a kink.
    """
    step, series, K = work.step, work.series, len(work.step.D)
    level = _level(step.C, K, 0, series)
    squared_level = 0 if step.first_order else _level(step.C, K, 1, series)
    is_accurate = max(level, squared_level) < len(series.quadrature.sizes)
    lift, multiples = _begin(step.C, 0.0 if is_accurate else math.nan, series)
    for at in range(multiples if is_accurate else 0):
        share = _TO_ZERO[at] if multiples > 1 else 1.0
        add_pairs(step.C, K, (at + 1) * lift, max(level, squared_level), share, series)
        if not step.first_order:
            _add_squared_errors(method, step, squared_level, share, series)


@outer_loop
def error(method: Any, work: Any) -> float:
    """ε_g = ½ Σₚ_q aₚ a_q ⟨g(xₚ) g(x_q)⟩, which also leaves those averages in their layer."""
    step, series, total = work.step, work.series, 0.0
    C, a, K, found = step.C, step.a, len(step.D), series.averages[PAIR]
    level, (lift, multiples) = _level(C, K, 0, series), _begin(C, 0.0, series)
    if level < len(series.quadrature.sizes):
        for at in range(multiples):
            add_pairs(C, K, (at + 1) * lift, level, _TO_ZERO[at] if multiples > 1 else 1.0, series)
    else:
        _standardise(C, 0.0, series)
        split.pair_averages(K, series, found)
    for p in range(len(a)):
        for q in range(len(a)):
            total += a[p] * a[q] * found[p, q] / 2
    return total


@formula
def _level(C: Array, K: int, order: int, series: Series) -> int:
    """The first level that reaches every unit's variance, or else the number of levels."""
    level, levels = 0, len(series.quadrature.sizes)
    for p in range(len(C)):
        while level < levels and not C[p, p] <= series.reaches[int(p >= K), order, level]:
            level += 1
    return level


@formula
def _begin(C: Array, blank: float, series: Series) -> tuple[float, int]:
    """Set the averages to ``blank``. Returns t, and at how many of C + tI, C + 2tI, … to take them.

    Derivatives ask for overlaps just outside those that vectors have. There, series are
    extrapolated from inside.
    """
    scale = 1e-3
    for p in range(len(C)):
        scale = max(scale, C[p, p])
        for q in range(len(C)):
            for layer in range(4):
                series.averages[layer, p, q] = blank
    if series.two_slopes[0, 2] and series.two_slopes[1, 2]:
        return 0.0, 1
    lift = _LIFT * scale
    while lift < 1e3 * scale and not _is_positive(C, lift, series.r):
        lift *= 2
    return lift, 1 if lift <= _HARMLESS * scale else len(_TO_ZERO)


@formula
def _is_positive(C: Array, lift: float, L: Array) -> bool:
    """Whether C + lift I has a Cholesky factor."""
    for p in range(len(C)):
        for q in range(p + 1):
            rest = C[p, q] + (lift if p == q else 0.0) - dot(L[q, :q], L[p])
            if p == q and not rest > 0:
                return False
            L[p, q] = sqrt(rest) if p == q else rest / L[q, q]
    return True


@formula
def _standardise(C: Array, lift: float, series: Series) -> None:
    """The deviations and the correlations, at C + lift I."""
    sigma, r = series.sigma, series.r
    for p in range(len(C)):
        sigma[p], r[p, p] = sqrt(max(C[p, p] + lift, 0.0)), 1.0
        for q in range(p):
            both = C[p, p] + lift if C[p, p] == C[q, q] else sigma[p] * sigma[q]
            r[p, q] = r[q, p] = 0.0 if both <= 0 else C[p, q] / both


@inline
def expand(p: int, role: int, variance: float, level: int, series: Series) -> None:
    """Unit p's coefficients. Those of g follow from those of g′."""
    sizes, sigma, slope = series.quadrature.sizes[level], series.sigma[p], series.of_slope[p]
    terms, (_, mean, half_jump, at_zero) = sizes[TERMS], series.two_slopes[role]
    series.is_kinked[p] = half_jump != 0
    if series.is_kinked[p]:
        series.slopes[p, 0] = mean if variance > 0 else at_zero
        series.slopes[p, 1] = half_jump if variance > 0 else 0.0
        kinked.expand(p, terms, series)
    else:
        z, basis, samples = (
            series.quadrature.z[level],
            series.quadrature.basis[sizes[FIRST_ROW] :],
            series.samples,
        )
        mean = 0.0
        for node in range(sizes[NODES]):
            right, right_slope = look_up(series.tables[role], sigma * z[node])
            left, left_slope = look_up(series.tables[role], -sigma * z[node])
            samples[0, node], samples[1, node] = right_slope + left_slope, right_slope - left_slope
            mean += basis[0, node] * (right + left)
        series.of_g[p, 0] = mean
        for n in range(terms):
            slope[n] = dot(samples[n % 2, : sizes[NODES]], basis[n])
    series.lengths[p], least = 2, plane.NEGLIGIBLE * sqrt(dot(slope[:terms], slope))
    for n in range(terms - 1):
        series.of_g[p, n + 1] = sigma * slope[n] * series.quadrature.roots[1, n]
        if not abs(slope[n]) <= least:
            series.lengths[p] = n + 2


@formula
def add_pairs(C: Array, K: int, lift: float, level: int, share: float, series: Series) -> None:
    """The three averages over two fields, at C + lift I."""
    c, slope, found = series.of_g, series.of_slope, series.averages
    roots = series.quadrature.roots[0, : series.quadrature.sizes[level, TERMS]]
    _standardise(C, lift, series)
    for p in range(len(C)):
        expand(p, int(p >= K), C[p, p], level, series)
    for p in range(len(C)):
        for q in range(len(C)):
            if series.is_kinked[p] and series.is_kinked[q]:
                pair, slopes, curvature = kinked.pair_averages(p, q, series)
            else:
                pair, slopes, curvature = _mehler(
                    p, q, series.r[p, q], c, slope, roots, series.extrapolation
                )
            ours, theirs = series.two_slopes[int(p >= K), 0], series.two_slopes[int(q >= K), 0]
            found[PAIR, p, q] += share * (
                pair + (ours * c[q, 0] + theirs * c[p, 0]) + ours * theirs
            )
            found[SLOPES, p, q] += share * slopes
            if series.sigma[p] > 0:
                found[CURVATURE, p, q] += (
                    share * (curvature + theirs * slope[p, 1]) / series.sigma[p]
                )


@formula
def _mehler(
    p: int, q: int, r: float, c: Array, slope: Array, roots: Array, extrapolation: float
) -> tuple[float, float, float]:
    """⟨gₚ g_q⟩, ⟨g′ₚ g′_q⟩ and σₚ ⟨g″ₚ g_q⟩, from as many terms as there are ``roots`` √(n + 1)."""
    pair, slopes, curvature, power, terms = 0.0, 0.0, 0.0, 1.0, len(roots)
    for n in range(terms):
        pair += power * (c[p, n] * c[q, n])
        slopes += power * (slope[p, n] * slope[q, n])
        if n + 1 < terms:
            curvature += power * roots[n] * slope[p, n + 1] * c[q, n]
        power *= r * (1 + extrapolation) if n == (terms - 1) // 2 else r
        if abs(power) < 1e-20:
            break
    return pair, slopes, curvature


@outer_loop
def _add_squared_errors(method: Any, step: Any, level: int, share: float, series: Series) -> None:
    """⟨g′(xᵢ) g′(xₖ) Δ²⟩ without the noise, from the coefficients that `add_pairs` left."""
    K, n = step.G.shape
    series.a[n], terms = 0.0, series.quadrature.sizes[level, SQUARED_TERMS]
    for p in range(n):
        series.a[p] = step.a[p]
        series.a[n] += step.a[p] * series.two_slopes[int(p >= K), 0]
    shares = share * (1 + series.extrapolation), -share * series.extrapolation
    for half in range(2):
        for i in range(K - 1, -1, -1):  # in the order that `plane` asks for
            for k in range(i, K):
                if shares[half] and not is_stopped(step.stop):
                    kept = terms // 2 + 1 if half else terms
                    total = method.squared_error(i, k, level, kept, series)
                    series.averages[SQUARED, i, k] += shares[half] * total
