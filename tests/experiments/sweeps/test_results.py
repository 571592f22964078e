"""A point of a padded sweep is as good as the result that it came from."""

import numpy as np
import pytest
import xarray as xr

import onlinelearn as ol

GRID = {"model": ["scm", "rbf"], "M": [1, 2], "K": [1, 3]}
POINTS = [{"model": "scm", "M": 1, "K": 3}, {"model": "rbf", "M": 2, "K": 1}]


def curve(model, M, K):
    teacher = ol.Teacher.isotropic(M)
    model = ol.SCM(teacher) if model == "scm" else ol.RBF(teacher, N=8)
    start = model.random_student(K, seed=0, asymmetry=1e-3)
    return ol.solve(model, start, 1, times=range(0, 1000, 20), first_order=K == 1)


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")


@pytest.fixture
def swept(tmp_path):
    ol.save(ol.sweep(curve, GRID), tmp_path / "swept.nc")
    return ol.load(tmp_path / "swept.nc")


def assert_same_values(one, other):
    arrays = one.values() if isinstance(one, xr.Dataset) else [one]
    assert any(array.count() for array in arrays)  # Two results of NaN alone would be equal too.
    xr.testing.assert_equal(one.reset_coords(drop=True), other.reset_coords(drop=True))


@pytest.mark.slow
@pytest.mark.parametrize("point", POINTS)
def test_a_point_can_be_continued_and_analysed(swept, point):
    selected, direct = swept.sel(point), curve(**point)
    assert ol.model_of(selected) == ol.model_of(direct)
    assert ol.Student.from_result(selected) == ol.Student.from_result(direct)
    assert ol.prune(selected) == ol.prune(direct)
    for analyse in (ol.phases, ol.unit_roles, ol.align_units):
        assert_same_values(analyse(selected), analyse(direct))


@pytest.mark.slow
@pytest.mark.parametrize("point", POINTS)
@pytest.mark.parametrize("figure", ["error", "overlaps"])
def test_a_point_is_drawn_like_its_own_result(swept, point, figure):
    selected, direct = (
        getattr(ol.plot, figure)(ds).traverse(lambda line: line.dimension_values(1), ["Curve"])
        for ds in (swept.sel(point), curve(**point))
    )
    assert len(direct) > 0
    np.testing.assert_equal(selected, direct)


@pytest.mark.slow
def test_analysing_in_the_sweep_or_after_it_gives_the_same(swept):
    inside = ol.sweep(lambda **point: ol.unit_roles(curve(**point)), GRID)
    assert_same_values(inside.role, ol.unit_roles(swept).role)
    inside = ol.sweep(lambda **point: ol.phases(curve(**point)), GRID)
    assert_same_values(inside[["kind"]], ol.phases(swept)[["kind"]])


def test_a_sweep_of_convergence_pads_the_modes():
    def limits(K):
        return ol.convergence(ol.SCM(ol.Teacher.isotropic(K)), [0.5, 1])

    ds = ol.sweep(limits, {"K": [1, 2, 3]})
    np.testing.assert_allclose(ds.eta_max, [4.055779, 2.306828, 1.620675], atol=1e-6)
    assert_same_values(ds.eigenvalue.sel(K=2).dropna("mode"), limits(2).eigenvalue)


def test_a_failed_point_has_the_status_failed_and_is_counted_by_average():
    model = ol.SCM(ol.Teacher.isotropic(1))

    def run(seed):
        return ol.solve(model, model.random_student(1, seed=seed), 0.5, until=5)

    with pytest.warns(ol.RunWarning, match="seed=-1"):
        ds = ol.sweep(run, {"seed": [0, -1, 1]})
    assert ds.status.values.tolist() == [[0], [2], [0]]
    assert ds.status.dtype == np.int8
    with pytest.warns(ol.RunWarning, match="1 of 3 runs"):
        mean = ol.average(ds, "seed")
    np.testing.assert_allclose(mean.eps_g, (run(0).eps_g + run(1).eps_g) / 2)


@pytest.mark.parametrize(
    "grid", [{"N": [8, 12]}, {"noise_variance": [0.0, 0.01]}, {"basis_variance": [1.0, 2.0]}]
)
def test_a_sweep_over_one_of_the_models_numbers_is_analysed_point_by_point(grid):
    def run(**numbers):
        model = ol.RBF(ol.Teacher.isotropic(2), **({"N": 8} | numbers))
        return ol.solve(model, model.random_student(2, seed=0), 5, until=2000)

    swept = ol.sweep(run, grid)
    for analyse, name in ((ol.phases, "end"), (ol.unit_roles, "amplitude")):
        inside = ol.sweep(lambda analyse=analyse, **numbers: analyse(run(**numbers)), grid)
        assert_same_values(analyse(swept)[name], inside[name])


@pytest.mark.parametrize("key", ["start", "phase"])
def test_a_key_that_phases_needs_for_itself_must_be_renamed(key):
    swept = ol.sweep(lambda **point: curve("scm", 2, point[key]), {key: [2, 3]})
    with pytest.raises(ol.InputError, match=f"ds.rename\\({key}="):
        ol.phases(swept)
    assert ol.phases(swept.rename({key: "K"})).plateaus.dims == ("K", "eta")
