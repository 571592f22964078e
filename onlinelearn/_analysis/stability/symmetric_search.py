"""Where students that are all alike come to rest.

Such students are a common vector plus the corners of a regular simplex, so their state is

    d = Q − C      the size of the simplex, which is orthogonal to the teacher
    z              the square length of the common vector outside the teacher's span
    r              its coordinates inside that span
    w              the output weight

Any d ≥ 0 and z ≥ 0 belong to real vectors. The search follows the mean update from the model's
usual start by implicit Euler steps that lengthen until they are Newton's (pseudo-transient
continuation), so it ends at the point that attracts that start and not at any other root.
"""

from typing import Any

import numpy as np

from ..._base import geometry
from ..._base.checks import Array
from ..._base.differences import FOURTH_ORDER, ONE_SIDED, differences
from ..._model import Model
from .points import FAINTEST, NEUTRAL, NO_UPDATE, NoFixedPoint, why_no_convergence
from .symmetric_ansatz import SymmetricDynamics, pattern

_D, _Z, _R, _W = 0, 1, slice(2, -1), -1
_MOST_STEPS = 600
_LONGEST_MOVE = 0.15  # in one step, relative to the student's size
_NUDGE = 2e-5


class SymmetricSearch:
    """The search for the symmetric point of one model."""

    def __init__(self, model: Model, first_order: bool) -> None:
        teacher = model.teacher
        self.dynamics, self._K = SymmetricDynamics(model, first_order), len(teacher.T)
        if self.dynamics.exchangeable:
            self._axes = np.full((self._K, 1), np.sqrt(teacher.T[0].sum() / self._K))
        else:
            self._axes = geometry.spanning(teacher.T)
        self._to_r = np.linalg.pinv(self._axes[: len(self.dynamics.T)]).T
        self._trained = model._parts.rule.trains_weights
        usual = model.random_student(16, seed=0, asymmetry=0)
        scales = self.dynamics.scales  # The usual start is meant for a teacher of order one.
        self._norm = usual.Q.diagonal().mean() * min(scales.bend, teacher.T.max())
        self._weight = usual.w.mean() * scales.weight if self._trained else teacher.w[0]
        self._least_weight = 0.1 * scales.weight
        self._why_no_convergence = why_no_convergence(model)
        self._far = 1e8 * max(scales.square, teacher.T.max())

    def find(self, eta: float, identical: bool) -> Array:
        """The point (d, z, r, w) at which the students rest."""
        start = np.zeros(self._axes.shape[1] + 3)
        start[[_D, _Z, _W]] = self._norm, self._norm / self._K, self._weight
        free = np.ones(len(start), bool)
        free[[_D, _W]] = not identical, self._trained
        if identical:
            start[_D] = 0
        point, jacobian = self._follow(start, free, eta)

        # Students may close in on each other as slowly as 1/time, and never quite arrive.
        if not identical and self.dynamics.smooth and point[_D] < 1e-2 * self._square_norm(point):
            merged = point.copy()
            merged[_D], free[_D] = 0, False
            merged, merged_jacobian = self._follow(merged, free, eta)
            if self._splitting_rate(merged, eta) <= 0.1 * NEUTRAL * np.abs(jacobian).max():
                point, jacobian = merged, merged_jacobian
        if self._trained:
            jacobian[_W] *= np.abs(jacobian[:_W]).max() / (np.abs(jacobian[_W]).max() or 1.0)
        rates = np.abs(np.linalg.eigvals(jacobian))
        if rates.min() < 1e-2 * NEUTRAL * rates.max():
            raise NoFixedPoint(
                "the students stop anywhere on a line of fixed points, depending on their start"
            )
        return point

    def overlaps(self, points: Array, K: int, M: int) -> dict[str, Array]:
        """Q, R and w of the first K students and M teacher units."""
        Q = self._square_norm(points)
        R = points[..., None, _R] @ self._axes[:M].T
        w = points[..., _W, None]
        Q = pattern(K, Q, Q - points[..., _D])
        return {"Q": Q, "R": R.repeat(K, axis=-2), "w": w.repeat(K, axis=-1)}

    def state(self, points: Array) -> Array:
        """Points as states of `dynamics`."""
        return self.dynamics.layout.pack(
            **self.overlaps(points, self.dynamics.K, len(self.dynamics.T))
        )

    def _square_norm(self, points: Array) -> Any:
        common = points[..., _Z] + (points[..., _R] ** 2).sum(axis=-1)
        return common + (1 - 1 / self._K) * points[..., _D]

    def _update(self, points: Array, eta: float) -> Array:
        change = self.dynamics.layout.unpack(self.dynamics.mean_update(self.state(points), eta))
        Q, R, w = (change[name] for name in "QRw")
        d, r = Q[:, 0, 0] - Q[:, 0, 1], R[:, 0] @ self._to_r
        z = Q[:, 0, 0] - (1 - 1 / self._K) * d - 2 * (points[:, _R] * r).sum(axis=-1)
        return np.column_stack([d, z, r, w[:, 0]])

    def _splitting_rate(self, merged: Array, eta: float) -> float:
        """The rate at which identical students part."""
        step = 1e-3 * max(self._square_norm(merged), 1e-2 * self._norm)
        nudge = step * np.eye(len(merged))[[_D]]
        change = differences(lambda points: self._update(points, eta), merged, nudge, FOURTH_ORDER)
        return float(change[0, _D] / step)

    def _linearised(self, point: Array, free: Array, eta: float) -> tuple[Array, Array, Array]:
        """The sizes of the free variables and, in those units, the update and its Jacobian."""
        norm = max(self._square_norm(point), 1e-6 * self._norm)
        sizes = np.full(len(point), np.sqrt(norm))
        sizes[[_D, _Z, _W]] = norm, norm, max(abs(point[_W]), self._least_weight)
        # One-sided differences never ask for a negative d or z.
        nudges = _NUDGE * np.diag(sizes)[free]

        def update(points: Array) -> Array:
            return (self._update(points, eta) / sizes)[:, free]

        with np.errstate(all="ignore"):
            jacobian = differences(update, point, nudges, ONE_SIDED).T / _NUDGE
            return sizes[free], update(point[None])[0], jacobian

    def _follow(self, start: Array, free: Array, eta: float) -> tuple[Array, Array]:
        """The resting point of the free variables, and their Jacobian there."""
        point, identity = start.copy(), np.eye(free.sum())
        span, last_move = 0.1, np.inf  # a step's time, in units of the fastest mode's
        for done in range(_MOST_STEPS):
            sizes, update, jacobian = self._linearised(point, free, eta)
            fastest = np.abs(jacobian).max()
            if done == 0 and fastest < FAINTEST:
                raise NoFixedPoint(NO_UPDATE)
            if not (FAINTEST < fastest < np.inf and self._square_norm(point) < self._far):
                break
            update, jacobian = update / fastest, jacobian / fastest
            growth = np.linalg.eigvals(jacobian).real.max()
            if growth > 0:  # a longer step would run against the flow, towards an unstable root
                span = min(span, 0.5 / growth)
            while (
                move := np.abs(step := np.linalg.solve(identity / span - jacobian, update)).max()
            ) > _LONGEST_MOVE:
                span /= 2
            least = 0.1 * point[[_D, _Z]]
            point[free] += step * sizes
            point[[_D, _Z]] = np.maximum(point[[_D, _Z]], least)
            if span > 1e8 and (move < 1e-13 or last_move <= move < 1e-5):
                return point, jacobian * fastest
            span, last_move = min(3 * span, 1e12), move
        raise NoFixedPoint(f"the students never come to rest, {self._why_no_convergence}")
