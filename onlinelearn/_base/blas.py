"""Keeping LAPACK to one thread. More would change its round-off, and are slow on busy cores."""

import functools
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, and only a loaded one is found)
from threadpoolctl import ThreadpoolController

_libraries = functools.cache(ThreadpoolController)


class _SharedLimit:
    """The limit is the whole process's, so the first call sets it and the last one lifts it.

    Hold it around the workers and not in them: threadpoolctl heeds one thread at a time.
    """

    def __init__(self) -> None:
        self._lock, self._holders, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


one_thread = _SharedLimit().held
