"""Results of formats 1 and 2, brought to format 3.

Both left out an option that was not in use, and their experiments left out the defaults.
"""

from typing import Any

import numpy as np
import xarray as xr

from . import layout
from .padding import OPTIONAL, STANDS_FOR, UNPADDED_DTYPE, missing

_OF_ANY_MODEL = {"weight_fluctuations": 0, "batch_size": 1}
_OF_A_COMMITTEE = {
    "spherical": 0,
    "teacher_activation": "",
    "activation_form": "name",
    "teacher_activation_form": "",
    "input_kind": "isotropic",
    "N": np.nan,
}


def migrated(ds: xr.Dataset) -> xr.Dataset:
    """``ds`` in the current format."""
    if ds.attrs["format_version"] == layout.FORMAT_VERSION:
        return ds
    ds = ds.assign_attrs(format_version=layout.FORMAT_VERSION)
    if "model" in ds.variables:
        has_committee = (ds["model"] == "scm").any()
        ds = _with_options(ds, _OF_ANY_MODEL | (_OF_A_COMMITTEE if has_committee else {}))
    tested = "test_size" in ds.variables and STANDS_FOR in ds["test_size"].attrs
    if "method" in ds.attrs and not tested:
        ds.attrs.setdefault("test_size", 0)
    if isinstance(experiment := ds.attrs.get("experiment"), str):
        ds.attrs["experiment"] = _with_former_defaults(experiment)
    return ds


def _with_options(ds: xr.Dataset, unused: dict[str, object]) -> xr.Dataset:
    """Each option at each point of a sweep, from the traces that those in use have left."""
    options = {name: xr.DataArray(one) for name, one in unused.items() if name not in ds.variables}
    if layout.holds(ds, "teacher_activation") and "teacher_activation_form" in options:
        options["teacher_activation_form"] = xr.where(_has(ds, "teacher_activation"), "name", "")
    for name, (option, values) in layout.ONLY_WITH.items():
        if option in options and len(values) == 1 and layout.holds(ds, name):
            options[option] = xr.where(_has(ds, name), values[0], options[option])
    for name, value in unused.items():
        if name != "N" and name in ds.variables and OPTIONAL in ds[name].attrs:
            ds[name] = _filled(ds[name].variable, value)
    return ds.assign_coords(
        {
            name: layout.variable(name, one.values, tuple(map(str, one.dims)))
            for name, one in options.items()
        }
    )


def _has(ds: xr.Dataset, name: str) -> xr.DataArray:
    variable = ds[name].variable
    own = set(layout.QUANTITIES[name][0]) & set(variable.dims)
    return xr.DataArray(~missing(variable), dims=variable.dims).any(own)


def _filled(variable: xr.Variable, unused: Any) -> xr.Variable:
    values = np.where(missing(variable), unused, variable.values).astype(type(unused))
    attrs = {k: v for k, v in variable.attrs.items() if k not in (OPTIONAL, UNPADDED_DTYPE)}
    return xr.Variable(variable.dims, values, attrs)


def _with_former_defaults(experiment: str) -> str:
    """The experiment, asking by name for the papers' start and theory where it had them unasked.

    It was stored with a line for each key, and with a sweep's keys in full.
    """
    given, table = set(), ""
    for line in experiment.splitlines():
        if line.startswith("["):
            table = "" if line == "[sweep]" else f"{line.strip('[]')}."
        given.add(table + line.partition(" = ")[0])
    drawn = {"student.asymmetry", "student.std", "student.draw"}
    if "student.K" in given and not given & drawn:
        experiment += "" if "\n[student]\n" in experiment else "[student]\n"
        experiment = experiment.replace("\n[student]\n", '\n[student]\ndraw = "overlaps"\n')
    if "solve.weight_fluctuations" not in given:
        experiment = experiment.replace("\n[solve]\n", "\n[solve]\nweight_fluctuations = false\n")
    return experiment
