"""The compiled training loop that both methods share.

The teacher lies along the first r = min(M, N) axes. A method supplies ``draw``, which fills in the
next input; ``move``, which applies the model's step to the students' vectors; and ``dot``.
"""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ..._base.checks import Array
from ..._base.compiled import Kernel, formula, inline
from ..._model.model import Step
from ..._model.units import Example


class Network(NamedTuple):
    J: Array  # (K, coordinates) the students' vectors
    B: Array  # (M, r) the teacher's
    xi: Array  # (coordinates,) the input, in units of input_std
    input_std: float
    noise_std: float
    hidden: float  # the dimensions that J has no coordinate for


class Record(NamedTuple):
    """Where a run is saved, with a row for each time. What was not asked for has no rows."""

    places: Array  # of the students' overlaps and weights in a state
    states: Array
    vectors: Array
    test_errors: Array
    test_inputs: Array  # (test_size, N), standard normal


@functools.cache
def training_loop(method: ModuleType, learning_rule: Step, spherical: bool) -> Callable[..., None]:
    """The loop for one method and one model."""
    apply, unit = learning_rule.apply, learning_rule.unit

    def train(
        net: Network,
        example: Example,
        rule: Any,
        rng: np.random.Generator,
        rates: Array,
        count: int,
        counts: Array,
        row: int,
        record: Record,
    ) -> None:
        """One example for each of ``rates``, saving from ``row`` on. See `Examples.feed`."""
        norms = example.square_norms
        for step in range(len(rates) + 1):
            while row < len(counts) and counts[row] == count + step:
                save_row(method, apply, unit, net, example, rule, record, row)
                row += 1
            if step == len(rates):
                break
            method.draw(net, rng)
            noise = net.noise_std * rng.standard_normal() if net.noise_std > 0 else 0.0
            square_norm = find_fields(method, net, example, net.xi)
            apply(unit, example, square_norm, noise, rates[step], rule)
            for i in range(len(net.J)):
                keep, pull = example.keep[i], example.pull[i]
                norm = keep**2 * norms[i] + pull * (
                    2 * keep * example.fields[i] + pull * square_norm
                )
                if spherical:
                    back = np.sqrt(norms[i] / norm)
                    example.keep[i], example.pull[i] = back * keep, back * pull
                else:
                    norms[i] = norm
                example.a[i] -= example.dw[i]
            method.move(net, example)

    name = f"{method.__name__.rpartition('.')[2]}_{learning_rule.name}_{spherical}"
    # Without reference counts, Numba would never release the Generator.
    return Kernel(train, name, _nrt=True)


@inline
def find_fields(method: ModuleType, net: Network, example: Example, xi: Array) -> float:
    """Put the overlap of an input with each unit into the example. Returns its square norm."""
    K = len(net.J)
    for i in range(K):
        example.fields[i] = net.input_std * method.dot(net.J[i], xi)
    for m in range(len(net.B)):
        example.fields[K + m] = net.input_std * short_dot(net.B[m], xi)
    return net.input_std**2 * method.dot(xi, xi)


@formula
def save_row(
    method: ModuleType,
    apply: Any,
    unit: Any,
    net: Network,
    example: Example,
    rule: Any,
    record: Record,
    row: int,
) -> None:
    """Measure the network."""
    J, out, places = net.J, record.states[row], record.places
    for i in range(len(J)):
        for k in range(i, len(J)):
            out[places[i, k]] = method.dot(J[i], J[k])
        for m in range(len(net.B)):
            out[places[i, len(J) + m]] = short_dot(net.B[m], J[i])
        out[places[i, -1]] = -example.a[i]
    if len(record.vectors):
        for i in range(len(J)):
            for j in range(J.shape[1]):
                record.vectors[row, i, j] = J[i, j]
    if len(record.test_errors):
        total = 0.0
        for point in range(len(record.test_inputs)):
            square_norm = find_fields(method, net, example, record.test_inputs[point])
            total += apply(unit, example, square_norm, 0.0, 0.0, rule) ** 2
        record.test_errors[row] = total / (2 * len(record.test_inputs))


@inline
def short_dot(x: Array, y: Array) -> float:
    """x·y over the length of x, for a length at which vector instructions do not pay."""
    total = 0.0
    for j in range(len(x)):
        total += x[j] * y[j]
    return total
