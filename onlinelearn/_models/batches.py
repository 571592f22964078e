"""Templates that apply a model's compiled mathematics to many states."""

from typing import Any

from .._checks import Array
from .._compiled import slot
from .state import read_state

mean_update = slot()
pair_averages = slot()
sgd_step = slot()


def mean_updates(states: Array, eta: float, work: Any, out: Array) -> None:
    """The mean update at each row of ``states``."""
    for row in range(len(states)):
        mean_update(states[row], eta, work, out[row])


def errors(states: Array, work: Any, out: Array) -> None:
    """ε_g = ½ aᵀ I₂ a at each row of ``states``."""
    a, I2 = work.units.a, work.units.I2
    for row in range(len(states)):
        read_state(states[row], work.units)
        pair_averages(work, len(a))
        total = 0.0
        for p in range(len(a)):
            for q in range(len(a)):
                total += a[p] * a[q] * I2[p, q]
        out[row] = 0.0 if total < 0 else total / 2  # round-off, near the solution


def sgd_steps(
    fields: Array, square_norm: float, noise: Array, eta: float, rule: Any, example: Any, out: Array
) -> None:
    """The ``pull`` and ``dw`` of the step that each row of ``fields`` would cause."""
    for row in range(len(fields)):
        for p in range(fields.shape[1]):
            example.fields[p] = fields[row, p]
        sgd_step(example, square_norm, noise[row], eta, rule)
        for i in range(len(example.pull)):
            out[0, row, i], out[1, row, i] = example.pull[i], example.dw[i]
