"""The engine is imported when it is first wanted, and the package's names work as any module's."""

import pickle
import re
import rlcompleter
import subprocess
import sys

import pytest

import onlinelearn as ol
from onlinelearn._cli import main

HEAVY = {"numba", "numpy", "pandas", "scipy", "xarray"}


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    done = subprocess.run(command, capture_output=True, check=True, text=True)
    return set(re.findall(r"\| +([\w.]+)$", done.stderr, re.MULTILINE))


@pytest.mark.parametrize(
    "line", ["--help", "--version", "list", *(f"{name} --help" for name in main.commands)]
)
def test_help_and_list_do_not_import_the_engine(line):
    modules = imported("-m", "onlinelearn", *line.split())
    assert "onlinelearn._cli.commands" in modules
    assert not modules & HEAVY


@pytest.mark.slow
def test_the_first_name_brings_the_whole_engine_and_the_digest_of_its_source():
    modules = imported("-c", "from onlinelearn import Teacher")
    assert modules >= {*HEAVY, "onlinelearn._experiments.sweeps.modules"}


@pytest.mark.slow
def test_every_name_is_listed_loads_and_pickles():
    names = {}
    exec("from onlinelearn import *", names)
    assert sorted(names.keys() - {"__builtins__"}) == dir(ol)
    for name in (name for name in ol.__all__ if callable(names[name])):
        assert pickle.loads(pickle.dumps(names[name])) is getattr(ol, name)
    assert rlcompleter.Completer({"ol": ol}).complete("ol.time_", 0) == "ol.time_to("
    with pytest.raises(AttributeError, match="'onlinelearn' has no attribute 'solv'"):
        _ = ol.solv
