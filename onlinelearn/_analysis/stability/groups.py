"""Fixed points among more bands than a Jacobian's eigenvalues can be found for.

Neighbouring bands are merged into *groups* that keep Σ λ T and Σ λ f. Only those two sums decide
where gradient descent rests and up to which η it is stable, since a mode that neither grows nor
decays has no time scale to compare with λ. Other eigenvalues move a little. A point found among the
groups is split into the bands again, and finished there by Newton's method.
"""

import numpy as np

from ..._base import geometry, limits, workers
from ..._base.checks import Array
from ..._base.differences import CENTRAL, FORWARD, differences
from ..._model import Dynamics
from ..._model.dynamics.banded_jacobian import BandedJacobian
from ..._model.tasks.distributions import Blocks, InputDistribution, StandIn
from .points import NoFixedPoint, Point

_PER_OCTAVE = (4, 2, 1)  # groups, for as long as there are too many
_MOST_ITERATIONS, _AT_REST = 30, 1e-12
_NEUTRAL = 1e-8  # of a band's fastest rate: Newton's method does not move along a slower mode


class Groups(StandIn):
    """Groups of equal width in log λ. The slowest and the fastest bands stay apart."""

    def __init__(self, inputs: InputDistribution, per_octave: int) -> None:
        super().__init__(inputs)
        variances = inputs.variances
        count = np.count_nonzero(variances)
        octave = np.floor(per_octave * np.log2(variances[:count]))
        near_an_end = 2 ** np.arange(0, int(np.log2(count)), 2)
        edges = [0, *np.flatnonzero(np.diff(octave)) + 1, *near_an_end, *count - near_an_end]
        self._starts = np.unique([*edges, min(count, len(variances) - 1)])
        self._group = self._starts.searchsorted(np.arange(len(variances)), side="right") - 1
        # A group learns at the mean rate of the teacher's parts in it.
        weights = variances * np.trace(inputs.T_in_state, axis1=1, axis2=2) + 1e-200
        self.variances = self._summed(weights * variances) / self._summed(weights)
        own = self.variances[self._group]
        self._ratios = np.divide(variances, own, np.ones(len(own)), where=own > 0)
        self.shares, self.T_in_state = self.merged(inputs.shares), self.merged(inputs.T_in_state)

    def merged(self, of_bands: Array) -> Array:
        """Overlaps or shares in each group, which count in the fields as those of the bands do."""
        return self._summed((of_bands.T * self._ratios).T)

    def in_bands(self, blocks: Blocks) -> Blocks:
        """The students are the same mixtures of the teachers throughout a group."""
        Q, R, T, group = blocks["Q"], blocks["R"], self.T_in_state, self._group
        mixtures = (R @ np.linalg.pinv(T, rtol=geometry.NO_EXTENT, hermitian=True)).take(group, -3)
        outside = geometry.outside_teacher(Q, R, T) / self.shares[:, None, None]
        R = mixtures @ self._inputs.T_in_state
        Q = R @ mixtures.mT + self._inputs.shares[:, None, None] * outside.take(group, -3)
        return {"Q": Q, "R": R}

    def _summed(self, values: Array) -> Array:
        return np.add.reduceat(values, self._starts)


def within_reach(dynamics: Dynamics) -> Dynamics:
    """The same equations if they are few enough, and otherwise those of `Groups`."""
    grouped = dynamics
    for per_octave in () if dynamics.inputs.is_isotropic else _PER_OCTAVE:
        if grouped.size > limits.MODES:
            grouped = dynamics.among(Groups(dynamics.inputs, per_octave))
    return grouped


def merged(state: Array, dynamics: Dynamics, grouped: Dynamics) -> Array:
    """A state, for the equations from `within_reach`."""
    if not isinstance(groups := grouped.inputs, Groups):
        return state
    blocks = dynamics.layout.unpack(state)
    return grouped.layout.pack(**blocks | {name: groups.merged(blocks[name]) for name in "QR"})


def in_bands(
    point: Point, grouped: Dynamics, dynamics: Dynamics, start: Array, eta: float
) -> Point:
    """The point of the whole equations, from that of the grouped ones."""
    if grouped is dynamics:
        return point

    def split(states: Array) -> Array:
        blocks = grouped.layout.unpack(states)
        return dynamics.layout.pack(**blocks | grouped.inputs.in_bands(blocks))

    state, jacobian = _at_rest(dynamics, split(point.state), start, eta)
    escape = differences(split, point.state, 1e-4 * point.escape[None], CENTRAL)[0]
    values = point.eigenvalues.copy()
    if escape.any() and not (rate := values[values.real.argmax()]).imag:
        nearer = jacobian.solver(shift := 1.01 * rate.real)
        for _ in range(6):  # Inverse iteration, an even number of times so that the sign is kept.
            last = escape / np.abs(escape).max()
            escape = nearer(last)
        values[np.isclose(values, rate, rtol=1e-5, atol=0)] = shift - last @ last / (last @ escape)
    return Point(state, float(dynamics.error(state)), values, escape / (np.abs(escape).max() or 1))


def _at_rest(
    dynamics: Dynamics, state: Array, start: Array, eta: float
) -> tuple[Array, BandedJacobian]:
    overlaps = dynamics.size / len(dynamics.inputs.variances)
    limits.memory("The Jacobian", 8 * overlaps * dynamics.size, "K, M or the bands")
    for _ in range(_MOST_ITERATIONS):
        workers.checkpoint()
        state = dynamics.conserving(state, start)
        jacobian = BandedJacobian(dynamics, state, eta, FORWARD, 3e-8)
        update = dynamics.mean_update(state, eta)
        if (np.abs(update) <= _AT_REST * jacobian.speeds * dynamics.sizes(state)).all():
            return state, jacobian
        state = state + jacobian.solver(1e-100, _NEUTRAL)(update)
    raise NoFixedPoint("groups of the bands have one, but the bands themselves do not rest there")
