"""The linear algebra of an implicit step: its unknowns, their Jacobian, and Newton's equations."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import get_lapack_funcs

from ..._base.checks import Array
from ..._base.differences import Stencil, differences
from ..._model import Dynamics
from ..._model.dynamics.banded_jacobian import BandedJacobian

Solver = Callable[[Array], Array]

_DENSE = 60  # overlaps and weights, up to which a matrix is quicker than `Banded`
_NARROW = 100  # the ratio of two variances, up to which one measure of round-off serves both


def is_banded(dynamics: Dynamics) -> bool:
    """Whether implicit steps use `Banded`."""
    variances = dynamics.inputs.variances[dynamics.inputs.variances > 0]
    is_wide = variances.max() > _NARROW * variances.min()
    return bool(is_wide or (len(variances) > 2 and dynamics.size > _DENSE))


class Unknowns:
    """The entries of a state that move, in units of their sizes. Equal ones move as one."""

    def __init__(self, dynamics: Dynamics, state: Array, eta: float) -> None:
        self.dynamics, self._first = dynamics, state.copy()
        self._moving, self._group, self.chosen = _equal_entries(dynamics, state, eta)
        # Dividing by a power of two leaves every digit as it is.
        self._units = 2 ** np.round(np.log2(dynamics.sizes(state)[self.chosen]))

    def of(self, states: Array) -> Array:
        """The unknowns in states, or in changes of them."""
        return states.take(self.chosen, axis=-1) / self._units

    def states(self, unknowns: Array) -> Array:
        return self._filled(unknowns, self._first)

    def changes(self, unknowns: Array) -> Array:
        return self._filled(unknowns, 0.0)

    def update(self, unknowns: Array, rates: Array | float) -> Array:
        return self.of(self.dynamics.mean_update(self.states(unknowns), rates))

    def sizes(self, unknowns: Array) -> Array:
        return self.of(self.dynamics.sizes(self.states(unknowns)))

    def _filled(self, unknowns: Array, others: Array | float) -> Array:
        states = np.empty((*unknowns.shape[:-1], len(self._first)), unknowns.dtype)
        states[...] = others
        states[..., self._moving] = (unknowns * self._units).take(self._group, axis=-1)
        return states


class Dense:
    """The Jacobian of the unknowns as a matrix. `BandedJacobian` explains the methods."""

    def __init__(
        self, unknowns: Unknowns, at: Array, eta: float, stencil: Stencil, nudge: float
    ) -> None:
        nudges = nudge * unknowns.sizes(at)
        changes = differences(lambda x: unknowns.update(x, eta), at, np.diag(nudges), stencil)
        self._matrix = np.nan_to_num(changes.T / nudges)
        self.speed = self.speeds = np.abs(self._matrix).sum(axis=1).max()

    def solver(self, shift: complex) -> Solver:
        matrix = shift * np.eye(len(self._matrix)) - self._matrix
        factor, solve = get_lapack_funcs(("getrf", "getrs"), (matrix,))
        lu, rows, _ = factor(matrix)
        return lambda b: solve(lu, rows, b)[0]

    def growth(self, least: float) -> float:
        growth = float(np.linalg.eigvals(self._matrix).real.max())
        return growth if growth > least * self.speed else 0.0


class Banded:
    """The same for many bands."""

    def __init__(
        self, unknowns: Unknowns, at: Array, eta: float, stencil: Stencil, nudge: float
    ) -> None:
        whole = BandedJacobian(unknowns.dynamics, unknowns.states(at), eta, stencil, nudge)
        self._unknowns, self._whole = unknowns, whole
        self.speed, self.speeds = whole.speed, whole.speeds[unknowns.chosen]

    def solver(self, shift: complex) -> Solver:
        unknowns, solve = self._unknowns, self._whole.solver(shift)
        return lambda b: unknowns.of(solve(unknowns.changes(b)))

    def growth(self, least: float) -> float:
        return self._whole.growth(least)


class Newton:
    """Newton's equations for a step, if the Jacobian at each node is its ``ratios`` times J.

    They come apart in the eigenvectors of the matrix of ``slopes``, and one of each conjugate pair
    is enough.
    """

    def __init__(self, jacobian: Dense | Banded, slopes: Array, h: float, ratios: Array) -> None:
        self.lengths = h * ratios
        values, vectors = np.linalg.eig(slopes / self.lengths[:, None])
        kept = np.argsort(values.imag)[(values.imag < 0).sum() :]  # so a real one comes first
        self._to_modes = np.linalg.inv(vectors)[kept] / ratios
        self._from_modes = vectors[:, kept] * np.where(values[kept].imag > 0, 2, 1)
        self._solvers = [(jacobian.solver(s if s.imag else s.real), s.imag) for s in values[kept]]
        self._ratio = ratios[0]

    def correction(self, residual: Array) -> Array:
        """The change at the nodes that removes the residual."""
        pairs = zip(self._solvers, self._to_modes @ residual, strict=True)
        modes = [solve(r if is_complex else r.real) for (solve, is_complex), r in pairs]
        return (self._from_modes @ np.array(modes)).real

    def damped(self, miss: Array) -> Array:
        """What an error in the slope does to the state, within about a step."""
        return self._solvers[0][0](miss / self._ratio)


def mixed(tried: Array, corrections: Array) -> Array:
    """Anderson's mixture of the iterates: the one in which their corrections cancel best.

    A Jacobian is often wrong along a few slow directions only, and the iterates show which.
    """
    changes = np.diff(corrections, axis=0).reshape(len(tried) - 1, -1)
    products = changes @ changes.T
    norms = np.sqrt(products.diagonal()) + 1e-100
    aim = changes @ corrections[-1].ravel() / norms
    shares = np.linalg.lstsq(products / np.outer(norms, norms), aim, rcond=1e-12)[0] / norms
    return tried[-1] - np.tensordot(shares, np.diff(tried, axis=0), 1)


def _equal_entries(dynamics: Dynamics, state: Array, eta: float) -> tuple[Array, Array, Array]:
    """The places that move, the group of each, and one place of each group.

    A group holds entries that a symmetry keeps equal. Those that are equal only by chance part
    when the groups are nudged, each by another amount.
    """
    moving = dynamics.moving()
    marks, groups, sizes = state[moving], 0, dynamics.sizes(state)[moving]
    while True:
        _, first, group = np.unique(marks, return_index=True, return_inverse=True, equal_nan=False)
        if len(first) in (groups, len(moving)):
            return moving, group, moving[first]
        nudged, groups = state.copy(), len(first)
        nudged[moving] += 1e-3 * sizes[first][group] * np.sin(1.0 + group)
        marks = group + 1j * dynamics.mean_update(nudged, eta)[moving]
