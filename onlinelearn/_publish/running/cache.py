"""The user's cache of pages that have run and sites that have been rendered.

An entry is a folder, named for its key and the time. It appears whole, by a rename, and its files
never change, so several builds can share the cache without a lock.
"""

import atexit
import functools
import json
import os
import re
import secrets
import shutil
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from ..._base.digests import DIGEST_LENGTH, file_digests
from ..._base.errors import RunWarning
from ..._base.files import as_path, make_writable_folder
from .libraries import unchanged

_LARGEST_BYTES = 500_000_000
_IN_USE_SECONDS = 3600
_MANIFEST = ".entry.json"
_ENTRY_NAME = re.compile(rf"[0-9a-f]{{{DIGEST_LENGTH}}}-\d+-[0-9a-f]{{8}}")


def find(key: str) -> Path | None:
    """The newest entry for `key` that is undamaged, and was made with today's libraries."""
    for entry in sorted(cache_folder().glob(f"{key}-*"), reverse=True):
        with suppress(OSError, ValueError, LookupError, TypeError):
            manifest = json.loads((entry / _MANIFEST).read_text(encoding="utf-8"))
            files = {name: entry / name for name in manifest["files"]}
            if unchanged(manifest["libraries"]) and file_digests(files) == manifest["files"]:
                os.utime(entry)
                return entry
    return None


def keep(key: str | None, files: dict[str, Path], libraries: dict[str, dict]) -> Path:
    """Make an entry of copies of `files`. One with no key is never found again."""
    draft = _new_name(None)
    draft.mkdir()
    for name, path in files.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, draft / name)
    manifest = {"files": file_digests(files), "libraries": libraries}
    (draft / _MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
    return draft.rename(_new_name(key))


def _new_name(key: str | None) -> Path:
    return cache_folder() / f"{key or '0' * DIGEST_LENGTH}-{time.time_ns()}-{secrets.token_hex(4)}"


def trim() -> None:
    """Remove the entries unused for longest, but none that another build may still be reading."""
    entries = []
    for entry in cache_folder().iterdir():
        with suppress(OSError):  # another build has just removed it
            if _ENTRY_NAME.fullmatch(entry.name):
                size = sum(path.stat().st_size for path in entry.rglob("*"))
                entries.append((entry.stat().st_mtime, size, entry))
    total = 0
    for used, size, entry in sorted(entries, reverse=True):
        total += size
        if total > _LARGEST_BYTES and time.time() - used > _IN_USE_SECONDS:
            shutil.rmtree(entry, ignore_errors=True)


def cache_folder() -> Path:
    """Where the entries are: the user's cache, or a temporary folder if that is read-only."""
    chosen = os.environ.get("ONLINELEARN_CACHE") or user_cache_path("onlinelearn", appauthor=False)
    folder = as_path(chosen, "ONLINELEARN_CACHE").absolute() / "book"
    try:
        make_writable_folder(folder)
    except OSError as problem:
        return _temporary_folder(folder, problem.strerror)
    return folder


@functools.cache
def _temporary_folder(folder: Path, reason: str) -> Path:
    warnings.warn(
        f"The cache {folder} cannot be written ({reason}), so the next build will run every page "
        "again. Set ONLINELEARN_CACHE to another folder.",
        RunWarning,
        stacklevel=1,
    )
    temporary = tempfile.mkdtemp(prefix="onlinelearn-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return Path(temporary)
