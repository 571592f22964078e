"""Gauss's rules along one axis, and the Hermite polynomials at their nodes."""

import numpy as np
from numpy import sqrt
from scipy import special

from .checks import Array


def legendre(count: int) -> Array:
    """Gauss–Legendre nodes and weights from 0 to 1."""
    nodes, weights = special.roots_legendre(count)
    return np.array([nodes + 1, weights]) / 2


def normal_density(z: Array) -> Array:
    """Of a standard normal number."""
    return np.exp(-(z**2) / 2) / sqrt(2 * np.pi)


def half_normal(count: int, end: float) -> Array:
    """Nodes and weights for the positive half of a standard normal, so a kink at 0 does no harm."""
    z, weights = end * legendre(count)
    return np.array([z, weights * normal_density(z)])


def both_sides(count: int, end: float) -> tuple[Array, Array]:
    """`half_normal` and its mirror image."""
    return mirrored(half_normal(count, end))


def half_even(spacing: float, end: float) -> Array:
    """As `half_normal`, by the trapezoid rule. Once `mirrored`, it suits analytic functions."""
    z = np.arange(0, end, spacing)
    weights = np.where(z > 0, 1, 0.5) * normal_density(z)
    return np.array([z, weights / (2 * weights.sum())])


def mirrored(half: Array) -> tuple[Array, Array]:
    """The nodes and weights on both sides of zero, from those on one."""
    return np.append(half[0], -half[0]), np.tile(half[1], 2)


def weighted_hermite(z: Array, weights: Array, terms: int) -> Array:
    """The weights times each of the first orthonormal Hermite polynomials hₙ(z)."""
    h = [weights, weights * z]
    for n in range(1, terms - 1):
        h.append((z * h[n] - sqrt(n) * h[n - 1]) / sqrt(n + 1))
    return np.array(h)
