from decimal import Decimal

import numpy as np
import pytest
import xarray as xr

import onlinelearn as ol
from onlinelearn._model.dynamics import Dynamics
from tests import states

isotropic = ol.Teacher.isotropic
FIGURE_1 = ol.RBF(ol.Teacher.graded([0.5, 1.0, 1.5]), N=8)


def committee(K, **settings):
    return ol.SCM(isotropic(K), **settings)


def clamped_rbf(K, **settings):
    return ol.RBF(isotropic(K), N=8, eta_w_ratio=0, **settings)


def assert_digits(point, **expected):
    """Each of Q, C, R and so on agrees to within half a unit of its last digit."""
    point = point.squeeze("eta")
    Q, R, rates = point.Q.values, point.R.values, (point.eigenvalue / point.eta).values
    found = {"Q": Q[0, 0], "C": Q[0, 1], "R": R[0, 0], "KR": R[0].sum(), "eps_g": point.eps_g}
    found |= {"first": rates[0], "second": rates[1]}
    for name, text in expected.items():
        half_unit = 0.5 * 10.0 ** Decimal(text).as_tuple().exponent
        assert float(found[name]) == pytest.approx(float(text), abs=half_unit), name


@pytest.mark.parametrize("branch", ["generic", "identical"])
@pytest.mark.parametrize(("K", "rate"), [(2, "0.0657498"), (3, "0.0461179"), (10, "0.0151766")])
@pytest.mark.parametrize("reduced", [False, True])
def test_committee_escape_rate_to_first_order(K, rate, branch, reduced):
    options = {"branch": branch, "first_order": True, "reduced": reduced}
    assert_digits(ol.symmetric_point(committee(K), 0.3, **options), first=rate)


def test_full_committee_point():
    point = ol.symmetric_point(committee(3), 0.1)
    assert_digits(point, Q="0.214594", C="0.197659", R="0.259901", eps_g="0.0218824")


def test_the_two_points_of_two_units_at_a_large_rate():
    identical = ol.symmetric_point(committee(2), 2, branch="identical")
    assert_digits(identical, Q="0.605827", C="0.605827", eps_g="0.124368")
    generic = ol.symmetric_point(committee(2), 2)
    assert_digits(generic, Q="1.081029", C="0.132972", eps_g="0.0651743")


@pytest.mark.parametrize("K", [3, 30])
def test_the_generic_point_leaves_the_identical_one_in_proportion_to_eta(K):
    points = ol.symmetric_point(committee(K), np.array([1e-5, 3e-5, 1e-4]) / K, reduced=True)
    slopes = (points.Q[:, 0, 0] - points.Q[:, 0, 1]) / points.eta
    np.testing.assert_allclose(slopes, slopes[1].item(), rtol=0.01)
    assert (slopes > 0).all()
    assert (points.eps_g.diff("eta") > 0).all()


@pytest.mark.parametrize(("K", "expected"), [(3, "1.26913"), (10, "1.48825"), (100, "1.63407")])
def test_rbf_identical_point(K, expected):
    options = {"branch": "identical", "first_order": True, "reduced": True}
    assert_digits(ol.symmetric_point(clamped_rbf(K), 1, **options), KR=expected)


def test_rbf_identical_point_has_two_unstable_modes_and_parts_the_students_first():
    options = {"branch": "identical", "first_order": True, "reduced": True}
    point = ol.symmetric_point(clamped_rbf(3), 0.9, **options)
    assert_digits(point, first="9.0301e-4", second="5.6979e-4")
    assert (point.eigenvalue > 0).sum() == 2
    assert point.Q_escape[0, 0, 0] - point.Q_escape[0, 0, 1] > 1
    assert np.ptp(point.R_escape.values) < 1e-8


@pytest.mark.parametrize("reduced", [False, True])
def test_rbf_generic_point(reduced):
    point = ol.symmetric_point(clamped_rbf(3), 0.9, first_order=True, reduced=reduced)
    assert_digits(point, Q="0.90037", C="0.10193", R="0.35027", first="1.023e-4")


def test_rbf_escape_speeds_up_with_K_at_the_identical_point_only():
    def rates(branch):
        options = {"branch": branch, "first_order": True, "reduced": True}
        points = [ol.symmetric_point(clamped_rbf(K), 1, **options) for K in (3, 10, 100)]
        return [point.eigenvalue.values[0, 0] for point in points]

    assert (np.diff(rates("identical")) > 0).all()
    assert (np.diff(rates("generic")) < 0).all()


def random_start(model, seed):
    drawn = model.random_student(model.teacher.M, seed=seed, asymmetry=1e-12)
    return ol.Student(drawn.Q, drawn.R, model.teacher.w)


SETTINGS = [
    (committee(3), 0.5),
    (committee(6, noise_variance=0.2, weight_decay=0.002), 0.2),
    (committee(5, eta_w_ratio=1), 0.3),
    (ol.SCM(ol.Teacher(np.diag([1, 2, 1.5, 1, 0.5]) + 0.2, w=np.full(5, 0.8))), 0.3),
    (committee(2, activation="relu"), 0.3),
    (clamped_rbf(3), 10.0),
    (ol.RBF(isotropic(5), N=10, basis_variance=2, noise_variance=0.01, weight_decay=1e-4), 3.0),
    (FIGURE_1, 7.2),
]


@pytest.mark.parametrize(
    ("model", "eta", "reduced"),
    [*((*setting, False) for setting in SETTINGS), (committee(5, activation="relu"), 0.1, True)],
)
def test_the_point_is_fixed_under_the_update_of_all_students(model, eta, reduced):
    point = ol.symmetric_point(model, eta, reduced=reduced, weight_fluctuations=False).isel(eta=0)
    dynamics = Dynamics(model, point.sizes["student"])
    at = states.pack(point.Q.values, point.R.values, point.w.values)
    assert np.abs(dynamics.mean_update(at, eta)).max() < 1e-9 * np.abs(point.eigenvalue).max()
    assert dynamics.error(at) == pytest.approx(point.eps_g.item(), rel=1e-10)


@pytest.mark.parametrize(("model", "eta"), [SETTINGS[i] for i in (0, 1, 3, 4, 5)])
def test_a_start_far_from_it_settles_near_the_generic_point(model, eta):
    point = ol.symmetric_point(model, eta).isel(eta=0)
    drawn = random_start(model, seed=0)
    # Unequal norms are an asymmetry too, and with some teachers they cut the plateau short.
    student = ol.Student(0.4 * np.eye(drawn.K), drawn.R, drawn.w)
    run = ol.solve(model, student, eta, until=round(25 / point.eigenvalue.item(0))).isel(eta=0)
    distance = np.abs(run.R - point.R).max(["student", "teacher"])
    distance += np.abs(run.Q - point.Q).max(["student", "student_2"])
    assert distance.min() < 1e-3


@pytest.mark.parametrize(("model", "eta"), SETTINGS)
def test_solve_escapes_at_the_largest_eigenvalue_and_in_its_direction(model, eta):
    point = ol.symmetric_point(model, eta, weight_fluctuations=False).isel(eta=0)
    rate, push = point.eigenvalue.item(0), 1e-7
    start = ol.Student(*(point[name] + push * point[f"{name}_escape"] for name in "QRw"))
    until = round(4 / rate)
    run = ol.solve(model, start, eta, times=[until], rtol=1e-13, weight_fluctuations=False)
    end = run.isel(eta=0, time=0)
    growth = (1 + rate) ** until if model.N else np.exp(rate * until)
    for name in "QRw":
        moved = (end[name] - point[name]) / (push * growth)
        np.testing.assert_allclose(moved, point[f"{name}_escape"], atol=1e-3)


@pytest.mark.parametrize(("model", "eta"), [SETTINGS[0], SETTINGS[5]])
def test_the_escape_rate_fitted_to_a_run_from_a_random_start(model, eta):
    rate = ol.symmetric_point(model, eta).eigenvalue.item(0)
    student = random_start(model, seed=1)
    run = ol.solve(model, student, eta, until=round(30 / rate)).isel(eta=0)
    spread = (run.R - run.R.mean("teacher")).std(["student", "teacher"])
    growing = spread.where((spread > 1e-6) & (spread < 1e-3), drop=True)
    assert np.polyfit(growing.time, np.log(growing), 1)[0] == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize("K", [2, 3, 6])
@pytest.mark.parametrize("make", [committee, clamped_rbf])
def test_reduced_and_full_agree(make, K):
    full, reduced = (ol.symmetric_point(make(K), 0.3, reduced=flag) for flag in (False, True))
    assert (reduced.sizes["mode"], full.sizes["mode"]) == (4, K * (K + 1) // 2 + K * K)
    for value in reduced.eigenvalue.values[0]:
        assert np.abs(full.eigenvalue.values - value).min() < 1e-6 * abs(value)
    specialising = (K * np.eye(K) - 1) / (K - 1)
    for point in (full, reduced):
        np.testing.assert_allclose(point.R_escape[0], specialising, atol=1e-6)
        np.testing.assert_allclose(point.Q_escape, 0, atol=1e-6)


def test_strong_weight_decay_makes_the_point_stable():
    model = committee(3, weight_decay=0.05)
    point = ol.symmetric_point(model, 0.5).isel(eta=0)
    assert (point.eigenvalue < 0).all()
    assert not point.R_escape.any()
    end = ol.solve(model, model.random_student(3, seed=0, asymmetry=0.01), 0.5, times=[3000])
    np.testing.assert_allclose(end.Q.squeeze(), point.Q, atol=1e-7)


def test_a_rate_without_a_point_is_flagged_and_costs_the_others_nothing():
    with pytest.warns(ol.RunWarning, match=r"no generic symmetric point at eta = \[50") as caught:
        points = ol.symmetric_point(committee(3), [50, 0.1])
    assert caught[0].filename == __file__
    assert points.status.values.tolist() == [0, 2]
    xr.testing.assert_identical(points.sel(eta=[0.1]), ol.symmetric_point(committee(3), 0.1))
    assert points.drop_vars("status").sel(eta=50).count().to_dataarray().sum() == 0


def test_the_result_survives_a_file_and_gives_back_its_model_and_a_student(tmp_path):
    ds = ol.symmetric_point(FIGURE_1, [7.2, 0.9])
    assert ds.R.dims == ds.R_escape.dims == ("eta", "student", "teacher")
    assert ds.eigenvalue.sizes == {"eta": 2, "mode": 24}
    assert (ds.eigenvalue.diff("mode") <= 0).all()
    ol.save(ds, tmp_path / "point.nc")
    loaded = ol.load(tmp_path / "point.nc")
    xr.testing.assert_identical(loaded, ds)
    assert ol.model_of(loaded) == FIGURE_1
    run = ol.solve(FIGURE_1, ol.Student.from_result(loaded.sel(eta=0.9)), 0.9, until=100)
    np.testing.assert_allclose(run.eps_g, ds.eps_g.item(0), rtol=1e-9)


@pytest.mark.parametrize(
    ("model", "eta", "options", "message"),
    [
        (committee(3), 50, {}, "no generic symmetric point.*never come to rest"),
        (clamped_rbf(3, basis_variance=0.05), 1e6, {}, "no generic symmetric point"),
        (committee(3, activation="linear"), 0.1, {}, "line of fixed points"),
        (committee(2, activation="relu"), 0.1, {"branch": "identical"}, "kink"),
        (committee(2, activation="relu", eta_w_ratio=1), 0.001, {}, "trade its weight"),
        (committee(1), 0.1, {}, "M = 1"),
        (committee(2), [0, 1], {}, "eta = 0"),
        (committee(2), None, {}, "eta = None"),
        (ol.SCM(ol.Teacher(np.eye(2), w=[1, -1])), 0.1, {}, "cannot be alike"),
        (committee(2), 0.1, {"branch": "same"}, "'generic', 'identical'"),
        (committee(2), 0.1, {"first_order": 2}, "not a switch"),
        (FIGURE_1, 0.9, {"reduced": True}, "all alike"),
        (committee(37), 0.1, {}, "limit.*reduced=True"),
        (committee(100), np.arange(1, 5000), {"reduced": True}, "GB"),
    ],
)
def test_refusals(model, eta, options, message):
    with pytest.raises(ol.InputError, match=message):
        ol.symmetric_point(model, eta, **options)


def test_the_plateau_of_trained_rbf_networks_has_the_height_of_simulated_ones():
    point = ol.symmetric_point(FIGURE_1, 7.2).isel(eta=0)
    student = ol.Student(point.Q, point.R, point.w)
    runs = ol.simulate(FIGURE_1, student, 7.2, times=[100, 200, 300, 400], trials=200)
    assert point.eps_g.item() == pytest.approx(runs.eps_g.mean().item(), rel=0.1)
