"""A figure's sliders, and its frames: the panels that it shows at one setting of them."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import isclose
from numbers import Real
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np

from ..._base import checks
from ..._base.errors import InputError
from .._text import value_text
from .options import options_of

_MOST_CHOICES_LISTED = 20


class Slider(NamedTuple):
    label: str
    values: list


class Panel(NamedTuple):
    """An element or an overlay, and the sliders' values that it shows, as in "η = 0.5"."""

    content: Any
    setting: str


class Frame(NamedTuple):
    """The panels of a figure, row by row. A place that is left empty has None."""

    panels: list[Panel | None]
    columns: int
    title: str


def frame_at(figure: Any, setting: Mapping[str, Any]) -> Frame:
    """The figure with its sliders as in `setting`, and the others at their first values."""
    figure = _collated(figure)
    sliders = _sliders(figure, setting)
    first = {name: slider.values[0] for name, slider in sliders.items()}
    return _frame(figure, first | _chosen(sliders, setting))


def every_frame(figure: Any) -> tuple[list[Slider], Iterator[Frame]]:
    """The figure's sliders, and its frame at each setting of them, the last varying fastest."""
    figure = _collated(figure)
    sliders = _sliders(figure, {})
    keys = product(*(slider.values for slider in sliders.values()))
    settings = (dict(zip(sliders, key, strict=True)) for key in keys)
    return list(sliders.values()), (_frame(figure, setting) for setting in settings)


def _frame(figure: Any, values: dict[str, Any]) -> Frame:
    if not isinstance(figure, hv.Layout | hv.NdLayout):
        panel = _panel(figure, values)
        if panel and isinstance(panel.content, hv.Layout | hv.NdLayout):  # from a DynamicMap
            inner = frame_at(panel.content, {})
            panels = [one and Panel(one.content, panel.setting) for one in inner.panels]
            return inner._replace(panels=panels)
        return Frame([panel], 1, "")
    panels = [
        _panel(part, values, key_text(figure.kdims, key) if isinstance(figure, hv.NdLayout) else "")
        for key, part in figure.data.items()
    ]
    return Frame(panels, figure.shape[1], options_of(figure, "plot").get("title", ""))


def with_fixed_sliders(figure: Any, setting: Mapping[str, Any]) -> Any:
    """The figure with the sliders that `setting` names cut down to that one value."""
    figure = _collated(figure)
    values = _chosen(_sliders(figure, setting), setting)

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


def key_text(dims: list[hv.Dimension], key: tuple) -> str:
    """A frame's key, as in "η = 0.5, trial = 2"."""
    pairs = zip(dims, key, strict=True)
    return ", ".join(f"{dim.label} = {value_text(value)}" for dim, value in pairs)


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


def _sliders(figure: Any, setting: Mapping[str, Any]) -> dict[str, Slider]:
    """Each slider, with the values that it offers in every panel that has it."""
    sliders: dict[str, Slider] = {}
    for frames in figure.traverse(specs=[hv.HoloMap]):
        for dim in frames.kdims:
            if isinstance(frames, hv.DynamicMap):
                held = list(dim.values) or _within(dim.range, setting.get(dim.name))
            else:
                keys = frames.dimension_values(dim, expanded=False)
                present = list(keys) if keys.dtype.kind in "Mm" else keys.tolist()  # keeps dates
                held = [value for value in dim.values if value in present] or present
            if dim.name in sliders:
                held = [value for value in sliders[dim.name].values if value in held]
            sliders[dim.name] = Slider(dim.label, held)
            if not held:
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


def _chosen(sliders: dict[str, Slider], setting: Mapping[str, Any]) -> dict[str, Any]:
    for name in setting:
        if name not in sliders:
            choices = f"Its sliders are {', '.join(sliders)}" if sliders else "It has none"
            raise InputError(f"The figure has no slider {name!r}. {choices}.")
    return {name: _offered(name, wanted, sliders[name].values) for name, wanted in setting.items()}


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


def _panel(part: Any, values: dict[str, Any], *texts: str) -> Panel | None:
    if isinstance(part, hv.AdjointLayout) and len(part) == 1:
        part = part.main
    if isinstance(part, hv.Empty):
        return None
    if isinstance(part, hv.HoloMap):
        key = tuple(values[dim.name] for dim in part.kdims)
        texts = (*texts, key_text(part.kdims, key))
        if not isinstance(part, hv.DynamicMap) and key not in part.data:
            raise InputError(f"The figure has no frame at {texts[-1]}. Choose another setting.")
        part = part[key]
    return Panel(part, ", ".join(filter(None, texts)))
