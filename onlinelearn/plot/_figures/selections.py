"""Dividing a result along dimensions such as η: into curves, or into the frames of sliders."""

from collections.abc import Callable, Collection, Hashable
from itertools import product
from typing import Any

import holoviews as hv
import xarray as xr

from ..._results.padding import unpad
from .._text import value_text
from .axes import LABELS, axis

_MOST_READY_FRAMES = 64  # more are drawn only when a slider asks for them


def setting_text(values: xr.DataArray, dims: Collection[Hashable]) -> str:
    """A selection's coordinates along `dims`, such as ``η = 0.5, K = 3``."""
    return ", ".join(f"{LABELS.get(str(d), d)} = {value_text(values[d].item())}" for d in dims)


def split(values: Any, dims: Collection[Hashable]) -> list[Any]:
    """One selection for each combination of values of `dims`, without a sweep's padding."""
    values = values.assign_coords({dim: values[dim] for dim in dims})
    places = product(*(range(values.sizes[dim]) for dim in dims))
    return [_unpadded(values.isel(dict(zip(dims, place, strict=True)))) for place in places]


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


def _unpadded(values: Any) -> Any:
    if isinstance(values, xr.Dataset):
        return unpad(values)
    return unpad(values.to_dataset())[values.name]
