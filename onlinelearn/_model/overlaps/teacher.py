"""`Teacher`: the weights of the network that labels the examples."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..._base import checks, geometry, limits, seeds
from ..._base.checks import Array
from ..._base.errors import InputError
from . import rounding
from .arrays import (
    Frozen,
    dimension_count,
    gram_matrix,
    output_weights,
    row_vectors,
    square_matrix,
    unit_count,
)
from .labelled import by_name, in_order, labels_of


class Drawn(NamedTuple):
    """A random teacher's vectors, which get their N components only if those are needed."""

    coordinates: Array  # (M, at most M) in a frame of their own
    N: int
    seed: int


@dataclass(frozen=True, init=False, eq=False)
class Teacher(Frozen):
    """The network that labels the examples.

    Parameters
    ----------
    T : (M, M) array
        The overlaps Tₙₘ = Bₙ·Bₘ of its units' vectors.
    w : (M,) array, optional
        Its output weights, of any sign. Ones by default.

    Examples
    --------
    >>> teacher = ol.Teacher.from_vectors([[1, 0, 0], [1, 1, 0]], w=[1, -1])
    >>> print(teacher.T)
    [[1. 1.]
     [1. 2.]]
    """

    T: Array
    w: Array
    _slack: Array = field(init=False, repr=False)  # (M, M) by how much T may have been rounded
    _B: Array | None = field(init=False, repr=False, default=None)  # (M, N) if they were given
    _drawn: Drawn | None = field(init=False, repr=False, default=None)

    def __init__(self, T: ArrayLike, w: ArrayLike | None = None) -> None:
        T = by_name(T, "teacher", "teacher_2")
        units = labels_of(T, "teacher")
        given = square_matrix("T", in_order(T, "teacher_2", units), "M")
        slack = rounding.slack_of(given)
        overlaps = gram_matrix("T", given, slack)
        if not rounding.is_possible(overlaps):
            overlaps = rounding.flattened(overlaps, slack)
            rounding.report_move(given, overlaps, "the overlaps T")
        w = output_weights(in_order(by_name(w, "teacher"), "teacher", units), len(given), "T")
        self._hold(T=overlaps, w=w, _slack=slack)

    @property
    def M(self) -> int:
        """The number of units."""
        return len(self.w)

    @classmethod
    def isotropic(cls, M: int, w: ArrayLike | None = None) -> Self:
        """M orthogonal units of length one: T = I."""
        return cls(np.eye(unit_count("M", M)), w)

    @classmethod
    def graded(cls, square_norms: ArrayLike, w: ArrayLike | None = None) -> Self:
        """Orthogonal units of different lengths: T = diag(square_norms)."""
        norms = checks.array("square_norms", square_norms, ndim=1)
        limits.units("M", len(norms))
        checks.number(f"square_norms[{norms.argmin()}]", norms.min())
        return cls(np.diag(norms), w)

    @classmethod
    def from_vectors(cls, B: ArrayLike, w: ArrayLike | None = None) -> Self:
        """The teacher whose vectors are the rows of the (M, N) array B."""
        B = by_name(B, "teacher", "input")
        vectors = row_vectors("B", B, "M")
        w = in_order(by_name(w, "teacher"), "teacher", labels_of(B, "teacher"))
        teacher = cls(vectors @ vectors.T, w)
        teacher._hold(_B=vectors)  # so that Student.from_vectors works in the same frame
        return teacher

    @classmethod
    def random(cls, M: int, N: int, *, std: float, seed: int, w: ArrayLike | None = None) -> Self:
        """M vectors in N dimensions, whose components are normal with deviation ``std``."""
        rng = seeds.stream(seed, seeds.Use.TEACHER)
        vectors = geometry.random_coordinates(rng, unit_count("M", M), dimension_count(N))
        vectors *= checks.number("std", std)
        teacher = cls(cls.from_vectors(vectors).T, w)
        object.__setattr__(teacher, "_drawn", Drawn(vectors, N, seed))
        return teacher


def own_vectors(teacher: Teacher) -> Array | None:
    """The teacher's vectors, if it was given or drawn with some."""
    if teacher._drawn is None:
        return teacher._B
    vectors, N, seed = teacher._drawn
    limits.memory("The teacher's vectors", 3 * len(vectors) * N, "N")
    normals = seeds.stream(seed, seeds.Use.TEACHER, 1).standard_normal((int(N), vectors.shape[1]))
    frame, triangle = np.linalg.qr(normals)
    return vectors @ (frame * np.sign(triangle.diagonal())).T


def teacher_vectors(teacher: Teacher, N: int) -> Array:
    """The teacher's vectors in N dimensions. Trailing columns of zeros may be left off."""
    given = teacher._B
    if given is not None and given.shape[1] != N:
        raise InputError(
            f"J has {N} columns, but the teacher was made from vectors in {given.shape[1]} "
            "dimensions. Give both the same number."
        )
    return teacher_coordinates(teacher, N) if given is None else given


def teacher_coordinates(teacher: Teacher, N: int) -> Array:
    """Vectors with the overlaps T, along the first min(M, N) axes."""
    needed = rounding.dimensions_needed(teacher.T, teacher._slack)
    if needed > N:
        raise InputError(
            f"The teacher's overlaps T need {needed} dimensions, but N = {N}. "
            "Raise N, or make the teacher from vectors."
        )
    return geometry.coordinates(teacher.T, N)


def unchecked_teacher(T: Array, w: Array) -> Teacher:
    """A teacher that the package has computed, whose overlaps are taken on trust."""
    teacher = object.__new__(Teacher)
    teacher._hold(T=T, w=w, _slack=np.zeros_like(T))
    return teacher
