"""A student, checked against its teacher and its inputs."""

from .banded import start_of
from .overlaps import Start, was_made_for

__all__ = ["Start", "start_of", "was_made_for"]
