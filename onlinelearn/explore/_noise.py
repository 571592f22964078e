"""The explorer of chapter 11, noise and annealing."""

from functools import cache
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from .. import plot, schedules
from .._model import SCM, Student, Teacher
from .._run.theory import solve
from ..plot._style import restyled
from ._controls import Choice, Slider
from ._explorer import explorer
from ._numerals import scientific

_ETA = 0.5
_TIMES = np.geomspace(1, 10_000, 120)
_ONSETS = [float(n) for n in (4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75, 100, 125, 150, 200)]
_SCHEDULES = {
    "1/time": schedules.inverse_time,
    "1/√time": lambda start: schedules.power_law(start, 0.5),
    "exponential": lambda start: schedules.exponential(start, timescale=start),
}


@cache
def _specialised() -> Student:
    model = SCM(Teacher.isotropic(3), N=100, noise_variance=0.01)
    return Student.from_result(solve(model, model.sample_student(3, seed=0), _ETA, times=[300]))


@explorer(
    noise_variance=Slider("noise variance σ²", [0.001, 0.01, 0.1], start=0.01, log=True),
    schedule=Choice("schedule", list(_SCHEDULES), start="1/time"),
    onset=Slider("cooling starts at α₀", _ONSETS, start=40.0, log=True),
)
def noise(noise_variance: float, schedule: str, onset: float) -> tuple[xr.Dataset, Any]:
    """A committee that has just specialised goes on learning from noisy labels, as η decays."""
    model = SCM(Teacher.isotropic(3), noise_variance=noise_variance)
    factor = _SCHEDULES[schedule](onset)
    ds = solve(model, _specialised(), _ETA, times=_TIMES, schedule=factor, rtol=1e-7)
    constant = solve(model, _specialised(), _ETA, times=_TIMES, rtol=1e-7)

    def line(values: Any, quantity: str, label: str, **look: str) -> hv.Curve:
        return restyled(hv.Curve((_TIMES, values), "time α", quantity, label=label), **look)

    error, blue = "generalisation error ε_g", plot.unit_color(0)
    errors = (
        line(ds.eps_g.values[0], error, "annealed", color=blue)
        * line(constant.eps_g.values[0], error, "constant η", color=plot.unit_color(1))
        * line(1.5 * noise_variance / _TIMES, error, "3σ²/2α", color="grey", line_dash="dashed")
    )
    # An exponential underflows to zero, which a logarithmic axis cannot place.
    rates = line(np.maximum(_ETA * factor(_TIMES), 1e-9), "learning rate η", "", color=blue)
    title = f"error at the end: {scientific(ds.eps_g.values[0, -1], digits=3)}"
    return ds, (
        plot.styled(errors, logx=True, logy=True, ylim=(1e-7, 0.2), title=title)
        + plot.styled(rates, logx=True, logy=True, ylim=(1e-4, 1))
    )
