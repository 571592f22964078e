"""Each numbered figure as files of its own: a PDF, and a PNG for programs that take no PDF."""

from pathlib import Path

from ..reading.drawings import FIGURES, figure_label
from ..reading.source import Block
from .pages import Printer
from .syntax import quoted, walk
from .typesetting import rasterise, typeset


def figure_files(printer: Printer, scratch: Path, *, solutions: bool) -> dict[str, bytes]:
    """By their names, such as ``03-committee-fig2.pdf`` for Fig. 3.2. The page must be printed."""
    page, files = printer.page, {}
    text = "\n".join(block.text for block in page.blocks if solutions or not block.in_solution)
    for block in walk(text):
        if not isinstance(block, Block) or block.kind not in FIGURES:
            continue
        label = figure_label(block)
        name = f"{page.stem}-fig{printer.converter.references.number(label).rpartition('.')[2]}"
        if block.kind == "figure":
            drawing = f"drawings/{Path(block.argument).name}"
            files[f"{name}.svg"] = (scratch / drawing).read_bytes()
            picture = f"#image({quoted('/' + drawing)})"
        elif label in printer.pictures:
            picture = printer.pictures[label]
        else:  # a table, say, with a caption
            continue
        source = f'#import "/elements.typ": *\n#import "/paper.typ": *\n#show: alone\n{picture}'
        files[f"{name}.pdf"] = typeset(source, scratch)
        files[f"{name}.png"] = rasterise(source, scratch)
    return files
