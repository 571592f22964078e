"""The covariance of one example's update of an RBF network, to leading order in η.

To that order the update is linear in two things: the overlap of student b's step with unit p,
U_bp = η/(N σ_B²) w_b s_b Δ (ξ − m_b)·Vₚ, and the step of its weight, (ρη/K) s_b Δ. Their products
are averages of s_b s_c Δ² times at most two fields xₚ = ξ·Vₚ.

If the output weights fluctuate, this is the covariance at given weights, averaged over them. Their
own covariance W is a mean over runs, and so has no scatter.
"""

from typing import NamedTuple

import numpy as np

from ...._base.checks import Array
from ...._base.compiled import formula, inline
from ...._base.compiled.matrices import dot, multiply
from .equations import Workspace, pair_factors


class Scratch(NamedTuple):
    """Working arrays. Index n, after the units, stands for the step of the output weight."""

    factor: Array  # (K, n + 1) the constant factor by which U_bp changes the state
    mean: Array  # (K, n + 1) the mean of the rest
    by_weight: Array  # (K, n + 1, n) its derivative by each unit's signed output weight
    products: Array  # (n + 1, n + 1)
    squares: Array  # (3, n, n)
    z: Array  # (n,)


def new_scratch(work: Workspace) -> Scratch:
    """Working arrays for `update_covariance`."""
    K, n = work.step.G.shape
    shapes = [(K, n + 1), (K, n + 1), (K, n + 1, n), (n + 1, n + 1), (3, n, n), (n,)]
    return Scratch(*(np.zeros(shape) for shape in shapes))


@formula
def update_covariance(eta: float, work: Workspace, scratch: Scratch, out: Array) -> None:
    """Cov(Δstate) at the state that was last read, into the (size, size) array ``out``."""
    step, constants = work.step, work.constants
    C, a = step.C, step.a
    K, n = step.G.shape
    pair_factors(C, K, work.two, work.two.peak, work.exponents, work.I2)
    pair_factors(C, n, work.four, 1.0, work.exponents, work.E)
    rate, w_rate = eta / (constants.N * constants.basis_variance), step.weight_rate * eta

    place, factor, mean, products = step.places, scratch.factor, scratch.mean, scratch.products
    by_weight, beta = scratch.by_weight, work.two.beta
    for b in range(K):
        for p in range(n + 1):
            mean[b, p] = 0.0
            for d in range(n):
                moment = 1.0 if p == n else beta * C[p, d] - (1 - beta) * C[b, p]
                by_weight[b, p, d] = work.I2[b, d] * moment
                mean[b, p] += a[d] * by_weight[b, p, d]
            factor[b, p] = w_rate if p == n else -rate * a[b] * (2 if p == b else 1)

    for i in range(len(out)):
        for j in range(len(out)):
            out[i, j] = 0.0
    for b in range(K):
        for c in range(b, K):
            _products(work, scratch, b, c)
            for p in range(n + 1):
                _times_covariance(by_weight[b, p], work.W, K, scratch.z)
                for q in range(n + 1):
                    centred = products[p, q] - mean[b, p] * mean[c, q]
                    centred -= dot(scratch.z[:K], by_weight[c, q])
                    term = factor[b, p] * factor[c, q] * centred
                    out[place[b, p], place[c, q]] += term
                    if b != c:
                        out[place[c, q], place[b, p]] += term


@inline
def _times_covariance(x: Array, W: Array, K: int, out: Array) -> None:
    for d in range(K):
        out[d] = dot(x[:K], W[d])


@inline
def _products(work: Workspace, scratch: Scratch, b: int, c: int) -> None:
    """⟨s_b s_c Δ² (xₚ − C_bp)(x_q − C_cq)⟩, with 1 in place of a bracket at index n."""
    C, a, E, constants = work.step.C, work.step.a, work.E, work.constants
    n, beta, noise_beta = len(C), work.four.beta, work.two.beta
    H, HC, CHC = scratch.squares[0], scratch.squares[1], scratch.squares[2]
    products, z = scratch.products, scratch.z

    # H_de = (a_d a_e + W_de) I₄(b, c, d, e). With z = V_d + V_e: Σ H z·Vₚ and Σ H (z·Vₚ)(z·V_q).
    f = work.F[0]
    for d in range(n):
        f[d] = E[b, d] * E[c, d]
    mass, peak = 0.0, work.four.peak * E[b, c]
    for d in range(n):
        row = 0.0
        for e in range(n):
            H[d, e] = peak * (a[d] * a[e] + work.W[d, e]) * f[d] * E[d, e] * f[e]
            row += H[d, e]
        H[d, d] += row
        mass += row
    multiply(H, C, HC)
    multiply(C, HC, CHC)
    for p in range(n):
        z[p] = 0.0
        for d in range(n):
            z[p] += HC[d, p]

    noise = constants.noise_variance * work.I2[b, c]
    spread = constants.basis_variance * (mass * beta + noise * noise_beta)
    products[n, n] = mass + noise
    for p in range(n):
        m_p = C[b, p] + C[c, p]
        left, noise_left = beta * m_p - C[b, p], noise_beta * m_p - C[b, p]
        products[p, n] = mass * left + beta * z[p] + noise * noise_left
        products[n, p] = products[p, n] + (mass + noise) * (C[b, p] - C[c, p])
        for q in range(n):
            m_q = C[b, q] + C[c, q]
            right, noise_right = beta * m_q - C[c, q], noise_beta * m_q - C[c, q]
            products[p, q] = (
                spread * C[p, q]
                + mass * left * right
                + beta * (left * z[q] + right * z[p] + 2 * beta * CHC[p, q])
                + noise * noise_left * noise_right
            )
