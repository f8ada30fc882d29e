"""A descent through the features, for a kernel matrix that is F·Fᵀ.

Wide points that are nearly orthogonal, as texts are, take the gradient steps of projected.py. Any
others take proximal steps, each solved as a primal problem in the hyperplane (w, b). proximal.py
explains those, and this file turns them into the solver's states. Either way, the cost of a step
grows with the rows and not with their square.
"""

from collections.abc import Generator, Iterator

import numpy as np

from fsvm.matrix.features import Features
from fsvm.solver.linear.projected import projected_descent, suits_projection
from fsvm.solver.linear.proximal import (
    FeatureProblem,
    PrimalDual,
    ProximalResult,
    proximal_steps,
)
from fsvm.solver.linear.streaming import streamed_steps
from fsvm.solver.optimality import attainable_gap, can_improve, kkt_gap, levels, objective
from fsvm.solver.problem import Checked, Problem, State, state_of


def feature_descent(problem: Problem, state: State) -> Generator[State, None, State]:
    """Yield better states, and return the last. Proximal steps finish what projected ones leave."""
    if suits_projection(problem):
        state = yield from projected_descent(problem, state)
    if can_improve(problem, state):
        state = yield from _proximal_descent(problem, state)
    return state


def _proximal_descent(problem: Problem, state: State) -> Generator[State, None, State]:
    """Yield the best state so far, and return the best of all. Its errors are found in float64.

    A step is solved only roughly, so it may make the objective worse. Its state is then left out.
    """
    best = Checked(*state)
    for result in _steps_from(problem, best):
        if result is not None:
            candidate = Checked(*state_of(problem, result.reached.beta, result.errors))
            if kkt_gap(problem, candidate) <= attainable_gap(problem, candidate):
                best = candidate
                break
            if objective(problem, candidate) > objective(problem, best):
                best = candidate
        # The state is yielded even if it is the same, so that the driver can stop the run.
        yield best
    yield best
    return best


def _steps_from(problem: Problem, state: State) -> Iterator[ProximalResult | None]:
    """The proximal steps from this state, which are streamed if the features are too many."""
    features: Features = problem.matrix.features
    feature_problem = FeatureProblem(
        features=features,
        targets=problem.targets,
        lower=problem.lower,
        upper=problem.upper,
        total=float(state.beta.sum()),
        held_w=np.zeros(features.shape[1]),
    )
    sigma = feature_problem.first_sigma()
    # The bias is minus the level that the free rows' errors share.
    bias = -levels(problem, state)[0]
    start = PrimalDual(beta=state.beta, w=features.summed(state.beta), b=bias, sigma=sigma)
    steps = proximal_steps if len(problem) <= features.most_rows else streamed_steps
    return steps(feature_problem, start, attainable_gap(problem, state))
