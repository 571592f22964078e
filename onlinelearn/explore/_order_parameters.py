"""The explorer of chapter 2, order parameters."""

from functools import cache
from math import copysign, sqrt
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from .. import plot
from .._base import checks
from .._model import SCM, Student, Teacher
from .._run.theory import solve
from ..plot._style import restyled
from ._controls import Slider, steps
from ._explorer import explorer

_OVERLAPS = "overlap R", "square length Q"


@explorer(
    Q=Slider("square length Q", [0.1, 0.25, 0.5, 1.0, 1.5, 2.0], start=1.0, limits=(0.0, 2.0)),
    R=Slider("overlap R", steps(-1, 1, 0.1), start=0.5, limits=(-1.4, 1.4)),
)
def order_parameters(Q: float, R: float) -> tuple[xr.Dataset, Any]:
    """The fields of one student and one teacher unit, and the path of learning from there."""
    longest = sqrt(checks.number("Q", Q))
    note = ""
    if abs(R) > longest:
        R = copysign(longest, R)
        note = f"R held at its limit, {R:.2f}"
    times = np.linspace(0, 6, 121) ** 2
    ds = solve(SCM(Teacher.isotropic(1)), Student([[Q]], [[R]]), eta=1.0, times=times)
    return ds, _fields(Q, R, float(ds.eps_g[0, 0])) + _path(ds, note)


@cache
def _normals() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((2, 400))


def _fields(Q: float, R: float, error: float) -> Any:
    y, z = _normals()
    x = R * y + sqrt(max(Q - R**2, 0)) * z
    axes = "teacher's field y", "student's field x"
    agreement = hv.Curve(([-4, 4], [-4, 4]), *axes, label="x = y")
    cloud = hv.Scatter((y, x), *axes, label="400 inputs")
    layers = restyled(agreement, color="grey", line_width=1)
    layers *= restyled(cloud, color=plot.unit_color(0), size=4, alpha=0.6)
    return plot.styled(layers, xlim=(-4, 4), ylim=(-6, 6), title=f"error ε_g = {error:.4f}")


def _path(ds: xr.Dataset, note: str) -> Any:
    R, Q = ds.R.values.ravel(), ds.Q.values.ravel()
    span = np.linspace(-1.5, 1.5, 61)
    edge = hv.Curve((span, span**2), *_OVERLAPS, label="Q = R²")
    path = hv.Curve((R, Q), *_OVERLAPS, label="learning")
    student = hv.Scatter((R[:1], Q[:1]), *_OVERLAPS)
    teacher = hv.Scatter(([1.0], [1.0]), *_OVERLAPS, label="teacher")
    layers = [
        restyled(edge, color="grey", line_width=1),
        restyled(path, color=plot.unit_color(0)),
        restyled(student, color=plot.unit_color(0), size=10),
        restyled(teacher, color="black", marker="x", size=14, line_width=2),
    ]
    return plot.styled(hv.Overlay(layers), xlim=(-1.5, 1.5), ylim=(-0.05, 2.25), title=note or " ")
