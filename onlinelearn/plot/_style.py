"""Setting the HoloViews options that give a figure this package's look."""

from typing import Any

import holoviews as hv

from ._backends.bokeh_hook import bokeh_hook
from ._backends.notebook import notebook
from ._chart import HEIGHT

LONGEST_LEGEND = 12
_OPTIONS = {
    "responsive": True,
    "height": HEIGHT,
    "show_grid": True,
    "active_tools": [],
    "shared_axes": False,
    "fontsize": {"title": "11pt", "labels": "10.5pt", "ticks": "9pt", "legend": "9.5pt"},
    "hooks": [bokeh_hook],
}


def restyled(figure: Any, **options: Any) -> Any:
    """``figure.opts(**options)`` with Bokeh's names, whichever back end is the current one."""
    return figure.opts(backend="bokeh", **options)


def styled(figure: Any, **options: Any) -> Any:
    """Give a HoloViews element or overlay of your own the look of this package's figures.

    `options` are further HoloViews plot options, such as ``logy=True`` or ``title="..."``.
    """
    notebook()  # which takes over the showing of figures
    if "matplotlib" in hv.Store.renderers:
        _install_matplotlib_hook()
    fixed_width = {"responsive": False} if "width" in options else {}
    return restyled(figure, **(_OPTIONS | fixed_width | options))


def panel(layers: list[Any], **options: Any) -> hv.Overlay:
    """Overlay the layers. The first carries the look, which then outlasts composing with `*`."""
    styled(layers[0], **{"framewise": True, "title": "", **options})
    return with_legend_below(hv.Overlay(layers))


def with_legend_below(overlay: hv.Overlay) -> hv.Overlay:
    """The overlay with its legend below it: the one part of the look that no layer can carry."""
    return restyled(overlay, hooks=[bokeh_hook])


def side_by_side(panels: list[Any]) -> Any:
    """Panels in two columns, each with axes of its own; a single one is returned as it is."""
    if len(panels) == 1:
        return panels[0]
    layout = hv.Layout(panels).cols(2)
    return restyled(layout, shared_axes=False, sizing_mode="stretch_width", title="")


def _install_matplotlib_hook() -> None:
    from ._backends.matplotlib_hook import install  # slow to import, and often not needed

    install()


hv.extension.register_backend_callback("matplotlib", _install_matplotlib_hook)
