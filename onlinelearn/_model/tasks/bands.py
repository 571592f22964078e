"""A teacher and its inputs, band by band.

A band is the space in which the inputs' covariance has one eigenvalue λ. With Cˡ the overlaps of
the parts of all vectors in band l, the fields have the covariance C = Σ λₗ Cˡ.
"""

import numpy as np

from ..._base import geometry
from ..._base.checks import Array
from ..._base.errors import InputError
from ..overlaps.teacher import Teacher, own_vectors, teacher_coordinates
from .inputs import Inputs


def summed(variances: Array, overlaps: Array) -> Array:
    """The covariances of the fields, from the overlaps in each band."""
    return np.einsum("l,...lpq->...pq", variances, overlaps)


class Bands:
    """Vectors here are along the inputs' principal axes, where a band is a run of coordinates."""

    def __init__(self, inputs: Inputs, teacher: Teacher) -> None:
        self.inputs, along_axes = inputs, inputs._variances
        self._starts = np.flatnonzero(np.diff(along_axes, prepend=np.inf))
        self.variances = along_axes[self._starts]
        self.shares = np.diff(self._starts, append=inputs.N) / inputs.N
        # With one band of Gaussian inputs, all directions are alike.
        self.need_vectors = len(self.variances) > 1 or inputs._kind == "data"
        self.given_B = self._teacher_vectors(teacher)
        self.B = inputs._to_axes(self.given_B)
        self.T_bands = self.overlaps(self.B, self.B) if self.need_vectors else teacher.T[None]
        self.T = summed(self.variances, self.T_bands)

    def overlaps(self, U: Array, V: Array) -> Array:
        """Of the rows of U with those of V, in each band."""
        # Row by row, as all the products at once would take K × K × N numbers.
        return np.stack([np.add.reduceat(row * V, self._starts, axis=1).T for row in U], axis=1)

    def vectors(self, Q: Array, R: Array) -> Array:
        """Students with these overlaps in each band."""
        parts = []
        for B, own, shared in zip(np.split(self.B, self._starts[1:], axis=1), Q, R, strict=True):
            inside = shared @ np.linalg.pinv(B.T, rtol=geometry.NO_EXTENT**0.5)
            outside = geometry.square_root(own - inside @ inside.T)
            some = np.hstack([B.T, np.eye(B.shape[1], len(own))])
            free = np.linalg.qr(some).Q[:, len(B) :][:, : len(own)]
            if (outside[:, free.shape[1] :] ** 2).sum() > geometry.NO_EXTENT * Q.max():
                raise InputError(
                    "These overlaps need more dimensions than a band of the inputs has, so no "
                    "network has them: they are a mean over many. Start from model.sample_student, "
                    "from Student.from_vectors, or from a result of simulate."
                )
            # Unlike principal axes, triangular coordinates leave LAPACK nothing to choose.
            parts.append(inside + geometry.coordinates(outside @ outside.T, free.shape[1]) @ free.T)
        return np.hstack(parts)

    def _teacher_vectors(self, teacher: Teacher) -> Array:
        N, B = self.inputs.N, own_vectors(teacher)
        if B is None and self.need_vectors:
            raise InputError(
                "The teacher has overlaps only, but with these inputs the directions of its "
                f"vectors matter. Make it with Teacher.from_vectors(B), or with "
                f"Teacher.random(M, N={N}, std={N**-0.5:.3g}, seed=0)."
            )
        if B is None:
            B = teacher_coordinates(teacher, N)
            return np.pad(B, [(0, 0), (0, N - B.shape[1])])
        if B.shape[1] != N:
            raise InputError(
                f"The teacher's vectors have {B.shape[1]} components, but an input has {N}. "
                "Give both the same width; a column of labels is no part of an input."
            )
        return B
