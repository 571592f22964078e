"""The Jacobian among correlated inputs, at a cost in proportion to the bands.

Bands feel each other only through the fields' covariance, C = Σ λₗ Cˡ, and the output weights. So

    J = B + U V

where B has a block for each band, V takes the sums, and U is what a change of those sums does to
every band. Woodbury's identity then solves (s − J) x = b with the blocks and one small matrix.
"""

from collections.abc import Callable

import numpy as np

from ..._base.checks import Array
from ..._base.differences import Stencil, differences
from ..overlaps.state import StateLayout
from .dynamics import Dynamics

_LUMP = 4  # the ratio of the variances that `growth` takes together


class BandedJacobian:
    """Of a mean update in continuous time, with each sum nudged by this share of its size."""

    def __init__(
        self, dynamics: Dynamics, at: Array, eta: float, stencil: Stencil, nudge: float
    ) -> None:
        layout, self._variances = dynamics.layout, dynamics.inputs.variances
        self._weights = layout.places["w"]
        first = np.unique(layout.of_students()[:, :-1]).astype(int)
        self._places = first + np.arange(len(self._variances))[:, None]  # (bands, overlaps)
        self._distinct, self._kind = np.unique(self._variances, return_inverse=True)

        dynamics.mean_updates(
            at[None], np.array([eta], float), work := dynamics.workspace(), at[None] * 0
        )
        step, K = work.step, dynamics.K
        own = np.eye(*step.G.shape)
        self._per_variance, self._constant = (
            _moved(layout, self._places[0], np.nan_to_num(H))
            for H in (
                step.G - step.shrink[:, None] * own,
                (step.r - step.transforms.decay)[:, None] * own,
            )
        )

        top = self._variances.argmax()  # Each sum is nudged in this band.
        nudged = np.append(self._places[top], self._weights)
        self._factors = self._variances / self._variances[top]
        sizes = dynamics.sizes(at)[nudged]
        nudges = np.zeros((len(nudged), len(at)))
        nudges[np.arange(len(nudged)), nudged] = nudge * sizes
        changes = differences(lambda x: dynamics.mean_update(x, eta), at, nudges, stencil)
        self._U = np.nan_to_num(changes.T / (nudge * sizes))
        block = self._blocks(self._variances[[top]])[0]
        self._U[self._places[top], :-K] -= block

        whole = np.abs(self._sums(self._U)) + np.pad(np.abs(block), (0, K))
        self.speed = float((whole @ sizes / sizes).max())
        # The fastest rate that each entry feels, and so the measure of its round-off.
        self.speeds = np.full(len(at), self.speed)
        self.speeds[self._places] = (
            self.speed * self._factors[:, None] + np.abs(self._constant).max()
        )

    def solver(self, shift: complex) -> Callable[[Array], Array]:
        """The function from b to the x with (shift − J) x = b."""
        blocks = shift * np.eye(len(self._constant)) - self._blocks(self._distinct)
        inverses = np.linalg.inv(blocks)[self._kind]

        def within_bands(columns: Array) -> Array:
            solved = columns / shift  # which is right for the weights
            solved[self._places] = inverses @ columns[self._places]
            return solved

        Z = within_bands(self._U)
        coupling = np.linalg.inv(np.eye(Z.shape[1]) - self._sums(Z))

        def solve(b: Array) -> Array:
            x = within_bands(b[:, None])
            return (x + Z @ (coupling @ self._sums(x)))[:, 0]

        return solve

    def growth(self) -> float:
        """Roughly the largest real part of an eigenvalue, from bands that are lumped together."""
        variances, m = self._variances, len(self._constant)
        lump = np.floor(np.log(self._factors.clip(1e-12)) / np.log(_LUMP))
        members = lump == np.unique(lump)[:, None]
        of_bands = self._U[self._places]
        weights = members * (np.abs(of_bands).sum(axis=(1, 2)) + 1e-300)
        means = weights @ variances / weights.sum(axis=1)
        U = np.vstack([*np.tensordot(members, of_bands, 1), self._U[self._weights]])
        lumped = np.hstack([np.kron(means / variances.max(), U[:, :m]), U[:, m:]])
        for at, block in enumerate(self._blocks(means)):
            lumped[at * m : (at + 1) * m, at * m : (at + 1) * m] += block
        return float(np.linalg.eigvals(lumped).real.max())

    def _blocks(self, variances: Array) -> Array:
        return variances[:, None, None] * self._per_variance + self._constant

    def _sums(self, columns: Array) -> Array:
        """V times the columns."""
        overlaps = self._factors @ columns[self._places].reshape(len(self._places), -1)
        return np.vstack([overlaps.reshape(-1, columns.shape[1]), columns[self._weights]])


def _moved(layout: StateLayout, places: Array, H: Array) -> Array:
    """The matrix by which the first band's overlaps change, if the students step by H [J; B]."""
    K = layout.K
    Q, R = (layout.places[name][0] == places[:, None, None] for name in "QR")
    half = H[:, :K] @ Q + H[:, K:] @ R.mT
    columns = np.empty((len(places), len(places)))
    for name, change in (("Q", half + half.mT), ("R", H[:, :K] @ R)):
        columns[:, places.searchsorted(layout.places[name][0])] = change
    return columns.T
