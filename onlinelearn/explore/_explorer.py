"""An explorer is described once, and gives live widgets or a precomputed figure for the site."""

import os
from collections.abc import Callable
from functools import cached_property
from itertools import product
from numbers import Real
from typing import Any

import ipywidgets as widgets
import xarray as xr
from IPython.display import display

from .._base.errors import InputError
from .._results.netcdf import save
from ..plot._svg.markup import Control
from ..plot._text import value_text
from ..plot._web import frames_html
from ._controls import Choice, Slider
from ._live import LiveView
from ._numerals import stop_text
from ._still import Still

Compute = Callable[..., tuple[xr.Dataset, Any]]


class Explorer:
    """A figure with controls. As the last line of a notebook's cell, it shows them.

    Attributes
    ----------
    settings : dict
        The values of the controls that gave the present result.
    result : xarray.Dataset
        What the engine computed for them.
    figure
        The HoloViews figure of that result.
    """

    def __init__(
        self, compute: Compute, controls: dict[str, Slider | Choice], settings: dict[str, Any]
    ) -> None:
        self._compute, self._controls = compute, controls
        self.settings = {name: control.start for name, control in controls.items()}
        self._recompute(self._checked(settings))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the present result as NetCDF, unless the controls now show another setting."""
        if "_view" in vars(self):
            self._view.check_up_to_date()
        save(self.result, path)

    @property
    def controls(self) -> dict[str, widgets.ValueWidget]:
        """The ipywidgets controls by name. Setting one's `value` moves it."""
        return self._view.controls

    @property
    def widget(self) -> widgets.Widget:
        """The figure, its controls and its messages as one widget."""
        return self._view.box

    @cached_property
    def _view(self) -> LiveView:
        name = self._compute.__name__
        return LiveView(
            name, self._controls, self.settings, self.figure, self._recompute, self.save
        )

    def _checked(self, settings: dict[str, Any]) -> dict[str, Any]:
        for name, value in settings.items():
            control = self._controls.get(name)
            if control is None:
                raise InputError(f"There is no control {name!r}. Use {', '.join(self._controls)}.")
            if isinstance(control, Choice) and value not in control.values:
                raise InputError(f"{name} is {value!r}. Choose from {list(control.values)}.")
            if isinstance(control, Slider) and not (
                isinstance(value, Real) and (float(value) > 0 or not control.log)
            ):
                kind = "a positive number" if control.log else "a number"
                raise InputError(f"{name} is {value!r}. Give {kind}, such as {control.start}.")
        return self.settings | settings

    def _recompute(self, settings: dict[str, Any]) -> Any:
        self.result, self.figure = self._compute(**settings)
        self.settings = settings
        return self.figure

    def _ipython_display_(self) -> None:
        display(self.widget)
        self._still.show()

    @property
    def _setting_text(self) -> str:
        settings = self.settings.items()
        return ", ".join(f"{self._controls[key].label} = {value_text(it)}" for key, it in settings)

    @cached_property
    def _still(self) -> Still:
        return Still(self._view.canvas, lambda: (self.figure, self._setting_text))


def precomputed_html(shown: Explorer) -> str:
    """The explorer at every combination of its controls' values, for a page with no kernel."""
    grids, controls = {}, []
    for name, control in shown._controls.items():
        start, menu = shown.settings[name], isinstance(control, Choice)
        grids[name] = grid = list(control.values) if menu else sorted({*control.values, start})
        stops = [stop_text(value) for value in grid]
        controls.append(Control(control.label, stops, grid.index(start), menu))
    settings = (dict(zip(grids, values, strict=True)) for values in product(*grids.values()))
    return frames_html(controls, (shown._compute(**setting)[1] for setting in settings))


def explorer(**controls: Slider | Choice) -> Callable[[Compute], Callable[..., Explorer]]:
    """Turn a function from settings to ``(result, figure)`` into one that opens an `Explorer`."""

    def decorate(compute: Compute) -> Callable[..., Explorer]:
        def open_explorer(**settings: Any) -> Explorer:
            return Explorer(compute, controls, settings)

        starts = ", ".join(f"``{name}={control.start!r}``" for name, control in controls.items())
        summary = (compute.__doc__ or "").rstrip()
        open_explorer.__doc__ = f"{summary}\n\n    Keywords set the controls: {starts}.\n"
        open_explorer.__name__ = open_explorer.__qualname__ = compute.__name__
        return open_explorer

    return decorate
