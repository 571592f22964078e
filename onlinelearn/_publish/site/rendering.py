"""Jupyter Book's part of a build: from executed pages to HTML."""

import re
from pathlib import Path

from ..._base.digests import digest, file_digests, files_in
from ..._base.errors import warn
from ..._base.progress import Progress
from ..reading.source import BookError
from ..running import cache
from ..running.libraries import libraries_used
from ..running.page_keys import PACKAGE, interpreter, package_files
from ..running.processes import PREAMBLE, log_of, run_all
from ..running.strictness import is_strict

_LARGEST_PAGE_BYTES = 2_000_000
_JUPYTER_BOOK = f"{PREAMBLE}from jupyter_book.cli.main import main; main()"


def rendered(book: Path, scratch: Path, *, fresh: bool) -> dict[str, Path]:
    """The files of the site, by name, for a folder of staged pages."""
    key = _key(book)
    entry = None if fresh else cache.find(key)
    if entry is None:
        site = _render(book, scratch)
        libraries = libraries_used(scratch / "rendering", (PACKAGE, book))
        entry = cache.keep(key if key == _key(book) else None, site, libraries)
        cache.trim()
    return files_in(entry)


def _key(book: Path) -> str:
    # The whole package, for its docstrings and scripts.
    sources = files_in(book), package_files()
    return digest(*map(file_digests, sources), interpreter())


def _render(book: Path, scratch: Path) -> dict[str, Path]:
    strictly = ["--warningiserror", "--keep-going"] if is_strict() else []
    job = {"rendering": ["-c", _JUPYTER_BOOK, "build", str(book), "--quiet", *strictly]}
    with Progress("Rendering the site", at_once=True):
        list(run_all(job, scratch))
    if notes := re.findall(r".*\b(?:WARNING|ERROR|CRITICAL): .*", log_of(scratch / "rendering")):
        warn("\n".join(["The site is built, but Sphinx noted:", *notes]).replace(str(book), "book"))
    site = files_in(book / "_build" / "html")
    for path in site.values():
        if path.suffix == ".html" and (size := path.stat().st_size) > _LARGEST_PAGE_BYTES:
            raise BookError(
                f"{path.name} takes {size:,} bytes, and the limit is {_LARGEST_PAGE_BYTES:,}. "
                "Give its figures fewer times, or its explorers fewer values."
            )
    return site
