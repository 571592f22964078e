"""The one door to a model's mathematics, for the solver, the simulator and the analysis."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
import xarray as xr

from .. import _checks, _workers
from .._checks import Array
from .._compiled import specialise
from .._results import layout
from . import batches, state
from .base import Kernels, Model

_NUDGE = 1e-5  # of a central difference: it balances round-off against curvature

# Numba's thread pool serves one caller at a time, and does not survive a fork.
_pool, _pool_owner = threading.Lock(), os.getpid()


class Dynamics:
    """A model's equations for K students, on the flat states of `state.pack`.

    ``T`` and ``w_teacher`` stand in for the teacher's, unchecked. Since students enter the
    equations as teacher units of negative weight, that also serves to hold some students still
    and work out the update of the others alone.
    """

    def __init__(
        self,
        model: Model,
        K: int,
        *,
        first_order: bool = False,
        T: Array | None = None,
        w_teacher: Array | None = None,
    ) -> None:
        check_model(model)
        self.model, self.K, self.first_order = model, K, first_order
        self.T = model.teacher.T if T is None else T
        self.w_teacher = model.teacher.w if w_teacher is None else w_teacher
        self.size = state.size(K, len(self.T))
        self.clock = model._clock
        self.title = model._title
        self.smooth = model._is_smooth()
        self.input_variance = model._input_variance()
        self.rule = model._rule()
        self.kernels = model._kernels(threaded=False)

    def dimensions(self, purpose: str) -> int:
        """N, or an error if the model was made without it."""
        return self.model._dimensions(purpose)

    def examples_per_time(self, purpose: str) -> int:
        """How many examples one unit of time holds."""
        return 1 if self.clock.discrete else self.dimensions(purpose)

    def workspace(self, threads: int = 1) -> Any:
        """Fresh working arrays for the kernels. Each thread needs its own."""
        units = state.new_units(self.K, self.T, self.w_teacher)
        return self.model._workspace(units, self.first_order, threads)

    @contextmanager
    def at_full_speed(self, cores_are_idle: bool = True) -> Iterator[tuple[Kernels, Any]]:
        """Kernels and a workspace, threaded if that pays. The numbers are the same either way."""
        threads = _workers.thread_count() if cores_are_idle and not self.first_order else 1
        pays = threads > 1 and self.model._gains_from_threads(self.K, self.K + len(self.T))
        if not (pays and os.getpid() == _pool_owner and _pool.acquire(blocking=False)):
            yield self.kernels, self.workspace()
            return
        try:
            threads = min(threads, numba.get_num_threads())  # this also starts the pool
            yield self.model._kernels(threaded=True), self.workspace(threads)
        finally:
            _pool.release()

    def mean_update(self, states: Array, eta: float) -> Array:
        """The mean change of each state per unit of time."""
        rows = self._rows(states)
        out = np.empty_like(rows)
        with self.at_full_speed() as (kernels, work):
            apply = specialise(batches.mean_updates, mean_update=kernels.mean_update)
            apply(rows, float(eta), work, out)
        return out.reshape(np.shape(states))

    def error(self, states: Array) -> Array:
        """ε_g at each state."""
        rows = self._rows(states)
        out = np.empty(len(rows))
        apply = specialise(batches.errors, pair_averages=self.kernels.pair_averages)
        apply(rows, self.workspace(), out)
        return out.reshape(np.shape(states)[:-1])

    def jacobian(self, at: Array, eta: float) -> Array:
        """∂(mean update)/∂(state), by central differences."""
        steps = _NUDGE * (1 + np.abs(at))
        ahead, behind = self.mean_update(at + np.stack([np.diag(steps), -np.diag(steps)]), eta)
        return (ahead - behind).T / (2 * steps)

    def coordinates(self) -> dict[str, xr.Variable]:
        """The coordinates of a result from which `model_of` makes the model again."""
        teacher = self.model.teacher
        values = {"T": teacher.T.copy(), "w_teacher": teacher.w.copy(), "model": self.model._kind}
        return {
            name: layout.variable(name, value)
            for name, value in (values | self.model._settings()).items()
        }

    def _rows(self, states: Array) -> Array:
        return np.require(states, float, ["C", "W"]).reshape(-1, self.size)


def check_model(model: object) -> None:
    """Refuse anything but a model."""
    _checks.instance("model", model, Model, "Make one with SCM(teacher) or RBF(teacher, N=8).")
