"""The mean learning curve of any model, and the spread around it."""

from .solve import solve

__all__ = ["solve"]
