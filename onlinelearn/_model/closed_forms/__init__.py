"""Fast paths: averages in closed form, or as series. Tests hold each to `Averages`."""

from collections.abc import Callable

from ..averages.general import Averages
from ..networks.committee import Committee
from ..networks.radial_basis import RadialBasis
from ..overlaps.state import StateLayout
from ..parts import Parts
from ..rules.gradient_descent import GRADIENT_DESCENT
from ..tasks.task import NUMBERS
from .committee import committee_averages
from .rbf import RBFAverages

# By the kind of network. Each is for labels that are numbers, and for gradient descent.
_FAST_PATHS: dict[type, Callable[[Parts, StateLayout], Averages]] = {
    Committee: committee_averages,
    RadialBasis: RBFAverages,
}


def averages_for(parts: Parts, layout: StateLayout) -> tuple[Averages, Averages]:
    """The quickest averages for a model's error, in which its rule plays no part, and its step."""
    general, fast_path = Averages(parts, layout), _FAST_PATHS.get(type(parts.network))
    of_error = fast_path(parts, layout) if fast_path and parts.task.labels == NUMBERS else general
    return of_error, of_error if parts.rule.step == GRADIENT_DESCENT else general
