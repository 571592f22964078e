"""One self-contained web page that shows a result, or a figure."""

import html
import re
from math import prod
from pathlib import Path
from typing import Any

import xarray as xr

from .._base.files import PathLike, replacing, writable_path
from .._results.layout import UNIT_DIMS
from ._figures.curves import error, overlaps
from ._html import SCRIPTS, STYLESHEET, figure_html

_MOST_FRAMES = 24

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
_RESULT = """<h1>{title}</h1>
<h2>Learning curves</h2>
{error}
<h2>Overlaps</h2>
<p>Each student unit has one colour. In R, each teacher unit has one dash pattern.
In Q, square norms are solid, and overlaps between two units are dashed.</p>
{overlaps}"""


def write_page(ds: xr.Dataset, path: PathLike) -> None:
    """Write the learning curves and overlaps of a result as a page that works offline."""
    title = html.escape(str(ds.attrs.get("title", "Online learning")))
    few, note = _thinned(ds, drawn=("time", "eta", "trial"))
    error_html = figure_html(error(few)) + note
    few, note = _thinned(ds, drawn=("time",))
    body = _RESULT.format(title=title, error=error_html, overlaps=figure_html(overlaps(few)) + note)
    _write(title, body, path)


def figure_page(figure: Any, path: PathLike) -> None:
    """Write one figure, with its sliders, as a page that works offline."""
    _write(html.escape(writable_path(path).stem), figure_html(figure), path)


def _write(title: str, body: str, path: PathLike) -> None:
    style, scripts = STYLESHEET.read_text(encoding="utf-8"), "\n".join(map(_inline, SCRIPTS))
    page = _PAGE.format(title=title, style=style, scripts=scripts, body=body)
    with replacing(writable_path(path)) as draft:
        draft.write_text(page, encoding="utf-8")


def _inline(script: Path) -> str:
    code = re.sub("</(?=script)", r"<\\/", script.read_text(encoding="utf-8"), flags=re.IGNORECASE)
    return f"<script>{code}</script>"


def _thinned(ds: xr.Dataset, drawn: tuple[str, ...]) -> tuple[xr.Dataset, str]:
    """Few enough of the runs for a page to hold, and a note that says which were kept."""
    sizes = {d: n for d, n in ds.eps_g.sizes.items() if d not in (*drawn, *UNIT_DIMS)}
    kept = dict(sizes)
    while prod(kept.values()) > _MOST_FRAMES:
        kept[max(kept, key=kept.__getitem__)] -= 1
    cut = {dim: count for dim, count in kept.items() if count < sizes[dim]}
    if not cut:
        return ds, ""
    places = {
        dim: [round(i * (sizes[dim] - 1) / max(count - 1, 1)) for i in range(count)]
        for dim, count in cut.items()
    }
    counts = ", ".join(f"{count} of the {sizes[dim]} values of {dim}" for dim, count in cut.items())
    return ds.isel(places), f"<p>This figure shows {html.escape(counts)}.</p>"
