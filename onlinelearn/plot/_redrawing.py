"""Redrawing a plot with new data, which takes a fraction of the time of building it anew."""

from typing import Any

import holoviews as hv
import numpy as np
from bokeh.models import Plot, Range1d
from bokeh.models.annotations.geometry import Span

from ._results import finite
from ._style import finish

# Plot options that can change in a plot that is already drawn.
_CHANGEABLE = ("xlim", "ylim", "title", "hooks")
# Options under which the axes do not simply span the data.
_UNUSUAL = {"invert_axes", "multi_y", "data_aspect", "aspect", "jitter", "subcoordinate_y"}
_CHARTS, _RULES = (hv.Curve, hv.Scatter, hv.Points, hv.Area), (hv.VLine, hv.HLine)
_MARGIN = 0.06


def panels(figure: Any) -> list[Any]:
    """The plots of a layout, or the one plot."""
    return list(figure.values()) if isinstance(figure, hv.Layout | hv.NdLayout) else [figure]


def structure(panel: Any) -> str:
    """Equal for two panels if one can be redrawn as the other."""
    return repr(panel.traverse(_fixed_parts))


def _options(layer: Any, group: str) -> dict[str, Any]:
    return hv.Store.lookup_options("bokeh", layer, group).kwargs


def _fixed_parts(layer: Any) -> tuple:
    options = _options(layer, "plot").items()
    fixed = {name: bool(value) if name in _CHANGEABLE else value for name, value in options}
    if isinstance(layer, hv.Element):
        holds = [dim.label for dim in layer.dimensions()], len(layer) > 0
    else:
        holds = layer.keys(), True
    return type(layer), layer.label, holds, fixed, _options(layer, "style")


class Drawing:
    """A panel as a Bokeh `figure`, which can then show other panels of the same `structure`.

    HoloViews can update any plot, but takes about 10 ms a layer. Plain charts, which most are,
    get their new data and limits directly.
    """

    def __init__(self, panel: Any) -> None:
        self._pipe = hv.streams.Pipe(data=panel)
        plot = hv.renderer("bokeh").get_plot(hv.DynamicMap(_rescaling, streams=[self._pipe]))
        self.figure = plot.state
        self._layers = list(plot.subplots.values()) if plot.subplots else [plot]
        self._direct = _is_plain(panel, self.figure) and len(self._layers) == len(_layers(panel))
        if self._direct:
            self._set_frame(panel)
        if isinstance(self.figure, Plot):
            finish(self.figure)
            self.figure.update(sizing_mode="stretch_width", width=None, frame_width=None)

    def redraw(self, panel: Any) -> None:
        if not self._direct:
            self._pipe.send(panel)
            if isinstance(self.figure, Plot):
                finish(self.figure)
            return
        for plot, layer in zip(self._layers, _layers(panel), strict=True):
            if isinstance(layer, _RULES):
                plot.handles["glyph"].location = layer.data
            else:
                plot.handles["source"].data = plot.get_data(layer, {}, {})[0]
        self._set_frame(panel)

    @property
    def moving_parts(self) -> list[Any] | None:
        """The only Bokeh models that `redraw` changes, or None if that is not known."""
        if not self._direct:
            return None
        handles = [plot.handles for plot in self._layers]
        data = [h["glyph"] if isinstance(h["glyph"], Span) else h["source"] for h in handles]
        return [*data, self.figure.x_range, self.figure.y_range, self.figure.title]

    def _set_frame(self, panel: Any) -> None:
        options: dict[str, Any] = {}
        for part in (*reversed(_layers(panel)), panel):  # the first to set an option decides
            options |= _options(part, "plot")
        if options.get("title"):
            self.figure.title.text = options["title"]
        charts = [
            layer
            for layer in _layers(panel)
            if isinstance(layer, _CHARTS) and _options(layer, "plot").get("apply_ranges", True)
        ]
        for name, limits in (("x", self.figure.x_range), ("y", self.figure.y_range)):
            ends = _span(charts, name, options.get(f"log{name}", False))
            given = options.get(f"{name}lim", (None, None))
            ends = [
                end if it is None or np.isnan(it) else it
                for it, end in zip(given, ends, strict=True)
            ]
            start, end = map(float, ends[::-1] if options.get(f"invert_{name}axis") else ends)
            limits.update(start=start, end=end, reset_start=start, reset_end=end)


def _layers(panel: Any) -> list[Any]:
    return list(panel) if isinstance(panel, hv.Overlay) else [panel]


def _is_plain(panel: Any, figure: Any) -> bool:
    """Whether the panel is numeric charts and rules, none of them styled by its data."""
    for layer in _layers(panel):
        if type(layer) not in (*_CHARTS, *_RULES) or _UNUSUAL & set(_options(layer, "plot")):
            return False
        for style in _options(layer, "style").values():
            if isinstance(style, hv.dim | hv.Dimension) or (
                isinstance(style, str) and style in layer.dimensions()
            ):
                return False
    numeric = isinstance(figure.x_range, Range1d) and isinstance(figure.y_range, Range1d)
    return numeric and not _UNUSUAL & set(_options(panel, "plot"))


def _span(charts: list[Any], axis: str, log: bool) -> list[float]:
    """The range that the charts' dimensions declare, or else their data's, with a margin."""
    place = "xy".index(axis)
    declared = [chart.get_dimension(place).range for chart in charts]
    if declared and not any(None in ends for ends in declared) and not log:
        return [np.min(declared), np.max(declared)]
    columns = [np.empty(0)]
    for chart in charts:
        columns.append(chart.dimension_values(place))
        if axis == "y" and isinstance(chart, hv.Area):
            columns.append(chart.dimension_values(2) if len(chart.vdims) > 1 else np.zeros(1))
    values = finite(np.concatenate(columns))
    values = np.log(values[values > 0]) if log else values
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    flush = axis == "x" and all(isinstance(chart, hv.Curve | hv.Area) for chart in charts)
    room = (0 if flush else _MARGIN * (high - low)) if high > low else 0.5
    ends = np.array([low - room, high + room])
    return list(np.exp(ends) if log else ends)


def _rescaling(data: Any) -> Any:
    """The panel, set to take its axis limits from the new data."""
    for layer in data.traverse(specs=[hv.Element])[:1]:
        layer.opts(framewise=True, backend="bokeh")
    # HoloViews keeps the first frame's limits for a plot whose axes are not shared.
    return data.opts(shared_axes=True, backend="bokeh", clone=True)
