"""The playground's files, and the element that they fill."""

from html import escape
from pathlib import Path

from ...plot._colors import unit_color
from ...plot._svg.markup import FIGURE_CLASS

CLASS = "playground"
# In the order in which they must load, from the book's folder of that name.
SCRIPTS = (
    *("theory.js", "outlook.js", "solver.js", "sgd.js", "training.js", "settings.js", "tasks.js"),
    *("background.js", "html.js", "curves.js", "notes.js", "units.js", "controls.js", "player.js"),
    *("stage.js", "page.js"),
)
STYLESHEET = "playground.css"
_MOST_UNITS = 8


def files(book: Path) -> list[Path]:
    return [book / CLASS / name for name in (*SCRIPTS, STYLESHEET)]


def place(size: str, address: str) -> str:
    """The element that the scripts fill. `address` is that of the whole playground's page."""
    colors = " ".join(map(unit_color, range(_MOST_UNITS)))
    return (
        f'<div class="{CLASS} pg-{size} {FIGURE_CLASS}" data-colors="{colors}" '
        f'data-address="{escape(address)}"><noscript>This needs JavaScript.</noscript></div>'
    )
