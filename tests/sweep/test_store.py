"""Resuming from a store, and telling one sweep's store from another's."""

import functools
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

from onlinelearn._errors import RunWarning, warn
from onlinelearn._sweep import store, sweep
from onlinelearn._sweep.fingerprint import fingerprint


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")


def defined(source):
    namespace = {"__name__": "__main__", "np": np, "xr": xr, "functools": functools}
    exec(source, namespace)
    return namespace["f"]


def logged(calls):
    def function(x):
        calls.append(x)
        flags = {"flag_values": np.array([0, 1], np.int8), "long_name": "η"}
        return xr.Dataset({"y": ("unit", np.arange(x), flags)}, {"kind": "rbf"}, {"seed": str(x)})

    return function


def test_an_interrupted_sweep_computes_only_the_rest(tmp_path):
    calls, flag = [], tmp_path / "interrupt"
    inner = logged(calls)

    def function(x):
        if x == 3 and flag.exists():
            raise KeyboardInterrupt
        return inner(x)

    flag.touch()
    with pytest.raises(KeyboardInterrupt):
        sweep(function, {"x": [1, 2, 3, 4]}, store=tmp_path / "new" / "store")
    flag.unlink()
    resumed = sweep(function, {"x": [1, 2, 3, 4]}, store=tmp_path / "new" / "store")
    assert calls == [1, 2, 3, 4]
    xr.testing.assert_identical(resumed, sweep(function, {"x": [1, 2, 3, 4]}))


def test_a_larger_grid_reuses_the_points_of_a_smaller(tmp_path):
    calls = []
    sweep(logged(calls), {"x": [2]}, store=tmp_path)
    sweep(logged(calls), {"x": np.arange(1, 4)}, store=tmp_path)
    assert calls == [2, 1, 3]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:200], lambda data: data.replace(b"seed", b"deed")],
)
def test_a_damaged_point_is_computed_again(tmp_path, damage):
    calls = []
    whole = sweep(logged(calls), {"x": [2]}, store=tmp_path)
    (file,) = tmp_path.glob("*/*")
    file.write_bytes(damage(file.read_bytes()))
    xr.testing.assert_identical(sweep(logged(calls), {"x": [2]}, store=tmp_path), whole)
    assert calls == [2, 2]


def test_failed_points_are_tried_again_and_warnings_are_repeated(tmp_path):
    calls = []

    def function(x):
        calls.append(x)
        warn("Careful.")
        return 1 / x

    for _ in range(2):
        with pytest.warns(RunWarning) as caught:
            sweep(function, {"x": [0, 1]}, store=tmp_path)
        assert "At x=1: Careful." in str(caught[1].message)
    assert calls == [0, 1, 0]


def test_another_version_does_not_use_the_store(tmp_path, monkeypatch):
    calls = []
    sweep(logged(calls), {"x": [1]}, store=tmp_path)
    monkeypatch.setattr(store, "__version__", "99.0")
    sweep(logged(calls), {"x": [1]}, store=tmp_path)
    assert calls == [1, 1]


@pytest.mark.parametrize(
    "template",
    [
        "def f(x): return x * {}",
        "def f(x, a={}): return x * a",
        "a = {}\ndef f(x): return x * a",
        "a = [{}]\ndef f(x): return sum(x * a[i] for i in range(1))",
        "a = np.full(2000, {})\ndef f(x): return x * a[1000]",
        "a = xr.Dataset(dict(b={}))\ndef f(x): return x * a.b.item()",
        "def g(n): return g(n - 1) if n else {}\ndef f(x): return x * g(2)",
        "@functools.cache\ndef g(): return {}\ndef f(x): return x * g()",
        "def make(a): return lambda x: x * a\nf = make({})",
        "f = functools.partial(lambda a, x: a * x, {})",
        "class F:\n def __init__(s, a): s.a = a\n def __call__(s, x): return s.a * x\nf = F({})",
        "class F:\n def m(s, x): return {} * x\nf = F().m",
    ],
)
def test_a_changed_function_does_not_use_the_store(tmp_path, template):
    for factor in (2, 3, 2):
        ds = sweep(defined(template.format(factor)), {"x": [5]}, store=tmp_path)
        assert ds.value.item() == 5 * factor
    assert len(list(tmp_path.iterdir())) == 2


def test_a_function_has_the_same_fingerprint_in_another_process():
    source = "names = {'a', 'b', 'c'}\ndef f(x): return x in names or x in {'d', 'e', 'f'}"
    script = f"{source}\nfrom {fingerprint.__module__} import fingerprint\nprint(fingerprint(f))"
    printed = subprocess.check_output([sys.executable, "-c", script], encoding="ascii")
    assert printed.strip() == fingerprint(defined("# A comment.\n" + source))


def test_helpers_that_share_helpers_are_each_read_once():
    levels = "".join(
        f"def a{i}(): return a{i + 1}() + b{i + 1}()\ndef b{i}(): return a{i + 1}() - b{i + 1}()\n"
        for i in range(500)
    )
    one, other = (defined(f"{levels}def a500(): return {n}\nf = a0") for n in (1, 2))
    assert fingerprint(one) != fingerprint(other)
