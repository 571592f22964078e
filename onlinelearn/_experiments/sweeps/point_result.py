"""One point's result as bare arrays, which are far cheaper than a dataset to send and to keep."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..._base.errors import InputError
from ..._results.padding import unpad


class Variable(NamedTuple):
    """A data variable or a coordinate of a dataset, without xarray around it."""

    dims: tuple[str, ...]
    values: np.ndarray
    attrs: dict[str, Any]
    is_coordinate: bool


@dataclass
class PointResult:
    """What the function gave at one point of the grid."""

    variables: dict[str, Variable]
    attrs: dict[str, Any]
    warnings: list[str] | None = None  # None if they could not be caught


def as_point_result(result: Any) -> PointResult:
    """Convert what the swept function returned, or refuse it if no dataset could hold it."""
    ds = unpad(_as_dataset(result))
    coordinates = set(ds.coords)
    variables = {
        str(name): Variable(
            tuple(map(str, variable.dims)),
            _storable(name, variable.values),
            dict(variable.attrs),
            name in coordinates,
        )
        for name, variable in ds.variables.items()
    }
    if isinstance(result, xr.Dataset):
        return PointResult(variables, dict(ds.attrs))
    for name, variable in variables.items():
        variable.attrs.setdefault("long_name", name)
    return PointResult(variables, {"Conventions": "CF-1.11"} | ds.attrs)


def _as_dataset(result: Any) -> xr.Dataset:
    if isinstance(result, xr.Dataset):
        return result
    if isinstance(result, xr.DataArray):
        name = "value" if result.name is None or result.name in result.coords else result.name
        return result.to_dataset(name=name)
    if isinstance(result, Real | np.bool_):
        return xr.Dataset({"value": result})
    if isinstance(result, Mapping):
        return xr.Dataset(result)
    raise InputError(
        f"function returned {result!r:.60}. It must return a result: a Dataset, a DataArray, "
        "a number or a dict of numbers."
    )


def _storable(name: object, values: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "biufcU":
        return values.copy()  # The function may fill the same array again at the next point.
    if all(isinstance(value, str) for value in values.flat):
        return np.array(values.tolist(), dtype=str)
    raise InputError(
        f"function returned {name!r} with values of type {values.dtype}. Return numbers or text "
        "only, with NaN for a missing number."
    )
