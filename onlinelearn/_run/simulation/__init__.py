"""Simulated networks, trained by online gradient descent."""

from .simulate import simulate

__all__ = ["simulate"]
