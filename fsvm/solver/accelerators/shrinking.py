"""Shrinking: leave out the settled points, once the rest are worth a problem of their own."""

from collections.abc import Iterator

import numpy as np

from fsvm._base import costs
from fsvm.solver.accelerators.working_sets import rows_to_move
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.optimality import attainable_gap, slack
from fsvm.solver.parts import merged, part_of, patched, restricted
from fsvm.solver.problem import Problem, State

SHRINK_AFTER = 0.3  # shrink once revisited rows have cost this share of what shrinking will


@accelerator
def with_shrinking(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Descend on the violators alone, then update the other errors and go on."""
    if len(problem) <= costs.SMALL or problem.matrix.by_rows:
        yield from descent(problem, state)
        return
    states, revisits, matrix = descent(problem, state), 0.0, problem.matrix
    while later := next(states, None):
        was_free = state.free
        again = np.count_nonzero(was_free & (later.beta != state.beta))
        revisits += again * matrix.revisit_cost(int(was_free.sum()))
        yield (state := later)
        active = np.flatnonzero(slack(problem, state) < 0) if revisits else np.arange(0)
        price = SHRINK_AFTER * rows_to_move(state, len(active)) * matrix.compute_cost()
        if 0 < 2 * len(active) < len(problem) and revisits > price:
            part = part_of(problem, active, matrix.subset(active), attainable_gap(problem, state))
            solved, revisits = restricted(state, active), 0.0
            for solved in with_shrinking(descent)(part, restricted(state, active)):
                yield patched(state, active, solved, 0.0)  # the other errors wait
            if solved.pivots > state.pivots:
                yield (state := merged(problem, state, active, solved))
                states = descent(problem, state)
