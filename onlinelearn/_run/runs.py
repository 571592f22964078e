"""What solve and simulate share with a teacher: the start, and the result."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from .._base import checks, limits
from .._base.checks import Array
from .._model import Dynamics, Model, Student, check_model
from .._model.averages.general import DOUBT
from .._results import layout
from .._results.layout import Status
from .plan import DIVERGED, Plan
from .rates.schedule import Schedule


class Runs(Plan):
    """The checked arguments of one call: a run for each learning rate, from a common start."""

    def __init__(
        self,
        model: Model,
        student: Student,
        eta: ArrayLike,
        until: float | None,
        times: ArrayLike | None,
        start: float,
        schedule: Callable[[Any], Any] | None,
        *,
        first_order: bool = False,
    ) -> None:
        check_model(model)
        checks.instance(
            "student", student, Student, "Make one with model.random_student(K, seed=0)."
        )
        self.dynamics = Dynamics(model, student.K, first_order=first_order)
        self.student, self.observed = self.dynamics.start(student), self.dynamics.of_fields()
        self._first = self.student.state(self.dynamics.layout)
        super().__init__(model, eta, until, times, start, schedule)

    @classmethod
    def onward(
        cls, dynamics: Dynamics, state: Array, eta: float, times: Array, schedule: Schedule | None
    ) -> Self:
        """A run to follow from a state at the first of the times. It has no student or result."""
        runs = cls.__new__(cls)
        runs.dynamics, runs._first = dynamics, state
        Plan.__init__(runs, dynamics.model, eta, None, times, times[0], schedule)
        return runs

    def first_state(self) -> Array:
        """The state from which every run starts."""
        return self._first.copy()

    def at_nodes(self, rtol: float) -> Self:
        """The same runs, with the equations of `Dynamics.at_nodes`."""
        runs = copy.copy(self)
        runs.dynamics, runs._first = self.dynamics.at_nodes(self._first, rtol)
        return runs

    def check_size(self, *, trials: int = 1, copies: int = 1, extra: int = 0) -> None:
        """Refuse a result that is too large: each run holds ``copies`` of the state."""
        entries = sum(places.size for places in self.observed.layout.places.values())
        self.check_room(trials, 1 + copies * entries + extra, 2 * self.dynamics.size)

    def dataset(
        self,
        content: str,
        states: Array,
        status: Array,
        extras: dict[str, Array],
        coordinates: dict[str, xr.Variable],
        **attrs: str | int | float,
    ) -> xr.Dataset:
        """The result, from states of ``observed``. A run is blank once it is not finite."""
        eps_g = self.observed.error(states)
        lost = ~(np.isfinite(eps_g) & np.isfinite(states).all(axis=-1))
        vanished = self._vanished(states)
        if lost.any() or vanished.any():
            lost = np.logical_or.accumulate(lost | vanished, axis=-1)
            status[lost[..., -1] & (status == Status.OK)] = Status.DIVERGED
            for values in (states, eps_g, *extras.values()):
                values[lost] = np.nan
        self._report(status, content == "theory", bool(vanished.any()))

        values_of = {"eps_g": eps_g} | self.observed.layout.unpack(states) | extras
        if self.dynamics.parts.has_other_loss:
            values_of["loss"] = self.observed.loss(states)
        first = self.dynamics.observe(self.first_state()) | {"time": self.start}
        starts = {f"{n}_start": layout.variable(f"{n}_start", one) for n, one in first.items()}
        K, M = self.student.R.shape
        subject = f"{self.dynamics.title}, K = {K}, M = {M}"
        coordinates = self.dynamics.coordinates() | starts | coordinates
        return self.result(content, subject, values_of, status, coordinates, attrs)

    def _vanished(self, states: Array) -> Array:
        """Where a student that answers with a sign has shrunk too far to have a direction."""
        if not self.dynamics.parts.task.labels.are_signs or self.student.Q.max() < limits.SHORTEST:
            return np.zeros((), bool)
        return states[..., self.observed.layout.places["Q"].diagonal()].max(-1) < limits.SHORTEST

    def _report(self, status: Array, theory: bool, vanished: bool) -> None:
        causes = {
            Status.DIVERGED: DIVERGED,
            Status.FAILED: "failed, as the integrator's steps became too small to finish. "
            "Lower eta or shorten the run",
        }
        # A run on its way to infinity first passes the longest vectors that can be averaged.
        if status.any() and (reason := self.dynamics.why_inaccurate(np.inf, theory=theory)):
            status[status != Status.OK] = Status.FAILED
            causes[Status.FAILED] = (
                f"stopped as a vector grew, which a lower eta may avoid. {reason}"
            )
        if status.any() and theory and self.dynamics.precision:
            causes = {outcome: f"{cause}. Or else: {DOUBT}" for outcome, cause in causes.items()}
            causes[Status.FAILED] = f"stopped, as it needed too many steps, or else: {DOUBT}"
        if vanished:
            causes[Status.DIVERGED] = (
                f"left the numbers that can be held, as Q fell below {limits.SHORTEST:g}. This "
                "rule shrinks the vector for ever: give spherical=True, or shorten the run"
            )
        self.report(status, causes)
