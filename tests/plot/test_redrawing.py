"""A plot that is given new data ends up as if HoloViews had drawn that data afresh."""

import holoviews as hv
import numpy as np
import pytest
from numpy.testing import assert_equal

import onlinelearn as ol
from onlinelearn.plot._html import _document, _encoded
from onlinelearn.plot._redrawing import Drawing, structure


def own_figure(ds, extra):
    errors, rate = ds.eps_g.values, float(ds.eta)
    points = hv.Scatter((rate * ds.time.values, errors), "x", "y")
    return ol.plot.styled(points * hv.VLine(rate) * extra(rate), title=f"η = {rate}")


FIGURES = {
    "error": ol.plot.error,
    "overlaps": lambda ds: ol.plot.overlaps(ds, "Q"),
    "matrix": lambda ds: ol.plot.matrix(ds.isel(time=3)),
    "centres": ol.plot.centres,
    "plain": lambda ds: own_figure(ds, lambda rate: hv.Area(([0, 1], [rate, 9 * rate]), "x", "y")),
    "with text": lambda ds: own_figure(ds, lambda rate: hv.Text(1, rate, "here")),
}


@pytest.mark.parametrize("name", FIGURES)
def test_redrawing_equals_drawing(name, theory):
    first, second = (FIGURES[name](theory.sel(eta=eta)) for eta in (0.5, 1.0))
    assert structure(first) == structure(second)
    drawing = Drawing(first)
    drawing.redraw(second)
    redrawn, fresh = drawing.figure, hv.render(second)

    assert redrawn.title.text == fresh.title.text
    for one, other in zip(redrawn.renderers, fresh.renderers, strict=True):
        if hasattr(other, "data_source"):
            assert_equal(dict(one.data_source.data), dict(other.data_source.data))
        else:
            assert one.location == other.location
    for axis in ("x_range", "y_range") if name != "matrix" else ():
        ours, theirs = ([getattr(f, axis).start, getattr(f, axis).end] for f in (redrawn, fresh))
        # The margins around the data differ.
        assert ours == pytest.approx(theirs, abs=0.1 * np.ptp(theirs))


@pytest.mark.parametrize("name", ["overlaps", "plain"])
def test_a_patched_frame_equals_one_that_is_encoded_whole(name, theory):
    drawn = {}
    first, second = (_document(FIGURES[name](theory.sel(eta=eta)), drawn) for eta in (0.5, 1.0))
    ((drawing, _),) = drawn.values()
    assert drawing.moving_parts
    assert first["roots"] != second["roots"] == [_encoded(drawing.figure)]


def test_a_change_that_cannot_be_redrawn_changes_the_structure(theory):
    run = theory.sel(eta=1.0)
    figures = [
        ol.plot.error(run),
        ol.plot.error(run, logy=False),
        ol.plot.error(theory),
        ol.plot.weights(run),
        ol.plot.weights(run.sel(student=[0, 1])),
    ]
    assert len({structure(figure) for figure in figures}) == len(figures)
