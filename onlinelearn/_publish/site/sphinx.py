"""The site's Sphinx extension: the playground, the figures' scripts and the citation style."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.util.docutils import ReferenceRole, SphinxDirective
from sphinx.util.osutil import relative_uri
from sphinxcontrib.bibtex.plugin import register_plugin
from sphinxcontrib.bibtex.style.referencing import BracketStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle

from ...plot._svg.markup import FIGURE_CLASS, SCRIPTS, STYLESHEET
from . import playground


@dataclass
class _Citations(AuthorYearReferenceStyle):
    """Round brackets, as in the notebooks and on paper."""

    bracket_textual: BracketStyle = field(default_factory=lambda: BracketStyle("(", ")"))
    bracket_parenthetical: BracketStyle = field(
        default_factory=lambda: BracketStyle("(", ")", sep="; ")
    )


def _address(env: Any) -> str:
    return relative_uri(f"{env.docname}.html", "playground.html")


class Playground(SphinxDirective):
    """The whole playground, or with the argument ``small`` the welcome page's. Words may follow."""

    optional_arguments = 1
    has_content = True

    def run(self) -> list[nodes.Node]:
        size = "small" if self.arguments else "whole"
        markup = playground.place(size, _address(self.env))
        words = nodes.container(classes=["pg-caption"])
        self.state.nested_parse(self.content, self.content_offset, words)
        return [nodes.raw("", markup, format="html"), words]


class PlaygroundLink(ReferenceRole):
    """``{playground}`words <query>``` leads to the playground at those settings."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        address = f"{_address(self.env)}?{self.target}"
        return [nodes.reference(self.rawtext, self.title, refuri=address, internal=True)], []


def _copy_files(app: Any) -> None:
    static = Path(app.outdir, "_static")
    (static / playground.CLASS).mkdir(parents=True, exist_ok=True)
    for path in (*SCRIPTS, STYLESHEET):
        shutil.copyfile(path, static / path.name)
    for path in filter(Path.exists, playground.files(Path(app.srcdir))):
        shutil.copyfile(path, static / playground.CLASS / path.name)


def _add_scripts(app: Any, _name: str, _template: str, context: dict, _doctree: Any) -> None:
    body, names = context.get("body", ""), [script.name for script in SCRIPTS]
    if f'class="{playground.CLASS} ' in body:
        names += [f"{playground.CLASS}/{name}" for name in playground.SCRIPTS]
        app.add_css_file(f"{playground.CLASS}/{playground.STYLESHEET}")
    elif f'class="{FIGURE_CLASS}"' not in body:
        return
    for name in names:
        app.add_js_file(name, loading_method="defer")


def setup(app: Any) -> dict[str, bool]:
    register_plugin("sphinxcontrib.bibtex.style.referencing", "author_year_round", _Citations)
    app.add_css_file(STYLESHEET.name)
    app.add_directive("playground", Playground)
    app.add_role("playground", PlaygroundLink())
    app.connect("builder-inited", _copy_files)
    app.connect("html-page-context", _add_scripts)
    return {"parallel_read_safe": True}
