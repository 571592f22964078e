"""A hash of a function or a value with all that it depends on, to name a sweep's stored points.

It is the hash of a pickle, in which the user's functions, classes and modules are written out in
full, and a library's by name, with a digest of its source. Where a change could go unnoticed, it
raises an error, and the sweep runs without its store.
"""

import dis
import hashlib
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar

import cloudpickle
import numpy as np
import xarray as xr

from ..._base.digests import DIGEST_LENGTH
from .modules import is_users_module, module_digest

# Documentation, positions in a file, and what Python adds to a class or a module as it runs.
_IGNORED_ATTRIBUTES = {
    *("__doc__", "__annotations__", "__annotations_cache__", "__annotate__", "__annotate_func__"),
    *("__file__", "__firstlineno__", "__cached__", "__loader__", "__path__", "__spec__"),
    *("__builtins__", "__classdictcell__", "__slotnames__", "__warningregistry__", "_abc_impl"),
}
_CODE = ("code", "consts", "exceptiontable", "flags", "names", "varnames", "freevars", "argcount")
_READS_A_GLOBAL = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"}
# These reach code or variables that the function does not name.
_DYNAMIC = {"eval", "exec", "globals", "__import__", "import_module", "exec_module", "run_path"}
_DYNAMIC |= {"f_globals", "__globals__", "__subclasses__", "modules"}


class Fingerprint(cloudpickle.Pickler):
    """Its ``digest`` changes with anything that the value holds or uses.

    ``source`` gives the digest of a module by its name, and may be cached.
    """

    def __init__(self, value: Any, source: Callable[[str], str] = module_digest) -> None:
        stream = hashlib.sha256()
        super().__init__(SimpleNamespace(write=stream.update))
        self._definitions: list[Any] = []
        self._modules: set[str] = set()
        self.dump(value)
        for definition in self._definitions:  # It grows as it is read, with no deep recursion.
            self.dump(list(self._members(definition)))
        self.dump({source(name) for name in self._modules})
        self.digest = stream.hexdigest()[:DIGEST_LENGTH]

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
        origin = value.__name__ if kind is ModuleType else getattr(value, "__module__", None)
        if origin and not self._is_users(
            origin
        ):  # A library's, where the name is all there is to it.
            module, name = sys.modules.get(origin), getattr(value, "__qualname__", "")
            is_in_c = kind is type and value.__flags__ & 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
            if is_in_c or module is value or getattr(module, name, None) is value:
                return ["name", origin, name]
        if kind.__module__.startswith("numba.") or value is np.random.get_bit_generator():
            raise TypeError(f"{value!r:.60} is compiled code or NumPy's global generator")
        if isinstance(value, FunctionType | type | ModuleType):
            if value not in self._definitions:
                self._definitions.append(value)
            return ["definition", value.__name__, self._definitions.index(value)]
        return None

    def reducer_override(self, value: Any) -> Any:
        """A user's object with all its attributes, some of which its pickle may leave out."""
        origin = getattr(value, "__module__", None)
        if not origin or type(value) in self.dispatch_table or not self._is_users(origin):
            return NotImplemented
        if isinstance(parts := value.__reduce_ex__(4), str):
            raise TypeError(f"{parts} is pickled by its name alone, as a cached function is")
        items = [list(part or ()) for part in parts[3:5]]
        return object, (), [type(value), parts[:3], items, object.__getstate__(value)]

    def _members(self, definition: Any) -> Iterator[Any]:
        """What a function, a class or a module consists of."""
        yield from (item for item in vars(definition).items() if item[0] not in _IGNORED_ATTRIBUTES)
        if isinstance(definition, type):
            yield type(definition), definition.__bases__
        elif isinstance(definition, FunctionType):
            yield definition.__code__, definition.__defaults__, definition.__kwdefaults__
            yield definition.__closure__
            namespace = definition.__globals__
            module = namespace.get("__name__", "__main__")
            # A library's globals are covered by the digest of its source.
            if self._is_users(module) or vars(sys.modules[module]) is not namespace:
                yield list(_globals_and_imports(definition.__code__, namespace))

    def _is_users(self, name: str) -> bool:
        """Whether the module is the user's. Also records it, so that its source will count."""
        package = name.partition(".")[0]
        is_users = is_users_module(sys.modules.get(name) or sys.modules.get(package))
        self._modules.add(name if is_users else package)
        return is_users


def _globals_and_imports(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """The global variables that the code or its inner functions read, and what they import."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for at, step in enumerate(steps):
        if step.opcode in dis.hasname and step.argval in _DYNAMIC:
            raise TypeError(f"{code.co_qualname} uses {step.argval}, which can reach anything")
        if step.opname in _READS_A_GLOBAL:
            yield namespace.get(step.argval)
        elif step.opname == "IMPORT_NAME":
            level, names = steps[at - 2].argval, steps[at - 1].argval  # its two operands
            module = __import__(step.argval, namespace, None, names, level)
            yield [getattr(module, name) for name in names] if names else module
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_and_imports(constant, namespace)
