"""The error at a horizon, as a function of the rates at some times, and its gradient.

With the mean update f(x, η) and its Jacobian A, the *adjoint* λ(t) = ∂ε_g(end)/∂x(t) follows

    dλ/dt = −Aᵀ λ        backwards from λ(end) = ∂ε_g/∂x

and a change of the rate changes the final error by ∫ λ·(∂f/∂η) δη dt. On a discrete clock,
λ ← (I + A)ᵀ λ for each example. So one pass back gives the gradient for all the rates at once.
It goes by Radau's collocation, which is stable however long its steps are.
"""

import copy
import itertools
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ... import schedules
from ..._base import workers
from ..._base.checks import Array
from ..._base.differences import CENTRAL, FORWARD, SIXTH_ORDER, differences
from ..._base.errors import InputError
from ..._run.rates.schedule import as_schedule
from ..._run.runs import Runs
from ..._run.theory.solve import method_for
from ..stability import linearisation

_RTOL = 1e-9
_ROUND_OFF, _OF_SIGNS = 1e-13, 1e-7  # of a silent student's error, which for signs is an angle
_SHORTEST_STEP = 0.02  # of the typical time
_RADAU = np.array([0.4 - 0.06**0.5, 0.4 + 0.06**0.5, 1])
# The cheapest stencil and nudge, by how much a change of the state is magnified in ε_g. A plateau
# magnifies the round-off in A as much as it does the asymmetry, so the last nudge is long.
_STENCILS = ((1e4, FORWARD, 3e-8), (1e7, CENTRAL, 1e-5), (np.inf, SIXTH_ORDER, 2.0**-6))


class Typical(NamedTuple):
    """The scales of a model's learning, in which the search measures its steps."""

    rate: float  # at which the student learns well
    time: float  # in which a student near its teacher then closes in


class Slopes(NamedTuple):
    """The final error, with its derivatives by the rates."""

    error: float
    gradient: Array  # by the rate at each knot
    curvature: Array  # ∫ λ·∂²f/∂η² around each knot: the second derivative, if the run held still


class _Step:
    """A step back in time, over which λ is a cubic that obeys its equation at three nodes.

    If learning goes in whole steps, so do the nodes, and a step over three or fewer is exact.
    """

    def __init__(self, begin: float, end: float, discrete: bool) -> None:
        length = end - begin
        back = np.unique(np.ceil(_RADAU * length) - 1) if discrete else _RADAU * length
        self.times = np.maximum(end - back - discrete, begin)
        x, powers = back[:, None] / length, np.arange(1, len(back) + 1)
        self._values = x**powers
        if discrete:
            self._changes = (x + 1 / length) ** powers - self._values
            sums = np.array([length, (length - 1) / 2, (length - 1) * (2 - 1 / length) / 6])
        else:
            self._changes, sums = powers * x ** (powers - 1) / length, length / powers
        self.weights = np.linalg.solve((x ** (powers - 1)).T, sums[: len(back)])  # for a sum

    def take(self, adjoint: Array, transposed: Array) -> tuple[Array, Array]:
        """λ at the nodes and at the step's beginning, from λ at its end and Aᵀ at the nodes."""
        system = np.kron(self._changes, np.eye(len(adjoint)))
        system -= np.einsum("jk,jab->jakb", self._values, transposed).reshape(system.shape)
        terms = np.linalg.solve(system, (transposed @ adjoint).ravel()).reshape(-1, len(adjoint))
        return adjoint + self._values @ terms, adjoint + terms.sum(axis=0)


class FinalError:
    """ε_g at the horizon, for a rate that is linear in time between the ``knots``."""

    def __init__(self, runs: Runs, knots: Array, typical: Typical) -> None:
        self.knots, self._runs, self.dynamics = knots, runs, runs.dynamics
        self.typical, self._moving = typical, runs.dynamics.moving()
        self.silent = runs.dynamics.silent_error()
        are_signs = runs.dynamics.parts.task.labels.are_signs
        self.round_off = (_OF_SIGNS if are_signs else _ROUND_OFF) * self.silent
        discrete, self._unit = runs.dynamics.stride > 0, runs.dynamics.stride or 1.0
        edges = _edges(knots / self._unit, 1 if discrete else _SHORTEST_STEP * typical.time)
        edges = np.unique(np.floor(edges + 1e-6)) if discrete else edges
        if len(edges) < 2:
            raise InputError("until is shorter than one batch, so no step is taken. Raise it.")
        self._steps = [_Step(*ends, discrete) for ends in itertools.pairwise(edges)][::-1]
        self._times = self._unit * np.concatenate([step.times for step in self._steps])  # falling
        # The share that each knot's rate has in the rate at each node.
        self._shares = np.array([np.interp(self._times, knots, one) for one in np.eye(len(knots))])
        self._sums = (
            self._unit * self._shares * np.concatenate([step.weights for step in self._steps])
        )

    def __call__(self, rates: Array) -> float:
        """Infinite if the run does not get there."""
        return self._error(self.states(rates, self.knots[-1:])[0])

    def stretched(self, horizon: float) -> "FinalError":
        """The same with a later horizon."""
        knots = self.knots * (horizon / self.knots[-1])
        whole = self.dynamics.clock.counts_examples
        return FinalError(self._runs, np.rint(knots) if whole else knots, self.typical)

    def slopes(self, rates: Array) -> Slopes:
        """The error, with its derivatives."""
        dynamics, moving = self.dynamics, self._moving
        nudge = self.typical.rate * (0.01 if dynamics.rule.keeps_lengths and dynamics.stride else 1)
        states = self.states(rates, np.append(self._times[::-1], self.knots[-1]))[::-1]
        failed = Slopes(np.inf, *np.zeros((2, len(rates))))
        if (error := self._error(states[0])) == np.inf:
            return failed
        path, eta, adjoints = states[1:], rates @ self._shares, list[Array]()
        of_error = self._slopes(lambda x: dynamics.signed_error(x)[..., None], states[:1], np.inf)
        adjoint, sizes = of_error[0, :, 0], dynamics.sizes(path)[:, moving]
        for step in self._steps:
            nodes = slice(len(adjoints), len(adjoints) + len(step.times))
            update = partial(dynamics.mean_update, eta=eta[nodes, None])
            gain = np.abs(adjoint * sizes[nodes.start]).max() / (error + self.round_off)
            transposed = self._unit * self._slopes(update, path[nodes], gain)[..., moving]
            try:
                inside, adjoint = step.take(adjoint, transposed)
            except np.linalg.LinAlgError:  # The run is on its way to infinity.
                return failed
            adjoints.extend(inside)

        # The update is quadratic in η, but for batches on the sphere, so a long nudge is exact.
        low, middle, high = (dynamics.mean_update(path, eta + k * nudge) for k in (-1, 0, 1))
        by_rate = (high - low) / (2 * nudge), (high - 2 * middle + low) / nudge**2
        return Slopes(error, *(self._sums @ np.vecdot(adjoints, f[:, moving]) for f in by_rate))

    def _slopes(self, function: Callable[..., Array], states: Array, gain: float) -> Array:
        """At each state, a row for each of its entries that can move."""
        dynamics = self.dynamics
        _, stencil, nudge = next(one for one in _STENCILS if not gain > one[0])
        sizes = linearisation.natural_sizes(dynamics, states[0])
        lengths = np.full(len(states), nudge)
        if not dynamics.smooth:
            safe = [linearisation.safe_nudge(dynamics, state, sizes) for state in states]
            stencil, (states, lengths) = CENTRAL, map(np.array, zip(*safe, strict=True))
        nudges = lengths[:, None, None] * np.diag(sizes)[self._moving]
        return differences(function, states, nudges, stencil) / nudges.sum(axis=-1, keepdims=True)

    def states(self, rates: Array, times: Array) -> Array:
        """The run at these times. After the last knot its rate is level."""
        runs, states = copy.copy(self._runs), np.full((len(times), self.dynamics.size), np.nan)
        runs.times, runs.schedule = times, as_schedule(schedules.table(self.knots, rates))
        workers.unreported(lambda: method_for(runs, _RTOL).run(1.0, states, None))
        return states

    def _error(self, state: Array) -> float:
        error = float(self.dynamics.error(state))
        return error if np.isfinite(error) and np.isfinite(state).all() else np.inf


def _edges(knots: Array, shortest: float) -> Array:
    """The knots, and more times towards the two ends of the run, where things happen quickly."""
    end, last = float(knots[-1]), float(knots[-1] - knots[-2])
    edges = [knots[0]]
    for knot in knots[1:]:
        while edges[-1] < knot:
            rest = knot - edges[-1]
            longest = max(min(shortest, last), min(edges[-1] / 2, (end - edges[-1]) / 2))
            edges.append(knot if rest <= 1.3 * longest else edges[-1] + longest)
    return np.array(edges, float)
