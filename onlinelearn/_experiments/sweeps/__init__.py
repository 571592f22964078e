"""Running a function over a grid, in parallel, into one dataset."""

from .driver import run_sweep, sweep

__all__ = ["run_sweep", "sweep"]
