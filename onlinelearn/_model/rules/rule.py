"""What a learning rule is.

A `Step` answers one example with two numbers for each student unit, δᵢ and dwᵢ. The unit moves by

    Jᵢ += (η/N) δᵢ ξ        wᵢ += (ρη/N) dwᵢ

or in an RBF network by (η/N) δᵢ (ξ − Jᵢ) and (ρη/K) dwᵢ. Simulations take this step, and the theory
averages it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._base.checks import Array


class Example(NamedTuple):
    """One input ξ as the network meets it. The K students come first among the n = K + M units."""

    fields: Array  # (n,) Vₚ·ξ, for each unit's vector Vₚ
    square_norms: Array  # (n,) Vₚ·Vₚ
    w: Array  # (n,) output weights
    g: Array  # (n,) each unit's output
    slope: Array  # (n,) and its slope
    delta: Array  # (K,) for the step to fill in
    dw: Array  # (K,) likewise


def new_example(square_norms: Array, w: Array, w_teacher: Array) -> Example:
    """Working arrays for the examples of one student."""
    weights = np.concatenate([w, w_teacher])
    fields, g, slope = np.zeros((3, len(weights)))
    return Example(fields, square_norms.copy(), weights, g, slope, *np.zeros((2, len(w))))


class Step(NamedTuple):
    """``formula(example, output, label)`` fills in the example's ``delta`` and ``dw``."""

    formula: Callable[[Example, float, float], None]
    # Whether it descends ½ (label − output)². The analyses near a solution or a plateau need that.
    is_gradient: bool = False


@dataclass(frozen=True)
class Rule:
    """A step, with the settings that `transforms` applies to any step."""

    step: Step
    eta_w_ratio: float = 0.0  # ρ
    weight_decay: float = 0.0  # γ
    batch_size: int = 1
    keeps_lengths: bool = False  # whether each vector is scaled back after each step

    @property
    def trains_weights(self) -> bool:
        """Whether the output weights move."""
        return self.eta_w_ratio > 0
