"""Where a run starts: a student set beside a teacher, in overlaps that vectors can have."""

import numpy as np

from ..._base import checks, geometry
from ..._base.checks import Array
from ..._base.errors import InputError
from ..overlaps import rounding
from ..overlaps.state import StateLayout
from ..overlaps.student import Student, blocks_of, was_made_for
from ..overlaps.teacher import Teacher


class Start:
    """The Gram matrix ``C`` of a student and a teacher that belong together, and ``w``."""

    def __init__(self, student: Student, teacher: Teacher) -> None:
        remedy = "Make one with model.random_student(K, seed=0)."
        checks.instance("student", student, Student, remedy)
        if student.R.shape[1] != teacher.M:
            raise InputError(
                f"The student's R has shape {student.R.shape}, but the teacher has M = {teacher.M} "
                "units. Give R a column for each teacher unit."
            )
        if student._details.band_variance is not None:
            raise InputError(
                "The student comes from a run with Inputs, and this model has none. Give it the "
                "same inputs, or make the student with Student.from_vectors."
            )
        self.K, self.w, self._teacher = student.K, student.w, teacher
        self._blocks = blocks_of(student)
        self._given = self.C = geometry.stack(student.Q, student.R, teacher.T)
        if not was_made_for(student, teacher) and not rounding.is_possible(self.C):
            self._move(
                len(self.C),
                f"this Q and T with R = {checks.shown(student.R)}",
                "Make R smaller or Q larger: Q − R T⁻¹ Rᵀ may have no negative eigenvalue.",
            )

    @property
    def Q(self) -> Array:
        return self.C[: self.K, : self.K]

    @property
    def R(self) -> Array:
        return self.C[: self.K, self.K :]

    def state(self, layout: StateLayout) -> Array:
        """The start as a flat state."""
        return layout.pack_shared(**self._blocks | {"Q": self.Q, "R": self.R})

    def square_lengths(self) -> Array:
        return self.Q.diagonal()

    def lack_of_room(self, N: int) -> str | None:
        """What to tell the user if these overlaps do not fit into N dimensions."""
        if len(self.C) <= N:
            return None
        needed = rounding.dimensions_needed(self._given, self._slack())
        if needed <= N:
            return None
        return (
            f"These overlaps need {needed} dimensions, but N = {N}, so no real network has them. "
            "Raise N, or start from model.sample_student."
        )

    def vectors(self, N: int) -> tuple[Array, Array]:
        """Students and teacher in N dimensions, in as few leading axes as they need."""
        if complaint := self.lack_of_room(N):
            raise InputError(complaint)
        left_over = np.linalg.eigvalsh(self.C)[:-N].max(initial=0)
        if left_over > geometry.NO_EXTENT * self.C.max() or not rounding.is_possible(self.C):
            remedy = "Start from model.sample_student, or from a result with first_order=False."
            self._move(N, "this student's overlaps", remedy)
        M = self._teacher.M
        teacher_first = geometry.coordinates(np.roll(self.C, (M, M), axis=(0, 1)), N)
        return teacher_first[M:], teacher_first[:M, :M].copy()

    def _slack(self) -> Array:
        slack = rounding.slack_of(self._given, self._given[: self.K])
        slack[self.K :, self.K :] = self._teacher._slack
        return slack

    def _move(self, dimensions: int, what: str, remedy: str) -> None:
        rounding.check_possible(self._given, self._slack(), what, remedy)
        before, self.C = self.C, rounding.nearest_possible(self._given, self.K, dimensions)
        rounding.report_move(before, self.C, "these overlaps Q and R")
