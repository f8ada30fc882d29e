"""What both phases of a large fit do with their pool: choose its members, and descend on them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.matrix.pooled import PoolMatrix
from fsvm.solver.accelerators.pool.members import next_members
from fsvm.solver.descent import Descent
from fsvm.solver.optimality import level
from fsvm.solver.problem import Problem, Provisional, State
from fsvm.solver.stopping import watched
from fsvm.solver.subproblems import patched, restricted, subproblem

# A state of the whole problem takes time in proportion to its size. So one is built only after a
# number of pivots that is this share of that size. The clock is then read several times a second.
PIVOTS_BETWEEN_STATES = 1 / 100


class Pool(NamedTuple):
    """Where a large fit has got to.

    Attributes:
        matrix: K among the pool's points, which it lists as `members`.
        state: A state of the whole problem. The errors of the members are up to date.
        objective: The dual objective of that state.
        has_failed: Whether the descent on the pool stalled, or outgrew floating point.
    """

    matrix: PoolMatrix
    state: State
    objective: float
    has_failed: bool = False


def choose_members(problem: Problem, pool: Pool, clearance: Array) -> bool:
    """Fill the pool's matrix with the points of least clearance. True if every violator fits."""
    matrix = pool.matrix
    members, has_all = next_members(problem, pool.state, clearance, matrix.members, matrix.capacity)
    matrix.change_members(members)
    return has_all


def descended(descent: Descent, problem: Problem, pool: Pool, aim: float) -> Iterator[Pool]:
    """The pool now and then during a descent to a KKT gap of `aim`, and at the end of it."""
    members = pool.matrix.members
    first = restricted(pool.state, members)

    def pool_at(reached: State, has_failed: bool) -> Pool:
        state = patched(pool.state, members, reached, error_change=0.0)
        gain = objective_gain(reached.beta - first.beta, first.errors, reached.errors)
        return Pool(pool.matrix, state, pool.objective + gain, has_failed)

    reached = first
    has_failed = False
    pivots_when_last_shown = first.pivots
    for reached, failure in watched(descent, subproblem(problem, members, pool.matrix, aim), first):
        has_failed = failure is not None
        if reached.pivots > pivots_when_last_shown + PIVOTS_BETWEEN_STATES * len(problem):
            pivots_when_last_shown = reached.pivots
            yield pool_at(reached, has_failed)
    yield pool_at(reached, has_failed)


def objective_gain(move: Array, errors_before: Array, errors_after: Array) -> float:
    """What a move of the weights adds to the dual objective.

    The errors are minus its gradient. It is quadratic, so their mean at the two ends is exact.
    """
    return -float(move @ (errors_before + errors_after)) / 2


def in_group(points: Array, group: slice) -> Array:
    """Those of the points that belong to the group."""
    return np.asarray(points[(group.start <= points) & (points < group.stop)])


def levels_among(problem: Problem, state: State, known: Array) -> tuple[float, ...]:
    """Each group's level, judged by the points whose errors are known, if it has any such."""
    levels = []
    for group in problem.groups:
        known_in_group = in_group(known, group)
        points = known_in_group if len(known_in_group) else group
        levels.append(level(state.rising[points], state.falling[points]))
    return tuple(levels)


def pool_levels(problem: Problem, pool: Pool) -> tuple[float, ...]:
    return levels_among(problem, pool.state, pool.matrix.members)


def provisional(problem: Problem, pool: Pool, share_seen: float = 1.0) -> Provisional:
    """The pool's state, with all that is needed to make a model of it."""
    return Provisional.of(pool.state, pool_levels(problem, pool), pool.objective, share_seen)
