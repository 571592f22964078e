"""Timing for the benchmarks: the best of a few warm calls, and a line of the report."""

import contextlib
import os
import time


def seconds(work, repeats=5):
    """The shortest of ``repeats`` calls, after one that compiles and fills the caches."""
    work()
    return min(once(work) for _ in range(repeats))


def once(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


@contextlib.contextmanager
def threads(count):
    before = os.environ.get("ONLINELEARN_THREADS", "")
    os.environ["ONLINELEARN_THREADS"] = str(count)
    try:
        yield
    finally:
        os.environ["ONLINELEARN_THREADS"] = before


def duration(value):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if value >= size or unit == "µs":
            return f"{value / size:.3g} {unit}"


def report(work, ours, other=None, name=""):
    """One line: our time, and what it is compared with."""
    line = f"{work:<58}{duration(ours):>10}"
    if other is not None:
        ratio = (
            f"{other / ours:.3g}× faster than"
            if other > ours
            else f"{ours / other:.3g}× the time of"
        )
        line += f"   {ratio} {name} ({duration(other)})"
    print(line, flush=True)
