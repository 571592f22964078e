"""A result that was chunked, stacked, renamed or reset gives the same answer, or our error."""

import functools

import numpy as np
import pytest
import xarray as xr

import onlinelearn as ol

MODEL = ol.SCM(ol.Teacher.graded([1, 2], w=[1, -1]), N=30)


@functools.cache
def runs():
    times = np.linspace(0, 200, 101)
    return ol.simulate(MODEL, MODEL.sample_student(2, seed=0), [0.5, 1], times=times, trials=3)


def chunked(ds, folder):
    ol.save(ds, folder / "whole.nc")
    return xr.open_dataset(folder / "whole.nc", chunks={}, engine="h5netcdf")


def from_files(ds, folder):
    ol.save(ds.isel(time=slice(20)), folder / "a.nc")
    ol.save(ds.isel(time=slice(20, None)), folder / "b.nc")
    options = {"data_vars": "all", "compat": "equals", "join": "exact", "engine": "h5netcdf"}
    return xr.open_mfdataset([folder / "a.nc", folder / "b.nc"], **options)


SAME = {
    "chunked": chunked,
    "from files": from_files,
    "reset": lambda ds, _: ds.reset_coords(),
    "stacked": lambda ds, _: ds.stack(run=["eta", "trial"]),
    "stacked with time": lambda ds, _: ds.stack(point=["trial", "time"]),
    "stacked units": lambda ds, _: ds.stack(pair=["student", "teacher"]),
    "swapped": lambda ds, _: ds.swap_dims(time="examples"),
    "renamed": lambda ds, _: ds.rename(time="alpha"),
    "transposed": lambda ds, _: ds.transpose(),
    "no indexes": lambda ds, _: ds.drop_indexes(["time", "student", "student_2"]),
    "through pandas": lambda ds, _: ds.to_dataframe().to_xarray(),
    "concatenated": lambda ds, _: xr.concat(
        [ds.isel(trial=[0]), ds.isel(trial=[1, 2])], "trial", coords="all", data_vars="all"
    ),
}
REFUSED = {
    "renamed and bare": lambda ds, _: ds.drop_attrs().rename(time="t"),
    "units renamed": lambda ds, _: ds.rename(teacher="n"),
    "one student": lambda ds, _: ds.isel(student=0),
    "one teacher unit": lambda ds, _: ds.isel(teacher=0),
    "no coordinates": lambda ds, _: ds.reset_coords(drop=True),
}


def first_run(ds):
    """Selections reach the levels of a stacked dimension too."""
    return ds.sel(eta=0.5).sel(trial=0)


def drawn(figure):
    lines = figure.traverse(specs=["Curve", "Points", "HeatMap", "Rectangles"])
    return [line.dimension_values(1).tolist() for line in lines]


ANALYSES = {
    "average": ol.average,
    "align_units": ol.align_units,
    "phases": ol.phases,
    "unit_roles": ol.unit_roles,
}
OTHERS = {
    "model_of": ol.model_of,
    "from_result": lambda ds: ol.Student.from_result(first_run(ds)),
    "prune": lambda ds: ol.prune(first_run(ds)),
}
FIGURES = {
    name: lambda ds, name=name: drawn(getattr(ol.plot, name)(first_run(ds)))
    for name in ("error", "overlaps", "weights", "portrait", "centres", "roles")
}


@pytest.mark.slow
@pytest.mark.parametrize("change", SAME)
def test_the_answers_are_the_same(change, tmp_path):
    with SAME[change](runs(), tmp_path) as ds:
        for analyse in ANALYSES.values():
            found, expected = analyse(ds), analyse(runs())
            for name, values in expected.data_vars.items():
                assert set(found[name].dims) == set(values.dims)
                mine = found[name].variable.transpose(*values.dims)
                xr.testing.assert_allclose(mine, values.variable)
            assert ol.model_of(found) == MODEL
        for name, use in (OTHERS | FIGURES).items():
            np.testing.assert_equal(use(ds), use(runs()), name)


@pytest.mark.parametrize("change", REFUSED)
def test_what_cannot_be_read_is_refused(change):
    ds = REFUSED[change](runs(), None)
    for analyse in ANALYSES.values():
        with pytest.raises(ol.InputError):
            analyse(ds)


def test_the_figure_of_one_unit_shows_that_unit():
    one = first_run(runs())
    for name in ("centres", "overlaps", "weights"):
        figure = getattr(ol.plot, name)
        np.testing.assert_equal(
            drawn(figure(one.isel(student=0))), drawn(figure(one.isel(student=[0])))
        )
    for part in ({"teacher": 0}, {"teacher": [0]}, {"teacher_2": 1}):
        with pytest.raises(ol.InputError, match="centres needs"):
            ol.plot.centres(one.isel(part))


def test_each_run_is_judged_at_a_time_of_its_own():
    times = xr.DataArray([0.0, 200.0, 100.0], dims="trial")
    found = ol.unit_roles(runs().sel(time=times))
    for trial, time in enumerate(times.values):
        expected = ol.unit_roles(runs().sel(trial=trial, time=time))
        np.testing.assert_array_equal(found.amplitude.sel(trial=trial), expected.amplitude)
