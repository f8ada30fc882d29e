"""Which points belong in the pool: those whose weights β are likely to move.

At the optimum, the errors of free points equal a *level*, which is minus the bias. A point at a
bound has its error on one side of that level, and its *clearance* is how far. So the clearance is
negative if the point violates the KKT conditions, and large if it is far from the margin. The pool
takes all the free points and violators, and some *spare* points with the least clearance.
"""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.solver.accelerators.working_sets import worst_violators
from fsvm.solver.problem import Problem, State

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


def clearances(problem: Problem, state: State, levels: tuple[float, ...]) -> Array:
    """How far each point's error is on the right side of its group's level."""
    sizes = [group.stop - group.start for group in problem.groups]
    level = np.repeat(levels, sizes)
    return np.asarray(np.minimum(state.rising - level, level - state.falling))


def next_members(
    problem: Problem, state: State, clearance: Array, members: Array, capacity: int
) -> tuple[Array, bool]:
    """The positions of the next pool's points, and whether they include every violator.

    A point with an infinite clearance is not considered. `members` are those of the present pool.
    """
    free_count = int(np.count_nonzero(state.free))
    is_member = np.zeros(len(problem), bool)
    is_member[members] = True
    is_violator = clearance <= 0
    most_joining = MOST_JOINING + free_count
    size = min(int(np.count_nonzero(is_member | state.free)) + most_joining, capacity)
    violator_count = int(np.count_nonzero(is_violator))
    if violator_count > size:
        return _worst_of_too_many(problem, state, clearance, size), False

    support_count = np.count_nonzero(state.beta)
    spare = LEAST_SPARE + SPARE_PER_FREE * free_count + SPARE_PER_SUPPORT_VECTOR * support_count
    known_count = int(np.count_nonzero(clearance < np.inf))
    wanted = min(violator_count + int(spare), capacity, known_count)
    ranking = np.where(is_member | is_violator, clearance, JOINING_STRICTNESS * clearance)
    return np.sort(np.argpartition(ranking, wanted - 1)[:wanted]), True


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
