"""What the engine asks of Numba: a cache that is never stale, and one private switch."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import onlinelearn as ol
from onlinelearn._base.compiled import decorators


@pytest.mark.slow
def test_numba_still_lets_reference_counting_be_switched_off():
    """Without its counts Numba cannot allocate, and that is how the switch shows."""

    def compiles(jit):
        try:
            return jit(lambda: np.empty(2).size)() == 2
        except Exception:  # Numba words its refusal in several ways.
            return False

    def as_a_formula(options):
        def jit(function):
            decorators.formula(function, **options)
            return numba.njit(lambda: function())

        return jit

    found = [
        compiles(numba.njit(**decorators._OPTIONS | {"_nrt": True})),
        compiles(as_a_formula({"_nrt": True})),
        compiles(numba.njit(**decorators._OPTIONS)),
        compiles(as_a_formula({})),
    ]
    assert found == [True, True, False, False], (
        "Numba no longer honours its private option _nrt. Remove it from _compiled/decorators.py "
        "and wherever it is set to True, and measure what that costs with the benchmarks."
    )


# Each kernel takes one thing from a file other than its own, and Numba watches only its own.
PROBE = """
from .._base.compiled import Kernel, functions
from .._run.theory import dop853
from .closed_forms.committee import linear

constant = Kernel(lambda: functions.SMALL, "constant")
callee = Kernel(lambda: linear.pair(1.0, 1.0, 0.5), "callee")
table = Kernel(lambda: dop853._C[13], "table")
"""
EDITS = [
    ("_base/compiled/functions.py", "SMALL = 1 / 2", "SMALL = 1 / 4", [0.25, 0.5, 0.1]),
    ("_model/closed_forms/committee/linear.py", "return C12", "return 3 * C12", [0.25, 1.5, 0.1]),
    ("_run/theory/dop853.toml", "1.0, 0.1, 0.2,", "1.0, 0.3, 0.2,", [0.25, 1.5, 0.3]),
]


@pytest.mark.slow
def test_the_cache_notices_a_changed_constant_callee_and_table(tmp_path):
    package = tmp_path / "onlinelearn"
    shutil.copytree(Path(ol.__file__).parent, package, ignore=shutil.ignore_patterns("*.nb[ic]"))
    (package / "_model" / "probe.py").write_text(PROBE, encoding="utf-8")

    def values():
        code = "from onlinelearn._model.probe import *; print(constant(), callee(), table())"
        cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", code]
        printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | cache)
        return [float(word) for word in printed.split()]

    assert values() == [0.5, 0.5, 0.1]
    assert len(list(tmp_path.rglob("probe.*.nbc"))) == 3
    # One edit at a time, as any one that is noticed would hide the others.
    for name, old, new, expected in EDITS:
        file = package / name
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))
        assert values() == expected, name


@pytest.mark.parametrize("unwritable", [["__pycache__"], ["__pycache__", "mine"]])
def test_numba_never_probes_a_folder_that_cannot_be_written(unwritable, tmp_path, monkeypatch):
    """On Windows, `tempfile` would try two billion names there."""
    (tmp_path / "module.py").write_text("def one(): return 1", encoding="utf-8")
    (tmp_path / "__pycache__").mkdir()
    refused, open_file = [], os.open

    def refusing(path, *arguments, **options):
        if set(unwritable) & set(Path(path).parts):
            refused.append(Path(path).suffix)
            raise PermissionError
        return open_file(path, *arguments, **options)

    monkeypatch.setattr(os, "open", refusing)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(decorators, "user_cache_path", lambda *_, **__: tmp_path / "mine")
    assert decorators.Kernel(runpy.run_path(str(tmp_path / "module.py"))["one"])() == 1
    assert refused == [".part"] * len(unwritable)  # our own probes, once each
    assert len(list(tmp_path.glob("mine/*/*.nbc"))) == ("mine" not in unwritable)
    assert numba.config.CACHE_DIR == ""
