"""Files of the second format, which every later version must open. They are never made again."""

from pathlib import Path

import numpy as np
import pytest

import onlinelearn as ol
from onlinelearn._cli.summary import summary
from onlinelearn._experiments.toml import Experiment

HERE = Path(__file__).parents[1] / "files"


def test_the_theory_among_bands_has_its_model_and_is_what_its_experiment_gives():
    ds, again = ol.load(HERE / "format_2.nc"), Experiment.read(HERE / "format_2.toml").run()
    assert ol.model_of(ds) == ol.SCM(
        ol.Teacher.from_vectors([[0.5, 0, 0, 0, 0.5] + [0] * 7]),
        activation="tanh",
        teacher_activation=ol.Activation.polynomial([0, 1, 0.25]),
        spherical=True,
        batch_size=2,
        inputs=ol.Inputs.from_spectrum([2] * 4 + [0.5] * 8),
    )
    assert ds.Q_band[0, 0].values.ravel().tolist() == [0.25, 0.3125]
    for name, values in ds.items():
        np.testing.assert_allclose(again[name], values, atol=1e-6)


def test_the_simulation_holds_its_data_and_names_the_users_function():
    ds = ol.load(HERE / "format_2_data.nc")
    run = ds.isel(eta=0, trial=0, time=-1)
    y, x = (ds.input_data.values @ vectors.values.T for vectors in (run.B, run.J))
    delta = (y + y**2 / 4).sum(axis=1) - np.sin(x).sum(axis=1)
    assert run.eps_data.item() == pytest.approx((delta**2).mean() / 2)
    assert ds.activation == "sine" and ds.teacher_activation_coefficients.size == 3
    assert ol.unit_roles(ds).role.size == 2 and "sine" in summary(ds)


@pytest.mark.parametrize(("name", "time"), [("format_2.nc", 5), ("format_2_rbf.nc", 50)])
def test_a_result_can_be_continued(name, time):
    ds = ol.load(HERE / name).isel(eta=0)
    student, options = ol.Student.from_result(ds.sel(time=time)), {"start": time, "until": 2 * time}
    rest = ol.solve(
        ol.model_of(ds), student, ds.eta.item(), weight_fluctuations="w_cov" in ds, **options
    )
    assert rest.eps_g[0, -1].item() == pytest.approx(ds.eps_g[-1].item(), rel=1e-6)
