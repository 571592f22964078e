"""Derivatives of the mean update along given directions, to nearly full precision."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._checks import Array
from .._models import Dynamics, state
from .alike import Alike
from .pacing import Work

Update = Callable[[Array], Array]

WORST_ERROR = 1e-4  # of slopes that are still of use

_STEPS = 2.0 ** -np.arange(2, 42, 2)
_ANGLES = 0.2 / 2.0 ** np.arange(6)  # between each student and its teacher unit
_INSIDE = 1 / 16  # a step, as a fraction of the distance to the boundary


class Slopes(NamedTuple):
    rows: Array  # the derivative of the update along each direction
    error: float  # an estimate, relative to the largest of them


def natural_sizes(equations: Dynamics | Alike, at: Array) -> Array:
    """For each entry of a state, a change that would be large."""
    Q, R, w = state.unpack(at, equations.K)
    weights = np.full_like(w, np.abs([*w, *equations.w_teacher]).max() or 1.0)
    if equations.smooth:
        size = max(1.0, Q.max())
        return state.pack(np.full_like(Q, size), np.full_like(R, size), weights)
    students, teachers = np.sqrt(Q.diagonal()), np.sqrt(equations.T.diagonal())
    return state.pack(np.outer(students, students), np.outer(students, teachers), weights)


def smooth_slopes(update: Update, at: Array, directions: Array, sizes: Array) -> Work[Slopes]:
    """Fourth-order central differences.

    The step is the one at which the slope along a blend of all directions changes least, since
    the scale on which the update bends is the model's own affair.
    """
    lengths = _lengths(directions, sizes)
    blend = (np.cos(np.arange(len(directions))) * lengths) @ directions
    trials = []
    for step in _STEPS:
        trials.append(_fourth_order(update, at, step * blend) / step)
        yield 0.0
    with np.errstate(all="ignore"):
        changes = np.abs(np.diff(trials, axis=0)).max(axis=1) / np.abs(trials[1:]).max(axis=1)
    # Round-off can make two estimates agree by chance, but hardly three.
    errors = np.nan_to_num(np.maximum(changes[:-1] / 256, changes[1:]), nan=np.inf)
    best = int(errors.argmin())
    rows = np.empty_like(directions)
    for index, step in enumerate(_STEPS[best + 1] * lengths):
        rows[index] = _fourth_order(update, at, step * directions[index]) / step
        yield (index + 1) / len(rows)
    return Slopes(rows, float(errors[best]))


def slopes_from_inside(
    update: Update, at: Array, directions: Array, sizes: Array, inward: Array
) -> Work[Slopes]:
    """Slopes on the boundary of the possible overlaps.

    Outside the boundary the update of a kinked activation means nothing. At ``at + ε inward``
    its slopes are a power series in √ε, which is extrapolated to zero.
    """
    room = (np.abs(inward) / sizes).max()
    steps = _INSIDE * room * _ANGLES**2
    centres = at + np.outer(_ANGLES**2, inward)
    # The weights of Lagrange's polynomial at zero, with all the angles and without the widest.
    fine, coarse = (np.linalg.inv(np.vander(a))[-1] for a in (_ANGLES, _ANGLES[1:]))
    rows, error = np.empty_like(directions), 0.0
    for index, length in enumerate(_lengths(directions, sizes)):
        nudges = np.outer(length * steps, directions[index])
        ahead, behind = update(np.stack([centres + nudges, centres - nudges]))
        inside = (ahead - behind) / (2 * length * steps[:, None])
        rows[index] = fine @ inside
        error = max(error, np.abs(rows[index] - coarse @ inside[1:]).max())
        yield (index + 1) / len(rows)
    return Slopes(rows, error / (np.abs(rows).max() or 1.0))


def _lengths(directions: Array, sizes: Array) -> Array:
    """The multiple of each direction that makes a large change, as a power of two."""
    return 2.0 ** -np.ceil(np.log2((np.abs(directions) / sizes).max(axis=1)))


def _fourth_order(update: Update, at: Array, nudge: Array) -> Array:
    with np.errstate(all="ignore"):  # a step that is too long may leave the finite numbers
        far_behind, behind, ahead, far_ahead = update(at + np.outer([-2, -1, 1, 2], nudge))
        return (8 * (ahead - behind) - (far_ahead - far_behind)) / 12
