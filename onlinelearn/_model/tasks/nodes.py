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
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from ..._base import geometry
from ..._base.checks import Array
from .bands import summed
from .distributions import Blocks, InputDistribution


class Nodes(InputDistribution):
    """Correlated ``inputs``, for one start. ``start_blocks`` are its Q and R at the nodes.

    The bands that are too few to be worth replacing come first. Then come all the nodes, and then
    each kind of probe for all of them.
    """

    is_isotropic = False

    def __init__(self, inputs: InputDistribution, Q: Array, R: Array, rtol: float) -> None:
        super().__init__(inputs.teacher, inputs.N)
        self.T, self._inputs, self._K = inputs.T, inputs, Q.shape[-1]
        self._C = geometry.stack(Q, R, inputs.T_in_state)
        # In an octave, p of Chebyshev's nodes miss exp(−λt) by less than 10^(2 − p) at any time.
        self._order = round(-math.log10(rtol)) + 3
        self._points = chebyshev.chebpts1(self._order)
        probes = self._probes = self._new_probes(summed(inputs.variances, self._C))
        self._octaves = _octaves(inputs.variances, self._order * (1 + len(probes)))
        self._kept = np.ones(len(Q), bool)
        nodes, C, shares = [np.empty(0)], [self._C[:0]], [np.empty(0)]
        for octave in self._octaves:
            self._kept[octave], (at, weights) = False, self._lagrange(octave)
            nodes.append(at)
            C.append(np.einsum("lj,lpq->jpq", weights, self._C[octave]))  # BLAS breaks symmetries.
            shares.append(inputs.shares[octave] @ weights)
        at, mean = np.concatenate(nodes), inputs.variances @ inputs.shares
        # Together the probes are no larger than the vectors that they stand beside.
        self._size = 1 / (len(at) * at.clip(mean))
        held, noisy = probes[:, None] * self._size[:, None, None], mean * self._size
        self._noisy, silent = noisy, np.zeros(len(at) * (len(probes) - 1))
        C = np.concatenate([self._C[self._kept], np.concatenate(C) - held.sum(axis=0), *held])
        self.variances = np.append(inputs.variances[self._kept], np.tile(at, 1 + len(probes)))
        own = np.concatenate(shares) - noisy
        self.shares = np.concatenate([inputs.shares[self._kept], own, noisy, silent])
        K = self._K
        self.T_in_state, self.start_blocks = C[:, K:, K:], {"Q": C[:, :K, :K], "R": C[:, :K, K:]}

    def start(self, student: Any) -> Any:
        return self._inputs.start(student)

    def settings(self) -> dict[str, Any]:
        return self._inputs.settings()

    def observe(self, blocks: Blocks) -> Blocks:
        return blocks | {name: summed(self.variances, blocks[name]) for name in "QR"}

    def in_bands(self, blocks: Blocks) -> Blocks:
        K, inputs, count = self._K, self._inputs, self._kept.sum()
        found = {}
        for name in "QR":
            own = blocks[name]
            found[name] = np.empty((*own.shape[:-3], len(self._kept), *own.shape[-2:]))
            found[name][..., self._kept, :, :] = own[..., :count, :, :]
        if not self._octaves:
            return found
        maps = self._maps(*(blocks[name][..., count + len(self._size) :, :, :] for name in "QR"))
        for octave, at_nodes in zip(
            self._octaves, np.split(maps, len(self._octaves), axis=-3), strict=True
        ):
            each = np.einsum("lj,...jip->...lip", self._lagrange(octave)[1], at_nodes)
            Phi, scatter = each[..., :-K], each[..., -K:]
            moved = Phi @ self._C[octave]
            Q = moved @ Phi.mT + inputs.shares[octave, None, None] * scatter
            found["Q"][..., octave, :, :], found["R"][..., octave, :, :] = (
                (Q + Q.mT) / 2,
                moved[..., K:],
            )
        # They miss the nodes' sums by about rtol, and a run goes on only from parts that add up.
        shares = ~self._kept * inputs.variances * inputs.shares
        shares = (shares / (shares @ inputs.variances))[:, None, None]
        for name, whole in found.items():
            missed = summed(self.variances, blocks[name]) - summed(inputs.variances, whole)
            whole += shares * missed[..., None, :, :]
        return found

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
        scatter = (Q[..., : len(size), :, :] - learnt) / self._noisy[:, None, None]
        parts = np.concatenate(of_start, axis=-1) @ started, of_teacher / square, scatter
        return np.concatenate(parts, axis=-1)

    def _lagrange(self, octave: slice) -> tuple[Array, Array]:
        """An octave's nodes, and a row for each of its bands with their weights."""
        variances = self._inputs.variances[octave]
        middle, half = (variances[0] + variances[-1]) / 2, (variances[0] - variances[-1]) / 2
        at_bands, at_nodes = (
            chebyshev.chebvander(x, self._order - 1)
            for x in ((variances - middle) / half, self._points)
        )
        return middle + half * self._points, at_bands @ np.linalg.inv(at_nodes)


def _octaves(variances: Array, fewest: int) -> list[slice]:
    """The runs of falling ``variances`` that lie in one octave, and are longer than ``fewest``."""
    octave = np.floor(np.log2(variances[0]) - np.log2(variances[variances > 0]))
    edges = np.flatnonzero(np.diff(octave, prepend=-1, append=np.inf))
    return [slice(*ends) for ends in itertools.pairwise(edges) if ends[1] - ends[0] > fewest]
