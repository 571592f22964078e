"""With no option given, the theory from a random start is what networks do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onlinelearn as ol


@given(K=st.integers(1, 6), M=st.integers(1, 3), N=st.integers(3, 2000), seed=st.integers(0, 99))
def test_the_start_is_that_of_vectors_in_the_models_dimensions(K, M, N, seed):
    teacher = ol.Teacher.isotropic(M)
    for model in (ol.SCM(teacher, N=N), ol.RBF(teacher, N=N, basis_variance=N)):
        student = model.random_student(K, seed=seed)
        assert student == model.sample_student(K, seed=seed)
        C = np.block([[student.Q, student.R], [student.R.T, teacher.T]])
        assert np.linalg.matrix_rank(C) == min(N, K + M)
    without, thousand = (
        ol.SCM(teacher, N=one).random_student(K, seed=seed) for one in (None, 1000)
    )
    assert without == thousand


def test_the_papers_asymmetry_gives_the_papers_start():
    teacher = ol.Teacher.isotropic(2)
    committee = ol.SCM(teacher).random_student(2, seed=0, asymmetry=1e-12)
    assert committee.Q[0].tolist() == [0.36847538017030235, 8.201944879944252e-13]
    assert committee.R[1].tolist() == [3.955532419481399e-13, 6.663782523112009e-13]
    rbf = ol.RBF(teacher, N=8).random_student(2, seed=0, asymmetry=1e-6)
    assert rbf.Q[0].tolist() == [0.07369507603406047, 1.264591492791981e-07]
    assert rbf.w.tolist() == [0.0531304124406642, 0.08201944879944253]


@pytest.mark.slow
@pytest.mark.parametrize(("K", "rates"), [(2, [0.5, 1.5]), (3, [0.5, 1.28]), (5, [0.25, 0.5])])
def test_it_predicts_the_median_time_to_an_error_and_ranks_the_rates(K, rates):
    model = ol.SCM(ol.Teacher.isotropic(K), N=200)
    arguments = model, model.random_student(K, seed=0), rates
    theory = ol.time_to(ol.solve(*arguments, until=2000), 1e-4)
    runs = ol.simulate(*arguments, until=1.2 * theory.max(), trials=9)
    median = ol.time_to(runs, 1e-4).fillna(np.inf).median("trial")
    assert (np.abs(np.log(theory / median)) < np.log(1.5)).all()
    assert theory.argmin("eta") == median.argmin("eta")
