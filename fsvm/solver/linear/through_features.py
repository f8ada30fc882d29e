"""A descent through the features, for a kernel matrix that is F·Fᵀ.

It takes proximal steps on the dual, with a growing step size σ. Each is solved as a primal problem,
in the hyperplane (w, b), so its cost grows with the rows and not with their square.
"""

from collections.abc import Iterator

import numpy as np

from fsvm._base import costs
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.linear.proximal import Iterate, Rows, first_sigma, proximal_steps
from fsvm.solver.linear.streaming import by_parts
from fsvm.solver.optimality import attainable_gap, kkt_gap, levels, objective
from fsvm.solver.problem import Checked, Problem, State, state_of

WIDE_START = 2.0  # the first σ·k(x, x), at most, where Newton steps are found iteratively


def _suits(problem: Problem, state: State) -> bool:
    """Whether proximal steps apply, and will be quicker than pivots."""
    features = problem.matrix.features
    if not features or problem.splits or not problem.is_bounded or not problem.target_size:
        return False
    count, width = features.shape
    is_long = count > (costs.SMALL if features.is_sparse else costs.ROWS_PER_FEATURE * width)
    is_first_try = not state.pivots and not isinstance(state, Checked)
    return is_long and is_first_try and count > costs.ALWAYS_FLOAT64


@accelerator
def through_features(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Go as far as proximal steps can, and let `descent` finish."""
    if _suits(problem, state) and kkt_gap(problem, state) > attainable_gap(problem, state):
        features, beta = problem.matrix.features, state.beta
        vectors = problem.targets, problem.lower, problem.upper
        rows = Rows(features, *vectors, float(beta.sum()), np.zeros(features.shape[1]))
        sigma = first_sigma(rows)
        if features.shape[1] > costs.MOST_UNKNOWNS:
            sigma = min(sigma, WIDE_START / (problem.typical_radius**2 or 1))
        start = Iterate(beta, features.summed(beta), -levels(problem, state)[0], sigma)
        steps = proximal_steps if len(problem) <= features.most_rows else by_parts
        state = Checked(*state)
        for step in steps(rows, start, attainable_gap(problem, state)):
            if step:
                later = Checked(*state_of(problem, step.beta, step.errors))
                is_optimal = kkt_gap(problem, later) <= attainable_gap(problem, later)
                if is_optimal or objective(problem, later) > objective(problem, state):
                    state = later
                if is_optimal:
                    break
            yield state  # even if it is the same, so that the driver can stop the run
        yield state
        if kkt_gap(problem, state) <= attainable_gap(problem, state):
            return
    yield from descent(problem, state)
