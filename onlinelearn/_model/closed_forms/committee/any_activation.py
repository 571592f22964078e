"""The averages of activations that have no closed forms: what `series` needs of them, and gives."""

import functools
from typing import NamedTuple

import numpy as np

from ...._base.checks import Array
from ...._base.compiled import Kernel
from ...averages.general import Averages
from ...averages.mean_step import MeanStep
from ...networks.activation import Activation
from ...networks.shape import Shape, shape_of
from ...overlaps.state import StateLayout
from ...parts import Parts
from . import accuracy, kinked, levels, plane, relu, series
from .equations import PAIR, error_kernel, update_kernel


class Workspace(NamedTuple):
    step: MeanStep
    noise_variance: float
    averages: Array  # (4, n, n)
    series: series.Series


class SeriesAverages(Averages):
    """For the student's activation and the teacher's. Where they are not accurate, they are NaN."""

    reach_impossible_states = is_closed_form = True

    def __init__(
        self, parts: Parts, layout: StateLayout, activations: tuple[Activation, Activation]
    ) -> None:
        super().__init__(parts, layout)
        self._shapes, self._activations = tuple(map(shape_of, activations)), _tables(*activations)

    def workspace(self, step: MeanStep, threads: int) -> Workspace:
        arrays = series.new_series(self._activations, self.n)
        return Workspace(step, self.parts.task.noise_variance, arrays.averages, arrays)

    def errors(self) -> Kernel:
        return error_kernel(series, plane, False)

    def mean_updates(self, threaded: bool) -> Kernel:
        # `kinked` could serve smooth units too, but takes twice as long to compile.
        has_kink = any(shape.two_slopes for shape in self._shapes)
        return update_kernel(series, kinked if has_kink else plane, False)

    def pair_averages(self, work: Workspace) -> Array:
        return work.averages[PAIR]

    def seconds(self) -> float:
        K, n, (student, teacher) = self.layout.K, self.n, self._shapes
        if student.two_slopes:
            return relu.SECONDS * (1 if teacher.two_slopes else 10) * K * (K + 1) * n * (n + 1) / 4
        sizes, reaches = self._activations.quadrature.sizes, self._activations.reaches
        level = sizes[(reaches[:, 1, :-1].min(axis=0) < 1).sum()]  # that of unit vectors
        each = 5e-10 * level[levels.IN_PLANE] * level[levels.SQUARED_TERMS]
        return float(n * (5e-7 * K + each * (K * (K - 1) / 2 + 0.2)))

    def why_inaccurate(self, student: float, teacher: float, order: int) -> str | None:
        explain = accuracy.why_no_theory if order else accuracy.why_no_error
        reaches = self._activations.reaches[:, : max(order, 1), -1].min(axis=1)
        reasons = map(explain, self._shapes, reaches, (student, teacher))
        return next(filter(None, reasons), None)


@functools.lru_cache(maxsize=32)
def _tables(student: Activation, teacher: Activation) -> series.Activations:
    """The two activations, with rules that are exact if each is a polynomial or has two slopes."""
    both = student, teacher
    first, second = shapes = shape_of(student), shape_of(teacher)
    has_kink = bool(first.two_slopes or second.two_slopes)
    degrees = [len(one._coefficients) - 1 for one in both if one._coefficients is not None]
    if len(degrees) + sum(bool(one.two_slopes) for one in shapes) == 2:
        # A kinked teacher meets the product g′ g′ g of its students.
        degree = max(degrees, default=1) * (3 if has_kink and not first.two_slopes else 1)
        made, reaches = levels.quadrature(levels.exact(degree)), np.full((2, 2, 1), np.inf)
        extrapolation = 0.0
    else:
        extrapolation = accuracy.EXTRAPOLATION * any(one.curvature_jumps for one in shapes)
        made, reaches = _best_levels(first, second, extrapolation)
    two_slopes = np.array([one.two_slopes or np.zeros(4) for one in shapes])
    tables, knots = (student._table, teacher._table), (first.knots, second.knots)
    return series.Activations(tables, knots, two_slopes, reaches, extrapolation, made)


def _best_levels(
    student: Shape, teacher: Shape, extrapolation: float
) -> tuple[levels.Quadrature, Array]:
    """The rules and their reaches. Even nodes are cheaper, if their last levels reach as far."""
    has_kink = bool(student.two_slopes or teacher.two_slopes)

    def reaches(family: tuple[levels.Split | levels.Even, ...]) -> Array:
        ours = accuracy.reaches(family, student, extrapolation, teacher.two_slopes, has_kink)
        theirs = accuracy.reaches(family, teacher, extrapolation, student.two_slopes, False)
        return np.array([ours, theirs], order="C")

    split = reaches(levels.SPLIT)
    if not (has_kink or extrapolation):
        even = reaches(levels.EVEN)
        if (even[..., -len(levels.SPLIT) :] >= split).all():
            return levels.quadrature(levels.EVEN), even
    return levels.quadrature(levels.SPLIT), split
