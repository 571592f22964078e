"""How the hot loops are compiled and cached, and the elementary functions that they share."""

from .decorators import Kernel, PythonKernel, formula, inline, outer_loop, unfused, unfused_inline
from .interrupts import is_stopped

__all__ = [
    "Kernel",
    "PythonKernel",
    "formula",
    "inline",
    "is_stopped",
    "outer_loop",
    "unfused",
    "unfused_inline",
]
