"""The explorer of chapter 14, real data."""

from functools import lru_cache
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from .. import plot
from .._analysis.curves.crossing import time_to
from .._base.checks import Array
from .._model import SCM, Student, Teacher
from .._model.tasks.inputs import Inputs
from .._run.theory import solve
from ..plot._style import restyled
from ._controls import Choice, Slider, steps
from ._explorer import explorer

_N, _ETA, _GOAL = 1024, 0.5, 1e-4
_TIMES = np.geomspace(0.1, 1e4, 151)
# Four coordinates, repeated, so that every band has the same overlaps, and T = I for any spectrum.
_B = np.tile(np.eye(2, 4), _N // 4) / np.sqrt(_N / 4)
_J = np.tile([[0.02, 0, 0.5, 0], [0, 0.01, 0, 0.5]], _N // 4) / np.sqrt(_N / 4)


def _spectrum(exponent: float, bands: int) -> Array:
    variances = np.arange(1.0, bands + 1) ** -exponent
    return variances / variances.mean()


@lru_cache(maxsize=16)
def _run(exponent: float, whitening: float, bands: int) -> xr.Dataset:
    seen = _spectrum(exponent * (1 - whitening), bands)
    # The vectors grow where the inputs shrink, so labels and starting outputs stay as they were.
    stretch = np.repeat(np.sqrt(_spectrum(exponent, bands) / seen), _N // bands)
    teacher = Teacher.from_vectors(_B * stretch)
    model = SCM(teacher, inputs=Inputs.from_spectrum(np.repeat(seen, _N // bands)))
    return solve(model, Student.from_vectors(_J * stretch, teacher), _ETA, times=_TIMES)


@explorer(
    exponent=Slider("exponent β", steps(0, 3, 0.2), start=2.0),
    whitening=Slider("whitening p", steps(0, 1, 0.25), start=1.0),
    bands=Choice("bands L", [2, 16], start=16),
)
def real_data(exponent: float, whitening: float, bands: int) -> tuple[xr.Dataset, Any]:
    """Two units learn two, from inputs with a power-law spectrum: as they are, and whitened."""
    raw, ds = _run(exponent, 0.0, bands), _run(exponent, whitening, bands)
    colors = {"raw": plot.unit_color(0), "whitened": plot.unit_color(1)}

    def error(run: xr.Dataset, label: str, dash: str) -> hv.Curve:
        values = np.maximum(run.eps_g.values[0], 1e-9)
        curve = hv.Curve((_TIMES, values), "time α", "generalisation error ε_g", label=label)
        return restyled(curve, color=colors[label], line_dash=dash)

    def spectrum(power: float, label: str, size: int) -> hv.Scatter:
        points = np.arange(1, bands + 1), _spectrum(power, bands)
        dots = hv.Scatter(points, "band ℓ", "variance λ", label=label)
        return restyled(dots, color=colors[label], size=size)

    errors = error(raw, "raw", "solid") * error(ds, "whitened", "dashed")
    spectra = spectrum(exponent, "raw", 8) * spectrum(exponent * (1 - whitening), "whitened", 5)
    raw_time, white_time = (time_to(run, _GOAL).item() for run in (raw, ds))
    title = f"time to 10⁻⁴: raw {raw_time:,.0f}, whitened {white_time:,.0f}"
    return ds, (
        plot.styled(errors, logx=True, logy=True, ylim=(1e-5, 1), title=title)
        + plot.styled(spectra, logx=True, logy=True, xlim=(0.8, 20), ylim=(1e-3, 30))
    )
