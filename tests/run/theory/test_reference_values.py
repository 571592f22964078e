"""Whole trajectories, with default settings, against numbers from other programs."""

import numpy as np
import pytest

import onlinelearn as ol
from tests.plain_sgd import random_task
from tests.scenarios import (
    ASYMMETRY,
    EVERY_OPTION,
    GRADED,
    PEER_CASES,
    RBF_START,
    peer_case,
)
from tests.transcription import Committee, RadialBasis


@pytest.mark.parametrize("name", PEER_CASES)
def test_the_peers_trajectories(name):
    case = PEER_CASES[name]
    times, first_order = [point["time"] for point in case["points"]], case.get("first_order", False)
    ds = ol.solve(*peer_case(name), case["eta"], times=times, first_order=first_order)
    for quantity in ("eps_g", "Q", "R", "w"):
        expected = [point[quantity] for point in case["points"]]
        np.testing.assert_allclose(ds[quantity][0], expected, rtol=0, atol=1e-6)


def test_the_rbf_in_its_three_regimes():
    model, times = ol.RBF(GRADED, N=8), [0, 1000, 5000, 20000]
    ds = ol.solve(model, RBF_START, [0.9, 7.2, 80], times=times, weight_fluctuations=False)
    expected = [
        [2.97540962e-2, 1.30366368e-3, 4.20577472e-4, 4.15799695e-4],
        [2.97540962e-2, 4.58355290e-4, 3.42973770e-4, 3.50592844e-6],
        [2.97540962e-2, 2.82911171e-2, 2.83373650e-2, 2.83373650e-2],
    ]
    np.testing.assert_allclose(ds.eps_g, expected, rtol=5e-9)
    assert not ds.status.any()  # failing to learn is no error


@pytest.mark.parametrize(
    ("size", "expected", "within"),
    [(1e-3, 1808.5, 0.1), (1e-6, 3391.4, 0.1), (1e-9, 4944.1, 0.1), (1e-12, 6484, 0.003 * 6484)],
)
def test_the_time_of_escape_from_the_plateau(size, expected, within):
    student = ol.Student(np.diag([0.1, 0.25, 0.4]), size * ASYMMETRY)
    ds = ol.solve(ol.SCM(ol.Teacher.isotropic(3)), student, 0.1, times=np.arange(1000, 7000))
    crossing = ol.time_to(ds, 0.01).item()
    assert crossing == pytest.approx(expected, abs=within)


def test_the_integrator_matches_scipys_and_tightens_with_rtol():
    task, times = random_task(3, 2, 8), np.linspace(0, 60, 37)
    model, student = ol.SCM(task.teacher, **EVERY_OPTION), task.student
    paper = Committee(task.teacher.T, task.teacher.w, **EVERY_OPTION)
    expected = paper.solve(student.Q, student.R, student.w, 0.8, times, rtol=1e-13)
    for rtol in (1e-4, 1e-8, 1e-12):
        found = ol.solve(model, student, 0.8, times=times, rtol=rtol).eps_g[0]
        np.testing.assert_allclose(found, expected, rtol=0, atol=rtol)


def test_the_rbf_is_iterated_exactly():
    paper = RadialBasis(GRADED.T, GRADED.w, 8)
    expected = paper.iterate(RBF_START.Q, RBF_START.R, RBF_START.w, [7.2] * 300)
    ds = ol.solve(ol.RBF(GRADED, N=8), RBF_START, 7.2, times=[300], weight_fluctuations=False)
    for name, values in zip("QRw", expected, strict=True):
        np.testing.assert_allclose(ds[name][0, 0], values, rtol=1e-11)


def test_the_error_falls_far_below_the_tolerance():
    # A ringing mode is noticed, and damped, once it stands 1e-13 above round-off.
    ds = ol.solve(*peer_case("erf_K3_M3_eta0.1"), 1.0, times=np.arange(1500, 3000))
    assert ds.eps_g.max() < 1e-11
