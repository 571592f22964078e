"""Many runs as one line, and the band around their mean."""

import holoviews as hv
import numpy as np

from .._style import restyled

MOST_RUNS_DRAWN = 50


def joined(x: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Many curves over `x` as one, with a gap between them: far quicker to draw."""
    rows = rows.reshape(-1, len(x))
    gaps = np.full((len(rows), 1), np.nan)
    return np.tile(np.append(x, np.nan), len(rows))[:-1], np.hstack([rows, gaps]).ravel()[:-1]


def band(
    time: np.ndarray,
    mean: np.ndarray,
    spread: np.ndarray,
    axes: tuple[hv.Dimension, hv.Dimension],
    color: str,
    floor: float = -np.inf,
    label: str = "",
) -> hv.Area:
    """The area within `spread` of `mean`, cut off below at `floor`."""
    known = np.isfinite(mean + spread)
    edges = time[known], np.maximum(mean - spread, floor)[known], (mean + spread)[known]
    area = hv.Area(edges, axes[0], [axes[1], "upper"], label=label)
    return restyled(area, color=color, alpha=0.22, line_alpha=0)
