"""The averages of any task, network and rule, by quadrature over the fields.

For the step Jᵢ += (η/N) δᵢ ξ, in units of α = examples / N,

    dRᵢₙ/dα = η ⟨δᵢ yₙ⟩        dQᵢₖ/dα = η ⟨δᵢ xₖ + δₖ xᵢ⟩ + η² ⟨δᵢ δₖ⟩

where x and y are the fields of the students and of the teacher. A closed form is a subclass that
gives the same numbers sooner.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..._base import geometry
from ..._base.checks import Array
from ..._base.compiled import Kernel, PythonKernel
from ..._results.blocks import W_COV
from ..one_example import Examples, Steps, steps_at
from ..overlaps.state import StateLayout
from ..parts import Parts
from .covariance import update_covariance
from .mean_step import MeanStep, read_state, write_change
from .points import Points, examples_at, gauss_hermite

_NODES = {2: 40, 3: 24, 4: 12, 5: 8, 6: 6}  # along each field, by the number of units K + M
_OTHER_NODES = 6  # for the noise, and for the length of an input


class Workspace(NamedTuple):
    step: MeanStep


class Averages:
    """The error and the mean update of a model's states. ``work`` is from `workspace`."""

    # Whether the averages go on smoothly to overlaps that no vectors have, as derivatives need.
    reach_impossible_states: ClassVar[bool] = False

    def __init__(self, parts: Parts, layout: StateLayout) -> None:
        self.parts, self.layout, self.n = parts, layout, layout.K + layout.M

    def workspace(self, step: MeanStep, threads: int) -> Any:
        """A named tuple with ``step`` and whatever else the kernels work in."""
        return Workspace(step)

    def errors(self) -> Kernel:
        """(states, work, out): ε_g of each row of states."""
        return PythonKernel(self._errors)

    def mean_updates(self, threaded: bool) -> Kernel:
        """(states, rates, work, out): the change of each row in a unit of time, at its own η."""
        return PythonKernel(self._mean_updates)

    def covariances(self, states: Array, rates: Array, work: Any, out: Array) -> None:
        """Cov(Δstate) from one example, at each row."""
        for state, eta, matrix in zip(states, rates, out, strict=True):
            matrix[...] = update_covariance(self.parts, self.layout, state, float(eta))

    def pair_averages(self, work: Any) -> Array:
        """The (n, n) averages ⟨gₚ g_q⟩, at the state whose error was last computed in ``work``."""
        g = self._steps(work.step)[2].g
        return (g * self.points().weights) @ g.T

    def seconds(self) -> float:
        """Roughly what the η² term takes, by which threads and implicit steps are chosen."""
        return 2e-8 * self.n * float(np.prod(self._nodes()))

    def why_inaccurate(self, student: float, teacher: float, order: int) -> str | None:
        """Why there are no accurate averages for fields with these variances, if there are none.

        ``order`` is the highest power of η that is needed, and zero for ε_g alone.
        """
        if W_COV in self.parts.network.blocks:
            return (
                "The covariance of the output weights has equations only for gradient descent. "
                "Give weight_fluctuations=False"
            )
        if self.n not in _NODES:
            remedy = "Train it with simulate" if order else "Use fewer units"
            return (
                f"This model has no closed forms, and quadrature serves up to K + M = "
                f"{max(_NODES)} units. {remedy}"
            )
        return None

    def why_no_covariance(self) -> str | None:
        """Why `covariances` would mislead, with the remedy; None if it would not."""
        if self.parts.rule.batch_size == 1:
            return None
        return (
            "variance=True keeps every order in η for this model, and a batch adds terms that mix "
            "its examples' scatter. Use batch_size=1, which is close while b ≪ N, or simulate."
        )

    def points(self) -> Points:
        """Where the averages are taken."""
        return gauss_hermite(*self._nodes())

    def _nodes(self) -> list[int]:
        noise = _OTHER_NODES if self.parts.task.noise_variance else 1
        length = [_OTHER_NODES] * self.parts.network.clock.counts_examples
        return [*[_NODES.get(self.n, 1)] * self.n, noise, *length]

    def _errors(self, states: Array, work: Any, out: Array) -> None:
        for row, state in enumerate(states):
            _read(state, work.step)
            out[row] = self._steps(work.step)[2].errors @ self.points().weights

    def _mean_updates(self, states: Array, rates: Array, work: Any, out: Array) -> None:
        for row, state in enumerate(states):
            _read(state, work.step)
            self._mean_step(rates[row], work.step)
            _write(work.step, out[row])

    def _steps(self, step: MeanStep) -> tuple[Array, Examples, Steps]:
        """Vectors with the overlaps C, the examples at the points, and the step from each."""
        parts, is_finite = self.parts, np.isfinite(step.C).all()
        vectors = geometry.symmetric_root(step.C) if is_finite else np.full_like(step.C, np.nan)
        if (
            is_finite
            and parts.network.clock.counts_examples
            and self.n > (parts.task.inputs.N or 1)
        ):
            vectors = geometry.square_root(step.C)[:, : parts.task.inputs.N]
        examples = examples_at(parts, vectors, self.points())
        w = -step.a[: self.layout.K]
        return vectors, examples, steps_at(parts, step.C.diagonal(), w, examples)

    def _mean_step(self, eta: float, step: MeanStep) -> None:
        parts, K, (normals, weights) = self.parts, self.layout.K, self.points()
        vectors, examples, (delta, dw, *_) = self._steps(step)
        rate, N, weighted = eta * parts.alpha_per_time, parts.task.inputs.N or 1, delta * weights
        # ⟨δ ξ⟩ lies in the units' span, and the inverse writes it as a sum of their vectors.
        along_axes = parts.task.inputs.variance**0.5 * weighted @ normals[:, : vectors.shape[1]]
        step.G[...] = rate * along_axes @ np.linalg.pinv(np.nan_to_num(vectors), rtol=1e-8)
        step.dw[...] = eta * step.weight_rate * (dw @ weights)
        products = (weighted * examples.square_norms) @ delta.T  # ⟨δᵢ δₖ ξ·ξ⟩
        if parts.network.is_radial:  # with ξ − Jᵢ and ξ − Jₖ in place of ξ
            step.shrink[...] = rate * weighted.sum(axis=1)
            crossed = (weighted * examples.fields[:K]) @ delta.T
            products += step.C[:K, :K] * (weighted @ delta.T) - crossed - crossed.T
        if not step.first_order:
            step.D[...] = rate * eta / N * products


@Kernel
def _read(state: Array, step: MeanStep) -> None:
    read_state(state, step, step.variances.shape[1])


@Kernel
def _write(step: MeanStep, out: Array) -> None:
    write_change(step, step.variances.shape[1], out)
