"""The explorers of the built site, at every setting of their controls."""

import base64
import gzip
import json
import re
from itertools import product

import numpy as np
import pytest

from onlinelearn._base.shipped_files import shipped

CHAPTERS = sorted((shipped("book") / "chapters").glob("*.md"))
FALL_TO_ZERO = ("generalisation error", "error", "last test error", "learning")


def frames_of(figure):
    """Each setting as the page labels it, with its charts, and the columns that they share."""
    content = json.loads(gzip.decompress(base64.b64decode(figure["data-frames"])))
    stops = [
        json.loads(control["data-values"]) if control.name == "input" else [*control.strings]
        for control in figure(["input", "select"])
    ]
    columns = [np.frombuffer(base64.b64decode(column), "<f4") for column in content["columns"]]
    return dict(zip(product(*stops), content["frames"], strict=True)), columns


def escapes(chart, columns):
    """The marks that leave the chart's axes, each with the side and how far it gets."""
    for mark, key in product(chart["marks"], ("x", "y", "x2", "y2")):
        if key not in mark:
            continue
        axis, values = chart[key[0]], columns[mark[key]]
        if mark["kind"] == "line" and axis["label"] == "eigenvalue λ":
            continue  # a magnified view, as its caption says: only the dot must be in it
        low, high = np.float32(sorted(axis["range"]))
        if key[0] == "x" and axis["log"]:
            values = values[values != 0]  # the start of a run
        is_dot = len(values) == 1  # which marks the sliders' setting, and must always be seen
        may_sink = axis["log"] and axis["label"].startswith(FALL_TO_ZERO) and not is_dot
        if (values < low).any() and not (key[0] == "y" and may_sink):
            yield mark["label"], axis["label"], "below", float(np.nanmin(values))
        if (values > high).any() and "diverges" not in chart["title"]:
            yield mark["label"], axis["label"], "above", float(np.nanmax(values))


@pytest.mark.slow
@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_curves_stay_inside_the_axes_at_every_stop(chapter, parsed):
    explorers = parsed(f"chapters/{chapter.stem}.html").select("figure[id$='-explorer'] .ol-figure")
    shown = re.findall(r"(?m)^ol\.explore\.\w+\(\)$", chapter.read_text(encoding="utf-8"))
    assert len(explorers) == len(shown)
    outside = [
        (setting, escape)
        for frames, columns in map(frames_of, explorers)
        for setting, charts in frames.items()
        for chart in charts
        for escape in escapes(chart, columns)
    ]
    assert outside == []
