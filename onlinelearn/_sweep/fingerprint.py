"""A digest of what a function computes: its code, and the values and helpers that it uses."""

import dataclasses
import dis
import functools
import hashlib
import itertools
import os
import sys
from collections.abc import Iterator, Mapping
from numbers import Number
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import xarray as xr

_INSTALLED = ("site-packages", "dist-packages")


def fingerprint(value: Any) -> str:
    """Equal in every process for equal values, and for the same code using equal values."""
    digest = hashlib.sha256()
    definitions: list[Any] = []
    # The functions and classes met on the way join this list, so that each is read only once.
    for contents in itertools.chain([value], map(_contents, definitions)):
        for part in _parts(contents, definitions, ()):
            data = part if isinstance(part, bytes) else ascii(part).encode("ascii")
            digest.update(len(data).to_bytes(8) + data)
    return digest.hexdigest()[:24]


def is_users_module(module: ModuleType | None) -> bool:
    """Whether it can change without a release: a notebook, a script or a file beside one."""
    about = getattr(module, "__dict__", {})
    package = about.get("__name__", "__main__").partition(".")[0]
    if package == "onlinelearn" or package in sys.stdlib_module_names:
        return False
    return not any(folder in (about.get("__file__") or "") for folder in _INSTALLED)


def _parts(value: Any, definitions: list[Any], inside: tuple[int, ...]) -> Iterator[Any]:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, Number | str | bytes | range | slice):
        yield value
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield (value.dtype.str, value.shape)
        yield value.tobytes()
    elif isinstance(value, FunctionType | type):
        if value not in definitions:
            definitions.append(value)
        yield ("definition", definitions.index(value))
    elif id(value) in inside:
        yield "itself"
    else:
        contents = _contents(value)
        yield (type(value).__qualname__, len(contents))
        for content in contents:
            yield from _parts(content, definitions, (*inside, id(value)))


def _contents(value: Any) -> list[Any]:
    match value:
        case xr.Dataset():
            return [{name: (v.dims, v.values) for name, v in value.variables.items()}, value.attrs]
        case xr.DataArray():
            return [value.dims, value.values, value.coords.to_dataset()]
        case Mapping():
            return list(value.items())
        case list() | tuple():
            return list(value)
        case np.ndarray():
            return [value.tolist()]
        case np.random.Generator():
            return [value.bit_generator.state]
        case set() | frozenset():
            return sorted(value, key=repr)
        case os.PathLike():
            return [os.fspath(value)]
        case functools.partial():
            return [value.func, value.args, value.keywords]
        case MethodType():
            return [value.__func__, value.__self__]
        case CodeType():
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
        case FunctionType():
            return _function_contents(value)
        case ModuleType():
            return [value.__name__]
        case type():
            return _class_contents(value)
    return _object_contents(value)


def _function_contents(function: FunctionType) -> list[Any]:
    code = function.__code__
    outer = {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            outer[name] = cell.cell_contents
        except ValueError:  # The name has not been assigned yet.
            continue
    if not _is_users(function):
        return [function.__module__, function.__qualname__, outer]
    steps = list(_instructions(code))
    loaded = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    outer |= {name: function.__globals__[name] for name in loaded & function.__globals__.keys()}
    attributes = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
    for name, module in list(outer.items()):
        if isinstance(module, ModuleType) and is_users_module(module):
            outer |= {
                f"{name}.{key}": vars(module)[key] for key in attributes & vars(module).keys()
            }
    inputs = {name: outer[name] for name in sorted(outer.keys() - _tallies(steps))}
    return [code, function.__defaults__, function.__kwdefaults__, inputs]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _tallies(steps: list[dis.Instruction]) -> set[str]:
    """Outer names that the function assigns or appends to: its logs, which are not its inputs."""
    names = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    for load, call in itertools.pairwise(steps):
        appends = call.opname in ("LOAD_ATTR", "LOAD_METHOD") and call.argval == "append"
        if appends and load.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            names.add(load.argval)
    return names


def _class_contents(kind: type) -> list[Any]:
    if not _is_users(kind):
        return [kind.__module__, kind.__qualname__]
    members = {
        name: member.fget if isinstance(member, property) else member
        for name, member in vars(kind).items()
        if name == "__call__" or not name.startswith("__")
    }
    return [kind.__qualname__, kind.__bases__, members]


def _object_contents(value: Any) -> list[Any]:
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        return [kind, {f.name: getattr(value, f.name, None) for f in dataclasses.fields(kind)}]
    if hasattr(value, "__wrapped__"):  # A cached or compiled function.
        return [value.__wrapped__]
    if hasattr(kind, "__array__"):
        return [kind, np.asarray(value)]
    package = kind.__module__.partition(".")[0]
    if _is_users(kind) or package in ("onlinelearn", "types", "argparse"):
        return [kind, getattr(value, "__dict__", None)]
    return [kind, getattr(value, "__name__", None)]


def _is_users(value: FunctionType | type) -> bool:
    return is_users_module(sys.modules.get(value.__module__))
