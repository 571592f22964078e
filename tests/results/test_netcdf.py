"""Results survive NetCDF, whoever writes or reads the file."""

import itertools
import json
import shutil
import signal
import subprocess
import sys
import threading
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import onlinelearn as ol
from onlinelearn._base.errors import InputError
from onlinelearn._results import netcdf
from tests import awkward_table

with warnings.catch_warnings():  # NumPy itself hides this notice from compiled packages.
    warnings.filterwarnings("ignore", "numpy.ndarray size changed")
    import netCDF4

# The netCDF4 library sets off this warning of NumPy 2.5 when it writes.
pytestmark = pytest.mark.filterwarnings("ignore:Setting the shape on a NumPy:DeprecationWarning")

TEACHER = ol.Teacher.graded([0.5, 1.5], w=[1, -1])
SCM, RBF = ol.SCM(TEACHER, N=20), ol.RBF(TEACHER, N=6)


def theory(model=SCM, K=3, **options):
    return ol.solve(
        model, model.random_student(K, seed=0), [0.5, 1], times=[0, 5, 20, 50], **options
    )


def runs():
    student = RBF.sample_student(2, seed=0)
    return ol.simulate(RBF, student, 1, times=[0, 9], trials=2, seed=2**70, keep_vectors=True)


def swept():
    return ol.sweep(lambda kind, K: theory(kind, K), {"kind": {"a": SCM, "b": RBF}, "K": [1, 2]})


def on_data(run, **options):
    inputs = ol.Inputs.from_data(np.random.default_rng(0).integers(0, 9, (6, 4)))
    model = ol.SCM(
        ol.Teacher.random(2, 4, std=0.5, seed=0),
        activation=ol.Activation("sine", np.sin, np.cos),
        teacher_activation=ol.Activation.polynomial([0, 1, 0.1]),
        inputs=inputs,
        spherical=True,
        batch_size=2,
    )
    return run(model, model.sample_student(2, seed=0), 0.1, times=[0, 2], **options)


RESULTS = {
    "bands": lambda: on_data(ol.solve, keep_bands=True),
    "data": lambda: on_data(ol.simulate, trials=2),
    "average on data": lambda: ol.average(on_data(ol.simulate)),
    "theory on a table": lambda: awkward_table.short_run(ol.solve, keep_bands=True),
    "runs on a table": lambda: awkward_table.short_run(trials=2, keep_vectors=True),
    "average on a table": lambda: ol.average(awkward_table.short_run(trials=2)),
    "committee": theory,
    "variances": lambda: theory(RBF, variance=True),
    "simulation": runs,
    "average": lambda: ol.average(runs()),
    "phases": lambda: ol.phases(theory()),
    "roles": lambda: ol.unit_roles(theory()),
    "convergence": lambda: ol.convergence(SCM, [0.5, 1]),
    "sweep": swept,
    "unsorted sweep": lambda: ol.sweep(lambda K, no: theory(K=K), {"K": [3, 1, 2], "no": [1.5, 0]}),
    "symmetric point": lambda: ol.symmetric_point(ol.SCM(ol.Teacher.isotropic(2)), 0.5),
    "aligned": lambda: ol.align_units(theory(ol.SCM(TEACHER, eta_w_ratio=1))),
    "slice": lambda: theory().isel(eta=0, time=slice(1, None), student=1),
}


_computed = cache(lambda name: RESULTS[name]())


def result(name):
    return _computed(name).copy(deep=True)


@pytest.fixture(autouse=True)
def in_a_folder_with_a_hard_name(tmp_path, monkeypatch):
    (tmp_path / "mes résultats").mkdir()
    monkeypatch.chdir(tmp_path / "mes résultats")
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")


@pytest.mark.parametrize("name", RESULTS)
def test_a_round_trip_is_identical(name):
    ds = result(name)
    ol.save(ds, "é.nc")
    back = ol.load("é.nc")
    xr.testing.assert_identical(back, ds)
    assert {key: v.dtype.kind for key, v in back.variables.items()} == {
        key: v.dtype.kind for key, v in ds.variables.items()
    }
    json.dumps(back.attrs)
    ol.save(back, "é.nc")
    assert names_here() == ["é.nc"]


@pytest.mark.slow
@pytest.mark.parametrize("name", RESULTS)
def test_a_result_saved_again_by_xarray_loads(name):
    ds = result(name)
    ol.save(ds, "first.nc")
    opened = xr.load_dataset("first.nc", engine="h5netcdf")
    for engine in None, "scipy", "netcdf4", "h5netcdf":
        opened.to_netcdf(f"again-{engine}.nc", engine=engine)
        xr.testing.assert_identical(ol.load(f"again-{engine}.nc"), ds)
        ds.to_netcdf(f"bare-{engine}.nc", engine=engine)
        xr.testing.assert_identical(ol.load(f"bare-{engine}.nc"), ds)


@pytest.mark.parametrize("engine", ["scipy", "netcdf4"])
@pytest.mark.parametrize("model", [SCM, RBF])
def test_a_slice_from_another_engine_can_be_continued_analysed_and_plotted(model, engine):
    ds = theory(model).sel(eta=1, time=slice(5, None))
    ds.to_netcdf("slice.nc", engine=engine)
    back = ol.load("slice.nc")
    assert ol.model_of(back) == model
    assert ol.Student.from_result(back) == ol.Student.from_result(ds)
    xr.testing.assert_identical(ol.unit_roles(back), ol.unit_roles(ds))
    xr.testing.assert_identical(ol.phases(back), ol.phases(ds))
    assert len(ol.plot.error(back).traverse(specs=["Curve"])) == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", RESULTS)
def test_a_cf_checker_wishes_only_for_calendar_time(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its own deprecations
        checking = pytest.importorskip("compliance_checker.suite").CheckSuite()
        checking.load_all_available_checkers()
        ol.save(result(name), "out.nc")
        with netCDF4.Dataset("out.nc") as file:
            checks, crashes = checking.run_all(file, ["cf:1.11"])["cf:1.11"]
    failed = [check for check in checks if check.value[0] < check.value[1]]
    errors = [message for check in failed if check.weight == 3 for message in check.msgs]
    assert checks and not crashes
    assert [error for error in errors if "standard_name='time'" not in error] == []


def test_a_file_holds_its_labels_in_order_and_a_slice_of_it_still_loads():
    ol.save(result("unsorted sweep"), "out.nc")
    with xr.open_dataset("out.nc", engine="h5netcdf") as opened:
        assert opened.K.values.tolist() == [1, 2, 3]
        assert opened.w.count("student").max(["no", "eta", "time"]).values.tolist() == [1, 2, 3]
        opened.sel(K=[1, 3]).to_netcdf("slice.nc", engine="h5netcdf")
    assert ol.load("slice.nc").K.values.tolist() == [3, 1]


@pytest.mark.parametrize(("name", "remedy"), [("out.CSV", r"table\(ds\)"), ("out.npz", r"\.nc")])
def test_a_name_of_another_format_gets_a_warning(name, remedy):
    with pytest.warns(ol.RunWarning, match=remedy):
        ol.save(theory(), name)
    xr.testing.assert_identical(ol.load(name), theory())


def test_a_file_that_cannot_be_replaced_leaves_the_new_one_beside_it(monkeypatch):
    def held_open(draft, target):
        raise PermissionError(13, "Access is denied")

    ol.save(theory(), "out.nc")
    monkeypatch.setattr(Path, "replace", held_open)
    with pytest.raises(PermissionError, match="is kept as") as caught:
        ol.save(theory(RBF), "out.nc")
    (kept,) = Path().glob("out-*.nc")
    assert kept.name in str(caught.value)
    xr.testing.assert_identical(ol.load(kept), theory(RBF))
    xr.testing.assert_identical(ol.load("out.nc"), theory())


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs signals for one thread")
@pytest.mark.parametrize("writes", [1, 5, 25])
def test_ctrl_c_stops_a_save_and_leaves_the_old_file(writes, monkeypatch):
    ol.save(theory(), "out.nc")
    write, calls = netcdf._PatientFile.write, itertools.count(1)

    def interrupting(file, data):
        if next(calls) == writes:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return write(file, data)

    monkeypatch.setattr(netcdf._PatientFile, "write", interrupting)
    with pytest.raises(KeyboardInterrupt):
        ol.save(theory(RBF), "out.nc")
    xr.testing.assert_identical(ol.load("out.nc"), theory())
    assert names_here() == ["out.nc"]


@pytest.mark.slow
def test_ctrl_c_as_a_saves_thread_starts_leaves_none_writing_to_a_closed_file(monkeypatch):
    ds, start, writes = theory(), threading.Thread.start, []

    def interrupted(thread):
        start(thread)
        time.sleep(0.2)  # as on a busy machine, where the new thread goes first
        raise KeyboardInterrupt

    monkeypatch.setattr(xr.Dataset, "to_netcdf", lambda *_, **__: writes.append(1))
    monkeypatch.setattr(threading.Thread, "start", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ol.save(ds, "out.nc")
    assert writes == names_here() == []


def test_netcdf4_reads_the_file():
    ds = theory()
    ol.save(ds, "out.nc")
    with netCDF4.Dataset("out.nc") as file:
        assert file.format_version == 4
        assert file["R"].dimensions == ("eta", "time", "student", "teacher")
        assert file["eta"].long_name == "learning rate η"
        np.testing.assert_array_equal(file["R"][:], ds.R)


@pytest.mark.skipif(not shutil.which("ncdump"), reason="ncdump is not installed")
def test_ncdump_reads_the_file():
    ol.save(theory(), "out.nc")
    dump = subprocess.check_output(["ncdump", "out.nc"], encoding="utf-8")
    assert "double R(eta, time, student, teacher)" in dump
    assert "eta = 0.5, 1 ;" in dump


def test_a_dataset_that_lost_its_attributes_is_saved_so_that_it_loads():
    ds = theory().drop_attrs()
    ol.save(ds, "out.nc")
    xr.testing.assert_equal(ol.load("out.nc"), ds)
    assert not ds.attrs


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda ds: ds.assign_attrs(note=None), r"ds.attrs\['note'\] = None"),
        (lambda ds: ds.assign(odd=("eta", [{}, 1])), "cannot store"),
        (lambda ds: ds.stack(run=["eta", "time"]), "cannot store"),
        (lambda ds: ds.eps_g, "to_dataset"),
    ],
)
def test_a_failed_save_leaves_the_old_file_whole(spoil, message):
    ol.save(theory(), "out.nc")
    with pytest.raises(InputError, match=message):
        ol.save(spoil(theory(RBF)), "out.nc")
    xr.testing.assert_identical(ol.load("out.nc"), theory())
    assert names_here() == ["out.nc"]


KILLED = """
import h5py, psutil
import onlinelearn as ol
ds = ol.load("out.nc")
h5py.Dataset.__setitem__ = lambda *_: psutil.Process().kill()
ol.save(ds * 2, "out.nc")
"""


@pytest.mark.slow
def test_a_killed_save_leaves_the_old_file_whole():
    ol.save(theory(), "out.nc")
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode != 0
    assert [name for name in names_here() if name.endswith(".part")]
    xr.testing.assert_identical(ol.load("out.nc"), theory())


NO_ROOM = """
import resource
import onlinelearn as ol
ds = ol.load("out.nc")
for room in (100, 3_000, 10_000, 20_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    try:
        ol.save(ds * 2, "out.nc")
    except OSError as error:
        print(error.filename)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_save_that_runs_out_of_room_is_an_error_and_not_a_crash():
    ol.save(theory(), "out.nc")
    assert subprocess.check_output([sys.executable, "-B", "-c", NO_ROOM]).count(b"out.nc") == 4
    xr.testing.assert_identical(ol.load("out.nc"), theory())
    assert names_here() == ["out.nc"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and permissions")
def test_overwriting_keeps_a_link_and_the_permissions(tmp_path):
    file, link = tmp_path / "file.nc", tmp_path / "link.nc"
    file.touch(mode=0o600)
    link.symlink_to(file)
    ol.save(theory(), link)
    assert link.is_symlink()
    assert file.stat().st_mode & 0o777 == 0o600
    assert ol.load(file).sizes["eta"] == 2


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("nowhere/out.nc", "nowhere' does not exist"),
        (".", "is a folder"),
        ("new/", "is a folder"),
        ("", "not a file name"),
        (3, "must be a file name"),
        ("x" * 300, "cannot be written"),
    ],
)
def test_a_bad_path_is_refused(path, message):
    with pytest.raises(InputError, match=message):
        ol.save(theory(), path)
    assert not names_here()


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "cannot be opened"),
        (lambda path: path.mkdir(), "is a folder"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.write_bytes(b"eta,eps_g\n"), "not a NetCDF file"),
        (lambda path: path.write_bytes(theory().to_netcdf(engine="h5netcdf")[:3000]), "cut short"),
        (lambda path: path.write_bytes(theory().to_netcdf(engine="scipy")[:-99]), "cut short"),
        (lambda path: xr.Dataset({"rain": 3}).to_netcdf(path), "not an onlinelearn result"),
        (lambda path: theory().assign_attrs(format_version=5).to_netcdf(path), "Upgrade"),
    ],
)
def test_a_file_that_is_not_a_result_is_refused(tmp_path, write, message):
    write(tmp_path / "file.nc")
    with pytest.raises(InputError, match=message):
        ol.load(tmp_path / "file.nc")


def names_here():
    return [file.name for file in Path().iterdir()]
