"""The RBF's theory with W = Cov(w) in its state.

A weight's step is r s_b Δ with r = ρη/K, which does not shrink with N. The error is quadratic in w,
so W is all that it needs of w's distribution. Left out are the covariance of w with the centres,
and w's third and fourth moments.
"""

import functools
from typing import NamedTuple

from ...._base.checks import Array
from ...._base.compiled import Kernel, formula
from . import covariance, equations


class Workspace(NamedTuple):
    mean: equations.Workspace
    places: Array  # (K, K) where W is in the state


@formula
def read_covariance(state: Array, work: Workspace) -> None:
    """Put a state's W where the mean update looks for it."""
    for b in range(len(work.places)):
        for c in range(len(work.places)):
            work.mean.W[b, c] = state[work.places[b, c]]


# The compiler may fuse other products on the diagonal than off it, which would part equal units.
@functools.partial(formula, fastmath=False)
def covariance_update(eta: float, work: Workspace, out: Array) -> None:
    """ΔW_bc = −r (I₂W + W I₂)_bc + r² ⟨s_b s_c Δ²⟩ − Δw_b Δw_c, after the mean update."""
    mean, K = work.mean, len(work.places)
    I2, W, dw, r = mean.I2, mean.W, mean.units.dw, mean.rule.eta_w_ratio * eta / K
    others = 0.0 if mean.first_order else mean.rule.batch_size - 1
    for b in range(K):
        for c in range(b, K):
            ours = theirs = 0.0  # summed apart, so that an exact symmetry stays exact
            for d in range(K):
                ours += I2[b, d] * W[c, d]
                theirs += I2[c, d] * W[b, d]
            kicks = 0.0 if mean.first_order else r**2 * mean.squared_errors[b, c] - dw[b] * dw[c]
            for d in range(K if others else 0):  # All examples of a batch see the same weights.
                for e in range(K):
                    kicks += others * r**2 * I2[b, d] * W[d, e] * I2[c, e]
            out[work.places[b, c]] = kicks - r * (ours + theirs)


@Kernel
def mean_updates(states: Array, rates: Array, work: Workspace, out: Array) -> None:
    for row in range(len(states)):
        read_covariance(states[row], work)
        equations.mean_update(states[row], rates[row], work.mean, out[row])
        covariance_update(rates[row], work, out[row])


@Kernel
def errors(states: Array, work: Workspace, out: Array) -> None:
    for row in range(len(states)):
        read_covariance(states[row], work)
        out[row] = equations.error(states[row], work.mean)


def covariances(states: Array, rates: Array, work: Workspace, out: Array) -> None:
    """Cov(Δstate) at each state."""
    _covariances(states, rates, work, covariance.new_scratch(work.mean), out)


@Kernel
def _covariances(
    states: Array, rates: Array, work: Workspace, scratch: covariance.Scratch, out: Array
) -> None:
    for row in range(len(states)):
        read_covariance(states[row], work)
        covariance.update_covariance(states[row], rates[row], work.mean, scratch, out[row])
