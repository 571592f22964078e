"""A digest of a value's pickle, with the user's code written out in full. In doubt, it fails."""

import ast
import dis
import hashlib
import importlib.metadata
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar

import cloudpickle
import numpy as np
import xarray as xr

# Positions in a file, and what Python notes in a class or a module as it runs.
_NOTES = r"__(annotat\w+|builtins|cached|doc|file|firstlineno|loader|path|slotnames|spec)__"
_NOTES += "|__classdictcell__|__warningregistry__|_abc_impl"
_CODE = ("code", "consts", "exceptiontable", "flags", "names", "varnames", "freevars", "argcount")
# These reach code or variables that the function does not name.
_OPAQUE = {"eval", "exec", "globals", "__import__", "import_module", "exec_module", "run_path"}
_OPAQUE |= {"f_globals", "__globals__", "__subclasses__", "modules"}
# The instructions of `calls.append` and `count += 1`. Whatever reads such a log names it too.
_LOGS: dict[type, str] = {list: r"\w+ \w+ LOAD_(ATTR|METHOD) append "}
_LOGS[int] = r"LOAD(_\w+ \w+) LOAD_(CONST|SMALL_INT) \d+ BINARY_OP 13 STORE\1$"


def is_users_module(module: ModuleType | None) -> bool:
    """Whether it can change without a release: a notebook, a script, or a file not installed."""
    about = getattr(module, "__dict__", {})
    package = about.get("__name__", "__main__").partition(".")[0]
    place = about.get("__file__") or next(iter(about.get("__path__", ())), "")
    if package in sys.stdlib_module_names and (not place or _is_pythons_own(place)):
        return False
    installed = {"site-packages", "dist-packages"} & set(Path(place).parts)
    return package == "__main__" or not (installed or package == "onlinelearn")


@cache
def _is_pythons_own(place: str) -> bool:
    # Homebrew's prefix is a link, which the paths of the modules do not go through.
    file, home = Path(place), Path(sys.base_prefix)
    return file.is_relative_to(home) or file.resolve().is_relative_to(home.resolve())


def source_digest(name: str) -> str:
    """Of the file of a user's module, which a worker imports afresh, or of a library's files."""
    about = getattr(sys.modules.get(name), "__dict__", {})
    files = [Path(about["__file__"])] if about.get("__file__") and name != "__main__" else []
    if is_users_module(sys.modules.get(name)):  # Parsed, so that comments do not count.
        texts = [ast.dump(ast.parse(file.read_bytes())).encode() for file in files]
    else:
        files += [file for path in about.get("__path__", ()) for file in Path(path).rglob("*.py")]
        texts = [file.read_bytes() for file in sorted(files)]
    return hashlib.sha256(b"\0".join([str(about.get("__version__")).encode(), *texts])).hexdigest()


def installation() -> list[Any]:
    """Python, the numerical code as it was imported, and every library as it is installed."""
    numerics = [__import__(name).__version__ for name in ("numba", "numpy", "scipy", "xarray")]
    # A record lists the files with their hashes. The version alone is far slower to parse.
    records = {d.read_text("RECORD") or d.version for d in importlib.metadata.distributions()}
    return [sys.version, _AS_IMPORTED, source_digest("onlinelearn"), numerics, records]


class Fingerprint(cloudpickle.Pickler):
    """Its ``digest`` changes with anything that the value holds or uses."""

    def __init__(self, value: Any, source: Callable[[str], str] = source_digest) -> None:
        stream = hashlib.sha256()
        super().__init__(SimpleNamespace(write=stream.update))
        self._definitions: list[Any] = []
        self._modules: set[str] = set()
        self.dump(value)
        for definition in self._definitions:  # It grows as it is read, with no deep recursion.
            self.dump(list(self._members(definition)))
        self.dump({source(name) for name in self._modules})
        self.digest = stream.hexdigest()[:24]

    def persistent_id(self, value: Any) -> Any:
        """A stand-in for what pickle would give only by name, or differently in each process."""
        kind = type(value)
        if kind in (str, bytes, TypeVar) or isinstance(value, np.dtype):
            return ascii(value).encode()  # Being new, it hides which equal values are shared.
        if kind in (tuple, set, frozenset):
            return [kind.__name__, *(value if kind is tuple else sorted(value, key=repr))]
        if kind is np.ndarray and not value.dtype.hasobject:
            return ["array", value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()]
        if kind is xr.Dataset:  # Its pickle may name a file in place of the numbers.
            variables = {name: (v.dims, v.values, v.attrs) for name, v in value.variables.items()}
            return [kind, variables, set(value.coords), value.attrs]
        if kind is xr.DataArray:
            return [kind, value.name, value.to_dataset(name=object)]
        if kind is CodeType:
            return [kind, *(getattr(value, f"co_{name}") for name in _CODE)]
        if kind is cached_property:
            return [kind, value.func]
        home = value.__name__ if kind is ModuleType else getattr(value, "__module__", None)
        if home and not self._is_users(home):  # A library's, where the name is all there is to it.
            module, name = sys.modules.get(home), getattr(value, "__qualname__", "")
            is_in_c = kind is type and value.__flags__ & 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
            if is_in_c or module is value or getattr(module, name, None) is value:
                return ["name", home, name]
        if kind.__module__.startswith("numba.") or value is np.random.get_bit_generator():
            raise TypeError(f"{value!r:.60} is compiled code or NumPy's global generator")
        if isinstance(value, FunctionType | type | ModuleType):
            if value not in self._definitions:
                self._definitions.append(value)
            return ["definition", value.__name__, self._definitions.index(value)]
        return None

    def reducer_override(self, value: Any) -> Any:
        """A user's object with all its attributes, some of which its pickle may leave out."""
        home = getattr(value, "__module__", None)
        if not home or type(value) in self.dispatch_table or not self._is_users(home):
            return NotImplemented
        if isinstance(parts := value.__reduce_ex__(4), str):
            raise TypeError(f"{parts} is pickled by its name alone, as a cached function is")
        items = [list(part or ()) for part in parts[3:5]]
        return object, (), [type(value), parts[:3], items, object.__getstate__(value)]

    def _members(self, value: Any) -> Iterator[Any]:
        yield from (item for item in vars(value).items() if not re.fullmatch(_NOTES, item[0]))
        if isinstance(value, type):
            yield type(value), value.__bases__
        elif isinstance(value, FunctionType):
            yield value.__code__, value.__defaults__, value.__kwdefaults__
            home = value.__globals__.get("__name__", "__main__")
            is_users = self._is_users(home) or vars(sys.modules[home]) is not value.__globals__
            yield list(_inputs(value)) if is_users else value.__closure__

    def _is_users(self, name: str) -> bool:
        """Also notes the module, so that its source will count."""
        package = name.partition(".")[0]
        is_users = is_users_module(sys.modules.get(name) or sys.modules.get(package))
        self._modules.add(name if is_users else package)
        return is_users


def _inputs(function: FunctionType) -> Iterator[Any]:
    """The outer variables that it reads, apart from its logs, and the things that it imports."""
    steps, code = list(_instructions(function.__code__)), function.__code__
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    for at, step in enumerate(steps):
        if (name := step.argval) in _OPAQUE and step.opcode in dis.hasname:
            raise TypeError(f"{code.co_name} uses {name}, which can reach anything")
        if step.opname == "IMPORT_NAME":
            level, wanted = steps[at - 2].argval, steps[at - 1].argval
            module = __import__(name, function.__globals__, None, wanted, level)
            yield [getattr(module, each) for each in wanted] if wanted else module
        elif re.match("LOAD_.*(GLOBAL|NAME|DEREF)", step.opname):
            is_cell = name in cells and step.opname.endswith("DEREF")
            value = cells[name].cell_contents if is_cell else function.__globals__.get(name)
            use = " ".join(f"{s.opname} {s.argval}" for s in steps[at : at + 4])
            if type(value) not in _LOGS or not re.match(_LOGS[type(value)], use):
                yield value


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


_AS_IMPORTED = source_digest("onlinelearn")
