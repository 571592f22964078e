"""The radial basis function network of Freeman and Saad."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ...._base import checks
from ...._base.errors import warn
from ...._results import blocks
from ...model import Clock, Kernels, Model, RandomStart, Step, UnitKind
from ...overlaps.networks import Teacher
from ...state import state_layout
from ...units import Units
from . import covariance, equations, weight_fluctuations


@dataclass(frozen=True)
class RBF(Model):
    """A network Σ_b w_b s_b, with s_b = exp(−‖ξ − m_b‖² / 2σ_B²) and inputs ξ ~ N(0, σ_ξ² I).

    With Δ = label − output, each example changes the student by

        m_b += η/(N σ_B²) w_b s_b Δ (ξ − m_b) − (γ/N) m_b        w_b += (ρη/K) s_b Δ

    Time is the number of examples P, and the theory iterates the mean of this step at finite N.
    If the output weights are trained, it follows their covariance too.

    Parameters
    ----------
    teacher
        The network that labels the examples.
    N
        The input dimension.
    basis_variance
        σ_B², the square of a unit's width.
    input_variance
        σ_ξ², the variance of each component of an input.
    noise_variance
        The variance of the Gaussian noise on each label.
    weight_decay
        γ, which acts on the centres only.
    eta_w_ratio
        ρ. Zero holds the output weights fixed.
    batch_size
        b. A step is the sum of those of b examples, all taken from the same weights. Time still
        counts examples.

    Examples
    --------
    >>> model = ol.RBF(ol.Teacher.isotropic(2), N=5)
    >>> ds = ol.solve(model, model.random_student(K=2, seed=0), eta=1.0, until=1000)
    >>> print(ds.eps_g.sel(eta=1.0, time=[0, 1000]).values.round(4))  # time counts examples
    [0.0644 0.0012]
    """

    teacher: Teacher
    _: KW_ONLY
    N: int
    basis_variance: float = 1.0
    input_variance: float = 1.0
    noise_variance: float = 0.0
    weight_decay: float = 0.0
    eta_w_ratio: float = 1.0
    batch_size: int = 1

    _kind = "rbf"
    _title = "RBF network"
    _clock = Clock(discrete=True, symbol="P", meaning="examples")
    _start = RandomStart(square_norm=0.1, asymmetry=1e-6, weight=0.1)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("basis_variance", "input_variance"):
            value = checks.number(name, getattr(self, name), positive=True)
            object.__setattr__(self, name, value)
        if equations.product_of(2, self._rule()).peak == 0:
            warn(
                f"With N = {self.N} and basis_variance = {self.basis_variance} no input comes near "
                "a centre: every response rounds to zero, and so will the error. Widen the units, "
                "to a basis_variance of about N times the input_variance."
            )

    def _kernels(self, threaded: bool) -> Kernels:
        return Kernels(equations.mean_updates, equations.errors, covariance.covariances)

    def _step(self) -> Step:
        return Step(equations.sgd_step, equations.bump)

    def _seconds(self, K: int, n: int) -> float:
        return 0.0  # BLAS shares it out by itself, and there is only one way to iterate

    def _rule(self) -> equations.Rule:
        return equations.Rule(*(float(getattr(self, name)) for name in equations.Rule._fields))

    def _workspace(self, units: Units, first_order: bool, threads: int) -> Any:
        return equations.new_workspace(units, self._rule(), first_order)

    def _unit_kind(self) -> UnitKind:
        return UnitKind(width=self.basis_variance)

    def _input_variance(self) -> float:
        return self.input_variance

    def _weights_fluctuate(self) -> bool:
        return self.eta_w_ratio > 0

    def _kurtosis(self) -> float:
        ratio = self.input_variance / self.basis_variance  # for a centre at the origin
        return float(np.exp(min(self.N / 2 * np.log1p(4 * ratio**2 / (1 + 4 * ratio)), 700)))

    def _with_weight_fluctuations(self) -> Model:
        twin = object.__new__(_FluctuatingRBF)  # checked already, and it should not warn again
        vars(twin).update(vars(self))
        return twin


class _FluctuatingRBF(RBF):
    """The same network, in the theory that follows the covariance of its output weights."""

    _blocks = (*RBF._blocks, blocks.W_COV)

    def _kernels(self, threaded: bool) -> Kernels:
        theory = weight_fluctuations
        return Kernels(theory.mean_updates, theory.errors, theory.covariances)

    def _workspace(self, units: Units, first_order: bool, threads: int) -> Any:
        places = state_layout(self._blocks, len(units.D), len(units.C) - len(units.D)).places
        mean = super()._workspace(units, first_order, threads)
        return weight_fluctuations.Workspace(mean, places["w_cov"].astype(np.uint64))
