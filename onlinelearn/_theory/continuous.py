"""Theory on a continuous clock: integrate the mean update as a differential equation."""

import copy
import time
from collections.abc import Callable, Generator

import numpy as np

from .. import _limits
from .._checks import Array
from .._compiled import inner, specialise
from .._models import state
from .._rates.pieces import Piece, pieces
from .._results.layout import Status
from .._runs import Runs
from .._workers import Pace
from . import dop853
from .dop853 import STEP, TIME, Stepper
from .variances import Diffusion


class Integration:
    """Runs of a model whose time is examples / N."""

    def __init__(self, runs: Runs, rtol: float) -> None:
        self._runs, self._rtol, self._pace = runs, rtol, Pace()
        self._pieces = pieces(runs.schedule, runs.start, runs.times, rtol)
        # Overlaps that pass through zero are held to the scale of the teacher's.
        self._atol = rtol * 0.1 * min(1.0, float(runs.dynamics.T.max()) or 1.0)

    def run(
        self, eta: float, out: Array, variances: Array | None
    ) -> Generator[float, None, Status]:
        """Fill ``out``, and ``variances`` if given, with a row for each time."""
        runs, times = self._runs, self._runs.times
        first = state.pack(runs.student.Q, runs.student.R, runs.student.w)
        stepper = dop853.new_stepper(first.copy(), runs.start, self._rtol, self._atol)
        diffusion = None if variances is None else Diffusion(runs, variances)
        out[times == runs.start] = first
        total = 0

        with runs.dynamics.at_full_speed(len(runs.eta) == 1) as (kernels, work):
            stage = specialise(dop853.evaluate_stage, inner, mean_update=kernels.mean_update)
            compiled = specialise(dop853.advance, stage=stage)

            def advance(
                s: Stepper, steps: int, piece: Piece, times: Array, out: Array
            ) -> tuple[int, bool]:
                row = int(times.searchsorted(s.clock[TIME], side="right"))
                return compiled(s, steps, eta, piece, work, times, row, out)

            for piece in self._pieces:
                while stepper.clock[TIME] < piece.end:
                    began, before = time.perf_counter(), diffusion and copy.deepcopy(stepper)
                    steps = 1 if diffusion else self._pace.steps
                    taken, alive = advance(stepper, steps, piece, times, out)
                    self._pace.record(taken, began)
                    total += taken
                    exploding = np.abs(stepper.now).max() > 1e6 * (1 + np.abs(first).max())
                    if not alive or _is_hopeless(stepper, piece, total, _limits.ADAPTIVE_STEPS):
                        # Steps dwindle on the way to infinity too.
                        return Status.DIVERGED if exploding else Status.FAILED
                    if exploding or _is_hopeless(stepper, piece, total, _limits.VARIANCE_STEPS):
                        diffusion = None
                    if diffusion and before:
                        _diffuse(diffusion, before, stepper.clock[TIME], eta, piece, advance)
                    yield (stepper.clock[TIME] - runs.start) / (times[-1] - runs.start)
        return Status.OK


def _is_hopeless(stepper: Stepper, piece: Piece, steps: int, limit: int) -> bool:
    """Whether the limit on steps is passed or, after a fair trial, will be ten times over."""
    # A schedule may yet lower the rate, so only the present piece is counted on.
    left = piece.end - stepper.clock[TIME]
    return steps > limit or (steps > limit**0.5 and left > 10 * limit * stepper.clock[STEP])


def _diffuse(
    diffusion: Diffusion,
    before: Stepper,
    end: float,
    eta: float,
    piece: Piece,
    advance: Callable[[Stepper, int, Piece, Array, Array], object],
) -> None:
    """Carry the covariance over the last step, which is taken again to see the states inside it."""
    begin = float(before.clock[TIME])
    nodes = begin + (end - begin) * diffusion.NODES
    states = np.tile(before.now, (len(nodes), 1))
    advance(before, 1, piece, nodes, states)
    factors = np.polynomial.Chebyshev(piece.coefficients, domain=[piece.begin, piece.end])(nodes)
    diffusion.advance(begin, end, states, eta * factors)
