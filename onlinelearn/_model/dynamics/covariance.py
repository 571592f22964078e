"""The covariance of one example's update.

It is an average over the K + M Gaussian fields and the label's noise. Where a model has no closed
form for it, a fixed rule of Sobol' points takes it, through the model's own SGD step. That
keeps all orders in η. As N → ∞ the input's square norm is its mean, and the decay is not random.
"""

import functools
from typing import Any

import numpy as np
from scipy import special

from ..._base import geometry
from ..._base.checks import Array
from ..._base.compiled import Kernel
from ..model import Step
from ..units import Example, new_example
from .dynamics import Dynamics

_POINTS = 2**13


@functools.lru_cache(maxsize=4)
def _normal_points(dimensions: int) -> Array:
    """Equally weighted points whose mean and covariance are exactly those of N(0, I)."""
    from scipy.stats import qmc  # slow to import, and rarely needed

    cube = qmc.Sobol(dimensions, scramble=False).random(_POINTS) + 0.5 / _POINTS
    points = special.ndtri(cube)
    return points @ np.linalg.inv(np.linalg.cholesky(points.T @ points / _POINTS)).T


def update_covariances(dynamics: Dynamics, states: Array, rates: Array) -> Array:
    """Cov(Δstate) from one example, at each row of ``states`` and its rate."""
    out = np.empty((len(states), dynamics.size, dynamics.size))
    if dynamics.kernels.covariances:
        dynamics.kernels.covariances(states, rates, dynamics.workspace(), out)
    else:
        for row, (at, eta) in enumerate(zip(states, rates, strict=True)):
            out[row] = _by_quadrature(dynamics, at, float(eta))
    return out


def _by_quadrature(dynamics: Dynamics, at: Array, eta: float) -> Array:
    K, student = dynamics.K, dynamics.layout.unpack(at)
    C = geometry.stack(student["Q"], student["R"], dynamics.T)
    # The rule is most even along its first axes, which the root gives the widest directions.
    points = _normal_points(len(C) + 1)
    fields = points[:, :-1] @ geometry.square_root(dynamics.input_variance * C).T
    noise = np.sqrt(dynamics.model.noise_variance) * points[:, -1]
    square_norm = dynamics.dimensions("a variance") * dynamics.input_variance

    pull, dw = np.empty((2, K, _POINTS))
    example = new_example(C.diagonal(), student["w"], dynamics.w_teacher)
    _steps(dynamics.step)(fields, square_norm, noise, eta, dynamics.rule, example, pull, dw)

    x, updates = np.ascontiguousarray(fields.T), np.empty((dynamics.size, _POINTS))
    for i, places in enumerate(dynamics.layout.of_students()):
        updates[places[i:K]] = pull[i] * (x[i:K] + square_norm * pull[i:]) + pull[i:] * x[i]
        updates[places[K:-1]], updates[places[-1]] = pull[i] * x[K:], dw[i]
    if dynamics.spherical:
        _take_back_growth(updates, dynamics.layout.of_students(), C)
    mean = updates.mean(axis=1)
    return updates @ updates.T / _POINTS - np.outer(mean, mean)


def _take_back_growth(updates: Array, places: Array, C: Array) -> None:
    """Scale each vector back to its length, to first order in one example's step."""
    K = len(places)
    growth = np.zeros((len(C), updates.shape[1]))
    growth[:K] = updates[places.diagonal()] / (2 * C.diagonal()[:K, None])
    for i in range(K):
        updates[places[i, i:-1]] -= (growth[i] + growth[i:]) * C[i, i:, None]


@functools.cache
def _steps(step: Step) -> Kernel:
    apply, unit = step.apply, step.unit

    def steps(
        fields: Array,
        square_norm: float,
        noise: Array,
        eta: float,
        rule: Any,
        example: Example,
        pull: Array,
        dw: Array,
    ) -> None:
        """The step that each row of ``fields`` would cause, into a column of pull and of dw."""
        for row in range(len(fields)):
            for p in range(fields.shape[1]):
                example.fields[p] = fields[row, p]
            apply(unit, example, square_norm, noise[row], eta, rule)
            for i in range(len(pull)):
                pull[i, row], dw[i, row] = example.pull[i], example.dw[i]

    return Kernel(steps, step.name)
