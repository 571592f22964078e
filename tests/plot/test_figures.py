"""Each figure holds the numbers of the result that it was given."""

import holoviews as hv
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import onlinelearn as ol


def layers(figure, kind=hv.Curve, label=None):
    return [one for one in figure.traverse(specs=[kind]) if label in (None, one.label)]


def ys(layer):
    values = layer.dimension_values(1)
    return values[np.isfinite(values)]


def style(layer):
    return hv.Store.lookup_options("bokeh", layer, "style").kwargs


def test_error_has_a_curve_for_each_rate(theory):
    figure = ol.plot.error(theory)
    assert [curve.label for curve in layers(figure)] == ["η = 0.5", "η = 1"]
    assert_array_equal(ys(layers(figure)[1]), theory.eps_g.sel(eta=1.0))
    drawn = hv.render(figure)
    assert "α" in drawn.xaxis.axis_label
    assert drawn.legend[0] in drawn.below


def test_error_draws_every_trial_and_an_average_as_a_band(runs):
    one = runs.sel(eta=0.5)
    assert_array_equal(ys(layers(ol.plot.error(one))[0]), one.eps_g.values.ravel())
    mean = ol.average(one)
    (band,) = layers(ol.plot.error(mean), hv.Area)
    assert_allclose(band.dimension_values(2), (mean.eps_g + mean.eps_g_std).values.ravel())


def test_shaded_phases_are_those_that_the_analysis_finds():
    model = ol.SCM(ol.Teacher.isotropic(2))
    run = ol.solve(model, model.random_student(2, seed=0), 0.5, until=1500).sel(eta=0.5)
    found = ol.phases(run)
    shades = layers(ol.plot.error(run, phases=True), hv.Area)
    assert "symmetric" in found.kind
    assert [shade.label for shade in shades] == list(found.kind.values)
    assert_allclose([shade.range(0) for shade in shades], np.c_[found.start, found.end])


def test_a_unit_has_one_colour_in_every_figure(theory):
    run = theory.sel(eta=1.0)
    figure = ol.plot.overlaps(run, "R", "Q", "w") + ol.plot.centres(run)
    sliced = ol.plot.overlaps(run.sel(student=2))
    colours = {style(c)["color"] for f in (figure, sliced) for c in layers(f, label="unit 2")}
    assert colours == {ol.plot.unit_color(2)} != {ol.plot.unit_color(1)}


def test_overlaps_draw_each_entry_once(theory):
    run = theory.sel(eta=1.0)
    R, Q = ol.plot.overlaps(run)  # w does not move, so it has no panel
    assert_array_equal([ys(c) for c in layers(R)], run.R.values.reshape(-1, 6).T)
    drawn = np.sort(np.concatenate([ys(c) for c in layers(Q)]))
    assert_array_equal(drawn, np.sort(run.Q.values[:, *np.triu_indices(3)].ravel()))


def test_what_is_not_drawn_becomes_a_slider(runs):
    frames = ol.plot.overlaps(runs, "R")
    assert [dim.name for dim in frames.kdims] == ["eta", "trial"]
    assert_array_equal(ys(layers(frames[1.0, 2])[0]), runs.R.sel(eta=1.0, trial=2)[:, 0, 0])


def test_many_rates_share_colours_and_are_drawn_on_demand(setting):
    ds = ol.solve(*setting, np.arange(1, 73) / 100, times=[0, 1])
    curves = layers(ol.plot.error(ds))
    assert (len(curves), curves[0].label) == (12, "η = 0.01 to 0.06")
    assert_array_equal(np.concatenate([ys(curve) for curve in curves]), ds.eps_g.values.ravel())
    frames = ol.plot.overlaps(ds, "R")
    assert isinstance(frames, hv.DynamicMap)
    assert_array_equal(ys(layers(frames[0.5])[0]), ds.R.sel(eta=0.5)[:, 0, 0])


def test_matrix_puts_each_overlap_in_its_cell(theory):
    (cells,) = layers(ol.plot.matrix(theory.sel(eta=1.0))[300], hv.HeatMap)
    R = theory.R.sel(eta=1.0, time=300).values
    assert len(cells) == R.size
    for teacher, student, value in zip(*cells.columns().values(), strict=True):
        assert value == R[int(student), int(teacher)]


def test_theory_brings_its_own_band_or_borrows_that_of_the_runs(setting, theory, runs):
    spread = ol.solve(*setting, 0.5, times=theory.time.values, variance=True)
    entry = {"student": 1, "teacher": 0}
    figure = ol.plot.theory_over_runs(spread, runs.sel(eta=0.5), "R", **entry)
    (band,) = layers(figure, hv.Area, "theory ± 1 s.d.")
    assert_allclose(band.dimension_values(2), (spread.R + spread.R_std).sel(entry)[0])

    figure = ol.plot.theory_over_runs(theory, runs)[1.0]
    errors = runs.eps_g.sel(eta=1.0)
    (band,) = layers(figure, hv.Area, "runs ± 1 s.d.")
    assert_allclose(band.dimension_values(2), errors.mean("trial") + errors.std("trial", ddof=1))
    assert_array_equal(ys(layers(figure, label="theory")[0]), theory.eps_g.sel(eta=1.0))


def test_portrait_pairs_the_two_entries(theory):
    (path,) = layers(ol.plot.portrait(theory, ("R", 0, 1), ("Q", 0, 2)), label="η = 1")
    run = theory.sel(eta=1.0)
    assert_array_equal(path.array()[:-1], np.c_[run.R[:, 0, 1], run.Q[:, 0, 2]])


def test_centres_from_overlaps_keep_the_true_distances():
    rng = np.random.default_rng(0)
    B = rng.normal(size=(3, 8))
    J = rng.dirichlet(np.ones(3), size=2) @ B  # in the plane through the teacher's centres
    teacher = ol.Teacher.from_vectors(B)
    ds = ol.solve(ol.RBF(teacher, N=8), ol.Student.from_vectors(J, teacher), 1.0, until=2)
    figure = ol.plot.centres(ds, time=0)
    crosses = layers(figure, hv.Points, "teacher")[0].array()
    dots = np.array([curve.array()[0] for curve in layers(figure)])
    distances = [np.linalg.norm(a[:, None] - b, axis=-1) for a, b in ((dots, crosses), (J, B))]
    assert_allclose(*distances)


def test_centres_in_two_dimensions_are_the_vectors_themselves():
    model = ol.RBF(ol.Teacher.from_vectors([[1.0, 0.0], [0.0, -1.0]]), N=2)
    ds = ol.simulate(model, model.sample_student(2, seed=0), 0.5, until=20, keep_vectors=True)
    (path,) = layers(ol.plot.centres(ds), label="unit 1")
    assert_array_equal(path.array()[:-1], ds.J[0, 0, :, 1])


def test_eigenvalues_mark_where_the_largest_crosses_zero():
    found = ol.convergence(ol.SCM(ol.Teacher.isotropic(2)), np.linspace(2.2, 2.4, 21))
    figure = ol.plot.eigenvalues(found)
    eta, largest = layers(figure, label="largest")[0].array().T
    mark = layers(figure, label="largest stable η")[0].range(0)[0]
    assert np.interp(mark, eta, largest) == pytest.approx(0, abs=1e-4)


def test_roles_are_spelt_out():
    model = ol.SCM(ol.Teacher.isotropic(1))
    student = ol.Student(np.diag([1.0, 0.0]), [[1.0], [0.0]])
    (words,) = layers(ol.plot.roles(ol.solve(model, student, 0.1, until=1)), hv.Labels)
    assert [text.strip() for text in words["text"]] == [
        "unit 0: specialised, teacher unit 0",
        "unit 1: pruned by norm",
    ]


def test_figures_compose_and_restyle(theory):
    drawn = hv.render((ol.plot.error(theory) * hv.HLine(0.01)).opts(title="Mine", ylim=(1e-3, 1)))
    assert (drawn.title.text, drawn.y_range.start) == ("Mine", 1e-3)
    assert (type(drawn.y_scale).__name__, drawn.sizing_mode) == ("LogScale", "stretch_width")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["error", "overlaps", "weights", "portrait", "centres", "roles"])
def test_a_loaded_and_transposed_result_draws_the_same(name, theory, tmp_path):
    ol.save(theory.sel(eta=[1.0]), tmp_path / "result.nc")
    loaded = ol.load(tmp_path / "result.nc")
    loaded = loaded.transpose(*reversed(list(loaded.dims)))
    figures = [getattr(ol.plot, name)(ds) for ds in (theory.sel(eta=1.0), loaded)]
    assert layers(figures[0], hv.Element)
    for fresh, again in zip(*(layers(figure, hv.Element) for figure in figures), strict=True):
        assert_array_equal(fresh.dimension_values(1), again.dimension_values(1))


def test_a_sweep_is_drawn_without_its_padding(setting, monkeypatch):
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")
    model = setting[0]

    def run(K):
        return ol.solve(model, model.random_student(K, seed=0), 1.0, times=[0, K, 10])

    swept = ol.sweep(run, {"K": [1, 2]}, join="outer")
    (curve,) = layers(ol.plot.error(swept), label="K = 2")
    assert_array_equal(curve.array(), np.c_[[0, 2, 10], run(2).eps_g[0]])
    for draw in (ol.plot.weights, ol.plot.centres):
        assert {curve.label for curve in layers(draw(swept)[1])} == {"unit 0"}
    assert len(layers(ol.plot.roles(swept)[1], hv.Labels)[0]) == 1


def test_a_diverged_run_leaves_the_axis_to_the_others():
    model = ol.SCM(ol.Teacher.isotropic(2), activation="linear")
    with pytest.warns(ol.RunWarning):
        ds = ol.solve(model, model.random_student(2, seed=0), [0.1, 50], until=20)
    assert hv.render(ol.plot.error(ds)).y_range.end < 1e5
    assert np.isfinite(hv.render(ol.plot.overlaps(ds.sel(eta=50), "Q")).y_range.end)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda ds: ol.plot.error(ds.eps_g), "whole xarray.Dataset"),
        (lambda ds: ol.plot.error(ds[["R"]]), "needs 'eps_g'"),
        (lambda ds: ol.plot.error(ds.isel(time=0)), "single time"),
        (lambda ds: ol.plot.error(ds.sel(time=slice(-2, -1))), "empty"),
        (lambda ds: ol.plot.overlaps(ds, "T"), "Choose from"),
        (lambda ds: ol.plot.overlaps(ds.mean("teacher")), "along 'teacher'"),
        (lambda ds: ol.plot.portrait(ds, ("R", 0)), "takes 2 units"),
        (lambda ds: ol.plot.portrait(ds, ("R", 7, 0)), "student is 7"),
        (lambda ds: ol.plot.theory_over_runs(ds, ds, "R"), "student=0, teacher=0"),
        (lambda ds: ol.plot.theory_over_runs(ds.sel(eta=[0.5]), ds), "no run at η = 1"),
        (lambda ds: ol.plot.theory_over_runs(ds.sel(eta=0.5), ds), "no run at η = 1"),
        (lambda ds: ol.plot.centres(ds.sel(teacher=[0])), "centres needs"),
        (lambda ds: ol.plot.centres(ds, time="end"), "time = 'end' is not a number"),
        (lambda ds: ol.plot.portrait(ds, y=0), "y is 0. Name a variable"),
        (lambda ds: ol.plot.overlaps(None), "whole xarray.Dataset"),
        (lambda ds: ol.plot.overlaps(ds[["eps_g"]]), "needs 'R'"),
        (lambda ds: ol.plot.error(ds, logy="no"), "logy = 'no' is not a switch"),
        (lambda ds: ol.plot.weights(ds, logx="no"), "logx = 'no' is not a switch"),
        (lambda ds: ol.plot.eigenvalues(ds), "needs 'eigenvalue'"),
    ],
)
def test_what_cannot_be_drawn_is_explained(draw, message, theory):
    with pytest.raises(ol.InputError, match=message):
        draw(theory)


@pytest.mark.slow
@pytest.mark.parametrize("key", ["spread", "x"])
@pytest.mark.parametrize("name", ["error", "overlaps", "portrait"])
def test_the_name_of_a_sweeps_key_does_not_change_a_figure(key, name, theory):
    def drawn(key):
        figure = getattr(ol.plot, name)(theory.isel(eta=0).expand_dims({key: [0.1, 0.2]}))
        return [ys(layer) for layer in layers(figure, hv.Element)]

    assert drawn(key)
    np.testing.assert_equal(drawn(key), drawn("seed"))
