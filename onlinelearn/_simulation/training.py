"""The compiled training loop that both methods share.

The teacher lies along the first r = min(M, N) axes. A method supplies ``draw``, which fills in the
next input, and ``move``, which applies the model's step to the students' vectors.
"""

from typing import Any, NamedTuple

import numpy as np

from .._checks import Array
from .._compiled import inline, slot
from .._models.state import Example

sgd_step = slot()
draw = slot()  # (network, rng): a standard normal input, into network.xi
move = slot()  # (network, example)
dot = slot()  # (x, y) -> x·y over the length of x
look = slot()
save = slot()


class Network(NamedTuple):
    J: Array  # (K, coordinates) the students' vectors
    B: Array  # (M, r) the teacher's
    xi: Array  # (coordinates,) the input, in units of input_std
    input_std: float
    noise_std: float
    hidden: float  # the dimensions that J has no coordinate for


class Record(NamedTuple):
    """Where a run is saved, with a row for each time. What was not asked for has no rows."""

    states: Array
    vectors: Array
    test_errors: Array
    test_inputs: Array  # (test_size, N), standard normal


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
            save(net, example, rule, record, row)
            row += 1
        if step == len(rates):
            break
        draw(net, rng)
        noise = net.noise_std * rng.standard_normal() if net.noise_std > 0 else 0.0
        square_norm = look(net, example, net.xi)
        sgd_step(example, square_norm, noise, rates[step], rule)
        for i in range(len(net.J)):
            keep, pull = example.keep[i], example.pull[i]
            norms[i] = keep**2 * norms[i] + pull * (
                2 * keep * example.fields[i] + pull * square_norm
            )
            example.a[i] -= example.dw[i]
        move(net, example)


def find_fields(net: Network, example: Example, xi: Array) -> float:
    """Put the overlap of an input with each unit into the example. Returns its square norm."""
    K = len(net.J)
    for i in range(K):
        example.fields[i] = net.input_std * dot(net.J[i], xi)
    for m in range(len(net.B)):
        example.fields[K + m] = net.input_std * short_dot(net.B[m], xi)
    return net.input_std**2 * dot(xi, xi)


def save_row(net: Network, example: Example, rule: Any, record: Record, row: int) -> None:
    """Measure the network."""
    J, out, at = net.J, record.states[row], 0
    for i in range(len(J)):
        for k in range(i, len(J)):
            out[at] = dot(J[i], J[k])
            at += 1
    for i in range(len(J)):
        for m in range(len(net.B)):
            out[at] = short_dot(net.B[m], J[i])
            at += 1
    for i in range(len(J)):
        out[at + i] = -example.a[i]
    if len(record.vectors):
        for i in range(len(J)):
            for j in range(J.shape[1]):
                record.vectors[row, i, j] = J[i, j]
    if len(record.test_errors):
        total = 0.0
        for point in range(len(record.test_inputs)):
            square_norm = look(net, example, record.test_inputs[point])
            total += sgd_step(example, square_norm, 0.0, 0.0, rule) ** 2
        record.test_errors[row] = total / (2 * len(record.test_inputs))


@inline
def short_dot(x: Array, y: Array) -> float:
    """x·y over the length of x, for a length at which vector instructions do not pay."""
    total = 0.0
    for j in range(len(x)):
        total += x[j] * y[j]
    return total
