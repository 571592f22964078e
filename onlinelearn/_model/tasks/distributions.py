"""Where a task's inputs come from: alike in all directions, or correlated.

The theory follows the overlaps in each *band*, a space in which the inputs have one variance.
Isotropic inputs are one band.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from ..._base import geometry, limits
from ..._base.checks import Array
from ..overlaps.student import Student, computed_student
from ..overlaps.teacher import Teacher, teacher_coordinates
from .banded_start import BandedStart
from .bands import Bands, summed
from .inputs import Inputs
from .start import Start

Blocks = dict[str, Array]


class InputDistribution(ABC):
    """The inputs, with the teacher's place among them. The defaults are for isotropic ones."""

    # Whether a turned network learns alike, so that Q, R and w are a student's whole state.
    is_isotropic: ClassVar[bool] = True
    # What a result calls the blocks of a state, where its Q and R are only sums of those.
    names_in_results: ClassVar[dict[str, str]] = {}

    teacher: Teacher
    N: int | None
    T: Array  # (M, M) as a result holds it
    T_in_state: Array  # the same in the shape of a state's Q: (M, M) or (L, M, M)
    variances: Array  # (L,) by which each band's overlaps count in a result's
    shares: Array  # (L,) of the N dimensions in each band
    variance = 1.0  # a further factor on all variances, which overlaps do not include

    def __init__(self, teacher: Teacher, N: int | None) -> None:
        self.teacher, self.N, self.T, self.T_in_state = teacher, N, teacher.T, teacher.T
        self.variances, self.shares = np.ones((2, 1))

    @abstractmethod
    def start(self, student: Student) -> Start:
        """The student, checked against the teacher and these inputs."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What a result records of the inputs."""

    def observe(self, blocks: Blocks) -> Blocks:
        """The blocks of a result, from those of a state."""
        return blocks

    def in_bands(self, blocks: Blocks) -> Blocks:
        """Q and R in the model's own bands, from the blocks of a state."""
        return {name: blocks[name] for name in self.names_in_results}

    def sample(self, rng: np.random.Generator, N: int, std: float, w: Array) -> Student:
        """A student whose vectors have N normal components."""
        B = teacher_coordinates(self.teacher, N)
        inside = rng.standard_normal((len(w), B.shape[1]))
        outside = geometry.random_coordinates(rng, len(w), N - B.shape[1])
        J = std * np.hstack([inside, outside])
        drawn = Student(J @ J.T, std * inside @ B.T, w)
        return computed_student(drawn.Q, drawn.R, w, T=self.teacher.T)

    def data(self) -> Array | None:
        """The (rows, N) inputs along the axes, if examples are drawn from those."""
        return None

    def axis_variances(self, count: int) -> Array:
        """`variances`, for each of the ``count`` axes along which a simulation holds vectors."""
        return np.ones(count)

    def from_axes(self, vectors: Array) -> Array:
        """A simulation's vectors, as a result holds them."""
        return vectors

    def to_continue(self, J: Array) -> Blocks:
        """What a simulation with these vectors must save, beyond Q, R and w, to go on later."""
        return {}


class Isotropic(InputDistribution):
    """ξ ~ N(0, variance × I)."""

    def __init__(self, teacher: Teacher, N: int | None, variance: float = 1.0) -> None:
        super().__init__(teacher, N)
        self.variance = variance

    def start(self, student: Student) -> Start:
        return Start(student, self.teacher)

    def settings(self) -> dict[str, Any]:
        return {"input_kind": "isotropic"}


class Correlated(InputDistribution):
    """The user's `Inputs`. A result's Q, R and T are then the covariances of the fields."""

    is_isotropic = False
    names_in_results: ClassVar[dict[str, str]] = {"Q": "Q_band", "R": "R_band"}

    def __init__(self, teacher: Teacher, inputs: Inputs) -> None:
        super().__init__(teacher, inputs.N)
        self._inputs, self._bands = inputs, (bands := Bands(inputs, teacher))
        self.T, self.T_in_state = bands.T, bands.T_bands
        self.variances, self.shares = bands.variances, bands.shares

    def start(self, student: Student) -> Start:
        return BandedStart(student, self.teacher, self._bands)

    def settings(self) -> dict[str, Any]:
        return {
            "input_kind": self._inputs._kind,
            f"input_{self._inputs._kind}": self._inputs._given,
            "B": self._bands.given_B,
            "band_variance": self.variances,
            "band_share": self.shares,
        }

    def observe(self, blocks: Blocks) -> Blocks:
        sums = {name: summed(self.variances, blocks[name]) for name in self.names_in_results}
        return blocks | sums | {new: blocks[old] for old, new in self.names_in_results.items()}

    def sample(self, rng: np.random.Generator, N: int, std: float, w: Array) -> Student:
        if not self._bands.need_vectors:
            return super().sample(rng, N, std, w)
        limits.memory("The student's vectors", 3 * len(w) * N, "K or N")
        return Student.from_vectors(std * rng.standard_normal((len(w), N)), self._bands.given_B, w)

    def data(self) -> Array | None:
        inputs = self._inputs
        return inputs._to_axes(inputs._given) if inputs._kind == "data" else None

    def axis_variances(self, count: int) -> Array:
        return self._inputs._variances.copy()

    def from_axes(self, vectors: Array) -> Array:
        return self._inputs._from_axes(vectors)

    def to_continue(self, J: Array) -> Blocks:
        Q, R = (self._bands.overlaps(J, others) for others in (J, self._bands.B))
        return {"J": self.from_axes(J), "Q_band": Q, "R_band": R}


class StandIn(InputDistribution):
    """Fewer bands, with which a calculation replaces those of correlated ``inputs``."""

    is_isotropic, names_in_results = False, Correlated.names_in_results

    def __init__(self, inputs: InputDistribution) -> None:
        super().__init__(inputs.teacher, inputs.N)
        self.T, self._inputs = inputs.T, inputs

    def start(self, student: Student) -> Start:
        return self._inputs.start(student)

    def settings(self) -> dict[str, Any]:
        return self._inputs.settings()

    def observe(self, blocks: Blocks) -> Blocks:
        return blocks | {name: summed(self.variances, blocks[name]) for name in "QR"}
