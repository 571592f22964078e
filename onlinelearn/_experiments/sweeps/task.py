"""What a worker does: call the function at a batch of points, and report on each."""

import pickle
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle

from ..._base.errors import InputError
from .modules import is_users_module
from .point_result import PointResult, as_point_result

_PICKLING = threading.Lock()  # cloudpickle has one list of the modules to send whole


@dataclass
class Failure:
    """An exception as text, which reaches the caller even if the exception itself could not."""

    message: str
    details: str
    is_bad_input: bool

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        bad_input = isinstance(error, InputError)
        message = str(error) if bad_input else f"{type(error).__name__}: {error}"
        return cls(message, "".join(traceback.format_exception(error)), bad_input)


class Serialised:
    """Wraps a value so that any executor can send it, even if it was defined in a notebook.

    It goes through cloudpickle once, and only if it has to leave this process.
    """

    def __init__(self, value: Any, pickled: bytes | None = None) -> None:
        self._value, self._bytes = value, pickled

    def value(self) -> Any:
        if self._value is None and self._bytes is not None:
            self._value = pickle.loads(self._bytes)
        return self._value

    def pickled(self) -> bytes:
        if self._bytes is None:
            self._bytes = _pickled(self._value)
        return self._bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return Serialised, (None, self.pickled())


def run_batch(function: Serialised, batch: Serialised) -> tuple[list[PointResult | Failure], float]:
    """The outcome for each set of arguments in ``batch``, and the seconds that they took."""
    call, began = function.value(), time.perf_counter()
    outcomes = [_outcome(call, arguments) for arguments in batch.value()]
    return outcomes, time.perf_counter() - began


def _outcome(function: Callable[..., Any], arguments: dict[str, Any]) -> PointResult | Failure:
    try:
        # Warning filters are shared by a process's threads, so only its main one may change them.
        if threading.current_thread() is not threading.main_thread():
            return as_point_result(function(**arguments))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RuntimeWarning)
            warnings.simplefilter("always", UserWarning)
            result = as_point_result(function(**arguments))
        result.warnings = list(dict.fromkeys(str(warning.message) for warning in caught))
        return result
    except (Exception, SystemExit) as error:
        return Failure.of(error)


def _pickled(value: Any) -> bytes:
    """cloudpickle sends only the name of what is in a module, which fails if none can import it."""
    name = getattr(getattr(value, "func", value), "__module__", None) or "__main__"
    module = sys.modules.get(name)
    with _PICKLING:
        if name == "__main__" or not module or not is_users_module(module) or _importable(name):
            return cloudpickle.dumps(value)
        cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(value)
        finally:
            cloudpickle.unregister_pickle_by_value(module)


def _importable(module: str) -> bool:
    package = module.partition(".")[0]
    return any(finder.find_spec(package, None) for finder in sys.meta_path)
