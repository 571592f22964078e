import base64
import gzip
import json
import re

import holoviews as hv
import ipywidgets as widgets
import numpy as np
import pytest
import xarray as xr
from bs4 import BeautifulSoup

import onlinelearn as ol
from onlinelearn._base.shipped_files import shipped
from onlinelearn.explore._canvas import Canvas
from onlinelearn.explore._controls import Choice, Slider
from onlinelearn.explore._explorer import explorer, precomputed_html

EXPLORERS = [name for name in dir(ol.explore) if name[0].islower() and name != "check"]


@explorer(
    eta=Slider("η", [0.5, 1.0], start=1.0, limits=(-1, 100)),
    activation=Choice("units", ["erf", "linear"], start="erf"),
)
def small(eta, activation):
    """Two units."""
    model = ol.SCM(ol.Teacher.isotropic(2), activation=activation)
    ds = ol.solve(model, model.random_student(2, seed=0), eta, times=[0, 5, 10])
    return ds, ol.plot.error(ds).opts(title=f"{activation} {eta}")


def part(shown, kind):
    """The explorer's one widget of this kind, wherever it is placed."""
    everything = [shown.widget]
    for widget in everything:
        everything += getattr(widget, "children", ())
    (found,) = (widget for widget in everything if isinstance(widget, kind))
    return found


def message(shown):
    return part(shown, widgets.HTML).value


def test_a_move_recomputes_the_result(tmp_path):
    shown = ol.explore.committee(K=2)
    shown.controls["eta"].value = 0.8
    model = ol.SCM(ol.Teacher.isotropic(2))
    direct = ol.solve(model, model.random_student(2, seed=0), 0.8, times=shown.result.time.values)
    assert shown.settings == {"eta": 0.8, "K": 2}
    shown.save(tmp_path / "now.nc")
    xr.testing.assert_identical(ol.load(tmp_path / "now.nc"), direct)


def test_a_bad_setting_is_explained_and_the_last_result_stays():
    shown = small()
    shown.controls["eta"].value = -0.5
    assert "eta" in message(shown)
    assert shown.result.eta.item() == shown.settings["eta"] == 1.0
    shown.controls["eta"].value = 0.5
    assert (message(shown), shown.result.eta.item()) == ("", 0.5)


def test_a_warning_goes_into_the_widget():
    shown = small(activation="linear", eta=0.5)
    shown.controls["eta"].value = 100
    assert "diverged" in message(shown)


def test_the_button_never_overwrites(tmp_path):
    shown = small()
    (tmp_path / "<b>.nc").write_bytes(b"mine")
    part(shown, widgets.Text).value = str(tmp_path / "<b>.nc")
    part(shown, widgets.Button).click()
    assert "&lt;b&gt;.nc exists already" in message(shown)
    assert (tmp_path / "<b>.nc").read_bytes() == b"mine"


def test_the_button_never_overwrites_in_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    shown = small()
    (tmp_path / "kept.nc").write_bytes(b"mine")
    part(shown, widgets.Text).value = "~/kept.nc"
    part(shown, widgets.Button).click()
    assert "exists already" in message(shown)
    assert (tmp_path / "kept.nc").read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"rate": 1}, "eta, activation"), ({"activation": "tanh"}, "erf"), ({"eta": "1"}, "a number")],
)
def test_bad_keywords_are_refused(settings, expected):
    with pytest.raises(ol.InputError, match=expected):
        small(**settings)


def test_the_site_gets_every_combination_in_order():
    markup = precomputed_html(small(eta=0.75))
    packed = re.search(r'data-frames="(.*?)"', markup)[1]
    content = json.loads(gzip.decompress(base64.b64decode(packed)))
    page = BeautifulSoup(markup, "html.parser")
    assert (json.loads(page.input["data-values"]), page.input["value"]) == (
        ["0.5", "0.75", "1"],
        "1",
    )
    assert [option.text for option in page("option")] == ["erf", "linear"]
    assert [frame[0]["title"] for frame in content["frames"]] == [
        f"{activation} {eta}" for eta in (0.5, 0.75, 1.0) for activation in ("erf", "linear")
    ]


def is_up_to_date(shown):
    """The browser's own test: the figure was drawn for where the controls now stand."""
    now = {c.model_id: getattr(c, "index", c.value) for c in shown.controls.values()}
    return part(shown, Canvas).frame["positions"] == now


def test_the_figure_in_the_widgets_state_follows_the_controls():
    shown = small()
    shown.controls["eta"].value = 0.5
    shown.controls["activation"].value = "linear"
    assert part(shown, Canvas).frame["charts"][0]["title"] == "linear 0.5"
    assert is_up_to_date(shown)
    shown.controls["eta"].value = -0.5
    assert not is_up_to_date(shown)


def test_the_button_offers_a_new_name_each_time(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small-explorer-1.nc").write_bytes(b"mine")
    shown = small()
    part(shown, widgets.Button).click()
    shown.controls["eta"].value = 0.5
    part(shown, widgets.Button).click()
    assert [ol.load(f"small-explorer-{n}.nc").eta.item() for n in (2, 3)] == [1, 0.5]


@pytest.mark.parametrize("name", ["", "  ", ".nc", " .nc", "out.csv", "out.nc.png", "out"])
def test_the_button_takes_only_the_name_of_a_netcdf_file(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = small()
    part(shown, widgets.Text).value = name
    part(shown, widgets.Button).click()
    assert "ends in .nc, such as small-explorer-1.nc" in message(shown)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("problem", [KeyboardInterrupt, ValueError, MemoryError, RuntimeError])
def test_nothing_is_saved_for_a_setting_that_was_not_computed(problem, tmp_path, monkeypatch):
    def fail(*_arguments, **_options):
        raise problem

    monkeypatch.chdir(tmp_path)
    shown = small()
    with monkeypatch.context() as patch:
        patch.setattr(ol, "solve", fail)
        shown.controls["eta"].value = 0.5
    assert 0.5 in part(shown, Canvas).stopped_at.values()
    part(shown, widgets.Button).click()
    assert "Nothing was saved" in message(shown)
    with pytest.raises(ol.InputError, match="Nothing was saved"):
        shown.save("mine.nc")
    assert not list(tmp_path.iterdir())

    shown.controls["eta"].value = 0.75
    part(shown, widgets.Button).click()
    assert ol.load("small-explorer-1.nc").eta.item() == 0.75


def test_no_chapter_writes_a_name_that_the_button_offers():
    chapters = (shipped("book") / "chapters").glob("*.md")
    assert not [
        path for path in chapters if re.search(r"-explorer-\d+\.nc", path.read_text("utf-8"))
    ]


def drawn(figure):
    layers = figure.traverse(specs=[hv.Element])
    return [layer.dimension_values(axis).tobytes() for layer in layers for axis in (0, 1)]


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPLORERS)
def test_each_live_control_can_go_to_its_ends(name):
    """The site's values are run by the build; these are the ones that only a kernel offers."""
    shown = getattr(ol.explore, name)()
    for key, control in shown.controls.items():
        if not hasattr(control, "max"):
            continue
        start = control.value
        figures = []
        for end in (control.min, control.max):
            control.value = 10**end if hasattr(control, "base") else end
            assert message(shown) == "", (key, control.value)
            assert shown.settings[key] == pytest.approx(control.value, rel=1e-9, abs=0)
            assert np.isfinite(shown.result.eps_g).all()
            figures.append(drawn(shown.figure))
        assert figures[0] != figures[1], key
        control.value = start
    assert not shown.figure.traverse(specs=[hv.HoloMap])
    assert not any("picture" in chart for chart in part(shown, Canvas).frame["charts"])
