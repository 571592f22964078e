"""An explorer's widgets in a running kernel."""

import html
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import panel as pn
from IPython.display import display

from .._errors import InputError, RunWarning
from .._files import as_path
from ..plot._redrawing import Drawing, panels, structure
from ._controls import Choice, Slider


class LiveView:
    """Controls under a figure, which is recomputed and redrawn in place when one of them moves."""

    def __init__(
        self,
        name: str,
        controls: dict[str, Slider | Choice],
        settings: dict[str, Any],
        recompute: Callable[[dict[str, Any]], Any],
        save: Callable[[Path], None],
    ) -> None:
        self._described, self._recompute, self._save = controls, recompute, save
        self._drawings: list[Drawing] = []
        self._shown = pn.Column()
        self._structure: list | None = None
        self.controls = {key: control.widget(settings[key]) for key, control in controls.items()}
        for key, widget in self.controls.items():
            widget.description = controls[key].label
            widget.style.description_width = "9em"
            widget.layout.width = "26em"
            widget.observe(self._moved, names="value")
        self._canvas, self._message = widgets.Output(), widgets.HTML()
        self._file = widgets.Text(f"{name}.nc", layout={"width": "14em"})
        button = widgets.Button(description="Save as NetCDF")
        button.on_click(self._save_clicked)
        rows = widgets.Box(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        saving = widgets.HBox([self._file, button])
        self.box = widgets.VBox([self._canvas, rows, saving, self._message])

    def draw(self, figure: Any, *, afresh: bool = False) -> None:
        """Send new data to the plots on show, or build new ones if those cannot hold it."""
        parts = panels(figure)
        wanted = [structure(part) for part in parts]
        if wanted == self._structure and not afresh:
            for drawing, part in zip(self._drawings, parts, strict=True):
                drawing.redraw(part)
            pn.io.push_notebook(self._shown)
            return
        self._structure, self._drawings = wanted, [Drawing(part) for part in parts]
        wide = {"sizing_mode": "stretch_width"}
        plots = [pn.pane.Bokeh(drawing.figure, **wide) for drawing in self._drawings]
        rows = [pn.Row(*plots[n : n + 2], **wide) for n in range(0, len(plots), 2)]
        self._shown = pn.Column(*rows, **wide)
        with self._canvas:
            self._canvas.clear_output(wait=True)
            display(self._shown)

    def _moved(self, _change: Any) -> None:
        settings = {key: self._described[key].read(w) for key, w in self.controls.items()}
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", RunWarning)
                figure = self._recompute(settings)
        except (ValueError, ArithmeticError) as problem:
            self._say(f"{problem} The figure shows the last setting that worked.")
            return
        self._say(" ".join(str(warning.message) for warning in caught))
        if self._structure is not None:
            self.draw(figure)

    def _save_clicked(self, _button: Any) -> None:
        try:
            path = as_path(self._file.value, "The name")
            if path.exists():
                raise InputError(f"{path} exists already. Type another name.")
            self._save(path)
        except (InputError, OSError) as problem:
            self._say(str(problem))
        else:
            self._say(f"Saved {path.resolve()}")

    def _say(self, message: str) -> None:
        self._message.value = message and f'<span role="status">{html.escape(message)}</span>'
