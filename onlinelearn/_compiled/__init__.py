"""How the hot loops are compiled and cached, and the elementary functions that they share."""

from .decorators import inline, inner, kernel, slot, specialise

__all__ = ["inline", "inner", "kernel", "slot", "specialise"]
