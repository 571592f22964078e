"""Where a run among correlated inputs starts: a student's overlaps in each band."""

import numpy as np

from ..._base import geometry
from ..._base.checks import Array
from ..._base.errors import InputError
from ..overlaps.state import StateLayout
from ..overlaps.student import Details, Student
from ..overlaps.teacher import Teacher
from .bands import Bands, summed
from .start import Start


class BandedStart(Start):
    """A start among correlated inputs. ``C`` is the covariance of the fields."""

    def __init__(self, student: Student, teacher: Teacher, bands: Bands) -> None:
        self._bands = bands
        self._J: Array | None = None
        known = student._details if isinstance(student, Student) else Details()
        if known.band_variance is not None:
            self.K, self.w = student.K, student.w
            self._Q, self._R = self._from_result(student, known.band_variance)
        elif known.J is not None:
            self.K, self.w = student.K, student.w
            self._Q, self._R = self._from_vectors(known.J, known.B)
        else:
            super().__init__(student, teacher)
            if bands.need_vectors:
                raise InputError(
                    "The student has overlaps only, but with these inputs the directions of its "
                    "vectors matter. Make it with model.sample_student or Student.from_vectors."
                )
            self._Q, self._R = self.Q[None], self.R[None]
        Q, R = (summed(bands.variances, one) for one in (self._Q, self._R))
        self.C = geometry.stack(Q, R, bands.T)

    def state(self, layout: StateLayout) -> Array:
        return layout.pack(Q=self._Q, R=self._R, w=self.w)

    def square_lengths(self) -> Array:
        return self._Q.sum(axis=0).diagonal()

    def lack_of_room(self, N: int) -> str | None:
        return None

    def vectors(self, N: int) -> tuple[Array, Array]:
        """Students and teacher along the inputs' principal axes."""
        if self._J is None and self._bands.inputs._kind == "data":
            raise InputError(
                "The student is a mean of the theory, and training on data needs its vectors. "
                "Start from model.sample_student, Student.from_vectors or a result of simulate."
            )
        return self._bands.vectors(self._Q, self._R) if self._J is None else self._J, self._bands.B

    def _from_vectors(self, J: Array, B: Array | None) -> tuple[Array, Array]:
        bands = self._bands
        if J.shape[1] != bands.inputs.N:
            raise InputError(
                f"The student's vectors have {J.shape[1]} components, but an input has "
                f"{bands.inputs.N}. Give both the same width."
            )
        if B is not None and not _is_close(B, bands.given_B):
            raise InputError(
                "The student was made for a teacher with other vectors. Make it again, with "
                "Student.from_vectors(J, model.teacher)."
            )
        self._J = bands.inputs._to_axes(J)
        return bands.overlaps(self._J, self._J), bands.overlaps(self._J, bands.B)

    def _from_result(self, student: Student, variances: Array) -> tuple[Array, Array]:
        bands, known = self._bands, student._details
        Q, R = known.Q_band, known.R_band
        if Q is None and known.J is not None:
            return self._from_vectors(known.J, known.B)
        if len(variances) == 1 and known.J is None:
            Q, R = student.Q[None] / variances, student.R[None] / variances
        if Q is None or R is None or not _adds_up(variances, Q, R, student):
            raise InputError(
                "With correlated inputs a run goes on from its overlaps in each band, and the "
                "result holds those only for its last time, with its units as they were. Take that "
                "student, or compute it again with keep_bands=True in solve, or keep_vectors=True."
            )
        if known.J is not None:  # Vectors can go on among other inputs too.
            return self._from_vectors(known.J, known.B)
        assert known.T is not None
        if not (_is_close(variances, bands.variances) and _is_close(known.T, bands.T)):
            raise InputError(
                "The student comes from a run with other inputs or another teacher, so its bands "
                "are not these. Continue with the same model, or from a result of simulate."
            )
        return Q, R


def _adds_up(variances: Array, Q: Array, R: Array, student: Student) -> bool:
    parts = np.tensordot(variances, np.concatenate([Q, R], axis=-1), 1)
    return _is_close(parts, np.hstack([student.Q, student.R]), 1e-12)


def _is_close(first: Array, second: Array, tolerance: float = 1e-6) -> bool:
    scale = np.abs(second).max()
    return first.shape == second.shape and np.allclose(
        first, second, rtol=0, atol=tolerance * scale
    )
