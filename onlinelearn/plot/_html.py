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
from holoviews.core.traversal import unique_dimkeys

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
    if not figure.traverse(specs=[hv.HoloMap]):
        return frames_html([], [figure])
    dims, keys = unique_dimkeys(figure)
    values = [list(dict.fromkeys(column)) for column in zip(*keys, strict=True)]
    controls = [
        Control(dim.label, [text(value) for value in column], menu=isinstance(column[0], str))
        for dim, column in zip(dims, values, strict=True)
    ]
    names = [dim.name for dim in dims]
    settings = (dict(zip(names, key, strict=True)) for key in product(*values))
    return frames_html(controls, (_frame(figure, setting) for setting in settings))


def _frame(figure: Any, setting: dict[str, Any]) -> Any:
    def chosen(frames: hv.HoloMap) -> Any:
        return frames.data[tuple(setting[dim.name] for dim in frames.kdims)]

    return figure.map(chosen, [hv.HoloMap])


def frames_html(controls: Sequence[Control], frames: Iterable[Any]) -> str:
    """HTML for one figure at each setting of `controls`, the last of which varies fastest."""
    plots: dict[str, Drawing] = {}
    content = {
        "controls": [asdict(control) for control in controls],
        "frames": [[_document(panel, plots) for panel in panels(frame)] for frame in frames],
    }
    packed = gzip.compress(json.dumps(content, separators=(",", ":")).encode(), mtime=0)
    return f'<div class="{FIGURE_CLASS}" data-frames="{base64.b64encode(packed).decode()}"></div>'


def _document(panel: Any, plots: dict[str, Drawing]) -> dict[str, Any]:
    """A panel as a Bokeh document. `plots` holds those drawn so far, to be used again."""
    key = structure(panel)
    if key in plots:
        plots[key].redraw(panel)
    else:
        plots[key] = Drawing(panel)
    model = plots[key].figure
    if isinstance(model, Plot):
        # A figure that took over dragging would stop a finger from scrolling the page.
        model.toolbar.update(active_drag=None, active_scroll=None)
    root = _SinglePrecision(deferred=False).encode(model)
    return {"version": bokeh.__version__, "title": "", "roots": [root]}


class _SinglePrecision(Serializer):
    """Seven digits are plenty for a picture, and halve the size of a page."""

    def encode(self, obj: Any) -> Any:
        if isinstance(obj, np.ndarray) and obj.dtype == np.float64:
            obj = np.clip(obj, -1e38, 1e38).astype(np.float32)
        return super().encode(obj)
