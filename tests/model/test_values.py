"""Teachers, students and models: how they are made, and that they are values."""

import dataclasses
import pickle

import numpy as np
import pytest

import onlinelearn as ol
from tests.plain_sgd import assert_mean_is, assert_same_mean_and_spread
from tests.scenarios import GRADED, RBF_START


@pytest.mark.parametrize("value", [GRADED, RBF_START, ol.SCM(GRADED), ol.RBF(GRADED, N=8)])
def test_values_are_immutable_and_survive_pickling(value):
    copy = pickle.loads(pickle.dumps(value))
    assert copy == value and hash(copy) == hash(value)
    with pytest.raises(dataclasses.FrozenInstanceError):
        copy.w = 1
    with pytest.raises(ValueError, match="read-only"):
        getattr(copy, "teacher", copy).w[0] = 2


def test_a_value_keeps_its_own_copy():
    T = np.eye(2)
    teacher = ol.Teacher(T)
    T[0, 0] = 5
    assert teacher == ol.Teacher.isotropic(2) != ol.Teacher.isotropic(2, w=[1, -1])


def test_overlaps_from_vectors_use_the_teachers_own_frame():
    B, J = np.random.default_rng(0).standard_normal((2, 3, 5))
    for teacher in (B, ol.Teacher.from_vectors(B)):
        np.testing.assert_allclose(ol.Student.from_vectors(J, teacher).R, J @ B.T)
    np.testing.assert_allclose(ol.Student.from_vectors(J, GRADED).R, J[:, :3] @ GRADED.T**0.5)


@pytest.mark.parametrize(
    ("model", "norm", "asymmetry"), [(ol.SCM(GRADED), 0.5, 1e-12), (ol.RBF(GRADED, N=8), 0.1, 1e-6)]
)
def test_the_papers_random_starts(model, norm, asymmetry):
    students = [model.random_student(2, seed=seed, asymmetry=asymmetry) for seed in range(300)]
    Q, R = np.array([s.Q for s in students]), np.array([s.R for s in students])
    for fraction in (Q[:, 0, 0] / norm, Q[:, 0, 1] / asymmetry, R[:, 1, 2] / asymmetry):
        assert 0 <= fraction.min() <= fraction.max() <= 1
        assert_mean_is(fraction, 0.5)
    larger = model.random_student(2, seed=0, asymmetry=100 * asymmetry)
    np.testing.assert_allclose(larger.R, 100 * R[0])
    np.testing.assert_array_equal(larger.Q.diagonal(), Q[0].diagonal())


@pytest.mark.slow
@pytest.mark.parametrize("N", [2, 4, 9])
def test_sampled_overlaps_are_those_of_normal_vectors(N):
    rng = np.random.default_rng(0)
    B, J = rng.standard_normal((3, N)), 0.3 * rng.standard_normal((3000, 3, N))
    model = ol.RBF(ol.Teacher.from_vectors(B), N=N)
    students = [model.sample_student(3, seed=seed, std=0.3) for seed in range(500)]
    teachers = [ol.Teacher.random(3, N, std=0.3, seed=seed) for seed in range(500)]
    assert_same_mean_and_spread(np.array([s.Q for s in students]), J @ J.swapaxes(1, 2))
    assert_same_mean_and_spread(np.array([s.R for s in students]), J @ B.T)
    assert_same_mean_and_spread(np.array([t.T for t in teachers]), J @ J.swapaxes(1, 2))
    norms = [(s.Q[0, 0], t.T[0, 0]) for s, t in zip(students, teachers, strict=True)]
    assert abs(np.corrcoef(norms, rowvar=False)[0, 1]) < 0.15  # equal seeds do not correlate


def test_a_singular_teacher_gets_a_possible_random_student():
    model = ol.SCM(ol.Teacher(np.ones((2, 2))), N=10)
    student = model.random_student(2, seed=0, asymmetry=1e-2)
    np.testing.assert_allclose(student.R[:, 0], student.R[:, 1])
    assert not ol.simulate(model, student, 0.1, until=1).status.any()
