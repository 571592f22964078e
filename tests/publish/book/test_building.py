"""What makes a build fail, and what it leaves alone."""

import json
import subprocess
import sys

import pytest

import onlinelearn as ol
from onlinelearn import _publish
from onlinelearn._base.digests import files_in
from onlinelearn._base.shipped_files import shipped
from onlinelearn._publish.notebooks.export import Exporter
from onlinelearn._publish.output import check_output, publish
from onlinelearn._publish.reading.citations import read_bibliography
from onlinelearn._publish.reading.numbers import Claim, claims
from onlinelearn._publish.reading.source import BookError, read_page
from onlinelearn._publish.running import processes
from onlinelearn._publish.running.processes import run_all
from onlinelearn._publish.site.staging import staged_text


def cell(code, tag=""):
    return f"```{{code-cell}} ipython3\n:tags: [{tag}]\n{code}\n```\n"


def exercise(starter, solution):
    check = cell("import onlinelearn as ol\nol.explore.check('committee/count', a)", "check")
    gated = f"```{{solution-start}}\n```\n{cell(solution)}```{{solution-end}}\n```\n"
    return cell(starter, "starter") + gated + check


FAULTS = {
    "ZeroDivisionError": cell("1 / 0"),
    "SyntaxError": cell("def"),
    "RunWarning: careful": cell("from onlinelearn._base.errors import warn\nwarn('careful')"),
    "says 0.34, but x is 0.333333": cell("x = 1 / 3") + "It is {num}`0.34 = x`.",
    "the solution fails": exercise("a = ...", "a = [1, 2]"),
    "passes without the solution": exercise("a = [15, 155]", "a = [15, 155]"),
    "the cell failed": cell("import holoviews as hv\nhv.Curve([1]).opts(line_dash=object())"),
}
LIBRARY_WARNINGS = {
    "FutureWarning: soon": cell("import warnings\nwarnings.warn('soon', FutureWarning)"),
    "divide by zero": cell("import numpy as np\nx = np.log(0.0)", "shows-warning"),
    "in its log": cell("import logging\nlogging.getLogger('bokeh').warning('in its log')"),
}


@pytest.mark.slow
def test_a_page_stops_at_each_kind_of_fault_and_at_a_librarys_warning_if_strict(tmp_path):
    # The runner takes over its process, so all the pages share another one.
    code = """
import json, os, sys
from onlinelearn._publish.running.runner import BookError, read_page, run_page
found = []
for os.environ["ONLINELEARN_STRICT"], text in json.loads(sys.stdin.read()):
    try:
        found.append(json.dumps([cell.items for cell in run_page(read_page("page.md", text))]))
    except BookError as problem:
        found.append(str(problem))
print(json.dumps(found))
"""
    allowed = cell("from onlinelearn._base.errors import warn\nwarn('meant')", "shows-warning")
    strict = [*LIBRARY_WARNINGS.values(), allowed]
    lenient = ["".join(LIBRARY_WARNINGS.values()), *FAULTS.values()]
    pages = json.dumps([*(("0", page) for page in lenient), *(("1", page) for page in strict)])
    said = subprocess.check_output(
        [sys.executable, "-c", code], input=pages, text=True, cwd=tmp_path
    )
    unharmed, *problems, outputs = json.loads(said)
    assert json.loads(unharmed) == [[], [], []]
    for expected, problem in zip(FAULTS | LIBRARY_WARNINGS, problems, strict=True):
        assert problem.startswith("page.md, line ")
        assert expected in problem
    assert json.loads(outputs)[0][0]["text"] == ["RunWarning: meant\n"]


def test_a_failing_job_stops_the_others_and_shows_its_log(tmp_path, monkeypatch):
    jobs = {
        "bad": ["-c", "raise SystemExit('no η')"],
        "slow": ["-c", "import time; time.sleep(999)"],
    }
    started, start = [], processes._start
    monkeypatch.setattr(processes.os, "cpu_count", lambda: 2)
    monkeypatch.setattr(
        processes, "_start", lambda *job: started.append(start(*job)) or started[-1]
    )
    with pytest.raises(BookError, match=r"bad failed\.\nno η"):
        list(run_all(jobs, tmp_path))
    assert [process.poll() not in (None, 0) for process in started] == [True, True]


@pytest.mark.slow
def test_a_sphinx_warning_fails_only_a_strict_build_which_leaves_no_output(tmp_path, monkeypatch):
    monkeypatch.setenv("ONLINELEARN_CACHE", str(tmp_path / "cache"))
    source = tmp_path / "source"
    source.mkdir()
    (source / "references.bib").touch()
    # Only what reads our pages. The book's own extensions take seconds to import.
    config = "sphinx: {config: {nb_custom_formats: {.md: [nbformat.reads, {as_version: 4}]}}}"
    (source / "_config.yml").write_text(f'execute: {{execute_notebooks: "off"}}\n{config}', "utf-8")
    (source / "_toc.yml").write_text("format: jb-book\nroot: index\n", encoding="utf-8")
    (source / "index.md").write_text("# Title\n\nSee {doc}`nowhere`.\n", encoding="utf-8")
    monkeypatch.delenv("ONLINELEARN_STRICT", raising=False)
    monkeypatch.setenv("CI", "true")  # as a reader's own service does
    with pytest.warns(ol.RunWarning, match=r"index\.md.*nowhere"):
        assert _publish.build(tmp_path / "a reader's", source=source).is_file()
    monkeypatch.setenv("ONLINELEARN_STRICT", "1")  # The site in the cache must not do.
    with pytest.raises(BookError, match=r"index\.md.*nowhere"):
        _publish.build(tmp_path / "site", source=source)
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize(("module", "extra"), [("jupyter_book", "book"), ("typst", "handouts")])
def test_a_missing_extra_is_named_at_once(module, extra, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ol.InputError, match=rf"\[{extra}\]"):
        _publish.build(tmp_path, source=tmp_path / "never read", handouts=print)


@pytest.mark.parametrize(
    ("claim", "shown", "right", "wrong"),
    [
        ("0.0219 = x", "0.0219", 0.02186, 0.02184),
        ("6,800 ~ x", "6,800", 7400, 7500),
        ("-2.1e-4 = x", "−2.1\u202f×\u202f10⁻⁴", -2.14e-4, -2.16e-4),
        ("15% = x", "15%", 0.154, 15),
        ("3 = x", "3", 3, float("nan")),
    ],
)
def test_a_number_in_prose_is_held_to_its_digits(claim, shown, right, wrong):
    claim = Claim.parse(claim)
    assert (claim.shown, claim.holds(right), claim.holds(wrong)) == (shown, True, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("```{solution-start}\n```\n", "no solution-end"),
        (":::{sidebar} Aside\n:::\n", "cannot show {sidebar}"),
        ("See {eq}`eq-lost`.", "label 'eq-lost'"),
        ("See {cite:t}`nobody`.", "no entry 'nobody'"),
        ("```{caption} fig-lost\nWords.\n```\n", "caption must follow"),
    ],
)
def test_faulty_markup_is_located(text, message):
    def convert():
        page = read_page("chapters/01-a.md", f"# Title\n{text}")
        Exporter(shipped("book"), [page]).notebook_text(page, solutions=True)
        staged_text(page, list, [])

    with pytest.raises(BookError, match=f"01-a.md, line .*{message}"):
        convert()


def test_a_quoted_number_is_not_a_claim():
    text = "`` {num}`1 = a` `` and {num}`2 = b`\n```text\n{num}`3 = c`\n```\n"
    page = read_page("page.md", text)
    assert [claim.expression for block in page.blocks for claim in claims(block)] == ["b"]
    cells = json.loads(staged_text(page, list, []))["cells"]
    assert "\n".join(c["source"] for c in cells) + "\n" == text.replace("{num}`2 = b`", "2")


def test_a_comment_reaches_neither_notebook_nor_site():
    text = "# T\n% slide\nUp 5\n% slide: a\nor 6 % more.\n:::{note}\n% slide\nB\n:::\n% slide"
    page = read_page("chapters/01-a.md", f"{text}\n{cell('% 2')}")
    written = Exporter(shipped("book"), [page]).notebook_text(page, solutions=True)
    assert "slide" not in written
    for notebook in (written, staged_text(page, lambda _: [], [])):
        sources = (cell["source"] for cell in json.loads(notebook)["cells"])
        prose, _, code = (text for text in sources if not text.startswith("## Handing in"))
        assert (prose, code) == ("# T\nUp 5\nor 6 % more.", "% 2")


def test_fences_are_found_as_myst_finds_them():
    text = "Words\n~~~text\n```{code-cell}\n~~~\n\n ::::{note} A\n :class: b\n :::\n ::::\n- ```\n"
    found = [(b.kind, b.line, b.argument, b.options, b.body) for b in read_page("", text).blocks]
    assert found == [
        ("prose", 1, "", {}, ""),
        ("listing", 2, "text", {}, "```{code-cell}"),
        ("note", 6, "A", {"class": "b"}, ":::"),
        ("prose", 10, "", {}, ""),
    ]


BIBTEX = r"""
@string{jpa = "J. Phys. A"}
@Article{three, Author = {Michael Biehl and Peter Riegler and Christian W{\"o}hler},
  title = {Transient dynamics of {On-Line}
           learning}, journal = jpa, volume = 29, pages = "4769--4780", year = 1996}
@book{two,
  editor = {W{\"o}hler, C. and
            van den Broeck, C.},
  title = {Caf\'e \& 5\% thé}, url = {https://example.org/~a%20b--c}
}
@misc{more, author = {Zdeborov{\'a}, Lenka and others}, title = {T},
  year = {2020a}, publisher = {P}}
"""


def test_real_bibtex_is_read(tmp_path):
    (tmp_path / "a.bib").write_text(BIBTEX, encoding="utf-8")
    assert [work.reference for work in read_bibliography(tmp_path / "a.bib").values()] == [
        "Biehl et al. (1996). *Transient dynamics of On-Line learning*. J. Phys. A, 29, 4769–4780",
        "Wöhler and van den Broeck (undated). *Café & 5% thé*. https://example.org/~a%20b--c",
        "Zdeborová et al. (2020a). *T*. P",
    ]


@pytest.mark.parametrize(
    ("text", "message"), [("@book{a,\n title = {T} year = 1}", "line 2"), (BIBTEX * 2, "three")]
)
def test_a_faulty_bibliography_is_located(tmp_path, text, message):
    (tmp_path / "a.bib").write_text(text, encoding="utf-8")
    with pytest.raises(BookError, match=f"a.bib: .*{message}"):
        read_bibliography(tmp_path / "a.bib")


def make_files(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(folder.name, encoding="utf-8")
    return folder


def built(folder, *names):
    return files_in(make_files(folder, *names))


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def test_a_new_build_replaces_the_old_one_and_nothing_else(tmp_path):
    output = make_files(tmp_path / "mine", "notes.txt", "chapters/notes.txt")
    publish(built(tmp_path / "old", "index.html", "chapters/gone.html"), output)
    check_output(output)
    publish(built(tmp_path / "new", "index.html"), output)
    assert contents(output) == {
        "notes.txt": "mine",
        "chapters/notes.txt": "mine",
        "index.html": "new",
    }


def test_a_new_build_does_not_write_through_a_link(tmp_path):
    publish(built(tmp_path / "old", "index.html"), tmp_path / "site")
    (tmp_path / "kept.html").hardlink_to(tmp_path / "site" / "index.html")
    publish(built(tmp_path / "new", "index.html"), tmp_path / "site")
    assert (tmp_path / "kept.html").read_text("utf-8") == "old"


def test_a_users_own_page_is_not_overwritten(tmp_path):
    output = make_files(tmp_path / "mine", "index.html")
    with pytest.raises(ol.InputError, match="would overwrite"):
        _publish.build(output)
    with pytest.raises(ol.InputError, match="not a folder"):
        _publish.build(output / "index.html" / "site")
    other = make_files(tmp_path / "other", "search.html")
    with pytest.raises(ol.InputError, match="would overwrite"):
        publish(built(tmp_path / "new", "index.html", "search.html"), other)
    assert contents(other) == {"search.html": "other"}


def test_the_site_does_not_replace_the_handouts(tmp_path):
    publish(built(tmp_path / "made", "book.pdf"), tmp_path / "pack")
    with pytest.raises(ol.InputError, match="holds the handouts"):
        _publish.build(tmp_path / "pack")
