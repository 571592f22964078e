"""TeX formulas as Typst's, by pandoc."""

import json
import re
from collections.abc import Iterable

import pypandoc

from ..reading.source import BookError

_SEPARATOR = "ENDOFFORMULA"
_STRING = r'"(?:[^"\\]|\\.)*"'
_DIGITS = r"\s*(\{\d+\}|\d)"
# Patterns and their replacements, in TeX, for what pandoc would refuse or misread.
_BEFORE = {
    # The old font switches, which last to the end of their group.
    r"\{\s*\\(rm|bf|it|sf|tt|cal)(?![a-zA-Z])\s*((?:[^{}]|\{[^{}]*\})*)\}": r"{\\math\1{\2}}",
    r"\\operatorname(\*?)\s*\{([\w -]+)\}": r"\\text{OPERATOR\1 \2}",
    # Fractions of more than digits are small only so that they fit a phone.
    rf"\\tfrac{_DIGITS}{_DIGITS}": r"{\\text{SMALL}\\frac{\1}{\2}\\text{LLAMS}}",
    r"\{,\}": r"\\text{,}",
    r"(?<!\\)\\!": r"\\text{NEGATIVE}",
    r"\\parallel(?![a-zA-Z])": r"\\text{PARALLEL}",
}
# The same in Typst, for what pandoc writes wrongly, or for an older Typst.
_AFTER = {
    rf"({_STRING})|\bparallel\b": lambda found: found[1] or "bar.v.double",  # from \|
    r'upright\("PARALLEL"\)': "parallel",
    r'upright\("SMALL"\) (.*?) upright\("LLAMS"\)': r"inline(\1)",
    r'upright\("NEGATIVE"\)': "#h(-1em/6)",
    r'upright\("OPERATOR\* (.*?)"\)': r'op("\1", limits: #true)',
    r'upright\("OPERATOR (.*?)"\)': r'op("\1")',
    # \big\langle comes as enlarged text, which would print the bracket's name.
    r"#scale\(x: (\d+)%, y: \d+%\)\[\\?([^a-z])\]": r"stretch(\\\2, size: #\1%)",
    r"#scale\(x: (\d+)%, y: \d+%\)\[([\w.]+)\]": r"stretch(\2, size: #\1%)",
    r"\baccent\(": "std.math.accent(",  # our templates have a colour of that name
    r"\b(dot|times|minus)\.circle\b": r"\1.o",
    r"\bsect\b": "inter",
    # Typst would print the spaces around words and bars, where TeX has none.
    rf"((?<![^\\]/) )?(upright\({_STRING}\)|\\\||bar\.v\.double)( ?)": lambda found: (
        "/**/" * bool(found[1]) + found[2] + "/**/" * bool(found[3])
    ),
    # A sign that continues a sum on a new line is spaced as one between two terms.
    r"(\n +& (?:quad )?)([+-] |times )": r"\1#box() \2",
}


class Formulas:
    """Converts formulas, and remembers them, since starting pandoc is what takes the time."""

    def __init__(self) -> None:
        self._converted: dict[str, str] = {}

    def learn(self, formulas: Iterable[str]) -> None:
        """Convert many formulas with one process."""
        if new := sorted(set(formulas) - set(self._converted)):
            self._converted.update(zip(new, _by_pandoc(new), strict=True))

    def typst(self, tex: str) -> str:
        """What goes between Typst's dollar signs."""
        self.learn([tex])
        converted = self._converted[tex]
        if not converted.startswith("$"):  # pandoc gives up by printing the TeX as text
            raise BookError(
                f"the formula ${' '.join(tex.split())}$ cannot be typeset. "
                "Check its braces, and keep to the commands of LaTeX and amsmath."
            )
        return _replaced(converted[1:-1].strip(), _AFTER)


def _replaced(text: str, replacements: dict) -> str:
    for pattern, replacement in replacements.items():
        text = re.sub(pattern, replacement, text)
    return text


def _by_pandoc(formulas: list[str]) -> list[str]:
    # As pandoc's own syntax tree, so that no reader has to find where a formula ends.
    paragraphs = [
        {"t": "Para", "c": [content]}
        for tex in formulas
        for content in (
            {"t": "Math", "c": [{"t": "DisplayMath"}, _replaced(tex, _BEFORE)]},
            {"t": "Str", "c": _SEPARATOR},
        )
    ]
    tree = json.dumps({"pandoc-api-version": [1, 23], "meta": {}, "blocks": paragraphs})
    options = ["--wrap=none", "--quiet"]
    text = pypandoc.convert_text(tree, "typst", "json", options, verify_format=False)
    return [part.strip() for part in text.split(_SEPARATOR)[:-1]]
