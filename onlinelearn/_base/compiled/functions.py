"""exp, arcsin, arctan2 and erf, good to the last digit or two, and faster than the C library's.

The first three have no calls and no jumps, so a loop over them compiles to vector instructions.
"""

import math

import numpy as np
from numpy import sqrt
from numpy.polynomial import Chebyshev, Polynomial
from scipy import special

from ..checks import Array
from .decorators import inline


@inline
def _polynomial(c: tuple[float, ...], x: float) -> float:
    """c[0] + c[1] x + ... + c[11] x¹¹, in three chains that the processor runs side by side."""
    x4 = (x * x) * (x * x)
    low = c[0] + x * (c[1] + x * (c[2] + x * c[3]))
    middle = c[4] + x * (c[5] + x * (c[6] + x * c[7]))
    high = c[8] + x * (c[9] + x * (c[10] + x * c[11]))
    return low + x4 * (middle + x4 * high)


def _economised(taylor: list[float], reach: float, terms: int) -> tuple[float, ...]:
    """A few coefficients that follow a longer series from zero to ``reach``."""
    series = Polynomial(taylor).convert(kind=Chebyshev, domain=[0, reach])
    return tuple(map(float, series.truncate(terms).convert(kind=Polynomial).coef))


_EXPM1_OVER_X = tuple(1 / math.factorial(k) for k in range(1, 13))
_LN2 = math.log(2)
_LN2_HIGH = 0.693359375  # few bits, so that its multiples are exact
_LN2_LOW = -2.1219444005469057e-4
_ROUNDER = 1.5 * 2.0**52  # adding this leaves the nearest integer in the low bits


@inline
def exp(x: float) -> float:
    """eˣ = 2ᵏ eʳ with |r| ≤ ½ ln 2."""
    bounded = -708.0 if x < -708.0 else (709.0 if x > 709.0 else x)
    rounded = bounded * (1 / _LN2) + _ROUNDER
    k = rounded - _ROUNDER
    r = (bounded - k * _LN2_HIGH) - k * _LN2_LOW
    power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    result = float(power) * (1.0 + r * _polynomial(_EXPM1_OVER_X, r))
    return 0.0 if x < -708.0 else result


# (arcsin x − x) / x³ as a series in x²
_ARCSIN_SERIES = [math.comb(2 * k, k) / 4**k / (2 * k + 1) for k in range(1, 28)]
SMALL = 1 / 2
_ARCSIN = _economised(_ARCSIN_SERIES, SMALL**2, 12)


@inline
def small_arcsin(x: float) -> float:
    """arcsin x for |x| ≤ ½."""
    return x + x * (x * x) * _polynomial(_ARCSIN, x * x)


@inline
def arcsin(x: float) -> float:
    """arcsin x, through π/2 − 2 arcsin √((1 − x)/2) above ½. Round-off past ±1 is forgiven."""
    size = abs(x)
    folded = sqrt(0.0 if size > 1.0 else 0.5 - 0.5 * size)
    angle = small_arcsin(folded if size > 0.5 else size)
    return math.copysign(math.pi / 2 - 2 * angle if size > 0.5 else angle, x)


# (arctan x − x) / x³ as a series in x²
_TAN_EIGHTH = math.tan(math.pi / 8)
_ARCTAN = _economised([(-1) ** k / (2 * k + 1) for k in range(1, 24)], _TAN_EIGHTH**2, 12)


@inline
def arctan2(y: float, x: float) -> float:
    """The angle of (x, y) for y ≥ 0, as a small one from the nearest multiple of π/4."""
    low, high = (y, abs(x)) if y < abs(x) else (abs(x), y)
    is_turned = low > _TAN_EIGHTH * high
    t = (low - high if is_turned else low) / (low + high if is_turned else high)
    angle = t + t * (t * t) * _polynomial(_ARCTAN, t * t) + (math.pi / 4 if is_turned else 0.0)
    angle = angle if y < abs(x) else math.pi / 2 - angle
    return math.pi - angle if x < 0 else angle


_ERF_REACH = 8.5  # g′ is below 2e-16 beyond it
_ERF_NODES = 32  # for each unit of x


def _erf_table() -> Array:
    """Taylor coefficients of erf(x/√2) at each node. Its derivatives are Hermite functions."""
    x = np.arange(_ERF_REACH * _ERF_NODES + 1) / _ERF_NODES
    slope = sqrt(2 / math.pi) * np.exp(-(x**2) / 2)
    higher = [slope * special.eval_hermitenorm(k, -x) / math.factorial(k + 1) for k in range(7)]
    return np.column_stack([special.erf(x / sqrt(2)), *higher])


_ERF = _erf_table()


@inline
def erf_and_slope(x: float) -> tuple[float, float]:
    """g(x) = erf(x/√2) and g′(x). NaN counts as a huge x."""
    size = abs(x) if abs(x) < _ERF_REACH else _ERF_REACH
    node = np.uint64(int(size * _ERF_NODES + 0.5))
    h = size - int(node) * (1 / _ERF_NODES)
    c = _ERF[node]
    h2 = h * h
    value = (c[0] + h * c[1]) + h2 * (
        (c[2] + h * c[3]) + h2 * ((c[4] + h * c[5]) + h2 * (c[6] + h * c[7]))
    )
    slope = (c[1] + h * (2 * c[2])) + h2 * (
        (3 * c[3] + h * (4 * c[4])) + h2 * ((5 * c[5] + h * (6 * c[6])) + h2 * (7 * c[7]))
    )
    return math.copysign(value, x), slope
