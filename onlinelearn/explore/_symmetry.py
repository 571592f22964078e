"""The explorer of chapter 7, breaking the symmetry."""

from typing import Any

import numpy as np
import xarray as xr

from .. import plot
from .._model import RBF, Teacher
from .._run.theory import solve
from ..plot._style import restyled
from ._controls import Slider, steps
from ._explorer import explorer

_WEIGHTS = [weight for weight in steps(-3, 2, 0.25) if weight != 0]


@explorer(
    weight=Slider("weight of teacher unit 1", _WEIGHTS, start=-1.0),
    K=Slider("hidden units K", [2, 3, 4], start=3, limits=(2, 4)),
)
def symmetry(weight: float, K: int) -> tuple[xr.Dataset, Any]:
    """K RBF units learn a graded teacher of K units, whose weights are all 1 but for unit 1's."""
    w = np.ones(K)
    w[1] = weight
    model = RBF(Teacher.graded(np.linspace(0.5, 1.5, K), w=w), N=8)
    student = model.random_student(K=K, seed=0, asymmetry=1e-6)
    ds = solve(model, student, 7.2, times=np.arange(0, 30_001, 150))
    error = restyled(plot.error(ds), ylim=(1e-7, 0.1))
    return ds, error + restyled(plot.weights(ds), ylim=(-3.3, 2.3))
