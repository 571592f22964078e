"""Plain SGD: the students' vectors and each input have all N coordinates."""

import numpy as np

from ..._base.compiled import inline
from ..._base.compiled.matrices import dot
from ..._model.units import Example
from .training import Network

__all__ = ["coordinates", "dot", "draw", "move"]


def coordinates(N: int, units: int) -> int:
    """The length of a stored vector."""
    return N


@inline
def draw(net: Network, rng: np.random.Generator) -> None:
    """The next input."""
    for j in range(len(net.xi)):
        net.xi[j] = rng.standard_normal()


@inline
def move(net: Network, example: Example) -> None:
    """Jᵢ ← keep Jᵢ + pull ξ."""
    for i in range(len(net.J)):
        J, keep, pull = net.J[i], example.keep[i], example.pull[i] * net.input_std
        for j in range(len(J)):
            J[j] = keep * J[j] + pull * net.xi[j]
