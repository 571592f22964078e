"""All that can change a page's outputs, apart from the libraries."""

import os
import platform
import re
import sys
from pathlib import Path

from ..._base.shipped_files import shipped
from ..reading.numbers import claims
from ..reading.source import Page
from .cache import digests, files_in, key_of

PACKAGE = Path(__file__).resolve().parents[2]

# Code that only presents the outputs. A new module counts until it is listed here.
_PRESENTS = re.compile(
    r"_cli/|.*\.(js|css)$"
    r"|_publish/(handouts/|notebooks/|site/|(__init__|extras|output|reading/(citations|drawings))\.py)"
)
# What no page's code reads, and an editor's backups of the pages.
_TEXT = re.compile(
    r"_static/|drawings/|playground/|_config\.yml|_toc\.yml|references\.bib|.*\.md\b"
)
_VARIABLES = re.compile(
    r"(ONLINELEARN|NUMBA|NPY|SCIPY|OMP|OPENBLAS|MKL|VECLIB|BOKEH|HV|PANEL)_"
    r"|HOLOVIEWSRC|PYTHON(HASHSEED|OPTIMIZE|WARNINGS)"
)
_HARMLESS = re.compile(r"ONLINELEARN_(CACHE|PROGRESS|TEST_\w+)|NUMBA_CACHE_DIR")
_CHECK = re.compile(r"""\bcheck\b(?:\(\s*["']([\w-]+)/)?""")


def package_files() -> dict[str, Path]:
    files = files_in(PACKAGE)
    return {name: path for name, path in files.items() if not name.startswith("_shipped/")}


def input_files(book: Path) -> dict[str, Path]:
    """The engine, the data, and the code and answers beside the pages."""
    files = {f"package/{n}": path for n, path in package_files().items() if not _PRESENTS.match(n)}
    files |= {f"data/{name}": path for name, path in files_in(shipped("data")).items()}
    # The self-checks and the claims come from the shipped book, whichever one is being built.
    for label, folder in (("shipped", shipped("book")), ("book", book)):
        files |= {
            f"{label}/{n}": path for n, path in files_in(folder).items() if not _TEXT.match(n)
        }
    return files


def page_keys(pages: list[Page], files: dict[str, Path]) -> dict[str, str]:
    contents = digests(files)
    return {
        page.name: key_of(_steps(page), _without_other_answers(page, contents), interpreter())
        for page in pages
    }


def interpreter() -> list:
    """This Python, and the environment variables that steer it or the libraries."""
    variables = [v for v in os.environ.items() if _VARIABLES.match(v[0])]
    steering = {name: value for name, value in variables if not _HARMLESS.fullmatch(name)}
    return [sys.version, sys.platform, platform.machine(), steering]


def _steps(page: Page) -> list:
    """What the runner does with a page. Words and line numbers play no part in that."""
    steps: list = []
    for block in page.blocks:
        if block.kind == "code-cell":
            steps.append([block.body, block.tags, block.in_solution])
        elif block.kind == "solution-start":
            steps.append([block.kind, page.check_after(block) is not None])
        steps += map(repr, claims(block))
    return steps


def _without_other_answers(page: Page, contents: dict[str, str]) -> dict[str, str]:
    """A new exercise in one chapter should not make the others run."""
    stems = set(_CHECK.findall("\n".join(block.body for block in page.code_cells)))
    if "" in stems:  # an exercise whose name is not spelt out could be any
        return contents
    return {
        name: digest
        for name, digest in contents.items()
        if not re.fullmatch(r"\w+/answers/.*\.toml", name) or Path(name).stem in stems
    }
