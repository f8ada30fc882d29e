"""The pool: choosing as its members the points whose weights β may move, and descending on them.

At the optimum, the errors of free points equal a *level*, which is minus the bias. A point at a
bound has its error on one side of that level, and its *clearance* is how far. So the clearance is
negative if the point violates the KKT conditions, and large if it is far from the margin. The pool
takes all the free points and violators, and some *spare* points with the least clearance.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.matrix.pooled import PoolMatrix
from fsvm.solver.accelerators.working_sets import patched, restricted, subproblem, worst_violators
from fsvm.solver.descent import Descent
from fsvm.solver.optimality import level
from fsvm.solver.problem import Problem, Provisional, State
from fsvm.solver.stopping import watched

# The pool has this many spare points, and this many more for each free one and for each support
# vector. With fewer, points outside it keep turning into violators, and each time all the errors
# must be updated again.
LEAST_SPARE = 200
SPARE_PER_FREE = 0.25
SPARE_PER_SUPPORT_VECTOR = 0.05
# A spare point costs a row of the matrix when it joins. So to join, it needs a clearance this many
# times smaller than it needs to stay.
JOINING_STRICTNESS = 4
# No more points join at once than this, and one more for each free one. When most points are
# violators, mending a few of them mends the rest.
MOST_JOINING = 3000
# If not all the violators fit, free points may fill this share of the pool.
FREE_SHARE = 3 / 4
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


def clearances(problem: Problem, state: State, levels: tuple[float, ...]) -> Array:
    """How far each point's error is on the right side of its group's level."""
    sizes = [group.stop - group.start for group in problem.groups]
    own_levels = np.repeat(levels, sizes)
    return np.asarray(np.minimum(state.rising - own_levels, own_levels - state.falling))


def choose_members(problem: Problem, pool: Pool, clearance: Array) -> bool:
    """Fill the pool's matrix with the points of least clearance. True if every violator fits.

    A point with an infinite clearance is not considered.
    """
    state = pool.state
    capacity = pool.matrix.capacity
    free_count = int(np.count_nonzero(state.free))
    is_member = np.zeros(len(problem), bool)
    is_member[pool.matrix.members] = True
    is_violator = clearance <= 0
    most_joining = MOST_JOINING + free_count
    size = min(int(np.count_nonzero(is_member | state.free)) + most_joining, capacity)
    violator_count = int(np.count_nonzero(is_violator))
    if violator_count > size:
        pool.matrix.change_members(_worst_of_too_many(problem, state, clearance, size))
        return False

    support_count = np.count_nonzero(state.beta)
    spare = LEAST_SPARE + SPARE_PER_FREE * free_count + SPARE_PER_SUPPORT_VECTOR * support_count
    known_count = int(np.count_nonzero(clearance < np.inf))
    wanted = min(violator_count + int(spare), capacity, known_count)
    ranking = np.where(is_member | is_violator, clearance, JOINING_STRICTNESS * clearance)
    pool.matrix.change_members(np.sort(np.argpartition(ranking, wanted - 1)[:wanted]))
    return True


def _worst_of_too_many(problem: Problem, state: State, clearance: Array, size: int) -> Array:
    """A pool of at most `size` points, chosen as a working set is, since not all violators fit."""
    is_unknown = clearance == np.inf
    considered = State(
        beta=state.beta,
        rising=np.where(is_unknown, np.inf, state.rising),
        falling=np.where(is_unknown, -np.inf, state.falling),
    )
    free = np.flatnonzero(considered.free)
    # Free weights must move whenever others do. If even they are too many, the worst go first.
    kept = free[np.argsort(clearance[free], kind="stable")][: int(FREE_SHARE * size)]
    return np.union1d(kept, worst_violators(problem, considered, size - len(kept), except_for=kept))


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
