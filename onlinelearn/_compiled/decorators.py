"""Numba, set up once: free of the GIL, cached on disk, and never served from a stale cache.

Compiled code here allocates nothing. It works in arrays that its caller owns, which lets Numba's
reference counting be switched off; with few units that would cost as much as the mathematics.
"""

import contextlib
import functools
import hashlib
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},  # fused multiply-add, but NaN and the order of sums are respected
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile, on its first call, a function that Python calls."""
    # Numba names its cache files after the function and watches only the function's own file.
    # A digest of all that it can call keeps apart specialisations, and versions of the source.
    digest = hashlib.sha256(_source(function.__code__.co_filename) + _source(__file__))
    digest.update(repr(options).encode())
    for name in sorted(function.__code__.co_names):
        callee = function.__globals__.get(name)
        if isinstance(callee, numba.core.dispatcher.Dispatcher):
            digest.update(callee.py_func.__qualname__.encode())
    function.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:12]}"
    compiled = numba.jit(**(_OPTIONS | options))(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled.enable_caching()
    return compiled


def inner(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that only compiled code may call."""
    return kernel(function, no_cpython_wrapper=True, **options)


def inline(function: Callable[..., Any]) -> Any:
    """As `inner`, for a small function whose body should be merged into the loop that calls it."""
    return inner(function, forceinline=True)


def slot() -> Any:
    """A name that a template calls, and that `specialise` fills in."""
    return None


@functools.cache
def specialise(template: Any, how: Callable[..., Any] = kernel, **slots: Any) -> Any:
    """Compile a plain function with its slots filled.

    Numba cannot cache a function that takes another as an argument, but it can cache this.
    """
    return how(types.FunctionType(template.__code__, template.__globals__ | slots))


@functools.cache
def _source(filename: str) -> bytes:
    return Path(filename).read_bytes()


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
