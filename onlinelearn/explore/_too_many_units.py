"""The explorer of chapter 8, too many units."""

from typing import Any

import numpy as np
import xarray as xr

from .. import plot
from .._model import RBF, SCM, Teacher
from .._run.theory import solve
from ..plot._style import restyled
from ._controls import Choice, Slider
from ._explorer import explorer


@explorer(
    network=Choice("network", ["RBF, M = 3", "committee, M = 2"], start="RBF, M = 3"),
    # Beyond five units, the RBF's random overlaps would need more than its eight dimensions.
    K=Slider("student units K", [3, 4, 5], start=5, limits=(2, 5)),
    seed=Slider("seed of the start", range(16), start=0, limits=(0, 20)),
)
def too_many_units(network: str, K: int, seed: int) -> tuple[xr.Dataset, Any]:
    """A student with spare units: its error, and what each unit does at the end."""
    if network.startswith("RBF"):
        rbf = RBF(Teacher.graded([0.5, 1.0, 1.5], w=[1, -1, 1]), N=8)
        student = rbf.random_student(K, seed=seed, asymmetry=1e-6)
        ds = solve(rbf, student, 7.2, times=np.arange(0, 50_001, 250))
    else:
        committee = SCM(Teacher.isotropic(2), N=1000)
        student = committee.sample_student(K, seed=seed)
        ds = solve(committee, student, 0.5, times=np.linspace(0, 1500, 201))
    return ds, restyled(plot.error(ds), ylim=(1e-8, 1)) + restyled(plot.roles(ds), height=320)
