"""The errors and warnings that are meant for the user to read."""

import inspect
import warnings


class InputError(ValueError):
    """An argument or a file cannot be used. The message names the cause and the remedy."""


class RunWarning(RuntimeWarning):
    """A result was computed, but all or part of it needs care."""


def warn(message: str) -> None:
    """Issue a `RunWarning` that points at the user's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "onlinelearn":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RunWarning, stacklevel=level)
