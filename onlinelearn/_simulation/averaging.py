"""Means over runs, which make sense only once each run's units are labelled alike."""

import numpy as np
import xarray as xr
from scipy.optimize import linear_sum_assignment

from .. import _checks
from .._checks import Array
from .._errors import InputError, warn
from .._results import layout
from .._results.padding import unpad

_AVERAGED = ("eps_g", "eps_test", "R", "Q", "w")


def align_units(ds: xr.Dataset) -> xr.Dataset:
    """Relabel each run's student units so that unit n is the one that ends nearest teacher unit n.

    The match is made once for each run, at its last finite time. It minimises the summed distance
    between the units, counting both vector and output weight. Spare student units come last, in the
    order of their nearest teacher units; too few students are put in the order of theirs.

    ``original_student`` gives each unit's former label, which the start (``Q_start`` and so on)
    keeps. Only labels change: an erf unit that has learnt (−B, −w) for (B, w) keeps its signs.
    """
    layout.require_units(ds, ("Q", "R", "w", "T", "w_teacher"), "align_units")
    ds = unpad(ds)
    runs = [str(dim) for dim in ds["w"].dims if dim not in ("time", "student")]
    distance = _distances(ds).transpose(*runs, "student", "teacher")
    tables = distance.values.reshape(-1, *distance.shape[-2:])
    orders = np.array([_order(table) for table in tables]).reshape(distance.shape[:-1])

    def relabelled(variable: xr.Variable) -> xr.Variable:
        for dim in ("student", "student_2"):
            if dim in variable.dims:
                picks = xr.Variable((*runs, dim), orders).set_dims(variable.dims)
                axis = variable.get_axis_num(dim)
                variable = variable.copy(
                    data=np.take_along_axis(variable.values, picks.values, axis)
                )
        return variable

    if "original_student" not in ds:
        labels = np.broadcast_to(ds["student"].values, orders.shape)
        ds = ds.assign(original_student=layout.variable("original_student", labels, tuple(runs)))
    return ds.assign({name: relabelled(array.variable) for name, array in ds.data_vars.items()})


def _distances(ds: xr.Dataset) -> xr.Variable:
    """From each student unit to each teacher unit, at each run's last finite time."""
    Q, R, w, T, w_teacher = (ds[name].variable for name in ("Q", "R", "w", "T", "w_teacher"))
    if "time" in w.dims:
        finite = w.notnull().any("student")
        last = ds["time"].variable.where(finite, -np.inf).argmax("time")
        Q, R, w = (variable.isel(time=last) for variable in (Q, R, w))
    students, teachers = (
        xr.Variable(dim, np.arange(ds.sizes[dim])) for dim in ("student", "teacher")
    )
    own = Q.isel(student=students, student_2=students) + T.isel(
        teacher=teachers, teacher_2=teachers
    )
    return own - 2 * R + (w - w_teacher) ** 2


def _order(distance: Array) -> Array:
    """The old label of each new one. Units that hold NaN only pad a sweep, and stay last."""
    known = np.isfinite(distance)
    real = np.flatnonzero(known.any(axis=1))
    distance = distance[real][:, known.any(axis=0)]
    order = real[:0]
    if len(real):
        distance = np.nan_to_num(distance, posinf=1e300)
        _, matched = linear_sum_assignment(distance.T)
        spare = np.setdiff1d(np.arange(len(real)), matched)
        nearest = distance[spare]
        spare = spare[np.lexsort((nearest.min(axis=1), nearest.argmin(axis=1)))]
        order = real[np.append(matched, spare)]
    return np.append(order, np.flatnonzero(~known.any(axis=1)))


def average(ds: xr.Dataset, dim: str = "trial") -> xr.Dataset:
    """The mean over ``dim`` of runs whose units have been aligned, and the spread around it.

    Each ``*_std`` is the sample standard deviation of single runs, not the error of their mean.
    ``runs`` counts the runs that went in. Those that diverged or failed are left out at all times,
    with a warning, and counted in ``runs_diverged``.
    """
    layout.require(ds, ("eps_g", "status"), "average")
    if dim not in ds["status"].dims:
        raise InputError(
            f"dim = {_checks.shown(dim)} does not count this result's runs, which lie along "
            f"{list(ds['status'].dims)}. Name one of those, or average a result of simulate."
        )
    ds = align_units(ds)
    ok = ds["status"].variable == layout.Status.OK
    lost = ds["status"].variable > layout.Status.OK  # the padding of a sweep is neither
    if lost.any():
        warn(
            f"{int(lost.sum())} of {int((ok | lost).sum())} runs diverged or failed, and are "
            "left out of the means. They are counted in `runs_diverged`."
        )
    variables = {}
    for name in (name for name in _AVERAGED if name in ds):
        values = ds[name].variable.where(ok)
        count = values.count(dim)
        with np.errstate(all="ignore"):
            mean = values.sum(dim) / count
            std = (((values - mean) ** 2).sum(dim) / (count - 1).clip(0)) ** 0.5
        for label, result in ((name, mean), (f"{name}_std", std)):
            variables[label] = _labelled(label, result)
    variables["runs"] = _labelled("runs", ok.sum(dim))
    variables["runs_diverged"] = _labelled("runs_diverged", lost.sum(dim))
    variables["status"] = _labelled("status", ds["status"].variable.min(dim))
    coordinates = {name: one for name, one in ds.coords.variables.items() if dim not in one.dims}
    attrs = ds.attrs | {"content": "average", "averaged_over": dim}
    attrs["title"] = f"{attrs.get('title', 'Runs')}, averaged over {dim}"
    if "sweep_dimensions" in attrs:
        swept = [name for name in attrs["sweep_dimensions"].split() if name != dim]
        attrs["sweep_dimensions"] = " ".join(swept)
    return xr.Dataset(variables, coordinates, attrs)


def _labelled(name: str, values: xr.Variable) -> xr.Variable:
    own = layout.QUANTITIES[name][0]
    values = values.transpose(..., *own)
    return layout.variable(
        name, values.values, tuple(map(str, values.dims[: values.ndim - len(own)]))
    )
