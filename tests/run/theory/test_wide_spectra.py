"""Nodes and the banded Jacobian, against every band followed plainly."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import expm

import onlinelearn as ol
from onlinelearn._base.differences import CENTRAL
from onlinelearn._model.dynamics.banded_jacobian import BandedJacobian
from onlinelearn._run.runs import Runs
from onlinelearn._run.theory import continuous, radau
from tests.scenarios import among_spectrum


def plainly(*arguments, **options):
    """`solve`, with every band and explicit steps."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Runs, "at_nodes", lambda runs, _: runs)
        patch.setattr(continuous, "_cost_of_an_implicit_step", lambda _: np.inf)
        return ol.solve(*arguments, rtol=1e-11, **options)


def followed(model, student):
    return Runs(model, student, 1, 1, None, 0, None).at_nodes(1e-9).dynamics


@settings(max_examples=12)
@given(
    K=st.integers(1, 3),
    M=st.integers(1, 2),
    power=st.sampled_from([-1, 0.5, 1]),
    options=st.fixed_dictionaries(
        {},
        optional={
            "noise_variance": st.just(0.05),
            "weight_decay": st.just(0.01),
            "eta_w_ratio": st.just(0.5),
            "spherical": st.just(True),
        },
    ),
    seed=st.integers(0, 99),
)
def test_nodes_give_what_the_bands_do(K, M, power, options, seed):
    model = among_spectrum([*np.arange(1.0, 400) ** -power, 0], M, seed=seed, **options)
    run = (model, student := model.sample_student(K, seed=seed), 0.4)
    assert len(followed(model, student).inputs.variances) < 300
    ours, plain = (
        solve(*run, times=[0, 1, 10, 60], keep_bands=True) for solve in (ol.solve, plainly)
    )
    for name in ("eps_g", "Q", "R", "w", "Q_band", "R_band", "Q_band_end"):
        assert_allclose(ours[name], plain[name], rtol=0, atol=1e-8 if "band" in name else 1e-7)


@pytest.mark.parametrize("first_weighted", [0, 130])
def test_a_linear_unit_follows_the_matrix_exponential_to_a_tiny_error(first_weighted):
    """Also where the slowest bands hold no error at the start, but for their share of the noise."""
    variances, eta = np.linspace(0.5, 1.5, 300), 0.05
    B = (np.arange(300) >= first_weighted)[None] / 300**0.5
    inputs = ol.Inputs.from_spectrum(variances)
    model = ol.SCM(ol.Teacher.from_vectors(B), activation="linear", inputs=inputs)
    ds = ol.solve(model, ol.Student.from_vectors(0 * B, B), eta, times=20 * np.arange(20))
    step = expm(20 * (np.diag(-2 * eta * variances) + (eta * variances[:, None]) ** 2 / 300))
    parts, expected = variances * B[0] ** 2 / 2, []
    for _ in ds.time:
        expected.append(parts.sum())
        parts = step @ parts
    assert expected[-1] < 1e-9
    assert_allclose(ds.eps_g[0], expected, rtol=1e-4, atol=1e-13)


def test_a_run_goes_on_from_the_bands_that_it_gives_back():
    model = among_spectrum(1 / np.arange(1, 3001), 2, noise_variance=0.01)
    student = model.sample_student(2, seed=0)
    whole, half = (ol.solve(model, student, 0.5, times=times) for times in ([10, 20], [10]))
    rest = ol.solve(model, ol.Student.from_result(half), 0.5, start=10, times=[20])
    assert rest.sizes["band"] == 3000
    assert_allclose(rest.Q_band_end, whole.Q_band_end, atol=1e-9)
    assert_allclose(rest.eps_g[0, -1], whole.eps_g[0, -1], rtol=1e-6)


@pytest.mark.parametrize("asymmetry", [0, 1e-12])
def test_nodes_keep_a_symmetry_and_the_escape_from_it(asymmetry):
    model = among_spectrum(np.linspace(0.6, 1.4, 200), 2)
    J, other = 0.05 * np.random.default_rng(0).standard_normal((2, 200))
    student = ol.Student.from_vectors([J, J + asymmetry * other], model.teacher)
    ours, plain = (solve(model, student, 0.5, until=2000) for solve in (ol.solve, plainly))
    if asymmetry:
        level = 0.5 * plain.eps_g.sel(time=100).item()
        escapes = [ds.time[(ds.eps_g[0] < level).argmax("time")] for ds in (ours, plain)]
        assert escapes[1] > 400 and abs(escapes[0] - escapes[1]) <= 0.005 * escapes[1] + 4
    else:
        assert np.ptp(ours.R.values, axis=-2).max() == 0
        assert_allclose(ours.eps_g, plain.eps_g, rtol=1e-6)


@pytest.mark.parametrize("faint", [1e-3, 1e-9])
def test_an_escape_in_a_faint_band_comes_on_time(faint, monkeypatch):
    """Without the η² term an empty band stays empty, and the other only sets the clock."""
    B, J = np.eye(2, 6, 2), 0.3 * np.eye(2, 6, 4) + 1e-12 * np.eye(2, 6, 2)

    def escape(variances):
        teacher = ol.Teacher.from_vectors(B / np.sqrt(variances))
        model = ol.SCM(teacher, inputs=ol.Inputs.from_spectrum(variances))
        student = ol.Student.from_vectors(J / np.sqrt(variances), teacher)
        ds = ol.solve(model, student, 0.5, until=2000 / variances[-1], first_order=True)
        return ol.time_to(ds, 0.005).item() * variances[-1]

    expected = escape([1] * 6)
    monkeypatch.setattr(continuous, "_cost_of_an_implicit_step", lambda _: 1)
    assert escape([1, 0.5] + [faint] * 4) == pytest.approx(expected, rel=0.005)


def test_a_time_between_the_saved_ones_is_found_at_the_nodes(monkeypatch):
    model = among_spectrum(1 / np.arange(1, 3001), 2)
    run = (model, model.sample_student(2, seed=0), 0.5)
    fine, coarse = ol.solve(*run, until=20), ol.solve(*run, until=1e5)
    sizes, cost = [], continuous._cost_of_an_implicit_step
    monkeypatch.setattr(
        continuous, "_cost_of_an_implicit_step", lambda d: sizes.append(d.size) or cost(d)
    )
    assert ol.time_to(coarse, 0.03).item() == pytest.approx(ol.time_to(fine, 0.03).item(), rel=1e-3)
    assert 0 < max(sizes) < 3000


def test_the_work_hardly_grows_with_the_eigenvalues_or_the_span(monkeypatch):
    times, advance = [], radau.Radau.advance
    monkeypatch.setattr(
        radau.Radau, "advance", lambda s, *a: times.append(s.time) or advance(s, *a)
    )
    model = among_spectrum(1 / np.arange(1, 20_001), 2)
    student = model.sample_student(2, seed=0)
    assert len(followed(model, student).inputs.variances) < 500
    assert ol.solve(model, student, 0.5, until=1e6).status == 0
    assert len(times) < min(150, 3 * sum(time < 100 for time in times))


@pytest.mark.parametrize(
    "options",
    [{}, {"eta_w_ratio": 0.5, "weight_decay": 0.1}, {"batch_size": 4, "weight_decay": 0.1}],
)
def test_the_banded_jacobian_solves_what_the_matrix_does(options):
    model = among_spectrum([3, 2, 1, 0.5, 0.3, 0.1, 0.1, 0], 2, noise_variance=0.1, **options)
    runs = Runs(model, model.sample_student(3, seed=0), 1, 1, None, 0, None)
    dynamics, at = runs.dynamics, runs.first_state()
    matrix, banded = dynamics.jacobian(at, 0.5), BandedJacobian(dynamics, at, 0.5, CENTRAL, 3e-6)
    b = np.cos(np.arange(len(at)))
    for shift in (0.7, 0.2 + 0.3j):
        assert_allclose(shift * (x := banded.solver(shift)(b)) - matrix @ x, b, atol=1e-7)
    values = np.linalg.eigvals(matrix)
    assert banded.speed > np.abs(values).max()
    assert banded.growth(0) == pytest.approx(values.real.max(), rel=0.3)
