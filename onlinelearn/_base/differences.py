"""Finite differences: the one way in which the package takes a derivative."""

from collections.abc import Callable, Mapping

import numpy as np

from .checks import Array

# A stencil gives the weight of the function's value at each multiple of the nudge.
Stencil = Mapping[int, float]
FORWARD: Stencil = {1: 1, 0: -1}
CENTRAL: Stencil = {1: 1 / 2, -1: -1 / 2}
ONE_SIDED: Stencil = {1: 2, 0: -3 / 2, 2: -1 / 2}  # of second order
FOURTH_ORDER: Stencil = {1: 8 / 12, -1: -8 / 12, 2: -1 / 12, -2: 1 / 12}
SIXTH_ORDER: Stencil = {1: 3 / 4, -1: -3 / 4, 2: -3 / 20, -2: 3 / 20, 3: 1 / 60, -3: -1 / 60}


def differences(
    function: Callable[[Array], Array], at: Array, nudges: Array, stencil: Stencil
) -> Array:
    """The change of ``function`` along each row of ``nudges``, to first order.

    The function takes many points at once, along its leading axes. So may ``at`` have several,
    each with nudges of its own.
    """
    at = at[..., None, :]
    with np.errstate(all="ignore"):  # a nudge that is too long may leave the finite numbers
        terms = (weight * function(at + k * nudges if k else at) for k, weight in stencil.items())
        return sum(terms, np.zeros(()))
