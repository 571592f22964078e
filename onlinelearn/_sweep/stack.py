"""One variable of a sweep, filled point by point in the memory that the result will use."""

import math
from typing import Any

import numpy as np

from .._errors import warn
from .._results.padding import OPTIONAL, UNPADDED_DTYPE
from .piece import Field


class Stack:
    """A block for each point, end to end. Blocks grow in place when a larger point arrives."""

    def __init__(self, points: int, first: Field) -> None:
        self.dims, self.is_coordinate = first.dims, first.is_coordinate
        self.attrs = dict(first.attrs)
        self.filled = np.zeros(points, dtype=bool)
        self.shape = (0,) * len(first.dims)
        self._kind = first.values.dtype
        self._flat = np.zeros(points * math.prod(self.shape), _with_gaps(self._kind))

    @property
    def itemsize(self) -> int:
        return self._flat.itemsize

    @property
    def is_text(self) -> bool:
        return self._kind.kind == "U"

    def prepare(self, field: Field, shape: tuple[int, ...]) -> None:
        """Get ready for values like these, in blocks of this shape."""
        if field.values.dtype != self._kind:
            self._kind = np.promote_types(self._kind, field.values.dtype)
            self._flat = self._flat.astype(_with_gaps(self._kind), copy=False)
        merge_attributes(self.attrs, field.attrs)
        self.grow(shape)

    def put(self, point: int, values: np.ndarray, where: tuple[Any, ...]) -> None:
        block = self._block(point, self.shape)
        if values.shape != self.shape:
            block[...] = self._gap
        block[where] = values
        self.filled[point] = True

    def grow(self, shape: tuple[int, ...]) -> None:
        if shape == self.shape:
            return
        self._flat.resize(self.filled.size * math.prod(shape), refcheck=False)
        # Blocks only move towards the end, so going backwards overwrites none too soon.
        for point in np.flatnonzero(self.filled)[::-1]:
            old, block = self._block(point, self.shape).copy(), self._block(point, shape)
            block[...] = self._gap
            block[tuple(map(slice, self.shape))] = old
        self.shape = shape

    def reorder(self, dim: str, order: np.ndarray) -> None:
        for point in np.flatnonzero(self.filled):
            block = self._block(point, self.shape)
            block[...] = block.take(order, axis=self.dims.index(dim))

    def finish(self, finished: np.ndarray) -> np.ndarray:
        """All the blocks, with NaN or empty text at points that do not have the variable."""
        values = self._flat.reshape(self.filled.size, *self.shape)
        values[~self.filled] = self._gap
        if (finished & ~self.filled).any():
            self.attrs[OPTIONAL] = 1
        return values

    def narrowed(self, values: np.ndarray) -> np.ndarray:
        """Whole numbers and booleans in their own type again, unless there are gaps."""
        if self._kind.kind not in "biu":
            return values
        if (np.abs(values) >= 2**53).any():  # These were held as floats, and have been rounded.
            warn("Whole numbers above 2**53 became floats in the sweep. Return them as text.")
            return values
        if np.isnan(values).any():
            self.attrs[UNPADDED_DTYPE] = self._kind.name
            return values
        return values.astype(self._kind)

    @property
    def _gap(self) -> Any:
        return "" if self.is_text else np.nan

    def _block(self, point: Any, shape: tuple[int, ...]) -> np.ndarray:
        size = math.prod(shape)
        return self._flat[point * size : (point + 1) * size].reshape(shape)


def merge_attributes(merged: dict[str, Any], attrs: dict[str, Any]) -> None:
    """Add a point's description of a variable. Rival texts are joined, as in "P or α"."""
    for key, value in attrs.items():
        known = merged.setdefault(key, value)
        if isinstance(known, str) and isinstance(value, str) and known != value:
            merged[key] = " or ".join(sorted({*known.split(" or "), *value.split(" or ")}))


def _with_gaps(kind: np.dtype) -> np.dtype:
    return np.dtype(float) if kind.kind in "biu" else kind
