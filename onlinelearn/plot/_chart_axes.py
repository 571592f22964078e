"""The axes of a chart: their labels, ticks and ranges, as HoloViews would choose them."""

from numbers import Real
from typing import Any

import holoviews as hv
import numpy as np

from ._figures.axes import finite
from ._text import value_text

_MARGIN = 0.06

Spanned = list[tuple[Any, dict[str, np.ndarray]]]


def axis(name: str, spanned: Spanned, options: dict[str, Any]) -> dict[str, Any]:
    """The axis "x" or "y" for the layers that it must span, each with its coordinates."""
    log = bool(options.get(f"log{name}", False))
    dims = [layer.get_dimension("xy".index(name)) for layer, _ in spanned]
    ends = _span(name, spanned, dims, log, options.get("padding"))
    for side, limit in enumerate(options.get(f"{name}lim", ())):
        if limit is not None and np.isfinite(limit) and (limit > 0 or not log):
            ends[side] = float(limit)
    if ends[0] == ends[1]:
        ends[1] += abs(ends[1]) or 1
    ticks = options.get(f"{name}ticks")
    return {
        "label": options.get(f"{name}label", dims[0].pprint_label if dims else name),
        "log": log,
        "range": ends[::-1] if options.get(f"invert_{name}axis") else ends,
        "ticks": [_tick(tick) for tick in ticks] if np.iterable(ticks) else None,
        "hidden": options.get(f"{name}axis", True) in (None, False, "bare"),
    }


def _tick(tick: Any) -> tuple[float, str]:
    value, label = (tick, value_text(tick)) if isinstance(tick, Real) else tick
    return float(value), str(label)


def _span(name: str, spanned: Spanned, dims: list, log: bool, padding: Any) -> list[float]:
    """The range that the dimensions declare, or else that of the numbers, with a margin."""
    declared = [dim.range for dim in dims]
    if declared and not log and not any(None in ends for ends in declared):
        return [float(np.min(declared)), float(np.max(declared))]
    columns = [column for _, held in spanned for key, column in held.items() if key[0] == name]
    values = finite(np.concatenate([[], *columns]))
    values = np.log(values[values > 0]) if log else values
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    flush = name == "x" and all(isinstance(layer, hv.Curve) for layer, _ in spanned)
    margin = float(padding) if isinstance(padding, Real) else 0 if flush else _MARGIN
    room = margin * (high - low) if high > low else 0.5
    ends = np.array([low - room, high + room])
    return (np.exp(ends) if log else ends).tolist()
