"""The highest rate that a schedule may use, where the output weights fluctuate.

The theory with weight fluctuations is a closure, and the optimiser takes it to its very limit.
There a few large kicks can throw a network into another solution, which no mean update foresees.
"""

import numpy as np

from ... import schedules
from ..._base.checks import Array
from ..._model import Model, Student, realisable
from ..._run.runs import Runs
from ..._run.simulation.simulate import trained
from ..stability.convergence import convergence

_TRUSTED = 0.45  # of eta_max, up to which the theory agrees with simulation
_TRIALS = 200
_WORTH_THE_RISK = 1.5  # A failure too rare for the trials to show can still spoil the mean.


def ceiling(model: Model, student: Student, knots: Array, rates: Array) -> float:
    """The trusted rate, or a higher one if that does much better on simulated networks."""
    quiet = realisable(model)
    caps = [_TRUSTED * convergence(quiet)["eta_max"].item()]
    while caps[-1] < rates.max():
        caps.append(1.3 * caps[-1])
    means = []
    for cap in caps:
        capped = schedules.table(knots, np.minimum(rates, cap))
        runs = Runs(model, student, 1.0, None, knots[-1:], 0, capped)
        if len(caps) == 1 or runs.student.lack_of_room(runs.dynamics.dimensions("a simulation")):
            return caps[0]
        states = trained(runs, _TRIALS, 0, "auto").states
        means.append(np.nan_to_num(runs.observed.error(states).mean(), nan=np.inf))
    return caps[np.argmax(np.array(means) <= _WORTH_THE_RISK * min(means))]
