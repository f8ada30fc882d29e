"""Large problems: the same steps, on the worst violators at a time.

Each round takes them as a small problem of their own, descends on that, and then brings every error
up to date with one matrix product. So the time goes to BLAS, and not to Python.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np
import toolz

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm.solver.descent import Descent, accelerator, until_pivot
from fsvm.solver.optimality import attainable_gap, kkt_gap, slack
from fsvm.solver.parts import merged, part_of, restricted
from fsvm.solver.problem import Problem, State

ROUND_AIM = 0.3  # a round ends when its gap is this share of the whole problem's,
ROUND_PIVOTS = 2  # or after this many pivots for each variable
LAST_ROUND_AIM = 0.9  # of the tolerance, to leave room for what the round does to the others
FEW_MOVED = 1 / 5  # of a working set
WIDEST_SPREAD = 8
PATIENCE = 10  # visits to each variable that may yet move, in which the gap should halve


@accelerator
def on_working_sets(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """The state after each round. A small problem is its own working set."""
    if problem.matrix.by_rows:
        return descent(problem, state)
    if len(problem) > costs.SMALL:
        return _rounds(descent, problem, state)
    return descent(replace(problem, matrix=problem.matrix.square(np.arange(len(problem)))), state)


def _rounds(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    pace, recent = Pace(), np.arange(0)
    while (gap := kkt_gap(problem, state)) > (goal := attainable_gap(problem, state)):
        violators = int(np.count_nonzero(slack(problem, state) < 0))
        recent = working_set(problem, state, recent, pace, violators)
        chosen, tolerance = np.sort(recent), max(LAST_ROUND_AIM * goal, ROUND_AIM * gap)
        part, first = (
            part_of(problem, chosen, problem.matrix.square(chosen), tolerance),
            restricted(state, chosen),
        )
        states = until_pivot(state.pivots + ROUND_PIVOTS * len(chosen), descent(part, first))
        if (solved := toolz.last(toolz.cons(first, states))).pivots == state.pivots:
            return
        moved = int(np.count_nonzero(solved.beta != first.beta))
        pace = paced(pace, gap, moved, int(state.free.sum()), rows_to_move(state, violators))
        yield (state := merged(problem, state, chosen, solved))


def rows_to_move(state: State, violators: int) -> int:
    """A guess: the free weights, and a quarter of the violators."""
    return min(violators, int(np.count_nonzero(state.free)) + violators // 4)


class Pace(NamedTuple):
    """How the next working set is to be chosen."""

    size: int = costs.WORKING_SET
    spread: float = 1  # the set is sampled from this many times its number of violators
    milestone: float = inf  # the gap when it last halved
    visits: int = 0  # to variables, since then


def paced(pace: Pace, gap: float, moved: int, free: int, to_move: int) -> Pace:
    """The pace after a round that began at this gap, and moved this many weights.

    If few moved, the worst violators are near each other and a few pivots cure them all: so spread
    out. If the gap will not fall, free weights outside the set are undoing its work: so grow.
    """
    spread = (
        min(2 * pace.spread, WIDEST_SPREAD)
        if moved < FEW_MOVED * pace.size
        else max(pace.spread / 2, 1)
    )
    if gap < pace.milestone / 2:
        return Pace(pace.size, spread, gap, 0)
    if pace.visits > PATIENCE * (to_move + pace.size) and 2 * free > pace.size:
        return Pace(min(2 * pace.size, costs.MOST_FREE), spread, pace.milestone, 0)
    return Pace(pace.size, spread, pace.milestone, pace.visits + pace.size)


def working_set(problem: Problem, state: State, recent: Array, pace: Pace, violators: int) -> Array:
    """Violators from both ends of each group, then the latest members that are still free."""
    kept = recent[state.rising[recent] == state.falling[recent]][: pace.size // 2]
    count = (pace.size - len(kept)) // (2 * len(problem.groups))
    pool = int(count * max(min(pace.spread, violators / pace.size), 1))
    rising, falling = state.rising.copy(), -state.falling
    rising[kept] = falling[kept] = inf
    ends = [
        group.start + _lowest(side[group], count, pool)
        for group in problem.groups
        for side in (rising, falling)
    ]
    return np.concatenate([np.unique(np.concatenate(ends)), kept])


def _lowest(values: Array, count: int, pool: int) -> Array:
    """Where the lowest finite value is, and an even sample of the `pool` lowest."""
    pool = min(pool, len(values))
    places = np.argpartition(values, pool - 1)[:pool]
    if pool > count:
        places = np.append(np.sort(places)[np.arange(count - 1) * pool // count], values.argmin())
    return places[values[places] < inf]
