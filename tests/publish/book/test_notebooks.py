"""The chapters as notebooks."""

import builtins
import json
import re
import subprocess
import symtable
import sys

import nbformat
import pytest

import onlinelearn as ol
from onlinelearn._base.shipped_files import shipped
from onlinelearn._publish import write_notebooks
from onlinelearn._publish.notebooks.export import Exporter
from onlinelearn._publish.reading.source import read_page, read_pages
from onlinelearn.explore._check import CORRECT, UNANSWERED
from tests.kernels import notebook_kernel

CHAPTERS = {page.stem: page for page in read_pages(shipped("book")) if page.chapter}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebooks") / "mön cours"
    write_notebooks(folder, solutions=False)
    write_notebooks(folder, solutions=True)
    return folder


def read(path, kind):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return [cell.source for cell in notebook.cells if cell.cell_type == kind]


@pytest.mark.parametrize("name", CHAPTERS)
def test_no_myst_is_left_and_links_lead_to_notebooks(name, course):
    text = "\n".join(read(course / f"{name}-solutions.ipynb", "markdown"))
    assert not re.findall(r"^:::|```\{|\{[\w:]+\}`|^\(\S+\)=|\$\$ *\([\w-]+\)$|\.md\)", text, re.M)
    assert all((course / link).exists() for link in re.findall(r"\]\((\S+\.ipynb)\)", text))


@pytest.mark.parametrize("name", CHAPTERS)
def test_only_the_lecturer_gets_solutions(name, course):
    student, lecturer = (read(course / f"{name}{end}.ipynb", "code") for end in ("", "-solutions"))
    blocks = CHAPTERS[name].blocks
    solved = {b.body for b in blocks if b.in_solution and b.kind == "code-cell" and not b.tags}
    assert solved
    assert solved <= set(lecturer)
    assert not solved & set(student)
    assert "**Solution**" not in read(course / f"{name}.ipynb", "markdown")
    assert any("ol.explore.check(" in cell for cell in student)


def test_chapters_do_link_to_each_other(course):
    cells = (cell for name in CHAPTERS for cell in read(course / f"{name}.ipynb", "markdown"))
    linked = set(re.findall(r"\]\((\S+)\.ipynb\)", "\n".join(cells)))
    assert linked and linked <= set(CHAPTERS)


def test_a_notebook_spells_out_numbers_references_and_citations(tmp_path):
    (tmp_path / "references.bib").write_text(
        "@book{work, author = {A. One and B. Two}, title = {T}, year = {1995a}}", encoding="utf-8"
    )
    page = read_page(
        "chapters/03-a.md",
        "$$\na\n$$ (eq-a)\n\n$$\nb\n$$ (eq-b)\n\n```{caption} fig-a\nA plot.\n```\n\n"
        "{eq}`eq-b`; {numref}`fig-a`; {num}`0.0219 = height`; {cite:t}`work`\n",
    )
    cells = json.loads(Exporter(tmp_path, [page]).notebook_text(page, solutions=False))["cells"]
    text = "\n".join(cell["source"] for cell in cells)
    assert re.findall(r"(\w)\s+\\tag\{(.*)\}", text) == [("a", "3.1"), ("b", "3.2")]
    assert "(3.2); Fig. 3.1; 0.0219; One and Two (1995a)" in text


@pytest.mark.parametrize(
    "example",
    [
        "```text\n$$\nx\n$$ (eq-b)\n```",
        "````{note}\n```text\n$$\nx\n$$ (eq-b)\n```\n````",
        ":::{note}\n```text\n$$\nx\n$$ (eq-b)\n```\n:::",
        "- Write\n\n  ```\n  $$\n  x\n  $$ (eq-b)\n  ```",
    ],
)
def test_a_label_that_an_example_quotes_does_not_count(example):
    text = f"{example}\n\n$$\na\n$$ (eq-a)\n\n:::{{note}}\n$$\nb\n$$ (eq-b)\n:::\n"
    pages = [read_page("chapters/03-a.md", text), read_page("reference/a.md", example)]
    written = Exporter(shipped("book"), pages).notebook_text(pages[0], solutions=False)
    text = "\n".join(cell["source"] for cell in json.loads(written)["cells"])
    assert re.findall(r"(\w)\s+\\tag\{(.*)\}", text) == [("a", "3.1"), ("b", "3.2")]
    assert "$$ (eq-b)" in text


@pytest.mark.slow
@pytest.mark.parametrize("name", CHAPTERS)
def test_equations_and_figures_are_numbered_as_in_the_site(name, course, parsed):
    text = "\n".join(read(course / f"{name}-solutions.ipynb", "markdown"))
    article = parsed(f"chapters/{name}.html").article
    for pattern, kind in (r"\\tag\{(.*?)\}", "eqno"), (r"\*\*Fig\. (\S+)\.\*\*", "caption-number"):
        in_site = [re.search(r"\d+\.\d+", tag.get_text())[0] for tag in article(class_=kind)]
        assert re.findall(pattern, text) == in_site != []


@pytest.mark.parametrize(
    ("content", "words", "query"),
    [
        ("Try\nit <model=rbf&K=4>", "Try it", "?model=rbf&K=4"),
        ("K < M <preset=plateau>", "K < M", "?preset=plateau"),
        ("Try it", "Try it", ""),
    ],
)
def test_a_link_to_the_playground_says_where_it_is(content, words, query):
    page = read_page("chapters/01-a.md", f"{{playground}}`{content}`.")
    text = Exporter(shipped("book"), [page]).notebook_text(page, solutions=False)
    (cell,) = json.loads(text)["cells"]
    assert cell["source"] == f"{words} (`playground.html{query}` on the book's site)."


def test_a_students_work_is_never_overwritten(tmp_path):
    first = write_notebooks(tmp_path, solutions=False)
    first[0].write_text("my work", encoding="utf-8")
    first[-1].unlink()
    assert write_notebooks(tmp_path, solutions=False) == first[-1:]
    assert first[0].read_text(encoding="utf-8") == "my work"


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ol.InputError, match="another folder"):
        write_notebooks(tmp_path / "file", solutions=False)


def test_writing_notebooks_needs_no_extra(tmp_path):
    code = (
        "import sys, pathlib\n"
        "sys.modules |= dict.fromkeys(['nbformat', 'sphinx', 'jupyter_book', 'docutils'])\n"
        "from onlinelearn._publish import write_notebooks\n"
        "write_notebooks(pathlib.Path(sys.argv[1]), solutions=False)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
    assert len(list(tmp_path.glob("*.ipynb"))) == len(CHAPTERS)


@pytest.fixture(scope="module")
def kernel(course):
    """One kernel for all the notebooks, which saves importing the libraries for each."""
    with notebook_kernel(course) as run:
        # A figure's spare picture is slow to draw and can raise no error. The handouts draw each.
        run("import onlinelearn.plot._backends.notebook as nb; nb._picture = lambda figure: ''")
        yield run


def names_in(cell):
    """The global names that a cell reads, and those that it sets."""
    top = symtable.symtable(cell, "cell", "exec")
    scopes, reads = [top], set()
    for scope in scopes:
        scopes += scope.get_children()
        reads |= {s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced()}
    return reads, {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}


@pytest.mark.parametrize("name", CHAPTERS)
def test_the_students_copy_sets_each_name_before_it_needs_it(name, course):
    """The build runs the solutions. This shows that nothing else needs them."""
    known = {*dir(builtins), "display"}
    for cell in read(course / f"{name}.ipynb", "code"):
        reads, sets = names_in(cell)
        known |= sets
        assert {one for one in reads - known if not one.startswith("__")} == set(), cell


@pytest.mark.slow
@pytest.mark.parametrize("name", ["03-committee", "05-rbf", "10-results"])
def test_the_students_copy_runs_from_top_to_bottom(name, course, kernel):
    cells = ["%reset -f", *read(course / f"{name}.ipynb", "code")]
    messages = [message for cell in cells for message in kernel(cell)]
    printed = "".join(m["content"]["text"] for m in messages if m["msg_type"] == "stream")
    assert UNANSWERED in printed
    assert CORRECT not in printed
