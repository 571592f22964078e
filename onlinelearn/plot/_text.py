"""Typesetting numbers and labels. A label is plain text, with `_` for a subscript, as in "ε_g"."""

import re
from html import escape
from typing import Any

import numpy as np

_LETTER = "A-Za-zΑ-Ωα-ω"
# One letter, then up to three: names such as "eta_w" and "n_trials" stay as they are.
_SUBSCRIPTED = re.compile(
    rf"(?<![{_LETTER}0-9_])([{_LETTER}])_([{_LETTER}0-9]{{1,3}})(?![{_LETTER}0-9_])"
)
_LOWERED = dict(
    zip("0123456789aehijklmnoprstuvxβγρφχ", "₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓᵦᵧᵨᵩᵪ", strict=True)
)
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def value_text(value: Any) -> str:
    """A coordinate's value as a legend or a slider shows it."""
    is_float = isinstance(value, float | np.floating)
    return with_power_of_ten(f"{value:.6g}") if is_float else str(value)


def with_power_of_ten(numeral: str) -> str:
    """Python's "1e-06" as 10⁻⁶, and "2.5e+07" as 2.5×10⁷. A number with no exponent stays."""
    digits, _, power = numeral.partition("e")
    if not power:
        return numeral
    factor = {1.0: "", -1.0: "-"}.get(float(digits), f"{float(digits):.7g}×")
    return f"{factor}10{str(int(power)).translate(_RAISED)}".replace("-", "−")


def as_mathtext(label: str) -> str:
    """The label for Matplotlib, to which a dollar sign of the user's must not start a formula."""
    return _SUBSCRIPTED.sub(r"\1$_{\\mathregular{\2}}$", label.replace("$", r"\$"))


def as_unicode(label: str) -> str:
    """The label with those subscripts lowered that Unicode has. It has no g, and no capitals."""

    def lowered(found: re.Match[str]) -> str:
        if not set(found[2]) <= set(_LOWERED):
            return found[0]
        return found[1] + "".join(map(_LOWERED.__getitem__, found[2]))

    return _SUBSCRIPTED.sub(lowered, label)


def as_mathml(label: str) -> str | None:
    """The label for Bokeh's MathJax, or None if it has no subscript."""
    words, *rest = _SUBSCRIPTED.split(label)
    if not rest:
        return None

    def text(part: str) -> str:
        return f"<mtext>{escape(part).replace(' ', '&#160;')}</mtext>" if part else ""

    parts = [text(words)]
    for letter, subscript, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        parts += [f"<msub>{text(letter)}{text(subscript)}</msub>", text(after)]
    return f'<math><mstyle mathvariant="sans-serif">{"".join(parts)}</mstyle></math>'
