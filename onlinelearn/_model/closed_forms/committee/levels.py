"""The quadrature rules and lengths of series with which `series` averages an activation.

A unit is steeper in its standardised field the longer its vector is. So there are several levels,
each with about twice the terms of the last, and `accuracy` finds how far each one reaches. Evenly
spaced nodes converge fastest on an analytic function. Any other needs rules that are split at zero.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy import sqrt
from scipy import special

from ...._base.checks import Array
from ...._base.quadrature import half_even, half_normal, legendre, mirrored, weighted_hermite

Z_RANGE = 12.0  # of a standard normal field, for its Hermite coefficients


class Split(NamedTuple):
    """A level whose Gauss–Legendre rules end where a field is zero."""

    terms: int  # of the series in the averages over two fields
    squared_terms: int  # of the series in the η² term
    in_pairs: float  # the relative errors that are allowed in those two
    in_squares: float
    depth: int  # the terms of Mehler's formula at a node of the η² term
    nodes: int  # for the coefficients, on each side of zero
    radii: int  # for the η² term, along a ray
    angles: int  # its rays in each of four wedges
    radius: float

    def for_terms(self) -> Array:
        return half_normal(self.nodes, Z_RANGE)

    def ray(self) -> Array:
        return half_normal(self.radii, self.radius)

    def plane(self) -> Array:
        """Nothing, since the wedges move with the fields."""
        return np.zeros((3, 0))


class Even(NamedTuple):
    """A level with evenly spaced nodes. Its first fields are those of `Split`."""

    terms: int
    squared_terms: int
    in_pairs: float
    in_squares: float
    depth: int
    spacing: float
    radius: float
    angles: int = 0

    def for_terms(self) -> Array:
        return half_even(0.6 * self.spacing, Z_RANGE)

    def ray(self) -> Array:
        return half_even(self.spacing, self.radius)

    def plane(self) -> Array:
        """Half a disc of the triangular lattice, whose rows lie at the nodes of the `ray`."""
        rows, step = [], self.spacing * 2 / sqrt(3)
        for at, (u, weight) in enumerate(self.ray().T):
            last = int(sqrt(self.radius**2 - u**2) / step) + at % 2 / 2
            v = step * np.arange(-last, last + 1)
            shares = np.exp(-(v**2) / 2)
            rows.append([np.full(len(v), u), v, weight * shares / shares.sum()])
        return np.hstack(rows)


class Exact(NamedTuple):
    """A level whose Gauss–Hermite rules are exact for polynomials."""

    terms: int
    squared_terms: int
    depth: int
    degree: int
    angles: int = 0

    def for_terms(self) -> Array:
        return _half_hermite(self.degree // 2 + 1)

    def ray(self) -> Array:
        return _half_hermite(self.degree)

    def plane(self) -> Array:
        (u, of_u), (v, of_v) = self.ray(), mirrored(self.ray())
        return np.array([*np.meshgrid(u, v), np.outer(of_v, of_u)]).reshape(3, -1)


# A curve's error is some ten times that of a level, once it has fallen through many decades. The
# first levels are stricter, since the next one costs little.
SPLIT = (
    Split(128, 61, 3e-6, 3e-5, 61, 128, 30, 18, 7.5),
    Split(248, 121, 3e-6, 5e-5, 121, 184, 42, 26, 8.0),
    Split(488, 241, 3e-6, 5e-5, 241, 260, 64, 38, 9.0),
    Split(968, 481, 1e-5, 5e-5, 481, 368, 96, 54, 10.0),
)
EVEN = (
    Even(32, 24, 1e-7, 1e-6, 16, 0.56, 6.2),
    Even(64, 60, 1e-7, 3e-5, 36, 0.36, 5.6),
    Even(128, 120, 3e-6, 5e-5, 72, 0.22, 6.0),
    Even(248, 240, 3e-6, 5e-5, 144, 0.15, 6.2),
    Even(488, 480, 3e-6, 5e-5, 288, 0.11, 6.5),
    Even(968, 480, 1e-5, 5e-5, 480, 0.085, 7.0),
)
TERMS, SQUARED_TERMS, DEPTH, ANGLES, NODES, RADII, IN_PLANE, FIRST_ROW = range(8)


class Quadrature(NamedTuple):
    """The first axis is the level, and rows are filled up with zeros.

    Each rule has half of its nodes here. The others are their mirror images in the origin.
    """

    sizes: Array  # (levels, 8), with the columns named above
    z: Array  # (levels, nodes)
    basis: Array  # (all terms, nodes) their weights times hₙ(z), from each level's FIRST_ROW
    rays: Array  # (levels, 2, radii) nodes and weights for a standard normal number
    planes: Array  # (levels, 3, nodes) u, v and weights for two, at a level without wedges
    wedges: Array  # (levels, 2, angles) nodes and weights from 0 to 1
    roots: Array  # (2, terms + 8) √(n + 1), and its reciprocal
    root_binomials: Array  # [j, l] = √C(j + l, j)


def exact(degree: int) -> tuple[Exact]:
    """The one level that polynomials of this degree need."""
    return (Exact(degree + 2, degree + 1, degree + 1, degree),)


@functools.lru_cache(maxsize=8)
def quadrature(levels: tuple[Split | Even | Exact, ...]) -> Quadrature:
    for_terms, rays = [one.for_terms() for one in levels], [one.ray() for one in levels]
    planes, wedges = [one.plane() for one in levels], [legendre(one.angles or 1) for one in levels]
    sizes = np.array([(one.terms, one.squared_terms, one.depth, one.angles) for one in levels])
    terms = sizes[:, TERMS]
    counts = [[rule.shape[1] for rule in rules] for rules in (for_terms, rays, planes)]
    sizes = np.column_stack([sizes, *counts, terms.cumsum() - terms])
    sizes[:, IN_PLANE] += 2 * sizes[:, ANGLES] * sizes[:, RADII]
    basis = [weighted_hermite(z, w, count) for (z, w), count in zip(for_terms, terms, strict=True)]
    j, roots = np.arange(1, levels[-1].squared_terms), sqrt(np.arange(terms[-1] + 8) + 1)
    binomials = np.cumprod(np.c_[np.ones(len(j) + 1), 1 + np.append(0, j)[:, None] / j], axis=1)
    z, *rules = (np.array(_padded(one)) for one in (for_terms, rays, planes, wedges))
    tables = np.array([roots, 1 / roots]), sqrt(binomials)
    return Quadrature._make([sizes, z[:, 0].copy(), np.vstack(_padded(basis)), *rules, *tables])


def _half_hermite(count: int) -> Array:
    z, weights = special.roots_hermitenorm(2 * count)
    return np.array([z, weights / weights.sum()])[:, count:]


def _padded(matrices: list[Array]) -> list[Array]:
    width = max(one.shape[1] for one in matrices)
    return [np.pad(one, [(0, 0), (0, width - one.shape[1])]) for one in matrices]
