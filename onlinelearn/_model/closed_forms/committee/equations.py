"""The committee's learning rule and its average, for any activation g.

The fields xₚ = Vₚ·ξ are Gaussian with covariance C, and student i steps along δᵢ ξ, where
δᵢ = wᵢ g′(xᵢ) Δ. Stein's lemma turns Saad and Solla's I₃ into averages over two fields:

    ⟨g′(xᵢ) x_q g(xₚ)⟩ = Cₚ_q ⟨g′(xᵢ) g′(xₚ)⟩ + Cᵢ_q ⟨g″(xᵢ) g(xₚ)⟩

An activation is a module with its Gaussian averages; `linear` is the shortest.
"""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

from numba import prange

from ...._base.checks import Array
from ...._base.compiled import Kernel, formula, inline
from ...model import Kernels
from ...units import Example, Units, read_state, write_update


class Rule(NamedTuple):
    N: float
    noise_variance: float
    weight_decay: float
    eta_w_ratio: float


class Workspace(NamedTuple):
    units: Units
    rule: Rule
    first_order: bool
    scratch: Array  # for the activation, one matrix for each thread


@inline
def sgd_step(
    unit: Callable[[float], tuple[float, float]],
    example: Example,
    square_norm: float,
    noise: float,
    eta: float,
    rule: Rule,
) -> float:
    """Jᵢ += (η/N) wᵢ g′ᵢ Δ ξ − (γ/N) Jᵢ and wᵢ += (ρη/N) gᵢ Δ."""
    a, K = example.a, len(example.pull)
    delta = noise
    for p in range(len(a)):
        g, slope = unit(example.fields[p])
        delta += a[p] * g
        if p < K:
            example.pull[p], example.dw[p] = -a[p] * slope, rule.eta_w_ratio * g
    scale_step(example, delta, eta, rule)
    return delta


@inline
def scale_step(example: Example, delta: float, eta: float, rule: Any) -> None:
    """Multiply wᵢ g′ᵢ and ρ gᵢ by (η/N) Δ, and set the decay."""
    step = eta / rule.N * delta
    for i in range(len(example.pull)):
        example.keep[i] = 1 - rule.weight_decay / rule.N
        example.pull[i] *= step
        example.dw[i] *= step


@formula
def mean_steps(activation: ModuleType, eta: float, work: Workspace) -> None:
    """The terms of Saad and Solla's Eq. 4, with output weights and noise.

    dRᵢₙ/dα = η ⟨δᵢ yₙ⟩ − γ Rᵢₙ
    dQᵢₖ/dα = η ⟨δᵢ xₖ + δₖ xᵢ⟩ + η² ⟨δᵢ δₖ⟩ − 2γ Qᵢₖ
    dwᵢ/dα = ρη ⟨g(xᵢ) Δ⟩

    D comes in as ⟨g′(xᵢ) g′(xₖ) Δ²⟩ for labels without noise, and goes out as η² ⟨δᵢ δₖ⟩.
    """
    units, rule = work.units, work.rule
    C, a, D = units.C, units.a, units.D
    K, n = units.G.shape
    for i in range(K):
        rate, bend, response = -eta * a[i], 0.0, 0.0
        for p in range(n):
            both_slopes, curvature = activation.slopes(C[i, i], C[p, p], C[i, p])
            units.G[i, p] = rate * a[p] * both_slopes
            bend += a[p] * curvature
            if i <= p < K and not work.first_order:
                D[i, p] = eta * eta * (a[i] * a[p]) * (D[i, p] + rule.noise_variance * both_slopes)
            if rule.eta_w_ratio > 0:
                response += a[p] * activation.pair(C[i, i], C[p, p], C[i, p])
        units.shrink[i] = -rate * bend
        units.dw[i] = rule.eta_w_ratio * eta * response


@formula
def error(activation: ModuleType, C: Array, a: Array) -> float:
    """ε_g = ½ ⟨Δ²⟩ = ½ Σₚ_q aₚ a_q ⟨g(xₚ) g(x_q)⟩."""
    total = 0.0
    for p in range(len(a)):
        for q in range(p + 1):
            share = 0.5 if p == q else 1.0
            total += share * a[p] * a[q] * activation.pair(C[q, q], C[p, p], C[q, p])
    return total


@formula
def all_mean_steps(activation: ModuleType, eta: float, work: Workspace) -> None:
    """G, shrink, D and dw at the units' C, on one thread."""
    units = work.units
    if not work.first_order:
        activation.squared_errors(units.C, units.a, units.D, work.scratch[0], 0, 1, units.stop)
    mean_steps(activation, eta, work)


@formula
def error_in(activation: ModuleType, work: Workspace) -> float:
    """ε_g at the units' C."""
    return error(activation, work.units.C, work.units.a)


@functools.cache
def kernels(activation: ModuleType, threaded: bool) -> Kernels:
    """The equations for one activation. If ``threaded``, threads share out the η² term."""

    def mean_updates(states: Array, rates: Array, work: Workspace, out: Array) -> None:
        units, scratch = work.units, work.scratch
        C, a, D, stop = units.C, units.a, units.D, units.stop
        for row in range(len(states)):
            read_state(states[row], units.places, C, a)
            if not work.first_order:
                for share in prange(len(scratch)):
                    activation.squared_errors(C, a, D, scratch[share], share, len(scratch), stop)
            mean_steps(activation, rates[row], work)
            write_update(units, work.rule.weight_decay, 1.0, out[row])

    def errors(states: Array, work: Workspace, out: Array) -> None:
        units = work.units
        for row in range(len(states)):
            read_state(states[row], units.places, units.C, units.a)
            out[row] = error(activation, units.C, units.a)

    name = activation.__name__.rpartition(".")[2]
    if threaded:  # Numba's threads need its reference counts.
        shared_out = Kernel(mean_updates, f"{name}_threaded", parallel=True, _nrt=True)
        return kernels(activation, False)._replace(mean_updates=shared_out)
    return Kernels(Kernel(mean_updates, name), Kernel(errors, name))
