"""Numbers as an explorer prints them, in its titles and beside its sliders."""

from typing import Any

from ..plot._text import value_text

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def scientific(value: float, digits: int) -> str:
    """The value with a power of ten, such as 4.70×10⁻⁶."""
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa}×10{str(int(exponent)).translate(_RAISED)}"


def stop_text(value: Any) -> str:
    """A control's value. A very small one gets a power of ten, such as 10⁻⁶ or 3×10⁻⁶."""
    if not isinstance(value, float):
        return value_text(value)
    if not 0 < value < 1e-3:
        return value_text(value).replace("-", "−")
    mantissa, power = scientific(value, digits=6).split("×")
    return power if float(mantissa) == 1 else f"{float(mantissa):g}×{power}"
