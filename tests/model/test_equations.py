"""`ol.equations`: the papers' equations on plain arrays, as SciPy and its users call them."""

import _thread
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.optimize import root

import onlinelearn as ol
from onlinelearn._base import workers
from tests import plain_sgd
from tests.plain_sgd import assert_mean_is, random_task
from tests.scenarios import EVERY_OPTION, KINDS, model_named
from tests.transcription import Committee, RadialBasis

N, ETA = 8, 0.7
TASK = random_task(3, 2, N)
COMMITTEES = [kind for kind in KINDS if kind != "rbf"]


def setting(kind, task=TASK, **options):
    model = model_named(kind, task.teacher, N, **EVERY_OPTION)
    eq = ol.equations(model, task.student.K, **options)
    return model, eq, eq.pack(task.student)


def blocks(ds):
    return ds.Q.values, ds.R.values, ds.w.values


def transcribed(kind, task):
    """A model, and its transcription. That of the RBF has neither noise nor decay."""
    T, w0 = task.teacher.T, task.teacher.w
    if kind == "erf":
        return ol.SCM(task.teacher, **EVERY_OPTION), Committee(T, w0, **EVERY_OPTION)
    return model_named(kind, task.teacher, N, eta_w_ratio=0.4), RadialBasis(T, w0, N, 2.5, 0.7, 0.4)


@pytest.mark.parametrize("first_order", [False, True])
@pytest.mark.parametrize(("K", "M"), [(1, 1), (3, 2), (7, 4)])  # Small K takes a short cut.
@pytest.mark.parametrize("kind", ["erf", "rbf"])
def test_rhs_jacobian_and_error_are_the_papers(kind, K, M, first_order):
    task = random_task(K, M, N)
    model, paper = transcribed(kind, task)
    eq = ol.equations(model, K, first_order=first_order, weight_fluctuations=False)
    x = eq.pack(task.student)
    at = blocks(eq.unpack(x))
    assert eq.error(x) == pytest.approx(paper.error(*at), rel=1e-10)
    expected = paper.update(*at, ETA, first_order)
    for found, block in zip(blocks(eq.unpack(eq.rhs(x, ETA))), expected, strict=True):
        np.testing.assert_allclose(found, block, rtol=1e-9, atol=1e-12)

    # An imaginary nudge gives the transcription's derivative with no error of its own.
    direction = np.random.default_rng(0).standard_normal(len(x))
    nudged = [a + 1e-30j * b for a, b in zip(at, blocks(eq.unpack(direction)), strict=True)]
    expected = paper.update(*nudged, ETA, first_order)
    change = eq.unpack(eq.jacobian(x, ETA) @ direction)
    for found, block in zip(blocks(change), expected, strict=True):
        np.testing.assert_allclose(found, 1e30 * block.imag, atol=1e-7)


@pytest.mark.parametrize("kind", KINDS)
def test_rhs_and_error_are_the_means_of_plain_sgd(kind):
    model, eq, x = setting(kind, first_order=True)
    delta = plain_sgd.outputs(model, np.vstack([TASK.B, TASK.J]), 50_000)
    assert_mean_is((delta @ np.append(TASK.teacher.w, -TASK.student.w)) ** 2 / 2, eq.error(x))

    # At any N, one step's mean change of R and w has no second order.
    _, R, w = plain_sgd.train(model, TASK, ETA, examples=1, runs=50_000)
    change = eq.unpack(eq.rhs(x, ETA) / (1 if kind == "rbf" else N))
    assert_mean_is(R - TASK.student.R, change.R.values)
    assert_mean_is(w - TASK.student.w, change.w.values)


@pytest.mark.parametrize("kind", KINDS)
def test_the_jacobian_predicts_the_change_of_rhs(kind):
    _, eq, x = setting(kind)
    nudge = 1e-4 * np.random.default_rng(0).standard_normal(len(x))
    change = (eq.rhs(x + nudge, ETA) - eq.rhs(x - nudge, ETA)) / 2
    np.testing.assert_allclose(eq.jacobian(x, ETA) @ nudge, change, atol=1e-9)


@pytest.mark.parametrize("method", ["DOP853", "LSODA", "Radau"])
@pytest.mark.parametrize("kind", COMMITTEES)
def test_solve_ivp_follows_solve(kind, method):
    model, eq, x = setting(kind)
    times = [0, 1, 4]
    options = {"DOP853": {}, "LSODA": {"jac": lambda t, x: eq.jacobian(x, 0.3)}}.get(
        method, {"vectorized": True}
    )
    path = solve_ivp(
        lambda t, x: eq.rhs(x.T, 0.3).T, (0, 4), x, method, times, rtol=1e-9, atol=1e-11, **options
    )
    ds = ol.solve(model, TASK.student, 0.3, times=times, rtol=1e-10).isel(eta=0)
    np.testing.assert_allclose(path.y.T, eq.pack(ds), atol=1e-7)
    np.testing.assert_allclose(eq.error(path.y.T), ds.eps_g, rtol=1e-6)


def test_a_stiff_solver_reaches_the_noise_floor_with_the_jacobian():
    model = ol.SCM(ol.Teacher.isotropic(2), noise_variance=0.01)
    student, eq = model.random_student(2, seed=0, asymmetry=1e-3), ol.equations(model, 2)
    path = solve_ivp(
        lambda t, x: eq.rhs(x, 0.5),
        (0, 1e6),
        eq.pack(student),
        "BDF",
        jac=lambda t, x: eq.jacobian(x, 0.5),
        rtol=1e-8,
        atol=1e-10,
    )
    assert path.success and path.njev > 0
    floor = ol.solve(model, student, 0.5, times=[3000]).eps_g.item()
    assert eq.error(path.y[:, -1]) == pytest.approx(floor, rel=1e-5)


@pytest.mark.parametrize("first_order", [False, True])
def test_adding_the_rbfs_rhs_example_by_example_is_solve(first_order):
    model, eq, x = setting("rbf", first_order=first_order)
    for _ in range(50):
        x = x + eq.rhs(x, ETA)
    ds = ol.solve(model, TASK.student, ETA, times=[50], first_order=first_order).squeeze()
    np.testing.assert_allclose(x, eq.pack(ds), rtol=1e-12)
    assert eq.error(x) == pytest.approx(ds.eps_g.item(), rel=1e-10)


@pytest.mark.parametrize("method", ["hybr", "lm"])
def test_root_finds_saad_and_sollas_plateau_with_the_weights_held(method):
    eq = ol.equations(ol.SCM(ol.Teacher.isotropic(3)), 3, first_order=True)
    guess = eq.pack(ol.Student(np.full((3, 3), 0.22), np.full((3, 3), 0.25)))
    ones = eq.unpack(np.ones_like(guess))
    in_w = eq.pack(ones.assign(Q=0 * ones.Q, R=0 * ones.R))
    found = root(lambda x: eq.rhs(x, 1.0) + in_w * (x - guess), guess, method=method)
    point = eq.unpack(found.x)
    assert found.success
    np.testing.assert_allclose(point.Q, 1 / 5, atol=1e-7)
    np.testing.assert_allclose(point.R, 1 / np.sqrt(15), atol=1e-7)
    np.testing.assert_allclose(point.w, 1, atol=1e-7)


@pytest.mark.parametrize("jac", [False, True])
def test_root_as_it_is_finds_the_plateau_that_a_run_is_near(jac):
    model = ol.SCM(ol.Teacher.isotropic(3))
    eq, run = (
        ol.equations(model, 3),
        ol.solve(model, model.random_student(3, seed=0), 0.5, until=100),
    )
    guess = eq.pack(ol.Student.from_result(run))
    found = root(eq.rhs, guess, args=(0.5,), jac=eq.jacobian if jac else None)
    assert found.success
    np.testing.assert_allclose(found.x, eq.pack(ol.symmetric_point(model, 0.5))[0], atol=1e-7)


@pytest.mark.parametrize("kind", KINDS)
def test_root_finds_where_a_noisy_run_comes_to_rest(kind):
    model = model_named(kind, ol.Teacher.isotropic(1), N, **EVERY_OPTION)
    eq, student = ol.equations(model, 1), ol.Student([[1.1]], [[0.9]])
    rest = eq.pack(ol.solve(model, student, ETA, times=[50_000]).squeeze(["eta", "time"]))
    found = root(eq.rhs, 1.05 * rest, args=(ETA,), jac=eq.jacobian)
    assert found.success
    np.testing.assert_allclose(found.x, rest, atol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_stacked_states_give_what_each_gives_alone(kind):
    _, eq, x = setting(kind)
    stack = np.asfortranarray(x * np.linspace(0.8, 1, 6).reshape(2, 3, 1))
    for function in (eq.error, lambda x: eq.rhs(x, ETA), lambda x: eq.jacobian(x, ETA)):
        np.testing.assert_array_equal(function(stack), [list(map(function, row)) for row in stack])
        assert len(function(stack[:0])) == 0


def test_any_form_of_the_same_numbers_gives_the_same_and_is_left_alone():
    _, eq, _ = setting("erf")
    x = eq.pack(ol.Student(np.diag([1, 2, 3]), np.zeros((3, 2)), [1, -1, 2]))
    x.flags.writeable = False
    expected = eq.rhs(x, 1.0)
    assert np.isfinite(expected).all()
    for state in (x.tolist(), x.astype(int), x.astype("f4"), np.c_[x, x][:, 0], xr.DataArray(x)):
        for eta in (1, np.float32(1), xr.DataArray(1.0)):
            np.testing.assert_array_equal(eq.rhs(state, eta), expected)
    assert not np.shares_memory(eq.rhs(x, 1.0), eq.rhs(x, 1.0))
    assert isinstance(eq.error(x), float)


@given(st.integers(1, 5), st.integers(1, 5), st.lists(st.integers(1, 3), max_size=2), st.randoms())
def test_pack_and_unpack_undo_each_other(K, M, leading, random):
    task = random_task(K, M, N, seed=random.randrange(1000))
    eq, student = ol.equations(ol.SCM(task.teacher), K), task.student
    x = eq.pack(student)
    assert x.shape == (K * M + K * (K + 1) // 2 + K,)
    for found, given_ in zip(blocks(eq.unpack(x)), (student.Q, student.R, student.w), strict=True):
        np.testing.assert_array_equal(found, given_)

    states = np.random.default_rng(random.randrange(1000)).standard_normal((*leading, len(x)))
    ds = eq.unpack(states)
    np.testing.assert_array_equal(eq.pack(ds), states)
    np.testing.assert_array_equal(eq.pack(ds.transpose("teacher", "student_2", ...)), states)


@pytest.mark.parametrize("kind", KINDS)
def test_an_unpacked_state_is_saved_and_continued_like_a_result(kind, tmp_path):
    _, eq, x = setting(kind)
    ol.save(eq.unpack(x), tmp_path / "state.nc")
    ds = ol.load(tmp_path / "state.nc")
    again = ol.equations(ol.model_of(ds), 3)
    change = again.rhs(again.pack(ol.Student.from_result(ds)), ETA)
    np.testing.assert_array_equal(change, eq.rhs(x, ETA))


@pytest.mark.parametrize("first_order", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_equations_that_have_been_used_can_be_pickled(kind, first_order):
    _, eq, x = setting(kind, first_order=first_order)
    expected = eq.rhs(x, ETA)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(eq.rhs))(x, ETA), expected)


@pytest.mark.parametrize(("kind", "K"), [*((kind, 2) for kind in KINDS), ("erf", 7), ("rbf", 7)])
def test_threads_may_share_one_set_of_equations(kind, K):
    _, eq, x = setting(kind, random_task(K, 2, N))

    def work(scale):
        stack = x * np.linspace(0.5, scale, 20)[:, None]
        return np.hstack([eq.rhs(stack, ETA).ravel(), eq.rhs(stack[-1], ETA), eq.error(stack)])

    scales = np.linspace(0.6, 1, 40)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(work, scales)), list(map(work, scales)))


WILD = st.one_of(st.floats(-3, 3), st.sampled_from([0, -1, 1e-320, 1e300, np.inf, -np.inf, np.nan]))


@pytest.mark.parametrize("kind", KINDS)
@given(st.lists(WILD, min_size=21, max_size=21))
def test_any_state_gets_an_answer_and_leaves_no_trace(kind, numbers):
    _, eq, x = setting(kind)
    before, numbers = (eq.rhs(x, ETA), eq.error(x)), numbers[: len(x)]
    assert eq.rhs(numbers, ETA).shape == x.shape
    assert eq.jacobian(numbers, ETA).shape == (len(x), len(x))
    eq.error(numbers)
    np.testing.assert_array_equal(eq.pack(eq.unpack(numbers)), numbers)
    np.testing.assert_equal((eq.rhs(x, ETA), eq.error(x)), before)


@pytest.mark.parametrize("kind", KINDS)
def test_a_nan_in_any_one_entry_shows_in_the_error_and_in_the_update(kind):
    _, eq, x = setting(kind)
    spoilt = np.where(np.eye(len(x), dtype=bool), np.nan, x)
    assert np.isnan(eq.error(spoilt)).all()
    assert np.isnan(eq.rhs(spoilt, ETA).diagonal()).all()


@pytest.mark.parametrize("kind", ["erf", "rbf"])
def test_the_formulas_go_on_just_beyond_what_vectors_allow(kind):
    task = random_task(1, 1, N)
    model, paper = transcribed(kind, task)
    eq, T = ol.equations(model, 1), task.teacher.T
    student = ol.Student(T, 1.05 * T)
    change = eq.unpack(eq.rhs(eq.pack(student), ETA))
    expected = paper.update(student.Q, student.R, student.w, ETA)
    for found, block in zip(blocks(change), expected, strict=True):
        np.testing.assert_allclose(found, block, rtol=1e-9)


STRANGER = ol.SCM(ol.Teacher.isotropic(2)).random_student(3, seed=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda eq, x: ol.equations(TASK.teacher, 3), "is not a Model"),
        (lambda eq, x: ol.equations(ol.SCM(TASK.teacher), 0), "K = 0"),
        (lambda eq, x: ol.equations(ol.SCM(TASK.teacher), 2.5), "K = 2.5"),
        (lambda eq, x: ol.equations(ol.SCM(TASK.teacher), 10**6), "K"),
        (lambda eq, x: ol.equations(ol.SCM(TASK.teacher), 3, first_order="no"), "True or False"),
        (lambda eq, x: eq.rhs(x[1:], 1.0), "has 15 entries"),
        (lambda eq, x: eq.rhs(0.0, x), "has 15 entries"),  # SciPy's order: time, then state
        (lambda eq, x: eq.error(np.c_[x, x]), r"into rows with \.T"),
        (lambda eq, x: eq.unpack(x[1:]), "has 15 entries"),
        (lambda eq, x: eq.rhs(TASK.student, 1.0), r"pack\(student\)"),
        (lambda eq, x: eq.rhs(x + 1j, 1.0), "is not a state"),
        (lambda eq, x: eq.jacobian(["1"] * 15, 1.0), "is not a state"),
        (lambda eq, x: eq.rhs(x, [0.1, 0.2]), "one real number"),
        (lambda eq, x: eq.rhs(x, float("nan")), "not finite"),
        (lambda eq, x: eq.rhs(x, float("inf")), "not finite"),
        (lambda eq, x: eq.jacobian(x, None), "not a number"),
        (lambda eq, x: eq.pack(x), "is not a Student"),
        (lambda eq, x: eq.pack(random_task(2, 2, N).student), r"\(K, M\) = \(2, 2\)"),
        (lambda eq, x: eq.pack(STRANGER), "made for a teacher with T"),
        (lambda eq, x: eq.pack(eq.unpack(x).drop_vars("w")), "has no w"),
        (lambda eq, x: eq.pack(eq.unpack(x).isel(teacher=0)), "lost its dimension teacher"),
        (lambda eq, x: eq.pack(eq.unpack(x).assign(Q=lambda ds: ds.Q * ds.w)), "not symmetric"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ol.InputError, match=message):
        call(*setting("erf")[1:])


@pytest.mark.parametrize("name", ["rhs", "jacobian"])
def test_a_long_call_reports_its_progress_and_stops_on_ctrl_c(name, monkeypatch):
    model = ol.SCM(ol.Teacher.isotropic(20))
    eq, reports, checkpoint = ol.equations(model, 20), [], workers.checkpoint
    x, stopped = eq.pack(model.random_student(20, seed=0)), threading.Event()

    def interrupted(fraction=None):
        if fraction is not None:
            reports.append((fraction, threading.current_thread()))
            if len(reports) == 2:
                _thread.interrupt_main()
                stopped.wait(60)
        checkpoint(fraction)

    monkeypatch.setattr(workers, "checkpoint", interrupted)
    with pytest.raises(KeyboardInterrupt):
        getattr(eq, name)(np.tile(x, (1000, 1)) if name == "rhs" else x, ETA)
    stopped.set()
    reports[-1][1].join()
    (first, _), (second, _) = reports
    assert 0 < first < second < 0.5


def test_a_long_call_gives_the_numbers_of_short_ones():
    _, eq, x = setting("erf")
    states = x * np.linspace(0.5, 1, 20_000)[:, None]
    for function in (eq.error, lambda x: eq.rhs(x, ETA)):
        np.testing.assert_array_equal(function(states)[::999], function(states[::999]))
