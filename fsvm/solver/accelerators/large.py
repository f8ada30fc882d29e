"""The two accelerators that only large problems need: when each applies, and the way into it.

Their methods fill the folders pool/ and ../linear/, which are imported only once one is needed. So
a small fit neither loads nor runs them.
"""

from collections.abc import Iterator

from fsvm._base import costs
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.optimality import can_improve
from fsvm.solver.problem import Checked, Problem, Provisional, State, state_at


@accelerator
def on_a_pool(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Descend on the points near the margin. A provisional `state` says to begin with growth."""
    if has_pool(problem):
        from fsvm.solver.accelerators.pool.passes import pooled_descent

        state = yield from pooled_descent(descent, problem, state)
    elif isinstance(state, Provisional):
        state = state_at(problem, state.beta)
        yield state
    if can_improve(problem, state):
        yield from descent(problem, state)


def has_pool(problem: Problem) -> bool:
    """Whether the problem's kernel values are computed in tiles, for many distinct points.

    A regression has two variables for each point, so it is the matrix's chunks that tell.
    """
    matrix = problem.matrix
    return len(problem) >= costs.WORTH_A_POOL and matrix.cost > 0 and len(matrix.chunks()) > 1


@accelerator
def through_features(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """If K is F·Fᵀ for known features F, go as far as those allow, and let `descent` finish."""
    if _suits_features(problem, state) and can_improve(problem, state):
        from fsvm.solver.linear.descent import feature_descent

        state = yield from feature_descent(problem, state)
        if not can_improve(problem, state):
            return
    yield from descent(problem, state)


def _suits_features(problem: Problem, state: State) -> bool:
    """Whether a descent through the features applies, and will be quicker than pivots."""
    features = problem.matrix.features
    if features is None:
        return False
    # It keeps one sum fixed, and takes the size of its steps from the bounds and the targets.
    if problem.splits or not problem.is_bounded or not problem.target_size:
        return False
    is_long = len(problem) > max(features.most_rows_for_pivots, costs.ALWAYS_FLOAT64)
    is_first_try = not state.pivots and not isinstance(state, Checked)
    return is_long and is_first_try
