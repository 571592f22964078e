"""What only a process of its own can show: imports, the cache on disk, progress and Ctrl-C."""

import _thread
import os
import subprocess
import sys
import threading

import pytest

import onlinelearn as ol
from onlinelearn import _workers
from tests.scenarios import GRADED, RBF_START


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, check=True
    )
    return done.stdout.decode() + done.stderr.decode()


def test_importing_loads_no_plotting_library():
    loaded = run_python("import onlinelearn, sys; print(*sys.modules)").split()
    assert "onlinelearn" in loaded
    assert not {"holoviews", "bokeh", "panel", "matplotlib", "ipywidgets"} & set(loaded)


def test_the_first_process_says_that_it_compiles_and_the_next_does_not_compile(tmp_path):
    code = (
        "import onlinelearn as ol; m = ol.RBF(ol.Teacher.isotropic(2), N=8);"
        "ol.solve(m, m.random_student(2, seed=0), 1, until=9)"
    )
    assert run_python(code, NUMBA_CACHE_DIR=str(tmp_path)).count("compiling") == 1
    assert "compiling" not in run_python(code, NUMBA_CACHE_DIR=str(tmp_path))


@pytest.mark.parametrize("run", [ol.solve, ol.simulate])
def test_long_work_shows_progress_and_ends_on_an_interrupt(run, monkeypatch, capsys):
    monkeypatch.setattr(_workers, "_QUIET_SECONDS", 0)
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
