"""The committee's mean update with bands of inputs, minibatches, the sphere or any activation.

The Gaussian averages are taken once, at the covariance of the fields, and give the mean steps G and
the η² term D. Band l, with the variance λ and the share f of the dimensions, then moves by

    U = λ G Cˡ        dRˡ = U − γ Rˡ        dQˡ = U + Uᵀ − 2γ Qˡ + λ f D

A batch of b examples is one step of length s = b/N. Its examples' steps are independent but for
their common mean, so Qˡ gains (b − 1)/N times λ² G Cˡ Gᵀ as well, for each unit of α.
"""

import functools
from types import ModuleType
from typing import NamedTuple

import numpy as np
from numpy import sqrt

from ...._base.checks import Array
from ...._base.compiled import Kernel, formula
from ...._base.compiled.matrices import dot
from ...model import Kernels
from ...units import Units
from .equations import Rule
from .series import Series


class Banded(NamedTuple):
    """The bands lie along the last axis, as they do in the state."""

    variances: Array  # (L,)
    shares: Array  # (L,)
    C: Array  # (n, n, L)
    U: Array  # (K, n, L)
    rescaling: Array  # (K,) of each vector's length, for each unit of α


class Workspace(NamedTuple):
    units: Units
    rule: Rule
    first_order: bool
    scratch: Array
    series: Series
    banded: Banded
    stride: float  # s, or zero for single examples as N → ∞
    spherical: bool


def new_banded(K: int, variances: Array, shares: Array, T_bands: Array) -> Banded:
    L, n = len(variances), K + T_bands.shape[1]
    C = np.zeros((n, n, L))
    C[K:, K:] = np.moveaxis(T_bands, 0, -1)
    return Banded(variances.copy(), shares.copy(), C, np.zeros((K, n, L)), np.zeros(K))


@formula
def read_bands(state: Array, units: Units, banded: Banded) -> None:
    """Put a state into the bands, and the covariance of the fields into the units."""
    K, n, L = banded.U.shape
    for i in range(K):
        for p in range(i, n):
            given, row, column = state[units.places[i, p] :], banded.C[i, p], banded.C[p, i]
            for band in range(L):
                row[band] = given[band]
            for band in range(L if i < p else 0):
                column[band] = given[band]
            units.C[i, p] = units.C[p, i] = dot(banded.variances, row)
        units.a[i] = -state[units.places[i, n]]


@formula
def write_bands(work: Workspace, out: Array) -> None:
    """The change of the state for each unit of α, from G and D."""
    units, (variances, shares, C, U, _), decay = work.units, work.banded, work.rule.weight_decay
    (K, n, L), G = U.shape, units.G
    for i in range(K):
        G[i, i] -= units.shrink[i]
        out[units.places[i, n]] = units.dw[i]
        for p in range(n):
            moved = U[i, p]
            for band in range(L):
                moved[band] = 0.0
            for q in range(n):
                _add(G[i, q], variances, C[q, p], moved)

    stride = 0.0 if work.first_order else work.stride
    kept, common = 1 - decay * stride, max(0.0, stride - 1 / work.rule.N)
    for i in range(K):
        for p in range(i, n):
            change, now, ours = out[units.places[i, p] :], C[i, p], U[i, p]
            if p >= K:
                for band in range(L):
                    change[band] = ours[band] - decay * now[band]
                continue
            theirs = U[p, i]
            for band in range(L):
                change[band] = kept * (ours[band] + theirs[band]) - decay * (1 + kept) * now[band]
            _add(units.D[i, p], variances, shares, change)
            for q in range(n if common else 0):
                _add(common * G[p, q], variances, U[i, q], change)


@formula
def keep_lengths(work: Workspace, out: Array) -> None:
    """Change the update so that each vector is scaled back to its length after the step."""
    (K, n, L), C, places = work.banded.U.shape, work.banded.C, work.units.places
    rescaling, stride = work.banded.rescaling, work.stride
    for i in range(K):
        change, square, gain = out[places[i, i] :], 0.0, 0.0
        for band in range(L):
            square, gain = square + C[i, i, band], gain + change[band]
        longer = sqrt(1 + stride * gain / square)
        rescaling[i] = -gain / square / (longer * (1 + longer))  # (1/longer − 1) / stride
    for i in range(K):
        for p in range(i, n):
            other = rescaling[p] if p < K else 0.0
            both, change = rescaling[i] + other + stride * rescaling[i] * other, out[places[i, p] :]
            for band in range(L):
                change[band] += both * (C[i, p, band] + stride * change[band])


@formula
def _add(factor: float, x: Array, y: Array, out: Array) -> None:
    for j in range(len(x)):
        out[j] += factor * x[j] * y[j]


@functools.cache
def kernels(averages: ModuleType, activation: ModuleType) -> Kernels:
    """``averages`` is `equations`, for an activation with closed forms, or else `series`.

    For `series`, ``activation`` is the module that gives its η² term.
    """

    def mean_updates(states: Array, rates: Array, work: Workspace, out: Array) -> None:
        for row in range(len(states)):
            read_bands(states[row], work.units, work.banded)
            averages.all_mean_steps(activation, rates[row], work)
            write_bands(work, out[row])
            if work.spherical:
                keep_lengths(work, out[row])

    def errors(states: Array, work: Workspace, out: Array) -> None:
        for row in range(len(states)):
            read_bands(states[row], work.units, work.banded)
            out[row] = averages.error_in(activation, work)

    name = activation.__name__.rpartition(".")[2]
    return Kernels(Kernel(mean_updates, name), Kernel(errors, name))
