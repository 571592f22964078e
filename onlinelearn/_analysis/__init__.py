"""What can be read from results, and from a model's equations."""

from .curves.crossing import time_to
from .curves.phases import phases
from .optimal import optimal_schedule
from .stability.convergence import convergence
from .stability.fixed_point import fixed_point
from .stability.symmetric import symmetric_point
from .units.alignment import align_units
from .units.averaging import average
from .units.roles import prune, unit_roles

__all__ = [
    "align_units",
    "average",
    "convergence",
    "fixed_point",
    "optimal_schedule",
    "phases",
    "prune",
    "symmetric_point",
    "time_to",
    "unit_roles",
]
