"""The second explorer of chapter 15: what a minibatch saves, and what it costs."""

from functools import cache
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from .. import plot
from .._analysis.curves.crossing import time_to
from .._model import SCM, Student, Teacher
from .._run.theory import solve
from ..plot._style import restyled
from ._controls import Slider
from ._explorer import explorer

_N, _UNTIL, _GOAL = 200, 400, 1e-4
_STUDENT = Student(Q=0.5 * np.eye(2), R=np.diag([0.2, 0.1]))
_SIZES = [1, 2, 5, 10, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700, 1000, 2000]


def _run(batch_size: int, eta: float) -> xr.Dataset:
    """Saved at the ends of steps, closely at first for the sake of the logarithmic axis."""
    last = _UNTIL * _N // batch_size
    steps = np.unique(np.r_[np.geomspace(1, last, 60), np.linspace(0, last, 161)].round())
    model = SCM(Teacher.isotropic(2), N=_N, batch_size=batch_size)
    return solve(model, _STUDENT, eta, times=steps * batch_size / _N)


@cache
def _single(eta: float) -> xr.Dataset:
    return _run(1, eta)


@explorer(
    batch_size=Slider("batch size b", _SIZES, start=20, log=True),
    eta=Slider("learning rate η", [0.3, 0.6, 1.0, 1.75], start=1.0),
)
def batches(batch_size: int, eta: float) -> tuple[xr.Dataset, Any]:
    """Two units learn two in 200 dimensions, from minibatches and from single examples."""
    ds = _run(batch_size, eta)
    runs = [(_single(eta), 1, "single examples", "grey", "dashed")]
    runs += [(ds, batch_size, "batches", plot.unit_color(0), "solid")]
    by_examples: list[hv.Curve] = []
    by_steps: list[hv.Curve] = []
    for run, size, label, color, dash in runs:
        alpha, errors = run.time.values, np.maximum(run.eps_g.values[0], 1e-9)
        axes = (by_examples, alpha, "time α"), (by_steps, (alpha * _N / size).round(), "steps")
        for layers, x, name in axes:
            curve = hv.Curve((x, errors), name, "generalisation error ε_g", label=label)
            layers.append(restyled(curve, color=color, line_dash=dash))

    needed = time_to(ds, _GOAL).item()
    titles = [f"to 10⁻⁴: α = {needed:.0f}", f"to 10⁻⁴: {needed * _N / batch_size:,.0f} steps"]
    first, second = titles if np.isfinite(needed) else ["10⁻⁴ is not reached", ""]
    look = {"logy": True, "ylim": (1e-6, 5)}
    return ds, (
        plot.styled(hv.Overlay(by_examples), xlim=(0, _UNTIL), title=first, **look)
        + plot.styled(hv.Overlay(by_steps), logx=True, xlim=(1, 1e5), title=second, **look)
    )
