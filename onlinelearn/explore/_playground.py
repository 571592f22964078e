"""The playground: either model, any numbers of units, and three kinds of teacher."""

from typing import Any

import numpy as np
import xarray as xr

from .. import plot
from .._model import RBF, SCM, Teacher
from .._run.theory import solve
from ._controls import Choice, Slider
from ._explorer import explorer

_TEACHERS = {
    "isotropic": Teacher.isotropic,
    "graded": lambda M: Teacher.graded(0.5 * np.arange(1, M + 1)),
    "signed": lambda M: Teacher(np.eye(M), w=(-1.0) ** np.arange(M)),
}
_N = 12  # room for the most units that the controls allow
# How each model is made, the factor on η that gives both one useful range, and a run's length.
_MODELS: dict[str, tuple[Any, int, int]] = {
    "committee": (SCM, 1, 1000),
    "RBF": (lambda teacher: RBF(teacher, N=_N), 40, 40_000),
}


@explorer(
    model=Choice("model", list(_MODELS), start="committee"),
    teacher=Choice("teacher", list(_TEACHERS), start="graded"),
    K=Slider("student units K", [2, 3], start=3, limits=(1, 6)),
    M=Slider("teacher units M", [2, 3], start=3, limits=(1, 6)),
    eta=Slider("learning rate η", [0.4, 1.0], start=0.4, limits=(0.05, 5), log=True),
    seed=Slider("seed", [0, 1], start=0, limits=(0, 20)),
)
def playground(
    model: str, teacher: str, K: int, M: int, eta: float, seed: int
) -> tuple[xr.Dataset, Any]:
    """Either model, with the numbers of units, the teacher, the rate and the start all free."""
    make, factor, until = _MODELS[model]
    network = make(_TEACHERS[teacher](M))
    student = network.random_student(K=K, seed=seed)
    ds = solve(network, student, factor * eta, times=np.linspace(0, until, 126))
    return ds, plot.error(ds) + plot.overlaps(ds, "R")
