import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import onlinelearn as ol
from onlinelearn._cli.summary import summary
from tests.scenarios import ASYMMETRY, GRADED, KINDS, model_named

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

isotropic = ol.Teacher.isotropic
NOISY = ol.SCM(isotropic(2), noise_variance=0.01)


def copy_of(teacher):
    return ol.Student(teacher.T, teacher.T, teacher.w)


PERFECT = copy_of(NOISY.teacher)


def gram(ds):
    Q, R, T = (ds[name].squeeze("eta") if name != "T" else ds[name] for name in "QRT")
    return np.block([[Q.values, R.values], [R.values.T, T.values]])


def disturbed(point, size):
    """A student whose vectors are about this far from the point's."""
    values, axes = np.linalg.eigh(gram(point))
    vectors, K = axes * np.sqrt(values.clip(0)), point.sizes["student"]
    J = vectors[:K] + size * np.random.default_rng(0).uniform(-0.5, 0.5, vectors[:K].shape)
    return ol.Student(J @ J.T, J @ vectors[K:].T, point.w[0])


def assert_same_state(found, expected, atol):
    for name in ("Q", "R", "w", "eps_g"):
        np.testing.assert_allclose(found[name], expected[name], rtol=0, atol=atol, err_msg=name)


def distances(run, point):
    return abs(run.R - point.R).max(["student", "teacher"]).values[0]


@pytest.mark.parametrize(
    ("guess", "expected"),
    [((0.6, 0.6), (0.605827, 0.605827, 0.124368)), ((1.0, 0.15), (1.081029, 0.132972, 0.0651743))],
)
def test_each_of_two_symmetric_points_is_found_from_its_own_side(guess, expected):
    student = ol.Student(np.where(np.eye(2), *guess), np.full((2, 2), 0.45))
    point = ol.fixed_point(ol.SCM(isotropic(2)), student, 2).squeeze("eta")
    np.testing.assert_allclose([*point.Q[0], point.eps_g], expected, rtol=0, atol=5e-7)


def test_the_papers_point_is_a_double_root_on_the_boundary():
    student = ol.Student(0.2 + 0.02 * np.eye(3), 0.24 + 0.01 * ASYMMETRY)
    point = ol.fixed_point(ol.SCM(isotropic(3)), student, 0.3, first_order=True)
    np.testing.assert_allclose(point.Q, 1 / 5, atol=3e-5)
    np.testing.assert_allclose(point.R, 15**-0.5, atol=3e-5)
    assert point.eigenvalue[0, 0].item() / 0.3 == pytest.approx(0.0461179, abs=3e-5)


@pytest.mark.parametrize(
    ("model", "eta", "first_order"),
    [
        (ol.SCM(isotropic(3)), 0.5, False),
        (ol.SCM(GRADED, noise_variance=0.05, weight_decay=1e-3, eta_w_ratio=1), 0.5, False),
        (ol.SCM(isotropic(2), activation="relu"), 0.1, False),
        (ol.SCM(isotropic(2), activation="relu"), 0.1, True),
        (ol.SCM(isotropic(2), activation="linear", weight_decay=0.1), 0.1, False),
        (ol.RBF(isotropic(3), N=8, eta_w_ratio=0), 1, True),
        (ol.RBF(GRADED, N=8), 7.2, False),
    ],
)
def test_agrees_with_symmetric_point(model, eta, first_order):
    expected = ol.symmetric_point(model, eta, first_order=first_order)
    found = ol.fixed_point(model, disturbed(expected, 0.005), eta, first_order=first_order)
    assert found.coords.equals(expected.coords) and list(found) == list(expected)
    assert_same_state(found, expected, 1e-9)
    scale = abs(expected.eigenvalue).max().item()
    np.testing.assert_allclose(found.eigenvalue, expected.eigenvalue, atol=1e-7 * scale)
    for name in ("Q_escape", "R_escape", "w_escape"):
        np.testing.assert_allclose(found[name], expected[name], atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("ratio", [0, 1])
def test_at_the_solution_the_eigenvalues_are_those_of_convergence(kind, ratio):
    model = model_named(kind, ol.Teacher.graded([1, 1.5], w=[1, -0.7]), 8, eta_w_ratio=ratio)
    found = ol.fixed_point(model, copy_of(model.teacher), [0.1, 0.4])
    expected = ol.convergence(model, [0.1, 0.4]).eigenvalue
    np.testing.assert_allclose(found.eigenvalue, expected, atol=1e-6 * abs(expected).max().item())
    assert not found.R_escape.any()


def test_a_later_plateau_its_rate_of_escape_and_its_direction():
    model = ol.SCM(ol.Teacher.graded([1, 2, 3]))
    # The last two students are twins, who part only by round-off.
    J = np.array([[0.1, 0.1, 0.6, 0, 0], [0.3, 0.3, 0.1, 0.2, 0], [0.3, 0.3, 0.1, 0, 0.2]])
    twins = ol.solve(model, ol.Student.from_vectors(J, model.teacher), 0.5, times=[150, 400])
    point = ol.fixed_point(model, twins.sel(time=150), 0.5)
    before, after = distances(twins, point)
    assert after < 0.02 and before > 0.1  # the run is closing in on it
    assert point.R[0, 0, 2] > 3 and point.eps_g < ol.symmetric_point(model, 0.5).eps_g

    run = ol.solve(model, disturbed(point, 1e-8), 0.5, times=[200, 220, 1500], rtol=1e-12)
    away = distances(run, point)
    rate = np.log(away[1] / away[0]) / 20
    assert rate == pytest.approx(point.eigenvalue[0, 0].item(), rel=1e-3)
    moved = (run.R[0, 1] - point.R[0]).values.ravel()
    escape = point.R_escape.values.ravel()
    assert abs(moved @ escape) > 0.9999 * np.linalg.norm(moved) * np.linalg.norm(escape)
    assert run.eps_g[0, -1] < 1e-6 < point.eps_g


@pytest.mark.parametrize(
    ("model", "K", "eta", "early", "late"),
    [
        (ol.SCM(isotropic(3, w=[1, 1, 0.5]), N=100), 2, 0.5, 400, 5000),
        (ol.SCM(GRADED, N=100, eta_w_ratio=1), 2, 0.5, 1000, 20_000),
        (ol.SCM(isotropic(2), N=100, weight_decay=0.002), 3, 0.5, 600, 20_000),
        (ol.SCM(GRADED, N=100, activation="relu", noise_variance=0.01), 2, 0.5, 200, 2000),
        (ol.RBF(GRADED, N=8, noise_variance=0.01, weight_decay=1e-3), 2, 10, 8000, 100_000),
    ],
)
def test_a_floor_is_where_a_long_run_ends(model, K, eta, early, late):
    run = ol.solve(model, model.sample_student(K, seed=0), eta, times=[early, late], rtol=1e-11)
    point = ol.fixed_point(model, run.sel(time=early), eta)
    assert distances(run, point)[0] > 1e-5
    assert_same_state(point, run.sel(time=late), 1e-8)
    assert point.eigenvalue.max() < 0 and not point.Q_escape.any()


def test_the_slowest_mode_is_the_rate_at_which_a_run_settles():
    model = ol.RBF(ol.Teacher.graded([0.5, 1.5]), N=8, eta_w_ratio=0, weight_decay=0.002)
    point = ol.fixed_point(model, copy_of(model.teacher), 10)
    away = distances(ol.solve(model, copy_of(model.teacher), 10, times=[8000, 9000]), point)
    factor = (1 + point.eigenvalue[0, 0].item()) ** 1000
    assert away[1] / away[0] == pytest.approx(factor, rel=0.01)


@pytest.mark.parametrize("K", [1, 2, 6])
def test_the_noise_floor_against_K(K):
    model = ol.SCM(isotropic(K), noise_variance=0.01)
    floors = ol.fixed_point(model, copy_of(model.teacher), [1e-5, 0.3]).eps_g.values
    assert floors[0] == pytest.approx(1e-5 * 0.01 * K / (2 * np.pi * 3**0.5), rel=1e-4)
    run = ol.solve(model, copy_of(model.teacher), 0.3, times=[3000], rtol=1e-11)
    assert floors[1] == pytest.approx(run.eps_g.item(), rel=1e-7)


def test_a_root_that_no_vectors_have_is_not_given():
    """One linear unit has the root ε = ησ² / (4 − 2η), which is negative above η = 2."""
    model = ol.SCM(isotropic(1), activation="linear", noise_variance=0.01)
    with pytest.warns(ol.RunWarning, match=r"no fixed point .* eta = \[3.*too high"):
        points = ol.fixed_point(model, copy_of(model.teacher), [3, 1.5])
    assert points.status.values.tolist() == [0, 2]
    assert points.eps_g[0].item() == pytest.approx(0.015, rel=1e-10)
    assert all(points[name][1].isnull().all() for name in points if name != "status")


def test_on_a_line_of_points_the_student_stays_where_it_is():
    model = ol.SCM(isotropic(1), activation="relu")
    student = ol.Student.from_vectors([[0.3, 0.01, 0], [0.71, 0, 0.01]], model.teacher)
    point = ol.fixed_point(model, student, 0.3)
    np.testing.assert_allclose(point.R[0, :, 0], [0.3, 0.7], atol=0.01)
    assert point.eps_g < 1e-12 and abs(point.eigenvalue[0, 0]) < 1e-5
    assert not point.R_escape.any()


def test_round_off_in_the_start_does_not_move_the_point_along_its_line():
    model, found = ol.SCM(isotropic(1), activation="relu"), []
    for first in 0.3 + 1e-13 * np.arange(12):
        student = ol.Student.from_vectors([[first, 0.01, 0], [0.71, 0, 0.01]], model.teacher)
        found.append(ol.fixed_point(model, student, 0.3).R[0, 0, 0])
    assert np.ptp(found) < 1e-4


def test_a_pruned_unit_may_point_anywhere():
    model = ol.RBF(isotropic(1), N=8)
    student = ol.Student.from_vectors([[0.99, 0, 0], [-0.5, 0.5, 0]], model.teacher, w=[1, 0.01])
    point = ol.fixed_point(model, student, 5)
    np.testing.assert_allclose(point.w[0], [1, 0], atol=1e-9)
    np.testing.assert_allclose(point.R[0, :, 0], [1, -0.5], atol=0.02)


def test_a_teacher_whose_vectors_depend_on_each_other():
    teacher = ol.Teacher.from_vectors([[1, 0], [0, 1], [0.6, 0.8]], w=[1, 1, 0.2])
    model, student = ol.SCM(teacher), ol.Student.from_vectors(1.1 * np.eye(2), teacher)
    run = ol.solve(model, student, 0.5, times=[3000], rtol=1e-11)
    assert_same_state(ol.fixed_point(model, student, 0.5), run.isel(time=0), 1e-8)


def test_a_far_point_comes_with_a_warning():
    model = ol.SCM(isotropic(1), activation="linear", noise_variance=0.1)
    with pytest.warns(ol.RunWarning, match=r"eta = \[1.9\] is far from the student"):
        points = ol.fixed_point(model, copy_of(model.teacher), [0.1, 1.9])
    assert points.eps_g[1].item() == pytest.approx(0.95)


@pytest.mark.slow
@given(
    kind=st.sampled_from(KINDS),
    K=st.integers(1, 3),
    M=st.integers(1, 3),
    seed=st.integers(0, 1000),
    ratio=st.sampled_from([0, 1]),
    noise=st.sampled_from([0, 0.02]),
)
def test_from_anywhere_a_point_is_possible_and_a_run_stays_there(kind, K, M, seed, ratio, noise):
    teacher = ol.Teacher.random(M, 8, std=0.35, seed=seed)
    options = {"eta_w_ratio": ratio, "noise_variance": noise, "weight_decay": 0.01}
    model = model_named(kind, teacher, 8, **options)
    drawn, eta = model.sample_student(K, seed=seed), 3 if kind == "rbf" else 0.3
    student = ol.Student(drawn.Q, drawn.R)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is far from the student")
        try:
            point = ol.fixed_point(model, student, eta)
        except ol.InputError as error:
            assert kind == "relu" and "kink" in str(error), error
            return
    assert np.linalg.eigvalsh(gram(point))[0] > -1e-12
    assert ratio or (point.w == 1).all()
    run = ol.solve(model, ol.Student.from_result(point), eta, times=[10])
    assert_same_state(run.isel(time=0), point, 1e-8)
    assert_same_state(ol.fixed_point(model, point, eta), point, 1e-6)


@pytest.mark.slow
def test_the_result_is_saved_shown_tabled_and_drawn(tmp_path):
    points = ol.fixed_point(NOISY, PERFECT, [0.2, 0.5])
    ol.save(points, tmp_path / "points.nc")
    loaded = ol.load(tmp_path / "points.nc")
    xr.testing.assert_identical(loaded, points)
    assert loaded.attrs["content"] == "fixed_point" and ol.model_of(loaded) == NOISY
    assert "K = M = 2: fixed point" in summary(loaded) and "2 runs: 2 ok" in summary(loaded)
    np.testing.assert_array_equal(ol.table(loaded)["R_0_1"], points.R[:, 0, 1])
    drawn = ol.plot.eigenvalues(loaded).Curve.Largest
    np.testing.assert_array_equal(drawn["rate"], points.eigenvalue[:, 0])


def floor_of(K):
    model = ol.SCM(isotropic(K), noise_variance=0.01)
    return ol.fixed_point(model, copy_of(model.teacher), [0.1, 0.2])


def test_a_sweep_over_K():
    with ThreadPoolExecutor(1) as executor:
        swept = ol.sweep(floor_of, {"K": [1, 3]}, executor=executor)
    np.testing.assert_array_equal(swept.eps_g, [floor_of(1).eps_g, floor_of(3).eps_g])
    assert ol.Student.from_result(swept.sel(K=1, eta=0.1)).K == 1


RELU = ol.SCM(isotropic(2), activation="relu")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((NOISY.teacher, PERFECT, 0.5), "Make one with SCM"),
        ((NOISY, np.eye(2), 0.5), "random_student"),
        ((NOISY, copy_of(GRADED), 0.5), "a column for each teacher unit"),
        ((NOISY, ol.Student(np.eye(2), 2 * np.eye(2)), 0.5), "No vectors have"),
        ((NOISY, PERFECT, [0, 0.5]), "rates above zero"),
        ((NOISY, PERFECT, np.nan), "eta"),
        ((NOISY, PERFECT, 1e200), "eta is too high"),
        ((NOISY, ol.Student(np.eye(2), np.eye(2), [0, 0]), 0.5), "rounds to zero"),
        ((NOISY, ol.Student(np.eye(70), np.zeros((70, 2))), 0.5), "above the limit"),
        ((RELU, ol.Student(np.diag([1, 0]), np.diag([1, 0])), 0.5), "unit 1 has a zero vector"),
        (
            (
                ol.SCM(isotropic(2), activation="relu", noise_variance=0.1, eta_w_ratio=1),
                PERFECT,
                1,
            ),
            "trade its weight for its length",
        ),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ol.InputError, match=message):
        ol.fixed_point(*arguments)


def test_a_result_of_several_runs_is_no_student():
    with pytest.raises(ol.InputError, match="Select one first"):
        ol.fixed_point(NOISY, ol.solve(NOISY, PERFECT, [0.1, 0.2], until=1), 0.1)
