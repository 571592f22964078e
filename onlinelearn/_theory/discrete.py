"""Theory on a discrete clock: add the mean update, example by example.

The covariance of the state follows Σ ← (I + A) Σ (I + A)ᵀ + D, where A is the Jacobian of the mean
update and D the covariance of one example's update.
"""

from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from .._checks import Array
from .._compiled import inline, slot, specialise
from .._compiled.matrices import multiply
from .._models import state
from .._results.layout import Status
from .._runs import Examples, Runs

mean_update = slot()
update_covariance = slot()
spread_step = slot()

_NUDGE = 1e-7  # of a forward difference


class Spread(NamedTuple):
    covariance: Array  # Σ
    matrices: Array  # (3, size, size)
    nudged: Array  # the mean update of a nudged state
    scratch: Any  # the model's own


class Iteration:
    """Runs of a model that counts whole examples."""

    def __init__(self, runs: Runs) -> None:
        self._runs, self._examples = runs, Examples(runs, per_time=1)

    def run(
        self, eta: float, out: Array, variances: Array | None
    ) -> Generator[float, None, Status]:
        """Fill ``out``, and ``variances`` if given, with a row for each time."""
        dynamics, student = self._runs.dynamics, self._runs.student
        kernels, size, work = dynamics.kernels, dynamics.size, dynamics.workspace()
        now, change = state.pack(student.Q, student.R, student.w), np.empty(size)
        spread, step = None, None
        if variances is not None:
            scratch = kernels.covariance_scratch(*work.units.G.shape)
            square = np.zeros((4, size, size))
            spread = Spread(square[0], square[1:], np.empty(size), scratch)
            step = specialise(
                _spread_step,
                inline,
                mean_update=kernels.mean_update,
                update_covariance=kernels.update_covariance,
            )
        iterate = specialise(_iterate, mean_update=kernels.mean_update, spread_step=step)

        def advance(rates: Array, count: int, counts: Array, row: int) -> bool:
            iterate(now, change, rates, count, counts, row, work, out, spread, variances)
            return bool(np.isfinite(now).all())

        yield from self._examples.feed(eta, advance)
        return Status.OK


def _iterate(
    now: Array,
    change: Array,
    rates: Array,
    count: int,
    counts: Array,
    row: int,
    work: Any,
    out: Array,
    spread: Spread | None,
    variances: Any,
) -> None:
    """One step for each of ``rates``, saving from ``row`` on. See `Examples.feed`."""
    for step in range(len(rates) + 1):
        if row < len(counts) and counts[row] == count + step:
            for j in range(len(now)):
                out[row, j] = now[j]
                if spread is not None:
                    variances[row, j] = spread.covariance[j, j]
            row += 1
        if step < len(rates):
            mean_update(now, rates[step], work, change)
            if spread is not None:
                spread_step(now, change, rates[step], work, spread)
            for j in range(len(now)):
                now[j] += change[j]


def _spread_step(now: Array, change: Array, eta: float, work: Any, spread: Spread) -> None:
    """Σ ← (I + A) Σ (I + A)ᵀ + D."""
    size, covariance = len(now), spread.covariance
    growth, transposed, product = spread.matrices[0], spread.matrices[1], spread.matrices[2]
    for j in range(size):
        value = now[j]
        now[j] = value + _NUDGE * (1 + abs(value))
        scale = 1 / (now[j] - value)
        mean_update(now, eta, work, spread.nudged)
        now[j] = value
        for i in range(size):
            growth[i, j] = transposed[j, i] = (i == j) + (spread.nudged[i] - change[i]) * scale
    multiply(growth, covariance, product)
    multiply(product, transposed, covariance)
    update_covariance(now, eta, work, spread.scratch, product)
    for i in range(size):
        for j in range(size):
            covariance[i, j] += product[i, j]
