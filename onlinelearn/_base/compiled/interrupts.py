"""How compiled code, which cannot hear Ctrl-C, learns that nobody waits for it any more."""

from ..checks import Array
from .decorators import formula


@formula
def is_stopped(stop: Array) -> bool:
    """Whether `workers.stop_flag` is set. Written out in a threaded loop, it is read only once."""
    return stop[0] != 0
