"""Numbers in prose: ``{num}`0.0219 = height``` prints 0.0219, and the build checks it.

With ``=`` the expression must round to the digits shown. With ``~`` it must be within a tenth.
"""

import re
from dataclasses import dataclass
from decimal import Decimal

from .source import Block, BookError, replace_roles, roles

_CLAIM = re.compile(r"([-−]?\d[\d,]*(?:\.\d+)?(?:e-?\d+)?)(%?) ?([=~]) ?(.+)")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Claim:
    digits: str
    percent: str
    relation: str
    expression: str

    @classmethod
    def parse(cls, content: str) -> "Claim":
        found = _CLAIM.fullmatch(" ".join(content.split()))
        if not found:
            raise BookError(f"Cannot read {{num}}`{content}`. Write {{num}}`0.25 = expression`.")
        return cls(*found.groups())

    @property
    def shown(self) -> str:
        mantissa, _, exponent = self.digits.partition("e")
        if exponent:
            power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
            mantissa = power if mantissa == "1" else f"{mantissa}\u202f×\u202f{power}"
        return mantissa.replace("-", "−") + self.percent

    def holds(self, value: float) -> bool:
        stated = Decimal(self.digits.replace(",", "").replace("−", "-"))
        half_a_digit = 0.500001 * 10.0 ** int(stated.as_tuple().exponent)
        allowed = half_a_digit if self.relation == "=" else abs(float(stated)) / 10
        return abs(value * (100 if self.percent else 1) - float(stated)) <= allowed


def claims(block: Block) -> list[Claim]:
    """The numbers that a block states. A listing only quotes them."""
    found = [] if block.kind in ("listing", "code-cell") else roles(block.text)
    return [Claim.parse(content) for role, content in found if role == "num"]


def with_plain_numbers(text: str) -> str:
    """The text as its reader sees it."""
    return replace_roles(text, lambda role, it: Claim.parse(it).shown if role == "num" else None)
