"""Gradient descent on the square loss, the rule of both papers."""

from ..._base.compiled import inline
from .rule import Example, Step


@inline
def step(example: Example, output: float, label: float) -> None:
    """δᵢ = wᵢ g′ᵢ Δ and dwᵢ = gᵢ Δ, with Δ = label − output."""
    difference = label - output
    for i in range(len(example.delta)):
        example.delta[i] = example.w[i] * example.slope[i] * difference
        example.dw[i] = example.g[i] * difference


GRADIENT_DESCENT = Step(step, is_gradient=True)
