r"""Backslashes that TOML read as escapes, where LaTeX or a Windows path was meant.

In double quotes, "$\beta$" is a backspace and "eta". Such a file is valid TOML, so it must open.
"""

import re

from ..._base.errors import warn
from .text import KEEP_BACKSLASHES, inline

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)")
_BREAK = re.compile(r"[\t\n]")
# What \t and \n leave of LaTeX's commands, or of C:\temp. Real lines seldom begin so.
_REMAINS = re.compile(
    r"\t(?:au|heta|imes|ilde|anh?|frac|ext[a-z]*|op?|riangle|ag)(?![a-z])"
    r"|\n(?:u|abla|eq?|eg|otin|ot(?= *[=<>])|orm|ewline|oindent|onumber)(?![^\W\d_]|\.\w|-\w)"
    r"|(?<=\b[C-H]:)[\t\n][a-z]"
)


def check_backslashes(key: str, text: str, *, one_line: bool) -> None:
    """Warn if `text` looks garbled. Unless it is meant as `one_line`, it may have real breaks."""
    found = _CONTROL.search(text) or (_BREAK if one_line else _REMAINS).search(text.rstrip("\n"))
    if found:
        escape = inline(found[0][0]).strip('"')
        near = inline(text[max(0, found.start() - 20) : found.end() + 20])
        warn(
            f"{key} has a control character, {escape}, in {near}: in double quotes, a backslash "
            f"begins an escape. {KEEP_BACKSLASHES}"
        )
