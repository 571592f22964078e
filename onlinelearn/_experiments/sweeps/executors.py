"""Where a sweep runs when it is given no executor."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from .fingerprint import is_users_module, source_digest

_IDLE_SECONDS = 120
_WATCH_SECONDS = 0.2
# Each worker has a core, and the sweep has the progress bar.
_WORKER_ENVIRONMENT = {
    "ONLINELEARN_THREADS": "1",
    "ONLINELEARN_PROGRESS": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}


class InThisProcess(Executor):
    """With one core, or one point, a worker would only add its starting time."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


def local_processes(workers: int) -> Any:
    """Fresh interpreters, never forks. They stay a while, so the next sweep starts at once."""
    import loky  # Late, as importing it changes how multiprocessing can start processes.

    # loky replaces its workers when these arguments change, so none holds stale code or settings.
    return loky.get_reusable_executor(
        workers,
        context="loky",
        timeout=_IDLE_SECONDS,
        env=_WORKER_ENVIRONMENT,
        initializer=_start_worker,
        initargs=(os.getpid(), _surroundings()),
    )


def _start_worker(caller: int, _: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the caller to answer.
    threading.Thread(target=_end_with, args=(caller,), daemon=True).start()


def _end_with(caller: int) -> None:
    """A caller that is killed cannot stop its workers, so each watches for its end."""
    if sys.platform == "win32":  # There an orphan keeps its parent's number.
        multiprocessing.parent_process().join()
    else:
        while os.getppid() == caller:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)


def _surroundings() -> int:
    """A number that changes with the folder, the environment and the code on the disk."""
    edited = 0
    for module in list(sys.modules.values()):
        with suppress(OSError, KeyError, TypeError):
            if is_users_module(module):
                edited = max(edited, Path(vars(module)["__file__"]).stat().st_mtime_ns)
    libraries = [Path(folder) for folder in sys.path if folder.endswith("-packages")]
    installed = [folder.stat().st_mtime_ns for folder in libraries if folder.exists()]
    ours = source_digest("onlinelearn")
    return hash((edited, ours, *installed, Path.cwd(), *sys.path, *os.environ.items()))
