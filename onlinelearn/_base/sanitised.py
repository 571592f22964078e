"""Outputs that stay readable when JupyterLab exports a notebook with "Sanitize HTML output".

That sanitiser prints scripts, styles, ``<img>`` and most other tags as text. It drops each
``style`` attribute, keeps each class, and leaves an output that is only a PNG alone.
"""

import html
from typing import Any

HIDDEN = "lm-Widget lm-mod-hidden"  # by the stylesheets of JupyterLab and of its export


def in_jupyterlab(shell: Any) -> bool:
    """Whether JupyterLab or Notebook 7 is running this cell, by the metadata that they send."""
    request = shell.kernel.get_parent() if hasattr(shell, "kernel") else {}
    return "deletedCells" in request.get("metadata", {})


def unless_sanitised(markup: str, instead: str = "") -> str:
    """HTML that shows `markup`, or once it is sanitised, the plain text `instead`."""
    text = instead and f'<pre style="display: none">{html.escape(instead)}</pre>'
    return f'<div class="{HIDDEN}" style="display: block !important">{markup}</div>{text}'


def table_or_text(table: Any) -> str | None:
    """The HTML of an xarray or pandas object, which once it is sanitised shows its text."""
    markup = table._repr_html_()
    return markup and unless_sanitised(markup, instead=repr(table))
