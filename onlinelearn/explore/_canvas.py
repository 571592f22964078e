"""The widget in which a live explorer's figure is drawn.

The charts are part of the widget's state, so they outlast a reload of the page. So are the
positions of the controls that they belong to, by which the browser knows when they are out of date.
"""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from ..plot._svg.charts import Columns
from ..plot._svg.markup import CHART_SCRIPTS, STYLESHEET
from ..plot._web import figure_json

_SCRIPTS = (*CHART_SCRIPTS, Path(__file__).with_name("canvas.js"))


class Canvas(anywidget.AnyWidget):
    _esm = "\n".join(script.read_text(encoding="utf-8") for script in _SCRIPTS)
    _css = STYLESHEET.read_text(encoding="utf-8")
    frame = traitlets.Dict().tag(sync=True)
    stopped_at = traitlets.Dict(help="Positions that were given up on.").tag(sync=True)
    still = traitlets.Unicode(help="The class of the picture that it hides.").tag(sync=True)

    def draw(self, figure: Any, positions: dict[str, Any]) -> None:
        """Show the figure for these `positions` of the controls, which are by model id."""
        columns = Columns()
        charts = figure_json(figure, columns)
        self.frame = {"charts": charts, "columns": columns.encoded(), "positions": positions}
