"""The principal axes of the training rows, along which the theory follows SGD's scatter.

A unit's field is x·J, so a small change of J moves it through the *lever* x. An RBF unit feels
‖x − J‖², and its lever is x − J. A step, too, is δ times the lever.
"""

import numpy as np

from ..._base import geometry, limits
from ..._base.checks import Array

_SAME = 1e-12  # of the largest eigenvalue: closer ones share a band, and a smaller one is zero


class Axes:
    """Axes with one eigenvalue form a *band*. Those outside the rows' span are left out.

    Products of two levers are linear in a row's `features`, so sums over the rows are matrix
    products. The methods here are for the lever x.
    """

    def __init__(self, X: Array) -> None:
        limits.at_most("The smaller side of X", min(X.shape), limits.COVARIANCE, "it, or simulate")
        values, axes = geometry.principal_axes(X)
        values = values[: max(1, (values > _SAME * values[0]).sum())]
        self._vectors = np.ascontiguousarray(axes[:, : len(values)])  # (N, rank)
        self._starts = np.flatnonzero(np.diff(values, prepend=np.inf) < -_SAME * values[0])
        self.variances = values[self._starts]
        self.counts = np.diff(self._starts, append=len(values))

    def features(self, X: Array) -> Array:
        """(rows, F). Here, each row's mean square coordinate in each band."""
        squares = X @ self._vectors
        squares *= squares
        if len(self.counts) == squares.shape[1]:
            return squares
        return np.add.reduceat(squares, self._starts, axis=1) / self.counts

    def to_features(self, J: Array, J_cov: Array) -> Array:
        """(…, F, K, K): the covariance of the fields that a unit of each feature brings."""
        return J_cov

    def to_bands(self, J: Array, means: Array) -> Array:
        """(…, L, K, K): ⟨leverᵢ leverₖ Aᵢₖ⟩ along an axis of each band, from ⟨feature Aᵢₖ⟩."""
        return means

    def overlaps(self, U: Array) -> Array:
        """The (L, K, K) overlaps of K vectors' parts in each band."""
        along = (U @ self._vectors).T
        return np.add.reduceat(along[:, :, None] * along[:, None], self._starts)

    def scatter(self, J_cov: Array, rng: np.random.Generator) -> Array:
        """K random vectors, whose parts in each band have these (L, K, K) mean overlaps."""
        values, turns = np.linalg.eigh(J_cov / self.counts[:, None, None])
        roots = np.repeat(turns * np.sqrt(values.clip(0))[:, None] @ turns.mT, self.counts, axis=0)
        normals = rng.standard_normal((len(J_cov[0]), len(self._vectors))) @ self._vectors
        return np.einsum("lik,kl->il", roots, normals) @ self._vectors.T


class RadialAxes(Axes):
    """For the lever x − J. The features are the squares, then the coordinates, and last a 1."""

    def features(self, X: Array) -> Array:
        return np.column_stack([super().features(X), X @ self._vectors, np.ones(len(X))])

    def to_features(self, J: Array, J_cov: Array) -> Array:
        linear, constant = self._factors(J)
        each = np.repeat(J_cov / self.counts[:, None, None], self.counts, axis=-3)
        blocks = J_cov, linear * each, (constant * each).sum(axis=-3, keepdims=True)
        return np.concatenate(blocks, axis=-3)

    def to_bands(self, J: Array, means: Array) -> Array:
        linear, constant = self._factors(J)
        of_squares, of_coordinates, of_one = np.split(means, [len(self.counts), -1], axis=-3)
        each = linear * of_coordinates + constant * of_one
        return of_squares + np.add.reduceat(each, self._starts, -3) / self.counts[:, None, None]

    def _factors(self, J: Array) -> tuple[Array, Array]:
        """(x − Jᵢ)(x − Jₖ) = x² + linear x + constant, along each axis."""
        along = (J @ self._vectors).mT
        return -along[..., None] - along[..., None, :], along[..., None] * along[..., None, :]
