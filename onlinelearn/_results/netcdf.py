"""Results as NetCDF files."""

import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xarray as xr

from .._base.errors import InputError, warn
from .._base.files import PathLike, as_path, replacing, writable_path
from .._base.version import __version__
from . import cf
from .layout import FORMAT_VERSION
from .migration import migrated

# A file's first bytes tell its flavour: NetCDF-4, or one of the two classic ones.
_ENGINES: dict[bytes, Literal["h5netcdf", "scipy", "netcdf4"]] = {
    b"\x89HDF": "h5netcdf",
    b"CDF\x01": "scipy",
    b"CDF\x02": "scipy",
    b"CDF\x05": "netcdf4",
}
_OTHER_FORMATS = dict.fromkeys(
    (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".ods", ".json", ".parquet"),
    "For a table, use table(ds).to_csv(path), or `onlinelearn export`.",
) | dict.fromkeys(
    (".html", ".pdf", ".png", ".svg", ".npy", ".npz", ".mat", ".pkl", ".zarr", ".toml"),
    "Give it a name that ends in .nc.",
)


def save(ds: xr.Dataset, path: PathLike) -> None:
    """Write a result to a NetCDF-4 file.

    The file is written beside ``path`` and then renamed, so a save that fails or is killed
    leaves an older file of that name whole.

    Parameters
    ----------
    ds
        Any result, or a selection from one.
    path
        The file to write. Its folder must exist.

    Examples
    --------
    >>> model = ol.SCM(ol.Teacher.isotropic(2))
    >>> ds = ol.solve(model, model.random_student(K=2, seed=0), eta=0.5, times=[0, 10])
    >>> ol.save(ds, "run.nc")
    """
    if not isinstance(ds, xr.Dataset):
        remedy = (
            "Select with a list, as in ds[['eps_g']], or call .to_dataset()."
            if isinstance(ds, xr.DataArray)
            else "The order is save(ds, path)."
        )
        raise InputError(f"ds must be an xarray.Dataset, not a {type(ds).__name__}. {remedy}")
    target = writable_path(path)
    _check_attributes(ds)
    if remedy := _OTHER_FORMATS.get(as_path(path).suffix.lower()):
        warn(f"'{as_path(path)}' is written as NetCDF, whatever its name says. {remedy}")
    # Encodings describe the file that a dataset came from, and may not fit a selection.
    ds, encoding = cf.for_file(with_versions(ds.drop_encoding()))
    with replacing(target) as draft, _PatientFile(draft, "w+") as file, _aside() as thread:
        try:
            thread.submit(ds.to_netcdf, file, engine="h5netcdf", encoding=encoding).result()
        except (TypeError, ValueError, NotImplementedError) as error:
            raise InputError(f"ds holds something that NetCDF cannot store: {error}") from error
        except KeyboardInterrupt:
            file.abandoned = True
            raise
        finally:
            if file.failure:
                raise OSError(file.failure.errno, file.failure.strerror, str(target))


def _aside() -> ThreadPoolExecutor:
    """A thread for h5py. In the main one, its callbacks would swallow a Ctrl-C."""
    thread = ThreadPoolExecutor(1)
    # A pool does not wait for a thread whose start was interrupted, and the file would then close
    # under HDF5, which crashes Python. So the thread starts with nothing to do.
    thread.submit(lambda: None).result()
    return thread


class _PatientFile(io.FileIO):
    """Holds back the error of a full disk. If HDF5 meets it, Python crashes when it exits."""

    failure: OSError | None = None
    abandoned = False

    def write(self, data: Any, /) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not (self.failure or self.abandoned):
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error.with_traceback(None)
        return len(whole)

    def truncate(self, size: int | None = None, /) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = error.with_traceback(None)
            return 0


def load(path: PathLike) -> xr.Dataset:
    """Read a whole result into memory, and close its file. An older format becomes today's.

    Parameters
    ----------
    path
        A file written by `save`, or by a result's ``to_netcdf`` with any engine.

    Examples
    --------
    >>> model = ol.SCM(ol.Teacher.isotropic(2))
    >>> ds = ol.solve(model, model.random_student(K=2, seed=0), eta=0.5, times=[0, 10])
    >>> ol.save(ds, "run.nc")
    >>> ol.load("run.nc").identical(ds)
    True
    """
    file = as_path(path)
    with _aside() as thread:
        return migrated(cf.from_file(_in_plain_types(thread.submit(_read, file).result())))


def _read(file: Path) -> xr.Dataset:
    engine = _engine_for(file)
    try:
        with xr.open_dataset(file, engine=engine, decode_times=False, decode_timedelta=False) as ds:
            _check_format(ds, file)
            ds.load()
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The readers have no common error for a damaged file.
        raise InputError(
            f"'{file}' cannot be read as NetCDF ({error}). If it was cut short or damaged, "
            "copy it or compute it again."
        ) from error
    return ds


def with_versions(ds: xr.Dataset) -> xr.Dataset:
    """``ds`` with the attributes by which `load` knows a result, if it has lost them."""
    versions = {"format_version": FORMAT_VERSION, "onlinelearn_version": __version__}
    return ds.assign_attrs({key: value for key, value in versions.items() if key not in ds.attrs})


def _check_attributes(ds: xr.Dataset) -> None:
    owners = {"ds": ds.attrs} | {f"ds[{name!r}]": v.attrs for name, v in ds.variables.items()}
    for owner, attrs in owners.items():
        for key, value in attrs.items():
            if value is None or isinstance(value, bool | np.bool_ | dict | set):
                raise InputError(
                    f"{owner}.attrs[{key!r}] = {value!r} cannot be stored in NetCDF. "
                    "Use text or a number."
                )


def _engine_for(file: Path) -> Literal["h5netcdf", "scipy", "netcdf4"]:
    if file.is_dir():
        raise InputError(f"'{file}' is a folder. Give the name of a result file.")
    try:
        with file.open("rb") as stream:
            signature = stream.read(4)
    except OSError as error:
        raise InputError(
            f"'{file}' cannot be opened ({error.strerror}). Check the name and the folder."
        ) from error
    if signature not in _ENGINES:
        raise InputError(
            f"'{file}' is {'not a NetCDF file' if signature else 'empty'}, so it is not an "
            "onlinelearn result. Give a file that `save` or `onlinelearn run` wrote."
        )
    return _ENGINES[signature]


def _check_format(ds: xr.Dataset, file: Path) -> None:
    missing = [key for key in ("format_version", "onlinelearn_version") if key not in ds.attrs]
    if missing:
        raise InputError(
            f"'{file}' is NetCDF but not an onlinelearn result: it has no attribute "
            f"{missing[0]!r}. Open it with xarray.open_dataset. To keep part of a result, "
            "write it with onlinelearn.save."
        )
    version = _plain(ds.attrs["format_version"])
    if not isinstance(version, int | float) or version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"'{file}' has format_version = {version!r}, from onlinelearn "
            f"{ds.attrs['onlinelearn_version']}, but onlinelearn {__version__} reads formats up "
            f"to {FORMAT_VERSION}. Upgrade onlinelearn."
        )


def _in_plain_types(ds: xr.Dataset) -> xr.Dataset:
    """Undo what differs between engines: text as objects, NumPy scalars, encodings."""
    for name, variable in list(ds.variables.items()):
        if variable.dtype.kind in "OT":
            ds[name] = xr.Variable(variable.dims, variable.values.astype(str), variable.attrs)
    ds = ds.drop_encoding()
    owners: list[xr.Dataset | xr.Variable] = [ds, *ds.variables.values()]
    for owner in owners:
        owner.attrs = {key: _plain(value) for key, value in owner.attrs.items()}
    return ds


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
