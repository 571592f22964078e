"""What a sweep adds so that unlike results fit one dataset, and how to take it off again."""

from itertools import starmap
from typing import Any

import numpy as np
import xarray as xr

from .._base.errors import warn

# The coordinate "student_present" is False where the dimension "student" is padding.
PRESENT = "_present"
# An attribute of whole-number variables that padding with NaN has turned into floats.
UNPADDED_DTYPE = "unpadded_dtype"
# An attribute of coordinates that stand for a dataset attribute which differs between points.
STANDS_FOR = "stands_for_attribute"
# An attribute of variables that only some points have.
OPTIONAL = "absent_at_some_points"
_MARKS = frozenset({UNPADDED_DTYPE, STANDS_FOR, OPTIONAL})


def with_gaps(kind: np.dtype) -> np.dtype:
    """The type that holds such values with NaN, or empty text, among them."""
    return np.dtype(float) if kind.kind in "biu" else kind


def narrowed(values: np.ndarray, kind: np.dtype, attrs: dict[str, Any]) -> np.ndarray:
    """Whole numbers and booleans in their own type again, or else a note of it in ``attrs``."""
    if kind.kind not in "biu":
        return values
    if (np.abs(values) >= 2**53).any():
        warn("Whole numbers above 2**53 became floats in the sweep. Return them as text.")
    elif np.isnan(values).any():
        attrs[UNPADDED_DTYPE] = kind.name
    else:
        return values.astype(kind)
    return values


def unpad(ds: xr.Dataset) -> xr.Dataset:
    """A selection from a sweep, without the padding that only other points needed.

    Anything that does not come from a sweep is returned as it is.
    """
    if not isinstance(ds, xr.Dataset) or not any(starmap(_marked, ds.variables.items())):
        return ds
    ds = _without_padding(ds).copy()
    for name, variable in list(ds.variables.items()):
        if not _marked(name, variable):
            continue
        gaps = missing(variable)
        if not gaps.any():
            variable.attrs.pop(OPTIONAL, None)
        if OPTIONAL in variable.attrs and gaps.all():
            del ds[name]
        elif STANDS_FOR in variable.attrs and variable.ndim == 0:
            kind = variable.attrs.get(UNPADDED_DTYPE, variable.dtype)
            ds.attrs[variable.attrs[STANDS_FOR]] = variable.values.astype(kind).item()
            del ds[name]
        elif UNPADDED_DTYPE in variable.attrs and not gaps.any():
            whole = variable.astype(variable.attrs.pop(UNPADDED_DTYPE))
            ds[name] = whole if whole.equals(variable) else variable  # A mean has the mark too.
    return ds


def _marked(name: object, variable: xr.Variable) -> bool:
    return str(name).endswith(PRESENT) or not _MARKS.isdisjoint(variable.attrs)


def _without_padding(ds: xr.Dataset) -> xr.Dataset:
    for dim in list(ds.dims):
        name = f"{dim}{PRESENT}"
        if name in ds.coords and dim in ds[name].dims:
            others = [other for other in ds[name].dims if other != dim]
            needed = ds[name].any(others).values
            if needed.any() and not needed.all():
                ds = ds.isel({dim: needed})
            if ds[name].all():
                ds = ds.drop_vars(name)
    return ds


def missing(variable: xr.Variable) -> np.ndarray:
    """Where a variable is NaN or empty text."""
    return variable.values == "" if variable.dtype.kind == "U" else variable.isnull().values
