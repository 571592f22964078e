"""The explorer of chapter 5, RBF networks."""

from functools import lru_cache
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from .. import plot
from .._model import RBF, Teacher
from .._run.theory import solve
from ..plot._style import restyled, with_legend_below
from ._controls import Slider
from ._explorer import explorer

_STOPS = [100, 200, 400, 700, *range(1000, 10_001, 1000), 12_000, 14_000, 20_000, 30_000, 40_000]


@lru_cache(maxsize=8)
def _whole_run(eta: float) -> xr.Dataset:
    model = RBF(Teacher.graded([0.5, 1.0, 1.5]), N=8)
    times = np.union1d([0, *_STOPS], np.geomspace(10, _STOPS[-1], 150).round())
    return solve(model, model.random_student(K=3, seed=0, asymmetry=1e-6), eta, times=times)


@explorer(
    time=Slider("examples P", _STOPS, start=9000, log=True),
    eta=Slider("learning rate η", [0.9, 3.0, 7.2, 15.0, 20.0, 30.0], start=7.2, log=True),
)
def rbf(time: int, eta: float) -> tuple[xr.Dataset, Any]:
    """Three RBF centres on their way to a graded teacher's, from Freeman and Saad's start."""
    ds = _whole_run(eta)
    so_far = ds.sel(time=slice(None, time)).copy(deep=True)
    now = so_far.isel(eta=0, time=-1)
    dot = hv.Scatter([(float(now.time), float(now.eps_g))], "time", "eps_g")
    restyled(dot, color=plot.unit_color(4), size=11)
    error = with_legend_below(plot.error(ds, logx=True) * dot)
    restyled(error, xlim=(10, 60_000), ylim=(1e-8, 0.1), height=380)
    title = f"longest centre: Q = {now.Q.values.diagonal().max():.2f}"
    return so_far, restyled(plot.centres(ds, time=time), title=title) + error
