"""`Dynamics`: a model's equations, as the solver, the simulator and the analyses use them."""

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numba
import numpy as np
import xarray as xr

from ..._base import geometry, limits, workers
from ..._base.checks import Array
from ..._base.compiled import Kernel
from ..._base.differences import CENTRAL, Stencil, differences
from ..._base.errors import InputError
from ..averages.mean_step import new_mean_step
from ..closed_forms import averages_for
from ..model import Model, check_model, with_parts
from ..overlaps.state import state_layout
from ..overlaps.student import Student
from ..rules.transforms import rescaling
from ..stored import coordinates_of
from ..tasks.distributions import InputDistribution
from ..tasks.nodes import Nodes
from ..tasks.start import Start
from .sizes import Scales, scales_of, sizes_at

_WORTH_THREADS = 2e-5  # seconds for one mean update
_SLICE_SECONDS = 0.01  # of compiled code, which does not hear Ctrl-C

# Numba's thread pool serves one caller at a time, and does not survive a fork.
_pool, _pool_owner = threading.Lock(), os.getpid()


class Dynamics:
    """A model's equations for K students, on flat states in the order of ``layout``.

    Code above the models learns what it needs from ``inputs``, ``units``, ``clock`` and ``rule``.
    """

    def __init__(self, model: Model, K: int, *, first_order: bool = False) -> None:
        check_model(model)
        self.model, self.K, self.first_order, self.parts = model, K, first_order, model._parts
        network, inputs = self.parts.network, self.parts.task.inputs
        self.inputs, self.rule, self.stride = inputs, self.parts.rule, self.parts.stride
        self.clock, self.title, self.units = network.clock, network.title, network.units
        self.T, self.T_in_state, self.w_teacher = inputs.T, inputs.T_in_state, inputs.teacher.w
        n, bands = K + len(self.T), 0 if inputs.is_isotropic else len(inputs.variances)
        limits.memory("The bands", 10 * bands * n**2, "K, M or the bands")
        self.layout = state_layout(network.blocks, K, len(self.T), bands)
        self.size = self.layout.size

        self._of_error, self._of_step = averages_for(self.parts, self.layout)
        self.errors, self.mean_updates = self._of_error.errors(), self._of_step.mean_updates(False)
        # Whether the mean update has derivatives even where two units' vectors are parallel.
        self.smooth = self.units.smooth and self._of_step.reach_impossible_states
        self.seconds = 0.0 if first_order else self._of_step.seconds()  # of the η² term
        # Roughly the seconds of a whole mean update, and rather too many than too few.
        self.cost = self.seconds + 1e-7 * self.size + 1e-10 * (K * n) ** 2
        self._of_thread = threading.local()

    @classmethod
    def with_teacher(
        cls, model: Model, K: int, T: Array, w: Array, *, first_order: bool = False
    ) -> "Dynamics":
        """The equations for another teacher, unchecked, among isotropic inputs."""
        task = model._parts.task.with_teacher(T, w)
        return cls(with_parts(model, task=task), K, first_order=first_order)

    def among(self, inputs: InputDistribution) -> "Dynamics":
        """The equations for other bands, which stand in for the model's own."""
        task = replace(self.parts.task, inputs=inputs)
        return Dynamics(with_parts(self.model, task=task), self.K, first_order=self.first_order)

    def at_nodes(self, state: Array, rtol: float) -> tuple["Dynamics", Array]:
        """The equations and the state with which to follow a wide spectrum from here."""
        if self.inputs.is_isotropic or self.stride:  # Whole steps can be rough in λ.
            return self, state
        blocks = self.layout.unpack(state)
        followed = self.among(nodes := Nodes(self.inputs, blocks["Q"], blocks["R"], rtol))
        return followed, followed.layout.pack(**blocks | nodes.start_blocks)

    def of_fields(self) -> "Dynamics":
        """The equations whose state is what a result holds: the covariances of the fields."""
        if self.inputs.is_isotropic:
            return self
        return self.with_teacher(self.model, self.K, self.T, self.w_teacher)

    def observe(self, states: Array) -> dict[str, Array]:
        """The blocks of a result. With bands, Q and R are their sums, and they are kept too."""
        return self.inputs.observe(self.layout.unpack(states))

    def start(self, student: Student) -> Start:
        """The student, checked."""
        start = self.inputs.start(student)
        self.parts.check_start(start)
        return start

    def conserving(self, state: Array, start: Array) -> Array:
        """The state, with whatever the rule conserves as it was at the start."""
        if not self.rule.keeps_lengths:
            return state
        own = self.layout.places["Q"].reshape(-1, self.K, self.K).diagonal(axis1=1, axis2=2)
        before, blocks = start[own].sum(axis=0), self.layout.unpack(state)
        back = 1 + rescaling(1.0, before, state[own].sum(axis=0) - before)
        scaled = {"Q": blocks["Q"] * np.outer(back, back), "R": blocks["R"] * back[:, None]}
        return self.layout.pack(**blocks | scaled)

    def why_inaccurate(self, Q: Array | float, *, theory: bool = True) -> str | None:
        """Why the theory, or else ε_g alone, has no accurate averages for these overlaps, if so."""
        order = (1 if self.first_order else 2) if theory else 0
        averages = self._of_step if theory else self._of_error
        return averages.why_inaccurate(float(np.max(Q)), float(self.T.max()), order)

    def is_at_limit(self, state: Array) -> bool:
        """Whether a student is about to outgrow the theory's averages."""
        if self._of_step.is_doubtful(state, self.workspace()):
            return True
        if not self.why_inaccurate(np.inf):
            return False
        return bool(self.why_inaccurate(1.003 * self.observe(state)["Q"]))

    @property
    def precision(self) -> float:
        """The least relative tolerance of any use: zero, unless the mean update is a quadrature."""
        return self._of_step.precision()

    @property
    def is_rough(self) -> bool:
        """Whether the mean update is a quadrature across jumps, which a nudge would only jolt."""
        return self.precision > 1e-6

    def check_accuracy(self, Q: Array | float = 0.0, *, theory: bool = True) -> None:
        """Refuse a teacher, or students with the overlaps Q, that have no accurate averages."""
        if reason := self.why_inaccurate(Q, theory=theory):
            raise InputError(f"{reason}.")

    def check_differentiable(self, purpose: str) -> None:
        """Refuse a kink or a quadrature among bands, where a derivative has no room."""
        if not (self.inputs.is_isotropic or self.smooth):
            raise InputError(
                f"{purpose} needs the Jacobian, and with a kinked activation, or a step that has "
                "no closed form, that exists only inside the possible overlaps, whose edge a "
                "narrow band of inputs never leaves. Use solve, or a smooth activation with the "
                "square loss."
            )

    def check_has_variances(self) -> None:
        """Refuse a model whose scatter `covariances` does not describe."""
        self.dimensions("variance=True")
        if not self.inputs.is_isotropic:
            raise InputError(
                "variance=True expands in small fluctuations, and the overlaps in a band of a few "
                "dimensions have large ones. With inputs, measure the spread with simulate."
            )
        if reason := self._of_step.why_no_covariance():
            raise InputError(reason)

    def check_is_gradient(self, purpose: str) -> None:
        """Refuse a rule that is not gradient descent on the error."""
        if not self.parts.descends_error:
            raise InputError(
                f"{purpose} rests on the step being the gradient of the square loss on numbers, "
                "and with this model's labels, loss, rule or dropout it is not. Use solve, or "
                "fixed_point."
            )

    def dimensions(self, purpose: str) -> int:
        """N, or an error if the model was made without it."""
        return self.model._dimensions(purpose)

    def moving(self) -> Array:
        """The places of the state that learning can change."""
        trained = self.layout.places if self.rule.trains_weights else ("Q", "R")
        return np.flatnonzero(self.layout.pack(**dict.fromkeys(trained, 1)))

    @functools.cached_property
    def scales(self) -> Scales:
        return scales_of(self.layout, self.units, self.parts.task)

    def sizes(self, states: Array) -> Array:
        """For each entry of each state, a change that would be large."""
        return sizes_at(self.scales, states)

    def workspace(self, threads: int = 1) -> Any:
        """This thread's working arrays for the kernels."""
        made: dict[int, Any] = self._of_thread.__dict__.setdefault("workspaces", {})
        if threads not in made:
            step = new_mean_step(self.parts, self.layout, self.first_order)
            made[threads] = self._of_error.workspace(step, threads)
        return made[threads]

    @contextmanager
    def at_full_speed(self) -> Iterator[tuple[Kernel, Any]]:
        """The mean update and a workspace, threaded if that pays. The numbers are the same."""
        pays = self.K > 5 and self.seconds > _WORTH_THREADS and workers.is_alone()
        threads = workers.thread_count() if pays and os.getpid() == _pool_owner else 1
        if threads == 1 or not _pool.acquire(blocking=False):
            yield self.mean_updates, self.workspace()
            return
        try:
            threads = min(threads, numba.get_num_threads())  # this also starts the pool
            yield self._of_step.mean_updates(True), self.workspace(threads)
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

    def loss(self, states: Array) -> Array:
        """The mean loss at each state, for a model that `has_other_loss`."""
        rows = self._rows(states)
        out = np.empty(len(rows))
        with np.errstate(all="ignore"):
            self._of_step.losses(rows, self.workspace(), out)
        return out.reshape(states.shape[:-1])

    def silent_error(self) -> float:
        """ε_g of a student whose output is zero."""
        return float(self.error(np.zeros(self.size)))

    def signed_error(self, states: Array, *, report: bool = False) -> Array:
        """The formula for ε_g, for derivatives. It is negative at some impossible overlaps."""
        rows = self._rows(states)
        out = np.empty(len(rows))
        for some in _slices(len(rows), self.cost, report):
            self.errors(rows[some], self.workspace(), out[some])
        return out.reshape(states.shape[:-1])

    def jacobian(
        self, at: Array, eta: float | Array, stencil: Stencil = CENTRAL, *, report: bool = False
    ) -> Array:
        """∂(mean update)/∂(state) at each state."""
        sizes = self.sizes(at)
        steps = (self._nudge(at, sizes, stencil) * sizes)[..., None, :]
        update = functools.partial(self.mean_update, eta=np.asarray(eta)[..., None])
        with np.errstate(invalid="ignore", over="ignore"):  # A solver may try any state.
            changes = steps * np.eye(self.size)  # Each nudge gives way to the change that it makes.
            for some in _slices(self.size, self.cost, report):
                changes[..., some, :] = differences(update, at, changes[..., some, :], stencil)
            return changes.mT / steps

    def covariances(self, states: Array, rates: Array) -> Array:
        """Cov(Δstate) from one example, at each row of ``states`` and its rate."""
        out = np.empty((len(states), self.size, self.size))
        self._of_step.covariances(states, rates, self.workspace(), out)
        return out

    def pair_averages(self, Q: Array, R: Array) -> Array:
        """⟨gₚ g_q⟩ of the K students and then the teacher's units, among isotropic inputs."""
        self.signed_error(self.layout.pack(Q=Q, R=R))
        return self._of_error.pair_averages(self.workspace()).copy()

    def coordinates(self) -> dict[str, xr.Variable]:
        """The coordinates of a result from which `model_of` makes the model again."""
        return coordinates_of(self.model)

    def _nudge(self, at: Array, sizes: Array, stencil: Stencil) -> Array | float:
        """A share of the sizes that balances the errors of the mean update against curvature."""
        nudge = max(1e-5 if stencil is CENTRAL else 1e-7, self.precision**0.5)
        if self._of_step.reach_impossible_states or not np.isfinite(at).all():
            return nudge
        blocks = self.observe(at)
        room = np.linalg.eigvalsh(geometry.outside_teacher(blocks["Q"], blocks["R"], self.T))
        largest = self.observe(sizes)["Q"].max(axis=(-2, -1))
        return np.clip(room[..., :1] / largest[..., None] / 16, 1e-9, nudge)

    def _rows(self, states: Array) -> Array:
        return np.array(states, float, order="C").reshape(-1, self.size)


def _slices(count: int, seconds: float, report: bool) -> Iterator[slice]:
    """Items of about ``seconds`` each, a few at a time. With ``report`` they are the whole job."""
    step = 1 + int(_SLICE_SECONDS / seconds)
    for first in range(0, count, step):
        yield slice(first, first + step)
        workers.checkpoint(min(1, (first + step) / count) if report else None)
