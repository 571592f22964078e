"""Derivatives of the mean update along given directions, to nearly full precision."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._base import geometry
from ..._base.checks import Array
from ..._base.differences import CENTRAL, FOURTH_ORDER, differences
from ..._model import Dynamics
from .symmetric_ansatz import SymmetricDynamics

Update = Callable[[Array], Array]

WORST_ERROR = 1e-4  # of slopes that are still of use

_STEPS = 2.0 ** -np.arange(2, 42, 2)
_ANGLES = 0.2 / 2.0 ** np.arange(6)  # between each student and its teacher unit
_INSIDE = 1 / 16  # a step, as a fraction of the distance to the boundary
_NUDGE = 1e-6  # of a large change
_ROUGH_NUDGE, _ROUGH_ERROR = 1e-2, 1e-2  # as `_NUDGE` and `WORST_ERROR`, if the update `is_rough`
_ON_BOUNDARY = 1e-8  # of a square length


class Slopes(NamedTuple):
    """Part of a Jacobian, by finite differences."""

    rows: Array  # (directions, size) the derivative of the update along each direction
    error: float  # an estimate, relative to the largest of them


def worst_error(dynamics: Dynamics) -> float:
    """That of the best slopes which this mean update can be expected to have."""
    return _ROUGH_ERROR if dynamics.is_rough else WORST_ERROR


def natural_sizes(equations: Dynamics | SymmetricDynamics, at: Array) -> Array:
    """The sizes of a state's entries. At a kink angles count, so each vector has its own length."""
    sizes = equations.sizes(at)
    if equations.smooth:
        return sizes
    students = np.sqrt(equations.layout.unpack(at)["Q"].diagonal())
    teachers, weights = np.sqrt(equations.T.diagonal()), equations.layout.unpack(sizes)["w"]
    Q, R = np.outer(students, students), np.outer(students, teachers)
    return equations.layout.pack(Q=Q, R=R, w=weights)


def balanced_rate(
    first: Dynamics | SymmetricDynamics, full: Dynamics | SymmetricDynamics, at: Array
) -> float | None:
    """An η at which the second order neither drowns in the first nor cancels it, if any is."""
    eta, sizes = 1.0, full.sizes(at)
    for _ in range(40):
        with np.errstate(all="ignore"):
            drift, whole = (equations.mean_update(at, eta) / sizes for equations in (first, full))
            ratio = float(np.abs(whole - drift).max() / np.abs(drift).max())
        if not np.isfinite(ratio):
            break
        eta *= 0.3 / max(ratio, 1e-10)
        if 0.2 < ratio < 0.4:
            return eta
    return None


def smooth_slopes(update: Update, at: Array, directions: Array, sizes: Array) -> Slopes:
    """Fourth-order central differences.

    The step is the one at which the slope along a blend of all directions changes least, since
    the scale on which the update bends is the model's own affair.
    """
    lengths = lengths_of(directions, sizes)
    blend = (np.cos(np.arange(len(directions))) * lengths) @ directions
    trials = differences(update, at, np.outer(_STEPS, blend), FOURTH_ORDER)
    with np.errstate(all="ignore"):
        trials /= np.outer(_STEPS, sizes)
        changes = np.abs(np.diff(trials, axis=0)).max(axis=1) / np.abs(trials[1:]).max(axis=1)
    # Round-off can make two estimates agree by chance, but hardly three.
    errors = np.nan_to_num(np.maximum(changes[:-1] / 256, changes[1:]), nan=np.inf)
    best = int(errors.argmin())
    steps = _STEPS[best + 1] * lengths[:, None]
    rows = differences(update, at, steps * directions, FOURTH_ORDER) / steps
    return Slopes(rows, float(errors[best]))


def slopes_from_inside(
    update: Update, at: Array, directions: Array, sizes: Array, inward: Array
) -> Slopes:
    """Slopes on the boundary of the possible overlaps.

    Outside the boundary the update of a kinked activation means nothing. At ``at + ε inward``
    its slopes are a power series in √ε, which is extrapolated to zero.
    """
    room = (np.abs(inward) / sizes).max()
    steps = _INSIDE * room * _ANGLES**2
    centres = at + np.outer(_ANGLES**2, inward)
    # The weights of Lagrange's polynomial at zero, with all the angles and without the widest.
    fine, coarse = (np.linalg.inv(np.vander(a))[-1] for a in (_ANGLES, _ANGLES[1:]))
    rows, rougher = np.zeros((2, *directions.shape))
    lengths = lengths_of(directions, sizes)[:, None]
    for centre, step, weight, other in zip(centres, steps, fine, [0, *coarse], strict=True):
        inside = differences(update, centre, step * lengths * directions, CENTRAL) / (
            step * lengths
        )
        rows, rougher = rows + weight * inside, rougher + other * inside
    error, largest = (np.abs(one * lengths / sizes).max() for one in (rows - rougher, rows))
    return Slopes(rows, float(error / (largest or 1.0)))


def slopes_anywhere(dynamics: Dynamics, at: Array, directions: Array, eta: float) -> Slopes:
    """Slopes at any state that vectors have, by whichever of the two methods suits it."""
    sizes = natural_sizes(dynamics, at)
    arguments = (lambda states: dynamics.mean_update(states, eta), at, directions)
    if dynamics.smooth:
        return smooth_slopes(*arguments, sizes)
    room, square_sines = _clearances(dynamics, at)
    if room > _ON_BOUNDARY:
        return smooth_slopes(*arguments, room * sizes)
    # The series in √ε reaches only as far as the nearest unit that is not parallel.
    reach = square_sines[square_sines > _ON_BOUNDARY].min(initial=1)
    inward = reach * sizes * dynamics.layout.pack(Q=np.eye(dynamics.K))
    return slopes_from_inside(*arguments, sizes, inward)


def rough_slopes(dynamics: Dynamics, at: Array, directions: Array, eta: float) -> Array:
    """Slopes that will do for a search, at a fraction of the cost."""
    sizes = natural_sizes(dynamics, at)
    at, nudge = (at, _NUDGE) if dynamics.smooth else safe_nudge(dynamics, at, sizes)
    steps = nudge * lengths_of(directions, sizes)[:, None]
    changes = differences(lambda x: dynamics.mean_update(x, eta), at, steps * directions, CENTRAL)
    return changes / steps


def safe_nudge(dynamics: Dynamics, at: Array, sizes: Array) -> tuple[Array, float]:
    """A state next to ``at``, and a share of ``sizes`` that keeps it among the possible ones."""
    room = _clearances(dynamics, at)[0]
    lift = max(_ON_BOUNDARY - room, 0) * sizes * dynamics.layout.pack(Q=np.eye(dynamics.K))
    nudge = _ROUGH_NUDGE if dynamics.is_rough else _NUDGE
    return at + lift, min(nudge, _INSIDE * max(room, _ON_BOUNDARY))


def _clearances(dynamics: Dynamics, at: Array) -> tuple[float, Array]:
    """How far the students are from the boundary, and their square sines with all units."""
    blocks, K = dynamics.layout.unpack(at), dynamics.K
    C = geometry.stack(blocks["Q"], blocks["R"], dynamics.T)
    norms = np.sqrt(C.diagonal())
    C /= np.outer(norms, norms)
    outside = geometry.outside_teacher(C[:K, :K], C[:K, K:], C[K:, K:])
    return float(np.linalg.eigvalsh(outside)[0]), 1 - C[:K] ** 2


def lengths_of(directions: Array, sizes: Array) -> Array:
    """The multiple of each direction that makes a large change, as a power of two."""
    return 2.0 ** -np.ceil(np.log2((np.abs(directions) / sizes).max(axis=1)))
