"""The one door to a model's mathematics, for the solver, the simulator and the analysis."""

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
import xarray as xr

from ..._base import limits, workers
from ..._base.checks import Array
from ..._base.compiled import Kernel
from ..._base.differences import CENTRAL, Stencil, differences
from ..._base.errors import InputError
from ..model import Model, check_model
from ..overlaps.networks import Student
from ..start import Start, start_of
from ..state import state_layout
from ..stored import coordinates_of
from ..units import new_units
from .sizes import Scales, scales_of, sizes_at

_WORTH_THREADS = 4e-5  # seconds for one mean update
_SLICE_SECONDS = 0.01  # of compiled code, which does not hear Ctrl-C

# Numba's thread pool serves one caller at a time, and does not survive a fork.
_pool, _pool_owner = threading.Lock(), os.getpid()


class Dynamics:
    """A model's equations for K students, on flat states in the order of ``layout``.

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
        self.bands, self.stride = model._bands(), model._stride()
        self.spherical = model._is_spherical()
        self.T = (self.bands or model.teacher).T if T is None else T
        self.T_in_state = self.bands.T_bands if self.bands else self.T
        self.w_teacher = model.teacher.w if w_teacher is None else w_teacher
        self.layout = state_layout(model._blocks, K, len(self.T), self._band_count())
        self.size = self.layout.size
        self.clock, self.title, self.units = model._clock, model._title, model._unit_kind()
        self.input_variance, self.rule = model._input_variance(), model._rule()
        self.kernels, self.step = model._kernels(threaded=False), model._step()
        self.seconds = 0.0 if first_order else model._seconds(K, K + len(self.T))
        # Roughly the seconds of a whole mean update, and rather too many than too few.
        self.cost = self.seconds + 1e-7 * self.size + 1e-10 * (K * (K + len(self.T))) ** 2
        self._of_thread = threading.local()

    def _band_count(self) -> int:
        count = len(self.bands.variances) if self.bands else 0
        limits.memory("The bands", 40 * count * (self.K + len(self.T)) ** 2, "K, M or the bands")
        return count

    def of_fields(self) -> "Dynamics":
        """The equations whose state is what a result holds: the covariances of the fields."""
        return Dynamics(self.model._of_fields(), self.K, T=self.T) if self.bands else self

    def observe(self, states: Array) -> dict[str, Array]:
        """The blocks of a result. With bands, Q and R are their sums, and they are kept too."""
        blocks = self.layout.unpack(states)
        if self.bands:
            for name in "QR":
                blocks[f"{name}_band"], blocks[name] = blocks[name], self.bands.summed(blocks[name])
        return blocks

    def start(self, student: Student) -> Start:
        """The student, checked."""
        start = start_of(student, self.model.teacher, self.bands)
        if self.spherical and start.square_lengths().min() <= 0:
            raise InputError(
                f"Student unit {start.square_lengths().argmin()} has a zero vector, which "
                "spherical=True would keep at zero. Give it a length."
            )
        return start

    def why_inaccurate(self, Q: Array | float, *, theory: bool = True) -> str | None:
        """Why the theory, or else ε_g alone, has no accurate averages for these overlaps, if so."""
        order = (1 if self.first_order else 2) if theory else 0
        return self.model._why_inaccurate(float(np.max(Q)), float(self.T.max()), order)

    def is_at_limit(self, state: Array) -> bool:
        """Whether a student's vector is about to outgrow the theory's averages."""
        if not self.why_inaccurate(np.inf):
            return False
        return bool(self.why_inaccurate(1.003 * self.observe(state)["Q"]))

    def check_accuracy(self, Q: Array | float = 0.0, *, theory: bool = True) -> None:
        """Refuse a teacher, or students with the overlaps Q, that have no accurate averages."""
        if reason := self.why_inaccurate(Q, theory=theory):
            raise InputError(f"{reason}.")

    def check_differentiable(self, purpose: str) -> None:
        """Refuse a kink among bands, where a derivative has no room to be taken in."""
        if self.bands and not self.units.smooth:
            raise InputError(
                f"{purpose} needs the Jacobian, and with a kinked activation that exists only "
                "inside the possible overlaps, whose edge a narrow band of inputs never leaves. "
                "Use a smooth activation, or solve."
            )

    def dimensions(self, purpose: str) -> int:
        """N, or an error if the model was made without it."""
        return self.model._dimensions(purpose)

    def examples_per_time(self, purpose: str) -> int:
        """How many examples one unit of time holds."""
        return 1 if self.clock.discrete else self.dimensions(purpose)

    def moving(self) -> Array:
        """The places of the state that learning can change."""
        trained = self.layout.places if self.model.eta_w_ratio else ("Q", "R")
        return np.flatnonzero(self.layout.pack(**dict.fromkeys(trained, 1)))

    @functools.cached_property
    def scales(self) -> Scales:
        return scales_of(self.layout, self.units, self.T, self.w_teacher, self.bands)

    def sizes(self, states: Array) -> Array:
        """For each entry of each state, a change that would be large."""
        return sizes_at(self.scales, states)

    def workspace(self, threads: int = 1) -> Any:
        """This thread's working arrays for the kernels."""
        made: dict[int, Any] = self._of_thread.__dict__.setdefault("workspaces", {})
        if threads not in made:
            units = new_units(self.layout.of_students(), self.T, self.w_teacher)
            made[threads] = self.model._workspace(units, self.first_order, threads)
        return made[threads]

    @contextmanager
    def at_full_speed(self) -> Iterator[tuple[Kernel, Any]]:
        """The mean update and a workspace, threaded if that pays. The numbers are the same."""
        pays = self.K > 5 and self.seconds > _WORTH_THREADS and workers.is_alone()
        threads = workers.thread_count() if pays and os.getpid() == _pool_owner else 1
        if threads == 1 or not _pool.acquire(blocking=False):
            yield self.kernels.mean_updates, self.workspace()
            return
        try:
            threads = min(threads, numba.get_num_threads())  # this also starts the pool
            yield self.model._kernels(threaded=True).mean_updates, self.workspace(threads)
        finally:
            _pool.release()

    def mean_update(self, states: Array, eta: float | Array, *, report: bool = False) -> Array:
        """The mean change of each state per unit of time, at one rate or at one for each."""
        rows, rates = self._rows(states), np.empty(states.shape[:-1])
        out, rates[...] = np.empty_like(rows), eta
        with self.at_full_speed() as (mean_updates, work):
            for some in _slices(len(rows), self.cost, report):
                mean_updates(rows[some], rates.ravel()[some], work, out[some])
        return out.reshape(states.shape)

    def error(self, states: Array, *, report: bool = False) -> Array:
        """ε_g at each state."""
        return np.maximum(self.signed_error(states, report=report), 0.0)  # round-off may be below

    def silent_error(self) -> float:
        """ε_g of a student whose output is zero."""
        return float(self.error(np.zeros(self.size)))

    def signed_error(self, states: Array, *, report: bool = False) -> Array:
        """The formula for ε_g, for derivatives. It is negative at some impossible overlaps."""
        rows = self._rows(states)
        out = np.empty(len(rows))
        for some in _slices(len(rows), self.cost, report):
            self.kernels.errors(rows[some], self.workspace(), out[some])
        return out.reshape(states.shape[:-1])

    def jacobian(
        self, at: Array, eta: float | Array, stencil: Stencil = CENTRAL, *, report: bool = False
    ) -> Array:
        """∂(mean update)/∂(state) at each state."""
        # These nudges balance round-off against curvature.
        steps = (1e-5 if stencil is CENTRAL else 1e-7) * self.sizes(at)[..., None, :]
        update = functools.partial(self.mean_update, eta=np.asarray(eta)[..., None])
        with np.errstate(invalid="ignore", over="ignore"):  # A solver may try any state.
            changes = steps * np.eye(self.size)  # Each nudge gives way to the change that it makes.
            for some in _slices(self.size, self.cost, report):
                changes[..., some, :] = differences(update, at, changes[..., some, :], stencil)
            return changes.mT / steps

    def coordinates(self) -> dict[str, xr.Variable]:
        """The coordinates of a result from which `model_of` makes the model again."""
        return coordinates_of(self.model)

    def _rows(self, states: Array) -> Array:
        return np.array(states, float, order="C").reshape(-1, self.size)


def _slices(count: int, seconds: float, report: bool) -> Iterator[slice]:
    """Items of about ``seconds`` each, a few at a time. With ``report`` they are the whole job."""
    step = 1 + int(_SLICE_SECONDS / seconds)
    for first in range(0, count, step):
        yield slice(first, first + step)
        workers.checkpoint(min(1, (first + step) / count) if report else None)
