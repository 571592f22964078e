"""The pages with their outputs: from the cache, or else by running them."""

import json
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..._base.digests import stamp
from ..._base.progress import Progress
from ..._base.shipped_files import shipped
from ..reading.numbers import claims
from ..reading.source import Block, BookError, Page, read_pages
from . import cache
from .libraries import libraries_used
from .page_keys import PACKAGE, input_files, page_keys
from .processes import PREAMBLE, run_all

_RUN = f"{PREAMBLE}import sys; from {__package__}.runner import main; main(*sys.argv[1:])"
_CELLS = "cells.json"
# Run once for each model, so that no two pages compile the same kernels.
_MODELS = ("SCM", "RBF")
_COMPILE = """
import sys
import onlinelearn as ol
model = getattr(ol, sys.argv[1])(ol.Teacher.isotropic(2), N=8)
student = model.sample_student(2, seed=0)
ol.solve(model, student, 0.1, until=2, variance=True, weight_fluctuations=False)
ol.simulate(model, student, 0.1, until=2)
"""


class ShownFigure(NamedTuple):
    """A HoloViews figure that a cell displayed."""

    figure: Any
    setting: str  # of an explorer's controls, such as "η = 0.5, K = 3"; empty for other figures


@dataclass
class ExecutedPage:
    """A page, and what its code cells gave.

    `folder` is its entry in the cache, where more files may be kept. It outlasts a change to the
    page's words, and is None for a page with nothing to run.
    """

    page: Page
    folder: Path | None

    def outputs(self, block: Block) -> list[dict[str, Any]]:
        """A code cell's outputs, as a notebook stores them."""
        return self._cells[block.line]["outputs"]

    def figures(self, block: Block) -> list[ShownFigure]:
        """The HoloViews figures among those outputs, in the same order, with their options."""
        from .pickling import unpickled  # HoloViews takes seconds to import

        return [
            ShownFigure(unpickled(self._file(name).read_bytes()), setting)
            for name, setting in self._cells[block.line]["figures"]
        ]

    @property
    def files(self) -> list[Path]:
        """The NetCDF files that the page wrote."""
        return self._written(self.page.code_cells)

    @property
    def files_without_solutions(self) -> list[Path]:
        """Those of `files` that no solution wrote to."""
        solved = self._written([block for block in self.page.code_cells if block.in_solution])
        return [path for path in self.files if path not in solved]

    def _written(self, blocks: list[Block]) -> list[Path]:
        names = {name for block in blocks for name in self._cells[block.line]["files"]}
        return [path for path in map(self._file, sorted(names)) if path.exists()]

    def _file(self, name: str) -> Path:
        assert self.folder, "only a page with code has files"
        return self.folder / name

    @cached_property
    def _cells(self) -> dict[int, dict[str, Any]]:
        cells = json.loads(self._file(_CELLS).read_text(encoding="utf-8"))
        return dict(zip((block.line for block in self.page.code_cells), cells, strict=True))


def executed_pages(
    book: Path, only: Collection[str] | None = None, *, fresh: bool = False
) -> list[ExecutedPage]:
    """The pages of `book`, or those that `only` names, in the order of their names.

    A page runs unless the cache has its outputs. With `fresh` it runs in any case.
    """
    book = book.resolve()
    before = _stamps(book)
    pages = [page for page in read_pages(book) if only is None or page.name in only]
    if unknown := set(only or ()) - {page.name for page in pages}:
        raise BookError(f"{book} has no page {min(unknown)}.")
    keys = page_keys([page for page in pages if _needs_running(page)], input_files(book))
    folders = {name: None if fresh else cache.find(key) for name, key in keys.items()}
    if missing := [name for name, folder in folders.items() if folder is None]:
        for name, run in _run_pages(book, missing):
            # What was edited during the run may not be what the key describes.
            edited = {path for path, _ in before ^ _stamps(book)}
            is_current = all(path.suffix == ".md" and path != book / name for path in edited)
            made = (run / _CELLS, *run.glob(f"{_CELLS}.*"), *run.glob("*.nc"))
            folders[name] = cache.keep(
                keys[name] if is_current else None,
                {path.name: path for path in made},
                libraries_used(run, (PACKAGE, book, shipped("book"))),
            )
        cache.trim()
    return [ExecutedPage(page, folders.get(page.name)) for page in pages]


def _needs_running(page: Page) -> bool:
    return bool(page.code_cells) or any(map(claims, page.blocks))


def _stamps(book: Path) -> set[tuple[Path, str | None]]:
    return {(path, stamp(path)) for path in (*input_files(book).values(), *book.rglob("*.md"))}


def _run_pages(book: Path, names: list[str]) -> Iterator[tuple[str, Path]]:
    """Yield each page's name as it ends, with the folder in which it ran."""
    # The longest come last in the book, and would leave a core idle.
    jobs = {name: ["-c", _RUN, str(book), name, _CELLS] for name in reversed(names)}
    with tempfile.TemporaryDirectory(prefix="onlinelearn-", ignore_cleanup_errors=True) as scratch:
        runs = Path(scratch).resolve()
        if len(jobs) > 1:
            with Progress("Compiling the engine", at_once=True):
                list(run_all({model: ["-c", _COMPILE, model] for model in _MODELS}, runs))
        pages = f"{len(jobs)} pages" if len(jobs) > 1 else names[0]
        with Progress(f"Running {pages}", at_once=True) as progress:
            for count, name in enumerate(run_all(jobs, runs), 1):
                yield name, runs / name
                progress.show(count / len(jobs))
