"""The shapes that a chart can show, in the coordinates of its data."""

from typing import Any, Literal, NamedTuple

import numpy as np


class ColorScale(NamedTuple):
    """Numbers that are shown as colours."""

    values: np.ndarray
    palette: list[str]
    limits: tuple[float | None, float | None]  # None for the lowest or highest of the values
    log: bool
    colorbar: str | None  # its label, or None for no bar


class Line(NamedTuple):
    """A curve, with a gap at each NaN."""

    x: np.ndarray
    y: np.ndarray
    steps: str | None  # "steps-pre", "steps-mid" or "steps-post", for a staircase


class Points(NamedTuple):
    """Markers. An array gives each its own shape or size."""

    x: np.ndarray
    y: np.ndarray
    marker: str | np.ndarray
    size: float | np.ndarray


class Area(NamedTuple):
    """The region between two curves."""

    x: np.ndarray
    y: np.ndarray
    y2: np.ndarray


class ErrorBars(NamedTuple):
    """A bar through each point, which reaches so far below and above it."""

    x: np.ndarray
    y: np.ndarray
    below: np.ndarray
    above: np.ndarray
    horizontal: bool


class Paths(NamedTuple):
    """Separate lines, each an array of points (n, 2)."""

    paths: list[np.ndarray]

    def joined(self) -> np.ndarray:
        """All the points, with a row of NaN between one path and the next."""
        gap = np.full((1, 2), np.nan)
        return np.vstack([gap, *(rows for path in self.paths for rows in (path, gap))])[1:-1]


class Polygons(Paths):
    """Paths that are closed and filled."""


class Boxes(NamedTuple):
    """Rectangles, each by two opposite corners."""

    x: np.ndarray
    y: np.ndarray
    x2: np.ndarray
    y2: np.ndarray


class Bars(NamedTuple):
    """Bars that stand on zero, each with its centre or its left edge at `x`."""

    x: np.ndarray
    y: np.ndarray
    width: float | np.ndarray
    align: Literal["center", "edge"]


class ReferenceLine(NamedTuple):
    """A horizontal or vertical line across the whole panel."""

    at: Any
    horizontal: bool


class ReferenceBand(NamedTuple):
    """A horizontal or vertical strip across the whole panel."""

    edges: tuple[Any, Any]
    horizontal: bool


class Slope(NamedTuple):
    """A slanting line across the whole panel."""

    slope: float
    intercept: float


class Text(NamedTuple):
    """Words at points."""

    x: np.ndarray
    y: np.ndarray
    words: list[str]
    font_size: str  # as in CSS: "12pt"
    align: str
    baseline: str
    angle: float
    italic: bool = False
    bold: bool = False
    is_annotation: bool = False  # which may lie outside the range of the axes


class Image(NamedTuple):
    """Pixels from the bottom row up, as numbers or as RGB values."""

    colors: ColorScale | np.ndarray
    extent: tuple[float, float, float, float]  # left, right, bottom, top


class HeatMap(NamedTuple):
    """A grid of coloured cells, whose columns and rows may have names in place of numbers."""

    colors: ColorScale
    keys: list[np.ndarray]  # of the columns and of the rows of `colors`
    order: list[np.ndarray]  # the same keys, in the order in which names stand along the axes
    outlined: bool


Mark = (Line | Points | Area | ErrorBars | Paths | Boxes | Bars) | (
    ReferenceLine | ReferenceBand | Slope | Text | Image | HeatMap
)
