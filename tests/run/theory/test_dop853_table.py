"""The coefficients of the explicit method, against the conditions that define them."""

import functools
import tomllib
from importlib import resources

import numpy as np
import pytest

TABLE = tomllib.loads(
    (resources.files("onlinelearn") / "_run/theory/dop853.toml").read_text("utf-8")
)
TIMES = np.array(TABLE["times"])
STAGES = np.array([np.pad(row, (0, 16 - len(row))) for row in TABLE["stages"]])
WEIGHTS = STAGES[12]


@functools.cache
def trees(order):
    """The rooted trees with this many nodes, each as the sorted tuple of its root's branches."""
    if order == 1:
        return {()}
    return {
        tuple(sorted((*rest, branch)))
        for size in range(1, order)
        for branch in trees(size)
        for rest in trees(order - size)
    }


def condition(tree):
    """Butcher's Φ at each stage, the tree's order and its density γ: b·Φ must be 1/γ."""
    phi, order, density = np.ones(16), 1, 1
    for inner, size, gamma in map(condition, tree):
        phi, order, density = phi * (STAGES @ inner), order + size, density * gamma
    return phi, order, density * order


def conditions(order):
    """Φ as a column for each tree of this order, and 1/γ."""
    phis, _, densities = zip(*map(condition, trees(order)), strict=True)
    return np.transpose(phis), 1 / np.array(densities)


def test_all_rooted_trees_are_counted():
    assert [len(trees(order)) for order in range(1, 9)] == [1, 1, 2, 4, 9, 20, 48, 115]


def test_each_stage_is_explicit_and_taken_at_the_sum_of_its_weights():
    assert [len(row) for row in TABLE["stages"]] == list(range(16))
    np.testing.assert_allclose(STAGES.sum(axis=1), TIMES, rtol=0, atol=1e-14)


@pytest.mark.parametrize("order", range(1, 10))
def test_a_step_has_order_eight(order):
    phis, exact = conditions(order)
    assert (np.abs(WEIGHTS @ phis - exact).max() < 1e-13) == (order <= 8)
    assert (abs(WEIGHTS @ TIMES ** (order - 1) - 1 / order) < 1e-14) == (order <= 8)


@pytest.mark.parametrize(("row", "highest"), [(0, 5), (1, 3)])
def test_the_error_estimates_are_differences_from_methods_of_orders_five_and_three(row, highest):
    for order in range(1, highest + 2):
        seen = np.abs(TABLE["errors"][row] @ conditions(order)[0][:13]).max()
        assert (seen < 1e-13) == (order <= highest)


@pytest.mark.parametrize("x", [0.1, 0.35, 0.5, 0.8])
def test_the_interpolant_has_order_seven(x):
    first, last = np.eye(16)[[0, 12]]
    terms = [WEIGHTS, first - WEIGHTS, 2 * WEIGHTS - first - last, *TABLE["dense"]]
    weights = np.cumprod([x, 1 - x] * 3 + [x]) @ np.array(terms)
    for order in range(1, 8):
        phis, exact = conditions(order)
        np.testing.assert_allclose(weights @ phis, x**order * exact, rtol=0, atol=1e-13)
