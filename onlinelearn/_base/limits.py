"""Limits on the size of a job, checked before memory or time is spent on it."""

from decimal import Decimal

from .errors import InputError

UNITS = 500
DIMENSIONS = 10**12
EXAMPLES = 10**12  # in one run
ADAPTIVE_STEPS = 10**7  # in one run of an integrator
STEPS_ALONG_LINES = 10**4  # the same, where a step's average takes milliseconds
PASSES = 10**5  # over the training rows, in one run of the theory of Data
VARIANCE_STEPS = 10**5  # over which the covariance is followed
RUNS = 10**6  # learning rates times trials
BYTES = 4 * 10**9  # of a result, and of any working array
VARIANCE_STATE = 2000  # overlaps and weights whose covariance is followed
MODES = 2000  # overlaps and weights whose Jacobian is taken
BLOCK_ENTRIES = 15 * 10**6  # of a Jacobian among bands, whose implicit steps then take seconds
DEGREE = 20  # of a polynomial activation
SPECTRUM = 10**6  # components of an input with a given spectrum
COVARIANCE = 5000  # the smaller side of a covariance or of data, whose eigenvectors are needed
SHORTEST = 1e-200  # the square length of a vector whose direction still counts
MAGNITUDE = 1e100  # of an overlap or weight that a run starts from


def at_most(what: str, value: float, limit: float, reduce: str) -> None:
    """Refuse a count above its limit."""
    if value > limit:
        raise InputError(
            f"{what} is {_count(value)}, above the limit of {_count(limit)}. Reduce {reduce}."
        )


def _count(value: float) -> str:
    return f"{value:,.0f}" if value < 1e15 else f"{Decimal(value):.2e}"


def units(name: str, count: int) -> int:
    """Refuse a network with too many units."""
    at_most(f"The number of units {name}", count, UNITS, name)
    return count


def memory(what: str, numbers: float, reduce: str) -> None:
    """Refuse to hold this many double-precision numbers."""
    if 8 * numbers > BYTES:
        raise InputError(
            f"{what} would take {Decimal(8 * numbers) / 10**9:.3g} GB, above the limit of "
            f"{BYTES / 1e9:g} GB. Reduce {reduce}."
        )
