"""A figure's panels at one setting of its sliders."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isclose
from numbers import Real
from typing import Any

import holoviews as hv
import numpy as np

from .._base import checks
from .._base.errors import InputError
from ._style import options_of
from ._text import value_text

_MOST_CHOICES_LISTED = 20


@dataclass(frozen=True)
class Still:
    """An element or an overlay, and the sliders' values that it shows, as in "η = 0.5"."""

    panel: Any
    setting: str = ""


@dataclass(frozen=True)
class Stills:
    """The panels of a figure, row by row. A place that is left empty has None."""

    panels: list[Still | None]
    columns: int
    title: str


def stills(figure: Any, setting: Mapping[str, Any]) -> Stills:
    """The figure with its sliders as in `setting`, and the others at their first values."""
    figure = _collated(figure)
    first = {name: held[0] for name, held in _sliders(figure, setting).items()}
    values = first | _chosen(figure, setting)
    if not isinstance(figure, hv.Layout | hv.NdLayout):
        still = _still(figure, values)
        if still and isinstance(still.panel, hv.Layout | hv.NdLayout):  # from a DynamicMap
            inner = stills(still.panel, {})
            panels = [one and Still(one.panel, still.setting) for one in inner.panels]
            return Stills(panels, inner.columns, inner.title)
        return Stills([still], 1, "")
    panels = [
        _still(part, values, in_words(figure.kdims, key) if isinstance(figure, hv.NdLayout) else "")
        for key, part in figure.data.items()
    ]
    return Stills(panels, figure.shape[1], options_of(figure, "plot").get("title", ""))


def fixed(figure: Any, setting: Mapping[str, Any]) -> Any:
    """The figure with the sliders that `setting` names cut down to that one value."""
    figure = _collated(figure)
    values = _chosen(figure, setting)

    def cut(frames: Any) -> Any:
        named = {dim.name: [values[dim.name]] for dim in frames.kdims if dim.name in values}
        if isinstance(frames, hv.DynamicMap):
            return frames.redim.values(**named)
        places = [frames.get_dimension_index(name) for name in named]
        kept = {
            key: frame
            for key, frame in frames.data.items()
            if [[key[place]] for place in places] == list(named.values())
        }
        return hv.HoloMap(kept, [d.clone(values=named.get(d.name, d.values)) for d in frames.kdims])

    return figure.map(cut, [hv.HoloMap]) if values else figure


def in_words(dims: list[hv.Dimension], key: tuple) -> str:
    """A frame's key, as in "η = 0.5, trial = 2"."""
    return ", ".join(
        f"{dim.label} = {value_text(value)}" for dim, value in zip(dims, key, strict=True)
    )


def _collated(figure: Any) -> Any:
    if not isinstance(figure, hv.core.Dimensioned):
        raise InputError(
            f"figure is a {type(figure).__name__}, not a HoloViews figure. "
            "Pass one such as ol.plot.error(ds), before the file's name."
        )
    if not figure.traverse(specs=[hv.Element, hv.DynamicMap]):
        raise InputError("figure is empty. Give it something to draw.")
    nested = isinstance(figure, hv.Overlay) and figure.traverse(specs=[hv.HoloMap])
    if nested or (type(figure) is hv.HoloMap and figure.type in (hv.Layout, hv.NdLayout)):
        return figure.collate()
    return figure


def _sliders(figure: Any, setting: Mapping[str, Any]) -> dict[str, list]:
    """The values that each slider offers in every panel that has it."""
    sliders: dict[str, list] = {}
    for frames in figure.traverse(specs=[hv.HoloMap]):
        for dim in frames.kdims:
            if isinstance(frames, hv.DynamicMap):
                held = list(dim.values) or _within(dim.range, setting.get(dim.name))
            else:
                present = frames.dimension_values(dim, expanded=False).tolist()
                held = [value for value in dim.values if value in present] or present
            sliders[dim.name] = [value for value in sliders.get(dim.name, held) if value in held]
            if not sliders[dim.name]:
                raise InputError(
                    f"The slider {dim.name!r} has no value that every panel can show. "
                    "Select one in each panel before you put them together."
                )
    return sliders


def _within(ends: tuple, wanted: Any) -> list:
    """A slider with a range, and no list of values, offers whatever is wanted between its ends."""
    low, high = -np.inf if ends[0] is None else ends[0], np.inf if ends[1] is None else ends[1]
    if isinstance(wanted, int | float) and low <= wanted <= high:
        return [wanted]
    return [end for end in ends if end is not None]


def _chosen(figure: Any, setting: Mapping[str, Any]) -> dict[str, Any]:
    sliders = _sliders(figure, setting)
    for name in setting:
        if name not in sliders:
            choices = f"Its sliders are {', '.join(sliders)}" if sliders else "It has none"
            raise InputError(f"The figure has no slider {name!r}. {choices}.")
    return {name: _offered(name, wanted, sliders[name]) for name, wanted in setting.items()}


def _offered(name: str, wanted: Any, held: list) -> Any:
    """The slider's own value, which may be given with the six digits that it shows."""
    if np.ndim(wanted) == 0:
        value = np.asarray(wanted).item()
        if value in held:
            return held[held.index(value)]
        if isinstance(value, Real):
            near = [it for it in held if isinstance(it, float) and isclose(it, value, rel_tol=6e-6)]
            if len(near) == 1:
                return near[0]
    choices = [_as_typed(it) for it in held]
    if len(choices) > _MOST_CHOICES_LISTED:
        choices[_MOST_CHOICES_LISTED - 1 : -1] = ["…"]
    raise InputError(
        f"{name} = {checks.shown(wanted)} is not on the slider. Choose from {', '.join(choices)}."
    )


def _as_typed(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.6g}"
    return repr(value) if isinstance(value, str) else str(value)


def _still(part: Any, values: dict[str, Any], *said: str) -> Still | None:
    if isinstance(part, hv.AdjointLayout) and len(part) == 1:
        part = part.main
    if isinstance(part, hv.Empty):
        return None
    if isinstance(part, hv.HoloMap):
        key = tuple(values[dim.name] for dim in part.kdims)
        said = (*said, in_words(part.kdims, key))
        if not isinstance(part, hv.DynamicMap) and key not in part.data:
            raise InputError(f"The figure has no frame at {said[-1]}. Choose another setting.")
        part = part[key]
    return Still(part, ", ".join(filter(None, said)))
