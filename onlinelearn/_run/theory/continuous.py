"""Theory on a continuous clock: integrate the mean update as a differential equation.

Explicit steps are cheap, but can be no longer than the fastest time scale, even where nothing
moves. A run therefore tries implicit steps now and then, and keeps to them while they pay. It goes
by counts and not by the clock, so the same call always takes the same steps.
"""

import time

import numpy as np

from ..._base import limits, workers
from ..._base.checks import Array
from ..._model import Dynamics
from ..._results.layout import Status
from ..rates.pieces import Piece, pieces
from ..runs import Runs
from .dop853 import STEP, TIME, Stepper
from .newton import is_banded
from .radau import Radau
from .tolerance import tolerance_for
from .variances import Diffusion

# These are times, in units of what one implicit step takes.
_FIRST_WAIT = 5  # before implicit steps are first tried; each try that fails doubles it
_WORTH_A_TRY = 30  # the least that must be left of the run
_ALLOWED_LOSS = 3  # by how much a try may fall behind explicit steps before it is given up


class Integration:
    """Runs of a model whose time is examples / N."""

    def __init__(self, runs: Runs, rtol: float) -> None:
        self.runs, self.tolerance = runs, tolerance_for(runs.dynamics, rtol)
        self.pieces = pieces(runs.schedule, runs.start, runs.times, rtol)
        self.implicit_cost = _cost_of_an_implicit_step(runs.dynamics)
        is_rough = runs.dynamics.is_rough
        self.most_steps = limits.STEPS_ALONG_LINES if is_rough else limits.ADAPTIVE_STEPS

    def run(self, eta: float, out: Array, variances: Array | None) -> Status:
        """Fill ``out``, and ``variances`` if given, with a row for each time."""
        run = _Run(self, eta, out, None if variances is None else Diffusion(self.runs, variances))
        for piece in self.pieces:
            while run.time < piece.end:
                if run.wants_implicit_steps():
                    run.implicit_steps(piece)
                elif (status := run.explicit_steps(piece)) != Status.OK:
                    return status
        return Status.OK


def _cost_of_an_implicit_step(dynamics: Dynamics) -> float:
    """Roughly how many explicit steps take as long."""
    bands = len(dynamics.inputs.variances)
    blocks = bands if is_banded(dynamics) else 1
    size = dynamics.size / blocks
    if dynamics.is_rough:  # Newton's method cannot converge on it.
        return np.inf
    if size > limits.MODES or blocks * size**2 > limits.BLOCK_ENTRIES:
        return np.inf
    update = 5e-7 + 3e-8 * dynamics.size / bands + 4e-9 * dynamics.size + dynamics.seconds
    algebra = 3e-4 + 2.5e-10 * size**3
    if blocks > 1:
        algebra = 1e-3 + 4e-10 * blocks * size**2 * (120 + size)
    cost = (algebra + (22 + size / 4) * update) / (13 * update)
    return cost if dynamics.smooth else 2 * cost  # Beside a kink, Newton's method often fails.


class _Run:
    def __init__(
        self, method: Integration, eta: float, out: Array, diffusion: Diffusion | None
    ) -> None:
        runs, first = method.runs, method.runs.first_state()
        self._method, self._dynamics, self._times = method, runs.dynamics, runs.times
        self._eta, self._out, self._diffusion = eta, out, diffusion
        self._far = 1e6 * runs.dynamics.sizes(first)
        self._pace, self._steps = workers.Pace(1 + int(1e-3 / (1e-6 + runs.dynamics.seconds))), 0
        self._wait = self._next_try = _FIRST_WAIT * method.implicit_cost
        self._lead = 0.0  # of implicit steps over explicit ones; above zero while they are in use
        self._radau = Radau(runs.dynamics, method.tolerance, eta)
        out[runs.times == runs.start] = first
        rate = eta * method.pieces[0].factors(runs.start)
        self._stepper = Stepper(runs.dynamics, method.tolerance, first, runs.start, rate)

    @property
    def time(self) -> float:
        return float(self._stepper.clock[TIME])

    def wants_implicit_steps(self) -> bool:
        if self._lead > 0 or self._steps < self._next_try:
            return self._lead > 0
        left = (self._times[-1] - self.time) / self._stepper.clock[STEP]
        if left >= _WORTH_A_TRY * self._method.implicit_cost and not self._diffusion:
            return True
        self._next_try += self._wait + 2 * self._steps
        return False

    def explicit_steps(self, piece: Piece) -> Status:
        """Some steps within the piece. Returns whether the run can go on."""
        stepper, diffusion = self._stepper, self._diffusion
        begin, began = self.time, time.perf_counter()
        steps = 1 if diffusion else int(min(self._pace.steps, self._next_try - self._steps + 1))
        # The covariance needs the states inside every step.
        wanted = np.nextafter([begin], np.inf) if diffusion else self._times
        taken, record = stepper.advance(steps, self._eta, piece, wanted)
        rows = slice(*self._times.searchsorted([begin, self.time], side="right"))
        self._out[rows] = record.states_at(self._times[rows])
        self._pace.record(taken, began)
        self._steps += taken
        exploding = (np.abs(stepper.now) > self._far).any()
        if not stepper.clock[STEP] or self._is_hopeless(piece, self._method.most_steps):
            # Steps dwindle on the way to infinity too.
            return Status.DIVERGED if exploding else Status.FAILED
        if exploding or self._is_hopeless(piece, limits.VARIANCE_STEPS):
            self._diffusion = None
        if self._diffusion:
            nodes = begin + (self.time - begin) * Diffusion.NODES
            rates = self._eta * piece.factors(nodes)
            self._diffusion.advance(begin, self.time, record.states_at(nodes), rates)
        self._report()
        return Status.OK

    def implicit_steps(self, piece: Piece) -> None:
        """Steps to the end of the piece, or until explicit ones would have been cheaper."""
        stepper, radau, implicit_cost = self._stepper, self._radau, self._method.implicit_cost
        step = radau.step if self._lead > 0 else stepper.clock[STEP] * implicit_cost / 2
        lead = self._lead if self._lead > 0 else _ALLOWED_LOSS
        eta = self._eta  # With self in it, the function would keep the run from being freed.
        radau.start(stepper.now, self.time, step, lambda t: eta * piece.factors(t))
        while lead > 0 and radau.time < piece.end:
            radau.advance(piece.end, self._times, self._out)
            gain = (radau.time - self.time) / (stepper.clock[STEP] * implicit_cost)
            lead = min(lead + gain - 1, 10 * _ALLOWED_LOSS)
            stepper.clock[TIME], self._steps = radau.time, self._steps + 1
            self._report()
        stepper.now[:], self._lead = radau.state, lead
        if lead <= 0:
            self._wait *= 2
            self._next_try = self._steps + self._wait

    def _is_hopeless(self, piece: Piece, limit: int) -> bool:
        """Whether the limit on steps is passed or, after a fair trial, will be ten times over."""
        if self._dynamics.is_at_limit(self._stepper.now):  # Steps would only creep up to it.
            return True
        # A schedule may yet lower the rate, so only the present piece is counted on.
        slow = piece.end - self.time > 10 * limit * self._stepper.clock[STEP]
        return self._steps > limit or (self._steps > limit**0.5 and slow)

    def _report(self) -> None:
        start = self._method.runs.start
        workers.checkpoint((self.time - start) / (self._times[-1] - start))
