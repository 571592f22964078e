"""`fixed_point`: the place near a student where the mean update vanishes, and its stability."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..._base import checks, limits
from ..._base.errors import InputError, warn
from ..._model import Dynamics, Model, Student, theory_of
from . import groups, linearisation
from .fixed_point_search import FixedPointSearch
from .modes import Variables
from .points import (
    NoFixedPoint,
    Point,
    check_student_has_slopes,
    check_teacher_has_slopes,
    eigenvalues_and_escape,
    points_as_result,
    rates_above_zero,
)

_FAR = 0.5  # of the longest vector's square, or of the largest weight


def fixed_point(
    model: Model,
    student: Student | xr.Dataset,
    eta: ArrayLike,
    *,
    first_order: bool = False,
    weight_fluctuations: bool | None = None,
) -> xr.Dataset:
    """The fixed point near a student, stable or not, for any K and M: a plateau, or a floor.

    Parameters
    ----------
    model
        Any model. Fixed output weights stay the student's. A step that jumps, as with signs or
        the absolute loss, needs K = 1.
    student
        Where to look: a `Student`, or one run of a result, at its selected time or else its last.
    eta
        A learning rate, or several. Each search starts from ``student``.
    first_order
        Drop the terms of second order in the step.
    weight_fluctuations
        As in `solve`. With them, the point has ``w_cov`` too.

    Returns
    -------
    xarray.Dataset
        As from `symmetric_point`: ``Q``, ``R``, ``w`` and ``eps_g`` against ``eta``, with
        ``eigenvalue`` and the direction of escape, and ``loss`` where `solve` gives it. A point far
        from the student gets a warning. An η without a point gets a warning, NaN and ``status`` 2;
        if no η has one, that is an error. Above 2,000 overlaps over all the bands of `Inputs`,
        the eigenvalues are those of groups of neighbouring bands.

    Examples
    --------
    >>> noisy = ol.SCM(ol.Teacher.isotropic(1), noise_variance=0.1)
    >>> floor = ol.fixed_point(noisy, ol.Student([[1.0]], [[1.0]]), eta=[0.1, 0.2])
    >>> print(floor.eps_g.values.round(4))
    [0.0009 0.0019]
    """
    model = theory_of(model, weight_fluctuations)
    if isinstance(student, xr.Dataset):
        student = Student.from_result(student)
    start, rates = Dynamics(model, 1).start(student), rates_above_zero(eta)
    first_order = checks.flag("first_order", first_order)
    whole = Dynamics(model, start.K, first_order=first_order)
    dynamics = groups.within_reach(whole)
    variables = Variables(dynamics.model, start.K)
    if dynamics.rule.keeps_lengths:
        variables.keep_lengths()
    dynamics.check_accuracy(start.Q)
    check_teacher_has_slopes(dynamics)
    check_student_has_slopes(dynamics, start.Q)
    if dynamics.is_rough and start.K > 1:
        raise InputError(
            "fixed_point needs the Jacobian. This model's step jumps or has a kink, so its average "
            "is too rough to show the slow modes in which several units part. Use K = 1, or follow "
            "the student with solve until it rests."
        )
    limits.memory("The result", len(rates) * 12 * whole.size, "the list eta or the student")
    first = start.state(whole.layout)
    merged = groups.merged(first, whole, dynamics)
    far: list[float] = []

    def find(eta: float) -> Point:
        search = FixedPointSearch(variables, dynamics, merged, eta)
        state = search.find()
        slopes = linearisation.slopes_anywhere(dynamics, state, variables.directions, eta)
        if not dynamics.parts.descends_error and dynamics.is_at_limit(state):
            raise NoFixedPoint("the search ends where the step's average is not accurate")
        if not (
            slopes.error < linearisation.worst_error(dynamics) and np.isfinite(slopes.rows).all()
        ):
            raise NoFixedPoint(
                "the search ends where the mean update has no Jacobian, as when a unit with a "
                "kink shrinks to zero or merges with another"
            )
        if search.distance(state) > _FAR:
            far.append(eta)
        jacobian = variables.components(slopes.rows).T
        stability = eigenvalues_and_escape(variables, state, jacobian, slopes.error)
        point = Point(state, float(dynamics.error(state)), *stability)
        return groups.in_bands(point, dynamics, whole, first, eta)

    sought = "fixed point within reach of this student"
    ds = points_as_result(find, whole, rates, "fixed_point", sought, first_order=int(first_order))
    if far:
        warn(
            f"The fixed point at eta = {checks.shown(np.sort(far))} is far from the student, and "
            "a run from there may never visit it. To be sure, follow the student with solve "
            "until it slows down, and start from that moment."
        )
    return ds
