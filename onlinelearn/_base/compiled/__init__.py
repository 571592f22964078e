"""How the hot loops are compiled and cached, and the elementary functions that they share."""

from .decorators import Kernel, formula, inline, outer_loop

__all__ = ["Kernel", "formula", "inline", "outer_loop"]
