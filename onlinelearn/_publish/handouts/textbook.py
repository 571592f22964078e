"""The document of the whole book: what goes into it, and in which order."""

from dataclasses import replace
from pathlib import Path

from pybtex.database import parse_file
from pybtex.exceptions import PybtexError
from pybtex.style.formatting.plain import Style

from ..reading.source import Block, BookError
from .exercises import solutions_at_the_back
from .pages import Printer
from .syntax import quoted

WELCOME = "index.md"
APPENDICES = ("reference/notation.md",)
BIBLIOGRAPHY = "reference/bibliography.md"


def textbook(book: Path, printers: dict[str, Printer], title: str, *, solutions: bool) -> str:
    chapters = [printer for printer in printers.values() if printer.page.chapter]
    parts = [
        '#import "/elements.typ": *\n#import "/paper.typ": *',
        f"#show: textbook.with([{title}])",
        "#heading(level: 1)[Preface]",
        _opening(printers[WELCOME]),
        f"#about-this-printing(solutions: {str(solutions).lower()})",
        "#show: main-matter",
    ]
    for printer in chapters:
        # A chapter has the number in its file's name, even if one before it is missing.
        parts += [f"#counter(heading).update({printer.page.chapter} - 1)", _page(printer)]
    parts += ["#show: appendices", *(_page(printers[n]) for n in APPENDICES if n in printers)]
    if solutions:
        parts.append("#heading(level: 1)[Solutions to the exercises]")
        for printer in chapters:
            if answers := solutions_at_the_back(printer):
                converter, page = printer.converter, printer.page
                name = converter.inline(page, converter.references.title(page.name), 1)
                heading = f"#heading(level: 2, numbering: none)[Chapter {page.chapter}: {name}]"
                parts += [heading, answers]
    parts.append("#heading(level: 1, numbering: none)[Bibliography]")
    if BIBLIOGRAPHY in printers:
        parts.append(_opening(printers[BIBLIOGRAPHY]))
    parts += _works(book, printers[WELCOME])
    return "\n\n".join(parts)


def _page(printer: Printer) -> str:
    return printer.markup([block for block in printer.page.blocks if not block.in_solution])


def _opening(printer: Printer) -> str:
    """A page's opening without the title, and its tables. Its sections tell how to use the site."""
    blocks: list[Block] = []
    opening = True
    for block in printer.page.blocks:
        if block.kind == "prose":
            kept = []
            for line in block.text.split("\n"):
                opening = opening and not line.startswith("## ")
                keep = not line.startswith("# ") if opening else line.startswith("|")
                kept.append(line if keep else "")
            blocks.append(replace(block, text="\n".join(kept)))
        elif opening:
            blocks.append(block)
    return printer.markup(blocks)


def _works(book: Path, printer: Printer) -> list[str]:
    """The bibliography, in the site's style."""
    try:
        entries = Style().format_bibliography(parse_file(book / "references.bib", "bibtex"))
    except PybtexError as problem:
        raise BookError(f"references.bib: {problem}") from None
    source = replace(printer.page, name="references.bib")
    return [
        f"#work({quoted('cite-' + entry.key)})"
        f"[{printer.converter.inline(source, entry.text.render_as('markdown'), 1)}]"
        for entry in entries
    ]
