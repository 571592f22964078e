"""The covariance of one example's update of the state, for any step, to all orders in η.

Decay is not random, and adds nothing to it.
"""

import numpy as np

from ..._base import geometry
from ..._base.checks import Array
from ..one_example import steps_at
from ..overlaps.state import StateLayout
from ..parts import Parts
from ..rules.transforms import rescaled, rescaling
from .points import examples_at, sobol

POINTS = 2**13


def update_covariance(
    parts: Parts, layout: StateLayout, state: Array, eta: float, count: int = POINTS
) -> Array:
    """Cov(Δstate) at one state, among isotropic inputs, from ``count`` points."""
    K, student, N = layout.K, layout.unpack(state), parts.task.inputs.N
    assert N is not None
    C = geometry.stack(student["Q"], student["R"], parts.task.teacher.T)
    # The root gives the widest directions to the points' best axes.
    is_finite, vectors = parts.network.clock.counts_examples, geometry.square_root(C)
    points = sobol(len(C) + 1 + is_finite, count)
    examples = examples_at(parts, vectors[:, :N] if is_finite else vectors, points)
    delta, dw, *_ = steps_at(parts, C.diagonal(), student["w"], examples)

    # Student i moves by pull[i] (ξ − centre), where the centre is its own vector or zero.
    pull, x = eta / N * delta, examples.fields
    weight_rate = eta * parts.weight_rate(K) / (parts.alpha_per_time * N)
    # A student's block of rows has its overlaps with itself and later units, and then its weight.
    places = [row[i:] for i, row in enumerate(layout.of_students())]
    updates = np.empty((layout.size, count))
    blocks = np.split(updates, np.cumsum([len(one) for one in places[:-1]], dtype=int))
    for i, block in enumerate(blocks):
        ours, theirs, both = x[i:], x[i], examples.square_norms
        if parts.network.is_radial:
            ours, theirs = ours - C[i, i:, None], theirs - C[i, i:K, None]
            both = both - x[i:K] - theirs
        np.multiply(pull[i], ours, out=block[:-1])
        block[: K - i] += pull[i:] * (theirs + both * pull[i])
        block[-1] = weight_rate * dw[i]
    if parts.rule.keeps_lengths:  # to first order in one example's step
        r = np.zeros((len(C), count))
        r[:K] = rescaling(0.0, C.diagonal()[:K, None], np.array([block[0] for block in blocks]))
        for i, block in enumerate(blocks):
            block[:-1] = rescaled(0.0, r[i], r[i:], C[i, i:, None], block[:-1])
    mean, order = updates @ points.weights, np.concatenate(places).argsort()
    return (updates @ updates.T / count - np.outer(mean, mean))[np.ix_(order, order)]
