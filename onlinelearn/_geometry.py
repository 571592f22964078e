"""From vectors to their overlaps and back."""

import numpy as np

from ._checks import Array
from ._errors import InputError

ROUND_OFF = 1e-7  # allowed in overlaps, relative to the largest square norm
NO_EXTENT = 1e-9  # a direction with a smaller relative eigenvalue needs no dimension


def stack(Q: Array, R: Array, T: Array) -> Array:
    """The Gram matrix C of all K + M units, students first."""
    K, M = R.shape
    C = np.empty((K + M, K + M))
    C[:K, :K], C[:K, K:], C[K:, :K], C[K:, K:] = Q, R, R.T, T
    return C


def check_possible(C: Array, what: str, remedy: str) -> None:
    """Refuse a matrix that is the Gram matrix of no vectors."""
    lowest = np.linalg.eigvalsh(C)[0]
    if lowest < -ROUND_OFF * np.abs(C).max():
        raise InputError(
            f"No vectors have {what}: the matrix of overlaps has the negative eigenvalue "
            f"{lowest:.3g}. {remedy}"
        )


def dimensions_needed(C: Array) -> int:
    """The fewest dimensions in which vectors can have these overlaps."""
    return int((np.linalg.eigvalsh(C) > NO_EXTENT * np.abs(C).max()).sum())


def lack_of_room(C: Array, N: int) -> str | None:
    """What to tell the user if these overlaps do not fit into N dimensions."""
    if len(C) <= N or (needed := dimensions_needed(C)) <= N:
        return None
    return (
        f"These overlaps need {needed} dimensions, but N = {N}, so no real network has them. "
        "Raise N, or start from model.sample_student."
    )


def coordinates(C: Array, dimensions: int) -> Array:
    """Vectors, as rows, with the overlaps C. Row p has zeros after its first p + 1 entries."""
    values, directions = np.linalg.eigh(C)
    values[values < 1e-14 * values[-1]] = 0
    vectors = (directions * np.sqrt(values.clip(0)))[:, ::-1][:, :dimensions]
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
