"""What every model provides, and the random students that follow from it."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from .._base import checks, geometry, limits, seeds
from .._base.checks import Array
from .._base.compiled import Kernel
from .._base.errors import InputError
from .._results import blocks
from .overlaps import networks, rounding
from .overlaps.networks import Student, Teacher
from .tasks.bands import Bands
from .units import Units

TYPICAL_N = 1000  # for the random start of a model that has no N


class Clock(NamedTuple):
    """What a model means by time."""

    discrete: bool  # whole examples, or else examples / N as N → ∞
    symbol: str
    meaning: str


class RandomStart(NamedTuple):
    """The upper ends of the uniform distributions in a paper's random start."""

    square_norm: float
    asymmetry: float
    weight: float | None  # None: the output weights start at one


class Kernels(NamedTuple):
    """A model's mathematics, for many states at once. ``work`` is its workspace."""

    mean_updates: Kernel  # (states, rates, work, out): the change of each per unit of time
    errors: Kernel  # (states, work, out): ε_g of each
    # (states, rates, work, out): Cov(Δstate) from one example, or None to have it by quadrature
    covariances: Callable[[Array, Array, Any, Array], None] | None = None


class Step(NamedTuple):
    """A model's learning rule, as two formulas that a compiled loop can call."""

    apply: Callable[..., float]  # (unit, example, |ξ|², noise, eta, rule) -> Δ
    unit: Callable[..., Any]

    @property
    def name(self) -> str:
        return f"{self.unit.__module__.rpartition('.')[2]}_{self.unit.__name__}"


class UnitKind(NamedTuple):
    """What the analyses need to know of a model's units."""

    smooth: bool = True  # whether the mean update is, even where two units' vectors are parallel
    odd: bool = False  # whether (−J, −w) is the same unit as (J, w)
    homogeneous: bool = False  # whether (cJ, w/c) is, for any c > 0
    even: bool = False  # whether (−J, w) is
    width: float | None = None  # the square distance over which it responds, if the model sets one


class Model(ABC):
    """A teacher, a kind of network and a learning rule. Subclasses are frozen dataclasses.

    The members with an underscore are for `Dynamics`, through which the package uses a model.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    _kind: ClassVar[str]
    _title: ClassVar[str]
    _clock: ClassVar[Clock]
    _start: ClassVar[RandomStart]
    _blocks: ClassVar[tuple[blocks.Block, ...]] = (blocks.R, blocks.Q, blocks.W)

    teacher: Teacher
    N: int | None
    noise_variance: float
    weight_decay: float
    eta_w_ratio: float
    batch_size: int

    def __post_init__(self) -> None:
        checks.instance("teacher", self.teacher, Teacher, "Make one with Teacher.isotropic(M).")
        if self.N is not None or self._clock.discrete:
            object.__setattr__(self, "N", networks.dimension_count(self.N))
        for name in ("noise_variance", "weight_decay", "eta_w_ratio"):
            object.__setattr__(self, name, checks.number(name, getattr(self, name)))
        object.__setattr__(self, "batch_size", checks.whole("batch_size", self.batch_size))
        limits.at_most("batch_size", self.batch_size, limits.EXAMPLES, "it")

    @abstractmethod
    def _kernels(self, threaded: bool) -> Kernels:
        """The compiled functions; ``threaded`` lets one mean update use several cores."""

    @abstractmethod
    def _rule(self) -> Any:
        """The model's numbers, as a named tuple of floats."""

    @abstractmethod
    def _workspace(self, units: Units, first_order: bool, threads: int) -> Any:
        """A named tuple with the units, the rule and whatever else the kernels need."""

    @abstractmethod
    def _step(self) -> Step:
        """The learning rule."""

    @abstractmethod
    def _seconds(self, K: int, n: int) -> float:
        """Roughly what the η² term takes for K students among n units, to choose methods by."""

    @abstractmethod
    def _with_weight_fluctuations(self) -> "Model":
        """This model, with the covariance of the output weights in its state."""

    def _weights_fluctuate(self) -> bool:
        """Whether the output weights take steps that do not shrink as N grows."""
        return False

    def _kurtosis(self) -> float:
        """Roughly ⟨g⁴⟩/⟨g²⟩² of a unit. The higher it is, the fewer examples do the teaching."""
        return 3.0

    def _unit_kind(self) -> UnitKind:
        return UnitKind()

    def _stride(self) -> float:
        """The time that one step of the theory takes, or zero if its time is continuous."""
        return float(self.batch_size)

    def _bands(self) -> Bands | None:
        return None

    def _is_spherical(self) -> bool:
        return False

    def _functions(self) -> tuple[Any, Any]:
        """The student's activation and the teacher's, if units are functions of their fields."""
        return None, None

    def _of_fields(self) -> Self:
        """A model with the same error at the same covariance of the fields, and no more options."""
        return self

    def _pair_averages(self, C: Array, K: int) -> Array | None:
        """⟨gₚ g_q⟩ for K students and then teacher units, if their activations may differ."""
        return None

    def _without_lasting_errors(self) -> Self:
        """The model whose student can become its teacher, and stay so."""
        return dataclasses.replace(self, noise_variance=0, weight_decay=0)

    def _why_inaccurate(self, student: float, teacher: float, order: int) -> str | None:
        """Why there are no accurate averages for fields with these variances, if there are none.

        ``order`` is the highest power of η that is needed, and zero for ε_g alone. The kernels
        give NaN at such states.
        """
        return None

    def _input_variance(self) -> float:
        return 1.0

    def _settings(self) -> dict[str, Any]:
        """What a result records: the arguments that, with the teacher, make this model again."""
        names = [field.name for field in dataclasses.fields(self) if field.name != "teacher"]
        settings = {name: getattr(self, name) for name in names}
        return settings | {"weight_fluctuations": blocks.W_COV in self._blocks}

    def _dimensions(self, purpose: str) -> int:
        if self.N is None:
            raise InputError(
                f"N = None, but {purpose} needs the input dimension. "
                f"Give it to the model, as in {type(self).__name__}(teacher, N=500)."
            )
        return self.N

    def random_student(self, K: int, *, seed: int, asymmetry: float | None = None) -> Student:
        """K units at a random start: vectors in N dimensions, or in 1,000 if N was not given.

        With ``asymmetry`` it is the start of the model's paper instead, whose overlaps between
        different vectors are uniform from 0 to that. Saad and Solla take 1e-12, and Freeman and
        Saad 1e-6. SGD itself makes overlaps of order 1/√N, so from far smaller ones the theory's
        plateau outlasts that of any network.
        """
        K, T = networks.unit_count("K", K), self.teacher.T
        if asymmetry is None:
            return self._sampled(K, self.N or TYPICAL_N, seed, None)
        top = checks.number("asymmetry", asymmetry)
        rng = seeds.stream(seed, seeds.Use.RANDOM_STUDENT)
        square_norms = rng.uniform(0, self._start.square_norm, K)
        w = self._starting_weights(rng, K)
        between = np.triu(top * rng.random((K, K)), 1)
        Q = np.diag(square_norms) + between + between.T
        # If the teacher's vectors depend on each other, so must the overlaps with them.
        R, axes = top * rng.random((K, len(T))), geometry.spanning(T)
        if axes.shape[1] < len(T):
            R = R @ axes @ np.linalg.pinv(axes)
        if not rounding.is_possible(geometry.stack(Q, R, T)):
            raise InputError(
                f"No vectors have the overlaps drawn with asymmetry = {top} and seed = {seed}. "
                "Lower the asymmetry, or leave it out."
            )
        return networks.student_for(T, Q, R, w)

    def sample_student(self, K: int, *, seed: int, std: float | None = None) -> Student:
        """The overlaps of K vectors in N dimensions, with normal components.

        By default ``std``, the deviation of a component, gives the mean square norm of the
        paper's start. The output weights are as in the paper too.
        """
        K, N = networks.unit_count("K", K), self._dimensions("sample_student")
        return self._sampled(K, N, seed, std)

    def _sampled(self, K: int, N: int, seed: int, std: float | None) -> Student:
        spread = self._typical_std(N) if std is None else checks.number("std", std)
        rng = seeds.stream(seed, seeds.Use.SAMPLED_STUDENT)
        w = self._starting_weights(rng, K)
        if (bands := self._bands()) is not None and bands.need_vectors:
            limits.memory("The student's vectors", 3 * K * N, "K or N")
            return Student.from_vectors(spread * rng.standard_normal((K, N)), bands.given_B, w)
        B = networks.teacher_coordinates(self.teacher, N)
        inside = rng.standard_normal((K, B.shape[1]))
        outside = geometry.random_coordinates(rng, K, N - B.shape[1])
        J = spread * np.hstack([inside, outside])
        drawn = Student(J @ J.T, spread * inside @ B.T, w)
        return networks.student_for(self.teacher.T, drawn.Q, drawn.R, w)

    def _typical_std(self, N: int) -> float:
        return float(np.sqrt(self._start.square_norm / 2 / N))

    def _starting_weights(self, rng: np.random.Generator, K: int) -> Array:
        return np.ones(K) if self._start.weight is None else rng.uniform(0, self._start.weight, K)


def check_model(model: object) -> None:
    """Refuse anything but a model."""
    checks.instance("model", model, Model, "Make one with SCM(teacher) or RBF(teacher, N=8).")


def theory_of(model: Model, weight_fluctuations: bool | None) -> Model:
    """The checked model, with the state that its theory follows. None leaves that to the model."""
    check_model(model)
    choice = model._weights_fluctuate() if weight_fluctuations is None else weight_fluctuations
    wanted = checks.flag("weight_fluctuations", choice)
    return model._with_weight_fluctuations() if wanted else model
