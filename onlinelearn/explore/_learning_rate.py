"""The explorer of chapter 6, the learning rate."""

from functools import lru_cache
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from .. import plot
from .._analysis.stability.convergence import convergence
from .._model import RBF, Student, Teacher
from .._run.theory import solve
from ..plot._style import restyled, with_legend_below
from ._controls import Slider, steps
from ._explorer import explorer

_RATES = np.linspace(1, 121, 61)


def _model(K: int, width: float) -> RBF:
    return RBF(Teacher.isotropic(K), N=8, basis_variance=width, eta_w_ratio=0)


@lru_cache(maxsize=32)
def _spectrum(K: int, width: float) -> xr.Dataset:
    return convergence(_model(K, width), _RATES, reduced=True)


@explorer(
    eta=Slider("learning rate η", steps(5, 80, 5), start=30.0, limits=(1, 110)),
    K=Slider("hidden units K", [2, 3, 4], start=3),
    width=Slider("width σ_B²", [0.5, 1.0, 2.0, 4.0], start=1.0, log=True),
)
def learning_rate(eta: float, K: int, width: float) -> tuple[xr.Dataset, Any]:
    """An RBF network starts next to its teacher. The eigenvalues say whether it gets there."""
    near = Student(Q=np.eye(K), R=0.99 * np.eye(K))
    ds = solve(_model(K, width), near, eta, times=np.arange(0, 3001, 20))
    spectrum = _spectrum(K, width)
    largest = np.interp(eta, _RATES, spectrum.eigenvalue.sel(mode=0))
    dot = hv.Scatter([(eta, largest)], "eta", "rate")
    restyled(dot, color=plot.unit_color(1), size=11)
    reach = max(-float(spectrum.eigenvalue.sel(mode=0).min()), largest / 2)
    modes = restyled(
        with_legend_below(plot.eigenvalues(spectrum) * dot),
        ylim=(-4 * reach, 2.4 * reach),
        title=f"stable below η = {float(spectrum.eta_max):.1f}",
    )
    return ds, modes + restyled(plot.error(ds), ylim=(1e-11, 1))
