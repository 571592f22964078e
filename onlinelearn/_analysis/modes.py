"""The variables of a linearised system: the papers' four, or every overlap and trained weight."""

import numpy as np
import xarray as xr
from scipy.linalg import block_diag

from .. import _checks, _limits
from .._checks import Array
from .._errors import InputError
from .._models import Dynamics, Model, state
from .._results import layout
from .alike import Alike, is_exchangeable, teacher_axes


class Variables:
    """The directions in which a state of K = M students may be disturbed.

    ``directions`` has orthogonal rows: first ``Q_count`` that change Q, then those of R and w.
    """

    def __init__(self, model: Model, reduced: bool) -> None:
        self.model, self.reduced = model, reduced
        if reduced:
            _check_reducible(model)
        else:
            _check_size(model)
        if not model.teacher.T.any():
            raise InputError(
                "T is all zeros, which leaves the students no direction to learn. "
                "Give a teacher with a vector that is not zero."
            )
        self.equations = self.new_equations(first_order=False)
        K, T = self.equations.K, self.equations.T
        if reduced:
            matrices = np.array([np.eye(K), 1 - np.eye(K)][: min(K, 2)])
            rows, columns = np.triu_indices(K)
            blocks = [matrices[:, rows, columns], matrices.reshape(-1, K * K), np.empty((0, K))]
        else:
            # If the teacher's vectors depend on each other, so do the overlaps with them.
            axes = teacher_axes(T)
            span = np.eye(K) if axes.shape[1] == K else (axes / np.linalg.norm(axes, axis=0)).T
            trained = np.eye(K) if model.eta_w_ratio > 0 else np.empty((0, K))
            blocks = [np.eye(K * (K + 1) // 2), np.kron(np.eye(K), span), trained]
        self.directions = block_diag(*blocks)
        self.Q_count = len(blocks[0])
        self._readers = self.directions.T / (self.directions**2).sum(axis=1)

    def new_equations(self, first_order: bool) -> Dynamics | Alike:
        """The mean update, on states that the directions fit."""
        if self.reduced:
            return Alike(self.model, first_order)
        return Dynamics(self.model, len(self.model.teacher.T), first_order=first_order)

    def components(self, changes: Array) -> Array:
        """How much of each direction is in each change of state."""
        return changes @ self._readers


def _check_reducible(model: Model) -> None:
    if not is_exchangeable(model.teacher):
        raise InputError(
            "reduced = True needs a teacher whose units are all alike: independent vectors with "
            "equal norms, equal overlaps and equal weights. This one has T = "
            f"{_checks.shown(model.teacher.T)} and w = {_checks.shown(model.teacher.w)}. "
            "Use reduced=False, or Teacher.isotropic(M)."
        )
    if model.eta_w_ratio > 0:
        raise InputError(
            "reduced = True follows (Q, C, R, S) with the output weights clamped, but this model "
            f"trains them (eta_w_ratio = {model.eta_w_ratio:g}). Make the model with "
            "eta_w_ratio=0, or use reduced=False."
        )


def _check_size(model: Model) -> None:
    K = len(model.teacher.T)
    _limits.at_most(
        f"The number of overlaps and weights at K = {K}",
        state.size(K, K),
        _limits.MODES,
        "the number of teacher units, or use reduced=True",
    )


def spectrum_variables(eigenvalues: Array) -> dict[str, xr.Variable]:
    """Complex eigenvalues, a row for each η, as the variables of a result: largest first."""
    ordered = np.sort(eigenvalues.astype(complex), axis=-1)[:, ::-1]
    return {
        "eigenvalue": layout.variable("eigenvalue", ordered.real.copy(), ("eta",)),
        "eigenvalue_imag": layout.variable("eigenvalue_imag", ordered.imag.copy(), ("eta",)),
    }
