"""Units compared as functions of the input, which is all that the error can see of them.

Overlaps would mislead: an odd activation cannot tell (J, w) from (−J, −w), a ReLU cannot tell
(2J, w) from (J, 2w), and an RBF unit at the origin is far from silent.
"""

import numpy as np

from ..._base import geometry
from ..._base.checks import Array
from ..._model import Model
from ..._model.dynamics import Dynamics

_TINY = np.finfo(float).tiny


def pair_averages(model: Model, C: Array, K: int) -> Array:
    """⟨gₚ g_q⟩ for K students and then teacher units, as ¼⟨(gₚ + g_q)² − (gₚ − g_q)²⟩."""
    if (known := model._pair_averages(C, K)) is not None:
        return known
    p, q = np.triu_indices(len(C))
    pair_alone = Dynamics(model, 2, T=np.ones((1, 1)), w_teacher=np.zeros(1))
    Q = np.array([[C[p, p], C[p, q]], [C[p, q], C[q, q]]]).transpose(2, 0, 1)
    signs = np.array([[[1, 1]], [[1, -1]]])
    of_sum, of_difference = pair_alone.error(pair_alone.layout.pack(Q=Q, w=signs))
    averages = np.empty(C.shape)
    averages[p, q] = averages[q, p] = (of_sum - of_difference) / 2
    return averages


class UnitFunctions:
    """The K student units and then the M teacher units of one moment."""

    def __init__(self, model: Model, Q: Array, R: Array, w: Array) -> None:
        self.K = len(w)
        self.C = geometry.stack(Q, R, model.teacher.T)
        self.weights = np.concatenate([w, model.teacher.w])
        averages = np.nan_to_num(pair_averages(model, self.C, self.K))
        self.responses = np.sqrt(np.diag(averages))  # the root mean square of g
        scale = np.maximum(np.outer(self.responses, self.responses), _TINY)
        self.correlation = np.clip(averages, -scale, scale) / scale
        self.amplitudes = self.weights * self.responses  # signed, of w g
        # Teacher units that add nothing to the labels are no part of the task.
        self.targets = self.K + np.flatnonzero(self.amplitudes[self.K :])

    def size(self, units: Array | list[int], less: Array | list[int] | None = None) -> float:
        """The root mean square of the summed output of ``units``, less that of others."""
        a = np.zeros(len(self.amplitudes))
        for chosen, sign in ((units, 1), ([] if less is None else less, -1)):
            a[chosen] = sign * self.amplitudes[chosen]
        largest = max(np.abs(a).max(), _TINY)
        return largest * np.sqrt(max((a / largest) @ self.correlation @ (a / largest), 0.0))

    def silent_error(self) -> float:
        """The error of a student whose output is zero."""
        return self.size(self.targets) ** 2 / 2
