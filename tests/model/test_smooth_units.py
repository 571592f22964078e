"""The rules over the plane of two smooth students, and the choice between them."""

import numpy as np
import pytest
from scipy import special

import onlinelearn as ol
from onlinelearn._base.compiled import tables
from onlinelearn._model.closed_forms.committee import any_activation, levels
from onlinelearn._model.networks.activation import as_function
from tests import plain_sgd, quadrature

OWN_ERF = ol.Activation("own erf", *plain_sgd.ACTIVATIONS["erf"])
SIGMOID = ol.Activation("sigmoid", special.expit, lambda x: special.expit(x) * special.expit(-x))
LOPSIDED = ol.Activation("lopsided", lambda x: np.tanh(x - 0.7), lambda x: np.cosh(x - 0.7) ** -2)
CUBED_RAMP = ol.Activation("cubed ramp", lambda x: x.clip(0) ** 3, lambda x: 3 * x.clip(0) ** 2)


def noise_term(g, J, B):
    """The part of dQ/dα that goes with η²."""
    eq = ol.equations(ol.SCM(ol.Teacher.from_vectors(B), activation=g), len(J))
    x = eq.pack(ol.Student(J @ J.T, J @ B.T))
    return np.asarray(eq.unpack(eq.rhs(x, 1.0) + eq.rhs(x, -1.0))["Q"]) / 2


@pytest.mark.parametrize("level", levels.EVEN, ids=lambda level: str(level.terms))
def test_half_a_lattice_and_its_mirror_image_average_a_wave(level):
    u, v, weights = level.plane()
    for a, b in [(0, 0), (1.5, 0), (0, 1.5), (1, -2)]:
        exact = np.exp(-(a**2 + b**2) / 2)
        assert 2 * weights @ np.cos(a * u + b * v) == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize(
    ("g", "has_wedges"), [("tanh", False), ("gelu", False), (CUBED_RAMP, True)], ids=str
)
def test_only_a_function_that_is_rough_at_zero_gets_wedges(g, has_wedges):
    sizes = any_activation._tables(as_function(g), as_function(g)).quadrature.sizes
    assert sizes[:, levels.ANGLES].any() == has_wedges


@pytest.mark.parametrize("g", [SIGMOID, LOPSIDED], ids=str)
def test_a_unit_with_an_even_and_an_odd_part_has_the_update_of_quadrature(g):
    task = plain_sgd.random_task(2, 1, N=3, seed=3)
    model = ol.SCM(task.teacher, activation=g, noise_variance=0.1)
    quadrature.assert_is_the_mean_step(model, task, 1e-5, 70, split=False)


@pytest.mark.parametrize("norm", [0.7, 3, 7])  # the far ends of the first levels
@pytest.mark.parametrize("distance", [1e-2, 0.3, 10])
def test_erf_as_a_users_function_has_the_noise_of_the_closed_form(norm, distance):
    B = norm**0.5 * np.eye(3, 6)
    J = np.eye(3, 6) + distance * np.random.default_rng(0).standard_normal((3, 6))
    J *= norm**0.5 / np.linalg.norm(J, axis=1, keepdims=True)
    own, closed = noise_term(OWN_ERF, J, B), noise_term("erf", J, B)
    np.testing.assert_allclose(own, closed, rtol=0, atol=5e-5 * np.abs(closed).max())


@pytest.mark.parametrize("g", ["tanh", "gelu"])
def test_the_rule_does_not_drive_two_nearly_equal_units_apart(g):
    """The noise in their difference is of the order of that difference squared."""
    J = np.array([0.4, 0.4, 0.1]) + 1e-6 * np.outer([1, -1], [1, -1, 0])
    D = noise_term(g, J, np.eye(2, 3))
    assert 0 < D[0, 0] + D[1, 1] - 2 * D[0, 1] < 1e-10 * D[0, 0]


def test_a_table_is_read_rightly_at_the_edges_of_its_octaves():
    table = tables.tabulated(np.arcsinh, lambda x: (1 + x**2) ** -0.5)
    edges = np.outer([1, -1], 2.0 ** np.arange(-1, 12)).ravel()
    for x in np.r_[edges, np.nextafter(edges, 0), 1.37 * edges]:
        assert tables.look_up(table, x) == pytest.approx((np.arcsinh(x), (1 + x**2) ** -0.5), 1e-9)
