"""As `vectors`, where an update waits for the steps of a whole minibatch."""

from ..._base.compiled import inline
from ..._base.compiled.matrices import dot
from ..._model.rules.rule import Example
from .learner import Learner
from .vectors import axes, draw

__all__ = ["add_to_batch", "axes", "batch_totals", "dot", "draw", "move"]


@inline
def add_to_batch(net: Learner, example: Example) -> None:
    """Add one example's step to the batch's."""
    for i in range(len(net.J)):
        total, delta = net.vector_sums[i], example.delta[i]
        for j in range(len(total)):
            total[j] += delta * net.xi[j]
        net.sums[0, i] += delta
        net.sums[1, i] += example.dw[i]


@inline
def batch_totals(
    net: Learner, example: Example, square_norm: float, i: int
) -> tuple[float, float, float, float]:
    """Σ δᵢ, Σ dwᵢ, and the overlaps of Σ δᵢ ξ with Jᵢ and with itself."""
    total = net.vector_sums[i]
    return net.sums[0, i], net.sums[1, i], dot(total, net.J[i]), dot(total, total)


@inline
def move(net: Learner, example: Example) -> None:
    """Jᵢ ← keep Jᵢ + pull Σ δᵢ ξ, and begin another batch."""
    for i in range(len(net.J)):
        J, total, keep, pull = net.J[i], net.vector_sums[i], net.keep[i], net.pull[i]
        for j in range(len(J)):
            J[j], total[j] = keep * J[j] + pull * total[j], 0.0
        net.sums[0, i] = net.sums[1, i] = 0.0
