"""`optimal_schedule`: the learning rate, moment by moment, that ends with the lowest error."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from ... import schedules
from ..._base import blas, checks, limits, workers
from ..._base.errors import InputError, warn
from ..._model import Dynamics, Model, Student, check_model, realisable, theory_of
from ..._model.model import with_parts
from ..._results import layout
from ..._run.runs import Runs
from ..._run.theory import solve
from ..stability import linearisation
from ..stability.points import check_student_has_slopes
from .adjoint import FinalError, Typical
from .ceiling import ceiling
from .search import Candidate, best_rates, improved

# The times at which the rate is free, among the 501 of a result: closest together at the two ends.
_EARLY, _LATE = (0, 1, 2, 3, 5, 7, 10, 15, 20, 30), (470, 480, 485, 490, 495, 497, 498, 499, 500)
_KNOTS = np.array([*_EARLY, *range(40, 470, 20), *_LATE]) / 500


def optimal_schedule(model: Model, student: Student, until: float) -> xr.Dataset:
    """The schedule that leaves the lowest error at the time ``until``, and the run that it gives.

    The rate runs straight between about 40 times, and is improved from two first guesses until
    the error stops falling. So the result is a local optimum, and no proof that none is better.

    For an RBF with trained output weights, the rate stays below the attribute ``rate_limit``. That
    is 0.45 of ``eta_max``, unless simulated networks do much better with more. The theory alone
    would choose rates at which many of them fail.

    Parameters
    ----------
    model, student
        As for `solve`. Signs need K = M = 1. So does any other step without a closed form, which
        must also be smooth, and can take a minute or two.
    until
        The horizon.

    Returns
    -------
    xarray.Dataset
        The result of `solve` at ``eta=1``, with the learning rate as ``rate`` against ``time``.
        ``schedules.table(best.time, best.rate)`` replays it. If the search has not converged,
        there is a warning, and the attribute ``converged`` is 0.

    Examples
    --------
    >>> model = ol.SCM(ol.Teacher.isotropic(2), N=500, noise_variance=0.01)
    >>> student = model.random_student(K=2, seed=0, asymmetry=0.05)
    >>> best = ol.optimal_schedule(model, student, until=300)
    >>> replay = ol.schedules.table(best.time, best.rate)
    >>> runs = ol.simulate(model, student, 1.0, until=300, schedule=replay, trials=4)
    """
    check_model(model)
    fluctuating = model._parts.weights_fluctuate
    theory, until = theory_of(model, fluctuating), checks.number("until", until, positive=True)
    runs = Runs(theory, student, 1.0, until, None, 0, None)
    _check_possible(runs)
    knots = np.unique(runs.times[np.rint(_KNOTS * (len(runs.times) - 1)).astype(int)])
    error = FinalError(runs, knots, _typical(runs))
    best, limit = _searched(partial(best_rates, error)), {}
    if fluctuating:
        limit["rate_limit"] = highest = ceiling(model, student, knots, best.rates)
        best = _searched(partial(improved, error, best.rates, highest=highest))
    rate = np.interp(runs.times, knots, best.rates)
    replay = schedules.table(runs.times, rate)
    ds = solve(model, student, 1.0, until=until, schedule=replay)
    _report(best, error.round_off)
    ds = ds.assign(rate=layout.variable("rate", rate, ("time",)))
    title = f"{ds.attrs['title']}, with the best schedule"
    return ds.assign_attrs(title=title, converged=int(best.converged), **limit)


def _check_possible(runs: Runs) -> None:
    dynamics = runs.dynamics
    dynamics.check_accuracy(runs.student.Q)
    dynamics.check_differentiable("optimal_schedule")
    limits.at_most("The number of overlaps and weights", dynamics.size, limits.MODES, "K")
    remedy = "Compare a few of onlinelearn.schedules with solve"
    if dynamics.is_rough:
        raise InputError(
            "optimal_schedule needs the Jacobian all along the run. This model's step jumps or has "
            "a kink, so its average is too rough and too slow for that, unless one unit learns the "
            f"signs of another. {remedy}."
        )
    if dynamics.precision and (dynamics.K > 1 or len(dynamics.T) > 1):
        raise InputError(
            "This model's step has no closed form, and optimal_schedule would need its average "
            f"some 100,000 times. It serves such a step only for K = M = 1. {remedy}."
        )
    if not dynamics.parts.descends_error:
        check_student_has_slopes(dynamics, runs.student.Q)


def _searched(search: Callable[[], Candidate]) -> Candidate:
    with blas.one_thread():
        return workers.run_job(search, "optimal_schedule")


def _typical(runs: Runs) -> Typical:
    """A rate a few times below the largest at which a student still learns.

    Gradient descent is judged near the teacher. Another rule may never go there, nor suit M units,
    and is judged at the student's start.
    """
    model = runs.dynamics.model
    descends = (quiet := realisable(model))._parts.descends_error
    model, K = (quiet, model.teacher.M) if descends else (_bare(model), runs.dynamics.K)
    first, full = (Dynamics(model, K, first_order=order) for order in (True, False))
    if descends:
        T = full.T_in_state
        solution = full.layout.pack(Q=T, R=T, w=full.w_teacher)
        offset = full.layout.pack(Q=0.01 * T.max() * np.eye(K))
        at, sizes = solution + offset, full.sizes(solution)
    else:
        at = runs.first_state()
        offset = sizes = linearisation.natural_sizes(full, at)
    if (rate := linearisation.balanced_rate(first, full, at)) is None:
        raise InputError(
            f"Near this {'teacher' if descends else 'student'} the mean update is zero, or lost in "
            "round-off, so no rate is better than another. Give a teacher with weights and norms "
            "of order one, and units that the inputs reach (for an RBF, wider ones or a lower N)."
        )
    speed = np.abs(first.mean_update(at, rate) / sizes).max()
    return Typical(rate, float((offset / sizes).max() / speed))


def _bare(model: Model) -> Model:
    """Without decay and the sphere, which would hide how far the step itself goes."""
    return with_parts(model, rule=replace(model._parts.rule, weight_decay=0.0, keeps_lengths=False))


def _report(best: Candidate, floor: float) -> None:
    if best.log_error < np.log(2 * floor):
        warn(
            f"The error reaches round-off, {floor:.0e}, before the horizon. Many schedules get "
            "there, and this is only one of them. Shorten until, or give the model noise."
        )
    elif not best.converged:
        warn(
            "The search for the best schedule has not converged. This is the best that it found, "
            "and a better one exists nearby. Shorten until, or start from a student that is less "
            "symmetric, as with model.sample_student."
        )
