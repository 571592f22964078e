"""Matrix products for compiled code."""

import functools
from typing import Any

import numpy as np

from ..checks import Array
from .decorators import formula, outer_loop

_WORTH_BLAS = 3000  # multiplications; below it the call costs more than it saves
_LINE = 64  # bytes


def aligned_zeros(shape: Any) -> Array:
    """Zeros that begin at a line of the processor's cache, so that no vector straddles two."""
    size = int(np.prod(shape))
    room = np.zeros(size + _LINE // 8)
    return room[-room.ctypes.data % _LINE // 8 :][:size].reshape(shape)


@functools.partial(formula, _nrt=True)  # Numba's np.dot insists on reference counts
def _blas_multiply(A: Array, B: Array, out: Array) -> None:
    np.dot(A, B, out)


@outer_loop
def multiply(A: Array, B: Array, out: Array) -> None:
    """out = A B."""
    if A.size * B.shape[1] > _WORTH_BLAS:
        _blas_multiply(A, B, out)
    else:
        multiply_in_order(A, B, out)


@formula
def multiply_in_order(A: Array, B: Array, out: Array) -> None:
    """out = A B with every entry summed alike, so that an exact symmetry stays exact."""
    rows, columns = out.shape
    # Four sums at a time, which do not wait for each other. An odd edge is done twice.
    for i in range((rows + 1) // 2):
        top, bottom = np.uint64(2 * i), np.uint64(min(2 * i + 1, rows - 1))
        for j in range((columns + 1) // 2):
            left, right = np.uint64(2 * j), np.uint64(min(2 * j + 1, columns - 1))
            a = b = c = d = 0.0
            for k in range(len(B)):
                a += A[top, k] * B[k, left]
                b += A[top, k] * B[k, right]
                c += A[bottom, k] * B[k, left]
                d += A[bottom, k] * B[k, right]
            out[top, left], out[top, right], out[bottom, left], out[bottom, right] = a, b, c, d


@functools.partial(formula, forceinline=True, fastmath={"contract", "reassoc"})
def dot(x: Array, y: Array) -> float:
    """x·y over the length of x, summed in whichever order is fastest."""
    total = 0.0
    for j in range(len(x)):
        total += x[j] * y[j]
    return total


@functools.partial(formula, fastmath={"contract", "reassoc"})
def weighted_dot(x: Array, y: Array, z: Array) -> float:
    """Σ xⱼ yⱼ zⱼ over the length of x, summed in whichever order is fastest."""
    total = 0.0
    for j in range(len(x)):
        total += x[j] * y[j] * z[j]
    return total


@formula
def invert(A: Array) -> None:
    """Invert a positive definite matrix in place, by Gauss and Jordan. Any other becomes NaN."""
    for j in range(len(A)):
        scale = 1 / A[j, j] if A[j, j] > 0 else np.nan
        A[j, j] = 1.0
        for column in range(len(A)):
            A[j, column] *= scale
        for row in range(len(A)):
            if row != j:
                factor, A[row, j] = A[row, j], 0.0
                for column in range(len(A)):
                    A[row, column] -= factor * A[j, column]
