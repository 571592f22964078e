"""How far overlaps may be from what their owner means: the one tolerance for all checks on them.

A matrix's *slack* says, entry by entry, how much printing or single precision may have changed it.
It decides whether vectors can have the overlaps, how many dimensions they need, and whether two
teachers are the same.
"""

import numpy as np

from ..._base import geometry
from ..._base.checks import Array
from ..._base.errors import InputError, warn

_SINGLE = 1e-5  # of the two vectors' lengths: what a long sum in single precision can lose
_ROUND_OFF = 1e-7  # of the largest overlap
_DIGITS = range(3, 7)  # that printed numbers are taken to have
_PROJECTIONS = 30


def slack_of(C: Array, printed: Array | None = None) -> Array:
    """The slack of the Gram matrix C. The digits of ``printed`` tell how it was rounded.

    Without ``printed`` those of C do, unless it has one or two only: someone chose such numbers.
    """
    lengths = np.sqrt(np.abs(C.diagonal()))
    slack = np.maximum(_SINGLE * np.outer(lengths, lengths), _ROUND_OFF * np.abs(C).max())
    if printed is None and _are_multiples(C, _last_place(C, 2)):
        return slack
    printed = C if printed is None else printed
    for place in (_last_decimal, _last_place):
        digits = next((n for n in _DIGITS if _are_multiples(printed, place(printed, n))), None)
        if digits is not None:
            slack = np.maximum(slack, place(C, digits) / 2)
    return slack


def _last_decimal(values: Array, decimals: int) -> Array:
    return np.full(values.shape, 10.0**-decimals)


def _last_place(values: Array, digits: int) -> Array:
    """What the last of so many significant digits is worth."""
    return 10.0 ** (np.floor(np.log10(np.abs(values).clip(1e-290))) + 1 - digits)


def _are_multiples(values: Array, unit: Array) -> bool:
    counts = values / unit
    return bool((np.abs(counts - np.rint(counts)) <= 1e-7 * np.abs(counts)).all())


def _extents(C: Array, slack: Array) -> tuple[Array, Array, Array]:
    """The eigenvalues of C, its eigenvectors, and the most that the slack adds along each."""
    values, directions = np.linalg.eigh(C)
    return values, directions, (np.abs(directions) * (slack @ np.abs(directions))).sum(axis=0)


def is_possible(C: Array) -> bool:
    """Whether vectors have these very overlaps, so that they need no mending."""
    return bool(np.linalg.eigvalsh(C)[0] >= -_ROUND_OFF * np.abs(C).max())


def check_possible(C: Array, slack: Array, what: str, remedy: str) -> None:
    """Refuse a matrix that no rounding explains as a Gram matrix."""
    values, _, uncertainty = _extents(C, slack)
    if (values < -uncertainty).any():
        raise InputError(
            f"No vectors have {what}: the matrix of overlaps has the negative eigenvalue "
            f"{values[0]:.3g}. {remedy}"
        )


def dimensions_needed(C: Array, slack: Array) -> int:
    """The fewest dimensions in which vectors can have these overlaps."""
    values, _, uncertainty = _extents(C, slack)
    return int((values > uncertainty).sum())


def flattened(C: Array, slack: Array) -> Array:
    """C without the directions whose extent, of either sign, is only rounding."""
    values, directions, uncertainty = _extents(C, slack)
    vectors = directions * np.sqrt(values * (values > uncertainty))
    return vectors @ vectors.T


def nearest_possible(C: Array, K: int, dimensions: int) -> Array:
    """The nearest Gram matrix of vectors in so many dimensions, with the teacher's part kept.

    This is Dykstra's method: project on each condition in turn, and undo the last projection on
    the first before the next.
    """
    T, correction = C[K:, K:], np.zeros(C.shape)
    for _ in range(_PROJECTIONS):
        before = C - correction
        vectors = geometry.square_root(before)[:, :dimensions]
        C = vectors @ vectors.T
        correction = C - before
        C[K:, K:] = T
    # The method only approaches its goal, so the true teacher is turned onto the one it found.
    B = geometry.square_root(T)[:, :dimensions]
    left, _, right = np.linalg.svd(B.T @ vectors[K:], full_matrices=False)
    J = vectors[:K]
    return geometry.stack(J @ J.T, J @ (B @ left @ right).T, T)


def report_move(given: Array, moved: Array, what: str) -> None:
    """Warn of a change that single precision would show, or that shrinks a vector by much."""
    change, scale = np.abs(moved - given).max(), np.abs(given).max()
    shrunk = moved.diagonal() < given.diagonal() / 2 - geometry.NO_EXTENT * scale
    if change > _SINGLE * scale or shrunk.any():
        warn(
            f"No vectors have exactly {what}, which look rounded. The nearest possible ones are "
            f"used, and differ by up to {change:.1e}. Errors of that size mean nothing; give more "
            "digits to see them."
        )
