"""HoloViews figures from any result, fresh or loaded from NetCDF.

They compose with ``*`` and ``+`` and restyle with ``.opts(...)``. A dimension that a figure does
not draw, such as one from a sweep, becomes a slider. `save` writes one to a file.
"""

from ._backends.notebook import setup
from ._colors import ordered_colors, unit_color
from ._figures.analyses import eigenvalues, roles
from ._figures.comparison import theory_over_runs
from ._figures.curves import error, overlaps, weights
from ._figures.geometry import centres, matrix, portrait
from ._pictures import to_matplotlib
from ._saving import save
from ._style import styled

__all__ = [
    "centres",
    "eigenvalues",
    "error",
    "matrix",
    "ordered_colors",
    "overlaps",
    "portrait",
    "roles",
    "save",
    "setup",
    "styled",
    "theory_over_runs",
    "to_matplotlib",
    "unit_color",
    "weights",
]
