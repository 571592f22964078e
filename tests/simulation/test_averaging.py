import numpy as np
import pytest
import xarray as xr

import onlinelearn as ol
from tests.scenarios import GRADED, RBF_START


def trained(K, M, trials=8):
    model = ol.SCM(ol.Teacher.graded(np.arange(1, M + 1)), N=30)
    student = ol.Student(0.1 * np.eye(K), np.zeros((K, M)))
    return ol.simulate(model, student, 0.8, times=[0, 5, 600], trials=trials)


def test_aligned_runs_average_to_the_teacher_where_raw_ones_do_not():
    runs = trained(3, 3)
    mean = ol.average(runs)
    np.testing.assert_allclose(mean.R[0, -1], runs["T"], atol=1e-3)
    assert abs(runs.R.mean("trial")[0, -1] - runs["T"]).max() > 0.3
    np.testing.assert_allclose(mean.eps_g_std, runs.eps_g.std("trial", ddof=1), atol=1e-15)
    assert (mean.runs.item(), mean.runs_diverged.item()) == (8, 0)
    assert mean.R_std.dims == ("eta", "time", "student", "teacher")
    assert ol.model_of(mean) == ol.model_of(runs)


@pytest.mark.parametrize(("K", "M"), [(3, 3), (3, 2), (2, 3)])
def test_alignment_only_relabels_and_does_not_hang_on_the_old_labels(K, M):
    runs = trained(K, M)
    aligned = ol.align_units(runs)
    for trial in range(8):
        order = aligned.original_student[0, trial].values
        expected = runs.isel(trial=trial, student=order, student_2=order)
        for name in ("Q", "R", "w", "eps_g"):
            np.testing.assert_array_equal(aligned[name].isel(trial=trial), expected[name])
    backwards = runs.isel(student=slice(None, None, -1), student_2=slice(None, None, -1))
    np.testing.assert_array_equal(ol.align_units(backwards).R, aligned.R)
    xr.testing.assert_identical(ol.align_units(aligned), aligned)


def test_a_spare_unit_comes_last():
    end = ol.align_units(trained(3, 2)).isel(eta=0, time=-1)
    assert (end.Q[:, 2, 2] < 0.1).all()
    assert (end.R[:, 0, 0] > 0.9).all()


def test_theory_is_aligned_with_its_deviations():
    model = ol.RBF(GRADED, N=8)
    ds = ol.solve(model, RBF_START, 20, until=20_000, variance=True)
    aligned = ol.align_units(ds)
    np.testing.assert_allclose(aligned.R[0, -1], GRADED.T, atol=0.01)
    order = aligned.original_student[0].values
    np.testing.assert_array_equal(aligned.R_std, ds.R_std.isel(student=order))


def test_diverged_runs_are_counted_and_announced():
    runs = trained(3, 3, trials=4)
    runs["status"][0, 1] = 1
    for name in ("eps_g", "Q", "R", "w"):
        runs[name][0, 1, 1:] = np.nan
    with pytest.warns(ol.RunWarning, match="1 of 4 runs"):
        mean = ol.average(runs)
    assert (mean.runs.item(), mean.runs_diverged.item()) == (3, 1)
    np.testing.assert_allclose(mean.R, ol.average(runs.sel(trial=[0, 2, 3])).R)
    with pytest.warns(ol.RunWarning):
        none = ol.average(runs.sel(trial=[1]))
    assert none.status.item() == 1
    assert none.eps_g.isnull().all()


def test_averaging_theory_over_trials_is_refused():
    with pytest.raises(ol.InputError, match="dim = 'trial'"):
        ol.average(ol.solve(ol.SCM(GRADED), RBF_START, 1, until=1))


def test_trials_that_only_pad_a_sweep_do_not_count_as_diverged(monkeypatch):
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")
    mean = ol.average(ol.sweep(lambda count: trained(2, 2, count), {"count": [2, 3]}))
    assert mean.runs.values.ravel().tolist() == [2, 3]
    assert not mean.runs_diverged.any()
