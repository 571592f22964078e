"""The explorer of chapter 3, the soft committee machine."""

from typing import Any

import numpy as np
import xarray as xr

from .. import plot
from .._model import SCM, Teacher
from .._run.theory import solve
from ..plot._style import restyled
from ._axes import widened
from ._controls import Slider, steps
from ._explorer import explorer

_RATES = [0.25, *steps(0.3, 1.6, 0.1), 1.8, 2.0, 2.2, 2.5, 3.0]


@explorer(
    eta=Slider("learning rate η", _RATES, start=0.5, log=True),
    K=Slider("hidden units K", [1, 2, 3, 4], start=3, limits=(1, 6)),
)
def committee(eta: float, K: int) -> tuple[xr.Dataset, Any]:
    """A committee of K units learns a teacher of K orthonormal units, from a random start."""
    model = SCM(Teacher.isotropic(K))
    student = model.random_student(K=K, seed=0)
    # On the committees' time axis, a single unit's whole curve would hide in the left edge.
    until, title = (125, "one unit: note the shorter time axis") if K == 1 else (1000, "")
    ds = solve(model, student, eta, times=np.linspace(0, until, 201))
    error = restyled(plot.error(ds), ylim=(1e-5, 2), title=title)
    return ds, error + restyled(plot.overlaps(ds, "R"), ylim=widened((-0.1, 1.1), ds.R))
