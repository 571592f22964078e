"""Reading a TOML file, and writing settings back as TOML in one canonical form."""

import io
import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..._base.errors import InputError

MAX_BYTES = 50 * 10**6  # Room for the overlaps of the largest networks, to every digit.

_SYNTAX = (
    "Give each key once, written as in "
    r"""kind = "rbf", eta = [0.5, 2], variance = true or file = 'runs\first.npy'."""
)


def read_toml(file: Path) -> dict[str, Any]:
    """The tables in a file. Bytes that are not UTF-8 are allowed in its comments only."""
    data = _contents(file)
    stream = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "surrogateescape")
    try:
        document = _parsed(stream.read())
        json.dumps(document, ensure_ascii=False, default=str).encode()  # fails on such a byte
    except InputError:
        raise
    except UnicodeError:
        raise InputError("it is not UTF-8 text. Save the file as UTF-8.") from None
    except (RecursionError, ValueError):
        raise InputError("a list is nested too deeply, or a number is too long.") from None
    return document


def as_toml(settings: dict[str, Any]) -> str:
    """The same text for the same settings, however their file was typed."""
    tables = {name: value for name, value in settings.items() if isinstance(value, dict)}
    lines = [f"{key} = {inline(settings[key])}" for key in sorted(settings.keys() - tables.keys())]
    for name, table in tables.items():
        lines += [f"[{name}]", *(f"{key} = {inline(value)}" for key, value in table.items())]
    return "\n".join(lines) + "\n"


def inline(value: Any) -> str:
    """A value as it is written in TOML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {inline(entry)}" for key, entry in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def _contents(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror}). Check the name.") from None
    if data.startswith((b"\x89HDF", b"CDF\x01", b"CDF\x02")):
        raise InputError("it is a result, not an experiment. Look at it with `onlinelearn show`.")
    if len(data) > MAX_BYTES:
        raise InputError(f"it is above the limit of {MAX_BYTES // 10**6} MB for an experiment.")
    return data


def _parsed(text: str) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text)
    # Format 1 allows, as TOML does not, the no-break spaces and byte-order mark of pasted text.
    text = text.replace("\xa0", " ").lstrip("\ufeff") + "\n"
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"it is not valid TOML. {error}{_quoted(text, error)}. {_SYNTAX}"
        ) from None


def _quoted(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The part of the line that the error points at, with invisible characters made visible."""
    # The error has its position as attributes only from Python 3.14.
    if not (place := re.search(r"at line (\d+), column (\d+)", str(error))):
        return ""
    line, column = text.split("\n")[int(place[1]) - 1], int(place[2])
    line.encode()  # fails on a byte that is not UTF-8, which is then the better explanation
    part = line[max(0, column - 60) : column + 20].expandtabs(1)
    shown = "".join(c if c.isprintable() else f"<invisible U+{ord(c):04X}>" for c in part)
    return f": `{shown}`"
