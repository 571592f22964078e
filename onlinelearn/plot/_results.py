"""Reading a result for a figure, however it was sliced, swept or saved."""

from collections.abc import Callable, Collection, Hashable
from itertools import product
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from .._analysis.curves.saved_curves import has_runs_on_data
from .._base import checks
from .._base.errors import InputError
from .._results.layout import UNIT_DIMS
from .._results.padding import unpad
from .._results.reading import restored
from ._symbols import with_power_of_ten

_MOST_READY_FRAMES = 64  # more are drawn only when a slider asks for them
ERRORS = {
    "eps_g": "generalisation error ε_g",
    "eps_data": "error on the data",
    "eps_test": "error on the test set",
}
LABELS = ERRORS | {
    "R": "student–teacher overlap R",
    "Q": "student–student overlap Q",
    "w": "output weight w",
    "eta": "η",
}


def read(ds: xr.Dataset) -> xr.Dataset:
    """A figure's argument, checked and in our own layout."""
    if not isinstance(ds, xr.Dataset):
        raise InputError(
            f"ds is a {type(ds).__name__}, not a result. Pass the whole xarray.Dataset."
        )
    return restored(ds)


def variable(ds: xr.Dataset, name: str, *dims: str) -> xr.DataArray:
    """`ds[name]`, with each of `dims` as a dimension even if one value of it was selected."""
    if name not in ds.variables:
        held = ", ".join(map(str, ds.data_vars)) or "nothing"
        raise InputError(f"This figure needs {name!r}, but the result holds {held}.")
    values = unpad(ds[[name]])[name]
    for dim in dims:
        if dim not in values.coords and dim not in values.dims:
            raise InputError(
                f"This figure needs {name!r} along {dim!r}, which the result has lost. "
                "Select from it without drop=True, and neither rename nor reduce that dimension."
            )
        if dim not in values.dims:
            values = values.expand_dims(dim)
    if values.size == 0:
        raise InputError(f"The result is empty: {name!r} has sizes {dict(values.sizes)}.")
    return values


def series(ds: xr.Dataset, name: str) -> xr.DataArray:
    """A variable that is to be drawn against time."""
    values = variable(ds, name)
    if "time" not in values.dims:
        raise InputError(
            f"This figure draws {name!r} against time, but the result holds a single time. "
            "Pass it before selecting one, or select a range with time=slice(start, end)."
        )
    return values


def error_series(ds: xr.Dataset, name: str | None = None) -> xr.DataArray:
    """One of `ERRORS` against time, with any `*_std` as the coordinate `drawn_std`.

    By default it is each run's error on the kind of inputs that it learnt from. The attribute
    `long_name` says which that is.
    """
    on_data = has_runs_on_data(ds)
    if name is None and on_data and "eps_g" in ds:
        # A sweep, or results that were joined, may hold runs without data too.
        gaussian = ds.eps_data.isnull() & ds.eps_g.notnull()
        if gaussian.any():
            return _either_error(ds, gaussian)
    if name is None:
        name = "eps_data" if on_data else "eps_g"
    errors = series(ds, checks.choice("name", name, ERRORS))
    if f"{name}_std" in ds:
        errors = errors.assign_coords(drawn_std=variable(ds, f"{name}_std").variable)
    label = "error on Gaussian inputs ε_g" if on_data and name == "eps_g" else ERRORS[name]
    return errors.assign_attrs(long_name=label)


def _either_error(ds: xr.Dataset, gaussian: xr.DataArray) -> xr.DataArray:
    names = [name for name in ("eps_data", "eps_data_std") if name in ds]
    filled = {n: ds[n].where(~gaussian, ds.get(n.replace("data", "g"), np.nan)) for n in names}
    errors = error_series(ds.assign(filled), "eps_data")
    return errors.assign_attrs(long_name="error on the data, or else ε_g")


def error_axis(errors: xr.DataArray) -> hv.Dimension:
    """The labelled axis for an `error_series`."""
    return hv.Dimension(str(errors.name), label=errors.attrs["long_name"])


def one_entry(values: xr.DataArray, units: dict[str, int]) -> xr.DataArray:
    """One entry of a matrix, such as ``{"student": 0, "teacher": 1}`` of R."""
    needed = [str(dim) for dim in values.dims if dim in UNIT_DIMS]
    if sorted(units) != sorted(needed):
        example = ", ".join(f"{dim}=0" for dim in needed) or "no units"
        raise InputError(f"{values.name} takes {example}, but it was given {units or 'none'}.")
    for dim, unit in units.items():
        if unit not in (held := values[dim].values.tolist()):
            raise InputError(f"{dim} is {unit!r}. Choose one of the result's units, {held}.")
    return values.sel(units)


def entry_axis(name: str, units: Collection[int]) -> hv.Dimension:
    """The axis for one entry of a variable, labelled like ``R[0, 1]``."""
    return hv.Dimension(name, label=f"{name}{list(map(int, units))}") if units else axis(name)


def axis(name: str) -> hv.Dimension:
    """The labelled axis for a variable."""
    return hv.Dimension(name, label=LABELS.get(name, name))


def time_axis(values: xr.DataArray | xr.Dataset) -> hv.Dimension:
    """The time axis, labelled α or P as the result says."""
    labels = {"α": "time α (examples / N)", "P": "examples P"}
    return hv.Dimension("time", label=labels.get(values.time.attrs.get("symbol"), "time"))


def with_range(dim: hv.Dimension, values: Any, margin: float = 0.07) -> hv.Dimension:
    """The axis, set to show all of `values`."""
    numbers = finite(values)
    low, high = (numbers.min(), numbers.max()) if len(numbers) else (0, 0)
    room = margin * (high - low) if high > low else 0.5
    return dim.clone(range=(float(low - room), float(high + room)))


def text(value: Any) -> str:
    """A coordinate's value as a legend or a slider shows it."""
    is_float = isinstance(value, float | np.floating)
    return with_power_of_ten(f"{value:.6g}") if is_float else str(value)


def setting(values: xr.DataArray, dims: Collection[Hashable]) -> str:
    """Where a selection stands along `dims`, such as ``η = 0.5, K = 3``."""
    return ", ".join(f"{LABELS.get(str(d), d)} = {text(values[d].item())}" for d in dims)


def split(values: Any, dims: Collection[Hashable]) -> list[Any]:
    """One selection for each combination of values of `dims`, without a sweep's padding."""
    values = values.assign_coords({dim: values[dim] for dim in dims})
    places = product(*(range(values.sizes[dim]) for dim in dims))
    return [_unpadded(values.isel(dict(zip(dims, place, strict=True)))) for place in places]


def _unpadded(values: Any) -> Any:
    if isinstance(values, xr.Dataset):
        return unpad(values)
    return unpad(values.to_dataset())[values.name]


def with_sliders(values: Any, drawn: Collection[Hashable], draw: Callable[[Any], Any]) -> Any:
    """``draw(values)``, with a slider for each dimension that is not `drawn`."""
    others = [dim for dim in values.dims if dim not in drawn]
    values = values.squeeze([dim for dim in others if values.sizes[dim] == 1])
    others = [dim for dim in others if dim in values.dims]
    if not others:
        return draw(values)
    values = values.assign_coords({dim: values[dim] for dim in others})
    choices = {str(dim): values[dim].values.tolist() for dim in others}
    sliders = [axis(dim).clone(values=held) for dim, held in choices.items()]

    def frame(*key: Any) -> Any:
        place = {dim: held.index(it) for (dim, held), it in zip(choices.items(), key, strict=True)}
        return draw(_unpadded(values.isel(place)))

    keys = list(product(*choices.values()))
    if len(keys) > _MOST_READY_FRAMES:
        return hv.DynamicMap(frame, kdims=sliders)
    return hv.HoloMap({key: frame(*key) for key in keys}, kdims=sliders)


def finite(values: Any) -> np.ndarray:
    """The finite numbers among `values`, flattened."""
    numbers = np.asarray(values, dtype=float)
    return numbers[np.isfinite(numbers)]


def joined(x: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Many curves over `x` as one, with a gap between them: far quicker to draw."""
    rows = rows.reshape(-1, len(x))
    gaps = np.full((len(rows), 1), np.nan)
    return np.tile(np.append(x, np.nan), len(rows))[:-1], np.hstack([rows, gaps]).ravel()[:-1]


def time_options(time: np.ndarray, logx: bool) -> dict[str, Any]:
    """Plot options for a time axis. A logarithmic one starts at the first positive time."""
    shown = time[time > 0] if logx else time
    limits = {"xlim": (float(shown.min()), float(shown.max()))} if len(shown) > 1 else {}
    return {"logx": logx, **limits}


def error_options(errors: Any, logy: bool) -> dict[str, Any]:
    """Plot options for an error axis. A logarithmic one stops six decades below the start."""
    positive = finite(errors)
    positive = positive[positive > 0]
    if not logy or not len(positive):
        return {"ylim": (0, None)}
    # Taken from the first error, so that a run that blows up does not flatten the others.
    start = positive[0]
    low, high = max(positive.min(), 1e-6 * start), min(positive.max(), 1e4 * start)
    return {"logy": True, "ylim": (float(low / 1.5), float(high * 1.5))}
