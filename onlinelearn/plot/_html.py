"""Figures as HTML that works with no kernel and no network.

A figure is a list of frames, one for each setting of its controls, and a frame is a list of charts,
one for each panel. The HTML holds the controls and keeps a place for each panel, so that nothing
moves when `figures.js` draws them.
"""

import base64
import gzip
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import product, zip_longest
from pathlib import Path
from typing import Any

import holoviews as hv

from ._chart import Columns, chart, panels
from ._text import value_text

CHART_SCRIPTS = tuple(Path(__file__).with_name(name) for name in ("marks.js", "chart.js"))
SCRIPTS = (*CHART_SCRIPTS, Path(__file__).with_name("figures.js"))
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
    controls = [
        Control(label, [value_text(value) for value in values], menu=isinstance(values[0], str))
        for label, values in sliders.values()
    ]
    columns = Columns()
    keys = product(*(values for _, values in sliders.values()))
    frames = [_frame(figure, dict(zip(sliders, key, strict=True)), columns) for key in keys]
    return _html(controls, frames, columns)


def _frame(figure: Any, setting: dict[str, Any], columns: Columns) -> list[dict[str, Any]]:
    """The charts at one setting. Those that depend on it say so in their titles."""
    charts = []
    for part in panels(figure):
        dims = part.kdims if isinstance(part, hv.HoloMap) else []
        shown = part[tuple(setting[dim.name] for dim in dims)] if dims else part
        where = [f"{dim.label} = {value_text(setting[dim.name])}" for dim in dims]
        for panel in panels(shown):
            drawn = chart(panel, columns)
            charts.append(drawn | {"title": ", ".join(filter(None, [drawn.get("title"), *where]))})
    return charts


def frames_html(controls: Sequence[Control], figures: Iterable[Any]) -> str:
    """HTML for one figure at each setting of `controls`, the last varying fastest."""
    columns = Columns()
    return _html(controls, [_frame(figure, {}, columns) for figure in figures], columns)


def _html(controls: Sequence[Control], frames: list[list[dict]], columns: Columns) -> str:
    content = json.dumps({"frames": frames, "columns": columns.encoded()}, separators=(",", ":"))
    packed = base64.b64encode(gzip.compress(content.encode(), mtime=0)).decode()
    places = "".join(_place(charts) for charts in zip_longest(*frames, fillvalue={"height": 0}))
    bar = "".join(map(_control, controls))
    return (
        f'<div class="{FIGURE_CLASS}" data-frames="{packed}"><div class="ol-panels">{places}</div>'
        + (bar and f'<div class="ol-controls">{bar}</div>')
        + "</div>"
    )


def _place(charts: Sequence[dict]) -> str:
    """Room for a panel at its tallest, so that a slider stays under the pointer that holds it."""
    style = f"--height:{max(one['height'] for one in charts):d}px"
    if width := charts[0].get("width"):
        style += f";max-width:{width:d}px"
    return f'<div class="ol-chart" style="{style}"></div>'


def _control(control: Control) -> str:
    label = f"<span>{escape(control.label)}</span>"
    if control.menu:
        options = "".join(
            f'<option value="{n}"{" selected" * (n == control.start)}>{escape(value)}</option>'
            for n, value in enumerate(control.values)
        )
        return f"<label>{label}<select>{options}</select></label>"
    slider = (
        f'<input type="range" max="{len(control.values) - 1}" value="{control.start}" '
        f'data-values="{escape(json.dumps(list(control.values)))}">'
    )
    return f"<label>{label}{slider}<output>{escape(control.values[control.start])}</output></label>"
