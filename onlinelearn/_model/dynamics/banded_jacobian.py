"""The Jacobian among correlated inputs, at a cost in proportion to the bands.

Bands feel each other only through the fields' covariance, C = Σ λₗ Cˡ, and the output weights. So

    J = B + U V

where B has a block for each band, V takes the sums, and U is what a change of those sums does to
every band. Woodbury's identity then solves (s − J) x = b with the blocks and one small matrix.
"""

from collections.abc import Callable

import numpy as np

from ..._base import geometry
from ..._base.checks import Array
from ..._base.differences import Stencil, differences
from .dynamics import Dynamics

_LUMP = 4  # the ratio of the variances that `growth` takes together


class BandedJacobian:
    """Of the mean update at one state. Each sum is nudged by a share of its size.

    ``speed`` is a bound on the fastest rate. ``speeds`` is the fastest that each entry feels, and
    so the measure of its round-off. On the sphere, J holds for changes that keep the lengths.
    """

    def __init__(
        self, dynamics: Dynamics, at: Array, eta: float, stencil: Stencil, nudge: float
    ) -> None:
        layout, self._variances, K = dynamics.layout, dynamics.inputs.variances, dynamics.K
        first, self._weights = np.unique(layout.of_students()[:, :-1]), layout.places["w"]
        self._places = first.astype(int) + np.arange(len(self._variances))[:, None]
        self._terms = _block_terms(dynamics, at, eta, self._places[0])
        top, bottom = self._variances.argmax(), self._variances.argmin()
        self._factors = self._variances / self._variances[top]

        # A sum is nudged by moving some overlap from the slowest band to the fastest, which keeps
        # the lengths. What that does within the two bands belongs to B.
        count, gap = len(first), 1 - self._factors[bottom]
        moved = np.eye(count, count + K) / gap
        directions, within = np.zeros((2, len(at), count + K))
        directions[self._weights, count:] = np.eye(K)
        block, slowest = self._blocks(self._variances[[top, bottom]])
        directions[self._places[top]], directions[self._places[bottom]] = moved, -moved
        within[self._places[top]], within[self._places[bottom]] = block @ moved, -slowest @ moved
        sizes = dynamics.sizes(at)[np.append(self._places[top], self._weights)]
        nudges = (nudge * sizes * directions).T
        changes = differences(lambda x: dynamics.mean_update(x, eta), at, nudges, stencil)
        self._U = np.nan_to_num(changes.T / (nudge * sizes)) - within

        # Bands of one variance, such as a node and its probes, are copies of one kind of block.
        _, self._first, self._kind = np.unique(self._variances, True, True)
        order = np.argsort(self._kind, kind="stable")
        starts = self._kind[order].searchsorted(np.arange(len(self._first)))
        self._copy = order.argsort() - starts[self._kind]
        self._U_of_kinds = np.add.reduceat(self._U[self._places[order]], starts)

        bound = np.abs(self._sums(self._U)) + np.pad(np.abs(block), (0, K))
        self.speed = float((bound @ sizes / sizes).max())
        self.speeds = np.full(len(at), self.speed)
        if not dynamics.rule.keeps_lengths:  # The sphere rescales all bands for a change in any.
            decay = np.abs(self._terms[0]).max()
            self.speeds[self._places] = self.speed * self._factors[:, None] + decay

    def solver(self, shift: complex, share: float = 0.0) -> Callable[[Array], Array]:
        """The function from b to the x with (s − J) x = b, for s = shift + share × ``speeds``."""
        shifts, kind, weights = shift + share * self.speeds, self._kind, self._weights
        first = self._places[self._first]
        own = shifts[first, None] * np.eye(first.shape[1])
        inverses = np.linalg.inv(own - self._blocks(self._variances[self._first]))
        of_overlaps = np.tensordot(self._factors[self._first], inverses @ self._U_of_kinds, 1)
        response = np.vstack([of_overlaps, self._U[weights] / shifts[weights, None]])
        coupling = np.linalg.inv(np.eye(len(response)) - response)

        def within_bands(b: Array) -> Array:
            columns = np.zeros((*first.shape, self._copy.max() + 1), inverses.dtype)
            columns[kind, :, self._copy] = b[self._places]
            x = b / shifts  # which is right for the weights
            x[self._places] = (inverses @ columns)[kind, :, self._copy]
            return x

        def solve(b: Array) -> Array:
            sums = coupling @ self._sums(within_bands(b)[:, None])
            # As two real columns, complex sums spare U a copy.
            return within_bands(b + (self._U @ sums.view(float)).view(sums.dtype)[:, 0])

        return solve

    def growth(self, least: float) -> float:
        """Roughly the largest real part of an eigenvalue, from bands that are lumped together.

        It is zero unless it passes the share ``least`` of the `speeds` that its mode feels.
        """
        variances, m = self._variances[self._first], self._places.shape[1]
        lump = np.floor(np.log(self._factors[self._first].clip(1e-12)) / np.log(_LUMP))
        members = lump == np.unique(lump)[:, None]
        of_bands = self._U_of_kinds
        weights = members * (np.abs(of_bands).sum(axis=(1, 2)) + 1e-300)
        means = weights @ variances / weights.sum(axis=1)
        U = np.vstack([*np.tensordot(members, of_bands, 1), self._U[self._weights]])
        lumped = np.hstack([np.kron(means / variances.max(), U[:, :m]), U[:, m:]])
        for at, block in enumerate(self._blocks(means)):
            lumped[at * m : (at + 1) * m, at * m : (at + 1) * m] += block
        speeds = weights @ self.speeds[self._places[self._first, 0]] / weights.sum(axis=1)
        speeds = np.append(speeds.repeat(m), self.speeds[self._weights])
        # Slowing each entry by that share of its speed leaves only growth that is real.
        return max(0.0, float(np.linalg.eigvals(lumped - least * np.diag(speeds)).real.max()))

    def _blocks(self, variances: Array) -> Array:
        return np.tensordot(np.vander(variances, 3, increasing=True), self._terms, 1)

    def _sums(self, columns: Array) -> Array:
        """V times the columns."""
        overlaps = self._factors @ columns[self._places].reshape(len(self._places), -1)
        return np.vstack([overlaps.reshape(-1, columns.shape[1]), columns[self._weights]])


def _block_terms(dynamics: Dynamics, at: Array, eta: float, places: Array) -> Array:
    """A band's block is the sum of three matrices times 1, λ and λ², as in `write_change`."""
    layout, K, work = dynamics.layout, dynamics.K, dynamics.workspace()
    dynamics.mean_updates(np.array([at]), np.array([eta], float), work, np.empty((1, len(at))))
    step, own = work.step, np.eye(*work.step.G.shape)
    _, decay, kept, others, _ = step.transforms
    H = step.G - step.shrink[:, None] * own  # The students step by λ H [J; B].
    Q, R = (layout.places[name][0] == places[:, None, None] for name in "QR")
    C = geometry.stack(Q, R, np.zeros(dynamics.T.shape))  # one for a change of each overlap
    U, r = H @ C, step.r[:, None]
    changes = {
        "Q": [
            (r + r.T - decay * (1 + kept)) * Q,
            kept * (U[..., :K] + U[..., :K].mT),
            others * U @ H.T,
        ],
        "R": [(r - decay) * R, U[..., K:], 0.0 * R],
    }
    terms = np.empty((3, len(places), len(places)))
    for name, change in changes.items():
        terms[..., places.searchsorted(layout.places[name][0])] = change
    return np.nan_to_num(terms.mT)
