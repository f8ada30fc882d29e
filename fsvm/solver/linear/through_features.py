"""A descent through the features, for a kernel matrix that is F·Fᵀ.

It takes proximal steps on the dual, with a growing step size σ. Each is solved as a primal problem,
in the hyperplane (w, b), so its cost grows with the rows and not with their square. proximal.py
explains the steps, and this file turns them into the solver's states.

Terms:

- F has a row of features for each point.
- A *proximal step* minimises the dual plus ‖β − previous β‖² / 2σ.
- A *descent* is a function from a problem and a state to a stream of ever better states.
- A *pivot* is one step of SMO, which moves weight from one point to another.
- The *KKT gap* is the largest violation of the KKT conditions by a pair. It is 0 at the optimum.
"""

from collections.abc import Generator, Iterator

import numpy as np

from fsvm._base import costs
from fsvm.matrix.features import Features
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.linear.proximal import (
    FeatureProblem,
    PrimalDual,
    ProximalResult,
    proximal_steps,
)
from fsvm.solver.linear.streaming import streamed_steps
from fsvm.solver.optimality import attainable_gap, kkt_gap, levels, objective
from fsvm.solver.problem import Checked, Problem, State, state_of

# Where Newton steps are found by conjugate gradients, σ·k(x, x) is at first no more than this.
# That keeps the Hessian close to the identity, for which they need few iterations.
WIDE_START = 2.0


@accelerator
def through_features(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Go as far as proximal steps can, and let `descent` finish."""
    features = problem.matrix.features
    if features is not None and _suits(problem, features, state) and _can_improve(problem, state):
        state = yield from _proximal_descent(problem, features, state)
        if _is_optimal(problem, state):
            return
    yield from descent(problem, state)


def _suits(problem: Problem, features: Features, state: State) -> bool:
    """Whether proximal steps apply, and will be quicker than pivots."""
    # The steps keep one sum fixed, and take the scale of σ from the bounds and the targets.
    if problem.splits or not problem.is_bounded or not problem.target_size:
        return False
    is_long = features.shape[0] > max(features.most_rows_for_pivots, costs.ALWAYS_FLOAT64)
    is_first_try = not state.pivots and not isinstance(state, Checked)
    return is_long and is_first_try


def _is_optimal(problem: Problem, state: State) -> bool:
    """Whether the KKT gap is within the tolerance, or as small as rounding lets it be."""
    return kkt_gap(problem, state) <= attainable_gap(problem, state)


def _can_improve(problem: Problem, state: State) -> bool:
    """The opposite of `_is_optimal`, except that neither holds if the KKT gap is NaN."""
    return kkt_gap(problem, state) > attainable_gap(problem, state)


def _proximal_descent(
    problem: Problem, features: Features, state: State
) -> Generator[State, None, State]:
    """Yield the best state so far, and return the best of all.

    A step is solved only roughly, so it may make the objective worse. Its state is then left out.
    """
    best = _as_checked(state)
    for result in _steps_from(problem, features, best):
        if result is not None:
            candidate = _as_checked(state_of(problem, result.reached.beta, result.errors))
            if _is_optimal(problem, candidate):
                best = candidate
                break
            if objective(problem, candidate) > objective(problem, best):
                best = candidate
        # The state is yielded even if it is the same, so that the driver can stop the run.
        yield best
    yield best
    return best


def _as_checked(state: State) -> Checked:
    """The same state, marked as having errors that were computed in float64."""
    return Checked(*state)


def _steps_from(
    problem: Problem, features: Features, state: State
) -> Iterator[ProximalResult | None]:
    """The proximal steps from this state, which are streamed if the features are too many."""
    width = features.shape[1]
    feature_problem = FeatureProblem(
        features=features,
        targets=problem.targets,
        lower=problem.lower,
        upper=problem.upper,
        total=float(state.beta.sum()),
        held_w=np.zeros(width),
    )
    sigma = feature_problem.first_sigma()
    if width > costs.MOST_UNKNOWNS:
        squared_radius = problem.typical_radius**2
        sigma = min(sigma, WIDE_START / squared_radius if squared_radius else WIDE_START)
    # The bias is minus the level that the free rows' errors share.
    bias = -levels(problem, state)[0]
    start = PrimalDual(beta=state.beta, w=features.summed(state.beta), b=bias, sigma=sigma)
    steps = proximal_steps if len(problem) <= features.most_rows else streamed_steps
    return steps(feature_problem, start, attainable_gap(problem, state))
