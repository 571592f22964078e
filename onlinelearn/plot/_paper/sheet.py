"""Panels in rows and columns, on a Matplotlib figure that pyplot knows nothing of."""

import io
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from .._stills import Stills
from .._text import as_mathtext
from .panel import draw_panel, frame_options
from .style import FONT_SIZE, MATPLOTLIB, on_paper, points

_WIDTHS_INCHES = 4.8, 7.0  # of one panel, and of several: a journal's page
_SCREEN_DPI = 110


class Sheet(Figure):
    """A figure that embeds its fonts whoever saves it, and that a notebook can show."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with rc_context({name: MATPLOTLIB[name] for name in ("pdf.fonttype", "ps.fonttype")}):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        with on_paper():
            self.savefig(content, format="png", dpi=_SCREEN_DPI)
        return content.getvalue()


def sheet(
    stills: Stills, width_inches: float | None = None, font_size: float | None = None
) -> Sheet:
    """Draw the panels. Their heights and greatest widths are those on the screen, to scale."""
    columns, rows = stills.columns, -(-len(stills.panels) // stills.columns)
    shown = {divmod(place, columns): still for place, still in enumerate(stills.panels) if still}
    with on_paper(font_size or FONT_SIZE):
        full = 72 * (width_inches or _WIDTHS_INCHES[columns > 1])
        widths, heights = np.full(columns, 1.0), np.full(rows, 1.0)
        for (row, column), still in shown.items():
            options = frame_options(still.panel)
            widest = options.get("max_width") or options.get("width") or np.inf
            widths[column] = max(widths[column], min(points(widest), full / columns))
            heights[row] = max(heights[row], points(options.get("height") or 320))
        width = full if width_inches else widths.sum()
        figure = Sheet(figsize=(width / 72, heights.sum() / 72))
        used = widths.sum() / width
        figure.set_layout_engine("constrained", rect=((1 - used) / 2, 0, used, 1), wspace=0.04)
        grid = figure.add_gridspec(rows, columns, width_ratios=widths, height_ratios=heights)
        for (row, column), still in shown.items():
            draw_panel(figure.add_subplot(grid[row, column]), still, widths[column])
        if stills.title:
            figure.suptitle(as_mathtext(stills.title))
    return figure
