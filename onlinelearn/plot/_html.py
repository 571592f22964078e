"""Figures as HTML that works with no kernel and no network.

A figure is a list of frames, one for each setting of its controls, and a frame is a list of Bokeh
documents, one for each panel. `figures.js` unpacks them and draws the frame that is asked for.
"""

import base64
import gzip
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any

import bokeh
import holoviews as hv
import numpy as np
from bokeh.core.serialization import Serializer
from bokeh.models import Plot

from ._redrawing import Drawing, panels, structure
from ._results import text

SCRIPTS = (
    Path(bokeh.__file__).parent / "server" / "static" / "js" / "bokeh.min.js",
    Path(__file__).with_name("figures.js"),
)
STYLESHEET = Path(__file__).with_name("figures.css")
FIGURE_CLASS = "ol-figure"


@dataclass(frozen=True)
class Control:
    """A slider, or a menu, over the values that were computed."""

    label: str
    values: Sequence[str]
    start: int = 0
    menu: bool = False


def figure_html(figure: Any) -> str:
    """Any HoloViews figure as HTML. The dimensions of its HoloMaps become sliders."""
    sliders = {
        dim.name: (dim.label, list(dim.values or frames.dimension_values(dim, expanded=False)))
        for frames in figure.traverse(specs=[hv.HoloMap])
        for dim in frames.kdims
    }
    if not sliders:
        return frames_html([], [panels(figure)])
    controls = [
        Control(label, [text(value) for value in values], menu=isinstance(values[0], str))
        for label, values in sliders.values()
    ]
    keys = product(*(values for _, values in sliders.values()))
    return frames_html(controls, (_frame(figure, dict(zip(sliders, k, strict=True))) for k in keys))


def _frame(figure: Any, setting: dict[str, Any]) -> list[Any]:
    def chosen(part: Any) -> Any:
        if not isinstance(part, hv.HoloMap):
            return part
        return part[tuple(setting[dim.name] for dim in part.kdims)]

    return [shown for part in panels(figure) for shown in panels(chosen(part))]


def frames_html(controls: Sequence[Control], frames: Iterable[list[Any]]) -> str:
    """HTML for a figure's panels at each setting of `controls`, the last varying fastest."""
    drawn: dict[str, tuple[Drawing, Any]] = {}
    content = {
        "controls": [asdict(control) for control in controls],
        "frames": [[_document(panel, drawn) for panel in frame] for frame in frames],
    }
    packed = gzip.compress(json.dumps(content, separators=(",", ":")).encode(), mtime=0)
    return f'<div class="{FIGURE_CLASS}" data-frames="{base64.b64encode(packed).decode()}"></div>'


def _document(panel: Any, drawn: dict[str, tuple[Drawing, Any]]) -> dict[str, Any]:
    """A panel as a Bokeh document. `drawn` holds the plots so far and their JSON, to use again."""
    key = structure(panel)
    if key in drawn:
        drawing, root = drawn[key]
        drawing.redraw(panel)
        parts = drawing.moving_parts
        root = (
            _replaced(root, {part.id: part for part in parts})
            if parts
            else _encoded(drawing.figure)
        )
    else:
        drawing = Drawing(panel)
        if isinstance(drawing.figure, Plot):
            # A figure that took over dragging would stop a finger from scrolling the page.
            drawing.figure.toolbar.update(active_drag=None, active_scroll=None)
        root = _encoded(drawing.figure)
        drawn[key] = drawing, root
    return {"version": bokeh.__version__, "title": "", "roots": [root]}


def _encoded(model: Any) -> Any:
    return _SinglePrecision(deferred=False).encode(model)


def _replaced(node: Any, models: dict[str, Any]) -> Any:
    """A plot's JSON with `models` brought up to date, which is quicker than encoding it all."""
    if isinstance(node, list):
        return [_replaced(item, models) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("type") == "object" and node.get("id") in models:
        return _encoded(models[node["id"]])
    return {name: _replaced(value, models) for name, value in node.items()}


class _SinglePrecision(Serializer):
    """Seven digits are plenty for a picture, and halve the size of a page."""

    def encode(self, obj: Any) -> Any:
        if isinstance(obj, np.ndarray) and obj.dtype == np.float64:
            obj = np.clip(obj, -1e38, 1e38).astype(np.float32)
        return super().encode(obj)
