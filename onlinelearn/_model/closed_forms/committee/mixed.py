"""Averages of up to three kinked factors times two Hermite series, with no quadrature.

A kinked factor is xᴾ (α + β sgn x) / P!. Its derivative is the same with P − 1, and after P = 0
comes 2β δ(x). For a product F of them, and standard fields y₁ and y₂, the averages
⟨F hₘ(y₁) hₙ(y₂)⟩ √(m! n!) are the derivatives at zero of

    L(t, u) = exp(t u ⟨y₁ y₂⟩) ⟨F(x + t ⟨x y₁⟩ + u ⟨x y₂⟩)⟩

(t ∂ₜ + u ∂ᵤ) L is a quadratic form times L, from the δ's, plus linear forms times the L's with one
factor differentiated. That gives the terms of each degree from those of the last two, stably.
The L's are numbered by the digits P + 1, where the digit 0 stands for δ.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import sqrt

from ...._base.checks import Array
from ...._base.compiled import formula, inline

_FUNCTIONS = 12  # the most L's: for two steps and one ramp
_FIRST, _SECOND = 3, 4  # the rows of y₁ and y₂, after those of the kinked fields


class Mixed(NamedTuple):
    factors: Array  # (3, 3) each one's unit, P, and what its digit counts for in a number
    links: Array  # (L's, 4) the L with each factor differentiated; and how many derivatives it has
    slopes: Array  # (3, 2) α and β
    vectors: Array  # (8, 5, 3) the fields in the span of the kinked ones, given each set of δ's
    forms: Array  # (L's, 5, 3) linear for each factor; quadratic; and L(0, 0)
    terms: Array  # (3, L's, 2 + length) of the last three degrees d, times √d!, by the power of t
    line: Array  # (3, L's) the same at t = 0


_QUADRATIC, _AT_ZERO, _DERIVATIVES = 3, 4, 3
_ROUND_OFF = 1e-16


def new_mixed(length: int) -> Mixed:
    shapes = [(3, 2), (8, 5, 3), (_FUNCTIONS, 5, 3), (3, _FUNCTIONS, 2 + length), (3, _FUNCTIONS)]
    integers = (np.zeros(shape, np.int64) for shape in [(3, 3), (_FUNCTIONS, 4)])
    return Mixed._make([*integers, *(np.zeros(shape) for shape in shapes)])


@formula
def average(
    kinked: tuple[int, int, int],
    powers: tuple[int, int, int],
    smooth: tuple[int, int],
    coefficients: tuple[Array, Array],
    series: Any,
) -> float:
    """⟨Π xᴾ g′(x)⟩ over the ``kinked`` units, times a series in each of the ``smooth`` ones.

    Fields are in units of their σ. A unit of −1 stands for no factor.
    """
    work, count, functions, scale = series.mixed, 0, 1, 1.0
    factors, slopes = work.factors, work.slopes
    for given in range(3):
        unit, at = kinked[given], 0
        if unit < 0:
            continue
        while at < count and factors[at, 0] != unit:  # A unit that comes twice is one factor.
            at += 1
        if at == count:
            factors[at, 0], factors[at, 1], slopes[at, 0], slopes[at, 1] = unit, 0, 1.0, 0.0
            count += 1
        alpha, beta, mean, jump = (
            slopes[at, 0],
            slopes[at, 1],
            series.slopes[unit, 0],
            series.slopes[unit, 1],
        )
        slopes[at, 0], slopes[at, 1] = alpha * mean + beta * jump, alpha * jump + beta * mean
        factors[at, 1] += powers[given]
    for at in range(count):
        factors[at, 2], functions = functions, functions * (factors[at, 1] + 2)
        scale *= max(factors[at, 1], 1)
    _find_vectors(count, smooth, series.r, work)
    for number in range(functions):
        _find_forms(number, count, series.r[smooth[0], smooth[1]], work)
    if len(coefficients[0]) == 1:
        return float(scale * coefficients[0][0] * _sum_one_series(functions, coefficients[1], work))
    return scale * _sum_terms(functions, coefficients, series.quadrature.root_binomials, work)


@formula
def _find_vectors(count: int, smooth: tuple[int, int], r: Array, work: Mixed) -> None:
    """Vectors, unlike covariances, keep their digits where fields are nearly parallel."""
    V = work.vectors
    for row in range(5):
        unit = smooth[row - _FIRST] if row >= _FIRST else work.factors[min(row, count - 1), 0]
        left = 1.0
        for j in range(3):
            part = 0.0
            if j == row:
                part = sqrt(max(left, 1e-16))
            elif j < min(row, count):
                part = r[unit, work.factors[j, 0]]
                for earlier in range(j):
                    part -= V[0, row, earlier] * V[0, j, earlier]
                part = max(-sqrt(left), min(sqrt(left), part / V[0, j, j]))
            V[0, row, j], left = part, max(left - part * part, 0.0)
    for at in range(count):
        for fewer in range(1 << at):
            old, new = V[fewer], V[fewer + (1 << at)]
            for row in range(5):
                along = _dot(old, row, at) / (_dot(old, at, at) + 1e-300)
                for j in range(3):
                    new[row, j] = old[row, j] - along * old[at, j]


@formula
def _find_forms(number: int, count: int, r: float, work: Mixed) -> None:
    """One L's forms and its value at zero, all without the density at which its δ's are met."""
    factors, slopes, forms = work.factors, work.slopes, work.forms[number]
    deltas, ramp, links = 0, -1, work.links[number]
    for at in range(3):
        links[at], links[_DERIVATIVES], forms[at, 0], forms[at, 1] = 0, 0, 0.0, 0.0
    for at in range(count):
        digit = _digit(number, at, factors)
        links[at] = number - factors[at, 2] if digit else 0
        links[_DERIVATIVES] += factors[at, 1] + 1 - digit
        deltas, ramp = deltas + (int(digit == 0) << at), at if digit > 1 else ramp
    whole, V = work.vectors[0], work.vectors[deltas]
    forms[_QUADRATIC, 0] = _dot(V, _FIRST, _FIRST) - _dot(whole, _FIRST, _FIRST)
    forms[_QUADRATIC, 1] = 2 * (r + _dot(V, _FIRST, _SECOND) - _dot(whole, _FIRST, _SECOND))
    forms[_QUADRATIC, 2] = _dot(V, _SECOND, _SECOND) - _dot(whole, _SECOND, _SECOND)
    # Stein's lemma takes one power of x from a ramp. If there is none, signs are averaged in pairs.
    lower = number - factors[ramp, 2]
    by_stein, of_steps = 0.0, 1.0
    for at in range(count):
        digit = _digit(number, at, factors)
        density = slopes[at, 1] * sqrt(2 / math.pi / (_dot(V, at, at) + 1e-300))
        gain = density if digit == 1 else float(min(digit, 1))
        forms[at, 0], forms[at, 1] = gain * _dot(V, at, _FIRST), gain * _dot(V, at, _SECOND)
        if digit and ramp >= 0:
            gain = density if _digit(lower, at, factors) == 1 else 1.0
            by_stein += gain * _dot(V, at, ramp) * work.forms[lower - factors[at, 2], _AT_ZERO, 0]
        of_steps *= slopes[at, 0] if digit else 1.0
    for b in range(count if ramp < 0 else 0):
        for a in range(b):
            if not deltas & (1 << a | 1 << b):
                other = slopes[3 - a - b, 0] if count == 3 and not deltas else 1.0
                of_steps += other * slopes[a, 1] * slopes[b, 1] * _mean_of_signs(V, a, b)
    forms[_AT_ZERO, 0] = of_steps if ramp < 0 else by_stein / (_digit(number, ramp, factors) - 1)


@formula
def _sum_terms(
    functions: int,
    coefficients: tuple[Array, Array],
    root_binomials: Array,
    work: Mixed,
) -> float:
    (first, second), terms, forms, links = coefficients, work.terms, work.forms, work.links
    for number in range(functions):
        for m in range(2 + len(first)):
            terms[0, number, m] = terms[1, number, m] = terms[2, number, m] = 0.0
        terms[0, number, 2] = forms[number, _AT_ZERO, 0]
    total = first[0] * second[0] * forms[functions - 1, _AT_ZERO, 0]
    # A term's sources share the parity of its degree plus its derivatives. So if each series is odd
    # or even, half of all terms do not matter.
    (even, odd), (other_even, other_odd) = _sizes(first), _sizes(second)
    sizes = even * other_even + odd * other_odd, even * other_odd + odd * other_even
    least = _ROUND_OFF * max(sizes)
    matters = not sizes[0] < 100 * least, not sizes[1] < 100 * least
    for d in range(1, len(first) + len(second) - 1):
        low, end = max(0, d + 1 - len(second)), min(d + 1, len(first))
        new, last, older = terms[d % 3], terms[(d + 2) % 3], terms[(d + 1) % 3]
        by_one, by_two = 1 / sqrt(d), sqrt(1 - 1 / d)
        for number in range(functions):
            if not matters[(d + links[number, _DERIVATIVES]) % 2]:
                continue
            f, own, out = forms[number], older[number, low:], new[number, low + 2 :]
            x, y = last[links[number, 0], low + 1 :], last[links[number, 1], low + 1 :]
            z = last[links[number, 2], low + 1 :]
            xt, xu, yt, yu, zt, zu = f[0, 0], f[0, 1], f[1, 0], f[1, 1], f[2, 0], f[2, 1]
            tt, tu, uu = f[_QUADRATIC, 0], f[_QUADRATIC, 1], f[_QUADRATIC, 2]
            for m in range(end - low):
                linear = xt * x[m] + xu * x[m + 1] + yt * y[m] + yu * y[m + 1]
                linear += zt * z[m] + zu * z[m + 1]
                out[m] = by_one * linear + by_two * (
                    tt * own[m] + tu * own[m + 1] + uu * own[m + 2]
                )
        for m in range(low, end if matters[d % 2] else 0):
            weight = first[m] * second[d - m]
            if not abs(weight) < least:
                total += weight * new[functions - 1, m + 2] / root_binomials[m, d - m]
    return total


@formula
def _sum_one_series(functions: int, series: Array, work: Mixed) -> float:
    """`_sum_terms` at t = 0, where each degree has one term and its loops would only cost time."""
    forms, links, new, last, older = (
        work.forms,
        work.links,
        work.line[0],
        work.line[1],
        work.line[2],
    )
    for number in range(functions):
        new[number], last[number] = forms[number, _AT_ZERO, 0], 0.0
    total = series[0] * new[functions - 1]
    for d in range(1, len(series)):
        new, last, older = older, new, last
        by_one, by_two = 1 / sqrt(d), sqrt(1 - 1 / d)
        for number in range(functions):
            linear = 0.0
            for at in range(3):
                linear += forms[number, at, 1] * last[np.uint64(links[number, at])]
            new[number] = by_one * linear + by_two * forms[number, _QUADRATIC, 2] * older[number]
        total += series[d] * new[functions - 1]
    return float(total)


@inline
def _sizes(coefficients: Array) -> tuple[float, float]:
    """Of a series' even part and its odd part."""
    even = odd = 0.0
    for n in range(len(coefficients)):
        even, odd = (
            (even, odd + abs(coefficients[n])) if n % 2 else (even + abs(coefficients[n]), odd)
        )
    return even, odd


@inline
def _digit(number: int, at: int, factors: Array) -> int:
    return int(number // factors[at, 2] % (factors[at, 1] + 2))


@inline
def _dot(V: Array, a: int, b: int) -> float:
    return float(V[a, 0] * V[b, 0] + V[a, 1] * V[b, 1] + V[a, 2] * V[b, 2])


@inline
def _mean_of_signs(V: Array, a: int, b: int) -> float:
    """⟨sgn xₐ sgn x_b⟩ = 1 − 2θ/π."""
    area = 0.0
    for j in range(3):
        area += (V[a, j] * V[b, (j + 1) % 3] - V[a, (j + 1) % 3] * V[b, j]) ** 2
    return 2 / math.pi * math.atan2(_dot(V, a, b), sqrt(area))
