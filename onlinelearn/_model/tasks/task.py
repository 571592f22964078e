"""What a student has to learn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from ..._base.checks import Array
from ..._base.compiled import inline
from ..networks.network import Network
from ..overlaps.teacher import Teacher, unchecked_teacher
from .distributions import InputDistribution, Isotropic


class Labels(NamedTuple):
    """How examples are labelled and answers judged, as formulas that compiled code can call."""

    label: Callable[[float, float], float]  # of (the teacher's output, the noise)
    error: Callable[[float, float], float]  # of (the student's output, a label without noise)


@inline
def noisy_output(teacher_output: float, noise: float) -> float:
    """A label that is a number."""
    return teacher_output + noise


@inline
def half_square(output: float, label: float) -> float:
    """½ Δ², whose mean is ε_g."""
    return 0.5 * (label - output) ** 2


NUMBERS = Labels(noisy_output, half_square)


@dataclass(frozen=True)
class Task:
    """Inputs, and a teacher that labels them."""

    inputs: InputDistribution
    network: Network  # the teacher's kind
    noise_variance: float = 0.0
    labels: Labels = NUMBERS

    @property
    def teacher(self) -> Teacher:
        """The teacher's weights."""
        return self.inputs.teacher

    def with_teacher(self, T: Array, w: Array) -> Self:
        """The task of another teacher, unchecked, on isotropic inputs."""
        inputs = Isotropic(unchecked_teacher(T, w), self.inputs.N, self.inputs.variance)
        return replace(self, inputs=inputs)
