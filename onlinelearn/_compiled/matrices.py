"""Matrix products for compiled code."""

import functools

import numpy as np

from .._checks import Array
from .decorators import inner

_WORTH_BLAS = 1500  # multiplications; below it the call costs more than it saves


@functools.partial(inner, _nrt=True)  # Numba's np.dot insists on reference counts
def _blas_multiply(A: Array, B: Array, out: Array) -> None:
    np.dot(A, B, out)


@inner
def multiply(A: Array, B: Array, out: Array) -> None:
    """out = A B."""
    if A.size * B.shape[1] > _WORTH_BLAS:
        _blas_multiply(A, B, out)
        return
    for i in range(A.shape[0]):
        for j in range(B.shape[1]):
            total = 0.0
            for k in range(A.shape[1]):
                total += A[i, k] * B[k, j]
            out[i, j] = total


@functools.partial(inner, fastmath={"contract", "reassoc"})
def dot(x: Array, y: Array) -> float:
    """x·y over the length of x, summed in whichever order is fastest."""
    total = 0.0
    for j in range(len(x)):
        total += x[j] * y[j]
    return total
