"""How unlike results become one dataset. xarray's own concat is the reference."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from onlinelearn._base.errors import InputError, RunWarning
from onlinelearn._experiments.sweeps import sweep
from onlinelearn._experiments.sweeps.assembly import Assembly
from onlinelearn._experiments.sweeps.grid import Grid
from onlinelearn._experiments.sweeps.point_result import as_point_result
from onlinelearn._results.padding import unpad


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")


def toy(K=2, seed=0, times=(0.0, 1.0), eta=0.5, N=7):
    rng = np.random.default_rng(seed)
    return xr.Dataset(
        {
            "Q": (("eta", "time", "student", "student_2"), rng.random((1, len(times), K, K))),
            "role": ("student", np.arange(K, dtype=np.int8)),
            "name": ("student", ["unit" * (unit + 1) for unit in range(K)]),
        },
        {
            "eta": [eta],
            "time": list(times),
            "student": np.arange(K),
            "student_2": np.arange(K),
            "w_start": ("student", np.ones(K)),
            "N": N,
        },
        {"title": "toy", "draws": seed},
    )


def as_point(swept, **point):
    ds = unpad(swept.sel(point)).drop_vars(point)
    added = ("sweep_dimensions", "sweep_function", "format_version", "onlinelearn_version")
    ds.attrs = {key: value for key, value in ds.attrs.items() if key not in added}
    return ds


@pytest.mark.slow
@given(
    st.lists(
        st.tuples(st.integers(1, 4), st.sets(st.integers(0, 5), min_size=1)), min_size=1, max_size=5
    ),
    st.randoms(),
)
def test_any_order_of_arrival_gives_what_concat_gives(cases, random):
    results = [toy(K, seed, sorted(times)) for seed, (K, times) in enumerate(cases)]
    assembly = Assembly(Grid({"case": range(len(cases))}), outer=True)
    for point in random.sample(range(len(cases)), len(cases)):
        assembly.add(point, as_point_result(results[point]))
    ds = assembly.dataset({})
    expected = xr.concat([each.Q.reset_coords(drop=True) for each in results], "case", join="outer")
    np.testing.assert_array_equal(ds.Q, expected)
    np.testing.assert_array_equal(ds.time, expected.time)
    for point, result in enumerate(results):
        back = as_point(ds, case=point)
        xr.testing.assert_identical(back, result)
        assert back.role.dtype == np.int8


def test_many_points_of_alternating_sizes_keep_their_places():
    results = {K: toy(K) for K in (1, 2)}
    ds = sweep(lambda n, K: results[K].Q + n, {"n": range(120), "K": [1, 2]})
    for K, result in results.items():
        expected = np.add.outer(np.arange(120), result.Q.values)
        np.testing.assert_array_equal(unpad(ds.sel(K=K)).Q, expected)


def test_coordinates_gain_only_the_dimensions_that_they_vary_along():
    ds = sweep(toy, {"K": [1, 3], "seed": range(2)})
    assert ds.Q.dims == ("K", "seed", "eta", "time", "student", "student_2")
    assert ds.N.dims == ()
    assert ds.w_start.dims == ("K", "student")
    assert ds.draws.dims == ("seed",)
    assert ds.attrs["title"] == "toy"
    assert "draws" not in ds.attrs
    assert ds.student_present.values.tolist() == [[True, False, False], [True, True, True]]


def test_a_selection_of_several_points_keeps_the_units_that_any_of_them_has():
    ds = sweep(toy, {"K": [1, 2, 4]})
    assert unpad(ds.sel(K=[1, 2])).sizes["student"] == 2
    assert ds.sizes["student"] == 4


def test_a_key_that_is_a_coordinate_becomes_its_dimension():
    ds = sweep(lambda N: toy().assign_coords(N=((), N, {"units": "1"})), {"N": [5, 9]})
    assert (ds.N.values.tolist(), ds.N.attrs["units"]) == ([5, 9], "1")
    with pytest.raises(InputError, match=r"its own N = 10.*grid's N = 5"):
        sweep(lambda N: toy(N=2 * N), {"N": [5]})
    with pytest.raises(InputError, match="its own student"):
        sweep(lambda student: toy(), {"student": [5, 6]})


def test_eta_extends_its_dimension_in_order():
    ds = sweep(toy, {"eta": [2, 0.1], "seed": [3, 1]})
    assert ds.Q.dims[:3] == ("seed", "eta", "time")
    assert ds.eta.values.tolist() == [0.1, 2.0]
    assert ds.seed.values.tolist() == [3, 1]
    np.testing.assert_array_equal(ds.Q.sel(seed=1, eta=2), toy(seed=1).Q[0])


@pytest.mark.parametrize(
    ("function", "dim"),
    [(lambda x: toy(times=range(x + 1)), "time"), (lambda x: toy(eta=x), "eta")],
)
def test_differing_times_or_rates_need_an_outer_join(function, dim):
    with pytest.raises(InputError, match=rf'{dim} differs.*x=1.*x=2.*join="outer"'):
        sweep(function, {"x": [1, 2]})
    ds = sweep(function, {"x": [1, 2]}, join="outer")
    xr.testing.assert_identical(as_point(ds, x=1), function(1))


def test_what_only_some_points_have_is_absent_again_at_the_others():
    def function(whole):
        return toy() if whole else toy().drop_vars(["N", "name"])

    ds = sweep(function, {"whole": [False, True]})
    assert np.isnan(ds.N.sel(whole=False))
    for whole in (False, True):
        xr.testing.assert_identical(as_point(ds, whole=whole), function(whole))


def test_a_dimension_that_only_some_points_have_is_padding_at_the_others():
    ds = sweep(lambda whole: toy() if whole else toy().drop_dims("student"), {"whole": [0, 1]})
    assert ds.student_present.values.tolist() == [[False, False], [True, True]]
    assert ds["name"].values.tolist() == [["", ""], ["unit", "unitunit"]]


def test_numbers_dicts_and_arrays_count_as_results():
    assert sweep(lambda x: x**2, {"x": [2, 3]}).value.values.tolist() == [4, 9]
    assert sweep(lambda x: {"half": x / 2}, {"x": [1]}).half.item() == 0.5
    assert sweep(lambda K: toy(K).Q, {"K": [1, 2]}).Q.sizes["student"] == 2
    with pytest.raises(InputError, match="returned None"):
        sweep(lambda x: None, {"x": [1]})


@pytest.mark.parametrize(
    ("function", "made"),
    [
        (lambda x: x, ["value"]),
        (lambda x: {"half": x / 2, "word": "a"}, ["half", "word"]),
        (lambda x: xr.DataArray([x], {"unit": [0]}), ["value", "unit"]),
    ],
)
def test_a_sweep_of_plain_numbers_describes_itself(function, made):
    ds = sweep(function, {"x": [3, 1, 2]})
    assert {name: ds[name].long_name for name in ds.variables} == {n: n for n in ["x", *made]}
    assert (ds.Conventions, ds.title) == ("CF-1.11", "A sweep over x")
    assert ds.x.values.tolist() == [3, 1, 2]


def test_keys_and_attributes_get_a_long_name_unless_they_have_one():
    def function(N, seed):
        return toy(seed=seed).assign_coords(N=((), N, {"long_name": "inputs"}))

    ds = sweep(function, {"N": [5], "seed": [0, 1]})
    assert [ds[name].long_name for name in ("N", "seed", "draws")] == ["inputs", "seed", "draws"]


def test_a_function_may_fill_the_same_array_at_every_point():
    buffer = np.zeros(1)

    def function(x):
        buffer[:] = x
        return xr.DataArray(buffer, dims="unit")

    assert sweep(function, {"x": [1, 2]}).value.values.tolist() == [[1], [2]]


def test_a_sweep_too_large_is_refused_at_the_first_point_that_shows_it():
    calls = []

    def function(seed):
        calls.append(seed)
        return toy(K=200 if seed == 2 else 1)

    with pytest.raises(InputError, match="GB, above the limit"):
        sweep(function, {"seed": range(10**5)})
    assert calls == [0, 1, 2]


def test_values_that_are_not_numbers_are_labelled():
    ds = sweep(lambda f, w: f(w), {"f": [min, max], "w": {"signed": [1, -1], "plain": [2, 3]}})
    assert ds.value.sel(f="min", w="signed") == -1
    assert ds.value.sel(f="max", w="plain") == 3


def test_a_failed_point_is_reported_and_the_rest_are_kept():
    def function(K):
        return toy(K) if K != 2 else 1 / 0

    with pytest.warns(RunWarning, match=r"(?s)1 of the sweep's 3 points failed.*K=2: ZeroDivision"):
        ds = sweep(function, {"K": [2, 1, 3]})
    assert ds.Q.sel(K=2).isnull().all()
    assert ds.failure.values.tolist() == ["ZeroDivisionError: division by zero", "", ""]
    assert ds.N.dims == ()
    np.testing.assert_array_equal(ds.Q.sel(K=3), toy(3).Q)


def test_when_every_point_fails_the_cause_is_raised():
    with pytest.raises(RuntimeError, match=r"(?s)Every point.*Traceback.*ZeroDivisionError"):
        sweep(lambda x: x / 0, {"x": [1, 2]})


@pytest.mark.parametrize(
    ("grid", "options", "message"),
    [
        ({}, {}, "must map each argument"),
        ({"K": 3}, {}, r"write \[3\]"),
        ({"K": "23"}, {}, "must be a list"),
        ({"K": []}, {}, "is empty"),
        ({"K": {2, 3}}, {}, "no order"),
        ({"K": [2, 2.0]}, {}, "more than once"),
        ({"K": [1, np.nan]}, {}, "NaN"),
        ({"k": [2]}, {}, "unexpected keyword argument 'k'"),
        ({"eta": [[1, 2]]}, {}, "single numbers"),
        ({"seed": range(10**30)}, {}, "above the limit"),
        ({"seed": iter(int, 1)}, {}, "above the limit"),
        ({"seed": range(10**4), "N": range(10**4)}, {}, "100,000,000, above the limit"),
        ({"seed": range(10**5), "K": [200]}, {}, "GB, above the limit"),
        ({"K": [2]}, {"join": "inner"}, "join = 'inner'"),
        ({"K": [2]}, {"executor": ThreadPoolExecutor}, "get_executor"),
        ({"K": [2]}, {"store": __file__}, "cannot be used as a folder"),
    ],
)
def test_bad_input_is_refused(grid, options, message):
    with pytest.raises(InputError, match=message):
        sweep(toy, grid, **options)


def test_memory_is_about_twice_the_results_even_as_the_points_grow():
    grid = {"K": [8, 9, 10], "seed": range(30)}
    tracemalloc.start()
    try:
        ds = sweep(lambda K, seed: toy(K, seed, np.arange(200.0)), grid)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2.3 * ds.nbytes
