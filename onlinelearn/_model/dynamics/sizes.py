"""The natural size of each entry of a state: a change that would be large.

Tolerances and the nudges of finite differences are shares of these sizes, so no answer depends on
the units in which inputs, vectors and weights are given.

An overlap's size is the product of its two vectors' lengths, and a weight's is the largest weight.
A short vector counts as being as long as the longest, but no longer than the distance over which a
unit's response bends. Where labels are signs, a student that has shrunk still has its direction, so
it is not compared with the teacher.
"""

from typing import NamedTuple

import numpy as np
from numpy import sqrt

from ..._base import limits
from ..._base.checks import Array
from ..._base.compiled import Kernel, formula
from ..networks.network import UnitKind
from ..overlaps.state import StateLayout
from ..tasks.task import Task


class Scales(NamedTuple):
    """What the sizes take from the model."""

    places: Array  # (K, n + 1) as in `MeanStep`
    variances: Array  # (L,) of the bands
    per_band: Array  # (L,) from the size of a field's variance to that of an overlap in each band
    teacher_lengths: Array  # (M,)
    square: float  # the teacher's largest square length
    weight: float  # and its largest weight
    bend: float  # the square distance over which a response bends
    shortest: float  # the square length down to which a student's direction counts, for signs


def scales_of(layout: StateLayout, units: UnitKind, task: Task) -> Scales:
    """The scales of a model with this task."""
    inputs = task.inputs
    T, variances, shares = inputs.T, inputs.variances, inputs.shares
    # An activation bends where its field is of order one. A kink or a line has no such scale.
    bend = units.width or (1.0 if units.smooth and not units.homogeneous else np.inf)
    square = units.width or float(T.max()) or 1.0
    # Vectors are no longer in a band that is faint, unless the teacher's are.
    teachers = np.abs(inputs.T_in_state).reshape(len(variances), -1).max(axis=1) / (T.max() or 1.0)
    return Scales(
        layout.of_students().astype(np.int64),
        variances.copy(),
        np.maximum(1 / variances.clip(variances @ shares), teachers),
        np.sqrt(T.diagonal().clip(min(bend, square))),
        square,
        float(np.abs(inputs.teacher.w).max()) or 1.0,
        bend,
        limits.SHORTEST * task.labels.are_signs,
    )


def sizes_at(scales: Scales, states: Array) -> Array:
    """The sizes at each state."""
    rows = np.array(states, float, order="C").reshape(-1, states.shape[-1])
    out = np.empty_like(rows)
    _write_rows(scales, rows, np.empty(len(scales.places)), out)
    return out.reshape(states.shape)


@Kernel
def _write_rows(scales: Scales, states: Array, lengths: Array, out: Array) -> None:
    for row in range(len(states)):
        write_sizes(scales, states[row], lengths, out[row])


@formula
def write_sizes(scales: Scales, state: Array, lengths: Array, out: Array) -> None:
    """The sizes at one state. ``lengths`` is room for those of the K students."""
    places, K, bands = scales.places, len(lengths), len(scales.variances)
    n, longest, weight = places.shape[1] - 1, 0.0, scales.weight
    for i in range(K):
        lengths[i] = 0.0
        for band in range(bands):
            lengths[i] += scales.variances[band] * state[places[i, i] + band]
        longest, weight = max(longest, abs(lengths[i])), max(weight, abs(state[places[i, n]]))
    # With larger weights than the teacher's, shorter vectors give the same output.
    matching = scales.square * (scales.weight / weight) ** 2
    floor = scales.shortest if scales.shortest and longest else matching
    least = min(scales.bend, max(longest, floor))
    for i in range(K):
        lengths[i] = sqrt(max(least, lengths[i]))
    for j in range(len(state)):
        out[j] = weight * weight  # which is left for the weights' covariance
    for i in range(K):
        out[places[i, n]] = weight
        for p in range(i, n):
            product = lengths[i] * (lengths[p] if p < K else scales.teacher_lengths[p - K])
            for band in range(bands):
                at = places[i, p] + band
                out[at] = max(product * scales.per_band[band], abs(state[at]))
