"""Telling a student whether an exercise's answer is right, without giving it away."""

import tomllib
from typing import Any

import numpy as np

from .._errors import InputError
from .._shipped_files import shipped

CORRECT = "✓ Correct."
UNANSWERED = "… Not answered yet."


def check(exercise: str, answer: Any) -> None:
    """Say whether `answer` is right for an exercise of the book, such as ``"committee/step"``."""
    print(_verdict(_expected(exercise), answer))


def _expected(exercise: str) -> dict[str, Any]:
    chapter, _, name = str(exercise).partition("/")
    for file in (shipped("book") / "answers").glob("*.toml"):
        if file.stem == chapter and name in (known := tomllib.loads(file.read_text("utf-8"))):
            return known[name]
    raise InputError(f"There is no exercise {exercise!r}. Use the name that the notebook gave.")


def _unanswered(answer: Any) -> bool:
    if isinstance(answer, list | tuple):
        return any(map(_unanswered, answer))
    return answer is None or answer is Ellipsis


def _verdict(expected: dict[str, Any], answer: Any) -> str:
    if _unanswered(answer):
        return f"{UNANSWERED} Replace each ... above, then run both cells again."
    value = np.asarray(expected["value"])
    in_words = value.dtype.kind == "U"
    try:
        given = np.asarray(answer, dtype=str if in_words else float).squeeze()
    except (TypeError, ValueError):
        return f"✗ Not yet. The answer should be made of numbers, and yours is {answer!r:.60}."
    if given.shape != value.squeeze().shape:
        wanted = f"have shape {value.shape}" if value.ndim else "be a single value"
        return f"✗ Not yet. The answer should {wanted}, and yours has shape {given.shape}."
    if in_words:
        right = np.array_equal(np.char.lower(given), np.char.lower(value.squeeze()))
    else:
        tolerances = {"rtol": expected.get("rtol", 1e-3), "atol": expected.get("atol", 0.0)}
        right = np.allclose(given, value.squeeze(), **tolerances)
    return CORRECT if right else f"✗ Not yet. {expected.get('hint', '')}".rstrip()
