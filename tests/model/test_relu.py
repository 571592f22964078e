"""The η² term of the ReLU committee, where the fields are dependent or nearly so."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import onlinelearn as ol
from onlinelearn._model.closed_forms.committee import orthant
from onlinelearn._model.dynamics import Dynamics
from tests import quadrature, states
from tests.plain_sgd import assert_mean_is


def second_order(J, B, w, w0):
    """⟨δᵢ δₖ⟩, as the difference between the full and the first-order update."""
    model = ol.SCM(ol.Teacher.from_vectors(B, w0), activation="relu")
    at = states.pack(J @ J.T, J @ B.T, w)
    full, first = (Dynamics(model, len(J), first_order=f).mean_update(at, 1) for f in (False, True))
    return states.unpack(full - first, len(J))[0]


def deltas(xi, J, B, w, w0):
    error = np.maximum(xi @ B.T, 0) @ w0 - np.maximum(xi @ J.T, 0) @ w
    return w * (xi @ J.T > 0) * error[:, None]


def on_a_circle(J, B, w, w0):
    """⟨δᵢ δₖ⟩ for vectors in a plane, exactly: smooth between the angles where a field is zero."""
    directions = np.arctan2(*np.vstack([J, B]).T[::-1])
    kinks = np.sort(np.append(directions + np.pi / 2, directions - np.pi / 2) % (2 * np.pi))
    widths = np.diff(kinks, append=kinks[0] + 2 * np.pi)
    nodes, weights = np.polynomial.legendre.leggauss(20)
    angles = (kinks[:, None] + widths[:, None] * (nodes + 1) / 2).ravel()
    delta = deltas(np.column_stack([np.cos(angles), np.sin(angles)]), J, B, w, w0)
    return delta.T * np.outer(widths, weights / 2).ravel() @ delta / np.pi  # ⟨‖ξ‖²⟩ = 2


angles = st.one_of(st.floats(0, 6.3), st.sampled_from([0, np.pi / 2, np.pi, 1e-7, 1e-4, 1.0]))


@given(st.lists(angles, min_size=5, max_size=5))
def test_any_five_vectors_in_a_plane(directions):
    V = (
        np.column_stack([np.cos(directions), np.sin(directions)])
        * np.linspace(0.5, 1.5, 5)[:, None]
    )
    task = (V[:3], V[3:], np.array([1.0, -0.7, 0.9]), np.array([1.0, 1.2]))
    np.testing.assert_allclose(second_order(*task), on_a_circle(*task), atol=2e-7)


def chance_of_four(vectors):
    """`four_positive` of unit vectors, once for each that may come first."""
    scratch = np.zeros(orthant.scratch_shape(4))
    orthant.prepare(vectors @ vectors.T, scratch)
    return [orthant.four_positive(scratch, *np.roll(range(4), turn)) for turn in range(4)]


@pytest.mark.parametrize("spread", [10, 1, 0.1, 1e-2, 1e-3, 1e-4])
@pytest.mark.parametrize("signs", [[1, 1, 1, 1], [1, -1, 1, 1], [-1, 1, 1, -1]])
def test_four_fields_with_one_common_part_are_positive_as_often_as_quadrature_says(spread, signs):
    """Given the common part they are independent, which leaves one integral."""
    slopes = np.array(signs) / (spread * np.array([1, 0.3, 2, 0.7]))
    cuts = np.geomspace(1e-6, 9, 60)
    z, weights = quadrature.panels(np.r_[-cuts, 0, cuts], 12)
    exact = weights * stats.norm.pdf(z) @ special.ndtr(np.outer(z, slopes)).prod(axis=1)
    vectors = np.c_[slopes, np.eye(4)] / np.hypot(slopes, 1)[:, None]
    # Round-off in a correlation turns a vector by 1e-16 over the angle.
    np.testing.assert_allclose(chance_of_four(vectors), exact, rtol=0, atol=1e-14 + 2e-16 / spread)


@pytest.mark.parametrize("distance", [1e-1, 1e-3, 1e-5, 1e-7, 0])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_the_chance_does_not_jump_where_the_order_of_nearly_dependent_fields_does(rank, distance):
    rng = np.random.default_rng(rank)
    for _ in range(3):
        vectors = rng.standard_normal((4, rank)) @ rng.standard_normal((rank, 4))
        vectors += distance * rng.standard_normal((4, 4))
        assert np.ptp(chance_of_four(vectors)) < 3e-14


E = np.eye(4)
SINGULAR = {
    "equal students": np.array([E[0] + E[3], E[0] + E[3], E[1] - E[2]]),
    "opposite students": np.array([E[0] + E[3], -E[0] - E[3], E[1] + E[0]]),
    "a student on a teacher": np.array([E[0], 2 * E[1], E[1] + E[3]]),
    "students in the teacher's space": np.array([E[0] + E[1], E[1] + E[2], E[0] + E[1] + E[2]]),
    "a dead student": np.array([0 * E[0], E[1] + E[3], E[0] - E[1]]),
}


@pytest.mark.parametrize("name", SINGULAR)
def test_singular_covariances_match_monte_carlo(name):
    task = (SINGULAR[name], E[:3], np.array([1.0, 0.6, -0.8]), np.ones(3))
    delta = deltas(np.random.default_rng(0).standard_normal((400_000, 4)), *task)
    # Opposite units are never both active, but round-off in their overlaps parts them by 1e-8.
    assert_mean_is(delta[:, :, None] * delta[:, None, :], second_order(*task), atol=1e-8)


@pytest.mark.parametrize("distance", [1e-2, 1e-3, 1e-4])
def test_near_the_solution_the_term_keeps_its_relative_accuracy(distance):
    rng = np.random.default_rng(0)
    B = rng.standard_normal((3, 6)) / 2
    task = (B + distance * rng.standard_normal((3, 6)), B, np.ones(3), np.ones(3))
    delta = deltas(rng.standard_normal((400_000, 6)), *task)
    assert_mean_is(delta[:, :, None] * delta[:, None, :], second_order(*task))


@pytest.mark.parametrize("distance", [1e-8, 1e-9, 1e-12, 0])
def test_at_the_solution_the_term_cancels_to_round_off(distance):
    rng = np.random.default_rng(0)
    B = rng.standard_normal((3, 6)) / 2
    J = B + distance * rng.standard_normal((3, 6))
    np.testing.assert_allclose(second_order(J, B, np.ones(3), np.ones(3)), 0, atol=2e-14)


@pytest.mark.slow
def test_at_a_large_rate_simulations_follow_the_full_theory_and_not_the_first_order_one():
    model = ol.SCM(ol.Teacher.isotropic(2), N=4000, activation="relu")
    student, times = ol.Student([[0.2, 0.02], [0.02, 0.35]], [[0.2, 0], [0, 0.1]]), [2, 5, 10, 20]
    full, first = (
        ol.solve(model, student, 1.2, times=times, first_order=f).eps_g for f in (False, True)
    )
    runs = ol.simulate(model, student, 1.2, times=times, trials=16).eps_g.mean("trial")
    np.testing.assert_allclose(runs, full, rtol=0.05)
    assert (first < runs / 2).all()
