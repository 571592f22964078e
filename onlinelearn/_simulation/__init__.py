"""Real networks trained by online gradient descent, and averages over their runs."""

from .averaging import align_units, average
from .simulate import simulate

__all__ = ["align_units", "average", "simulate"]
