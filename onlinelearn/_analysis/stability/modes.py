"""The variables of a linearised system: the papers' four, or every overlap and trained weight."""

import numpy as np
import xarray as xr
from scipy.linalg import null_space

from ..._base import checks, geometry, limits
from ..._base.checks import Array
from ..._base.errors import InputError
from ..._model import Dynamics, Model
from ..._results import layout
from .symmetric_ansatz import SymmetricDynamics, is_exchangeable


class Variables:
    """The directions in which a state of K students may be disturbed.

    ``directions`` has orthogonal rows: first ``scatter_count`` that change Q or the weights'
    covariance, then all the others.
    """

    def __init__(self, model: Model, K: int, *, reduced: bool = False) -> None:
        self.model, self.K, self.reduced = model, K, reduced
        if reduced:
            _check_reducible(model)
        self.equations = self.new_equations(first_order=False)
        if not reduced:
            what = f"The number of overlaps and weights at K = {K}"
            remedy = "the number of units, or use reduced=True where it is offered"
            limits.at_most(what, self.equations.layout.size, limits.MODES, remedy)
        if not model.teacher.T.any():
            raise InputError(
                "T is all zeros, which leaves the students no direction to learn. "
                "Give a teacher with a vector that is not zero."
            )
        groups = _reduced_directions(self.equations) if reduced else _directions(Dynamics(model, K))
        self.directions, self.scatter_count = np.vstack(groups), len(groups[0])
        self._readers = self.directions.T / (self.directions**2).sum(axis=1)

    def keep_lengths(self) -> None:
        """Leave out the changes of each student's length."""
        layout = self.equations.layout
        lengths = np.array([layout.pack(Q=np.diag(one)) for one in np.eye(self.K)])
        count = self.scatter_count
        others = null_space(lengths @ self.directions[:count].T).T @ self.directions[:count]
        self.directions, self.scatter_count = (
            np.vstack([others, self.directions[count:]]),
            len(others),
        )
        self._readers = self.directions.T / (self.directions**2).sum(axis=1)

    def new_equations(self, first_order: bool) -> Dynamics | SymmetricDynamics:
        """The mean update, on states that the directions fit."""
        if self.reduced:
            return SymmetricDynamics(self.model, first_order)
        return Dynamics(self.model, self.K, first_order=first_order)

    def components(self, changes: Array) -> Array:
        """How much of each direction is in each change of state."""
        return changes @ self._readers


def _reduced_directions(equations: Dynamics | SymmetricDynamics) -> list[Array]:
    K, pack = equations.K, equations.layout.pack
    matrices = np.array([np.eye(K), 1 - np.eye(K)][: min(K, 2)])
    return [pack(Q=matrices), pack(R=matrices)]


def _directions(dynamics: Dynamics) -> list[Array]:
    state, each = dynamics.layout, np.eye(dynamics.size)
    places, M = state.places["R"], len(dynamics.T)
    of_R = [
        np.einsum("sm,kmx->ksx", _span(T), each[band]).reshape(-1, state.size)
        for T, band in zip(
            dynamics.T_in_state.reshape(-1, M, M), places.reshape(-1, dynamics.K, M), strict=True
        )
    ]
    scatter = np.intersect1d(dynamics.moving(), np.flatnonzero(state.pack_shared(Q=1, w_cov=1)))
    others = np.setdiff1d(dynamics.moving(), [*scatter, *state.entries("R")])
    return [each[scatter], *of_R, each[others]]


def _span(T: Array) -> Array:
    """If the teacher's vectors depend on each other, so do the overlaps with them."""
    axes = geometry.spanning(T)
    return np.eye(len(T)) if axes.shape[1] == len(T) else (axes / np.linalg.norm(axes, axis=0)).T


def _check_reducible(model: Model) -> None:
    inputs, rule = model._parts.task.inputs, model._parts.rule
    if not inputs.is_isotropic or rule.batch_size > 1:
        raise InputError(
            "reduced = True lets four students stand for all, which needs isotropic inputs and "
            "single examples. Use reduced=False."
        )
    if not is_exchangeable(model.teacher):
        raise InputError(
            "reduced = True needs a teacher whose units are all alike: independent vectors with "
            "equal norms, equal overlaps and equal weights. This one has T = "
            f"{checks.shown(model.teacher.T)} and w = {checks.shown(model.teacher.w)}. "
            "Use reduced=False, or Teacher.isotropic(M)."
        )
    if rule.trains_weights:
        raise InputError(
            "reduced = True follows (Q, C, R, S) with the output weights clamped, but this model "
            f"trains them (eta_w_ratio = {rule.eta_w_ratio:g}). Make the model with "
            "eta_w_ratio=0, or use reduced=False."
        )


def spectrum_variables(eigenvalues: Array) -> dict[str, xr.Variable]:
    """Complex eigenvalues, a row for each η, as the variables of a result: largest first."""
    ordered = np.sort(eigenvalues.astype(complex), axis=-1)[:, ::-1]
    return {
        "eigenvalue": layout.variable("eigenvalue", ordered.real.copy(), ("eta",)),
        "eigenvalue_imag": layout.variable("eigenvalue_imag", ordered.imag.copy(), ("eta",)),
    }
