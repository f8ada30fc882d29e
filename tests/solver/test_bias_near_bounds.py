"""A coefficient that only rounding keeps from its bound does not decide the bias."""

import numpy as np
import pytest
from returns.maybe import Nothing

import fsvm as f
from fsvm.solver.batched_solve import solve_batch
from fsvm.solver.batched_steps import Batch
from fsvm.solver.problem import state_at

# With C = 0.1 the optimum has w = 0.2, and any bias from −0.4 to 0.2 is optimal.
XS = np.array([[-6.0], [-1], [1], [7]])
SIGNS = np.array([-1.0, -1, 1, 1])
PROBLEM = f.dual_problem(XS, SIGNS, f.dot, f.Parameters(0.1, 1e-8))
OPTIMUM = np.array([0, -0.1, 0.1, 0])
MIDPOINT = -0.1
# These leave the first point, or the last, just off zero.
DRIFTS = [np.array([-1e-10, 0, 0, 0]), np.array([0, 0, 0, 1e-10])]


@pytest.mark.parametrize(
    ("task", "seed"), [(f.svc, 268), (f.svc, 346), (f.svr, 346), (f.svr, 971), (f.one_class, 991)]
)
def test_the_bias_is_the_same_in_any_order(task, seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(4, 16))
    xs = rng.integers(-3, 4, (count, rng.integers(1, 3))) * rng.choice([1, 0.1, 0.3])
    ys = rng.permutation(np.arange(count) % 2)
    orders = [rng.permutation(count) for _ in range(20)]
    biases = [task(f.dot, tolerance=1e-8)(xs[order], ys[order]).bias for order in orders]
    assert np.ptp(biases) < 1e-6


@pytest.mark.parametrize("drift", DRIFTS)
def test_a_state_near_the_bounds_gets_the_midpoint(drift):
    state = state_at(PROBLEM, OPTIMUM + drift)
    assert f.to_model(PROBLEM, state).bias == pytest.approx(MIDPOINT)


@pytest.mark.parametrize("drift", DRIFTS)
def test_a_batch_near_the_bounds_gets_the_midpoint(drift):
    matrix = XS @ XS.T
    arrays = (PROBLEM.diagonal, SIGNS, PROBLEM.lower, PROBLEM.upper)
    batch = Batch(lambda _, at: matrix[at], np.arange(1), *(array[None] for array in arrays), 10.0)
    found = solve_batch(batch, (OPTIMUM + drift / 1e5)[None])
    assert -found.levels[0] == pytest.approx(MIDPOINT)


@pytest.mark.parametrize("rule", [f.simple_rule(), f.platt_rule()])
def test_the_rules_end_at_such_a_state(rule):
    assert rule(PROBLEM, state_at(PROBLEM, OPTIMUM + DRIFTS[0])) is Nothing
