"""The fast solver, as one expression, and the driver that runs it and says truly how it went."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from toolz import compose_left

from fsvm._base.arrays import Array
from fsvm.matrix.threads import one_blas_thread
from fsvm.solver.accelerators.duplicates import merge_duplicates
from fsvm.solver.accelerators.newton_moves import with_newton_moves
from fsvm.solver.accelerators.precision import checked, first_state, float32_first
from fsvm.solver.accelerators.shrinking import with_shrinking
from fsvm.solver.accelerators.warm_start import with_warm_start
from fsvm.solver.accelerators.working_sets import on_working_sets
from fsvm.solver.descent import Accelerator, Descent, pair_steps, to_attainable_gap
from fsvm.solver.limits import NO_LIMITS, Limits, Watcher
from fsvm.solver.linear.through_features import through_features
from fsvm.solver.optimality import is_optimal, levels
from fsvm.solver.problem import Problem, State
from fsvm.solver.report import Report, Status, report
from fsvm.solver.stopping import is_finite, pivot_budget, watched

# The solver is accelerated(pair_steps). Each name takes a descent, and gives a descent.
ACCELERATORS = (
    with_newton_moves,
    to_attainable_gap,
    on_working_sets,
    with_shrinking,
    with_warm_start,
    float32_first,
    through_features,
)
AIMS = 0.99, 0.5, 0.2, 0.1  # shares of the tolerance: each refuted descent is followed by a lower


class Solution(NamedTuple):
    """The weights, each group's level (minus its bias), and how the run went."""

    beta: Array
    levels: tuple[float, ...]
    report: Report


def solve(
    problem: Problem, beta: Array, limits: Limits = NO_LIMITS, watch: Watcher | None = None
) -> Solution:
    """Solve from the feasible weights `beta`. Ctrl-C ends the run with the status "interrupted"."""
    accelerated: Accelerator = compose_left(*ACCELERATORS)
    with one_blas_thread(), np.errstate(all="ignore"):
        problem, beta, split = merge_duplicates(problem, beta)
        most = min(limits.max_pivots, pivot_budget(problem))
        state, status = first_state(problem, beta), None
        run = _run(accelerated(_limited(pair_steps, most, limits.trace)), problem, state, most)
        try:
            for state, status in run:
                if watch:
                    watch(problem, state)
                if status or limits.is_out_of_time:
                    break
        except KeyboardInterrupt:
            status = Status.INTERRUPTED
        if status == Status.STALLED and state.pivots >= limits.max_pivots:
            status = Status.DEPTH
        outcome = report(problem, state, status or Status.TIME_LIMIT)
        return Solution(split(state.beta), levels(problem, state), outcome)


def _limited(steps: Descent, most: float, trace: Watcher | None) -> Descent:
    """Only the innermost descent sees every pivot, so that is where they are counted and traced."""

    def limited(problem: Problem, state: State) -> Iterator[State]:
        return islice(steps(problem, state), max(int(most) - state.pivots, 0))

    def traced(problem: Problem, state: State) -> Iterator[State]:
        for later in limited(problem, state):
            assert trace
            trace(problem, later)
            yield later

    return traced if trace else limited


def _run(
    descent: Descent, problem: Problem, state: State, most: float
) -> Iterator[tuple[State, Status | None]]:
    """States on the way, with no status, and then the last with its own."""
    yield state, None
    for share in AIMS:
        aimed, trouble = replace(problem, tolerance=share * problem.tolerance), None
        for later, trouble in watched(descent, aimed, state):
            if trouble:
                state = later if is_finite(later) else state
                break
            yield (state := later), None
        state = checked(problem, state)
        if is_optimal(problem, state):
            yield state, Status.CONVERGED
        if trouble or state.pivots >= most:
            yield state, trouble or Status.STALLED
    yield state, Status.ROUNDING
