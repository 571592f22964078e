"""One chart on Matplotlib's axes: its layers, then its axes, title and legend."""

import textwrap
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import FillBetweenPolyCollection

from .._chart import Chart, Layer
from .._marks import ColorScale
from .._text import as_mathtext
from .axes import draw_axis
from .marks import draw_mark
from .style import color_map

_LETTER_WIDTH = 0.56  # on average, in font sizes


def draw_chart(axes: Axes, chart: Chart, width: float) -> None:
    """Draw on empty axes, for which there is a `width` in points."""
    axes.set(**{f"{name}scale": "log" for name in "xy" if getattr(chart, name).log})
    entries: dict[str, Any] = {}
    for height, layer in enumerate(chart.layers):
        handle = _draw_layer(axes, layer, 1 + height / (height + 1))  # over grid, under frame
        if layer.label and handle is not None:
            entries.setdefault(layer.label, handle)
    draw_axis(axes, "x", chart.x, width)
    draw_axis(axes, "y", chart.y, width)
    _shorten_areas(axes)
    axes.grid(chart.grid)
    if chart.data_aspect:
        axes.set_aspect(chart.data_aspect)
    elif chart.aspect:
        axes.set_box_aspect(1 / chart.aspect)
    letters = max(12, int(width / rcParams["font.size"] / _LETTER_WIDTH) - 8)
    lines = [*chart.title.splitlines(), chart.setting]
    wrapped = [part for line in lines for part in textwrap.wrap(line, letters)]
    axes.set_title(as_mathtext("\n".join(wrapped)))
    if entries:
        _add_legend(axes, entries, chart, width)


def _draw_layer(axes: Axes, layer: Layer, zorder: float) -> Any:
    """Returns what stands for the layer in a legend, if anything does."""
    before, extent = set(axes.get_children()), axes.dataLim.frozen()
    handle = draw_mark(layer.mark, axes, layer.style)
    for artist in set(axes.get_children()) - before:
        artist.set_zorder(zorder)
    if not layer.sets_range:
        axes.dataLim = extent
    colors = getattr(layer.mark, "colors", None), layer.style.line.color, layer.style.fill.color
    scale = next((it for it in colors if isinstance(it, ColorScale)), None)
    if scale and scale.colorbar is not None:
        bar = axes.figure.colorbar(color_map(scale), cax=axes.inset_axes((1.03, 0, 0.04, 1)))
        bar.set_label(as_mathtext(scale.colorbar))
    return handle


def _shorten_areas(axes: Axes) -> None:
    """Viewers garble a shape that reaches millions of pages beyond the axes, as phases do."""
    scale = axes.yaxis.get_transform()
    low, high = np.sort(scale.transform(np.array(axes.get_ylim())))
    with np.errstate(over="ignore"):
        reach = scale.inverted().transform(
            np.array([low, high]) + 20 * np.r_[low - high, high - low]
        )
    for area in axes.findobj(FillBetweenPolyCollection):
        for path in area.get_paths():
            heights = np.asarray(path.vertices)[:, 1]
            heights[:] = heights.clip(*reach)


def _add_legend(axes: Axes, entries: dict[str, Any], chart: Chart, width: float) -> None:
    """Below the axes, where it can cover no curve, and read along its rows."""
    names, handles = [as_mathtext(name) for name in entries], list(entries.values())
    if chart.legend_position == "right":
        axes.legend(handles, names, loc="center left", bbox_to_anchor=(1, 0.5))
        return
    room = (width / rcParams["font.size"] - 4) / 0.833  # in the legend's smaller letters
    lengths = [_LETTER_WIDTH * len(name) + 3.7 for name in entries]
    fitting = [
        count
        for count in range(1, len(names) + 1)
        if sum(max(lengths[column::count]) for column in range(count)) <= room + 1.2
    ]
    rows = -(-len(names) // max(fitting, default=1))
    columns = next((count for count in fitting if count * rows >= len(names)), 1)
    order = sorted(range(len(names)), key=lambda place: place % columns)
    axes.legend(
        [handles[place] for place in order],
        [names[place] for place in order],
        ncols=columns,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=0.5 if chart.x.position == "hidden" else 4.0,
    )
