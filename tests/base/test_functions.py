"""The package's own exp, arcsin, arctan2 and erf against NumPy's and SciPy's."""

import numba
import numpy as np
import pytest
from scipy.special import erf

from onlinelearn._base.compiled import functions


def mapped(function, x):
    return np.array(numba.njit(lambda values: [function(value) for value in values])(x))


def test_exp_is_right_to_the_last_digits_over_its_whole_range():
    x = np.concatenate([np.linspace(-708, 709, 20001), np.linspace(-1, 1, 2001)])
    np.testing.assert_allclose(mapped(functions.exp, x), np.exp(x), rtol=7e-16)
    edges = mapped(functions.exp, np.array([-1e300, -np.inf, np.nan]))
    np.testing.assert_array_equal(edges, [0, 0, np.nan])


def test_arcsin_is_right_to_the_last_digits_and_forgives_round_off():
    x = np.concatenate([np.linspace(-1, 1, 20001), np.geomspace(1e-300, 1, 100)])
    np.testing.assert_allclose(mapped(functions.arcsin, x), np.arcsin(x), rtol=1e-15)
    edges = mapped(functions.arcsin, np.array([1 + 1e-15, np.nan]))
    assert edges == pytest.approx([np.pi / 2, np.nan], nan_ok=True)


def test_arctan2_is_right_to_the_last_digits_in_the_upper_half_plane():
    angles = np.concatenate([np.linspace(0, np.pi, 2001), np.geomspace(1e-300, 1, 100)])
    y, x = 3 * np.sin(angles), 3 * np.cos(angles)
    np.testing.assert_allclose(list(map(functions.arctan2, y, x)), np.arctan2(y, x), rtol=1e-15)


def test_erf_and_its_slope():
    x = np.concatenate([np.linspace(-12, 12, 50001), [1e300, -np.inf]])
    g, slope = mapped(functions.erf_and_slope, x).T
    np.testing.assert_allclose(g, erf(x / np.sqrt(2)), rtol=1e-14)
    expected = np.sqrt(2 / np.pi) * np.exp(-(x.clip(-30, 30) ** 2) / 2)
    np.testing.assert_allclose(slope, expected, rtol=0, atol=5e-15)
