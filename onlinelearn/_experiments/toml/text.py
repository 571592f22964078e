"""TOML as editors save it, and written back in one canonical form."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from ..._base.errors import InputError

MAX_BYTES = 50 * 10**6  # Room for the overlaps of the largest networks, to every digit.

KEEP_BACKSLASHES = r"To keep backslashes, use single quotes, as in '$\beta$' or 'runs\first.nc'."

_SAVE_AS_UTF8 = "Save the file as UTF-8."
# What a line that is not TOML may look like, and how to mend it.
_SLIPS = {
    "^```": "Remove the lines of backticks that came with the pasted text.",
    "[“”‘’„]": 'Use straight quotes (").',
    "[−–]": "Use a plain hyphen as the minus sign.",
    r"=\s*[-+]?\d+,\d": (
        "The comma is ambiguous. Write decimals with a point (0.9), thousands without a comma "
        "(50000), and lists in brackets ([1, 2])."
    ),
    r"[=\[,]\s*[-+]?\.\d|\d\.(?!\d)": "Put a digit on each side of a decimal point, as in 0.5.",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"=\s*(None|null)\b|=\s*$": "Give a value, or leave the key out to get its default.",
    r'"[^"]*\\': KEEP_BACKSLASHES,
    r"=\s*[^\W\d]": 'Put text in quotes, as in kind = "rbf".',
    r"=\s*\(|=\s*[-+.\d]+\s*[,;]": "Put a list in square brackets, as in [1, 2].",
    r"^\s*\w+\s*:": "Write = between a key and its value.",
}


def read_toml(file: Path) -> dict[str, Any]:
    data = _contents(file)
    try:
        text = data.decode(json.detect_encoding(data), errors="surrogateescape")
        text = re.sub("\r\n?", "\n", text).lstrip("\ufeff").rstrip("\x1a")  # DOS ends with Ctrl-Z
        document = _parsed(text)
        values = json.dumps(document, ensure_ascii=False, default=str)
    except UnicodeDecodeError as error:
        raise InputError(f"it is not {error.encoding.upper()} text. {_SAVE_AS_UTF8}") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(_undecoded(text) or _syntax_message(text, str(error))) from None
    except (RecursionError, ValueError):
        raise InputError("a list is nested too deeply, or a number is too long.") from None
    # An older code page is harmless in comments. Elsewhere, a guess at it could garble a title.
    if _undecoded(values):
        raise InputError(_undecoded(text))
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


def _undecoded(text: str) -> str:
    """A complaint about the first byte that decoding had to escape, if there is one."""
    before, *after = re.split("[\udc80-\udcff]", text, maxsplit=1)
    line = before.count("\n") + 1
    return f"line {line} is not UTF-8 text. {_SAVE_AS_UTF8}" if after else ""


def _parsed(text: str) -> dict[str, Any]:
    # Text pasted from a web page has no-break spaces. A valid file keeps those in its titles.
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return tomllib.loads(text.replace("\xa0", " "))


def _syntax_message(text: str, error: str) -> str:
    lines = text.rstrip().split("\n")
    place = re.search(r"at line (\d+)", error)
    number = min(int(place[1]), len(lines)) if place else len(lines)
    line = lines[number - 1].strip()
    cause = error.partition(" (at ")[0]
    if "overwrite" in cause or "twice" in cause:
        remedy = "Give each key and each table once."
    elif "\\" in line and re.search(r"\\|hex value|[Ee]scape", cause):
        remedy = KEEP_BACKSLASHES
    else:
        slips = (mend for slip, mend in _SLIPS.items() if re.search(slip, line.split("#")[0][:500]))
        remedy = next(slips, "Check the brackets, commas and quotes there and just above.")
    return f"line {number}, `{line[:80]}`, is not valid TOML ({cause}). {remedy}"
