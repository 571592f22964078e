"""The explorer of chapter 13, the best schedule."""

from functools import cache
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from .. import plot, schedules
from .._analysis.optimal import optimal_schedule
from .._model import SCM, Student, Teacher
from .._run.theory import solve
from ..plot._style import restyled
from ._axes import widened
from ._controls import Choice, Slider, steps
from ._explorer import explorer
from ._numerals import scientific

_STUDENT = Student(Q=np.diag([0.2, 0.4]), R=1e-3 * np.array([[0.9, 0.2], [0.1, 0.7]]))
_RATES = [0.1, *steps(0.2, 1.2, 0.2), *steps(1.4, 2.1, 0.1)]
_DRAWN = [*range(20), *range(20, 480, 5), *range(480, 501)]  # of a result's 501 times


@cache
def _best(model: SCM, horizon: int) -> xr.Dataset:
    return optimal_schedule(model, _STUDENT, horizon).isel(time=_DRAWN)


@cache
def _model(noise_variance: float) -> SCM:
    return SCM(Teacher.isotropic(2), noise_variance=noise_variance)


# Each horizon and noise takes seconds to optimise, so they are menus: a drag would pass too many.
@explorer(
    horizon=Choice("horizon", [80, 90, 130, 220], start=130),
    noise_variance=Choice("noise variance σ²", [0.0, 0.01], start=0.0),
    eta=Slider("your rate η", _RATES, start=1.0),
    cooling=Slider("share spent cooling", [0.0, 0.05, 0.2, 0.5], start=0.0, limits=(0, 1)),
)
def schedule(
    horizon: int, noise_variance: float, eta: float, cooling: float
) -> tuple[xr.Dataset, Any]:
    """Your schedule against the best. Yours holds η, and then falls straight to zero."""
    model = _model(noise_variance)
    best = _best(model, horizon)
    times = best.time.values
    factor = schedules.table([(1 - cooling) * horizon, horizon], [1, 0]) if cooling else None
    # The title compares errors as small as 1e-10.
    ds = solve(model, _STUDENT, eta, times=times, schedule=factor, rtol=1e-11)

    def both(yours: Any, optimal: Any, quantity: str) -> hv.Overlay:
        axes = "time α", quantity
        goal = restyled(hv.Curve((times, optimal), *axes, label="best"), color=plot.unit_color(0))
        own = restyled(hv.Curve((times, yours), *axes, label="yours"), color=plot.unit_color(1))
        return goal * own

    error, least = ds.eps_g.values[0], best.eps_g.values[0]
    errors = both(error, least, "generalisation error ε_g")
    shape = factor(times) if factor else np.ones(len(times))
    rates = both(eta * shape, best.rate.values, "learning rate η")
    ratio = error[-1] / least[-1]
    times_best = f"{ratio:.3g}" if ratio < 999 else scientific(ratio, digits=2)
    title = f"you end at {times_best} times the best"
    return ds, (
        plot.styled(errors, logy=True, ylim=(least[-1] / 3, 1), title=title)
        + plot.styled(rates, ylim=widened((0, 2.2), eta))
    )
