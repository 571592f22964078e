"""A model's equations over its state: update, error, Jacobian and the covariance of one step."""

from .dynamics import Dynamics
from .equations import equations

__all__ = ["Dynamics", "equations"]
