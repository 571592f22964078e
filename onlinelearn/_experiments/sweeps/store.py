"""A folder of finished points, from which an interrupted sweep resumes."""

import functools
import pickle
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..._base.digests import file_digest
from ..._base.errors import InputError, warn
from ..._base.files import PathLike, as_path, replacing, writable_path
from ..._base.version import __version__
from .fingerprint import Fingerprint
from .grid import Grid
from .modules import installation, module_digest
from .point_result import PointResult

_GZIP = 31  # zlib's name for the format with a CRC
# The files that a function reads, given its arguments.
FilesRead = Callable[..., list[Path]]


class Store:
    """``folder/VERSION-FUNCTION/POINT.point``, where the function and the point are digests.

    A file is a pickle, since writing NetCDF would take longer than solving a small curve. A point
    that has no digest is neither read nor written.
    """

    def __init__(
        self, folder: PathLike, function: Callable[..., Any], grid: Grid, files: FilesRead | None
    ) -> None:
        root = as_path(folder, "store")
        self._names: dict[int, str] = {}
        self._source = functools.cache(module_digest)
        try:
            digest = Fingerprint((function, installation()), self._source).digest
        except Exception as error:  # An object's own way of pickling may raise anything.
            _warn_unused("The store is not used", "the function", error)
            return
        self._folder = root / f"{__version__}-{digest}"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"store = '{root}' cannot be used as a folder ({error.strerror}). Choose another."
            ) from error
        writable_path(self._folder / "probe", "store")
        self._name_points(grid, files)

    def _name_points(self, grid: Grid, files: FilesRead | None) -> None:
        contents, first_error = functools.cache(file_digest), None
        for point in range(grid.size):
            arguments = grid.arguments(point)
            try:
                read = [contents(file) for file in files(**arguments)] if files else []
                digest = Fingerprint((sorted(arguments.items()), read), self._source).digest
                self._names[point] = f"{digest}.point"
            except Exception as error:
                first_error = first_error or (grid.describe(point), error)
        if first_error:
            unused = f"The store is not used for {grid.size - len(self._names)} of the points"
            _warn_unused(unused, *first_error)

    def read(self, point: int) -> PointResult | None:
        """The stored point, or None if it is missing or damaged and must be computed."""
        if point not in self._names:
            return None
        try:
            return pickle.loads(zlib.decompress(self._file(point).read_bytes(), _GZIP))
        except (OSError, zlib.error):
            return None

    def write(self, point: int, result: PointResult) -> None:
        """Store a finished point."""
        if point in self._names:
            # Gzip is only for its checksum, with which there is no need to wait for the disk.
            with replacing(self._file(point), flush=False) as draft:
                draft.write_bytes(zlib.compress(_pickled(result), 0, _GZIP))

    def _file(self, point: int) -> Path:
        return self._folder / self._names[point]


def _warn_unused(effect: str, subject: str, cause: Exception) -> None:
    warn(
        f"{effect}, as a change to {subject} could go unnoticed: {cause}. To resume, let the "
        "function name its helpers directly, and make inside it what cannot be pickled."
    )


def _pickled(result: PointResult) -> bytes:
    try:
        return pickle.dumps(result)
    except Exception as error:
        raise InputError(
            f"The result has an attribute which a store cannot keep ({error}). Use text or numbers."
        ) from error
