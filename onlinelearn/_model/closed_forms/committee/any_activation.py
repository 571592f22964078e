"""The averages of activations that have no closed forms: what `series` needs of them, and gives."""

import functools
from typing import NamedTuple

import numpy as np

from ...._base.checks import Array
from ...._base.compiled import Kernel
from ...averages.general import Averages
from ...averages.mean_step import MeanStep
from ...networks.activation import Activation
from ...networks.shape import shape_of
from ...overlaps.state import StateLayout
from ...parts import Parts
from . import accuracy, kinked, plane, relu, series
from .equations import PAIR, error_kernel, update_kernel
from .levels import quadrature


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
        nodes = series.plane_nodes(self._activations.quadrature.sizes[0])
        return 6e-8 * nodes * n * (K * (K - 1) / 2 + 0.2)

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
        made, reaches, extrapolation = quadrature(degree), np.full((2, 2, 1), np.inf), 0.0
    else:
        extrapolation = accuracy.EXTRAPOLATION * any(one.curvature_jumps for one in shapes)
        of_student = accuracy.reaches(first, extrapolation, second.two_slopes, has_kink)
        reaches = np.array(
            [of_student, accuracy.reaches(second, extrapolation, first.two_slopes, False)]
        )
        made = quadrature(None)
    two_slopes = np.array([one.two_slopes or np.zeros(4) for one in shapes])
    tables, knots = (student._table, teacher._table), (first.knots, second.knots)
    return series.Activations(tables, knots, two_slopes, reaches, extrapolation, made)
