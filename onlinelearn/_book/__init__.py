"""The book: building its site, serving that, and writing its chapters as notebooks."""

from ._notebooks import write_notebooks
from ._server import serve
from ._site import build

__all__ = ["build", "serve", "write_notebooks"]
