"""The RBF's theory with W = Cov(w) in its state.

A weight's step is r s_b Δ with r = ρη/K, which does not shrink with N. The error is quadratic in w,
so W is all that it needs of w's distribution. Left out are the covariance of w with the centres,
and w's third and fourth moments.
"""

import functools

from ...._base.checks import Array
from ...._base.compiled import formula, inline
from .equations import Workspace


@inline
def read_covariance(state: Array, work: Workspace) -> None:
    """Put a state's W where the mean update looks for it. Without one it stays zero."""
    for b in range(len(work.W_places)):
        for c in range(len(work.W_places)):
            work.W[b, c] = state[work.W_places[b, c]]


# The compiler may fuse other products on the diagonal than off it, which would part equal units.
@functools.partial(formula, fastmath=False)
def covariance_update(eta: float, work: Workspace, out: Array) -> None:
    """ΔW_bc = −r (I₂W + W I₂)_bc + r² ⟨s_b s_c Δ²⟩ − Δw_b Δw_c, after the mean step."""
    step, K, others = work.step, len(work.W_places), work.step.transforms.others
    I2, W, dw, r = work.I2, work.W, step.dw, step.weight_rate * eta
    for b in range(K):
        for c in range(b, K):
            ours = theirs = 0.0  # summed apart, so that an exact symmetry stays exact
            for d in range(K):
                ours += I2[b, d] * W[c, d]
                theirs += I2[c, d] * W[b, d]
            kicks = 0.0 if step.first_order else r**2 * work.squared_errors[b, c] - dw[b] * dw[c]
            for d in range(K if others else 0):  # All examples of a batch see the same weights.
                for e in range(K):
                    kicks += others * r**2 * I2[b, d] * W[d, e] * I2[c, e]
            out[work.W_places[b, c]] = kicks - r * (ours + theirs)


@inline
def add_batch_overlaps(eta: float, work: Workspace) -> None:
    """The examples of a batch share the weights' fluctuation, so their steps overlap more."""
    step, others = work.step, work.step.transforms.others
    rate = eta / (work.constants.N * work.constants.basis_variance)
    for b in range(len(step.D) if others else 0):
        for c in range(b, len(step.D)):
            step.D[b, c] += others * rate**2 * step.a[b] * step.a[c] * _through_weights(work, b, c)


@formula
def _through_weights(work: Workspace, b: int, c: int) -> float:
    """In every example, w_d's fluctuation moves centre b along I₂(b, d) [β m_d − (1 − β) m_b]."""
    C, beta, total = work.step.C, work.two.beta, 0.0
    for d in range(len(work.W_places)):
        for e in range(len(work.W_places)):
            crossed = beta * (1 - beta) * (C[d, c] + C[b, e])
            overlap = beta**2 * C[d, e] - crossed + (1 - beta) ** 2 * C[b, c]
            total += work.W[d, e] * work.I2[b, d] * work.I2[c, e] * overlap
    return total
