"""Each Gaussian average, and each whole mean update, against something independent."""

import itertools

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onlinelearn as ol
from onlinelearn._model.closed_forms.committee.exact import ACTIVATIONS
from onlinelearn._model.dynamics import Dynamics
from tests import plain_sgd, states
from tests.plain_sgd import assert_mean_is, random_task
from tests.scenarios import EVERY_OPTION, KINDS, model_named
from tests.transcription import Committee, RadialBasis


def packed(student):
    return states.pack(student.Q, student.R, student.w)


def mean_update(model, student, eta, **options):
    change = Dynamics(model, student.K, **options).mean_update(packed(student), eta)
    return states.unpack(change, student.K)


def covariance(model, student, eta):
    return Dynamics(model, student.K).covariances(packed(student)[None], np.array([eta]))[0]


def hermite_grid(dimensions, nodes):
    """Points and weights that average a smooth function over N(0, I)."""
    x, weights = np.polynomial.hermite_e.hermegauss(nodes)
    index = np.array(list(itertools.product(range(nodes), repeat=dimensions)))
    return x[index], (weights / weights.sum())[index].prod(axis=1)


def test_the_committees_integrals_match_quadrature():
    V = 0.45 * np.random.default_rng(0).standard_normal((4, 3))
    points, weights = hermite_grid(3, 40)
    x, C = (points @ V.T).T, V @ V.T
    g, slope = (f(x) for f in plain_sgd.ACTIVATIONS["erf"])
    assert Committee.I2(C)[0, 1] == pytest.approx(weights @ (g[0] * g[1]), abs=1e-9)
    assert Committee.I3(C, 0, 1, 2) == pytest.approx(weights @ (slope[0] * x[1] * g[2]), abs=1e-9)
    I4 = weights @ (slope[0] * slope[1] * g[2] * g[3])
    assert Committee.I4(C, 0, 1, 2, 3) == pytest.approx(I4, abs=1e-9)


def test_the_rbf_integrals_match_quadrature():
    V = 0.6 * np.random.default_rng(0).standard_normal((4, 3))
    points, weights = hermite_grid(3, 40)
    xi, C = np.sqrt(0.7) * points, V @ V.T
    s = np.exp(-((xi[:, None] - V) ** 2).sum(-1) / (2 * 2.5)).T
    paper, four = RadialBasis(C, None, 3, 2.5, 0.7), s.prod(axis=0)
    assert paper.I2(C, 0, 1) == pytest.approx(weights @ (s[0] * s[1]), rel=1e-9)
    assert paper.J2(C, 0, 1, 2) == pytest.approx(weights @ (s[0] * s[1] * (xi @ V[2])), rel=1e-9)
    factors = [1, xi @ V[0], xi @ V[1], (xi**2).sum(-1)]
    expected = [weights @ (four * factor) for factor in factors]
    assert paper.I4_J4_J4_K4(C, 0, 1, 2, 3) == pytest.approx(expected, rel=1e-9)


sizes = st.tuples(st.integers(1, 5), st.integers(1, 5), st.integers(1, 12), st.integers(0, 999))


@given(sizes, st.sampled_from([0.1, 1.0, 3.0]), st.booleans())
def test_the_compiled_committee_is_the_papers(size, length, first_order):
    task = random_task(*size, length)
    model, student = ol.SCM(task.teacher, **EVERY_OPTION), task.student
    paper = Committee(task.teacher.T, task.teacher.w, **EVERY_OPTION)
    assert_is_the_papers(model, student, paper, first_order)


@given(sizes, st.sampled_from([0.1, 1.0, 3.0]), st.booleans())
def test_the_compiled_rbf_is_the_papers(size, length, first_order):
    task = random_task(*size, length)
    model = model_named("rbf", task.teacher, size[2], eta_w_ratio=0.4)
    paper = RadialBasis(task.teacher.T, task.teacher.w, size[2], 2.5, 0.7, 0.4)
    assert_is_the_papers(model, task.student, paper, first_order)


def test_many_units_which_take_batches_and_threads_are_the_papers_too(monkeypatch):
    monkeypatch.setattr("onlinelearn._model.closed_forms.rbf.equations._PAIRS_AT_ONCE", 100)
    task = random_task(17, 9, 30)
    T, w0 = task.teacher.T, task.teacher.w
    assert_is_the_papers(ol.SCM(task.teacher), task.student, Committee(T, w0), False)
    rbf = model_named("rbf", task.teacher, 5)
    assert_is_the_papers(rbf, task.student, RadialBasis(T, w0, 5, 2.5, 0.7), False)


def assert_is_the_papers(model, student, paper, first_order):
    overlaps = (student.Q, student.R, student.w)
    ours = mean_update(model, student, 0.7, first_order=first_order)
    for found, expected in zip(ours, paper.update(*overlaps, 0.7, first_order), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-11)
    error = Dynamics(model, student.K).error(packed(student))
    assert error == pytest.approx(paper.error(*overlaps), rel=1e-9, abs=1e-13)


@pytest.mark.slow
@pytest.mark.skipif(numba.config.NUMBA_NUM_THREADS < 2, reason="needs two cores")
@pytest.mark.parametrize("activation", ["erf", "relu"])
def test_threads_do_not_change_a_single_bit(activation, monkeypatch):
    task = random_task(14, 9, 30)
    model = ol.SCM(task.teacher, activation=activation)
    updates, workspaces, new = [], [], Dynamics.workspace
    monkeypatch.setattr(
        Dynamics, "workspace", lambda *given: workspaces.append(new(*given)) or workspaces[-1]
    )
    for threads in (1, 2):
        monkeypatch.setenv("ONLINELEARN_THREADS", str(threads))
        updates.append(Dynamics(model, 14).mean_update(packed(task.student), 0.5))
        # Each thread works in a matrix of its own.
        assert [scratch.any() for scratch in workspaces[-1].scratch] == [True] * threads
    np.testing.assert_array_equal(*updates)


def committee_samples(model, task, eta, count):
    """N times one example's update as N → ∞, where ξ·ξ = N and only the fields are random."""
    rng, (Q, R, w) = np.random.default_rng(1), (task.student.Q, task.student.R, task.student.w)
    xi = rng.standard_normal((count, task.J.shape[1]))
    x, y = xi @ task.J.T, xi @ task.B.T
    g, slope = plain_sgd.ACTIVATIONS[model.activation]
    clean = g(y) @ task.teacher.w - g(x) @ w
    error = (clean + np.sqrt(model.noise_variance) * rng.standard_normal(count))[:, None]
    delta = eta * w * slope(x) * error
    half = delta[:, :, None] * (x + delta / 2)[:, None, :]
    dQ = half + half.transpose(0, 2, 1) - 2 * model.weight_decay * Q
    dR = delta[:, :, None] * y[:, None, :] - model.weight_decay * R
    return states.pack(dQ, dR, model.eta_w_ratio * eta * g(x) * error), clean


# Two and three dimensions make the covariance of the five fields singular.
@pytest.mark.slow
@pytest.mark.parametrize("dimensions", [2, 3, 8])
@pytest.mark.parametrize("activation", list(ACTIVATIONS))
def test_the_committees_mean_update_and_error_match_monte_carlo(activation, dimensions):
    task = random_task(3, 2, dimensions)
    model = ol.SCM(task.teacher, activation=activation, **EVERY_OPTION)
    samples, clean = committee_samples(model, task, 2.0, 400_000)
    assert_mean_is(samples, Dynamics(model, 3).mean_update(packed(task.student), 2.0))
    assert_mean_is(clean**2 / 2, Dynamics(model, 3).error(packed(task.student)))


@pytest.mark.parametrize("N", [2, 6])
def test_the_rbfs_mean_update_matches_monte_carlo(N):
    task = random_task(3, 2, N)
    model = model_named("rbf", task.teacher, N, **EVERY_OPTION | {"weight_decay": 0.5})
    after = states.pack(*plain_sgd.train(model, task, 10.0, examples=1, runs=400_000))
    start = packed(task.student)
    assert_mean_is(after - start, Dynamics(model, 3).mean_update(start, 10.0))


@pytest.mark.parametrize("kind", KINDS)
def test_first_order_is_the_part_that_is_linear_in_rate_and_decay(kind):
    task, small = random_task(3, 2, 6), 1e-7
    model = model_named(kind, task.teacher, 6, **EVERY_OPTION)
    gentle = model_named(kind, task.teacher, 6, **EVERY_OPTION | {"weight_decay": 0.03 * small})
    linear = mean_update(model, task.student, 0.7, first_order=True)
    for found, full in zip(linear, mean_update(gentle, task.student, 0.7 * small), strict=True):
        np.testing.assert_allclose(found, full / small, atol=1e-6)


@pytest.mark.parametrize("activation", list(ACTIVATIONS))
def test_the_committees_update_covariance_matches_monte_carlo(activation):
    task = random_task(3, 2, 8)
    model = ol.SCM(task.teacher, N=1000, activation=activation, **EVERY_OPTION)
    expected = np.cov(committee_samples(model, task, 0.5, 400_000)[0].T) / 1000**2
    found = covariance(model, task.student, 0.5)
    scale = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    # The rule's 8,192 points, on the heavy tails that unbounded activations give
    assert np.abs((found - expected) / scale).max() < (0.03 if activation == "erf" else 0.15)


def test_the_rbfs_update_covariance_matches_monte_carlo():
    task, eta = random_task(3, 2, 6), 1e-3
    model = model_named("rbf", task.teacher, 6, noise_variance=0.05, eta_w_ratio=0.4)
    found = covariance(model, task.student, eta)
    after = states.pack(*plain_sgd.train(model, task, eta, examples=1, runs=100_000))
    centred = (after - after.mean(axis=0)) / eta
    assert_mean_is(centred[:, :, None] * centred[:, None, :], found / eta**2)
