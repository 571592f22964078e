"""Telling a student whether an exercise's answer is right, without giving it away."""

import tomllib
from decimal import Decimal
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.shipped_files import shipped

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


def _holds(answer: Any, placeholder: Any) -> bool:
    if isinstance(answer, np.ndarray) and answer.dtype == object:
        answer = answer.tolist()
    if isinstance(answer, list | tuple):
        return any(_holds(part, placeholder) for part in answer)
    return answer is placeholder


def _verdict(expected: dict[str, Any], answer: Any) -> str:
    if _holds(answer, ...):
        return f"{UNANSWERED} Replace each ... above, then run both cells again."
    fault = _fault(expected, answer)
    return CORRECT if fault is None else f"✗ Not yet. {fault}".rstrip()


def _fault(expected: dict[str, Any], answer: Any) -> str | None:
    if _holds(answer, None):
        return "Your answer is None, or holds it. Does your function end with `return`?"
    value = np.asarray(expected["value"])
    try:
        given = np.asarray(answer, dtype=complex).squeeze()  # as eigenvalues often are
    except (TypeError, ValueError, OverflowError):
        return f"The answer should be made of numbers, and yours is {answer!r:.60}."
    if given.shape != value.squeeze().shape:
        wanted = f"have shape {value.shape}" if value.ndim else "be a single value"
        return f"The answer should {wanted}, and yours has shape {given.shape}."
    if not np.isfinite(given).all():
        return "Your answer holds NaN or an infinity. Look at each root, logarithm and division."
    return _wrong_number(expected, given.ravel(), value.ravel())


def _wrong_number(expected: dict[str, Any], given: np.ndarray, value: np.ndarray) -> str | None:
    """The likeliest cause. The exercise's general hint is for when nothing more can be told."""
    allowed = expected.get("rtol", 1e-3) * abs(value) + expected.get("atol", 0.0)

    def agrees(numbers: np.ndarray, within: np.ndarray = allowed) -> bool:
        return bool((abs(numbers - value) <= within).all())

    if agrees(given):
        return None
    if not given.real.any():
        return expected.get("hint", "")
    if allowed.any() and agrees(given, np.maximum(allowed, _rounding(given.real, value))):
        return "Your answer looks right as far as it goes, but it is rounded. Keep all its digits."
    for slip in expected.get("slips", []):
        if agrees(given / slip["factor"]):
            return slip["hint"]
    if agrees(-given):
        return "The size is right, but the sign is not."
    largest = abs(value).argmax()
    if value.size > 1 and given[largest] and agrees(given / given[largest] * value[largest]):
        return "Every entry is off by the same factor. Is a constant missing, or one too many?"
    return expected.get("hint", "")


def _rounding(numbers: np.ndarray, value: np.ndarray) -> np.ndarray:
    """How far rounding `value` to the last digit of each of `numbers` could have moved it.

    A zero counts as finely as the finest other. One digit is a guess, so the largest must have two.
    """
    places = np.array([Decimal(str(number)).normalize().as_tuple().exponent for number in numbers])
    places = np.where(numbers == 0, places[numbers != 0].min(), places)
    second_digit = np.floor(np.log10(abs(value).max())) - 1
    return (0.5 + 1e-9) * 10.0 ** np.minimum(places, second_digit)
