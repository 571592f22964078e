"""The RBF network's learning rule and its average: Freeman and Saad's appendix.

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
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...._base.checks import Array
from ...._base.compiled import Kernel, formula, inline, outer_loop
from ...._base.compiled.functions import exp
from ...._base.compiled.matrices import multiply
from ...units import Example, Units, read_state, write_update
from .batches import add_common_steps

_BATCH = 1024  # pairs of students in one matrix product; it bounds the memory


class Rule(NamedTuple):
    N: float
    basis_variance: float
    input_variance: float
    noise_variance: float
    weight_decay: float
    eta_w_ratio: float
    batch_size: float


class Product(NamedTuple):
    """A product of k basis functions. A pair's factor is exp(own (Cₚₚ + C_qq) + shared Cₚ_q)."""

    beta: float
    peak: float  # the mass when all centres are at the origin
    own: float
    shared: float


@formula
def product_of(k: int, rule: Rule) -> Product:
    """The constants of a product of k basis functions."""
    width = rule.basis_variance
    beta = rule.input_variance / (width + k * rule.input_variance)
    peak = math.exp(-rule.N / 2 * math.log1p(k * rule.input_variance / width))
    own = -(beta + (1 - k * beta) / (k - 1)) / (2 * width)  # each centre is in k − 1 pairs
    return Product(beta, peak, own, beta / width)


class Workspace(NamedTuple):
    units: Units
    rule: Rule
    first_order: bool
    two: Product
    four: Product
    I2: Array  # (n, n) the pair averages ⟨sₚ s_q⟩
    W: Array  # (n, n) the covariance of the output weights
    squared_errors: Array  # (K, K) ⟨s_b s_c Δ²⟩, for b ≤ c
    exponents: Array  # of all pairs, in a row
    E: Array  # (n, n) the pair factors of I₄
    H: Array  # (n, 2n) H_de = (a_d a_e + W_de) E_de, and beside them H_de (C_de + C_dd)
    F: Array  # (batch, n)
    FH: Array  # (batch, 2n)


def new_workspace(units: Units, rule: Rule, first_order: bool) -> Workspace:
    """Working arrays for `mean_updates`."""
    K, n = units.G.shape
    batch = min(_BATCH, K * (K + 1) // 2)
    pairs = n * (n + 1) // 2 + 4
    shapes = [(n, n), (n, n), (K, K), (pairs,), (n, n), (n, 2 * n), (batch, n), (batch, 2 * n)]
    arrays = [np.zeros(shape) for shape in shapes]
    return Workspace(units, rule, first_order, product_of(2, rule), product_of(4, rule), *arrays)


@inline
def bump(square_distance: float, basis_variance: float) -> float:
    """s = exp(−‖ξ − m‖² / 2σ_B²)."""
    return exp(-0.5 / basis_variance * square_distance)


@inline
def sgd_step(
    unit: Callable[[float, float], float],
    example: Example,
    square_norm: float,
    noise: float,
    eta: float,
    rule: Rule,
) -> float:
    """m_b += η/(N σ_B²) w_b s_b Δ (ξ − m_b) − (γ/N) m_b and w_b += (ρη/K) s_b Δ."""
    a, K = example.a, len(example.pull)
    delta = noise
    for p in range(len(a)):
        s = unit(square_norm - 2 * example.fields[p] + example.square_norms[p], rule.basis_variance)
        delta += a[p] * s
        if p < K:
            example.dw[p] = s
    step = eta / (rule.N * rule.basis_variance) * delta
    for b in range(K):
        example.pull[b] = -a[b] * example.dw[b] * step
        example.keep[b] = 1 - rule.weight_decay / rule.N - example.pull[b]
        example.dw[b] *= rule.eta_w_ratio * eta / K * delta
    return delta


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


@formula
def mean_steps(eta: float, rule: Rule, beta: float, I2: Array, W: Array, units: Units) -> None:
    """The first-order terms of Eqs. A.2 to A.4, from I₂.

    ⟨s_b Δ (ξ − m_b)⟩ = Σₚ aₚ I₂(b, p) [β Vₚ − (1 − β) m_b]
    """
    K, n = units.G.shape
    a, rate = units.a, eta / (rule.N * rule.basis_variance)
    for b in range(K):
        response = weighted_response = 0.0
        for p in range(n):
            weighted = (a[b] * a[p] + W[b, p]) * I2[b, p]
            units.G[b, p] = -rate * beta * weighted
            weighted_response += weighted
            response += a[p] * I2[b, p]
        units.shrink[b] = -rate * (1 - beta) * weighted_response
        units.dw[b] = rule.eta_w_ratio * eta / K * response


@outer_loop
def mean_update(state: Array, eta: float, work: Workspace, out: Array) -> None:
    """The mean change of Q, R and w for each example, with noise and decay."""
    units, rule = work.units, work.rule
    read_state(state, units.places, units.C, units.a)
    pair_factors(units.C, len(units.D), work.two, work.two.peak, work.exponents, work.I2)
    mean_steps(eta, rule, work.two.beta, work.I2, work.W, units)
    decay, rate = rule.weight_decay / rule.N, eta / (rule.N * rule.basis_variance)
    if not work.first_order:
        step_overlaps(work, rate)
        if rule.batch_size > 1:
            add_common_steps(work, rate)
    write_update(units, decay, 1.0 if work.first_order else 1 - rule.batch_size * decay, out)


@formula
def error(state: Array, work: Workspace) -> float:
    """ε_g = ½ Σₚ_q (aₚ a_q + Wₚ_q) I₂(p, q), with I₂ = ⟨sₚ s_q⟩ of Eq. A.10."""
    C, a, two = work.units.C, work.units.a, work.two
    read_state(state, work.units.places, C, a)
    total = 0.0
    for p in range(len(a)):
        for q in range(p + 1):
            factor = math.exp(two.own * (C[p, p] + C[q, q]) + two.shared * C[p, q])
            total += (0.5 if p == q else 1.0) * (a[p] * a[q] + work.W[p, q]) * factor
    return two.peak * total


@Kernel
def mean_updates(states: Array, rates: Array, work: Workspace, out: Array) -> None:
    for row in range(len(states)):
        mean_update(states[row], rates[row], work, out[row])


@Kernel
def errors(states: Array, work: Workspace, out: Array) -> None:
    for row in range(len(states)):
        out[row] = error(states[row], work)


@outer_loop
def step_overlaps(work: Workspace, rate: float) -> None:
    """D[b, c] = rate² w_b w_c ⟨s_b s_c Δ² (ξ − m_b)·(ξ − m_c)⟩, the η² term of Eq. A.2.

    With f_d = E_bd E_cd, the weight (a_d a_e + W_de) I₄(b, c, d, e) is peak E_bc f_d H_de f_e. Its
    sums over e, for many pairs (b, c) at once, are the matrix product F H.
    """
    C, a, E, F, H = work.units.C, work.units.a, work.E, work.F, work.H
    K, n = work.units.G.shape
    pair_factors(C, n, work.four, 1.0, work.exponents, E)
    for d in range(n):
        for e in range(n):
            H[d, e] = (a[d] * a[e] + work.W[d, e]) * E[d, e]
            H[d, n + e] = H[d, e] * (C[d, e] + C[d, d])
    b = c = 0
    while b < K and not work.units.stop[0]:
        first_b, first_c, rows = b, c, 0
        while b < K and rows < len(F):
            for d in range(n):
                F[rows, d] = E[b, d] * E[c, d]
            b, c = (b, c + 1) if c + 1 < K else (b + 1, b + 1)
            rows += 1
        multiply(F[:rows], H, work.FH[:rows])
        b, c = first_b, first_c
        for row in range(rows):
            work.units.D[b, c] = rate**2 * _step_overlap(work, row, b, c)
            b, c = (b, c + 1) if c + 1 < K else (b + 1, b + 1)


@inline
def _step_overlap(work: Workspace, row: int, b: int, c: int) -> float:
    """w_b w_c ⟨s_b s_c Δ² (ξ − m_b)·(ξ − m_c)⟩, in terms of m = m_b + m_c and z = V_d + V_e."""
    C, a, rule, beta = work.units.C, work.units.a, work.rule, work.four.beta
    mass, m_dot_z, z_squared = _sums(work.F[row], work.FH[row], C[b], C[c])
    scale, noise = work.four.peak * work.E[b, c], rule.noise_variance * work.I2[b, c]
    work.squared_errors[b, c] = scale * mass + noise
    signal = mass * _moment(C, b, c, beta, rule)
    signal += 2 * beta * ((2 * beta - 1) * m_dot_z + beta * z_squared)  # d and e count alike
    noise *= _moment(C, b, c, work.two.beta, rule)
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
def _moment(C: Array, b: int, c: int, beta: float, rule: Rule) -> float:
    """⟨(ξ − m_b)·(ξ − m_c)⟩ for ξ with mean β (m_b + m_c) and variance β σ_B²."""
    m_squared = (C[b, b] + C[c, c]) + 2 * C[b, c]
    return rule.N * beta * rule.basis_variance + beta * (beta - 1) * m_squared + C[b, c]
