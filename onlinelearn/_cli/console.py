"""Messages for a terminal: a line in place of a traceback for bad input, and for a warning."""

import io
import sys
import unicodedata
import warnings
from typing import Any

import click

from .._base.errors import InputError, RunWarning


class Commands(click.Group):
    """A group of commands that reports what the user can mend as a message."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="namereplace")  # not every encoding has Greek letters
        with warnings.catch_warnings():
            warnings.simplefilter("default", RunWarning)
            warnings.showwarning = _show_warning
            return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click ends quietly when the reader of its output has gone.
            raise
        except (InputError, OSError) as error:
            print(f"Error: {error}", file=sys.stderr)
            ctx.exit(1)
        except MemoryError:
            print("Error: out of memory. Use fewer times, units or runs.", file=sys.stderr)
            ctx.exit(1)
        except KeyboardInterrupt:
            print("\nInterrupted.", file=sys.stderr)
            ctx.exit(130)


def say(text: str) -> None:
    """Print text that may come from a file, and so may not steer the terminal."""
    print("".join(c if c in "\n\t" or unicodedata.category(c) != "Cc" else "?" for c in text))


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)
