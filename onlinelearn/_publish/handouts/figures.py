"""The pages' figures as PDF files: from the cache, or else drawn in a few processes."""

import json
import os
import pickle
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from ..._base.digests import digest, file_digest, files_in
from ..._base.shipped_files import shipped
from ..running import cache
from ..running.execution import ExecutedPage
from ..running.libraries import libraries_used
from ..running.page_keys import PACKAGE
from ..running.processes import PREAMBLE, run_all

_DRAW = f"{PREAMBLE}import sys; from {__name__} import draw; draw(sys.argv[1])"
_INDEX = "figures.json"
_MOST_PROCESSES = 4
_ROW_PIXELS = 275


class PrintedFigure(NamedTuple):
    path: Path
    setting: str  # of an explorer's controls; empty for other figures


# By the page's name, and the line of the cell that shows them.
Figures = dict[tuple[str, int], list[PrintedFigure]]


def printed_figures(pages: list[ExecutedPage], **size: float) -> Figures:
    """Every figure of `pages`. `size` is `width_inches` and `font_size`, as `as_bytes` has them.

    With `most_panels` in `size`, a figure that has more panels comes as several.
    """
    own_code = file_digest(Path(__file__))
    # The name of a page's entry stands for its code, the engine and the plotting code.
    keys = {one.page.name: digest(one.folder.name, size, own_code) for one in pages if one.folder}
    entries = {name: entry for name, key in keys.items() if (entry := cache.find(key))}
    if missing := [one for one in pages if one.folder and one.page.name not in entries]:
        entries |= _drawn(missing, size, keys)
    figures: Figures = {}
    for page in (one.page for one in pages if one.folder):
        entry = entries[page.name]
        cells = json.loads((entry / _INDEX).read_text(encoding="utf-8"))
        for block, shown in zip(page.code_cells, cells, strict=True):
            figures[page.name, block.line] = [PrintedFigure(entry / n, text) for n, text in shown]
    return figures


def _drawn(pages: list[ExecutedPage], size: dict, keys: dict[str, str]) -> dict[str, Path]:
    # Not a process for each page, as importing the plotting libraries takes seconds.
    count = min(len(pages), os.cpu_count() or 1, _MOST_PROCESSES)
    shares = {f"drawing figures {n + 1}": pages[n::count] for n in range(count)}
    entries = {}
    with tempfile.TemporaryDirectory(prefix="onlinelearn-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        for job, share in shares.items():
            (scratch / f"{job}.pickle").write_bytes(pickle.dumps((share, size)))
        for job in run_all({job: ["-c", _DRAW, f"../{job}.pickle"] for job in shares}, scratch):
            libraries = libraries_used(scratch / job, (PACKAGE, shipped("book")))
            for page in (one.page for one in shares[job]):
                files = files_in(scratch / job / page.name)
                entries[page.name] = cache.keep(keys[page.name], files, libraries)
    return entries


def draw(task: str) -> None:
    """Draw the figures of some pages, into a folder for each."""
    from ...plot._pictures import as_bytes

    pages, size = pickle.loads(Path(task).read_bytes())
    most_panels = size.pop("most_panels", None)
    for one in pages:
        folder = Path(one.page.name)
        folder.mkdir(parents=True)
        cells: list[list[tuple[str, str]]] = []
        for block in one.page.code_cells:
            cells.append([])
            shown = [] if "remove-cell" in block.tags else one.figures(block)
            if most_panels:
                shown = [
                    it._replace(figure=part)
                    for it in shown
                    for part in _divided(it.figure, most_panels)
                ]
            for figure, setting in shown:
                name = f"{len(cells)}-{len(cells[-1])}.pdf"
                try:
                    content = as_bytes(_folded(figure), "pdf", **_fitted(figure, size))
                    (folder / name).write_bytes(content)
                except Exception as problem:
                    raise one.page.error(
                        block, f"the figure cannot be drawn: {problem}"
                    ) from problem
                cells[-1].append((name, setting))
        (folder / _INDEX).write_text(json.dumps(cells), encoding="utf-8")


def _folded(figure: Any) -> Any:
    """Many panels as low rows of two, so that they can be read and take only half a page."""
    import holoviews as hv

    from ...plot._style import restyled

    if not isinstance(figure, hv.Layout) or len(figure) <= 2:
        return figure
    panels = [restyled(panel.clone(), height=_ROW_PIXELS) for panel in figure.values()]
    return figure.clone(panels).cols(2)


def _fitted(figure: Any, size: dict[str, float]) -> dict[str, float]:
    """`size`, but with no blank sides for a lone panel that has a greatest width."""
    import holoviews as hv

    from ...plot._matplotlib.style import points, print_style
    from ...plot._reader.options import panel_options

    widest = not isinstance(figure, hv.Layout) and panel_options(figure).get("max_width")
    if not size or not widest:
        return size
    with print_style(size["font_size"]):
        return size | {"width_inches": min(size["width_inches"], points(widest) / 72)}


def _divided(figure: Any, most: int) -> list[Any]:
    """A figure as rows of at most so many panels."""
    import holoviews as hv

    if not isinstance(figure, hv.Layout):
        return [figure]
    panels = figure.values()
    return [figure.clone(panels[n : n + most]).cols(most) for n in range(0, len(panels), most)]
