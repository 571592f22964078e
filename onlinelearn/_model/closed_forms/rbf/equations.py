"""The RBF network's mean step and error: Freeman and Saad's appendix.

A product of k basis functions with centres V₁ … Vₖ, times the density of the input, is again a
Gaussian in ξ. With β = σ_ξ² / (σ_B² + k σ_ξ²), its mean is β ΣV, its variance β σ_B², its mass

    Iₖ = (1 − kβ)^(N/2) exp(−[(1 − kβ) Σₚ ‖Vₚ‖² + β Σ_{p<q} ‖Vₚ − V_q‖²] / 2σ_B²)

and the paper's J and K are the mass times a moment of that Gaussian. The mass is a product of one
factor for each pair of centres. None is above one, so nothing overflows.

Wherever two output weights meet, their product is aₚ a_q + Wₚ_q. In the paper's theory the
covariance W is zero, and `weight_fluctuations` lets it move.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from ...._base.checks import Array
from ...._base.compiled import formula, inline, outer_loop
from ...._base.compiled.functions import exp
from ...._base.compiled.matrices import multiply
from ...averages.mean_step import MeanStep

_PAIRS_AT_ONCE = 1024  # of students, in one matrix product; it bounds the memory


class Constants(NamedTuple):
    N: float
    basis_variance: float
    input_variance: float
    noise_variance: float


class Product(NamedTuple):
    """A product of k basis functions. A pair's factor is exp(own (Cₚₚ + C_qq) + shared Cₚ_q)."""

    beta: float
    peak: float  # the mass when all centres are at the origin
    own: float
    shared: float


@formula
def product_of(k: int, constants: Constants) -> Product:
    """The constants of a product of k basis functions."""
    width = constants.basis_variance
    beta = constants.input_variance / (width + k * constants.input_variance)
    peak = math.exp(-constants.N / 2 * math.log1p(k * constants.input_variance / width))
    own = -(beta + (1 - k * beta) / (k - 1)) / (2 * width)  # each centre is in k − 1 pairs
    return Product(beta, peak, own, beta / width)


class Workspace(NamedTuple):
    step: MeanStep
    constants: Constants
    W_places: Array  # (K, K) where W is in the state, or empty
    two: Product
    four: Product
    I2: Array  # (n, n) the pair averages ⟨sₚ s_q⟩
    W: Array  # (n, n) the covariance of the output weights
    squared_errors: Array  # (K, K) ⟨s_b s_c Δ²⟩, for b ≤ c
    exponents: Array  # of all pairs, in a row
    E: Array  # (n, n) the pair factors of I₄
    H: Array  # (n, 2n) H_de = (a_d a_e + W_de) E_de, and beside them H_de (C_de + C_dd)
    F: Array  # (pairs at once, n)
    FH: Array  # (pairs at once, 2n)


def new_workspace(step: MeanStep, constants: Constants, W_places: Array | None) -> Workspace:
    """Working arrays for the functions below."""
    K, n = step.G.shape
    rows, pairs = min(_PAIRS_AT_ONCE, K * (K + 1) // 2), n * (n + 1) // 2 + 4
    shapes = [(n, n), (n, n), (K, K), (pairs,), (n, n), (n, 2 * n), (rows, n), (rows, 2 * n)]
    places = (np.empty((0, 0)) if W_places is None else W_places).astype(np.uint64)
    two, four = product_of(2, constants), product_of(4, constants)
    return Workspace(step, constants, places, two, four, *(np.zeros(shape) for shape in shapes))


@formula
def pair_factors(
    C: Array, rows: int, product: Product, scale: float, flat: Array, out: Array
) -> None:
    """``scale`` times the factor of each pair that has a unit among the first ``rows``."""
    n, count = len(C), 0
    for p in range(rows):
        for q in range(p, n):
            flat[count] = product.own * (C[p, p] + C[q, q]) + product.shared * C[p, q]
            count += 1
    for at in range((count + 3) // 4 * 4):  # one loop of whole vectors
        flat[at] = scale * exp(flat[at])
    count = 0
    for p in range(rows):
        for q in range(p, n):
            out[p, q] = out[q, p] = flat[count]
            count += 1


@outer_loop
def mean_steps(eta: float, work: Workspace) -> None:
    """The first-order terms of Eqs. A.2 to A.4, from I₂.

    ⟨s_b Δ (ξ − m_b)⟩ = Σₚ aₚ I₂(b, p) [β Vₚ − (1 − β) m_b]
    """
    step, I2, W, beta = work.step, work.I2, work.W, work.two.beta
    a, (K, n) = step.a, step.G.shape
    pair_factors(step.C, K, work.two, work.two.peak, work.exponents, I2)
    rate = eta / (work.constants.N * work.constants.basis_variance)
    for b in range(K):
        response = weighted_response = 0.0
        for p in range(n):
            weighted = (a[b] * a[p] + W[b, p]) * I2[b, p]
            step.G[b, p] = -rate * beta * weighted
            weighted_response += weighted
            response += a[p] * I2[b, p]
        step.shrink[b] = -rate * (1 - beta) * weighted_response
        step.dw[b] = step.weight_rate * eta * response


@formula
def error(work: Workspace) -> float:
    """ε_g = ½ Σₚ_q (aₚ a_q + Wₚ_q) I₂(p, q), with I₂ = ⟨sₚ s_q⟩ of Eq. A.10."""
    C, a, two = work.step.C, work.step.a, work.two
    total = 0.0
    for p in range(len(a)):
        for q in range(p + 1):
            factor = math.exp(two.own * (C[p, p] + C[q, q]) + two.shared * C[p, q])
            work.I2[p, q] = work.I2[q, p] = two.peak * factor
            total += (0.5 if p == q else 1.0) * (a[p] * a[q] + work.W[p, q]) * factor
    return two.peak * total


@outer_loop
def step_overlaps(eta: float, work: Workspace) -> None:
    """D[b, c] = (η/Nσ_B²)² w_b w_c ⟨s_b s_c Δ² (ξ − m_b)·(ξ − m_c)⟩, the η² term of Eq. A.2.

    With f_d = E_bd E_cd, the weight (a_d a_e + W_de) I₄(b, c, d, e) is peak E_bc f_d H_de f_e. Its
    sums over e, for many pairs (b, c) at once, are the matrix product F H.
    """
    C, a, E, F, H = work.step.C, work.step.a, work.E, work.F, work.H
    K, n = work.step.G.shape
    rate = eta / (work.constants.N * work.constants.basis_variance)
    pair_factors(C, n, work.four, 1.0, work.exponents, E)
    for d in range(n):
        for e in range(n):
            H[d, e] = (a[d] * a[e] + work.W[d, e]) * E[d, e]
            H[d, n + e] = H[d, e] * (C[d, e] + C[d, d])
    b = c = 0
    while b < K and not work.step.stop[0]:
        first_b, first_c, rows = b, c, 0
        while b < K and rows < len(F):
            for d in range(n):
                F[rows, d] = E[b, d] * E[c, d]
            b, c = (b, c + 1) if c + 1 < K else (b + 1, b + 1)
            rows += 1
        multiply(F[:rows], H, work.FH[:rows])
        b, c = first_b, first_c
        for row in range(rows):
            work.step.D[b, c] = rate**2 * _step_overlap(work, row, b, c)
            b, c = (b, c + 1) if c + 1 < K else (b + 1, b + 1)


@inline
def _step_overlap(work: Workspace, row: int, b: int, c: int) -> float:
    """w_b w_c ⟨s_b s_c Δ² (ξ − m_b)·(ξ − m_c)⟩, in terms of m = m_b + m_c and z = V_d + V_e."""
    C, a, constants, beta = work.step.C, work.step.a, work.constants, work.four.beta
    mass, m_dot_z, z_squared = _sums(work.F[row], work.FH[row], C[b], C[c])
    scale, noise = work.four.peak * work.E[b, c], constants.noise_variance * work.I2[b, c]
    work.squared_errors[b, c] = scale * mass + noise
    signal = mass * _moment(C, b, c, beta, constants)
    signal += 2 * beta * ((2 * beta - 1) * m_dot_z + beta * z_squared)  # d and e count alike
    noise *= _moment(C, b, c, work.two.beta, constants)
    return a[b] * a[c] * (scale * signal + noise) + work.W[b, c] * noise


@functools.partial(formula, fastmath={"contract", "reassoc"})
def _sums(f: Array, fH: Array, C_b: Array, C_c: Array) -> tuple[float, float, float]:
    """The sums over d and e of f_d H_de f_e times 1, m·V_d and V_d·z."""
    mass = m_dot_z = z_squared = 0.0
    for d in range(len(f)):
        mass += f[d] * fH[d]
        m_dot_z += f[d] * fH[d] * (C_b[d] + C_c[d])
        z_squared += f[d] * fH[np.uint64(len(f) + d)]
    return mass, m_dot_z, z_squared


@inline
def _moment(C: Array, b: int, c: int, beta: float, constants: Constants) -> float:
    """⟨(ξ − m_b)·(ξ − m_c)⟩ for ξ with mean β (m_b + m_c) and variance β σ_B²."""
    m_squared = (C[b, b] + C[c, c]) + 2 * C[b, c]
    return constants.N * beta * constants.basis_variance + beta * (beta - 1) * m_squared + C[b, c]
