"""The playground in Sphinx: a directive that places it, and a role that links to a setting."""

from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.util.docutils import ReferenceRole, SphinxDirective
from sphinx.util.osutil import relative_uri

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


def _address(env: Any) -> str:
    return relative_uri(f"{env.docname}.html", "playground.html")


class Playground(SphinxDirective):
    """The whole playground, or with the argument ``small`` the welcome page's. Words may follow."""

    optional_arguments = 1
    has_content = True

    def run(self) -> list[nodes.Node]:
        markup = place("small" if self.arguments else "whole", _address(self.env))
        words = nodes.container(classes=["pg-caption"])
        self.state.nested_parse(self.content, self.content_offset, words)
        return [nodes.raw("", markup, format="html"), words]


class PlaygroundLink(ReferenceRole):
    """``{playground}`words <query>``` leads to the playground at those settings."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        address = f"{_address(self.env)}?{self.target}"
        return [nodes.reference(self.rawtext, self.title, refuri=address, internal=True)], []
