"""Looking up the options that HoloViews keeps for a figure.

Figures carry Bokeh's options, whatever draws them. For drawing with Matplotlib, any that the user
set for that back end come first.
"""

from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh  # registers the back end, with its default options


def options_of(part: Any, group: str) -> dict[str, Any]:
    """The "plot" or "style" options of an element, an overlay or a layout, with the defaults."""
    return part.opts.get(group, backend="bokeh").kwargs


def matplotlib_options(part: Any, group: str) -> dict[str, Any]:
    """The options that the user set while Matplotlib was the current back end."""
    if "matplotlib" not in hv.Store.loaded_backends():
        return {}
    return part.opts.get(group, backend="matplotlib", defaults=False).kwargs


def panel_options(panel: Any, for_matplotlib: bool = False) -> dict[str, Any]:
    """A panel's plot options. As in HoloViews, the first part to set one decides."""
    options: dict[str, Any] = {}
    parts = panel.traverse()[::-1]
    for part in parts:
        given = options_of(part, "plot")
        # These two speak of a layer alone, unless it is the whole panel.
        alone = () if part is panel else ("show_legend", "apply_ranges")
        options |= {name: value for name, value in given.items() if name not in alone}
    for part in parts if for_matplotlib else ():
        options |= matplotlib_options(part, "plot")
    return options


_BASIC_ELEMENTS = {hv.Curve, hv.Path, hv.HLine, hv.VLine, hv.Area, hv.Rectangles}
_BASIC_ELEMENTS |= {hv.Scatter, hv.Points, hv.Labels}
_BASIC_OPTIONS = {
    *("title", "height", "width", "max_width", "show_grid", "show_legend", "apply_ranges"),
    *("logx", "xlim", "xticks", "xlabel", "xaxis", "invert_xaxis", "padding"),
    *("logy", "ylim", "yticks", "ylabel", "yaxis", "invert_yaxis"),
    *("color", "alpha", "line_color", "line_alpha", "line_width", "line_dash"),
    *("fill_color", "fill_alpha", "size", "marker", "text_color", "text_align", "text_font_size"),
    # These do not change what a panel says, so a renderer may ignore them.
    *("responsive", "tools", "active_tools", "hooks", "fontsize", "legend_position"),
    *("shared_axes", "framewise", "axiswise"),
}


def is_basic(panel: Any) -> bool:
    """Whether a panel keeps to the elements and options that both renderers support."""
    layers = list(panel) if isinstance(panel, hv.Overlay) else [panel]
    if not layers or not set(map(type, layers)) <= _BASIC_ELEMENTS:
        return False
    given = (part.opts.get(backend="bokeh", defaults=False).kwargs for part in panel.traverse())
    return set().union(*given) <= _BASIC_OPTIONS
