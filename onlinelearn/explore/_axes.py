"""Axes that stay still while a slider moves, and give way only to keep a curve in view."""

from typing import Any

from ..plot._figures.axes import finite

_MARGIN = 0.04


def widened(usual: tuple[float, float], values: Any) -> tuple[float, float]:
    """The `usual` limits of a linear axis, moved outwards if `values` go beyond them."""
    numbers = finite(values)
    low, high = float(numbers.min(initial=usual[0])), float(numbers.max(initial=usual[1]))
    room = _MARGIN * (high - low)
    return low - room * (low < usual[0]), high + room * (high > usual[1])
