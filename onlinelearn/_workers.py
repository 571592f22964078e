"""Running jobs on threads, with a progress bar and a prompt answer to Ctrl-C."""

import os
import threading
import time
from collections.abc import Callable, Iterator

import numba
from tqdm.auto import tqdm

from ._errors import InputError

_QUIET_SECONDS = 2.0  # shorter work shows no bar
_SLICE_SECONDS = 0.05


def thread_count() -> int:
    """The threads to use: ONLINELEARN_THREADS, or else one for each core."""
    setting = os.environ.get("ONLINELEARN_THREADS", "").strip()
    if not setting:
        return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(
            f"ONLINELEARN_THREADS = {setting!r} will not do. Set it to a whole number, 1 or more."
        )
    return int(setting)


class Pace:
    """How many steps to ask of compiled code at once, so that it comes back promptly."""

    def __init__(self) -> None:
        self.steps = 4

    def record(self, steps: int, began: float) -> None:
        """Learn from ``steps`` that began at the `time.perf_counter` reading ``began``."""
        seconds = max(time.perf_counter() - began, 1e-6)
        if steps >= self.steps or seconds > _SLICE_SECONDS:
            self.steps = max(1, int(steps * _SLICE_SECONDS / seconds))


def run_jobs(job: Callable[[int], Iterator[float]], count: int, description: str) -> None:
    """Run ``job(0)`` to ``job(count - 1)``. A job often yields the fraction of it that is done.

    The calling thread only waits, so it can be interrupted even in the middle of a long step.
    """
    waiting = iter(range(count))
    lock, stop = threading.Lock(), threading.Event()
    done = [0.0] * min(count, thread_count())
    failures: list[BaseException] = []

    def work(worker: int) -> None:
        try:
            while not stop.is_set():
                with lock:
                    index = next(waiting, None)
                if index is None:
                    return
                finished = done[worker]
                for fraction in job(index):
                    if stop.is_set():
                        return
                    done[worker] = finished + fraction
                done[worker] = finished + 1
        except BaseException as failure:
            failures.append(failure)
            stop.set()

    threads = [threading.Thread(target=work, args=(i,), daemon=True) for i in range(len(done))]
    try:
        for thread in threads:
            thread.start()
        _wait(threads, lambda: sum(done) / count, description)
    finally:
        stop.set()
    if failures:
        raise failures[0]


def _wait(threads: list[threading.Thread], progress: Callable[[], float], description: str) -> None:
    began, bar = time.monotonic(), None
    wanted = os.environ.get("ONLINELEARN_PROGRESS") != "0"
    try:
        for thread in threads:
            while thread.is_alive():
                thread.join(0.1)
                if bar is not None:
                    bar.update(progress() - bar.n)
                elif wanted and progress() > 0 and time.monotonic() - began > _QUIET_SECONDS:
                    layout = "{l_bar}{bar}| {remaining} left"
                    bar = tqdm(
                        desc=description,
                        total=1.0,
                        initial=progress(),
                        leave=False,
                        bar_format=layout,
                    )
    finally:
        if bar is not None:
            bar.close()
