"""The default executors of a sweep: a pool of worker processes, or this process."""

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

from ..._base.digests import digest, stamp
from .modules import is_users_module, module_digest

_IDLE_SECONDS = 120
_POLL_SECONDS = 0.2
# Each worker has a core, and the sweep has the progress bar.
_WORKER_ENVIRONMENT = {
    "ONLINELEARN_THREADS": "1",
    "ONLINELEARN_PROGRESS": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}


class InThisProcess(Executor):
    """Runs each call at once. With one core, or one point, a worker would only add delay."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


def local_processes(workers: int) -> Any:
    """A pool of new interpreters, never forks. It stays a while, for the next sweep to reuse."""
    import loky  # Late, as importing it changes how multiprocessing can start processes.

    # loky replaces its workers when these arguments change, so none holds stale code or settings.
    return loky.get_reusable_executor(
        workers,
        context="loky",
        timeout=_IDLE_SECONDS,
        env=_WORKER_ENVIRONMENT,
        initializer=_start_worker,
        initargs=(os.getpid(), _pool_key()),
    )


def _start_worker(parent: int, _key: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer.
    threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()


def _exit_with_parent(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each watches for its end."""
    if sys.platform == "win32":  # There an orphan keeps its parent's number.
        multiprocessing.parent_process().join()
    else:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
    os._exit(1)


def _pool_key() -> str:
    """A hash that changes with the working folder, the environment and the code on the disk."""
    last_edit = 0
    for module in list(sys.modules.values()):
        with suppress(OSError, KeyError, TypeError):
            if is_users_module(module):
                last_edit = max(last_edit, Path(vars(module)["__file__"]).stat().st_mtime_ns)
    libraries = [stamp(Path(folder)) for folder in sys.path if folder.endswith("-packages")]
    folders = list(map(str, [Path.cwd(), *sys.path]))
    return digest(last_edit, module_digest("onlinelearn"), libraries, folders, dict(os.environ))
