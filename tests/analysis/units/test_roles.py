import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import erf

import onlinelearn as ol
from onlinelearn._analysis.units.unit_functions import pair_averages

B = np.eye(2, 4)
OTHER = np.eye(4)[2]  # orthogonal to the teacher
TEACHER = ol.Teacher.from_vectors(B)
MODELS = {name: ol.SCM(TEACHER, activation=name) for name in ("erf", "relu", "linear")}
MODELS["rbf"] = ol.RBF(TEACHER, N=4)
RESPONSES = {
    "erf": lambda J, x: erf(x @ J.T / np.sqrt(2)),
    "relu": lambda J, x: np.maximum(x @ J.T, 0),
    "linear": lambda J, x: x @ J.T,
    "rbf": lambda J, x: np.exp(-((x[:, None] - J) ** 2).sum(-1) / 2),
}


def moment(name, J, w):
    student = ol.Student.from_vectors(np.array(J), TEACHER, w)
    return ol.solve(MODELS[name], student, 0.1, times=[0]).squeeze("eta")


def error(model, student):
    return ol.solve(model, student, 0.1, times=[0]).eps_g.item()


@pytest.mark.parametrize("name", MODELS)
def test_pair_averages_match_monte_carlo(name):
    rng = np.random.default_rng(0)
    J = 0.5 * rng.standard_normal((3, 4))
    g = RESPONSES[name](J, rng.standard_normal((200_000, 4)))
    products = g[:, :, None] * g[:, None]
    gap = pair_averages(MODELS[name], J @ J.T, len(J)) - products.mean(0)
    assert (abs(gap) < 4 * products.std(0) / np.sqrt(len(g))).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_every_role_in_every_model(name):
    J = [B[1], B[0], OTHER, B[0], -B[0] + OTHER, -B[0] + OTHER, B[0] + B[1]]
    ds = moment(name, J, [1, 0.7, 1e-4, 0.3, 0.5, -0.5, 0.2])
    roles = ol.unit_roles(ds)
    assert roles.role.values.tolist() == [
        *("specialised", "shared", "pruned by weight", "shared"),
        *("cancelling", "cancelling", "unspecialised"),
    ]
    assert roles.serves.values.tolist() == [1, 0, -1, 0, -1, -1, -1]
    assert roles.cancels.values.tolist() == [-1, -1, -1, -1, 5, 4, -1]
    kept = np.array([B[1], B[0], B[0] + B[1]])
    smaller = ol.prune(ds)
    np.testing.assert_allclose(smaller.Q, kept @ kept.T, atol=1e-12)
    np.testing.assert_allclose(smaller.R, kept @ B.T, atol=1e-12)
    np.testing.assert_allclose(smaller.w, [1, 1, 0.2])


@pytest.mark.parametrize(
    ("name", "J", "w", "role"),
    [
        ("erf", -B[1], -1, "specialised"),
        ("erf", -B[1], 1, "unspecialised"),
        ("erf", 1e-3 * OTHER, 1, "pruned by norm"),
        ("erf", 0 * OTHER, 1, "pruned by norm"),
        ("relu", -B[1], -1, "unspecialised"),
        ("relu", 1e-3 * B[1], 1e3, "specialised"),
        ("relu", 1e3 * B[1], 1e-3, "specialised"),
        ("rbf", 0 * OTHER, 1, "unspecialised"),
        ("rbf", 6 * OTHER, 1, "pruned by norm"),
        ("rbf", 1e3 * OTHER, 1, "pruned by norm"),
    ],
)
def test_a_role_follows_the_function_and_not_the_vector(name, J, w, role):
    assert ol.unit_roles(moment(name, [B[0], J], [1, w])).role[1] == role


@pytest.mark.parametrize(
    ("name", "J", "w"),
    [
        ("erf", [B[0], -B[0]], [0.4, -0.6]),
        ("erf", [B[0], B[0]], [2.5, -1.5]),
        ("relu", [0.25 * B[0], 0.75 * B[0]], [1, 1]),
        ("relu", [3 * B[0], B[0]], [1, -2]),
        ("linear", [2 * B[0], -B[0]], [1, 1]),
        ("rbf", [B[0] + 1e-4 * OTHER, B[0] - 3e-4 * OTHER], [0.75, 0.25]),
    ],
)
def test_merging_keeps_the_function(name, J, w):
    smaller = ol.prune(moment(name, [*J, B[1]], [*w, 1]))
    assert smaller.K == 2
    assert error(MODELS[name], smaller) < 1e-14


def test_many_small_shares_are_not_pruned():
    roles = ol.unit_roles(moment("rbf", [*20 * [B[0]], B[1]], [*20 * [0.05], 1]))
    assert (roles.role[:20] == "shared").all()


def test_a_teacher_unit_without_weight_is_not_served():
    model = ol.SCM(ol.Teacher.isotropic(2, w=[1, 0]))
    ds = ol.solve(model, ol.Student(np.eye(2), np.eye(2)), 0.1, times=[0])
    assert ol.unit_roles(ds).serves.values.tolist() == [[0, -1]]


@pytest.mark.parametrize(
    ("K", "spare"), [(3, ["pruned by norm"]), (4, ["cancelling", "cancelling"])]
)
def test_a_committee_sheds_its_spare_units(K, spare):
    model = ol.SCM(ol.Teacher.isotropic(2))
    ds = ol.solve(model, model.random_student(K, seed=0, asymmetry=1e-12), 0.5, until=5000)
    assert sorted(ol.unit_roles(ds).role.values[0]) == [*spare, "specialised", "specialised"]
    assert (ol.unit_roles(ds.sel(time=700)).role == "unspecialised").all()
    assert error(model, ol.prune(ds)) < 1e-8


def test_a_pruned_rbf_network_goes_on_to_the_solution():
    model = ol.RBF(ol.Teacher.graded([0.5, 1, 1.5], w=[1, -1, 1]), N=8)
    ds = ol.solve(model, model.random_student(5, seed=0), 7.2, until=50_000)
    smaller = ol.prune(ds)
    assert smaller.K == 3
    assert ol.solve(model, smaller, 7.2, until=50_000).eps_g[0, -1] < ds.eps_g[0, -1]


@given(st.sampled_from(list(MODELS)), st.permutations(range(4)), st.integers(0, 1000))
def test_relabelling_units_relabels_their_roles(name, order, seed):
    rng = np.random.default_rng(seed)
    J = B[rng.integers(2, size=4)] + rng.choice([0.01, 0.3]) * rng.standard_normal((4, 4))
    w = rng.choice([0, 0.5, 1, -0.5], 4)
    plain, permuted = (ol.unit_roles(moment(name, J[at], w[at])) for at in ([0, 1, 2, 3], order))
    for variable in ("role", "serves"):
        np.testing.assert_array_equal(permuted[variable], plain[variable][order])


def test_selected_units_keep_their_labels():
    ds = moment("erf", [B[0], B[1], OTHER, -OTHER], [1, 1, 1, 1])
    chosen = {"student": [1, 2, 3], "student_2": [1, 2, 3], "teacher": [1], "teacher_2": [1]}
    roles = ol.unit_roles(ds.sel(chosen))
    assert roles.student.values.tolist() == [1, 2, 3]
    assert roles.serves.values.tolist() == [1, -1, -1]
    assert roles.cancels.values.tolist() == [-1, 3, 2]


def test_each_simulated_run_serves_every_teacher_unit():
    model = ol.SCM(ol.Teacher.isotropic(3), N=50, noise_variance=0.05)
    runs = ol.simulate(model, model.sample_student(3, seed=0), 0.5, until=600, trials=8)
    np.testing.assert_array_equal(ol.unit_roles(runs).serves, runs.R[:, :, -1].argmax("teacher"))
    assert ol.unit_roles(ol.average(runs)).serves.values.tolist() == [[0, 1, 2]]


def test_a_diverged_run_has_no_roles():
    model = MODELS["linear"]
    with pytest.warns(ol.RunWarning, match="diverged"):
        ds = ol.solve(model, model.random_student(1, seed=0), [0.1, 5], until=500)
    assert ol.unit_roles(ds).role.values.tolist() == [["unspecialised"], [""]]
    with pytest.raises(ol.InputError, match="diverged"):
        ol.prune(ds.sel(eta=5))
    with pytest.raises(ol.InputError, match="Select one"):
        ol.prune(ds)


def test_a_sweep_leaves_its_padding_without_roles_and_saves(tmp_path, monkeypatch):
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")

    def run(name, K):
        return moment(name, [B[0], B[1], OTHER][:K], [1, 1, 0][:K])

    swept = ol.sweep(run, {"name": ["erf", "relu"], "K": [2, 3]})
    roles = ol.unit_roles(swept)
    assert roles.role.sel(student=2).values.tolist() == 2 * [["", "pruned by weight"]]
    assert ol.prune(swept.sel(name="relu", K=2)).K == 2
    ol.save(roles, tmp_path / "roles.nc")
    xr.testing.assert_identical(ol.load(tmp_path / "roles.nc"), roles)


def test_the_tolerance_decides_what_is_negligible():
    ds = moment("erf", [*B, OTHER], [1, 1, 0.03])
    assert (ol.prune(ds).K, ol.prune(ds, tolerance=0.01).K) == (2, 3)


def test_a_student_of_idle_units_cannot_be_pruned():
    with pytest.raises(ol.InputError, match="no student would be left"):
        ol.prune(moment("erf", B, [0, 0]))


@pytest.mark.parametrize("name", ["erf", "relu", "linear"])
def test_a_spare_unit_that_only_points_the_same_way_does_not_share(name):
    ds = moment(name, [0.95 * B[0], 0.4 * B[0], B[1]], [1, 1, 1])
    assert ol.unit_roles(ds).serves.values.tolist() == [0, -1, 1]
    assert ol.prune(ds).K == 3


@pytest.mark.parametrize("K", [3, 4, 5])
def test_a_committee_with_fixed_weights_does_not_share(K):
    """The settings of chapter 8's explorer."""
    model = ol.SCM(ol.Teacher.isotropic(2))
    for seed in range(21):
        student = model.random_student(K, seed=seed, asymmetry=1e-3)
        until = 10_000 if (K, seed) == (5, 15) else 1500  # this one shares for a while
        end = ol.solve(model, student, 0.5, times=[until]).squeeze()
        role = ol.unit_roles(end).role.values
        assert "shared" not in role, seed
        assert set(np.flatnonzero(role == "specialised")) == set(end.R.values.argmax(0)), seed


@pytest.mark.parametrize("activation", ["erf", "linear"])
def test_a_square_length_below_zero_by_round_off_is_a_pruned_unit(activation):
    model = ol.SCM(ol.Teacher.isotropic(1), activation=activation)
    ds = ol.solve(model, ol.Student([[1, 0], [0, 0]], [[1], [0]]), 0.1, times=[0])
    ds.Q[..., 1, 1] = -1e-17
    assert ol.unit_roles(ds).role.values.tolist() == [["specialised", "pruned by norm"]]
