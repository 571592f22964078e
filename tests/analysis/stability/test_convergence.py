import itertools
from decimal import Decimal

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

import onlinelearn as ol
from onlinelearn._model.dynamics import Dynamics
from tests import states

isotropic = ol.Teacher.isotropic
FIGURE_1 = ol.Teacher.graded([0.5, 1.0, 1.5])
CORRELATED = ol.Teacher([[1, 0.4, -0.2], [0.4, 1.5, 0.3], [-0.2, 0.3, 0.7]], w=[1, -0.8, 1.3])


def clamped_rbf(K, N=8, **settings):
    return ol.RBF(isotropic(K), N=N, eta_w_ratio=0, **settings)


def digits(text):
    """A number, to within half a unit of its last digit."""
    return pytest.approx(float(text), abs=0.5 * 10.0 ** Decimal(text).as_tuple().exponent)


@pytest.mark.parametrize(
    ("K", "expected"),
    [(1, "4.055779"), (2, "2.306828"), (3, "1.620675"), (10, "0.525824"), (20, "0.267454")],
)
def test_committee_eta_max(K, expected):
    model = ol.SCM(isotropic(K))
    assert ol.convergence(model, reduced=True).eta_max.item() == digits(expected)
    if K <= 10:
        assert ol.convergence(model).eta_max.item() == digits(expected)


def test_one_erf_unit_has_the_exact_critical_rate():
    found = ol.convergence(ol.SCM(isotropic(1))).eta_max.item()
    assert found == pytest.approx(np.pi * np.sqrt(5 / 3), rel=1e-10)


def test_committee_eta_opt_and_graded_teacher():
    assert ol.convergence(ol.SCM(isotropic(3))).eta_opt.item() == digits("1.5202")
    graded = ol.SCM(ol.Teacher.graded([1, 2, 3]))
    assert ol.convergence(graded).eta_max.item() == digits("1.855622")


def test_rbf_eta_max_and_the_ratio_of_two_thirds():
    found = [ol.convergence(clamped_rbf(K, N=25), reduced=True) for K in (2, 5, 10, 20)]
    expected = [digits(text) for text in ("6545.96", "3298.43", "1801.10", "943.232")]
    assert [ds.eta_max.item() for ds in found] == expected
    ratios = [(ds.eta_opt / ds.eta_max).item() for ds in found]
    assert (min(ratios), max(ratios)) == (digits("0.675"), digits("0.692"))


def test_the_full_rbf_has_a_slower_mode_than_its_four_variables():
    assert ol.convergence(clamped_rbf(3), reduced=True).eta_opt.item() == digits("33.670")
    full = ol.convergence(clamped_rbf(3))
    assert full.eta_opt.item() == digits("50.9165")
    assert (full.eta_opt / full.eta_max).item() == digits("0.97")


@pytest.mark.parametrize(
    ("width", "expected"), [(0.25, "38.2580"), (1, "52.3262"), (4, "78.0211"), (16, "277.2225")]
)
def test_rbf_eta_max_against_width(width, expected):
    assert ol.convergence(clamped_rbf(3, basis_variance=width)).eta_max.item() == digits(expected)


def rbf_rates_in_closed_form(K, N, width):
    """eta_max and eta_opt for T = I, from Gaussian moments at the solution: no differences."""
    m, pairs = np.eye(K), list(itertools.product(range(K), repeat=2))

    def product(*units):
        """The mass, mean and variance of a product of units times the input's density."""
        beta = 1 / (width + len(units))
        mean = beta * m[list(units)].sum(axis=0)
        mass = (beta * width) ** (N / 2) * np.exp((mean @ mean / beta - len(units)) / (2 * width))
        return mass, mean, beta * width

    hessian, outside, noise = np.zeros((K,) * 4), np.zeros((K, K)), np.zeros((K,) * 4)
    for i, k in pairs:
        mass, mean, v = product(i, k)
        outside[i, k] = mass * v
        hessian[i, :, k, :] = mass * (v * m + np.outer(mean - m[i], mean - m[k]))
        for p, q in pairs:
            mass, mean, v = product(i, k, p, q)
            noise[i, k, p, q] = mass * v * ((N + 2) * v + (mean - m[i]) @ (mean - m[k]))
    A, B = np.kron(outside, m) + np.kron(m, outside), noise.reshape(K * K, -1)
    limit = 1 / np.linalg.eigvals(np.linalg.solve(A, B)).real.max()
    slowest = np.linalg.eigvalsh(hessian.reshape(K * K, -1))[0]
    best = brentq(lambda x: np.linalg.eigvals(x * B - A).real.max() + slowest, 0, limit)
    return N * width**2 * np.array([limit, best])


@pytest.mark.parametrize("width", [1, 4, 16])
def test_rbf_rates_against_their_closed_form(width):
    found = ol.convergence(clamped_rbf(3, basis_variance=width))
    expected = rbf_rates_in_closed_form(3, 8, width)
    np.testing.assert_allclose([found.eta_max, found.eta_opt], expected, rtol=3e-8)


def test_figure_1s_teacher_with_trained_weights():
    papers = ol.convergence(ol.RBF(FIGURE_1, N=8), weight_fluctuations=False)
    assert papers.eta_max.item() == digits("51.91837")


@pytest.mark.parametrize(
    ("model", "eta"),
    [
        (ol.SCM(CORRELATED, eta_w_ratio=0.5), 0.7),
        (ol.SCM(isotropic(4)), 2.0),
        (ol.RBF(CORRELATED, N=6, basis_variance=1.5, input_variance=0.8), 9.0),
    ],
)
def test_the_blocks_give_the_eigenvalues_of_the_whole_jacobian(model, eta):
    T, w = model.teacher.T, model.teacher.w
    whole = Dynamics(model, len(T)).jacobian(states.pack(T, T, w), eta)
    moving = len(whole) - (0 if model.eta_w_ratio else len(T))
    expected = np.sort(np.linalg.eigvals(whole[:moving, :moving]).real)[::-1]
    found = ol.convergence(model, eta, weight_fluctuations=False).eigenvalue[0]
    np.testing.assert_allclose(found, expected, atol=1e-7 * np.abs(expected).max())


@pytest.mark.parametrize("K", [2, 3, 4, 5, 7])
@pytest.mark.parametrize("make", [ol.SCM, lambda teacher: ol.RBF(teacher, N=20, eta_w_ratio=0)])
def test_the_four_reduced_modes_are_among_the_full_ones(make, K):
    model = make(ol.Teacher(1.2 * np.eye(K) + 0.3, w=np.full(K, 0.7)))
    full, reduced = (ol.convergence(model, 0.4, reduced=flag) for flag in (False, True))
    assert reduced.sizes["mode"] == 4
    for value in reduced.eigenvalue.values[0]:
        assert np.abs(full.eigenvalue.values - value).min() < 1e-8 * abs(value)
    assert reduced.eta_max.item() == pytest.approx(full.eta_max.item(), rel=1e-9)


def relu_eta_max(K):
    """For T = I, from the chance 2⁻ⁿ that n different independent fields are all positive."""
    pairs = list(itertools.product(range(K), repeat=2))
    H = (1 + np.eye(K)) / 4
    A = np.kron(H, np.eye(K)) + np.kron(np.eye(K), H)
    B = np.array([[0.5 ** len({*one, *other}) for one in pairs] for other in pairs])
    return 1 / np.linalg.eigvals(np.linalg.solve(A, B)).real.max()


@pytest.mark.parametrize(("K", "reduced"), [(1, False), (2, False), (3, False), (12, True)])
def test_relu_eta_max(K, reduced):
    found = ol.convergence(ol.SCM(isotropic(K), activation="relu"), reduced=reduced)
    assert found.eta_max.item() == pytest.approx(relu_eta_max(K), rel=1e-7)
    assert found.zero_modes == 0


def test_the_slowest_relu_mode_is_the_least_curvature_of_the_error():
    found = ol.convergence(ol.SCM(isotropic(3), activation="relu"), 0.1)
    assert found.eigenvalue.item(0) == pytest.approx(-0.1 * (1 / 4 - 1 / (2 * np.pi)), rel=1e-7)


def test_relu_with_trained_weights_can_trade_each_weight_for_a_norm():
    found = ol.convergence(ol.SCM(CORRELATED, activation="relu", eta_w_ratio=1), 0.1)
    assert found.zero_modes == 3
    assert (found.eigenvalue[0, :3] == 0).all()
    assert (found.eigenvalue[0, 3:] < 0).all()


def test_a_linear_committee_is_one_unit_with_a_rate_of_eta_times_the_sum_of_square_weights():
    found = ol.convergence(ol.SCM(CORRELATED, activation="linear"))
    strength = (CORRELATED.w**2).sum()
    assert found.eta_max.item() == pytest.approx(2 / strength, rel=1e-9)
    assert found.eta_opt.item() == pytest.approx(1 / strength, rel=1e-6)
    assert found.zero_modes == 3 + 6  # of Z and of R


def test_dependent_teacher_vectors_have_only_the_modes_of_real_students():
    model = ol.RBF(ol.Teacher.from_vectors([[1, 0], [0, 1], [-1, -0.5]]), N=2, eta_w_ratio=0.1)
    found = ol.convergence(model, 0.5)
    assert found.sizes["mode"] == 6 + 3 * 2 + 3 + 6  # Q, R, w and its covariance
    assert found.zero_modes == 0
    assert (found.eigenvalue < 0).all()


def near_the_solution(model, distance):
    K = len(model.teacher.T)
    rng = np.random.default_rng(0)
    B = np.pad(np.linalg.cholesky(model.teacher.T), [(0, 0), (0, K)])
    J = B + distance * rng.standard_normal(B.shape)
    w = model.teacher.w + (distance * rng.standard_normal(K) if model.eta_w_ratio else 0)
    return ol.Student(J @ J.T, J @ B.T, w)


def distance_from_solution(ds):
    T = ds["T"].values
    return np.abs(ds.Q.values - T).max(axis=(-2, -1)) + np.abs(ds.R.values - T).max(axis=(-2, -1))


WIDE_TRAINED = ol.RBF(isotropic(2), N=4, basis_variance=3)
AGAINST_SOLVE = [
    (ol.SCM(isotropic(3)), 3000),
    (ol.SCM(CORRELATED, eta_w_ratio=0.5), 6000),
    (ol.SCM(ol.Teacher([[1, 0.3], [0.3, 2]]), activation="relu"), 800),
    (clamped_rbf(3), 30_000),
    (ol.RBF(FIGURE_1, N=8), 100_000),
    (WIDE_TRAINED, 100_000),
]


@pytest.mark.parametrize(("model", "until"), AGAINST_SOLVE)
def test_solve_converges_just_below_eta_max_and_not_just_above(model, until):
    eta = ol.convergence(model).eta_max.item() * np.array([0.99, 1.01])
    ds = ol.solve(model, near_the_solution(model, 1e-3), eta, times=[0, until])
    below, above = ds.eps_g.values
    assert below[-1] < 1e-3 * below[0]
    assert above[-1] > 10 * above[0]


def test_whole_steps_can_overshoot_before_an_eigenvalue_turns_positive():
    found = ol.convergence(WIDE_TRAINED, weight_fluctuations=False)
    at_limit = ol.convergence(WIDE_TRAINED, found.eta_max, weight_fluctuations=False).eigenvalue
    assert at_limit.min().item() == pytest.approx(-2)
    assert at_limit.max() < 0
    assert found.eta_opt < found.eta_max


@pytest.mark.parametrize("fraction", [0.5, 0.997])
@pytest.mark.parametrize("model", [model for model, _ in AGAINST_SOLVE[:5]])
def test_the_overlaps_decay_at_the_largest_eigenvalue(model, fraction):
    eta = fraction * ol.convergence(model).eta_max.item()
    rate = ol.convergence(model, eta).eigenvalue.values[0, 0]
    # Near its eta_max, the trained RBF's next mode is only an eighth faster, and is slow to fade.
    is_crowded = fraction > 0.9 and isinstance(model, ol.RBF) and model.eta_w_ratio
    folds = [17, 19] if is_crowded else [9, 11]
    times = np.round(np.array(folds) / -rate)
    ds = ol.solve(model, near_the_solution(model, 1e-2), eta, times=times, rtol=1e-12)
    fitted = np.diff(np.log(distance_from_solution(ds)[0])) / np.diff(times)
    assert fitted.item() == pytest.approx(rate, rel=0.02)


@pytest.mark.parametrize("model", [model for model, _ in AGAINST_SOLVE[:5]])
def test_the_largest_eigenvalue_is_lowest_at_eta_opt_and_zero_at_eta_max(model):
    found = ol.convergence(model)
    eta = [*(found.eta_opt.item() * np.array([0.9999, 1, 1.0001])), found.eta_max.item()]
    before, best, after, limit = ol.convergence(model, eta).eigenvalue.values[:, 0]
    assert best < min(before, after)
    assert abs(limit) < 1e-8 * abs(best)


@pytest.mark.parametrize("eta", [None, [0.5, 0, 2]])
def test_the_result_is_labelled_and_survives_a_file(eta, tmp_path):
    model = ol.SCM(CORRELATED, eta_w_ratio=1)
    ds = ol.convergence(model, eta)
    assert ds.eta_max.dims == ds.eta_opt.dims == ()
    assert ("eigenvalue" in ds) == (eta is not None)
    if eta:
        assert ds.eigenvalue.sizes == ds.eigenvalue_imag.sizes == {"eta": 3, "mode": 18}
        assert ds.eta.values.tolist() == [0, 0.5, 2]
        assert (ds.eigenvalue.diff("mode") <= 0).all()
    ol.save(ds, tmp_path / "rates.nc")
    loaded = ol.load(tmp_path / "rates.nc")
    xr.testing.assert_identical(loaded, ds)
    assert ol.model_of(loaded) == model


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (ol.SCM(isotropic(2), noise_variance=0.1), {}, "noise_variance = 0.1.*no fixed point"),
        (clamped_rbf(2, weight_decay=0.01), {}, "weight_decay = 0.01.*no fixed point"),
        (ol.SCM(FIGURE_1), {"reduced": True}, "all alike.*reduced=False"),
        (ol.RBF(isotropic(3), N=8), {"reduced": True}, "eta_w_ratio=0"),
        (ol.SCM(isotropic(37)), {}, "K = 37.*limit.*reduced=True"),
        (ol.SCM(ol.Teacher(np.ones((2, 2))), activation="relu"), {}, "parallel.*kink"),
        (ol.SCM(ol.Teacher.graded([1, 0]), activation="relu"), {}, "zero vector"),
        (ol.SCM(ol.Teacher(np.eye(2), w=[0, 0])), {}, "not all zero"),
        (clamped_rbf(2, N=1200), {}, "round-off"),
        (ol.SCM(isotropic(2)), {"eta": -1}, "eta = -1 is negative"),
        (ol.SCM(isotropic(2)), {"eta": 1e200}, "overflow"),
        (ol.SCM(isotropic(2)), {"reduced": "yes"}, "not a switch"),
        (isotropic(2), {}, "not a Model"),
    ],
)
def test_refusals(model, options, message):
    with pytest.raises(ol.InputError, match=message):
        ol.convergence(model, **options)


@given(st.floats(1e-3, 1e3), st.sampled_from(["erf", "relu", "linear"]))
def test_scaling_the_output_weights_scales_the_rates_by_their_inverse_square(scale, activation):
    plain, scaled = (
        ol.convergence(ol.SCM(ol.Teacher.graded([1, 2], w=[s, -s]), activation=activation))
        for s in (1, scale)
    )
    assert scale**2 * scaled.eta_max.item() == pytest.approx(plain.eta_max.item(), rel=1e-7)
    assert scale**2 * scaled.eta_opt.item() == pytest.approx(plain.eta_opt.item(), rel=1e-4)
