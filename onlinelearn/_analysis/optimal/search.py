"""The search for the rates that give the lowest final error."""

from typing import NamedTuple

import numpy as np

from ..._base import workers
from ..._base.checks import Array
from .adjoint import FinalError
from .guesses import annealed, earliest_escape

_ELSEWHERE = 0.1  # a distance between two states, relative to the size of each entry
_REACH = 0.5  # of a rate plus the typical one: how far a round may raise it
_ROUNDS, _STEPS = 12, 15
_USUAL_GRADIENTS = 25  # in one search
_ENOUGH = 1e-3  # a round that lowers the error by a smaller share ends the search
_STEEPEST = 0.1  # of Σ |∂ ln ε_g / ∂ ln η| for each e-fold of learning; above it a search is stuck


class Candidate(NamedTuple):
    """The best schedule that a search has found so far."""

    rates: Array  # (knots,)
    log_error: float
    gradient: Array  # of that logarithm, as is the curvature
    curvature: Array
    converged: bool = False


def best_rates(error: FinalError) -> Candidate:
    """The better of two local searches, if the second promises to end somewhere else."""
    first = improved(error, annealed(error), progress=(0.1, 0.55))
    escape = earliest_escape(error, 0.9 * np.exp(first.log_error))
    end = error.states(first.rates, error.knots[-1:])[0]
    if (
        escape is None
        or (np.abs(escape.state - end) < _ELSEWHERE * error.dynamics.sizes(end)).all()
    ):
        return first
    rates = escape.rates
    if escape.time > error.knots[-1]:  # Shorten the way out first, where it is sure to be the best.
        rates = improved(error.stretched(escape.time), rates, rounds=1, progress=(0.6, 0.7)).rates
    second = improved(error, rates, progress=(0.7, 1))
    return min(first, second, key=lambda found: found.log_error)


def improved(
    error: FinalError,
    rates: Array,
    *,
    highest: float = np.inf,
    rounds: int = _ROUNDS,
    progress: tuple[float, float] = (0, 1),
) -> Candidate:
    """Rounds of L-BFGS on the error's logarithm, each in units that suit the schedule so far.

    ``progress`` is the share of the whole job that is done before this search, and after it.
    """
    from scipy.optimize import Bounds, minimize

    best = Candidate(np.minimum(rates, highest), np.inf, np.zeros(len(rates)), np.ones(len(rates)))
    done, finally_done = progress

    def objective(scaled: Array, units: Array) -> tuple[float, Array]:
        nonlocal best, done
        workers.checkpoint(done)
        done += (finally_done - done) / _USUAL_GRADIENTS  # How many it will take is not known.
        value, gradient, curvature = error.slopes(scaled * units)
        if not np.isfinite([value, *gradient]).all():  # the line search steps back from this
            return best.log_error + 10, np.zeros(len(scaled))
        value += error.round_off
        if np.log(value) <= best.log_error:
            best = Candidate(scaled * units, np.log(value), gradient / value, curvature / value)
        return np.log(value), gradient / value * units

    objective(best.rates, np.ones(len(rates)))
    for _ in range(rounds if np.isfinite(best.log_error) else 0):
        before, sizes = best.log_error, best.rates + 0.01 * error.typical.rate
        units = (np.abs(best.curvature) + np.abs(best.gradient) / sizes + 1e-6 / sizes**2) ** -0.5
        options = {"maxfun": _STEPS, "maxcor": _STEPS, "maxls": 12, "ftol": 1e-6, "gtol": 0}
        # Where a rate hardly matters, a free step would go so far that the run diverges.
        furthest = np.minimum(highest, best.rates + _REACH * (best.rates + error.typical.rate))
        settings = {"method": "L-BFGS-B", "bounds": Bounds(0, furthest / units), "options": options}
        minimize(objective, best.rates / units, (units,), jac=True, **settings)
        if before - best.log_error < _ENOUGH:
            free = (best.rates < 0.999 * highest) | (best.gradient > 0)
            folds = max(1, np.log(error.silent) - best.log_error)
            steepness = np.abs(best.gradient) @ (best.rates * free)
            return best._replace(converged=steepness < _STEEPEST * folds)
    return best
