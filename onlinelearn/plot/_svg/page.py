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
{style}
</style>
<script>
if (matchMedia("(prefers-color-scheme: dark)").matches)
  document.documentElement.dataset.theme = "dark";
</script>
{scripts}
</head>
<body>
{body}
</body>
</html>
"""


def write_html(title: str, body: str, path: PathLike) -> None:
    """Write a page that works offline. `title` is plain text, and `body` is HTML."""
    style, scripts = STYLESHEET.read_text(encoding="utf-8"), "\n".join(map(_inline, SCRIPTS))
    page = _PAGE.format(title=html.escape(title), style=style, scripts=scripts, body=body)
    with replacing(writable_path(path)) as draft:
        draft.write_text(page, encoding="utf-8")


def _inline(script: Path) -> str:
    code = re.sub("</(?=script)", r"<\\/", script.read_text(encoding="utf-8"), flags=re.IGNORECASE)
    return f"<script>{code}</script>"
