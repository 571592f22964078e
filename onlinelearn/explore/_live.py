"""An explorer's widgets in a running kernel."""

import html
import warnings
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4

import ipywidgets as widgets

from .._base.errors import InputError, RunWarning
from .._base.files import as_path
from ._canvas import Canvas
from ._controls import Choice, Slider


class _Box(widgets.VBox):
    def __repr__(self) -> str:  # which is what a saved notebook keeps of a widget
        return "Run this cell to get the controls."


class LiveView:
    """Controls under a figure, which is recomputed and redrawn when one of them moves."""

    def __init__(
        self,
        name: str,
        controls: dict[str, Slider | Choice],
        settings: dict[str, Any],
        figure: Any,
        recompute: Callable[[dict[str, Any]], Any],
        save: Callable[[Path], None],
    ) -> None:
        self._name, self._described, self._recompute, self._save = name, controls, recompute, save
        self.controls = {key: control.widget(settings[key]) for key, control in controls.items()}
        for key, widget in self.controls.items():
            widget.description = controls[key].label
            widget.style.description_width = "10em"
            widget.layout.width = "28em"
            widget.observe(self._update, names="value")
        self.canvas = Canvas(still=f"ol-still-{uuid4().hex}")
        self.canvas.draw(figure, self._positions())
        self.canvas.on_msg(self._update)
        self._message = widgets.HTML()
        self._offered = self._free_name()
        self._file = widgets.Text(self._offered, layout={"width": "18em"})
        button = widgets.Button(description="Save as NetCDF")
        button.on_click(self._save_clicked)
        rows = widgets.Box(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        self.box = _Box([self.canvas, rows, widgets.HBox([self._file, button]), self._message])

    def _positions(self) -> dict[str, Any]:
        return {w.model_id: getattr(w, "index", w.value) for w in self.controls.values()}

    def _update(self, *_event: Any) -> None:
        settings = {key: self._described[key].read(w) for key, w in self.controls.items()}
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", RunWarning)
                self.canvas.draw(self._recompute(settings), self._positions())
        except (ValueError, ArithmeticError) as problem:
            self._say(f"{problem} The figure shows the last setting that worked.")
        except KeyboardInterrupt:
            self._say("Stopped. The figure is out of date.")
        else:
            self._say(" ".join(str(warning.message) for warning in caught))

    def _free_name(self) -> str:
        """A name that no file has, and that no chapter writes."""
        names = (f"{self._name}-explorer-{n}.nc" for n in count(1))
        return next(name for name in names if not Path(name).exists())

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
            if self._file.value == self._offered:
                self._file.value = self._offered = self._free_name()

    def _say(self, message: str) -> None:
        self._message.value = message and f'<span role="status">{html.escape(message)}</span>'
