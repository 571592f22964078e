"""Simulated networks, trained on one random example after another."""

from .simulate import simulate

__all__ = ["simulate"]
