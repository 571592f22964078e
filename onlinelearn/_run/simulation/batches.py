"""SGD on whole vectors, with minibatches, correlated inputs or rows of data.

Vectors are along the inputs' principal axes. The loop saves only those and the output weights, and
NumPy measures the rest.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy import sqrt

from ..._base.checks import Array
from ..._base.compiled import Kernel, formula
from ..._base.compiled.matrices import dot
from ..._model.model import Step
from ..._model.units import Example


class Learner(NamedTuple):
    V: Array  # (n, N) the students' vectors, and then the teacher's
    deviations: Array  # (N,) of a Gaussian input's components
    rows: Array  # (rows, N) the data, if there are any
    xi: Array  # (N,)
    pulled: Array  # (K, N) the sum of a batch's steps, as far as they lie along its inputs
    sums: Array  # (2, K) the same of keep − 1, and of the steps of the output weights
    noise_std: float
    batch_size: int
    spherical: bool
    stop: Array


@functools.cache
def training_loop(learning_rule: Step) -> Callable[..., None]:
    """The loop for one model."""
    apply, unit = learning_rule.apply, learning_rule.unit

    def train(
        net: Learner,
        example: Example,
        rule: Any,
        rng: np.random.Generator,
        rates: Array,
        count: int,
        counts: Array,
        row: int,
        vectors: Array,
        weights: Array,
    ) -> None:
        """One batch for each of ``rates``, saving from ``row`` on. See `Examples.feed`."""
        xi = net.xi
        for step in range(len(rates) + 1):
            while row < len(counts) and counts[row] == count + step:
                for i in range(len(net.pulled)):
                    weights[row, i] = -example.a[i]
                    for j in range(len(net.xi)):
                        vectors[row, i, j] = net.V[i, j]
                row += 1
            if step == len(rates):
                break
            for _ in range(net.batch_size):
                draw(net, rng)
                noise = net.noise_std * rng.standard_normal() if net.noise_std > 0 else 0.0
                for p in range(len(net.V)):
                    example.fields[p] = dot(net.V[p], xi)
                apply(unit, example, dot(xi, xi), noise, rates[step], rule)
                gather(net, example, xi)
                if net.stop[0]:
                    return
            move(net, example)

    # Without reference counts, Numba would never release the Generator.
    return Kernel(train, learning_rule.name, _nrt=True)


@functools.cache
def mean_error(learning_rule: Step) -> Callable[..., float]:
    """The error of one network on inputs with given fields and square norms."""
    apply, unit = learning_rule.apply, learning_rule.unit

    def error(fields: Array, square_norms: Array, example: Example, rule: Any) -> float:
        total = 0.0
        for row in range(len(fields)):
            for p in range(fields.shape[1]):
                example.fields[p] = fields[row, p]
            total += apply(unit, example, square_norms[row], 0.0, 0.0, rule) ** 2
        return total / (2 * len(fields))

    return Kernel(error, learning_rule.name)


@formula
def draw(net: Learner, rng: np.random.Generator) -> None:
    """The next input."""
    if len(net.rows):
        row = net.rows[int(rng.random() * len(net.rows))]
        for j in range(len(row)):
            net.xi[j] = row[j]
    else:
        for j in range(len(net.xi)):
            net.xi[j] = net.deviations[j] * rng.standard_normal()


@formula
def gather(net: Learner, example: Example, xi: Array) -> None:
    """Add one example's step to the batch's."""
    for i in range(len(net.pulled)):
        pulled, pull = net.pulled[i], example.pull[i]
        for j in range(len(xi)):
            pulled[j] += pull * xi[j]
        net.sums[0, i] += example.keep[i] - 1
        net.sums[1, i] += example.dw[i]


@formula
def move(net: Learner, example: Example) -> None:
    """Take the batch's step, and begin another."""
    for i in range(len(net.pulled)):
        J, pulled, keep = net.V[i], net.pulled[i], 1 + net.sums[0, i]
        for j in range(len(J)):
            J[j], pulled[j] = keep * J[j] + pulled[j], 0.0
        if net.spherical:
            scale = sqrt(example.square_norms[i] / dot(J, J))
            for j in range(len(J)):
                J[j] *= scale
        else:
            example.square_norms[i] = dot(J, J)
        example.a[i] -= net.sums[1, i]
        net.sums[0, i] = net.sums[1, i] = 0.0
