"""Figures as files, and as Matplotlib figures. What draws them is imported when first wanted."""

import io
from typing import TYPE_CHECKING, Any

import holoviews as hv
import xarray as xr

from .._base import checks
from .._base.errors import InputError
from .._base.files import PathLike, as_path, replacing, writable_path
from ._figures.curves import error, overlaps
from ._page import figure_page, write_page
from ._stills import fixed, stills
from ._style import options_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("pdf", "svg", "png")
_OF_THE_AXES = (
    *("title", "invert_axes", "invert_xaxis", "invert_yaxis"),
    *("logx", "logy", "xlim", "ylim", "xlabel", "ylabel"),
)


def to_matplotlib(figure: Any, **setting: Any) -> "Figure":
    """A figure as a Matplotlib `Figure`, to finish by hand. Its `axes` are the panels, in order.

    `setting` gives each slider a value, as in `save`. pyplot does not know of the figure, so
    it opens no window and needs no closing.
    """
    from ._paper.sheet import sheet

    return sheet(stills(figure, setting))


def save(figure: Any, path: PathLike, **setting: Any) -> None:
    """Write a figure as a ``.pdf``, ``.svg``, ``.png`` or ``.html`` file, by the path's suffix.

    A figure with sliders is drawn at their first values, or at those in `setting`, and each panel
    says which: ``save(overlaps(ds), "overlaps.pdf", eta=0.5)``. A page keeps the sliders that
    `setting` does not name. An old file is replaced only by a complete new one.

    Examples
    --------
    >>> model = ol.SCM(ol.Teacher.isotropic(2))
    >>> ds = ol.solve(model, model.random_student(K=2, seed=0), eta=0.5, times=[0, 10])
    >>> ol.plot.save(ol.plot.error(ds), "error.pdf")
    """
    kind = format_of(path)
    target = writable_path(path)
    if kind == "html":
        figure_page(fixed(figure, setting), target)
        return
    content = _encoded(to_matplotlib(figure, **setting), kind)
    with replacing(target) as draft:
        draft.write_bytes(content)


def save_result(ds: xr.Dataset, path: PathLike) -> None:
    """Write a result's learning curves and overlaps, in the format of the path's suffix."""
    if format_of(path) == "html":
        write_page(ds, path)
    else:
        save((error(ds) + overlaps(ds)).cols(2), path)


def format_of(path: PathLike, name: str = "path") -> str:
    """The format that a path's suffix asks for."""
    kind = as_path(path, name).suffix.lower().removeprefix(".")
    kind = "html" if kind == "htm" else kind
    if kind not in (*FORMATS, "html"):
        raise InputError(
            f"{name} = '{path}' does not say what to write. End it in .pdf, .svg, .png or .html."
        )
    return kind


def as_bytes(
    figure: Any, format: str, *, width_inches: float | None = None, font_size: float | None = None
) -> bytes:
    """A figure at its sliders' first values, as the content of a "pdf", "svg" or "png" file.

    Lines, markers and the height grow with `font_size`, which is in points.
    """
    from ._paper.sheet import sheet

    checks.choice("format", format, FORMATS)
    return _encoded(sheet(stills(figure, {}), width_inches, font_size), format)


def picture(figure: Any, format: str, width_inches: float | None = None) -> bytes:
    """A figure as an "svg" or a "png" for a screen: in our style, or else in HoloViews' own."""
    from ._paper.sheet import sheet

    try:
        drawn = sheet(stills(figure, {}), width_inches)
    except InputError:  # a kind of figure, or an option, that only HoloViews can draw
        return _by_holoviews(figure, format)
    return drawn._repr_png_() if format == "png" else _encoded(drawn, format)


def _by_holoviews(figure: Any, format: str) -> bytes:
    renderer = hv.renderer("matplotlib")
    # HoloViews keeps options apart for each back end, and a figure's are Bokeh's.
    restyled = figure.map(_with_its_axes, [hv.Element, hv.Overlay, hv.NdOverlay])
    content = renderer(restyled, fmt=format)[0]
    return content.encode() if isinstance(content, str) else content


def _with_its_axes(part: Any) -> Any:
    given = options_of(part, "plot")
    shared = {name: given[name] for name in _OF_THE_AXES if name in given}
    return part.opts(backend="matplotlib", clone=True, **shared) if shared else part


def _encoded(drawn: "Figure", kind: str) -> bytes:
    from ._paper.style import on_paper

    # With no date in it, the same figure gives the same file.
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
    content = io.BytesIO()
    with on_paper():
        drawn.savefig(content, format=kind, metadata=undated.get(kind))
    return content.getvalue()
