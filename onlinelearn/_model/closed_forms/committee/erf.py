"""Gaussian averages for g(x) = erf(x/√2): Saad and Solla's Eqs. 3, 5 and 6."""

import math

from numpy import sqrt

from ...._base.checks import Array
from ...._base.compiled import formula, inline
from ...._base.compiled.functions import arcsin
from .erf_vectorised import scratch_shape, squared_errors

__all__ = ["four", "pair", "prepare", "scratch_shape", "slopes", "squared_errors"]

SECONDS = 1e-9


@inline
def pair(C11: float, C22: float, C12: float) -> float:
    """⟨g(x₁) g(x₂)⟩ = (2/π) arcsin[C₁₂ / √((1 + C₁₁)(1 + C₂₂))]."""
    return 2 / math.pi * arcsin(C12 / (sqrt(1 + C11) * sqrt(1 + C22)))


@inline
def slopes(C11: float, C22: float, C12: float) -> tuple[float, float]:
    """⟨g′(x₁) g′(x₂)⟩ = (2/π) / √Λ with Λ = (1 + C₁₁)(1 + C₂₂) − C₁₂², and ⟨g″(x₁) g(x₂)⟩."""
    both = 2 / math.pi / sqrt((1 + C11) * (1 + C22) - C12**2)
    return both, -both * C12 / (1 + C11)


@inline
def prepare(C: Array, scratch: Array) -> None:
    """`four` needs nothing but C."""


@formula
def four(C: Array, i: int, k: int, p: int, q: int, scratch: Array | None = None) -> float:
    """I₄ = ⟨g′(xᵢ) g′(xₖ) g(xₚ) g(x_q)⟩ = (4/π²) arcsin[Λₚ_q / √(Λₚₚ Λ_qq)] / √Λ."""
    width = (1 + C[i, i]) * (1 + C[k, k]) - C[i, k] ** 2

    def narrowed(p: int, q: int) -> float:
        crossed = C[i, k] * (C[i, p] * C[k, q] + C[i, q] * C[k, p])
        direct = (1 + C[k, k]) * C[i, p] * C[i, q] + (1 + C[i, i]) * C[k, p] * C[k, q]
        return width * C[p, q] - direct + crossed

    scale = sqrt((width + narrowed(p, p)) * (width + narrowed(q, q)))
    return 4 / math.pi**2 * arcsin(narrowed(p, q) / scale) / sqrt(width)
