"""What readers ask of a file: coordinates in order, with no gaps or strings, and short integers."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

_GIVEN_ORDER = "given_order"  # an attribute: the labels as they stood before they were sorted


def for_file(ds: xr.Dataset) -> tuple[xr.Dataset, dict[Hashable, dict[str, Any]]]:
    """The dataset to write, and the encoding of its coordinates."""
    encoding: dict[Hashable, dict[str, Any]] = {}
    for dim in [dim for dim in ds.dims if dim in ds.coords]:
        labels = ds[dim].values
        if labels.dtype.kind in "iuf":
            encoding[dim] = {"_FillValue": None}
            if not (labels[1:] >= labels[:-1]).all() and not (labels[1:] <= labels[:-1]).all():
                ds = _sorted(ds, dim)
        elif all(isinstance(label, str) for label in labels):
            encoding[dim] = {"dtype": "S1"}  # CF's form for labels: an array of characters
    ds = ds.copy()
    ds.attrs = {key: _shortened(value) for key, value in ds.attrs.items()}
    for variable in ds.variables.values():
        variable.attrs = {key: _shortened(value) for key, value in variable.attrs.items()}
    return ds, encoding


def from_file(ds: xr.Dataset) -> xr.Dataset:
    """The dataset that was given to `for_file`, or what is left of it in a slice."""
    for dim in [dim for dim in ds.dims if dim in ds.coords]:
        given = ds[dim].attrs.pop(_GIVEN_ORDER, None)
        if given is not None and ds.indexes[dim].is_unique and np.isin(ds[dim], given).all():
            ds = ds.sel({dim: given[np.isin(given, ds[dim])]})
    return ds


def _shortened(value: Any) -> Any:
    """Whole numbers in four bytes if they fit, as R's ncdf4 warns of each attribute in eight."""
    whole = np.asarray(value) if isinstance(value, int | np.integer | np.ndarray | list) else None
    if whole is None or whole.dtype != np.int64 or (whole != whole.astype(np.int32)).any():
        return value
    return whole.astype(np.int32)[()]


def _sorted(ds: xr.Dataset, dim: Hashable) -> xr.Dataset:
    labels = ds[dim].values
    if len(np.unique(labels)) < len(labels) or np.isnan(labels).any():
        return ds
    ds = ds.isel({dim: labels.argsort()})
    return ds.assign_coords({dim: ds[dim].assign_attrs({_GIVEN_ORDER: labels})})
