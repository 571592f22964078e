import functools
from unittest import mock

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import onlinelearn as ol

FOUR = ["transient", "symmetric", "symmetry-breaking", "convergence"]
CASCADE = [*FOUR[:3], *FOUR[1:]]
COMMITTEE = ol.SCM(ol.Teacher.isotropic(3), N=200)
RBF = ol.RBF(ol.Teacher.graded([0.5, 1, 1.5]), N=8)


def solved(model, K, eta, asymmetry=None, **options):
    """The papers' theory from the papers' start, whose plateaus are long."""
    student = model.random_student(K, seed=0, asymmetry=asymmetry or (1e-12, 1e-6)[model == RBF])
    options["weight_fluctuations"] = False
    return ol.solve(model, student, eta, **options).squeeze("eta")


def kinds(found):
    return [kind for kind in found.kind.values.tolist() if kind]


@functools.cache
def four_phases():
    return solved(COMMITTEE, 3, 0.5, until=2500)


def assert_tiles(found, first, last):
    start, end = (found[name].dropna("phase").values for name in ("start", "end"))
    assert (start[0], end[-1]) == (first, last)
    np.testing.assert_array_equal(start[1:], end[:-1])
    assert (end > start).all()


def test_four_phases_with_the_plateau_at_the_symmetric_point():
    found = ol.phases(solved(COMMITTEE, 3, 0.1, until=10_000))
    assert kinds(found) == FOUR
    assert_tiles(found, 0, 10_000)
    # The run is still creeping towards the point when it leaves, hence the tolerance.
    assert found.height[1].item() == pytest.approx(0.0218824, 1e-3)
    assert found.plateaus == 1
    assert found.plateau_time == found.end[1] - found.start[1]


@pytest.mark.parametrize("tolerance", [0.02, 0.1, 0.3])
def test_a_plateau_ends_where_the_error_leaves_its_band(tolerance):
    plateau = ol.phases(four_phases(), tolerance=tolerance).sel(phase=1)
    at_end = solved(COMMITTEE, 3, 0.5, times=[float(plateau.end)]).eps_g.item()
    assert at_end == pytest.approx(plateau.height.item() / (1 + tolerance), 2e-3)


def test_convergence_waits_for_the_error_to_fall_and_the_units_to_specialise():
    found = ol.phases(four_phases())
    then = four_phases().sel(time=found.start[3], method="bfill")
    assert 0.05 < then.eps_g / found.height[1] <= 0.1
    assert set(ol.unit_roles(then).role.values) == {"specialised"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "eta", "until", "expected"),
    [(COMMITTEE, 0.5, 2500, FOUR), (RBF, 7.2, 40_000, CASCADE)],
)
@pytest.mark.parametrize("grid", ["100 even", "500 even", "200 geometric", "300 random"])
def test_phases_do_not_hang_on_the_time_grid(model, eta, until, expected, grid):
    fine = solved(model, 3, eta, times=np.arange(until + 1))
    count, spacing = grid.split()
    times = {
        "even": np.linspace(0, until, int(count)),
        "geometric": np.geomspace(1, until, int(count)),
        "random": np.random.default_rng(0).uniform(0, until, int(count)),
    }[spacing]
    times = np.unique(np.round([0, *times, until]))
    found, exact = ol.phases(fine.sel(time=times)), ol.phases(fine)
    assert kinds(found) == kinds(exact) == expected
    step = np.diff(times)[times.searchsorted(exact.end.values) - 1]
    assert (abs(found.end - exact.end) <= step).all()
    np.testing.assert_allclose(found.height, exact.height, rtol=0.01)


def test_a_cascade_frees_one_unit_at_a_time():
    ds = solved(RBF, 3, 7.2, until=40_000)
    found = ol.phases(ds)
    middles = ((found.start + found.end) / 2)[found.kind == "symmetric"].values
    roles = [ol.unit_roles(ds.sel(time=time, method="nearest")).role for time in middles]
    assert [int((role == "specialised").sum()) for role in roles] == [0, 1]


@pytest.mark.parametrize("activation", ["erf", "relu", "linear"])
def test_one_unit_has_no_plateau(activation):
    model = ol.SCM(ol.Teacher.isotropic(1), activation=activation)
    found = ol.phases(solved(model, 1, 0.3, until=2000))  # long enough to reach round-off
    assert kinds(found) == ["transient", "convergence"]
    assert found.height.isnull().all()


def test_linear_units_converge_without_specialising():
    model = ol.SCM(ol.Teacher.isotropic(3), activation="linear")
    assert kinds(ol.phases(solved(model, 3, 0.1, until=50))) == ["transient", "convergence"]


def test_relu_units_have_the_four_phases():
    model = ol.SCM(ol.Teacher.isotropic(2), activation="relu")
    assert kinds(ol.phases(solved(model, 2, 0.3, 1e-6, until=500))) == FOUR


@pytest.mark.parametrize(("until", "count"), [(3, 1), (100, 2), (1300, 2), (1380, 3), (1450, 3)])
def test_a_run_that_is_cut_short_has_the_phases_so_far(until, count):
    assert kinds(ol.phases(solved(COMMITTEE, 3, 0.5, until=until))) == FOUR[:count]


@pytest.mark.parametrize(("first", "skipped"), [(500, 1), (1700, 3)])
def test_a_slice_has_the_later_phases(first, skipped):
    found = ol.phases(four_phases().sel(time=slice(first, None)))
    assert kinds(found) == FOUR[skipped:]
    assert_tiles(found, first, 2500)


@pytest.mark.parametrize(("K", "noise"), [(3, 0.05), (2, 0.0)])
def test_the_floor_of_noise_or_too_few_units_is_no_plateau(K, noise):
    ds = solved(ol.SCM(ol.Teacher.isotropic(3), noise_variance=noise), K, 0.5, until=5000)
    found = ol.phases(ds)
    assert kinds(found) == FOUR
    assert found.height[3] == pytest.approx(ds.eps_g[-1].item(), 1e-3)


def test_an_annealed_power_law_is_convergence():
    model = ol.SCM(ol.Teacher.isotropic(3), noise_variance=0.1)
    ds = solved(model, 3, 0.5, 1e-6, until=50_000, schedule=ol.schedules.inverse_time(1500))
    found = ol.phases(ds)
    assert kinds(found) == FOUR
    assert found.height[3].isnull()


def test_a_finite_run_that_learns_nothing_is_a_failure():
    for ds in (solved(RBF, 3, 80, until=5000), solved(COMMITTEE, 3, 6, until=300)):
        found = ol.phases(ds)
        assert (kinds(found)[-1], found.plateaus, found.status) == ("failure", 0, 0)


def test_a_diverged_run_is_a_failure_beside_the_others():
    model = ol.SCM(ol.Teacher.isotropic(2), activation="linear")
    with pytest.warns(ol.RunWarning, match="diverged"):
        ds = ol.solve(model, model.random_student(2, seed=0), [0.1, 3], until=500)
    found = ol.phases(ds)
    assert found.kind.values.tolist() == [["transient", "convergence"], ["failure", ""]]
    first_lost = ds.time[ds.eps_g.sel(eta=3).isnull()][0]
    assert first_lost - 1 < found.end.sel(eta=3, phase=0) <= first_lost


def test_a_run_that_fails_late_keeps_its_plateau():
    ds = solved(COMMITTEE, 3, 0.5, until=1000, schedule=lambda time: 1 if time < 500 else 14)
    found = ol.phases(ds)
    assert kinds(found) == ["transient", "symmetric", "failure"]
    assert found.start[2] == pytest.approx(500, abs=4)


def test_a_small_drop_does_not_hide_the_plateau_before_it():
    ds = solved(ol.SCM(ol.Teacher.isotropic(4)), 2, 0.5, until=8000)
    found = ol.phases(ds)
    assert kinds(found) == FOUR
    assert found.height[1] == pytest.approx(0.0474, abs=5e-5)
    assert found.height[-1] == pytest.approx(ds.eps_g[-1].item(), 1e-3)
    assert found.end[1] == pytest.approx(1340, abs=32)  # two steps


def test_a_plateau_ends_when_units_specialise_though_the_error_stays_in_its_band():
    ds = solved(ol.SCM(ol.Teacher.isotropic(8)), 2, 0.5, until=12_000)
    found = ol.phases(ds)
    assert kinds(found) == ["transient", "symmetric", "convergence"]
    assert found.height[1] < 1.1 * found.height[2]
    apart = abs(ds.R[:, 0] - ds.R[:, 1]).max("teacher")
    assert (
        apart.interp(time=0.8 * found.end[1]) < 0.01 < 0.2 < apart.interp(time=1.2 * found.end[1])
    )


def test_a_raised_rate_keeps_the_phases_before_it_and_adds_its_own():
    ds = solved(COMMITTEE, 3, 0.5, until=4000, schedule=ol.schedules.steps([1700], [3.5]))
    found = ol.phases(ds)
    assert kinds(found) == [*FOUR, "transient", "convergence"]
    np.testing.assert_allclose(found.start[[1, 2, 4]], [10, 1368, 1700], atol=8)  # one step
    assert found.height[5] == pytest.approx(ds.eps_g[-1].item(), 1e-3)


def test_a_late_divergence_keeps_the_phases_before_it():
    model = ol.SCM(ol.Teacher.isotropic(2), activation="relu")
    with pytest.warns(ol.RunWarning, match="diverged"):
        ds = solved(model, 2, 0.3, until=1500, schedule=ol.schedules.steps([900], [15]))
    found = ol.phases(ds)
    assert kinds(found) == [*FOUR, "failure"]
    assert found.start[4] == pytest.approx(900, abs=6)


def test_a_run_may_recover_from_failure():
    model = ol.SCM(ol.Teacher.isotropic(1), activation="linear")
    ds = solved(model, 1, 0.1, until=200, schedule=ol.schedules.steps([30, 33], [30, 1]))
    found = ol.phases(ds)
    assert kinds(found) == ["transient", "convergence", "failure", "transient", "convergence"]
    assert found.start[2] == pytest.approx(30, abs=0.4)


def test_every_simulated_run_and_their_average_have_the_four_phases():
    student = COMMITTEE.sample_student(3, seed=0)
    runs = ol.simulate(COMMITTEE, student, 0.5, until=700, trials=20).squeeze("eta")
    found = ol.phases(runs)
    assert found.kind.dims == ("trial", "phase")
    for trial in runs.trial.values:
        one = found.sel(trial=trial)
        if kinds(one) != FOUR:  # then it must be a true cascade, with one unit gone ahead
            assert kinds(one) == CASCADE
            then = runs.sel(trial=trial).sel(time=(one.start[3] + one.end[3]) / 2, method="nearest")
            assert (ol.unit_roles(then).role == "specialised").sum() == 1
    assert kinds(ol.phases(ol.average(runs))) == FOUR
    np.testing.assert_allclose(found.height[:, 1], ol.phases(four_phases()).height[1], rtol=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("scatter", [0.03, 0.1, 0.3])
def test_scatter_neither_makes_nor_moves_a_plateau(scatter):
    ds, rng = four_phases(), np.random.default_rng(0)
    noise = xr.DataArray(rng.lognormal(0, scatter, (20, ds.time.size)), dims=("trial", "time"))
    found, exact = ol.phases(ds.assign(eps_g=ds.eps_g * noise)), ol.phases(ds)
    assert found.kind.values.tolist() == 20 * [FOUR]
    np.testing.assert_allclose(found.end[:, 1], exact.end[1], rtol=0.1)
    np.testing.assert_allclose(found.height[:, 1], exact.height[1], rtol=0.1)


def test_a_sweep_gives_what_its_points_give(monkeypatch):
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")

    def run(K, M):
        return solved(ol.SCM(ol.Teacher.isotropic(M)), K, 0.5, 1e-4, until=400 * K)

    found = ol.phases(ol.sweep(run, {"K": [1, 3], "M": [1, 2]}, join="outer"))
    for K, M in [(1, 1), (1, 2), (3, 1), (3, 2)]:
        point, alone = found.sel(K=K, M=M), ol.phases(run(K, M))
        assert kinds(point) == kinds(alone)
        np.testing.assert_allclose(point.end.dropna("phase"), alone.end)


def test_a_run_joined_to_its_continuation_has_the_phases_of_the_whole():
    first = four_phases().sel(time=slice(1450))
    student = ol.Student.from_result(first)
    second = ol.solve(COMMITTEE, student, 0.5, start=1450, times=np.arange(1450, 2501, 5))
    options = {"data_vars": "minimal", "coords": "different", "compat": "equals"}
    joined = xr.concat([first, second.squeeze("eta")], "time", **options)
    np.testing.assert_allclose(ol.phases(joined).end, ol.phases(four_phases()).end, rtol=1e-6)


def test_order_and_storage_do_not_matter(tmp_path):
    ds, found = four_phases(), ol.phases(four_phases())
    ol.save(ds, tmp_path / "run.nc")
    ol.save(found, tmp_path / "phases.nc")
    xr.testing.assert_identical(ol.load(tmp_path / "phases.nc"), found)
    xr.testing.assert_identical(ol.phases(ol.load(tmp_path / "run.nc")), found)
    xr.testing.assert_identical(ol.phases(ds.isel(time=slice(None, None, -1))), found)
    xr.testing.assert_allclose(ol.phases(ds.transpose()).end, found.end)
    assert ol.model_of(found) == COMMITTEE


@given(st.lists(st.sampled_from([0, 1e-300, 1e-9, 0.01, 0.011, 0.3, 1, 1e300]), min_size=3))
def test_the_phases_of_any_curve_tile_its_times(errors):
    ds = four_phases().isel(time=slice(len(errors))).assign(eps_g=("time", errors))
    with mock.patch("onlinelearn._analysis.curves.phases._BEARABLE", np.inf):  # however coarse
        assert_tiles(ol.phases(ds), 0, ds.time[-1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda ds: ds.eps_g, "whole result"),
        (lambda ds: ds.drop_vars("Q"), "no Q"),
        (lambda ds: ds.isel(time=-1), "three or more times"),
        (lambda ds: ds.isel(time=[]), "no values of time"),
        (lambda ds: ds.isel(student=0), "lost its dimension student"),
        (lambda ds: ds.assign_coords(start=0), "Rename it"),
    ],
)
def test_an_unusable_result_is_refused(change, message):
    with pytest.raises(ol.InputError, match=message):
        ol.phases(change(four_phases()))


@pytest.mark.parametrize("tolerance", [0, 1, -0.1, "0.1", np.nan])
def test_a_bad_tolerance_is_refused(tolerance):
    with pytest.raises(ol.InputError, match="tolerance"):
        ol.phases(four_phases(), tolerance=tolerance)
