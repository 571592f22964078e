"""Every formula can be called from Python, and the engine runs with compiling switched off."""

import itertools
import math
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special

import onlinelearn as ol
from onlinelearn._base.compiled import functions
from onlinelearn._model import Dynamics
from onlinelearn._model.averages.mean_step import read_state, write_change
from onlinelearn._model.closed_forms.committee import equations as scm
from onlinelearn._model.closed_forms.committee import erf, exact
from onlinelearn._model.closed_forms.committee.exact import ACTIVATIONS
from onlinelearn._model.closed_forms.rbf import equations as rbf
from onlinelearn._model.networks.committee import FORMULAS
from onlinelearn._model.networks.radial_basis import bump
from tests import plain_sgd
from tests.plain_sgd import random_task
from tests.scenarios import EVERY_OPTION, KINDS, model_named
from tests.transcription import Committee, RadialBasis

# What these give for unit vectors 60° apart: ⟨g g⟩, ⟨g′ g′⟩ and ⟨g″ g⟩.
AT_60_DEGREES = {
    "erf": np.array([2 * math.asin(1 / 4), 4 / math.sqrt(15), -1 / math.sqrt(15)]) / math.pi,
    "relu": np.array([math.sqrt(3) / 4 + math.pi / 6, math.pi / 3, math.sqrt(3) / 4]) / math.pi,
    "linear": np.array([0.5, 1, 0]),
}


@pytest.mark.parametrize("numbers", [(1.0, 1.0, 0.5), (1, 1, 0.5), np.array([1, 1, 0.5])])
@pytest.mark.parametrize("name", AT_60_DEGREES)
def test_the_pair_averages_by_hand(name, numbers):
    found = ACTIVATIONS[name].pair(*numbers), *ACTIVATIONS[name].slopes(*numbers)
    assert found == pytest.approx(AT_60_DEGREES[name], abs=1e-15)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activations_formulas_match_quadrature(name):
    activation, (g, slope) = ACTIVATIONS[name], plain_sgd.ACTIVATIONS[name]
    for x in (-1.3, 0.0, 0.4, 30.0):
        assert FORMULAS[name][0](0.0, x, 0.0) == pytest.approx(
            np.array([g(x), slope(x)]), abs=1e-14
        )

    # In polar coordinates, with a break at each angle where a field is zero.
    lengths, angle = np.array([0.8, 1.3]), 2.0
    radii, weights = special.roots_legendre(80)
    radii, weights = 5 * (radii + 1), 5 * weights

    def around(phi):
        x1, x2 = np.outer(lengths * np.cos([phi, phi - angle]), radii)
        products = [g(x1) * g(x2), slope(x1) * slope(x2), slope(x1) * x1 * g(x2)]
        return products @ (weights * radii * np.exp(-(radii**2) / 2)) / (2 * np.pi)

    kinks = np.add.outer([0, angle], [np.pi / 2, 3 * np.pi / 2]).ravel() % (2 * np.pi)
    pair, both, I3 = integrate.quad_vec(around, 0, 2 * np.pi, points=sorted(kinks))[0]
    C11, C22, C12 = *lengths**2, lengths.prod() * np.cos(angle)
    assert activation.pair(C11, C22, C12) == pytest.approx(pair, abs=1e-9)
    curvature = (I3 - C12 * both) / C11  # Stein's lemma
    assert activation.slopes(C11, C22, C12) == pytest.approx((both, curvature), abs=1e-9)


def test_the_elementary_functions_and_the_rbfs_constants():
    for x in (-0.9, -0.1, 0, 0.3, 1):
        assert functions.exp(20 * x) == pytest.approx(math.exp(20 * x), rel=1e-15)
        assert functions.arcsin(x) == pytest.approx(math.asin(x), rel=1e-15)
    assert bump(1 / 2, 0.0, 3.0)[0] == pytest.approx(math.exp(-0.75), rel=1e-15)

    C, paper = np.array([[1.0, 0.3], [0.3, 0.5]]), RadialBasis([], [], 8, 2.5, 0.7)
    two, I2 = rbf.product_of(2, rbf.Constants(8, 2.5, 0.7, 0)), np.empty((2, 2))
    rbf.pair_factors(C, 2, two, two.peak, np.zeros(4), I2)
    np.testing.assert_allclose(I2, paper.I2(C, *np.indices((2, 2))), rtol=1e-14)


@pytest.mark.parametrize("kind", KINDS)
def test_the_formulas_of_the_first_order_add_up_to_the_compiled_update(kind):
    task = random_task(3, 2, 8)
    model = model_named(kind, task.teacher, 8, **EVERY_OPTION)
    eq = ol.equations(model, 3, first_order=True, weight_fluctuations=False)
    work = Dynamics(model, 3, first_order=True).workspace()
    x, made = eq.pack(task.student), np.empty(15)
    read_state(x, work.step, None)
    if kind == "rbf":
        rbf.mean_steps.py_func(0.7, work)
    else:
        exact.find_averages.py_func(ACTIVATIONS[kind], work)
        scm.mean_steps(0.7, work)
        assert exact.error(ACTIVATIONS[kind], work) == pytest.approx(eq.error(x), rel=1e-12)
    write_change(work.step, None, made)
    np.testing.assert_allclose(made, eq.rhs(x, 0.7), atol=1e-14)


def sum_of_fours(C, a, K):
    D = np.zeros((K, K))
    for i, k in itertools.combinations_with_replacement(range(K), 2):
        D[i, k] = sum(a[p] * a[q] * erf.four(C, i, k, p, q) for p, q in np.ndindex(C.shape))
    return D


def gram_and_weights(task):
    V = np.vstack([task.J, task.B])
    return V @ V.T, np.append(-task.student.w, task.teacher.w)


def test_the_plain_four_is_the_papers():
    C, _ = gram_and_weights(random_task(2, 2, 8))
    for at in np.ndindex(4, 4, 4, 4):
        assert erf.four(C, *at) == pytest.approx(Committee.I4(C, *at), abs=1e-15)


# The lengths reach each of the arcsine's three series.
@given(st.integers(1, 4), st.integers(1, 3), st.integers(1, 12), st.sampled_from([0.1, 1, 4]))
def test_the_vectorised_term_is_the_sum_of_the_plain_four(K, M, N, length):
    task = random_task(K, M, N, length=length)
    model, (C, a) = ol.SCM(task.teacher), gram_and_weights(task)
    full, first = (ol.equations(model, K, first_order=only) for only in (False, True))
    x = full.pack(task.student)
    D = full.unpack(full.rhs(x, 1.0) - first.rhs(x, 1.0)).Q.values / np.outer(a[:K], a[:K])
    np.testing.assert_allclose(np.triu(D), sum_of_fours(C, a, K), rtol=1e-9, atol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("K", [2, 5])  # one batch of pairs, and two; an odd ring, and an even one
def test_the_vectorised_term_can_be_called_from_python(K):
    C, a = gram_and_weights(random_task(K, 1, 20))
    D, scratch = np.zeros((K, K)), np.zeros(erf.scratch_shape(K, K + 1))
    for share in range(2):
        erf.squared_errors(C, a, D, scratch, share, 2, np.zeros(1))
    np.testing.assert_allclose(D, sum_of_fours(C, a, K), atol=1e-12)


def a_little_of_everything():
    task, found = random_task(2, 1, 6), {}
    for kind in KINDS:
        run = model_named(kind, task.teacher, 6, **EVERY_OPTION), task.student, 0.3
        found[kind] = ol.solve(*run, times=[0, 3 if kind == "rbf" else 0.01], variance=True)
        found[kind, "overlaps"] = ol.simulate(*run, times=[1, 3], method="overlaps")
        found[kind, "vectors"] = ol.simulate(*run, times=[1, 3], method="vectors", test_size=3)
    for pair in (("relu", "hermite2"), ("linear", "abs")):
        model = ol.SCM(
            task.teacher, activation=pair[0], teacher_activation=pair[1], N=6, batch_size=3
        )
        found[pair] = ol.solve(model, task.student, 0.1, times=[0, 0.5])
    found["steps"] = ol.solve(ol.SCM(task.teacher), task.student, 0.3, times=[1, 5])
    found["analysis"] = ol.convergence(ol.SCM(ol.Teacher.isotropic(1)), eta=1)
    return found


WITHOUT_COMPILING = """
import pickle, sys
from onlinelearn._model.closed_forms.committee import erf
from tests.model.test_plain_python import a_little_of_everything
assert not hasattr(erf.squared_errors, "py_func")
sys.stdout.buffer.write(pickle.dumps(a_little_of_everything()))
"""


@pytest.mark.slow
def test_with_compiling_switched_off_the_numbers_are_the_same():
    printed = subprocess.check_output(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", WITHOUT_COMPILING],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=Path(__file__).parents[2],
    )
    plain = pickle.loads(printed)
    for case, ds in a_little_of_everything().items():
        for name, values in ds.data_vars.items():
            assert np.isfinite(values).all(), (case, name)
            np.testing.assert_allclose(
                plain[case][name], values, rtol=1e-8, atol=1e-12, err_msg=f"{case} {name}"
            )
