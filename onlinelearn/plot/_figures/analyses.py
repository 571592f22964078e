"""Figures of what the analysis finds: eigenvalues against η, and the roles of the units."""

from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from ..._analysis.units.roles import NOBODY, unit_roles
from ..._base.errors import InputError
from .._colors import GREY, INK, unit_color
from .._style import panel, restyled
from .axes import finite
from .lines import joined
from .selections import with_sliders
from .variables import checked_result, variable


def eigenvalues(ds: xr.Dataset) -> Any:
    """The eigenvalues from `convergence`, `symmetric_point` or `fixed_point` against η.

    `eta_opt` and `eta_max` are marked if the result holds them. The axis is fitted to the largest
    eigenvalue, which is in bold, so much faster modes may run off the bottom.
    """
    ds = checked_result(ds)
    values = variable(ds, "eigenvalue", "eta", "mode")
    if values.sizes["eta"] < 2:
        raise InputError(
            "eigenvalues draws against eta, but the result holds only one. "
            "Compute it for several, such as eta=np.linspace(0.1, 2, 50)."
        )
    rates = {name: ds[name].variable for name in ("eta_opt", "eta_max") if name in ds}
    return with_sliders(values.assign_coords(rates), ["eta", "mode"], _eigenvalue_curves)


def _eigenvalue_curves(values: xr.DataArray) -> hv.Overlay:
    eta, modes = values.eta.values, values.transpose("mode", "eta").values
    axes = hv.Dimension("eta", label="learning rate η"), hv.Dimension("rate", label="eigenvalue λ")
    largest = hv.Curve((eta, modes[0]), *axes, label="largest")
    layers = [restyled(largest, color=unit_color(0), line_width=3, tools=["hover"])]
    if len(modes) > 1:
        others = hv.Curve(joined(eta, modes[1:]), *axes, label="other modes")
        layers.insert(0, restyled(others, color=GREY, line_width=1.2))
    zero = hv.Curve((eta[[0, -1]], [0.0, 0.0]), *axes)
    layers.append(restyled(zero, color=INK, line_width=1))

    leading, every = (np.append(finite(part), 0) for part in (modes[0], modes))
    reach = -leading.min() or leading.max() or 1.0
    low, high = max(every.min(), -4 * reach), min(every.max(), 2 * reach)
    low, high = float(low - 0.15 * reach), float(high + 0.15 * reach)
    tall = [low - 50 * (high - low), high + 50 * (high - low)]  # enough for limits given later
    for name, label, color, dash in (
        ("eta_opt", "η_opt", 2, "dotted"),
        ("eta_max", "largest stable η", 4, "dashed"),
    ):
        if name in values.coords:
            line = hv.Curve(([float(values[name])] * 2, tall), *axes, label=label)
            look = {"color": unit_color(color), "line_dash": dash, "apply_ranges": False}
            layers.append(restyled(line, **look))
    return panel(layers, xlim=(float(eta.min()), float(eta.max())), ylim=(low, high))


def roles(ds: xr.Dataset) -> Any:
    """A bar for the size of each student unit's output, labelled with the unit's role.

    `ds` is a result of `unit_roles`, or any result that it takes.
    """
    ds = checked_result(ds)
    if "role" not in ds:
        ds = unit_roles(ds)
    names = "role", "serves", "cancels", "amplitude"
    found = xr.Dataset({name: variable(ds, name, "student") for name in names})
    return with_sliders(found, ["student"], _role_bars)


def _role_bars(run: xr.Dataset) -> hv.Overlay:
    sizes = np.nan_to_num(run.amplitude.values)
    axes = [hv.Dimension("size", label="root mean square output"), hv.Dimension("row")]
    bars, words = [], []
    for row, unit in enumerate(run.student.values):
        bars.append((0.0, -row - 0.3, sizes[row], -row, unit_color(unit)))
        words.append((0.0, -row + 0.2, f" unit {unit}: {_role_text(run.isel(student=row))}"))
    shapes = hv.Rectangles(bars, [*axes, "right", "top"], "color")
    labels = hv.Labels(words, axes, "text")
    layers = [
        restyled(shapes, color="color", line_color=None),
        restyled(labels, text_align="left", text_color=INK, text_font_size="10pt"),
    ]
    limits = {"xlim": (0, 1.05 * float(sizes.max()) or 1), "ylim": (0.5 - len(sizes), 0.5)}
    return panel(layers, yaxis=None, show_grid=False, height=70 + 48 * len(sizes), **limits)


def _role_text(unit: xr.Dataset) -> str:
    if unit.serves > NOBODY:
        return f"{unit.role.item()}, teacher unit {int(unit.serves)}"
    if unit.cancels > NOBODY:
        return f"cancelling unit {int(unit.cancels)}"
    return unit.role.item() or "the run diverged"
