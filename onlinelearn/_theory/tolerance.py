"""The error that a step may make in each entry of the state.

It is ``rtol`` of the entry, with a margin for one that passes through zero. Near the solution ε_g
is a small difference of large overlaps, and should still be right on a logarithmic axis. So the
error must also be a small share of ε_g, down to round-off.
"""

from typing import Any, NamedTuple

import numpy as np

from .._compiled import formula
from .._equations import Dynamics

_MARGIN = 0.1  # of an entry's size
_SMALL = 1e-4  # of a silent student's error: below it, the tolerance falls with ε_g
_FINEST = 3e-14  # of an entry's size


class Tolerance(NamedTuple):
    rtol: float
    margin: float
    small_error: float


def tolerance_for(dynamics: Dynamics, rtol: float) -> Tolerance:
    """The tolerance of a model's runs."""
    margin = _MARGIN / len(dynamics.scales.variances) ** 0.5  # The errors of the bands add up.
    return Tolerance(rtol, margin, _SMALL * (dynamics.silent_error() or 1.0))


@formula
def allowed_error(tolerance: Tolerance, entry: Any, size: Any, eps_g: float) -> Any:
    """For one entry of the state, or for an array of them."""
    rtol, margin, small_error = tolerance
    finest = rtol * max(eps_g, 0.0) / small_error + _FINEST
    return np.minimum(rtol * (margin * size + np.abs(entry)), finest * size)
