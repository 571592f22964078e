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
        self.canvas.on_msg(self._hear)
        self._on_screen: dict[str, Any] | None = None
        self._message = widgets.HTML()
        self._offered = self._free_name()
        self._file = widgets.Text(self._offered, continuous_update=False, layout={"width": "18em"})
        button = widgets.Button(description="Save as NetCDF")
        button.on_click(self._save_clicked)
        rows = widgets.Box(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        self.box = _Box([self.canvas, rows, widgets.HBox([self._file, button]), self._message])

    def check_up_to_date(self, positions: dict[str, Any] | None = None) -> None:
        """Refuse unless the result is that of the controls, or of these `positions` of them."""
        if self.canvas.frame["positions"] != (positions or self._positions()):
            raise InputError(
                "Nothing was saved: the result is not that of the setting which the controls show. "
                "Save again once the figure is up to date."
            )

    def _hear(self, _canvas: Canvas, content: dict[str, Any], _buffers: Any) -> None:
        # While the kernel is busy, the browser holds back a control's moves, but not a click.
        if "positions" in content:
            self._on_screen = content["positions"]
        else:
            self._update()

    def _positions(self) -> dict[str, Any]:
        return {w.model_id: getattr(w, "index", w.value) for w in self.controls.values()}

    def _update(self, *_event: Any) -> None:
        settings = {key: self._described[key].read(w) for key, w in self.controls.items()}
        try:
            self.canvas.stopped_at = {}
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", RunWarning)
                self.canvas.draw(self._recompute(settings), self._positions())
        except KeyboardInterrupt:
            self._give_up("Stopped. The figure is out of date.")
        except Exception as problem:  # which Jupyter would only write to its log
            cause = str(problem) or f"{type(problem).__name__}."
            self._give_up(f"{cause} The figure shows the last setting that worked.")
        else:
            self._say(" ".join(str(warning.message) for warning in caught))

    def _give_up(self, message: str) -> None:
        self.canvas.stopped_at = self._positions()
        self._say(message)

    def _free_name(self) -> str:
        """A name that no file has, and that no chapter writes."""
        names = (f"{self._name}-explorer-{n}.nc" for n in count(1))
        return next(name for name in names if not Path(name).exists())

    def _typed_path(self) -> Path:
        name = self._file.value.strip()
        if Path(name).suffix.lower() != ".nc" or not Path(name).stem.strip():
            raise InputError(
                "Nothing was saved: this writes NetCDF. "
                f"Type a name that ends in .nc, such as {self._free_name()}."
            )
        path = as_path(name, "The name")
        if path.exists():
            raise InputError(f"{path} exists already. Type another name.")
        return path

    def _save_clicked(self, _button: Any) -> None:
        try:
            path = self._typed_path()
            self.check_up_to_date(self._on_screen)
            self._save(path)
        except (InputError, OSError) as problem:
            self._say(str(problem))
        else:
            self._say(f"Saved {path.resolve()}")
            if self._file.value == self._offered:
                self._file.value = self._offered = self._free_name()

    def _say(self, message: str) -> None:
        self._message.value = message and f'<span role="status">{html.escape(message)}</span>'
