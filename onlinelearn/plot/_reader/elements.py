"""Reading each kind of HoloViews element as a mark."""

from functools import singledispatch
from typing import Any

import holoviews as hv
import numpy as np
from holoviews.element.util import categorical_aggregate2d

from ..._base.errors import InputError
from .. import _marks as marks
from .styles import ElementOptions

_STEPS = {"steps-pre", "steps-mid", "steps-post"}


def unsupported(what: str) -> InputError:
    """The error for an element or an option that a chart cannot describe."""
    return InputError(
        f"{what} cannot be printed. Leave it out, or let HoloViews draw it in its own style, "
        "with hv.save(figure, path, backend='matplotlib')."
    )


@singledispatch
def read_mark(element: Any, options: ElementOptions) -> marks.Mark:
    """The shape of an element, without its style."""
    raise unsupported(f"A {type(element).__name__}")


def _columns(element: Any, most: int) -> list[np.ndarray]:
    return [element.dimension_values(dim) for dim in element.dimensions()[:most]]


@read_mark.register
def _curve(element: hv.Curve, options: ElementOptions) -> marks.Line:
    (x, y), steps = _columns(element, 2), options.plot.get("interpolation")
    return marks.Line(x, y, steps if steps in _STEPS else None)


@read_mark.register
def _points(element: hv.Scatter | hv.Points, options: ElementOptions) -> marks.Points:
    x, y = _columns(element, 2)
    return marks.Points(x, y, options.get("marker", "circle"), options.get("size", 4))


@read_mark.register
def _area(element: hv.Area, options: ElementOptions) -> marks.Area:
    x, y, *other = _columns(element, 3)
    return marks.Area(x, y, other[0] if other else np.zeros(len(x)))


@read_mark.register
def _errors(element: hv.ErrorBars, options: ElementOptions) -> marks.ErrorBars | marks.Area:
    x, y, *errors = _columns(element, 4)
    if isinstance(element, hv.Spread):
        return marks.Area(x, y - errors[0], y + errors[-1])
    return marks.ErrorBars(x, y, errors[0], errors[-1], element.horizontal)


@read_mark.register
def _paths(element: hv.Path, options: ElementOptions) -> marks.Paths:
    kind = marks.Polygons if isinstance(element, hv.Polygons) else marks.Paths
    paths = element.split(datatype="array", dimensions=element.kdims)
    return kind([path.astype(float) for path in paths])


@read_mark.register
def _segments(element: hv.Segments, options: ElementOptions) -> marks.Paths:
    return marks.Paths(list(np.column_stack(_columns(element, 4)).reshape(-1, 2, 2)))


@read_mark.register
def _rectangles(element: hv.Rectangles, options: ElementOptions) -> marks.Boxes:
    return marks.Boxes(*_columns(element, 4))


@read_mark.register
def _histogram(element: hv.Histogram, options: ElementOptions) -> marks.Bars:
    edges = element.edges
    return marks.Bars(edges[:-1], element.dimension_values(1), np.diff(edges), "edge")


@read_mark.register
def _bars(element: hv.Bars, options: ElementOptions) -> marks.Bars:
    if element.ndims > 1:
        raise unsupported("A Bars")
    x, heights = _columns(element, 2)
    spacing = np.diff(np.unique(x)).min() if x.dtype.kind in "fiu" and len(x) > 1 else 1
    return marks.Bars(x, heights, options.get("bar_width", 0.8) * spacing, "center")


@read_mark.register
def _reference_line(element: hv.HLine | hv.VLine, options: ElementOptions) -> marks.ReferenceLine:
    return marks.ReferenceLine(element.data, isinstance(element, hv.HLine))


@read_mark.register
def _reference_band(element: hv.HSpan | hv.VSpan, options: ElementOptions) -> marks.ReferenceBand:
    return marks.ReferenceBand(element.data, isinstance(element, hv.HSpan))


@read_mark.register
def _slope(element: hv.Slope, options: ElementOptions) -> marks.Slope:
    return marks.Slope(element.slope, element.y_intercept)


@read_mark.register
def _labels(element: hv.Labels, options: ElementOptions) -> marks.Text:
    x, y, values = _columns(element, 3)
    if "xoffset" in options.plot or "yoffset" in options.plot:
        x, y = x + (options.plot.get("xoffset") or 0), y + (options.plot.get("yoffset") or 0)
    words = [element.vdims[0].pprint_value(value) for value in values]
    size, font = str(options.get("text_font_size", "12pt")), options.get("text_font_style", "")
    baseline = options.get("text_baseline")
    baseline = baseline if baseline in ("top", "bottom") else "center"
    align, angle = options.get("text_align", "center"), options.get("angle", 0)
    return marks.Text(x, y, words, size, align, baseline, angle, "italic" in font, "bold" in font)


@read_mark.register
def _text(element: hv.Text, options: ElementOptions) -> marks.Text:
    x, y = np.array([element.x]), np.array([element.y])
    size = str(options.get("text_font_size") or f"{element.fontsize}pt")
    placing = element.halign, element.valign, element.rotation
    return marks.Text(x, y, [element.text], size, *placing, is_annotation=True)


@read_mark.register
def _image(element: hv.Image, options: ElementOptions) -> marks.Image:
    left, bottom, right, top = element.bounds.lbrt()
    colors: marks.ColorScale | np.ndarray
    if isinstance(element, hv.RGB):
        rgb = element.rgb
        colors = np.dstack([rgb.dimension_values(dim, flat=False) for dim in rgb.vdims])
    else:
        colors = options.color_scale(element.dimension_values(2, flat=False))
    return marks.Image(colors, (left, right, bottom, top))


@read_mark.register
def _heat_map(element: hv.HeatMap | hv.QuadMesh, options: ElementOptions) -> marks.HeatMap:
    grid = element if element.interface.gridded else categorical_aggregate2d(element)
    keys = [grid.dimension_values(dim, expanded=False) for dim in (0, 1)]
    order = [element.dimension_values(dim, expanded=False) for dim in (0, 1)]
    colors = options.color_scale(grid.dimension_values(2, flat=False))
    return marks.HeatMap(colors, keys, order, outlined=options.get("line_color") is not None)
