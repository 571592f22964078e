"""Resuming from a store."""

import numpy as np
import pytest
import xarray as xr

from onlinelearn._base.errors import RunWarning, warn
from onlinelearn._experiments.sweeps import store, sweep


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")


@pytest.fixture
def calls(capsys):
    """Gives the points that the functions below have printed since it was last asked."""
    return lambda: list(map(int, capsys.readouterr().out.split()))


def logged(x):
    print(x)
    flags = {"flag_values": np.array([0, 1], np.int8), "long_name": "η"}
    return xr.Dataset({"y": ("unit", np.arange(x), flags)}, {"kind": "rbf"}, {"seed": str(x)})


def test_an_interrupted_sweep_computes_only_the_rest(tmp_path, calls):
    flag = tmp_path / "interrupt"

    def function(x):
        if x == 3 and flag.exists():
            raise KeyboardInterrupt
        return logged(x)

    flag.touch()
    with pytest.raises(KeyboardInterrupt):
        sweep(function, {"x": [1, 2, 3, 4]}, store=tmp_path / "new" / "store")
    flag.unlink()
    resumed = sweep(function, {"x": [1, 2, 3, 4]}, store=tmp_path / "new" / "store")
    assert calls() == [1, 2, 3, 4]
    xr.testing.assert_identical(resumed, sweep(function, {"x": [1, 2, 3, 4]}))


def test_a_larger_grid_reuses_the_points_of_a_smaller(tmp_path, calls):
    sweep(logged, {"x": [2]}, store=tmp_path)
    sweep(logged, {"x": np.arange(1, 4)}, store=tmp_path)
    assert calls() == [2, 1, 3]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:200], lambda data: data.replace(b"seed", b"deed")],
)
def test_a_damaged_point_is_computed_again(tmp_path, damage, calls):
    whole = sweep(logged, {"x": [2]}, store=tmp_path)
    (file,) = tmp_path.glob("*/*")
    file.write_bytes(damage(file.read_bytes()))
    xr.testing.assert_identical(sweep(logged, {"x": [2]}, store=tmp_path), whole)
    assert calls() == [2, 2]


def test_failed_points_are_tried_again_and_warnings_are_repeated(tmp_path, calls):
    def function(x):
        print(x)
        warn("Careful.")
        return 1 / x

    for _ in range(2):
        with pytest.warns(RunWarning) as caught:
            sweep(function, {"x": [0, 1]}, store=tmp_path)
        assert "At x=1: Careful." in str(caught[1].message)
    assert calls() == [0, 1, 0]


def test_another_version_does_not_use_the_store(tmp_path, monkeypatch, calls):
    sweep(logged, {"x": [1]}, store=tmp_path)
    monkeypatch.setattr(store, "__version__", "99.0")
    sweep(logged, {"x": [1]}, store=tmp_path)
    assert calls() == [1, 1]
