"""Showing figures in a notebook: Bokeh's scripts, and a picture for wherever those do not run."""

import base64
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import holoviews as hv
import pandas as pd
import panel as pn
import xarray as xr
from bokeh.resources import Resources
from IPython import get_ipython
from IPython.display import publish_display_data

from ..._base.sanitised import in_jupyterlab, table_or_text, unless_sanitised
from .._pictures import picture

# Hidden once Bokeh has drawn above it. GitHub and untrusted notebooks drop scripts and styles.
_PICTURE = (
    "<style>:has(> [data-root-id] > *) ~ .ol-picture {{ display: none }}</style>"
    '<img class="ol-picture" alt="A figure" src="data:image/png;base64,{}">'
)
# The same for a picture that is an output of its own, before the figure.
_AFTER_PICTURE = (
    "<style>.jp-OutputArea-child:has(+ * .ol-after-picture [data-root-id] > *) {{ display: none }}"
    '</style><div class="ol-after-picture">{}</div>'
)
# Bokeh's MathJax fails if it sees Jupyter's, which the unused argument hides from it.
_AFTER_BOKEH = """(function load(MathJax) {
  if (!window.Bokeh) return setTimeout(load);
  %s
}).call(window);"""


class _Notebook:
    """Shows figures, and reloads Bokeh's scripts when the output that held them is gone."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._cell_with_scripts: str | None = None
        shell.events.register("pre_run_cell", self._notice_lost_scripts)
        shell.display_formatter.mimebundle_formatter.for_type(hv.core.Dimensioned, self._show)
        self._in_jupyterlab = in_jupyterlab(shell)
        if self._in_jupyterlab:
            shell.display_pub.register_hook(self._before_display)
            for kind in (xr.Dataset, xr.DataArray, pd.DataFrame):
                shell.display_formatter.formatters["text/html"].for_type(kind, table_or_text)

    @property
    def has_scripts(self) -> bool:
        return self._cell_with_scripts is not None

    @property
    def has_mathjax(self) -> bool:
        """Colab isolates each cell's output, and HoloViews gives each Bokeh, but not MathJax."""
        return self.has_scripts and pn.config.comms != "colab"

    def load_scripts(self) -> None:
        current = hv.Store.current_backend
        mathjax = Resources(mode="inline", components=["bokeh-mathjax"]).js_raw[0]
        with self._out_of_exports():
            hv.extension("bokeh", inline=True, logo=False)
            publish_display_data({"application/javascript": _AFTER_BOKEH % mathjax})
        hv.Store.set_current_backend(current)
        self._cell_with_scripts = self._running_cell()

    @contextmanager
    def _out_of_exports(self) -> Iterator[None]:
        """Keep nbconvert from printing scripts, styles and placeholders, or warning of them."""

        def hide(message: dict) -> dict:
            data = message["content"].get("data", {})
            data.setdefault("text/plain", "")
            if "text/html" in data:
                data["text/html"] = unless_sanitised(data["text/html"])
            return message

        self._shell.display_pub.register_hook(hide)
        try:
            yield
        finally:
            self._shell.display_pub.unregister_hook(hide)

    def _running_cell(self) -> str:
        """The cell's id, or its code where the front end sends no id."""
        request = self._shell.kernel.get_parent()
        code = request.get("content", {}).get("code", "")
        return request.get("metadata", {}).get("cellId") or code

    def _notice_lost_scripts(self, _info: Any) -> None:
        deleted = self._shell.kernel.get_parent().get("metadata", {}).get("deletedCells", [])
        if self._cell_with_scripts in (self._running_cell(), *deleted):
            self._cell_with_scripts = None

    def _show(self, figure: Any) -> tuple[dict, dict]:
        by_bokeh = hv.Store.current_backend == "bokeh"
        if by_bokeh and not self.has_scripts:
            self.load_scripts()
        try:
            with self._out_of_exports():
                data, metadata = figure._repr_mimebundle_()
        except ModuleNotFoundError as missing:  # VS Code, for frames that are drawn on demand
            note = f"<p>This is a still picture. Install {missing.name} to get its sliders.</p>"
            data, metadata = {"text/html": note}, {}
        if png := _picture(figure):
            data["image/png"] = png
            if by_bokeh and "text/html" in data:
                data["text/html"] += _PICTURE.format(png)
        is_last_line = getattr(self._shell.displayhook, "msg", None)  # which no hook sees
        if self._in_jupyterlab and is_last_line:
            _send_picture_ahead(data)
        return data, metadata

    def _before_display(self, message: dict) -> dict:
        content = message["content"]
        if "data" in content and not content.get("transient"):  # an update can reach one output
            _send_picture_ahead(content["data"])
        return message


def _send_picture_ahead(data: dict) -> None:
    """Move a figure's picture to an output of its own, since an export prefers HTML to a PNG."""
    inside = _PICTURE.format(data.get("image/png"))
    if data.get("text/html", "").endswith(inside):
        publish_display_data({"image/png": data.pop("image/png"), "text/plain": ""})
        live = _AFTER_PICTURE.format(data["text/html"].removesuffix(inside))
        data.update({"text/html": unless_sanitised(live), "text/plain": ""})


def _picture(figure: Any) -> str:
    """The figure as a PNG in base 64, or nothing: a picture is no reason to lose the figure."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return base64.b64encode(picture(figure, "png")).decode()
    except Exception:
        return ""


@cache
def notebook() -> _Notebook | None:
    """Take over the showing of figures, if this is a notebook's kernel."""
    shell = get_ipython()
    return _Notebook(shell) if hasattr(shell, "kernel") else None


def setup() -> None:
    """Load the plotting scripts into a notebook, from this machine and not from the network.

    The first figure that is shown does this by itself, and its output then holds the scripts for
    all. Call it in a notebook's first cell to keep them there instead. Elsewhere it does nothing.
    """
    if shown_in := notebook():
        shown_in.load_scripts()
