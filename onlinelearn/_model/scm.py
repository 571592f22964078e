"""`SCM`: the soft committee machine of Saad and Solla."""

from dataclasses import KW_ONLY, dataclass

from .._base import checks
from .._base.errors import InputError
from .model import Model
from .networks.activation import Activation, checked
from .networks.committee import Committee
from .overlaps.teacher import Teacher
from .parts import Parts
from .rules.gradient_descent import GRADIENT_DESCENT
from .rules.rule import Rule
from .tasks.distributions import Correlated, InputDistribution, Isotropic
from .tasks.inputs import Inputs
from .tasks.task import Task


@dataclass(frozen=True)
class SCM(Model):
    """A soft committee machine, Σᵢ wᵢ g(Jᵢ·ξ), that learns from inputs ξ ~ N(0, I) by default.

    With Δ = label − output, each example changes the student by

        Jᵢ += (η/N) wᵢ g′(Jᵢ·ξ) Δ ξ − (γ/N) Jᵢ        wᵢ += (ρη/N) g(Jᵢ·ξ) Δ

    Time is α = examples / N, and the theory is exact as N → ∞.

    Parameters
    ----------
    teacher
        The network that labels the examples.
    N
        The input dimension. Needed to sample a student, to simulate, and for variances and batches.
    activation
        ``"erf"`` for g(x) = erf(x/√2), ``"relu"``, ``"linear"``, ``"abs"``, ``"tanh"``,
        ``"softplus"``, ``"gelu"``, ``"square"``, ``"hermite2"`` for x² − 1, ``"hermite3"`` for
        x³ − 3x, or an `Activation`. The first three have closed forms, and are the quickest.
    teacher_activation
        The same for the teacher, if it differs from the student's.
    noise_variance
        The variance of the Gaussian noise on each label.
    weight_decay
        γ, which acts on the first layer only.
    eta_w_ratio
        ρ. Zero holds the output weights fixed.
    spherical
        Scale each student vector back to its starting length after every step.
    batch_size
        b. A step is the sum of those of b examples, all taken from the same weights. Time still
        counts examples, and the theory becomes a map with steps of b/N.
    inputs
        `Inputs` with a covariance of their own, or data. They give N.

    Examples
    --------
    >>> model = ol.SCM(ol.Teacher.isotropic(2), noise_variance=0.1)
    >>> ds = ol.solve(model, model.random_student(K=2, seed=0), eta=0.5, until=3000)
    >>> print(ds.eps_g.sel(time=3000).values.round(4))  # the floor that the noise leaves
    [0.0114]
    """

    teacher: Teacher
    _: KW_ONLY
    N: int | None = None
    activation: str | Activation = "erf"
    noise_variance: float = 0.0
    weight_decay: float = 0.0
    eta_w_ratio: float = 0.0
    teacher_activation: str | Activation | None = None
    spherical: bool = False
    batch_size: int = 1
    inputs: Inputs | None = None

    _kind = "scm"
    _network = Committee

    def _assemble(self) -> Parts:
        own, other = checked("activation", self.activation), self.teacher_activation
        other = own if other is None else checked("teacher_activation", other)
        vars(self).update(activation=own, teacher_activation=None if other == own else other)
        vars(self).update(spherical=checks.flag("spherical", self.spherical))
        task = Task(self._input_distribution(), Committee(other), self.noise_variance)
        if self.batch_size > 1:
            self._dimensions(f"batch_size = {self.batch_size}, a step of b/N,")
        rule = Rule(
            GRADIENT_DESCENT, self.eta_w_ratio, self.weight_decay, self.batch_size, self.spherical
        )
        return Parts(task, Committee(own), rule)

    def _input_distribution(self) -> InputDistribution:
        if self.inputs is None:
            return Isotropic(self.teacher, self.N)
        checks.instance("inputs", self.inputs, Inputs, "Make it with Inputs.from_data(X).")
        if self.N not in (None, self.inputs.N):
            raise InputError(
                f"N = {self.N}, but the inputs have {self.inputs.N} components. Leave N out."
            )
        vars(self).update(N=self.inputs.N)
        return Correlated(self.teacher, self.inputs)
