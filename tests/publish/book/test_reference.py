"""The manual names only what exists, and leads from every equation of the book to its code."""

import dataclasses
import doctest
import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest

import onlinelearn as ol
from onlinelearn._model.rules import catalogue

ROOT = Path(__file__).parents[3]
PACKAGE, BOOK = ROOT / "onlinelearn", ROOT / "book"
PAGES = [ROOT / "README.md", *BOOK.glob("*.md"), *BOOK.glob("[cr]*/*.md")]
EQUATIONS = (BOOK / "reference" / "equations.md").read_text(encoding="utf-8")


def test_every_labelled_equation_is_listed_once_and_no_other():
    chapters = "\n".join(page.read_text(encoding="utf-8") for page in BOOK.glob("chapters/*.md"))
    labels = re.findall(r"(?:\$\$ *\(|^:label: *)([\w:-]+)", chapters, re.MULTILINE)
    assert "eq-committee-motion" in labels
    assert sorted(re.findall(r"\{eq\}`(.+?)`", EQUATIONS)) == sorted(labels)


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.stem)
def test_no_row_of_an_equation_begins_with_a_square_bracket(page):
    """MathJax would take it for an option, and drop it without a word."""
    assert not re.findall(r"(?:\\begin\{aligned\}|\\\\)\s+\[.*", page.read_text(encoding="utf-8"))


def test_every_function_that_holds_an_equation_exists():
    cells = re.findall(r"^\| \{eq\}.*\|(.*)\|$", EQUATIONS, re.MULTILINE)
    assert cells
    for cell in cells:
        for name in re.findall("`(.+?)`", cell):
            home = "_model.closed_forms." * name.startswith(("committee.", "rbf."))
            assert callable(pkgutil.resolve_name(f"onlinelearn.{home}{name}")), name


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.stem)
def test_the_paths_and_private_names_on_a_page_exist(page):
    text = page.read_text(encoding="utf-8")
    for path in re.findall(
        r"[`(]((?:onlinelearn|tests|book|data|(?!_build)_\w+)/[\w./-]*)[`)]", text
    ):
        assert any((folder / path).exists() for folder in (ROOT, PACKAGE, page.parent)), path
    for name in re.findall(r"`(_[a-z]\w*(?:\.\w+)+)`", text):
        assert (PACKAGE / name).exists() or pkgutil.resolve_name(f"onlinelearn.{name}"), name


@pytest.mark.parametrize("page", sorted(BOOK.glob("reference/*.md")), ids=lambda page: page.stem)
def test_a_pages_examples_import_each_library_before_they_use_it(page):
    code = "".join(re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
    for use in re.finditer(r"(?<![\w.])(ol|np|xr|hv|pd|math)\.", code):
        assert re.search(rf"(?m)^import (\w+ as )?{use[1]}$", code[: use.start()]), use[1]


def test_the_example_of_the_equations_runs_and_finds_the_plateau():
    page = (BOOK / "reference" / "api.md").read_text(encoding="utf-8")
    names = {"ol": ol}
    exec(re.search(r"## The equations.*?```python\n(.*?)```", page, re.DOTALL)[1], names)
    point = ol.symmetric_point(names["model"], 0.5)
    assert abs(names["plateau"].R - point.R).max() < 1e-7
    start = names["model"].random_student(3, seed=0, asymmetry=1e-12)
    run = ol.solve(names["model"], start, 0.5, times=[100])
    assert names["errors"][-1] == pytest.approx(run.eps_g.item(), rel=1e-6)


@pytest.mark.slow
def test_the_recipe_for_a_rule_gives_a_theory_that_agrees_with_its_runs(monkeypatch):
    monkeypatch.setattr(catalogue, "LOSSES", dict(catalogue.LOSSES))
    page = (BOOK / "reference" / "contributing.md").read_text(encoding="utf-8")
    recipe = re.search(r"## Adding a rule.*?```python\n(.*?)```", page, re.DOTALL)[1]
    exec(recipe, names := {"__name__": "recipe"})
    theory, runs = names["theory"].eps_g, names["runs"].eps_g.mean("trial")
    assert theory[0, -1] < theory[0, 0] / 10
    assert runs.values == pytest.approx(theory.values, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("page", [ROOT / "README.md", BOOK / "reference" / "rules.md"])
def test_the_examples_of_other_rules_agree_with_their_runs(page):
    code = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)[-1]
    exec(code, names := {"ol": ol})
    assert names["runs"].eps_g.mean("trial").values == pytest.approx(
        names["theory"].eps_g, rel=0.15
    )


@pytest.mark.slow
def test_the_example_on_digits_agrees_with_its_runs_as_far_as_the_page_says():
    page = (BOOK / "reference" / "own-problems.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names := {"ol": ol})
    theory = names["theory"].eps_g
    gap = (names["runs"].eps_data.median("trial") / theory).squeeze()
    assert gap.sel(time=slice(6)).values == pytest.approx(1, abs=0.15)
    assert gap[-1].item() == pytest.approx(1.8, abs=0.1)

    covariance = np.cov(names["load_digits"]().data.T)
    inputs = ol.Inputs.from_covariance(covariance / covariance.diagonal().mean())
    gaussian = dataclasses.replace(names["model"], inputs=inputs)
    times = theory.time[::10]  # Measuring a network costs more than training it.
    runs = ol.simulate(gaussian, names["student"], eta=0.5, times=times, trials=400)
    assert (runs.eps_g.median("trial") / theory).values == pytest.approx(1, abs=0.1)


@pytest.mark.slow
def test_the_example_on_a_labelled_table_agrees_with_its_runs():
    page = (BOOK / "reference" / "labelled-data.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names := {})
    assert names["runs"].loss.mean("trial").values == pytest.approx(names["theory"].loss, rel=0.1)


def _public(name):
    return pkgutil.resolve_name(f"onlinelearn:{name}")


MAIN_NAMES = [
    *(n for n in ol.__all__ if callable(_public(n)) and not n.endswith(("Error", "Warning"))),
    *("plot.error", "plot.overlaps", "plot.save", "schedules.inverse_time"),
]


@pytest.mark.slow
@pytest.mark.parametrize("name", MAIN_NAMES)
def test_a_main_functions_entry_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(_public(name).__doc__, {"ol": ol}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_the_contents_list_every_page_of_the_manual_and_so_does_the_readme():
    pages = sorted(page.stem for page in BOOK.glob("reference/*.md"))
    contents = (BOOK / "_toc.yml").read_text(encoding="utf-8")
    assert sorted(re.findall(r"reference/([\w-]+)", contents)) == pages
    readme = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Manual")[2]
    assert sorted([*re.findall(r"reference/([\w-]+)", readme), "bibliography"]) == pages
