"""A self-contained web page around the markup of figures."""

import html
import re
from pathlib import Path

from ..._base.files import PathLike, replacing, writable_path
from .markup import SCRIPTS, STYLESHEET

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
body {{ font-family: system-ui, sans-serif; max-width: 60rem; margin: auto; padding: 1rem; }}
h1 {{ font-size: 1.5rem; overflow-wrap: anywhere; }}
h2 {{ font-size: 1.1rem; margin-top: 2rem; }}
@media screen {{ [data-theme="dark"] {{ background: #141414; color: #ddd; color-scheme: dark; }} }}
</style>
<script>
if (matchMedia("(prefers-color-scheme: dark)").matches)
  document.documentElement.dataset.theme = "dark";
</script>
{parts}
</head>
<body>
{body}
</body>
</html>
"""


def write_html(title: str, body: str, path: PathLike) -> None:
    """Write the `page_html`, whole or not at all."""
    with replacing(writable_path(path)) as draft:
        draft.write_text(page_html(title, body), encoding="utf-8")


def page_html(title: str, body: str) -> str:
    """A page that works offline. `title` is plain text, and `body` is HTML."""
    parts = "\n".join(map(inline, (STYLESHEET, *SCRIPTS)))
    return _PAGE.format(title=html.escape(title), parts=parts, body=body)


def inline(file: Path) -> str:
    """The element that holds a script or a stylesheet."""
    tag = {".js": "script", ".css": "style"}[file.suffix]
    code = re.sub(f"</(?={tag})", r"<\\/", file.read_text(encoding="utf-8"), flags=re.IGNORECASE)
    return f"<{tag}>{code}</{tag}>"
