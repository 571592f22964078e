"""Checks on the counts, matrices and weights from which a teacher or a student is made."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._base import checks, limits
from ..._base.checks import Array
from ..._base.errors import InputError
from . import rounding


class Frozen:
    """Equality, hashing and pickling for an immutable holder of arrays."""

    def _hold(self, **arrays: Array) -> None:
        for name, values in arrays.items():
            object.__setattr__(self, name, checks.frozen(values))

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


def unit_count(name: str, count: int) -> int:
    """A checked K or M."""
    return limits.units(name, checks.whole(name, count))


def dimension_count(N: object) -> int:
    """A checked N."""
    count = checks.whole("N", N)
    limits.at_most("N", count, limits.DIMENSIONS, "N")
    return count


def bounded(name: str, values: ArrayLike, *, ndim: int) -> Array:
    """An array of numbers that are small enough to be multiplied."""
    result = checks.array(name, values, ndim=ndim)
    limits.at_most(f"The largest entry of {name}", np.abs(result).max(), limits.MAGNITUDE, name)
    return result


def row_vectors(name: str, values: ArrayLike, count: str) -> Array:
    """A matrix with a row for each unit. ``count`` is "K" or "M"."""
    vectors = bounded(name, values, ndim=2)
    limits.units(f"{count} (rows of {name})", len(vectors))
    return vectors


def square_matrix(name: str, values: ArrayLike, count: str) -> Array:
    """A matrix with a row and a column for each unit."""
    matrix = row_vectors(name, values, count)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{name} has shape {np.shape(values)}. Give a square matrix.")
    return matrix


def gram_matrix(name: str, matrix: Array, slack: Array) -> Array:
    """The matrix made symmetric, if vectors can have such overlaps up to their rounding."""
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


def output_weights(w: ArrayLike | None, count: int, matrix: str) -> Array:
    """One weight for each unit of the named matrix; ones if none are given."""
    weights = np.ones(count) if w is None else bounded("w", w, ndim=1)
    if len(weights) != count:
        raise InputError(
            f"w = {checks.shown(weights)} has {len(weights)} entries, but {matrix} has {count} "
            "units. Give one output weight for each unit."
        )
    return weights
