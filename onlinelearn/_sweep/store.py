"""A folder of finished points, from which an interrupted sweep resumes."""

import io
import json
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from .._errors import InputError
from .._files import PathLike, as_path, replacing, writable_path
from .._version import __version__
from .fingerprint import fingerprint
from .piece import Field, Piece


class Store:
    """``folder/VERSION-FUNCTION/POINT.point``, where the function and the point are digests.

    A file is a checksum, a line of JSON and the arrays' bytes. Writing NetCDF, or even NumPy's
    archives, would take longer than solving a small curve.
    """

    def __init__(self, folder: PathLike, function: Callable[..., Any]) -> None:
        root = as_path(folder, "store")
        self._folder = root / f"{__version__}-{fingerprint(function)}"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"store = '{root}' cannot be used as a folder ({error.strerror}). Choose another."
            ) from error
        writable_path(self._folder / "probe", "store")

    def name(self, arguments: dict[str, Any]) -> str:
        return fingerprint(dict(sorted(arguments.items()))) + ".point"

    def read(self, name: str) -> Piece | None:
        """The kept point, or None if it is missing or damaged and must be computed."""
        try:
            checksum, _, contents = (self._folder / name).read_bytes().partition(b"\n")
        except OSError:
            return None
        if checksum != _checksum(contents):
            return None
        line, _, data = contents.partition(b"\n")
        header, stream, fields = json.loads(line, object_hook=_decoded), io.BytesIO(data), {}
        for key, dims, shape, dtype, attrs, is_coordinate in header["fields"]:
            values = np.empty(shape, dtype)
            stream.readinto(values.reshape(-1).view(np.uint8).data)
            fields[key] = Field(tuple(dims), values, attrs, is_coordinate)
        return Piece(fields, header["attrs"], header["warnings"])

    def write(self, name: str, piece: Piece) -> None:
        fields = [
            (key, dims, values.shape, values.dtype.str, attrs, is_coordinate)
            for key, (dims, values, attrs, is_coordinate) in piece.fields.items()
        ]
        header = {"fields": fields, "attrs": piece.attrs, "warnings": piece.warnings}
        line = json.dumps(header, default=_encoded).encode("ascii")
        contents = b"".join([line, b"\n", *(f.values.tobytes() for f in piece.fields.values())])
        # With a checksum, there is no need to wait for the disk.
        with replacing(self._folder / name, flush=False) as draft:
            draft.write_bytes(b"\n".join([_checksum(contents), contents]))


def _checksum(contents: bytes) -> bytes:
    return b"%08x" % zlib.crc32(contents)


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
