"""Shrinking: leave out the settled points, once the rest are worth a problem of their own.

Late in a run the same few free weights β move again and again, and each time a whole row of K is
used to update errors that no longer matter. A subproblem in the violators has shorter rows, but
those must be computed first. So we shrink once the rows that were used again have cost a fair share
of that. Costs here are in nanoseconds for each column of K.

Terms:

- A *weight* is a signed dual coefficient β, which is y·α for two classes.
- A weight is *free* if it is strictly between its bounds.
- A point's *error* is its prediction without the bias, minus its target.
- A *descent* is a function from a problem and a state to a stream of ever better states.
- A *violator* is a point in a pair that breaks the KKT conditions. A point's `slack` is how far its
  error is from making it one, and is negative for a violator. It is not the primal's ξ.
- A row of K is *revisited* when a weight that was already free moves again.
"""

from collections.abc import Iterator

import numpy as np

from fsvm._base import costs
from fsvm.solver.accelerators.working_sets import rows_to_move
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.optimality import attainable_gap, slack
from fsvm.solver.problem import Problem, State
from fsvm.solver.subproblems import merged, patched, restricted, subproblem

# We shrink once revisited rows have cost this share of what shrinking will.
SHRINK_AFTER = 0.3


@accelerator
def with_shrinking(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Descend on the violators alone, then update the other errors and go on."""
    if len(problem) <= costs.SMALL or problem.matrix.by_rows:
        yield from descent(problem, state)
        return
    states = descent(problem, state)
    spent_on_revisits = 0.0
    while (later := next(states, None)) is not None:
        spent_on_revisits += _cost_of_revisits(problem, state, later)
        state = later
        yield state
        if spent_on_revisits == 0:
            continue
        violators = np.flatnonzero(slack(problem, state) < 0)
        if not _is_worth_shrinking(problem, state, len(violators), spent_on_revisits):
            continue

        spent_on_revisits = 0.0
        matrix = problem.matrix.subset(violators)
        shrunk = subproblem(problem, violators, matrix, tolerance=attainable_gap(problem, state))
        first = restricted(state, violators)
        solved = first
        # The subproblem may shrink in its turn. Until it is solved, the other errors wait.
        for solved in with_shrinking(descent)(shrunk, first):
            yield patched(state, violators, solved, error_change=0.0)
        if solved.pivots > state.pivots:
            state = merged(problem, state, violators, solved)
            yield state
            states = descent(problem, state)


def _cost_of_revisits(problem: Problem, before: State, after: State) -> float:
    """What was spent between two states on the rows of weights that were free already."""
    was_free = before.free
    revisited = int(np.count_nonzero(was_free & (after.beta != before.beta)))
    cost_of_one: float = problem.matrix.revisit_cost(int(np.count_nonzero(was_free)))
    return revisited * cost_of_one


def _is_worth_shrinking(problem: Problem, state: State, violators: int, spent: float) -> bool:
    """Whether shrinking would leave out most of the points, and revisits have cost enough."""
    threshold: float = SHRINK_AFTER * rows_to_move(state, violators) * problem.matrix.compute_cost()
    return 0 < violators < len(problem) / 2 and spent > threshold
