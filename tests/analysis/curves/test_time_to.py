"""When the error falls through a level. The papers' escape times are in test_reference_values."""

import functools
from itertools import pairwise

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

import onlinelearn as ol

MODEL = ol.SCM(ol.Teacher.graded([1, 2]), N=30)
STUDENT = MODEL.sample_student(2, seed=0)


@functools.cache
def runs():
    return ol.simulate(MODEL, STUDENT, [0.5, 1], times=np.linspace(0, 200, 41), trials=3)


def curve(errors, times=None):
    """A late part of a run, whose times are close enough together beside its age."""
    times = np.arange(len(errors)) if times is None else times
    coordinates = {"time": times, "time_start": -1e6}
    return xr.Dataset({"eps_g": ("time", np.array(errors, float))}, coordinates)


def test_it_finds_the_root_of_the_solved_error():
    def excess(time, eta, level):
        return ol.solve(MODEL, STUDENT, eta, times=[time]).eps_g.item() - level

    found = ol.time_to(ol.solve(MODEL, STUDENT, [0.5, 1], until=300), [1e-2, 1e-5])
    assert found.dims == ("eta", "level")
    roots = [[brentq(excess, 1, 300, (eta, level)) for level in (1e-2, 1e-5)] for eta in (0.5, 1)]
    np.testing.assert_allclose(found, roots, atol=0.006)  # a hundredth of the times' spacing


@given(st.lists(st.floats(-30, 3) | st.just(np.nan), min_size=2, max_size=12), st.floats(-10, 3))
def test_it_is_the_first_downward_root_of_the_interpolated_logarithm(powers, power):
    powers, power = np.round(powers), round(power) + 0.3
    times = np.arange(len(powers)) ** 2.0
    known = ~np.isnan(powers)
    x, y = times[known], powers[known] - power
    roots = [
        brentq(np.interp, x[a], x[b], (x, y)) for a, b in pairwise(range(len(x))) if y[a] > 0 > y[b]
    ]
    found = ol.time_to(curve(10**powers, times), 10**power)
    np.testing.assert_allclose(found, [*roots, np.nan][0], atol=1e-9)


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ([4, 3, 2], np.nan),
        ([0.5, 0.1, 0.01], np.nan),
        ([0.5, 2, 0.5, 2, 0.5], 1.5),
        ([1, 0.5], 0),
        ([4, 2, 1], 2),
        ([1, 1], np.nan),
        ([4, 0, 0], 0.75),
        ([4, -1e-17], 0.75),
        ([2, 0.5, np.inf, np.nan], 0.5),
        ([2, np.inf, np.nan], np.nan),
        ([np.nan, 2, np.nan, 0.5], 2),
        ([np.nan, np.nan], np.nan),
    ],
)
def test_ties_zeros_gaps_and_runs_that_start_below(errors, expected):
    np.testing.assert_allclose(ol.time_to(curve(errors), 1), expected)


def test_a_jump_at_a_repeated_time_is_no_fall_when_read_backwards():
    switched = curve([0.5, 0.1, 2, 0.5], [0, 1, 1, 2])
    assert (
        ol.time_to(switched, 1) == ol.time_to(switched.isel(time=slice(None, None, -1)), 1) == 1.5
    )


def test_it_is_labelled_like_the_runs_and_can_be_saved(tmp_path):
    found = ol.time_to(runs(), 0.01)
    assert found.dims == ("eta", "trial")
    assert (found.symbol, found.level, found.N) == ("α", 0.01, 30)
    assert found.long_name
    assert found.notnull().all()
    assert found.sel(eta=1, trial=2).identical(ol.time_to(runs().sel(eta=1, trial=2), 0.01))
    ol.save(found.to_dataset(), tmp_path / "times.nc")
    assert ol.load(tmp_path / "times.nc").time_to.identical(found)
    mean = ol.time_to(ol.average(runs()), 0.01)
    assert ((found.min("trial") < mean) & (mean < found.max("trial"))).all()


@pytest.mark.parametrize(
    "habit",
    [
        lambda ds: ds[["eps_g"]],
        lambda ds: ds.isel(time=slice(None, None, -1)),
        lambda ds: ds.isel(time=np.random.default_rng(0).permutation(41)),
        lambda ds: ds.chunk(time=7),
        lambda ds: ds.rename(time="alpha"),
        lambda ds: ds.swap_dims(time="examples"),
        lambda ds: ds.stack(run=["eta", "trial"]),
        lambda ds: ds.transpose(),
    ],
)
def test_xarrays_operations_change_nothing(habit):
    found = ol.time_to(habit(runs()), 0.01).transpose("eta", "trial")
    xr.testing.assert_identical(found, ol.time_to(runs(), 0.01))


def test_each_point_of_a_padded_sweep_has_its_own_time(monkeypatch):
    def point(K):
        times = np.linspace(0, 200, 20 * K + 1)
        return ol.simulate(MODEL, MODEL.sample_student(K, seed=0), 1, times=times, trials=K)

    monkeypatch.setenv("ONLINELEARN_THREADS", "1")
    found = ol.time_to(ol.sweep(point, {"K": [2, 3]}, join="outer"), 0.01)
    for K in (2, 3):
        np.testing.assert_array_equal(found.sel(K=K)[:, :K], ol.time_to(point(K), 0.01))
    assert found.notnull().sum() == len(ol.table(found)) == 5


@pytest.mark.parametrize("level", [0, -1, np.nan, "0.1", None, [], [0.1, 0], [[1, 2], [3]], True])
def test_a_bad_level_is_refused(level):
    with pytest.raises(ol.InputError, match=r"^level"):
        ol.time_to(runs(), level)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ds: ol.time_to(ds.eps_g, 0.1), "needs a whole result"),
        (lambda ds: ol.time_to(ds[["R"]], 0.1), "has no eps_g"),
        (lambda ds: ol.time_to(ds.isel(time=-1), 0.1), "two or more times"),
        (lambda ds: ol.time_to(ds.drop_vars("time"), 0.1), "two or more times"),
        (lambda ds: ol.time_to(ds.expand_dims(level=[1]), 0.1), "Rename it first"),
        (lambda ds: ol.time_to(curve([1, 1e-8, 0]), 1e-16), "round-off"),
        (lambda ds: ol.time_to(ds, ds.eta / 10), "level lies along eta"),
    ],
)
def test_what_has_no_answer_is_refused(call, message):
    with pytest.raises(ol.InputError, match=message):
        call(runs())
