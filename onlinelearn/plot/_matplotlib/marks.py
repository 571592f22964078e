"""Each kind of mark, drawn on Matplotlib's axes."""

from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Patch

from .. import _marks as marks
from .._chart import Style
from .._text import as_mathtext
from .style import MARKERS, color_map, font_points, points, rgba, stroke


@singledispatch
def draw_mark(mark: Any, axes: Axes, style: Style) -> Any:
    """Draw a mark, and return what stands for it in a legend, if anything does."""
    raise NotImplementedError(type(mark))


def _line(style: Style) -> dict[str, Any]:
    return {"color": tuple(rgba(style.line)[0]), **stroke(style)}


def _shape(style: Style) -> dict[str, Any]:
    return {"facecolor": rgba(style.fill), "edgecolor": rgba(style.line), **stroke(style)}


def _colored_by(scale: marks.ColorScale) -> dict[str, Any]:
    colors = color_map(scale)
    return {"cmap": colors.cmap, "norm": colors.norm}


def _swatch(style: Style) -> Patch:
    return Patch(facecolor=rgba(style.fill)[0], edgecolor=rgba(style.line)[0], linewidth=0.5)


def _placeable(axes: Axes, x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """The coordinates, with gaps where a logarithmic axis has no place for them."""
    scales = axes.get_xscale(), axes.get_yscale()
    return [
        np.where(values > 0, values, np.nan) if scale == "log" else values
        for values, scale in zip((x, y), scales, strict=True)
    ]


@draw_mark.register
def _curve(mark: marks.Line, axes: Axes, style: Style) -> Any:
    x, y = _placeable(axes, mark.x, mark.y)
    return axes.plot(x, y, drawstyle=mark.steps or "default", **_line(style))[0]


@draw_mark.register
def _points(mark: marks.Points, axes: Axes, style: Style) -> Any:
    x, y = _placeable(axes, mark.x, mark.y)
    names = np.broadcast_to(mark.marker, len(x))
    by_point = rgba(style.fill), rgba(style.line), np.atleast_1d(points(mark.size))
    width, dots = points(style.line_width), None
    for name in dict.fromkeys(names.tolist()):
        these, shape = names == name, MarkerStyle(MARKERS.get(name.partition("_")[0], name))
        fill, edge, size = (values[these] if len(values) > 1 else values for values in by_point)
        colors: dict[str, Any] = {"facecolors": fill, "edgecolors": edge}
        if not shape.is_filled():  # a cross, which Bokeh draws smaller than its size
            colors, size = {"color": edge}, 0.7 * size
        dots = axes.scatter(x[these], y[these], size**2, marker=shape, lw=width, **colors)
    return dots


@draw_mark.register
def _area(mark: marks.Area, axes: Axes, style: Style) -> Any:
    axes.fill_between(mark.x, mark.y, mark.y2, **_shape(style))
    return _swatch(style)


@draw_mark.register
def _error_bars(mark: marks.ErrorBars, axes: Axes, style: Style) -> Any:
    errors: dict[str, Any] = {"xerr" if mark.horizontal else "yerr": [mark.below, mark.above]}
    color, width = _line(style)["color"], points(style.line_width)
    return axes.errorbar(mark.x, mark.y, fmt="none", ecolor=color, lw=width, **errors)


@draw_mark.register
def _paths(mark: marks.Paths, axes: Axes, style: Style) -> Any:
    paths, colors = mark.paths, rgba(style.line)
    if len(colors) > len(paths):  # a colour for each point, and one for the gap between two paths
        joined = mark.joined()
        paths, colors = list(np.stack([joined[:-1], joined[1:]], axis=1)), colors[:-1]
    paths = [np.column_stack(_placeable(axes, *path.T)) for path in paths]
    axes.add_collection(LineCollection(paths, colors=colors, **stroke(style)), autolim=False)
    axes.update_datalim(np.vstack([np.empty((0, 2)), *paths]))
    return Line2D([], [], **_line(style)) if paths else None


@draw_mark.register
def _polygons(mark: marks.Polygons, axes: Axes, style: Style) -> Any:
    axes.add_collection(PolyCollection(mark.paths, **_shape(style)))
    return _swatch(style) if mark.paths else None


@draw_mark.register
def _boxes(mark: marks.Boxes, axes: Axes, style: Style) -> Any:
    corners = np.column_stack(mark)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    return _polygons(marks.Polygons(list(corners)), axes, style)


@draw_mark.register
def _bars(mark: marks.Bars, axes: Axes, style: Style) -> Any:
    axes.bar(mark.x, mark.y, mark.width, align=mark.align, **_shape(style))
    return _swatch(style)


@draw_mark.register
def _reference_line(mark: marks.ReferenceLine, axes: Axes, style: Style) -> None:
    (axes.axhline if mark.horizontal else axes.axvline)(mark.at, **_line(style))


@draw_mark.register
def _reference_band(mark: marks.ReferenceBand, axes: Axes, style: Style) -> None:
    draw = axes.axhspan if mark.horizontal else axes.axvspan
    draw(*mark.edges, facecolor=rgba(style.fill)[0], linewidth=0)


@draw_mark.register
def _slope(mark: marks.Slope, axes: Axes, style: Style) -> None:
    axes.axline((0, mark.intercept), slope=mark.slope, **_line(style))


@draw_mark.register
def _text(mark: marks.Text, axes: Axes, style: Style) -> None:
    if not mark.is_annotation and mark.x.dtype.kind in "fiu" and mark.y.dtype.kind in "fiu":
        axes.update_datalim(np.column_stack([mark.x, mark.y]))
    font: dict[str, Any] = {
        "fontsize": font_points(mark.font_size),
        "ha": mark.align,
        "va": mark.baseline,
        "rotation": mark.angle,
        "style": "italic" if mark.italic else "normal",
        "weight": "bold" if mark.bold else "normal",
    }
    colors = np.broadcast_to(rgba(style.fill), (len(mark.x), 4))
    for x, y, word, color in zip(mark.x, mark.y, mark.words, colors, strict=True):
        axes.text(x, y, as_mathtext(word), color=color, clip_on=True, **font).set_in_layout(False)


@draw_mark.register
def _image(mark: marks.Image, axes: Axes, style: Style) -> None:
    options: dict[str, Any] = {"extent": mark.extent, "origin": "lower", "alpha": style.fill.alpha}
    if isinstance(mark.colors, marks.ColorScale):
        axes.imshow(mark.colors.values, aspect="auto", **_colored_by(mark.colors), **options)
    else:
        axes.imshow(mark.colors, aspect="auto", **options)


@draw_mark.register
def _heat_map(mark: marks.HeatMap, axes: Axes, style: Style) -> None:
    values, edges = mark.colors.values, []
    for index, axis in enumerate((axes.xaxis, axes.yaxis)):
        # Names become 0, 1, 2, … in the order given, for labels on the cells too.
        axis.update_units(mark.order[index])
        keys = np.asarray(axis.convert_units(mark.keys[index]), float)
        middles, values = np.sort(keys), values.take(np.argsort(keys), axis=1 - index)
        half = np.diff(middles) / 2 if len(middles) > 1 else np.array([0.5])
        edges.append(np.r_[middles[0] - half[0], middles[1:] - half, middles[-1] + half[-1]])
    lines = {"edgecolor": rgba(style.line), **stroke(style)} if mark.outlined else {}
    axes.pcolormesh(*edges, values, **_colored_by(mark.colors), **lines)
