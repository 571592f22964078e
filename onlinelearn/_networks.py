"""Teachers and students, described by the overlaps of their units' vectors."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from . import _checks, _geometry, _limits, _seeds
from ._checks import Array
from ._errors import InputError
from ._results import layout


class _Value:
    """Equality, hashing and pickling for an immutable holder of arrays."""

    def _hold(self, **arrays: Array | None) -> None:
        for name, values in arrays.items():
            object.__setattr__(self, name, None if values is None else _checks.frozen(values))

    def _key(self) -> tuple[Any, ...]:
        public = [values for name, values in vars(self).items() if not name.startswith("_")]
        return tuple(tuple(values.flat) for values in public)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __setstate__(self, state: dict[str, Array | None]) -> None:
        self._hold(**state)


@dataclass(frozen=True, init=False, eq=False)
class Teacher(_Value):
    """The network that labels the examples.

    Parameters
    ----------
    T : (M, M) array
        The overlaps Tₙₘ = Bₙ·Bₘ of its units' vectors.
    w : (M,) array, optional
        Its output weights, of any sign. Ones by default.
    """

    T: Array
    w: Array

    def __init__(self, T: ArrayLike, w: ArrayLike | None = None) -> None:
        overlaps = _gram_matrix("T", T, "M")
        self._hold(T=overlaps, w=_output_weights(w, len(overlaps), "T"), _B=None)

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
        norms = _checks.array("square_norms", square_norms, ndim=1)
        _limits.units("M", len(norms))
        _checks.number(f"square_norms[{norms.argmin()}]", norms.min())
        return cls(np.diag(norms), w)

    @classmethod
    def from_vectors(cls, B: ArrayLike, w: ArrayLike | None = None) -> Self:
        """The teacher whose vectors are the rows of the (M, N) array B."""
        vectors = _vectors("B", B, "M")
        teacher = cls(vectors @ vectors.T, w)
        teacher._hold(_B=vectors)  # so that Student.from_vectors works in the same frame
        return teacher

    @classmethod
    def random(cls, M: int, N: int, *, std: float, seed: int, w: ArrayLike | None = None) -> Self:
        """M vectors in N dimensions, whose components are normal with deviation ``std``."""
        rng = _seeds.stream(seed, _seeds.Use.TEACHER)
        vectors = _geometry.random_coordinates(rng, unit_count("M", M), dimension_count(N))
        return cls(cls.from_vectors(_checks.number("std", std) * vectors).T, w)


@dataclass(frozen=True, init=False, eq=False)
class Student(_Value):
    """The network that learns.

    Parameters
    ----------
    Q : (K, K) array
        The overlaps Qᵢₖ = Jᵢ·Jₖ of its units' vectors.
    R : (K, M) array
        Their overlaps Rᵢₙ = Jᵢ·Bₙ with the teacher's.
    w : (K,) array, optional
        Its output weights. Ones by default.
    """

    Q: Array
    R: Array
    w: Array

    def __init__(self, Q: ArrayLike, R: ArrayLike, w: ArrayLike | None = None) -> None:
        own = _gram_matrix("Q", Q, "K")
        shared = _bounded("R", R, ndim=2)
        if len(shared) != len(own):
            raise InputError(
                f"R has shape {shared.shape}, but Q has {len(own)} units. "
                "Give R a row for each student unit and a column for each teacher unit."
            )
        self._hold(Q=own, R=shared, w=_output_weights(w, len(own), "Q"), _T=None)

    @property
    def K(self) -> int:
        """The number of units."""
        return len(self.w)

    @classmethod
    def from_vectors(
        cls, J: ArrayLike, teacher: Teacher | ArrayLike, w: ArrayLike | None = None
    ) -> "Student":
        """The student whose vectors are the rows of the (K, N) array J.

        ``teacher`` is the (M, N) array of the teacher's vectors, or a `Teacher` that was made by
        `Teacher.from_vectors`. Any other teacher has overlaps only, and is laid along the first M
        axes: its vectors are the rows of the Cholesky factor of T.
        """
        vectors = _vectors("J", J, "K")
        if not isinstance(teacher, Teacher):
            teacher = Teacher.from_vectors(teacher)
        B = teacher_vectors(teacher, vectors.shape[1])
        student = cls(vectors @ vectors.T, vectors[:, : B.shape[1]] @ B.T, w)
        return student_for(teacher.T, student.Q, student.R, student.w)

    @classmethod
    def from_result(cls, ds: xr.Dataset) -> "Student":
        """The student of one run of a result, at its selected time or else at its last."""
        run = layout.one_moment(ds)
        return student_for(run["T"].values, run["Q"].values, run["R"].values, run["w"].values)


def student_for(T: Array, Q: Array, R: Array, w: Array) -> Student:
    """A student that the package computed for the teacher with overlaps T, and that remembers it.

    Its overlaps are taken on trust, so that any run can be continued: a loose tolerance or a
    first-order theory can stray a little from what vectors allow.
    """
    student = object.__new__(Student)
    student._hold(Q=Q, R=R, w=w, _T=T)
    return student


def joint_overlaps(student: Student, teacher: Teacher) -> Array:
    """The Gram matrix of a student and a teacher, after checking that they belong together."""
    _checks.instance("student", student, Student, "Make one with model.random_student(K, seed=0).")
    if student.R.shape[1] != teacher.M:
        raise InputError(
            f"The student's R has shape {student.R.shape}, but the teacher has M = {teacher.M} "
            "units. Give R a column for each teacher unit."
        )
    C = _geometry.stack(student.Q, student.R, teacher.T)
    remembered = vars(student)["_T"]
    if remembered is None:
        remedy = "Make R smaller or Q larger: Q − R T⁻¹ Rᵀ may have no negative eigenvalue."
        _geometry.check_possible(C, f"this Q and T with R = {_checks.shown(student.R)}", remedy)
    elif np.abs(remembered - teacher.T).max() > 1e-12 * np.abs(teacher.T).max():
        raise InputError(
            f"The student was made for a teacher with T = {_checks.shown(remembered)}, not "
            f"T = {_checks.shown(teacher.T)}. Make a student for this teacher. To switch tasks, "
            "keep one teacher with the units of both, and change its w."
        )
    return C


def teacher_vectors(teacher: Teacher, N: int) -> Array:
    """The teacher's vectors in N dimensions. Trailing columns of zeros may be left off."""
    given = vars(teacher)["_B"]
    if given is not None and given.shape[1] != N:
        raise InputError(
            f"J has {N} columns, but the teacher was made from vectors in {given.shape[1]} "
            "dimensions. Give both the same number."
        )
    return teacher_coordinates(teacher, N) if given is None else given


def teacher_coordinates(teacher: Teacher, N: int) -> Array:
    """Vectors with the overlaps T, along the first min(M, N) axes."""
    needed = _geometry.dimensions_needed(teacher.T)
    if needed > N:
        raise InputError(
            f"The teacher's overlaps T need {needed} dimensions, but N = {N}. "
            "Raise N, or make the teacher from vectors."
        )
    return _geometry.coordinates(teacher.T, N)


def unit_count(name: str, count: int) -> int:
    """A checked K or M."""
    return _limits.units(name, _checks.whole(name, count))


def dimension_count(N: object) -> int:
    """A checked N."""
    count = _checks.whole("N", N)
    _limits.at_most("N", count, _limits.DIMENSIONS, "N")
    return count


def _bounded(name: str, values: ArrayLike, *, ndim: int) -> Array:
    result = _checks.array(name, values, ndim=ndim)
    _limits.at_most(f"The largest entry of {name}", np.abs(result).max(), _limits.MAGNITUDE, name)
    return result


def _vectors(name: str, values: ArrayLike, count: str) -> Array:
    vectors = _bounded(name, values, ndim=2)
    _limits.units(f"{count} (rows of {name})", len(vectors))
    return vectors


def _gram_matrix(name: str, values: ArrayLike, count: str) -> Array:
    matrix = _vectors(name, values, count)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{name} has shape {matrix.shape}. Give a square matrix.")
    mismatch = np.abs(matrix - matrix.T)
    if mismatch.max() > _geometry.ROUND_OFF * np.abs(matrix).max():
        i, k = np.unravel_index(mismatch.argmax(), matrix.shape)
        raise InputError(
            f"{name} is not symmetric: {name}[{i}, {k}] = {matrix[i, k]} but "
            f"{name}[{k}, {i}] = {matrix[k, i]}. Make the two equal."
        )
    remedy = "Make the diagonal larger, or the other entries smaller."
    _geometry.check_possible(matrix, f"the overlaps {name} = {_checks.shown(matrix)}", remedy)
    return (matrix + matrix.T) / 2


def _output_weights(w: ArrayLike | None, count: int, matrix: str) -> Array:
    weights = np.ones(count) if w is None else _bounded("w", w, ndim=1)
    if len(weights) != count:
        raise InputError(
            f"w = {_checks.shown(weights)} has {len(weights)} entries, but {matrix} has {count} "
            "units. Give one output weight for each unit."
        )
    return weights
