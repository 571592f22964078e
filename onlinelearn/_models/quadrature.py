"""The covariance of one example's update, for any model whose step is along the input.

It is an average over the K + M Gaussian fields and the label's noise. For a committee that has no
closed form in general, so a fixed rule of Sobol' points takes it, through the model's own SGD step.
All orders in η are kept. As N → ∞ the input's square norm is its mean, and the decay is not random.
"""

import functools

import numpy as np
from scipy import special

from .. import _geometry
from .._checks import Array
from .._compiled import specialise
from . import batches, state
from .dynamics import Dynamics

_POINTS = 2**13


@functools.lru_cache(maxsize=4)
def _normal_points(dimensions: int) -> Array:
    """Equally weighted points whose mean and covariance are exactly those of N(0, I)."""
    from scipy.stats import qmc  # slow to import, and rarely needed

    cube = qmc.Sobol(dimensions, scramble=False).random(_POINTS) + 0.5 / _POINTS
    points = special.ndtri(cube)
    return points @ np.linalg.inv(np.linalg.cholesky(points.T @ points / _POINTS)).T


def update_covariance(dynamics: Dynamics, at: Array, eta: float) -> Array:
    """Cov(Δstate) from one example, at the state ``at``."""
    K, model = dynamics.K, dynamics.model
    Q, R, w = state.unpack(at, K)
    C = _geometry.stack(Q, R, dynamics.T)
    values, directions = np.linalg.eigh(C)
    # The rule is most even along its first axes, so they get the widest directions.
    root = (directions * np.sqrt(dynamics.input_variance * values.clip(0)))[:, ::-1]
    points = _normal_points(len(C) + 1)
    fields = points[:, :-1] @ root.T
    noise = np.sqrt(model.noise_variance) * points[:, -1]
    square_norm = dynamics.dimensions("a variance") * dynamics.input_variance

    steps = np.empty((2, _POINTS, K))
    example = state.new_example(C.diagonal(), w, dynamics.w_teacher)
    apply = specialise(batches.sgd_steps, sgd_step=dynamics.kernels.sgd_step)
    apply(fields, square_norm, noise, float(eta), dynamics.rule, example, steps)

    pull, x = np.ascontiguousarray(steps[0].T), np.ascontiguousarray(fields.T)
    i, k = np.triu_indices(K)
    dQ = pull[i] * (x[k] + square_norm * pull[k]) + pull[k] * x[i]
    dR = (pull[:, None] * x[K:]).reshape(-1, _POINTS)
    updates = np.concatenate([dQ, dR, steps[1].T])
    mean = updates.mean(axis=1)
    return updates @ updates.T / _POINTS - np.outer(mean, mean)
