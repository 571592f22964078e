"""`eta_opt_error` against the decay of the error in whole runs."""

import numpy as np
import pytest

import onlinelearn as ol

isotropic = ol.Teacher.isotropic


@pytest.mark.parametrize(("K", "expected"), [(1, 2.70385), (2, 1.88080), (3, 1.28038)])
def test_it_reproduces_an_independent_programs_values(K, expected):
    assert ol.convergence(ol.SCM(isotropic(K))).eta_opt_error == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("model", "until", "options"),
    [
        (ol.SCM(isotropic(1)), 60, {}),
        (ol.SCM(isotropic(3)), 400, {}),
        (ol.SCM(isotropic(2), activation="relu"), 200, {}),
        (ol.RBF(isotropic(2), N=6, eta_w_ratio=0), 8000, {}),
        (ol.RBF(isotropic(2, w=[1, -1]), N=6), 30_000, {}),
        (ol.RBF(isotropic(2, w=[1, -1]), N=6), 60_000, {"weight_fluctuations": True}),
    ],
)
def test_the_error_falls_fastest_there(model, until, options):
    rate = ol.convergence(model, **options).eta_opt_error.item()
    M = model.teacher.M
    offsets = 0.02 * np.random.default_rng(0).standard_normal((M, M + 1))
    near = ol.Student.from_vectors(np.eye(M, M + 1) + offsets, model.teacher, model.teacher.w)
    rates = rate * np.array([0.9, 1, 1.1])
    ds = ol.solve(model, near, rates, until=until, rtol=1e-13, **options)
    # Fitted over the last decades before round-off, where the slowest mode is all that is left.
    # Later values scatter about zero by a few times rtol, so the first one that low ends the fit.
    decays = []
    for errors in ds.eps_g.values:
        late = (np.minimum.accumulate(errors) > 1e-12) & (errors < 1e-10)
        decays.append(-np.polyfit(ds.time[late], np.log(errors[late]), 1)[0] if late.any() else 0)
    assert np.argmax(decays) == 1
