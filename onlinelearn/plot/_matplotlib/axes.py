"""The limits, ticks and label of one axis."""

from typing import Any

import numpy as np
from matplotlib import rcParams, ticker
from matplotlib.axes import Axes

from .._chart import Axis
from .._text import as_mathtext, with_power_of_ten

_PADDING = 0.05


def draw_axis(axes: Axes, name: str, axis: Axis, width: float) -> None:
    """Set the axis "x" or "y", once the marks are drawn. `width` is the panel's, in points."""
    drawn = getattr(axes, f"{name}axis")
    _set_limits(axes, name, axis)
    _set_ticks(drawn, axis, room=width / rcParams["font.size"] / 5 if name == "x" else 6)
    usual, opposite = ("bottom", "top") if name == "x" else ("left", "right")
    if axis.position in ("bare", "hidden"):
        drawn.set_ticks([])
        axes.spines[usual].set_visible(axis.position == "bare")
        return
    axes.set(**{f"{name}label": as_mathtext(axis.label)})
    if axis.position == "opposite":
        drawn.set_ticks_position(opposite)
        drawn.set_label_position(opposite)
        axes.spines[opposite].set_visible(True)


def _set_limits(axes: Axes, name: str, axis: Axis) -> None:
    getattr(axes, f"set_{name}margin")(_PADDING if axis.padding is None else axis.padding)
    axes.autoscale(axis="x" if name == "x" else "y")
    choices = zip(axis.limits, axis.declared_range, getattr(axes, f"get_{name}lim")(), strict=True)
    ends = [next(end for end in choice if end is not None) for choice in choices]
    if ends[0] != ends[1]:
        axes.set(**{f"{name}lim": ends[::-1] if axis.inverted else ends})


def _set_ticks(drawn: Any, axis: Axis, room: float) -> None:
    """`room` is the number of labels that would fit."""
    drawn.set_minor_locator(ticker.NullLocator())
    if axis.ticks is not None:
        labels = [_number(value) if label is None else label for value, label in axis.ticks]
        drawn.set_major_locator(ticker.FixedLocator([value for value, _ in axis.ticks]))
        drawn.set_major_formatter(ticker.FixedFormatter(list(map(as_mathtext, labels))))
    elif axis.log and abs(np.diff(np.log10(drawn.get_view_interval()))) < 2:  # few powers of ten
        drawn.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        drawn.set_major_formatter(lambda value, _: _number(value))
    elif not axis.log and not drawn.have_units():
        count = int(np.clip(room, 3, 7)) if axis.tick_count is None else axis.tick_count
        drawn.set_major_locator(ticker.MaxNLocator(count, steps=[1, 2, 5, 10]))
    if axis.tick_format is not None:
        drawn.set_major_formatter(ticker.FormatStrFormatter(axis.tick_format))
    if axis.tick_rotation is not None:
        drawn.set_tick_params(labelrotation=axis.tick_rotation)


def _number(value: float) -> str:
    """A tick's label, in full unless it is tiny or huge."""
    return with_power_of_ten(f"{value:.7g}").replace("-", "−")
