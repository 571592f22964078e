"""Up to which square norm each level of `rules` is accurate, and what to say beyond the last.

The series converge most slowly where two units are parallel. All averages are then over one field,
so a much finer rule can tell how far off they are.
"""

import functools

import numpy as np

from ..._checks import Array
from ..._compiled.tables import REACH
from . import rules, split
from .shape import Shape

# No round number is among them, so that no derivative is taken across a change of level.
_VARIANCES = 2.0 ** ((np.arange(-40, 67) + 0.37) / 4)
_FINE = 512  # nodes on each side of zero

# The relative errors allowed at each level. A curve's is some tens of times as large, as it falls
# through many decades. The first levels are strict, since the next one costs little.
_IN_PAIRS = np.array([1e-7, 1e-6, 3e-6, 1e-5])
_IN_SQUARES = np.array([1e-5, 5e-5, 5e-5, 5e-5])
_BESIDE_A_KINK = np.array([1e-6, 1e-6, 3e-6, 2e-5])


@functools.lru_cache(maxsize=32)
@np.errstate(all="ignore")  # A function that overflows fails each test.
def reaches(shape: Shape, beside_a_kink: bool, is_student: bool) -> Array:
    """The largest variance of a field at each level: for pairs, and in the η² term."""
    if shape.two_slopes:
        return np.full((2, len(rules.LEVELS)), np.inf)
    z, weights, basis = _fine_rule()

    def on(nodes: Array) -> Array:
        return shape.pieces(np.sqrt(_VARIANCES)[:, None] * nodes)

    g, slope = on(z)
    g -= (g @ weights)[:, None]
    # Where a unit is all but flat, its errors count against those of a unit of ordinary length.
    least = 1e-3 * np.sqrt(shape.pieces(z)[1] ** 2 @ weights)
    steepness = np.sqrt(slope**2 @ weights).clip(least)[:, None]
    slope, g = slope / steepness, g / steepness / np.sqrt(_VARIANCES)[:, None]

    def left_out(f: Array, h: Array) -> Array:
        """Of ⟨f h⟩, by Mehler's series of each length."""
        return np.abs(((f * h) @ weights)[:, None] - np.cumsum((f @ basis) * (h @ basis), axis=1))

    def missed(count: int, end: float, power: int) -> Array:
        """Of the mean of this power of the slope, by a rule."""
        nodes, shares = rules.half_normal(count, end)
        found = (on(np.append(nodes, -nodes))[1] / steepness) ** power @ np.tile(shares, 2)
        exact = slope**power @ weights
        return np.abs(found - exact) / exact.clip(1)

    fourth = (slope**4 @ weights).clip(1)[:, None]
    in_pairs = left_out(slope, slope)
    in_squares = np.maximum(in_pairs, left_out(slope**3, slope) / fourth)
    if beside_a_kink:
        with_jump = left_out(slope, np.sign(z))
        with_kink = left_out(slope**2 * g, np.abs(z)) if is_student else left_out(g, np.sign(z))
    found = np.empty((2, len(rules.LEVELS)))
    for at, level in enumerate(rules.LEVELS):
        pairs, squares = (
            slice(terms - 4, terms - 1) for terms in (level.terms, level.squared_terms)
        )
        fine = (
            in_pairs[:, pairs].max(axis=1) + missed(level.nodes, rules.Z_RANGE, 2) < _IN_PAIRS[at]
        )
        error = in_squares[:, squares].max(axis=1) + missed(level.radii, level.radius, 4)
        fine_squared = error < _IN_SQUARES[at]
        if beside_a_kink:
            fine &= with_jump[:, pairs].max(axis=1) < _BESIDE_A_KINK[at]
            fine_squared &= with_kink[:, squares].max(axis=1) < _BESIDE_A_KINK[at]
        for order, passed in enumerate((fine, fine_squared)):
            found[order, at] = np.append(0, _VARIANCES)[np.append(passed, False).argmin()]
    return found


@functools.cache
def _fine_rule() -> tuple[Array, Array, Array]:
    z, weights = rules.half_normal(_FINE, rules.Z_RANGE + 2)
    z, weights = np.append(z, -z), np.tile(weights, 2)
    return z, weights, rules.weighted_hermite(z, weights, rules.LEVELS[-1].terms).T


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
    if 1.5 * reach > (shape.pieces.extent / (rules.Z_RANGE + 2)) ** 2:
        return _past_the_table(shape, reach)
    return (
        f"{shape.name} is too steep for the theory's averages above a square norm of {reach:.3g}. "
        f"{remedy}, or use shorter vectors or a gentler activation"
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
