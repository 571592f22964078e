"""The description of one panel of a figure: its axes, its marks and their styles.

`_reader` makes it from HoloViews, and `_svg` and `_matplotlib` draw it. Lengths are in pixels on
the screen. Text is as the user typed it, and each renderer escapes it for its own format.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from ._marks import ColorScale, Mark

HEIGHT = 320  # of a chart, unless the user gives another

Limits = tuple[Any, Any]  # low and high, with None for one that is left open


class Paint(NamedTuple):
    """A colour and its opacity. An array has one for each point, and None paints nothing."""

    color: str | tuple[float, ...] | np.ndarray | ColorScale | None
    alpha: float | np.ndarray


class Style(NamedTuple):
    """How a mark's outline and its inside are painted. Text has the colour of `fill`."""

    line: Paint
    fill: Paint
    line_width: float | np.ndarray
    dash: list[float]  # lengths of dashes and gaps in turn; empty for a solid line


class Layer(NamedTuple):
    """A mark, with its style and its part in the chart."""

    mark: Mark
    style: Style
    label: str  # in the legend; empty for no entry
    sets_range: bool  # whether the axes stretch to hold it


class Axis(NamedTuple):
    """An axis, as far as the user chose it. The renderer chooses what is None."""

    label: str
    log: bool
    inverted: bool
    position: Literal["usual", "opposite", "bare", "hidden"]  # a bare one is only a line
    limits: Limits
    declared_range: Limits  # of the layers' dimensions, which `limits` override
    padding: float | None  # around the data, as a share of their range
    ticks: list[tuple[float, str | None]] | None  # each value, and any label of its own
    tick_count: int | None
    tick_format: str | None  # such as "%.2f"
    tick_rotation: float | None


class Chart(NamedTuple):
    """One panel, with its layers from the bottom up."""

    layers: list[Layer]
    x: Axis
    y: Axis
    title: str
    setting: str  # the sliders' values, as in "η = 0.5", unless the title gives them
    height: int
    max_width: int | None
    grid: bool
    legend_position: Literal["below", "right"]
    aspect: float | None  # the width of the axes over their height
    data_aspect: float | None  # the length of a unit of y over that of a unit of x
