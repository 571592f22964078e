"""Each kind of HoloViews element, drawn on Matplotlib's axes."""

from functools import singledispatch
from typing import Any

import holoviews as hv
import numpy as np
from holoviews.element.util import categorical_aggregate2d
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Patch

from ..._base.errors import InputError
from .._text import as_mathtext
from .style import MARKERS, Look, points

_STEPS = {"steps-pre", "steps-mid", "steps-post"}


@singledispatch
def mark(layer: Any, axes: Axes, look: Look) -> Any:
    """Draw a layer, and return what stands for it in a legend, if anything does."""
    raise InputError(
        f"A {type(layer).__name__} cannot be printed. Leave it out, or let HoloViews draw it in "
        "its own style, with hv.save(figure, path, backend='matplotlib')."
    )


def _line(look: Look) -> dict[str, Any]:
    return {"color": tuple(look.color("line")[0]), **look.stroke()}


def _shape(look: Look) -> dict[str, Any]:
    return {"facecolor": look.color("fill"), "edgecolor": look.color("line"), **look.stroke()}


def _swatch(look: Look) -> Patch:
    return Patch(facecolor=look.color("fill")[0], edgecolor=look.color("line")[0], linewidth=0.5)


def _columns(layer: Any, count: int) -> list[np.ndarray]:
    return [layer.dimension_values(place) for place in range(count)]


def _placeable(axes: Axes, x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """The coordinates, with gaps where a logarithmic axis has no place for them."""
    scales = axes.get_xscale(), axes.get_yscale()
    return [
        np.where(values > 0, values, np.nan) if scale == "log" else values
        for values, scale in zip((x, y), scales, strict=True)
    ]


@mark.register
def _curve(layer: hv.Curve, axes: Axes, look: Look) -> Any:
    steps = look.plot.get("interpolation")
    x, y = _placeable(axes, *_columns(layer, 2))
    return axes.plot(x, y, drawstyle=steps if steps in _STEPS else "default", **_line(look))[0]


@mark.register(hv.Scatter)
@mark.register(hv.Points)
def _dots(layer: Any, axes: Axes, look: Look) -> Any:
    x, y = _placeable(axes, *_columns(layer, 2))
    names = np.broadcast_to(look.get("marker", "circle"), len(x))
    styles = look.color("fill"), look.color("line"), np.atleast_1d(points(look.get("size", 4)))
    width, dots = look.stroke()["linewidth"], None
    for name in dict.fromkeys(names.tolist()):
        these, shape = names == name, MarkerStyle(MARKERS.get(name.partition("_")[0], name))
        fill, edge, size = (style[these] if len(style) > 1 else style for style in styles)
        colors: dict[str, Any] = {"facecolors": fill, "edgecolors": edge}
        if not shape.is_filled():  # a cross, which Bokeh draws smaller than its size
            colors, size = {"color": edge}, 0.7 * size
        dots = axes.scatter(x[these], y[these], size**2, marker=shape, lw=width, **colors)
    return dots


@mark.register
def _area(layer: hv.Area, axes: Axes, look: Look) -> Any:
    x, *edges = _columns(layer, min(3, len(layer.dimensions())))
    axes.fill_between(x, edges[0], edges[1] if edges[1:] else 0, **_shape(look))
    return _swatch(look)


def _reach(layer: hv.ErrorBars) -> tuple[np.ndarray, ...]:
    """The points of error bars or a spread, and how far each reaches down and up."""
    x, y, *errors = _columns(layer, min(4, len(layer.dimensions())))
    return x, y, errors[0], errors[-1]


@mark.register
def _spread(layer: hv.Spread, axes: Axes, look: Look) -> Any:
    x, y, down, up = _reach(layer)
    axes.fill_between(x, y - down, y + up, **_shape(look))
    return _swatch(look)


@mark.register
def _error_bars(layer: hv.ErrorBars, axes: Axes, look: Look) -> Any:
    x, y, *errors = _reach(layer)
    along: dict[str, Any] = {"xerr" if layer.horizontal else "yerr": errors}
    line = _line(look)
    return axes.errorbar(x, y, fmt="none", ecolor=line["color"], lw=line["linewidth"], **along)


@mark.register
def _paths(layer: hv.Path, axes: Axes, look: Look) -> Any:
    paths = [part.astype(float) for part in layer.split(datatype="array", dimensions=layer.kdims)]
    colors = look.color("line")
    if isinstance(layer, hv.Polygons):
        axes.add_collection(PolyCollection(paths, **_shape(look)))
        return _swatch(look)
    if len(colors) > len(paths):  # a colour for each point, and one for the gap between two paths
        joined = layer.array(layer.kdims).astype(float)
        paths, colors = list(np.stack([joined[:-1], joined[1:]], axis=1)), colors[:-1]
    paths = [np.column_stack(_placeable(axes, *path.T)) for path in paths]
    axes.add_collection(LineCollection(paths, colors=colors, **look.stroke()), autolim=False)
    axes.update_datalim(np.vstack([np.empty((0, 2)), *paths]))
    return Line2D([], [], **_line(look)) if look.plot.get("show_legend") else None


@mark.register
def _segments(layer: hv.Segments, axes: Axes, look: Look) -> Any:
    ends = np.column_stack(_columns(layer, 4)).reshape(-1, 2, 2)
    axes.add_collection(LineCollection(list(ends), colors=look.color("line"), **look.stroke()))
    return Line2D([], [], **_line(look))


@mark.register
def _rectangles(layer: hv.Rectangles, axes: Axes, look: Look) -> Any:
    corners = np.column_stack(_columns(layer, 4))[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    axes.add_collection(PolyCollection(list(corners), **_shape(look)))
    return _swatch(look) if len(layer) else None


@mark.register
def _histogram(layer: hv.Histogram, axes: Axes, look: Look) -> Any:
    edges = layer.edges
    axes.bar(edges[:-1], layer.dimension_values(1), np.diff(edges), align="edge", **_shape(look))
    return _swatch(look)


@mark.register
def _bars(layer: hv.Bars, axes: Axes, look: Look) -> Any:
    if layer.ndims > 1:
        return mark.dispatch(object)(layer, axes, look)
    x, heights = _columns(layer, 2)
    spacing = np.diff(np.unique(x)).min() if x.dtype.kind in "fiu" and len(x) > 1 else 1
    axes.bar(x, heights, look.get("bar_width", 0.8) * spacing, **_shape(look))
    return _swatch(look)


@mark.register(hv.HLine)
@mark.register(hv.VLine)
@mark.register(hv.Slope)
def _rule(layer: Any, axes: Axes, look: Look) -> None:
    if isinstance(layer, hv.Slope):
        axes.axline((0, layer.y_intercept), slope=layer.slope, **_line(look))
    else:
        (axes.axhline if isinstance(layer, hv.HLine) else axes.axvline)(layer.data, **_line(look))


@mark.register(hv.HSpan)
@mark.register(hv.VSpan)
def _span(layer: Any, axes: Axes, look: Look) -> None:
    draw = axes.axhspan if isinstance(layer, hv.HSpan) else axes.axvspan
    draw(*layer.data, facecolor=look.color("fill")[0], linewidth=0)


@mark.register
def _labels(layer: hv.Labels, axes: Axes, look: Look) -> None:
    x, y, words = _columns(layer, 3)
    if "xoffset" in look.plot or "yoffset" in look.plot:
        x, y = x + (look.plot.get("xoffset") or 0), y + (look.plot.get("yoffset") or 0)
    if x.dtype.kind in "fiu" and y.dtype.kind in "fiu":
        axes.update_datalim(np.column_stack([x, y]))
    baseline = look.get("text_baseline", "middle")
    font = {
        "fontsize": look.font_size(),
        "ha": look.get("text_align", "center"),
        "va": baseline if baseline in ("top", "bottom") else "center",
        "rotation": look.get("angle", 0),
        "style": "italic" if "italic" in look.get("text_font_style", "") else "normal",
        "weight": "bold" if "bold" in look.get("text_font_style", "") else "normal",
    }
    colors = np.broadcast_to(look.color("text"), (len(x), 4))
    for left, up, word, color in zip(x, y, words, colors, strict=True):
        written = as_mathtext(layer.vdims[0].pprint_value(word))
        axes.text(left, up, written, color=color, clip_on=True, **font).set_in_layout(False)


@mark.register
def _text(layer: hv.Text, axes: Axes, look: Look) -> None:
    size = look.font_size() if look.get("text_font_size") else points(layer.fontsize * 4 / 3)
    font = {"ha": layer.halign, "va": layer.valign, "rotation": layer.rotation, "fontsize": size}
    color = look.color("text")[0]
    words = axes.text(layer.x, layer.y, as_mathtext(layer.text), color=color, clip_on=True, **font)
    words.set_in_layout(False)


@mark.register
def _image(layer: hv.Image, axes: Axes, look: Look) -> None:
    left, bottom, right, top = layer.bounds.lbrt()
    frame: dict[str, Any] = {"extent": (left, right, bottom, top), "origin": "lower"}
    planes = [layer.dimension_values(dim, flat=False) for dim in layer.vdims]
    if isinstance(layer, hv.RGB):
        values = np.dstack([layer.rgb.dimension_values(d, flat=False) for d in layer.rgb.vdims])
    else:
        values, scale = planes[0], look.color_scale(planes[0])
        frame |= {"cmap": scale.cmap, "norm": scale.norm}
    axes.imshow(values, aspect="auto", alpha=look.get("alpha"), **frame)


@mark.register(hv.HeatMap)
@mark.register(hv.QuadMesh)
def _cells(layer: Any, axes: Axes, look: Look) -> None:
    grid = categorical_aggregate2d(layer) if not layer.interface.gridded else layer
    values = grid.dimension_values(2, flat=False)
    edges = []
    for place, axis in enumerate((axes.xaxis, axes.yaxis)):
        # Names become 0, 1, 2, … in the order given, for labels on the cells too.
        axis.update_units(layer.dimension_values(place, expanded=False))
        keys = np.asarray(axis.convert_units(grid.dimension_values(place, expanded=False)), float)
        middles, values = np.sort(keys), values.take(np.argsort(keys), axis=1 - place)
        half = np.diff(middles) / 2 if len(middles) > 1 else np.array([0.5])
        edges.append(np.r_[middles[0] - half[0], middles[1:] - half, middles[-1] + half[-1]])
    scale = look.color_scale(values)
    lines = {"edgecolor": look.color("line"), **look.stroke()} if look.get("line_color") else {}
    colors: dict[str, Any] = {"cmap": scale.cmap, "norm": scale.norm}
    axes.pcolormesh(*edges, values, **colors, **lines)
