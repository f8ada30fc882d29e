"""The decomposition method, for large problems: the same steps, on the worst violators at a time.

Each round takes a few hundred variables, the *working set*, as a small problem of their own. It
descends on that, and then brings every error up to date with one matrix product. So the time goes
to BLAS, and not to Python.

The weights that are held only add a constant to each error, and a state carries its errors with it.
So a descent can go on in the subproblem without knowing of them. `chosen` always holds the
positions of the variables that move, in increasing order.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np
import toolz

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm.matrix.matrix import Matrix
from fsvm.solver.descent import Descent, accelerator, until_pivot
from fsvm.solver.optimality import attainable_gap, kkt_gap, slack
from fsvm.solver.problem import Problem, State, read_only

# Later rounds will disturb a round's answer, so it is not solved closely. It ends when its KKT gap
# is this share of the whole problem's, or after this many pivots for each variable.
ROUND_AIM = 0.3
ROUND_PIVOTS = 2
# If all the violators would fit in one set, little can disturb it, so it aims at this share.
FEW_VIOLATORS_AIM = 0.01
# The last rounds aim at this share of the tolerance, to leave room for what they do to the others.
LAST_ROUND_AIM = 0.9
# If less than this share of a working set moved, the next is sampled more widely.
FEW_MOVED = 1 / 5
# The spread goes no higher than this, so that a set still holds bad violators.
WIDEST_SPREAD = 8
# The KKT gap should halve within this many visits to each variable that may yet move.
PATIENCE = 10


class WorkingSetPlan(NamedTuple):
    """How the next working set is to be chosen, and the record of progress that decides it.

    Attributes:
        size: The number of variables in a set.
        spread: The set is sampled from this many times as many of the worst violators.
        halved_gap: The KKT gap when it last halved.
        visits: The sum of the sizes of the sets since then.
    """

    size: int = costs.WORKING_SET
    spread: float = 1
    halved_gap: float = inf
    visits: int = 0


@accelerator
def on_working_sets(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """The state after each round. A small problem is its own working set."""
    # A working set needs its whole matrix, which is too dear if values must be computed sparingly.
    if problem.matrix.by_rows:
        return descent(problem, state)
    if len(problem) > costs.SMALL:
        return _rounds(descent, problem, state)
    values = problem.matrix.square(np.arange(len(problem)))
    return descent(replace(problem, matrix=values), state)


def _rounds(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Solve one working set after another, until the whole is optimal or a round cannot pivot."""
    plan = WorkingSetPlan()
    newest_first: Array = np.arange(0)
    while True:
        gap = kkt_gap(problem, state)
        goal = attainable_gap(problem, state)
        if not gap > goal:
            return
        violators = int(np.count_nonzero(slack(problem, state) < 0))
        newest_first = _working_set(problem, state, newest_first, plan, violators)
        chosen = np.sort(newest_first)

        share = ROUND_AIM if violators > plan.size else FEW_VIOLATORS_AIM
        tolerance = max(LAST_ROUND_AIM * goal, share * gap)
        small = subproblem(problem, chosen, problem.matrix.square(chosen), tolerance)
        first = restricted(state, chosen)
        states = until_pivot(first.pivots + ROUND_PIVOTS * len(small), descent(small, first))
        solved: State = toolz.last(toolz.cons(first, states))
        if solved.pivots == state.pivots:
            return

        move = solved.beta - first.beta
        moved = np.flatnonzero(move)
        plan = _with_adapted_spread(plan, len(moved))
        plan = _with_adapted_size(plan, state, gap, violators)
        error_change = problem.matrix.product(chosen[moved], move[moved])
        state = patched(state, chosen, solved, error_change)
        yield state


def subproblem(
    problem: Problem, chosen: Array, matrix: Matrix | Array, tolerance: float
) -> Problem:
    """The problem in the chosen variables. `matrix` must be K among those variables alone."""
    return Problem(
        matrix=matrix,
        diagonal=problem.diagonal[chosen],
        targets=problem.targets[chosen],
        lower=problem.lower[chosen],
        upper=problem.upper[chosen],
        tolerance=tolerance,
        noise=problem.noise,
        splits=tuple(np.searchsorted(chosen, problem.splits).tolist()),
    )


def restricted(state: State, chosen: Array) -> State:
    """The state of the chosen variables alone."""
    return read_only(state.beta[chosen], state.rising[chosen], state.falling[chosen], state.pivots)


def patched(state: State, chosen: Array, solved: State, error_change: Array | float) -> State:
    """`state` with the subproblem's state put in, and `error_change` added to the other errors."""
    beta = state.beta.copy()
    rising = state.rising + error_change
    falling = state.falling + error_change
    beta[chosen] = solved.beta
    rising[chosen] = solved.rising
    falling[chosen] = solved.falling
    return read_only(beta, rising, falling, solved.pivots)


def _rows_to_move(state: State, violators: int) -> int:
    """A guess at how many weights β have yet to move: the free, and a quarter of the violators.

    Each will need its row of K, so this measures the work that is left.
    """
    return min(violators, int(np.count_nonzero(state.free)) + violators // 4)


def _with_adapted_spread(plan: WorkingSetPlan, moved: int) -> WorkingSetPlan:
    """The plan after a round that moved this many weights.

    If few moved, the worst violators are near each other and a few pivots cure them all. A wider
    sample then does more in a round.
    """
    if moved < FEW_MOVED * plan.size:
        return plan._replace(spread=min(2 * plan.spread, WIDEST_SPREAD))
    return plan._replace(spread=max(plan.spread / 2, 1))


def _with_adapted_size(
    plan: WorkingSetPlan, state: State, gap: float, violators: int
) -> WorkingSetPlan:
    """The plan after a round that began at this state, with this KKT gap.

    If the gap will not fall, free weights outside the set are undoing its work. A larger set then
    holds more of them.
    """
    if gap < plan.halved_gap / 2:
        return plan._replace(halved_gap=gap, visits=0)
    is_slow = plan.visits > PATIENCE * (_rows_to_move(state, violators) + plan.size)
    if is_slow and np.count_nonzero(state.free) > plan.size / 2:
        return plan._replace(size=min(2 * plan.size, costs.MOST_FREE), visits=0)
    return plan._replace(visits=plan.visits + plan.size)


def _working_set(
    problem: Problem, state: State, previous: Array, plan: WorkingSetPlan, violators: int
) -> Array:
    """The positions of the next working set: new violators first, then some of the last set.

    Up to half of the set is kept from `previous`, which lists its newest members first. Only free
    weights are kept, since they must move again whenever others do.
    """
    is_still_free = state.rising[previous] == state.falling[previous]
    kept = previous[is_still_free][: plan.size // 2]
    # The sample is spread no wider than the violators go.
    spread = max(min(plan.spread, violators / plan.size), 1)
    newcomers = worst_violators(problem, state, plan.size - len(kept), kept, spread)
    return np.concatenate([newcomers, kept])


def worst_violators(
    problem: Problem, state: State, count: int, except_for: Array, spread: float = 1
) -> Array:
    """The positions of up to `count` points, sampled from `spread` times as many of the worst.

    The worst violators are at a group's two *ends*: the lowest errors that can rise, and the
    highest that can fall. Each end gives the same number.
    """
    count_per_end = count // (2 * len(problem.groups))
    candidates_per_end = int(count_per_end * spread)

    # In both of these a lower value is a worse violator, and infinity is never chosen.
    rising = state.rising.copy()
    negated_falling = -state.falling
    rising[except_for] = inf
    negated_falling[except_for] = inf
    ends = [
        group.start + _sample_of_lowest(values[group], count_per_end, candidates_per_end)
        for group in problem.groups
        for values in (rising, negated_falling)
    ]
    return np.unique(np.concatenate(ends))


def _sample_of_lowest(values: Array, count: int, among: int) -> Array:
    """The positions of up to `count` finite values: an even sample of the lowest `among`.

    The very lowest is always among them, so that the set holds the pair that leads most.
    """
    among = min(among, len(values))
    positions = np.argpartition(values, among - 1)[:among]
    if among > count:
        evenly_spaced = np.arange(count - 1) * among // count
        positions = np.append(np.sort(positions)[evenly_spaced], values.argmin())
    return positions[values[positions] < inf]
