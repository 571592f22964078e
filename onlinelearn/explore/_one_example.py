"""The explorer of chapter 1, one example at a time."""

from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from .. import plot
from .._model import SCM, Student, Teacher
from .._run.simulation import simulate
from .._run.theory import solve
from ._controls import Slider
from ._explorer import explorer

_SIZES = [10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700, 1000, 1500, 2000, 3000]


@explorer(
    N=Slider("inputs N", _SIZES, start=10, log=True),
    eta=Slider("learning rate η", [0.5, 1.0, 2.0, 2.5, 3.0, 4.0, 5.0], start=2.5),
)
def one_example(N: int, eta: float) -> tuple[xr.Dataset, Any]:
    """Eight training runs of one unit with N inputs, under the theory for infinitely many."""
    model = SCM(Teacher.isotropic(1), N=N)
    student = Student(Q=[[0.25]], R=[[0.0]])
    times = np.linspace(0, 20, 101)
    runs = simulate(model, student, eta, times=times, trials=8)
    theory = solve(model, student, eta, times=times)
    # At small N the runs span decades, and a band of one deviation would reach below zero.
    layers = plot.theory_over_runs(theory, runs)
    lines = [layer for layer in layers if not isinstance(layer, hv.Area)]
    return runs, plot.styled(hv.Overlay(lines), logy=True, ylim=(1e-8, 1))
