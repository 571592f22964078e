"""What only a process of its own can show: imports, the cache on disk, progress and Ctrl-C."""

import _thread
import io
import os
import signal
import subprocess
import sys
import threading
from contextlib import redirect_stdout

import pytest

import onlinelearn as ol
from onlinelearn._base import progress, seeds
from tests.scenarios import GRADED, RBF_START


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, check=True
    )
    return done.stdout.decode() + done.stderr.decode()


def run_here(code):
    """What the code prints in this process, which leaves its kernels in the usual cache."""
    with redirect_stdout(io.StringIO()) as printed:
        exec(code, {})
    return printed.getvalue().strip()


def test_importing_loads_no_plotting_library():
    loaded = run_python("import onlinelearn, sys; print(*sys.modules)").split()
    assert "onlinelearn" in loaded
    assert not {"holoviews", "bokeh", "panel", "matplotlib", "ipywidgets"} & set(loaded)


SOLVE = (
    "import onlinelearn as ol; m = ol.RBF(ol.Teacher.isotropic(2), N=8);"
    "print('error', ol.solve(m, m.random_student(2, seed=0), 1, times=[9]).eps_g.item())"
)
# One small kernel, for the tests that must compile again and again.
ERROR = (
    "import onlinelearn as ol; m = ol.SCM(ol.Teacher.isotropic(2)); eq = ol.equations(m, K=2);"
    "print('error', eq.error(eq.pack(m.random_student(2, seed=0))))"
)


@pytest.mark.slow
def test_another_process_compiles_nothing():
    first = run_here(SOLVE)
    assert run_python(SOLVE, ONLINELEARN_PROGRESS="0").splitlines() == [first]


@pytest.mark.slow
def test_the_cache_on_disk_is_used_and_mends_itself(tmp_path):
    def compiles():
        printed = run_python(ERROR, NUMBA_CACHE_DIR=str(tmp_path))
        assert printed.startswith(expected)
        return printed.count("compiling")

    expected = run_here(ERROR)
    assert (compiles(), compiles()) == (1, 0)
    for pattern, kept in (("*.nbi", 0), ("*.nbc", 1000)):
        for file in tmp_path.rglob(pattern):
            file.write_bytes(file.read_bytes()[:kept])
        assert (compiles(), compiles()) == (1, 0)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_cache_without_room_is_done_without(tmp_path):
    full = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (0, r.getrlimit(r.RLIMIT_FSIZE)[1]));"
    printed = run_python(full + ERROR, NUMBA_CACHE_DIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1")
    assert printed.startswith(run_here(ERROR))


def test_a_simulation_releases_its_generators(monkeypatch):
    made, stream = [], seeds.stream
    monkeypatch.setattr(seeds, "stream", lambda *keys: made.append(stream(*keys)) or made[-1])
    for _ in range(2):  # Compiling may hold on to its first arguments.
        made.clear()
        ol.simulate(ol.RBF(GRADED, N=8), RBF_START, 1, until=5, trials=3)
    made.append(stream(0, seeds.Use.EXAMPLES))
    assert len({sys.getrefcount(generator) for generator in made}) == 1


def test_no_more_threads_run_than_a_quota_allows():
    assert run_python(
        "from onlinelearn._base.workers import thread_count; print(thread_count())",
        LOKY_MAX_CPU_COUNT="1",  # which loky treats as it does a container's quota
        ONLINELEARN_THREADS="",
    ).split() == ["1"]


ONE_LONG_STEP = """
import onlinelearn as ol
teacher = ol.Teacher.isotropic({K})
model = ol.{model}
ol.solve(model, model.random_student({K}, seed=0, asymmetry=0), 0.1, times=[100])
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize(
    ("model", "K"),
    [
        ("RBF(teacher, N=1000, basis_variance=1000)", 500),
        ("SCM(teacher)", 500),
        ("SCM(teacher, activation='relu')", 200),
    ],
)
def test_a_step_of_minutes_shows_a_bar_and_ends_cleanly_on_ctrl_c(model, K):
    run_here(ONE_LONG_STEP.format(model=model, K=12).replace("[100]", "[1]"))
    command = [sys.executable, "-c", ONE_LONG_STEP.format(model=model, K=K)]
    environment = os.environ | {"ONLINELEARN_PROGRESS": "1"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=environment) as script:
        try:
            shown = b""
            while shown.count(b"solve:") < 2 and script.poll() is None:
                shown += script.stderr.read1()
            script.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in script.communicate(timeout=120)[1]
        finally:
            script.kill()
    assert script.returncode == -signal.SIGINT


@pytest.mark.slow
@pytest.mark.parametrize("run", [ol.solve, ol.simulate])
def test_long_work_shows_progress_and_ends_on_an_interrupt(run, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.delenv("ONLINELEARN_PROGRESS", raising=False)
    model = ol.RBF(GRADED, N=8)
    run(model, RBF_START, 1, until=1)
    before = set(threading.enumerate())
    threading.Timer(1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        run(model, RBF_START, [1, 2], until=1e11)
    for thread in set(threading.enumerate()) - before:
        if thread.name.endswith("(work)"):
            thread.join(30)
            assert not thread.is_alive()
    assert f"{run.__name__}:" in capsys.readouterr().err
