"""Results as flat tables."""

import functools

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import onlinelearn as ol

MODEL = ol.SCM(ol.Teacher.graded([1, 2]), N=12)
TIMES = np.linspace(0, 100, 11)


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")


@functools.cache
def runs(K=3, trials=2, **options):
    student = MODEL.sample_student(K, seed=0)
    return ol.simulate(MODEL, student, [0.5, 1], times=TIMES, trials=trials, **options)


def theory(eta=0.5, until=400):
    return ol.solve(MODEL, MODEL.random_student(2, seed=0), eta, until=until)


def assert_holds(frame, ds):
    """Look each cell up by its row's labels and its column's name."""
    keys = [name for name in frame if name in ds.dims]
    rows = {key: xr.DataArray(np.array(frame[key].tolist()), dims="row") for key in keys}
    assert not (keys and frame.duplicated(keys).any())
    pd.testing.assert_index_equal(frame.index, pd.RangeIndex(len(frame)), exact=True)
    for name, variable in ds.sel(rows).data_vars.items():
        own = [dim for dim in variable.dims if dim != "row"]
        for at in np.ndindex(*(ds.sizes[dim] for dim in own)):
            entry = variable.isel(dict(zip(own, at, strict=True)))
            column = frame["_".join([name, *(str(entry[dim].item()) for dim in own)])]
            np.testing.assert_array_equal(column.to_numpy(entry.dtype), entry.values)


def test_five_units_and_501_times_are_501_rows():
    model = ol.SCM(ol.Teacher.isotropic(5))
    frame = ol.table(ol.solve(model, model.random_student(5, seed=0), 0.5, until=50))
    pairs = [f"{i}_{k}" for i in range(5) for k in range(5)]
    overlaps = [f"{name}_{pair}" for name in "RQ" for pair in pairs]
    weights = [f"w_{i}" for i in range(5)]
    assert list(frame) == ["eta", "time", "eps_g", *overlaps, *weights, "status"]
    assert len(frame) == 501


@pytest.mark.parametrize(
    ("result", "rows", "column"),
    [
        (lambda: runs(keep_vectors=True, test_size=5), 44, "J_2_11"),
        (lambda: ol.average(runs(2)), 22, "R_std_0_1"),
        (lambda: ol.unit_roles(runs()), 4, "role_2"),
        (lambda: ol.symmetric_point(ol.SCM(ol.Teacher.isotropic(2)), [0.1, 1]), 2, "Q_escape_1_0"),
        (lambda: ol.convergence(MODEL, [0.1, 1]), 2, "eigenvalue_0"),
        (lambda: ol.convergence(MODEL), 1, "eta_max"),
        (lambda: ol.sweep(lambda a, b: a / 2, {"a": [2, 1], "b": ["x", "y"]}), 4, "value"),
        (lambda: runs().assign(cosine=runs().R / 2), 44, "cosine_2_1"),
        (lambda: runs().isel(time=[]), 0, "examples"),
    ],
)
def test_every_kind_of_result_is_all_there(result, rows, column):
    ds = result()
    frame = ol.table(ds)
    assert len(frame) == rows
    assert column in frame
    assert_holds(frame, ds)


def selections(size):
    place = st.integers(0, size - 1)
    return place | st.lists(place, min_size=1, max_size=3, unique=True)


@given(st.fixed_dictionaries({dim: selections(2) for dim in ("eta", "time", "student", "teacher")}))
def test_a_selection_keeps_its_columns_names_and_its_labels(selection):
    whole, part = ol.table(runs()), ol.table(runs().isel(selection))
    assert list(part)[:4] == ["eta", "trial", "time", "examples"]
    assert len(part) == 2 * np.size(selection["eta"]) * np.size(selection["time"])
    assert len(part.merge(whole[list(part)])) == len(part)


@pytest.mark.parametrize(
    "habit",
    [
        lambda ds: ds.transpose(),
        lambda ds: ds.chunk(time=3),
        lambda ds: ds.rename(time="alpha"),
        lambda ds: ds.swap_dims(time="examples"),
        lambda ds: ds.reset_coords(),
        lambda ds: ds.stack(run=["eta", "trial"]),
        lambda ds: ds.stack(pair=["student", "teacher"]),
        lambda ds: ds.to_dataframe().to_xarray(),
    ],
)
def test_xarrays_operations_change_nothing(habit):
    pd.testing.assert_frame_equal(ol.table(habit(runs())), ol.table(runs()), check_like=True)


def test_runs_dropped_from_a_stack_do_not_come_back():
    frame = ol.table(runs().stack(run=["eta", "trial"]).isel(run=[0, 1, 2]))
    pd.testing.assert_frame_equal(frame, ol.table(runs())[:33])


def test_one_variable_is_a_table_too():
    early = ol.simulate(MODEL, MODEL.sample_student(3, seed=0), [0.5, 1], until=20, trials=2)
    assert list(ol.table(ol.time_to(early, 0.1))) == ["eta", "trial", "level", "time_to"]
    assert len(ol.table(ol.time_to(early, [0.1, 0.2, 0.3]))) == 12
    assert ol.table(runs()["T"]).to_dict("records") == [
        {"T_0_0": 1, "T_0_1": 0, "T_1_0": 0, "T_1_1": 2}
    ]
    assert ol.table(xr.DataArray([3, 4], dims="x")).to_dict("list") == {
        "x": [0, 1],
        "value": [3, 4],
    }
    assert ol.table(runs().time)["value"].tolist() == TIMES.tolist()


def test_each_phase_is_a_row_and_a_run_without_any_is_kept():
    ds = theory([0.001, 0.5, 1], 2000)
    found = ol.phases(ds.assign(eps_g=ds.eps_g.where(ds.eta < 1)))
    counts = (found.kind != "").sum("phase").values.tolist()
    assert 0 == counts[2] < counts[0] < counts[1]
    for result in (found, found.start):
        assert ol.table(result).groupby("eta").size().tolist() == [*counts[:2], 1]
    assert_holds(ol.table(found), found)


def test_a_padded_sweep_is_its_points_tables_one_after_another():
    def point(K):
        return ol.align_units(runs(K, trials=K).isel(time=slice(None, None, K)))

    swept = ol.sweep(point, {"K": [3, 2]}, join="outer")
    frame = ol.table(swept)
    assert list(frame)[:4] == ["K", "eta", "trial", "time"]
    for K in (3, 2):
        alone, rows = ol.table(point(K)), frame[frame.K == K].reset_index(drop=True)
        pd.testing.assert_frame_equal(rows[list(alone)], alone, check_dtype=False)
        pd.testing.assert_frame_equal(ol.table(swept.sel(K=K)), alone.assign(K=K), check_like=True)
    assert {frame[name].dtype.kind for name in ("K", "trial", "examples", "status")} == {"i"}
    assert frame.original_student_2.dtype == "Int64"
    assert frame.original_student_2.isna().equals(frame.K == 2)


def test_a_failed_point_keeps_its_reason_and_a_mean_of_whole_numbers_is_not_rounded():
    with pytest.warns(ol.RunWarning):
        swept = ol.sweep(lambda n: {"N": 6 // n, "odd": n % 2 == 1}, {"n": [0, 1, 2]})
    frame = ol.table(swept)
    assert frame.N.tolist() == [pd.NA, 6, 3]
    assert frame.odd.dtype == "boolean"
    assert "ZeroDivisionError" in frame.failure[0]
    assert ol.table(swept.mean(keep_attrs=True)).to_dict("list") == {"N": [4.5], "odd": [0.5]}


@pytest.mark.parametrize("key", ["mode", "phase", "input", "N"])
def test_a_key_is_a_column_whatever_it_is_called(key):
    swept = ol.sweep(lambda **_: np.nan, {key: [5, 6]})
    assert ol.table(swept)[key].tolist() == ol.table(swept.value)[key].tolist() == [5, 6]
    assert ol.table(swept.sel({key: 6}))[key].tolist() == [6]


def test_a_setting_that_varies_is_a_column():
    joined = xr.concat(
        [runs(), runs().assign_coords(N=13)],
        "task",
        coords="different",
        compat="equals",
        data_vars="all",
    )
    assert ol.table(joined).groupby("task").N.first().tolist() == [12, 13]


def test_what_cannot_be_a_table_is_refused():
    with pytest.raises(ol.InputError, match="ds is a str"):
        ol.table("result.nc")
    with pytest.raises(ol.InputError, match="Two columns would be called w_0"):
        ol.table(runs().assign(w_0=1))
    wide = xr.Dataset({"eps_g": ("time", np.zeros(10**6)), "J": ("input", np.zeros(10**3))})
    with pytest.raises(ol.InputError, match=r"The table would take 8\.02 GB"):
        ol.table(wide)
