"""From vectors to their overlaps and back."""

import numpy as np

from .checks import Array

NO_EXTENT = 1e-9  # of the widest: no calculation divides by a thinner direction


def stack(Q: Array, R: Array, T: Array) -> Array:
    """The Gram matrix C of all K + M units, students first."""
    *leading, K, M = R.shape
    C = np.empty((*leading, K + M, K + M))
    C[..., :K, :K], C[..., :K, K:], C[..., K:, :K], C[..., K:, K:] = Q, R, R.mT, T
    return C


def outside_teacher(Q: Array, R: Array, T: Array) -> Array:
    """Q − R T⁻¹ Rᵀ: the overlaps of the students' parts outside the teacher's span."""
    return Q - R @ np.linalg.pinv(T, rtol=NO_EXTENT, hermitian=True) @ R.mT


def square_root(C: Array) -> Array:
    """Vectors, as rows, with the overlaps C, along their principal axes: the widest first."""
    values, directions = np.linalg.eigh(C)
    values[values < 1e-14 * values[-1]] = 0
    return (directions * np.sqrt(values.clip(0)))[:, ::-1]


def symmetric_root(C: Array) -> Array:
    """Vectors with the overlaps C, in axes that treat equal units alike."""
    values, directions = np.linalg.eigh(C)
    values[values < 1e-14 * values[-1]] = 0
    return (directions * np.sqrt(values.clip(0))) @ directions.T


def principal_axes(rows: Array) -> tuple[Array, Array]:
    """The rows' mean squares along those axes, largest first, and the axes as columns.

    There are as many as the shorter side has, and that side sets the cost.
    """
    if len(rows) >= rows.shape[1]:
        values, axes = np.linalg.eigh(rows.T @ rows / len(rows))
        return values[::-1], np.ascontiguousarray(axes[:, ::-1])
    axes, extents, _ = np.linalg.svd(rows.T, full_matrices=False)
    return extents**2 / len(rows), np.ascontiguousarray(axes)


def spanning(C: Array) -> Array:
    """As `square_root`, in only as many axes as the vectors span."""
    vectors = square_root(C)
    extents = (vectors**2).sum(axis=0)
    return vectors[:, extents > NO_EXTENT * extents[0]]


def coordinates(C: Array, dimensions: int) -> Array:
    """Vectors, as rows, with the overlaps C. Row p has zeros after its first p + 1 entries."""
    vectors = square_root(C)[:, :dimensions]
    triangular = np.linalg.qr(vectors.T).R.T
    triangular *= np.where(triangular.diagonal() < 0, -1, 1)
    # Equal units get the very same vector, or learning would magnify the round-off between them.
    _, first, twin = np.unique(C, axis=0, return_index=True, return_inverse=True)
    return np.ascontiguousarray(triangular[first[twin.ravel()]])


def random_coordinates(rng: np.random.Generator, count: int, dimensions: int) -> Array:
    """Standard normal vectors, turned so that they need at most ``count`` coordinates.

    This is Bartlett's decomposition, and its cost does not depend on ``dimensions``.
    """
    used = np.arange(min(count, dimensions))
    vectors = np.tril(rng.standard_normal((count, len(used))), -1)
    vectors[used, used] = np.sqrt(rng.chisquare(dimensions - used))
    return vectors
