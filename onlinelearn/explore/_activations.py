"""The first explorer of chapter 15: which activations find which, and how soon."""

from functools import cache
from math import factorial
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr
from scipy import special

from .. import plot
from .._base.checks import Array
from .._model import SCM, Student, Teacher
from .._model.networks.activation import as_function
from .._run.theory import solve
from ..plot._style import restyled
from ._controls import Choice, Slider
from ._explorer import explorer
from ._numerals import scientific

_NAMES = ["erf", "gelu", "hermite2", "hermite3"]
_SIZES = [20, 50, *(lead * 10**power for power in range(2, 6) for lead in (1, 2, 5)), 10**6]
_DEGREES = np.arange(1, 7)  # the constant term says nothing about the direction
_TIMES = np.geomspace(10, 1e7, 145)
_ETA, _LOWEST = 1e-4, 1e-4


@cache
def _coefficients(name: str) -> Array:
    z, weights = special.roots_hermitenorm(100)
    weighted = as_function(name).g(z) * weights / weights.sum()
    found = [weighted @ special.eval_hermitenorm(p, z) / np.sqrt(factorial(p)) for p in _DEGREES]
    return np.round(found, 8)


@explorer(
    teacher=Choice("teacher's activation", _NAMES, start="hermite2"),
    student=Choice("student's activation", _NAMES, start="hermite2"),
    N=Slider("inputs N", _SIZES, start=1000, log=True),
)
def activations(teacher: str, student: str, N: int) -> tuple[xr.Dataset, Any]:
    """One unit on the sphere learns from another, at η = 10⁻⁴, from the overlap 1/√N."""
    model = SCM(
        Teacher.isotropic(1), N=N, activation=student, teacher_activation=teacher, spherical=True
    )
    ds = solve(model, Student([[1.0]], [[N**-0.5]]), _ETA, times=_TIMES, rtol=1e-6)
    R = ds.R.values.ravel()

    def dots(name: str, label: str, **look: Any) -> hv.Scatter:
        points = _DEGREES, _coefficients(name)
        return restyled(hv.Scatter(points, "degree p", "Hermite coefficient", label=label), **look)

    spectra = dots(teacher, "teacher", color="grey", size=13)
    spectra *= dots(student, "student", color=plot.unit_color(0), size=7)
    shared = _DEGREES[_coefficients(teacher) * _coefficients(student) != 0]
    exponent = f"lowest shared degree: {shared[0]}" if len(shared) else "no shared degree"
    curve = hv.Curve((_TIMES, np.where(R > _LOWEST, R, np.nan)), "time α", "overlap R")
    axes = {"logx": True, "logy": True, "xlim": (_TIMES[0], _TIMES[-1]), "ylim": (_LOWEST, 1.5)}
    return ds, (
        plot.styled(spectra, xlim=(0.5, 6.5), ylim=(-0.5, 2.7), title=exponent)
        + plot.styled(curve, color=plot.unit_color(0), title=_verdict(R), **axes)
    )


def _verdict(R: Array) -> str:
    if R[-1] < R[0]:
        return "the overlap shrinks"
    if R[-1] < 0.5:
        return "the overlap stays below ½"
    after = int(np.argmax(R >= 0.5))
    around = slice(after - 1, after + 1)
    return f"R = ½ at α = {scientific(np.interp(0.5, R[around], _TIMES[around]), digits=2)}"
