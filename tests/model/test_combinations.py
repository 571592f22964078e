"""Inputs, activations, the sphere and batches, in any combination, against plain SGD."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onlinelearn as ol
from tests import plain_sgd
from tests.scenarios import EVERY_OPTION

pytestmark = pytest.mark.slow

SINE = ol.Activation("sine", np.sin, np.cos)
CUBIC = ol.Activation.polynomial([0.2, 0.8, -0.3, 0.1])
KINKED = ["relu", "abs", ol.Activation.leaky_relu(0.2)]
UNITS = st.sampled_from(["erf", "tanh", "softplus", "gelu", "hermite2", SINE, CUBIC, *KINKED])


@dataclass
class Case:
    model: ol.SCM
    task: plain_sgd.Task
    S: np.ndarray
    draw: object

    def after(self, rates, runs):
        """The fields' covariances and w of many plain runs, after a batch at each rate."""
        rng, task = np.random.default_rng(1), self.task
        J, w = np.tile(task.J, (runs, 1, 1)), np.tile(task.student.w, (runs, 1))
        for eta in rates:
            J, w = plain_sgd.step(self.model, task.B, J, w, eta, rng, self.draw)
        return {"Q": J @ self.S @ J.mT, "R": J @ self.S @ task.B.T, "w": w}


@st.composite
def cases(draw, N, batches, inputs=("none", "spectrum", "covariance")):
    seed, kind = draw(st.integers(0, 99)), draw(st.sampled_from(inputs))
    task = plain_sgd.random_task(draw(st.integers(1, 3)), draw(st.integers(1, 2)), N, seed, 0.7)
    rng = np.random.default_rng([seed, 1])
    variances = rng.permutation(np.resize([2.5, 0.0, 0.5, 1.0, 0.5], N))
    axes = np.linalg.qr(rng.standard_normal((N, N))).Q if kind == "covariance" else np.eye(N)
    root = np.eye(N) if kind == "none" else axes * np.sqrt(variances)
    S, sample = root @ root.T, lambda rng, runs: rng.standard_normal((runs, N)) @ root.T
    made = {
        "spectrum": ol.Inputs.from_spectrum(variances),
        "covariance": ol.Inputs.from_covariance(S),
    }
    if kind == "data":
        X = rng.integers(0, 4, (30, N)) ** 2
        rows = (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).mean())
        S, sample = rows.T @ rows / len(rows), lambda rng, runs: rng.choice(rows, runs)
        made[kind] = ol.Inputs.from_data(X)
    model = ol.SCM(
        task.teacher,
        N=N,
        activation=draw(UNITS),
        teacher_activation=draw(st.none() | UNITS),
        spherical=draw(st.booleans()),
        batch_size=draw(st.sampled_from(batches)),
        inputs=made.get(kind),
        **draw(st.sampled_from([{}, EVERY_OPTION])),
    )
    return Case(model, task, S, sample)


def falling(time):
    return 1 / (1 + time)


@given(cases(N=6, batches=[1, 3], inputs=("none", "spectrum", "covariance", "data")))
def test_the_simulator_is_plain_sgd_in_mean_and_spread(case):
    model, runs = case.model, 1500
    starts = np.arange(0, 12, model.batch_size) / 6
    eta = 0.01 if model.activation in ("hermite2", CUBIC) else 0.15  # or a few runs blow up
    plain = case.after(eta * falling(starts), runs)
    ours = ol.simulate(model, case.task.student, eta, times=[2], trials=runs, schedule=falling)
    for name, values in plain.items():
        plain_sgd.assert_same_mean_and_spread(values, ours[name].values[0, :, 0])


@settings(max_examples=15)
@given(cases(N=300, batches=[1, 2, 75]))
def test_the_theory_is_the_mean_of_plain_sgd(case):
    model, N = case.model, 300
    starts = np.arange(0, N, model.batch_size) / N
    plain = case.after(0.2 * falling(starts), runs=100)
    ours = ol.solve(model, case.task.student, 0.2, times=[0, 1], schedule=falling).isel(eta=0)
    for name, values in plain.items():
        change = np.abs(ours[name].diff("time")).max().item()
        plain_sgd.assert_mean_is(values, ours[name].values[1], atol=1e-12 + 3 * change / N)


@settings(max_examples=15)
@given(cases(N=200, batches=[100]))
def test_one_large_batch_is_one_step_of_the_map(case):
    """At this rate the terms in η² are most of the step of Q."""
    # At 0.6 a polynomial unit can triple its square length, by an amount that scatters widely.
    # Scaling back to the sphere then shifts the mean by tens of parts in N.
    eta = 0.2 if case.model.activation in ("hermite2", CUBIC) else 0.6
    plain = case.after([eta], runs=300)
    ours = ol.solve(case.model, case.task.student, eta, times=[0, 0.5]).isel(eta=0)
    for name, values in plain.items():
        change = np.abs(ours[name].diff("time")).max().item()
        plain_sgd.assert_mean_is(values, ours[name].values[1], atol=1e-12 + 6 * change / 200)


@given(cases(N=8, batches=[1]))
def test_the_error_is_half_the_mean_square_difference(case):
    model, task = case.model, case.task
    xi = case.draw(np.random.default_rng(2), 200_000)
    g, teacher = (
        plain_sgd.functions(one or model.activation)[0] for one in (None, model.teacher_activation)
    )
    delta = teacher(xi @ task.B.T) @ task.teacher.w - g(xi @ task.J.T) @ task.student.w
    plain_sgd.assert_mean_is(
        delta**2 / 2, ol.solve(model, task.student, 0.1, times=[0]).eps_g.item()
    )


@given(cases(N=20, batches=[1, 4]))
def test_a_saved_run_goes_on_as_if_it_had_not_stopped(tmp_path_factory, case):
    file, student = tmp_path_factory.mktemp("runs") / "half.nc", case.task.student
    whole = ol.solve(case.model, student, 0.1, times=[1.1, 2], schedule=falling)
    ol.save(half := ol.solve(case.model, student, 0.1, times=[1.1], schedule=falling), file)
    loaded = ol.load(file)
    assert loaded.identical(half)
    own = SINE in (case.model.activation, case.model.teacher_activation)
    model = case.model if own else ol.model_of(loaded)
    assert replace(model, teacher=case.model.teacher) == case.model
    rest = ol.solve(
        model, ol.Student.from_result(loaded), 0.1, start=1.1, times=[2], schedule=falling
    )
    for name in ("eps_g", "Q", "R", "w"):
        np.testing.assert_allclose(rest[name], whole[name].sel(time=[2]), atol=1e-7)


@given(cases(N=20, batches=[1, 4], inputs=("none", "spectrum", "data")))
def test_every_result_can_be_averaged_analysed_and_tabulated(case):
    runs = ol.simulate(case.model, case.task.student, 0.05, times=np.arange(20), trials=2)
    aligned = ol.align_units(runs)
    np.testing.assert_array_equal(aligned.eps_g, runs.eps_g)
    assert ol.unit_roles(runs).role.shape == (1, 2, case.task.student.K)
    assert ol.phases(runs).plateaus.shape == (1, 2)
    assert len(ol.table(runs)) == 40
    again = ol.simulate(
        case.model, ol.Student.from_result(runs.sel(trial=1)), 0.05, start=19, times=[19]
    )
    np.testing.assert_allclose(again.eps_g.item(), runs.eps_g[0, 1, -1], rtol=1e-7)
