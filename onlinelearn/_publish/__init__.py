"""The book: building its site, serving that, and writing its chapters as notebooks."""

from .notebooks.export import write_notebooks
from .notebooks.lab import check_lab, open_lab
from .site.building import build
from .site.server import serve

__all__ = ["build", "check_lab", "open_lab", "serve", "write_notebooks"]
