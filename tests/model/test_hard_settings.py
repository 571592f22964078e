"""Any setting ends in a finite result, a flagged run or a clear error."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onlinelearn as ol
from tests.scenarios import KINDS


def among(*values):
    return st.sampled_from(values)


@st.composite
def vectors(draw, most):
    """Up to ``most`` vectors that are often zero, equal, opposite or huge."""
    pool = np.array([[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0.6, 0.8, 0], [0.3, -0.2, 0.5]])
    rows = draw(st.lists(st.integers(0, 5), min_size=1, max_size=most))
    return pool[rows] * draw(among(1e-9, 1, 1, 1, 30, 1e6))


@st.composite
def hard_cases(draw):
    B, J, kind = draw(vectors(3)), draw(vectors(3)), draw(st.sampled_from(KINDS))
    teacher = ol.Teacher.from_vectors(B, [draw(among(1, -1, 0)) for _ in B])
    student = ol.Student.from_vectors(J, teacher, [draw(among(1, -1, 0, 100)) for _ in J])
    options = {
        "N": draw(among(1, 3, 8, 3000)),
        "noise_variance": draw(among(0, 0, 1e4)),
        "weight_decay": draw(among(0, 0, 0.1, 50)),
        "eta_w_ratio": draw(among(0, 1)),
    }
    if kind == "rbf":
        options["basis_variance"] = draw(among(1e-300, 1e-8, 1, 1e3, 1e300))
        options["input_variance"] = draw(among(1e-8, 1, 1e8))
    else:
        options["activation"] = kind
    return teacher, student, options, draw(among(0, 0.5, 50, 1e12, 1e300))


def reason_to_refuse(teacher, student, options, how):
    """Words of the only refusal that this case may get, if any."""
    if how == "variance" and options.get("activation") == "relu":
        products = np.outer(student.Q.diagonal(), student.Q.diagonal())
        parallel = np.isclose(student.Q**2, products, rtol=1e-9, atol=0)
        return "Jacobian" if parallel.sum() > student.K or not products.all() else None
    C = np.block([[student.Q, student.R], [student.R.T, teacher.T]])
    if how in ("vectors", "overlaps") and np.linalg.matrix_rank(C) > options["N"]:
        return "dimensions"
    return None


@pytest.mark.slow
@settings(max_examples=80)
@given(hard_cases(), among("theory", "first order", "variance", "vectors", "overlaps"))
def test_hard_settings(case, how):
    teacher, student, options, eta = case
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ol.RunWarning)
        model = (ol.SCM if "activation" in options else ol.RBF)(teacher, **options)
        try:
            if how in ("vectors", "overlaps"):
                ds = ol.simulate(model, student, eta, times=[0, 1, 3], method=how)
            else:
                switches = {"first_order": how == "first order", "variance": how == "variance"}
                ds = ol.solve(model, student, eta, times=[0, 1, 3], **switches)
        except ol.InputError as refusal:
            reason = reason_to_refuse(teacher, student, options, how)
            assert reason and reason in str(refusal)
            return
    finite = all(np.isfinite(ds[name]).all() for name in ("eps_g", "Q", "R", "w"))
    assert finite == (ds.status.item() == 0)
    assert finite or eta > 0 or options["weight_decay"] > 0
    if not all(np.isfinite(values).all() for values in ds.data_vars.values()):
        assert any("NaN" in str(warning.message) for warning in caught)
