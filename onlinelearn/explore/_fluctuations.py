"""The explorer of chapter 9, simulations and fluctuations."""

from functools import cache
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from .. import plot
from .._model import SCM, Student, Teacher
from .._run.simulation import simulate
from .._run.theory import solve
from ..plot._style import restyled
from ._controls import Slider
from ._explorer import explorer

_ETA = 1.0
_TIMES = np.linspace(0, 100, 51)
# Four stops along, N is four times as large.
_SIZES = [10, 15, 20, 30, 40, 60, 80, 120, 160, 240, 320, 480, 640, 960, 1280]
_REFERENCE_N = 100
_HEAD_START = Student(Q=0.25 * np.eye(2), R=0.1 * np.eye(2))


def _committee(N: int) -> SCM:
    return SCM(Teacher.isotropic(2), N=N)


@cache
def _reference() -> xr.Dataset:
    """The theory at one N. A committee's deviations at any other follow from 1/√N."""
    return solve(_committee(_REFERENCE_N), _HEAD_START, _ETA, times=_TIMES, variance=True)


@explorer(
    N=Slider("inputs N", _SIZES, start=160, limits=(4, 2000), log=True),
    trials=Slider("trials", [3, 10, 40], start=10, limits=(2, 50)),
)
def fluctuations(N: int, trials: int) -> tuple[xr.Dataset, Any]:
    """Simulated runs of a committee of two units, against the predicted mean and spread."""
    runs = simulate(_committee(N), _HEAD_START, _ETA, times=_TIMES, trials=trials)
    theory = _reference().assign(R_std=_reference().R_std * np.sqrt(_REFERENCE_N / N))
    over_runs = plot.theory_over_runs(theory, runs, "R", student=0, teacher=0)

    axes = ("time", "time α (examples / N)"), ("spread", "standard deviation of R[0, 0]")
    entry = {"eta": 0, "student": 0, "teacher": 0, "time": slice(1, None)}
    predicted = hv.Curve((_TIMES[1:], theory.R_std.isel(entry).values), *axes, label="theory")
    spread = runs.R.isel(entry).std("trial", ddof=1)
    measured = hv.Scatter((_TIMES[1:], spread.values), *axes, label="runs")
    spreads = restyled(predicted, color=plot.unit_color(0))
    spreads *= restyled(measured, color="grey", size=5)
    restyled(over_runs, ylim=(-0.2, 1.3))
    return runs, over_runs + plot.styled(spreads, logy=True, ylim=(3e-4, 1))
