"""How far long work has come: as a bar in a terminal or a notebook, or as lines in a log."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

QUIET_SECONDS = 2.0  # shorter work shows nothing
_REDRAW_SECONDS = 0.1
_LEAST_TO_EXTRAPOLATE = 0.01  # of the work; from less, the time left could come out as years

Listener = Callable[[str, float], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reported_to(listener: Listener) -> Iterator[None]:
    """Also tell `listener` the description of all work in this context, and its share done."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class Progress:
    """A context in which work reports its progress. ONLINELEARN_PROGRESS=0 hides it.

    Nothing is shown for the first seconds, unless ``at_once`` says that the work will be long.
    """

    def __init__(self, description: str, *, at_once: bool = False, shown: bool = True) -> None:
        self._description = description
        self._shown = shown and os.environ.get("ONLINELEARN_PROGRESS") != "0"
        self._began, self._next_draw = time.monotonic(), 0.0 if at_once else QUIET_SECONDS
        self._done = 0.0
        self._display: _Terminal | _Notebook | _Log | None = None

    def __enter__(self) -> Self:
        self.show(0.0)
        return self

    def __exit__(self, *_: object) -> None:
        if self._display:
            self._display.close()

    def show(self, done: float) -> None:
        """Report the share of the work that is done. While it is 0, only elapsed time is shown."""
        self._done = min(max(self._done, done), 1.0)
        if listener := _listener.get():
            listener(self._description, self._done)
        elapsed = time.monotonic() - self._began
        if self._shown and elapsed >= self._next_draw:
            self._display = self._display or _display()
            self._display.draw(self._bar_format(elapsed, known=done > 0), self._done)
            self._next_draw = elapsed + self._display.redraw_interval(elapsed)

    def _bar_format(self, elapsed: float, known: bool) -> str:
        """The line as tqdm's ``bar_format``."""
        from tqdm import tqdm

        title = self._description.replace("{", "{{").replace("}", "}}")
        times = f"{tqdm.format_interval(elapsed)} gone"
        if not known:
            return f"{title}: {times}"
        if _LEAST_TO_EXTRAPOLATE <= self._done < 1:
            times += f", {tqdm.format_interval(elapsed * (1 / self._done - 1))} left"
        return f"{title}: {int(100 * self._done):3d}%|{{bar}}| {times}"


class _Terminal:
    """A tqdm bar, which is erased at the end."""

    def __init__(self) -> None:
        from tqdm import tqdm

        self._bar = tqdm(total=1.0, leave=False, bar_format=" ", dynamic_ncols=True)

    def draw(self, bar_format: str, done: float) -> None:
        self._bar.bar_format, self._bar.n = bar_format, done
        self._bar.refresh()

    def redraw_interval(self, _elapsed: float) -> float:
        return _REDRAW_SECONDS

    def close(self) -> None:
        self._bar.close()


class _Notebook:
    """A line of text that is replaced. A widget would depend on the version of ipywidgets."""

    def __init__(self) -> None:
        from IPython.display import display

        self._output = display({"text/plain": ""}, raw=True, display_id=True)

    def draw(self, bar_format: str, done: float) -> None:
        self._output.update({"text/plain": _line(bar_format, done)}, raw=True)

    def redraw_interval(self, _elapsed: float) -> float:
        return _REDRAW_SECONDS

    def close(self) -> None:
        self._output.update({"text/plain": ""}, raw=True)


class _Log:
    """A file keeps every line, so one is written only when the elapsed time has doubled."""

    def draw(self, bar_format: str, done: float) -> None:
        print(_line(bar_format, done, ascii=" #"), file=sys.stderr, flush=True)

    def redraw_interval(self, elapsed: float) -> float:
        return max(elapsed, QUIET_SECONDS)

    def close(self) -> None:
        pass


def _display() -> _Terminal | _Notebook | _Log:
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return _Notebook()
    return _Terminal() if sys.stderr and sys.stderr.isatty() else _Log()


def _line(bar_format: str, done: float, **options: Any) -> str:
    from tqdm import tqdm

    return tqdm.format_meter(
        done, 1.0, 0, bar_format=bar_format.replace("{bar}", "{bar:20}"), **options
    )
