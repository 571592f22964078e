"""Teachers and students, described by the overlaps of their units' vectors."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..._base import checks, geometry, limits, seeds
from ..._base.checks import Array
from ..._base.errors import InputError
from ..._results.blocks import BLOCKS
from ..._results.layout import AT_THE_END, QUANTITIES
from ..._results.reading import one_moment
from . import rounding
from .labelled import by_name, in_order, labels_of

_WITH_INPUTS = ("J", "B", "Q_band", "R_band", "band_variance")


class _Value:
    """Equality, hashing and pickling for an immutable holder of arrays."""

    def _hold(self, **arrays: Array | None) -> None:
        for name, values in arrays.items():
            object.__setattr__(self, name, None if values is None else checks.frozen(values))

    def _key(self) -> tuple[Any, ...]:
        public = [values for name, values in vars(self).items() if not name.startswith("_")]
        return tuple(tuple(values.flat) for values in public)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._hold(**{name: one for name, one in state.items() if isinstance(one, np.ndarray)})


@dataclass(frozen=True, init=False, eq=False)
class Teacher(_Value):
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

    def __init__(self, T: ArrayLike, w: ArrayLike | None = None) -> None:
        T = by_name(T, "teacher", "teacher_2")
        units = labels_of(T, "teacher")
        given = _square_matrix("T", in_order(T, "teacher_2", units), "M")
        slack = rounding.slack_of(given)
        overlaps = _gram_matrix("T", given, slack)
        if not rounding.is_possible(overlaps):
            overlaps = rounding.flattened(overlaps, slack)
            rounding.report_move(given, overlaps, "the overlaps T")
        w = _output_weights(in_order(by_name(w, "teacher"), "teacher", units), len(given), "T")
        self._hold(T=overlaps, w=w, _B=None, _slack=slack)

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
        vectors = _vectors("B", B, "M")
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
        vars(teacher)["_drawn"] = vectors, N, seed  # `own_vectors` gives them their directions
        return teacher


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

    Notes
    -----
    Labelled arrays are read by the names ``student`` and ``teacher``, and R and w follow the
    labels of Q. Overlaps may be rounded to three digits or more, or be in single precision: a run
    then starts from the nearest ones that vectors can have.

    Examples
    --------
    >>> teacher = ol.Teacher.from_vectors([[1, 0, 0]])
    >>> student = ol.Student.from_vectors([[0.5, 0.5, 0]], teacher)
    >>> print(student.Q, student.R)
    [[0.5]] [[0.5]]
    """

    Q: Array
    R: Array
    w: Array

    def __init__(self, Q: ArrayLike, R: ArrayLike, w: ArrayLike | None = None) -> None:
        Q = by_name(Q, "student", "student_2")
        units = labels_of(Q, "student")
        own = _square_matrix("Q", in_order(Q, "student_2", units), "K")
        R = in_order(by_name(R, "student", "teacher"), "student", units)
        shared = _bounded("R", R, ndim=2)
        if np.ndim(R) == 1 and len(own) > 1 and "teacher" not in getattr(R, "dims", ()):
            shared = shared.T  # a column, for a teacher of one unit
        if len(shared) != len(own):
            raise InputError(
                f"R has shape {shared.shape}, but Q has {len(own)} units. "
                "Give R a row for each student unit and a column for each teacher unit."
            )
        own = _gram_matrix("Q", own, rounding.slack_of(own, np.hstack([own, shared])))
        w = _output_weights(in_order(by_name(w, "student"), "student", units), len(own), "Q")
        self._hold(Q=own, R=shared, w=w, _T=None)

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
        J = by_name(J, "student", "input")
        vectors = _vectors("J", J, "K")
        w = in_order(by_name(w, "student"), "student", labels_of(J, "student"))
        if not isinstance(teacher, Teacher):
            teacher = Teacher.from_vectors(teacher)
        B = teacher_vectors(teacher, vectors.shape[1])
        student = cls(vectors @ vectors.T, vectors[:, : B.shape[1]] @ B.T, w)
        student = student_for(teacher.T, student.Q, student.R, student.w)
        student._hold(_J=vectors, _B=vars(teacher)["_B"])  # for correlated inputs
        return student

    @classmethod
    def from_result(cls, ds: xr.Dataset) -> "Student":
        """The student of one run of a result, at its selected time or else at its last.

        It keeps what else a run needs in order to go on: ``w_cov``, and with `Inputs` the vectors
        or the overlaps in each band. A result has those at its last time, or at all times if
        they were kept.
        """
        run = one_moment(ds)
        student = student_for(run["T"].values, run["Q"].values, run["R"].values, run["w"].values)
        if "J" in run:  # These say all, and at this time, which need not be the last.
            run = run.drop_vars(AT_THE_END, errors="ignore")
        for name in ("w_cov", *(_WITH_INPUTS if "band_variance" in run else ())):
            if found := [one for one in (name, f"{name}_end") if one in run]:
                student._hold(**{f"_{name}": run[found[0]].transpose(*QUANTITIES[name][0]).values})
        return student


def blocks_of(student: Student) -> dict[str, Array]:
    """The blocks of a state that a student holds. Any other starts at zero."""
    return {name: one for name in BLOCKS if (one := held(student, name)) is not None}


def held(student: Student, name: str) -> Array | None:
    """One of a student's arrays, public or not, if it has it."""
    return vars(student).get(name, vars(student).get(f"_{name}"))


def student_for(T: Array, Q: Array, R: Array, w: Array) -> Student:
    """A student that the package computed for the teacher with overlaps T, and that remembers it.

    Its overlaps are taken on trust, so that any run can be continued: a loose tolerance or a
    first-order theory can stray a little from what vectors allow.
    """
    student = object.__new__(Student)
    student._hold(Q=Q, R=R, w=w, _T=T)
    return student


def own_vectors(teacher: Teacher) -> Array | None:
    """The teacher's vectors, if it was given or drawn with some."""
    if "_drawn" not in vars(teacher):
        return vars(teacher)["_B"]
    vectors, N, seed = vars(teacher)["_drawn"]
    limits.memory("The teacher's vectors", 3 * len(vectors) * N, "N")
    normals = seeds.stream(seed, seeds.Use.TEACHER, 1).standard_normal((int(N), vectors.shape[1]))
    frame, triangle = np.linalg.qr(normals)
    return vectors @ (frame * np.sign(triangle.diagonal())).T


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
    needed = rounding.dimensions_needed(teacher.T, vars(teacher)["_slack"])
    if needed > N:
        raise InputError(
            f"The teacher's overlaps T need {needed} dimensions, but N = {N}. "
            "Raise N, or make the teacher from vectors."
        )
    return geometry.coordinates(teacher.T, N)


def unit_count(name: str, count: int) -> int:
    """A checked K or M."""
    return limits.units(name, checks.whole(name, count))


def dimension_count(N: object) -> int:
    """A checked N."""
    count = checks.whole("N", N)
    limits.at_most("N", count, limits.DIMENSIONS, "N")
    return count


def _bounded(name: str, values: ArrayLike, *, ndim: int) -> Array:
    result = checks.array(name, values, ndim=ndim)
    limits.at_most(f"The largest entry of {name}", np.abs(result).max(), limits.MAGNITUDE, name)
    return result


def _vectors(name: str, values: ArrayLike, count: str) -> Array:
    vectors = _bounded(name, values, ndim=2)
    limits.units(f"{count} (rows of {name})", len(vectors))
    return vectors


def _square_matrix(name: str, values: ArrayLike, count: str) -> Array:
    matrix = _vectors(name, values, count)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{name} has shape {np.shape(values)}. Give a square matrix.")
    return matrix


def _gram_matrix(name: str, matrix: Array, slack: Array) -> Array:
    mismatch = np.abs(matrix - matrix.T) - 2.001 * slack  # twins may have been rounded apart
    if mismatch.max() > 0:
        i, k = np.unravel_index(mismatch.argmax(), matrix.shape)
        raise InputError(
            f"{name} is not symmetric: {name}[{i}, {k}] = {matrix[i, k]} but "
            f"{name}[{k}, {i}] = {matrix[k, i]}. Make the two equal."
        )
    remedy = "Make the diagonal larger, or the other entries smaller."
    matrix = (matrix + matrix.T) / 2
    rounding.check_possible(matrix, slack, f"the overlaps {name} = {checks.shown(matrix)}", remedy)
    return matrix


def _output_weights(w: ArrayLike | None, count: int, matrix: str) -> Array:
    weights = np.ones(count) if w is None else _bounded("w", w, ndim=1)
    if len(weights) != count:
        raise InputError(
            f"w = {checks.shown(weights)} has {len(weights)} entries, but {matrix} has {count} "
            "units. Give one output weight for each unit."
        )
    return weights
