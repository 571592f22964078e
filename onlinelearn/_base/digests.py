"""Hashes of files, folders and values, by which a cache tells that its inputs have changed.

The keys of three caches are made of these: Numba's compiled code, a sweep's store and the book's
pages. A digest depends on names and contents, and not on where a folder is.
"""

import hashlib
import json
import os
import platform
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

DIGEST_LENGTH = 24  # hexadecimal digits, few enough for a file's name on Windows


def digest(*parts: Any) -> str:
    """A hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:DIGEST_LENGTH]


def file_digest(file: Path) -> str:
    """A hash of a file's contents."""
    return hashlib.sha256(file.read_bytes()).hexdigest()


def file_digests(files: Mapping[str, Path]) -> dict[str, str]:
    """The hash of each file, under the same name."""
    return {name: file_digest(file) for name, file in files.items()}


def source_digest(*folders: Path) -> str:
    """A hash of the Python code in these folders, and of the TOML tables that it may load."""
    listings = (files_in(folder, skip=["__pycache__"]).items() for folder in folders)
    sources = ({n: file for n, file in one if n.endswith((".py", ".toml"))} for one in listings)
    return digest(*map(file_digests, sources))


def files_in(folder: Path, skip: Collection[str] = ("__pycache__", "_build")) -> dict[str, Path]:
    """The files under ``folder`` by relative name, except hidden ones and folders in ``skip``."""
    found: dict[str, Path] = {}
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name[0] != "." and name not in skip]
        place = Path(parent)
        prefix = "".join(f"{part}/" for part in place.relative_to(folder).parts)
        found |= {prefix + name: place / name for name in names if name[0] != "."}
    return {name: file for name, file in sorted(found.items()) if file.is_file()}


def stamp(path: Path) -> str | None:
    """Size and modification time: a quick sign of change, which reads nothing. None if absent."""
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns}"


def python_build() -> list[str]:
    """Which Python this is, and on what kind of machine."""
    return [sys.version, sys.platform, platform.machine()]
