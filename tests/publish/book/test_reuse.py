"""A build reuses what is unchanged, and nothing else."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import holoviews as hv
import pytest

import onlinelearn as ol
from onlinelearn import _publish
from onlinelearn._base.digests import digest
from onlinelearn._base.shipped_files import shipped
from onlinelearn._publish.reading.source import BookError, read_pages
from onlinelearn._publish.running import cache, execution, page_keys
from onlinelearn._publish.running.execution import executed_pages
from onlinelearn._publish.running.libraries import WATCH, libraries_used, unchanged
from onlinelearn._publish.running.pickling import pickled, unpickled
from onlinelearn._publish.running.processes import run_all
from onlinelearn._publish.site import rendering

NO_LIBRARIES = {"names": {}, "files": {}}
KEY = digest("a page")
PAGE = """# Title

```{code-cell}
x = 1
```

It is {num}`1 = x`.

```{solution-start}
```
```{solution-end}
```
```{code-cell}
:tags: [check]
ol.explore.check("mine/sum", x)
```
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ONLINELEARN_CACHE", str(tmp_path / "cäche [1]"))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


@pytest.fixture
def key(tmp_path, monkeypatch):
    """The key of a page in a small project of its own."""
    monkeypatch.setattr(page_keys, "PACKAGE", tmp_path / "package")
    monkeypatch.setattr(page_keys, "shipped", lambda folder: tmp_path / folder)
    book = write(tmp_path / "book" / "page.md", PAGE).parent
    return lambda: page_keys.page_keys(read_pages(book), page_keys.input_files(book))["page.md"]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("package/_model/erf.py", True),
        ("package/_run/theory/dop853.toml", True),
        ("package/_publish/running/runner.py", True),
        ("data/experiments/one.toml", True),
        ("book/claims/__init__.py", True),
        ("book/chapters/measurements.csv", True),
        ("book/answers/mine.toml", True),
        ("book/answers/other.toml", False),
        ("book/other.md", False),
        ("book/.page.md.swp", False),
        ("book/_static/book.css", False),
        ("book/_build/book/index.html", False),
        ("package/_cli/commands.py", False),
        ("package/plot/_svg/figures.js", False),
        ("package/_model/__pycache__/erf.nbi", False),
    ],
)
def test_a_file_counts_if_it_can_change_an_output(name, counts, key, tmp_path):
    keys = {key()}
    for text in ("1", "2"):
        write(tmp_path / name, text)
        keys.add(key())
    assert len(keys) == (3 if counts else 1)


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("x = 1", "x = 2", True),
        ("`1 = x`", "`2 = x`", True),
        ("[check]", "[shows-warning]", True),
        ("```{solution-start}\n```\n```{solution-end}\n```\n", "", True),
        ("It is", "More\n\nwords. It is", False),
        ("```{code-cell}", "% slide\n```{code-cell}", False),
    ],
)
def test_a_pages_code_and_numbers_count_but_not_its_words(old, new, counts, key, tmp_path):
    before = key()
    write(tmp_path / "book" / "page.md", PAGE.replace(old, new))
    assert (key() != before) == counts


def test_every_answer_counts_where_an_exercise_is_not_named_outright(key, tmp_path):
    write(tmp_path / "book" / "page.md", PAGE.replace('"mine/sum"', "name"))
    before = key()
    write(tmp_path / "book" / "answers" / "other.toml", "")
    assert key() != before


def test_python_and_its_settings_count(key, monkeypatch):
    monkeypatch.delenv("ONLINELEARN_STRICT", raising=False)
    keys = [key()]
    monkeypatch.setenv("ONLINELEARN_PROGRESS", "1")
    monkeypatch.setenv("TERM", "another")
    assert key() == keys[0]
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    keys.append(key())
    monkeypatch.setenv("ONLINELEARN_STRICT", "1")
    keys.append(key())
    monkeypatch.setattr("sys.version", "3.99")
    assert len({*keys, key()}) == 4


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("late/used/part.py", True),
        ("late/optional.py", True),
        ("early/used.py", True),
        ("late/unrelated.py", False),
    ],
)
def test_the_libraries_that_a_process_asked_for_count(name, counts, tmp_path, monkeypatch):
    write(tmp_path / "late/used/__init__.py", "from . import part")
    write(tmp_path / "late/used/part.py", "try: import optional\nexcept ImportError: pass")
    (tmp_path / "early").mkdir()
    for folder in ("late", "early"):
        monkeypatch.syspath_prepend(tmp_path / folder)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "late"))
    list(run_all({"run": ["-c", f"{WATCH}import used"]}, tmp_path))
    libraries = libraries_used(tmp_path / "run", [page_keys.PACKAGE])
    assert unchanged(libraries)
    write(tmp_path / name, "version = 2")
    assert unchanged(libraries) != counts


def entry_of(tmp_path, key=KEY):
    return cache.keep(key, {"a/b": write(tmp_path / "file", "outputs")}, NO_LIBRARIES)


@pytest.mark.parametrize("name", ["a/b", ".entry.json"])
@pytest.mark.parametrize("damage", [None, b"", b"outputz", b"[]", b"{}", b"\xff"])
def test_a_damaged_entry_is_passed_over(name, damage, tmp_path):
    entry = entry_of(tmp_path)
    assert cache.find(KEY) == entry
    (entry / name).unlink()
    if damage is not None:
        (entry / name).write_bytes(damage)
    assert cache.find(KEY) is None
    assert entry_of(tmp_path) == cache.find(KEY)


def test_a_half_written_entry_is_never_found(tmp_path):
    files = {"a": write(tmp_path / "file", "outputs"), "b": tmp_path / "absent"}
    with pytest.raises(FileNotFoundError):
        cache.keep(KEY, files, NO_LIBRARIES)
    assert cache.find(KEY) is None


def test_builds_at_the_same_time_keep_their_own_entries(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        entries = list(pool.map(entry_of, (tmp_path / str(n) for n in range(8))))
    assert [(entry / "a/b").read_text("utf-8") for entry in set(entries)] == ["outputs"] * 8
    assert cache.find(KEY) == max(entries)


def test_a_full_cache_loses_what_was_unused_for_longest(tmp_path, monkeypatch):
    used, old, recent = (entry_of(tmp_path, digest(n)) for n in range(3))
    foreign = write(cache.cache_folder() / "notes" / "mine.txt", "mine").parent
    for days, entry in enumerate((recent, old, used, foreign), 1):
        os.utime(entry, (time.time() - days * 86400,) * 2)
    cache.find(digest(0))
    size = sum(path.stat().st_size for path in used.rglob("*"))
    for limit, left in ((2 * size, {used, recent, foreign}), (0, {used, foreign})):
        monkeypatch.setattr(cache, "_LARGEST_BYTES", limit)
        cache.trim()
        assert set(cache.cache_folder().iterdir()) == left


def test_a_build_goes_on_without_a_cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ONLINELEARN_CACHE", str(write(tmp_path / "a file", "")))
    with pytest.warns(ol.RunWarning, match="Set ONLINELEARN_CACHE"):
        entry = entry_of(tmp_path)
    assert cache.find(KEY) == entry


def test_a_figure_keeps_its_options_among_other_figures():
    def options(figure):
        return figure.traverse(lambda part: part.opts.get().kwargs, [hv.Element, hv.Overlay])

    hv.renderer("bokeh")
    curves = [hv.Curve([1, 2]).opts(color=color, logy=True) for color in ("red", "blue")]
    frames = hv.HoloMap({n: hv.Overlay(curves).opts(title=f"frame {n}") for n in (1, 2)})
    figure = (frames + hv.Points([(0, 1)]).opts(size=17)).cols(1)
    copies = [unpickled(pickled(figure)) for _ in range(2)]
    assert options(copies[0]) == options(copies[1]) == options(figure)
    assert (repr(copies[0]), copies[0].shape) == (repr(figure), (2, 1))
    assert unpickled(pickled(hv.Curve([1]).opts(hooks=[lambda: 3]))).opts["hooks"][0]() == 3


def test_a_figure_keeps_the_labels_of_its_axes():
    axis = hv.Dimension("time", label="α = examples / N", range=(0, 5))
    (copy,) = unpickled(pickled(hv.Curve([1, 2], axis))).kdims
    assert copy.param.values() == axis.param.values()


CHAPTER = """# One

% slide: a remark for the lecturer
```{code-cell}
import holoviews as hv
import onlinelearn as ol
from pathlib import Path
Path("open.nc").write_text("anyone may read")
ol.plot.styled(hv.Curve([1, 2]), logy=True)
```
% slide
```{caption} fig-line
A line.
```

:::{exercise} A riddle
What is the word?
:::
```{solution-start}
```
It is rumpelstiltskin.
```{code-cell}
Path("solved.nc").write_text("rumpelstiltskin")
print("rumpelstiltskin")
```
```{solution-end}
```
"""


@pytest.fixture
def source(tmp_path):
    book = write(tmp_path / "source" / "chapters" / "01-one.md", CHAPTER).parents[1]
    for name in ("_config.yml", "references.bib"):
        shutil.copyfile(shipped("book") / name, book / name)
    write(book / "_toc.yml", "format: jb-book\nroot: index\nchapters:\n- glob: chapters/*\n")
    write(book / "index.md", "# Welcome\n")
    return book


@pytest.fixture
def jobs(monkeypatch):
    """The names of the processes that are started."""
    started = []
    for module in (execution, rendering):
        monkeypatch.setattr(module, "run_all", lambda j, at: started.extend(j) or run_all(j, at))
    return started


def fake_handouts(folder, *, solutions, source):
    write(folder / "book.pdf", "rumpelstiltskin" * solutions)
    write(folder / "slides/01-one.pdf", "slides")
    write(folder / "solutions/01-one.pdf", "rumpelstiltskin")


def holding(word, site):
    return {path.name for path in site.rglob("*") if path.is_file() and word in path.read_bytes()}


@pytest.mark.slow
def test_a_site_is_built_once_and_can_lose_its_solutions(source, jobs, tmp_path):
    site = tmp_path / "site"
    for _ in range(2):
        _publish.build(site, source=source, handouts=fake_handouts)
    assert jobs == ["chapters/01-one.md", "rendering"]
    solved = {"01-one.html", "searchindex.js", "solved.nc", "book.pdf", "01-one.pdf"}
    assert holding(b"rumpelstiltskin", site) == solved
    assert holding(b"a remark for", site) == set()
    assert holding(b'href="handouts/book.pdf"', site) == {"index.html"}
    assert holding(b'href="../handouts/solutions/01-one.pdf"', site) == {"01-one.html"}

    write(source / "chapters/01-one.md", CHAPTER.replace("# One\n", "# One\n\nNew words.\n"))
    _publish.build(site, source=source, handouts=fake_handouts, solutions=False)
    assert jobs[2:] == ["rendering"]
    assert holding(b"rumpelstiltskin", site) == holding(b"solved.nc", site) == set()
    assert holding(b"handouts/solutions", site) == holding(b"handouts/problems", site) == set()
    assert holding(b"New words", site) == {"01-one.html", "01-one.ipynb"}
    assert holding(b"anyone may read", site) == {"open.nc", "01-one.html", "01-one.ipynb"}

    (done,) = executed_pages(source, ["chapters/01-one.md"])
    ((figure, setting),) = done.figures(done.page.code_cells[0])
    assert (list(figure["y"]), setting, jobs[3:]) == ([1, 2], "", [])
    assert [path.name for path in done.files] == ["open.nc", "solved.nc"]


@pytest.mark.slow
def test_outputs_are_not_reused_if_an_input_changed_meanwhile_or_on_request(tmp_path):
    number = write(tmp_path / "book" / "number.txt", "1")
    code = f"import pathlib\np = pathlib.Path({str(number)!r})\nif p.read_text() == '1': "
    write(tmp_path / "book" / "page.md", f"```{{code-cell}}\n{code}p.write_text('22')\n```\n")

    def folder(**options):
        return executed_pages(tmp_path / "book", **options)[0].folder

    folder()
    write(number, "1")
    keys = page_keys.page_keys(read_pages(number.parent), page_keys.input_files(number.parent))
    assert cache.find(keys["page.md"]) is None
    write(number, "22")
    keys = page_keys.page_keys(read_pages(number.parent), page_keys.input_files(number.parent))
    assert entry_of(tmp_path, keys["page.md"]) == folder() != folder(fresh=True) == folder()


def test_an_unknown_page_is_refused(source):
    with pytest.raises(BookError, match=r"no page chapters/02\.md"):
        executed_pages(source, ["chapters/02.md"])


@pytest.mark.parametrize("name", ["pdf/solutions/01-one.pdf", "01-one-solutions.ipynb"])
def test_no_site_without_solutions_goes_beside_solutions(name, source, tmp_path):
    write(tmp_path / "site" / name, "")
    with pytest.raises(ol.InputError, match="holds solutions"):
        _publish.build(tmp_path / "site", source=source, solutions=False)
