"""Both renderers draw one description of a figure, so a page and a file agree."""

import re
from pathlib import Path

import holoviews as hv
import numpy as np
import pytest
from matplotlib.colors import to_hex

import onlinelearn as ol
from tests.plot.test_chart import charted
from tests.plot.test_printing import legend, only_axes


def line(**names):
    return hv.Curve([1, 3], **names)


@pytest.mark.parametrize("pattern", ["_svg/*.py", "_matplotlib/*.py", "_chart.py", "_marks.py"])
def test_the_renderers_and_the_description_do_not_read_holoviews(pattern):
    files = list(Path(ol.plot.__file__).parent.glob(pattern))
    reads = re.compile(r"^\s*(from|import) .*(holoviews|bokeh|_reader)", re.MULTILINE)
    assert files
    assert not [file.name for file in files if reads.search(file.read_text(encoding="utf-8"))]


def test_a_page_and_a_file_have_the_same_title_legend_colours_and_limits():
    layers = line(label="a").opts(show_legend=False) * line(label="b") * line(label="c", group="C")
    figure = layers.relabel("Mine").opts(title="{label}!", padding=(0.1, 0.25))
    page, axes = charted(figure), only_axes(figure)
    assert page["title"] == axes.get_title() == "Mine!"
    assert [mark["label"] for mark in page["marks"] if mark["label"]] == legend(axes) == ["b", "c"]
    assert [m["stroke"] for m in page["marks"]] == [to_hex(it.get_color()) for it in axes.lines]
    assert page["x"]["range"] == pytest.approx(axes.get_xlim())
    assert page["y"]["range"] == pytest.approx(axes.get_ylim())


def test_matplotlibs_own_options_reach_only_the_file():
    hv.renderer("matplotlib")
    figure = line().opts(color="blue").opts(backend="matplotlib", color="r")
    assert charted(figure)["marks"][0]["stroke"] == "blue"
    assert to_hex(only_axes(figure).lines[0].get_color()) == "#ff0000"


def test_categories_get_their_colours():
    dots = hv.Points([(0, 0, "u"), (1, 1, "v")], vdims="kind").opts(color="kind", cmap={"u": "red"})
    (drawn,) = only_axes(dots).collections
    assert list(map(to_hex, drawn.get_facecolor())) == ["#ff0000", "#808080"]


def test_a_constant_image_has_the_scale_of_its_colour_bar():
    axes = only_axes(hv.Image(np.full((2, 2), 5.0)).opts(colorbar=True))
    assert axes.images[0].get_clim() == axes.child_axes[0].get_ylim() == (4.5, 5.5)


def test_a_slider_may_hold_dates():
    days = np.array(["2020-01-01", "2020-01-02"], "datetime64[ns]")
    assert "2020-01-01" in only_axes(hv.HoloMap({day: line() for day in days}, "day")).get_title()
