"""Starts and models that several tests and the benchmark use."""

import json
from pathlib import Path

import numpy as np

import onlinelearn as ol

ASYMMETRY = np.array([[0.9, 0.2, 0.4], [0.1, 0.7, 0.3], [0.5, 0.1, 0.8]])
GRADED = ol.Teacher.graded([0.5, 1.0, 1.5])
RBF_START = ol.Student(np.diag([0.02, 0.05, 0.08]), 1e-6 * ASYMMETRY, [0.06, 0.01, 0.04])

_PEER_FILE = Path(__file__).parents[1] / "data" / "peer-values.json"
PEER_CASES, PEER_RULES = map(json.loads(_PEER_FILE.read_text("utf-8")).get, ["cases", "rules"])

EVERY_OPTION = {"noise_variance": 0.05, "weight_decay": 0.03, "eta_w_ratio": 0.4}
KINDS = ["erf", "relu", "linear", "rbf"]


def peer_case(name, **options):
    """The model and student of one of the peers' trajectories."""
    case = PEER_CASES[name]
    keys = ("activation", "noise_variance", "weight_decay", "eta_w_ratio")
    teacher = ol.Teacher(case["T"], case["w_teacher"])
    model = ol.SCM(teacher, **{key: case[key] for key in keys}, **options)
    return model, ol.Student(case["Q"], case["R"], case["w"])


def model_named(kind, teacher, N, **options):
    """A committee with this activation, or an RBF whose widths are not the defaults."""
    if kind == "rbf":
        return ol.RBF(teacher, N=N, basis_variance=2.5, input_variance=0.7, **options)
    return ol.SCM(teacher, N=N, activation=kind, **options)


def among_spectrum(eigenvalues, M, seed=0, **options):
    """A committee with a random teacher, among these variances scaled to a mean of 1."""
    N, inputs = len(eigenvalues), ol.Inputs.from_spectrum(eigenvalues / np.mean(eigenvalues))
    return ol.SCM(ol.Teacher.random(M, N, std=N**-0.5, seed=seed), inputs=inputs, **options)
