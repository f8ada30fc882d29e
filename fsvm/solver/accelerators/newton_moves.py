"""When a move of all the free weights is worth its price."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from fsvm._base import costs
from fsvm.solver.accelerators.newton import conjugate_move, newton_move
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.problem import Problem, State

LOOK_EVERY = 16  # pivots
CONJUGATE_EAGERNESS = 3  # the cheaper move is tried when a third of its price has been spent
CONJUGATE_SAVING = 1.5  # but only if the exact one costs this many times as much


@accelerator
def with_newton_moves(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Move all the free weights at once, when pivots have stopped changing which are free.

    Those are the pivots that such a move replaces. We pay for one once they have cost about as
    much as it will, which bounds the waste. Prices are in pivots.
    """
    states, free = descent(problem, state), state.free
    since_conjugate, since_newton = 0, 0.0
    while len(batch := list(islice(states, LOOK_EVERY))) == LOOK_EVERY:
        state, was_free, free = batch[-1], free, batch[-1].free
        count, changed = int(np.count_nonzero(free)), int(np.count_nonzero(free != was_free))
        idle = max(LOOK_EVERY - changed, 0)
        since_conjugate, since_newton = since_conjugate + idle, since_newton + idle
        conjugate_price = costs.MOVE_OVERHEAD + count * len(problem) / costs.SWEEP_VALUES_PER_PIVOT
        newton_price = costs.MOVE_OVERHEAD + count**2 / costs.NEWTON_SQUARES_PER_PIVOT
        newton_price += count**3 / costs.NEWTON_CUBES_PER_PIVOT
        is_cheaper = newton_price > CONJUGATE_SAVING * conjugate_price
        if since_newton > newton_price:
            state, since_conjugate, since_newton = newton_move(problem, state).value_or(state), 0, 0
        elif is_cheaper and CONJUGATE_EAGERNESS * since_conjugate > conjugate_price:
            state, since_conjugate = conjugate_move(problem, state).value_or(state), 0
            since_newton += conjugate_price
        if state is not batch[-1]:
            states = descent(problem, state)
        yield state
    yield from batch[-1:]
