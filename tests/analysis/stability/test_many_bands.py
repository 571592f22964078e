"""Fixed points among groups of bands, against the same among the bands themselves."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import onlinelearn as ol
from onlinelearn._analysis.stability import groups
from onlinelearn._base import limits
from tests.scenarios import among_spectrum

SPECTRA = {"power": 1 / np.arange(1, 41), "even": np.linspace(0, 2, 40)}


@pytest.fixture
def both_ways(monkeypatch):
    def results(function, *arguments):
        exact = function(*arguments)
        monkeypatch.setattr(groups, "limits", SimpleNamespace(MODES=200, memory=limits.memory))
        grouped = function(*arguments)
        assert grouped.sizes["mode"] < exact.sizes["mode"]
        return grouped, exact

    return results


@pytest.mark.parametrize("spectrum", SPECTRA)
@pytest.mark.parametrize(
    "options", [{}, {"eta_w_ratio": 1}, {"spherical": True}, {"batch_size": 4}]
)
def test_groups_have_the_rates_of_their_bands(spectrum, options, both_ways):
    grouped, exact = both_ways(
        ol.convergence, among_spectrum(SPECTRA[spectrum], 2, **options), [0.3]
    )
    assert_allclose(grouped.eta_max, exact.eta_max, rtol=1e-3 if "batch_size" in options else 1e-10)
    for name in ("eta_opt", "eta_opt_error"):
        assert_allclose(grouped[name], exact[name], rtol=5e-3)
    slowest = [ds.eigenvalue[0, int(ds.zero_modes)] for ds in (grouped, exact)]
    assert_allclose(*slowest, rtol=0.01)


@pytest.mark.parametrize("spectrum", SPECTRA)
@pytest.mark.parametrize(
    "options",
    [{}, {"weight_decay": 1e-3}, {"spherical": True}, {"batch_size": 4, "noise_variance": 0.01}],
)
@pytest.mark.parametrize("rows", [[0, 0], [0, 1]], ids=["plateau", "floor"])
def test_a_point_is_finished_on_the_bands(spectrum, options, rows, both_ways):
    model = among_spectrum(SPECTRA[spectrum], 2, **options)
    J = 0.12 * np.random.default_rng(0).standard_normal((2, 40))[rows]
    run = ol.solve(model, ol.Student.from_vectors(J, model.teacher), 0.3, times=[3000])
    grouped, exact = both_ways(ol.fixed_point, model, run, 0.3)
    for name in ("Q_band", "R_band", "eps_g"):
        assert_allclose(grouped[name], exact[name], atol=1e-8)
    assert_allclose(grouped.R_band_escape, exact.R_band_escape, atol=1e-4)
    # The rate of escape is finished too. Any other is the groups', whose sphere is a little off.
    rtol = 1e-5 if exact.R_band_escape.any() else 0.05 if "spherical" in options else 0.01
    assert_allclose(grouped.eigenvalue[0, 0], exact.eigenvalue[0, 0], rtol=rtol, atol=1e-9)


def test_a_linear_unit_is_stable_below_two_over_the_mean_variance():
    model = among_spectrum(np.arange(1, 10_001) ** -1.5, 1, activation="linear")
    assert ol.convergence(model).eta_max.item() == pytest.approx(2, rel=1e-9)
