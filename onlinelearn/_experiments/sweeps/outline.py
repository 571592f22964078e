"""What the points of a sweep must agree on, checked as each arrives so that refusal comes early."""

import math
from typing import Any

import numpy as np

from ..._base import limits
from ..._base.errors import InputError
from ..._results.padding import with_gaps
from .grid import Grid
from .piece import Field

_NEVER_COUNTS = ("eta", "time")  # These hold values even when they happen to read 0, 1, 2, ...
_SAME_KIND = "Return the same kind of result at every point."


class Outline:
    """The variables and dimensions of a result that could hold any of the points so far."""

    def __init__(self, grid: Grid, outer: bool) -> None:
        self.grid, self.outer = grid, outer
        # Each one's dimensions, its type, and whether it is a coordinate.
        self.variables: dict[str, tuple[tuple[str, ...], np.dtype, bool]] = {}
        self.sizes: dict[str, int] = {}
        self.labels: dict[str, tuple[np.ndarray, str]] = {}  # with the first point that gave any
        self.joined: set[str] = set()

    def admit(self, fields: dict[str, Field], where: str) -> None:
        """Widen the result for a new layout, and see that it stays within the size limit."""
        for name, (dims, values, _, _) in fields.items():
            for dim, size in zip(dims, values.shape, strict=True):
                self.sizes[dim] = max(size, self.sizes.get(dim, 0))
            if name in dims:
                self._add_labels(name, values, where)
        for name, (dims, values, _, is_coordinate) in fields.items():
            if name in dims:
                continue
            known, kind, role = self.variables.get(name, (dims, values.dtype, is_coordinate))
            if known != dims:
                raise InputError(
                    f"{name} has dimensions {dims} at {where}, but {known} at other points "
                    f"of the sweep. {_SAME_KIND}"
                )
            if (kind.kind == "U") != (values.dtype.kind == "U"):
                raise InputError(
                    f"{name} is text at some points of the sweep and a number at others "
                    f"(see {where}). {_SAME_KIND}"
                )
            self.variables[name] = (dims, np.promote_types(kind, values.dtype), role)
        each = sum(
            with_gaps(kind).itemsize * math.prod(self.sizes[dim] for dim in dims)
            for dims, kind, _ in self.variables.values()
        )
        remedy = "the points or the times, or return only the variables that you need"
        limits.memory(f"The sweep's {self.grid.size:,} points", each * self.grid.size / 8, remedy)

    def _add_labels(self, dim: str, labels: np.ndarray, where: str) -> None:
        """A dimension that counts (units, trials) is padded; one that holds values must agree."""
        known, first = self.labels.get(dim, (labels, where))
        if dim not in _NEVER_COUNTS and _counts(known) and _counts(labels):
            known = max(known, labels, key=len)
        elif dim in self.labels and not np.array_equal(known, labels):
            if not self.outer:
                raise InputError(
                    f"{dim} differs between points of the sweep: {_brief(known)} at {first}, "
                    f"but {_brief(labels)} at {where}. Give every point the same {dim}, "
                    'or use join="outer" to keep them all, padded with NaN.'
                )
            if any(len(np.unique(each)) < len(each) for each in (known, labels)):
                raise InputError(
                    f"{dim} repeats a value at {where} or at {first}, so the points "
                    "cannot be joined. Give distinct values."
                )
            known = np.union1d(known, labels)
            self.joined.add(dim)
        self.labels[dim], self.sizes[dim] = (known, first), max(len(known), self.sizes[dim])


def without_keys(fields: dict[str, Field], grid: Grid, point: int) -> dict[str, Field]:
    """A coordinate with a key's name, such as N or a single eta, merges with that key."""
    fields = dict(fields)
    for key, label in grid.labels(point).items():
        own = fields.pop(key, None)
        if own is None and not any(key in field.dims for field in fields.values()):
            continue
        if own is None or not own.is_coordinate or not _agrees(own.values, label):
            held = "" if own is None else f" = {own.values.tolist()!r:.60}"
            raise InputError(
                f"At {grid.describe(point)} the result has its own {key}{held}, which is "
                f"not the grid's {key} = {label!r}. Give the key another name."
            )
        for name, (dims, values, attrs, is_coordinate) in fields.items():
            if key in dims:
                others = tuple(dim for dim in dims if dim != key)
                fields[name] = Field(others, values.squeeze(dims.index(key)), attrs, is_coordinate)
    return fields


def _agrees(own: np.ndarray, label: Any) -> bool:
    """A setting that was not given, such as a committee's N, is NaN or empty, and agrees."""
    if own.size != 1:
        return False
    return own.item() == label or str(own.item()).lower() in (str(label).lower(), "nan", "")


def _counts(labels: np.ndarray) -> bool:
    return labels.dtype.kind in "iu" and np.array_equal(labels, np.arange(len(labels)))


def _brief(labels: np.ndarray) -> str:
    if len(labels) <= 4:
        return str(labels.tolist())
    return f"[{labels[0]}, {labels[1]}, ..., {labels[-1]}] ({len(labels)} values)"
