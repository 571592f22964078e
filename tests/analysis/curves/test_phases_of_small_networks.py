"""A run in a few dimensions is noisy, and has the phases of the theory's curve all the same."""

import numpy as np
import pytest

import onlinelearn as ol
from onlinelearn._cli.outcomes import outcomes

PAIR, TRIPLE = ol.Teacher.isotropic(2), ol.Teacher.isotropic(3)
TRIALS = 10


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "eta", "horizons"),
    [
        (ol.SCM(TRIPLE, N=13), 0.5, [1, 10, 100, 600]),
        (ol.SCM(TRIPLE, N=8), 1.0, [3, 300]),
        (ol.SCM(PAIR, N=13), 0.2, [15, 800]),
        (ol.SCM(PAIR, N=30), 1.0, [5, 200]),
        (ol.RBF(PAIR, N=5), 2.0, [30, 200, 10_000]),
        (ol.RBF(PAIR, N=13), 10.0, [100, 2000, 50_000]),
    ],
)
def test_runs_have_the_plateaus_of_the_theory_and_do_not_fail(model, eta, horizons):
    student = model.sample_student(model.teacher.M, seed=7)
    expected = ol.phases(ol.solve(model, student, eta, until=horizons[-1])).plateaus.item()
    for until in horizons:
        runs = ol.simulate(model, student, eta, until=until, trials=TRIALS, seed=7)
        found = ol.phases(runs)
        assert "failure" not in found.kind.values
        assert (found.plateaus > expected).sum() <= 1
        examples = (found.end - found.start) * runs.examples.values[-1] / until
        assert (examples.values[found.kind.values == "symmetric"] > 100).all()
    assert (found.plateaus == expected).sum() >= 0.8 * TRIALS


def test_saved_times_that_fall_on_one_example_are_one_point():
    model = ol.SCM(PAIR, N=13)
    student = model.sample_student(2, seed=0)
    once, often = (
        ol.simulate(model, student, 1, times=np.arange(0, 150 * rate + 1) / rate, trials=3)
        for rate in (13, 65)
    )
    np.testing.assert_allclose(ol.time_to(often, [0.1, 0.01]), ol.time_to(once, [0.1, 0.01]))
    np.testing.assert_allclose(ol.phases(often).end, ol.phases(once).end)


def test_runs_on_data_are_read_by_their_error_on_the_data():
    rows = np.random.default_rng(0).standard_t(3, (60, 13))
    teacher = ol.Teacher.random(2, 13, std=13**-0.5, seed=0)
    model = ol.SCM(teacher, inputs=ol.Inputs.from_data(rows))
    runs = ol.simulate(model, model.sample_student(2, seed=0), 0.5, until=400, trials=2)
    without_stand_in = runs.assign(eps_g=1 + 0 * runs.eps_g)
    time = ol.time_to(runs, 2e-3)
    np.testing.assert_allclose(np.exp(np.log(runs.eps_data).interp(time=time)), 2e-3, rtol=0.05)
    assert ol.time_to(without_stand_in, 2e-3).identical(time)
    assert ol.phases(without_stand_in).identical(ol.phases(runs))
    first = runs.eps_data.values.flat[0]
    assert f"The error on the data is {first:.3g} at" in "\n".join(outcomes(runs))
