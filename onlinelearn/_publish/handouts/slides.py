"""A chapter as a deck of slides. `slide_marks` chooses the material; ``slides.typ`` lays it out."""

import shutil
from pathlib import Path

from ..reading.drawings import figure_label
from ..reading.source import Page
from .converter import Converter
from .figures import Figures
from .slide_marks import Part, Slide, outline
from .syntax import parse, quoted
from .typesetting import typeset

# By name, since any other name of the template would hide the one that a formula means by it.
_IMPORTS = """#import "/elements.typ": *
#import "/slides.typ": deck, slide, question-slide, figure-slide
#import "/slides.typ": cue, figure-number, formula, listing, tabular"""
# A second row of panels would halve their size, so it has a slide of its own.
FIGURE_SIZE = {"width_inches": 13.5, "font_size": 17.0, "most_panels": 2}


def deck(page: Page, converter: Converter, figures: Figures, scratch: Path) -> bytes:
    """The PDF of a chapter's slides, with `figures` that were drawn at `FIGURE_SIZE`."""
    title = converter.inline(page, converter.references.title(page.name), 1)
    source = [_IMPORTS, f"#show: deck.with({page.chapter}, [{title}])"]
    for slide in outline(page):
        name = quoted(f"{page.name}, line {slide.start.line}: the slide “{slide.title}”")
        title = converter.inline(page, slide.title, slide.start.line)
        if slide.kind == "figure":
            paths, caption = _figure(slide, page, converter, figures, scratch)
            files = "".join(f"{quoted('/' + path)}," for path in paths)
            source.append(f"#figure-slide({name}, [{title}], ({files}))[{caption}]")
            continue
        function = "question-slide" if slide.kind == "question" else "slide"
        contents = [text for part in slide.parts for text in _part(part, page, converter)]
        source.append(f"#{function}({name})[{title}]" + "".join(f"[{text}]" for text in contents))
    return typeset("\n".join(source), scratch)


def _part(part: Part, page: Page, converter: Converter) -> list[str]:
    """Typst's markup, cut wherever a full slide may be split: between the items of a list."""
    block, spans = part.block, [(0, part.block.text.count("\n") + 1)]
    if block.kind == "list":
        spans = [item.map for item in parse(block.text).children[0].children if item.map]
    lines = block.text.split("\n")
    texts = [converter.markdown(page, "\n".join(lines[a:b]), block.line + a) for a, b in spans]
    if part.cue:
        texts[0] = f"#cue[{converter.inline(page, part.cue, block.line - 1)}]{texts[0]}"
    return texts


def _figure(
    slide: Slide, page: Page, converter: Converter, figures: Figures, scratch: Path
) -> tuple[list[str], str]:
    """The pictures' paths in `scratch`, and the caption that describes them."""
    block = slide.parts[-1].block
    if block.kind == "figure":
        paths, setting = [f"drawings/{Path(block.argument).name}"], ""
        if not (scratch / paths[0]).is_file():
            raise page.error(block, f"the book has no {paths[0]}.")
    else:
        shown = figures.get((page.name, slide.parts[0].block.line))
        if not shown:
            raise page.error(block, "a caption must follow a cell that shows a figure.")
        paths = [f"slide-{page.stem}-{block.line}-{n}.pdf" for n in range(len(shown))]
        setting = shown[0].setting
        for figure, path in zip(shown, paths, strict=True):
            shutil.copyfile(figure.path, scratch / path)
    number = converter.references.number(figure_label(block))
    caption = f"#figure-number({quoted(number)}){converter.caption(page, block)}"
    if setting:
        caption += f" #shown-at({quoted(setting)})"
    return paths, caption
