"""The colours and dash patterns that all figures share."""

import numpy as np
from bokeh.palettes import Viridis256

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
_UNIT_COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#B8A900")
INK = "#222222"
GREY = "#8a8a8a"
# Dashes and gaps in pixels. Bokeh's fifth name, "dotdash", is "dashdot" begun at the dot.
DASHES = (
    *("solid", "dashed", "dotted", "dashdot"),
    *((16, 4), (6, 3, 2, 3, 2, 3), (16, 4, 2, 4), (16, 3, 6, 3)),
)


def unit_color(unit: int) -> str:
    """The colour of a student unit, the same in every figure. It repeats after seven units."""
    return _UNIT_COLORS[int(unit) % len(_UNIT_COLORS)]


def ordered_colors(count: int) -> list[str]:
    """Colours for an ordered family of curves, such as one for each η: purple, blue, green."""
    if count == 1:
        return [INK]
    return [Viridis256[round(i)] for i in np.linspace(15, 195, count)]
