"""Checking an experiment's keys and values, and converting them to the library's types."""

import difflib
import inspect
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, get_args

from ..._base.errors import InputError
from .text import inline

# Converts one value, or raises `InputError`. Its first argument is the full key, for the message.
Reader = Callable[[str, Any], Any]

_TRUE = ("true", "t", "yes", "y", "on", "1", "1.0")
_FALSE = ("false", "f", "no", "n", "off", "0", "0.0", "-0.0")


def match(word: str, known: Collection[str]) -> str | None:
    """The known name that ``word`` spells, in any letter case and with - or a space for _."""
    folded = re.sub("[- ]", "_", unicodedata.normalize("NFKC", word).strip()).casefold()
    return word if word in known else next((k for k in known if k.casefold() == folded), None)


def suggestion(word: str, known: Collection[str]) -> str:
    """A sentence for an error message, with the closest known name. Empty if none is close."""
    names = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word.casefold(), names, n=1)
    return f"Did you mean {names[close[0]]}? " if close else ""


def readers_of(functions: Iterable[Callable[..., Any]], *, without: str = "") -> dict[str, Reader]:
    """A reader for each argument of the functions, chosen by its annotation."""
    return {
        name: _reader_for(parameter.annotation)
        for function in functions
        for name, parameter in inspect.signature(function, eval_str=True).parameters.items()
        if name not in ("self", *without.split())
    }


def read_table(
    name: str, table: Any, readers: Mapping[str, Reader], tables: Mapping[str, Collection[str]]
) -> dict[str, Any]:
    """A table with its keys in the library's spelling and order, and its values converted.

    ``tables`` has the keys of the other tables, to say where a misplaced key belongs.
    """
    if not isinstance(table, dict):
        raise refusal(name, table, f"must be a table. Begin it with a line [{name}].")
    result = {}
    for typed, value in table.items():
        key = _known_key(name, typed, readers, tables)
        full = f"{name}.{key}" if name else key
        if key in result:
            raise InputError(f"{full} is given twice, in different spellings. Keep one.")
        result[key] = readers[key](full, value)
    return {key: result[key] for key in readers if key in result}


def _known_key(
    table: str, typed: str, known: Collection[str], tables: Mapping[str, Collection[str]]
) -> str:
    """``typed`` in the library's spelling. An unknown key is refused, with a hint."""
    if key := match(typed, known):
        return key
    elsewhere = [name for name, keys in tables.items() if match(typed, keys)]
    hint = suggestion(typed, known)
    if elsewhere:
        places = (f"in [{name}]" if name else "above the first table" for name in elsewhere)
        hint = f"It belongs {' or '.join(places)}. "
    place = f"in [{table}]" if table else "at the top of the file"
    raise InputError(f"unknown key {typed!r} {place}. {hint}Known there: {', '.join(known)}.")


def refusal(key: str, value: Any, reason: str) -> InputError:
    """The error to raise for a bad value, which quotes it."""
    typed = inline(value)
    return InputError(f"{key} = {typed if len(typed) <= 60 else typed[:57] + '...'} {reason}")


def text(key: str, value: Any) -> str:
    if not isinstance(value, str):
        raise refusal(key, value, "must be text. Put it in quotes.")
    if "\0" in value:
        raise refusal(key, value, "contains a null character. Remove it.")
    return value


def prose(key: str, value: Any) -> str:
    """Text with its accents in one form, whichever system it was typed on."""
    return unicodedata.normalize("NFC", text(key, value))


def word(key: str, value: Any) -> str:
    return text(key, value).strip().lower()


def one_of(options: Collection[str]) -> Reader:
    def read(key: str, value: Any) -> str:
        if known := match(text(key, value), options):
            return known
        hint = suggestion(value, options)
        raise refusal(key, value, f"is not known. {hint}Choose one of {', '.join(options)}.")

    return read


def number(key: str, value: Any) -> float:
    if not math.isfinite(read := _as_float(key, value)):
        raise refusal(key, value, "is not a finite number. Give one with no comma, as 0.9 or 5e4.")
    return read


def whole(key: str, value: Any) -> int:
    with suppress(ValueError):  # a float would round a long seed
        return int(re.sub(r"\.0+$", "", _as_numeral(value)))
    if not (read := _as_float(key, value)).is_integer():
        raise refusal(key, value, "is not a whole number. Give one, such as 3.")
    return int(read)


def boolean(key: str, value: Any) -> bool:
    if (typed := str(value).strip().lower()) not in _TRUE + _FALSE:
        raise refusal(key, value, "is not a switch. Write true or false.")
    return typed in _TRUE


def numbers(key: str, value: Any) -> list[Any]:
    """A list or a matrix. One number stands for a list of one."""
    if not isinstance(value, list):
        return [number(key, value)]
    return [
        numbers(f"{key}[{at}]", entry) if isinstance(entry, list) else number(f"{key}[{at}]", entry)
        for at, entry in enumerate(value)
    ]


def _as_float(key: str, value: Any) -> float:
    """NaN if the value is no number."""
    if isinstance(value, list):
        raise refusal(key, value, "is a list. Give one number, or move the list to [sweep].")
    with suppress(ValueError):
        return float(_as_numeral(value))
    return math.nan


def _as_numeral(value: Any) -> str:
    return str(value).strip().replace("−", "-").replace("_", "")


def _reader_for(annotation: Any) -> Reader:
    members = set(get_args(annotation) or [annotation]) - {type(None)}
    simple: dict[type, Reader] = {bool: boolean, int: whole, float: number, str: word}
    return simple.get(members.pop(), numbers) if len(members) == 1 else numbers
