"""How the dimensions of the points' own results line up."""

from typing import Any

import numpy as np

from .._errors import InputError
from .piece import Field
from .stack import merge_attributes

# These hold values even when they happen to read 0, 1, 2, ...
_NEVER_COUNTS = ("eta", "time")


class Dimension:
    """One that counts (units, trials, phases) is padded; one that holds values must agree."""

    def __init__(self, name: str, outer: bool) -> None:
        self.name, self.outer = name, outer
        self.size = 0
        self.labels: np.ndarray | None = None
        self.attrs: dict[str, Any] = {}
        self.joined = False
        self._first = ""

    def place(self, size: int, index: Field | None, point: str) -> slice | np.ndarray:
        """Make room for the entries of the point that ``point`` describes; say where they go."""
        if index is None:
            self.size = max(self.size, size)
            return slice(size)
        merge_attributes(self.attrs, index.attrs)
        labels = index.values
        if self.labels is None:
            self.labels, self._first = labels, point
        elif self._counts(labels) and self._counts(self.labels):
            self.labels = max(self.labels, labels, key=len)
        elif not np.array_equal(labels, self.labels):
            return self._join(self.labels, labels, point)
        self.size = max(self.size, size)
        return slice(size)

    def _counts(self, labels: np.ndarray) -> bool:
        counting = np.arange(len(labels))
        whole = labels.dtype.kind in "iu"
        return self.name not in _NEVER_COUNTS and whole and np.array_equal(labels, counting)

    def _join(self, known: np.ndarray, labels: np.ndarray, point: str) -> np.ndarray:
        if not self.outer:
            raise InputError(
                f"{self.name} differs between points of the sweep: {_brief(known)} at "
                f"{self._first}, but {_brief(labels)} at {point}. Give every point the same "
                f'{self.name}, or use join="outer" to keep them all, padded with NaN.'
            )
        if any(len(np.unique(each)) < len(each) for each in (known, labels)):
            raise InputError(
                f"{self.name} repeats a value at {point} or at {self._first}, so the points "
                "cannot be joined. Give distinct values."
            )
        self.labels = np.concatenate([known, labels[~np.isin(labels, known)]])
        self.size, self.joined = len(self.labels), True
        order = np.argsort(self.labels)
        return order[np.searchsorted(self.labels, labels, sorter=order)]


def _brief(labels: np.ndarray) -> str:
    if len(labels) <= 4:
        return str(labels.tolist())
    return f"[{labels[0]}, {labels[1]}, ..., {labels[-1]}] ({len(labels)} values)"
