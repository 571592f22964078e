"""Where a sweep runs when it is given no executor."""

import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from .fingerprint import is_users_module

_IDLE_SECONDS = 120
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
        initializer=_leave_interrupts_to_the_caller,
        initargs=(_surroundings(),),
    )


def _leave_interrupts_to_the_caller(_: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _surroundings() -> int:
    """A number that changes with the folder, the environment and the user's own modules."""
    edited = 0
    for module in list(sys.modules.values()):
        with suppress(OSError, KeyError, TypeError):
            if is_users_module(module):
                edited = max(edited, Path(vars(module)["__file__"]).stat().st_mtime_ns)
    return hash((edited, Path.cwd(), *sys.path, *os.environ.items()))
