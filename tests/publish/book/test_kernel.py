"""What a real kernel sends to its notebook: progress bars, and figures with their scripts."""

import re

import pytest

from tests.kernels import notebook_kernel

pytestmark = [pytest.mark.slow, pytest.mark.kernel]

START = """
import os, sys, time, types
from concurrent.futures import ThreadPoolExecutor as Threads
import onlinelearn as ol

os.environ["ONLINELEARN_PROGRESS"] = "1"
model = ol.SCM(ol.Teacher.isotropic(2), N=10)
student = model.random_student(2, seed=0)
ds = ol.solve(model, student, 0.5, until=10)

def slow_schedule(t, calls=[]):
    calls.append(t)
    time.sleep(3 * (len(calls) == 500))  # on any machine, longer than a bar waits
    return 1.0
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with notebook_kernel(tmp_path_factory.mktemp("kernel")) as run:
        run(START)
        yield run


def shown(messages, kind):
    return [m["content"]["data"].get(kind, "") for m in messages if "display_" in m["msg_type"]]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("simulate", "model, student, 0.5, until=1000, schedule=slow_schedule"),
        ("sweep", "lambda x: time.sleep(x) or x, {'x': [2.1, 0]}, executor=Threads(1)"),
    ],
)
def test_a_long_call_shows_a_bar_and_leaves_none(name, arguments, run):
    messages = run(f"result = ol.{name}({arguments})")
    lines = shown(messages, "text/plain")
    assert any(re.match(rf"{name}: .*\d\d:\d\d gone", line) for line in lines)
    assert lines[-1] == ""
    assert [m["msg_type"] for m in messages].count("display_data") == 1


def test_an_explorers_picture_follows_its_controls(run):
    """As in Colab or VS Code, where one output holds the picture and its setting."""
    (opening,) = filter(None, shown(run("e = ol.explore.committee(); e"), "image/png"))
    messages = run("import asyncio; e.controls['eta'].value = 1.5; await asyncio.sleep(0.5)")
    assert [m["msg_type"] for m in messages if "display" in m["msg_type"]] == [
        "update_display_data"
    ]
    assert shown(messages, "text/plain") == [
        "The explorer at learning rate η = 1.5, hidden units K = 3."
    ]
    assert shown(messages, "image/png") not in ([opening], [""])


def test_a_label_needs_mathjax_only_where_outputs_share_their_scripts(run):
    def page():
        return "".join(shown(run("display(ol.plot.error(ds))"), "text/html"))

    assert "MathML" in page()
    # HoloViews knows Colab by this module. Its first figure loads the scripts, as `setup` does.
    run("sys.modules['google.colab'] = types.ModuleType('colab'); ol.plot.setup()")
    in_colab = page()
    assert "MathML" not in in_colab
    assert r"\u03b5_g" in in_colab
