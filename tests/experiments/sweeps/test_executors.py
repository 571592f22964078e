"""Sweeps on processes, threads and a cluster give what a plain loop gives."""

import importlib
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import loky
import numpy as np
import psutil
import pytest
import xarray as xr

import onlinelearn as ol
from onlinelearn._base.errors import InputError, RunWarning
from onlinelearn._experiments.sweeps import dispatch, executors

GRID = {"K": [1, 2, 3], "seed": range(4)}


@pytest.fixture(autouse=True)
def two_workers(monkeypatch):
    def shared_between_tests(count):
        # A change of environment restarts the workers, and pytest sets this as each test begins.
        os.environ["PYTEST_CURRENT_TEST"] = "sweeps"
        return executors.local_processes(count)

    monkeypatch.setenv("ONLINELEARN_THREADS", "2")
    monkeypatch.setattr(dispatch, "local_processes", shared_between_tests)


def in_a_notebook(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace["curve"]


CURVE = """
import onlinelearn as ol
model = ol.SCM(ol.Teacher.isotropic(2))
def curve(K, seed):
    return ol.solve(model, model.random_student(K, seed=seed), [0.5, 1], times=[0, 5, 20])
"""


@pytest.fixture(scope="module")
def serial():
    curve = in_a_notebook(CURVE)
    with ThreadPoolExecutor(1) as one:
        ds = ol.sweep(curve, GRID, executor=one)
    np.testing.assert_array_equal(ds.R.sel(K=3, seed=2), curve(3, 2).R)
    return ds


@pytest.mark.slow
def test_the_default_runs_a_notebooks_function(serial):
    xr.testing.assert_identical(ol.sweep(in_a_notebook(CURVE), GRID), serial)


@pytest.mark.slow
def test_the_default_uses_other_processes_at_once_with_a_thread_each_and_keeps_them(tmp_path):
    def meet(x):
        (tmp_path / str(x)).touch()
        wait_until(lambda: len(list(tmp_path.iterdir())) == 2)
        return {"pid": os.getpid(), "threads": os.environ["ONLINELEARN_THREADS"]}

    ds = ol.sweep(meet, {"x": [0, 1]})
    assert len({os.getpid(), *ds.pid.values}) == 3
    assert (ds.threads == "1").all()
    assert set(ol.sweep(lambda x: os.getpid(), {"x": [0, 1]}).value.values) <= set(ds.pid.values)


@pytest.mark.slow
def test_a_workers_warnings_reach_the_caller_once():
    def curve(eta):
        model = ol.SCM(ol.Teacher.isotropic(1), activation="linear")
        return ol.solve(model, model.random_student(1, seed=0), eta, until=1000)

    with pytest.warns(
        RunWarning, match=r"(?s)2 of the sweep's 3 points.*eta=50.*diverge"
    ) as caught:
        ds = ol.sweep(curve, {"eta": [0.1, 50, 60]})
    assert len(caught) == 1
    assert ds.status.values.tolist() == [0, 1, 1]


def test_a_function_that_cannot_be_sent_is_refused():
    lock = threading.Lock()
    with pytest.raises(InputError, match="ThreadPoolExecutor"):
        ol.sweep(lambda x: lock.locked(), {"x": [0, 1]})


@pytest.mark.slow
def test_a_point_that_kills_its_worker_costs_only_itself():
    with pytest.warns(RunWarning, match="1 of the sweep's 6 points failed"):
        ds = ol.sweep(lambda x: os._exit(1) if x == 2 else x, {"x": range(6)})
    np.testing.assert_array_equal(ds.value, [0, 1, np.nan, 3, 4, 5])


@pytest.mark.slow
@pytest.mark.parametrize("kind", [ProcessPoolExecutor, loky.ProcessPoolExecutor])
def test_a_users_pool_runs_a_notebooks_function_and_a_crash_keeps_the_finished_points(kind, serial):
    spawn = {"mp_context": multiprocessing.get_context("spawn")}
    with kind(1, **(spawn if kind is ProcessPoolExecutor else {})) as pool:
        xr.testing.assert_identical(ol.sweep(in_a_notebook(CURVE), GRID, executor=pool), serial)
        pids = ol.sweep(lambda x: os.getpid(), {"x": [0, 1]}, executor=pool).value
        assert (pids == pool.submit(os.getpid).result()).all()
        with pytest.warns(RunWarning, match="2 of the sweep's 3"):
            ds = ol.sweep(lambda x: os._exit(1) if x == 1 else x, {"x": range(3)}, executor=pool)
    np.testing.assert_array_equal(ds.value, [0, np.nan, np.nan])


@pytest.mark.parametrize(("cores", "points", "workers"), [(64, 2, [2]), (3, 9, [3]), (64, 1, [])])
def test_there_are_no_more_workers_than_cores_or_points(monkeypatch, cores, points, workers):
    asked = []
    monkeypatch.setenv("ONLINELEARN_THREADS", str(cores))
    with ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(dispatch, "local_processes", lambda count: asked.append(count) or pool)
        ol.sweep(lambda x: x, {"x": range(points)})
    assert asked == workers


@pytest.mark.slow
def test_workers_do_not_keep_a_module_that_was_edited(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for factor in (2, 30):
        (tmp_path / "edited.py").write_text(f"def f(x): return {factor} * x", encoding="utf-8")
        module = importlib.reload(importlib.import_module("edited"))
        assert ol.sweep(module.f, {"x": [1, 2]}).value.values.tolist() == [factor, 2 * factor]


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_also_when_a_worker_is_killed(serial, tmp_path):
    from distributed import Client, LocalCluster

    inner, victim = in_a_notebook(CURVE), tmp_path / "victim"

    def curve(K, seed):
        if (K, seed) == (2, 1) and not victim.exists():
            victim.write_text(str(os.getpid()), encoding="ascii")
            psutil.Process().kill()
        return inner(K, seed)

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        xr.testing.assert_identical(ol.sweep(inner, GRID, executor=client.get_executor()), serial)
        workers = client.run(os.getpid).values()
        xr.testing.assert_identical(ol.sweep(curve, GRID, executor=client.get_executor()), serial)
    assert int(victim.read_text(encoding="ascii")) in workers


@pytest.mark.slow
def test_the_documented_dask_example_runs_as_a_script(tmp_path):
    page = Path(__file__).parents[3] / "book" / "reference" / "sweeps.md"
    first, *others = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    (example,) = (block for block in others if "dask" in block)
    assert 'host="127.0.0.1", dashboard_address="127.0.0.1:0"' in example
    definitions = first.partition("ds = ")[0]
    script = f"{definitions}{example}    print(int(ds.eps_g.isel(time=-1).count()))"
    (tmp_path / "script.py").write_text(script, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=600
    )
    assert (done.returncode, done.stdout) == (0, "24\n"), done.stderr


ENDLESS = """
import pathlib, signal, time
import onlinelearn as ol
signal.signal(signal.SIGINT, signal.default_int_handler)
def point(x):
    if x:
        pathlib.Path(f"began-{x}").touch()
        time.sleep(3600)
    return x
try:
    ol.sweep(point, {"x": range(4)}, store="store")
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_ends_the_workers_of_a_script_and_keeps_the_finished_points(tmp_path):
    (tmp_path / "endless.py").write_text(ENDLESS, encoding="utf-8")
    command = [sys.executable, "endless.py"]
    with psutil.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, encoding="ascii") as script:
        try:
            wait_until(lambda: len([*tmp_path.glob("began-*"), *tmp_path.glob("*/*/*.point")]) == 3)
            workers = [child for child in script.children() if "Loky" in " ".join(child.cmdline())]
        finally:
            script.send_signal(signal.SIGINT)
        assert script.communicate(timeout=60)[0] == "interrupted\n"
    assert len(workers) == 2
    assert len(list(tmp_path.glob("store/*/*.point"))) == 1
    assert not any(worker.is_running() for worker in workers)


ONE_BUSY_AND_ONE_IDLE = """
import os, pathlib, time
import onlinelearn as ol
def point(x):
    pathlib.Path(f"{os.getpid()}.pid").touch()
    while x or len(list(pathlib.Path().glob("*.pid"))) < 2:
        time.sleep(0.05)
    return x
ol.sweep(point, {"x": [0, 1]}, store="store")
"""


@pytest.mark.slow
def test_no_process_outlives_a_killed_sweep(tmp_path):
    command = [sys.executable, "-c", ONE_BUSY_AND_ONE_IDLE]
    with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as script:
        try:
            wait_until(lambda: list(tmp_path.glob("store/*/*.point")))
            children = script.children(recursive=True)
        finally:
            script.kill()
        try:
            wait_until(lambda: not any(map(is_alive, children)), seconds=30)
        finally:
            for child in filter(is_alive, children):
                child.kill()
    workers = {int(file.stem) for file in tmp_path.glob("*.pid")}
    assert len(workers & {child.pid for child in children}) == 2


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def wait_until(condition, seconds=120):
    for _ in range(20 * seconds):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError
