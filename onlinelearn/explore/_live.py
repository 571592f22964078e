"""An explorer's widgets in a running kernel."""

import html
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import holoviews as hv
import ipywidgets as widgets
from IPython.display import display

from .._errors import InputError, RunWarning
from ..plot._redrawing import panels, redrawable, structure
from ..plot._style import side_by_side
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
        self._pipes: tuple[hv.streams.Pipe, ...] = ()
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
            for pipe, part in zip(self._pipes, parts, strict=True):
                pipe.send(part)
            return
        self._structure = wanted
        plots, self._pipes = zip(*map(redrawable, parts), strict=True)
        with self._canvas:
            self._canvas.clear_output(wait=True)
            display(side_by_side(list(plots)))

    def _moved(self, _change: Any) -> None:
        settings = {key: self._described[key].read(w) for key, w in self.controls.items()}
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", RunWarning)
                figure = self._recompute(settings)
        except InputError as problem:
            self._say(f"{problem} The figure shows the last setting that worked.")
            return
        self._say(" ".join(str(warning.message) for warning in caught))
        if self._structure is not None:
            self.draw(figure)

    def _save_clicked(self, _button: Any) -> None:
        path = Path(self._file.value)
        try:
            if path.exists():
                raise InputError(f"{path} exists already. Type another name.")
            self._save(path)
        except (InputError, OSError) as problem:
            self._say(str(problem))
        else:
            self._say(f"Saved {path.resolve()}")

    def _say(self, message: str) -> None:
        self._message.value = message and f'<span role="status">{html.escape(message)}</span>'
