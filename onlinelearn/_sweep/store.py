"""A folder of finished points, from which an interrupted sweep resumes."""

import json
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np

from .._errors import InputError
from .._files import PathLike, as_path, replacing, writable_path
from .._version import __version__
from .fingerprint import fingerprint
from .piece import Field, Piece


class Store:
    """``folder/VERSION-FUNCTION/POINT.npz``, where the function and the point are digests."""

    def __init__(self, folder: PathLike, function: Callable[..., Any]) -> None:
        root = as_path(folder, "store")
        self._folder = root / f"{__version__}-{fingerprint(function)}"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"store = '{root}' cannot be used as a folder ({error.strerror}). Choose another."
            ) from error
        writable_path(self._folder / "point.npz", "store")

    def name(self, arguments: dict[str, Any]) -> str:
        return fingerprint(dict(sorted(arguments.items()))) + ".npz"

    def read(self, name: str) -> Piece | None:
        """The kept point, or None if it is missing or damaged and must be computed."""
        try:
            with (self._folder / name).open("rb") as stream, np.load(stream) as arrays:
                header = json.loads(arrays["header"].tobytes(), object_hook=_decoded)
                fields = {
                    key: Field(tuple(dims), arrays[f"arr_{at}"], attrs, is_coordinate)
                    for at, (key, dims, attrs, is_coordinate) in enumerate(header["fields"])
                }
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None
        return Piece(fields, header["attrs"], header["warnings"])

    def write(self, name: str, piece: Piece) -> None:
        fields = [(key, f.dims, f.attrs, f.is_coordinate) for key, f in piece.fields.items()]
        header = {"fields": fields, "attrs": piece.attrs, "warnings": piece.warnings}
        text = np.frombuffer(json.dumps(header, default=_encoded).encode("ascii"), np.uint8)
        # Each array carries a checksum, so there is no need to wait for the disk.
        with replacing(self._folder / name, flush=False) as draft, draft.open("wb") as stream:
            np.savez(stream, *(field.values for field in piece.fields.values()), header=text)


def _encoded(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return {"numpy": value.tolist(), "dtype": value.dtype.str}
    raise InputError(
        f"The result has an attribute {value!r:.60}, which a store cannot keep. "
        "Use text or numbers."
    )


def _decoded(table: dict[str, Any]) -> Any:
    if table.keys() == {"numpy", "dtype"}:
        return np.array(table["numpy"], table["dtype"])[()]
    return table
