"""A model's parts at work on one example. Simulations, theory and variances all begin here."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._base.checks import Array
from .._base.compiled import Kernel, inline
from .networks.network import Response
from .parts import Parts
from .rules.rule import Example, new_example


class Formulas(NamedTuple):
    """What each part gives to a compiled loop."""

    respond: Response  # the network's
    label: Callable[[float, float], float]  # the task's
    error: Callable[[float, float], float]
    step: Callable[[Example, float, float], None]  # the rule's

    def kernel(self, loop: Callable[..., None], variant: str = "", **options: Any) -> Kernel:
        """A loop that calls these formulas. It is kept on disk only if all are the package's."""
        ours = all(formula.__module__.startswith("onlinelearn.") for formula in self)
        names = (f"{one.__module__.rpartition('.')[2]}_{one.__name__}" for one in self)
        return Kernel(loop, "_".join([variant, *names]), cached=ours, **options)


def formulas_of(parts: Parts) -> tuple[Formulas, tuple[Any, Any]]:
    """The formulas, and the parameters of the student's units and of the teacher's."""
    respond, parameters = parts.network.response(parts.task.network)
    return Formulas(respond, *parts.task.labels, parts.rule.step.formula), parameters


@inline
def forward(
    respond: Response, parameters: tuple[Any, Any], example: Example, square_norm: float
) -> tuple[float, float]:
    """The outputs of the student and of the teacher, from the example's fields and ξ·ξ."""
    x, K, output, teacher_output = example.fields, len(example.delta), 0.0, 0.0
    for p in range(len(x)):
        square_distance = square_norm - 2 * x[p] + example.square_norms[p]
        g, slope = respond(parameters[0] if p < K else parameters[1], x[p], square_distance)
        example.g[p], example.slope[p] = g, slope
        if p < K:
            output += example.w[p] * g
        else:
            teacher_output += example.w[p] * g
    return output, teacher_output


class Examples(NamedTuple):
    """P examples, given by all that a network can see of them."""

    fields: Array  # (n, P)
    square_norms: Array  # (P,) ξ·ξ
    noise: Array  # (P,) on the label


class Steps(NamedTuple):
    """What one student makes of each of P examples."""

    delta: Array  # (K, P)
    dw: Array  # (K, P)
    errors: Array  # (P,)
    g: Array  # (n, P) the units' outputs


def steps_at(parts: Parts, square_norms: Array, w: Array, examples: Examples) -> Steps:
    """For the student with the weights ``w``. ``square_norms`` are those of all n vectors."""
    (formulas, parameters), count = formulas_of(parts), len(examples.noise)
    delta, dw = np.empty((2, len(w), count))
    steps = Steps(delta, dw, np.empty(count), np.empty(examples.fields.shape))
    example = new_example(square_norms, w, parts.task.teacher.w)
    _steps_kernel(formulas)(parameters, example, examples, steps)
    return steps


@functools.cache
def _steps_kernel(formulas: Formulas) -> Kernel:
    respond, label, error, step = formulas

    def steps(parameters: tuple[Any, Any], example: Example, given: Examples, out: Steps) -> None:
        for row in range(len(given.noise)):
            for p in range(len(example.fields)):
                example.fields[p] = given.fields[p, row]
            output, wanted = forward(respond, parameters, example, given.square_norms[row])
            step(example, output, label(wanted, given.noise[row]))
            out.errors[row] = error(output, label(wanted, 0.0))
            for i in range(len(example.delta)):
                out.delta[i, row], out.dw[i, row] = example.delta[i], example.dw[i]
            for p in range(len(example.g)):
                out.g[p, row] = example.g[p]

    return formulas.kernel(steps)
