"""The equations of K students that are all alike, at a cost that does not depend on K.

The update of students 0 and 1 is a sum over pairs of units. Among the m = K − 2 other students it
has m terms that name one unit twice, and m (m − 1) that name two. Two stand-ins with their
output weights multiplied by (m, 0) give m² and 0 such terms, and by (m/2, m/2) give m²/2 of each.
So (2/m − 1) times the first update plus (2 − 2/m) times the second is the update of all K.
If the teacher's units are alike too, the same stand-ins serve for them.
"""

import numpy as np

from ..._base.checks import Array
from ..._base.geometry import NO_EXTENT
from ..._model import Dynamics, Model, Teacher
from ..._model.dynamics.sizes import sizes_at

_KEPT = 4  # two students and two stand-ins
_ROUND_OFF = 1e-12


def pattern(K: int, diagonal: Array | float, elsewhere: Array | float) -> Array:
    """K × K matrices with one value on the diagonal and another off it."""
    on, off = (np.asarray(value)[..., None, None] for value in (diagonal, elsewhere))
    return np.where(np.eye(K, dtype=bool), on, off)


def all_equal(values: Array) -> bool:
    """Whether these numbers differ by round-off at most."""
    return bool(np.ptp(values) <= _ROUND_OFF * np.abs(values).max())


def is_exchangeable(teacher: Teacher) -> bool:
    """Whether the teacher's vectors are independent, and swapping two units changes nothing."""
    T, M = teacher.T, len(teacher.T)
    even = np.abs(T - pattern(M, T[0, 0], T[0, -1])).max() <= _ROUND_OFF * T[0, 0]
    extents = np.array([T[0].sum(), T[0, 0] - T[0, 1:2].sum()])  # T's eigenvalues, if it is even
    return bool(even and extents.min() > NO_EXTENT * extents.max()) and all_equal(teacher.w)


class SymmetricDynamics:
    """`Dynamics` for the first four of K = M students, which stand for all of them.

    In each state, Q has one value on its diagonal and one off it, and w has one value. So has R
    if the teacher is exchangeable, and otherwise its rows are equal. The update of w is right up
    to a positive factor, since a model may divide that learning rate by the number of students.
    """

    def __init__(self, model: Model, first_order: bool) -> None:
        teacher = model.teacher
        self.K, others = min(len(teacher.T), _KEPT), len(teacher.T) - 2
        self.exchangeable = is_exchangeable(teacher)
        self.T = teacher.T[: self.K, : self.K] if self.exchangeable else teacher.T
        self.w_teacher = teacher.w[: len(self.T)]
        parts = [(1.0, np.ones(self.K))]
        if others > 2:
            parts = [
                (2 / others - 1, np.array([1, 1, others, 0])),
                (2 - 2 / others, np.array([1, 1, others / 2, others / 2])),
            ]
        self._parts = []
        for share, counts in parts:
            weights = self.w_teacher * counts if self.exchangeable else self.w_teacher
            dynamics = Dynamics.with_teacher(
                model, self.K, self.T, weights, first_order=first_order
            )
            factors = 1 + dynamics.layout.pack(w=counts - 1)
            self._parts.append((share, dynamics, factors))
        self.layout, self.smooth = dynamics.layout, dynamics.smooth
        self.T_in_state = self.T
        self.scales = Dynamics.with_teacher(model, self.K, self.T, self.w_teacher).scales

    def sizes(self, states: Array) -> Array:
        """For each entry of each state, a change that would be large."""
        return sizes_at(self.scales, states)

    def mean_update(self, states: Array, eta: float) -> Array:
        """The mean change of each state per unit of time."""
        total = sum(share * d.mean_update(states * by, eta) for share, d, by in self._parts)
        Q, R, w = (self.layout.unpack(np.asarray(total))[name] for name in "QRw")
        other = min(1, self.K - 1)
        if self.exchangeable:
            R = pattern(self.K, R[..., 0, 0], R[..., 0, other])
        else:
            R[...] = R[..., :1, :]
        w[...] = w[..., :1]
        return self.layout.pack(Q=pattern(self.K, Q[..., 0, 0], Q[..., 0, other]), R=R, w=w)

    def error(self, states: Array) -> Array:
        """ε_g at each state."""
        return np.maximum(sum(share * d.error(states * by) for share, d, by in self._parts), 0)
