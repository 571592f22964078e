"""Up to which square norm each of the `levels` is accurate, and what to say beyond the last.

The series converge most slowly where two units are parallel. All averages are then over one field,
so a much finer rule can tell how far off they are.
"""

import functools
from collections.abc import Callable

import numpy as np
from scipy import special

from ...._base.checks import Array
from ...._base.compiled.tables import REACH
from ...._base.quadrature import both_sides, mirrored, weighted_hermite
from ...networks.shape import Shape, TwoSlopes
from . import levels, split

# No round number is among them, so that no derivative is taken across a change of level.
_VARIANCES = 2.0 ** ((np.arange(-40, 67) + 0.37) / 4)
_FINE = 512  # nodes on each side of zero

_BESIDE_A_KINK = 2e-4  # of the error that is left between the two units

# Where g″ jumps, a series of T terms misses a constant times T^(−3/2). Richardson's extrapolation
# removes that, by adding this share of the second half of the series.
EXTRAPOLATION = 1 / (2**1.5 - 1)
_OVERSHOOT = 0.05  # of what it adds, for units that are not quite parallel


@functools.lru_cache(maxsize=32)
@np.errstate(all="ignore")  # A function that overflows fails each test.
def reaches(
    family: tuple[levels.Split | levels.Even, ...],
    shape: Shape,
    extrapolation: float,
    other: TwoSlopes | None,
    is_student: bool,
) -> Array:
    """The largest variance of a field at each level: for pairs, and in the η² term.

    ``other`` is the other network's unit, if that has a kink.
    """
    if shape.two_slopes:
        return np.full((2, len(family)), np.inf)
    (z, weights, basis), sigmas = _fine_rule(), np.sqrt(_VARIANCES)[:, None]
    g, slope = shape.pieces(sigmas * z)
    # Where a unit is all but flat, its errors count against those of a unit of ordinary length.
    least = 1e-3 * np.sqrt(shape.pieces(z)[1] ** 2 @ weights)
    steepness = np.sqrt(slope**2 @ weights).clip(least)[:, None]
    g, slope = (g - (g @ weights)[:, None]) / (steepness * sigmas), slope / steepness
    of_slope, second, fourth = slope @ basis, slope**2 @ weights, slope**4 @ weights

    def error(after: Callable[[int], Array], terms: int) -> Array:
        """Given the signed error after any number of terms."""
        whole = after(terms)
        added = extrapolation * (whole - after((terms + 1) // 2))
        return np.abs(whole + added) + _OVERSHOOT * np.abs(added)

    def of_mehler(f: Array, h: Array) -> Callable[[int], Array]:
        products, exact = (f @ basis) * (h @ basis), (f * h) @ weights
        return lambda terms: products[:, :terms].sum(axis=1) - exact

    def slope_at(nodes: Array) -> Array:
        return shape.pieces(sigmas * nodes)[1] / steepness

    def of_squares(level: levels.Split | levels.Even) -> Callable[[int], Array]:
        """Near the solution, Δ² is a small number times the square of the series for g′."""
        nodes, shares = mirrored(level.ray())
        h = weighted_hermite(nodes, np.ones(len(nodes)), level.squared_terms)
        scale, sampled = fourth.clip(1), slope_at(nodes)
        return lambda n: ((sampled * (of_slope[:, :n] @ h[:n])) ** 2 @ shares - fourth) / scale

    def beyond(radius: float) -> Array:
        """The share of ⟨g′² g²⟩ that a disc leaves out. Far from the solution, Δ² grows as g²."""
        outside = special.erfc(np.sqrt((radius**2 - z**2).clip(0) / 2))
        return (slope * g) ** 2 @ (weights * outside) / ((slope * g) ** 2 @ weights).clip(1)

    in_pairs, found = of_mehler(slope, slope), np.empty((2, len(family)))
    if other:
        jump = other.half_jump / np.hypot(other.mean, other.half_jump)
        allowed = _BESIDE_A_KINK * _misfit(g, other).clip(1e-4, 0.1) / abs(jump)
        with_jump = of_mehler(slope, np.sign(z))
        with_kink = of_mehler(slope**2 * g, np.abs(z)) if is_student else of_mehler(g, np.sign(z))
    for at, level in enumerate(family):
        (nodes, shares), inner = mirrored(level.for_terms()), level.squared_terms - 1
        pairs = error(in_pairs, level.terms) + np.abs(slope_at(nodes) ** 2 @ shares - second)
        squares = np.maximum(error(of_squares(level), inner), error(in_pairs, level.depth - 1))
        if isinstance(level, levels.Even):
            squares += beyond(level.radius)
        passed = np.array([pairs < level.in_pairs, squares < level.in_squares])
        if other:
            passed &= (
                np.array([error(with_jump, level.terms), error(with_kink, inner + 1)]) < allowed
            )
        found[:, at] = np.append(0, _VARIANCES)[np.cumprod(passed, axis=1).sum(axis=1)]
    return np.minimum.accumulate(found[:, ::-1], axis=1)[:, ::-1]  # A later level serves too.


def _misfit(g: Array, other: TwoSlopes) -> Array:
    """The variance of each row of g that no multiple of the other unit, or its mirror, explains."""
    z, weights, _ = _fine_rule()
    linear, even = other.mean * z, other.half_jump * (np.abs(z) - np.abs(z) @ weights)
    explained = (np.abs((g * linear) @ weights) + np.abs((g * even) @ weights)) ** 2
    return g**2 @ weights - explained / ((linear + even) ** 2 @ weights)


@functools.cache
def _fine_rule() -> tuple[Array, Array, Array]:
    z, weights = both_sides(_FINE, levels.Z_RANGE + 2)
    return z, weights, weighted_hermite(z, weights, levels.SPLIT[-1].terms).T


def why_no_theory(shape: Shape, reach: float, variance: float) -> str | None:
    """Why the theory cannot average over a field of this variance, given the series' reach."""
    remedy = "Train this model with simulate"
    if shape.kink is not None and not shape.two_slopes:
        return (
            f"The slope of {shape.name} jumps at x = {shape.kink:g}. The theory has accurate "
            "averages at a kink only for a function that is straight on each side of zero, such as "
            f"ReLU. {remedy}, or round the kink off"
        )
    if variance <= reach:
        return None
    if 1.5 * reach > (shape.pieces.extent / (levels.Z_RANGE + 2)) ** 2:
        return _past_the_table(shape, reach)
    extent = shape.pieces.extent
    also = f", and overflows beyond |x| = {extent:.3g}" * (extent < REACH / 20)
    return (
        f"{shape.name} is too steep for the theory's averages above a square norm of {reach:.3g}"
        f"{also}. {remedy}, or use shorter vectors or a gentler activation"
    )


def why_no_error(shape: Shape, reach: float, variance: float) -> str | None:
    """Why not even ε_g can be had for a field of this variance."""
    reach = max(reach, (min(-shape.knots[0], shape.knots[-1]) / split.RANGE) ** 2)
    return None if variance <= reach else _past_the_table(shape, reach)


def _past_the_table(shape: Shape, reach: float) -> str | None:
    if reach > (REACH / 20) ** 2:  # A run that comes so far has diverged, whatever its units.
        return None
    extent = min(-shape.knots[0], shape.knots[-1])
    return (
        f"{shape.name} overflows, or varies too fast to be held, beyond |x| = {extent:.3g}, which "
        f"fields reach above a square norm of {reach:.3g}. Use shorter vectors, or write the "
        "function so that it stays finite, as np.logaddexp(0, x) for log(1 + exp(x))"
    )
