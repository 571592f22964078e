"""Which libraries a process used, and whether they are still the same.

Only those count, so that installing an extra does not make every page run again.
"""

import atexit
import json
import sys
from collections.abc import Iterable
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from ..._base.digests import stamp

# Python code that makes a process leave a record of its imports in its folder.
WATCH = f"from {__name__} import watch; watch()\n"
_RECORD = ".imports"


class _ImportRecorder:
    """An import hook that records every name asked for, even of a library that is absent."""

    def __init__(self) -> None:
        self.names: set[str] = set()

    def find_spec(self, name: str, *_: Any) -> None:
        self.names.add(name)


def watch() -> None:
    """Record this process's imports, and write them into its working folder when it exits."""
    recorder = _ImportRecorder()
    sys.meta_path.insert(0, recorder)
    atexit.register(_write_record, recorder, Path(_RECORD).resolve())


def _write_record(recorder: _ImportRecorder, record: Path) -> None:
    modules = dict(sys.modules)
    names = {name.partition(".")[0] for name in (*recorder.names, *modules)}
    files = (getattr(module, "__dict__", {}).get("__file__") for module in modules.values())
    used = {"names": sorted(names - {"onlinelearn"}), "files": [f for f in files if f]}
    record.write_text(json.dumps(used, default=str), encoding="utf-8")


def libraries_used(run: Path, ours: Iterable[Path]) -> dict[str, dict]:
    """The state of what the process in the folder `run` imported from outside `ours`."""
    used = json.loads((run / _RECORD).read_text(encoding="utf-8"))
    folders = {folder.resolve() for folder in (run, *ours)}
    files = (file for file in used["files"] if folders.isdisjoint(Path(file).resolve().parents))
    return _state(used["names"], files)


def unchanged(libraries: dict[str, dict]) -> bool:
    """Whether the same imports would find the same files as when `libraries_used` gave this."""
    return _state(libraries["names"], libraries["files"]) == libraries


def _state(names: Iterable[str], files: Iterable[str]) -> dict[str, dict]:
    # Files, not version numbers, which stay the same when a library is edited in place.
    return {
        "names": {name: getattr(PathFinder.find_spec(name), "origin", None) for name in names},
        "files": {file: stamp(Path(file)) for file in files},
    }
