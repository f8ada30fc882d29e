"""The first phase of a large fit: take in the points a chunk at a time, in random order.

Each chunk is predicted, its violators join the pool, and the pool is solved roughly. So the weights
are always nearly optimal for a random sample of the points, which is what a time limit should find.
"""

from collections.abc import Generator

import numpy as np

from fsvm._base.arrays import Array
from fsvm.matrix.pooled import pool_matrix
from fsvm.solver.accelerators.pool.errors import ChunkErrors, in_chunks
from fsvm.solver.accelerators.pool.members import (
    Pool,
    choose_members,
    clearances,
    descended,
    in_group,
    levels_among,
    objective_gain,
    pool_levels,
    provisional,
)
from fsvm.solver.descent import Descent
from fsvm.solver.feasible import feasible
from fsvm.solver.optimality import attainable_gap
from fsvm.solver.problem import Problem, Provisional, State, state_of
from fsvm.solver.stopping import is_finite

# A chunk's violations are measured by this quantile, so that a few outliers do not count.
LARGE_VIOLATION = 0.9
# The next chunk will disturb the answer, so the pool is solved only to this share of that.
CHUNK_AIM = 0.7
# After the last chunk it is solved more closely, since the next step updates every error.
LAST_CHUNK_AIM = 0.2
# With a ν, the first weights are arbitrary, so their violations are far larger than a model's.
FIRST_MODEL_AIM = 0.003


def provisional_start(problem: Problem, beta: Array) -> Provisional:
    """The first state of a large fit. Only the support vectors' errors are computed.

    Those give the bias, so an earlier model that is being resumed is at once a model again.
    """
    errors = -problem.targets
    support = np.arange(0) if is_no_model(problem, beta) else np.flatnonzero(beta)
    errors[support] += problem.matrix.product(support, beta[support], support)
    state = state_of(problem, beta, errors)
    gain = objective_gain(beta[support], -problem.targets[support], errors[support])
    return Provisional.of(state, levels_among(problem, state, support), gain, share_seen=0.0)


def is_no_model(problem: Problem, beta: Array) -> bool:
    """Whether these look like the weights that `feasible` makes from a guess of zero.

    Those merely fill the first positions of each group, and so are worth nothing as a start. A
    solution has zeros among its support vectors, unless every point is one.
    """
    for group in problem.groups:
        weights = beta[group]
        used = np.count_nonzero(weights)
        if used == len(weights) or not weights[:used].all():
            return False
    return True


def arbitrary_weights(problem: Problem, beta: Array) -> Array:
    """Weights with the same sums as `beta`, which `is_no_model` knows to be worth nothing."""
    arbitrary = np.zeros(len(problem))
    for group in problem.groups:
        total = float(beta[group].sum())
        lower = problem.lower[group]
        upper = problem.upper[group]
        arbitrary[group] = feasible(arbitrary[group], lower, upper, total)
    return arbitrary


def _first_pool(problem: Problem, start: Provisional) -> tuple[Pool, list[float]]:
    """The pool before any chunk, and what the chunks must add to each group's sum."""
    if is_no_model(problem, start.beta):
        untrained = state_of(problem, np.zeros(len(problem)), errors=-problem.targets)
        sums = [float(start.beta[group].sum()) for group in problem.groups]
        return Pool(pool_matrix(problem.matrix), untrained, objective=0.0), sums
    pool = Pool(pool_matrix(problem.matrix), State(*start), start.objective)
    clearance = clearances(problem, pool.state, start.levels)
    clearance[start.beta == 0] = np.inf
    choose_members(problem, pool, clearance)
    return pool, [0.0] * len(problem.groups)


def grown(
    descent: Descent, problem: Problem, start: Provisional
) -> Generator[State, None, tuple[Pool, list[ChunkErrors]]]:
    """Take in every chunk, and return the pool and the chunks' errors.

    It yields the state after the last finished chunk, again and again, so that the driver can stop
    at any time. A half-finished chunk makes a worse model, since its bias has not yet settled.
    """
    finished = None if is_no_model(problem, start.beta) else start
    pool, sums = _first_pool(problem, start)
    chunks = in_chunks(problem.matrix.chunks(), np.zeros(len(problem)), -problem.targets)
    seen = 0
    for number, chunk in enumerate(chunks):
        pool, chunks[number] = _with_errors_of(problem, pool, chunk)
        clearance = _known_clearances(problem, pool, chunk.points)
        # This is measured before any weight is added, which would swamp the model's own mistakes.
        share = LAST_CHUNK_AIM if number == len(chunks) - 1 else CHUNK_AIM
        aim = share * _large_violation(clearance[chunk.points])
        if any(sums):
            is_first_model = not pool.state.beta.any()
            pool, chunks[number] = _with_share_of_sums(problem, pool, chunks[number], sums)
            clearance = _known_clearances(problem, pool, chunk.points)
            if is_first_model:
                aim = FIRST_MODEL_AIM * _large_violation(clearance[chunk.points])
        aim = max(aim, attainable_gap(problem, pool.state))
        if not is_finite(pool.state):
            pool = pool._replace(has_failed=True)
            break
        if finished is not None:
            yield finished

        choose_members(problem, pool, clearance)
        stages = descended(descent, problem, pool, aim)
        for pool in stages:  # noqa: B007
            if finished is not None:
                yield finished
        if pool.has_failed:
            break
        seen += len(chunk.points)
        finished = provisional(problem, pool, share_seen=seen / len(problem))
        yield finished
    return _with_whole_sums(problem, pool, sums), chunks


def _known_clearances(problem: Problem, pool: Pool, chunk_points: Array) -> Array:
    """The clearances of the members and of one chunk. The others are unknown, and so infinite."""
    known = np.append(pool.matrix.members, chunk_points)
    clearance = np.full(len(problem), np.inf)
    clearance[known] = clearances(problem, pool.state, pool_levels(problem, pool))[known]
    return clearance


def _large_violation(clearance: Array) -> float:
    violations = -clearance[clearance < 0]
    return float(np.quantile(violations, LARGE_VIOLATION)) if len(violations) else 0.0


def _with_errors_of(problem: Problem, pool: Pool, chunk: ChunkErrors) -> tuple[Pool, ChunkErrors]:
    """The pool's state with a new chunk's errors in it, and that chunk brought up to date."""
    chunk = chunk.updated(pool.state.beta)
    errors = pool.state.errors
    errors[chunk.points] = chunk.errors
    state = state_of(problem, pool.state.beta, errors, pool.state.pivots)
    return pool._replace(state=state), chunk


def _with_share_of_sums(
    problem: Problem, pool: Pool, chunk: ChunkErrors, sums: list[float]
) -> tuple[Pool, ChunkErrors]:
    """The same two, once the chunk's points have been given their share of the sums."""
    errors = pool.state.errors
    added_beta = _share_of_sums(problem, chunk.points, errors, sums)
    added = np.flatnonzero(added_beta)
    if not len(added):
        return pool, chunk
    beta = pool.state.beta + added_beta
    errors_before = errors[added]
    chunk = chunk.updated(beta)
    errors[chunk.points] = chunk.errors
    members = pool.matrix.members
    errors[members] += problem.matrix.product(added, beta[added], members)
    gain = objective_gain(beta[added], errors_before, errors[added])
    state = state_of(problem, beta, errors, pool.state.pivots)
    return Pool(pool.matrix, state, pool.objective + gain), chunk


def _share_of_sums(problem: Problem, points: Array, errors: Array, sums: list[float]) -> Array:
    """Weights for a new chunk's points, which bring its share of each group's sum.

    A sample of the points makes the same problem, with the same ν, if its sums are in proportion.
    The weight goes to the points that are predicted worst, since those are likely to keep it.
    """
    beta = np.zeros(len(problem))
    by_group = [in_group(points, group) for group in problem.groups]
    widths = problem.upper - problem.lower
    # The groups must have equal shares, so the one with the least room in this chunk decides.
    rooms = [widths[some].sum() / abs(total) for some, total in zip(by_group, sums, strict=True)]
    share = min(len(points) / len(problem), *rooms)
    for some, total in zip(by_group, sums, strict=True):
        worst_first = some[np.argsort(np.sign(total) * errors[some], kind="stable")]
        lower = problem.lower[worst_first]
        upper = problem.upper[worst_first]
        beta[worst_first] = feasible(np.zeros(len(some)), lower, upper, share * total)
    return beta


def _with_whole_sums(problem: Problem, pool: Pool, sums: list[float]) -> Pool:
    """Add what the chunks had no room for. Only the members' errors follow."""
    beta = pool.state.beta.copy()
    for group, total in zip(problem.groups, sums, strict=True):
        if total != 0:
            beta[group] = feasible(beta[group], problem.lower[group], problem.upper[group], total)
    move = beta - pool.state.beta
    moved = np.flatnonzero(move)
    members = pool.matrix.members
    errors = pool.state.errors
    errors[members] += problem.matrix.product(moved, move[moved], members)
    return pool._replace(state=state_of(problem, beta, errors, pool.state.pivots))
