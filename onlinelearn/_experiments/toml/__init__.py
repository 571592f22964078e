"""Experiment files: the library's arguments, written in TOML."""

from .experiment import Experiment, shipped_experiments

__all__ = ["Experiment", "shipped_experiments"]
