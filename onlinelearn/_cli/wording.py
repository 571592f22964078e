"""Numbers and flags as short pieces of text."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def brief(value: Any) -> str:
    """A number to six digits, or a list with its middle left out."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list):
        kept = value if len(value) <= 6 else [*value[:2], "...", value[-1]]
        return f"[{', '.join(map(brief, kept))}]"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else f"{value:.6g}"
    return str(value)


def flag_word(flag: float, attrs: Mapping[Any, Any]) -> str:
    """What a value means, by the attributes of its CF flag variable."""
    values = np.atleast_1d(attrs.get("flag_values", [])).tolist()
    meanings = dict(zip(values, attrs.get("flag_meanings", "").split(), strict=False))
    return meanings.get(flag, brief(flag)).replace("_", " ")
