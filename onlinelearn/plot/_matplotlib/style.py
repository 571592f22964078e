"""Matplotlib's settings for our figures, and a chart's styles in Matplotlib's terms."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import rcParams
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize, to_rgba_array

from .._chart import Paint, Style
from .._colors import INK
from .._marks import ColorScale

FONT_SIZE = 9.0
_PIXELS_IN_A_FONT_SIZE = 14  # as in an axis label on the screen

RC_PARAMS = {
    "axes.axisbelow": True,
    "axes.edgecolor": INK,
    "axes.formatter.limits": (-4, 8),
    "axes.formatter.use_mathtext": True,
    "axes.formatter.useoffset": False,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.titlesize": "large",
    "grid.color": "#e5e5e5",
    "grid.linewidth": 0.5,
    "legend.columnspacing": 1.2,
    "legend.fontsize": "small",
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "lines.solid_capstyle": "butt",
    "pdf.fonttype": 42,  # TrueType: journals refuse the default, Type 3
    "ps.fonttype": 42,
    "savefig.dpi": 300,
    "svg.hashsalt": "onlinelearn",  # or the ids in a file are random
    "xtick.labelsize": "small",
    "xtick.major.width": 0.6,
    "ytick.labelsize": "small",
    "ytick.major.width": 0.6,
}
# A Bokeh marker with a suffix, such as "circle_dot", is drawn as the plain one.
MARKERS = {
    "asterisk": (8, 2, 0),
    "circle": "o",
    "cross": "+",
    "dash": "_",
    "diamond": "d",
    "dot": ".",
    "hex": "H",
    "inverted": "v",
    "plus": "P",
    "square": "s",
    "star": "*",
    "triangle": "^",
    "x": "x",
    "y": "1",
}


def print_style(font_size: float = FONT_SIZE) -> AbstractContextManager:
    """Our Matplotlib settings in place of the user's, until the block ends."""
    return matplotlib.style.context(["default", RC_PARAMS, {"font.size": font_size}])


def points(pixels: Any) -> Any:
    """A length on the screen as points in print, in the same proportion to the lettering."""
    return pixels * rcParams["font.size"] / _PIXELS_IN_A_FONT_SIZE


def font_points(size: str) -> float:
    """A font size on the screen, such as "12pt", in points in print."""
    return points(float(size[:-2]) * {"pt": 4 / 3, "px": 1, "em": 13}[size[-2:]])


def rgba(paint: Paint) -> np.ndarray:
    """Rows of RGBA: one, or one for each point."""
    color: Any = paint.color
    if color is None:
        return np.zeros((1, 4))
    if isinstance(color, ColorScale):
        color = color_map(color).to_rgba(color.values)
    alpha = np.atleast_1d(paint.alpha)
    return to_rgba_array(color) * np.column_stack([np.ones((len(alpha), 3)), alpha])


def color_map(scale: ColorScale) -> ScalarMappable:
    """The map from numbers to colours."""
    norm = (LogNorm if scale.log else Normalize)(*scale.limits)
    norm.autoscale_None(np.ma.masked_invalid(scale.values))
    if scale.colorbar is not None and (only := norm.vmin) is not None and only == norm.vmax:
        room = 0.1 * (abs(only) or 1)  # or Matplotlib would widen the range of the bar alone
        norm.vmin, norm.vmax = only - room, only + room
    return ScalarMappable(norm, ListedColormap(scale.palette))


def stroke(style: Style) -> dict[str, Any]:
    """The width and the dashes of a line."""
    width = style.line_width
    if not style.dash or not np.all(width):
        return {"linewidth": points(width), "linestyle": "solid"}
    # Matplotlib measures dashes in line widths, and wants a gap for each.
    lengths = np.tile(style.dash, 1 + len(style.dash) % 2) / np.mean(width)
    return {"linewidth": points(width), "linestyle": (0, tuple(lengths))}
