"""Messages for a terminal: no tracebacks for bad input, and legible in any encoding."""

import codecs
import io
import sys
import unicodedata
import warnings
from typing import Any

import click

from .._base.errors import InputError, RunWarning

_IN_ASCII = {"×": "x", "−": "-", "–": "-", "²": "^2", "≈": "~", "±": "+-", "→": "->", "·": "."}
_IN_ASCII |= {"≤": "<=", "≥": ">=", "∞": "infinity", "⁻": "^-", "ᵀ": "^T", "’": "'", "√": "sqrt "}


class Commands(click.Group):
    """A group of commands that reports what the user can mend as a message."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        codecs.register_error("onlinelearn.spell", _spelt_out)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="onlinelearn.spell")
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


def _spelt_out(error: UnicodeError) -> tuple[str | bytes, int]:
    """Write "eta" where the console has no η."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    character = error.object[error.start]
    if 0xDC80 <= ord(character) <= 0xDCFF:  # A byte of a file name that could not be decoded.
        return bytes([ord(character) - 0xDC00]), error.start + 1
    name = unicodedata.name(character, "")
    greek = name.split()[-1].lower() if name.startswith("GREEK") else ""
    bare = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode("ascii")
    return _IN_ASCII.get(character) or greek or bare or "?", error.start + 1
