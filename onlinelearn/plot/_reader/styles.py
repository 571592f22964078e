"""Reading the colours, widths and dashes of one HoloViews element."""

from typing import Any

import holoviews as hv
import numpy as np
from bokeh.core.enums import MarkerType
from bokeh.core.properties import DashPattern
from holoviews.plotting.util import process_cmap
from matplotlib.colors import is_color_like

from .._chart import Paint, Style
from .._colors import INK
from .._marks import ColorScale
from .options import matplotlib_options, options_of

# Matplotlib's names for options and for dashes, in Bokeh's terms.
_BOKEH_NAMES = {
    "c": "color",
    "edgecolor": "line_color",
    "edgecolors": "line_color",
    "facecolor": "fill_color",
    "facecolors": "fill_color",
    "linestyle": "line_dash",
    "linewidth": "line_width",
    "ls": "line_dash",
    "lw": "line_width",
}
_DASH_NAMES = {"-": "solid", "--": "dashed", ":": "dotted", "-.": "dashdot"}
_MAY_VARY = ("color", "alpha", "size", "width", "marker")  # from point to point
_PIXELS_IN_A_POINT = 14 / 9  # as a figure is printed by default


class ElementOptions:
    """The options of an element, which takes the colour number `turn` from a cycle of colours."""

    def __init__(self, element: Any, turn: int, for_matplotlib: bool) -> None:
        self._element = element
        self.plot, style = options_of(element, "plot"), options_of(element, "style")
        if for_matplotlib:
            self.plot = self.plot | matplotlib_options(element, "plot")
            given = matplotlib_options(element, "style")
            style = style | {_BOKEH_NAMES.get(name, name): it for name, it in given.items()}
            if "s" in style:  # a marker's area
                style["size"] = style.pop("s") ** 0.5 * _PIXELS_IN_A_POINT
        self._style = hv.Options(**style)[turn]

    def get(self, name: str, default: Any = None) -> Any:
        """A style option's value, or an array with one for each point if it names a dimension."""
        value = self._style.get(name, default)
        is_shape = name == "marker" and str(value) in MarkerType  # "x" may be a dimension too
        may_name = name.endswith(_MAY_VARY) and isinstance(value, str | hv.Dimension)
        if may_name and not is_shape and value in self._element.dimensions():
            value = hv.dim(value)
        return np.asarray(value.apply(self._element))[()] if isinstance(value, hv.dim) else value

    def style(self) -> Style:
        dash = self.get("line_dash", "solid")
        dash = _DASH_NAMES.get(dash, dash) if isinstance(dash, str) else list(dash)
        fill = self._paint("text" if isinstance(self._element, hv.Labels | hv.Text) else "fill")
        lengths: list = list(DashPattern().transform(dash))
        return Style(self._paint("line"), fill, self.get("line_width", 1), lengths)

    def color_scale(self, values: np.ndarray) -> ColorScale:
        declared = self._element.vdims[0].range if self._element.vdims else (None, None)
        limits = self.plot.get("clim", declared)
        low, high = (None if it is None or np.isnan(it) else it for it in limits)
        palette = process_cmap(self.get("cmap", "viridis"), self.plot.get("color_levels"))
        colorbar = (self.plot.get("clabel") or "") if self.plot.get("colorbar") else None
        return ColorScale(values, palette, (low, high), bool(self.plot.get("logz")), colorbar)

    def _paint(self, part: str) -> Paint:
        color = self.get(f"{part}_color", self.get("color", INK))
        if isinstance(color, np.ndarray) and color.dtype.kind in "fiub":
            color = self.color_scale(color)
        elif isinstance(color, np.ndarray) and not all(map(is_color_like, color)):
            color = self._by_category(color.tolist())
        elif isinstance(color, tuple) and max(color[:3]) > 1:
            color = (*np.divide(color[:3], 255), *color[3:])
        return Paint(color, self.get(f"{part}_alpha", self.get("alpha", 1.0)))

    def _by_category(self, values: list) -> np.ndarray:
        colors, names = self.get("cmap", "Category10"), list(dict.fromkeys(values))
        if not isinstance(colors, dict):
            palette = process_cmap(colors, len(names), categorical=True)
            colors = dict(zip(names, palette, strict=False))
        return np.fromiter((colors.get(value, "grey") for value in values), object)
