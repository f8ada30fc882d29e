"""The descent of a large fit: descend on a pool near the margin, and check the rest in passes.

After growth.py has taken in all the points, each *pass* brings every error up to date, chooses the
pool anew, and solves it more closely. About three passes are enough.
"""

from collections.abc import Generator

from fsvm.matrix.pooled import pool_matrix
from fsvm.solver.accelerators.pool.errors import ChunkErrors, all_errors, in_chunks
from fsvm.solver.accelerators.pool.growth import grown
from fsvm.solver.accelerators.pool.members import (
    Pool,
    choose_members,
    clearances,
    descended,
    pool_levels,
    provisional,
)
from fsvm.solver.descent import Descent
from fsvm.solver.optimality import attainable_gap, can_improve, kkt_gap, objective, typical_noise
from fsvm.solver.problem import Problem, Provisional, State, state_of

# Points outside the pool may turn into violators, so a pass aims only at this share of the gap.
PASS_AIM = 0.03
# If some violators did not fit in the pool, they will undo more of its work, so it aims at this.
CROWDED_AIM = 0.2
# The last pass aims below the goal, by this share of it. The errors also drift in float32, by
# about this many times their typical noise, and a check that fails would cost more than that.
LAST_AIM_MARGIN = 0.1
DRIFT_OVER_NOISE = 2
# Yet it aims no lower than this share of the goal.
LOWEST_AIM = 0.5
# A state whose gap is within this many times the goal needs too few steps to repay a pool.
NEARLY_DONE = 2


def pooled_descent(
    descent: Descent, problem: Problem, state: State
) -> Generator[State, None, State]:
    """Growth if it is needed, and then passes. The state returned has all its errors up to date."""
    if isinstance(state, Provisional):
        pool, chunks = yield from grown(descent, problem, state)
        pool, chunks = yield from _updated(problem, pool, chunks)
    elif kkt_gap(problem, state) > NEARLY_DONE * attainable_gap(problem, state):
        pool = Pool(pool_matrix(problem.matrix), state, objective(problem, state))
        chunks = in_chunks(problem.matrix.chunks(), state.beta, state.errors)
    else:
        return state

    while not pool.has_failed:
        before = pool.state
        if not can_improve(problem, before):
            break
        clearance = clearances(problem, before, pool_levels(problem, pool))
        has_all_violators = choose_members(problem, pool, clearance)
        stages = descended(descent, problem, pool, _aim(problem, before, has_all_violators))
        for pool in stages:
            yield provisional(problem, pool)
        if pool.state.pivots == before.pivots:
            # A descent must not end with a provisional state.
            yield before
            return before
        pool, chunks = yield from _updated(problem, pool, chunks)
    return pool.state


def _aim(problem: Problem, state: State, has_all_violators: bool) -> float:
    """The KKT gap to which a pass from this state solves its pool."""
    share = PASS_AIM if has_all_violators else CROWDED_AIM
    goal = attainable_gap(problem, state)
    drift = DRIFT_OVER_NOISE * typical_noise(problem, state.beta)
    last_aim = goal - max(LAST_AIM_MARGIN * goal, drift)
    return max(share * kkt_gap(problem, state), last_aim, LOWEST_AIM * goal)


def _updated(
    problem: Problem, pool: Pool, chunks: list[ChunkErrors]
) -> Generator[State, None, tuple[Pool, list[ChunkErrors]]]:
    """Bring every error up to date. The driver may stop the run after each chunk."""
    meanwhile = provisional(problem, pool)
    updated = []
    for chunk in chunks:
        updated.append(chunk.updated_outside(pool.matrix.members, pool.state))
        yield meanwhile
    state = state_of(problem, pool.state.beta, all_errors(updated), pool.state.pivots)
    yield state
    return pool._replace(state=state, objective=objective(problem, state)), updated
