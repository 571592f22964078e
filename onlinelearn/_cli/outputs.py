"""Making sure, before any computing, that a command's outputs replace nothing that it needs."""

import os
import unicodedata
from pathlib import Path

from .._base.errors import InputError
from .._base.files import as_path, writable_path


def check_outputs(
    outputs: dict[str, str | None], inputs: dict[Path, str], store: str | None
) -> None:
    """``outputs`` has each option's path, and ``inputs`` says in words what each file is."""
    folder = None if store is None else Path(os.path.realpath(as_path(store, "--store")))
    earlier: dict[str, Path] = {}
    for option, path in outputs.items():
        if path is None:
            continue
        target = writable_path(path, option)
        harmed = [what for file, what in inputs.items() if _same_file(target, file)]
        harmed += [what for what, file in earlier.items() if _alike(target, file)]
        if folder and _in_the_way(target, folder):
            harmed.append("the folder of --store, or a point in it")
        if harmed:
            raise InputError(
                f"{option} = '{path}' would overwrite {harmed[0]}. Choose another name."
            )
        earlier[option] = target


def _same_file(one: Path, other: Path) -> bool:
    """The file system decides, so links and letter case count as they do there."""
    try:
        return one.samefile(other)
    except OSError:
        return False


def _alike(one: Path, other: Path) -> bool:
    """For files that may not exist yet: on a Mac, Out.nc would turn out to be out.nc."""
    names = {unicodedata.normalize("NFC", str(path)).casefold() for path in (one, other)}
    return len(names) == 1 or _same_file(one, other)


def _in_the_way(target: Path, store: Path) -> bool:
    """A result may lie in the store's folder, but not among the points in its subfolders."""
    among_points = target.suffix.lower() == ".point" and _alike(target.parent.parent, store)
    return among_points or any(_alike(target, folder) for folder in (store, *store.parents))
