"""The soft committee machine of Saad and Solla."""

import dataclasses
from dataclasses import KW_ONLY, dataclass
from types import ModuleType
from typing import Any, Self

import numpy as np

from ...._base import checks
from ...._base.checks import Array
from ...._base.errors import InputError
from ...model import Clock, Kernels, Model, RandomStart, Step, UnitKind
from ...networks import activation
from ...networks.activation import Activation
from ...networks.shape import RELU, shape_of
from ...overlaps.networks import Teacher
from ...tasks.bands import Bands
from ...tasks.inputs import Inputs
from ...units import Units, new_units
from . import equations, erf, general, kinked, linear, plane, relu, series, tabulated

# Those with closed forms.
ACTIVATIONS: dict[str, ModuleType] = {"erf": erf, "relu": relu, "linear": linear}


@dataclass(frozen=True)
class SCM(Model):
    """A soft committee machine, Σᵢ wᵢ g(Jᵢ·ξ), that learns from inputs ξ ~ N(0, I) by default.

    With Δ = label − output, each example changes the student by

        Jᵢ += (η/N) wᵢ g′(Jᵢ·ξ) Δ ξ − (γ/N) Jᵢ        wᵢ += (ρη/N) g(Jᵢ·ξ) Δ

    Time is α = examples / N, and the theory is exact as N → ∞.

    Parameters
    ----------
    teacher
        The network that labels the examples.
    N
        The input dimension. Needed to sample a student, to simulate, and for variances and batches.
    activation
        ``"erf"`` for g(x) = erf(x/√2), ``"relu"``, ``"linear"``, ``"abs"``, ``"tanh"``,
        ``"softplus"``, ``"gelu"``, ``"square"``, ``"hermite2"`` for x² − 1, ``"hermite3"`` for
        x³ − 3x, or an `Activation`. The first three have closed forms, and are the quickest.
    teacher_activation
        The same for the teacher, if it differs from the student's.
    noise_variance
        The variance of the Gaussian noise on each label.
    weight_decay
        γ, which acts on the first layer only.
    eta_w_ratio
        ρ. Zero holds the output weights fixed.
    spherical
        Scale each student vector back to its starting length after every step.
    batch_size
        b. A step is the sum of those of b examples, all taken from the same weights. Time still
        counts examples, and the theory becomes a map with steps of b/N.
    inputs
        `Inputs` with a covariance of their own, or data. They give N.

    Examples
    --------
    >>> model = ol.SCM(ol.Teacher.isotropic(2), noise_variance=0.1)
    >>> ds = ol.solve(model, model.random_student(K=2, seed=0), eta=0.5, until=3000)
    >>> print(ds.eps_g.sel(time=3000).values.round(4))  # the floor that the noise leaves
    [0.0114]
    """

    teacher: Teacher
    _: KW_ONLY
    N: int | None = None
    activation: str | Activation = "erf"
    noise_variance: float = 0.0
    weight_decay: float = 0.0
    eta_w_ratio: float = 0.0
    teacher_activation: str | Activation | None = None
    spherical: bool = False
    batch_size: int = 1
    inputs: Inputs | None = None

    _kind = "scm"
    _title = "Soft committee machine"
    _clock = Clock(discrete=False, symbol="α", meaning="examples / N")
    _start = RandomStart(square_norm=0.5, asymmetry=1e-12, weight=None)

    def __post_init__(self) -> None:
        super().__post_init__()
        own = activation.checked("activation", self.activation)
        other = self.teacher_activation
        other = None if other is None else activation.checked("teacher_activation", other)
        vars(self).update(activation=own, teacher_activation=None if other == own else other)
        vars(self).update(spherical=checks.flag("spherical", self.spherical))
        if self.inputs is not None:
            checks.instance("inputs", self.inputs, Inputs, "Make it with Inputs.from_data(X).")
            if self.N not in (None, self.inputs.N):
                raise InputError(
                    f"N = {self.N}, but the inputs have {self.inputs.N} components. Leave N out."
                )
            vars(self).update(N=self.inputs.N, _in_bands=Bands(self.inputs, self.teacher))
        if self.batch_size > 1:
            self._dimensions(f"batch_size = {self.batch_size}, a step of b/N,")

    @property
    def _closed_forms(self) -> ModuleType | None:
        if self.activation in ACTIVATIONS and self.teacher_activation is None:
            return ACTIVATIONS[str(self.activation)]
        return relu if all(shape_of(one).two_slopes == RELU for one in self._functions()) else None

    @property
    def _is_plain(self) -> bool:
        options = self.spherical or self.batch_size > 1 or self.inputs is not None
        return self._closed_forms is not None and not options

    def _functions(self) -> tuple[Activation, Activation]:
        student = activation.as_function(self.activation)
        return student, activation.as_function(self.teacher_activation or student)

    def _kernels(self, threaded: bool) -> Kernels:
        if self._is_plain:
            return equations.kernels(self._closed_forms, threaded)
        if closed := self._closed_forms:
            return general.kernels(equations, closed)
        smooth = general.kernels(series, plane)  # which compiles in half the time
        if any(shape_of(one).two_slopes for one in self._functions()):
            return general.kernels(series, kinked)._replace(errors=smooth.errors)
        return smooth

    def _numbers(self) -> equations.Rule:
        N = float(self.N or np.inf)
        return equations.Rule(N, self.noise_variance, self.weight_decay, self.eta_w_ratio)

    def _rule(self) -> Any:
        if self._closed_forms:
            return self._numbers()
        return tabulated.Rule(*self._numbers(), *(one._table for one in self._functions()))

    def _workspace(self, units: Units, first_order: bool, threads: int) -> Any:
        (K, n), closed, bands = units.G.shape, self._closed_forms, self._bands()
        scratch = np.zeros((threads, *(closed or linear).scratch_shape(K, n)))
        plain = equations.Workspace(units, self._numbers(), first_order, scratch)
        if self._is_plain:
            return plain
        if bands is None:
            banded = general.new_banded(K, np.ones(1), np.ones(1), units.C[None, K:, K:])
        else:
            banded = general.new_banded(K, bands.variances, bands.shares, bands.T_bands)
        functions = (activation.as_function("linear"),) * 2 if closed else self._functions()
        numerical = series.new_series(tabulated.for_series(*functions), 0 if closed else n)
        return general.Workspace(*plain, numerical, banded, self._stride(), self.spherical)

    def _pair_averages(self, C: Array, K: int) -> Array | None:
        if self._closed_forms:
            return None
        state = np.c_[C[:K], np.zeros(K)]
        places = np.arange(state.size, dtype=np.uint64).reshape(state.shape)
        units = new_units(places, C[K:, K:], np.zeros(len(C) - K))
        work = self._of_fields()._workspace(units, True, 1)
        self._kernels(False).errors(state.reshape(1, -1), work, np.empty(1))
        return work.series.averages[series.PAIR]

    def _step(self) -> Step:
        closed = self._closed_forms
        return Step(equations.sgd_step, closed.unit) if closed else tabulated.STEP

    def _seconds(self, K: int, n: int) -> float:
        if self._closed_forms:
            return self._closed_forms.SECONDS * K * (K + 1) * n * (n + 1) / 4
        student, teacher = (shape_of(one).two_slopes for one in self._functions())
        if student:
            return relu.SECONDS * (1 if teacher else 5) * K * (K + 1) * n * (n + 1) / 4
        nodes = series.plane_nodes(tabulated.for_series(*self._functions()).rules.sizes[0])
        return 6e-8 * nodes * n * (K * (K - 1) / 2 + 0.2)

    def _stride(self) -> float:
        return self.batch_size / self._dimensions("a batch") if self.batch_size > 1 else 0.0

    def _bands(self) -> Bands | None:
        return vars(self).get("_in_bands")

    def _is_spherical(self) -> bool:
        return self.spherical

    def _of_fields(self) -> Self:
        return dataclasses.replace(self, spherical=False, batch_size=1, inputs=None)

    def _without_lasting_errors(self) -> Self:
        return dataclasses.replace(super()._without_lasting_errors(), teacher_activation=None)

    def _why_inaccurate(self, student: float, teacher: float, order: int) -> str | None:
        if self._closed_forms:
            return None
        return tabulated.why_inaccurate(self._functions(), (student, teacher), order)

    def _with_weight_fluctuations(self) -> Model:
        raise InputError(
            "weight_fluctuations=True is for RBF networks. A committee's output weights take steps "
            "of order 1/N, so they do not fluctuate as N → ∞, where its theory is exact. Leave it "
            "out. For the scatter at a finite N, use variance=True in solve."
        )

    def _unit_kind(self) -> UnitKind:
        if self._closed_forms:
            return self._closed_forms.KIND
        return shape_of(self._functions()[0]).kind
