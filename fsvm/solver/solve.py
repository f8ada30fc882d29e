"""The fast solver, as one expression, and the driver that runs it and says truly how it went.

The solver is plain SMO inside a chain of accelerators, as descent.py explains. It is a lazy stream
of states, and knows nothing of clocks. The driver consumes that stream, stops when it
must, and reports convergence only after a check in float64.

Only large problems need accelerators/pool/ and linear/. This file says when each applies, and
imports it only then.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from toolz import compose_left

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm.matrix.threads import one_blas_thread
from fsvm.solver.accelerators.duplicates import DistinctProblem, merge_duplicates
from fsvm.solver.accelerators.newton_moves import with_newton_moves
from fsvm.solver.accelerators.precision import checked, first_state, float32_first
from fsvm.solver.accelerators.warm_start import with_warm_start
from fsvm.solver.accelerators.working_sets import on_working_sets
from fsvm.solver.descent import Accelerator, Descent, accelerator, pair_steps, to_attainable_gap
from fsvm.solver.limits import NO_LIMITS, Limits, Watcher
from fsvm.solver.optimality import can_improve, is_optimal, levels
from fsvm.solver.problem import Checked, Problem, Provisional, State, state_at
from fsvm.solver.report import Report, Status, report
from fsvm.solver.stopping import pivot_budget, watched


@accelerator
def on_a_pool(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Descend on the points near the margin. A provisional `state` says to begin with growth."""
    if _has_pool(problem):
        from fsvm.solver.accelerators.pool.passes import pooled_descent

        state = yield from pooled_descent(descent, problem, state)
    elif isinstance(state, Provisional):
        state = state_at(problem, state.beta)
        yield state
    if can_improve(problem, state):
        yield from descent(problem, state)


@accelerator
def through_features(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """If K is F·Fᵀ for known features F, go as far as those allow, and let `descent` finish."""
    if _suits_features(problem, state) and can_improve(problem, state):
        from fsvm.solver.linear.descent import feature_descent

        state = yield from feature_descent(problem, state)
        if not can_improve(problem, state):
            return
    yield from descent(problem, state)


# The solver is accelerated(pair_steps). Each name takes a descent, and gives a descent.
ACCELERATORS = (
    with_newton_moves,
    to_attainable_gap,
    on_working_sets,
    on_a_pool,
    with_warm_start,
    float32_first,
    through_features,
)
# A descent aims at the first of these shares of the tolerance, which leaves room for rounding. Each
# time that the check refutes its answer, it goes on to the next.
AIMS = 0.99, 0.5, 0.2, 0.1


class Solution(NamedTuple):
    """The weights β, each group's level (minus its bias), and how the run went."""

    beta: Array
    levels: tuple[float, ...]
    report: Report


def solve(
    problem: Problem, beta: Array, limits: Limits = NO_LIMITS, watch: Watcher | None = None
) -> Solution:
    """Solve from the feasible weights `beta`.

    `watch` is shown a state of the whole problem now and then, as a progress bar needs.
    """
    # Overflow is detected from the states and reported, so numpy need not warn of it.
    with one_blas_thread(), np.errstate(all="ignore"):
        distinct = merge_duplicates(problem, beta)
        first = _starting_state(problem, beta, distinct)
        state, status = _drive(distinct.problem, first, limits, watch)
        return Solution(
            beta=distinct.split(state.beta),
            levels=levels(distinct.problem, state),
            report=report(distinct.problem, state, status),
        )


def _starting_state(original: Problem, beta: Array, distinct: DistinctProblem) -> State:
    """The first state of `distinct`, for a run that begins at the original problem's `beta`."""
    problem = distinct.problem
    if not _has_pool(problem):
        return first_state(state_at, problem, distinct.beta)
    from fsvm.solver.accelerators.pool import growth

    # Merging duplicates reorders the weights, after which arbitrary ones would look like a model.
    is_fresh = growth.is_no_model(original, beta)
    start = growth.arbitrary_weights(problem, distinct.beta) if is_fresh else distinct.beta
    return first_state(growth.provisional_start, problem, start)


def _drive(
    problem: Problem, state: State, limits: Limits, watch: Watcher | None
) -> tuple[State, Status]:
    """Run the solver until it ends or must be stopped. Gives its last state, and why it is so."""
    most_pivots = min(limits.max_pivots, pivot_budget(problem))
    innermost = partial(_counted_steps, most_pivots, limits.trace)
    accelerated: Accelerator = compose_left(*ACCELERATORS)

    run = _until_confirmed(accelerated(innermost), problem, state, most_pivots)
    for state, status in run:
        if watch:
            watch(problem, state)
        if status == Status.STALLED and state.pivots >= limits.max_pivots:
            return state, Status.DEPTH
        if status is not None:
            return state, status
        if limits.is_out_of_time:
            break
    return state, limits.early_status


def _counted_steps(
    most_pivots: float, trace: Watcher | None, problem: Problem, state: State
) -> Iterator[State]:
    """`pair_steps`, ended once the whole run has made `most_pivots` pivots.

    Only the innermost descent sees every pivot, so this is where they are counted and traced.
    """
    pivots_left = max(int(most_pivots) - state.pivots, 0)
    for later in islice(pair_steps(problem, state), pivots_left):
        if trace:
            trace(problem, later)
        yield later


def _until_confirmed(
    descent: Descent, problem: Problem, state: State, most_pivots: float
) -> Iterator[tuple[State, Status | None]]:
    """Descend, check in float64, and if need be descend further.

    The states on the way come with None, and the last comes with the status of the run.
    """
    # A large fit says for itself when it first has a model to stop at.
    if not isinstance(state, Provisional):
        yield state, None
    for share in AIMS:
        aimed = replace(problem, tolerance=share * problem.tolerance)
        failure = None
        states = watched(descent, aimed, state)
        for state, failure in states:
            if failure is None:
                yield state, None

        state = checked(problem, state)
        if is_optimal(problem, state):
            yield state, Status.CONVERGED
            return
        if failure is not None:
            yield state, failure
            return
        if state.pivots >= most_pivots:
            yield state, Status.STALLED
            return
    yield state, Status.ROUNDING


def _has_pool(problem: Problem) -> bool:
    """Whether the problem's kernel values are computed in tiles, for many distinct points.

    A regression has two variables for each point, so it is the matrix's chunks that tell.
    """
    matrix = problem.matrix
    return len(problem) >= costs.WORTH_A_POOL and matrix.cost > 0 and len(matrix.chunks()) > 1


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
