"""Hard settings end in a finite result or a clear error, and long work can be stopped."""

import _thread
import re
import threading
import warnings

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import onlinelearn as ol
from onlinelearn._model.dynamics import Dynamics


@st.composite
def hard_models(draw, noisy):
    M, rank = draw(st.integers(1, 3)), draw(st.integers(1, 4))
    B = np.random.default_rng(draw(st.integers(0, 9))).standard_normal((M, rank))
    B = draw(st.sampled_from([np.eye(M), B, B * np.arange(M)[:, None], B[[0] * M]]))
    T = draw(st.sampled_from([1, 1, 1e-8, 30, 1e8])) * B @ B.T
    w = draw(st.sampled_from([1, 1, -1e-6, 1e6])) * draw(st.sampled_from([1, np.arange(M) - 1.0]))
    teacher = ol.Teacher(T, w * np.ones(M))
    settings = {"eta_w_ratio": draw(st.sampled_from([0, 0, 1e-9, 1, 1e6]))}
    if noisy:
        settings["noise_variance"] = draw(st.sampled_from([0, 0, 0.1, 1e6]))
        settings["weight_decay"] = draw(st.sampled_from([0, 0, 1e-3, 1e3]))
    activation = draw(st.sampled_from([None, None, "erf", "relu", "linear"]))
    if activation:
        return ol.SCM(teacher, activation=activation, **settings)
    width = draw(st.sampled_from([1, 1e-6, 0.05, 1e4]))
    with warnings.catch_warnings(action="ignore", category=ol.RunWarning):  # no input comes near
        N = draw(st.sampled_from([4, 8, 300, 5000]))
        return ol.RBF(teacher, N=N, basis_variance=width, **settings)


def is_finite(ds):
    return all(np.isfinite(variable).all() for variable in ds.values())


@pytest.mark.slow
def test_convergence_in_hard_settings():
    answered = []

    @given(hard_models(noisy=False))
    def check(model):
        try:
            ds = ol.convergence(model, [0, 1e-9, 1, 1e9])
        except ol.InputError as refusal:
            assert re.search("round-off|kink|all zeros", str(refusal))
        else:
            assert is_finite(ds)
            assert 0 < ds.eta_opt <= ds.eta_max
            assert ol.convergence(model, ds.eta_opt).eigenvalue.max() <= 0
            answered.append(model)

    check()
    assert len(answered) >= 10  # to refuse everything is no answer


@pytest.mark.slow
def test_symmetric_point_in_hard_settings():
    answered = []

    @given(
        hard_models(noisy=True),
        st.sampled_from([0.1, 1, 1e-12, 1e4, 1e200]),
        st.sampled_from(["generic", "identical"]),
        st.booleans(),
    )
    @example(ol.SCM(ol.Teacher.graded([30, 30])), 1e-3, "generic", False)
    @example(ol.RBF(ol.Teacher.isotropic(2), N=300, basis_variance=1e4), 1, "identical", True)
    def check(model, eta, branch, first_order):
        try:
            ds = ol.symmetric_point(model, eta, branch=branch, first_order=first_order)
        except ol.InputError as refusal:
            assert re.search("no .*symmetric p|kink|all zeros", str(refusal))
        else:
            assert is_finite(ds)
            assert ol.Student.from_result(ds).K == model.teacher.M
            R = ds.R.values[0]
            assert np.ptp(R, axis=0).max() <= 1e-6 * np.abs(R).max()  # the units are alike
            answered.append(model)

    check()
    assert len(answered) >= 2  # to refuse everything is no answer


@pytest.mark.parametrize("analyse", [ol.convergence, ol.symmetric_point])
def test_ctrl_c_stops_the_work(analyse, monkeypatch):
    model, updates = ol.SCM(ol.Teacher.isotropic(12)), []
    mean_update, stopped = Dynamics.mean_update, threading.Event()

    def interrupted(dynamics, states, eta):
        if dynamics.K == 12 and threading.current_thread() is not threading.main_thread():
            updates.append(threading.current_thread())
            if len(updates) == 4:
                _thread.interrupt_main()
                stopped.wait(60)
        return mean_update(dynamics, states, eta)

    monkeypatch.setattr(Dynamics, "mean_update", interrupted)
    with pytest.raises(KeyboardInterrupt):
        analyse(model, 0.1)
    stopped.set()
    updates[-1].join()
    assert len(updates) == 4
