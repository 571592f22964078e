"""Making `Inputs` from an experiment's `[inputs]`, which may name a file of data."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..._base import checks, limits
from ..._base.errors import InputError
from ..._base.files import as_path
from ..._model.tasks.inputs import Inputs

CONTENTS: dict[str, Callable[..., Inputs]] = {
    "rows": Inputs.from_data,
    "covariance": Inputs.from_covariance,
    "eigenvalues": Inputs.from_spectrum,
}


def input_constructors(folder: Path) -> list[Callable[..., Inputs]]:
    """A function for each set of keys that `[inputs]` may have. Paths start from ``folder``."""

    def from_array(file: str, contains: str = "") -> Inputs:
        path = folder / as_path(file, "file")
        if path.suffix.lower() != ".npy":
            # Columns are often named 0, 1, 2, so a first line cannot be told from data by looking.
            raise InputError(
                f"'{path.name}' is no .npy file. For a table of text, say whether its first line "
                "names the columns, with header = true or false."
            )
        with _reading(path):
            rows = np.load(path, allow_pickle=False)
        return _as_inputs(rows, contains)

    def from_table(
        file: str, header: bool, separator: str = "", decimal: str = ".", contains: str = ""
    ) -> Inputs:
        path = folder / as_path(file, "file")
        separator = separator or ("\t" if path.suffix.lower() == ".tsv" else ",")
        if len(separator) != 1 or decimal not in {".", ","} - {separator}:
            raise InputError('give one character as separator, and as decimal another: "." or ",".')
        with _reading(path):
            table = pd.read_csv(path, sep=separator, decimal=decimal, header=0 if header else None)
        try:
            return _as_inputs(_cells(table, decimal), contains)
        except InputError as error:
            raise InputError(
                f"{error} '{path.name}' was read with separator = {separator!r} and decimal = "
                f"{decimal!r}, which those keys can change, and with no mark between thousands."
            ) from None

    return [_from_bands, Inputs.from_covariance, Inputs.from_data, from_array, from_table]


def _as_inputs(numbers: Any, contains: str) -> Inputs:
    matrix = checks.real_array(numbers)
    if not contains and matrix is not None and _is_symmetric(matrix):
        raise InputError(
            "the file holds a symmetric matrix, which could be a covariance or rows of data. "
            'Say which, with contains = "covariance" or "rows".'
        )
    return CONTENTS[contains or "rows"](numbers)


def _is_symmetric(matrix: checks.Array) -> bool:
    is_square = matrix.ndim == 2 and 1 < len(matrix) == matrix.shape[1]
    return is_square and np.allclose(matrix, matrix.T, 1e-5, 0)


def _from_bands(eigenvalues: ArrayLike, counts: ArrayLike | None = None) -> Inputs:
    values = checks.array("eigenvalues", eigenvalues, ndim=1)
    if counts is None:
        return Inputs.from_spectrum(values)
    repeats = [checks.whole("counts", one) for one in checks.array("counts", counts, ndim=1)]
    if len(repeats) != len(values):
        raise InputError(
            f"there are {len(values)} eigenvalues but {len(repeats)} counts. Give one for each."
        )
    limits.at_most("The sum of counts", sum(repeats), limits.SPECTRUM, "counts")
    return Inputs.from_spectrum(np.repeat(values, repeats))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, EOFError) as failure:
        raise InputError(
            f"'{path}' cannot be read ({str(failure).strip()}). Check the name, and save it with "
            "numpy.save, or as UTF-8 text with a row for each example."
        ) from None


def _cells(table: pd.DataFrame, decimal: str) -> pd.DataFrame:
    """Without the blank rows and columns that a spreadsheet leaves."""
    if "Unnamed: 0" in table or not table.index.equals(pd.RangeIndex(len(table))):
        raise InputError(
            "the first column has no name, so it seems to number the rows. Name it, or remove "
            "it, as to_csv(..., index=False) does."
        )
    nameless = table.columns.astype(str).str.fullmatch(r"(Unnamed: )?\d+")
    table = table.loc[:, ~(nameless & table.isna().all())].dropna(how="all")
    # One word makes a whole column text, and the error should point at that word.
    numbers = table.apply(_as_numbers, decimal=decimal)
    if numbers.isna().any(axis=None):
        return table.astype(object).mask(numbers.notna(), numbers)
    return numbers


def _as_numbers(column: pd.Series, decimal: str) -> pd.Series:
    """NaN where a cell is no number. Beside a decimal comma, 1.200 could be either of two."""
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype(str).str.translate(str.maketrans(f".{decimal}", f"{decimal}."))
    return pd.to_numeric(column, errors="coerce")
