"""Checking paths, and writing a file so that a failure never damages the old one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import InputError

PathLike = str | os.PathLike[str]


def as_path(path: PathLike, name: str = "path") -> Path:
    """``path`` as a `Path`, with a leading ``~`` expanded."""
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str):
        raise InputError(f"{name} must be a file name, not a {type(path).__name__}.")
    if not text or "\0" in text:
        raise InputError(f"{name} = {text!r} is not a file name. Give one such as 'result.nc'.")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib raises on '~draft.nc')


def writable_path(path: PathLike, name: str = "path") -> Path:
    """``path`` with its links resolved. Raises `InputError` unless a file can be written there."""
    target = Path(os.path.realpath(as_path(path, name)))
    given = f"{name} = '{os.fspath(path)}'"
    try:
        if not target.parent.is_dir():
            raise InputError(
                f"{given}: the folder '{target.parent}' does not exist. "
                "Create it, or choose another."
            )
        with suppress(FileNotFoundError):
            target.stat()  # `exists` would pass over a name that is too long
        if os.fspath(path).endswith(("/", os.sep)) or (target.exists() and not target.is_file()):
            raise InputError(f"{given} is a folder or a device. Give the name of a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"{given} is read-only. Make it writable, or choose another name.")
        _check_can_create(target)
    except OSError as error:
        raise InputError(
            f"{given} cannot be written ({error.strerror}). Choose another folder or name."
        ) from error
    return target


def make_writable_folder(folder: Path) -> None:
    """Make ``folder`` if it is not there. Raises `OSError` unless a file can be written in it."""
    folder.mkdir(parents=True, exist_ok=True)
    _check_can_create(folder / "probe")


@contextmanager
def replacing(target: Path, *, flush: bool = True) -> Iterator[Path]:
    """An atomic write: yields a temporary path, renamed to ``target`` if the block succeeds."""
    draft = _temporary_name(target)
    try:
        yield draft
        if flush:  # Otherwise a power cut could leave the new name without its contents.
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        try:
            draft.replace(target)
        except PermissionError as error:  # Windows replaces no file that a program has open.
            kept = draft.rename(target.with_stem(f"{target.stem[:40]}-{secrets.token_hex(3)}"))
            raise PermissionError(
                f"'{target}' cannot be replaced ({error.strerror}); another program may have it "
                f"open. The new file is complete, and is kept as '{kept}'."
            ) from error
    finally:
        draft.unlink(missing_ok=True)


def _check_can_create(target: Path) -> None:
    # Not `tempfile`, which on Windows answers a refusal by trying two billion other names.
    probe = _temporary_name(target)
    probe.touch(exist_ok=False)
    probe.unlink()


def _temporary_name(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}.part")
