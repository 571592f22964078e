"""The RBF network's units: Gaussian bumps around their centres."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ..._base.compiled import inline
from ..._base.compiled.functions import exp
from ..._results.blocks import W_COV, Block
from .network import Clock, Network, RandomStart, Response, UnitKind


@inline
def bump(precision: float, x: float, square_distance: float) -> tuple[float, float]:
    """s = exp(−‖ξ − m‖² / 2σ_B²) and its slope s/σ_B², for ``precision`` = 1/σ_B²."""
    s = exp(-0.5 * precision * square_distance)
    return s, precision * s


@dataclass(frozen=True)
class RadialBasis(Network):
    """Σ_b w_b exp(−‖ξ − m_b‖² / 2σ_B²)."""

    basis_variance: float
    more_blocks: tuple[Block, ...] = field(default=(), compare=False)

    title = "RBF network"
    clock = Clock(counts_examples=True, symbol="P", meaning="examples")
    start = RandomStart(square_norm=0.1, asymmetry=1e-6, weight=0.1)
    is_radial = True
    has_large_weight_steps = True

    @property
    def units(self) -> UnitKind:
        return UnitKind(width=self.basis_variance)

    def response(self, teacher: Self) -> tuple[Response, tuple[Any, Any]]:
        return bump, (1 / self.basis_variance, 1 / teacher.basis_variance)

    @property
    def blocks(self) -> tuple[Block, ...]:
        return *super().blocks, *self.more_blocks

    def weight_rate(self, K: int) -> float:
        return 1 / K

    def kurtosis(self, N: int | None, input_variance: float) -> float:
        assert N is not None
        ratio = input_variance / self.basis_variance  # for a centre at the origin
        return math.exp(min(N / 2 * math.log1p(4 * ratio**2 / (1 + 4 * ratio)), 700))

    def with_weight_covariance(self) -> Self:
        return replace(self, more_blocks=(W_COV,))
