"""Feeding points to an executor in batches, and collecting what comes back."""

import queue
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import suppress
from typing import Any

from ..._base.errors import InputError
from ..._base.workers import thread_count
from .executors import InThisProcess, local_processes
from .grid import Grid
from .point_result import PointResult
from .task import Failure, Serialised, run_batch

# A batch is long enough to hide the cost of sending it, and short enough that little is lost.
_BATCH_SECONDS = 0.05
_LARGEST_BATCH = 16
_MAX_PENDING = 512  # batches under way at an executor of unknown size

Outcomes = Generator[tuple[int, PointResult | Failure], None, None]


class Dispatcher:
    """Computes ``points``. If a batch is lost with its worker, its points are tried one by one."""

    def __init__(
        self,
        function: Callable[..., Any],
        grid: Grid,
        points: Sequence[int],
        executor: Executor | None,
    ) -> None:
        self._function, self._grid = Serialised(function), grid
        self._waiting = deque(points)
        self._retries: deque[int] = deque()
        self._running: dict[Future[Any], list[int]] = {}
        self._done: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        self._batch_size = 1
        self._is_retrying = False  # whether the last batch was a retry of one point
        self._workers = 0  # in the default pool; 0 with any other executor
        if executor is not None:
            self._executor, self._max_pending = executor, _MAX_PENDING
        elif (workers := min(thread_count(), len(points))) <= 1:
            self._executor, self._max_pending = InThisProcess(), 1
        else:
            self._check_picklable()
            self._workers = workers
            self._executor, self._max_pending = local_processes(workers), 2 * workers

    def outcomes(self) -> Outcomes:
        """Each point with its result or failure, as it finishes. Closing this cancels the rest."""
        try:
            while self._waiting or self._retries or self._running:
                if self._done.empty() and (batch := self._next_batch()):
                    self._submit(batch)
                    continue
                try:  # An endless wait could not be interrupted on Windows.
                    future = self._done.get(timeout=0.2)
                except queue.Empty:
                    continue
                if future in self._running:
                    yield from self._collect(future)
        finally:
            if self._workers and self._running:
                self._executor.shutdown(wait=True, kill_workers=True)  # type: ignore[call-arg]
            for future in self._running:
                future.cancel()

    def _next_batch(self) -> list[int]:
        # A crash takes a whole pool with it, so only a point that ran alone can be blamed.
        if self._workers and self._running and (self._retries or self._is_retrying):
            return []
        if len(self._running) >= self._max_pending:
            return []
        self._is_retrying = bool(self._retries)
        if self._retries:
            return [self._retries.popleft()]
        size = 1 if self._max_pending == 1 else self._batch_size
        size = min(size, -(-len(self._waiting) // self._max_pending))
        return [self._waiting.popleft() for _ in range(size)]

    def _submit(self, batch: list[int]) -> None:
        arguments = Serialised([self._grid.arguments(point) for point in batch])
        try:
            future = self._executor.submit(run_batch, self._function, arguments)
        except BrokenExecutor as error:
            future = Future()
            future.set_exception(error)
        self._running[future] = batch
        future.add_done_callback(self._done.put)

    def _collect(self, future: Future[Any]) -> Outcomes:
        batch = self._running.pop(future)
        try:
            outcomes, seconds = future.result()
        except (Exception, CancelledError) as error:
            crashed = bool(self._workers) and isinstance(error, BrokenExecutor)
            if len(batch) > 1 or (crashed and not self._is_retrying):
                self._retries.extend(batch)
            else:
                yield batch[0], Failure.of(error)
            if crashed:
                self._replace_pool()
            return
        with suppress(ZeroDivisionError):
            fitting = int(_BATCH_SECONDS * len(batch) / seconds)
            self._batch_size = max(1, min(fitting, _LARGEST_BATCH))
        yield from zip(batch, outcomes, strict=True)

    def _replace_pool(self) -> None:
        for future in list(self._running):
            if not future.done() or future.exception():
                self._retries.extend(self._running.pop(future))
        self._executor = local_processes(self._workers)

    def _check_picklable(self) -> None:
        try:
            self._function.pickled()
        except Exception as error:
            raise InputError(
                f"function cannot be sent to other processes ({error}). Make that object inside "
                "the function, or give executor=concurrent.futures.ThreadPoolExecutor()."
            ) from error
