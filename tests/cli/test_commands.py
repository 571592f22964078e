"""The command, as it is typed."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from pypdf import PdfReader

import onlinelearn as ol
from onlinelearn import _publish
from onlinelearn._cli import main
from onlinelearn._experiments.toml import Experiment, shipped_experiments

SMALL = """title = "<script>alert(1)</script> η"
[model]
kind = "scm"
[teacher]
M = 2
[student]
K = 2
seed = 0
asymmetry = 1e-6
[solve]
eta = 0.5
until = 1000
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")
    Path("small.toml").write_text(SMALL, encoding="utf-8")


def command(line):
    return CliRunner().invoke(main, line, catch_exceptions=False)


def shown(ds):
    ol.save(ds, "shown.nc")
    result = command("show shown.nc")
    assert result.exit_code == 0, result.output
    return result.stdout


def test_list_names_every_shipped_experiment():
    lines = command("list").stdout.splitlines()
    assert "rbf-three-regimes" in shipped_experiments()
    assert [line.split()[0] for line in lines] == list(shipped_experiments())
    assert all(len(line.split()) > 3 for line in lines)


def test_run_writes_the_three_regimes_and_show_tells_them_apart():
    assert command("run rbf-three-regimes -o out.nc").exit_code == 0
    assert ol.load("out.nc").eta.values.tolist() == [0.8, 7.2, 80]
    _, slow, right, fast = command("show out.nc").stdout.split("\n  eta = ")[:4]
    assert "Symmetric phase" in slow
    assert "Convergence" not in slow
    assert right.count("is specialised to teacher unit") == 3
    assert "Convergence phase" in right
    assert "Failure" in fast


@pytest.mark.parametrize("more", ["", "[sweep]\nstudent.K = [1, 2]"])
def test_a_plot_is_written_and_its_title_stays_text(more):
    Path("small.toml").write_text(SMALL + more, encoding="utf-8")
    assert command("run small.toml -o out.nc --plot out.html").exit_code == 0
    page = Path("out.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)&lt;/script&gt; η" in page
    assert "<script>alert(1)" not in page


def test_a_plot_follows_its_suffix_and_says_which_point_of_a_sweep_it_shows():
    Path("small.toml").write_text(SMALL + "[sweep]\nstudent.K = [1, 2]", encoding="utf-8")
    assert command("run small.toml -o out.nc --plot out.PDF").exit_code == 0
    words = PdfReader("out.PDF").pages[0].extract_text()
    assert "generalisation error" in words
    assert "student–teacher overlap R" in words
    assert words.count("K = 1") == 3  # in the error's legend, and over R and Q


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run rbf-three-regime -o out.nc", "Did you mean rbf-three-regimes?"),
        ("run . -o out.nc", "is a folder"),
        ("run small.toml", "Missing option"),
        ("run small.toml -o nowhere/out.nc", "--output = 'nowhere/out.nc'"),
        ("run small.toml -o out.nc --plot nowhere/out.html", "nowhere' does not exist"),
        ("run small.toml -o out.nc --plot out.jpg", "End it in .pdf, .svg, .png or .html"),
        ("run small.toml -o out.nc --plot ./out.nc", "would overwrite --output"),
        ("run small.toml -o small.toml", "would overwrite the experiment"),
        ("run small.toml -o out.nc --plot OUT.nc", "would overwrite --output"),
        ("run small.toml -o kept --store kept", "would overwrite the folder of --store"),
        ("run small.toml -o kept --store kept/inner", "would overwrite the folder of --store"),
        ("show small.toml", "not a NetCDF file"),
        ("show missing.nc", "cannot be opened"),
        ("notebooks small.toml", "Choose another folder"),
    ],
)
def test_bad_arguments_are_refused_before_any_computing(line, message, monkeypatch):
    monkeypatch.delattr(Experiment, "run")
    result = command(line)
    assert result.exit_code == (2 if message == "Missing option" else 1)
    assert message in result.stderr
    assert [file.name for file in Path().iterdir()] == ["small.toml"]


def test_a_bad_experiment_leaves_an_old_output_alone():
    Path("small.toml").write_text(SMALL.replace("0.5", "-0.5"), encoding="utf-8")
    Path("out.nc").write_bytes(b"old")
    result = command("run small.toml -o out.nc --plot out.html")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: small.toml: in [solve], eta")
    assert Path("out.nc").read_bytes() == b"old"
    assert not Path("out.html").exists()


def test_a_run_that_diverges_is_a_warning_and_the_others_are_saved():
    text = SMALL.replace('"scm"', '"scm"\nactivation = "linear"').replace("0.5", "[0.1, 50]")
    Path("small.toml").write_text(text, encoding="utf-8")
    result = command("run small.toml -o out.nc")
    assert result.exit_code == 0
    assert "Warning: 1 of 2 runs" in result.stderr
    assert "2 runs: 1 ok, 1 diverged" in command("show out.nc").stdout


def test_book_serves_while_it_builds_unless_told_not_to(monkeypatch):
    calls = []
    monkeypatch.setattr(_publish, "build", lambda folder, **_: calls.append(("build", folder)))

    def serve(folder, build):
        calls.append(("serve", folder))
        build()
        return folder.name != "faulty"

    monkeypatch.setattr(_publish, "serve", serve)
    command("book --output site --no-serve")
    assert command("book --output site").exit_code == 0
    assert calls == [("build", Path("site")), ("serve", Path("site")), ("build", Path("site"))]
    assert command("book --output faulty").exit_code == 1


def test_notebooks_never_overwrites_a_students_work():
    assert command("notebooks course").exit_code == 0
    first, *others = sorted(Path("course").glob("*.ipynb"))
    first.write_bytes(b"my work")
    assert "Nothing was changed" in command("notebooks course").stdout
    command("notebooks course --solutions")
    assert first.read_bytes() == b"my work"
    assert len(list(Path("course").glob("*.ipynb"))) == 2 * (1 + len(others))


def test_show_tells_pruning_and_sharing_from_a_result_and_from_its_roles():
    model = ol.RBF(ol.Teacher.isotropic(1), N=5)
    Q = [[1, 1, 0], [1, 1, 0], [0, 0, 1]]
    ds = ol.solve(model, ol.Student(Q, [[1], [1], [0]], [0.5, 0.5, 0]), 1, until=10)
    for result in (ds, ol.unit_roles(ds)):
        assert "Unit 1 shares teacher unit 0." in shown(result)
        assert "Unit 2 is pruned by weight." in shown(result)


def test_show_describes_analyses_and_slices():
    ds = Experiment.read("small.toml").run()
    height = np.nanmax(ol.phases(ds).height)
    assert f"at an error of {height:.3g}" in shown(ol.phases(ds))
    assert "eta_max = 2.30683" in shown(ol.convergence(ol.model_of(ds), [0.5, 1]))
    assert "eps_g = 0.0651743" in shown(ol.symmetric_point(ol.model_of(ds), 2))
    assert "has no Q, R, w" in shown(ds[["eps_g"]])
    assert "is specialised" in shown(ds.isel(eta=0, time=-1))
    assert "time (0)" in shown(ds.isel(time=[]))
    assert "lost its dimension student" in shown(ds.isel(student=0))


def test_show_names_a_sweeps_failed_point_and_counts_what_it_leaves_out():
    model = ol.SCM(ol.Teacher.isotropic(1), N=10)

    def runs(K):
        return ol.simulate(model, model.sample_student(K, seed=0), 0.5, until=5, trials=9)

    with pytest.warns(ol.RunWarning):
        text = shown(ol.sweep(runs, {"K": [0, 1, 2]}))
    assert "27 runs: 18 ok, 9 failed" in text
    assert "This point of the sweep failed: K = 0" in text
    assert "K = 2, eta = 0.5, trial = 0" in text
    assert "... and 15 more" in text


def test_a_title_cannot_steer_the_terminal():
    ds = Experiment.read("small.toml").run().assign_attrs(title="\x1b[2Jgone")
    assert shown(ds).startswith("?[2Jgone")


@pytest.mark.slow
def test_the_command_works_in_an_ascii_locale():
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    options = {"env": os.environ | ascii_only | {"PYTHONIOENCODING": "ascii"}, "check": True}
    start = [sys.executable, "-m", "onlinelearn"]
    subprocess.run([*start, "run", "small.toml", "-o", "résultat 1.nc"], **options)
    printed = subprocess.run([*start, "show", "résultat 1.nc"], stdout=subprocess.PIPE, **options)
    assert rb"learning rate \N{GREEK SMALL LETTER ETA}" in printed.stdout
    assert b"Symmetric phase from " in printed.stdout


@pytest.mark.parametrize("key", ["mode", "phase", "start"])
def test_show_tells_each_point_whatever_the_sweeps_key_is_called(key):
    ds = Experiment.read("small.toml").run()
    text = shown(ol.sweep(lambda **_: ds, {key: ["a", "b"]}))
    assert f"{key} = b, eta = 0.5" in text
    assert text.count("Symmetric phase") == 2


def continuing(student, more=""):
    ol.save(Experiment.read("small.toml").run(), "first.nc")
    text = SMALL.replace("K = 2\nseed = 0\nasymmetry = 1e-6", student) + more
    Path("next").mkdir()
    Path("next/next.toml").write_text(text, encoding="utf-8")


@pytest.mark.parametrize("option", ["-o", "-o out.nc --plot"])
@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("student", "more"),
    [
        ('from_result = "../first.nc"', ""),
        ("", '[sweep]\nstudent.from_result = ["other.nc", "../first.nc"]'),
    ],
)
def test_a_result_that_is_continued_is_never_overwritten(student, more, link, option):
    continuing(student, more)
    before = Path("first.nc").read_bytes()
    if link:
        link("first.nc", "alias.nc")
    result = command(f"run next/next.toml {option} {'alias.nc' if link else 'first.nc'}")
    assert result.exit_code == 1
    assert "would overwrite a file that the experiment reads" in result.stderr
    assert Path("first.nc").read_bytes() == before


def test_a_continued_run_may_replace_its_own_older_output():
    continuing('from_result = "../first.nc"')
    Path("next/first.nc").write_bytes(b"old")
    assert command("run next/next.toml -o next/first.nc").exit_code == 0
    first, second = ol.load("first.nc"), ol.load("next/first.nc")
    np.testing.assert_allclose(second.R.isel(time=0), first.R.isel(time=-1))


def test_a_result_may_lie_in_the_store_but_not_replace_a_point():
    Path("small.toml").write_text(SMALL + "[sweep]\nstudent.K = [1]", encoding="utf-8")
    Path("kept").mkdir()
    assert command("run small.toml -o kept/out.nc --store kept").exit_code == 0
    (point,) = Path("kept").rglob("*.point")
    result = command(f"run small.toml -o {point.as_posix()} --store kept")
    assert "would overwrite the folder of --store, or a point" in result.stderr


def test_notebooks_are_written_before_they_are_opened(monkeypatch):
    seen = []
    monkeypatch.setattr(_publish, "open_lab", lambda folder: seen.extend(folder.iterdir()) or 3)
    assert command("notebooks course --open").exit_code == 3
    assert Path("course/03-committee.ipynb") in seen


def test_opening_notebooks_without_jupyterlab_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlab", None)
    assert "--extra lab" in command("notebooks course --open").stderr
    assert not Path("course").exists()
