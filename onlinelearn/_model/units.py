"""What all models share: from the mean steps of the students' vectors to the change of the state.

The K + M units are stacked in one Gram matrix C, with signed output weights a = (−w, w⁰). The
difference between teacher and student is then the single sum Δ = Σₚ aₚ gₚ.
"""

from typing import NamedTuple

import numpy as np

from .._base.checks import Array
from .._base.compiled import formula
from .._base.workers import stop_flag


class Units(NamedTuple):
    """The arrays in which any model works out its mean update; n = K + M.

    The mean gradient step of student i is a sum of the units' own vectors V: Σₚ G[i, p] Vₚ, less
    shrink[i] Vᵢ.
    """

    C: Array  # (n, n) overlaps
    a: Array  # (n,) signed output weights
    G: Array  # (K, n)
    shrink: Array  # (K,)
    D: Array  # (K, K) the mean overlap of two students' steps, for i ≤ k
    dw: Array  # (K,) the mean step of the output weights
    places: Array  # (K, n + 1) where C[i, p], and then wᵢ, are in the state
    stop: Array  # see `stop_flag`


def new_units(places: Array, T: Array, w_teacher: Array) -> Units:
    """Working arrays, with the teacher's part filled in."""
    K, n = len(places), len(places) + len(T)
    shapes = [(n, n), n, (K, n), K, (K, K), K]
    units = Units._make([*(np.zeros(shape) for shape in shapes), places, stop_flag()])
    units.C[K:, K:], units.a[K:] = T, w_teacher
    return units


@formula
def is_stopped(stop: Array) -> bool:
    """Whether the job has been given up. Written out in a threaded loop, it is read only once."""
    return stop[0] != 0


@formula
def read_state(state: Array, places: Array, C: Array, a: Array) -> None:
    """Put a state into C and a."""
    for i in range(len(places)):
        for p in range(len(a)):
            C[i, p] = C[p, i] = state[places[i, p]]
        a[i] = -state[places[i, len(a)]]


@formula
def write_update(units: Units, decay: float, kept: float, out: Array) -> None:
    """The change of a state when each vector becomes (1 − decay) Vᵢ + stepᵢ.

    With Uᵢₚ the overlap of student i's mean step with unit p, ΔR = U − decay R and
    ΔQ = U + Uᵀ − 2 decay Q + D. That is for ``kept`` = 1. Given the share of a vector that a whole
    step leaves, it adds the products of the decay with itself and with a step.
    """
    C, G, places = units.C, units.G, units.places
    K, n = G.shape
    for i in range(K):
        for p in range(n):
            U = -units.shrink[i] * C[i, p]
            for q in range(n):  # Every entry is summed alike, so an exact symmetry stays exact.
                U += G[i, q] * C[p, q]
            at = places[i, p]
            if p >= K:
                out[at] = U - decay * C[i, p]
            elif p > i:
                out[at] = U  # until row p adds its own
            else:
                both = U + (U if p == i else out[at])
                out[at] = kept * both - decay * (1 + kept) * C[i, p] + units.D[p, i]
        out[places[i, n]] = units.dw[i]


class Example(NamedTuple):
    """What a model's SGD step reads about one input ξ, and the step that it writes.

    Each student's vector becomes keep[i] Vᵢ + pull[i] ξ, and its output weight grows by dw[i].
    """

    fields: Array  # (n,) Vₚ·ξ
    square_norms: Array  # (n,) Vₚ·Vₚ
    a: Array  # (n,) signed output weights
    keep: Array  # (K,)
    pull: Array  # (K,)
    dw: Array  # (K,)


def new_example(square_norms: Array, w: Array, w_teacher: Array) -> Example:
    """Working arrays for SGD steps."""
    a = np.concatenate([-w, w_teacher])
    return Example(np.zeros(len(a)), square_norms.copy(), a, *np.zeros((3, len(w))))
