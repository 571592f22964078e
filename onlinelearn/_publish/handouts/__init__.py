"""The course on paper: the book, slides, problem sheets and figures, from the site's sources."""

from pathlib import Path

from ..._base.shipped_files import shipped
from ..extras import check_handouts

__all__ = ["write_handouts"]


def write_handouts(
    folder: Path, *, solutions: bool = True, source: Path | None = None
) -> list[Path]:
    """Write the handouts of the book `source` into `folder`, and return the files.

    `folder` changes only once all have been made, and only what an earlier call wrote is replaced.
    """
    check_handouts("handouts DIR")
    from .pack import write_pack

    return write_pack(folder, source or shipped("book"), solutions=solutions)
