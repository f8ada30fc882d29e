"""When a move of all the free weights β is worth its price.

Such a move replaces the *idle* pivots: those that only adjust free weights, and do not change which
are free. Nobody knows how many more of them are to come. So we pay for a move once idle pivots have
cost about as much as it will, which bounds the waste, as in the ski rental problem. All prices are
in pivots. newton.py and conjugate.py hold the two moves.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from fsvm._base import costs
from fsvm.solver.accelerators.conjugate import conjugate_move
from fsvm.solver.accelerators.newton import newton_move
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.problem import Problem, State

# Pivots are taken in batches of this many, so that counting the free weights costs little.
BATCH = 16
# The cheaper move is tried when a sixth of its price has been spent.
CONJUGATE_EAGERNESS = 6
# But it is tried only if the exact one costs this many times as much.
CONJUGATE_SAVING = 1.5


@accelerator
def with_newton_moves(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Move all the free weights at once, when pivots have stopped changing which are free."""
    states = descent(problem, state)
    was_free = state.free
    spent_since_conjugate = 0
    spent_since_newton = 0.0
    while True:
        batch = list(islice(states, BATCH))
        if len(batch) < BATCH:
            # The descent has ended, and only its last state is still to be passed on.
            yield from batch[-1:]
            return
        pivoted = batch[-1]
        is_free = pivoted.free
        idle_pivots = max(BATCH - int(np.count_nonzero(is_free != was_free)), 0)
        was_free = is_free
        spent_since_conjugate += idle_pivots
        spent_since_newton += idle_pivots

        free_count = int(np.count_nonzero(is_free))
        newton_price = _newton_price(free_count)
        conjugate_price = _conjugate_price(free_count, len(problem))
        conjugate_saves = newton_price > CONJUGATE_SAVING * conjugate_price
        if spent_since_newton > newton_price:
            state = newton_move(problem, pivoted).value_or(pivoted)
            spent_since_conjugate = 0
            spent_since_newton = 0
        elif conjugate_saves and CONJUGATE_EAGERNESS * spent_since_conjugate > conjugate_price:
            state = conjugate_move(problem, pivoted).value_or(pivoted)
            spent_since_conjugate = 0
            # An exact move would have made this one needless too.
            spent_since_newton += conjugate_price
        else:
            state = pivoted

        if state is not pivoted:
            states = descent(problem, state)
        yield state


def _newton_price(free_count: int) -> float:
    """An exact move passes over the Hessian a few times, and factorises it."""
    passes = free_count**2 / costs.NEWTON_SQUARES_PER_PIVOT
    factorisation = free_count**3 / costs.NEWTON_CUBES_PER_PIVOT
    return costs.MOVE_OVERHEAD + passes + factorisation


def _conjugate_price(free_count: int, variable_count: int) -> float:
    """The cheaper move mostly sweeps over the free points' rows of K."""
    return costs.MOVE_OVERHEAD + free_count * variable_count / costs.SWEEP_VALUES_PER_PIVOT
