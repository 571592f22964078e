"""The explorer of chapter 4, the symmetric plateau."""

from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from .. import plot
from .._model import SCM, Teacher
from .._run.theory import solve
from ..plot._style import restyled
from ._controls import Slider
from ._explorer import explorer

_ASYMMETRIES = [*(float(f"{n}e{power}") for power in range(-12, -2) for n in (1, 3)), 1e-2]


@explorer(
    asymmetry=Slider("asymmetry s", _ASYMMETRIES, start=1e-6, log=True),
    eta=Slider("learning rate η", [0.25, 0.35, 0.5, 0.75, 1.0, 1.25], start=0.5, log=True),
)
def plateau(asymmetry: float, eta: float) -> tuple[xr.Dataset, Any]:
    """The plateau of three units, and the specialisation that grows unseen beneath it."""
    model = SCM(Teacher.isotropic(3))
    student = model.random_student(K=3, seed=0, asymmetry=asymmetry)
    ds = solve(model, student, eta, times=np.linspace(0, 3200, 201))
    r = ds.R.isel(eta=0) - ds.R.isel(eta=0).mean("student")
    size = np.sqrt(((r - r.mean("teacher")) ** 2).sum(["student", "teacher"]))
    growth = hv.Curve((ds.time.values, size.values), "time α", "specialisation ‖r‖")
    growth = restyled(growth, color=plot.unit_color(0))
    # The first error is far above the plateau, and an axis that held it would flatten the rest.
    after_the_fall = plot.error(ds.isel(time=slice(1, None)), logy=False)
    error = restyled(after_the_fall, xlim=(0, 3200), ylim=(-0.003, 0.12))
    return ds, error + plot.styled(growth, logy=True, ylim=(1e-13, 10))
