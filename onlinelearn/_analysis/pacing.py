"""Long linear algebra as jobs for `_workers`: generators that yield the fraction done."""

import functools
from collections.abc import Generator
from contextlib import AbstractContextManager
from typing import Any, TypeAlias, TypeVar

from threadpoolctl import ThreadpoolController

Outcome = TypeVar("Outcome")
Work: TypeAlias = Generator[float, None, Outcome]

_libraries = functools.cache(ThreadpoolController)


def stretch(begin: float, end: float, work: Work[Outcome]) -> Work[Outcome]:
    """``work``, as the part of a job from the fraction ``begin`` to ``end``."""
    while True:
        try:
            yield begin + (end - begin) * next(work)
        except StopIteration as finished:
            return finished.value


def one_blas_thread() -> AbstractContextManager[Any]:
    """Keep LAPACK to one thread. On busy cores its threads make eigenvalues ten times slower."""
    return _libraries().limit(limits=1, user_api="blas")
