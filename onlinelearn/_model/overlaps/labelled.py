"""Matrices that come with names and labels, from xarray or pandas, put into our order."""

from typing import Any

import pandas as pd
import xarray as xr


def by_name(values: Any, *dims: str) -> Any:
    """``values`` as a `DataArray` along ``dims``, if it is labelled. Other names go by position."""
    if isinstance(values, pd.DataFrame | pd.Series):
        names = [axis.name for axis in values.axes]
        known = [name if name in dims else f"axis {at}" for at, name in enumerate(names)]
        labels = {dim: axis.to_numpy() for dim, axis in zip(known, values.axes, strict=True)}
        return by_name(xr.DataArray(values.to_numpy(), labels, known), *dims)
    if not isinstance(values, xr.DataArray):
        return values
    values = values.reset_coords(drop=True)
    if values.ndim > len(dims):
        single = [dim for dim in values.dims if dim not in dims and values.sizes[dim] == 1]
        values = values.squeeze(single, drop=True)
    if values.ndim != len(dims):
        return values
    unknown = [dim for dim in values.dims if dim not in dims]
    missing = [dim for dim in dims if dim not in values.dims]
    return values.rename(dict(zip(unknown, missing, strict=True))).transpose(*dims)


def labels_of(values: Any, dim: str) -> pd.Index | None:
    """The labels along one dimension of what `by_name` returned, if it has any."""
    return values.indexes.get(dim) if isinstance(values, xr.DataArray) else None


def in_order(values: Any, dim: str, labels: pd.Index | None) -> Any:
    """``values`` in the order of ``labels``, if it has just those labels along ``dim``."""
    own = labels_of(values, dim)
    if own is None or labels is None or not own.is_unique or set(own) != set(labels):
        return values
    return values.isel({dim: own.get_indexer(labels)})
