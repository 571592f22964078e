"""The book's drawings: the SVG files that a ``{figure}`` shows."""

import base64
import html
import re
from pathlib import Path

from .source import Block, BookError

FIGURES = ("caption", "figure")  # the blocks that are numbered as figures

_DARK_COLOURS = re.compile(r"@media \(prefers-color-scheme: dark\) \{(?:[^{}]*\{[^{}]*\})*\s*\}")


def figure_label(block: Block) -> str:
    """The label of a ``{caption}``, or of the drawing in a ``{figure}``."""
    if block.kind == "caption":
        return block.argument
    return block.options.get("name") or f"fig-{Path(block.argument).stem}"


def drawing_file(book: Path, figure: Block) -> Path:
    path = book / "drawings" / Path(figure.argument).name
    if path.suffix != ".svg" or not path.is_file():
        raise BookError(f"{figure.argument} is not an SVG file in the folder drawings.")
    return path


def embedded_image(book: Path, figure: Block) -> str:
    """An ``<img>`` that holds the whole drawing. JupyterLab shows no SVG from an attachment."""
    # In a notebook the dark colours would follow the system's theme, and not the editor's.
    light = _DARK_COLOURS.sub("", drawing_file(book, figure).read_text(encoding="utf-8"))
    data = base64.b64encode(light.encode()).decode()
    alt = html.escape(figure.options.get("alt", ""))
    return f'<img alt="{alt}" src="data:image/svg+xml;base64,{data}">'
