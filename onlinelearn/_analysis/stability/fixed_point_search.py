"""The search for a root of the mean update near a given state.

With the update f and its Jacobian A in units of the state's size, a step s minimises

    |f + A s|² + μ² |s|²        μ ∝ |f|

This is Levenberg and Marquardt's method, damped by the residual. It is drawn to saddles as to
attractors. It settles the fast modes before it trusts the slow ones, and it does not move along a
line of fixed points. Each step ends on overlaps that vectors have: the equations have other roots.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._base import geometry, workers
from ..._base.checks import Array
from ..._base.differences import CENTRAL, differences
from ..._model import Dynamics
from . import linearisation
from .modes import Variables
from .points import FAINTEST, NEUTRAL, NO_UPDATE, NoFixedPoint, why_no_convergence

_LONGEST_MOVE = 0.1  # in one step, relative to the state's size
_CLOSE = 0.1  # a point at this distance is taken without looking for a nearer one
_LOST = 100.0  # the distance at which a try is given up
_LEGS = (4, 8, 16, 32, 64)  # steps along the flow between tries
_PATIENCE = 20  # steps in which the residual must halve
_FEW_JACOBIANS = 40  # in a whole search, where each is many quadratures
_ROUND_OFF, _AT_REST = 1e-15, 1e-12  # residuals: one that cannot be bettered, and one that will do
# With signs: an error at which the Jacobian has no room, and a share of Q that is none.
_NO_MISTAKES, _VANISHED = 3e-5, 1e-12


class _Linearised(NamedTuple):
    """The equations near a state, in units of a large move and of the fastest mode's time."""

    moves: Array  # a row for each variable
    to_update: Array  # the factor on each component of the mean update
    jacobian: Array


class FixedPointSearch:
    """The search from one state, at one learning rate."""

    def __init__(self, variables: Variables, dynamics: Dynamics, start: Array, eta: float) -> None:
        self._variables, self._dynamics, self._eta = variables, dynamics, eta
        self._are_signs = dynamics.parts.task.labels.are_signs
        # Signs set no length, so the point may lie at any.
        self._lost = _LOST**4 if self._are_signs else _LOST
        self._noise = dynamics.precision / 10 if dynamics.is_rough else 0.0
        self._jacobians_left = _FEW_JACOBIANS if dynamics.precision else np.inf
        self._start = start  # `_possible` looks at it
        self._start = self._possible(start)

    @np.errstate(all="ignore")  # a state that leaves the finite numbers ends its try
    def find(self) -> Array:
        """The nearest point that is found from the start, or from places on its way."""
        found: list[Array] = []
        flaw = None
        for state in self._along_the_flow():
            point = self._root(state)
            if point is not None and not (flaw := self._flaw(point)):
                found.append(point)
            if found and min(map(self.distance, found)) < self.distance(state) + _CLOSE:
                break
        if not found:
            reason = why_no_convergence(self._dynamics.model)
            if self._jacobians_left <= 0:
                reason += ". This step's average is slow, so the search is short: start close by"
            raise NoFixedPoint(flaw or f"the search never comes to rest, {reason}")
        return min(found, key=self.distance)

    def distance(self, state: Array) -> float:
        """The largest change since the start, relative to the size of what changed."""
        return float(np.abs((state - self._start) / self._sizes(self._start)).max())

    def _flaw(self, root: Array) -> str | None:
        """Why a root is no fixed point, if it is none. Signs have two such, whatever the rule."""
        if not self._are_signs:
            return None
        now, before = (self._dynamics.observe(one)["Q"].max() for one in (root, self._start))
        if now < _VANISHED * max(before, self._dynamics.T.max()):
            return "the vector shrinks for ever, and has no answer at zero. Give spherical=True"
        if self._dynamics.error(root) < _NO_MISTAKES:
            return (
                f"the update vanishes only at an error of zero, or below {_NO_MISTAKES:g}, where "
                "it has no Jacobian. The error nears zero as a power of time, if at all"
            )
        return None

    def _root(self, state: Array) -> Array | None:
        best, near, waited = state, None, 0
        least = mark = last = np.inf
        floor = max(_ROUND_OFF, self._noise / 10)
        while waited < (2 if least < 10 * floor else _PATIENCE) and least > floor:
            # The Jacobian is the whole cost, so it is kept for as long as it serves well.
            if near is None or not self._residual(state, near) < max(last / 10, 10 * floor):
                near = self._linearised(state)
            if near is None:
                break
            last = self._residual(state, near)
            if last < least:
                best, least = state, last
            mark, waited = (last, 0) if last < mark / 2 else (mark, waited + 1)
            state = self._possible(state + self._step(state, near) @ near.moves)
        return best if least < max(_AT_REST, self._noise) else None

    def _step(self, state: Array, near: _Linearised) -> Array:
        """The best step, among those that do not cross the boundary of the possible overlaps."""
        update = self._update(state, near)
        damping, count = max(np.abs(update).max() / (2 * _LONGEST_MOVE), NEUTRAL), len(update)
        system = [[near.jacobian, update[:, None]], [damping * np.eye(count, count + 1)]]
        triangle = np.linalg.qr(np.block(system), mode="r")[:count]
        workers.checkpoint()
        equally_dear = np.linalg.inv(triangle[:, :count]).T  # moves, as rows
        step = free = -triangle[:, count] @ equally_dear

        outside = self._outside(state)
        slopes = differences(self._outside, state, near.moves, CENTRAL)
        # In each band, some axes are held on the boundary and the others are free.
        axes = np.broadcast_to(np.eye(self._dynamics.K), outside.shape).copy()
        held = np.zeros(outside.shape[:-1], bool)
        slack = _ROUND_OFF * np.abs(slopes).max()
        while _hold_crossed(outside + np.tensordot(step, slopes, 1), slack, axes, held):
            workers.checkpoint()
            # Each pair once: its mirror image differs by round-off, and would count as a condition.
            pairs = np.triu(held[:, :, None] & held[:, None, :])
            effects = equally_dear @ (axes.mT @ slopes @ axes)[:, pairs]
            excess = (axes.mT @ (outside + np.tensordot(free, slopes, 1)) @ axes)[pairs]
            step = free - np.linalg.lstsq(effects.T, excess)[0] @ equally_dear
        return step

    def _along_the_flow(self) -> Iterator[Array]:
        """The start, then states ever further on its way, by implicit Euler steps."""
        yield (state := self._start)
        for steps in _LEGS:
            for _ in range(steps):
                if (near := self._linearised(state)) is None:
                    return
                update = self._update(state, near)
                # A step longer than 1/growth would run against the flow.
                growth = np.linalg.eigvals(near.jacobian).real.max()
                pace = max(np.abs(update).max() / _LONGEST_MOVE, 2 * growth, NEUTRAL)
                step = np.linalg.solve(pace * np.eye(len(update)) - near.jacobian, update)
                step /= max(1, np.abs(step).max() / _LONGEST_MOVE)
                state = self._possible(state + step @ near.moves)
            yield state

    def _linearised(self, state: Array) -> _Linearised | None:
        """None if the state is out of reach, or the search has gone on for too long."""
        if not (self.distance(state) < self._lost and self._jacobians_left > 0):
            return None
        self._jacobians_left -= 1
        variables = self._variables
        lengths = 1 / (np.abs(variables.directions) / self._sizes(state)).max(axis=1)
        moves = lengths[:, None] * variables.directions
        slopes = linearisation.rough_slopes(self._dynamics, state, moves, self._eta)
        jacobian = (variables.components(slopes) / lengths).T
        fastest = np.abs(jacobian).max()
        if fastest <= FAINTEST and state is self._start:
            raise NoFixedPoint(NO_UPDATE)
        if not FAINTEST < fastest < np.inf:
            return None
        return _Linearised(moves, 1 / (lengths * fastest), jacobian / fastest)

    def _update(self, state: Array, near: _Linearised) -> Array:
        change = self._dynamics.mean_update(state, self._eta)
        return near.to_update * self._variables.components(change)

    def _residual(self, state: Array, near: _Linearised) -> float:
        return float(np.abs(self._update(state, near)).max())

    def _sizes(self, state: Array) -> Array:
        """The longest vector's square for an overlap, and the largest weight for a weight.

        With signs, the teacher's length says nothing of the student's.
        """
        dynamics = self._dynamics
        blocks = dynamics.observe(state)
        weight = np.abs([*blocks["w"], *dynamics.w_teacher]).max() or 1.0
        own, teachers = blocks["Q"].max(), dynamics.T.max()
        Q, R = (own, np.sqrt(own * teachers)) if self._are_signs else (max(own, teachers),) * 2
        bands = dynamics.scales.per_band.reshape(*dynamics.T_in_state.shape[:-2], 1, 1)
        sizes = dynamics.layout.pack_shared(Q=Q * bands, R=R * bands, w=weight, w_cov=weight**2)
        return np.maximum(sizes, np.abs(state))

    def _outside(self, states: Array) -> Array:
        """Q − R T⁻¹ Rᵀ, with an axis for the bands even if there are none."""
        blocks, T, K = (
            self._dynamics.layout.unpack(states),
            self._dynamics.T_in_state,
            self._dynamics.K,
        )
        outside = geometry.outside_teacher(blocks["Q"], blocks["R"], T)
        return outside.reshape(*states.shape[:-1], -1, K, K)

    def _possible(self, state: Array) -> Array:
        """The state, with Q raised as far as vectors need, and no negative variance."""
        layout = self._dynamics.layout
        outside = self._outside(state).reshape(layout.places["Q"].shape)
        needs = {"Q": outside, "w_cov": layout.unpack(state).get("w_cov")}
        state = state + layout.pack(**{n: _lack(m) for n, m in needs.items() if m is not None})
        return self._dynamics.conserving(state, self._start)


def _hold_crossed(outside: Array, slack: float, axes: Array, held: Array) -> bool:
    """Turn the free axes to those of ``outside``, and hold any along which it is negative.

    Returns whether there are any. ``axes`` and ``held`` change in place.
    """
    before = held.sum()
    for matrix, own_axes, is_held in zip(outside, axes, held, strict=True):
        free = own_axes[:, ~is_held]
        extents, turn = np.linalg.eigh(free.T @ matrix @ free)
        own_axes[:, ~is_held] = free @ turn
        is_held[~is_held] = extents < -slack
    return bool(held.sum() > before)


def _lack(matrix: Array) -> Array:
    """The least that must be added to leave no negative eigenvalue."""
    extents, axes = np.linalg.eigh(matrix)
    return (axes * np.maximum(-extents, 0)[..., None, :]) @ axes.mT
