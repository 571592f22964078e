"""The drawings: that they are true, and that screen, paper and notebook all show them."""

import base64
import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import font_manager, image
from pypdf import PdfReader

import onlinelearn as ol
from onlinelearn._base.shipped_files import shipped
from onlinelearn._publish.handouts.references import References
from onlinelearn._publish.handouts.typesetting import prepare, rasterise, typeset
from onlinelearn._publish.notebooks.export import Exporter
from onlinelearn._publish.reading.source import BookError, read_page
from onlinelearn._publish.running import page_keys

BOOK = shipped("book")
DRAWINGS = sorted(BOOK.glob("drawings/*.svg"))
each_drawing = pytest.mark.parametrize("path", DRAWINGS, ids=lambda path: path.stem)
CHAPTER = """# Title

```{caption} fig-plot
A plot.
```

:::{note}
```{figure} ../drawings/spare-units.svg
In a box.
```
:::

% figure: A slide's title
```{figure} ../drawings/overlaps.svg
:name: fig-angles
:alt: A "short" arrow, J < B
:class: dark-light
Unlike {numref}`fig-plot` and {numref}`fig-last`.
```

```{caption} fig-last
Another plot.
```
"""


def cells_of(text):
    page = read_page("chapters/02-a.md", text)
    notebook = Exporter(BOOK, [page]).notebook_text(page, solutions=False)
    return [cell["source"] for cell in json.loads(notebook)["cells"]]


def group(name, identifier):
    return ElementTree.parse(BOOK / "drawings" / name).find(f".//*[@id='{identifier}']")


def test_the_symmetric_point_and_the_way_out_are_the_engines():
    model = ol.SCM(ol.Teacher.isotropic(2))
    rest = ol.symmetric_point(model, eta=1.0, first_order=True).R.values[0]
    nudged = ol.Student.from_vectors(rest + 1e-3 * np.array([[1, -1], [-1, 1]]), model.teacher)
    run = ol.solve(model, nudged, 1.0, times=np.linspace(0, 400, 4001), first_order=True)
    R = run.R.values[0]
    expected = {"plateau": rest, "parting": R[abs(R[:, 0, 0] - 0.7).argmin()], "specialised": R[-1]}
    for stage, overlaps in expected.items():
        panel = group("symmetric-point.svg", stage)
        arrows = [panel.find(f"*[@class='{unit}']").get("d") for unit in ("first", "second")]
        tips = np.array([arrow.removeprefix("M0 0L").split() for arrow in arrows], dtype=float)
        printed = [float(e.text) for e in panel if re.fullmatch(r"[\d.]+", e.text or "")]
        np.testing.assert_allclose(tips * [1, -1] / 116, overlaps, atol=0.005)
        np.testing.assert_allclose(printed, overlaps.ravel(), atol=0.005)


@each_drawing
def test_colours_are_those_of_the_first_units(path):
    neutral = {"#222222", "#8a8a8a", "#ffffff", "#ced6dd", "#121212"}
    colours = set(re.findall(r"#[0-9A-Fa-f]{6}\b", path.read_text(encoding="utf-8"))) - neutral
    assert colours
    assert colours == {ol.plot.unit_color(unit) for unit in range(len(colours))}


@each_drawing
def test_every_face_has_every_symbol(path):
    """Typst drops the italics of a whole formula if the italic face lacks any character of it."""
    formulas = ElementTree.parse(path).iterfind(".//*[@class='maths']")
    styled = ["".join(formula.itertext()) for formula in formulas if len(formula)]
    symbols = set("".join(styled))
    assert symbols
    for face in ({}, {"style": "italic"}, {"weight": "bold"}):
        file = font_manager.findfont(font_manager.FontProperties(family="STIXGeneral", **face))
        assert not symbols - set(map(chr, font_manager.get_font(file).get_charmap())), face


@each_drawing
def test_paper_gets_light_colours_and_the_right_fonts(path, tmp_path):
    prepare(tmp_path, BOOK)
    source = f'#set page(width: auto, height: auto, margin: 0pt)\n#image("/drawings/{path.name}")'
    pixels = image.imread(io.BytesIO(rasterise(source, tmp_path)))[..., :3]
    assert np.median(pixels) == 1 and pixels.max(axis=-1).min() < 0.2
    (page,) = PdfReader(io.BytesIO(typeset(source, tmp_path))).pages
    fonts = page["/Resources"]["/Font"].values()
    families = {re.split("[+-]", font["/BaseFont"])[1] for font in fonts}
    assert families == {"DejaVuSans", "STIXGeneral"}


@pytest.mark.slow
def test_a_drawing_follows_the_page_and_not_the_system(visit):
    page = visit(BOOK.as_uri()).page
    for path in DRAWINGS:
        data = base64.b64encode(path.read_bytes()).decode()
        for system, scheme in (("dark", "light"), ("light", "dark")):
            page.emulate_media(color_scheme=system)
            source = f"data:image/svg+xml;base64,{data}"
            page.set_content(f'<html style="color-scheme: {scheme}"><img src="{source}">')
            pixels = image.imread(io.BytesIO(page.locator("img").screenshot()))[..., :3]
            assert (np.median(pixels) > 0.5) == (scheme == "light"), path.name


def test_a_notebook_numbers_drawings_and_plots_together_as_paper_does():
    text = "\n".join(cells_of(CHAPTER))
    assert re.findall(r"\*\*Fig\. ([\d.]+)\.\*\* (.*)", text) == [
        ("2.1", "A plot."),
        ("2.2", "In a box."),
        ("2.3", "Unlike Fig. 2.1 and Fig. 2.4."),
        ("2.4", "Another plot."),
    ]
    assert References(BOOK, [read_page("chapters/02-a.md", CHAPTER)]).number("fig-angles") == "2.3"


def test_a_notebook_holds_the_whole_drawing_in_light_colours():
    line = cells_of(CHAPTER)[-2].split("\n")[0]
    (tag,) = ElementTree.fromstring(line.replace("</div>", "</img></div>"))
    assert tag.get("alt") == 'A "short" arrow, J < B'
    held = base64.b64decode(tag.get("src").removeprefix("data:image/svg+xml;base64,")).decode()
    lines = (BOOK / "drawings" / "overlaps.svg").read_text(encoding="utf-8").split("\n")
    assert held.split() == " ".join(line for line in lines if "@media" not in line).split()


def test_a_missing_drawing_is_located():
    with pytest.raises(BookError, match=r"02-a.md, line 2: .*none.svg is not an SVG file"):
        cells_of("# Title\n```{figure} ../drawings/none.svg\nWords.\n```")


def test_no_page_runs_again_for_a_drawing(tmp_path):
    page = read_page("page.md", "```{code-cell}\nx = 1\n```")
    (tmp_path / "drawings").mkdir()

    def key_after_writing(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return page_keys.page_keys([page], page_keys.input_files(tmp_path))["page.md"]

    first = key_after_writing("drawings/a.svg", "1")
    assert key_after_writing("drawings/a.svg", "2") == first
    assert key_after_writing("numbers.csv", "2") != first
    assert "package/_publish/reading/drawings.py" not in page_keys.input_files(tmp_path)
