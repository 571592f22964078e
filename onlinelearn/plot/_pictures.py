"""HoloViews figures as Matplotlib figures, and as the bytes of PDF, SVG and PNG files."""

from typing import TYPE_CHECKING, Any

import holoviews as hv

from .._base import checks
from .._base.errors import InputError
from ._reader.frames import frame_at
from ._reader.options import options_of
from ._reader.panels import read_chart

if TYPE_CHECKING:
    from ._matplotlib.figure import PrintableFigure

FORMATS = ("pdf", "svg", "png")
_AXIS_OPTIONS = (
    *("title", "invert_axes", "invert_xaxis", "invert_yaxis"),
    *("logx", "logy", "xlim", "ylim", "xlabel", "ylabel"),
)


def to_matplotlib(figure: Any, **setting: Any) -> "PrintableFigure":
    """A figure as a Matplotlib `Figure`, to finish by hand. Its `axes` are the panels, in order.

    `setting` gives each slider a value, as in `save`. pyplot does not know of the figure, so
    it opens no window and needs no closing.
    """
    return _draw(figure, setting)


def as_bytes(
    figure: Any, format: str, *, width_inches: float | None = None, font_size: float | None = None
) -> bytes:
    """A figure at its sliders' first values, as the content of a "pdf", "svg" or "png" file.

    Lines, markers and the height grow with `font_size`, which is in points.
    """
    checks.choice("format", format, FORMATS)
    return _draw(figure, {}, width_inches, font_size).to_bytes(format)


def picture(figure: Any, format: str, width_inches: float | None = None) -> bytes:
    """A figure as an "svg" or a "png" for a screen: in our style, or else in HoloViews' own."""
    try:
        drawn = _draw(figure, {}, width_inches)
    except InputError:  # a kind of figure, or an option, that only HoloViews can draw
        return _by_holoviews(figure, format)
    return drawn._repr_png_() if format == "png" else drawn.to_bytes(format)


def _draw(
    figure: Any, setting: dict, width_inches: float | None = None, font_size: float | None = None
) -> "PrintableFigure":
    from ._matplotlib.figure import draw_figure  # slow to import, and often not needed

    panels, columns, title = frame_at(figure, setting)
    charts = [read_chart(*panel, for_matplotlib=True) if panel else None for panel in panels]
    return draw_figure(charts, columns, title, width_inches, font_size)


def _by_holoviews(figure: Any, format: str) -> bytes:
    renderer = hv.renderer("matplotlib")
    # HoloViews keeps options apart for each back end, and a figure's are Bokeh's.
    restyled = figure.map(_with_axis_options, [hv.Element, hv.Overlay, hv.NdOverlay])
    content = renderer(restyled, fmt=format)[0]
    return content.encode() if isinstance(content, str) else content


def _with_axis_options(part: Any) -> Any:
    given = options_of(part, "plot")
    shared = {name: given[name] for name in _AXIS_OPTIONS if name in given}
    return part.opts(backend="matplotlib", clone=True, **shared) if shared else part
