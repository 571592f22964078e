"""Which modules are the user's own, and digests of the code that a sweep runs on."""

import ast
import importlib.metadata
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from ..._base.digests import digest, file_digest, python_build, source_digest


def is_users_module(module: ModuleType | None) -> bool:
    """Whether it can change without a release: a notebook, a script, or a file not installed."""
    attributes = getattr(module, "__dict__", {})
    package = attributes.get("__name__", "__main__").partition(".")[0]
    path = attributes.get("__file__") or next(iter(attributes.get("__path__", ())), "")
    if package in sys.stdlib_module_names and (not path or _is_pythons_own(path)):
        return False
    installed = {"site-packages", "dist-packages"} & set(Path(path).parts)
    return package == "__main__" or not (installed or package == "onlinelearn")


@cache
def _is_pythons_own(path: str) -> bool:
    # Homebrew's prefix is a link, which the paths of the modules do not go through.
    file, prefix = Path(path), Path(sys.base_prefix)
    return file.is_relative_to(prefix) or file.resolve().is_relative_to(prefix.resolve())


def module_digest(name: str) -> str:
    """A hash of what a new process would import: a user's one file, or a library's whole source."""
    module = sys.modules.get(name)
    attributes = getattr(module, "__dict__", {})
    version = str(attributes.get("__version__"))
    file = attributes.get("__file__") if name != "__main__" else None
    if is_users_module(module):  # Parsed, so that comments do not count.
        return digest(version, file and ast.dump(ast.parse(Path(file).read_bytes())))
    folders = map(Path, attributes.get("__path__", ()))
    return digest(version, file and file_digest(Path(file)), source_digest(*folders))


def installation() -> list[Any]:
    """Python, the numerical code as it was imported, and every library as it is installed."""
    numerics = [__import__(name).__version__ for name in ("numba", "numpy", "scipy", "xarray")]
    # A record lists the files with their hashes. The version alone is far slower to parse.
    records = {d.read_text("RECORD") or d.version for d in importlib.metadata.distributions()}
    return [python_build(), _AS_IMPORTED, module_digest("onlinelearn"), numerics, records]


# After an edit to our source, this process still runs the old code, and a new worker the new.
_AS_IMPORTED = module_digest("onlinelearn")
