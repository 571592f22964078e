"""Redrawing a plot with new data, which takes a fraction of the time of building it anew."""

from typing import Any

import holoviews as hv

# Plot options that HoloViews can change in a plot that is already drawn.
_CHANGEABLE = ("xlim", "ylim", "title", "hooks")


def panels(figure: Any) -> list[Any]:
    """The plots of a layout, or the one plot."""
    return list(figure.values()) if isinstance(figure, hv.Layout | hv.NdLayout) else [figure]


def structure(panel: Any) -> str:
    """Equal for two panels if one can be redrawn as the other."""
    return repr(panel.traverse(_fixed_parts))


def _fixed_parts(layer: Any) -> tuple:
    options = hv.Store.lookup_options("bokeh", layer, "plot").kwargs
    style = hv.Store.lookup_options("bokeh", layer, "style").kwargs
    fixed = {name: name in _CHANGEABLE or value for name, value in options.items()}
    keys = layer.keys() if isinstance(layer, hv.NdOverlay) else None
    dims = [dim.label for dim in layer.dimensions()] if isinstance(layer, hv.Element) else None
    return type(layer), layer.label, keys, dims, fixed, style


def redrawable(panel: Any) -> tuple[hv.DynamicMap, hv.streams.Pipe]:
    """A plot of `panel`, and the pipe that takes other panels of the same `structure` to it."""
    pipe = hv.streams.Pipe(data=panel)
    return hv.DynamicMap(_rescaling, streams=[pipe]), pipe


def _rescaling(data: Any) -> Any:
    """The panel, set to take its axis limits from the new data."""
    for layer in data.traverse(specs=[hv.Element])[:1]:
        layer.opts(framewise=True, backend="bokeh")
    return data
