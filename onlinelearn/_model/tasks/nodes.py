"""A wide spectrum, followed at a few eigenvalues in each octave: its *nodes*.

Given the fields' covariance at all times, a band's equations are linear, and its response is smooth
in λ. So Lagrange's weights can share each band's overlaps among the nodes of its octave, and the
nodes then add up as the bands do. Some weights are negative: a node need not have vectors.

To give the bands back, each node also carries *probes*, which measure how it maps a start:

    J(t) = Φ [J(0); B] + scatter        so        Q = Φ C(0) Φᵀ + f S,    R = Φ [R(0); T]

A probe is a band like any other, and the node gives up what its probes hold, so no sum changes.
"""

import itertools
import math

import numpy as np
from numpy.polynomial import chebyshev

from ..._base import geometry
from ..._base.checks import Array
from .bands import summed
from .distributions import Blocks, InputDistribution, StandIn


class Nodes(StandIn):
    """Correlated ``inputs``, for one start. ``start_blocks`` are its Q and R at the nodes.

    First come the bands that are too few to be worth replacing. Then come all the nodes, and then
    each kind of probe for all of them.
    """

    def __init__(self, inputs: InputDistribution, Q: Array, R: Array, rtol: float) -> None:
        super().__init__(inputs)
        self._K, self._C = Q.shape[-1], geometry.stack(Q, R, inputs.T_in_state)
        # In an octave, p of Chebyshev's points miss exp(−λt) by under 10^(3 − p) at any time.
        self._points = chebyshev.chebpts1(round(-math.log10(rtol)) + 3)
        self._probes = self._new_probes(summed(inputs.variances, self._C))
        self._octaves = _octaves(inputs.variances, len(self._points) * (1 + len(self._probes)))
        self._kept = np.ones(len(Q), bool)
        for octave in self._octaves:
            self._kept[octave] = False

        nodes, C, shares = self._shared_out()
        # Together the probes are no larger than the vectors that they stand beside.
        mean = inputs.variances @ inputs.shares
        self._size = 1 / (len(nodes) * nodes.clip(mean))
        probes, self._noise = self._probes[:, None] * self._size[:, None, None], mean * self._size
        noises = np.outer(np.eye(len(probes))[0], self._noise)  # Only the first has a share.
        self.variances = np.append(inputs.variances[self._kept], np.tile(nodes, 1 + len(probes)))
        self.shares = np.concatenate([inputs.shares[self._kept], shares - self._noise, *noises])
        C, K = np.concatenate([self._C[self._kept], C - probes.sum(axis=0), *probes]), self._K
        self.T_in_state, self.start_blocks = C[:, K:, K:], {"Q": C[:, :K, :K], "R": C[:, :K, K:]}

    def in_bands(self, blocks: Blocks) -> Blocks:
        K, inputs, kept = self._K, self._inputs, self._kept.sum()
        places = (self._kept.cumsum() - 1).clip(0)  # which are right for the bands that were kept
        Q, R = (blocks[name].take(places, axis=-3) for name in "QR")
        maps = self._maps(*(blocks[name][..., kept + len(self._size) :, :, :] for name in "QR"))
        for at, octave in enumerate(self._octaves):
            own = maps[..., at * len(self._points) : (at + 1) * len(self._points), :, :]
            each = np.einsum("lj,...jip->...lip", self._lagrange(octave)[1], own)
            Phi, scatter = each[..., :-K], inputs.shares[octave, None, None] * each[..., -K:]
            moved = Phi @ self._C[octave]
            square = moved @ Phi.mT + scatter
            Q[..., octave, :, :], R[..., octave, :, :] = (square + square.mT) / 2, moved[..., K:]
        # They miss the nodes' sums by about rtol, and a run goes on only from parts that add up.
        shares = ~self._kept * inputs.variances * inputs.shares
        shares /= shares @ inputs.variances or 1.0
        for name, parts in (("Q", Q), ("R", R)):
            missed = summed(self.variances, blocks[name]) - summed(inputs.variances, parts)
            parts += shares[:, None, None] * missed[..., None, :, :]
        return {"Q": Q, "R": R}

    def _shared_out(self) -> list[Array]:
        """The nodes' variances, overlaps and shares."""
        parts = [(np.empty(0), self._C[:0], np.empty(0))]
        for octave in self._octaves:
            nodes, weights = self._lagrange(octave)
            C = np.einsum("lj,lpq->jpq", weights, self._C[octave])  # BLAS would break symmetries.
            parts.append((nodes, C, self._inputs.shares[octave] @ weights))
        return [np.concatenate(one) for one in zip(*parts, strict=True)]

    def _new_probes(self, C: Array) -> Array:
        """Their overlaps at the start. The first has only teachers, and the others only an R."""
        K, M = self._K, len(self.T)
        square = self.T.max() or C.max() or 1.0
        # Equal students get equal overlaps here too, and so stay equal.
        twin = np.unique(C[:K], axis=0, return_inverse=True)[1].ravel()
        others = math.ceil(K / M)
        R = np.eye(others * M)[twin] * np.sqrt(square * C.diagonal()[:K].max())
        probes = np.zeros((1 + others, K + M, K + M))
        probes[0, K:, K:], probes[1:, :K, K:] = square * np.eye(M), np.split(R, others, axis=1)
        return probes

    def _maps(self, Q: Array, R: Array) -> Array:
        """[Φ, S] at each node, from the probes' overlaps."""
        K, size, square = self._K, self._size[:, None, None], self._probes[0, -1, -1]
        of_teacher, *of_start = (one / size for one in np.split(R, len(self._probes), axis=-3))
        started = np.linalg.pinv(np.hstack(list(self._probes[1:, :K, K:])))
        learnt = size * of_teacher @ of_teacher.mT / square
        scatter = (Q[..., : len(size), :, :] - learnt) / self._noise[:, None, None]
        parts = np.concatenate(of_start, axis=-1) @ started, of_teacher / square, scatter
        return np.concatenate(parts, axis=-1)

    def _lagrange(self, octave: slice) -> tuple[Array, Array]:
        """An octave's nodes, and a row for each of its bands with their weights."""
        variances = self._inputs.variances[octave]
        middle, half = (variances[0] + variances[-1]) / 2, (variances[0] - variances[-1]) / 2
        at_bands, at_nodes = (
            chebyshev.chebvander(x, len(self._points) - 1)
            for x in ((variances - middle) / half, self._points)
        )
        return middle + half * self._points, at_bands @ np.linalg.inv(at_nodes)


def _octaves(variances: Array, fewest: int) -> list[slice]:
    """The runs of falling ``variances`` that lie in one octave, and are longer than ``fewest``."""
    octave = np.floor(np.log2(variances[0]) - np.log2(variances[variances > 0]))
    edges = np.flatnonzero(np.diff(octave, prepend=-1, append=np.inf))
    return [slice(*ends) for ends in itertools.pairwise(edges) if ends[1] - ends[0] > fewest]
