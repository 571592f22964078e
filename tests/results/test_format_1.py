"""Files of the first format, which every later version must open. They are never made again."""

from pathlib import Path

import numpy as np
import pytest

import onlinelearn as ol
from onlinelearn._cli.summary import summary
from onlinelearn._experiments.toml import Experiment

RESULT, EXPERIMENT = (
    Path(__file__).parents[1] / "files" / f"format_1.{kind}" for kind in ("nc", "toml")
)
# Computed from Freeman and Saad's equations by an independent program.
ERRORS = [
    [2.97540962e-2, 1.30366368e-3, 4.20577472e-4, 4.15799695e-4],
    [2.97540962e-2, 4.58355290e-4, 3.42973770e-4, 3.50592844e-6],
]


def upgraded(experiment):
    """With the changelog's step to the paper's theory."""
    experiment.settings["solve"]["weight_fluctuations"] = False
    return experiment


@pytest.mark.parametrize(
    "read",
    [lambda: ol.load(RESULT), lambda: upgraded(Experiment.read(EXPERIMENT)).run()],
    ids=["result", "experiment"],
)
def test_the_file_gives_its_values(read):
    ds = read()
    assert ds.title == "Three RBF units, at two rates η"
    assert ds.R.dims == ("eta", "time", "student", "teacher")
    assert ds.eta.values.tolist() == [0.9, 7.2]
    assert ds.time.values.tolist() == [0, 1000, 5000, 20000]
    assert ds.status.values.tolist() == [0, 0]
    assert ds.R_start.sel(student=1, teacher=2) == 3e-7
    assert ds.w_start.values.tolist() == [0.06, 0.01, 0.04]
    np.testing.assert_allclose(ds.eps_g, ERRORS, rtol=1e-6)
    assert ol.model_of(ds) == ol.RBF(ol.Teacher.graded([0.5, 1, 1.5]), N=8)


def test_the_result_can_be_continued_analysed_and_shown():
    ds = ol.load(RESULT)
    student = ol.Student.from_result(ds.sel(eta=7.2, time=5000))
    theory = {"weight_fluctuations": ds.weight_fluctuations}
    rest = ol.solve(ol.model_of(ds), student, 7.2, start=5000, times=[20000], **theory)
    np.testing.assert_allclose(rest.eps_g.item(), ERRORS[1][-1], rtol=1e-6)
    assert sorted(ol.unit_roles(ds).serves.sel(eta=7.2).values) == [0, 1, 2]
    assert "3.51e-06 at P = 20000" in summary(ds)


def test_the_experiment_in_the_result_gives_it_again(tmp_path):
    (tmp_path / "again.toml").write_text(ol.load(RESULT).experiment, encoding="utf-8")
    np.testing.assert_allclose(Experiment.read(tmp_path / "again.toml").run().eps_g, ERRORS, 1e-6)
