"""A descent is a function from a problem and a state to ever better states.

It ends when the KKT gap is within the problem's tolerance, or when no step helps. On the way a
state's errors may be out of date, but the last state's are not.

`pair_steps` is the plain descent. An accelerator takes a descent, and gives a faster one.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
from returns.maybe import Maybe

from fsvm.solver.optimality import attainable_gap, group_gap, kkt_gap
from fsvm.solver.problem import Candidate, Problem, State
from fsvm.solver.steps import identify_candidate, pivots

Descent: TypeAlias = Callable[[Problem, State], Iterator[State]]
Accelerator: TypeAlias = Callable[[Descent], Descent]

# ν-SVC's tolerance is a share of its margin, which is only estimated until the run ends. The
# estimate is made anew once the KKT gap has fallen by this factor.
MARGIN_TRUSTED = 100
# A goal is kept for this many pivots for each variable, and this many more. Most runs end sooner,
# and so are never restarted.
GOAL_PIVOTS_PER_VARIABLE = 4
GOAL_EXTRA_PIVOTS = 1000


def accelerator(body: Callable[[Descent, Problem, State], Iterator[State]]) -> Accelerator:
    """Curry `body(descent, problem, state)`, so that it takes a descent and gives a descent."""
    return lambda descent: partial(body, descent)


def pair_steps(problem: Problem, state: State) -> Iterator[State]:
    """Plain SMO: the state after each pivot."""
    select = _candidate_in_worst_group if problem.splits else identify_candidate
    return pivots(problem, state, select)


def _candidate_in_worst_group(problem: Problem, state: State) -> Maybe[Candidate]:
    """The best pair in the group with the largest KKT gap. Weight may not move between groups."""
    group = max(problem.groups, key=partial(group_gap, state))
    # The points of other groups are made to look as if they could neither rise nor fall.
    rising = np.full(len(problem), np.inf)
    falling = np.full(len(problem), -np.inf)
    rising[group] = state.rising[group]
    falling[group] = state.falling[group]
    return identify_candidate(problem, State(state.beta, rising, falling))


def until_pivot(last: float, states: Iterator[State]) -> Iterator[State]:
    """The states up to and including the first whose count of pivots has reached `last`."""
    for state in states:
        yield state
        if state.pivots >= last:
            return


@accelerator
def to_attainable_gap(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Aim at no smaller a KKT gap than rounding allows.

    Rounding grows with the weights, so the descent is stopped now and then to be given a new goal.
    """
    while True:
        gap = kkt_gap(problem, state)
        goal = attainable_gap(problem, state)
        if not gap > goal:
            return
        if problem.per_margin:
            goal = max(goal, gap / MARGIN_TRUSTED)
        # A copy of the problem would have to compute its cached properties again.
        aimed = problem if goal == problem.tolerance else replace(problem, tolerance=goal)
        first = state
        last_pivot = first.pivots + GOAL_PIVOTS_PER_VARIABLE * len(problem) + GOAL_EXTRA_PIVOTS
        for state in until_pivot(last_pivot, descent(aimed, first)):
            yield state
        if state.pivots == first.pivots:
            return
