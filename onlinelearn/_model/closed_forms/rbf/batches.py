"""What a minibatch adds to the RBF's mean update, for each of its examples.

The b steps of a batch are independent but for their common mean. So the overlap of two students'
whole steps is b times that of single ones, plus b (b − 1) times that of their means.
"""

from typing import Any

from ...._base.compiled import formula


@formula
def add_common_steps(work: Any, rate: float) -> None:
    """Add (b − 1) times the overlaps of the mean steps to D."""
    units, others = work.units, work.rule.batch_size - 1
    C, G, shrink, moved = units.C, units.G, units.shrink, work.F[0]
    K, n = G.shape
    for b in range(K):
        for p in range(n):
            moved[p] = -shrink[b] * C[b, p]
            for q in range(n):
                moved[p] += G[b, q] * C[q, p]
        for c in range(b, K):
            overlap = -shrink[c] * moved[c]
            for p in range(n):
                overlap += G[c, p] * moved[p]
            if work.W[b, b] != 0:
                overlap += rate**2 * units.a[b] * units.a[c] * _through_weights(work, b, c)
            units.D[b, c] += others * overlap


@formula
def _through_weights(work: Any, b: int, c: int) -> float:
    """In every example, w_d's fluctuation moves centre b along I₂(b, d) [β m_d − (1 − β) m_b]."""
    C, beta, total = work.units.C, work.two.beta, 0.0
    for d in range(len(work.units.D)):
        for e in range(len(work.units.D)):
            crossed = beta * (1 - beta) * (C[d, c] + C[b, e])
            overlap = beta**2 * C[d, e] - crossed + (1 - beta) ** 2 * C[b, c]
            total += work.W[d, e] * work.I2[b, d] * work.I2[c, e] * overlap
    return total
