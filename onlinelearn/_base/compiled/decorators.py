"""Numba, set up once: free of the GIL, cached on disk, and never served from a stale cache.

A `formula` is a plain Python function that compiled code may call too. A `Kernel` is compiled code
that Python calls. With NUMBA_DISABLE_JIT=1 everything stays Python.

Compiled code here allocates nothing. It works in arrays that its caller owns, which lets Numba's
reference counting be switched off.
"""

import contextlib
import functools
import gc
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted, register_jitable
from platformdirs import user_cache_path

from ..digests import source_digest
from ..files import make_writable_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract"},  # fused multiply-add, but NaN and the order of sums are respected
    "_nrt": False,  # a private switch, kept since counting references costs an RBF run a fifth
}
_COMPILED_FOLDERS = ("_base/compiled", "_model", "_run")
_COMPILING = threading.Lock()  # which changes settings of the whole process for a while


def formula(function: Function, **options: Any) -> Function:
    """Let compiled code call a function. For Python it stays as it is."""
    register_jitable(**(_OPTIONS | options))(function)
    return function


def inline(function: Function) -> Function:
    """As `formula`, for a small function whose body should join the loop that calls it."""
    return formula(function, forceinline=True)


def unfused(function: Function, **options: Any) -> Function:
    """As `formula`, for sums of products whose last bit must be the same in every kernel.

    LLVM fuses one product with the sum, and which one depends on how often it has seen the code.
    Such a function must not use **.
    """
    return formula(function, fastmath=False, **options)


def unfused_inline(function: Function) -> Function:
    """Both `unfused` and `inline`."""
    return unfused(function, forceinline=True)


def outer_loop(function: Function) -> Function:
    """As `formula`, for a few lines around large calls, which LLVM would else optimise twice."""
    return numba.njit(inline="always", **_OPTIONS)(function)


class Kernel:
    """A function that is compiled at its first call, for the types of that call's arguments.

    ``variant`` tells apart the closures that one factory makes. A function that calls code from
    outside the package must not be ``cached``, as a change to that code would go unseen.
    """

    def __init__(
        self, function: Callable[..., Any], variant: str = "", cached: bool = True, **options: Any
    ) -> None:
        self._function, self._variant, self._cached = function, variant, cached
        self._options = _OPTIONS | {"nogil": True} | options
        self._lock = threading.Lock()
        self._copies: dict[type, Kernel] = {}
        self.compiled: Any = None

    def __call__(self, *arguments: Any) -> Any:
        return (self.compiled or self.compile_for(*arguments))(*arguments)

    def calling(self, inner: "Kernel", work: Any) -> "Kernel":
        """The copy of this loop that can be handed ``inner`` and this kind of workspace."""
        if isinstance(inner, PythonKernel):
            return PythonKernel(self._function)
        kind = type(work)
        if kind not in self._copies:
            function = FunctionType(self._function.__code__, self._function.__globals__)
            variant = "_".join(kind.__module__.split(".")[-2:])
            self._copies.setdefault(kind, Kernel(function, variant, **self._options))
        return self._copies[kind]

    def compile_for(self, *arguments: Any) -> Any:
        """The compiled function. One kernel may be handed to another in this form.

        It then goes as a pointer, so the other is compiled once, whichever kernel it is to call.
        """
        with self._lock:
            if self.compiled is None and numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
                self.compiled = np.errstate(all="ignore")(self._function)
            elif self.compiled is None:
                # Numba names a cache after the function, and watches only the function's own file.
                self._function.__qualname__ += f"_{self._variant}_{_source_digest()}"
                types = tuple(map(_type_of, arguments))
                jit = functools.partial(numba.njit, **self._options)
                with _COMPILING, _without_collecting():
                    cached = self._cached and _through_cache(jit, self._function, types)
                    self.compiled = cached or jit(types)(self._function)
        return self.compiled


class PythonKernel(Kernel):
    """NumPy code in a kernel's place. A loop that is `calling` it stays Python too."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.compiled = np.errstate(all="ignore")(function)


def _type_of(value: Any) -> Any:
    if is_jitted(value):
        return numba.types.FunctionType(value.nopython_signatures[0])
    return numba.typeof(value)


def _through_cache(jit: Any, function: Callable[..., Any], types: tuple[Any, ...]) -> Any:
    """The compiled function, or None if there can be no cache."""
    # These errors mean no room, or no folder that can be written.
    with contextlib.suppress(OSError, RuntimeError), _cached_where_writable(function):
        try:
            return jit(types, cache=True)(function)
        except Exception:  # A damaged file can raise anything.
            jit(cache=True)(function).recompile()  # which empties this function's cache
            return jit(types, cache=True)(function)
    return None


@contextlib.contextmanager
def _cached_where_writable(function: Callable[..., Any]) -> Iterator[None]:
    """Point Numba at the first of its usual cache folders that can be written.

    On Windows its own test of a folder that cannot be written goes on almost for ever.
    """
    config: Any = numba.config
    chosen = config.CACHE_DIR
    beside_source = Path(function.__code__.co_filename).with_name("__pycache__")
    users = user_cache_path("numba", appauthor=False)
    for folder in map(Path, filter(None, (chosen, beside_source, users))):
        with contextlib.suppress(OSError):
            make_writable_folder(folder)
            break
    else:
        raise OSError("No folder can hold the cache.")
    config.CACHE_DIR = "" if folder == beside_source else str(folder)
    try:
        yield
    finally:
        config.CACHE_DIR = chosen


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """The compiler makes so many objects that collecting garbage takes a tenth of its time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


@functools.cache
def _source_digest() -> str:
    """Of every file from which compiled code may take a function or a constant."""
    package = Path(__file__).parents[2]
    return source_digest(*(package / folder for folder in _COMPILED_FOLDERS))[:12]


class _Notice(event.Listener):
    """Explains the wait when Numba finds nothing in its cache."""

    given = False

    def on_start(self, event: Any) -> None:
        ours = str(event.data["dispatcher"].py_func.__module__).startswith("onlinelearn.")
        if ours and not self.given:
            self.given = True
            print(
                "onlinelearn: compiling, which takes some seconds. Later runs will not need to.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Notice())
