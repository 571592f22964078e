"""`convergence`: the mean update, linearised about the solution.

Let Z = Q − R − Rᵀ + T be the overlaps of the differences between each student and its teacher
unit. The η² term is a mean of Δ², which is linear in Z but quadratic in the changes of R and w.
In the variables (Z, R, w) the Jacobian is therefore block triangular:

    ⎡ η A + η² B    0  ⎤        Z: the scatter that SGD's own noise keeps up
    ⎣     …        η H ⎦        R and w: the drift down the gradient

Three matrices give the eigenvalues at every η, and an eigenvalue of the first block is zero
where 1/η is one of −A⁻¹B. A covariance of the output weights is scatter too, and joins Z.
"""

from collections.abc import Callable

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..._base import blas, checks, limits, workers
from ..._base.checks import Array
from ..._base.errors import InputError
from ..._model import Dynamics, Model, theory_of
from ..._results import layout
from ..._run.plan import learning_rates
from . import groups, linearisation
from .modes import Variables, spectrum_variables
from .symmetric_ansatz import SymmetricDynamics

_USUAL_TRIALS = 40  # in one search for a best rate
_LINEARISED, _HALFWAY = 0.1, 0.55  # the share of the work that is done before each search
_LEAST_ANGLE = 0.05  # between two teacher units with a kinked activation


def convergence(
    model: Model,
    eta: ArrayLike | None = None,
    *,
    reduced: bool = False,
    weight_fluctuations: bool | None = None,
) -> xr.Dataset:
    """How fast a student with as many units as its teacher closes in on it, and up to which η.

    Parameters
    ----------
    model
        Gradient descent on the square loss, without noise, weight decay or dropout. Fixed output
        weights equal the teacher's.
    eta
        Learning rates at which to give the eigenvalues.
    reduced
        Follow only the papers' four variables (Q, C, R, S). This needs a teacher whose units are
        all alike and fixed output weights, and is quick at any K.
    weight_fluctuations
        As in `solve`.

    Returns
    -------
    xarray.Dataset
        ``eta_max``, above which the solution is unstable; ``eta_opt``, at which its slowest mode
        decays fastest; ``eta_opt_error``, at which ``eps_g`` falls fastest near the solution,
        though it may be too high for a random start; and the number of ``zero_modes``, along which
        nothing decays. With ``eta``, also ``eigenvalue`` and ``eigenvalue_imag`` against ``eta``
        and ``mode``: those of the Jacobian of the mean update per unit of time, largest first.
        Above 2,000 overlaps over all the bands of `Inputs`, the modes are those of groups of
        neighbouring bands.

    Examples
    --------
    >>> rates = ol.convergence(ol.SCM(ol.Teacher.isotropic(3)))
    >>> print(f"stable below {rates.eta_max:.3f}, fastest at {rates.eta_opt_error:.3f}")
    stable below 1.621, fastest at 1.280
    """
    model = theory_of(model, weight_fluctuations)
    reduced = checks.flag("reduced", reduced)
    rates = None if eta is None else learning_rates(eta)
    Dynamics(model, 1).check_is_gradient("convergence")
    if reason := model._parts.why_teacher_is_no_fixed_point():
        raise InputError(reason)
    dynamics = Dynamics(model, model.teacher.M)
    variables = Variables(groups.within_reach(dynamics).model, dynamics.K, reduced=reduced)
    if rates is not None:
        limits.memory("The result", 6 * len(rates) * len(variables.directions), "the list eta")

    dynamics.check_accuracy(dynamics.T)
    dynamics.check_differentiable("convergence")
    spectrum = _Spectrum(variables, dynamics.stride)
    found: dict[str, xr.Variable] = {}

    def find_rates(_: int) -> None:
        spectrum.linearise()
        eta_max = spectrum.eta_max()
        values = {
            "eta_max": eta_max,
            "eta_opt": _lowest(spectrum.slowest, eta_max, _LINEARISED, _HALFWAY),
            "eta_opt_error": _lowest(spectrum.growth_of_error, eta_max, _HALFWAY, 1),
            "zero_modes": spectrum.zero_modes,
        }
        found.update({name: layout.variable(name, value) for name, value in values.items()})

    with blas.one_thread():
        workers.run_jobs(find_rates, 1, "convergence")
        if rates is not None:
            found |= spectrum_variables(spectrum.table(rates))
    coordinates = dynamics.coordinates()
    title = f"{dynamics.title}, K = M = {dynamics.K}: convergence"
    return layout.dataset("convergence", title, found, coordinates, eta=rates, reduced=int(reduced))


class _Spectrum:
    """The eigenvalues at the solution, apart from those that are zero at every η."""

    def __init__(self, variables: Variables, stride: float) -> None:
        self._variables, self._stride = variables, stride
        self._full, self._first = variables.equations, variables.new_equations(first_order=True)
        self._layout = self._full.layout
        T, w = self._full.T_in_state, self._full.w_teacher
        self._solution = self._layout.pack(Q=T, R=T, w=w)
        self._sizes = linearisation.natural_sizes(self._full, self._solution)
        room = 1.0 if self._full.smooth else _least_sine(T) ** 2
        self._inward = room * self._sizes * self._layout.pack(Q=np.eye(len(w)))
        near = self._solution + 1e-3 * self._inward
        if (unit := linearisation.balanced_rate(self._first, self._full, near)) is None:
            raise _out_of_reach()
        self._unit = unit  # A, B and H are per this η

    def linearise(self) -> None:
        """Find A, B and the eigenvalues of H, which the other methods need."""
        count, directions = self._variables.scatter_count, self._variables.directions
        at_fixed_Z = directions[count:] + self._cross_terms(directions[count:])
        first = self._slopes(self._first, directions[:count])
        drift = self._slopes(self._first, at_fixed_Z)
        full = self._slopes(self._full, directions[:count])
        if not max(first.error, drift.error, full.error) < linearisation.WORST_ERROR:
            raise _out_of_reach()

        A, B = self._change_of_Z(first.rows), self._change_of_Z(full.rows - first.rows)
        lengths = linearisation.lengths_of(directions[:count], self._sizes)
        A, B = (matrix * lengths / lengths[:, None] for matrix in (A, B))  # in units of the sizes
        axes, strengths, _ = np.linalg.svd(A)
        axes = axes[:, _is_resolved(strengths, first.error)]
        self._A, self._B = axes.T @ A @ axes, axes.T @ B @ axes
        # The drift descends a gradient, so its eigenvalues are real, and above zero only by error.
        rates = np.linalg.eigvals(self._variables.components(drift.rows)[:, count:]).real
        self._drift = rates[_is_resolved(rates, max(drift.error, rates.max() / -rates.min()))]
        self.zero_modes = len(directions) - len(self._A) - len(self._drift)

    def table(self, rates: Array) -> Array:
        """All eigenvalues, the zero ones too, in a row for each learning rate."""
        rows = np.zeros((len(rates), len(self._variables.directions)), complex)

        def job(index: int) -> None:
            rows[index, self.zero_modes :] = self._at(rates[index])

        workers.run_jobs(job, len(rates), "eigenvalues")
        return rows

    def _at(self, eta: float) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            x = eta / self._unit
            scatter = x * (self._A + x * self._B)
        if not np.isfinite(scatter).all():
            raise InputError(f"eta = {eta:g} makes the eigenvalues overflow. Give a lower rate.")
        workers.checkpoint()
        return np.concatenate([np.linalg.eigvals(scatter), x * self._drift])

    def slowest(self, eta: float) -> float:
        """The growth of the least stable mode."""
        return self._largest_growth(self._at(eta))

    def growth_of_error(self, eta: float) -> float:
        """The growth of ε_g, which is linear in the scatter but quadratic in the drift."""
        scatter, drift = np.split(self._at(eta), [len(self._A)])
        return self._largest_growth(np.append(scatter, drift * (2 + self._stride * drift)))

    def _largest_growth(self, values: Array) -> float:
        """(|1 + sλ| − 1) / s for steps of length s, with the digits of a tiny λ kept."""
        s = self._stride
        growth = (2 * values.real + s * np.abs(values) ** 2) / (1 + np.abs(1 + s * values))
        return float(growth.max())

    def eta_max(self) -> float:
        """Where the scatter stops decaying or, in discrete steps, the drift overshoots."""
        limit = 1 / np.linalg.eigvals(np.linalg.solve(-self._A, self._B)).real.max()
        if self._stride:
            limit = min(limit, 2 / (self._stride * np.abs(self._drift).max()))
        return float(limit * self._unit)

    def _slopes(
        self, equations: Dynamics | SymmetricDynamics, directions: Array
    ) -> linearisation.Slopes:
        def update(states: Array) -> Array:
            return equations.mean_update(states, self._unit)

        arguments = (update, self._solution, directions, self._sizes)
        if equations.smooth:
            return linearisation.smooth_slopes(*arguments)
        return linearisation.slopes_from_inside(*arguments, self._inward)

    def _cross_terms(self, changes: Array) -> Array:
        """R + Rᵀ in the place of Q, by which changes of Q and of Z differ."""
        R = self._layout.unpack(changes)["R"]
        return self._layout.pack(Q=R + R.mT)

    def _change_of_Z(self, rows: Array) -> Array:
        changes = self._variables.components(rows - self._cross_terms(rows))
        return changes[:, : self._variables.scatter_count].T


def _lowest(function: Callable[[float], float], end: float, *progress: float) -> float:
    """The η from 0 to ``end`` at which the function is lowest: often a kink, where modes cross.

    ``progress`` is the share of the job that is done before the search, and after it.
    """
    from scipy.optimize import minimize_scalar

    shares = iter(np.linspace(progress[0], progress[1], _USUAL_TRIALS))

    def reporting(eta: float) -> float:
        workers.checkpoint(next(shares, progress[1]))
        return function(eta)

    options = {"xatol": 1e-9 * end}
    return float(minimize_scalar(reporting, bounds=(0, end), method="bounded", options=options).x)


def _is_resolved(values: Array, error: float) -> Array:
    """Which of a matrix's eigenvalues or singular values stand clear of its error."""
    return np.abs(values) > max(1e-12, 10 * error) * np.abs(values).max()


def _least_sine(T: Array) -> float:
    """The sine of the smallest angle between two teacher units, which must keep clear of zero."""
    norms = np.sqrt(T.diagonal())
    if norms.min() > 0:
        cosine = np.abs(np.triu(T / np.outer(norms, norms), 1)).max()
        if cosine < np.cos(_LEAST_ANGLE):
            return float(np.sqrt(1 - cosine**2))
    raise InputError(
        f"T = {checks.shown(T)} has a zero vector, or two that are within {_LEAST_ANGLE} radians "
        "of parallel. This activation has a kink, so the mean update has no Jacobian at such "
        "units. Give a teacher whose vectors point in different directions."
    )


def _out_of_reach() -> InputError:
    return InputError(
        "Near this model's solution the mean update is zero, or lost in round-off, so it has no "
        "rate of convergence. Give a teacher with weights that are not all zero and with norms "
        "of order one, and units that the inputs reach (for an RBF, wider ones or a lower N)."
    )
