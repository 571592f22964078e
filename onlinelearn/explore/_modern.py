"""The explorer of chapter 12, modern networks."""

from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from .. import plot
from .._analysis.curves.crossing import time_to
from .._model import SCM, Teacher
from .._run.theory import solve
from ..plot._style import restyled
from ._axes import widened
from ._controls import Choice, Slider, steps
from ._explorer import explorer

_TIMES = np.linspace(0, 400, 201)
_RATES = [*steps(0.1, 1.2, 0.1), 1.25, 1.3, 1.4]


@explorer(
    activation=Choice("activation", ["relu", "erf"], start="relu"),
    eta=Slider("learning rate η", _RATES, start=0.5),
    eta_w_ratio=Slider("output layer's rate ρ", [0.0, 0.25, 1.0], start=0.0),
)
def modern(activation: str, eta: float, eta_w_ratio: float) -> tuple[xr.Dataset, Any]:
    """Two units learn two, from random vectors in 1,000 dimensions, by both theories."""
    model = SCM(Teacher.isotropic(2), N=1000, activation=activation, eta_w_ratio=eta_w_ratio)
    student = model.sample_student(K=2, seed=0)
    ds = solve(model, student, eta, times=_TIMES, rtol=1e-7)
    first_order = solve(model, student, eta, times=_TIMES, rtol=1e-7, first_order=True)

    def line(run: xr.Dataset, label: str, dash: str) -> hv.Curve:
        errors = np.maximum(run.eps_g.values[0], 1e-9)
        curve = hv.Curve((_TIMES, errors), "time α", "generalisation error ε_g", label=label)
        return restyled(curve, color="black", line_dash=dash)

    errors = line(ds, "full theory", "solid") * line(first_order, "first order", "dashed")
    overlaps = restyled(plot.overlaps(ds, "R"), ylim=widened((-0.2, 2.1), ds.R))
    title = _verdict(ds, first_order)
    return ds, plot.styled(errors, logy=True, ylim=(1e-5, 1), title=title) + overlaps


def _verdict(full: xr.Dataset, first_order: xr.Dataset) -> str:
    """When each theory's error leaves through the floor of the panel."""
    if not full.eps_g[0, -1] < full.eps_g[0, 0]:
        return "the full theory diverges"
    times = [time_to(run, 1e-5).item() for run in (full, first_order)]
    full_time, first_time = (f"{t:.0f}" if np.isfinite(t) else f"> {_TIMES[-1]:.0f}" for t in times)
    return f"time to 10⁻⁵: full {full_time}, first order {first_time}"
