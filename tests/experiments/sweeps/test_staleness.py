"""A store gives the numbers of today's function, and is reused when nothing has changed."""

import functools
import math
import os
import subprocess
import sys
import types

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onlinelearn as ol
from onlinelearn._experiments.sweeps import store
from onlinelearn._experiments.sweeps.fingerprint import Fingerprint
from onlinelearn._experiments.sweeps.modules import _is_pythons_own, is_users_module, module_digest
from onlinelearn._experiments.toml import Experiment

IMPORTS = """
import abc, collections, contextlib, dataclasses, enum, functools, sys, threading, types, typing
import numba, numpy as np, pandas as pd, scipy.interpolate, scipy.sparse, scipy.stats, xarray as xr
import onlinelearn as ol
"""
USE = "\ndef f(x): return x * "
# In each, f(x) is x times the number that replaces "?".
FUNCTIONS = [
    "def f(x): return x * ?",
    "def f(x, a=?): return x * a",
    "def f(x, *, a=?): return x * a",
    f"a = ?{USE}a",
    f"a = [?]{USE}sum(a[i] for i in range(1))",
    f"a = {{'b', 'cd', 'e' * ? * 10}}{USE}max(map(len, a)) / 10 * ('p' in {{'p', 'q', 'r'}})",
    f"a = np.ones(2000); a[1000] = ?{USE}a[1000]",
    f"a = np.ma.array([1, 1, 1], mask=np.arange(3) >= ?){USE}a.sum()",
    f"a = xr.Dataset(dict(b=?)){USE}a.b.item()",
    f"a = xr.DataArray(0, attrs=dict(b=?)){USE}a.b",
    f"a = xr.Dataset(dict(b=((), 0, dict(c=?)))){USE}a.b.c",
    f"a = pd.DataFrame(dict(b=[?])){USE}a.b[0]",
    f"a = pd.Series([0], index=[?]){USE}a.index[0]",
    f"a = scipy.interpolate.CubicSpline([0, 1], [?, 0]){USE}float(a(0))",
    f"a = scipy.interpolate.make_interp_spline([0, 1], [?, 0], k=1){USE}float(a(0))",
    f"a = scipy.sparse.csr_array([[?]]){USE}a.sum()",
    f"a = np.polynomial.Polynomial([?]){USE}a(0)",
    f"a = np.vectorize(lambda y: ?, otypes=[float]){USE}float(a(0))",
    f"m = ol.SCM(ol.Teacher.isotropic(?)){USE}len(m.teacher.T)",
    f"s = ol.schedules.steps([1], [?]){USE}s(2)",
    f"def g(n): return g(n - 1) if n else ?{USE}g(2)",
    f"def g(): pass\ng.a = ?{USE}g.a",
    f"def g(): return ?{USE}numba.njit(g)()",
    "@contextlib.contextmanager\ndef g(): yield ?\ndef f(x):\n with g() as a: return x * a",
    "def make(a): return lambda x: x * a\nf = make(?)",
    "def make(a):\n def f(x):\n  nonlocal a; a = a + 0; return x * a\n return f\nf = make(?)",
    "f = functools.partial(lambda a, x: a * x, ?)",
    "class F:\n def __init__(s, a): s.a = a\n def __call__(s, x): return s.a * x\nf = F(?)",
    "class F:\n def m(s, x): return ? * x\nf = F().m",
    f"class A:\n def __init__(s): s.a = ?{USE}A().a",
    f"class A:\n def __getitem__(s, i): return ?\nclass B(A): pass{USE}B()[0]",
    f"class A:\n @functools.cached_property\n def a(s): return ?{USE}A().a",
    f"class A(abc.ABC):\n @staticmethod\n def a(): return ?{USE}A.a()",
    f"class A:\n __slots__ = ('b',)\na = A(); a.b = ?{USE}a.b",
    f"class A:\n def __getstate__(s): return {{}}\na = A(); a.b = ?{USE}a.b",
    f"class A(list): pass\na = A([?]){USE}a[0]",
    f"@dataclasses.dataclass\nclass A:\n a: int = ?{USE}A().a",
    f"A = dataclasses.make_dataclass('A', [('a', int, ?)], slots=True){USE}A().a",
    f"class A(typing.NamedTuple):\n b: int\na = A(?){USE}a.b",
    f"class A(enum.Enum):\n B = ?{USE}A.B.value",
    f"a = types.SimpleNamespace(b=?){USE}getattr(a, 'b')",
    f"a = np.random.default_rng(0); b = ?{USE}b * (a is not None)",
    f"class A(typing.Generic[typing.TypeVar('T')]):\n b = ?{USE}A.b",
    f"class A:\n @property\n def a(s): return s.me.b\na = A(); a.me, a.b = a, ?{USE}a.a",
    f"a = types.ModuleType('a'); a.b = ?{USE}getattr(a, 'b')",
    "a = [?]; b = a\ndef f(x):\n a.append(0)\n return x * b[0]",
    "def make(a): return lambda x: (lambda: x * a)()\nf = make(?)",
    f"class A:\n def m(s): return ?\nclass B(A):\n def m(s): return super().m(){USE}B().m()",
    "a = ?\ndef f(x):\n global a\n a += 0\n return x * a",
]


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setenv("ONLINELEARN_THREADS", "1")


cached_digest = functools.cache(module_digest)


@pytest.fixture
def fixed_libraries(monkeypatch):
    """Saves hashing the libraries for each sweep, in a test that edits no module."""
    monkeypatch.setattr(store, "installation", list)
    monkeypatch.setattr(store, "module_digest", cached_digest)


def defined(source):
    namespace = {"__name__": "__main__"}
    exec(IMPORTS + source, namespace)
    return namespace["f"]


def fingerprint(value):
    return Fingerprint(value).digest


def stored(function, folder):
    return ol.sweep(function, {"x": [5]}, store=folder / "store").value.item()


@pytest.mark.usefixtures("fixed_libraries")
@pytest.mark.parametrize("template", FUNCTIONS)
def test_a_changed_function_starts_afresh_and_an_unchanged_one_resumes(tmp_path, template):
    for factor in (2, 3, 2):
        assert stored(defined(template.replace("?", str(factor))), tmp_path) == 5 * factor
    assert len(list(tmp_path.glob("store/*/*.point"))) == 2


@pytest.mark.usefixtures("fixed_libraries")
@pytest.mark.parametrize(
    ("template", "reason"),
    [
        (f"a = ?{USE}eval('a')", "f uses eval"),
        (f"a = ?\ndef g(): return globals()['a']{USE}g()", "g uses globals"),
        (f"a = (? for _ in range(9)){USE}next(a)", "cannot pickle 'generator'"),
        (f"a = types.SimpleNamespace(b=?, lock=threading.Lock()){USE}a.b", "lock"),
        (f"a = scipy.stats.norm(?){USE}a.mean()", "global generator"),
        (f"@functools.cache\ndef g(): return ?{USE}g()", "g is pickled by its name"),
        (f"@functools.lru_cache(4)\ndef g(): return a\na = ?; g(); a = 0{USE}g()", "cached"),
        (f"@numba.njit\ndef g(): return a\na = ?{USE}g()", "compiled"),
        (f"@numba.vectorize\ndef g(y): return ? + y{USE}g(0)", "compiled"),
        (
            f"@numba.experimental.jitclass\nclass A:\n def __init__(s): pass\nA.b = ?{USE}A.b",
            "compiled",
        ),
        (f"a = np.frompyfunc(lambda y: ?, 1, 1){USE}a(0)", "pickle"),
        (f"class A:\n def __reduce__(s): return 'a'\na = A(); a.b = ?{USE}a.b", "name alone"),
    ],
)
def test_what_cannot_be_vouched_for_is_computed_with_a_warning(tmp_path, template, reason):
    for factor in (2, 3):
        with pytest.warns(ol.RunWarning, match=f"The store is not used.*{reason}"):
            assert stored(defined(template.replace("?", str(factor))), tmp_path) == 5 * factor
    assert not list(tmp_path.rglob("*.point"))


def test_a_point_that_cannot_be_vouched_for_does_not_keep_the_others_out(tmp_path):
    grid = {"x": {"list": [2], "generator": (n for n in [3])}}
    with pytest.warns(ol.RunWarning, match="not used for 1 of the points.*x='generator'"):
        ds = ol.sweep(lambda x: sum(x), grid, store=tmp_path)
    assert ds.value.values.tolist() == [2, 3]
    assert len(list(tmp_path.rglob("*.point"))) == 1


def test_a_value_that_numba_has_frozen_is_not_stored_as_the_new_one(tmp_path):
    template = f"a = ?\n@numba.njit\ndef g(): return a{USE}g()"
    function = defined(template.replace("?", "2"))
    with pytest.warns(ol.RunWarning, match="compiled"):
        assert stored(function, tmp_path) == 10
        function.__globals__["a"] = 3
        stored(function, tmp_path)
        assert stored(defined(template.replace("?", "3")), tmp_path) == 15


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Writes the module `my_helpers`, which is then imported as if in a new process."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(source, folder="project"):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "my_helpers.py").write_text(source, encoding="utf-8")
        monkeypatch.syspath_prepend(tmp_path / folder)
        sys.modules.pop("my_helpers", None)

    yield write
    sys.modules.pop("my_helpers", None)


@pytest.mark.parametrize("folder", ["project", "site-packages"])
@pytest.mark.parametrize(
    "source",
    [
        f"import my_helpers{USE}my_helpers.g()",
        f"import my_helpers{USE}getattr(my_helpers, 'g')()",
        f"from my_helpers import g{USE}g()",
        "def f(x):\n import my_helpers\n return x * my_helpers.g()",
        "def f(x):\n from my_helpers import a\n return x * a",
    ],
)
def test_an_edited_module_starts_afresh(tmp_path, write_module, source, folder, monkeypatch):
    monkeypatch.setattr(store, "installation", list)  # It is slow, and plays no part here.
    for factor in (2, 3, 2):
        write_module(f"a = {factor}\ndef g(): return a", folder)
        assert stored(defined(source), tmp_path) == 5 * factor
    assert len(list(tmp_path.glob("store/*/*.point"))) == 2


def test_an_edited_module_in_a_folder_starts_afresh(tmp_path, write_module):
    for factor in (2, 3, 2):
        write_module(f"def g(): return {factor}", "my_folder")
        sys.path.insert(0, str(tmp_path))  # The fixture restores the path.
        function = defined(f"import my_folder.my_helpers{USE}my_folder.my_helpers.g()")
        assert stored(function, tmp_path) == 5 * factor
        del sys.modules["my_folder"], sys.modules["my_folder.my_helpers"]
    assert len(list(tmp_path.glob("store/*/*.point"))) == 2


def test_a_modules_file_counts_before_it_is_reloaded_but_its_comments_do_not(
    tmp_path, write_module
):
    write_module("def g(): return 2")
    function, file = defined(f"from my_helpers import g{USE}g()"), tmp_path / "project"
    before = fingerprint(function)
    (file / "my_helpers.py").write_text("# Two.\ndef g():\n    return 2", encoding="utf-8")
    assert fingerprint(function) == before
    (file / "my_helpers.py").write_text("def g(): return 3", encoding="utf-8")
    assert fingerprint(function) != before


def test_any_change_to_the_installed_libraries_starts_afresh(tmp_path, write_module):
    write_module("def g(): return 2", "site-packages")
    function = defined(f"import my_helpers{USE}my_helpers.g()")

    def installed(name, version, requires="", record=""):
        folder = tmp_path / "site-packages" / f"{name}.dist-info"
        folder.mkdir(exist_ok=True)
        about = f"Name: {name}\nVersion: {version}\n{requires}"
        (folder / "METADATA").write_text(about, encoding="utf-8")
        (folder / "RECORD").write_text(record, encoding="utf-8")
        os.utime(folder.parent, (len(seen), len(seen)))  # Python caches a folder's list by time.
        stored(function, tmp_path)
        seen.append(len(list(tmp_path.glob("store/*/*.point"))))

    seen = []
    installed("my_helpers", 1, "Requires-Dist: my_base>=1")
    installed("my_helpers", 2, "Requires-Dist: my_base>=1")
    installed("my_base", 1)
    installed("my_base", 1, record="my_base.py,sha256=rebuilt,1")
    installed("my_base", 1)
    assert seen == [1, 2, 3, 4, 4]


@pytest.mark.parametrize("file", ["solver.py", "coefficients.toml"])
def test_an_edit_to_our_own_source_or_another_numpy_starts_afresh(tmp_path, monkeypatch, file):
    monkeypatch.setattr(ol, "__path__", [*ol.__path__, str(tmp_path)])
    for source, numpy in [("a = 1", "2"), ("a = 2", "2"), ("a = 2", "3"), ("a = 1", "2")]:
        (tmp_path / file).write_text(source, encoding="utf-8")
        monkeypatch.setattr(np, "__version__", numpy)
        stored(lambda x: x, tmp_path)
    assert len(list(tmp_path.glob("store/*/*.point"))) == 3


@pytest.mark.slow
def test_an_experiment_notices_that_its_from_result_has_changed(tmp_path):
    model, file = ol.SCM(ol.Teacher.isotropic(1)), tmp_path / "second.toml"
    file.write_text(
        '[model]\nkind = "scm"\n[teacher]\nM = 1\n[student]\nfrom_result = "first.nc"\n'
        '[solve]\neta = 0.5\n[sweep]\n"solve.until" = [1]',
        encoding="utf-8",
    )
    for until in (1, 9):
        first = ol.solve(model, model.random_student(1, seed=0), 0.5, until=until)
        ol.save(first, tmp_path / "first.nc")
        for _ in range(2):
            second = Experiment.read(file).run(tmp_path / "store")
            assert second.R.values.flat[0] == pytest.approx(first.R.values.flat[-1])
    assert len(list(tmp_path.glob("store/*/*.point"))) == 2


ORDINARY = """
model = ol.SCM(ol.Teacher.isotropic(2))
schedule = ol.schedules.steps([1], [0.5])
first = ol.solve(model, model.random_student(2, seed=0), 0.5, until=1)
table, rates = first.eps_g.to_dataframe(), np.array([0.5, 1])
def f(x):
    print(x)
    ds = ol.solve(model, ol.Student.from_result(first), rates, until=x, schedule=schedule)
    return (ds.eps_g.min() / first.eps_g.sel(eta=0.5).min()).item() / table.eps_g.max()
"""


def test_using_models_schedules_and_datasets_does_not_change_a_function(tmp_path, capsys):
    function = defined(ORDINARY)
    for grid in ([2], [2], [3, 2]):
        ol.sweep(function, {"x": grid}, store=tmp_path)
    assert capsys.readouterr().out.split() == ["2", "3"]


def test_a_list_that_the_function_has_appended_to_starts_afresh(tmp_path):
    function = defined("calls = []\ndef f(x):\n calls.append(x)\n return x")
    assert stored(function, tmp_path) == stored(function, tmp_path) == 5
    assert function.__globals__["calls"] == [5, 5]


@pytest.mark.slow
def test_another_process_with_other_comments_and_hashes_has_the_same_fingerprints(tmp_path):
    def printed(seed):
        script = f"""
import functools
from onlinelearn._experiments.sweeps.fingerprint import Fingerprint
from onlinelearn._experiments.sweeps.modules import installation, module_digest
print(Fingerprint(installation()).digest)
cached_digest = functools.cache(module_digest)
for source in {[ORDINARY, *FUNCTIONS]!r}:
    source = {IMPORTS!r} + "# A comment.\\n" * {seed} + source.replace("?", "2")
    namespace = dict(__name__="__main__")
    exec(compile(source, "cell {seed}", "exec"), namespace)
    print(Fingerprint(namespace["f"], cached_digest).digest)
"""
        environment = os.environ | {"PYTHONHASHSEED": str(seed)}
        return subprocess.check_output([sys.executable, "-c", script], env=environment).split()

    assert printed(1) == printed(2)


def test_the_standard_library_is_known_behind_a_linked_prefix(tmp_path, monkeypatch):
    """As Homebrew's Python has."""
    (tmp_path / "opt").symlink_to(sys.base_prefix, target_is_directory=True)
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path / "opt"))
    _is_pythons_own.cache_clear()
    assert not any(map(is_users_module, (math, os, types)))
    assert fingerprint(lambda x: math.sqrt(x)) != fingerprint(lambda x: math.exp(x))


def test_a_variable_counts_where_only_an_inner_class_reads_it():
    one, other = (defined(f"a = {n}\ndef f():\n class A: b = a") for n in (1, 2))
    assert fingerprint(one) != fingerprint(other)


def test_a_long_chain_of_shared_helpers_is_read_to_its_end():
    levels = "".join(
        f"def a{i}(): return a{i + 1}() + b{i + 1}()\ndef b{i}(): return a{i + 1}() - b{i + 1}()\n"
        for i in range(500)
    )
    one, other = (defined(f"{levels}def a500(): return {n}\nf = a0") for n in (1, 2))
    assert fingerprint(one) != fingerprint(other)


VALUES = st.recursive(
    st.sampled_from([None, True, 1, 1.0, "1", b"1", "tuple", "'1'"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.tuples(inner)
        | st.dictionaries(st.sampled_from("ab"), inner)
        | st.builds(types.SimpleNamespace, a=inner)
    ),
    max_leaves=3,
)


@given(st.lists(VALUES, min_size=10))
def test_values_have_one_fingerprint_exactly_when_they_are_written_alike(values):
    pairs = {(repr(value), fingerprint(value)) for value in values}
    assert len(pairs) == len(dict(pairs)) == len({digest for _, digest in pairs})
