"""A table as a text file that is safe to open in a spreadsheet."""

import pandas as pd

from .._base.errors import InputError
from .._base.files import as_path, replacing, writable_path

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_AS_TEXT = {
    r"^(\s*[=+\-@])": r"'\1",  # A spreadsheet would run this as a formula.
    r"\r\n?": "\n",  # A lone return is not quoted, and so would begin a row.
}


def separator_for(path: str) -> str:
    suffix = as_path(path, "--output").suffix.lower()
    if suffix not in _SEPARATORS:
        raise InputError(
            f"--output = '{path}' names a format that export does not write. End the name in .csv, "
            "or in .tsv for tabs: any spreadsheet opens both. For other formats, use "
            "onlinelearn.table in Python."
        )
    return _SEPARATORS[suffix]


def write_table(frame: pd.DataFrame, path: str, separator: str) -> None:
    """Each number gets the shortest digits that read back as the same number."""
    frame = frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = _as_text(frame[name])
    header = _as_text(frame.columns.to_series()).tolist()
    with replacing(writable_path(path, "--output")) as draft:
        frame.to_csv(draft, sep=separator, header=header, index=False, encoding="utf-8")


def _as_text(column: pd.Series) -> pd.Series:
    column = column.astype("string")
    for pattern, replacement in _AS_TEXT.items():
        column = column.str.replace(pattern, replacement, regex=True)
    return column
