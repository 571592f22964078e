"""Activations whose averages have closed forms. Each is a module; `linear` is the shortest."""

import sys
from types import ModuleType
from typing import NamedTuple

import numpy as np
from numba import prange

from ...._base.checks import Array
from ...._base.compiled import Kernel, formula, outer_loop
from ...._base.compiled.matrices import aligned_zeros
from ...averages.general import Averages
from ...averages.mean_step import MeanStep, is_plain
from ...overlaps.state import StateLayout
from ...parts import Parts
from . import erf, linear, relu
from .equations import CURVATURE, PAIR, SLOPES, SQUARED, error_kernel, update_kernel

ACTIVATIONS: dict[str | None, ModuleType] = {"erf": erf, "relu": relu, "linear": linear}


class Workspace(NamedTuple):
    step: MeanStep
    noise_variance: float
    averages: Array  # (4, n, n)
    scratch: Array  # for the activation: a matrix for each thread


class ExactAverages(Averages):
    """For a student and a teacher with the same one of the `ACTIVATIONS`."""

    reach_impossible_states = is_closed_form = True

    def __init__(self, parts: Parts, layout: StateLayout, activation: ModuleType) -> None:
        super().__init__(parts, layout)
        self._activation = activation
        self._variant = sys.modules[__name__], activation, is_plain(parts)

    def workspace(self, step: MeanStep, threads: int) -> Workspace:
        scratch = aligned_zeros((threads, *self._activation.scratch_shape(*step.G.shape)))
        averages = np.zeros((4, self.n, self.n))
        return Workspace(step, self.parts.task.noise_variance, averages, scratch)

    def errors(self) -> Kernel:
        return error_kernel(*self._variant)

    def mean_updates(self, threaded: bool) -> Kernel:
        return update_kernel(*self._variant, threaded)

    def pair_averages(self, work: Workspace) -> Array:
        return work.averages[PAIR]

    def seconds(self) -> float:
        K, n = self.layout.K, self.n
        return self._activation.SECONDS * K * (K + 1) * n * (n + 1) / 4

    def why_inaccurate(self, student: float, teacher: float, order: int) -> None:
        return None


@outer_loop
def find_averages(activation: ModuleType, work: Workspace) -> None:
    """The averages that the mean step needs. In a threaded kernel, threads share the η² term."""
    step, averages, scratch = work.step, work.averages, work.scratch
    C, a, stop, squared = step.C, step.a, step.stop, averages[SQUARED, : len(step.D)]
    if not step.first_order:
        for share in prange(len(scratch)):
            activation.squared_errors(C, a, squared, scratch[share], share, len(scratch), stop)
    K, trained = len(step.D), step.weight_rate > 0
    for i in range(K):
        for p in range(len(C)):
            both_slopes, curvature = activation.slopes(C[i, i], C[p, p], C[i, p])
            averages[SLOPES, i, p], averages[CURVATURE, i, p] = both_slopes, curvature
            averages[PAIR, i, p] = activation.pair(C[i, i], C[p, p], C[i, p]) if trained else 0.0


@formula
def error(activation: ModuleType, work: Workspace) -> float:
    """ε_g = ½ ⟨Δ²⟩ = ½ Σₚ_q aₚ a_q ⟨g(xₚ) g(x_q)⟩."""
    C, a, pairs, total = work.step.C, work.step.a, work.averages[PAIR], 0.0
    for p in range(len(a)):
        for q in range(p + 1):
            pairs[p, q] = pairs[q, p] = activation.pair(C[q, q], C[p, p], C[q, p])
            total += (0.5 if p == q else 1.0) * a[p] * a[q] * pairs[p, q]
    return total
