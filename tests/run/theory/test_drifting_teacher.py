"""The term that chapter 10 adds to the equations, against SGD on a teacher that drifts."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import erf

import onlinelearn as ol
from tests import plain_sgd
from tests.plain_sgd import assert_mean_is, random_task


@pytest.mark.slow
def test_drift_at_fixed_T_takes_kappa_R_from_the_slope_of_R():
    inputs, runs, kappa, alphas = 400, 24, 0.1, [4, 8, 12]
    task, rng = random_task(2, 2, inputs), np.random.default_rng(0)
    model, T = ol.SCM(task.teacher), task.teacher.T
    B, J = np.tile(task.B, (runs, 1, 1)), np.tile(task.J, (runs, 1, 1))
    w, keep, seen = np.tile(task.student.w, (runs, 1)), 1 - kappa / inputs, []
    mixing = np.linalg.cholesky(T) * np.sqrt(2 * kappa) / inputs
    for example in range(1, alphas[-1] * inputs + 1):
        J, w = plain_sgd.step(model, B, J, w, 1.0, rng)
        B = keep * B + mixing @ rng.standard_normal(B.shape)
        if example / inputs in alphas:
            xi = rng.standard_normal((inputs, 2000)) / np.sqrt(2)
            delta = task.teacher.w @ erf(B @ xi) - task.student.w @ erf(J @ xi)
            seen.append((J @ J.mT, J @ B.mT, B @ B.mT, (delta**2).mean(axis=1) / 2))
    Q, R, teacher_overlaps, error = (np.stack(one, axis=1) for one in zip(*seen, strict=True))

    eq = ol.equations(model, 2)
    start = eq.pack(task.student)
    ones = eq.unpack(np.ones_like(start))
    in_R = eq.pack(ones.assign(Q=0 * ones.Q, w=0 * ones.w))

    def theory(rate):
        def slope(alpha, x):
            return eq.rhs(x, 1.0) - rate * in_R * x

        return solve_ivp(slope, (0, alphas[-1]), start, t_eval=alphas, rtol=1e-8).y.T

    path = theory(kappa)
    assert_mean_is(teacher_overlaps, T)
    assert_mean_is(Q, eq.unpack(path).Q.values)
    assert_mean_is(R, eq.unpack(path).R.values)
    assert_mean_is(error, eq.error(path))
    for wrong in (kappa / 2, 2 * kappa):
        with pytest.raises(AssertionError):
            assert_mean_is(R, eq.unpack(theory(wrong)).R.values)
