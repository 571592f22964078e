"""Our look for ``hv.save(figure, path, backend="matplotlib")``.

Matplotlib options on every layer would double the time to build a figure, and miss the user's
restyling. So HoloViews lays out the panels, and a hook then draws ours again as `save` does.
"""

from contextlib import suppress
from functools import cache
from typing import Any

import holoviews as hv

from ..._base.errors import InputError
from .._matplotlib.panel import draw_chart
from .._matplotlib.style import points, print_style
from .._reader.elements import read_mark
from .._reader.frames import key_text
from .._reader.options import options_of
from .._reader.panels import read_chart
from .bokeh_hook import bokeh_hook

_PANEL_INCHES = 4.8


@cache
def install() -> None:
    """Add our hooks to Matplotlib's defaults in HoloViews. They leave others' figures alone."""
    defaults = hv.Store.options("matplotlib")
    for kind in (hv.Overlay, hv.NdOverlay, *read_mark.registry):
        if kind in hv.Store.registry["matplotlib"]:
            theirs = defaults[kind.__name__].groups["plot"].kwargs
            hooks = {
                name: [hook, *theirs.get(name, [])]
                for name, hook in (("initial_hooks", _register_categories), ("hooks", _redraw))
            }
            defaults[kind.__name__] = hv.Options("plot", **hooks)


def _is_ours(panel: Any) -> bool:
    """Whether the panel has our style, and nothing that only HoloViews can draw."""
    if any(bokeh_hook in options_of(it, "plot").get("hooks", []) for it in panel.traverse()):
        with suppress(InputError):
            return bool(read_chart(panel, for_matplotlib=True))
    return False


def _register_categories(plot: Any, panel: Any) -> None:
    """HoloViews fails to place labels on the named cells of a heat map."""
    for cells in panel.traverse(specs=[hv.HeatMap]):
        if _is_ours(panel):
            plot.handles["axis"].xaxis.update_units(cells.dimension_values(0))
            plot.handles["axis"].yaxis.update_units(cells.dimension_values(1))


def _redraw(plot: Any, panel: Any) -> None:
    if plot.overlaid or panel is None or not _is_ours(panel):
        return
    key = plot.current_key if any(dim.name != "Frame" for dim in plot.hmap.kdims) else None
    chart = read_chart(panel, key_text(plot.dimensions, key) if key else "", for_matplotlib=True)
    theirs, figure = plot.handles["axis"], plot.handles["fig"]
    with print_style():
        # HoloViews keeps its axes, out of sight, as it updates them for each frame.
        figure.delaxes(plot.handles.get("redrawn", theirs))
        axes = plot.handles["redrawn"] = figure.add_subplot(theirs.get_subplotspec())
        if not plot.subplot:
            figure.set_size_inches(_PANEL_INCHES, points(chart.height) / 72)
        width = 72 * figure.get_figwidth() / axes.get_gridspec().ncols
        draw_chart(axes, chart, 0.8 * width)
    # HoloViews crops the picture to the axes and to these.
    plot.traverse(lambda part: part.handles["bbox_extra_artists"].clear())
    plot.handles["bbox_extra_artists"] += filter(None, [axes.get_legend(), *axes.child_axes])
