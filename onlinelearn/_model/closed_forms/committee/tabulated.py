"""Activations with no module of their own: their SGD step, and what `series` needs of them."""

import functools
from typing import Any, NamedTuple

import numpy as np

from ...._base.checks import Array
from ...._base.compiled import inline
from ...._base.compiled.tables import look_up
from ...model import Step
from ...networks.activation import Activation
from ...networks.shape import shape_of
from ...units import Example
from . import accuracy, equations, series
from .levels import rules


class Rule(NamedTuple):
    N: float
    noise_variance: float
    weight_decay: float
    eta_w_ratio: float
    student: Array  # a table
    teacher: Array


@inline
def sgd_step(
    unit: Any, example: Example, square_norm: float, noise: float, eta: float, rule: Rule
) -> float:
    """As `equations.sgd_step`, where teacher and student may differ."""
    a, K, delta = example.a, len(example.pull), noise
    for p in range(len(a)):
        g, slope = unit(rule.student if p < K else rule.teacher, example.fields[p])
        delta += a[p] * g
        if p < K:
            example.pull[p], example.dw[p] = -a[p] * slope, rule.eta_w_ratio * g
    equations.scale_step(example, delta, eta, rule)
    return delta


STEP = Step(sgd_step, look_up)


@functools.lru_cache(maxsize=32)
def for_series(student: Activation, teacher: Activation) -> series.Activations:
    """The two activations, with rules that are exact if each is a polynomial or has two slopes."""
    both = student, teacher
    first, second = shapes = shape_of(student), shape_of(teacher)
    has_kink = bool(first.two_slopes or second.two_slopes)
    degrees = [len(one._coefficients) - 1 for one in both if one._coefficients is not None]
    if len(degrees) + sum(bool(one.two_slopes) for one in shapes) == 2:
        # A kinked teacher meets the product g′ g′ g of its students.
        degree = max(degrees, default=1) * (3 if has_kink and not first.two_slopes else 1)
        made, reaches, extrapolation = rules(degree), np.full((2, 2, 1), np.inf), 0.0
    else:
        extrapolation = accuracy.EXTRAPOLATION * any(one.curvature_jumps for one in shapes)
        of_student = accuracy.reaches(first, extrapolation, second.two_slopes, has_kink)
        reaches = np.array(
            [of_student, accuracy.reaches(second, extrapolation, first.two_slopes, False)]
        )
        made = rules(None)
    two_slopes = np.array([one.two_slopes or np.zeros(4) for one in shapes])
    tables, knots = (student._table, teacher._table), (first.knots, second.knots)
    return series.Activations(tables, knots, two_slopes, reaches, extrapolation, made)


def why_inaccurate(
    activations: tuple[Activation, Activation], variances: tuple[float, float], order: int
) -> str | None:
    """As `Model._why_inaccurate`, for the student's activation and the teacher's."""
    explain = accuracy.why_no_theory if order else accuracy.why_no_error
    reaches = for_series(*activations).reaches[:, : max(order, 1), -1].min(axis=1)
    for activation, reach, variance in zip(activations, reaches, variances, strict=True):
        if reason := explain(shape_of(activation), reach, variance):
            return reason
    return None
