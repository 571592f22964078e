"""A `Chart` as the JSON that `chart.js` draws: lines, areas, points, words and boxes."""

import base64
from typing import Any

import numpy as np

from .._chart import Axis, Chart, Layer
from .._marks import Area, Boxes, Mark, Paths, Points, ReferenceLine, Text
from .._text import value_text

_KINDS = {Area: "area", Points: "points", Text: "words", Boxes: "boxes"}  # the others are lines
_MARKERS = ("circle", "square", "diamond", "triangle", "inverted_triangle", "x", "cross")
_PADDING = 0.06


class Columns:
    """Columns of numbers, each kept once however many charts use it."""

    def __init__(self) -> None:
        self._indices: dict[bytes, int] = {}

    def add(self, values: Any) -> int:
        """Keep a column, and return its index."""
        # Seven digits are plenty for a picture, and halve the size of a page.
        single = np.clip(np.asarray(values, dtype=float), -1e38, 1e38).astype("<f4")
        return self._indices.setdefault(single.tobytes(), len(self._indices))

    def encoded(self) -> list[str]:
        return [base64.b64encode(column).decode() for column in self._indices]


def can_draw(layer: Layer) -> bool:
    """Whether a basic layer has numbers for coordinates, and one style for all its points."""
    mark, (line, fill, width, _) = layer.mark, layer.style
    if isinstance(mark, Points) and (np.ndim(mark.size) or str(mark.marker) not in _MARKERS):
        return False
    colors: list = [line.color, fill.color]
    if isinstance(mark, Boxes) and isinstance(fill.color, np.ndarray):  # each may have its own
        colors = [line.color, *fill.color]
    return (
        all(isinstance(color, str | None) for color in colors)
        and not any(map(np.ndim, (line.alpha, fill.alpha, width)))
        and all(np.asarray(values).dtype.kind in "iuf" for values in _coordinates(mark).values())
    )


def chart_json(chart: Chart, columns: Columns) -> dict[str, Any]:
    """The chart for `chart.js`. Its coordinates go into `columns`."""
    held = [layer.mark for layer in chart.layers if layer.sets_range]
    axes = {"x": _axis("x", chart.x, held), "y": _axis("y", chart.y, held)}
    return axes | {
        "title": ", ".join(filter(None, [chart.title, chart.setting])),
        "height": chart.height,
        "width": chart.max_width,
        "grid": chart.grid,
        "marks": [_mark(layer, axes, columns) for layer in chart.layers],
    }


def _coordinates(mark: Mark) -> dict[str, Any]:
    if isinstance(mark, Paths):
        return dict(zip("xy", mark.joined().T, strict=True))
    if isinstance(mark, ReferenceLine):
        return {"y" if mark.horizontal else "x": [mark.at] * 2}
    return {name: getattr(mark, name) for name in ("x", "y", "x2", "y2") if hasattr(mark, name)}


def _mark(layer: Layer, axes: dict[str, Any], columns: Columns) -> dict[str, Any]:
    mark, (line, fill, width, dash) = layer.mark, layer.style
    # A reference line has one coordinate, and spans the axis of the other.
    coordinates = {name: axes[name]["range"] for name in "xy"} | _coordinates(mark)
    kind = _KINDS.get(type(mark), "line")
    found: dict[str, Any] = {"kind": kind, "label": layer.label}
    found |= {name: columns.add(values) for name, values in coordinates.items()}
    if isinstance(mark, Text):
        font = {"size": mark.font_size, "fill": fill.color, "align": mark.align}
        return found | {"words": mark.words, **font}
    found |= {"stroke": line.color, "alpha": float(line.alpha), "width": float(width), "dash": dash}
    if kind != "line":
        colors = fill.color
        found |= {"fills": colors.tolist()} if isinstance(colors, np.ndarray) else {"fill": colors}
        found["fillAlpha"] = float(fill.alpha)
    if isinstance(mark, Points):
        found |= {"size": float(mark.size), "marker": mark.marker}
    return found


def _axis(name: str, axis: Axis, marks: list[Mark]) -> dict[str, Any]:
    fitted = axis.declared_range
    if axis.log or None in fitted:
        fitted = _data_range(name, axis, marks)
    ends = [float(fitted[end] if axis.limits[end] is None else axis.limits[end]) for end in (0, 1)]
    if ends[0] == ends[1]:
        ends[1] += abs(ends[1]) or 1
    ticks = axis.ticks and [
        (float(value), value_text(value) if label is None else label) for value, label in axis.ticks
    ]
    return {
        "label": axis.label,
        "log": axis.log,
        "range": ends[::-1] if axis.inverted else ends,
        "ticks": ticks,
        "hidden": axis.position in ("bare", "hidden"),
    }


def _data_range(name: str, axis: Axis, marks: list[Mark]) -> tuple[float, float]:
    """The range of the marks along an axis, with a margin."""
    columns = [it for mark in marks for key, it in _coordinates(mark).items() if key[0] == name]
    values = np.concatenate([[], *columns])
    values = values[np.isfinite(values)]
    values = np.log(values[values > 0]) if axis.log else values
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    padding = _PADDING if axis.padding is None else axis.padding
    room = padding * (high - low) if high > low else 0.5
    return (np.exp(low - room), np.exp(high + room)) if axis.log else (low - room, high + room)
