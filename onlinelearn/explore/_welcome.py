"""The explorer of the welcome page."""

from typing import Any

import numpy as np
import xarray as xr

from .. import plot
from .._model import SCM, Teacher
from .._run.theory import solve
from ..plot._style import restyled
from ._controls import Slider
from ._explorer import explorer

_RATES = [0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9, 1.1, 1.3, 1.5, 1.7, 2.0, 2.5]


@explorer(eta=Slider("learning rate η", _RATES, start=0.5, log=True))
def welcome(eta: float) -> tuple[xr.Dataset, Any]:
    """The learning curve of a committee of three units, at any learning rate."""
    model = SCM(Teacher.isotropic(3))
    student = model.random_student(K=3, seed=0)
    ds = solve(model, student, eta, times=np.linspace(0, 1000, 401))
    return ds, restyled(plot.error(ds), ylim=(1e-5, 1))
