"""The models, and the one table of their kinds."""

from .closed_forms.committee import SCM
from .closed_forms.rbf import RBF
from .dynamics import equations
from .model import Model, check_model, theory_of
from .networks.activation import Activation
from .overlaps.networks import Student, Teacher
from .stored import KINDS, coordinates_of, model_of, model_of_fields
from .tasks.inputs import Inputs

__all__ = [
    "KINDS",
    "RBF",
    "SCM",
    "Activation",
    "Inputs",
    "Model",
    "Student",
    "Teacher",
    "check_model",
    "coordinates_of",
    "equations",
    "model_of",
    "model_of_fields",
    "theory_of",
]
